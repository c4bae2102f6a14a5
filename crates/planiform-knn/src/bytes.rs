//! Rows rounded to 8 bits, whose products shortlist candidates at four times the speed of `f32`.
//!
//! Each row is taken from the common mean and has a step of its own. The products are whole numbers, so every
//! processor gets the same ones.

use std::ops::Range;

use fearless_simd::{i16x32, i32x16, u16x32};
use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::tile::{self, BATCH, PANEL};
use planiform_core::vectorized;
use rayon::prelude::*;

use crate::cells::Cells;
use crate::points::Points;

/// The most columns whose products cannot overflow 32 bits.
pub(crate) const MAX_COLUMNS: usize = 1 << 16;
/// Columns in one 32-bit word.
const GROUP: usize = 4;
/// Panels hold each value plus this, because the fastest instruction takes one side unsigned.
const BIAS: i32 = 128;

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
    rows: Aligned<u32>,
    scales: Vec<Scale>,
}

#[derive(Clone, Copy)]
struct Scale {
    step: f32,
    /// The rounded row's squared length.
    square: f32,
    /// What [`BIAS`] adds to a product with this row.
    excess: i32,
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
        let mut rows = Aligned::<u32>::zeroed(len * words);
        let round_item =
            |(item, out): (usize, &mut [u32])| vectorized!(_ => round(row(item), mean, bytemuck::cast_slice_mut(out)));
        let scales = rows.par_chunks_mut(words).enumerate().map(round_item).collect();
        Self { words, rows, scales }
    }

    #[inline(always)]
    fn row(&self, item: usize) -> &[u32] {
        &self.rows[item * self.words..][..self.words]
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
    pub(crate) fn between(&self, a: usize, b: usize) -> f32 {
        let [left, right]: [&[i8]; 2] = [a, b].map(|item| bytemuck::cast_slice(self.row(item)));
        let product: i32 = vectorized!(_ => left.iter().zip(right).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum());
        let (a, b) = (self.scales[a], self.scales[b]);
        a.square + b.square - 2.0 * a.step * b.step * product as f32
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
                        let products = i32x16::from_slice(simd, &products[$query][at..at + LANES]) - own.excess;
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
fn round(row: &[f32], mean: &[f32], out: &mut [i8]) -> Scale {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let largest = row.iter().zip(mean).fold(0, |most, (value, mean)| (value - mean).abs().to_bits().max(most));
    let step = (f32::from_bits(largest) / 127.0).max(f32::MIN_POSITIVE);
    let (mut sum, mut square, per_step) = (0, 0, step.recip());
    for ((out, value), mean) in out.iter_mut().zip(row).zip(mean) {
        *out = ((value - mean) * per_step + ROUNDER).to_bits() as i8;
        sum += i32::from(*out);
        square += i32::from(*out) * i32::from(*out);
    }
    Scale { step, square: step * step * square as f32, excess: BIAS * sum }
}

/// The product of each signed query with each biased row of a panel.
#[inline(always)]
fn products<S: Simd>(simd: S, queries: [&[u32]; BATCH], panel: &[[u32; PANEL]]) -> [[i32; PANEL]; BATCH] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return vnni_products(avx512, queries, panel);
    }
    let mut products = [[0; PANEL]; BATCH];
    // Two queries at a time leave registers for the unpacked panel line.
    for (queries, products) in queries.chunks_exact(2).zip(products.chunks_exact_mut(2)) {
        let mut sums = [[i32x16::splat(simd, 0); 2]; 2];
        for ((line, &first), &second) in panel.iter().zip(queries[0]).zip(queries[1]) {
            for (query, word) in [first, second].into_iter().enumerate() {
                let word: i16x32<S> = u32x16::splat(simd, word).bitcast();
                let (even, odd) = ((word << 8) >> 8, word >> 8);
                for (half, rows) in line.as_chunks::<LANES>().0.iter().enumerate() {
                    let rows: u16x32<S> = u32x16::load_array_ref(simd, rows).bitcast();
                    sums[query][half] += (rows & 0xff).cast_signed().pairwise_dot_product(even)
                        + (rows >> 8).cast_signed().pairwise_dot_product(odd);
                }
            }
        }
        for (products, [left, right]) in products.iter_mut().zip(sums) {
            left.store_slice(&mut products[..LANES]);
            right.store_slice(&mut products[LANES..]);
        }
    }
    products
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn vnni_products(avx512: Avx512, queries: [&[u32]; BATCH], panel: &[[u32; PANEL]]) -> [[i32; PANEL]; BATCH] {
        use std::arch::x86_64::{__m512i, _mm512_dpbusd_epi32, _mm512_set1_epi32, _mm512_setzero_si512};

        let mut queries = queries;
        for query in &mut queries {
            *query = &query[..panel.len()];
        }
        let mut sums = [[_mm512_setzero_si512(); 2]; BATCH];
        for (at, line) in panel.iter().enumerate() {
            let [left, right]: [__m512i; 2] =
                [u32x16::from_slice(avx512, &line[..LANES]).into(), u32x16::from_slice(avx512, &line[LANES..]).into()];
            for (sums, query) in sums.iter_mut().zip(queries) {
                let word = _mm512_set1_epi32(query[at].cast_signed());
                *sums = [_mm512_dpbusd_epi32(sums[0], left, word), _mm512_dpbusd_epi32(sums[1], right, word)];
            }
        }
        bytemuck::cast(sums)
    }
);
