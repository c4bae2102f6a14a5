//! An optimisation in progress, for any method.

use ndarray::{Array2, ArrayView2};
use planiform_core::{Matrix, Result, RowOrder, Watcher, ensure};

use crate::{Field, Forces, Rule, Step, Stepper, check_dims};

/// The largest coordinate of a start whose squares are safe.
const MAX_COORDINATE: f64 = 1e9;
/// Steps between two reports of the loss.
const REPORT_EVERY: usize = 25;

/// What a method minimises, and how. Points are numbered by position in its [`order`](Self::order).
pub trait Objective {
    /// What reports call the loss.
    const LOSS: &'static str = "loss";

    /// Which of the caller's rows stands at each position.
    fn order(&self) -> &RowOrder;

    /// The step rule.
    fn rule(&self) -> Rule;

    /// The number of steps in the schedule.
    fn steps(&self) -> usize;

    /// Fills in `forces`, which are zero, for step `index`, and returns that step's numbers.
    fn forces(&mut self, index: usize, layout: &Field, forces: &mut Forces) -> Step;

    /// The gradient of the loss, as a multiple of the weighted forces.
    fn gradient_scale(&self) -> f32;

    /// The loss of `layout`, as step `index` defines it.
    fn loss(&self, index: usize, layout: &Field) -> f64;

    /// If the forces of step `index` are taken where momentum is about to lead, that momentum.
    fn look_ahead(&self, _index: usize) -> Option<f32> {
        None
    }

    /// Called once step `index` has been taken.
    fn after_step(&mut self, _index: usize, _layout: &mut Field) {}

    /// Whatever steps have changed here that bears on later ones, for a checkpoint.
    fn history(&self) -> &[u32] {
        &[]
    }

    /// Takes back what [`history`](Self::history) gave.
    fn restore(&mut self, _history: Vec<u32>) {}

    /// Whether the schedule is cut short after `done` steps, the last along a gradient of length `norm`.
    fn ends_early(&mut self, _done: usize, _layout: &Field, _norm: f64) -> bool {
        false
    }
}

/// A finished map.
#[derive(Debug, Clone, PartialEq)]
pub struct Map {
    /// One row for each point.
    pub layout: Array2<f32>,
    /// The method's own loss; for t-SNE, KL(P‖Q) against the whole P.
    pub loss: f64,
}

impl Map {
    /// The map of a single point, which has no neighbour to be placed by.
    pub fn of_one_point(dims: usize, watcher: &Watcher) -> Self {
        watcher.note("the input has one row, which is placed at the origin");
        Self { layout: Array2::zeros((1, dims)), loss: 0.0 }
    }
}

/// A map that can be advanced, looked at, and advanced further. Where it pauses changes nothing.
#[derive(Debug)]
pub struct Run<O> {
    objective: O,
    stepper: Stepper,
    layout: Field,
    ahead: Option<Field>,
    forces: Forces,
    steps_done: usize,
    watcher: Watcher,
}

impl Field {
    /// A caller's start, checked and put in `order`.
    pub fn from_start(initial: ArrayView2<f32>, order: &RowOrder) -> Result<Self> {
        let (points, rows) = (order.rows().len(), initial.nrows());
        ensure!(rows == points, "the start has {rows} rows and there are {points} points; give one row for each");
        check_dims(initial.ncols())?;
        let largest = Matrix::new(initial.view(), "the start")?.largest_magnitude();
        ensure!(
            largest <= MAX_COORDINATE,
            "the start has a coordinate of {largest:e}; the limit is {MAX_COORDINATE:e}, so rescale it"
        );
        Ok(Self::from_rows(initial, order.rows()))
    }
}

impl<O: Objective> Run<O> {
    /// A run that has taken no step.
    pub fn new(objective: O, layout: Field, watcher: Watcher) -> Self {
        let (stepper, forces) = (Stepper::new(objective.rule(), &layout), Forces::zeros(&layout));
        Self { objective, stepper, layout, ahead: None, forces, steps_done: 0, watcher }
    }

