//! Users' files in and out: tables, arrays, labels and neighbour graphs. This crate knows no method.
//!
//! A file's format is told from its first bytes, not its name. Lines, rows and columns in messages count from 1.
//!
//! ```
//! use planiform_io::{Format, Output, ReadOptions, commit, read_table, write_table};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, result) = (folder.path().join("pets.csv"), folder.path().join("map.csv"));
//! std::fs::write(&input, "height;weight;class\n0,25;4;cat\n0,5;30;dog\n")?;
//! let output = Output::check(&result, &[&input])?;
//!
//! let table = read_table(&[input], &ReadOptions::default())?;
//! let (map, labels) = (table.features.into_dense().into_f32(), table.labels.expect("a column is named class"));
//!
//! let names = ["x".to_owned(), "y".to_owned()];
//! commit([output.stage(|file| write_table(file, Format::Csv, map.view(), &names, &[&labels]))?])?;
//! assert_eq!(std::fs::read_to_string(result)?, "x,y,class\n0.25,4,cat\n0.5,30,dog\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod array;
mod cells;
mod checkpoint;
pub mod codebook;
mod error;
mod fcs;
mod forecast;
mod graph;
mod grid;
mod json;
mod labels;
mod labels_by_id;
mod matrix;
mod number;
mod options;
mod output;
mod parquet;
mod precision;
mod read;
mod shards;
mod sheet;
mod source;
mod sparse;
mod stack;
mod stream;
mod table;
mod text;
mod vectors;
mod write;

pub use checkpoint::CheckpointFile;
pub use error::{Error, Problem};
pub use forecast::{Forecast, forecast};
pub use graph::{Csr, read_graph, write_graph};
pub use grid::Decimal;
pub use labels::{LabelFiles, read_labels, read_words};
pub use options::ReadOptions;
pub use output::{Output, Staged, commit};
pub use planiform_core::{Features, Numbers, Origin, SparseMatrix, Texts};
pub use read::{files_behind, read_table};
pub use stream::{block_rows, can_stream, read_blocks};
pub use table::{Column, Role, Table, TextColumn, printable};
pub use write::{Format, Formulas, write_table, write_table_with};
