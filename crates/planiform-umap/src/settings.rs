//! What a user can choose.

use planiform_core::{Result, ensure};
use planiform_eigen::Init;

/// Counting the point itself.
const USUAL_NEIGHBOURS: usize = 15;

planiform_knn::settings_with_search! {
    /// The settings of a UMAP map.
    pub struct Umap {
        /// The map's dimensions.
        dims: usize = 2,
        /// The distance in the map within which neighbours are close enough. Raising it loosens the clusters.
        min_dist: f32 = 0.1,
        /// The distance over which the map's kernel falls beyond that.
        spread: f32 = 1.0,
        /// Random rows that push a point for each edge that pulls it. Raising it loosens the clusters.
        negative_rate: f32 = 5.0,
        /// The first step's length, as a multiple of the usual one. It falls linearly to 0.
        learning_rate: f32 = 1.0,
        /// Where the points stand before the first step.
        init: Init = Init::Spectral,
    }
    auto {
        /// The size of a neighbourhood, counting the point itself: by default 15, or less for a tiny input. Raising it
        /// shows larger structures.
        neighbours: usize,
        /// The number of steps: by default 500 up to 10,000 rows and 200 above.
        epochs: usize,
    }
}

impl Umap {
    /// Refuses settings that cannot make a map of `points` points, before any work is done.
    pub fn check(&self, points: usize) -> Result<()> {
        planiform_gradient::check_dims(self.dims)?;
        let Self { min_dist, spread, negative_rate, learning_rate, .. } = *self;
        ensure!((0.01..=100.0).contains(&spread), "the spread is {spread}; the limits are 0.01 and 100");
        ensure!(
            (0.0..=spread).contains(&min_dist),
            "min_dist is {min_dist}; it must lie between 0 and the spread, {spread}"
        );
        ensure!(
            (0.0..=1000.0).contains(&negative_rate),
            "the negative rate is {negative_rate}; the limits are 0 and 1000"
        );
        ensure!(
            (1e-6..=1.5).contains(&learning_rate),
            "the learning rate is {learning_rate}; the limits are 1e-6 and 1.5, above which the steps are unstable"
        );
        if let Some(asked) = self.neighbours {
            ensure!(
                (2..=points).contains(&asked),
                "{asked} neighbours were asked for, counting the point itself; ask for between 2 and the {points} rows"
            );
        }
        Ok(())
    }

    /// The number of other rows in a neighbourhood, if each point can have at most `available`.
    pub fn neighbour_count(&self, available: usize) -> usize {
        self.neighbours.map_or((USUAL_NEIGHBOURS - 1).min(available), |asked| asked.saturating_sub(1))
    }

    pub(crate) fn resolve_neighbours(&self, available: usize) -> Result<usize> {
        let count = self.neighbour_count(available);
        planiform_knn::check_available(count, available)?;
        if self.neighbours.is_none() && count + 1 < USUAL_NEIGHBOURS {
            self.watcher
                .note(&format!("a row has only {count} neighbours, so a neighbourhood holds {} rows", count + 1));
        }
        Ok(count)
    }

    pub(crate) fn epoch_count(&self, points: usize) -> usize {
        self.epochs.unwrap_or(if points <= 10_000 { 500 } else { 200 })
    }
}
