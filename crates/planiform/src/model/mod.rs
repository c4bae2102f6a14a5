//! A fitted map that places new rows.

mod atlas;
mod file;
mod settle;
mod stored;

use ndarray::{Array2, ArrayView2};
use planiform_core::{Element, Features, Result, Watcher, with_array};
use planiform_eigen::Axes;
use planiform_som::Codebook;

pub use self::atlas::Atlas;
use crate::{Prepared, Recipe};

/// What gives a prepared row its place.
#[derive(Debug)]
pub enum Placer {
    /// Its scores along principal axes.
    Axes(Axes),
    /// Its best unit on a self-organizing map.
    Grid {
        /// The units.
        codebook: Codebook,
        /// Each unit's cluster, if there are any.
        clusters: Option<Vec<u32>>,
    },
    /// The places of its neighbours among the fitted rows.
    Atlas(Atlas),
}

/// All that it takes to put new rows on a fitted map. A row's place does not depend on the rows beside it, and a
/// fitted row returns to its own; of equal ones, to the first's.
///
/// ```
/// use ndarray::{Array2, s};
/// use planiform::{Job, Model, Placer, Tsne};
///
/// let rows = Array2::from_shape_fn((200, 8), |(row, column)| ((row * row + column * row) as f32).sin());
/// let (map, atlas) = Job::default().fit_atlas(&Tsne::default(), rows.view())?;
/// let mut file = Vec::new();
/// Model::new(Placer::Atlas(atlas)).write(&mut file)?;
///
/// let model = Model::read(file.as_slice())?;
/// assert_eq!(model.place(rows.slice(s![..5, ..]), &Default::default())?, map.layout.slice(s![..5, ..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Model {
    /// What gives a prepared row its place.
    pub placer: Placer,
    /// The name of the method's command, such as `tsne`. It may be empty.
    pub method: String,
    /// The features' names, if they had any.
    pub feature_names: Option<Vec<String>>,
    /// Whether a cytometer's raw events were corrected for spillover as they were read.
    pub compensate: bool,
    /// How rows are prepared, if at all.
    pub recipe: Option<Recipe>,
}

impl Model {
    /// A model for rows that need no preparation.
    pub fn new(placer: Placer) -> Self {
        Self { placer, method: String::new(), feature_names: None, compensate: true, recipe: None }
    }

    /// The number of features that a row must have.
    pub fn columns(&self) -> usize {
        self.recipe.as_ref().map_or_else(|| self.placer.columns(), |recipe| recipe.columns)
    }

    /// The map's dimensions.
    pub fn dims(&self) -> usize {
        match &self.placer {
            Placer::Axes(axes) => axes.dims(),
            Placer::Grid { codebook, .. } => codebook.grid().dims(),
            Placer::Atlas(atlas) => atlas.layout().ncols(),
        }
    }

    /// The names of the columns that follow the coordinates in a result. Only a self-organizing map has any.
    pub fn extra_columns(&self) -> &'static [&'static str] {
        match &self.placer {
            Placer::Grid { clusters: Some(_), .. } => &["distance", "cluster"],
            Placer::Grid { .. } => &["distance"],
            _ => &[],
        }
    }

    /// Prepares and places rows. Returns the coordinates and the [extra columns](Self::extra_columns), which are all
    /// NaN for a row without any value.
    pub fn transform(&self, mut features: Features, watcher: &Watcher) -> Result<Array2<f32>> {
        let takes_sparse = matches!(&self.placer, Placer::Axes(axes) if axes.takes_sparse());
        let mut kept = None;
        if let Some(recipe) = &self.recipe {
            let prepared: Prepared = recipe.apply_for(features, takes_sparse)?;
            (features, kept) = (prepared.features, Some(prepared.kept));
        }
        let placed = match (&self.placer, features) {
            _ if kept.as_ref().is_some_and(|kept| kept.is_empty()) => {
                Array2::zeros((0, self.dims() + self.extra_columns().len()))
            }
            (Placer::Axes(axes), Features::Sparse(matrix)) if takes_sparse => axes.transform_sparse(&matrix)?,
            (_, features) => with_array!(features.into_dense(), rows => self.place(rows.view(), watcher))?,
        };
        Ok(match kept.filter(|kept| kept.len() < kept.total()) {
            Some(kept) => kept.spread(placed.view()).into_owned(),
            None => placed,
        })
    }

    /// The same for rows that are prepared already, or need no preparation.
    pub fn place<T: Element>(&self, rows: ArrayView2<T>, watcher: &Watcher) -> Result<Array2<f32>> {
        match &self.placer {
            Placer::Axes(axes) => axes.transform(rows),
            Placer::Grid { codebook, clusters } => Ok(codebook.place(rows, watcher)?.table(clusters.as_deref())),
            Placer::Atlas(atlas) => atlas.place(rows, watcher),
        }
    }
}

impl Placer {
    /// The number of columns that a prepared row must have.
    fn columns(&self) -> usize {
        match self {
            Self::Axes(axes) => axes.columns(),
            Self::Grid { codebook, .. } => codebook.columns(),
            Self::Atlas(atlas) => atlas.columns(),
        }
    }
}
