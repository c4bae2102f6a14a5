//! What "near" means between a caller's rows, and the neighbours that follow from it.

use ndarray::{Array2, ArrayView2};
use planiform::{Algorithm, Element, Error, Job, Metric, Origin, Preparation, Recipe, Result, Scale, Search};
use planiform::{Table, Watcher};
use planiform_core::Matrix;
use pyo3::prelude::*;

use crate::arrays::{Dense, Made, Rows, View, table, with_view};
use crate::monitor::{Monitor, value_error};

/// The one of `choices` that has this name. Python has refused any other, in the words of its own arguments.
pub(crate) fn named<T, const N: usize>(name: &str, choices: [(&str, T); N]) -> Result<T> {
    let found = choices.into_iter().find(|choice| choice.0 == name);
    found.map(|choice| choice.1).ok_or_else(|| Error::Invalid(format!("the native module knows no {name:?}")))
}

pub(crate) fn metric_named(name: &str) -> Result<Metric> {
    use Metric::*;
    named(name, [("euclidean", Euclidean), ("cosine", Cosine), ("correlation", Correlation), ("manhattan", Manhattan)])
}

/// The settings that every call has.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Space {
    pub(crate) metric: String,
    search: String,
    pub(crate) seed: u64,
    pca: Option<usize>,
    max_memory: Option<u64>,
    fit_sample: Option<usize>,
}

/// Dense rows for a method, and what is left to do on them.
pub(crate) struct Ready {
    numbers: Numbers,
    pub(crate) metric: Metric,
    pub(crate) job: Job,
    /// What made them from sparse rows.
    pub(crate) recipe: Option<Recipe>,
}

enum Numbers {
    Given(Dense),
    Made(Array2<f32>),
}

impl Ready {
    pub(crate) fn view(&self) -> View<'_> {
        match &self.numbers {
            Numbers::Given(dense) => dense.view(),
            Numbers::Made(rows) => View::F32(rows.view()),
        }
    }
}

impl Space {
    pub(crate) fn metric(&self) -> Result<Metric> {
        metric_named(if self.metric == "precomputed" { "euclidean" } else { &self.metric })
    }

    pub(crate) fn algorithm(&self) -> Result<Algorithm> {
        use Algorithm::*;
        named(&self.search, [("auto", Auto), ("kd-tree", KdTree), ("exact", Exact), ("approximate", Approximate)])
    }

    pub(crate) fn search(&self, metric: Metric, watcher: Watcher) -> Result<Search> {
        Ok(Search::default().metric(metric).algorithm(self.algorithm()?).seed(self.seed).watcher(watcher))
    }

    pub(crate) fn job(&self) -> Job {
        Job::default().pca(self.pca).max_memory(self.max_memory).fit_sample(self.fit_sample)
    }

    /// The numbers as rows or as distances, whichever the metric says that they are.
    pub(crate) fn table<'a, T: Element>(&self, numbers: ArrayView2<'a, T>) -> Table<'a, T> {
        if self.metric == "precomputed" { Table::Distances(numbers) } else { Table::Rows(numbers) }
    }

    /// A preparation that changes no value.
    pub(crate) fn preparation(&self, watcher: Watcher) -> Result<Preparation> {
        let preparation = Preparation::default().scale(Scale::None).metric(self.metric()?).axes(self.pca);
        Ok(preparation.seed(self.seed).max_memory(self.max_memory).watcher(watcher))
    }

    /// Dense rows stay where they are. Sparse ones give way to principal components, as on the command line.
    pub(crate) fn ready(&self, rows: Rows, watcher: Watcher) -> Result<Ready> {
        match rows {
            Rows::Dense(dense) => {
                Ok(Ready { numbers: Numbers::Given(dense), metric: self.metric()?, job: self.job(), recipe: None })
            }
            Rows::Sparse(matrix) => {
                let (recipe, prepared) = self.preparation(watcher)?.fit(matrix.features()?, Origin::Array)?;
                let numbers = Numbers::Made(prepared.features.into_dense().into_f32());
                Ok(Ready { numbers, metric: recipe.metric, job: self.job().after(&recipe), recipe: Some(recipe) })
            }
        }
    }
}

/// Refuses rows that are not all finite numbers or allowed gaps, and returns their largest magnitude.
#[pyfunction]
pub(crate) fn check_rows(rows: Dense, allows_gaps: bool, monitor: Monitor) -> PyResult<f64> {
    monitor.run(move |_| {
        with_view!(rows.view(), rows => {
            let check = if allows_gaps { Matrix::with_gaps } else { Matrix::new };
            check(rows, "the input").map(|matrix| matrix.largest_magnitude())
        })
    })
}

/// Refuses a `count` of neighbours that `points` rows cannot supply.
#[pyfunction]
pub(crate) fn check_count(count: usize, points: usize) -> PyResult<()> {
    planiform::knn::check_count(count, points).map_err(value_error)
}

/// Each row's `count` nearest others, and its distances to them.
#[pyfunction]
pub(crate) fn knn(space: Space, rows: Rows, count: usize, monitor: Monitor) -> PyResult<(Made<i32>, Made<f32>)> {
    monitor.run(move |reporter| {
        let ready = space.ready(rows, reporter.watcher())?;
        let search = space.search(ready.metric, reporter.watcher())?;
        let lists = with_view!(ready.view(), rows => ready.job.graph(count, &search, space.table(rows)))?.to_rows()?;
        let ids = lists.ids().iter().map(|&id| id as i32).collect();
        Ok((table(lists.len(), ids), table(lists.len(), lists.values().into())))
    })
}
