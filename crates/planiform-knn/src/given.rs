//! Graphs from distances or neighbours that the caller already has.

use std::collections::VecDeque;

use ndarray::ArrayView2;
use planiform_core::{
    Element, Error, Graph, HEADROOM, MAX_ROWS, Matrix, Result, RowOrder, SparseRows, check_square, ensure, parallel,
};
use rayon::prelude::*;

use crate::Nearby;
use crate::search::{check_available, check_count};

/// Rows that one flood numbers before the next begins beside it.
const PATCH: usize = 256;

/// The `k` nearest neighbours of each row of a square matrix of distances. The diagonal is not read.
pub fn from_distances<T: Element>(distances: ArrayView2<T>, k: usize) -> Result<Graph> {
    let matrix = Matrix::new(distances, "the distance matrix")?;
    check_square(distances.dim())?;
    check_count(k, matrix.rows())?;
    let scale = matrix.unit_scale() * HEADROOM;
    Ok(in_patches(&lowest(&matrix, k, scale, |row, column| row == column)?, scale.recip()))
}

/// For each row of `distances`, the `k` columns that are nearest; of equal ones, the earliest.
pub fn nearest_columns<T: Element>(distances: ArrayView2<T>, k: usize) -> Result<Nearby> {
    let matrix = Matrix::new(distances, "the distance matrix")?;
    check_available(k, matrix.columns())?;
    let scale = matrix.unit_scale() * HEADROOM;
    Ok(Nearby { lists: SparseRows::concatenate(&lowest(&matrix, k, scale, |_, _| false)?), unit: scale.recip() })
}

/// Each row's `k` lowest distances, times `scale`.
fn lowest<T: Element>(
    matrix: &Matrix<T>,
    k: usize,
    scale: f64,
    is_skipped: impl Fn(usize, usize) -> bool + Sync,
) -> Result<Vec<SparseRows>> {
    collect(matrix.rows(), k, |row, entries| {
        for (column, &distance) in matrix.row(row).iter().enumerate().filter(|&(column, _)| !is_skipped(row, column)) {
            let (distance, row, column): (f64, _, _) = (distance.into(), row + 1, column + 1);
            ensure!(
                distance >= 0.0,
                "the distance matrix has {distance} at row {row}, column {column}; no distance is negative"
            );
            entries.push(((distance * scale) as f32, column as u32 - 1));
        }
        Ok(())
    })
}

/// The graph whose row `i` has the neighbours and distances at `offsets[i]..offsets[i + 1]`, as in a CSR matrix.
///
/// Lists may be of any length and in any order. An id of -1, a row's own id and a repeated id are dropped. A row
/// that is left with no neighbour is an error.
pub fn from_lists(offsets: &[usize], ids: &[i64], distances: &[f32]) -> Result<Graph> {
    let rows = offsets.len().saturating_sub(1);
    ensure!((2..=MAX_ROWS).contains(&rows), "the graph has {rows} rows; it needs between 2 and {MAX_ROWS}");
    ensure!(
        offsets.is_sorted() && offsets[rows] == ids.len() && ids.len() == distances.len(),
        "the graph's offsets do not describe its {} ids and {} distances",
        ids.len(),
        distances.len()
    );
    let largest = distances.iter().filter(|distance| distance.is_finite()).fold(0.0, |most: f32, &next| most.max(next));
    let scale = HEADROOM / f64::from(largest.max(f32::MIN_POSITIVE)).log2().floor().exp2();
    let lists = collect(rows, usize::MAX, |row, entries| {
        for at in (offsets[row]..offsets[row + 1]).filter(|&at| ids[at] != -1 && ids[at] != row as i64) {
            let (id, distance, row) = (ids[at], distances[at], row + 1);
            ensure!(
                (0..rows as i64).contains(&id),
                "row {row} of the graph lists the id {id}; ids run from 0 to {}",
                rows - 1
            );
            ensure!(
                distance.is_finite() && distance >= 0.0,
                "the graph has {distance} at row {row}, column {}; a distance is finite and not negative",
                id + 1
            );
            entries.push(((f64::from(distance) * scale) as f32, id as u32));
        }
        ensure!(!entries.is_empty(), "row {} of the graph has no neighbour but itself; give each row one", row + 1);
        entries.sort_unstable_by(|a, b| a.1.cmp(&b.1).then(a.0.total_cmp(&b.0)));
        entries.dedup_by_key(|entry| entry.1);
        Ok(())
    })?;
    Ok(in_patches(&lists, scale.recip()))
}

/// The `most` nearest of the (distance, id) entries that `list` gives for each row, in blocks of [`PATCH`] rows.
fn collect(
    rows: usize,
    most: usize,
    list: impl Fn(usize, &mut Vec<(f32, u32)>) -> Result<()> + Sync,
) -> Result<Vec<SparseRows>> {
    let blocks = parallel::chunks(rows, PATCH).map(|block| {
        let (mut lists, mut entries) = (SparseRows::default(), Vec::new());
        for row in block {
            entries.clear();
            list(row, &mut entries)?;
            let key = |&(distance, id): &(f32, u32)| u64::from(distance.abs().to_bits()) << 32 | u64::from(id);
            if entries.len() > most {
                entries.select_nth_unstable_by_key(most, key);
                entries.truncate(most);
            }
            entries.sort_unstable_by_key(key);
            let (distances, ids): (Vec<f32>, Vec<u32>) = entries.iter().copied().unzip();
            lists.push(&ids, &distances);
        }
        Ok::<_, Error>(lists)
    });
    // Gathered in order, so that the error is the first row's at any thread count.
    blocks.collect::<Vec<_>>().into_iter().collect()
}

/// Renumbers the rows patch by patch, each flooded from the edge of an earlier one.
fn in_patches(blocks: &[SparseRows], unit: f64) -> Graph {
    let list = |row: u32| blocks[row as usize / PATCH].row(row as usize % PATCH);
    let len: usize = blocks.iter().map(SparseRows::len).sum();
    let (mut rows, mut is_numbered) = (Vec::with_capacity(len), vec![false; len]);
    let mut seeds: Vec<u32> = (0..len as u32).rev().collect();
    let mut front = VecDeque::new();
    while let Some(seed) = seeds.pop() {
        let end = rows.len() + PATCH;
        front.push_back(seed);
        while rows.len() < end
            && let Some(row) = front.pop_front()
        {
            if !std::mem::replace(&mut is_numbered[row as usize], true) {
                rows.push(row);
                if front.len() < PATCH {
                    front.extend(list(row).0.iter().filter(|&&next| !is_numbered[next as usize]));
                }
            }
        }
        seeds.extend(front.drain(..).rev());
    }
    let order = RowOrder::new(rows);
    let mut neighbours = SparseRows::zeroed(order.rows().iter().map(|&row| list(row).0.len()));
    neighbours.edit_rows(|(): &mut (), position, ids, distances| {
        let (rows, given) = list(order.rows()[position]);
        distances.copy_from_slice(given);
        ids.iter_mut().zip(rows).for_each(|(id, &row)| *id = order.positions()[row as usize]);
    });
    Graph { neighbours, order, unit }
}
