//! Rows rounded to 8 bits, whose products shortlist candidates at four times the speed of `f32`.
//!
//! Each row is taken from the common mean and has a step of its own. The products are whole numbers, so every
//! processor gets the same ones.

mod products;
pub(crate) mod signs;
mod turn;

use std::ops::Range;

use fearless_simd::i32x16;
use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::tile::{self, BATCH, PANEL};
use planiform_core::vectorized;
use rayon::prelude::*;

use self::products::{RUN, product, products};
use crate::cells::Cells;
use crate::points::Points;

/// The most columns whose products cannot overflow 32 bits.
pub(crate) const MAX_COLUMNS: usize = 1 << 16;
/// Columns in one 32-bit word.
const GROUP: usize = 4;
/// Panels hold each value plus this, because the fastest instruction takes one side unsigned.
const BIAS: i32 = 128;
/// The most steps that a value may have, so that the sum of two biased products fits in 16 bits.
const LARGEST: f32 = 79.0;
/// The longest that half of a run's values may be before rounding, so that their product with any other fits too.
const LONGEST_HALF: f32 = 178.0;

/// The rounded points and centres, and the points again in panels.
pub(crate) struct ByteRows {
    mean: Vec<f32>,
    /// The points, followed by the centres.
    pub(crate) items: Rounded,
    cells: Vec<Packed>,
}

/// Rounded rows, one after another.
pub(crate) struct Rounded {
    words: usize,
    /// Each row's words, and then those that [`products`] takes the bias away with.
    rows: Aligned<u32>,
    scales: Vec<Scale>,
}

#[derive(Clone, Copy)]
struct Scale {
    step: f32,
    /// The rounded row's squared length.
    square: f32,
}

/// One cell's panels. Each ends in two more lines: the bits of its rows' steps, and of their squared lengths.
type Packed = Aligned<u32>;

impl ByteRows {
    pub(crate) fn new(points: &Points, cells: &Cells) -> Self {
        let mut mean = vec![0.0; points.columns];
        for cell in 0..cells.len() {
            let share = cells.span(cell).len() as f32 / points.len() as f32;
            mean.iter_mut().zip(cells.centres.row(cell)).for_each(|(mean, value)| *mean += share * value);
        }
        let item = |item: usize| {
            item.checked_sub(points.len()).map_or_else(|| points.row(item), |cell| cells.centres.row(cell))
        };
        let items = Rounded::new(points.len() + cells.len(), &mean, item);
        let cells = (0..cells.len()).into_par_iter().map(|cell| items.pack(cells.span(cell))).collect();
        Self { mean, items, cells }
    }

    /// Other rows, rounded as these were.
    pub(crate) fn round(&self, others: &Points) -> Rounded {
        Rounded::new(others.len(), &self.mean, |row| others.row(row))
    }

    /// As [`tile::distances`], between rounded rows: from each of the `items` of `from` to each place in `cell`.
    pub(crate) fn distances(&self, from: &Rounded, items: [usize; BATCH], cell: usize, out: &mut [f32]) {
        vectorized!(simd => from.fill(simd, items, &self.cells[cell], out));
    }
}

