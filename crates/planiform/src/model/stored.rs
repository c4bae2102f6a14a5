//! Version 1 of the model file's contents, kept apart from the types in memory. The order of fields and variants is
//! the format, so nothing here may change: a new version gets types of its own.

use std::borrow::Cow;

use ndarray::Array2;
use planiform_core::{self as core, Error, Grid, Lattice, Matrix, Result, ensure};
use planiform_eigen::{self as eigen, AxesParts};
use planiform_knn::{Locator, LocatorParts};
use planiform_som::{Codebook, CodebookParts};
use serde::{Deserialize, Serialize};

use super::settle::NEIGHBOURS;
use crate::{Atlas, Scaling};

#[derive(Serialize, Deserialize)]
pub(super) struct Model<'a> {
    method: &'a str,
    #[serde(borrow)]
    feature_names: Option<Vec<&'a str>>,
    compensate: bool,
    recipe: Option<Recipe>,
    placer: Placer<'a>,
}

#[derive(Serialize, Deserialize)]
struct Recipe {
    columns: usize,
    is_wide: bool,
    log_normalise: bool,
    cofactor: Option<f64>,
    fills: Vec<f64>,
    /// The centres and the spreads.
    scaling: Option<(Vec<f64>, Vec<f64>)>,
    axes: Option<Axes>,
    metric: Metric,
}

#[derive(Serialize, Deserialize)]
enum Placer<'a> {
    Axes(Axes),
    Grid(Units),
    Atlas { axes: Option<Axes>, rows: Option<Rows<'a>>, dims: usize, layout: Cow<'a, [f32]> },
}

#[derive(Serialize, Deserialize)]
struct Axes {
    frame: Frame,
    mean: Vec<f32>,
    vectors: Vec<f32>,
    scatters: Vec<f64>,
    total_scatter: f64,
    rows: usize,
}

#[derive(Serialize, Deserialize)]
struct Units {
    sides: Vec<usize>,
    hexagonal: bool,
    toroidal: bool,
    frame: Frame,
    largest_magnitude: f64,
    reach: f32,
    weights: Vec<f32>,
    clusters: Option<Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
struct Rows<'a> {
    frame: Frame,
    k: usize,
    points: Cow<'a, [f32]>,
    rows: Cow<'a, [u32]>,
    cell_sizes: Vec<u32>,
    visits: usize,
    spare: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Frame {
    metric: Metric,
    scaled_centre: Vec<f64>,
    scale: f64,
}

/// A place in [`METRICS`].
type Metric = u32;

const METRICS: [core::Metric; 4] =
    [core::Metric::Euclidean, core::Metric::Cosine, core::Metric::Correlation, core::Metric::Manhattan];

fn number_of(metric: core::Metric) -> Metric {
    METRICS.iter().position(|&known| known == metric).expect("every metric has a number") as Metric
}

fn metric_of(number: Metric) -> Result<core::Metric> {
    METRICS.get(number as usize).copied().ok_or_else(|| Error::Invalid(format!("there is no metric {number}")))
}

/// Calls `store` with the contents of `model`, whose large arrays are borrowed.
pub(super) fn with_model<R>(model: &crate::Model, store: impl FnOnce(Model) -> R) -> R {
    let finish = |placer: Placer| {
        store(Model {
            method: &model.method,
            feature_names: model.feature_names.as_ref().map(|names| names.iter().map(String::as_str).collect()),
            compensate: model.compensate,
            recipe: model.recipe.as_ref().map(Recipe::from),
            placer,
        })
    };
    match &model.placer {
        crate::Placer::Axes(axes) => finish(Placer::Axes(axes.into())),
        crate::Placer::Grid { codebook, clusters } => finish(Placer::Grid(Units::of(codebook, clusters.clone()))),
        crate::Placer::Atlas(Atlas { axes, locator, layout }) => {
            let with_rows = |rows: Option<Rows>| {
                let (dims, layout) = (layout.ncols(), layout.as_slice().expect("a map is in row order").into());
                finish(Placer::Atlas { axes: axes.as_ref().map(Axes::from), rows, dims, layout })
            };
            match locator {
                Some(locator) => locator.with_parts(|parts| with_rows(Some(parts.into()))),
                None => with_rows(None),
            }
        }
    }
}

impl TryFrom<Model<'_>> for crate::Model {
    type Error = Error;

    fn try_from(Model { method, feature_names, compensate, recipe, placer }: Model) -> Result<Self> {
        let feature_names: Option<Vec<String>> = feature_names.map(|names| names.into_iter().map(Into::into).collect());
        let recipe: Option<crate::Recipe> = recipe.map(TryInto::try_into).transpose()?;
        let model = Self { placer: placer.try_into()?, method: method.into(), feature_names, compensate, recipe };
        let prepared = |recipe: &crate::Recipe| recipe.axes.as_ref().map_or(recipe.columns, eigen::Axes::dims);
        ensure!(
            model.feature_names.as_ref().is_none_or(|names| names.len() == model.columns())
                && model.recipe.as_ref().is_none_or(|recipe| prepared(recipe) == model.placer.columns()),
            "its numbers of columns disagree"
        );
        Ok(model)
    }
}

