//! The k-nearest-neighbour graph of a table's rows.
//!
//! Three searches stand behind [`graph`]: a kd-tree for few columns, a tiled exact search, and an approximate one
//! that measures its own recall on a sample and widens until it reaches [`MIN_RECALL`]. In all of them the distances
//! are those of the caller's columns. [`from_distances`] and [`from_lists`] take the place of a search. A
//! [`Locator`] finds the neighbours of other rows among a table's.
//!
//! ```
//! use ndarray::array;
//! use planiform_knn::Search;
//!
//! let rows = array![[0.0_f32, 0.0], [3.0, 4.0], [0.0, 1.0]];
//! let graph = planiform_knn::graph(rows.view(), 2, &Search::default())?;
//! assert_eq!(graph.to_rows()?.row(0), (&[2, 1][..], &[1.0, 5.0][..]));
//! # Ok::<(), planiform_core::Error>(())
//! ```

mod all_pairs;
mod bytes;
mod cells;
mod copies;
mod given;
mod index;
mod kdtree;
mod kmeans;
mod locator;
mod points;
mod probe;
mod recall;
mod ruler;
mod search;
mod settings;
mod shortlist;
mod sieve;
mod tiles;

pub use given::{from_distances, from_lists, nearest_columns};
pub use locator::{Locator, LocatorParts, Nearby};
pub use planiform_core::{Graph, Metric};
pub use recall::MIN_RECALL;
pub use ruler::Ruler;
pub use search::{Algorithm, Search, check_available, check_count, default_share, graph, graph_of};
