//! Repulsion by a Barnes-Hut tree: binary, quadtree or octree, by the map's dimensions.
//!
//! The tree is walked once for each *group* of nearby points, not once for each point. The walk lists the points and
//! cells that act on the group, and vector code then sums the list for 16 points at a time.

mod build;
mod walk;

use planiform_core::parallel;
use rayon::prelude::*;

use crate::{Field, Kernel};

/// A position of up to three axes, and a mass.
type Source = [f32; 4];

/// When a cell may stand for its points.
#[derive(Debug, Clone, Copy)]
struct Opening {
    theta_squared: f32,
    /// Added to the squared distance: at less than its core's width the kernel has no detail to resolve.
    softening: f32,
}

/// The tree's buffers, kept between steps.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    built: build::Built,
    /// The push on each point, in the tree's order.
    pushes: Vec<[f32; 3]>,
}

impl Tree {
    /// The order that the last step left. The next one sorts from it, which decides how its sums round.
    pub(crate) fn order(&self) -> &[u32] {
        &self.built.points
    }

    pub(crate) fn set_order(&mut self, points: Vec<u32>) {
        self.built.points = points;
    }

    /// Writes each point's push and returns the total weight.
    pub(crate) fn push(&mut self, kernel: Kernel, theta: f32, layout: &Field, push: &mut Field) -> f64 {
        // On a line, the errors of a cell's points add up rather than cancel, and more cells cost little.
        let theta = if layout.dims() == 1 { 0.5 * theta } else { theta };
        let opening = Opening { theta_squared: theta * theta, softening: 0.25 * kernel.core() };
        self.built.rebuild(layout, opening);
        let built = &self.built;
        self.pushes.resize(layout.len(), [0.0; 3]);
        let bounds = parallel::offsets(built.groups.iter().map(|group| group.span.len()));
        let groups = built.groups.par_iter().zip(parallel::split(&mut self.pushes, &bounds)).with_min_len(8);
        let weights = groups.map_init(walk::Walker::default, |walker, (group, pushes)| {
            walker.sum(built, layout.dims(), opening, kernel, group, pushes)
        });
        let total = parallel::ordered_sum(weights);
        for (&point, values) in built.points.iter().zip(&self.pushes) {
            (0..layout.dims()).for_each(|axis| push.set(point as usize, axis, values[axis]));
        }
        // Every point has been counted against itself.
        total - layout.len() as f64
    }
}
