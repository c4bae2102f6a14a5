//! The steps of a fit to a Dask array: each on one block, or on the sums of all.

use ndarray::Ix1;
use planiform::som::Sums;
use planiform::{Error, Placer, Scatter, Shape};
use pyo3::prelude::*;

use crate::arrays::{Dense, Lent, Made, with_view};
use crate::maps::{Method, with_method};
use crate::model::Model;
use crate::monitor::Monitor;
use crate::pca;
use crate::som::{self, Tally, Training, Units};
use crate::space::Space;

type Values = Lent<f64, Ix1>;
type MadeValues = Made<f64, Ix1>;

/// Bytes for each neighbour beside the graph: the blocks' lists, those joined, and those sorted.
const JOINED_ENTRY: f64 = 28.0;

/// The numbers of the rows that `fit_sample` fits.
#[pyfunction]
pub(crate) fn sample_numbers(space: Space, points: usize, monitor: Monitor) -> PyResult<Made<usize, Ix1>> {
    monitor.run(move |reporter| Ok(space.job().draw(points, space.seed, &reporter.watcher())?.into()))
}

/// Sums one block for a PCA.
#[pyfunction]
pub(crate) fn scatter_block(space: Space, rows: Dense, monitor: Monitor) -> PyResult<MadeValues> {
    monitor.run(move |reporter| {
        let (pca, columns) =
            (pca::settings(&space, 1, reporter.watcher())?, with_view!(rows.view(), rows => rows.ncols()));
        space.job().admit_bytes(Scatter::peak_bytes(columns) as f64, "keep fewer columns, or give fit_sample")?;
        Ok(with_view!(rows.view(), rows => pca.scatter(rows))?.to_values().into())
    })
}

/// The sums of two blocks' rows together.
#[pyfunction]
pub(crate) fn merge_scatters(one: Values, other: Values, monitor: Monitor) -> PyResult<MadeValues> {
    monitor.run(move |_| {
        let mut scatter = Scatter::from_values(one.values())?;
        scatter.merge(&Scatter::from_values(other.values())?).map(|()| scatter.to_values().into())
    })
}

/// The axes of all summed rows.
#[pyfunction]
pub(crate) fn fit_scatter(
    space: Space,
    dims: usize,
    names: Option<Vec<String>>,
    scatter: Values,
    monitor: Monitor,
) -> PyResult<pca::Fitted> {
    monitor.run(move |reporter| {
        let axes =
            pca::settings(&space, dims, reporter.watcher())?.fit_scatter(&Scatter::from_values(scatter.values())?)?;
        Ok(pca::fitted(axes, names))
    })
}

/// The numbers of the rows that a self-organizing map of `points` rows starts from.
#[pyfunction]
pub(crate) fn starting_numbers(
    space: Space,
    training: Training,
    points: usize,
    monitor: Monitor,
) -> PyResult<Made<usize, Ix1>> {
    monitor.run(move |reporter| {
        let som = training.within(&space, reporter.watcher())?;
        som.check()?;
        Ok(som.starting_rows(points)?.into())
    })
}

fn grid_model(run: planiform::som::Run) -> Model {
    Model::new("som", Placer::Grid { codebook: run.into_codebook(), clusters: None }, None, None)
}

/// The untrained map, from the starting `rows` and the `largest` magnitude of all.
#[pyfunction]
pub(crate) fn start_som(
    space: Space,
    training: Training,
    points: usize,
    largest: f64,
    rows: Dense,
    monitor: Monitor,
) -> PyResult<Model> {
    monitor.run(move |reporter| {
        let som = training.within(&space, reporter.watcher())?;
        with_view!(rows.view(), rows => {
            // A worker holds the units, and nothing for each row.
            space.job().route_self_organizing(&som, Shape::new(rows.nrows(), rows.ncols(), 4))?;
            som.start_from(rows, points, largest).map(grid_model)
        })
    })
}

