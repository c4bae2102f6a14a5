//! The cells laid out for a scan, in `f32` or in bytes.

use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::tile::{self, BATCH, Norm};
use planiform_core::{parallel, vectorized};
use rayon::prelude::*;

use crate::bytes::{self, ByteRows};
use crate::cells::Cells;
use crate::points::Points;
use crate::recall::Sample;
use crate::shortlist::Shortlists;

/// From this many columns, a shortlist from bytes saves more than its re-ranking costs.
const MIN_BYTE_COLUMNS: usize = 32;

pub(crate) enum Tiles {
    /// Every cell's panels, end to end, and where each starts.
    Exact(Aligned<f32>, Vec<usize>),
    /// The rounded rows, and how many candidates beyond `k` make up for the ranks that rounding swaps.
    Rounded(ByteRows, usize),
}

impl Tiles {
    pub(crate) fn exact(points: &Points, cells: &Cells) -> Self {
        let starts =
            parallel::offsets((0..cells.len()).map(|cell| tile::padded(cells.span(cell).len()) * points.columns));
        let mut panels = Aligned::zeroed(starts[cells.len()]);
        parallel::split(&mut panels, &starts).into_par_iter().enumerate().for_each(|(cell, panels)| {
            tile::pack(cells.span(cell).map(|position| points.row(position)), points.columns, panels);
        });
        Self::Exact(panels, starts)
    }

    /// Whether bytes can stand for these points, and are faster.
    pub(crate) fn suit_bytes(points: &Points) -> bool {
        points.norm == Norm::Squared && (MIN_BYTE_COLUMNS..=bytes::MAX_COLUMNS).contains(&points.columns)
    }

    /// Bytes, where they are faster and `sample` shows them to be fine enough.
    pub(crate) fn fastest(points: &Points, cells: &Cells, sample: &Sample) -> Self {
        let rounded = |bytes: ByteRows| {
            sample
                .spare_for(|a, b| vectorized!(simd => bytes.items.between(simd, a, b)))
                .map(|spare| Self::Rounded(bytes, spare))
        };
        let bytes = Self::suit_bytes(points).then(|| ByteRows::new(points, cells));
        bytes.and_then(rounded).unwrap_or_else(|| Self::exact(points, cells))
    }

    /// The candidates that a shortlist holds beyond `k`, if the sums are rounded.
    pub(crate) fn spare(&self) -> Option<usize> {
        if let Self::Rounded(_, spare) = self { Some(*spare) } else { None }
    }

    /// Cuts the shortlist of `row`, once every candidate has been offered, and makes its sums exact.
    #[inline(always)]
    pub(crate) fn settle<S: Simd>(&self, simd: S, points: &Points, row: &[f32], lists: &mut Shortlists, query: usize) {
        if self.spare().is_none() {
            return lists.cut(simd, query, 5);
        }
        // No slack: the shortlist must not depend on the order in which candidates came.
        lists.cut(simd, query, 0);
        let (ids, sums) = lists.entries(query);
        for (sums, ids) in sums.chunks_mut(BATCH).zip(ids.chunks(BATCH)) {
            let measured = Norm::Squared.between(simd, row, tile::batch(ids, |&id| points.row(id as usize)));
            sums.iter_mut().zip(measured).for_each(|(sum, measured)| *sum = measured);
        }
    }
}
