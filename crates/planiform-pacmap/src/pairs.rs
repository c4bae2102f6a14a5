//! The three kinds of pairs, and how the near and the mid-near ones are drawn.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use planiform_affinity::{Scaled, scaled_neighbours};
use planiform_core::{Element, Input, Result, RowOrder, SparseRows, Table, ensure, random};
use planiform_gradient::{Strata, WINDOW};
use planiform_knn::Ruler;

use crate::Pacmap;
use crate::further::Further;

/// The neighbours, counted from 0, whose mean distance is a point's scale.
const SCALE_RANKS: Range<usize> = 3..6;
/// A mid-near partner is the second nearest of this many random rows.
const MID_NEAR_DRAWS: usize = 6;

/// A kind of pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The nearest by distance relative to the density at both ends.
    Near,
    /// The second nearest of six random rows.
    MidNear,
    /// A random row that is not near.
    Further,
}

/// Directed pairs. Each moves both its ends, so a mutual pair counts twice.
#[derive(Debug, Clone)]
pub struct Pairs {
    pub(crate) order: RowOrder,
    /// By position, with values of 1.
    pub(crate) near: SparseRows,
    pub(crate) mid_near: SparseRows,
    pub(crate) further: Further,
}

impl Pairs {
    /// Calls `visit` with each partner of one kind of the point at `position`.
    #[inline]
    pub(crate) fn visit(&self, kind: Kind, position: usize, visit: impl FnMut(u32)) {
        match kind {
            Kind::Near => self.near.row(position).0.iter().copied().for_each(visit),
            Kind::MidNear => self.mid_near.row(position).0.iter().copied().for_each(visit),
            Kind::Further => self.further.visit(&self.near, position, visit),
        }
    }

    /// The partners of one kind that a row has drawn, as the caller numbers rows.
    pub fn partners(&self, kind: Kind, row: usize) -> Vec<u32> {
        let mut rows = Vec::new();
        self.visit(kind, self.order.positions()[row] as usize, |other| rows.push(self.order.rows()[other as usize]));
        rows
    }
}

impl Pacmap {
    /// Draws the pairs of `input` as it is, with no PCA. Its graph, if it has one, is taken out of it.
    pub fn pairs<T: Element>(&self, input: &mut Input<T>) -> Result<Pairs> {
        let (points, seed) = (input.points(), self.seed);
        self.check(points)?;
        let counts = self.counts(points, input.most_neighbours())?;
        let graph = planiform_knn::graph_of(input, self.sizes(points).0, &self.to_search())?;
        self.watcher.stage("pairs", 1);
        let Scaled { neighbours: mut near, order } = scaled_neighbours(graph, counts.near, SCALE_RANKS);
        let further = Further::draw(&near, &order, counts.further, seed);
        near.entries_mut().1.fill(1.0);
        let mut mid_near = SparseRows::zeroed(std::iter::repeat_n(counts.mid_near, points));
        if let Some(given) = &self.mid_near {
            let (found, wanted) = (given.dim(), (points, counts.mid_near));
            let is_other = |((row, _), &other): ((usize, _), &u32)| other as usize != row && (other as usize) < points;
            ensure!(
                found == wanted && given.indexed_iter().all(is_other),
                "the mid-near partners are {found:?}; they must be {wanted:?}, and each another of the rows"
            );
            mid_near.edit_rows(|(): &mut (), position, partners, _| {
                let rows = given.row(order.rows()[position] as usize);
                partners.iter_mut().zip(rows).for_each(|(out, &row)| *out = order.positions()[row as usize]);
            });
        } else {
            let (ruler, strata) = (Ruler::new(input.table(), self.metric, "PaCMAP")?, Strata::new(points, WINDOW));
            mid_near.edit_rows(|(): &mut (), position, partners, _| {
                let (row, stratum) = (order.rows()[position], strata.of(position));
                let member = |index: u32| strata.member(stratum, index as usize);
                let place = |index| order.rows()[member(index)];
                let pool = Pool { ruler: &ruler, len: strata.size(stratum), place, seed };
                pool.draw(row, row, |index| member(index) == position, partners);
                partners.iter_mut().for_each(|partner| *partner = member(*partner) as u32);
            });
        }
        mid_near.entries_mut().1.fill(1.0);
        Ok(Pairs { further, order, near, mid_near })
    }

    /// The [`mid_near`](Self::mid_near) partners of one block of `points` rows that are never all in one place.
    ///
    /// They are drawn from a pool, which should be a random share of all rows. `both` holds the pool, whose rows have the
    /// `numbers`, and then the block, whose rows count from `first`.
    pub fn mid_near_in_pool<T: Element>(
        &self,
        points: usize,
        first: usize,
        numbers: &[u32],
        both: ArrayView2<T>,
    ) -> Result<Array2<u32>> {
        self.check(points)?;
        let (count, len) = (self.counts(points, points - 1)?.mid_near, numbers.len());
        ensure!(len < both.nrows(), "there are {} rows for a pool of {len} and a block", both.nrows());
        ensure!(count < len, "a pool of {len} rows cannot give {count} mid-near pairs a point; use larger blocks");
        let (ruler, rows) = (Ruler::new(Some(Table::Rows(both)), self.metric, "PaCMAP")?, both.nrows() - len);
        let mut pairs = SparseRows::zeroed(std::iter::repeat_n(count, rows));
        pairs.edit_rows(|(): &mut (), at, partners, _| {
            let (pool, row) = (Pool { ruler: &ruler, len, place: |index| index, seed: self.seed }, (first + at) as u32);
            pool.draw(row, (len + at) as u32, |other| numbers[other as usize] == row, partners);
            partners.iter_mut().for_each(|partner| *partner = numbers[*partner as usize]);
        });
        Ok(Array2::from_shape_vec((rows, count), pairs.ids().into()).expect("the lists are equally long"))
    }
}

/// Some `len` rows of a ruler, among which mid-near partners are drawn.
struct Pool<'a, F> {
    ruler: &'a Ruler<'a>,
    len: usize,
    /// Where the ruler has each of them.
    place: F,
    seed: u64,
}

impl<F: Fn(u32) -> u32> Pool<'_, F> {
    /// Fills the `partners` of `row`, which the ruler has at `place`. At most one of the pool `is_itself`.
    fn draw(&self, row: u32, place: u32, is_itself: impl Fn(u32) -> bool, partners: &mut [u32]) {
        let mut stream = random::stream(self.seed, "mid-near", row as usize);
        let (mut drawn, mut distances) = ([0; MID_NEAR_DRAWS], [0.0; MID_NEAR_DRAWS]);
        for slot in 0..partners.len() {
            let drawn = &mut drawn[..MID_NEAR_DRAWS.min(self.len - 1 - slot)];
            let is_barred = |other| is_itself(other) || partners[..slot].contains(&other);
            random::fill_distinct(drawn, self.len, is_barred, &mut stream);
            let places: [u32; MID_NEAR_DRAWS] = std::array::from_fn(|at| (self.place)(drawn[at.min(drawn.len() - 1)]));
            self.ruler.measure(place, &places, &mut distances);
            let keys = drawn
                .iter()
                .zip(distances)
                .map(|(&other, distance)| u64::from(distance.to_bits()) << 32 | u64::from(other));
            let (first, second) =
                keys.fold((u64::MAX, u64::MAX), |(first, second), key| (first.min(key), second.min(first.max(key))));
            partners[slot] = if drawn.len() > 1 { second } else { first } as u32;
        }
    }
}
