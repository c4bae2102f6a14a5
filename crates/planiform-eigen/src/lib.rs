//! Principal components, classical MDS, the spectral layout, and the layouts that maps start from.
//!
//! ```
//! use ndarray::array;
//! use planiform_eigen::Pca;
//!
//! let rows = array![[1.0_f32, 1.0], [2.0, 2.0], [3.0, 3.0]];
//! let axes = Pca::default().dims(1).fit(rows.view())?;
//! assert!(axes.variance_shares()[0] > 0.999);
//! assert_eq!(axes.transform(rows.view())?.dim(), (3, 1));
//! # Ok::<(), planiform_core::Error>(())
//! ```

mod centred;
mod mds;
mod pca;
mod reduce;
mod scatter;
mod solve;
mod sparse;
mod spectral;
mod start;

pub use mds::{Coordinates, Mds};
pub use pca::{Axes, AxesParts, Pca};
pub use scatter::Scatter;
pub use start::{Init, Start, spread};
