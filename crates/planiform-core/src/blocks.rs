//! Rows that need not all be in memory.

use ndarray::{Array2, ArrayView2, Axis};

use crate::Result;

/// The rows in a block of an array.
pub const VIEW_BLOCK_ROWS: usize = 1 << 16;

/// Takes a block of rows, and the number of its first.
pub type TakeBlock<'a, T> = dyn FnMut(usize, ArrayView2<T>) -> Result<()> + Send + 'a;

/// Rows that can be gone through again and again, a block at a time.
pub trait Blocks<T> {
    /// The rows and columns of all blocks together.
    fn dim(&self) -> (usize, usize);

    /// Hands every block to `take`, first to last. No block is empty, and every pass gives the same rows.
    fn pass(&mut self, take: &mut TakeBlock<T>) -> Result<()>;
}

/// An array as [`Blocks`].
#[derive(Debug, Clone, Copy)]
pub struct InMemory<'a, T>(pub ArrayView2<'a, T>);

impl<T> Blocks<T> for InMemory<'_, T> {
    fn dim(&self) -> (usize, usize) {
        self.0.dim()
    }

    fn pass(&mut self, take: &mut TakeBlock<T>) -> Result<()> {
        let mut blocks = (0..).step_by(VIEW_BLOCK_ROWS).zip(self.0.axis_chunks_iter(Axis(0), VIEW_BLOCK_ROWS));
        blocks.try_for_each(|(first, block)| take(first, block))
    }
}

/// The rows whose numbers are `chosen`, which must rise, from one pass in which `visit` sees every block.
pub fn gather_rows<T: Copy + Send>(
    blocks: &mut impl Blocks<T>,
    chosen: &[usize],
    mut visit: impl FnMut(ArrayView2<T>) -> Result<()> + Send,
) -> Result<Array2<T>> {
    let shape = (chosen.len(), blocks.dim().1);
    let mut values = Vec::with_capacity(shape.0 * shape.1);
    blocks.pass(&mut |first, block| {
        let before = |row: usize| chosen.partition_point(|&number| number < row);
        for number in &chosen[before(first)..before(first + block.nrows())] {
            values.extend(block.row(number - first).iter().copied());
        }
        visit(block)
    })?;
    Ok(Array2::from_shape_vec(shape, values).expect("every row was passed"))
}
