//! Maps of high-dimensional data that people can read and trust.
//!
//! A [`Job`] checks that the work fits in memory, prepares the input, and runs a [`Method`] on it.
//!
//! ```
//! use ndarray::Array2;
//! use planiform::{Job, Tsne};
//!
//! let rows = Array2::from_shape_fn((300, 20), |(row, column)| ((row * (column + 1)) % 23 + row / 100 * 40) as f32);
//! let map = Job::default().pca(10).fit(&Tsne::default().perplexity(20.0), rows.view())?;
//! assert_eq!(map.layout.dim(), (300, 2));
//! # Ok::<(), planiform::Error>(())
//! ```

mod compare;
mod fingerprint;
mod in_blocks;
mod job;
mod mds;
mod memory;
mod method;
mod model;
mod prepare;
mod review;
mod route;
mod self_organizing;

pub use compare::{Candidate, Compare, Compared, Comparison};
pub use job::Job;
pub use memory::machine_memory;
pub use method::Method;
pub use model::{Atlas, Model, Placer};
pub use planiform_affinity as affinity;
pub use planiform_core::random::DEFAULT_SEED;
pub use planiform_core::{
    Checkpoint, Element, Error, Fingerprint, Graph, Input, Metric, Progress, Record, Result, SparseRows, Table,
    Watcher, Workers, simd::levels as simd_levels,
};
pub use planiform_core::{Features, Numbers, Origin, SparseMatrix, Texts, with_array};
pub use planiform_eigen::{Axes, Coordinates, Init, Mds, Pca, Scatter};
pub use planiform_gradient::{self as gradient, Engine, Map, Run};
pub use planiform_knn::{self as knn, Algorithm, Search};
pub use planiform_pacmap::{self as pacmap, Pacmap};
pub use planiform_plot::{self as plot, Format as PictureFormat, Labels, Rendered, Snapshot};
pub use planiform_quality::{Glance, Nearest, Scorer, Scores};
pub use planiform_som::{self as som, Som};
pub use planiform_trimap::{self as trimap, Trimap};
pub use planiform_tsne::{self as tsne, Rule, Tsne, Variant};
pub use planiform_umap::{self as umap, Umap};
pub use prepare::{
    Gaps, KeptRows, Preparation, Prepared, Recipe, Scale, Scaling, Steps, Stream, Streamed, TakeFeatures,
};
pub use review::{Dataset, Drawing, Recorder, Review, ScoreLine, Scorecard};
pub use route::{Route, Shape};
