//! Principal components of rows that are never all in one place.

use faer::Mat;
use ndarray::ArrayView2;
use planiform_core::{Element, Frame, Matrix, Result, Watcher, ensure};

use crate::centred::Centred;
use crate::pca::{DIRECT_COLUMNS, MAX_ROUNDS};
use crate::solve::{self, Iteration};
use crate::{Axes, Pca};

/// All that a PCA needs to know of some rows. Its size depends on their columns alone; the default is of no rows.
///
/// ```
/// use ndarray::{Array2, Axis};
/// use planiform_eigen::{Pca, Scatter};
///
/// let rows = Array2::from_shape_fn((1000, 3), |(row, column)| (row * (column + 1)) as f32);
/// let (pca, mut scatter) = (Pca::default().dims(1), Scatter::default());
/// for block in rows.axis_chunks_iter(Axis(0), 300) {
///     scatter.merge(&pca.scatter(block)?)?;
/// }
/// assert!(pca.fit_scatter(&scatter)?.variance_shares()[0] > 0.999);
/// # Ok::<(), planiform_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scatter {
    rows: usize,
    largest_magnitude: f64,
    mean: Vec<f64>,
    /// Sums of products about the mean: the lower triangle, column after column.
    lower: Vec<f64>,
}

impl Scatter {
    /// The most memory that summing and decomposing rows of `columns` values takes, beside the rows.
    pub fn peak_bytes(columns: usize) -> u64 {
        (columns as u64).saturating_pow(2).saturating_mul(48)
    }

    /// Takes in other rows. Merge in a fixed order for repeatable bytes.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.rows == 0 {
            self.clone_from(other);
        } else if other.rows > 0 {
            let (columns, others) = (self.mean.len(), other.mean.len());
            ensure!(columns == others, "a block has {others} columns and those before it have {columns}");
            // Each part is summed about its own mean, so neither an offset nor sorted rows cost any digits.
            let share = other.rows as f64 / (self.rows + other.rows) as f64;
            let gaps: Vec<f64> = other.mean.iter().zip(&self.mean).map(|(other, own)| other - own).collect();
            for ((own, other), (row, column)) in self.lower.iter_mut().zip(&other.lower).zip(triangle(columns)) {
                *own += other + self.rows as f64 * share * gaps[row] * gaps[column];
            }
            self.mean.iter_mut().zip(gaps).for_each(|(mean, gap)| *mean += share * gap);
            self.rows += other.rows;
            self.largest_magnitude = self.largest_magnitude.max(other.largest_magnitude);
        }
        Ok(())
    }

    /// Everything as one list, which can be sent to another process.
    pub fn to_values(&self) -> Vec<f64> {
        [&[self.rows as f64, self.mean.len() as f64, self.largest_magnitude], &self.mean[..], &self.lower].concat()
    }

    /// The reverse of [`to_values`](Self::to_values).
    pub fn from_values(values: &[f64]) -> Result<Self> {
        let (&[rows, columns, largest_magnitude], rest) = values.split_first_chunk().unwrap_or((&[f64::NAN; 3], &[]));
        ensure!(
            columns >= 0.0 && columns.fract() == 0.0 && columns * (columns + 3.0) == 2.0 * rest.len() as f64,
            "these {} values are not the sums of a PCA",
            values.len()
        );
        let (mean, lower) = rest.split_at(columns as usize);
        Ok(Self { rows: rows as usize, largest_magnitude, mean: mean.to_vec(), lower: lower.to_vec() })
    }
}

/// The row and column of each entry of a lower triangle.
fn triangle(order: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..order).flat_map(move |column| (column..order).map(move |row| (row, column)))
}

impl Pca {
    /// Sums one block of rows.
    pub fn scatter<T: Element>(&self, rows: ArrayView2<T>) -> Result<Scatter> {
        if rows.nrows() == 0 {
            return Ok(Scatter::default());
        }
        let matrix = Matrix::new(rows.view(), "the input")?;
        let (frame, quiet) = (Frame::of(&matrix, self.metric), Watcher::default());
        let (centred, _) = Centred::new(&matrix, &frame, None, &quiet)?;
        let (products, unit) = (centred.scatter()?, frame.unit());
        Ok(Scatter {
            rows: matrix.rows(),
            largest_magnitude: matrix.largest_magnitude(),
            mean: frame.restore(&centred.mean),
            lower: triangle(matrix.columns()).map(|at| products[at] * unit * unit).collect(),
        })
    }

    /// The axes of the rows that were summed, under the same metric. They are those of [`fit`](Self::fit), within
    /// rounding.
    pub fn fit_scatter(&self, scatter: &Scatter) -> Result<Axes> {
        let (rows, columns, largest) = (scatter.rows, scatter.mean.len(), scatter.largest_magnitude);
        ensure!(rows > 0 && columns > 0, "the input has no rows; it needs at least one");
        ensure!(
            scatter.lower.iter().all(|sum| sum.is_finite()),
            "values of {largest:e} cannot be squared; rescale the input"
        );
        let (count, width) = self.count_and_width(rows, columns)?;
        let frame = Frame::around(&scatter.mean, largest.max(1e-150), self.metric);
        let (mut whole, unit) = (Mat::zeros(columns, columns), frame.unit());
        for (sum, (row, column)) in scatter.lower.iter().zip(triangle(columns)) {
            whole[(row, column)] = sum / unit / unit;
            whole[(column, row)] = sum / unit / unit;
        }
        let eigen = if columns <= DIRECT_COLUMNS || 2 * width > columns {
            solve::direct(&whole, count)?
        } else {
            let rounds = self.rounds.unwrap_or(MAX_ROUNDS).max(1);
            Iteration { order: columns, width, rounds, seed: self.seed }.solve(count, |axes| {
                self.watcher.done(0)?;
                Ok(&whole * Mat::from_fn(columns, width, |row, axis| f64::from(axes[(row, axis)])))
            })?
        };
        // Only an angular frame is not centred on the mean.
        let mean = scatter.mean.iter().map(|&mean| if self.metric.is_angular() { mean as f32 } else { 0.0 });
        Ok(self.axes(frame, mean.collect(), eigen, (0..columns).map(|column| whole[(column, column)]).sum(), rows))
    }
}