    /// Takes `steps` more steps. Past the schedule's end, they are like its last.
    pub fn advance(&mut self, steps: usize) -> Result<()> {
        self.watcher.stage("layout", steps);
        if self.steps_done == 0 && steps > 0 {
            self.show_layout();
        }
        for _ in 0..steps {
            let norm = self.step();
            let has_ended = self.objective.ends_early(self.steps_done, &self.layout, norm);
            self.show_layout();
            if self.steps_done.is_multiple_of(REPORT_EVERY) && self.watcher.wants_details() {
                let (step, loss) = (self.steps_done, self.loss());
                self.watcher.detail(&format!("step {step}: {} {loss:.4}, gradient norm {norm:.3e}", O::LOSS));
            }
            self.keep_if_due()?;
            self.watcher.done(1)?;
            if has_ended {
                break;
            }
        }
        Ok(())
    }

    /// Takes the steps that the schedule has left, from the watcher's checkpoint if that has any, and returns the map.
    pub fn finish(&mut self) -> Result<Map> {
        self.resume()?;
        self.advance(self.objective.steps().saturating_sub(self.steps_done))?;
        Ok(Map { layout: self.layout(), loss: self.loss() })
    }

    /// The number of steps taken.
    pub fn steps_done(&self) -> usize {
        self.steps_done
    }

    /// What is being minimised.
    pub fn objective(&self) -> &O {
        &self.objective
    }

    /// The map as it stands, in the caller's row order.
    pub fn layout(&self) -> Array2<f32> {
        self.layout.to_rows(self.objective.order().positions())
    }

    /// The loss of the map as it stands.
    pub fn loss(&self) -> f64 {
        self.objective.loss(self.steps_done, &self.layout)
    }

    /// The gradient at the map as it stands, as the next step would weigh and approximate it.
    pub fn gradient(&mut self) -> Array2<f32> {
        let mut forces = Forces::zeros(&self.layout);
        let step = self.objective.forces(self.steps_done, &self.layout, &mut forces);
        let [pull, push] = [forces.pull, forces.push].map(|field| field.to_rows(self.objective.order().positions()));
        (pull * step.pull - push * step.push) * self.objective.gradient_scale()
    }

    fn resume(&mut self) -> Result<()> {
        let Some(checkpoint) = self.watcher.checkpoint().filter(|_| self.steps_done == 0) else { return Ok(()) };
        let fields = [&mut self.layout, &mut self.stepper.velocity, &mut self.stepper.memory];
        let mut floats = fields.map(|field| field.lines_mut().as_flattened_mut());
        if let Some((steps, history)) = checkpoint.recall_state(&mut floats)? {
            (self.steps_done, self.stepper.steps) = (steps, steps.try_into().unwrap_or(i32::MAX));
            self.objective.restore(history);
            self.watcher.note(&format!("going on from step {steps} of {}", self.objective.steps()));
        }
        Ok(())
    }

    fn keep_if_due(&self) -> Result<()> {
        let is_last = self.steps_done == self.objective.steps();
        let Some(checkpoint) = self.watcher.checkpoint().filter(|it| is_last || it.is_due()) else { return Ok(()) };
        let fields = [&self.layout, &self.stepper.velocity, &self.stepper.memory];
        let floats = fields.map(|field| field.lines().as_flattened());
        checkpoint.keep_state(self.steps_done, &floats, self.objective.history())
    }

    fn show_layout(&self) {
        if self.watcher.wants_layout(self.steps_done, self.objective.steps()) {
            self.watcher.layout(self.steps_done, self.layout().view());
        }
    }

    /// Returns the gradient's length.
    fn step(&mut self) -> f64 {
        let index = self.steps_done;
        let mut at = &self.layout;
        if let Some(momentum) = self.objective.look_ahead(index) {
            let ahead = self.ahead.get_or_insert_with(|| self.layout.clone());
            self.stepper.look_ahead(momentum, &self.layout, ahead);
            at = ahead;
        }
        let step = self.objective.forces(index, at, &mut self.forces);
        let length = self.stepper.advance(step, &mut self.forces, &mut self.layout);
        self.objective.after_step(index, &mut self.layout);
        self.steps_done += 1;
        length * f64::from(self.objective.gradient_scale())
    }
}
