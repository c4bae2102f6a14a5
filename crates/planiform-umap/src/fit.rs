//! From the input to the finished map.

use planiform_core::{Element, Input, Result};
use planiform_eigen::Start;
use planiform_gradient::Map;

use crate::Umap;

/// The standard deviation of a start, in spreads: it is then about ten wide.
const START_SCALE: f32 = 2.5;

impl Umap {
    /// Maps an array of rows, or any other [`Input`].
    pub fn fit<'a, T: Element>(&self, input: impl Into<Input<'a, T>>) -> Result<Map> {
        let mut input = input.into();
        let (points, Self { dims, metric, seed, init, watcher, .. }) = (input.points(), self);
        let scale = START_SCALE * self.spread;
        let start =
            Start { init, dims: *dims, metric: *metric, seed: *seed, scale, widest: 4.0 * f64::from(scale), watcher };
        self.check(points)?;
        start.check(points)?;
        if input.is_one_point()? {
            return Ok(Map::of_one_point(*dims, watcher));
        }
        let count = self.resolve_neighbours(input.most_neighbours())?;
        let graph = planiform_knn::graph_of(&mut input, count, &self.to_search())?;
        watcher.stage("affinities", 1);
        let affinities = planiform_affinity::fuzzy(graph);
        let initial =
            start.layout(input.table(), affinities.order(), || affinities.joint(self.lightest_edge(points)))?;
        self.start(&affinities, initial.view())?.finish()
    }
}
