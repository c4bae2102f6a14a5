//! t-SNE, and its ancestors SNE and symmetric SNE.
//!
//! ```
//! use ndarray::Array2;
//! use planiform_tsne::Tsne;
//!
//! let rows = Array2::from_shape_fn((200, 5), |(row, column)| ((row * (column + 3)) % 17 + row / 100 * 50) as f32);
//!
//! // In one call:
//! let map = Tsne::default().perplexity(20.0).fit(rows.view())?;
//! assert_eq!(map.layout.dim(), (200, 2));
//!
//! // Or stage by stage:
//! let graph = planiform_knn::graph(rows.view(), 60, &Default::default())?;
//! let affinities = planiform_affinity::perplexity(graph, 20.0)?;
//! let mut run = Tsne::default().start(&affinities, (&map.layout * 1e-5).view())?;
//! run.advance(50)?;
//! let early = run.loss();
//! assert!(run.finish()?.loss < early);
//! # Ok::<(), planiform_core::Error>(())
//! ```

mod divergence;
mod fit;
mod objective;
mod schedule;
mod settings;
mod stop;

pub use objective::Divergence;
pub use planiform_eigen::Init;
pub use planiform_gradient::{Engine, Map, Run};
pub use schedule::FAST_RATE;
pub use settings::{Rule, Tsne, Variant};
