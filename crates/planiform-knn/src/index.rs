//! A table's rows as both the queries and the candidates of a scan.

use planiform_core::memory::Aligned;
use planiform_core::tile::{self, BATCH};
use planiform_core::vectorized;
use rayon::prelude::*;

use crate::bytes::ByteRows;
use crate::cells::Cells;
use crate::points::Points;
use crate::recall::Sample;
use crate::shortlist::Shortlists;
use crate::tiles::Tiles;

/// What a scan reads. An *item* is a position, or a cell's centre as numbered by [`centre`](Self::centre).
pub(crate) struct Index<'a> {
    /// The rows by position.
    pub(crate) points: &'a Points,
    pub(crate) cells: &'a Cells,
    pub(crate) k: usize,
    tiles: Tiles,
}

/// Where a scan writes: `k` neighbours and their sums for each position.
pub(crate) struct Lists<'a> {
    pub(crate) ids: &'a mut [u32],
    pub(crate) sums: &'a mut [f32],
}

impl<'a> Index<'a> {
    pub(crate) fn exact(points: &'a Points, cells: &'a Cells, k: usize) -> Self {
        Self { points, cells, k, tiles: Tiles::exact(points, cells) }
    }

    /// The index in bytes, where they are faster and `sample` shows them to be fine enough.
    pub(crate) fn fastest(points: &'a Points, cells: &'a Cells, k: usize, sample: &Sample) -> Self {
        Self { points, cells, k, tiles: Tiles::fastest(points, cells, sample) }
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.tiles.spare().is_none()
    }

    pub(crate) fn bytes(&self) -> Option<&ByteRows> {
        if let Tiles::Rounded(bytes, _) = &self.tiles { Some(bytes) } else { None }
    }

    pub(crate) fn centre(&self, cell: usize) -> u32 {
        (self.points.len() + cell) as u32
    }

    /// Empty lists for a scan.
    pub(crate) fn shortlists(&self) -> Shortlists<'a> {
        Shortlists::new((self.k + self.tiles.spare().unwrap_or(0)).min(self.points.len() - 1), &self.cells.rows)
    }

    /// Pieces of `lists`, one for each cell.
    pub(crate) fn share<'l>(&self, lists: &'l mut Lists) -> impl IndexedParallelIterator<Item = Lists<'l>> + use<'l> {
        let (ids, sums) = (self.cells.share(lists.ids, self.k), self.cells.share(lists.sums, self.k));
        ids.into_par_iter().zip(sums).map(|(ids, sums)| Lists { ids, sums })
    }

    /// The sums from up to [`BATCH`] items to each place in `cell`, a line for each. A row's own sum is infinite.
    pub(crate) fn lines<'s>(
        &self,
        items: &[u32],
        cell: usize,
        scratch: &'s mut Aligned<f32>,
    ) -> std::slice::ChunksExact<'s, f32> {
        let span = self.cells.span(cell);
        let width = tile::padded(span.len());
        let out = scratch.scratch(BATCH * width);
        match &self.tiles {
            Tiles::Exact(panels, starts) => {
                let row = |&item: &u32| match (item as usize).checked_sub(self.points.len()) {
                    Some(cell) => self.cells.centres.row(cell),
                    None => self.points.row(item as usize),
                };
                tile::distances(
                    self.points.norm,
                    tile::batch(items, row),
                    &panels[starts[cell]..starts[cell + 1]],
                    out,
                );
            }
            Tiles::Rounded(bytes, _) => {
                bytes.distances(&bytes.items, tile::batch(items, |&item| item as usize), cell, out)
            }
        }
        for (line, &item) in items.iter().enumerate().filter(|&(_, &item)| span.contains(&(item as usize))) {
            out[line * width + item as usize - span.start] = f32::INFINITY;
        }
        out[..items.len() * width].chunks_exact(width)
    }

    /// Writes the neighbours of a cell's rows, once every candidate has been offered.
    pub(crate) fn finish(&self, cell: usize, shortlists: &mut Shortlists, lists: Lists) {
        let rows = lists.ids.chunks_exact_mut(self.k).zip(lists.sums.chunks_exact_mut(self.k));
        vectorized!(simd => for (query, (ids, sums)) in rows.enumerate() {
            let row = self.points.row(self.cells.span(cell).start + query);
            self.tiles.settle(simd, self.points, row, shortlists, query);
            shortlists.write(simd, query, ids, sums);
        });
    }
}
