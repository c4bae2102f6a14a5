//! Forces and steps for neighbour maps.
//!
//! A layout is a [`Field`]. [`Edges`] pull its points together, [`Repulsion`] pushes every pair apart (by a Barnes-Hut
//! tree, a mesh or the exact sum), a [`Ring`] or [`Partners`] push only some pairs, and a [`Stepper`] moves them. A
//! method states its forces as an [`Objective`], and a [`Run`] does the rest.
//!
//! ```
//! use ndarray::array;
//! use planiform_gradient::{Engine, Field, Kernel, Repulsion};
//!
//! let layout = Field::from_rows(array![[0.0, 0.0], [1.0, 0.0]].view(), &[0, 1]);
//! let mut push = Field::zeros(2, 2);
//! let mut repulsion = Repulsion::new(Engine::BarnesHut, 0.5, Kernel::CAUCHY, &layout)?;
//! let total = repulsion.push(&layout, &mut push);
//! assert!((total - 1.0).abs() < 1e-6); // each of the two ordered pairs weighs 1 / (1 + 1²)
//! assert!((push.get(1, 0) - 0.25).abs() < 1e-6);
//! # Ok::<(), planiform_core::Error>(())
//! ```

mod attraction;
mod edges;
mod exact;
mod field;
mod kernel;
mod mesh;
mod packed;
mod partners;
mod reactions;
mod repulsion;
mod ring;
mod run;
mod step;
mod strata;
mod tree;

pub use attraction::{Pull, separate};
pub use edges::{Edges, WINDOW, Window};
pub use exact::{MAX_EXACT_ROWS, push_by_row};
pub use field::{Field, Line, add_to_block};
pub use kernel::Kernel;
pub use packed::Packed;
pub use partners::Partners;
pub use planiform_core::{MAX_DIMS, check_dims};
pub use reactions::{Reaction, Reactions};
pub use repulsion::{DEFAULT_THETA, Engine, Repulsion};
pub use ring::Ring;
pub use run::{Map, Objective, Run};
pub use step::{Forces, Rule, Step, Stepper};
pub use strata::Strata;
