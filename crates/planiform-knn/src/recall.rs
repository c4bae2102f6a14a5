//! The true neighbours of a sample of rows: they set how far the approximate search looks, and judge its result.

use planiform_core::{random, vectorized};
use rayon::prelude::*;

use crate::cells::{Cells, nearest_centres};
use crate::index::Lists;
use crate::points::Points;
use crate::probe::Probe;
use crate::shortlist::Shortlists;

/// The share of true neighbours that the approximate search finds, at the least.
pub const MIN_RECALL: f64 = 0.97;

/// Sampled rows that one thread measures against all rows, and the number of such groups.
const GROUP: usize = 64;
const GROUPS: usize = 4;
/// A measured recall must clear [`MIN_RECALL`] by this many standard errors.
const STANDARD_ERRORS: f64 = 3.0;
/// The share of true neighbours that a shortlist by rounded sums may lose.
const ROUNDING_LOSS: f64 = 0.003;
/// Sums from two kernels differ by rounding.
const ROUNDING: f32 = 1.0 + 1e-5;

/// A sampled position with its true neighbours and the sum to the farthest of them.
pub(crate) struct Query {
    pub(crate) position: usize,
    pub(crate) neighbours: Vec<u32>,
    pub(crate) farthest: f32,
    /// The rows that come next.
    runners_up: Vec<u32>,
}

pub(crate) struct Sample(Vec<Query>);

/// The mean recall of a sample, and how low that of all rows may be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Recall {
    pub(crate) mean: f64,
    least: f64,
}

impl Recall {
    fn of(shares: &[f64]) -> Self {
        let count = shares.len() as f64;
        let mean = shares.iter().sum::<f64>() / count;
        let variance = shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / count;
        Self { mean, least: mean - STANDARD_ERRORS * (variance / count).sqrt() }
    }

    pub(crate) fn is_enough(self) -> bool {
        self.least >= MIN_RECALL
    }
}

impl Sample {
    pub(crate) fn draw(points: &Points, cells: &Cells, k: usize, seed: u64) -> Self {
        let positions = random::sample(points.len(), GROUP * GROUPS, &mut random::stream(seed, "recall", 0));
        let all: Vec<u32> = (0..points.len() as u32).collect();
        let listed = (k + k / 2 + 16).min(points.len() - 1);
        let search = |group: &[usize]| {
            let mut shortlists = Shortlists::new(listed, &cells.rows);
            shortlists.reset(group.len());
            points.measure(&all, &points.panels(group.iter().copied()), |candidate, line| {
                if let Ok(own) = group.binary_search(&candidate) {
                    line[own] = f32::INFINITY;
                }
                vectorized!(simd => shortlists.offer_across(simd, line, candidate));
            });
            let truth = |(query, &position): (usize, &usize)| {
                shortlists.select(query, listed);
                let (ids, sums) = shortlists.entries(query);
                Query { position, neighbours: ids[..k].to_vec(), farthest: sums[k - 1], runners_up: ids[k..].to_vec() }
            };
            group.iter().enumerate().map(truth).collect::<Vec<_>>()
        };
        Self(positions.par_chunks(GROUP).flat_map_iter(search).collect())
    }

    pub(crate) fn queries(&self) -> &[Query] {
        &self.0
    }

    /// The recall of a scan's result. A neighbour counts if it is as near as a true one, so ties cost nothing.
    pub(crate) fn judge(&self, lists: &Lists) -> Recall {
        let share = |query: &Query| {
            let k = query.neighbours.len();
            let found = &lists.sums[query.position * k..][..k];
            found.iter().filter(|&&sum| sum <= query.farthest * ROUNDING).count() as f64 / k as f64
        };
        Recall::of(&self.0.iter().map(share).collect::<Vec<_>>())
    }

