//! Self-organizing maps, with the U-matrix, hit counts and clusters. A NaN in a row is a missing cell.
//!
//! ```
//! use ndarray::Array2;
//! use planiform_som::Som;
//!
//! let rows = Array2::from_shape_fn((200, 3), |(row, column)| (row / 100 * 50 + row * (column + 1) % 7) as f32);
//! let map = Som::default().sides(vec![6, 4]).clusters(2).fit(rows.view())?;
//! assert_eq!(map.codebook.weights().dim(), (24, 3));
//! assert_eq!(map.placement.hits().iter().sum::<usize>(), 200);
//! assert_ne!(map.cluster_of_row(0), map.cluster_of_row(199));
//! # Ok::<(), planiform_core::Error>(())
//! ```
//!
//! Rows that do not fit in memory, or that lie on several machines, go through [`Som::fit_blocks`] or a [`Run`]
//! a block at a time.

mod blocks;
mod codebook;
mod fit;
mod online;
mod placement;
mod run;
mod search;
mod settings;
mod smooth;
mod space;
mod start;
mod sums;
mod ward;

pub use codebook::{Codebook, CodebookParts};
pub use fit::Map;
pub use placement::Placement;
pub use planiform_core::{Grid, Lattice};
pub use run::Run;
pub use settings::{Init, Neighbourhood, Rule, Som};
pub use sums::Sums;
