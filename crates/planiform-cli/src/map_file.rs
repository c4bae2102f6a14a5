//! A finished map, read back from its file.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use ndarray::Array2;
use planiform::{Features, Watcher};
use planiform_io::ReadOptions;

use crate::options::{InputOptions, SearchOptions};
use crate::results::{RECALL, axis_names};
use crate::row_text::RowText;
use crate::source::Source;

/// Enough rows to tell a header by.
const PEEKED_ROWS: usize = 50;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct MapColumns {
    /// The map's coordinates, by name or position [default: x, y and z, or else all its measurements]
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    map_columns: Vec<String>,
}

impl MapColumns {
    /// The coordinates and the text of a map. Without an input, the options that `input` has are the map's.
    pub(crate) fn read(&self, path: &Path, input: &InputOptions, watcher: &Watcher) -> Result<(Array2<f32>, RowText)> {
        let paths = &[path.to_owned()];
        let mut options =
            ReadOptions { gaps_in_arrays: true, max_bytes: input.memory_limit(), ..ReadOptions::default() };
        if input.paths.is_empty() {
            options = input.read_options(true)?;
        }
        if !self.map_columns.is_empty() {
            options.columns = self.map_columns.clone();
        }
        // Standard input can be read only once.
        if options.columns.is_empty() && path.is_file() {
            let peek = ReadOptions { first: Some(PEEKED_ROWS), only: None, ..options.clone() };
            let columns = planiform_io::read_table(paths, &peek)?.columns;
            options.columns = own_axes(&Vec::from_iter(columns.into_iter().map(|column| column.name)));
        }
        let mut table = planiform_io::read_table(paths, &options)?;
        ensure!(matches!(table.features, Features::Dense(_)), "{}: a map cannot be sparse", path.display());
        if input.paths.is_empty()
            && let Some(labels) = input.read_labels(table.features.dim().0, table.ids.as_ref(), watcher)?
        {
            table.set_labels(labels);
        }
        // A fit's label is not marked in its results, but it is plain where it is the only other column.
        let others: Vec<usize> = (0..table.carried.len()).filter(|&at| table.carried[at].name != RECALL).collect();
        if let (None, &[only]) = (&table.labels, &others[..]) {
            table.labels = Some(table.carried.remove(only));
        }
        let text = RowText { ids: table.ids, labels: table.labels, carried: table.carried, ..RowText::default() };
        Ok((table.features.into_dense().into_f32(), text))
    }
}

/// The columns that are named as this program names coordinates.
fn own_axes(headers: &[String]) -> Vec<String> {
    let numbered = |stem: &'static str| (1..=headers.len()).map(move |axis| format!("{stem}{axis}")).collect();
    let present = |names: Vec<String>| Vec::from_iter(names.into_iter().take_while(|name| headers.contains(name)));
    let namings = [axis_names(3), numbered("dim"), numbered("PC")].map(present);
    // Coordinates come before any carried column that happens to have such a name.
    let place = |names: &Vec<String>| headers.iter().position(|header| *header == names[0]);
    namings.into_iter().filter(|names| !names.is_empty()).min_by_key(place).unwrap_or_default()
}

impl InputOptions {
    /// The input of the map at `path`, which has this many `rows`, with the map's `text` added to its own.
    pub(crate) fn read_beside(
        &self,
        path: &Path,
        rows: usize,
        text: RowText,
        search: &SearchOptions,
        watcher: &Watcher,
    ) -> Result<Source> {
        let (mut source, job) = self.read_for(search, watcher)?;
        let total = source.text.kept.total();
        ensure!(
            rows == total,
            "{} has {rows} rows and the input has {total}; they must be the same rows",
            path.display()
        );
        ensure!(job.pca.unwrap_or(0) == 0, "a map is held against the input's own columns; leave out --pca");
        source.text.add_from_map(text);
        Ok(source)
    }
}
