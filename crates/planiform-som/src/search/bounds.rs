//! Lower bounds on the distance from a row to any unit of a panel.
//!
//! A point's sketch is its scores along the codebook's leading principal axes, and the length of what they leave out.
//! Two sketches are never farther apart than their points, so the distance from a row's sketch to the box around a
//! panel's sketches bounds all of its distances. A codebook is smooth and so nearly flat, which makes the bound tight.
//! For wide rows, a panel that passes is then bounded unit by unit, which halves the panels again.

use ndarray::{ArrayView2, s};
use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::tile::{self, BATCH, Norm, PANEL};
use planiform_core::{Result, vectorized};
use planiform_eigen::Pca;
use rayon::prelude::*;

use super::Panels;

/// With the residual, they fill one vector.
const AXES: usize = LANES - 1;
/// About this many units decide the axes. Rough axes only loosen the bounds.
const SAMPLE: usize = 256;
/// Up to this many units fill so few panels that axes would cost more than they save.
const FEW_UNITS: usize = 2 * PANEL;
const PCA_ROUNDS: usize = 2;
/// What rounding can do to a sketch, as a share of its point's length. The residual is the root of a difference of
/// squares, so this is the root of their relative error.
const ROUNDING: f32 = 3e-3;
/// From this many columns on, the units' own sketches save more than they cost.
const WIDE: usize = 96;

type Sketch = [f32; LANES];

#[derive(Debug)]
pub(super) struct Bounds {
    basis: Basis,
    /// The lowest and the highest corner of each panel's box.
    boxes: Vec<[Sketch; 2]>,
    /// The units' sketches, if the rows are wide.
    sketches: Option<Panels>,
}

#[derive(Debug)]
struct Basis {
    mean: Vec<f32>,
    mean_length: f32,
    /// For each column, its weight in each axis.
    axes: Aligned<f32>,
    /// Minus the mean's scores.
    origin: Sketch,
}

/// The bounds of a block of rows. Every list is padded to whole vectors.
#[derive(Default)]
pub(super) struct BlockBounds {
    sketches: Vec<Sketch>,
    /// Panel after panel, the least distance that each row can have to it.
    bounds: Aligned<f32>,
    /// The panel with each row's lowest bound.
    firsts: Vec<u32>,
    /// What rounding can add to each row's bounds.
    slacks: Vec<f32>,
    /// The sum of squares that a unit must reach to matter to each row; negative for a row that is left out.
    limits: Vec<f32>,
}

impl Bounds {
    /// The bounds, and the order of the units that they assume.
    pub(super) fn new(weights: &[f32], columns: usize) -> Result<(Self, Vec<u32>)> {
        let basis = Basis::of(weights, columns)?;
        let sketch =
            |units: &[f32]| vectorized!(simd => basis.sketch(simd, units)).into_iter().take(units.len() / columns);
        let sketches: Vec<Sketch> =
            weights.par_chunks(BATCH * columns).flat_map_iter(sketch).map(|(sketch, _)| sketch).collect();
        let mut order: Vec<u32> = (0..sketches.len() as u32).collect();
        split(&mut order, &sketches);
        let boxes = order.chunks(PANEL).map(|units| corners(units, &sketches)).collect();
        let sketches = (columns >= WIDE).then(|| Panels::new(sketches.as_flattened(), LANES, order.clone()));
        Ok((Self { basis, boxes, sketches }, order))
    }

