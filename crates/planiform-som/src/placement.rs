//! Where rows fall on a map, and how well it fits them.

use ndarray::Array2;
use planiform_core::{Element, Grid, Matrix, Result, Watcher, ensure, memory, parallel};
use rayon::prelude::*;

use crate::codebook::Codebook;
use crate::search::{NO_UNIT, Scratch, Search};

/// Each row's best unit and its distance to it. A row whose cells are all missing has neither.
#[derive(Debug, Clone)]
pub struct Placement {
    grid: Grid,
    units: Vec<u32>,
    distances: Vec<f32>,
    tally: Tally,
}

#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    placed: usize,
    distance: f64,
    /// Rows whose two best units are not adjacent.
    torn: usize,
}

impl Tally {
    fn plus(self, other: &Self) -> Self {
        Self {
            placed: self.placed + other.placed,
            distance: self.distance + other.distance,
            torn: self.torn + other.torn,
        }
    }
}

impl Placement {
    /// The placement of no rows.
    pub fn empty(grid: Grid) -> Self {
        Self { grid, units: Vec::new(), distances: Vec::new(), tally: Tally::default() }
    }

    /// Takes in the placement of the rows that follow.
    pub fn append(&mut self, next: &Self) -> Result<()> {
        ensure!(self.grid == next.grid, "rows on a grid of {} cannot join those on {}", next.grid, self.grid);
        self.units.extend_from_slice(&next.units);
        self.distances.extend_from_slice(&next.distances);
        self.tally = self.tally.plus(&next.tally);
        Ok(())
    }

    pub(crate) fn new<T: Element>(codebook: &Codebook, matrix: &Matrix<T>, watcher: &Watcher) -> Result<Self> {
        let (grid, space) = (codebook.grid, &codebook.space);
        let search = Search::new(&codebook.weights, space)?;
        let (mut units, mut distances) = (memory::zeroed(matrix.rows()), memory::zeroed(matrix.rows()));
        let size = search.block_rows();
        let blocks =
            parallel::chunks(matrix.rows(), size).zip(units.par_chunks_mut(size)).zip(distances.par_chunks_mut(size));
        let tallies = blocks.map_init(Scratch::default, |scratch, ((rows, units), distances)| {
            let mut tally = Tally::default();
            for ((found, unit), distance) in
                search.two_best(matrix, rows, scratch).iter().zip(&mut *units).zip(distances)
            {
                let [best, second] = found.units();
                (*unit, *distance) = (best, if best == NO_UNIT { f32::NAN } else { space.distance(found.sum()) });
                if best != NO_UNIT {
                    tally.placed += 1;
                    tally.distance += f64::from(*distance);
                    tally.torn += usize::from(second != NO_UNIT && !grid.are_adjacent(best as usize, second as usize));
                }
            }
            watcher.done(units.len()).map(|()| tally)
        });
        let tally = tallies.collect::<Result<Vec<_>>>()?.iter().fold(Tally::default(), Tally::plus);
        Ok(Self { grid, units, distances, tally })
    }

    /// The best unit of one row.
    pub fn unit(&self, row: usize) -> Option<usize> {
        Some(self.units[row]).filter(|&unit| unit != NO_UNIT).map(|unit| unit as usize)
    }

    /// The best unit of each row.
    pub fn units(&self) -> impl ExactSizeIterator<Item = Option<usize>> + Clone {
        (0..self.units.len()).map(|row| self.unit(row))
    }

    /// The column, row and layer of each row's best unit, as far as the grid has them; NaN where there is none.
    pub fn positions(&self) -> Array2<f32> {
        table(&self.grid, None, self.units.len(), |row| Some((self.unit(row)?, [])))
    }

    /// Those positions, then each row's distance, then its cluster if the units have `clusters`.
    pub fn table(&self, clusters: Option<&[u32]>) -> Array2<f32> {
        table(&self.grid, clusters, self.units.len(), |row| Some((self.unit(row)?, [self.distances[row]])))
    }

    /// Each row's distance to its best unit, which serves as an anomaly score; NaN where there is none.
    pub fn distances(&self) -> &[f32] {
        &self.distances
    }

    /// How many rows each unit is the best unit of.
    pub fn hits(&self) -> Vec<usize> {
        let mut hits = vec![0; self.grid.units()];
        self.units().flatten().for_each(|unit| hits[unit] += 1);
        hits
    }

    /// The mean distance from a row to its best unit.
    pub fn quantisation_error(&self) -> f64 {
        self.tally.distance / self.tally.placed.max(1) as f64
    }

    /// The share of rows whose two best units are not adjacent.
    pub fn topographic_error(&self) -> f64 {
        self.tally.torn as f64 / self.tally.placed.max(1) as f64
    }
}

/// Lines of a unit's place on the grid, some values, and the unit's cluster; or of NaN, where `line` gives no unit.
pub(crate) fn table<const VALUES: usize>(
    grid: &Grid,
    clusters: Option<&[u32]>,
    lines: usize,
    line: impl Fn(usize) -> Option<(usize, [f32; VALUES])> + Sync,
) -> Array2<f32> {
    let (dims, width) = (grid.dims(), grid.dims() + VALUES + usize::from(clusters.is_some()));
    let mut table = memory::zeroed(lines * width);
    table.par_chunks_mut(width).enumerate().for_each(|(index, out)| {
        let Some((unit, values)) = line(index) else { return out.fill(f32::NAN) };
        out.iter_mut().zip(&grid.cell(unit)[..dims]).for_each(|(out, &place)| *out = place as f32);
        out[dims..][..VALUES].copy_from_slice(&values);
        if let Some(clusters) = clusters {
            out[width - 1] = clusters[unit] as f32;
        }
    });
    Array2::from_shape_vec((lines, width), table).expect("whole lines")
}
