//! The units' weights, and what can be read from them.

use ndarray::{Array2, ArrayView2};
use planiform_core::tile::Norm;
use planiform_core::{Element, Frame, Grid, HEADROOM, Matrix, Metric, Result, Watcher, ensure, vectorized};
use rayon::prelude::*;

use crate::placement::Placement;
use crate::settings::Som;
use crate::space::Space;
use crate::ward;

/// A grid, with a point of the input's space for each of its units.
#[derive(Debug, Clone)]
pub struct Codebook {
    pub(crate) grid: Grid,
    pub(crate) space: Space,
    /// In the space's coordinates, unit after unit.
    pub(crate) weights: Vec<f32>,
}

/// A [`Codebook`] as plain values, from which it returns bit for bit.
#[derive(Debug, Clone)]
pub struct CodebookParts {
    /// The units' arrangement.
    pub grid: Grid,
    /// What rows are placed in.
    pub frame: Frame,
    /// The magnitude of input that the frame was made for.
    pub largest_magnitude: f64,
    /// The magnitude that training draws placed values in to.
    pub reach: f32,
    /// In the frame's coordinates, unit after unit.
    pub weights: Vec<f32>,
}

impl Codebook {
    /// The codebook that has these [`parts`](Self::parts).
    pub fn from_parts(parts: CodebookParts) -> Result<Self> {
        let CodebookParts { grid, frame, largest_magnitude, reach, weights } = parts;
        let (metric, columns) = (frame.metric(), frame.columns());
        Som::default().metric(metric).check()?;
        ensure!(weights.len() == grid.units() * columns, "the codebook's weights do not fit its grid");
        ensure!(
            f32::largest_magnitude(&weights) <= HEADROOM * HEADROOM * HEADROOM && reach > 0.0,
            "the codebook's values are out of range"
        );
        Ok(Self { grid, space: Space { frame, metric, columns, largest_magnitude, reach }, weights })
    }

    /// All that the codebook consists of, for storing it.
    pub fn parts(&self) -> CodebookParts {
        let Self { grid, space: Space { frame, largest_magnitude, reach, .. }, weights } = self.clone();
        CodebookParts { grid, frame, largest_magnitude, reach, weights }
    }

    /// The number of columns that a row has.
    pub fn columns(&self) -> usize {
        self.space.columns
    }

    /// A codebook that was trained before: `weights` has one unit a row, x fastest.
    pub fn new<T: Element>(grid: Grid, weights: ArrayView2<T>, metric: Metric) -> Result<Self> {
        Som::default().metric(metric).check()?;
        let matrix = Matrix::new(weights.view(), "the codebook")?;
        let centre: Vec<f64> = matrix.row(matrix.rows() / 2).iter().map(|&value| value.into()).collect();
        Self::placed(grid, Space::new(&centre, matrix.largest_magnitude(), metric)?, weights)
    }

    pub(crate) fn placed<T: Element>(grid: Grid, space: Space, weights: ArrayView2<T>) -> Result<Self> {
        let (found, wanted) = (weights.dim(), (grid.units(), space.columns));
        ensure!(
            found == wanted,
            "the weights are {found:?} and the grid {grid} needs {wanted:?}; give one row for each unit"
        );
        let (matrix, mut placed) = (Matrix::new(weights, "the codebook")?, vec![0.0; wanted.0 * wanted.1]);
        placed.chunks_exact_mut(space.columns).enumerate().for_each(|(unit, out)| space.place(matrix.row(unit), out));
        Ok(Self { grid, space, weights: placed })
    }

    pub(crate) fn normalised(grid: Grid, space: Space, mut weights: Vec<f32>) -> Self {
        space.normalise(&mut weights);
        Self { grid, space, weights }
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub(crate) fn unit(&self, unit: usize) -> &[f32] {
        &self.weights[unit * self.space.columns..][..self.space.columns]
    }

    /// One unit a row, x fastest, in the input's units.
    pub fn weights(&self) -> Array2<f64> {
        let values = (0..self.grid.units()).flat_map(|unit| self.space.restore(self.unit(unit))).collect();
        Array2::from_shape_vec((self.grid.units(), self.space.columns), values).expect("a row for each unit")
    }

    /// Each unit's mean distance to its adjacent units: low inside a cluster, high between two.
    pub fn u_matrix(&self) -> Vec<f32> {
        let height = |unit: usize| {
            let sum_to =
                |other: usize| vectorized!(simd => Norm::Squared.between(simd, self.unit(unit), [self.unit(other)])[0]);
            let neighbours = self.grid.neighbours(unit);
            let total: f64 = neighbours.iter().map(|&other| f64::from(self.space.distance(sum_to(other)))).sum();
            (total / neighbours.len().max(1) as f64) as f32
        };
        (0..self.grid.units()).into_par_iter().map(height).collect()
    }

    /// Finds each row's best unit. A row's result does not depend on the rows beside it.
    pub fn place<T: Element>(&self, rows: ArrayView2<T>, watcher: &Watcher) -> Result<Placement> {
        watcher.stage("placing rows", rows.nrows());
        Placement::new(self, &self.space.admit(rows)?, watcher)
    }

    /// Each unit's cluster, by Ward's method with the units weighted by their `hits`.
    ///
    /// Clusters are numbered from 0, from the most hits down. A unit without hits joins the nearest unit that has some.
    pub fn clusters(&self, hits: &[usize], count: usize, watcher: &Watcher) -> Result<Vec<u32>> {
        let (units, held) = (self.grid.units(), hits.iter().filter(|&&hits| hits > 0).count());
        ensure!(hits.len() == units, "there are {} hit counts for {units} units; give one for each", hits.len());
        ensure!(
            (1..=held).contains(&count),
            "{count} clusters were asked for and {held} units hold rows; ask for 1 to {held}"
        );
        ward::clusters(self, hits, count, watcher)
    }
}
