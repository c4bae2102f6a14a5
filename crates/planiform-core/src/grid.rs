//! A regular grid of units: the one geometry that training, errors and pictures share.

use std::fmt;

use crate::{Result, ensure};

/// The most units in a grid.
const MAX_UNITS: usize = 1_000_000;
/// The most units along one axis: smoothing a line takes time in proportion to the square of its length.
const MAX_SIDE: usize = 10_000;

/// How the units of a plane are arranged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lattice {
    /// Squares. A unit is adjacent to all that touch it, corners included: 2 on a line, 8 in a plane, 26 in space.
    #[default]
    Rectangular,
    /// Hexagons: rows lie √3/2 apart, and odd rows are shifted half a unit along x. A unit is adjacent to those at
    /// distance 1: 6 in its plane, and in space also the one above and the one below.
    Hexagonal,
}

/// Units in one to three dimensions, numbered with x fastest, then y, then z. The nearest are 1 apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    sides: [usize; 3],
    dims: usize,
    lattice: Lattice,
    toroidal: bool,
}

impl Grid {
    /// A grid of `sides` units along x, y and z. A toroidal one joins each edge to its opposite.
    pub fn new(sides: &[usize], lattice: Lattice, toroidal: bool) -> Result<Self> {
        let (dims, name) = (sides.len(), joined(sides));
        ensure!((1..=3).contains(&dims), "the grid {name} has {dims} dimensions; give 1, 2 or 3 sides, such as 32x32");
        ensure!(!sides.contains(&0), "the grid {name} has a side of 0; each side needs at least 1 unit");
        let units: f64 = sides.iter().map(|&side| side as f64).product();
        ensure!(
            units <= MAX_UNITS as f64,
            "the grid {name} has {units} units; the limit is {MAX_UNITS}, so shorten a side"
        );
        ensure!(
            sides.iter().all(|&side| side <= MAX_SIDE),
            "the grid {name} has a side above {MAX_SIDE} units; shorten it"
        );
        let sides = std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1));
        ensure!(
            !(toroidal && lattice == Lattice::Hexagonal) || sides[1] == 1 || sides[1].is_multiple_of(2),
            "the grid {name} has {} rows, and hexagons close into a torus only over an even number; add or drop a row",
            sides[1]
        );
        Ok(Self { sides, dims, lattice, toroidal })
    }

    /// The number of sides that were given.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// Units along x, y and z; 1 along an axis that the grid lacks.
    pub fn sides(&self) -> [usize; 3] {
        self.sides
    }

    /// The number of units.
    pub fn units(&self) -> usize {
        self.sides.iter().product()
    }

    /// How the units of a plane are arranged.
    pub fn lattice(&self) -> Lattice {
        self.lattice
    }

    /// Whether each edge is joined to its opposite.
    pub fn is_toroidal(&self) -> bool {
        self.toroidal
    }

    /// A unit's column, row and layer, from 0.
    #[inline]
    pub fn cell(&self, unit: usize) -> [usize; 3] {
        let (line, [width, height, _]) = (unit / self.sides[0], self.sides);
        [unit % width, line % height, line / height]
    }

    /// The unit at a column, row and layer.
    #[inline]
    pub fn unit(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.sides[1] + y) * self.sides[0] + x
    }

    /// The distance between consecutive columns, rows and layers.
    #[inline(always)]
    pub fn spacing(&self) -> [f64; 3] {
        [1.0, if self.lattice == Lattice::Hexagonal { 0.75_f64.sqrt() } else { 1.0 }, 1.0]
    }

    /// How far the units of `row` are shifted along x.
    #[inline]
    pub fn shift(&self, row: usize) -> f64 {
        if self.lattice == Lattice::Hexagonal && row % 2 == 1 { 0.5 } else { 0.0 }
    }

    /// A unit's centre.
    pub fn position(&self, unit: usize) -> [f64; 3] {
        let [x, y, z] = self.cell(unit);
        [x as f64 + self.shift(y), y as f64 * self.spacing()[1], z as f64]
    }

    /// The distance along `axis` between two centres whose coordinates differ by `difference`: on a torus, by the
    /// shorter way round.
    #[inline(always)]
    pub fn gap(&self, axis: usize, difference: f64) -> f64 {
        let period = if self.toroidal { self.sides[axis] as f64 * self.spacing()[axis] } else { f64::INFINITY };
        difference.abs().min(period - difference.abs())
    }

    /// The distance between two units' centres.
    fn distance(&self, a: usize, b: usize) -> f64 {
        self.gaps(a, b).iter().map(|gap| gap * gap).sum::<f64>().sqrt()
    }

    fn gaps(&self, a: usize, b: usize) -> [f64; 3] {
        let (a, b) = (self.position(a), self.position(b));
        std::array::from_fn(|axis| self.gap(axis, a[axis] - b[axis]))
    }

    /// Whether two different units touch; see [`Lattice`].
    pub fn are_adjacent(&self, a: usize, b: usize) -> bool {
        const ONE_STEP: f64 = 1.001;
        a != b
            && match self.lattice {
                Lattice::Rectangular => self.gaps(a, b).iter().all(|&gap| gap < ONE_STEP),
                Lattice::Hexagonal => self.distance(a, b) < ONE_STEP,
            }
    }

    /// The units adjacent to `unit`, in rising order.
    pub fn neighbours(&self, unit: usize) -> Vec<usize> {
        let cell = self.cell(unit);
        let around = |axis: usize| [self.sides[axis] - 1, 0, 1].map(|step| (cell[axis] + step) % self.sides[axis]);
        let cells = around(2).into_iter().flat_map(|z| around(1).map(|y| around(0).map(|x| [x, y, z]))).flatten();
        let mut units: Vec<usize> = cells.map(|cell| self.unit(cell)).collect();
        units.sort_unstable();
        units.dedup();
        units.retain(|&other| self.are_adjacent(unit, other));
        units
    }
}

