//! Products with sparse rows less their mean. The mean enters as one term of rank one, so no zero is ever filled in.

use std::ops::Range;

use faer::Mat;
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

/// Axes stored input column by input column, and the mean's score along each.
struct Weights {
    by_column: Vec<f32>,
    of_mean: Vec<f32>,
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
        Weights {
            by_column: axes.row_iter().flat_map(|weights| weights.iter().copied()).collect(),
            of_mean: (0..axes.ncols()).map(|axis| of_mean(axis) as f32).collect(),
        }
    }

    #[inline(always)]
    fn score(&self, row: usize, weights: &Weights, scores: &mut [f32]) {
        scores.iter_mut().zip(&weights.of_mean).for_each(|(score, of_mean)| *score = -of_mean);
        for (column, value) in self.entries(row) {
            add_multiple(scores, value, &weights.by_column[column * weights.of_mean.len()..]);
        }
    }

    /// XᵀX times `axes`. The centred scores sum to zero, so the rows that they multiply need no centring.
    pub(crate) fn scatter_times(&self, axes: &Mat<f32>) -> Result<Mat<f64>> {
        let ((columns, dims), weights, len) = (axes.shape(), self.weights(axes), self.matrix.rows.len());
        let part = |part: Range<usize>| {
            let (mut sums, mut scores) = (memory::zeroed::<f32>(columns * dims), vec![0.0; dims]);
            for first in part.clone().step_by(BLOCK) {
                let rows = first..part.end.min(first + BLOCK);
                vectorized!(_ => for row in rows.clone() {
                    self.score(row, &weights, &mut scores);
                    for (column, value) in self.entries(row) {
                        add_multiple(&mut sums[column * dims..][..dims], value, &scores);
                    }
                });
                self.watcher.done(rows.len())?;
            }
            Ok(sums)
        };
        // A part is cleared and added up, which only many entries for each column repay.
        let worthwhile = self.matrix.rows.ids().len() / (32 * columns);
        let parts = (MAX_PART_VALUES / (columns * dims)).min(worthwhile).clamp(2, MAX_PARTS) / 2 * 2;
        let sums = parallel::chunks(len, len.div_ceil(parts).max(BLOCK)).map(part).collect::<Result<Vec<_>>>()?;
        let mut total = vec![0.0; columns * dims];
        sums.iter().for_each(|sums| total.iter_mut().zip(sums).for_each(|(total, &sum)| *total += f64::from(sum)));
        Ok(Mat::from_fn(columns, dims, |column, axis| total[column * dims + axis]))
    }

    /// X times `axes`, row after row.
    pub(crate) fn scores(&self, axes: &Mat<f32>) -> Vec<f32> {
        let (weights, mut scores) = (self.weights(axes), memory::zeroed(self.matrix.rows.len() * axes.ncols()));
        let rows = scores.par_chunks_mut(axes.ncols()).enumerate();
        rows.for_each(|(row, scores)| vectorized!(_ => self.score(row, &weights, scores)));
        scores
    }
}

#[inline(always)]
fn add_multiple(sums: &mut [f32], factor: f32, terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}