    /// Bounds each of `rows` but those that are `left_out`, which no panel will be chosen for.
    pub(super) fn fill(&self, rows: &[f32], left_out: &[usize], block: &mut BlockBounds) {
        let columns = self.basis.mean.len();
        let (count, padded) = (rows.len() / columns, (rows.len() / columns).next_multiple_of(LANES));
        let bounds = block.bounds.scratch(self.boxes.len() * padded);
        block.sketches.resize(padded, [0.0; LANES]);
        block.firsts.resize(padded, 0);
        block.slacks.resize(padded, 0.0);
        vectorized!(simd => for (first, rows) in (0..).step_by(LANES).zip(rows.chunks(LANES * columns)) {
            // One row in each lane from here on.
            let mut sketches = [[0.0; LANES]; LANES];
            for (lane, rows) in (0..).step_by(BATCH).zip(rows.chunks(BATCH * columns)) {
                for (lane, (sketch, length)) in (lane..LANES).zip(self.basis.sketch(simd, rows)) {
                    sketches.iter_mut().zip(sketch).for_each(|(line, value)| line[lane] = value);
                    block.sketches[first + lane] = sketch;
                    block.slacks[first + lane] = 2.0 * ROUNDING * (length + self.basis.mean_length);
                }
            }
            let (mut least, mut nearest) = (f32x16::splat(simd, f32::INFINITY), u32x16::splat(simd, 0));
            for (panel, [low, high]) in self.boxes.iter().enumerate() {
                let mut sums = [f32x16::splat(simd, 0.0); 2];
                for axis in 0..LANES {
                    let values = f32x16::load_array_ref(simd, &sketches[axis]);
                    let gap = values - values.max(low[axis]).min(high[axis]);
                    sums = [sums[1], gap.mul_add(gap, sums[0])];
                }
                let bound = sums[0] + sums[1];
                store(bound, bounds, panel * padded + first);
                nearest = bound.simd_lt(least).select(u32x16::splat(simd, panel as u32), nearest);
                least = least.min(bound);
            }
            nearest.store_slice(&mut block.firsts[first..first + LANES]);
        });
        block.limits.clear();
        block.limits.resize(padded, -1.0);
        left_out.iter().copied().chain(count..padded).for_each(|row| block.firsts[row] = u32::MAX);
    }

    /// The rows whose first panel is `panel`; or else the other rows that it may hold a better unit for.
    #[inline(always)]
    pub(super) fn choose<S: Simd>(
        &self,
        simd: S,
        block: &BlockBounds,
        panel: usize,
        is_first: bool,
        chosen: &mut Vec<u32>,
    ) {
        let (padded, mut count) = (block.firsts.len(), 0);
        chosen.resize(padded, 0);
        for at in (0..padded).step_by(LANES) {
            let mut is_chosen = u32x16::from_slice(simd, &block.firsts[at..at + LANES]).simd_eq(panel as u32);
            if !is_first {
                let bounds = load(simd, &block.bounds, panel * padded + at);
                is_chosen = !is_chosen & bounds.simd_le(load(simd, &block.limits, at));
            }
            let rows = u32x16::load_array(simd, LANE_NUMBERS) + at as u32;
            rows.compress(is_chosen).store_slice(&mut chosen[count..count + LANES]);
            count += is_chosen.to_bitmask().count_ones() as usize;
        }
        chosen.truncate(count);
        if let Some(sketches) = self.sketches.as_ref().filter(|_| !is_first) {
            block.sift(simd, sketches.panel(panel), chosen);
        }
    }
}

impl BlockBounds {
    /// Keeps the `chosen` rows that have one of a panel's sketches within their limit.
    #[inline(always)]
    fn sift<S: Simd>(&self, simd: S, panel: &[f32], chosen: &mut Vec<u32>) {
        let (mut sums, mut kept) = ([0.0; BATCH * PANEL], 0);
        for first in (0..chosen.len()).step_by(BATCH) {
            let batch = first..chosen.len().min(first + BATCH);
            let queries = tile::batch(&chosen[batch.clone()], |&row| &self.sketches[row as usize][..]);
            tile::distances(Norm::Squared, queries, panel, &mut sums);
            for (at, sums) in batch.zip(sums.as_chunks::<PANEL>().0) {
                let least = load(simd, sums, 0).min(load(simd, sums, LANES));
                chosen[kept] = chosen[at];
                kept += usize::from(least.simd_le(self.limits[chosen[at] as usize]).any_true());
            }
        }
        chosen.truncate(kept);
    }

