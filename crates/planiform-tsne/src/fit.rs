//! From the input to the finished map.

use planiform_core::{Element, Input, Result};
use planiform_eigen::Start;
use planiform_gradient::Map;

use crate::{Tsne, divergence};

/// The standard deviation of a start. At this size the first steps let whole clusters pass through each other.
const START_SCALE: f32 = 1e-4;
/// The share of the affinities, in the lightest edges, that a spectral start does without.
const SPECTRAL_DUST: f32 = 0.15;

impl Tsne {
    /// Maps an array of rows, or any other [`Input`].
    pub fn fit<'a, T: Element>(&self, input: impl Into<Input<'a, T>>) -> Result<Map> {
        let mut input = input.into();
        let Self { dims, metric, seed, ref init, ref watcher, .. } = *self;
        let widest = 50.0 + (input.points() as f64).sqrt() / 4.0;
        let start = Start { init, dims, metric, seed, scale: START_SCALE, widest, watcher };
        self.check(input.points())?;
        start.check(input.points())?;
        if input.is_one_point()? && self.perplexities.is_empty() && self.neighbours.is_none() {
            return Ok(Map::of_one_point(dims, watcher));
        }
        let neighbourhood = self.neighbourhood(input.most_neighbours())?;
        let graph = planiform_knn::graph_of(&mut input, neighbourhood.neighbours, &self.to_search())?;
        watcher.stage("affinities", 1);
        let affinities = match neighbourhood.perplexities.as_slice() {
            [] => planiform_affinity::uniform(graph),
            perplexities => planiform_affinity::multiscale(graph, perplexities)?,
        };
        let weights = || affinities.joint(divergence::lightest_kept(affinities.conditional(), SPECTRAL_DUST));
        let initial = start.layout(input.table(), affinities.order(), weights)?;
        self.start(&affinities, initial.view())?.finish()
    }
}
