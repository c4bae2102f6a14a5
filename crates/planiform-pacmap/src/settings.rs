//! What a user can choose.

use ndarray::Array2;
use planiform_core::{Result, ensure};
use planiform_eigen::Init;

const USUAL_NEIGHBOURS: usize = 10;
/// Near pairs are chosen among this many more of the nearest rows.
const EXTRA_CANDIDATES: usize = 50;
const FEWEST_EXTRA: usize = 30;
/// The most pairs of one kind for each point. Drawing them without repeats is quadratic.
const MAX_PAIRS: usize = 2000;

planiform_knn::settings_with_search! {
    /// The settings of a PaCMAP or LocalMAP map.
    pub struct Pacmap {
        /// The map's dimensions.
        dims: usize = 2,
        /// Lets the number of neighbours grow with the rows, as 10 + 15 (log₁₀ n - 4) above 10,000.
        growing: bool = false,
        /// Mid-near pairs for each near one. Raising it favours the global layout.
        mid_near_ratio: f32 = 0.5,
        /// Further pairs for each near one. Raising it loosens the clusters.
        further_ratio: f32 = 2.0,
        /// The steps of the three phases: the global layout, both scales together, and the neighbourhoods.
        phases: [usize; 3] = [100, 100, 250],
        /// Adam's learning rate.
        learning_rate: f32 = 1.0,
        /// LocalMAP: in the last phase, far neighbours pull less and further pairs are drawn again nearby, which parts
        /// clusters that touch.
        local: bool = false,
        /// LocalMAP: the distance in the map that counts as nearby.
        local_radius: f32 = 10.0,
        /// Wider rows are replaced by this many principal components, except under the Manhattan metric. 0 keeps them.
        pca: usize = 100,
        /// Where the points stand before the first step.
        init: Init = Init::default(),
    }
    auto {
        /// Near pairs for each point: by default 10, or fewer for a tiny input. Raising it shows larger structures.
        neighbours: usize,
        /// Each row's mid-near partners, if they were drawn [elsewhere](Self::mid_near_in_pool). With these and a graph,
        /// the input's table serves only the start.
        mid_near: Array2<u32>,
    }
}

/// The weight of each kind of pair in the loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weights {
    /// Of the near pairs.
    pub near: f32,
    /// Of the mid-near pairs.
    pub mid_near: f32,
    /// Of the further pairs.
    pub further: f32,
}

/// The pairs of each kind for each point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Counts {
    pub(crate) near: usize,
    pub(crate) mid_near: usize,
    pub(crate) further: usize,
}

impl Pacmap {
    /// The weights at step `index`.
    pub fn weights(&self, index: usize) -> Weights {
        let [first, second, _] = self.phases;
        let (near, mid_near) = match index {
            _ if index < first => (2.0, 1000.0 + (3.0 - 1000.0) * index as f32 / first as f32),
            _ if index - first < second => (3.0, 3.0),
            _ => (1.0, 0.0),
        };
        Weights { near, mid_near, further: 1.0 }
    }

    /// Whether LocalMAP's rules hold at step `index`.
    pub(crate) fn is_local_at(&self, index: usize) -> bool {
        self.local && index > self.phases[0].saturating_add(self.phases[1])
    }

    /// Refuses settings that cannot make a map of `points` points, before any work is done.
    pub fn check(&self, points: usize) -> Result<()> {
        planiform_gradient::check_dims(self.dims)?;
        for (name, value) in [("learning rate", self.learning_rate), ("local radius", self.local_radius)] {
            ensure!((1e-6..=1e4).contains(&value), "the {name} is {value}; the limits are 1e-6 and 10000");
        }
        for (name, ratio) in [("mid-near", self.mid_near_ratio), ("further", self.further_ratio)] {
            ensure!((0.0..=100.0).contains(&ratio), "the {name} ratio is {ratio}; the limits are 0 and 100");
        }
        ensure!(!self.growing || self.neighbours.is_none(), "the neighbours are both given and growing; choose one");
        self.neighbours.map_or(Ok(()), |asked| planiform_knn::check_count(asked, points))?;
        let Counts { near, mid_near, further } = self.wanted(points);
        ensure!(
            further > 0,
            "the further ratio {} gives no pair to hold the points apart; raise it",
            self.further_ratio
        );
        let most = near.max(mid_near).max(further);
        ensure!(most <= MAX_PAIRS, "each point would have {most} pairs of one kind; the limit is {MAX_PAIRS}");
        Ok(())
    }

    fn counts_for(&self, near: usize) -> Counts {
        let times = |ratio: f32| (near as f32 * ratio).round_ties_even() as usize;
        Counts { near, mid_near: times(self.mid_near_ratio), further: times(self.further_ratio) }
    }

    fn wanted(&self, points: usize) -> Counts {
        let growth = if self.growing { 15.0 * ((points as f64).log10() - 4.0).max(0.0) } else { 0.0 };
        self.counts_for(self.neighbours.unwrap_or(USUAL_NEIGHBOURS + growth.round() as usize))
    }

    /// The neighbours that a fit looks for, and the pairs of all kinds that it keeps, for each of `points` points.
    pub fn sizes(&self, points: usize) -> (usize, usize) {
        let Counts { near, mid_near, further } = self.wanted(points);
        let candidates = ((near + EXTRA_CANDIDATES) as f32 * planiform_knn::default_share(points)).round() as usize;
        (candidates.max(near + FEWEST_EXTRA).min(points.saturating_sub(1)), near + mid_near + further)
    }

    /// The counts for `points` points, each of which can have at most `available` neighbours.
    pub(crate) fn counts(&self, points: usize, available: usize) -> Result<Counts> {
        let wanted = self.wanted(points);
        let room = (points as f32 / (1.0 + self.mid_near_ratio + self.further_ratio)) as usize;
        let near = self.neighbours.unwrap_or(wanted.near.min(room).max(1).min(available));
        planiform_knn::check_available(near, available)?;
        let Counts { mid_near, further, .. } = self.counts_for(near);
        let counts =
            Counts { near, mid_near: mid_near.min(points - 1), further: further.max(1).min(points - 1 - near) };
        if counts != wanted {
            let Counts { near, mid_near, further } = counts;
            self.watcher.note(&format!(
                "the input allows only {near} near, {mid_near} mid-near and {further} further pairs a point"
            ));
        }
        Ok(counts)
    }
}
