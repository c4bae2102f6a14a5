//! Where a new row goes, given its neighbours' places.
//!
//! A row's neighbours may lie in several parts of the map, and their mean would then lie in none. So it goes to a
//! minimum of Σ p ln(1 + S / reach), t-SNE's attraction: the densest spot among them. The reach is taken from the
//! neighbours' own spread, which suits a map of any method and scale.

use ndarray::{Array2, ArrayView2};
use planiform_core::{Graph, Result, RowOrder, SparseRows};
use rayon::prelude::*;

/// The neighbours that have a say.
pub(super) const NEIGHBOURS: usize = 16;
const PERPLEXITY: f32 = 7.0;
const ROUNDS: usize = 4;
/// A row this much nearer to one fitted row than to the next is that row, rounded in another way.
const SAME: f32 = 1e-3;

/// A place for each of `lists`, which hold distances to rows of `layout`, nearest first.
pub(super) fn among(lists: SparseRows, layout: ArrayView2<f32>) -> Result<Array2<f32>> {
    let (len, dims) = (lists.len(), layout.ncols());
    let is_fitted = |row| matches!(*lists.row(row).1, [first, second, ..] if first <= SAME * second);
    let are_fitted: Vec<bool> = (0..len).map(is_fitted).collect();
    let perplexity = PERPLEXITY.min(lists.longest() as f32 / 2.0).max(1.0);
    let graph = Graph { neighbours: lists, order: RowOrder::identity(len), unit: 1.0 };
    let affinities = planiform_affinity::perplexity(graph, perplexity)?;
    let layout = layout.as_slice().expect("a map is in row order");

    let mut places = vec![0.0; len * dims];
    places.par_chunks_mut(dims).enumerate().with_min_len(256).for_each_init(Vec::new, |around, (row, place)| {
        let (ids, weights) = affinities.conditional().row(row);
        around.clear();
        around.extend(ids.iter().map(|&id| &layout[id as usize * dims..][..dims]));
        if are_fitted[row] { place.copy_from_slice(around[0]) } else { settle(around, weights, place) }
    });
    Ok(Array2::from_shape_vec((len, dims), places).expect("a place for each row"))
}

fn square(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

fn settle(around: &[&[f32]], weights: &[f32], place: &mut [f32]) {
    // The root of a distance hardly tells far from farther, so its least sum lies in the heaviest part.
    let cost = |at: &[f32]| -> f32 {
        around.iter().zip(weights).map(|(other, weight)| weight * square(at, other).sqrt().sqrt()).sum()
    };
    let costs = around.iter().map(|&at| (cost(at), at));
    let (least, start) = costs.reduce(|best, next| if next.0 < best.0 { next } else { best }).expect("a neighbour");
    place.copy_from_slice(start);
    let reach = least.powi(4);
    if !reach.is_normal() {
        return;
    }
    let mut pulls = [0.0; NEIGHBOURS];
    for _ in 0..ROUNDS {
        for ((pull, other), weight) in pulls.iter_mut().zip(around).zip(weights) {
            *pull = weight / (1.0 + square(place, other) / reach);
        }
        let total: f32 = pulls.iter().sum();
        for (axis, own) in place.iter_mut().enumerate() {
            *own += around.iter().zip(pulls).map(|(other, pull)| pull / total * (other[axis] - *own)).sum::<f32>();
        }
    }
}
