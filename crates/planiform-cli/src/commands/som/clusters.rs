//! The tables that describe a self-organizing map's clusters.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use ndarray::Array2;
use planiform_io::{Format, Staged, TextColumn};

use super::files::Fitted;
use crate::results::{Claims, TableFile};

/// Labels times clusters. More come only from a column that is no label, such as one of ids.
const MOST_COUNTS: usize = 10_000_000;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct ClusterOptions {
    /// For each label, or each of several files, its rows in each cluster: .csv or .tsv
    #[arg(long, value_name = "FILE", requires = "clusters")]
    counts: Option<PathBuf>,
    /// Each cluster's centre, which shows what sets it apart: .npy or a table
    #[arg(long, alias = "centers", value_name = "FILE", requires = "clusters")]
    centres: Option<PathBuf>,
}

pub(super) struct ClusterFiles {
    counts: Option<TableFile>,
    centres: Option<TableFile>,
}

impl ClusterOptions {
    pub(super) fn claim(&self, claims: &mut Claims) -> Result<ClusterFiles> {
        if let Some(path) = &self.counts {
            let is_text = matches!(Format::of(path), Ok(Format::Csv | Format::Tsv));
            ensure!(is_text, "{}: counts are written as .csv or .tsv", path.display());
        }
        Ok(ClusterFiles {
            counts: claims.table(self.counts.as_deref())?,
            centres: claims.table(self.centres.as_deref())?,
        })
    }
}

impl ClusterFiles {
    pub(super) fn stage(&self, fitted: &Fitted) -> Result<Vec<Staged>> {
        let Fitted { map, recipe, names, .. } = fitted;
        if self.counts.is_none() && self.centres.is_none() {
            return Ok(Vec::new());
        }
        let centres = map.cluster_means(recipe.unscaled_weights(&map.codebook).view())?;
        let mut staged = Vec::new();
        if let Some(file) = &self.counts {
            let columns = counts(fitted, centres.nrows())?;
            let no_numbers = Array2::zeros((columns[0].values.len(), 0));
            staged.push(file.stage(no_numbers.view(), &[], &Vec::from_iter(&columns))?);
        }
        if let Some(file) = &self.centres {
            let numbers = column("cluster", 0..centres.nrows());
            staged.push(file.stage(centres.mapv(|mean| mean as f32).view(), names, &[&numbers])?);
        }
        Ok(staged)
    }
}

/// A line for each label, in the order of their first rows. The counts are text, as 32-bit floats would round them.
fn counts(Fitted { map, text, .. }: &Fitted, clusters: usize) -> Result<Vec<TextColumn>> {
    let (mut lines, mut line_of_label) = (Vec::new(), HashMap::new());
    for row in 0..text.kept.len() {
        let label = text.labels.as_ref().map_or("all", |labels| &labels.values[text.kept.place(row)]);
        let line = *line_of_label.entry(label).or_insert(lines.len());
        if line == lines.len() {
            ensure!(
                (line + 1) * clusters <= MOST_COUNTS,
                "there are over {line} labels for {clusters} clusters, and the limit is {MOST_COUNTS} counts; choose \
                 another --label"
            );
            lines.push((label, vec![0_usize; clusters]));
        }
        if let Some(cluster) = map.cluster_of_row(row) {
            lines[line].1[cluster as usize] += 1;
        }
    }
    let title = text.labels.as_ref().map_or("label", |labels| &labels.name);
    let labels = column(title, lines.iter().map(|(label, _)| label));
    let totals = column("rows", lines.iter().map(|(_, counts)| counts.iter().sum::<usize>()));
    let of_cluster = |at: usize| column(&format!("cluster{at}"), lines.iter().map(|(_, counts)| counts[at]));
    Ok([labels, totals].into_iter().chain((0..clusters).map(of_cluster)).collect())
}

fn column(name: &str, values: impl Iterator<Item = impl ToString>) -> TextColumn {
    TextColumn { name: name.into(), values: values.map(|value| value.to_string()).collect() }
}
