//! Forces on a layout that is large enough to be taken in strata, against plain loops.

use ndarray::Array2;
use planiform_core::SparseRows;
use planiform_core::simd::*;
use planiform_gradient::{Edges, Field, Packed, Pull, Ring, Strata, WINDOW, Window};

const POINTS: usize = 530_011;

#[derive(Clone, Copy)]
struct Hooke;

impl Pull for Hooke {
    fn strength<S: Simd>(self, _: f32x16<S>, weight: f32x16<S>) -> f32x16<S> {
        weight
    }
}

/// Whole numbers, so that every sum is exact.
fn layout() -> Field {
    let rows = Array2::from_shape_fn((POINTS, 2), |(point, axis)| (point * (axis + 2) % 9973) as f32);
    Field::from_rows(rows.view(), &Vec::from_iter(0..POINTS as u32))
}

#[test]
fn the_ring_pushes_each_point_from_its_own_partners() {
    let (layout, mut ring, mut push) = (layout(), Ring::new(POINTS, 1), Field::zeros(POINTS, 2));
    ring.fill(&Packed::of(&layout));
    ring.push_between(Hooke, &[7], &mut push);
    let mut gaps = 0;
    for point in 0..POINTS {
        assert_eq!(ring.point_at(ring.place_of(point)) as usize, point);
        let [ahead, behind] = [7, POINTS - 7].map(|shift| ring.point_at(ring.place_of(point) + shift) as usize);
        gaps += ahead.abs_diff(point);
        for axis in 0..2 {
            let expected = 2.0 * layout.get(point, axis) - layout.get(ahead, axis) - layout.get(behind, axis);
            assert_eq!(push.get(point, axis), expected);
        }
    }
    // Two independent random points lie a third of the range apart.
    assert!((gaps as f64 / (POINTS * POINTS) as f64 - 1.0 / 3.0).abs() < 0.005);
}

#[test]
fn edges_within_strata_pull_each_point_once() {
    let (layout, strata) = (layout(), Strata::new(POINTS, WINDOW));
    assert!(strata.size(0) < POINTS);
    let partner = |point: usize| strata.member(strata.of(point), point * 31 % strata.size(strata.of(point)));
    let window = |first: usize| {
        let ids: Vec<u32> = (first..POINTS.min(first + WINDOW)).map(|point| partner(point) as u32).collect();
        let (offsets, weights) = ((0..=ids.len()).collect(), vec![1.0; ids.len()]);
        Window::new(first, &SparseRows::new(offsets, ids, weights), 0.0)
    };
    let edges = Edges::new((0..POINTS).step_by(WINDOW).map(window).collect());
    let (mut pull, mut stiffness) = (Field::zeros(POINTS, 2), Field::zeros(POINTS, 1));
    edges.pull_within_strata(Hooke, &Packed::of(&layout), &mut pull, &mut stiffness);
    assert!((0..POINTS).all(|point| pull.get(point, 1) == layout.get(point, 1) - layout.get(partner(point), 1)));
}
