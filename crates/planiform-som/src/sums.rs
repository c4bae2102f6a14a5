//! All that a batch epoch needs to know of its rows: for each unit, their number and their sum.

use planiform_core::{Element, Matrix, Result, ensure, memory, vectorized};
use rayon::prelude::*;

use crate::space::Space;

/// The rows of an epoch, summed by their best unit. Its size does not depend on their number.
#[derive(Debug, Clone)]
pub struct Sums {
    pub(crate) columns: usize,
    pub(crate) hits: Vec<f64>,
    /// Unit after unit.
    pub(crate) totals: Vec<f64>,
    /// How many cells each total lacks; empty while none does.
    pub(crate) gaps: Vec<f64>,
}

impl Sums {
    pub(crate) fn new(units: usize, columns: usize) -> Self {
        Self { columns, hits: vec![0.0; units], totals: memory::zeroed(units * columns), gaps: Vec::new() }
    }

    /// Takes in the sums of other rows of the same epoch. Merge in a fixed order for repeatable bytes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        other.check_shape(self.hits.len(), self.columns)?;
        self.gaps.resize(self.gaps.len().max(other.gaps.len()), 0.0);
        for (own, other) in
            [(&mut self.hits, &other.hits), (&mut self.totals, &other.totals), (&mut self.gaps, &other.gaps)]
        {
            own.iter_mut().zip(other).for_each(|(own, other)| *own += other);
        }
        Ok(())
    }

    /// Everything as one list, which can be sent to another process.
    pub fn to_values(&self) -> Vec<f64> {
        [&[self.hits.len() as f64, self.columns as f64], &self.hits[..], &self.totals, &self.gaps].concat()
    }

    /// The reverse of [`to_values`](Self::to_values).
    pub fn from_values(values: &[f64]) -> Result<Self> {
        let (shape, rest) = values.split_first_chunk().unwrap_or((&[0.0; 2], &[]));
        let [units, columns] = shape.map(|count| count as u32 as usize);
        let cells = units.saturating_mul(columns);
        ensure!(
            cells > 0 && cells <= rest.len() && [units + cells, units + 2 * cells].contains(&rest.len()),
            "these {} values are not the sums of a self-organizing map",
            values.len()
        );
        let (hits, (totals, gaps)) = (&rest[..units], rest[units..].split_at(cells));
        Ok(Self { columns, hits: hits.to_vec(), totals: totals.to_vec(), gaps: gaps.to_vec() })
    }

    pub(crate) fn check_shape(&self, units: usize, columns: usize) -> Result<()> {
        let (own, wanted) = ((self.hits.len(), self.columns), (units, columns));
        ensure!(
            own == wanted,
            "the sums are of {own:?} units and columns, not {wanted:?}; take them from the same run"
        );
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        [&mut self.hits, &mut self.totals, &mut self.gaps].into_iter().for_each(|values| values.fill(0.0));
    }

    /// Adds the rows from `first` on to their `winners`.
    ///
    /// Each thread owns some of the units and adds their rows first to last, so the sums are those of a plain loop.
    pub(crate) fn add<T: Element>(&mut self, space: &Space, matrix: &Matrix<T>, first: usize, winners: &[u32]) {
        const STRETCH: usize = 1024;
        let (columns, has_gaps) = (self.columns, matrix.has_gaps());
        if has_gaps {
            self.gaps.resize(self.totals.len(), 0.0);
        }
        let share = self.hits.len().div_ceil(rayon::current_num_threads());
        let mut gaps: Vec<&mut [f64]> = self.gaps.chunks_mut(share * columns).collect();
        gaps.resize_with(self.hits.len().div_ceil(share), Default::default);
        let parts = self.hits.par_chunks_mut(share).zip(self.totals.par_chunks_mut(share * columns)).zip(gaps);
        parts.enumerate().for_each(|(part, ((hits, totals), gaps))| {
            let (mut placed, mut owned) = (vec![0.0; columns], [(0, 0); STRETCH]);
            for (first, winners) in (first..).step_by(STRETCH).zip(winners.chunks(STRETCH)) {
                // Without a branch, which could not be predicted.
                let mut count = 0;
                for (row, &winner) in (first..).zip(winners) {
                    let unit = (winner as usize).wrapping_sub(part * share);
                    owned[count] = (row, unit);
                    count += usize::from(unit < hits.len());
                }
                vectorized!(_ => for &(row, unit) in &owned[..count] {
                    space.place(matrix.row(row), &mut placed);
                    space.draw_in(&mut placed);
                    if has_gaps {
                        for (gap, value) in gaps[unit * columns..][..columns].iter_mut().zip(&mut placed) {
                            *gap += f64::from(value.is_nan());
                            *value = if value.is_nan() { 0.0 } else { *value };
                        }
                    }
                    hits[unit] += 1.0;
                    totals[unit * columns..][..columns].iter_mut().zip(&placed).for_each(|(total, &value)| *total += f64::from(value));
                });
            }
        });
    }
}
