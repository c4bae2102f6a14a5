//! Each column's centre and spread. Missing values have no say in them.

use ndarray::ArrayView2;
use planiform_core::{Element, Features, SparseMatrix, with_array};
use rayon::prelude::*;

/// How columns are brought to one scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// Standard for a table in mixed units, and otherwise none.
    #[default]
    Auto,
    /// They are left alone.
    None,
    /// Less the mean, over the standard deviation.
    Standard,
    /// Less the median, over the interquartile range; over the standard deviation where that range is 0.
    Robust,
}

/// A value `x` becomes `(x - centre) / spread`.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    /// One for each column. Sparse columns have 0, as their PCA centres them.
    pub centres: Vec<f64>,
    /// One for each column. A constant column has 1.
    pub spreads: Vec<f64>,
}

impl Scaling {
    pub(super) fn fit(features: &Features, scale: Scale) -> Option<Self> {
        let measure = match scale {
            Scale::Auto | Scale::None => return None,
            Scale::Standard => |values: &mut [f64]| mean_and_deviation(values),
            Scale::Robust => median_and_range,
        };
        Some(Self::new(match features {
            Features::Dense(numbers) => with_array!(numbers, rows => {
                (0..rows.ncols()).into_par_iter().map(|column| measure(&mut present(rows.view(), column))).unzip()
            }),
            Features::Sparse(matrix) => (vec![0.0; matrix.columns], sparse_deviations(matrix)),
        }))
    }

    pub(super) fn new((centres, spreads): (Vec<f64>, Vec<f64>)) -> Self {
        Self { centres, spreads: spreads.into_iter().map(|spread| if spread > 0.0 { spread } else { 1.0 }).collect() }
    }
}

/// The values of a column that are not missing.
pub(super) fn present<T: Element>(rows: ArrayView2<T>, column: usize) -> Vec<f64> {
    rows.column(column).iter().map(|&value| value.into()).filter(|value: &f64| !value.is_nan()).collect()
}

/// The medians of the `wanted` columns, and NaN for the others.
pub(super) fn medians<T: Element>(rows: ArrayView2<T>, wanted: impl Fn(usize) -> bool + Sync) -> Vec<f64> {
    let median = |column| if wanted(column) { quantile(&mut present(rows, column), 0.5) } else { f64::NAN };
    (0..rows.ncols()).into_par_iter().map(median).collect()
}

/// With n as the divisor. Both are measured from the first value, so that a constant column has no spread at all.
pub(super) fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let (first, count) = (values.first().copied().unwrap_or(0.0), values.len().max(1) as f64);
    // In this unit no square overflows or vanishes.
    let unit = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max((value - first).abs()));
    let mean = values.iter().map(|value| (value - first) / unit).sum::<f64>() / count;
    let variance = values.iter().map(|value| ((value - first) / unit - mean).powi(2)).sum::<f64>() / count;
    (first + mean * unit, variance.sqrt() * unit)
}

fn median_and_range(values: &mut [f64]) -> (f64, f64) {
    let range = quantile(values, 0.75) - quantile(values, 0.25);
    (quantile(values, 0.5), if range > 0.0 { range } else { mean_and_deviation(values).1 })
}

/// Interpolated between the two nearest ranks, as NumPy does by default.
pub(super) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let rank = share * last as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
    below + (above - below) * rank.fract()
}

fn sparse_deviations(matrix: &SparseMatrix) -> Vec<f64> {
    let mut moments = vec![(0.0, 0.0); matrix.columns];
    for (&id, &value) in matrix.rows.ids().iter().zip(matrix.rows.values()) {
        let (sum, squares) = &mut moments[id as usize];
        (*sum, *squares) = (*sum + f64::from(value), *squares + f64::from(value).powi(2));
    }
    let count = matrix.rows.len() as f64;
    let deviation = |(sum, squares): (f64, f64)| {
        let variance = (squares - sum * sum / count) / count;
        // What is left of a constant column is rounding.
        if variance > 1e-12 * squares / count { variance.sqrt() } else { 0.0 }
    };
    moments.into_iter().map(deviation).collect()
}
