//! One module for each command.

mod compare;
mod completions;
mod inspect;
mod knn;
mod mds;
mod neighbour_map;
mod pacmap;
mod pca;
mod plot;
mod score;
mod som;
mod transform;
mod trimap;
mod tsne;
mod umap;

use anyhow::Result;
use clap::Subcommand;
use planiform::Watcher;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Map the rows by t-SNE, which keeps neighbourhoods and parts clusters
    Tsne(Box<tsne::Options>),
    /// Map the rows by PaCMAP, which keeps the global layout as well as the neighbourhoods
    Pacmap(Box<pacmap::Options>),
    /// Map the rows by LocalMAP, a PaCMAP that parts clusters which touch
    Localmap(Box<pacmap::LocalOptions>),
    /// Map the rows by UMAP, which draws tight clusters
    Umap(Box<umap::Options>),
    /// Map the rows by TriMap, which favours the global layout
    Trimap(Box<trimap::Options>),
    /// Train a self-organizing map, which clusters millions of rows on a grid of units
    Som(Box<som::Options>),
    /// Map a matrix of distances by classical multidimensional scaling
    Mds(Box<mds::Options>),
    /// Project the rows on their principal axes
    Pca(Box<pca::Options>),
    /// Put new rows on a map that was saved with --save-model
    Transform(Box<transform::Options>),
    /// Write each row's nearest neighbours as a SciPy sparse matrix of distances
    Knn(Box<knn::Options>),
    /// Score a map, from any tool, against its input and beside plain PCA
    Score(Box<score::Options>),
    /// Draw a map, from any tool, as a picture or as a page to explore
    Plot(Box<plot::Options>),
    /// Draw several methods, perplexities or seeds side by side, with their times and scores
    Compare(Box<compare::Options>),
    /// Show how an input would be read: its rows, each column's role, and the preparation
    Inspect(Box<inspect::Options>),
    /// Print a script that lets a shell complete these commands and their options
    Completions(completions::Options),
}

impl Command {
    /// Returns the words that sum up the result, if there are any.
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        match self {
            Self::Tsne(options) => options.run(watcher),
            Self::Pacmap(options) => options.run(watcher),
            Self::Localmap(options) => options.run(watcher),
            Self::Umap(options) => options.run(watcher),
            Self::Trimap(options) => options.run(watcher),
            Self::Som(options) => options.run(watcher),
            Self::Mds(options) => options.run(watcher),
            Self::Pca(options) => options.run(watcher),
            Self::Transform(options) => options.run(watcher),
            Self::Knn(options) => options.run(watcher),
            Self::Score(options) => options.run(watcher),
            Self::Plot(options) => options.run(watcher),
            Self::Compare(options) => options.run(watcher),
            Self::Inspect(options) => options.run(watcher),
            Self::Completions(options) => options.run(),
        }
    }
}