    /// No unit beyond `sum` matters to `row` any more.
    #[inline(always)]
    pub(super) fn tighten(&mut self, row: usize, sum: f32) {
        // A unit that matters is no longer than the row plus the distance between them.
        let limit = sum.sqrt() * (1.0 + ROUNDING) + self.slacks[row];
        self.limits[row] = limit * limit;
    }
}

impl Basis {
    fn of(weights: &[f32], columns: usize) -> Result<Self> {
        let units = ArrayView2::from_shape((weights.len() / columns, columns), weights).expect("whole units");
        if units.nrows() <= FEW_UNITS {
            let (mean, axes) = (vec![0.0; columns], Aligned::zeroed(columns * LANES));
            return Ok(Self { mean, mean_length: 0.0, axes, origin: [0.0; LANES] });
        }
        // An odd step does not fall in with the usual widths of a grid.
        let step = (units.nrows() / SAMPLE) | 1;
        let fitted = Pca::default().dims(AXES.min(columns)).rounds(PCA_ROUNDS).fit(units.slice(s![..;step, ..]))?;
        let mean: Vec<f32> = fitted.mean().iter().map(|&value| value as f32).collect();
        let (mut axes, mut origin) = (Aligned::zeroed(columns * LANES), [0.0; LANES]);
        for ((column, axis), &weight) in fitted.loadings().indexed_iter() {
            axes[column * LANES + axis] = weight;
            origin[axis] -= weight * mean[column];
        }
        let mean_length = mean.iter().map(|value| value * value).sum::<f32>().sqrt();
        Ok(Self { mean, mean_length, axes, origin })
    }

    /// The sketches of up to a batch of points, each with the point's distance from the mean.
    #[inline(always)]
    fn sketch<S: Simd>(&self, simd: S, points: &[f32]) -> [(Sketch, f32); BATCH] {
        let columns = self.mean.len();
        let last = points.len() - columns;
        let mut batch = [&points[..0]; BATCH];
        for (index, point) in batch.iter_mut().enumerate() {
            *point = &points[last.min(index * columns)..][..columns];
        }
        let mut scores = [f32x16::load_array(simd, self.origin); BATCH];
        for (column, weights) in (0..columns).zip(self.axes.as_chunks::<LANES>().0) {
            let weights = f32x16::load_array_ref(simd, weights);
            for point in 0..BATCH {
                scores[point] = weights.mul_add(batch[point][column], scores[point]);
            }
        }
        let mut sketches = [([0.0; LANES], 0.0); BATCH];
        for (point, square) in Norm::Squared.between(simd, &self.mean, batch).into_iter().enumerate() {
            let residual = (square - (scores[point] * scores[point]).reduce_sum()).max(0.0).sqrt();
            sketches[point] = (keep_first(simd, AXES, scores[point], residual).to_array(), square.sqrt());
        }
        sketches
    }
}

fn corners(units: &[u32], sketches: &[Sketch]) -> [Sketch; 2] {
    let [mut low, mut high] = [[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]];
    vectorized!(_ => for &unit in units {
        for (axis, &value) in sketches[unit as usize].iter().enumerate() {
            (low[axis], high[axis]) = (low[axis].min(value), high[axis].max(value));
        }
    });
    [low, high]
}

/// Halves `units` along their widest axis until each part is one panel, in rising order.
fn split(units: &mut [u32], sketches: &[Sketch]) {
    if units.len() <= PANEL {
        return units.sort_unstable();
    }
    let [low, high] = corners(units, sketches);
    let axis = (0..AXES).max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b]))).unwrap_or(0);
    let middle = tile::padded(units.len() / 2);
    units.select_nth_unstable_by(middle, |&a, &b| sketches[a as usize][axis].total_cmp(&sketches[b as usize][axis]));
    let (lower, upper) = units.split_at_mut(middle);
    split(lower, sketches);
    split(upper, sketches);
}
