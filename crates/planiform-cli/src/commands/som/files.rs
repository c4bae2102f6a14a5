//! The tables and codebooks that `planiform som` writes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use ndarray::Array2;
use planiform::som::{Map, Neighbourhood};
use planiform::{Recipe, Som};
use planiform_io::{Format, Output, Staged, codebook};

use crate::options::OutputOptions;
use crate::results::{Claims, MapFiles, TableFile, axis_names};
use crate::row_text::RowText;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct FileOptions {
    /// Each row's place on the grid, distance and cluster: .csv, .tsv or .parquet; .npy holds just the places
    /// [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Each row's distance to its best unit, which is an anomaly score, and its cluster: .npy or a table
    #[arg(long, value_name = "FILE")]
    distances: Option<PathBuf>,
    /// Each unit's place, hits, height in the U-matrix and cluster: .npy or a table
    #[arg(long, value_name = "FILE")]
    units: Option<PathBuf>,
    /// The weights, one unit a row with x fastest: .npy, a table, SOM_PAK's .cod, or ESOM's .wts with its .bm and .umx
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
    /// Write text like =1+1 to CSV and TSV without the apostrophe that stops a spreadsheet from running it
    #[arg(long)]
    keep_formulas: bool,
}

/// A map, with what is known of its input.
pub(super) struct Fitted {
    pub(super) map: Map,
    pub(super) recipe: Recipe,
    /// One for each column of the weights.
    pub(super) names: Vec<String>,
    pub(super) text: RowText,
}

pub(super) struct Files {
    rows: MapFiles,
    distances: Option<TableFile>,
    units: Option<TableFile>,
    codebook: Option<CodebookFile>,
}

enum CodebookFile {
    Table(TableFile),
    SomPak { output: Output, is_bubble: bool },
    Esom { weights: Output, best_units: Output, heights: Output },
}

impl FileOptions {
    pub(super) fn claim(&self, claims: &mut Claims, som: &Som) -> Result<Files> {
        let Self { output, keep_formulas, .. } = self;
        Ok(Files {
            rows: claims.map(&OutputOptions {
                output: output.clone(),
                dims: som.dims,
                keep_formulas: *keep_formulas,
                ..OutputOptions::default()
            })?,
            distances: claims.table(self.distances.as_deref())?,
            units: claims.table(self.units.as_deref())?,
            codebook: self.codebook.as_deref().map(|path| CodebookFile::claim(path, claims, som)).transpose()?,
        })
    }
}

impl Files {
    /// Writes every file, together with what is `staged` already.
    pub(super) fn write(&self, fitted: &Fitted, mut staged: Vec<Staged>) -> Result<()> {
        let Fitted { map, text, .. } = fitted;
        let dims = map.codebook.grid().dims();
        let headers = |dims: usize, others: &[&str]| {
            let others = others.iter().copied().chain(map.clusters.as_ref().map(|_| "cluster"));
            axis_names(dims).into_iter().chain(others.map(String::from)).collect::<Vec<_>>()
        };
        if let Some(file) = &self.codebook {
            staged.extend(file.stage(fitted)?);
        }
        if let Some(file) = &self.units {
            staged.push(file.stage(map.unit_table().view(), &headers(dims, &["hits", "height"]), &[])?);
        }
        if let Some(file) = &self.distances {
            let table = map.row_table();
            let table = text.kept.spread(table.slice(ndarray::s![.., dims..]));
            staged.push(file.stage(table.view(), &headers(0, &["distance"]), &text.columns())?);
        }
        match self.rows.holds_only_coordinates() {
            true => self.rows.write(map.placement.positions().view(), &axis_names(dims), text, staged),
            false => self.rows.write(map.row_table().view(), &headers(dims, &["distance"]), text, staged),
        }
    }
}

impl CodebookFile {
    fn claim(path: &Path, claims: &mut Claims, som: &Som) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if Format::of(path).is_ok() {
            return Ok(Self::Table(claims.table(Some(path))?.expect("a path was given")));
        }
        let file = match extension.to_str() {
            Some("cod") => Self::SomPak {
                output: claims.file(path, "cod")?,
                is_bubble: som.neighbourhood == Neighbourhood::Bubble,
            },
            Some("wts") => Self::Esom {
                weights: claims.file(path, "wts")?,
                best_units: claims.file(&path.with_extension("bm"), "bm")?,
                heights: claims.file(&path.with_extension("umx"), "umx")?,
            },
            _ => bail!(
                "{}: the name picks the format, so end it in .npy, .csv, .tsv, .parquet, .cod or .wts",
                path.display()
            ),
        };
        ensure!(som.dims < 3, "{}: this format cannot hold a grid of 3 dimensions; write .npy or .csv", path.display());
        Ok(file)
    }

    fn stage(&self, Fitted { map, recipe, names, text }: &Fitted) -> Result<Vec<Staged>> {
        let (grid, values) = (map.codebook.grid(), recipe.unscaled_weights(&map.codebook));
        let values: Array2<f32> = values.mapv(|weight| weight as f32);
        ensure!(values.iter().all(|weight| weight.is_finite()), "the weights do not fit in 32 bits; rescale the input");
        Ok(match self {
            Self::Table(file) => vec![file.stage(values.view(), names, &[])?],
            Self::SomPak { output, is_bubble } => {
                vec![output.stage(|file| codebook::write_cod(file, grid, *is_bubble, values.view()))?]
            }
            Self::Esom { weights, best_units, heights } => {
                let placed =
                    map.placement.units().enumerate().filter_map(|(row, unit)| Some((text.kept.place(row), unit?)));
                vec![
                    weights.stage(|file| codebook::write_wts(file, grid, values.view()))?,
                    best_units.stage(|file| codebook::write_bm(file, grid, placed))?,
                    heights.stage(|file| codebook::write_umx(file, grid, &map.codebook.u_matrix()))?,
                ]
            }
        })
    }
}
