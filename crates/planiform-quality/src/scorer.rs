//! The full set of scores.

use ndarray::ArrayView2;
use planiform_core::{Element, Metric, Result, Table, Watcher, ensure, random};
use rayon::prelude::*;

use crate::classes::{self, Centres};
use crate::pairs::{self, Pairs};
use crate::space::Space;
use crate::sweep::Sweep;

const USUAL_NEIGHBOURS: usize = 10;
/// Each neighbour is ranked against every row, so their number multiplies the time.
const MOST_NEIGHBOURS: usize = 200;
/// The sample takes about this many products, a few seconds' worth, between these sizes.
const PRODUCTS: f64 = 2.5e11;
const SAMPLES: [usize; 2] = [512, 5000];
/// What ranking costs for a pair, in columns.
const RANKING_COLUMNS: usize = 50;
const ANCHORS: usize = 20_000;

planiform_core::settings! {
    /// The settings of the scores.
    pub struct Scorer {
        /// What "near" means in the input. In a map it is the straight line.
        metric: Metric = Metric::default(),
        /// Seeds the samples.
        seed: u64 = random::DEFAULT_SEED,
        /// Receives progress, and can cancel.
        watcher: Watcher = Watcher::default(),
    }
    auto {
        /// The size of a neighbourhood: 10, or under half of the rows if that is less.
        neighbours: usize,
        /// The points whose neighbourhoods are scored: up to 5,000, fewer for a very large input. Four times as many
        /// halve the error.
        sample: usize,
    }
}

/// The scores of one map. In each, 1 is perfect.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The size of a neighbourhood.
    pub neighbours: usize,
    /// The number of points whose neighbourhoods were scored.
    pub sample: usize,
    /// The share of a point's neighbours in the input that are its neighbours in the map.
    pub recall: f64,
    /// Falls with the input's ranks of the map's false neighbours (Venna and Kaski).
    pub trustworthiness: f64,
    /// Falls with the map's ranks of the true neighbours that it lost.
    pub continuity: f64,
    /// The share of random triplets in which the nearer of two rows to a third stays the nearer.
    pub triplet_accuracy: f64,
    /// Spearman's correlation between the distances of random pairs in the input and in the map.
    pub distance_correlation: f64,
    /// With labels: the share of points whose label is the commonest among their neighbours in the map.
    pub vote_accuracy: Option<f64>,
    /// With three labels or more, and rows: the triplet accuracy of the labels' centres.
    pub centroid_accuracy: Option<f64>,
}

impl Scorer {
    /// The size of a neighbourhood among `rows` rows.
    pub fn neighbour_count(&self, rows: usize) -> Result<usize> {
        ensure!(rows >= 3, "a map of {rows} rows cannot be scored; it takes at least 3");
        let most = ((rows - 1) / 2).min(MOST_NEIGHBOURS);
        let count = self.neighbours.unwrap_or(USUAL_NEIGHBOURS.min(most));
        ensure!(
            (1..=most).contains(&count),
            "{count} neighbours were asked for; scores of {rows} rows take between 1 and {most}"
        );
        Ok(count)
    }

    /// The rows to score: `usual` of them, unless a number was chosen.
    pub(crate) fn queries(&self, rows: usize, usual: usize) -> Result<Vec<u32>> {
        ensure!(self.sample != Some(0), "a sample of 0 points was asked for; ask for at least 1");
        let chosen = random::sample(rows, self.sample.unwrap_or(usual), &mut random::stream(self.seed, "scores", 0));
        Ok(chosen.into_iter().map(|row| row as u32).collect())
    }

    /// Scores each of `maps` on the same samples, in one pass over the input. `classes` numbers each row's label.
    pub fn scores<T: Element>(
        &self,
        input: Table<T>,
        maps: &[ArrayView2<f32>],
        classes: Option<&[u32]>,
    ) -> Result<Vec<Scores>> {
        let input = Space::of_input(input, self.metric)?;
        let (rows, watcher) = (input.len, &self.watcher);
        let maps: Vec<Space> = maps.iter().map(|map| Space::of_map(map.view(), rows)).collect::<Result<_>>()?;
        let labels = classes.map_or(rows, <[u32]>::len);
        ensure!(labels == rows, "there are {labels} labels for {rows} rows; give one label for each row");
        let k = self.neighbour_count(rows)?;
        let affordable = PRODUCTS / (rows as f64 * (input.columns + RANKING_COLUMNS) as f64);
        let queries = &self.queries(rows, (affordable as usize).clamp(SAMPLES[0], SAMPLES[1]))?;
        watcher.stage("scores", queries.len() * rows * (1 + 2 * maps.len()));

        let search = Sweep { queries, nearest: k, ranked: &[] };
        let shown: Vec<_> = maps.iter().map(|map| Ok(search.run(map, watcher)?.nearest)).collect::<Result<_>>()?;
        let ranked: Vec<u32> = (0..queries.len())
            .flat_map(|query| shown.iter().flat_map(move |nearest| &nearest[query * k..][..k]))
            .copied()
            .collect();
        let truth = Sweep { ranked: &ranked, ..search }.run(&input, watcher)?;

        let pairs = Pairs::draw(rows, ANCHORS, self.seed);
        let sums = pairs.measure(&input);
        let ranks = pairs::centred_ranks(&sums);
        let centres = classes.filter(|_| input.columns > 0).and_then(Centres::of);
        let centres = centres.map(|centres| (centres.measure(&input), centres));

        let score = |(index, map): (usize, &Space)| {
            let in_input: Vec<u32> =
                truth.nearer.chunks(k).skip(index).step_by(maps.len()).flatten().copied().collect();
            let in_map = Sweep { queries, nearest: 0, ranked: &truth.nearest }.run(map, watcher)?.nearer;
            let map_sums = pairs.measure(map);
            Ok(Scores {
                neighbours: k,
                sample: queries.len(),
                recall: in_input.iter().filter(|&&nearer| (nearer as usize) < k).count() as f64 / in_input.len() as f64,
                trustworthiness: rank_score(&in_input, k, rows),
                continuity: rank_score(&in_map, k, rows),
                triplet_accuracy: pairs.triplet_accuracy(&sums, &map_sums),
                distance_correlation: pairs::correlation(&ranks, &pairs::centred_ranks(&map_sums)),
                vote_accuracy: classes.map(|classes| classes::vote_accuracy(classes, queries, &shown[index])),
                centroid_accuracy: (centres.as_ref())
                    .map(|(sums, centres)| pairs::triplet_accuracy(sums, &centres.measure(map), centres.others())),
            })
        };
        maps.par_iter().enumerate().map(score).collect()
    }
}

/// One less the ranks beyond `k`, as a share of the most that they could be.
fn rank_score(nearer: &[u32], k: usize, rows: usize) -> f64 {
    let excess: f64 = nearer.iter().map(|&nearer| (nearer as usize + 1).saturating_sub(k) as f64).sum();
    1.0 - 2.0 * excess / (nearer.len() as f64 * (2 * rows - 3 * k - 1) as f64)
}
