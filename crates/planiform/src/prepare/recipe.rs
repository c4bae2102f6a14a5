//! A fitted preparation.

use planiform_core::{Element, Features, Metric, Numbers, Result, Watcher, ensure, with_array};
use planiform_eigen::Axes;
use rayon::prelude::*;

use super::{KeptRows, Scaling, Steps, counts, kept};

/// What was done to the fitted rows, as plain values, in the order of its steps.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The features that a row must have.
    pub columns: usize,
    /// Whether values are held in 64 bits, and not in 32.
    pub is_wide: bool,
    /// Whether each row is brought to a total of 10,000 and then to log(1 + x).
    pub log_normalise: bool,
    /// The cofactor of the arcsinh, if there is one.
    pub cofactor: Option<f64>,
    /// What fills each column's gaps; NaN where none was learnt. Empty if gaps stay.
    pub fills: Vec<f64>,
    /// Each column's shift and scale, if they are scaled.
    pub scaling: Option<Scaling>,
    /// The principal axes that replace the columns, if any do.
    pub axes: Option<Axes>,
    /// What "near" means between prepared rows.
    pub metric: Metric,
}

/// Rows that a method can take.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// The rows that have a value. They are dense unless [`reduce`](super::Preparation::reduce) was off.
    pub features: Features,
    /// Their places in the input.
    pub kept: KeptRows,
}

impl Recipe {
    /// The steps that learn nothing from the `features`.
    pub(super) fn unfitted(features: &Features, Steps { log_normalise, cofactor, metric, .. }: Steps) -> Self {
        let (columns, is_wide) = (features.dim().1, matches!(features, Features::Dense(Numbers::F64(_))));
        Self { columns, is_wide, log_normalise, cofactor, fills: Vec::new(), scaling: None, axes: None, metric }
    }

    /// Lets principal components replace the columns, and says so.
    pub(super) fn end_with(&mut self, axes: Axes, watcher: &Watcher) {
        let (dims, share) = (axes.dims(), 100.0 * axes.variance_shares().iter().sum::<f64>());
        watcher.note(&format!("using {dims} principal components, which keep {share:.1}% of the variance"));
        // The rows had unit length where the metric asked for it, so straight lines now rank as it does.
        (self.axes, self.metric) = (Some(axes), Metric::Euclidean);
    }

    /// Prepares other rows as the fitted ones were. A row's result does not depend on the rows beside it.
    pub fn apply(&self, features: Features) -> Result<Prepared> {
        self.apply_for(features, false)
    }

    /// The same for a method that may take sparse rows.
    pub(crate) fn apply_for(&self, mut features: Features, takes_sparse: bool) -> Result<Prepared> {
        let (columns, fitted) = (features.dim().1, self.columns);
        ensure!(columns == fitted, "the input has {columns} features and the preparation was fitted to {fitted}");
        let is_centred =
            self.scaling.as_ref().is_some_and(|scaling| scaling.centres.iter().any(|&centre| centre != 0.0));
        let takes_sparse = self.axes.as_ref().map_or(takes_sparse, Axes::takes_sparse);
        if !(takes_sparse && matches!(features, Features::Sparse(_))) || is_centred {
            let numbers = features.into_dense();
            features = Features::Dense(if self.is_wide {
                Numbers::F64(numbers.into_f64())
            } else {
                Numbers::F32(numbers.into_f32())
            });
        }
        let (kept, gaps) = kept::drop_empty(&mut features);
        self.transform_values(&mut features)?;
        self.fill_and_scale(&mut features, &gaps)?;
        if let Some(axes) = self.axes.as_ref().filter(|_| !kept.is_empty()) {
            features = Features::Dense(Numbers::F32(match &features {
                Features::Dense(numbers) => with_array!(numbers, rows => axes.transform(rows.view()))?,
                Features::Sparse(matrix) => axes.transform_sparse(matrix)?,
            }));
        }
        Ok(Prepared { features, kept })
    }

    /// The steps that learn nothing from the rows.
    pub(super) fn transform_values(&self, features: &mut Features) -> Result<()> {
        if self.log_normalise {
            counts::log_normalise(features)?;
        }
        if let Some(cofactor) = self.cofactor {
            change_values(features, |_, value| (value / cofactor).asinh());
        }
        Ok(())
    }

