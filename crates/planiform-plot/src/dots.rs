//! The size, opacity and order of the points.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::canvas::Disc;
use crate::colouring::{Colouring, Layer};

/// The side of the picture that the sizes are meant for.
pub(crate) const FULL_SIDE: usize = 1600;
/// A few rare points grow to this radius, however small the others are.
const RARE_RADIUS: f32 = 6.0;
/// Rare points are drawn as if they were this many times as many, so that thousands of them do not hide the rest.
const RARE_WEIGHT: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub(crate) radius: f32,
    pub(crate) opacity: f32,
}

impl Style {
    /// For `count` points across `side` pixels.
    pub(crate) fn of(count: usize, side: usize) -> Self {
        let (count, shrink) = (count as f32, side as f32 / FULL_SIDE as f32);
        // Once points can get no smaller, they get fainter.
        let crowding = (count / shrink.powi(2) / 1e6).max(1.0).powf(0.35);
        Self {
            radius: ((80.0 * count.powf(-0.34)).min(14.0) * shrink.powf(0.8)).max(0.7),
            opacity: (1.3 - 0.13 * count.log10()).clamp(0.3, 0.92) / crowding,
        }
    }

    /// For the rare points of `colouring`, among others of this style.
    pub(crate) fn for_rare(self, colouring: &Colouring, side: usize) -> Self {
        let inks = colouring.inks.iter().zip(&colouring.entries);
        let count: usize = inks.filter(|(ink, _)| ink.layer == Layer::Rare).map(|(_, entry)| entry.count).sum();
        let radius = Self::of(count * RARE_WEIGHT, side).radius.min(RARE_RADIUS);
        Self { radius: radius.max(self.radius), opacity: Self::of(count, side).opacity }
    }
}

/// Files are often sorted by class, and in that order the last class would cover the rest.
pub(crate) fn shuffle<T>(points: &mut [T]) {
    points.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(2));
}

/// The points in the order to draw them.
pub(crate) fn discs(positions: &[[f32; 2]], colouring: &Colouring, side: usize) -> impl Iterator<Item = Disc> {
    let usual = Style::of(positions.len(), side);
    let rare = usual.for_rare(colouring, side);
    let mut dots: Vec<_> = positions.iter().copied().zip(colouring.ink_of_point.iter().copied()).collect();
    shuffle(&mut dots);
    if colouring.inks.iter().any(|ink| ink.layer != Layer::Common) {
        dots.sort_by_key(|&(_, ink)| colouring.inks[usize::from(ink)].layer as u8);
    }
    dots.into_iter().map(move |(centre, ink)| {
        let ink = colouring.inks[usize::from(ink)];
        let Style { radius, opacity } = if ink.layer == Layer::Rare { rare } else { usual };
        Disc { centre, radius, colour: ink.colour, opacity: (255.0 * opacity) as u8 }
    })
}
