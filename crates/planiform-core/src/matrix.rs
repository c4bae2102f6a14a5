//! A caller's rows, checked once.

use std::borrow::Cow;

use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::{Error, Result, ensure};

/// The most rows that any stage takes: row ids are 32 bits wide.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// A number type that input may come in. An `f64` is centred before it is narrowed, so an offset costs no digits.
pub trait Element: Copy + Send + Sync + Into<f64> + 'static {
    /// The largest magnitude among `values`; not finite if any of them is not.
    fn largest_magnitude(values: &[Self]) -> f64;

    /// The value of this type that is nearest to `value`.
    fn nearest(value: f64) -> Self;
}

// Magnitudes order as their bit patterns do, with NaN above infinity, and an integer maximum vectorises.
impl Element for f32 {
    fn largest_magnitude(values: &[Self]) -> f64 {
        let bits = crate::vectorized!(_ => values.iter().fold(0, |most, value| value.abs().to_bits().max(most)));
        Self::from_bits(bits).into()
    }

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as Self
    }
}

impl Element for f64 {
    fn largest_magnitude(values: &[Self]) -> f64 {
        Self::from_bits(crate::vectorized!(_ => values.iter().fold(0, |most, value| value.abs().to_bits().max(most))))
    }

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// At least one row of at least one finite number, stored row after row.
#[derive(Debug)]
pub struct Matrix<'a, T: Element> {
    values: Cow<'a, [T]>,
    columns: usize,
    largest_magnitude: f64,
    has_gaps: bool,
}

impl<'a, T: Element> Matrix<'a, T> {
    /// Checks `view`, which messages call `what`. It is copied only if it is not in row-major order.
    pub fn new(view: ArrayView2<'a, T>, what: &'static str) -> Result<Self> {
        Self::checked(view, what, f64::is_finite)
    }

    /// As [`new`](Self::new), but a NaN is let through as a missing cell.
    pub fn with_gaps(view: ArrayView2<'a, T>, what: &'static str) -> Result<Self> {
        Self::checked(view, what, |value| !value.is_infinite())
    }

    fn checked(view: ArrayView2<'a, T>, what: &'static str, is_allowed: impl Fn(f64) -> bool) -> Result<Self> {
        let (rows, columns) = view.dim();
        ensure!(rows > 0 && columns > 0, "{what} has {rows} rows and {columns} columns; it needs at least one of each");
        ensure!(rows <= MAX_ROWS, "{what} has {rows} rows; the limit is {MAX_ROWS}, so take a sample");
        let values = view.to_slice().map_or_else(|| Cow::Owned(view.iter().copied().collect()), Cow::Borrowed);
        let chunks = values.par_chunks(1 << 16);
        let mut largest_magnitude = chunks.map(T::largest_magnitude).max_by(f64::total_cmp).unwrap_or(0.0);
        let has_gaps = !largest_magnitude.is_finite();
        if has_gaps && let Some(at) = values.iter().position(|&value| !is_allowed(value.into())) {
            return Err(Error::NotFinite {
                what,
                value: values[at].into(),
                row: at / columns + 1,
                column: at % columns + 1,
            });
        }
        if has_gaps {
            largest_magnitude = values.par_iter().map(|&value| value.into().abs()).reduce(|| 0.0, f64::max);
        }
        Ok(Self { values, columns, largest_magnitude, has_gaps })
    }

    /// Whether any cell is missing, which only [`with_gaps`](Self::with_gaps) allows.
    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// Consecutive rows, end to end.
    pub fn span(&self, rows: std::ops::Range<usize>) -> &[T] {
        &self.values[rows.start * self.columns..rows.end * self.columns]
    }

    /// The largest magnitude of any value.
    pub fn largest_magnitude(&self) -> f64 {
        self.largest_magnitude
    }

    /// A power of two that brings the largest magnitude to between 1 and 2. Multiplying by it rounds nothing.
    pub fn unit_scale(&self) -> f64 {
        if self.largest_magnitude == 0.0 {
            return 1.0;
        }
        (-self.largest_magnitude.log2().floor()).clamp(-1000.0, 960.0).exp2()
    }
}