impl TryFrom<Placer<'_>> for crate::Placer {
    type Error = Error;

    fn try_from(placer: Placer) -> Result<Self> {
        let (axes, rows, dims, layout) = match placer {
            Placer::Axes(axes) => return Ok(Self::Axes(axes.try_into()?)),
            Placer::Grid(units) => return units.try_into(),
            Placer::Atlas { axes, rows, dims, layout } => (axes, rows, dims, layout),
        };
        let layout = Array2::from_shape_vec((layout.len() / dims.max(1), dims), layout.into_owned());
        let layout = layout.map_err(|_| Error::Invalid("its map has no whole rows".into()))?;
        Matrix::new(layout.view(), "the map")?;
        let locator = rows.map(|rows| Locator::from_parts(rows.try_into()?, layout.nrows()).map(Box::new));
        let atlas = Atlas { axes: axes.map(TryInto::try_into).transpose()?, locator: locator.transpose()?, layout };
        let fits = |axes: &eigen::Axes| !atlas.takes_distances() && axes.dims() == atlas.searched_columns();
        ensure!(atlas.axes.as_ref().is_none_or(fits), "its axes do not fit its rows");
        Ok(Self::Atlas(atlas))
    }
}

impl From<&crate::Recipe> for Recipe {
    fn from(recipe: &crate::Recipe) -> Self {
        let crate::Recipe { columns, is_wide, log_normalise, cofactor, fills, scaling, axes, metric } = recipe.clone();
        let scaling = scaling.map(|Scaling { centres, spreads }| (centres, spreads));
        let (axes, metric) = (axes.as_ref().map(Axes::from), number_of(metric));
        Self { columns, is_wide, log_normalise, cofactor, fills, scaling, axes, metric }
    }
}

impl TryFrom<Recipe> for crate::Recipe {
    type Error = Error;

    fn try_from(recipe: Recipe) -> Result<Self> {
        let Recipe { columns, is_wide, log_normalise, cofactor, fills, scaling, axes, metric } = recipe;
        let (axes, metric): (Option<eigen::Axes>, _) = (axes.map(TryInto::try_into).transpose()?, metric_of(metric)?);
        ensure!(
            [0, columns].contains(&fills.len())
                && scaling.as_ref().is_none_or(|(centres, spreads)| [centres.len(), spreads.len()] == [columns; 2])
                && axes.as_ref().is_none_or(|axes| axes.columns() == columns),
            "the sizes of its preparation disagree"
        );
        let scaling = scaling.map(|(centres, spreads)| Scaling { centres, spreads });
        Ok(Self { columns, is_wide, log_normalise, cofactor, fills, scaling, axes, metric })
    }
}

impl From<&eigen::Axes> for Axes {
    fn from(axes: &eigen::Axes) -> Self {
        let AxesParts { frame, mean, vectors, scatters, total_scatter, rows } = axes.parts();
        Self { frame: frame.into(), mean, vectors, scatters, total_scatter, rows }
    }
}

impl TryFrom<Axes> for eigen::Axes {
    type Error = Error;

    fn try_from(Axes { frame, mean, vectors, scatters, total_scatter, rows }: Axes) -> Result<Self> {
        Self::from_parts(AxesParts { frame: frame.try_into()?, mean, vectors, scatters, total_scatter, rows })
    }
}

impl Units {
    fn of(codebook: &Codebook, clusters: Option<Vec<u32>>) -> Self {
        let CodebookParts { grid, frame, largest_magnitude, reach, weights } = codebook.parts();
        let (sides, frame) = (grid.sides()[..grid.dims()].into(), frame.into());
        let (hexagonal, toroidal) = (grid.lattice() == Lattice::Hexagonal, grid.is_toroidal());
        Self { sides, hexagonal, toroidal, frame, largest_magnitude, reach, weights, clusters }
    }
}

impl TryFrom<Units> for crate::Placer {
    type Error = Error;

    fn try_from(units: Units) -> Result<Self> {
        let Units { sides, hexagonal, toroidal, frame, largest_magnitude, reach, weights, clusters } = units;
        let grid = Grid::new(&sides, if hexagonal { Lattice::Hexagonal } else { Lattice::Rectangular }, toroidal)?;
        ensure!(clusters.as_ref().is_none_or(|all| all.len() == grid.units()), "its clusters do not fit its grid");
        let parts = CodebookParts { grid, frame: frame.try_into()?, largest_magnitude, reach, weights };
        Ok(Self::Grid { codebook: Codebook::from_parts(parts)?, clusters })
    }
}

impl<'a> From<LocatorParts<'a>> for Rows<'a> {
    fn from(LocatorParts { frame, k, points, rows, cell_sizes, visits, spare }: LocatorParts<'a>) -> Self {
        Self { frame: frame.into(), k, points, rows, cell_sizes, visits, spare }
    }
}

impl<'a> TryFrom<Rows<'a>> for LocatorParts<'a> {
    type Error = Error;

    fn try_from(Rows { frame, k, points, rows, cell_sizes, visits, spare }: Rows<'a>) -> Result<Self> {
        ensure!(k <= NEIGHBOURS, "it asks for {k} neighbours");
        Ok(Self { frame: frame.try_into()?, k, points, rows, cell_sizes, visits, spare })
    }
}

impl From<core::Frame> for Frame {
    fn from(frame: core::Frame) -> Self {
        let (scaled_centre, scale) = frame.parts();
        Self { metric: number_of(frame.metric()), scaled_centre: scaled_centre.into(), scale }
    }
}

impl TryFrom<Frame> for core::Frame {
    type Error = Error;

    fn try_from(Frame { metric, scaled_centre, scale }: Frame) -> Result<Self> {
        Self::from_parts(metric_of(metric)?, scaled_centre, scale)
    }
}
