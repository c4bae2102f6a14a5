//! The best candidates so far, for each of a block of queries.
//!
//! Candidates under a query's bound are appended without order. When its buffer fills, a threshold is found by
//! counting and the rest are dropped; so there is no heap, and no branch for each candidate. A cut never drops one of
//! the `keep` lowest by (sum, row), so the result does not depend on the order of arrival.

use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::tile;

/// Counting passes before a cut gives up on a threshold, as it must among equal sums, and selects instead.
const MAX_GUESSES: usize = 12;
/// The longest list that is sorted by counting each entry's rank, which is quadratic but has no branch.
const MAX_RANKED: usize = 256;

pub(crate) struct Shortlists<'a> {
    keep: usize,
    capacity: usize,
    /// The caller's row at each position, which breaks ties.
    rows: &'a [u32],
    sums: Aligned<f32>,
    ids: Aligned<u32>,
    lens: Vec<usize>,
    bounds: Vec<f32>,
    keys: Vec<(u64, u32)>,
}

impl<'a> Shortlists<'a> {
    /// Lists that will each hold on to the `keep` lowest sums. Call [`reset`](Self::reset) first.
    pub(crate) fn new(keep: usize, rows: &'a [u32]) -> Self {
        Self::with_room(keep, keep.max(2 * LANES), rows)
    }

    /// The same in less memory, at the cost of more cuts.
    pub(crate) fn tight(self) -> Self {
        Self::with_room(self.keep, self.keep / 4 + 3 * LANES / 2, self.rows)
    }

    fn with_room(keep: usize, room: usize, rows: &'a [u32]) -> Self {
        let capacity = (keep + room).next_multiple_of(LANES) + LANES;
        let (sums, ids, lens, bounds, keys) = Default::default();
        Self { keep, capacity, rows, sums, ids, lens, bounds, keys }
    }

    /// Starts over with `queries` empty lists.
    pub(crate) fn reset(&mut self, queries: usize) {
        self.sums.scratch(queries * self.capacity);
        self.ids.scratch(queries * self.capacity);
        self.lens.clear();
        self.lens.resize(queries, 0);
        self.bounds.clear();
        self.bounds.resize(queries, f32::MAX);
        self.bounds.resize(tile::padded(queries), f32::NEG_INFINITY);
    }

    /// For each query, a sum above which no candidate matters. Padding follows, below any sum.
    pub(crate) fn bounds(&self) -> &[f32] {
        &self.bounds
    }

    /// Offers one query the candidates at consecutive positions from `first`. Infinite sums are passed over.
    #[inline(always)]
    pub(crate) fn offer_line<S: Simd>(&mut self, simd: S, query: usize, mut line: &[f32], first: usize) {
        // Most lines of a long scan have nothing to offer, and a list that is left alone need not be in cache.
        let mut lowest = [f32x16::splat(simd, f32::INFINITY); 2];
        for sums in line.as_chunks::<{ 2 * LANES }>().0 {
            lowest = [lowest[0].min(load(simd, sums, 0)), lowest[1].min(load(simd, sums, LANES))];
        }
        if line.len().is_multiple_of(2 * LANES) && !lowest[0].min(lowest[1]).simd_le(self.bounds[query]).any_true() {
            return;
        }
        let width = S::f32s::LEN;
        let mut candidates = S::u32s::from_slice(simd, &LANE_NUMBERS[..width]) + first as u32;
        while !line.is_empty() {
            let span = query * self.capacity..(query + 1) * self.capacity;
            let (sums, ids) = (&mut self.sums[span.clone()], &mut self.ids[span]);
            let (mut len, bound, limit) = (self.lens[query], self.bounds[query], self.capacity - 2 * LANES);
            while len <= limit
                && let Some(offered) = line.split_off(..width)
            {
                let offered = S::f32s::from_slice(simd, offered);
                let passed = offered.simd_le(bound);
                offered.compress(passed).store_slice(&mut sums[len..len + width]);
                candidates.compress(passed).store_slice(&mut ids[len..len + width]);
                len += passed.to_bitmask().count_ones() as usize;
                candidates += width as u32;
            }
            self.lens[query] = len;
            if len > limit {
                self.cut(simd, query, self.keep / 8);
            }
        }
    }

