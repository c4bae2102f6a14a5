//! An array as rows: its first axis counts them, and the others are flattened.

use std::ops::Range;

use ndarray::Array2;
use planiform_core::memory::zeroed;
use planiform_core::{Numbers, Origin};

use super::Array;
use super::element::Value;
use crate::error::Problem;
use crate::matrix::Matrix;
use crate::options::Request;
use crate::source::{Extent, Kind, Source};

/// Reads .npy or IDX.
pub(crate) fn read(source: Source, request: Request) -> Result<Matrix, Problem> {
    let format = if source.kind == Kind::Npy { ".npy" } else { "IDX" };
    Array::open(source)?.into_matrix(format, request)
}

impl Array<'_> {
    pub(crate) fn into_matrix(mut self, format: &'static str, request: Request) -> Result<Matrix, Problem> {
        if self.header.shape.is_empty() || self.count() == 0 {
            let shape = self.header.shape;
            return Err(Problem::Unusable(format!(
                "its shape is {shape:?}; at least one row and one column are needed"
            )));
        }
        if !self.header.fortran_order && request.only.is_none() && request.most_rows < self.header.shape[0] {
            (self.header.shape[0], self.is_last) = (request.most_rows.max(1), false);
        }
        let (total, width) = (self.header.shape[0], self.count() / self.header.shape[0]);
        // Columns that are stored one after another can be cut only where it is possible to seek.
        let is_stuck = self.is_by_column() && !matches!(self.source.extent, Extent::File { .. });
        let (step, mut first) = (if is_stuck { total } else { request.block_rows(width) }, 0_usize);
        let wanted = if request.only.is_some() || is_stuck { total } else { total.min(request.most_rows.max(1)) };
        loop {
            let rows = first..wanted.min(first.saturating_add(step));
            first = rows.end;
            let (numbers, missing) = if self.header.element.fits_f32() {
                self.rows(rows, request).map(|(rows, missing)| (Numbers::F32(rows), missing))?
            } else {
                self.rows(rows, request).map(|(rows, missing)| (Numbers::F64(rows), missing))?
            };
            let block = Matrix::with_gaps(format, numbers, Origin::Array, missing);
            if first == wanted {
                return Ok(block);
            }
            request.spill(block.into_table(request)?)?;
        }
    }

    /// The next `rows`, and how many values they miss.
    fn rows<T: Value + Into<f64>>(
        &mut self,
        rows: Range<usize>,
        request: Request,
    ) -> Result<(Array2<T>, usize), Problem> {
        let width = self.count() / self.header.shape[0];
        request.admit_shape(rows.len(), width, size_of::<T>() * if self.header.fortran_order { 2 } else { 1 })?;
        let mut values = zeroed(rows.len() * width);
        let is_finite = self.fill(rows.start, &mut values)?;
        let missing = if is_finite { 0 } else { count_gaps(&values, rows.start, width, request)? };
        Ok((Array2::from_shape_vec((rows.len(), width), values).expect("the rows are whole"), missing))
    }
}

/// Counts the NaNs in rows of `width` where they are allowed, and refuses any other value that is not finite.
pub(crate) fn count_gaps<T: Copy + Into<f64>>(
    values: &[T],
    first_row: usize,
    width: usize,
    request: Request,
) -> Result<usize, Problem> {
    let mut gaps = 0;
    for (at, value) in values.iter().map(|&value| value.into()).enumerate().filter(|(_, value)| !value.is_finite()) {
        if !(value.is_nan() && request.gaps_in_arrays) {
            return Err(Problem::not_finite(value, first_row + at / width, at % width));
        }
        gaps += 1;
    }
    Ok(gaps)
}
