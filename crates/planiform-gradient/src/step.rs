//! How forces move the points.

use planiform_core::simd::*;
use planiform_core::{parallel, vectorized};
use rayon::prelude::*;

use crate::field::LIGHT_CHUNK;
use crate::{Field, Line, with_capacity};

/// No point moves farther in one step, except under Adam, whose rate bounds its steps.
const LONGEST_STEP: f32 = 5.0;
/// Added to a point's stiffness, so that one with only far neighbours does not leap.
const STIFFNESS_FLOOR: f32 = 0.1;
/// A gain grows by the first while its coordinate keeps its direction, and shrinks by the second down to the third.
const GAIN: (f32, f32, f32) = (0.2, 0.8, 0.01);
/// How slowly Adam forgets squared gradients, and what it adds to their root.
const ADAM: (f32, f32) = (0.999, 1e-7);

/// How a gradient becomes a step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    /// Momentum, with the gradient divided by each point's stiffness: the diagonal of the attraction's Hessian.
    Newton,
    /// Momentum, with a gain for each coordinate that grows while the coordinate keeps its direction.
    Gains,
    /// Adam: each coordinate's mean gradient over its root mean square. The momentum is its first beta.
    Adam,
}

/// The forces on a layout. The gradient is a weighted `pull` less a weighted `push`.
#[derive(Debug, Clone)]
pub struct Forces {
    /// The part of the gradient that draws points together.
    pub pull: Field,
    /// The sum of the pulls' strengths on each point.
    pub stiffness: Field,
    /// The force that drives points apart.
    pub push: Field,
}

impl Forces {
    /// No force on any point of `layout`.
    pub fn zeros(layout: &Field) -> Self {
        let zeros = |dims| Field::zeros(layout.len(), dims);
        Self { pull: zeros(layout.dims()), stiffness: zeros(1), push: zeros(layout.dims()) }
    }
}

/// The numbers of one step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The weight of the pull in the gradient.
    pub pull: f32,
    /// The weight of the push in the gradient.
    pub push: f32,
    /// The learning rate.
    pub rate: f32,
    /// The share of the last step that is repeated.
    pub momentum: f32,
    /// Under Newton's rule, the weight of the gradient's change since the last step. It damps fast oscillations,
    /// which high momentum would let grow, and leaves slow drifts alone.
    pub damping: f32,
}

impl Step {
    /// A step down the gradient `pull - push`, with no damping.
    pub fn plain(rate: f32, momentum: f32) -> Self {
        Self { pull: 1.0, push: 1.0, rate, momentum, damping: 0.0 }
    }
}

/// A rule and what it remembers between steps.
#[derive(Debug, Clone)]
pub struct Stepper {
    rule: Rule,
    pub(crate) steps: i32,
    /// The last step; under Adam, the mean gradient.
    pub(crate) velocity: Field,
    /// By the rule: the last scaled gradient, each gain less 1, or the mean squared gradient.
    pub(crate) memory: Field,
}

impl Stepper {
    /// At rest.
    pub fn new(rule: Rule, layout: &Field) -> Self {
        let zeros = || Field::zeros(layout.len(), layout.dims());
        Self { rule, steps: 0, velocity: zeros(), memory: zeros() }
    }

    /// Writes to `ahead` where `momentum` alone would take `layout`.
    pub(crate) fn look_ahead(&self, momentum: f32, layout: &Field, ahead: &mut Field) {
        let (now, velocity) = (layout.lines().as_flattened(), self.velocity.lines().as_flattened());
        let values = ahead.lines_mut().as_flattened_mut().iter_mut().zip(now).zip(velocity);
        vectorized!(_ => values.for_each(|((ahead, now), velocity)| *ahead = now + momentum * velocity));
    }

