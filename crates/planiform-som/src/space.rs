//! The coordinates that a map is trained in.

use ndarray::{Array2, ArrayView2, Axis};
use planiform_core::{Element, Frame, Matrix, Metric, Result, ensure};
use rayon::prelude::*;

/// A value is outlying if it is this many times farther out than nine rows in ten reach.
const OUTLYING: f32 = 100.0;
/// Distances and weights are reported in 32 bits, so the input's largest magnitude must lie in this range.
const MAGNITUDES: std::ops::Range<f64> = 1e-30..1e33;
/// Rows that come after the frame was set may be this many times larger, and still be safe to square.
const MOST_GROWTH: f64 = 1e8;

/// A frame that lets missing cells through as NaN.
#[derive(Debug, Clone)]
pub(crate) struct Space {
    pub(crate) frame: Frame,
    pub(crate) metric: Metric,
    pub(crate) columns: usize,
    pub(crate) largest_magnitude: f64,
    /// Training draws values in to this magnitude.
    pub(crate) reach: f32,
}

impl Space {
    /// The space for values of up to `largest_magnitude`, centred on `centre`.
    pub(crate) fn new(centre: &[f64], largest_magnitude: f64, metric: Metric) -> Result<Self> {
        ensure!(
            metric.is_angular() || largest_magnitude == 0.0 || MAGNITUDES.contains(&largest_magnitude),
            "the input's largest magnitude is {largest_magnitude:e}, outside {:e} to {:e}; rescale the input",
            MAGNITUDES.start,
            MAGNITUDES.end
        );
        let largest_magnitude = if largest_magnitude == 0.0 { 1.0 } else { largest_magnitude };
        let frame = Frame::around(centre, largest_magnitude, metric);
        Ok(Self { frame, metric, columns: centre.len(), largest_magnitude, reach: f32::INFINITY })
    }

    /// Sets the reach from a sample of placed rows.
    pub(crate) fn limit_reach(&mut self, sample: &Array2<f32>) {
        let extent = |row: ndarray::ArrayView1<f32>| row.fold(0.0, |most: f32, value| most.max(value.abs()));
        let mut extents: Vec<f32> = sample.axis_iter(Axis(0)).map(extent).filter(|&extent| extent > 0.0).collect();
        if let Some(last) = extents.len().checked_sub(1) {
            self.reach = OUTLYING * *extents.select_nth_unstable_by(last * 9 / 10, f32::total_cmp).1;
        }
    }

    /// Checks that rows other than those that the space was made for can be placed in it.
    pub(crate) fn admit<'a, T: Element>(&self, rows: ArrayView2<'a, T>) -> Result<Matrix<'a, T>> {
        let matrix = Matrix::with_gaps(rows, "the input")?;
        let (columns, largest, limit) = (matrix.columns(), matrix.largest_magnitude(), self.limit());
        ensure!(columns == self.columns, "the input has {columns} columns and the map has {}", self.columns);
        ensure!(
            self.metric.is_angular() || largest <= limit,
            "the input has a value of magnitude {largest:e} and this map takes at most {limit:e}; give rows in the \
             units that it was started on"
        );
        Ok(matrix)
    }

    fn limit(&self) -> f64 {
        (self.largest_magnitude * MOST_GROWTH).min(MAGNITUDES.end)
    }

    /// Writes `row` in this space, with NaN where it has NaN. Under cosine, the other cells get unit length.
    #[inline]
    pub(crate) fn place<T: Element>(&self, row: &[T], out: &mut [f32]) {
        if !self.metric.is_angular() || T::largest_magnitude(row).is_finite() {
            return self.frame.place(row, out);
        }
        let is_missing = |value: T| value.into().is_nan();
        let filled: Vec<f64> = row.iter().map(|&value| if is_missing(value) { 0.0 } else { value.into() }).collect();
        self.frame.place(&filled, out);
        out.iter_mut().zip(row).filter(|(_, value)| is_missing(**value)).for_each(|(out, _)| *out = f32::NAN);
    }

    /// Draws a placed row's values in to the reach.
    #[inline(always)]
    pub(crate) fn draw_in(&self, row: &mut [f32]) {
        row.iter_mut().for_each(|value| *value = value.clamp(-self.reach, self.reach));
    }

    /// How many rows have a value beyond the reach.
    pub(crate) fn count_outlying<T: Element>(&self, matrix: &Matrix<T>) -> usize {
        // The centre is no larger than the largest value, so most input needs no closer look.
        if self.metric.is_angular() || 2.0 * matrix.largest_magnitude() / self.frame.unit() <= f64::from(self.reach) {
            return 0;
        }
        let is_outlying = |placed: &mut Vec<f32>, row: usize| {
            self.place(matrix.row(row), placed);
            usize::from(placed.iter().any(|value| value.abs() > self.reach))
        };
        (0..matrix.rows()).into_par_iter().map_init(|| vec![0.0; self.columns], is_outlying).sum()
    }

    /// Under cosine, brings each unit back to unit length.
    pub(crate) fn normalise(&self, weights: &mut [f32]) {
        if self.metric.is_angular() {
            let mut copy = vec![0.0; self.columns];
            for unit in weights.chunks_exact_mut(self.columns) {
                copy.copy_from_slice(unit);
                self.frame.place(&copy, unit);
            }
        }
    }

    /// The distance, in the input's units, for a sum of squares in this space.
    #[inline]
    pub(crate) fn distance(&self, sum: f32) -> f32 {
        (f64::from(self.metric.distance(sum)) * self.frame.unit()) as f32
    }

    /// The input's coordinates of `point`.
    pub(crate) fn restore(&self, point: &[f32]) -> Vec<f64> {
        self.frame.restore(point)
    }
}
