//! `planiform umap`.

use anyhow::Result;
use clap::Args;
use planiform::{Umap, Watcher};

use super::neighbour_map::{MapOptions, with_shared};

#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  \
        planiform umap cells.h5ad --label cell_type -o map.csv --plot map.png\n  \
        planiform umap vectors.npy --dims 5 --min-dist 0 -o for-clustering.npy"
)]
pub(crate) struct Options {
    #[command(flatten)]
    map: MapOptions,
    /// The size of a neighbourhood, counting the point itself [default: 15]
    #[arg(short = 'k', long, visible_alias = "neighbors", value_name = "K", help_heading = "Neighbours")]
    neighbours: Option<usize>,
    /// The distance in the map within which neighbours are close enough; higher loosens the clusters
    #[arg(long, default_value_t = Umap::default().min_dist, value_name = "DISTANCE", help_heading = "Layout")]
    min_dist: f32,
    /// The distance over which the map's kernel falls beyond that
    #[arg(long, default_value_t = Umap::default().spread, value_name = "DISTANCE", help_heading = "Layout")]
    spread: f32,
    /// The number of steps [default: 500 up to 10,000 rows, 200 above]
    #[arg(long, value_name = "N", help_heading = "Layout")]
    epochs: Option<usize>,
    /// Random rows that push a point for each edge that pulls it
    #[arg(long, default_value_t = Umap::default().negative_rate, value_name = "RATE", help_heading = "Layout")]
    negative_rate: f32,
    /// The first step's length, as a multiple of the usual one
    #[arg(long, default_value_t = Umap::default().learning_rate, value_name = "RATE", help_heading = "Layout")]
    learning_rate: f32,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let method = Umap::default()
            .neighbours(self.neighbours)
            .min_dist(self.min_dist)
            .spread(self.spread)
            .epochs(self.epochs)
            .negative_rate(self.negative_rate)
            .learning_rate(self.learning_rate);
        self.map.run(watcher, with_shared!(method, self.map), ["umap", "cross-entropy"])
    }
}
