//! The triplets: an anchor, a row that should be nearer to it, and one that should be farther.
//!
//! Only the inliers are listed. Every random row comes from the ring, a fixed shift on from the anchor's own number,
//! so 16 anchors load theirs at once.

use std::ops::Range;

use planiform_affinity::{Scaled, scaled_neighbours};
use planiform_core::memory::Aligned;
use planiform_core::simd::LANES;
use planiform_core::{Element, Input, Result, RowOrder, SparseRows, random};
use planiform_gradient::{Line, Partners, Ring};
use planiform_knn::Ruler;

use crate::{Trimap, weights};

/// The neighbours, counted from 0, whose mean distance is a point's scale.
const SCALE_RANKS: Range<usize> = 2..5;

/// One triplet, as the caller numbers rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Triplet {
    /// The row that should be nearer to the anchor.
    pub near: u32,
    /// The row that should be farther.
    pub far: u32,
    /// Its weight in the loss.
    pub weight: f32,
}

/// Every point's triplets.
#[derive(Debug, Clone)]
pub struct Triplets {
    pub(crate) order: RowOrder,
    /// By position, nearest first. A point with too few has itself in the last slots.
    pub(crate) inliers: Partners,
    pub(crate) ring: Ring,
    /// The shifts of the outliers, inlier after inlier.
    pub(crate) outlier_shifts: Vec<usize>,
    /// The shifts of the two rows of each random triplet.
    pub(crate) random_shifts: Vec<[usize; 2]>,
    /// Block after block, a line for each triplet: 0 where the rows drawn make none, and negative where the second of
    /// two random rows is the nearer.
    pub(crate) weights: Aligned<f32>,
}

impl Triplets {
    /// The number of triplets drawn for each point.
    pub(crate) fn count(&self) -> usize {
        self.outlier_shifts.len() + self.random_shifts.len()
    }

    /// The number of outliers for each inlier.
    pub(crate) fn outliers(&self) -> usize {
        self.outlier_shifts.len() / self.inliers.count()
    }

    #[inline(always)]
    pub(crate) fn weights_of(&self, block: usize) -> &[Line] {
        &self.weights.as_chunks().0[block * self.count()..][..self.count()]
    }

    /// The two other positions of each triplet drawn for an anchor.
    pub(crate) fn drawn(&self, anchor: usize) -> impl Iterator<Item = [u32; 2]> {
        let shifted = move |shift: usize| self.ring.point_at(anchor + shift);
        let inliers = self.inliers.of(anchor).zip(self.outlier_shifts.chunks(self.outliers()));
        let near = inliers.flat_map(move |(inlier, shifts)| shifts.iter().map(move |&shift| [inlier, shifted(shift)]));
        near.chain(self.random_shifts.iter().map(move |shifts| shifts.map(shifted)))
    }

    /// An anchor's triplets, by position.
    pub(crate) fn at(&self, anchor: usize) -> impl Iterator<Item = Triplet> {
        let weights = self.weights_of(anchor / LANES).iter().map(move |line| line[anchor % LANES]);
        self.drawn(anchor).zip(weights).filter(|&(_, weight)| weight != 0.0).map(|([first, second], weight)| {
            let (near, far) = if weight > 0.0 { (first, second) } else { (second, first) };
            Triplet { near, far, weight: weight.abs() }
        })
    }

    /// The triplets of which `row` is the anchor.
    pub fn of(&self, row: usize) -> Vec<Triplet> {
        let row_at = |position: u32| self.order.rows()[position as usize];
        let triplets = self.at(self.order.positions()[row] as usize);
        triplets.map(|triplet| Triplet { near: row_at(triplet.near), far: row_at(triplet.far), ..triplet }).collect()
    }

    /// The inliers as a graph.
    pub(crate) fn inlier_rows(&self) -> SparseRows {
        let others = |point: usize| self.inliers.of(point).filter(move |&other| other as usize != point);
        let mut rows = SparseRows::zeroed((0..self.order.rows().len()).map(|point| others(point).count()));
        rows.edit_rows(|(): &mut (), point, ids, values| {
            ids.iter_mut().zip(others(point)).for_each(|(id, other)| *id = other);
            values.fill(1.0);
        });
        rows
    }
}

impl Trimap {
    /// Draws the triplets of `input` as it is, with no PCA. Its graph, if it has one, is taken out of it.
    pub fn triplets<T: Element>(&self, input: &mut Input<T>) -> Result<Triplets> {
        let (points, seed) = (input.points(), self.seed);
        self.check(points)?;
        let count = self.inlier_count(points, input.most_neighbours())?;
        let graph = planiform_knn::graph_of(input, self.sizes(points).0, &self.to_search())?;
        self.watcher.stage("triplets", 1);
        // A given graph need not be in the table's units, so the scales are measured again.
        let ruler = Ruler::new(input.table(), self.metric, "TriMap")?;
        let scales = weights::scales(&ruler, &graph, SCALE_RANKS);
        let Scaled { neighbours, order } = scaled_neighbours(graph, count, SCALE_RANKS);
        let inliers = Partners::new(points, count, |point, slots| {
            let listed = neighbours.row(point).0.iter().copied().chain(std::iter::repeat(point as u32));
            slots.iter_mut().zip(listed).for_each(|(slot, other)| *slot = other);
        });

        // Spread over the whole ring: consecutive anchors lie together, and would all push a row from the same side.
        let shifts = random::permutation(points, &mut random::stream(seed, "shifts", 0));
        let mut shifts = shifts.iter().cycle().map(|&shift| shift as usize);
        let outlier_shifts = shifts.by_ref().take(count * self.outliers).collect();
        let random_shifts = shifts.take(2 * self.random_triplets).collect::<Vec<_>>().as_chunks().0.to_vec();
        let ring = Ring::new(points, seed);
        let mut triplets =
            Triplets { order, inliers, ring, outlier_shifts, random_shifts, weights: Aligned::default() };
        triplets.weights = weights::weigh(&triplets, &ruler, &scales);
        Ok(triplets)
    }
}