    /// Offers every query the candidate at `position`; `line` has one sum for each query.
    #[inline(always)]
    pub(crate) fn offer_across<S: Simd>(&mut self, simd: S, line: &[f32], position: usize) {
        for (block, sums) in line.chunks(4 * LANES).enumerate() {
            let mut passed = 0;
            for at in (0..sums.len()).step_by(LANES) {
                let bounds = load(simd, &self.bounds, block * 4 * LANES + at);
                passed |= load(simd, sums, at).simd_le(bounds).to_bitmask() << at;
            }
            while passed != 0 {
                let query = block * 4 * LANES + passed.trailing_zeros() as usize;
                passed &= passed - 1;
                self.add(simd, query, position as u32, line[query]);
            }
        }
    }

    /// Gives one query a candidate whose sum is within its bound.
    #[inline(always)]
    pub(crate) fn add<S: Simd>(&mut self, simd: S, query: usize, position: u32, sum: f32) {
        let at = query * self.capacity + self.lens[query];
        (self.sums[at], self.ids[at]) = (sum, position);
        self.lens[query] += 1;
        if self.lens[query] > self.capacity - 2 * LANES {
            self.cut(simd, query, self.keep / 8);
        }
    }

    /// A query's sum of this `rank`, counted from 1, if its list is full. Unlike its bound, that is the same in any order
    /// of arrival.
    pub(crate) fn ranked(&mut self, query: usize, rank: usize, scratch: &mut Vec<u32>) -> Option<f32> {
        scratch.clear();
        scratch.extend_from_slice(bytemuck::cast_slice(self.entries(query).1));
        self.is_full(query).then(|| f32::from_bits(*scratch.select_nth_unstable(rank.min(self.keep) - 1).1))
    }

    /// Shortens a query's list to between `keep` and `keep + slack` entries, and lowers its bound.
    #[inline(always)]
    pub(crate) fn cut<S: Simd>(&mut self, simd: S, query: usize, slack: usize) {
        let (len, width) = (self.lens[query], S::f32s::LEN);
        if len <= self.keep + slack {
            return;
        }
        let span = query * self.capacity..(query + 1) * self.capacity;
        let (sums, ids) = (&mut self.sums[span.clone()], &mut self.ids[span]);
        let Some(bound) = threshold(simd, sums, len, self.keep, self.keep + slack) else {
            return self.select(query, self.keep);
        };
        let mut kept = 0;
        for at in (0..len).step_by(width) {
            let offered = S::f32s::from_slice(simd, &sums[at..at + width]);
            let passed = offered.simd_le(bound);
            let candidates = S::u32s::from_slice(simd, &ids[at..at + width]);
            offered.compress(passed).store_slice(&mut sums[kept..kept + width]);
            candidates.compress(passed).store_slice(&mut ids[kept..kept + width]);
            kept += passed.to_bitmask().count_ones() as usize;
        }
        (self.lens[query], self.bounds[query]) = (kept, bound);
    }

    /// Keeps exactly the `count` lowest by (sum, row), in order.
    #[cold]
    pub(crate) fn select(&mut self, query: usize, count: usize) {
        let start = query * self.capacity;
        let key = |at: usize| {
            let id = self.ids[at];
            (u64::from(self.sums[at].to_bits()) << 32 | u64::from(self.rows[id as usize]), id)
        };
        self.keys.clear();
        self.keys.extend((start..start + self.lens[query]).map(key));
        self.keys.select_nth_unstable_by_key(count - 1, |entry| entry.0).0.sort_unstable_by_key(|entry| entry.0);
        for (at, &(key, id)) in (start..).zip(&self.keys[..count]) {
            (self.sums[at], self.ids[at]) = (f32::from_bits((key >> 32) as u32), id);
        }
        (self.lens[query], self.bounds[query]) = (count, self.sums[start + count - 1]);
    }

    /// Starts over, and fills `places` and `sums` with the lowest of one `line`, in order. It must have that many.
    #[inline(always)]
    pub(crate) fn lowest<S: Simd>(&mut self, simd: S, line: &[f32], places: &mut [u32], sums: &mut [f32]) {
        self.reset(1);
        self.offer_line(simd, 0, line, 0);
        self.cut(simd, 0, 5);
        self.write(simd, 0, places, sums);
    }

