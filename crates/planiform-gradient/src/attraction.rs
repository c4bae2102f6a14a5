//! The pull along sparse edges.

use planiform_core::simd::*;
use planiform_core::vectorized;
use rayon::prelude::*;

use crate::{Edges, Field, Line, Packed, Strata, WINDOW, Window, with_capacity};

/// The law of the force between two points.
pub trait Pull: Copy + Sync {
    /// The force divided by the distance, from the squared distance and the pair's weight. It must be finite at
    /// distance 0, and 0 at weight 0.
    fn strength<S: Simd>(self, square: f32x16<S>, weight: f32x16<S>) -> f32x16<S>;
}

/// Turns `far` into own - far and adds that pair's force to `force`. Returns its strength.
#[inline(always)]
pub(crate) fn act<S: Simd>(
    law: impl Pull,
    own: &[f32x16<S>],
    far: &mut [f32x16<S>],
    weight: f32x16<S>,
    force: &mut [f32x16<S>],
) -> f32x16<S> {
    let strength = law.strength(separate(own, far), weight);
    for axis in 0..far.len() {
        force[axis] = far[axis].mul_add(strength, force[axis]);
    }
    strength
}

/// Turns `far` into own - far, and returns its squared length.
#[inline(always)]
pub fn separate<S: Simd>(own: &[f32x16<S>], far: &mut [f32x16<S>]) -> f32x16<S> {
    far[0] = own[0] - far[0];
    let mut square = far[0] * far[0];
    for axis in 1..far.len() {
        far[axis] = own[axis] - far[axis];
        square = far[axis].mul_add(far[axis], square);
    }
    square
}

impl Edges {
    /// Adds Σ strength · (own - far end) to `pull` and Σ strength to `stiffness`, which has one axis.
    ///
    /// # Panics
    /// If the fields do not hold the edges' points.
    pub fn pull(&self, law: impl Pull, layout: &Packed, pull: &mut Field, stiffness: &mut Field) {
        self.pull_in_turns(1, law, layout, pull, stiffness);
    }

    /// The same, and quicker for edges that stay within their [`Strata`], in runs of [`WINDOW`].
    pub fn pull_within_strata(&self, law: impl Pull, layout: &Packed, pull: &mut Field, stiffness: &mut Field) {
        self.pull_in_turns(Strata::new(pull.len(), WINDOW).count(), law, layout, pull, stiffness);
    }

    fn pull_in_turns(&self, turns: usize, law: impl Pull, layout: &Packed, pull: &mut Field, stiffness: &mut Field) {
        let (len, dims) = layout.shape();
        assert!(self.windows.len() == len.div_ceil(WINDOW) && (pull.len(), pull.dims()) == (len, dims));
        for turn in 0..turns {
            let pieces = (&self.windows, pull.pieces(WINDOW / LANES), stiffness.pieces(WINDOW / LANES));
            pieces.into_par_iter().enumerate().filter(|(at, _)| at % turns == turn).for_each(|(_, (window, pull, stiffness))| {
                with_capacity!(dims, CAPACITY => vectorized!(simd => pull_window::<_, CAPACITY>(simd, law, window, layout, pull, stiffness)));
            });
        }
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn pull_window<S: Simd, const CAPACITY: usize>(
    simd: S,
    law: impl Pull,
    window: &Window,
    layout: &Packed,
    pull: &mut [Line],
    stiffness: &mut [Line],
) {
    let dims = crate::field::within::<CAPACITY>(layout.shape().1);
    assert!(window.reach <= layout.shape().0 && dims == layout.shape().1);
    let zero = f32x16::splat(simd, 0.0);
    let mut turns = window.turns.as_chunks::<LANES>().0.as_chunks::<2>().0;
    let (mut own, mut far, mut force) = ([zero; CAPACITY], [zero; CAPACITY], [zero; CAPACITY]);
    for slice in &window.slices {
        layout.gather(simd, &slice.points, &mut own[..dims]);
        force[..dims].fill(zero);
        let mut total = zero;
        for [ids, weights] in turns.split_off(..slice.turns).unwrap_or_default() {
            // SAFETY: a window never changes once it has recorded its reach, which is checked above.
            unsafe { layout.gather_unchecked(simd, ids, &mut far[..dims]) };
            let weight = f32x16::from_bits(u32x16::load_array_ref(simd, weights));
            total += act(law, &own, &mut far[..dims], weight, &mut force);
        }
        for (lane, &point) in slice.points.iter().enumerate() {
            let (block, place) = (point as usize % WINDOW / LANES, point as usize % LANES);
            stiffness[block][place] += total[lane];
            (0..dims).for_each(|axis| pull[block * dims + axis][place] += force[axis][lane]);
        }
    }
}