    /// How many candidates beyond k a shortlist by the `rough` sums needs to hold nearly all true neighbours; `None`
    /// if that is too many for the sample to tell.
    pub(crate) fn spare_for(&self, rough: impl Fn(usize, usize) -> f32 + Sync) -> Option<usize> {
        let rough_ranks = |query: &Query| {
            let candidates = query.neighbours.iter().chain(&query.runners_up);
            let mut ranked: Vec<(f32, usize)> =
                candidates.map(|&id| rough(query.position, id as usize)).zip(0..).collect();
            ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
            let k = query.neighbours.len();
            ranked
                .into_iter()
                .zip(1usize..)
                .filter(move |&((_, true_rank), _)| true_rank < k)
                .map(move |(_, rank)| rank.saturating_sub(k))
        };
        let mut spares: Vec<usize> = self.0.par_iter().flat_map_iter(rough_ranks).collect();
        let rank = all_but(ROUNDING_LOSS, spares.len());
        let spare = *spares.select_nth_unstable(rank).1;
        (2 * spare <= self.0[0].runners_up.len()).then_some(spare + 1)
    }

    /// How many of the cells whose centres are nearest to a row hold all but the share `loss` of its neighbours.
    pub(crate) fn cells_needed(&self, points: &Points, cells: &Cells, loss: f64) -> usize {
        let (positions, mut ranks) = (Vec::from_iter(self.0.iter().map(|query| query.position as u32)), Vec::new());
        points.measure(&positions, &cells.centres.panels(0..cells.len()), |query, sums| {
            let rank = |&neighbour: &u32| {
                let own = sums[cells.holding(neighbour as usize)];
                vectorized!(_ => sums.iter().filter(|&&sum| sum <= own).count())
            };
            ranks.extend(self.0[query].neighbours.iter().map(rank));
        });
        let widest = all_but(loss, ranks.len());
        *ranks.select_nth_unstable(widest).1
    }

    /// The least probe that would miss no more than the share `loss` of the true neighbours, and the share of all
    /// pairs that it would measure.
    pub(crate) fn plan(&self, points: &Points, cells: &Cells, loss: f64) -> (Probe, f64) {
        let all: Vec<u32> = (0..cells.len() as u32).collect();
        let homes: Vec<u32> = self.0.iter().map(|query| cells.holding(query.position) as u32).collect();
        let nearby = nearest_centres(&cells.centres, &homes, &all, cells.len());
        let positions: Vec<u32> = self.0.iter().map(|query| query.position as u32).collect();

        // For each query and cell: the least probe that visits the cell.
        let mut needs: Vec<Vec<Probe>> = Vec::new();
        points.measure(&positions, &cells.centres.panels(0..cells.len()), |query, sums| {
            let (farthest, to_own) = (self.0[query].farthest.max(f32::MIN_POSITIVE), sums[homes[query] as usize]);
            let mut need = vec![Probe::EXACT; cells.len()];
            for (rank, &cell) in nearby[query].iter().enumerate() {
                need[cell as usize] = Probe { cells: rank + 1, depth: (sums[cell as usize] - to_own) / farthest };
            }
            needs.push(need);
        });

        let of_neighbours = self.0.iter().zip(&needs).flat_map(|(query, need)| {
            query.neighbours.iter().map(move |&neighbour| need[cells.holding(neighbour as usize)])
        });
        let mut wanted: Vec<Probe> = of_neighbours.collect();
        // Considering a cell is cheap beside visiting it, so most of the loss goes to the depth. The two losses overlap.
        let (widest, deepest) = (all_but(0.25 * loss, wanted.len()), all_but(0.85 * loss, wanted.len()));
        let probe = Probe {
            cells: wanted.select_nth_unstable_by_key(widest, |need| need.cells).1.cells,
            depth: wanted.select_nth_unstable_by(deepest, |a, b| a.depth.total_cmp(&b.depth)).1.depth.max(0.01),
        };

        let visited = |(_, need): &(usize, &Probe)| need.cells <= probe.cells && need.depth <= probe.depth;
        let visits = needs.iter().flat_map(|need| need.iter().enumerate().filter(visited));
        let pairs: usize = visits.map(|(cell, _)| cells.span(cell).len()).sum();
        (probe, pairs as f64 / (self.0.len() * points.len()) as f64)
    }
}

/// The rank, among `len` values, above which lies no more than `share` of them.
pub(crate) fn all_but(share: f64, len: usize) -> usize {
    ((len - 1) as f64 * (1.0 - share)).ceil() as usize
}
