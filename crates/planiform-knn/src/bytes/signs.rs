//! One bit for each column, which rules out most pairs at a fraction of their products' cost.
//!
//! Rows are turned at random, so that all columns matter alike. A row then stands for its signs, times the factor that
//! makes its product with itself right. A query's product with four signs is one of 16 numbers, and a byte shuffle
//! looks that up for a vector of rows at once.

use std::ops::Range;

use fearless_simd::{i32x16, u8x16, u8x64, u16x32};
use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::tile::BATCH;
use planiform_core::vectorized;
use rayon::prelude::*;

use super::turn::Turn;
use super::{GROUP, Rounded, Scale, rounded};
use crate::cells::Cells;

/// Rows that stand side by side.
pub(crate) const ABREAST: usize = 64;
/// Groups of columns whose entries are summed in 8 bits.
const RUN: usize = 16;
/// The most columns whose runs can be summed in 16 bits.
pub(crate) const MAX_COLUMNS: usize = 256 * RUN * GROUP;
/// A pair passes unless its estimate is too far by this many standard errors.
const MARGIN: f32 = 1.8;

/// For each pattern of four signs, the weight of a query's values that have them.
type Table = [u8; 1 << GROUP];

pub(crate) struct Signs {
    /// Groups in a turned row, in whole runs.
    groups: usize,
    cells: Vec<Cell>,
}

struct Cell {
    start: usize,
    /// The turned rows in steps so coarse that each run's magnitudes can be summed in 8 bits.
    weights: Vec<i8>,
    queries: Vec<Query>,
    /// For each [`ABREAST`] rows and each group, the rows' patterns: those of the two halves take turns.
    patterns: Aligned<u8>,
    squares: Vec<f32>,
    factors: Vec<f32>,
    /// The standard error of a product with a row of length 1.
    errors: Vec<f32>,
}

/// Queries, ready to be held against signs.
#[derive(Default)]
pub(crate) struct Queries {
    /// For each batch and each group, a table for each query.
    tables: Vec<[Table; BATCH]>,
    queries: Vec<Query>,
}

#[derive(Clone, Copy)]
struct Query {
    position: u32,
    square: f32,
    /// What turns the sum of its entries into minus twice its product with the signs.
    slope: f32,
    base: f32,
    /// What the margin takes from a sum, for each unit of a row's error.
    allowance: f32,
}

impl Signs {
    pub(crate) fn new(rows: &Rounded, cells: &Cells, seed: u64) -> Self {
        let groups = rows.words.next_multiple_of(RUN);
        let turn = Turn::new(groups * GROUP, seed);
        let cells = (0..cells.len()).into_par_iter().map(|cell| Cell::new(rows, &turn, cells.span(cell))).collect();
        Self { groups, cells }
    }

    /// Makes `queries` of the rows at `positions`.
    pub(crate) fn prepare(&self, positions: impl ExactSizeIterator<Item = usize>, queries: &mut Queries) {
        queries.tables.resize(positions.len().div_ceil(BATCH) * self.groups, Default::default());
        queries.queries.clear();
        for (index, position) in positions.enumerate() {
            let cell = &self.cells[self.cells.partition_point(|cell| cell.start <= position) - 1];
            let (row, tables) = (position - cell.start, &mut queries.tables[index / BATCH * self.groups..]);
            let weights = &cell.weights.as_chunks().0[row * self.groups..][..self.groups];
            vectorized!(simd => for (tables, &weights) in tables.iter_mut().zip(weights) {
                tables[index % BATCH] = table(simd, weights);
            });
            queries.queries.push(cell.queries[row]);
        }
    }

    /// Adds to `pairs` each query and row of `cell` whose sum may be within the `reaches` of either. Those are by
    /// position and finite, and [`ABREAST`] more follow them.
    pub(crate) fn sift(&self, queries: &Queries, cell: usize, reaches: &[f32], pairs: &mut Vec<[u32; 2]>) {
        let cell = &self.cells[cell];
        let reaches_in_cell = &reaches[cell.start..][..cell.squares.len()];
        let batches = queries.tables.chunks(self.groups).zip(queries.queries.chunks(BATCH));
        vectorized!(simd => for (tables, batch) in batches {
            let panels = cell.patterns.as_chunks().0.chunks_exact(self.groups);
            for (first, panel) in (0..).step_by(ABREAST).zip(panels) {
                let rows = [&cell.squares, &cell.factors, &cell.errors, reaches_in_cell];
                let rows = rows.map(|values| &values[first..][..ABREAST]);
                for (query, sums) in batch.iter().zip(look_up(simd, tables, panel)) {
                    let mut passed = query.passing(simd, sums, reaches[query.position as usize], rows);
                    while passed != 0 {
                        pairs.push([query.position, (cell.start + first) as u32 + passed.trailing_zeros()]);
                        passed &= passed - 1;
                    }
                }
            }
        });
    }
}

