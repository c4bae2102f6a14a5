//! The scan of all pairs in which their signs spare most of them a product.
//!
//! A pair is held against the rows' reaches as they stood when its round began, so the order of work changes nothing.

use planiform_core::memory::Aligned;
use planiform_core::{Result, Watcher, vectorized};
use rayon::prelude::*;

use crate::all_pairs::Meeting;
use crate::bytes::Rounded;
use crate::bytes::signs::{ABREAST, MAX_COLUMNS, Queries, Signs};
use crate::cells::nearest_centres;
use crate::index::{Index, Lists};
use crate::recall::{MIN_RECALL, Query, Sample, all_but};

/// The nearest cells, which a cell meets in full so that its rows have a reach.
const UNSIFTED_CELLS: u32 = 2;
/// Each round goes this many times as far down the lists of nearest cells.
const GROWTH: u32 = 2;
/// The share of rows whose reach may fall short of their last neighbour.
const SHORT_REACHES: f64 = 0.2;
/// A pair that passes costs many times what it would in a tile, which only long rows and few such pairs repay.
const MIN_COLUMNS: usize = 96;
const MOST_PASSING: f64 = 0.03;
/// Sampled rows that a thread sifts for at once.
const TRIAL_ROWS: usize = 36;

pub(crate) struct Sieve<'a> {
    index: &'a Index<'a>,
    sample: &'a Sample,
    rows: &'a Rounded,
    signs: Signs,
    /// The share of the sample's pairs that passed.
    pub(crate) passing: f64,
}

impl<'a> Sieve<'a> {
    /// One for `index`, if `sample` shows that it would keep the neighbours and save time.
    pub(crate) fn new(index: &'a Index<'a>, sample: &'a Sample, seed: u64) -> Option<Self> {
        let (columns, len) = (index.points.columns, index.points.len());
        let bytes = index.bytes().filter(|_| (MIN_COLUMNS..=MAX_COLUMNS).contains(&columns))?;
        let (signs, mut reaches) = (Signs::new(&bytes.items, index.cells, seed), vec![f32::MIN; len + ABREAST]);
        sample.queries().iter().for_each(|query| reaches[query.position] = query.farthest);
        let trial = |sampled: &[Query]| {
            let (mut queries, mut pairs, mut passed, mut found) = (Queries::default(), Vec::new(), 0, 0);
            signs.prepare(sampled.iter().map(|query| query.position), &mut queries);
            let neighbours =
                sampled.iter().flat_map(|query| query.neighbours.iter().map(|&id| [query.position as u32, id]));
            let mut wanted: Vec<[u32; 2]> = neighbours.collect();
            wanted.sort_unstable();
            for cell in 0..index.cells.len() {
                signs.sift(&queries, cell, &reaches, &mut pairs);
                passed += pairs.len();
                found += pairs.drain(..).filter(|pair| wanted.binary_search(pair).is_ok()).count();
            }
            (passed, found)
        };
        let (passed, found) =
            sample.queries().par_chunks(TRIAL_ROWS).map(trial).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        let count = sample.queries().len() as f64;
        let (passing, found) = (passed as f64 / count / len as f64, found as f64 / count / index.k as f64);
        (found >= MIN_RECALL && passing <= MOST_PASSING).then_some(Self {
            index,
            sample,
            rows: &bytes.items,
            signs,
            passing,
        })
    }

