//! A vector for each point: a layout, a force or a velocity.

use ndarray::{Array2, ArrayView2};
use planiform_core::memory::Aligned;
use planiform_core::simd::*;
use planiform_core::{MAX_DIMS, parallel, vectorized};
use rayon::prelude::*;

/// Blocks that a thread takes at once in a pass that does little with each.
pub(crate) const LIGHT_CHUNK: usize = 256;

/// One axis of 16 consecutive points.
pub type Line = [f32; LANES];

/// Evaluates an expression with a constant that is `dims` if that is 1, 2 or 3, and otherwise [`MAX_DIMS`].
/// Arrays of that length hold a point, and for the tuned sizes they live in registers.
#[macro_export]
macro_rules! with_capacity {
    ($dims:expr, $capacity:ident => $body:expr) => {
        match $dims {
            1 => {
                const $capacity: usize = 1;
                $body
            }
            2 => {
                const $capacity: usize = 2;
                $body
            }
            3 => {
                const $capacity: usize = 3;
                $body
            }
            _ => {
                const $capacity: usize = $crate::MAX_DIMS;
                $body
            }
        }
    };
}

/// `dims`, as a constant where [`with_capacity`] made one.
#[inline(always)]
pub(crate) fn within<const CAPACITY: usize>(dims: usize) -> usize {
    if CAPACITY < MAX_DIMS { CAPACITY } else { dims }
}

/// Stored in blocks of 16 points, axis after axis, so that a vector load takes one axis of a block. The lanes after
/// the last point hold finite values that mean nothing.
#[derive(Debug, Clone)]
pub struct Field {
    len: usize,
    dims: usize,
    values: Aligned<f32>,
}

impl Field {
    /// Zero vectors of `dims` axes for `len` points.
    ///
    /// # Panics
    /// If there is no point, or `dims` is not between 1 and [`MAX_DIMS`].
    pub fn zeros(len: usize, dims: usize) -> Self {
        assert!(len > 0 && (1..=MAX_DIMS).contains(&dims));
        Self { len, dims, values: Aligned::zeroed(len.next_multiple_of(LANES) * dims) }
    }

    /// The field whose point `i` is the row `order[i]` of `rows`.
    pub fn from_rows(rows: ArrayView2<f32>, order: &[u32]) -> Self {
        let mut field = Self::zeros(order.len(), rows.ncols());
        for (point, &row) in order.iter().enumerate() {
            (0..field.dims).for_each(|axis| field.set(point, axis, rows[(row as usize, axis)]));
        }
        field
    }

    /// The array whose row `i` is the point `points[i]`.
    pub fn to_rows(&self, points: &[u32]) -> Array2<f32> {
        Array2::from_shape_fn((points.len(), self.dims), |(row, axis)| self.get(points[row] as usize, axis))
    }

    /// The number of points.
    #[allow(clippy::len_without_is_empty, reason = "a field is never empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of axes.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// The number of axes, as a constant where [`with_capacity`] made one.
    #[inline(always)]
    pub fn dims_within<const CAPACITY: usize>(&self) -> usize {
        within::<CAPACITY>(self.dims)
    }

    /// One coordinate.
    #[inline(always)]
    pub fn get(&self, point: usize, axis: usize) -> f32 {
        self.lines()[point / LANES * self.dims + axis][point % LANES]
    }

    /// Changes one coordinate.
    #[inline(always)]
    pub fn set(&mut self, point: usize, axis: usize, value: f32) {
        let dims = self.dims;
        self.lines_mut()[point / LANES * dims + axis][point % LANES] = value;
    }

    #[inline(always)]
    pub(crate) fn lines(&self) -> &[Line] {
        self.values.as_chunks().0
    }

    #[inline(always)]
    pub(crate) fn lines_mut(&mut self) -> &mut [Line] {
        self.values.as_chunks_mut().0
    }

    /// The number of blocks of 16 points.
    pub(crate) fn blocks(&self) -> usize {
        self.len.div_ceil(LANES)
    }

    /// The number of points in a block.
    #[inline(always)]
    pub(crate) fn filled(&self, block: usize) -> usize {
        (self.len - block * LANES).min(LANES)
    }

    /// Loads a block's points into `axes`, which has a vector for each axis.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, block: usize, axes: &mut [f32x16<S>]) {
        let lines = &self.lines()[block * axes.len()..][..axes.len()];
        for axis in 0..axes.len() {
            axes[axis] = f32x16::load_array_ref(simd, &lines[axis]);
        }
    }

    /// The lines, in pieces of `blocks` blocks.
    pub(crate) fn pieces(&mut self, blocks: usize) -> rayon::slice::ChunksMut<'_, Line> {
        let dims = self.dims;
        self.lines_mut().par_chunks_mut(blocks * dims)
    }

    /// The lowest and the highest coordinate along each axis.
    pub fn bounds(&self) -> Vec<(f32, f32)> {
        let of_blocks = |blocks: std::ops::Range<usize>| -> Vec<(f32, f32)> {
            let along = |axis| {
                vectorized!(simd => {
                    let first = self.get(0, axis);
                    let (mut low, mut high) = (f32x16::splat(simd, first), f32x16::splat(simd, first));
                    for block in blocks.clone() {
                        let line = f32x16::load_array_ref(simd, &self.lines()[block * self.dims + axis]);
                        let line = keep_first(simd, self.filled(block), line, first);
                        (low, high) = (low.min(line), high.max(line));
                    }
                    (low.reduce_min(), high.reduce_max())
                })
            };
            (0..self.dims).map(along).collect()
        };
        let join = |a: Vec<(f32, f32)>, b| {
            a.into_iter().zip(b).map(|(a, b): (_, (f32, f32))| (a.0.min(b.0), a.1.max(b.1))).collect()
        };
        parallel::chunks(self.blocks(), 8 * LIGHT_CHUNK).map(of_blocks).reduce_with(join).unwrap_or_default()
    }

    /// The mean of the points.
    pub fn mean(&self) -> Vec<f32> {
        let sum = |axis| {
            parallel::sum(self.len, 1 << 15, |points| points.map(|point| f64::from(self.get(point, axis))).sum())
        };
        (0..self.dims).map(|axis| (sum(axis) / self.len as f64) as f32).collect()
    }

    /// Moves `origin` to zero, then stretches by `factor`.
    pub fn rebase(&mut self, origin: &[f32], factor: f32) {
        self.pieces(8 * LIGHT_CHUNK).for_each(|lines| {
            for (line, origin) in lines.iter_mut().zip(origin.iter().cycle()) {
                line.iter_mut().for_each(|value| *value = (*value - origin) * factor);
            }
        });
        let (dims, filled) = (self.dims, self.filled(self.blocks() - 1));
        self.lines_mut().iter_mut().rev().take(dims).for_each(|line| line[filled..].fill(0.0));
    }
}

/// Adds a vector to each of a block's lines.
#[inline(always)]
pub fn add_to_block<S: Simd>(lines: &mut [Line], axes: &[f32x16<S>]) {
    for (line, axis) in lines.iter_mut().zip(axes) {
        (f32x16::load_array_ref(axis.token(), line) + *axis).store_array(line);
    }
}
