//! Distances and products between a few rows and many, at the speed of a matrix product.
//!
//! The kernel subtracts before it squares. Unlike |a|² + |b|² - 2ab, that loses no digits in a tight cluster far from
//! the origin, and equal rows come out at exactly 0.

use crate::simd::*;

/// Rows stored side by side in one panel.
pub const PANEL: usize = 32;
/// Queries that share each load from a panel. Six fill the 16 registers of AVX2.
pub const BATCH: usize = 6;

/// How differences between columns add up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    /// The sum of squares: the Euclidean distance, squared.
    Squared,
    /// The sum of magnitudes: the Manhattan distance.
    Absolute,
}

impl Norm {
    /// The true distance for one of this norm's sums.
    #[inline(always)]
    pub fn length(self, sum: f32) -> f32 {
        match self {
            Self::Squared => sum.sqrt(),
            Self::Absolute => sum,
        }
    }

    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(self, sum: V, difference: V) -> V {
        match self {
            Self::Squared => difference.mul_add(difference, sum),
            Self::Absolute => sum + difference.abs(),
        }
    }

    /// This norm's sums from `row` to each of `others`, which are as long. Reading several at once hides the wait
    /// for memory.
    #[inline(always)]
    pub fn between<S: Simd, const N: usize>(self, simd: S, row: &[f32], others: [&[f32]; N]) -> [f32; N] {
        let mut totals = [0.0; N];
        let Some(last) = row.len().checked_sub(LANES) else {
            for (total, other) in totals.iter_mut().zip(others) {
                let term = |(a, b): (&f32, &f32)| if self == Self::Squared { (a - b) * (a - b) } else { (a - b).abs() };
                *total = row.iter().zip(other).map(term).sum();
            }
            return totals;
        };
        // The last vector overlaps those before it, and counts only the lanes that they leave.
        let is_left = u32x16::load_array(simd, LANE_NUMBERS).simd_ge((last.next_multiple_of(LANES) - last) as u32);
        let zero = f32x16::splat(simd, 0.0);
        let mut sums = [zero; N];
        for at in (0..last).step_by(LANES) {
            for index in 0..N {
                sums[index] = self.add(sums[index], load(simd, row, at) - load(simd, others[index], at));
            }
        }
        for index in 0..N {
            let difference = is_left.select(load(simd, row, last) - load(simd, others[index], last), zero);
            totals[index] = self.add(sums[index], difference).reduce_sum();
        }
        totals
    }
}

/// `rows` rounded up to whole panels.
pub fn padded(rows: usize) -> usize {
    rows.next_multiple_of(PANEL)
}

/// Lays `rows` out in `panels`, which holds `padded(rows) * columns` values. Spare places lie infinitely far away.
pub fn pack<'a>(rows: impl IntoIterator<Item = &'a [f32]>, columns: usize, panels: &mut [f32]) {
    let mut rows = rows.into_iter();
    for panel in panels.as_chunks_mut::<PANEL>().0.chunks_exact_mut(columns) {
        for place in 0..PANEL {
            match rows.next() {
                Some(row) => panel.iter_mut().zip(row).for_each(|(line, &value)| line[place] = value),
                None => panel.iter_mut().for_each(|line| line[place] = f32::INFINITY),
            }
        }
    }
}

/// Up to [`BATCH`] items as a whole batch: the last is repeated to fill it.
#[inline(always)]
pub fn batch<T, U>(items: &[T], view: impl Fn(&T) -> U) -> [U; BATCH] {
    std::array::from_fn(|index| view(&items[index.min(items.len() - 1)]))
}

/// Writes the norm's sum between each query and each packed row: one line of `out`, padding included, for each query.
pub fn distances(norm: Norm, queries: [&[f32]; BATCH], panels: &[f32], out: &mut [f32]) {
    match norm {
        Norm::Squared => crate::vectorized!(simd => fill(simd, Some(Norm::Squared), queries, panels, out)),
        Norm::Absolute => crate::vectorized!(simd => fill(simd, Some(Norm::Absolute), queries, panels, out)),
    }
}

/// As [`distances`], with scalar products. Each is summed column after column, so no query affects another's rounding.
pub fn products(queries: [&[f32]; BATCH], panels: &[f32], out: &mut [f32]) {
    crate::vectorized!(simd => fill(simd, None, queries, panels, out));
}

/// Adds one column's term of a norm's sum, or without a norm, of a product.
#[inline(always)]
fn add_term<S: Simd, V: SimdFloat<S>>(norm: Option<Norm>, sum: V, packed: V, query: V) -> V {
    match norm {
        Some(norm) => norm.add(sum, packed - query),
        None => packed.mul_add(query, sum),
    }
}

#[inline(always)]
fn fill<S: Simd>(simd: S, norm: Option<Norm>, mut queries: [&[f32]; BATCH], panels: &[f32], out: &mut [f32]) {
    let columns = queries[0].len();
    let line_length = panels.len() / columns;
    let width = S::f32s::LEN;
    for query in &mut queries {
        *query = &query[..columns];
    }
    for (index, panel) in panels.as_chunks::<PANEL>().0.chunks_exact(columns).enumerate() {
        for first in (0..PANEL).step_by(2 * width) {
            let mut sums = [[S::f32s::splat(simd, 0.0); 2]; BATCH];
            for (column, line) in (0..columns).zip(panel) {
                let left = S::f32s::from_slice(simd, &line[first..first + width]);
                let right = S::f32s::from_slice(simd, &line[first + width..first + 2 * width]);
                for query in 0..BATCH {
                    let value = S::f32s::splat(simd, queries[query][column]);
                    sums[query] =
                        [add_term(norm, sums[query][0], left, value), add_term(norm, sums[query][1], right, value)];
                }
            }
            for (query, [left, right]) in sums.into_iter().enumerate() {
                let out = &mut out[query * line_length + index * PANEL + first..][..2 * width];
                left.store_slice(&mut out[..width]);
                right.store_slice(&mut out[width..]);
            }
        }
    }
}
