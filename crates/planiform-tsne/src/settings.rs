//! What a user can choose.

use planiform_core::{Result, ensure, ensure_positive};
use planiform_eigen::Init;
use planiform_gradient::{DEFAULT_THETA, Engine, Kernel};

/// The perplexity of input that is large enough for it.
const USUAL_PERPLEXITY: f32 = 30.0;
/// Neighbours for each unit of perplexity; farther ones would weigh next to nothing.
const NEIGHBOURS_PER_PERPLEXITY: f32 = 3.0;
/// Neighbours under uniform weights.
const UNIFORM_NEIGHBOURS: usize = 15;

/// The member of the SNE family.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Variant {
    /// A heavy-tailed kernel in the map, which leaves room between clusters.
    #[default]
    Tsne,
    /// A Gaussian kernel with one normaliser for all pairs. Clusters crowd together.
    Symmetric,
    /// The original: a Gaussian kernel, normalised for each point.
    Sne,
}

/// How the map is optimised.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Rule {
    /// Each point's gradient over its stiffness, with high momentum: 200 steps do more than 750 classic ones.
    #[default]
    Fast,
    /// Gains and a learning rate, on the usual schedule.
    Classic,
}

planiform_knn::settings_with_search! {
    /// The settings of a t-SNE map.
    pub struct Tsne {
        /// The map's dimensions. Above 3 the repulsion is exact, and limited in rows.
        dims: usize = 2,
        /// About how many neighbours each point cares for. A higher one shows larger structures and costs time in
        /// proportion; several are mixed. If empty it is 30, or less for a small input or one of millions of rows.
        perplexities: Vec<f32> = Vec::new(),
        /// Weighs a point's neighbours equally, in place of a perplexity.
        uniform: bool = false,
        /// The member of the SNE family.
        variant: Variant = Variant::default(),
        /// The degrees of freedom of t-SNE's kernel. Fewer than 1 split clusters more finely; more approach SNE.
        freedom: f32 = 1.0,
        /// The step rule. The classic one also keeps every affinity, however small.
        rule: Rule = Rule::default(),
        /// The factor on the attraction after the early steps. Raising it widens the gaps between clusters, and loses
        /// neighbours.
        exaggeration: f32 = 1.0,
        /// How the repulsion is summed.
        repulsion: Engine = Engine::default(),
        /// The tree's cell width over distance. Raising it gains speed and loses accuracy; 0 is exact.
        theta: f32 = DEFAULT_THETA,
        /// Where the points stand before the first step.
        init: Init = Init::default(),
    }
    auto {
        /// Neighbours for each point: by default three times the perplexity, or 15 under uniform weights.
        neighbours: usize,
        /// All steps, the early and the late ones included. More lower the divergence, slowly.
        steps: usize,
        /// The first steps, in which clusters form under the early exaggeration.
        early_steps: usize,
        /// The factor on the attraction in the early steps: by default 12 for t-SNE and 1 for its ancestors.
        early_exaggeration: f32,
        /// The factor on the attraction in the late steps, which draws finished clusters tighter. By default none.
        late_exaggeration: f32,
        /// The last steps, under the late exaggeration: by default a quarter of all.
        late_steps: usize,
        /// Under the classic rule, in openTSNE's units: by default n over the exaggeration. Under the fast rule, a
        /// multiple of each point's Newton step: by default 1.3, and unstable not far above.
        learning_rate: f32,
        /// The share of the affinities' weight, in the lightest edges, that the steps leave out. Raising it gains
        /// speed and loosens the map.
        dust: f32,
        /// Stops once the divergence has not fallen for more than this many steps. It is looked at every 50 steps, after
        /// the early ones.
        patience: usize,
        /// Stops once the gradient is no longer than this, which is looked at likewise.
        least_gradient: f64,
    }
}

/// The weights of each point's neighbours, with every choice made.
pub(crate) struct Neighbourhood {
    pub(crate) neighbours: usize,
    /// Empty for uniform weights.
    pub(crate) perplexities: Vec<f32>,
}

fn usual_perplexity(points: usize) -> f32 {
    (USUAL_PERPLEXITY * planiform_knn::default_share(points)).round()
}