    pub(crate) fn scan(&self, lists: &mut Lists, watcher: &Watcher) -> Result<()> {
        let (cells, meeting) = (self.index.cells, Meeting::begin(self.index, watcher));
        let all: Vec<u32> = (0..cells.len() as u32).collect();
        let ranks = ranks(nearest_centres(&cells.centres, &all, &all, cells.len()));
        // A pair of cells belongs to the one that ranks the other sooner.
        let partners = |cell: usize, first: u32, end: u32| {
            let (ranks, own) = (&ranks, &ranks[cell]);
            (0..cells.len()).filter(move |&other| {
                (first..end).contains(&own[other]) && (own[other], cell) <= (ranks[other][cell], other)
            })
        };
        (0..cells.len()).into_par_iter().try_for_each_init(Aligned::default, |scratch, cell| {
            partners(cell, 0, UNSIFTED_CELLS)
                .try_for_each(|other| meeting.measure([cell.min(other), cell.max(other)], scratch))
        })?;
        let (mut reaches, mut first) = (vec![f32::MIN; self.index.points.len() + ABREAST], UNSIFTED_CELLS);
        while (first as usize) < cells.len() {
            let rank = self.rank_in_reach(&meeting);
            cells.share(&mut reaches, 1).into_par_iter().enumerate().for_each(|(cell, reaches)| {
                let (mut lists, mut scratch) = (meeting.lists(cell), Vec::new());
                for (query, reach) in reaches.iter_mut().enumerate() {
                    // Every pair passes for a row whose list is not full, so all lists end full.
                    *reach = lists.ranked(query, rank, &mut scratch).unwrap_or(f32::MAX);
                }
            });
            let sift = |work: &mut Work, cell: usize| {
                let mut partners = partners(cell, first, GROWTH * first).peekable();
                if partners.peek().is_some() {
                    self.signs.prepare(cells.span(cell), &mut work.queries);
                }
                partners.try_for_each(|other| {
                    self.meet(&meeting, [cell, other], &reaches, work);
                    watcher.done(1)
                })
            };
            (0..cells.len()).into_par_iter().try_for_each_init(Work::default, sift)?;
            first *= GROWTH;
        }
        meeting.end(lists)
    }

    /// The rank among a row's candidates so far that, by the sample, lies just beyond its last true neighbour.
    fn rank_in_reach(&self, meeting: &Meeting) -> usize {
        let cells = self.index.cells;
        let met = |query: &Query| {
            let cell = cells.holding(query.position);
            let mut lists = meeting.lists(cell);
            let sums = lists.entries(query.position - cells.span(cell).start).1;
            sums.iter().filter(|&&sum| sum <= query.farthest).count().min(self.index.k)
        };
        let mut counts: Vec<usize> = self.sample.queries().iter().map(met).collect();
        let rank = all_but(SHORT_REACHES, counts.len());
        1 + *counts.select_nth_unstable(rank).1
    }

    fn meet(&self, meeting: &Meeting, cells: [usize; 2], reaches: &[f32], Work { queries, pairs, sums }: &mut Work) {
        pairs.clear();
        self.signs.sift(queries, cells[1], reaches, pairs);
        sums.resize(pairs.len(), 0.0);
        vectorized!(simd => for (sum, &[a, b]) in sums.iter_mut().zip(&*pairs) {
            *sum = self.rows.between(simd, a as usize, b as usize);
        });
        for (side, cell) in cells.into_iter().enumerate() {
            let (start, mut lists) = (self.index.cells.span(cell).start, meeting.lists(cell));
            vectorized!(simd => for (pair, &sum) in pairs.iter().zip(&*sums) {
                let query = pair[side] as usize - start;
                if sum <= lists.bounds()[query] {
                    lists.add(simd, query, pair[1 - side], sum);
                }
            });
        }
    }
}

/// One thread's scratch space.
#[derive(Default)]
struct Work {
    queries: Queries,
    pairs: Vec<[u32; 2]>,
    sums: Vec<f32>,
}

/// Each cell's place in each cell's list, where a cell itself is first.
fn ranks(mut lists: Vec<Vec<u32>>) -> Vec<Vec<u32>> {
    for (cell, list) in lists.iter_mut().enumerate() {
        let mut ranks = vec![0; list.len()];
        list.iter().zip(0..).for_each(|(&other, rank)| ranks[other as usize] = rank);
        ranks[cell] = 0;
        *list = ranks;
    }
    lists
}
