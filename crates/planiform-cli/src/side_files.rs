//! The files that go with an input: its labels, its graph and a start.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ndarray::s;
use planiform::{Features, Graph, Init, KeptRows, Watcher};
use planiform_io::{ReadOptions, TextColumn};

use crate::options::InputOptions;
use crate::results::axis_names;

impl InputOptions {
    /// The labels of `--labels`, for this many `rows` with these `ids`.
    pub(crate) fn read_labels(
        &self,
        rows: usize,
        ids: Option<&TextColumn>,
        watcher: &Watcher,
    ) -> Result<Option<TextColumn>> {
        if self.labels.is_empty() {
            return Ok(None);
        }
        let files = planiform_io::read_labels(&self.labels)?;
        if files.have_ids() {
            let labels = files.join(ids)?;
            let found = labels.values.iter().filter(|label| !label.is_empty()).count();
            watcher.note(&format!("{found} of the {rows} rows have a label, matched by id"));
            return Ok(Some(labels));
        }
        ensure!(self.only.is_empty(), "--only skips rows, so the labels need two columns: an id, and its label");
        Ok(Some(if self.first.is_some() { files.fit_first(rows) } else { files.fit(rows) }?))
    }

    pub(crate) fn read_graph(&self, path: &Path, kept: &KeptRows) -> Result<Graph> {
        let mut csr = planiform_io::read_graph(path, self.memory_limit())?;
        let (rows, columns) = (csr.rows, csr.columns);
        ensure!(
            rows == columns,
            "{}: the graph has {rows} rows and {columns} columns; it must be square",
            path.display()
        );
        kept.gather_lists(&mut csr.offsets, &mut csr.ids, &mut csr.values);
        planiform::knn::from_lists(&csr.offsets, &csr.ids, &csr.values).with_context(|| path.display().to_string())
    }

    /// A start from a file. Of a map that this program wrote, only the coordinates are taken.
    pub(crate) fn read_start(&self, path: &Path, dims: usize, kept: &KeptRows) -> Result<Init> {
        let options = ReadOptions { gaps_in_arrays: true, max_bytes: self.memory_limit(), ..ReadOptions::default() };
        let table = planiform_io::read_table(&[path.to_owned()], &options)
            .context("the start is neither a kind of start nor a readable file")?;
        ensure!(matches!(table.features, Features::Dense(_)), "{}: a start cannot be sparse", path.display());
        let layout = kept.gather_rows(table.features.into_dense().into_f32());
        let is_own =
            table.feature_names.is_some_and(|names| names.len() > dims && names.starts_with(&axis_names(dims)));
        Ok(Init::Given(if is_own { layout.slice(s![.., ..dims]).to_owned() } else { layout }))
    }
}
