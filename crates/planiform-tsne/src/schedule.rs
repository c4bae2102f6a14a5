//! The exaggeration, momentum and learning rate of each step.

use planiform_core::{Result, ensure};
use planiform_gradient::Step;

use crate::{Rule, Tsne, Variant};

/// The momentum of the early steps, and of all steps under the classic rule.
const LOW_MOMENTUM: f32 = 0.8;
/// The fast rule's usual learning rate, as a multiple of each point's Newton step.
pub const FAST_RATE: f32 = 1.3;
/// A step is stable while rate · (1 + 2 · damping) < 1 + momentum, which these keep to within the stiffness's floor.
const DAMPING: f32 = 0.3;
/// Low momentum damps the early steps by itself, which leaves room for longer ones.
const EARLY_BOOST: f32 = 1.25;
const EARLY_EXAGGERATION: f32 = 12.0;

/// What a rule does unless told otherwise.
struct Usual {
    early_steps: usize,
    easing_steps: usize,
    /// The steps after the early ones.
    main_steps: usize,
    momentum: f32,
    dust: f32,
}

impl Usual {
    fn of(rule: Rule, points: usize) -> Self {
        let points = points as f32;
        match rule {
            Rule::Classic => {
                Self { early_steps: 250, easing_steps: 0, main_steps: 500, momentum: LOW_MOMENTUM, dust: 0.0 }
            }
            // A large map has far to spread, which takes momentum. A small one would overshoot with as much, and its
            // steps are cheap, so it gets more of them and keeps its lightest edges.
            Rule::Fast => Self {
                early_steps: 30,
                easing_steps: 30,
                main_steps: (170.0 * (10_000.0 / points).powf(0.3)).clamp(170.0, 470.0) as usize,
                momentum: 1.0 - (0.02 * (4000.0 / points).powf(0.4)).clamp(0.01, 0.1),
                dust: (0.04 * (points / 500.0).log10()).clamp(0.0, 0.1),
            },
        }
    }
}

/// A schedule with every choice made.
#[derive(Debug, Clone)]
pub(crate) struct Schedule {
    pub(crate) steps: usize,
    early_steps: usize,
    /// After the early steps, those in which the exaggeration falls geometrically to its lasting value.
    easing_steps: usize,
    late_steps: usize,
    early_exaggeration: f32,
    exaggeration: f32,
    late_exaggeration: f32,
    momentum: f32,
    pub(crate) rule: Rule,
    learning_rate: Option<f32>,
    points: usize,
    /// The share of the affinities' weight that is left out.
    pub(crate) dust: f32,
}

impl Schedule {
    pub(crate) fn new(settings: &Tsne, points: usize) -> Result<Self> {
        let usual = Usual::of(settings.rule, points);
        let steps = settings
            .steps
            .unwrap_or(settings.early_steps.unwrap_or(usual.early_steps).saturating_add(usual.main_steps));
        let early_steps = settings.early_steps.unwrap_or(usual.early_steps.min(steps / 3));
        // Under a Gaussian kernel, exaggeration only shrinks the map to a point.
        let usual_exaggeration = if settings.variant == Variant::Tsne { EARLY_EXAGGERATION } else { 0.0 };
        ensure!(
            settings.late_steps.is_none() || settings.late_exaggeration.is_some(),
            "late steps were asked for without a late exaggeration; give one"
        );
        let usual_late = (steps / 4).min(steps.saturating_sub(early_steps));
        let late_steps = settings.late_exaggeration.map_or(0, |_| settings.late_steps.unwrap_or(usual_late));
        ensure!(
            early_steps.saturating_add(late_steps) <= steps,
            "{early_steps} early and {late_steps} late steps do not fit in {steps} steps; ask for more steps"
        );
        Ok(Self {
            steps,
            early_steps,
            easing_steps: usual.easing_steps.min((steps - early_steps - late_steps) / 3),
            late_steps,
            early_exaggeration: settings.early_exaggeration.unwrap_or(usual_exaggeration.max(settings.exaggeration)),
            exaggeration: settings.exaggeration,
            late_exaggeration: settings.late_exaggeration.unwrap_or(settings.exaggeration),
            momentum: if settings.variant == Variant::Tsne { usual.momentum } else { usual.momentum.min(0.9) },
            rule: settings.rule,
            learning_rate: settings.learning_rate,
            points,
            dust: settings.dust.unwrap_or(usual.dust),
        })
    }

    /// The first steps, after which the exaggeration has its lasting value.
    pub(crate) fn opening_steps(&self) -> usize {
        self.early_steps + self.easing_steps
    }

    /// Step `index`, for forces whose gradient is the pull less the push.
    pub(crate) fn step(&self, index: usize) -> Step {
        let is_early = index < self.early_steps;
        let exaggeration = if is_early {
            self.early_exaggeration
        } else if self.late_steps > 0 && index >= self.steps - self.late_steps {
            self.late_exaggeration
        } else {
            let eased = ((index - self.early_steps + 1) as f32 / self.easing_steps as f32).min(1.0);
            self.early_exaggeration.powf(1.0 - eased) * self.exaggeration.powf(eased)
        };
        let rate = match self.rule {
            Rule::Fast => self.learning_rate.unwrap_or(FAST_RATE) * if is_early { EARLY_BOOST } else { 1.0 },
            // These forces are n times those that the classic rate multiplies.
            Rule::Classic => self.learning_rate.map_or(exaggeration.recip(), |rate| rate / self.points as f32),
        };
        let (momentum, damping) = if is_early { (LOW_MOMENTUM, 0.0) } else { (self.momentum, DAMPING) };
        Step { pull: exaggeration, push: 1.0, rate, momentum, damping }
    }
}