impl Rounded {
    fn new<'a>(len: usize, mean: &[f32], row: impl Fn(usize) -> &'a [f32] + Sync) -> Self {
        let words = mean.len().div_ceil(GROUP);
        let mut rows = Aligned::<u32>::zeroed(len * stride(words));
        let round_item = |(item, out): (usize, &mut [u32])| {
            let (values, starts) = out.split_at_mut(words);
            let values: &mut [i8] = bytemuck::cast_slice_mut(values);
            vectorized!(simd => {
                let scale = round(simd, row(item), mean, values);
                write_starts(values, starts);
                scale
            })
        };
        let scales = rows.par_chunks_mut(stride(words)).enumerate().map(round_item).collect();
        Self { words, rows, scales }
    }

    #[inline(always)]
    fn row(&self, item: usize) -> &[u32] {
        &self.rows[item * stride(self.words)..][..stride(self.words)]
    }

    /// An item's values, in whole groups.
    #[inline(always)]
    fn values(&self, item: usize) -> &[i8] {
        bytemuck::cast_slice(&self.row(item)[..self.words])
    }

    fn pack(&self, span: Range<usize>) -> Packed {
        let mut packed = Aligned::zeroed(tile::padded(span.len()) * (self.words + 2));
        for (panel, first) in packed.as_chunks_mut().0.chunks_exact_mut(self.words + 2).zip(span.clone().step_by(PANEL))
        {
            let (lines, [steps, squares]) = panel.split_last_chunk_mut().expect("a panel has its two last lines");
            *squares = [f32::INFINITY.to_bits(); PANEL];
            for (place, position) in (first..span.end).take(PANEL).enumerate() {
                lines.iter_mut().zip(self.row(position)).for_each(|(line, word)| line[place] = word ^ 0x8080_8080);
                let Scale { step, square, .. } = self.scales[position];
                (steps[place], squares[place]) = (step.to_bits(), square.to_bits());
            }
        }
        packed
    }

    /// The sum of squares between two rounded items.
    #[inline(always)]
    pub(crate) fn between<S: Simd>(&self, simd: S, a: usize, b: usize) -> f32 {
        let product = product(simd, self.row(a), self.row(b), self.words);
        let (a, b) = (self.scales[a], self.scales[b]);
        (a.square + b.square - 2.0 * a.step * b.step * product as f32).max(0.0)
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, items: [usize; BATCH], cell: &Packed, out: &mut [f32]) {
        let (mut queries, mut scales) = ([self.row(items[0]); BATCH], [self.scales[items[0]]; BATCH]);
        for query in 1..BATCH {
            (queries[query], scales[query]) = (self.row(items[query]), self.scales[items[query]]);
        }
        let panels = cell.as_chunks::<PANEL>().0.chunks_exact(self.words + 2);
        let (count, out) = (panels.len(), out.as_chunks_mut::<PANEL>().0);
        for (index, panel) in panels.enumerate() {
            let Some((panel, [steps, squares])) = panel.split_last_chunk() else { return };
            let products = products(simd, queries, panel);
            let [steps, squares]: [&[f32; PANEL]; 2] = [bytemuck::cast_ref(steps), bytemuck::cast_ref(squares)];
            // Spelt out for each query, so that the products stay in registers.
            macro_rules! finish {
                ($($query:literal)*) => {$(
                    let (own, line) = (scales[$query], &mut out[$query * count + index]);
                    for at in [0, LANES] {
                        let products = i32x16::from_slice(simd, &products[$query][at..at + LANES]);
                        // The same roundings whichever row is the query.
                        let (products, steps): (f32x16<S>, _) = (products.to_float(), load(simd, steps, at) * (-2.0 * own.step));
                        store(products.mul_add(steps, load(simd, squares, at) + own.square).max(0.0), line, at);
                    }
                )*};
            }
            const { assert!(BATCH == 6) };
            finish!(0 1 2 3 4 5);
        }
    }
}

#[inline(always)]
fn stride(words: usize) -> usize {
    words + words.div_ceil(RUN) + 1
}

#[inline(always)]
fn round<S: Simd>(simd: S, row: &[f32], mean: &[f32], out: &mut [i8]) -> Scale {
    let largest = row.iter().zip(mean).fold(0, |most, (value, mean)| (value - mean).abs().to_bits().max(most));
    let finest = (f32::from_bits(largest) / LARGEST).max(f32::MIN_POSITIVE);
    let step = finest * (longest_half(simd, row, mean, finest.recip()) / LONGEST_HALF).max(1.0);
    let (mut square, per_step) = (0, step.recip());
    for ((out, value), mean) in out.iter_mut().zip(row).zip(mean) {
        *out = rounded((value - mean) * per_step);
        square += i32::from(*out) * i32::from(*out);
    }
    Scale { step, square: step * step * square as f32 }
}

