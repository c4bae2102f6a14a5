//! Principal components.

use ndarray::Ix1;
use planiform::{Axes, Origin, Pca, Placer, Result, Watcher};
use pyo3::prelude::*;

use crate::arrays::{Made, Rows, with_view};
use crate::model::Model;
use crate::monitor::Monitor;
use crate::space::Space;

/// The model, each column's loadings and mean, and each axis's variance and share of all.
pub(crate) type Fitted = (Model, Made<f32>, Made<f64, Ix1>, Made<f64, Ix1>, Made<f64, Ix1>);

pub(crate) fn settings(space: &Space, dims: usize, watcher: Watcher) -> Result<Pca> {
    Ok(Pca::default().dims(dims).metric(space.metric()?).seed(space.seed).watcher(watcher))
}

pub(crate) fn fitted(axes: Axes, names: Option<Vec<String>>) -> Fitted {
    let (loadings, mean, variances, shares) = (axes.loadings(), axes.mean(), axes.variances(), axes.variance_shares());
    (Model::new("pca", Placer::Axes(axes), None, names), Made(loadings), mean.into(), variances.into(), shares.into())
}

/// The axes of `rows`, and their scores. Sparse rows stay sparse.
#[pyfunction]
pub(crate) fn fit_pca(
    space: Space,
    dims: usize,
    rows: Rows,
    names: Option<Vec<String>>,
    monitor: Monitor,
) -> PyResult<(Fitted, Made<f32>)> {
    monitor.run(move |reporter| {
        let (pca, job) = (settings(&space, dims, reporter.watcher())?, space.job());
        let (axes, scores) = match rows {
            Rows::Dense(dense) => with_view!(dense.view(), rows => job.principal_components(&pca, rows))?,
            Rows::Sparse(matrix) => {
                let preparation = space.preparation(reporter.watcher())?.reduce(false);
                job.components_of(&pca, &preparation.fit(matrix.features()?, Origin::Array)?.1.features)?
            }
        };
        Ok((fitted(axes, names), Made(scores)))
    })
}
