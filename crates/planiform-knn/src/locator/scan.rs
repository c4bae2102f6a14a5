//! The scan in which each of some other rows visits the cells with the nearest centres.

use planiform_core::memory::Aligned;
use planiform_core::tile::{self, BATCH};
use planiform_core::{Element, Frame, Matrix, Result, SparseRows, Watcher, parallel, vectorized};
use rayon::prelude::*;

use super::catalogue::Catalogue;
use crate::points::Points;
use crate::shortlist::Shortlists;
use crate::tiles::Tiles;

/// The most visits, and values of placed rows, that are held at once.
const WAVE_VALUES: usize = 1 << 23;
/// Rows that are searched together. They come from near cells, so they mostly visit the same ones.
const GROUP: usize = 192;

/// For each row of `matrix`, the table's nearest rows and the norm's sums to them.
pub(super) fn nearest<T: Element>(
    catalogue: &Catalogue,
    matrix: &Matrix<T>,
    frame: &Frame,
    watcher: &Watcher,
) -> Result<SparseRows> {
    let (k, visits) = (catalogue.k, catalogue.visits);
    let mut lists = SparseRows::zeroed(std::iter::repeat_n(k, matrix.rows()));
    let (ids, sums) = lists.entries_mut();
    let wave = (WAVE_VALUES / (visits + matrix.columns())).max(4 * GROUP);
    for ((ids, sums), first) in ids.chunks_mut(wave * k).zip(sums.chunks_mut(wave * k)).zip((0..).step_by(wave)) {
        let queries = Points::apart(matrix, first..first + ids.len() / k, frame);
        let cells = nearest_cells(catalogue, &queries, watcher)?;
        let outs = ids.chunks_exact_mut(k).zip(sums.chunks_exact_mut(k)).zip(cells.chunks_exact(visits)).zip(0..);
        let mut errands: Vec<Errand> =
            outs.map(|(((ids, sums), cells), query)| Errand { query, cells, ids, sums }).collect();
        errands.sort_unstable_by_key(|errand| errand.cells[0]);
        let keep = (k + catalogue.tiles.spare().unwrap_or(0)).min(catalogue.points.len());
        let scratch = || (Shortlists::new(keep, &catalogue.cells.rows), Aligned::default());
        errands.par_chunks_mut(GROUP).try_for_each_init(scratch, |(shortlists, lines), errands| {
            let group = queries.select(&Vec::from_iter(errands.iter().map(|errand| errand.query)));
            visit(catalogue, &group, errands, shortlists, lines);
            finish(catalogue, &group, errands, shortlists);
            watcher.done(errands.len())
        })?;
    }
    Ok(lists)
}

/// One row's cells to visit, nearest first, and where its result goes.
struct Errand<'a> {
    query: u32,
    cells: &'a [u32],
    ids: &'a mut [u32],
    sums: &'a mut [f32],
}

/// Query after query, the cells that it visits.
fn nearest_cells(catalogue: &Catalogue, queries: &Points, watcher: &Watcher) -> Result<Vec<u32>> {
    let (visits, all) = (catalogue.visits, Vec::from_iter(0..catalogue.cells.len() as u32));
    let mut cells = vec![0; queries.len() * visits];
    parallel::chunks(queries.len(), GROUP).zip(cells.par_chunks_mut(GROUP * visits)).try_for_each(
        |(rows, cells)| {
            let (mut shortlist, mut sums) = (Shortlists::new(visits, &all), vec![0.0; visits]);
            queries.measure(&Vec::from_iter(rows.map(|row| row as u32)), &catalogue.centre_panels, |query, line| {
                vectorized!(simd => shortlist.lowest(simd, line, &mut cells[query * visits..][..visits], &mut sums));
            });
            watcher.done(0)
        },
    )?;
    Ok(cells)
}

fn visit(catalogue: &Catalogue, group: &Points, errands: &[Errand], lists: &mut Shortlists, lines: &mut Aligned<f32>) {
    // Each row's nearest cell comes first, which tightens its bound.
    let stops = errands.iter().zip(0..).flat_map(|(errand, query)| {
        errand
            .cells
            .iter()
            .enumerate()
            .map(move |(rank, &cell)| u64::from(rank > 0) << 63 | u64::from(cell) << 32 | query)
    });
    let mut stops: Vec<u64> = stops.collect();
    stops.sort_unstable();
    let rounded = if let Tiles::Rounded(bytes, _) = &catalogue.tiles { Some(bytes.round(group)) } else { None };
    lists.reset(errands.len());
    vectorized!(simd => for batch in stops.chunk_by(|a, b| a >> 32 == b >> 32).flat_map(|stops| stops.chunks(BATCH)) {
        let (cell, queries) = ((batch[0] << 1 >> 33) as usize, tile::batch(batch, |&stop| stop as u32 as usize));
        let span = catalogue.cells.span(cell);
        let out = lines.scratch(BATCH * tile::padded(span.len()));
        match (&catalogue.tiles, &rounded) {
            (Tiles::Exact(panels, starts), _) => {
                tile::distances(group.norm, queries.map(|query| group.row(query)), &panels[starts[cell]..starts[cell + 1]], out);
            }
            (Tiles::Rounded(bytes, _), rounded) => bytes.distances(rounded.as_ref().expect("the group was rounded"), queries, cell, out),
        }
        for (&query, line) in queries[..batch.len()].iter().zip(out.chunks_exact(tile::padded(span.len()))) {
            lists.offer_line(simd, query, line, span.start);
        }
    });
}

fn finish(catalogue: &Catalogue, group: &Points, errands: &mut [Errand], lists: &mut Shortlists) {
    vectorized!(simd => for (query, Errand { ids, sums, .. }) in errands.iter_mut().enumerate() {
        catalogue.tiles.settle(simd, &catalogue.points, group.row(query), lists, query);
        lists.write(simd, query, ids, sums);
        ids.iter_mut().for_each(|id| *id = catalogue.cells.rows[*id as usize]);
        // A row's own cell need not be among those with the nearest centres.
        if let Some(equal) = catalogue.equal_to(group.row(query)) {
            let place = ids.iter().position(|&id| id == equal).unwrap_or(ids.len() - 1);
            ids[..=place].rotate_right(1);
            sums[..=place].rotate_right(1);
            (ids[0], sums[0]) = (equal, 0.0);
        }
    });
}
