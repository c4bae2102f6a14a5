//! The scores of the layout as a whole, from the distances between random rows.

use planiform_core::{parallel, random, vectorized};
use rayon::prelude::*;

use crate::space::Space;

/// Rows measured from each anchor. Every two of them make a triplet with it.
const PARTNERS: usize = 10;
const CHUNK: usize = 64;

pub(crate) struct Pairs {
    anchors: Vec<u32>,
    partners: Vec<u32>,
    each: usize,
}

impl Pairs {
    /// Random pairs among at least three rows; or all of them, if that is less work.
    pub(crate) fn draw(rows: usize, anchors: usize, seed: u64) -> Self {
        if rows.saturating_mul(rows) <= anchors * PARTNERS / 2 {
            let all = 0..rows as u32;
            let partners = all.clone().flat_map(|anchor| all.clone().filter(move |&row| row != anchor)).collect();
            return Self { anchors: all.collect(), partners, each: rows - 1 };
        }
        let (mut stream, each) = (random::stream(seed, "pairs", 0), PARTNERS.min(rows - 1));
        let anchors: Vec<u32> = (0..anchors).map(|_| random::below(rows, &mut stream)).collect();
        let mut partners = vec![0; anchors.len() * each];
        for (&anchor, partners) in anchors.iter().zip(partners.chunks_exact_mut(each)) {
            random::fill_distinct(partners, rows, |row| row == anchor, &mut stream);
        }
        Self { anchors, partners, each }
    }

    pub(crate) fn measure(&self, space: &Space) -> Vec<f32> {
        let measure = |at: std::ops::Range<usize>| {
            space.sums(&self.anchors[at.clone()], &self.partners[at.start * self.each..at.end * self.each], self.each)
        };
        parallel::chunks(self.anchors.len(), CHUNK).flat_map_iter(measure).collect()
    }

    pub(crate) fn triplet_accuracy(&self, input: &[f32], map: &[f32]) -> f64 {
        triplet_accuracy(input, map, self.each)
    }
}

/// The share of pairs, within each list of `each` distances, that the map puts in the input's order. A tie in the map
/// is half right, and a tie in the input cannot be wrong.
pub(crate) fn triplet_accuracy(input: &[f32], map: &[f32], each: usize) -> f64 {
    let sign = |a: f32, b: f32| i32::from(a > b) - i32::from(a < b);
    let tally = |(input, map): (&[f32], &[f32])| {
        let (mut balance, mut decided) = (0, 0);
        vectorized!(_ => for (later, (&given, &shown)) in input.iter().zip(map).enumerate() {
            for (&other_given, &other_shown) in input[..later].iter().zip(map) {
                balance += sign(given, other_given) * sign(shown, other_shown);
                decided += i32::from(given != other_given);
            }
        });
        (i64::from(balance), i64::from(decided))
    };
    let lists = input.par_chunks_exact(each).zip(map.par_chunks_exact(each));
    let (balance, decided) = lists.map(tally).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    if decided == 0 { 1.0 } else { 0.5 + 0.5 * balance as f64 / decided as f64 }
}

/// Each distance's rank less the mean rank. Equal ones share theirs.
pub(crate) fn centred_ranks(values: &[f32]) -> Vec<f64> {
    // Magnitudes order as their bits do, and whole numbers sort faster.
    let mut sorted: Vec<u64> =
        values.iter().zip(0..).map(|(value, at)| u64::from(value.abs().to_bits()) << 32 | at).collect();
    sorted.sort_unstable();
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in sorted.chunk_by(|a, b| a >> 32 == b >> 32) {
        let rank = below as f64 + (tied.len() as f64 - values.len() as f64) / 2.0;
        tied.iter().for_each(|&key| ranks[key as u32 as usize] = rank);
        below += tied.len();
    }
    ranks
}

/// The correlation of two centred lists; 0 if either is constant.
pub(crate) fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f64::MIN_POSITIVE)
}