impl Tsne {
    /// One perplexity; see [`perplexities`](Self::perplexities).
    #[must_use]
    pub fn perplexity(self, perplexity: f32) -> Self {
        self.perplexities(vec![perplexity])
    }

    /// The number of neighbours that a fit looks for, if each point can have at most `available`.
    pub fn neighbour_count(&self, available: usize) -> usize {
        let widest =
            self.perplexities.iter().copied().reduce(f32::max).unwrap_or_else(|| usual_perplexity(available + 1));
        let usual = if self.uniform { UNIFORM_NEIGHBOURS } else { (NEIGHBOURS_PER_PERPLEXITY * widest) as usize };
        self.neighbours.unwrap_or(usual).min(available)
    }

    pub(crate) fn kernel(&self) -> Kernel {
        if self.variant == Variant::Tsne { Kernel::Student(self.freedom) } else { Kernel::Gaussian }
    }

    /// Refuses settings that cannot make a map of `points` points, before any work is done.
    pub fn check(&self, points: usize) -> Result<()> {
        self.check_steps(points)?;
        self.repulsion.check(self.theta, self.kernel(), points, self.dims)
    }

    pub(crate) fn check_steps(&self, points: usize) -> Result<()> {
        ensure!(
            (0.05..=1000.0).contains(&self.freedom),
            "{} degrees of freedom were asked for; the limits are 0.05 and 1000",
            self.freedom
        );
        ensure!(
            self.freedom == 1.0 || self.variant == Variant::Tsne,
            "only t-SNE has degrees of freedom; leave them out"
        );
        ensure!(
            !self.uniform || self.perplexities.is_empty(),
            "uniform weights have no perplexity; choose one of the two"
        );
        for exaggeration in
            [Some(self.exaggeration), self.early_exaggeration, self.late_exaggeration].into_iter().flatten()
        {
            ensure!(
                (1e-3..=1e4).contains(&exaggeration),
                "an exaggeration is {exaggeration}; the limits are 0.001 and 10000"
            );
        }
        let rate = self.learning_rate.unwrap_or(1.0);
        ensure_positive("the learning rate", rate)?;
        ensure!(
            self.rule == Rule::Classic || rate <= 2.0,
            "the learning rate is {rate}, and the fast rule takes at most 2; a rate like this is for the classic rule"
        );
        ensure!(rate <= 1e10, "the learning rate is {rate:e}; the limit is 1e10");
        let dust = self.dust.unwrap_or(0.0);
        ensure!((0.0..=0.5).contains(&dust), "the dust is {dust}; it must lie between 0 and 0.5");
        let least = self.least_gradient.unwrap_or(0.0);
        ensure!(least >= 0.0, "the least gradient is {least}; it must be at least 0");
        let may_stop = self.patience.is_some() || self.least_gradient.is_some();
        ensure!(
            !may_stop || (self.late_exaggeration.is_none() && self.watcher.checkpoint().is_none()),
            "a run that may stop early can have no late exaggeration and no checkpoint; leave one of them out"
        );
        crate::schedule::Schedule::new(self, points).map(drop)
    }

    /// Resolves the neighbourhood when each point can have at most `available` neighbours.
    pub(crate) fn neighbourhood(&self, available: usize) -> Result<Neighbourhood> {
        self.neighbours.map_or(Ok(()), |asked| planiform_knn::check_available(asked, available))?;
        let neighbours = self.neighbour_count(available);
        let mut perplexities = self.perplexities.clone();
        if self.uniform {
            return Ok(Neighbourhood { neighbours, perplexities });
        }
        if perplexities.is_empty() {
            let perplexity = (neighbours as f32 / NEIGHBOURS_PER_PERPLEXITY).clamp(1.0, USUAL_PERPLEXITY);
            if perplexity < USUAL_PERPLEXITY {
                let reason = match neighbours < available && self.neighbours.is_none() {
                    true => format!("each of this many rows gets {neighbours} neighbours"),
                    false => format!("a row has only {neighbours} neighbours"),
                };
                self.watcher.note(&format!("{reason}, so the perplexity is {perplexity:.1}"));
            }
            perplexities.push(perplexity);
        }
        planiform_affinity::check_perplexities(&perplexities, self.neighbours.unwrap_or(available))?;
        Ok(Neighbourhood { neighbours, perplexities })
    }
}