impl Query {
    /// A bit for each row of a panel that may be within this query's `reach`, or within its own.
    #[inline(always)]
    fn passing<S: Simd>(&self, simd: S, [low, high]: [u16x32<S>; 2], reach: f32, rows: [&[f32]; 4]) -> u64 {
        let [squares, factors, errors, reaches] = rows;
        let (low, high, mut passed) = (low.widen(), high.widen(), 0);
        for (at, weights) in (0..).step_by(LANES).zip([low.0, low.1, high.0, high.1]) {
            let weights: i32x16<_> = weights.bitcast();
            let weights: f32x16<_> = weights.to_float();
            let least = load(simd, errors, at).mul_add(self.allowance, load(simd, squares, at) + self.square);
            let least = weights.mul_add(self.slope, self.base).mul_add(load(simd, factors, at), least);
            passed |= least.simd_le(load(simd, reaches, at).max(reach)).to_bitmask() << at;
        }
        passed
    }
}

impl Cell {
    fn new(rows: &Rounded, turn: &Turn, span: Range<usize>) -> Self {
        let (len, columns) = (span.len().next_multiple_of(ABREAST), turn.columns());
        let mut cell = Self {
            start: span.start,
            weights: vec![0; span.len() * columns],
            queries: Vec::new(),
            patterns: Aligned::zeroed(len * columns / GROUP),
            squares: vec![f32::INFINITY; len],
            factors: vec![0.0; len],
            errors: vec![0.0; len],
        };
        let (mut turned, mut scratch) = (vec![0.0; columns], vec![0.0; columns]);
        vectorized!(simd => for position in span {
            let (values, Scale { step, square }) = (rows.values(position), rows.scales[position]);
            turned.iter_mut().zip(values).for_each(|(turned, &value)| *turned = step * f32::from(value));
            turned[values.len()..].fill(0.0);
            turn.apply(&mut turned, &mut scratch);
            cell.push(simd, &turned, square);
        });
        cell
    }

    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, turned: &[f32], square: f32) {
        let (row, columns) = (self.queries.len(), turned.len());
        let lines = &mut self.patterns.as_chunks_mut::<ABREAST>().0[row / ABREAST * columns / GROUP..];
        let place = 2 * (row % (ABREAST / 2)) + row % ABREAST / (ABREAST / 2);
        let (mut magnitude, mut heaviest) = (0.0, f32::MIN_POSITIVE.sqrt());
        for (run, lines) in turned.chunks_exact(RUN * GROUP).zip(lines.chunks_exact_mut(RUN)) {
            let (mut magnitudes, mut negative) = (f32x16::splat(simd, 0.0), 0);
            for at in (0..RUN * GROUP).step_by(LANES) {
                magnitudes += load(simd, run, at).abs();
                negative |= load(simd, run, at).simd_lt(0.0).to_bitmask() << at;
            }
            (magnitude, heaviest) = (magnitude + magnitudes.reduce_sum(), heaviest.max(magnitudes.reduce_sum()));
            lines.iter_mut().zip(0..).for_each(|(line, group)| line[place] = (negative >> (GROUP * group)) as u8 & 0xf);
        }
        let factor = square / magnitude.max(heaviest);
        let error = (factor * factor - square / columns as f32).max(0.0).sqrt();
        (self.squares[row], self.factors[row], self.errors[row]) = (square, factor, error);

        // Rounding adds at most a half to each value of a run.
        let step = heaviest / (usize::from(u8::MAX) - RUN * GROUP / 2) as f32;
        let (per_step, mut total) = (step.recip(), 0);
        for (weight, value) in self.weights[row * columns..].iter_mut().zip(turned) {
            *weight = rounded((value * per_step).clamp(-127.0, 127.0));
            total += u32::from(weight.unsigned_abs());
        }
        let (slope, base, allowance) = (-4.0 * step, 2.0 * step * total as f32, -2.0 * MARGIN * square.sqrt());
        self.queries.push(Query { position: (self.start + row) as u32, square, slope, base, allowance });
    }
}

#[inline(always)]
fn table<S: Simd>(simd: S, weights: [i8; GROUP]) -> Table {
    let patterns = u8x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
    let (zero, mut sum) = (u8x16::splat(simd, 0), u8x16::splat(simd, 0));
    for (bit, weight) in weights.into_iter().enumerate() {
        let is_alike = ((patterns ^ (weight >> 7).cast_unsigned()) & (1 << bit)).simd_eq(0);
        sum += is_alike.select(u8x16::splat(simd, weight.unsigned_abs()), zero);
    }
    sum.to_array()
}

/// For each query, the sums of its entries for the first and the second half of a panel's rows.
#[inline(always)]
fn look_up<S: Simd>(simd: S, tables: &[[Table; BATCH]], panel: &[[u8; ABREAST]]) -> [[u16x32<S>; 2]; BATCH] {
    let mut totals = [[u16x32::splat(simd, 0); 2]; BATCH];
    for (tables, lines) in tables.as_chunks::<RUN>().0.iter().zip(panel.as_chunks::<RUN>().0) {
        let mut sums = [u8x64::splat(simd, 0); BATCH];
        for (tables, line) in tables.iter().zip(lines) {
            let patterns = u8x64::load_array_ref(simd, line);
            for (sum, table) in sums.iter_mut().zip(tables) {
                *sum += u8x64::block_splat(u8x16::load_array_ref(simd, table)).swizzle_dyn_within_blocks(patterns);
            }
        }
        for ([low, high], sums) in totals.iter_mut().zip(sums) {
            let sums: u16x32<S> = sums.bitcast();
            (*low, *high) = (*low + (sums & 0xff), *high + (sums >> 8));
        }
    }
    totals
}
