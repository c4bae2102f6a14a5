//! The same number of partners for every point, in a table that is cheap to draw again.

use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::vectorized;
use rayon::prelude::*;

use crate::attraction::act;
use crate::{Field, Packed, Pull, Reactions, add_to_block, with_capacity};

/// Blocks that one task edits.
const CHUNK: usize = 16;

/// Directed pairs, `count` for each point. Unlike [`Edges`](crate::Edges), they need not be listed from both ends.
#[derive(Debug, Clone)]
pub struct Partners {
    len: usize,
    count: usize,
    /// Block after block and slot after slot: the 16 points' partners.
    ids: Aligned<u32>,
}

impl Partners {
    /// A table in which `choose(point, partners)` writes each point's partners.
    pub fn new(len: usize, count: usize, choose: impl Fn(usize, &mut [u32]) + Sync) -> Self {
        let mut partners = Self { len, count, ids: Aligned::zeroed(len.next_multiple_of(LANES) * count) };
        partners.edit(choose);
        partners
    }

    /// Lets `change(point, partners)` change each point's partners, in parallel.
    pub fn edit(&mut self, change: impl Fn(usize, &mut [u32]) + Sync) {
        let (len, count) = (self.len, self.count.max(1));
        self.ids.as_chunks_mut::<LANES>().0.par_chunks_mut(CHUNK * count).enumerate().for_each(|(chunk, slots)| {
            let mut own = vec![0; count];
            for (block, slots) in (chunk * CHUNK..).zip(slots.chunks_mut(count)) {
                for lane in 0..LANES.min(len - block * LANES) {
                    own.iter_mut().zip(&*slots).for_each(|(own, slot)| *own = slot[lane]);
                    change(block * LANES + lane, &mut own);
                    slots.iter_mut().zip(&own).for_each(|(slot, &own)| slot[lane] = own);
                }
            }
        });
    }

    /// The table for `len` points whose [`ids`](Self::ids) these are.
    pub fn from_ids(len: usize, ids: &[u32]) -> Self {
        let mut table = Self { len, count: ids.len() / len.next_multiple_of(LANES), ids: Aligned::zeroed(ids.len()) };
        table.ids.copy_from_slice(ids);
        table
    }

    /// The whole table, in its own order.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The number of partners of each point.
    pub fn count(&self) -> usize {
        self.count
    }

    /// For each slot, the partners of a block's 16 points.
    #[inline(always)]
    pub fn of_block(&self, block: usize) -> &[[u32; LANES]] {
        &self.ids.as_chunks().0[block * self.count..][..self.count]
    }

    /// One point's partners.
    pub fn of(&self, point: usize) -> impl Iterator<Item = u32> + Clone {
        self.of_block(point / LANES).iter().map(move |slot| slot[point % LANES])
    }

    /// Adds Σ strength · (own - other) to `force`, at both ends of every pair.
    pub fn act(&self, law: impl Pull, layout: &Field, packed: &Packed, reactions: &mut Reactions, force: &mut Field) {
        reactions.gather_into(force, None, |blocks, lines, reaction| {
            with_capacity!(layout.dims(), CAPACITY => vectorized!(simd => {
                let (dims, zero) = (layout.dims_within::<CAPACITY>(), f32x16::splat(simd, 0.0));
                let (mut own, mut far, mut force) = ([zero; CAPACITY], [zero; CAPACITY], [zero; CAPACITY]);
                for (block, lines) in blocks.zip(lines.chunks_exact_mut(dims)) {
                    layout.load(simd, block, &mut own[..dims]);
                    force[..dims].fill(zero);
                    let weight = keep_first(simd, layout.filled(block), zero + 1.0, 0.0);
                    for ids in self.of_block(block) {
                        packed.gather(simd, ids, &mut far[..dims]);
                        let strength = act(law, &own, &mut far[..dims], weight, &mut force);
                        for difference in &mut far[..dims] {
                            *difference *= -strength;
                        }
                        reaction.add(ids, &far[..dims]);
                    }
                    add_to_block(lines, &force[..dims]);
                }
            }));
        });
    }
}