    /// Moves `layout`, leaves `forces` at zero for the next step, and returns the gradient's length.
    pub fn advance(&mut self, mut step: Step, forces: &mut Forces, layout: &mut Field) -> f64 {
        let (rule, len, dims) = (self.rule, layout.len(), layout.dims());
        self.steps = self.steps.saturating_add(1);
        if rule == Rule::Adam {
            // Both of its means start at zero, which this makes up for.
            step.rate *= (1.0 - ADAM.0.powi(self.steps)).sqrt() / (1.0 - step.momentum.powi(self.steps));
        }
        let fields =
            [layout, &mut self.velocity, &mut self.memory, &mut forces.pull, &mut forces.push, &mut forces.stiffness];
        let [layout, velocity, memory, pull, push, stiffness] = fields.map(|field| field.pieces(LIGHT_CHUNK));
        let pieces = (layout, velocity, memory, pull, push, stiffness).into_par_iter().enumerate();
        let squares = pieces.map(|(piece, (layout, velocity, memory, pull, push, stiffness))| {
            with_capacity!(dims, CAPACITY => vectorized!(simd => {
                let dims = crate::field::within::<CAPACITY>(dims);
                let mut squares = f32x16::splat(simd, 0.0);
                for (block, stiffness) in stiffness.iter_mut().enumerate() {
                    let at = block * dims;
                    let state = [&mut layout[at..][..dims], &mut velocity[at..][..dims], &mut memory[at..][..dims]];
                    let forces = (&mut pull[at..][..dims], &mut push[at..][..dims], stiffness);
                    squares += advance_block(simd, rule, step, len - (piece * LIGHT_CHUNK + block) * LANES, forces, state);
                }
                f64::from(squares.reduce_sum())
            }))
        });
        parallel::ordered_sum(squares).sqrt()
    }
}

/// Moves the first `filled` points of a block, and returns the square of each one's gradient.
#[inline(always)]
fn advance_block<S: Simd>(
    simd: S,
    rule: Rule,
    step: Step,
    filled: usize,
    (pull, push, stiffness): (&mut [Line], &mut [Line], &mut Line),
    [layout, velocity, memory]: [&mut [Line]; 3],
) -> f32x16<S> {
    let per_stiffness = ((take(simd, stiffness) + STIFFNESS_FLOOR) * step.pull).recip() * step.rate;
    let (mut squares, mut speed) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1e-30));
    for axis in 0..layout.len() {
        let gradient = take(simd, &mut pull[axis]) * step.pull - take(simd, &mut push[axis]) * step.push;
        let gradient = keep_first(simd, filled, gradient, 0.0);
        let (last, remembered) =
            (f32x16::load_array_ref(simd, &velocity[axis]), f32x16::load_array_ref(simd, &memory[axis]));
        let (kick, remembered) = match rule {
            Rule::Newton => {
                let kick = gradient * per_stiffness;
                ((kick - remembered).mul_add(step.damping, kick), kick)
            }
            Rule::Gains => {
                let gain = remembered + 1.0;
                let gain = (gradient * last).simd_lt(0.0).select(gain + GAIN.0, (gain * GAIN.1).max(GAIN.2));
                (gradient * gain * step.rate, gain - 1.0)
            }
            Rule::Adam => {
                (gradient * (step.momentum - 1.0), (gradient * gradient - remembered).mul_add(1.0 - ADAM.0, remembered))
            }
        };
        let next = last * step.momentum - kick;
        next.store_array(&mut velocity[axis]);
        remembered.store_array(&mut memory[axis]);
        (squares, speed) = (gradient.mul_add(gradient, squares), next.mul_add(next, speed));
    }
    let brake = (speed.sqrt().recip() * LONGEST_STEP).min(1.0);
    for axis in 0..layout.len() {
        let mut next = f32x16::load_array_ref(simd, &velocity[axis]);
        if rule == Rule::Adam {
            next = next * -step.rate / (f32x16::load_array_ref(simd, &memory[axis]).sqrt() + ADAM.1);
        } else {
            next *= brake;
            next.store_array(&mut velocity[axis]);
        }
        (f32x16::load_array_ref(simd, &layout[axis]) + next).store_array(&mut layout[axis]);
    }
    squares
}

#[inline(always)]
fn take<S: Simd>(simd: S, line: &mut Line) -> f32x16<S> {
    f32x16::load_array(simd, std::mem::take(line))
}
