//! `planiform plot`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use planiform::{Drawing, Metric, Review, Watcher};

use crate::map_file::MapColumns;
use crate::options::{InputOptions, SearchOptions};
use crate::results::Claims;
use crate::source::with_view;

#[derive(Args)]
#[command(
    mut_arg("paths", |paths| paths.required(false).help(
        "The map's input, which gives a page the true neighbours, the recall and the columns. The options of the \
         input then apply to it, and not to MAP"
    )),
    after_help = "Examples:\n  \
        planiform plot map.csv --label species -o map.svg\n  \
        planiform plot map.npy table.csv --label species -o map.html"
)]
pub(crate) struct Options {
    /// The map: a table or an array of coordinates
    #[arg(value_name = "MAP")]
    map: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    map_columns: MapColumns,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    picture: PictureOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct PictureOptions {
    /// The picture: .png or .svg; or .html, a page to explore
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: PathBuf,
    /// A line above the picture
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Write the first N ids beside their points [default: all of up to 200 names, or words from all over the map]
    #[arg(long, value_name = "N")]
    words: Option<usize>,
    /// Draw numeric labels on a colour bar, even if they have so few values that they pass for classes
    #[arg(long, alias = "color-bar")]
    colour_bar: bool,
}

impl PictureOptions {
    pub(super) fn drawing(&self) -> Drawing<'_> {
        Drawing {
            title: self.title.as_deref().unwrap_or_default(),
            words: self.words,
            has_colour_bar: self.colour_bar,
            snapshots: &[],
        }
    }
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let file = Claims::new([self.input.files(), vec![self.map.clone()]].concat()).picture(&self.picture.output)?;
        let (map, text) = self.map_columns.read(&self.map, &self.input, watcher)?;
        let drawing = self.picture.drawing();
        let picture = if self.input.paths.is_empty() {
            let scorer = self.input.scorer(Metric::default(), watcher);
            Review::new(text.dataset::<f32>(None, None), map.view(), scorer)?.render(file.format, drawing)?
        } else {
            let source = self.input.read_beside(&self.map, map.nrows(), text, &self.search, watcher)?;
            let (scorer, columns) = (self.input.scorer(source.recipe.metric, watcher), source.column_names());
            with_view!(&source.numbers, view => {
                let dataset = source.text.dataset(self.search.input(view).table(), columns.as_deref());
                Review::new(dataset, map.view(), scorer)?.render(file.format, drawing)?
            })
        };
        planiform_io::commit([file.stage(&picture, watcher)?])?;
        Ok(format!("drew {} rows", map.nrows()))
    }
}
