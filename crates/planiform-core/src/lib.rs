//! The base layer of planiform: checked matrices, sparse rows, seeded streams, repeatable parallel sums, vector
//! kernels, and progress.
//!
//! ```
//! use ndarray::array;
//! use planiform_core::{Matrix, Workers, parallel};
//!
//! let rows = array![[1.0_f32, 2.0], [3.0, 4.0]];
//! let matrix = Matrix::new(rows.view(), "the input")?;
//! let total = Workers::default().threads(2).run(|| {
//!     parallel::sum(matrix.rows(), 1, |rows| rows.map(|row| f64::from(matrix.row(row)[0])).sum())
//! })?;
//! assert_eq!(total, 4.0);
//! # Ok::<(), planiform_core::Error>(())
//! ```

mod blocks;
mod checkpoint;
mod error;
mod features;
mod frame;
mod graph;
mod grid;
mod input;
mod limits;
pub mod math;
mod matrix;
pub mod memory;
mod metric;
mod order;
pub mod parallel;
mod progress;
pub mod random;
mod settings;
pub mod simd;
mod sparse;
mod texts;
pub mod tile;
mod workers;

pub use blocks::{Blocks, InMemory, TakeBlock, VIEW_BLOCK_ROWS, gather_rows};
pub use checkpoint::{Checkpoint, Fingerprint, Record};
pub use error::{Error, Result, ensure_positive};
pub use features::{Features, Numbers, Origin, SparseMatrix};
pub use frame::{Frame, HEADROOM};
pub use graph::Graph;
pub use grid::{Grid, Lattice};
pub use input::{Input, Table};
pub use limits::{MAX_DIMS, check_dims, check_narrowing, check_square};
pub use matrix::{Element, MAX_ROWS, Matrix};
pub use metric::Metric;
pub use order::RowOrder;
pub use progress::{Progress, Watcher};
pub use sparse::SparseRows;
pub use texts::Texts;
pub use workers::Workers;
