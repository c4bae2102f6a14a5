//! Kohonen's online rule. Each step depends on the one before, so it runs on one thread.

use planiform_core::simd::*;
use planiform_core::tile::PANEL;
use planiform_core::{Element, Grid, Matrix, Result, math, random, vectorized};
use rand::RngExt;

use crate::codebook::Codebook;
use crate::search::Panels;
use crate::search::masked::{self, MaskedRow};
use crate::settings::{Decay, Neighbourhood, Som};

/// The last learning rate, as a share of the first.
const FINAL_RATE: f64 = 0.02;
/// A panel is left alone if it would move by less than this share of the way, which rounding would lose.
const LEAST_PULL: f32 = 1e-8;
const STEPS_PER_REPORT: usize = 256;

/// Trains `codebook` in place.
pub(crate) fn train<T: Element>(som: &Som, codebook: &mut Codebook, matrix: &Matrix<T>) -> Result<()> {
    let Codebook { grid, space, weights } = codebook;
    let steps = som.steps.unwrap_or(som.epochs.saturating_mul(matrix.rows()));
    let (radii, first_rate) = (som.radii(grid), f64::from(som.learning_rate));
    let rates = Decay { first: first_rate, last: first_rate * FINAL_RATE };
    let mut panels = Panels::new(weights, space.columns, (0..grid.units() as u32).collect());
    let mut pulls = Pulls::new(grid);
    let mut stream = random::stream(som.seed, "SOM's rows", 0);
    let (mut placed, mut row) = (vec![0.0; space.columns], [MaskedRow::default()]);
    let (checkpoint, mut draw, mut first) = (som.watcher.checkpoint(), || stream.random_range(0..matrix.rows()), 0);
    if let Some(checkpoint) = checkpoint
        && let Some((step, _)) = checkpoint.recall_state(&mut [&mut panels.values])?
    {
        first = step;
        (0..first).for_each(|_| _ = draw());
        som.watcher.note(&format!("going on from step {first} of {steps}"));
    }
    som.watcher.stage("training", steps - first);
    for step in first..steps {
        if step % STEPS_PER_REPORT == 0 {
            if let Some(checkpoint) = checkpoint.filter(|checkpoint| checkpoint.is_due()) {
                checkpoint.keep_state(step, &[&panels.values], &[])?;
            }
            som.watcher.done(STEPS_PER_REPORT.min(steps - step))?;
        }
        space.place(matrix.row(draw()), &mut placed);
        if masked::has_a_value(&placed) {
            space.draw_in(&mut placed);
            row[0].set(&placed);
            let [found] = masked::best::<1, 1>(&panels, space.metric.is_angular(), &row);
            pulls.set(found.units()[0] as usize, som.neighbourhood, radii.at(step, steps), rates.at(step, steps));
            vectorized!(simd => pull(simd, &mut panels, &row[0], &pulls.shares));
        }
    }
    for (unit, weights) in weights.chunks_exact_mut(space.columns).enumerate() {
        let lines = panels.panel(unit / PANEL).as_chunks::<PANEL>().0;
        weights.iter_mut().zip(lines).for_each(|(weight, line)| *weight = line[unit % PANEL]);
    }
    space.normalise(weights);
    Ok(())
}

/// The share of the way to the row that each unit moves.
struct Pulls {
    grid: Grid,
    /// The units' positions, axis by axis.
    positions: [Vec<f64>; 3],
    /// Padded to whole panels.
    shares: Vec<f32>,
}

impl Pulls {
    fn new(grid: &Grid) -> Self {
        let positions = [0, 1, 2].map(|axis| (0..grid.units()).map(|unit| grid.position(unit)[axis]).collect());
        Self { grid: *grid, positions, shares: vec![0.0; grid.units().next_multiple_of(PANEL)] }
    }

    fn set(&mut self, winner: usize, neighbourhood: Neighbourhood, radius: f64, rate: f64) {
        let (grid, [xs, ys, zs], [x, y, z]) = (self.grid, &self.positions, self.grid.position(winner));
        let (exponent, rate) = ((-0.5 / (radius * radius)).max(f32::MIN.into()) as f32, rate as f32);
        vectorized!(simd => {
            for (((share, other_x), other_y), other_z) in self.shares.iter_mut().zip(xs).zip(ys).zip(zs) {
                let square = grid.gap(0, other_x - x).powi(2) + grid.gap(1, other_y - y).powi(2) + grid.gap(2, other_z - z).powi(2);
                *share = square as f32;
            }
            match neighbourhood {
                Neighbourhood::Gaussian => for at in (0..self.shares.len()).step_by(LANES) {
                    store(math::exp(load(simd, &self.shares, at) * exponent) * rate, &mut self.shares, at);
                },
                Neighbourhood::Bubble => for share in &mut self.shares {
                    *share = rate * Neighbourhood::Bubble.weight(f64::from(*share), radius) as f32;
                },
            }
        });
        self.shares[grid.units()..].fill(0.0);
    }
}

#[inline(always)]
fn pull<S: Simd>(simd: S, panels: &mut Panels, row: &MaskedRow, shares: &[f32]) {
    let lines = panels.values.as_chunks_mut::<PANEL>().0.chunks_exact_mut(panels.columns);
    for (lines, shares) in lines.zip(shares.as_chunks::<PANEL>().0) {
        let shares = [load(simd, shares, 0), load(simd, shares, LANES)];
        if shares[0].max(shares[1]).reduce_max() < LEAST_PULL {
            continue;
        }
        for (line, &[value, mask]) in lines.iter_mut().zip(&row.0) {
            for (half, share) in shares.into_iter().enumerate() {
                let weights = load(simd, line, half * LANES);
                store(weights.mul_add(-mask, value).mul_add(share, weights), line, half * LANES);
            }
        }
    }
}
