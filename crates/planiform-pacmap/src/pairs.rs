//! The three kinds of pairs, and how the near and the mid-near ones are drawn.

use std::ops::Range;

use planiform_affinity::{Scaled, scaled_neighbours};
use planiform_core::{Element, Input, Result, RowOrder, SparseRows, random};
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
        let mid_near = mid_near(&Ruler::new(input.table(), self.metric, "PaCMAP")?, &order, counts.mid_near, seed);
        Ok(Pairs { further, order, near, mid_near })
    }
}

fn mid_near(ruler: &Ruler, order: &RowOrder, count: usize, seed: u64) -> SparseRows {
    let points = order.rows().len();
    let mut pairs = SparseRows::zeroed(std::iter::repeat_n(count, points));
    pairs.edit_rows(|(): &mut (), position, partners, values| {
        let row = order.rows()[position];
        let mut stream = random::stream(seed, "mid-near", row as usize);
        let (mut drawn, mut distances) = ([0; MID_NEAR_DRAWS], [0.0; MID_NEAR_DRAWS]);
        for slot in 0..count {
            let drawn = &mut drawn[..MID_NEAR_DRAWS.min(points - 1 - slot)];
            random::fill_distinct(
                drawn,
                points,
                |other| other == row || partners[..slot].contains(&other),
                &mut stream,
            );
            ruler.measure(row, drawn, &mut distances);
            let keys = drawn
                .iter()
                .zip(distances)
                .map(|(&other, distance)| u64::from(distance.to_bits()) << 32 | u64::from(other));
            let (first, second) =
                keys.fold((u64::MAX, u64::MAX), |(first, second), key| (first.min(key), second.min(first.max(key))));
            partners[slot] = if drawn.len() > 1 { second } else { first } as u32;
        }
        partners.iter_mut().for_each(|partner| *partner = order.positions()[*partner as usize]);
        values.fill(1.0);
    });
    pairs
}