    /// Whether a query has as many candidates as are to be kept.
    pub(crate) fn is_full(&self, query: usize) -> bool {
        self.lens[query] >= self.keep
    }

    /// A query's candidates and their sums, in no order.
    pub(crate) fn entries(&mut self, query: usize) -> (&[u32], &mut [f32]) {
        let span = query * self.capacity..query * self.capacity + self.lens[query];
        (&self.ids[span.clone()], &mut self.sums[span])
    }

    /// Fills `ids` and `sums` with a query's lowest candidates, in order. It must have that many.
    #[inline(always)]
    pub(crate) fn write<S: Simd>(&mut self, simd: S, query: usize, ids: &mut [u32], sums: &mut [f32]) {
        let (start, len, count) = (query * self.capacity, self.lens[query], ids.len());
        if let Some(places) = sorting_order(simd, &mut self.sums[start..start + self.capacity], len) {
            let (all_ids, all_sums) = (&self.ids[start..start + len], &self.sums[start..start + len]);
            for ((id, sum), &place) in ids.iter_mut().zip(sums).zip(&places) {
                (*id, *sum) = (all_ids[usize::from(place)], all_sums[usize::from(place)]);
            }
        } else {
            self.select(query, count);
            ids.copy_from_slice(&self.ids[start..start + count]);
            sums.copy_from_slice(&self.sums[start..start + count]);
        }
    }
}

/// A value that between `least` and `most` of the first `len` sums do not exceed. Pads them with infinity.
#[inline(always)]
fn threshold<S: Simd>(simd: S, sums: &mut [f32], len: usize, least: usize, most: usize) -> Option<f32> {
    let (mut lowest, mut highest) = (f32x16::splat(simd, sums[0]), f32x16::splat(simd, sums[0]));
    store(lowest, sums, len);
    for at in (0..len).step_by(LANES) {
        (lowest, highest) = (lowest.min(load(simd, sums, at)), highest.max(load(simd, sums, at)));
    }
    store(f32x16::splat(simd, f32::INFINITY), sums, len);
    let blocks = &sums.as_chunks::<LANES>().0[..len.div_ceil(LANES)];
    let (mut low, mut high) = ((lowest.reduce_min(), 1), (highest.reduce_max(), len));
    let wanted = 0.5 * (least + most) as f32;
    for guesses in 0..MAX_GUESSES {
        // Counts grow faster than distances do, so the first guess leans upward.
        let share = ((wanted - low.1 as f32) / (high.1 - low.1) as f32).clamp(0.1, 0.9);
        let guess = low.0 + (high.0 - low.0) * if guesses == 0 { share.sqrt() } else { share };
        let mut count = 0;
        for block in blocks {
            count += f32x16::load_array_ref(simd, block).simd_le(guess).to_bitmask().count_ones() as usize;
        }
        match count {
            _ if count < least => low = (guess, count),
            _ if count > most => high = (guess, count),
            _ => return Some(guess),
        }
    }
    None
}

/// The places of the first `len` sums from lowest to highest, unless two are equal or there are too many.
#[inline(always)]
fn sorting_order<S: Simd>(simd: S, sums: &mut [f32], len: usize) -> Option<[u8; MAX_RANKED]> {
    if len > MAX_RANKED {
        return None;
    }
    store(f32x16::splat(simd, f32::INFINITY), sums, len);
    let mut places = [0; MAX_RANKED];
    let mut total = 0;
    for first in (0..len).step_by(2 * LANES) {
        let own = [load(simd, sums, first), load(simd, sums, first + LANES)];
        let mut ranks = [u32x16::splat(simd, 0); 2];
        for other in &sums[..len] {
            // Sums are not negative, so they order as their bits do, and a difference's sign bit is the comparison.
            let other = u32x16::splat(simd, other.to_bits());
            ranks = [ranks[0] + ((other - own[0].to_bits()) >> 31), ranks[1] + ((other - own[1].to_bits()) >> 31)];
        }
        for (place, &rank) in (first..len).zip([ranks[0].to_array(), ranks[1].to_array()].as_flattened()) {
            places[rank as usize % MAX_RANKED] = place as u8;
            total += rank as usize;
        }
    }
    (total == len * (len - 1) / 2).then_some(places)
}
