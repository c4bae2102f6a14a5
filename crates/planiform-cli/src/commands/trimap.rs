//! `planiform trimap`.

use anyhow::Result;
use clap::Args;
use planiform::{Trimap, Watcher};

use super::neighbour_map::{MapOptions, with_shared};

#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  \
        planiform trimap table.csv --label species -o map.csv --plot map.png\n  \
        planiform trimap vectors.npy --dims 3 -o map.npy --plot map.html"
)]
pub(crate) struct Options {
    #[command(flatten)]
    map: MapOptions,
    /// Near rows for each point [default: 12]
    #[arg(short = 'k', long, value_name = "K", help_heading = "Triplets")]
    inliers: Option<usize>,
    /// Random rows that each inlier should be nearer than
    #[arg(long, default_value_t = Trimap::default().outliers, value_name = "N", help_heading = "Triplets")]
    outliers: usize,
    /// Triplets of random rows for each point; more favour the global layout
    #[arg(long, default_value_t = Trimap::default().random_triplets, value_name = "N", help_heading = "Triplets")]
    random_triplets: usize,
    /// The number of steps
    #[arg(long, default_value_t = Trimap::default().steps, value_name = "N", help_heading = "Layout")]
    steps: usize,
    /// The learning rate
    #[arg(long, default_value_t = Trimap::default().learning_rate, value_name = "RATE", help_heading = "Layout")]
    learning_rate: f32,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let method = Trimap::default()
            .inliers(self.inliers)
            .outliers(self.outliers)
            .random_triplets(self.random_triplets)
            .steps(self.steps)
            .learning_rate(self.learning_rate);
        self.map.run(watcher, with_shared!(method, self.map), ["trimap", "loss"])
    }
}
