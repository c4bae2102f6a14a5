//! `planiform score`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::error::ErrorKind;
use ndarray::{Array1, Axis};
use planiform::{Review, Scorecard, Watcher};
use serde_json::{Map, Value, json};

use crate::map_file::MapColumns;
use crate::options::{InputOptions, SearchOptions};
use crate::results::{Claims, RECALL, print};
use crate::source::with_view;

#[derive(Args)]
// clap cannot tell the last of several paths from the others once an option stands between them.
#[command(
    override_usage = "planiform score [OPTIONS] <INPUT>... <MAP>",
    mut_arg("paths", |paths| paths.help("The input, as for a fit, and last the map, with a row for each of its rows")),
    after_help = "Examples:\n  \
        planiform score table.csv map.csv --label species\n  \
        planiform score vectors.npy map.npy --metric cosine --json --recall recall.npy")]
pub(crate) struct Options {
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    map_columns: MapColumns,
    #[command(flatten)]
    search: SearchOptions,
    /// The size of a neighbourhood [default: 10]
    #[arg(short = 'k', long, visible_alias = "neighbors", value_name = "N", help_heading = "Scores")]
    neighbours: Option<usize>,
    /// The points whose neighbourhoods are scored [default: up to 5,000]
    #[arg(long, value_name = "N", help_heading = "Scores")]
    sample: Option<usize>,
    /// Print the scores as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Write each row's own recall: .csv, .tsv, .parquet or .npy
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    recall: Option<PathBuf>,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let mut input = self.input.clone();
        let Some(path) = input.paths.pop().filter(|_| !input.paths.is_empty()) else {
            clap::Error::raw(ErrorKind::MissingRequiredArgument, "give the input and then its map; see --help\n")
                .exit();
        };
        let file = Claims::new([input.files(), vec![path.clone()]].concat()).table(self.recall.as_deref())?;
        let (map, map_text) = self.map_columns.read(&path, &input, watcher)?;
        let source = input.read_beside(&path, map.nrows(), map_text, &self.search, watcher)?;
        let scorer = input.scorer(source.recipe.metric, watcher).neighbours(self.neighbours).sample(self.sample);
        let (scorecard, recalls) = with_view!(&source.numbers, view => {
            let review = Review::new(source.text.dataset(self.search.input(view).table(), None), map.view(), scorer)?;
            (review.scorecard()?, file.as_ref().map(|_| review.point_recalls()).transpose()?)
        });
        if let Some((file, recalls)) = file.zip(recalls) {
            let recalls = Array1::from(recalls).insert_axis(Axis(1));
            planiform_io::commit([file.stage(recalls.view(), &[RECALL.into()], &source.text.columns())?])?;
        }
        print(|out| if self.json { writeln!(out, "{:#}", to_json(&scorecard)) } else { writeln!(out, "{scorecard}") })?;
        Ok(format!("scored {} rows in {} dimensions", scorecard.rows, map.ncols()))
    }
}

fn to_json(scorecard: &Scorecard) -> Value {
    let lines = scorecard.lines();
    json!({
        "rows": scorecard.rows,
        "left_out": scorecard.left_out,
        "sample": scorecard.map.sample,
        "neighbours": scorecard.map.neighbours,
        "map": Map::from_iter(lines.iter().map(|line| (line.key.into(), line.map.into()))),
        "pca": Map::from_iter(lines.iter().map(|line| (line.key.into(), line.pca.into()))),
    })
}
