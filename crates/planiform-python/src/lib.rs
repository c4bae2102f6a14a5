//! `planiform._native`, the compiled half of the Python package. `python/planiform/_native.pyi` gives its types.
//!
//! The Python half checks the kinds of arguments and brings arrays into C order. Everything that computes runs through
//! a `Monitor`, never on rayon's global pool, whose threads a forked child lacks.

mod arrays;
mod blocks;
mod locator;
mod maps;
mod model;
mod monitor;
mod pca;
mod review;
mod som;
mod space;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `planiform` command, and returns its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| planiform_cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::command;
    #[pymodule_export]
    use crate::blocks::{
        draw_mid_near, finish_som, fit_scatter, merge_scatters, merge_sums, plan_map, sample_numbers, scatter_block,
        start_som, starting_numbers, sum_block, tally_block, update_som,
    };
    #[pymodule_export]
    use crate::locator::{Locator, locator_from_parts, merge_lists, search_block, settle, sort_block};
    #[pymodule_export]
    use crate::maps::{fit_graph, fit_table};
    #[pymodule_export]
    use crate::model::{Model, load_model, model_from_bytes, write_file};
    #[pymodule_export]
    use crate::pca::fit_pca;
    #[pymodule_export]
    use crate::review::{compare, plot, score};
    #[pymodule_export]
    use crate::som::{fit_som, som_picture};
    #[pymodule_export]
    use crate::space::{check_count, check_rows, knn};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const DEFAULT_SEED: u64 = planiform::DEFAULT_SEED;
    #[pymodule_export]
    const FAST_RATE: f32 = planiform::tsne::FAST_RATE;
    #[pymodule_export]
    const PLACING_NEIGHBOURS: usize = planiform::Atlas::NEIGHBOURS;
}
