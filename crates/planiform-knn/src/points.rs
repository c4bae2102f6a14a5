//! The rows in the form that the kernels take.

use std::ops::Range;

use planiform_core::memory::Aligned;
use planiform_core::tile::{self, Norm};
use planiform_core::{Element, Frame, Matrix, Metric};
use rayon::prelude::*;

/// Squares of this can still be summed.
pub(crate) const FARTHEST: f32 = (1u64 << 48) as f32;

/// `f32` rows between which a [`Norm`] ranks pairs as the metric does.
pub(crate) struct Points {
    values: Aligned<f32>,
    pub(crate) columns: usize,
    pub(crate) norm: Norm,
}

impl Points {
    /// `len` rows, each written by `write(row, out)`.
    pub(crate) fn from_fn(len: usize, columns: usize, norm: Norm, write: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        let mut values = Aligned::zeroed(len * columns);
        values.par_chunks_mut(columns).with_min_len(256).enumerate().for_each(|(row, out)| write(row, out));
        Self { values, columns, norm }
    }

    /// The rows of `matrix`, placed in `frame`.
    pub(crate) fn prepare<T: Element>(matrix: &Matrix<T>, frame: &Frame, metric: Metric) -> Self {
        let is_void = |row: usize| !metric.has_direction(matrix.row(row));
        let widened = metric.is_angular() && (0..matrix.rows()).into_par_iter().any(is_void);
        let columns = matrix.columns() + usize::from(widened);
        Self::from_fn(matrix.rows(), columns, metric.norm(), |row, out| place(frame, matrix.row(row), out))
    }

    /// Some `rows` of `matrix`, in a form that does not depend on the others. Those far outside `frame` are drawn in.
    pub(crate) fn apart<T: Element>(matrix: &Matrix<T>, rows: Range<usize>, frame: &Frame) -> Self {
        let is_far = matrix.largest_magnitude() > 0.25 * f64::from(FARTHEST) * frame.unit();
        Self::from_fn(rows.len(), Self::columns_apart(frame), frame.metric().norm(), |row, out| {
            place(frame, matrix.row(rows.start + row), out);
            if is_far {
                out.iter_mut().for_each(|value| *value = value.clamp(-FARTHEST, FARTHEST));
            }
        })
    }

    /// The columns of the points that [`apart`](Self::apart) makes.
    pub(crate) fn columns_apart(frame: &Frame) -> usize {
        frame.columns() + usize::from(frame.metric().is_angular())
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    /// Becomes the listed `rows` of the matrix that it was prepared from. Placing them again saves a second buffer.
    pub(crate) fn reorder<T: Element>(&mut self, matrix: &Matrix<T>, frame: &Frame, rows: &[u32]) {
        self.values.truncate(rows.len() * self.columns);
        let outs = self.values.par_chunks_mut(self.columns).with_min_len(256);
        outs.zip(rows).for_each(|(out, &row)| place(frame, matrix.row(row as usize), out));
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.columns
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// A copy of the listed rows.
    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        Self::from_fn(rows.len(), self.columns, self.norm, |at, out| out.copy_from_slice(self.row(rows[at] as usize)))
    }

    /// The listed rows, laid out for the tile kernel.
    pub(crate) fn panels(&self, rows: impl ExactSizeIterator<Item = usize>) -> Aligned<f32> {
        let mut panels = Aligned::zeroed(tile::padded(rows.len()) * self.columns);
        tile::pack(rows.map(|row| self.row(row)), self.columns, &mut panels);
        panels
    }

    /// Calls `visit(index, line)` with the sums between the row `rows[index]` and every place in `panels`.
    pub(crate) fn measure(&self, rows: &[u32], panels: &[f32], mut visit: impl FnMut(usize, &mut [f32])) {
        let width = panels.len() / self.columns;
        let mut lines = Aligned::zeroed(tile::BATCH * width);
        for (number, batch) in rows.chunks(tile::BATCH).enumerate() {
            tile::distances(self.norm, tile::batch(batch, |&row| self.row(row as usize)), panels, &mut lines);
            for (index, line) in lines.chunks_exact_mut(width).take(batch.len()).enumerate() {
                visit(number * tile::BATCH + index, line);
            }
        }
    }
}

/// A row with no direction gets a column of its own. Left at the origin, it would be nearer to every row than most of
/// their true neighbours.
fn place<T: Element>(frame: &Frame, row: &[T], out: &mut [f32]) {
    let (out, spare) = out.split_at_mut(row.len());
    frame.place(row, out);
    if let [spare] = spare {
        *spare = f32::from(out.iter().all(|&value| value == 0.0));
    }
}
