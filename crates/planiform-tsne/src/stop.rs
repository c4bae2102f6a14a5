//! When a run ends before its schedule does.

use crate::Tsne;
use crate::schedule::Schedule;

/// Steps between two looks. The divergence costs several steps to work out.
const LOOK_EVERY: usize = 50;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Stop {
    patience: Option<usize>,
    least_gradient: Option<f64>,
    /// Up to here the steps do not descend the divergence that is reported.
    opening_steps: usize,
    lowest_loss: f64,
    lowest_at: usize,
}

impl Stop {
    pub(crate) fn new(settings: &Tsne, schedule: &Schedule) -> Self {
        let opening_steps = schedule.opening_steps();
        // A patience that outlasts the schedule need not be paid for.
        let patience = settings.patience.filter(|&patience| patience < schedule.steps - opening_steps);
        let least_gradient = settings.least_gradient;
        Self { patience, least_gradient, opening_steps, lowest_loss: f64::INFINITY, lowest_at: opening_steps }
    }

    /// Why the run is over after `done` steps, if it is.
    pub(crate) fn reason(&mut self, done: usize, norm: f64, loss: impl FnOnce() -> f64) -> Option<String> {
        if done <= self.opening_steps || !done.is_multiple_of(LOOK_EVERY) {
            return None;
        }
        if self.least_gradient.is_some_and(|least| norm <= least) {
            return Some(format!("the gradient's norm is {norm:.3e}"));
        }
        let (patience, loss) = (self.patience?, loss());
        if loss < self.lowest_loss {
            (self.lowest_loss, self.lowest_at) = (loss, done);
        }
        let idle = done - self.lowest_at;
        (idle > patience).then(|| format!("the divergence has not fallen for {idle} steps"))
    }
}
