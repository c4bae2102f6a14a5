//! Random partners without an index.
//!
//! The ring is a copy of the layout in a fixed random order. Sixteen consecutive places of it are 16 random points,
//! and one vector load fetches them. A large layout is shuffled within its [`Strata`], which follow each other.

use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::{RowOrder, parallel, random, vectorized};
use rayon::prelude::*;

use crate::attraction::act;
use crate::field::{LIGHT_CHUNK, within};
use crate::{Field, Packed, Pull, Strata, add_to_block, with_capacity};

/// Blocks that one task takes.
const CHUNK: usize = 64;

/// A layout's points in a fixed random order, closed into a circle.
#[derive(Debug, Clone)]
pub struct Ring {
    order: RowOrder,
    /// The point at each place, and on for a vector's length past the end.
    points: Vec<u32>,
    /// One run of coordinates for each axis, each as long as `points`.
    columns: Aligned<f32>,
    /// Forces by place, laid out as `columns`.
    pushes: Aligned<f32>,
}

impl Ring {
    /// A ring for `len` points, which holds no coordinates yet.
    pub fn new(len: usize, seed: u64) -> Self {
        let strata = Strata::new(len, LANES);
        let shuffled = |stratum| {
            let members = random::permutation(strata.size(stratum), &mut random::stream(seed, "ring", stratum));
            members.into_iter().map(move |index| strata.member(stratum, index as usize) as u32)
        };
        let order = RowOrder::new((0..strata.count()).into_par_iter().flat_map_iter(shuffled).collect());
        let points = order.rows().iter().copied().cycle().take((len + LANES).next_multiple_of(LANES)).collect();
        Self { order, points, columns: Aligned::default(), pushes: Aligned::default() }
    }

    fn len(&self) -> usize {
        self.order.rows().len()
    }

    /// The values that one axis takes.
    #[inline(always)]
    pub(crate) fn run(&self) -> usize {
        self.points.len()
    }

    /// `place` brought back onto the circle.
    #[inline(always)]
    pub fn wrap(&self, place: usize) -> usize {
        let place = place.min(place.wrapping_sub(self.len()));
        if place < self.len() { place } else { place % self.len() }
    }

    /// The place of a point.
    pub fn place_of(&self, point: usize) -> usize {
        self.order.positions()[point] as usize
    }

    /// The point at a place, which may lie past the end.
    #[inline(always)]
    pub fn point_at(&self, place: usize) -> u32 {
        self.points[self.wrap(place)]
    }

    /// The 16 points from a place on.
    #[inline(always)]
    pub fn points_from<S: Simd>(&self, simd: S, place: usize) -> u32x16<S> {
        u32x16::from_slice(simd, &self.points[self.wrap(place)..][..LANES])
    }

