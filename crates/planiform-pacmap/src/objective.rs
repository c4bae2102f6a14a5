//! The forces of the three kinds of pairs, phase by phase.

use ndarray::ArrayView2;
use planiform_affinity::{Blend, map_symmetric};
use planiform_core::{Result, RowOrder, SparseRows, parallel};
use planiform_gradient::{Edges, Field, Forces, Objective, Packed, Rule, Run, Step, WINDOW, Window};

use crate::laws::{Barrier, LocalSpring, Spring};
use crate::{Kind, Pacmap, Pairs};

/// Adam's first beta.
const MOMENTUM: f32 = 0.9;
/// Steps between two of LocalMAP's draws.
const REDRAW_EVERY: usize = 10;

/// The sum of all pairs' losses. It is reported for each point, at the weights of the step that is next.
#[derive(Debug)]
pub struct PairLoss {
    settings: Pacmap,
    pairs: Pairs,
    near: Edges,
    mid_near: Edges,
    packed: Packed,
}

impl Pacmap {
    /// A run that starts from `initial`, which has a row for each point and decides the map's dimensions.
    pub fn start(&self, pairs: Pairs, initial: ArrayView2<f32>) -> Result<Run<PairLoss>> {
        let layout = Field::from_start(initial, &pairs.order)?;
        self.check(layout.len())?;
        let edges = |pairs: &SparseRows| {
            Edges::new(map_symmetric(pairs, Blend::Mean, WINDOW, |first, rows| Window::new(first, rows, 0.0)))
        };
        let (near, mid_near) = (edges(&pairs.near), edges(&pairs.mid_near));
        let objective = PairLoss { settings: self.clone(), pairs, near, mid_near, packed: Packed::default() };
        Ok(Run::new(objective, layout, self.watcher.clone()))
    }
}

impl PairLoss {
    /// The pairs as they stand; LocalMAP changes the further ones.
    pub fn pairs(&self) -> &Pairs {
        &self.pairs
    }

    fn local_spring(&self, index: usize) -> Option<LocalSpring> {
        let weight = self.settings.weights(index).near * 0.5 * self.settings.local_radius;
        self.settings.is_local_at(index).then_some(LocalSpring(Spring::near(weight)))
    }
}

impl Objective for PairLoss {
    fn order(&self) -> &RowOrder {
        &self.pairs.order
    }

    fn rule(&self) -> Rule {
        Rule::Adam
    }

    fn steps(&self) -> usize {
        self.settings.phases.into_iter().fold(0, usize::saturating_add)
    }

    fn forces(&mut self, index: usize, layout: &Field, Forces { pull, stiffness, push }: &mut Forces) -> Step {
        let weights = self.settings.weights(index);
        self.packed.fill(layout);
        let (local, packed) = (self.local_spring(index), &self.packed);
        let attract = || {
            match local {
                Some(spring) => self.near.pull(spring, packed, pull, stiffness),
                None => self.near.pull(Spring::near(weights.near), packed, pull, stiffness),
            }
            if weights.mid_near > 0.0 {
                self.mid_near.pull_within_strata(Spring::mid_near(weights.mid_near), packed, pull, stiffness);
            }
        };
        rayon::join(attract, || self.pairs.further.push(layout, packed, push));
        Step { push: weights.further, ..Step::plain(self.settings.learning_rate, MOMENTUM) }
    }

    fn gradient_scale(&self) -> f32 {
        (self.pairs.near.len() as f32).recip()
    }

    fn loss(&self, index: usize, layout: &Field) -> f64 {
        let (weights, local, packed) = (self.settings.weights(index), self.local_spring(index), Packed::of(layout));
        let near = |square| local.map_or_else(|| Spring::near(weights.near).loss(square), |spring| spring.loss(square));
        let of_point = |point: usize| {
            let (mut loss, square) = (0.0, |other: u32| packed.square(point, other as usize));
            self.pairs.visit(Kind::Near, point, |other| loss += near(square(other)));
            self.pairs
                .visit(Kind::MidNear, point, |other| loss += Spring::mid_near(weights.mid_near).loss(square(other)));
            self.pairs.visit(Kind::Further, point, |other| loss += weights.further * Barrier::loss(square(other)));
            f64::from(loss)
        };
        parallel::sum(layout.len(), 1024, |points| points.map(of_point).sum()) / layout.len() as f64
    }

    fn history(&self) -> &[u32] {
        self.pairs.further.listed()
    }

    fn restore(&mut self, history: Vec<u32>) {
        self.pairs.further.relist(&history);
    }

    fn after_step(&mut self, index: usize, layout: &mut Field) {
        if self.settings.is_local_at(index) && index.is_multiple_of(REDRAW_EVERY) {
            self.pairs.further.redraw(&self.pairs.near, layout, self.settings.local_radius, index);
        }
    }
}
