//! The forces of t-SNE and its ancestors.

use ndarray::ArrayView2;
use planiform_affinity::Affinities;
use planiform_core::{Result, RowOrder, Watcher};
use planiform_gradient::{
    self as gradient, Edges, Engine, Field, Forces, Kernel, Objective, Packed, Repulsion, Run, Step, push_by_row,
};

use crate::schedule::Schedule;
use crate::stop::Stop;
use crate::{Rule, Tsne, Variant, divergence};

/// Steps between two recentrings.
const TIDY_EVERY: usize = 10;
/// Exaggeration shrinks a map without clusters toward a point. One narrower than this is stretched back to it, which
/// changes nothing else: at that size all forces are in proportion to distance.
const NARROWEST: f32 = 1e-4;

/// KL(P‖Q). Its loss is against the whole P and without exaggeration; its steps leave out the dust.
#[derive(Debug)]
pub struct Divergence<'a> {
    affinities: &'a Affinities,
    edges: Edges,
    /// Makes up for the dust that the edges leave out.
    edge_scale: f32,
    mean_p_ln_p: f64,
    variant: Variant,
    kernel: Kernel,
    schedule: Schedule,
    stop: Stop,
    repulsion: Repulsion,
    packed: Packed,
    reported_engine: Engine,
    watcher: Watcher,
}

impl Tsne {
    /// A run that starts from `initial`, which has a row for each point and decides the map's dimensions.
    pub fn start<'a>(&self, affinities: &'a Affinities, initial: ArrayView2<f32>) -> Result<Run<Divergence<'a>>> {
        let layout = Field::from_start(initial, affinities.order())?;
        let points = layout.len();
        self.check_steps(points)?;
        let repulsion = Repulsion::new(self.repulsion, self.theta, self.kernel(), &layout)?;
        let schedule = Schedule::new(self, points)?;
        let (edges, mean_p_ln_p) = divergence::prepare(affinities, self.variant, schedule.dust);
        let kept = edges.total_weight() / points as f64;
        self.watcher.detail(&format!(
            "{} steps over {:.0} edges a point, which hold {:.1}% of the affinities",
            schedule.steps,
            edges.work() as f64 / points as f64,
            100.0 * kept
        ));
        let objective = Divergence {
            affinities,
            edges,
            edge_scale: kept.recip() as f32,
            mean_p_ln_p,
            variant: self.variant,
            kernel: self.kernel(),
            stop: Stop::new(self, &schedule),
            schedule,
            repulsion,
            packed: Packed::default(),
            reported_engine: Engine::Auto,
            watcher: self.watcher.clone(),
        };
        Ok(Run::new(objective, layout, self.watcher.clone()))
    }
}

impl Objective for Divergence<'_> {
    const LOSS: &'static str = "KL";

    fn order(&self) -> &RowOrder {
        self.affinities.order()
    }

    fn rule(&self) -> gradient::Rule {
        if self.schedule.rule == Rule::Fast { gradient::Rule::Newton } else { gradient::Rule::Gains }
    }

    fn steps(&self) -> usize {
        self.schedule.steps
    }

    fn forces(&mut self, index: usize, layout: &Field, Forces { pull, stiffness, push }: &mut Forces) -> Step {
        let repel = || match self.variant {
            Variant::Sne => {
                push_by_row(self.kernel, layout, push);
                1.0
            }
            _ => (layout.len() as f64 / self.repulsion.push(layout, push)) as f32,
        };
        let attract = || {
            self.packed.fill(layout);
            self.edges.pull(self.kernel, &self.packed, pull, stiffness);
        };
        let (push, step) = (rayon::join(repel, attract).0, self.schedule.step(index));
        Step { pull: step.pull * self.edge_scale, push, ..step }
    }

    fn gradient_scale(&self) -> f32 {
        4.0 / self.affinities.conditional().len() as f32
    }

    fn loss(&self, _: usize, layout: &Field) -> f64 {
        let mut push = Field::zeros(layout.len(), layout.dims());
        let log_normaliser = match self.variant {
            Variant::Sne => push_by_row(self.kernel, layout, &mut push),
            _ => (self.repulsion.precise().push(layout, &mut push) / layout.len() as f64).ln(),
        };
        let log_weight = divergence::mean_log_weight(self.affinities.conditional(), self.kernel, &Packed::of(layout));
        // Only rounding can take it below zero.
        (self.mean_p_ln_p - log_weight + log_normaliser).max(0.0)
    }

    fn history(&self) -> &[u32] {
        self.repulsion.history()
    }

    fn restore(&mut self, history: Vec<u32>) {
        self.repulsion.restore(history);
    }

    fn ends_early(&mut self, done: usize, layout: &Field, norm: f64) -> bool {
        let mut stop = self.stop;
        let reason = stop.reason(done, norm, || self.loss(done, layout));
        self.stop = stop;
        let Some(reason) = reason.filter(|_| done < self.schedule.steps) else { return false };
        self.watcher.note(&format!("stopped after {done} steps: {reason}"));
        self.schedule.steps = done;
        true
    }

    fn after_step(&mut self, index: usize, layout: &mut Field) {
        let (done, engine) = (index + 1, self.repulsion.last_used());
        if std::mem::replace(&mut self.reported_engine, engine) != engine {
            self.watcher.detail(&format!("step {done}: repulsion by {engine}"));
        }
        if done.is_multiple_of(TIDY_EVERY) || done == self.schedule.steps {
            let width = layout.bounds().iter().fold(1e-20, |widest: f32, (low, high)| widest.max(high - low));
            layout.rebase(&layout.mean(), (NARROWEST / width).max(1.0));
        }
    }
}