/// The nearest whole number, which must fit.
#[inline(always)]
fn rounded(steps: f32) -> i8 {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    (steps + ROUNDER).to_bits() as i8
}

/// The greatest length, in steps, of the values in the same half of one run's words.
#[inline(always)]
fn longest_half<S: Simd>(simd: S, row: &[f32], mean: &[f32], per_step: f32) -> f32 {
    let is_low = (u32x16::load_array(simd, LANE_NUMBERS) & 2).simd_eq(0);
    let (zero, mut most) = (f32x16::splat(simd, 0.0), 0.0_f32);
    for (values, mean) in row.chunks(RUN * GROUP).zip(mean.chunks(RUN * GROUP)) {
        let mut steps = [0.0; RUN * GROUP];
        steps.iter_mut().zip(values).zip(mean).for_each(|((steps, value), mean)| *steps = (value - mean) * per_step);
        let [left, right] = [load(simd, &steps, 0), load(simd, &steps, LANES)];
        let squares = left * left + right * right;
        most = most.max(is_low.select(squares, zero).reduce_sum()).max(is_low.select(zero, squares).reduce_sum());
    }
    most.sqrt()
}

/// Minus what [`BIAS`] adds to a product with `values`: in each half of each run, and last in all.
#[inline(always)]
fn write_starts(values: &[i8], starts: &mut [u32]) {
    let mut total = 0;
    for (run, start) in values.as_chunks::<GROUP>().0.chunks(RUN).zip(&mut *starts) {
        let half =
            |at: usize| -BIAS * run.iter().map(|word| i32::from(word[at]) + i32::from(word[at + 1])).sum::<i32>();
        let [low, high] = [half(0), half(2)];
        // The sums wrap around in 16 bits, and end within them.
        *start = bytemuck::cast([low as i16, high as i16]);
        total += low + high;
    }
    starts[starts.len() - 1] = total.cast_unsigned();
}

#[cfg(test)]
mod tests {
    use planiform_core::{Workers, random, simd};

    use super::*;

    #[test]
    fn no_level_overflows_on_even_or_spiky_rows() {
        for columns in [32, 33, 50, 770] {
            let mut normals = random::normals(random::stream(1, "rows", 0));
            let mut value = |row: usize, column: usize| match row % 8 {
                0 => 1.0,
                1 => -1.0,
                2 => [1.0, 1.0, -1.0, -1.0][column % GROUP],
                3 => f32::from(column < 2),
                4 => -f32::from(column % GROUP < 2 && column < 10),
                _ => normals.next().unwrap(),
            };
            let rows: Vec<Vec<f32>> = (0..PANEL).map(|row| (0..columns).map(|at| value(row, at)).collect()).collect();
            let rounded = Rounded::new(PANEL, &vec![0.0; columns], |row| &rows[row]);
            let (panel, items) = (rounded.pack(0..PANEL), [0, 1, 2, 3, 4, 5]);
            for (name, level) in simd::levels() {
                let (mut sums, mut singles) = ([0.0; BATCH * PANEL], [0.0; BATCH * PANEL]);
                let measure = || {
                    vectorized!(simd => {
                        rounded.fill(simd, items, &panel, &mut sums);
                        singles = std::array::from_fn(|at| rounded.between(simd, at / PANEL, at % PANEL));
                    })
                };
                Workers::default().level(level).run(measure).unwrap();
                for (at, sum) in sums.into_iter().enumerate().chain(singles.into_iter().enumerate()) {
                    let [left, right] = [at / PANEL, at % PANEL].map(|item| {
                        let step = f64::from(rounded.scales[item].step);
                        rounded.values(item).iter().map(move |&value| step * f64::from(value))
                    });
                    let expected: f64 = left.zip(right).map(|(left, right)| (left - right).powi(2)).sum();
                    let error = (f64::from(sum) - expected).abs();
                    assert!(error <= 1e-6 * columns as f64, "{name} {columns} {at}: {sum} {expected}");
                }
            }
        }
    }
}
