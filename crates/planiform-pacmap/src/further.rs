//! The further pairs: random rows that are not near ones.

use planiform_core::simd::*;
use planiform_core::{RowOrder, SparseRows, random, vectorized};
use planiform_gradient::{Field, Packed, Partners, Pull, Reactions, Ring, separate, with_capacity};

use crate::laws::Barrier;

/// Shifts along the ring stay below this, so that a point's partners lie in cache. They are random rows all the same.
const SHIFT_RANGE: usize = 1024;
/// With fewer points, too many of the ring's pairs would be near ones, and a list is as fast.
const MIN_RING_POINTS: usize = 4 * SHIFT_RANGE;
/// The rows that LocalMAP tries for each partner before it keeps the old one.
const TRIES: usize = 100;

/// Pairs by position.
#[derive(Debug, Clone)]
pub(crate) struct Further {
    ring: Ring,
    seed: u64,
    /// For a row that has equal copies, the first of them. LocalMAP must not set copies on each other.
    originals: Vec<Option<u32>>,
    form: Form,
}

#[derive(Debug, Clone)]
enum Form {
    /// Each point's partners lie `shifts` further along the ring, except for the few `excused` pairs that are near.
    Shifted {
        shifts: Vec<usize>,
        excused: Vec<[usize; 2]>,
    },
    Listed(Partners, Reactions),
}

impl Further {
    /// `near` has the scaled distances as its values, lowest first and ties by row.
    pub(crate) fn draw(near: &SparseRows, order: &RowOrder, count: usize, seed: u64) -> Self {
        let (points, ring) = (near.len(), Ring::new(near.len(), seed));
        let original = |point: usize| {
            let (ids, distances) = near.row(point);
            (distances[0] == 0.0).then(|| order.rows()[point].min(order.rows()[ids[0] as usize]))
        };
        let originals = (0..points).map(original).collect();
        if points < MIN_RING_POINTS || count > SHIFT_RANGE / 2 {
            let choose = |point: usize, partners: &mut [u32]| {
                let barred = |other| other == point as u32 || near.row(point).0.contains(&other);
                random::fill_distinct(partners, points, barred, &mut random::stream(seed, "further", point));
            };
            return Self {
                ring,
                seed,
                originals,
                form: Form::Listed(Partners::new(points, count, choose), Reactions::default()),
            };
        }
        let shifts = random::sample(SHIFT_RANGE, count, &mut random::stream(seed, "shifts", 0));
        let shifts: Vec<usize> = shifts.into_iter().map(|shift| shift + 1).collect();
        let is_shifted = |&[point, other]: &[usize; 2]| {
            let gap = ring.wrap(ring.place_of(other) + points - ring.place_of(point));
            gap <= SHIFT_RANGE && shifts.contains(&gap)
        };
        let near_pairs =
            (0..points).flat_map(|point| near.row(point).0.iter().map(move |&other| [point, other as usize]));
        let excused = near_pairs.filter(is_shifted).collect();
        Self { ring, seed, originals, form: Form::Shifted { shifts, excused } }
    }

    /// Calls `visit` with each partner of a point.
    #[inline]
    pub(crate) fn visit(&self, near: &SparseRows, point: usize, visit: impl FnMut(u32)) {
        match &self.form {
            Form::Listed(partners, _) => partners.of(point).for_each(visit),
            Form::Shifted { shifts, excused } => {
                let may_be_near = excused.binary_search_by_key(&point, |pair| pair[0]).is_ok();
                let partners = shifts.iter().map(|shift| self.ring.point_at(self.ring.place_of(point) + shift));
                partners.filter(|other| !may_be_near || !near.row(point).0.contains(other)).for_each(visit);
            }
        }
    }

    /// The partners, if they are listed, as they are once LocalMAP has drawn them again.
    pub(crate) fn listed(&self) -> &[u32] {
        if let Form::Listed(partners, _) = &self.form { partners.ids() } else { &[] }
    }

    /// Takes back what [`listed`](Self::listed) gave.
    pub(crate) fn relist(&mut self, ids: &[u32]) {
        if !ids.is_empty() {
            self.form = Form::Listed(Partners::from_ids(self.originals.len(), ids), Reactions::default());
        }
    }

    /// Adds the pairs' forces to `push`.
    pub(crate) fn push(&mut self, layout: &Field, packed: &Packed, push: &mut Field) {
        match &mut self.form {
            Form::Listed(partners, reactions) => partners.act(Barrier, layout, packed, reactions, push),
            Form::Shifted { shifts, excused } => {
                self.ring.fill(packed);
                self.ring.push_between(Barrier, shifts, push);
                // Taking these few out again is cheaper than testing every pair.
                vectorized!(simd => for &[point, other] in &*excused {
                    let strength = Barrier.strength(f32x16::splat(simd, packed.square(point, other)), f32x16::splat(simd, 1.0))[0];
                    for (axis, (own, far)) in packed.point(point).iter().zip(packed.point(other)).enumerate() {
                        push.set(point, axis, push.get(point, axis) - strength * (own - far));
                        push.set(other, axis, push.get(other, axis) + strength * (own - far));
                    }
                });
            }
        }
    }

    /// LocalMAP's step: draws each partner again among the rows within `radius` in the map.
    pub(crate) fn redraw(&mut self, near: &SparseRows, layout: &Field, radius: f32, round: usize) {
        let (points, packed) = (layout.len(), Packed::of(layout));
        if let Form::Shifted { shifts, .. } = &self.form {
            let list = |point: usize, partners: &mut [u32]| {
                let mut slots = partners.iter_mut();
                self.visit(near, point, |other| *slots.next().expect("a slot for each shift") = other);
                // A point exerts no force on itself.
                slots.for_each(|slot| *slot = point as u32);
            };
            self.form = Form::Listed(Partners::new(points, shifts.len(), list), Reactions::default());
        }
        self.ring.fill(&packed);
        let Self { ring, seed, originals, form: Form::Listed(partners, _) } = self else { return };
        partners.edit(|point, partners| {
            let first = random::below(points, &mut random::stream(*seed, "nearby", round * points + point)) as usize;
            let places = first..first + points.min(TRIES * partners.len());
            with_capacity!(layout.dims(), CAPACITY => vectorized!(simd => {
                let dims = layout.dims_within::<CAPACITY>();
                let (mut own, mut far) = ([f32x16::splat(simd, 0.0); CAPACITY], [f32x16::splat(simd, 0.0); CAPACITY]);
                (0..dims).for_each(|axis| own[axis] = f32x16::splat(simd, packed.point(point)[axis]));
                let (mut filled, barred) = (0, near.row(point).0);
                for place in places.clone().step_by(LANES) {
                    ring.load(simd, place, &mut far[..dims]);
                    let (others, squares) = (ring.points_from(simd, place), separate(&own, &mut far[..dims]));
                    let mut chosen = keep_first(simd, places.end - place, squares, f32::INFINITY).simd_le(radius * radius);
                    chosen &= others.simd_ne(point as u32);
                    for &neighbour in barred {
                        chosen &= others.simd_ne(neighbour);
                    }
                    if let Some(original) = originals[point] {
                        (0..LANES).filter(|&lane| originals[others[lane] as usize] == Some(original)).for_each(|lane| chosen.set(lane, false));
                    }
                    let (found, count) = (others.compress(chosen), chosen.to_bitmask().count_ones() as usize);
                    let count = count.min(partners.len() - filled);
                    partners[filled..filled + count].copy_from_slice(&found.as_slice()[..count]);
                    filled += count;
                    if filled == partners.len() {
                        break;
                    }
                }
            }));
        });
    }
}
