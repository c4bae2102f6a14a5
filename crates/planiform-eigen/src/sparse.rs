//! Products with sparse rows less their mean. The mean enters as one term of rank one, so no zero is ever filled in.

use std::ops::Range;

use faer::Mat;
use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::{Frame, Metric, Result, SparseMatrix, Watcher, ensure, memory, parallel, vectorized};
use rayon::prelude::*;

/// The most partial sums, and the most values in all of them together.
const MAX_PARTS: usize = 16;
const MAX_PART_VALUES: usize = 1 << 24;
/// Rows between two reports of progress.
const BLOCK: usize = 256;

/// Sparse rows in a frame's coordinates, less a mean.
pub(crate) struct CentredSparse<'a> {
    matrix: &'a SparseMatrix,
    /// What brings each row into the frame.
    factors: Vec<f64>,
    pub(crate) mean: Vec<f64>,
    watcher: &'a Watcher,
}

/// Axes stored input column by input column, and the mean's score along each. Both are padded to whole vectors.
struct Weights {
    by_column: Aligned<f32>,
    of_mean: Vec<f32>,
}

/// One row at a time: its values in the frame, and its scores.
#[derive(Default)]
struct Scored {
    values: Vec<f32>,
    scores: Vec<f32>,
}

impl<'a> CentredSparse<'a> {
    pub(crate) fn about(mean: Vec<f64>, matrix: &'a SparseMatrix, frame: &Frame, watcher: &'a Watcher) -> Result<Self> {
        ensure!(frame.metric() != Metric::Correlation, "sparse rows have no axes under correlation; use cosine");
        let factor = |row| {
            if !frame.metric().is_angular() {
                return frame.unit().recip();
            }
            let length = matrix.rows.row(row).1.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
            if length > 0.0 { length.recip() } else { 0.0 }
        };
        Ok(Self { matrix, factors: (0..matrix.rows.len()).into_par_iter().map(factor).collect(), mean, watcher })
    }

    /// The rows about their own mean, and the sum of their squares.
    pub(crate) fn new(matrix: &'a SparseMatrix, frame: &Frame, watcher: &'a Watcher) -> Result<(Self, f64)> {
        let mut rows = Self::about(Vec::new(), matrix, frame, watcher)?;
        let (count, mut sums, mut squares) = (matrix.rows.len() as f64, vec![0.0; matrix.columns], 0.0);
        for (column, value) in (0..matrix.rows.len()).flat_map(|row| rows.entries(row)) {
            sums[column] += f64::from(value);
            squares += f64::from(value).powi(2);
        }
        rows.mean = sums.iter().map(|sum| sum / count).collect();
        let scatter = squares - count * rows.mean.iter().map(|mean| mean * mean).sum::<f64>();
        Ok((rows, scatter.max(0.0)))
    }

    #[inline(always)]
    fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        let ((ids, values), factor) = (self.matrix.rows.row(row), self.factors[row]);
        ids.iter().zip(values).map(move |(&id, &value)| (id as usize, (f64::from(value) * factor) as f32))
    }

    fn weights(&self, axes: &Mat<f32>) -> Weights {
        let of_mean =
            |axis| axes.col(axis).iter().zip(&self.mean).map(|(&weight, mean)| f64::from(weight) * mean).sum::<f64>();
        let width = axes.ncols().next_multiple_of(LANES);
        let mut weights = Weights { by_column: Aligned::zeroed(axes.nrows() * width), of_mean: vec![0.0; width] };
        for axis in 0..axes.ncols() {
            weights.of_mean[axis] = of_mean(axis) as f32;
        }
        for (line, column) in weights.by_column.chunks_exact_mut(width).zip(axes.row_iter()) {
            line.iter_mut().zip(column.iter()).for_each(|(out, &weight)| *out = weight);
        }
        weights
    }

    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, row: usize, weights: &Weights, scored: &mut Scored) {
        let (ids, width) = (self.matrix.rows.row(row).0, weights.of_mean.len());
        scored.values.resize(ids.len(), 0.0);
        scored.values.iter_mut().zip(self.entries(row)).for_each(|(out, (_, value))| *out = value);
        scored.scores.resize(width, 0.0);
        for at in (0..width).step_by(LANES) {
            let mut sums = [-load(simd, &weights.of_mean, at), f32x16::splat(simd, 0.0)];
            for (&id, &value) in ids.iter().zip(&scored.values) {
                sums = [sums[1], load(simd, &weights.by_column, id as usize * width + at).mul_add(value, sums[0])];
            }
            store(sums[0] + sums[1], &mut scored.scores, at);
        }
    }

    /// XᵀX times `axes`. The centred scores sum to zero, so the rows that they multiply need no centring.
    pub(crate) fn scatter_times(&self, axes: &Mat<f32>) -> Result<Mat<f64>> {
        let ((columns, dims), weights, len) = (axes.shape(), self.weights(axes), self.matrix.rows.len());
        let width = weights.of_mean.len();
        let part = |part: Range<usize>| {
            let (mut sums, mut scored) = (Aligned::<f32>::zeroed(columns * width), Scored::default());
            for first in part.clone().step_by(BLOCK) {
                let rows = first..part.end.min(first + BLOCK);
                let sums = &mut *sums;
                vectorized!(simd => for row in rows.clone() {
                    self.score(simd, row, &weights, &mut scored);
                    for at in (0..width).step_by(LANES) {
                        let scores = load(simd, &scored.scores, at);
                        for (&id, &value) in self.matrix.rows.row(row).0.iter().zip(&scored.values) {
                            let at = id as usize * width + at;
                            store(scores.mul_add(value, load(simd, sums, at)), sums, at);
                        }
                    }
                });
                self.watcher.done(rows.len())?;
            }
            Ok(sums)
        };
        // A part is cleared and added up, which only many entries for each column repay.
        let worthwhile = self.matrix.rows.ids().len() / (32 * columns);
        let parts = (MAX_PART_VALUES / (columns * width)).min(worthwhile).clamp(2, MAX_PARTS) / 2 * 2;
        let sums = parallel::chunks(len, len.div_ceil(parts).max(BLOCK)).map(part).collect::<Result<Vec<_>>>()?;
        let mut total = vec![0.0; columns * width];
        sums.iter().for_each(|sums| total.iter_mut().zip(&**sums).for_each(|(total, &sum)| *total += f64::from(sum)));
        Ok(Mat::from_fn(columns, dims, |column, axis| total[column * width + axis]))
    }

    /// X times `axes`, row after row.
    pub(crate) fn scores(&self, axes: &Mat<f32>) -> Vec<f32> {
        let (weights, dims) = (self.weights(axes), axes.ncols());
        let mut scores = memory::zeroed(self.matrix.rows.len() * dims);
        scores.par_chunks_mut(dims).enumerate().for_each_init(Scored::default, |scored, (row, scores)| {
            vectorized!(simd => self.score(simd, row, &weights, scored));
            scores.copy_from_slice(&scored.scores[..dims]);
        });
        scores
    }
}
