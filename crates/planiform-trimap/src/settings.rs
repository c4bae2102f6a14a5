//! What a user can choose.

use planiform_core::{Result, ensure};
use planiform_eigen::Init;

const USUAL_INLIERS: usize = 12;
/// Inliers are chosen among this many more of the nearest rows.
const EXTRA_CANDIDATES: usize = 49;
/// The most outliers for each inlier, and the most random triplets for each point.
const MAX_DRAWS: usize = 1000;

planiform_knn::settings_with_search! {
    /// The settings of a TriMap map.
    pub struct Trimap {
        /// The map's dimensions.
        dims: usize = 2,
        /// Random rows that each inlier should be nearer than.
        outliers: usize = 4,
        /// Triplets of random rows for each point. Raising it favours the global layout.
        random_triplets: usize = 3,
        /// The number of steps.
        steps: usize = 400,
        /// The learning rate.
        learning_rate: f32 = 0.1,
        /// Wider rows are replaced by this many principal components, except under the Manhattan metric. 0 keeps them.
        pca: usize = 100,
        /// Where the points stand before the first step.
        init: Init = Init::default(),
    }
    auto {
        /// Near rows for each point: by default 12, or fewer for a tiny input. Raising it shows larger structures.
        inliers: usize,
    }
}

impl Trimap {
    /// Refuses settings that cannot make a map of `points` points, before any work is done.
    pub fn check(&self, points: usize) -> Result<()> {
        planiform_gradient::check_dims(self.dims)?;
        let Self { outliers, random_triplets, learning_rate, .. } = *self;
        ensure!(
            (1..=MAX_DRAWS).contains(&outliers),
            "{outliers} outliers were asked for; the limits are 1 and {MAX_DRAWS}"
        );
        ensure!(
            random_triplets <= MAX_DRAWS,
            "{random_triplets} random triplets were asked for; the limit is {MAX_DRAWS}"
        );
        ensure!(
            (1e-6..=1e4).contains(&learning_rate),
            "the learning rate is {learning_rate}; the limits are 1e-6 and 10000"
        );
        self.inliers.map_or(Ok(()), |asked| planiform_knn::check_count(asked, points))
    }

    /// The neighbours that a fit looks for, and the triplets that it keeps, for each of `points` points.
    pub fn sizes(&self, points: usize) -> (usize, usize) {
        let inliers = self.inliers.unwrap_or(USUAL_INLIERS);
        ((inliers + EXTRA_CANDIDATES).min(points.saturating_sub(1)), inliers * self.outliers + self.random_triplets)
    }

    /// The inliers for `points` points, each of which can have at most `available` neighbours.
    pub(crate) fn inlier_count(&self, points: usize, available: usize) -> Result<usize> {
        let count = self.inliers.unwrap_or(USUAL_INLIERS.min(points / 3).max(1).min(available));
        planiform_knn::check_available(count, available)?;
        if self.inliers.is_none() && count < USUAL_INLIERS {
            self.watcher.note(&format!("the input allows only {count} inliers a point"));
        }
        Ok(count)
    }
}
