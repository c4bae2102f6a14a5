//! The scan that measures every pair of rows, once.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard};

use planiform_core::memory::Aligned;
use planiform_core::tile::BATCH;
use planiform_core::{Result, Watcher, vectorized};
use rayon::prelude::*;

use crate::cells::nearest_centres;
use crate::index::{Index, Lists};
use crate::shortlist::Shortlists;

/// The cells nearest to its own that a cell meets before the rest.
const FIRST_CELLS: usize = 24;

/// Every cell's shortlists, while the cells meet in pairs.
pub(crate) struct Meeting<'a> {
    index: &'a Index<'a>,
    shortlists: Vec<Mutex<Shortlists<'a>>>,
    watcher: &'a Watcher,
}

impl<'a> Meeting<'a> {
    pub(crate) fn begin(index: &'a Index<'a>, watcher: &'a Watcher) -> Self {
        let count = index.cells.len();
        let empty = |cell| {
            let mut shortlists = index.shortlists().tight();
            shortlists.reset(index.cells.span(cell).len());
            Mutex::new(shortlists)
        };
        watcher.stage("neighbours", count * (count + 1) / 2 + count);
        Self { index, shortlists: (0..count).into_par_iter().map(empty).collect(), watcher }
    }

    pub(crate) fn lists(&self, cell: usize) -> MutexGuard<'_, Shortlists<'a>> {
        self.shortlists[cell].lock().expect("no scan panics")
    }

    /// Measures every pair of rows between two cells.
    pub(crate) fn measure(&self, [low, high]: [usize; 2], scratch: &mut Aligned<f32>) -> Result<()> {
        let (mut own, mut other) = (self.lists(low), (high > low).then(|| self.lists(high)));
        meet(self.index, (low, &mut own), (high, other.as_deref_mut()), scratch);
        self.watcher.done(1)
    }

    /// Each cell's shortlists are freed as its part of the graph is first touched.
    pub(crate) fn end(self, lists: &mut Lists) -> Result<()> {
        self.index.share(lists).zip(self.shortlists).enumerate().try_for_each(|(cell, (lists, shortlists))| {
            self.index.finish(cell, &mut shortlists.into_inner().expect("no scan panics"), lists);
            self.watcher.done(1)
        })
    }
}

pub(crate) fn scan(index: &Index, lists: &mut Lists, watcher: &Watcher) -> Result<()> {
    let (count, meeting) = (index.cells.len(), Meeting::begin(index, watcher));
    let meet_pair = |scratch: &mut Aligned<f32>, pair: [usize; 2]| meeting.measure(pair, scratch);
    // Near cells meet first. They tighten the bounds, so that few of the other pairs pass.
    let all: Vec<u32> = (0..count as u32).collect();
    let (nearby, mut met) = (nearest_centres(&index.cells.centres, &all, &all, FIRST_CELLS), HashSet::new());
    for rank in 0..FIRST_CELLS.min(count) {
        let pairs = nearby.iter().map(|nearby| nearby[rank] as usize).enumerate().map(|(a, b)| [a.min(b), a.max(b)]);
        let pairs: Vec<[usize; 2]> = pairs.filter(|&pair| met.insert(pair)).collect();
        pairs.into_par_iter().try_for_each_init(Aligned::default, meet_pair)?;
    }
    // One cell stays in cache while it meets all the later ones.
    (0..count).into_par_iter().with_max_len(1).try_for_each_init(Aligned::default, |scratch, low| {
        (low..count)
            .map(|high| [low, high])
            .filter(|pair| !met.contains(pair))
            .try_for_each(|pair| meet_pair(scratch, pair))
    })?;
    meeting.end(lists)
}

/// Offers two cells each other's rows. A cell that meets itself has no second shortlist.
fn meet(
    index: &Index,
    (cell, own): (usize, &mut Shortlists),
    (other_cell, mut other): (usize, Option<&mut Shortlists>),
    scratch: &mut Aligned<f32>,
) {
    let (span, other_start) = (index.cells.span(cell), index.cells.span(other_cell).start);
    let positions: Vec<u32> = (span.start as u32..span.end as u32).collect();
    vectorized!(simd => for batch in positions.chunks(BATCH) {
        for (&position, line) in batch.iter().zip(index.lines(batch, other_cell, scratch)) {
            own.offer_line(simd, position as usize - span.start, line, other_start);
            if let Some(other) = &mut other {
                other.offer_across(simd, line, position as usize);
            }
        }
    });
}
