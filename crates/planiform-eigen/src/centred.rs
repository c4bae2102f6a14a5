//! Products with the centred rows, a block at a time, so that no centred copy is ever held.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatRef, Par};
use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::{Element, Frame, Matrix, Result, Watcher, memory, parallel, tile, vectorized};
use rayon::prelude::*;

use crate::solve::{self, Eigen};

/// Rows in one product. Sums are `f32` within a block and `f64` across blocks.
const BLOCK: usize = 512;
/// The most partial sums, and the most values in all of them together.
const MAX_PARTS: usize = 16;
const MAX_PART_VALUES: usize = 1 << 22;
/// Up to this many axes would leave a panel so empty that one product after another is quicker.
const FEW_AXES: usize = 4;

/// Some rows of a matrix in a frame's coordinates, less their mean.
pub(crate) struct Centred<'a, T: Element> {
    pub(crate) matrix: &'a Matrix<'a, T>,
    pub(crate) frame: &'a Frame,
    /// The rows that take part; all of them if `None`.
    pub(crate) chosen: Option<&'a [usize]>,
    pub(crate) mean: Vec<f32>,
    pub(crate) watcher: &'a Watcher,
}

impl<'a, T: Element> Centred<'a, T> {
    /// The rows about their own mean, and the sum of their squares.
    pub(crate) fn new(
        matrix: &'a Matrix<'a, T>,
        frame: &'a Frame,
        chosen: Option<&'a [usize]>,
        watcher: &'a Watcher,
    ) -> Result<(Self, f64)> {
        let mut rows = Self { matrix, frame, chosen, mean: vec![0.0; matrix.columns()], watcher };
        let moments = rows.accumulate(matrix.columns(), 2, |block, moments| {
            let (sums, squares) = moments.as_mut().split_at_col_mut(1);
            let [sums, squares] =
                [sums, squares].map(|column| column.col_mut(0).try_as_col_major_mut().expect("a column"));
            let (sums, squares) = (sums.as_slice_mut(), squares.as_slice_mut());
            vectorized!(_ => for row in block.chunks_exact(sums.len()) {
                for ((sum, square), &value) in sums.iter_mut().zip(squares.iter_mut()).zip(row) {
                    (*sum, *square) = (*sum + f64::from(value), *square + f64::from(value).powi(2));
                }
            });
        })?;
        let count = rows.len() as f64;
        rows.mean = moments.col(0).iter().map(|sum| (sum / count) as f32).collect();
        let scatter = moments.row_iter().map(|moment| (moment[1] - moment[0] * moment[0] / count).max(0.0)).sum();
        Ok((rows, scatter))
    }

    pub(crate) fn len(&self) -> usize {
        self.chosen.map_or(self.matrix.rows(), <[usize]>::len)
    }

    pub(crate) fn columns(&self) -> usize {
        self.mean.len()
    }

