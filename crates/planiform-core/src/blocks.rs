//! Rows that need not all be in memory.

use ndarray::ArrayView2;

use crate::Result;

/// Takes a block of rows, and the number of its first.
pub type TakeBlock<'a, T> = dyn FnMut(usize, ArrayView2<T>) -> Result<()> + Send + 'a;

/// Rows that can be gone through again and again, a block at a time.
pub trait Blocks<T> {
    /// The rows and columns of all blocks together.
    fn dim(&self) -> (usize, usize);

    /// Hands every block to `take`, first to last. No block is empty, and every pass gives the same rows.
    fn pass(&mut self, take: &mut TakeBlock<T>) -> Result<()>;
}