    /// `gaps` counts each column's missing values.
    pub(super) fn fill_and_scale(&self, features: &mut Features, gaps: &[usize]) -> Result<()> {
        if !self.fills.is_empty() && gaps.iter().any(|&count| count > 0) {
            let unknown = gaps.iter().zip(&self.fills).position(|(&count, fill)| count > 0 && fill.is_nan());
            let position = unknown.map_or(0, |column| column + 1);
            ensure!(unknown.is_none(), "feature {position} has missing values, and had none when fitted; fill them in");
            change_values(features, |column, value| if value.is_nan() { self.fills[column] } else { value });
        }
        if let Some(Scaling { centres, spreads }) = &self.scaling {
            change_values(features, |column, value| (value - centres[column]) / spreads[column]);
        }
        Ok(())
    }
}

/// Replaces each stored value by `change(column, value)`.
fn change_values(features: &mut Features, change: impl Fn(usize, f64) -> f64 + Sync) {
    fn in_row<T: Element>(columns: impl Iterator<Item = usize>, row: &mut [T], change: impl Fn(usize, f64) -> f64) {
        columns.zip(row).for_each(|(column, value)| *value = T::nearest(change(column, (*value).into())));
    }
    match features {
        Features::Dense(numbers) => {
            with_array!(numbers, rows => rows_mut(rows).for_each(|row| in_row(0..row.len(), row, &change)));
        }
        Features::Sparse(matrix) => matrix.rows.edit_rows(|(): &mut (), _, ids, values| {
            in_row(ids.iter().map(|&id| id as usize), values, &change);
        }),
    }
}

pub(super) fn rows_mut<T: Element>(rows: &mut ndarray::Array2<T>) -> impl IndexedParallelIterator<Item = &mut [T]> {
    if !rows.is_standard_layout() {
        *rows = rows.as_standard_layout().into_owned();
    }
    let width = rows.ncols().max(1);
    rows.as_slice_mut().expect("the layout is standard").par_chunks_mut(width)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};
    use planiform_core::{Origin, SparseMatrix, SparseRows};

    use super::*;
    use crate::{Gaps, Preparation, Scale};

    const GAP: f64 = f64::NAN;

    fn dense(rows: Array2<f64>) -> Features {
        Features::Dense(Numbers::F64(rows))
    }

    #[test]
    fn new_rows_get_the_fitted_medians_and_scales() {
        let fit = |gaps| {
            let rows = dense(array![[1.0, 10.0], [3.0, GAP], [GAP, GAP], [5.0, 50.0]]);
            Preparation::default().scale(Scale::Robust).gaps(gaps).fit(rows, Origin::Table).unwrap()
        };
        let new = || dense(array![[GAP, 70.0], [7.0, GAP]]);
        assert_eq!(fit(Gaps::FillNowAndLater).0.apply(new()).unwrap().features, dense(array![[0.0, 2.0], [2.0, 0.0]]));
        assert!(fit(Gaps::Fill).0.apply(new()).unwrap_err().to_string().contains("feature 1 has missing values"));
        let Prepared { features, kept } = fit(Gaps::Keep).1;
        assert_eq!(
            format!("{:?}", features.into_dense().into_f64().flatten().to_vec()),
            "[-1.0, -1.0, 0.0, NaN, 1.0, 1.0]"
        );
        assert_eq!(*kept.gather(&["a", "b", "c", "d"].into_iter().collect()), ["a", "b", "d"]);
    }

    #[test]
    fn a_fitted_cell_is_prepared_alike_on_its_own() {
        let counts = |cells: std::ops::Range<u32>| {
            let mut rows = SparseRows::default();
            cells.for_each(|cell| rows.push(&[cell % 5, 5 + cell % 7], &[1.0, (cell % 3 + 1) as f32]));
            Features::Sparse(SparseMatrix { rows, columns: 12 })
        };
        let (recipe, mut fitted) = Preparation::default().axes(4).fit(counts(0..40), Origin::Cells).unwrap();
        fitted.features.keep_rows(&[17]);
        assert!(recipe.log_normalise && fitted.features.dim() == (1, 4));
        assert_eq!(recipe.apply(counts(17..18)).unwrap().features, fitted.features);
    }
}