    /// Loads the coordinates of the 16 points from a place on.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, place: usize, axes: &mut [f32x16<S>]) {
        let place = self.wrap(place);
        for (axis, vector) in axes.iter_mut().enumerate() {
            *vector = load(simd, &self.columns, axis * self.points.len() + place);
        }
    }

    /// Copies the coordinates of `layout`.
    pub fn fill(&mut self, layout: &Packed) {
        const PIECE: usize = LIGHT_CHUNK * LANES;
        let (dims, len) = (layout.shape().1, self.points.len());
        let pieces = parallel::across(self.columns.scratch(dims * len).chunks_mut(len), PIECE);
        pieces.into_par_iter().zip(self.points.par_chunks(PIECE)).for_each(|(mut columns, points)| {
            with_capacity!(dims, CAPACITY => vectorized!(simd => {
                let (dims, mut axes) = (within::<CAPACITY>(dims), [f32x16::splat(simd, 0.0); CAPACITY]);
                for (block, ids) in points.as_chunks().0.iter().enumerate() {
                    layout.gather(simd, ids, &mut axes[..dims]);
                    for axis in 0..dims {
                        store(axes[axis], columns[axis], block * LANES);
                    }
                }
            }));
        });
    }

    /// Adds to `push` the force on each point `i` of `layout` from the points at the places `i + shift`. Those points
    /// feel nothing. `weights`, with one axis, has the weight of each point's pairs.
    pub fn push_from(&self, law: impl Pull, shifts: &[usize], layout: &Field, weights: &Field, push: &mut Field) {
        let dims = push.dims();
        parallel::chunks(push.blocks(), CHUNK).zip(push.pieces(CHUNK)).for_each(|(blocks, push)| {
            with_capacity!(dims, CAPACITY => vectorized!(simd => {
                let (dims, zero) = (within::<CAPACITY>(dims), f32x16::splat(simd, 0.0));
                let ([mut own, mut far, mut force], mut weight) = ([[zero; CAPACITY]; 3], [zero]);
                for (block, push) in blocks.zip(push.chunks_exact_mut(dims)) {
                    layout.load(simd, block, &mut own[..dims]);
                    weights.load(simd, block, &mut weight);
                    self.sum(law, block, shifts, weight[0], [&mut own[..dims], &mut far[..dims], &mut force[..dims]]);
                    add_to_block(push, &force[..dims]);
                }
            }));
        });
    }

    /// Adds to `push` the forces, on both ends, between the points at the places `t` and `t + shift` for every `t`.
    /// No shift is more than the number of points.
    pub fn push_between(&mut self, law: impl Pull, shifts: &[usize], push: &mut Field) {
        let (len, dims) = (self.len(), push.dims());
        let both_ways: Vec<usize> = shifts.iter().flat_map(|&shift| [shift, len - shift]).collect();
        let mut pushes = std::mem::take(&mut self.pushes);
        let pieces = parallel::across(pushes.scratch(dims * self.run()).chunks_mut(self.run()), CHUNK * LANES);
        parallel::chunks(len.div_ceil(LANES), CHUNK).zip(pieces).for_each(|(blocks, mut columns)| {
            with_capacity!(dims, CAPACITY => vectorized!(simd => {
                let (dims, zero) = (within::<CAPACITY>(dims), f32x16::splat(simd, 0.0));
                let [mut own, mut far, mut force] = [[zero; CAPACITY]; 3];
                for block in blocks {
                    self.load(simd, block * LANES, &mut own[..dims]);
                    let weight = keep_first(simd, len - block * LANES, zero + 1.0, 0.0);
                    self.sum(law, block, &both_ways, weight, [&mut own[..dims], &mut far[..dims], &mut force[..dims]]);
                    for axis in 0..dims {
                        store(force[axis], columns[axis], block % CHUNK * LANES);
                    }
                }
            }));
        });
        self.hand_over(&mut pushes, push);
        self.pushes = pushes;
    }

    /// Writes to `force` the sum over the places `shifts` on from a block, whose coordinates are `own`.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        law: impl Pull,
        block: usize,
        shifts: &[usize],
        weight: f32x16<S>,
        [own, far, force]: [&mut [f32x16<S>]; 3],
    ) {
        force.fill(f32x16::splat(weight.token(), 0.0));
        for &shift in shifts {
            self.load(weight.token(), block * LANES + shift, far);
            act(law, own, far, weight, force);
        }
    }

    /// Adds forces that are laid out as the coordinates are to their points in `field`.
    pub(crate) fn hand_over(&self, by_place: &mut [f32], field: &mut Field) {
        let (len, run, dims) = (self.len(), self.run(), field.dims());
        for column in by_place[..dims * run].chunks_mut(run) {
            (len..run).for_each(|place| column[place % len] += std::mem::take(&mut column[place]));
        }
        let (strata, by_place) = (Strata::new(len, LANES).count(), &*by_place);
        for stratum in 0..strata {
            let places = self.order.positions().par_chunks(strata * LIGHT_CHUNK * LANES);
            field.pieces(strata * LIGHT_CHUNK).zip(places).for_each(|(lines, places)| {
                for (axis, column) in by_place.chunks(run).take(dims).enumerate() {
                    let lines = lines.iter_mut().skip(stratum * dims + axis).step_by(strata * dims);
                    for (line, places) in lines.zip(places.chunks(LANES).skip(stratum).step_by(strata)) {
                        line.iter_mut().zip(places).for_each(|(force, &place)| *force += column[place as usize]);
                    }
                }
            });
        }
    }
}