/// The sides, as in `32x20`.
impl fmt::Display for Grid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&joined(&self.sides[..self.dims]))
    }
}

fn joined(sides: &[usize]) -> String {
    sides.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

#[cfg(test)]
mod tests {
    use super::Lattice::{Hexagonal, Rectangular};
    use super::*;

    #[test]
    fn an_inner_hexagon_has_six_neighbours_at_distance_one_whichever_side_is_longer() {
        for [width, height] in [[11, 7], [7, 11]] {
            let grid = Grid::new(&[width, height], Hexagonal, false).unwrap();
            for unit in 0..grid.units() {
                let ([x, y, _], neighbours) = (grid.cell(unit), grid.neighbours(unit));
                assert_eq!(neighbours.len() == 6, (1..width - 1).contains(&x) && (1..height - 1).contains(&y));
                assert!(neighbours.iter().all(|&other| (grid.distance(unit, other) - 1.0).abs() < 1e-12));
            }
            assert_eq!(grid.neighbours(width + 1), [1, 2, width, width + 2, 2 * width + 1, 2 * width + 2]);
        }
    }

    #[test]
    fn every_unit_of_a_torus_has_as_many_neighbours() {
        let cases: [(&[usize], _, _); 7] = [
            (&[5], Rectangular, 2),
            (&[5], Hexagonal, 2),
            (&[2, 2], Rectangular, 3),
            (&[5, 4], Rectangular, 8),
            (&[5, 4], Hexagonal, 6),
            (&[3, 4, 5], Rectangular, 26),
            (&[3, 4, 5], Hexagonal, 8),
        ];
        for (sides, lattice, count) in cases {
            let grid = Grid::new(sides, lattice, true).unwrap();
            assert!((0..grid.units()).all(|unit| grid.neighbours(unit).len() == count), "{grid} {lattice:?}");
        }
    }

    #[test]
    fn an_impossible_grid_is_refused_with_its_reason() {
        let refusal = |sides: &[usize]| Grid::new(sides, Hexagonal, true).unwrap_err().to_string();
        assert!(refusal(&[4, 0]).contains("4x0 has a side of 0"));
        assert!(refusal(&[2, 2, 2, 2]).contains("4 dimensions"));
        assert!(refusal(&[usize::MAX, usize::MAX]).contains("the limit is 1000000"));
        assert!(refusal(&[2, 10_002]).contains("a side above 10000"));
        assert!(refusal(&[4, 5]).contains("even number"));
    }
}
