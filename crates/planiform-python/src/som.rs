//! Self-organizing maps.

use ndarray::Ix1;
use planiform::plot::{Marks, Paint, grid_png, planes_png};
use planiform::som::{Codebook, Init, Lattice, Neighbourhood, Placement, Rule};
use planiform::{Error, Labels, Placer, Recipe, Result, Som, Watcher};
use pyo3::prelude::*;

use crate::arrays::{Lent, Made, Rows, Values, with_view};
use crate::maps::filled;
use crate::model::Model;
use crate::monitor::{Monitor, value_error};
use crate::space::{Space, named};

/// The settings of a map, read from the dictionary that the estimator makes.
pub(crate) struct Training(Som);

impl<'py> FromPyObject<'_, 'py> for Training {
    type Error = PyErr;

    fn extract(items: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        macro_rules! choice {
            ($key:literal, $($choice:expr),*) => {
                named(items.get_item($key)?.extract()?, [$($choice),*]).map_err(value_error)?
            };
        }
        let mut som = filled!(Som::default(), items;
            sides, dims, toroidal, clusters, epochs, steps, learning_rate, radius, final_radius, draw_in_outliers);
        som.lattice = choice!("lattice", ("rectangular", Lattice::Rectangular), ("hexagonal", Lattice::Hexagonal));
        som.rule = choice!("rule", ("batch", Rule::Batch), ("online", Rule::Online));
        som.neighbourhood =
            choice!("neighbourhood", ("gaussian", Neighbourhood::Gaussian), ("bubble", Neighbourhood::Bubble));
        som.init = match items.get_item("init")?.extract::<Lent<f64>>() {
            Ok(weights) => Init::Given(weights.view().to_owned()),
            Err(_) => choice!("init", ("pca", Init::Pca), ("random", Init::Sample)),
        };
        Ok(Self(som))
    }
}

impl Training {
    pub(crate) fn within(self, space: &Space, watcher: Watcher) -> Result<Som> {
        Ok(self.0.metric(space.metric()?).seed(space.seed).watcher(watcher))
    }
}

impl Model {
    pub(crate) fn codebook(&self) -> Result<(&Codebook, Option<&[u32]>)> {
        match &self.0.placer {
            Placer::Grid { codebook, clusters } => Ok((codebook, clusters.as_deref())),
            _ => Err(Error::Invalid("this model is no self-organizing map".into())),
        }
    }
}

/// The model, the grid's sides, and each unit's weights, height in the U-matrix and cluster.
pub(crate) type Units = (Model, Vec<usize>, Made<f64>, Made<f32, Ix1>, Option<Made<u32, Ix1>>);
/// Each unit's hits, and the quantisation and topographic errors.
pub(crate) type Tally = (Made<usize, Ix1>, f64, f64);

pub(crate) fn units(
    codebook: Codebook,
    clusters: Option<Vec<u32>>,
    recipe: Option<Recipe>,
    names: Option<Vec<String>>,
) -> Units {
    let sides = codebook.grid().sides()[..codebook.grid().dims()].into();
    let (weights, heights, groups) = (codebook.weights(), codebook.u_matrix(), clusters.clone().map(Made::from));
    (
        Model::new("som", Placer::Grid { codebook, clusters }, recipe, names),
        sides,
        Made(weights),
        heights.into(),
        groups,
    )
}

pub(crate) fn tally(placement: &Placement) -> Tally {
    (placement.hits().into(), placement.quantisation_error(), placement.topographic_error())
}

/// Trains a map. The last result is what the model's `transform` gives for `rows`.
#[pyfunction]
pub(crate) fn fit_som(
    space: Space,
    training: Training,
    rows: Rows,
    names: Option<Vec<String>>,
    monitor: Monitor,
) -> PyResult<(Units, Tally, Made<f32>)> {
    monitor.run(move |reporter| {
        let som = training.within(&space, reporter.watcher())?;
        som.check()?;
        let ready = space.ready(rows, reporter.watcher())?;
        let map = with_view!(ready.view(), rows => ready.job.self_organize(&som.metric(ready.metric), rows))?;
        let (tally, placed) = (tally(&map.placement), map.row_table());
        Ok((units(map.codebook, map.clusters, ready.recipe, names), tally, Made(placed)))
    })
}

/// A PNG of one `kind`. `marks` are the labels' title, the labels, and their rows' units, which are -1 for none.
#[pyfunction]
pub(crate) fn som_picture(
    model: Model,
    kind: String,
    hits: Vec<usize>,
    names: Vec<String>,
    marks: Option<(String, Values, Lent<i64, Ix1>)>,
    monitor: Monitor,
) -> PyResult<Vec<u8>> {
    monitor.run(move |_| {
        let (codebook, clusters) = model.codebook()?;
        let units = marks.iter().flat_map(|marks| marks.2.values()).map(|&unit| usize::try_from(unit).ok());
        let (grid, units) = (codebook.grid(), Vec::from_iter(units));
        let marks =
            marks.as_ref().map(|(title, Values(values), _)| Marks { labels: Labels { title, values }, units: &units });
        let picture = match (kind.as_str(), clusters) {
            ("planes", _) => planes_png(grid, codebook.weights().view(), &names),
            ("hits", _) => grid_png(grid, "hits", Paint::Counts(&hits), marks),
            ("clusters", Some(groups)) => grid_png(grid, "cluster", Paint::Groups { groups, counts: &hits }, marks),
            _ => grid_png(grid, "U-matrix", Paint::Heights(&codebook.u_matrix()), marks),
        };
        picture.map_err(|error| Error::Invalid(error.to_string()))
    })
}
