//! Rows divided into compact cells of a few hundred, numbered so that near cells mostly follow each other.

use std::ops::Range;

use planiform_core::tile::PANEL;
use planiform_core::{parallel, random, vectorized};
use rayon::prelude::*;

use crate::kmeans;
use crate::points::Points;
use crate::shortlist::Shortlists;

/// The size that cells aim at. Smaller ones fit a query's neighbours more closely; larger ones keep the kernel busier.
const CELL: usize = 256;
/// Sampled rows for each centre of one split, and Lloyd's rounds on them.
const TRAINING_ROWS: usize = 40;
const TRAINING_ROUNDS: usize = 4;
/// Splits that keep peeling off a few rows end at this depth.
const MAX_DEPTH: usize = 12;
/// The cells among which a row may move when the borders are straightened.
const RIVALS: usize = 2 * PANEL;

/// Above this many rows a map outgrows the cache, and better cells with an order inside each repay their cost.
const LARGE: usize = 150_000;

/// A partition of rows. Rows are numbered by position: cell after cell.
pub(crate) struct Cells {
    /// The row at each position.
    pub(crate) rows: Vec<u32>,
    bounds: Vec<usize>,
    pub(crate) centres: Points,
}

impl Cells {
    /// Splits `rows` top down, so that no row is compared with every centre, then straightens the borders that the
    /// early splits left.
    pub(crate) fn new(points: &Points, rows: Vec<u32>, seed: u64) -> Self {
        let is_large = rows.len() > LARGE;
        let mut groups = split(points, rows, seed, 0);
        for _ in 0..if is_large { 2 } else { 1 } {
            groups = straighten(points, &groups);
        }
        // In many dimensions a central cell can attract a large share of all rows.
        let mut groups: Vec<Vec<u32>> = groups.iter().flat_map(|group| chop(group, 3 * CELL)).collect();
        if is_large {
            groups.par_iter_mut().for_each(|group| *group = cluster(points, group, PANEL, 1, seed).concat());
        }
        Self {
            rows: groups.concat(),
            bounds: parallel::offsets(groups.iter().map(Vec::len)),
            centres: kmeans::means(points, &groups),
        }
    }

    /// The cells between `bounds` of `points`, which are by position.
    pub(crate) fn of_sorted(points: &Points, rows: Vec<u32>, bounds: Vec<usize>) -> Self {
        let groups: Vec<Vec<u32>> = bounds.windows(2).map(|span| (span[0] as u32..span[1] as u32).collect()).collect();
        Self { rows, bounds, centres: kmeans::means(points, &groups) }
    }

    pub(crate) fn len(&self) -> usize {
        self.centres.len()
    }

    /// The positions in a cell.
    pub(crate) fn span(&self, cell: usize) -> Range<usize> {
        self.bounds[cell]..self.bounds[cell + 1]
    }

    /// The cell that holds a position.
    pub(crate) fn holding(&self, position: usize) -> usize {
        self.bounds.partition_point(|&start| start <= position) - 1
    }

    /// A table with `width` values for each position, in one piece for each cell.
    pub(crate) fn share<'a, T>(&self, table: &'a mut [T], width: usize) -> Vec<&'a mut [T]> {
        parallel::split(table, &self.bounds.iter().map(|bound| bound * width).collect::<Vec<_>>())
    }
}

/// For each of the centres `from`, its `count` nearest among `to` as indices into `to`, nearest first.
pub(crate) fn nearest_centres(centres: &Points, from: &[u32], to: &[u32], count: usize) -> Vec<Vec<u32>> {
    let panels = centres.panels(to.iter().map(|&centre| centre as usize));
    let (count, indices) = (count.min(to.len()), Vec::from_iter(0..to.len() as u32));
    let rank = |from: &[u32]| {
        let (mut lists, mut sums) = (vec![vec![0; count]; from.len()], vec![0.0; count]);
        let mut shortlist = Shortlists::new(count, &indices);
        centres.measure(from, &panels, |index, line| {
            vectorized!(simd => shortlist.lowest(simd, line, &mut lists[index], &mut sums));
        });
        lists
    };
    from.par_chunks(24).flat_map_iter(rank).collect()
}

fn chop(rows: &[u32], longest: usize) -> impl Iterator<Item = Vec<u32>> {
    rows.chunks(rows.len().div_ceil(rows.len().div_ceil(longest))).map(<[u32]>::to_vec)
}

fn split(points: &Points, rows: Vec<u32>, seed: u64, depth: usize) -> Vec<Vec<u32>> {
    let branches = ((rows.len() + CELL / 2) / CELL).min(PANEL);
    if branches < 2 || depth == MAX_DEPTH {
        return chop(&rows, 2 * CELL).collect();
    }
    let groups = cluster(points, &rows, branches, TRAINING_ROUNDS, seed.wrapping_add(depth as u64));
    groups.into_par_iter().flat_map_iter(|group| split(points, group, seed, depth + 1)).collect()
}

/// Up to `count` k-means clusters of `rows`, each near the one before it.
fn cluster(points: &Points, rows: &[u32], count: usize, rounds: usize, seed: u64) -> Vec<Vec<u32>> {
    let mut stream = random::stream(seed, "cells", rows[0] as usize);
    let mut draw = |count| random::sample(rows.len(), count, &mut stream).into_iter().map(|at| rows[at]).collect();
    let (first_centres, training): (Vec<u32>, Vec<u32>) = (draw(count), draw(count * TRAINING_ROWS));
    let mut centres = points.select(&first_centres);
    for _ in 0..rounds {
        centres = kmeans::means(points, &kmeans::assign(points, &training, &centres));
    }
    let all: Vec<u32> = (0..centres.len() as u32).collect();
    let nearby = nearest_centres(&centres, &all, &all, all.len());
    let mut chain = vec![nearby[0][all.len() - 1]];
    while let Some(&next) = nearby[chain[chain.len() - 1] as usize].iter().find(|next| !chain.contains(next)) {
        chain.push(next);
    }
    kmeans::assign(points, rows, &centres.select(&chain))
}

/// One of Lloyd's rounds, among nearby cells only. Cells too small to fill a panel are dissolved.
fn straighten(points: &Points, groups: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let centres = kmeans::means(points, groups);
    let all: Vec<u32> = (0..groups.len() as u32).collect();
    let lasting: Vec<u32> = all.iter().copied().filter(|&cell| groups[cell as usize].len() >= PANEL).collect();
    if lasting.is_empty() {
        return groups.to_vec();
    }
    let rivals = nearest_centres(&centres, &all, &lasting, RIVALS);
    let choose = |(group, rivals): (&Vec<u32>, Vec<u32>)| -> Vec<u32> {
        let panels = centres.panels(rivals.iter().map(|&rival| lasting[rival as usize] as usize));
        kmeans::nearest(points, group, &panels).into_iter().map(|place| rivals[place as usize]).collect()
    };
    let labels: Vec<Vec<u32>> = groups.par_iter().zip(rivals).map(choose).collect();
    let mut groups = kmeans::gather(groups.iter().flatten().copied().zip(labels.into_iter().flatten()), lasting.len());
    groups.retain(|group| !group.is_empty());
    groups
}