    fn block<'s>(&self, rows: Range<usize>, scratch: &'s mut Aligned<f32>) -> &'s [f32] {
        let block = scratch.scratch(rows.len() * self.columns());
        match self.chosen {
            None => self.frame.place_shifted(self.matrix.span(rows), &self.mean, block),
            Some(chosen) => (chosen[rows].iter().zip(block.chunks_exact_mut(self.columns())))
                .for_each(|(&row, out)| self.frame.place_shifted(self.matrix.row(row), &self.mean, out)),
        }
        block
    }

    fn view<'b>(&self, block: &'b [f32]) -> MatRef<'b, f32> {
        MatRef::from_row_major_slice(block, block.len() / self.columns(), self.columns())
    }

    /// The sum of what `add` makes of each block, in an order that the input alone decides.
    fn accumulate(&self, rows: usize, columns: usize, add: impl Fn(&[f32], &mut Mat<f64>) + Sync) -> Result<Mat<f64>> {
        let parts = (MAX_PART_VALUES / (rows * columns)).clamp(2, MAX_PARTS) / 2 * 2;
        let part = |part: Range<usize>| {
            let (mut sum, mut scratch) = (Mat::zeros(rows, columns), Aligned::default());
            for first in part.clone().step_by(BLOCK) {
                let rows = first..part.end.min(first + BLOCK);
                add(self.block(rows.clone(), &mut scratch), &mut sum);
                self.watcher.done(rows.len())?;
            }
            Ok(sum)
        };
        let sums = parallel::chunks(self.len(), self.len().div_ceil(parts).max(BLOCK / 2)).map(part);
        Ok(sums.collect::<Result<Vec<_>>>()?.into_iter().reduce(|total, sum| total + sum).expect("there are rows"))
    }

    /// The lower triangle of XᵀX.
    pub(crate) fn scatter(&self) -> Result<Mat<f64>> {
        let columns = self.columns();
        self.accumulate(columns, columns, |block, sum| {
            add_into(sum, &lower_square(self.view(block)));
        })
    }

    /// The leading axes from the products between rows, which are fewer than those between columns.
    pub(crate) fn axes_of_few(&self, count: usize) -> Result<Eigen> {
        let (mut scratch, mut products) = (Aligned::default(), Mat::zeros(self.len(), self.len()));
        let rows = self.view(self.block(0..self.len(), &mut scratch));
        let strips = parallel::chunks(self.columns(), self.columns().div_ceil(4).max(BLOCK));
        let squares = strips.map(|strip| lower_square(rows.subcols(strip.start, strip.len()).transpose()));
        squares.collect::<Vec<_>>().iter().for_each(|square| add_into(&mut products, square));
        self.watcher.done(self.len())?;
        solve::transposed(&products, count, |weights| rows.transpose() * weights)
    }

    /// XᵀX times `axes`.
    pub(crate) fn scatter_times(&self, axes: &Mat<f32>) -> Result<Mat<f64>> {
        self.accumulate(axes.nrows(), axes.ncols(), |block, sum| {
            let block = self.view(block);
            let (mut scores, mut product) =
                (Mat::zeros(block.nrows(), axes.ncols()), Mat::zeros(axes.nrows(), axes.ncols()));
            matmul(&mut scores, Accum::Replace, block, axes, 1.0, Par::Seq);
            matmul(&mut product, Accum::Replace, block.transpose(), &scores, 1.0, Par::Seq);
            add_into(sum, &product);
        })
    }

    /// X times `axes`, row after row. A row's rounding does not depend on the rows beside it.
    pub(crate) fn scores(&self, axes: &Mat<f32>) -> Result<Vec<f32>> {
        // Small enough to stay in cache between the copy and the product.
        const ROWS: usize = 16 * tile::BATCH;
        let (columns, dims) = axes.shape();
        let are_few = dims <= FEW_AXES && columns >= 2 * LANES;
        let mut panels = Aligned::zeroed(if are_few { 0 } else { tile::padded(dims) * columns });
        tile::pack((0..dims).map(|axis| axes.col_as_slice(axis)), columns, &mut panels);
        let mut scores = memory::zeroed(self.len() * dims);
        let blocks = scores.par_chunks_mut(ROWS * dims).zip(parallel::chunks(self.len(), ROWS));
        blocks.try_for_each_init(<[Aligned<f32>; 2]>::default, |[block, lines], (out, rows)| {
            let placed = self.block(rows.clone(), block).chunks_exact(columns);
            if are_few {
                vectorized!(simd => for (row, out) in placed.zip(out.chunks_exact_mut(dims)) {
                    for (axis, out) in out.iter_mut().enumerate() {
                        *out = product(simd, row, axes.col_as_slice(axis));
                    }
                });
                return self.watcher.done(rows.len());
            }
            let placed: Vec<&[f32]> = placed.collect();
            let lines = lines.scratch(tile::BATCH * tile::padded(dims));
            for (batch, out) in placed.chunks(tile::BATCH).zip(out.chunks_mut(tile::BATCH * dims)) {
                tile::products(tile::batch(batch, |&row| row), &panels, lines);
                let outs = out.chunks_exact_mut(dims).zip(lines.chunks_exact(tile::padded(dims)));
                match dims {
                    // A copy of unknown length is a call, which costs more than a short row's products.
                    2 => outs.for_each(|(out, line)| out[..2].copy_from_slice(&line[..2])),
                    _ => outs.for_each(|(out, line)| out.copy_from_slice(&line[..dims])),
                }
            }
            self.watcher.done(rows.len())
        })?;
        Ok(scores)
    }
}

/// Of two rows that fill a vector at least.
#[inline(always)]
fn product<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    // The first vector counts only the lanes that the whole ones after it leave.
    let first = left.len() % LANES;
    let mut sums = [keep_first(simd, first, load(simd, left, 0) * load(simd, right, 0), 0.0), f32x16::splat(simd, 0.0)];
    for (left, right) in left[first..].as_chunks().0.iter().zip(right[first..].as_chunks().0) {
        sums = [sums[1], f32x16::load_array_ref(simd, left).mul_add(f32x16::load_array_ref(simd, right), sums[0])];
    }
    (sums[0] + sums[1]).reduce_sum()
}

/// The lower triangle of XᵀX.
fn lower_square(rows: MatRef<f32>) -> Mat<f32> {
    let mut product = Mat::zeros(rows.ncols(), rows.ncols());
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(&mut product, lower, Accum::Replace, rows.transpose(), whole, rows, whole, 1.0, Par::Seq);
    product
}

fn add_into(sum: &mut Mat<f64>, term: &Mat<f32>) {
    vectorized!(_ => for column in 0..sum.ncols() {
        let terms = term.col_as_slice(column);
        sum.col_as_slice_mut(column).iter_mut().zip(terms).for_each(|(sum, &term)| *sum += f64::from(term));
    });
}