/// Sums one block for an epoch.
#[pyfunction]
pub(crate) fn sum_block(model: Model, rows: Dense, monitor: Monitor) -> PyResult<MadeValues> {
    monitor.run(move |_| {
        let run = planiform::Som::default().resume(model.codebook()?.0.clone(), 0)?;
        let mut sums = run.empty_sums();
        with_view!(rows.view(), rows => run.add(rows, &mut sums)).map(|()| sums.to_values().into())
    })
}

/// The sums of two blocks' rows together.
#[pyfunction]
pub(crate) fn merge_sums(one: Values, other: Values, monitor: Monitor) -> PyResult<MadeValues> {
    monitor.run(move |_| {
        let mut sums = Sums::from_values(one.values())?;
        sums.merge(&Sums::from_values(other.values())?).map(|()| sums.to_values().into())
    })
}

/// The map after `epoch`, counted from 0, whose rows have these `sums`.
#[pyfunction]
pub(crate) fn update_som(
    space: Space,
    training: Training,
    epoch: usize,
    model: Model,
    sums: Values,
    monitor: Monitor,
) -> PyResult<Model> {
    monitor.run(move |reporter| {
        let mut run = training.within(&space, reporter.watcher())?.resume(model.codebook()?.0.clone(), epoch)?;
        run.update(&Sums::from_values(sums.values())?).map(|()| grid_model(run))
    })
}

/// One block's hits and errors.
#[pyfunction]
pub(crate) fn tally_block(model: Model, rows: Dense, monitor: Monitor) -> PyResult<Tally> {
    monitor.run(move |reporter| {
        let codebook = model.codebook()?.0;
        Ok(som::tally(&with_view!(rows.view(), rows => codebook.place(rows, &reporter.watcher()))?))
    })
}

/// The trained map with its clusters, which follow the `hits` of all rows.
#[pyfunction]
pub(crate) fn finish_som(
    clusters: Option<usize>,
    hits: Vec<usize>,
    names: Option<Vec<String>>,
    model: Model,
    monitor: Monitor,
) -> PyResult<Units> {
    monitor.run(move |reporter| {
        let codebook = model.codebook()?.0.clone();
        let clusters = clusters.map(|count| codebook.clusters(&hits, count, &reporter.watcher())).transpose()?;
        Ok(som::units(codebook, clusters, None, names))
    })
}

/// Refuses a map that this worker could not lay out. Otherwise returns the neighbours that each row needs, and the
/// principal components to search in, which are 0 for the columns themselves.
#[pyfunction]
pub(crate) fn plan_map(
    space: Space,
    method: Method,
    shape: (usize, usize),
    monitor: Monitor,
) -> PyResult<(usize, usize)> {
    monitor.run(move |reporter| {
        let (points, method) = (shape.0, method.within(&space, space.metric()?, reporter.watcher())?);
        let count = match &method {
            Method::Tsne(tsne) => tsne.neighbour_count(points - 1),
            Method::Pacmap(pacmap) => pacmap.sizes(points).0,
            Method::Umap(umap) => umap.neighbour_count(points - 1),
            Method::Trimap(trimap) => trimap.sizes(points).0,
        };
        let job = space.job().pca(0).reserved((JOINED_ENTRY * points as f64 * (count + 1) as f64) as u64);
        with_method!(&method, settings => job.route(settings, Shape::new(points, settings.dims.min(shape.1), 4)))?;
        Ok((count, with_method!(&method, settings => space.job().axes_for(settings))))
    })
}

/// PaCMAP's mid-near partners for `rows`, the first of which has the number `first`. They are drawn among a `pool`,
/// whose rows have the `numbers`.
#[pyfunction]
pub(crate) fn draw_mid_near(
    space: Space,
    method: Method,
    points: usize,
    first: usize,
    numbers: Lent<u32, Ix1>,
    both: Dense,
    monitor: Monitor,
) -> PyResult<Made<u32>> {
    monitor.run(move |reporter| {
        let Method::Pacmap(pacmap) = method.within(&space, space.metric()?, reporter.watcher())? else {
            return Err(Error::Invalid("only PaCMAP has mid-near pairs".into()));
        };
        with_view!(both.view(), both => pacmap.mid_near_in_pool(points, first, numbers.values(), both)).map(Made)
    })
}
