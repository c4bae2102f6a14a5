//! The files that a command reads.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ndarray::s;
use planiform::{
    Dataset, Features, Gaps, Graph, Init, Job, KeptRows, Labels, Numbers, Origin, Preparation, Recipe, Watcher,
};
use planiform_io::{ReadOptions, Table, TextColumn};

use crate::options::{InputOptions, SearchOptions};
use crate::results::{axis_names, component_names};

/// Evaluates an expression with a view of [`Numbers`], whichever their type.
macro_rules! with_view {
    ($numbers:expr, $view:ident => $body:expr) => {
        planiform::with_array!($numbers, array => {
            let $view = array.view();
            $body
        })
    };
}
pub(crate) use with_view;

/// The text that goes with the rows into the results. It has a value for each row of the input.
#[derive(Default)]
pub(crate) struct RowText {
    pub(crate) ids: Option<TextColumn>,
    pub(crate) labels: Option<TextColumn>,
    pub(crate) carried: Vec<TextColumn>,
    /// The rows that have numbers.
    pub(crate) kept: KeptRows,
}

impl RowText {
    /// No text, for `rows` rows that all have numbers.
    pub(crate) fn all(rows: usize) -> Self {
        Self { kept: KeptRows::all(rows), ..Self::default() }
    }

    pub(crate) fn columns(&self) -> Vec<&TextColumn> {
        self.ids.iter().chain(&self.labels).chain(&self.carried).collect()
    }

    /// This text with the `table` of the kept rows.
    pub(crate) fn dataset<'a, T>(
        &'a self,
        table: Option<planiform::Table<'a, T>>,
        names: Option<&'a [String]>,
    ) -> Dataset<'a, T> {
        let borrow = |column: &'a TextColumn| Labels { title: &column.name, values: &column.values };
        Dataset {
            table,
            kept: Some(&self.kept),
            nearest: None,
            feature_names: names,
            ids: self.ids.as_ref().map(borrow),
            labels: self.labels.as_ref().map(borrow),
            carried: self.carried.iter().map(borrow).collect(),
        }
    }
}

/// A prepared input.
pub(crate) struct Source<N = Numbers> {
    /// The kept rows.
    pub(crate) numbers: N,
    /// Those of the input's columns.
    pub(crate) feature_names: Option<Vec<String>>,
    pub(crate) text: RowText,
    pub(crate) recipe: Recipe,
}

impl Source {
    /// The names of the columns that are mapped, which may be principal components.
    pub(crate) fn column_names(&self) -> Option<Vec<String>> {
        if self.recipe.axes.is_some() {
            Some(component_names(self.numbers.dim().1))
        } else {
            self.feature_names.clone()
        }
    }
}

impl Source<Features> {
    fn of(table: Table, preparation: &Preparation) -> Result<Self> {
        let Table { features, origin, feature_names, ids, labels, carried, .. } = table;
        let (recipe, prepared) = preparation.fit(features, origin)?;
        let text = RowText { ids, labels, carried, kept: prepared.kept };
        Ok(Self { numbers: prepared.features, feature_names, text, recipe })
    }

    fn dense(self) -> Source {
        let Self { numbers, feature_names, text, recipe } = self;
        Source { numbers: numbers.into_dense(), feature_names, text, recipe }
    }
}

impl InputOptions {
    /// Every file that these options name, or that is read from a folder that they name.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let inputs = self.paths.iter().flat_map(|path| planiform_io::files_behind(path));
        inputs
            .chain(self.labels.iter().chain(&self.metadata).cloned())
            .chain(self.word_file().map(Into::into))
            .collect()
    }

    fn word_file(&self) -> Option<&Path> {
        if let [only] = &self.only[..] { Some(Path::new(only)).filter(|path| path.is_file()) } else { None }
    }

    pub(crate) fn preparation(&self, watcher: &Watcher) -> Preparation {
        Preparation::default()
            .scale(self.scale)
            .log_normalise(self.log_normalise)
            .cofactor(self.arcsinh)
            .max_memory(self.memory_limit())
            .seed(self.seed)
            .watcher(watcher.clone())
    }

    pub(crate) fn read_options(&self, gaps_in_arrays: bool) -> Result<ReadOptions> {
        let only = match self.word_file() {
            Some(path) => Some(planiform_io::read_words(path)?),
            None => (!self.only.is_empty()).then(|| self.only.iter().map(|word| word.trim().into()).collect()),
        };
        Ok(ReadOptions {
            columns: self.columns.clone(),
            fitted: Vec::new(),
            exclude: self.exclude.clone(),
            label: self.label.clone(),
            id: self.id.clone(),
            metadata: self.metadata.clone(),
            key: self.key.clone(),
            sheet: self.sheet.clone(),
            first: self.first.map(Into::into),
            only,
            header: self.header,
            decimal: self.decimal,
            encoding: self.encoding.clone(),
            compensate: self.spillover.unwrap_or(true),
            gaps_in_arrays,
            wide: false,
            max_bytes: self.memory_limit(),
        })
    }

    /// The input as it is in its files.
    pub(crate) fn read_table(&self, preparation: &Preparation) -> Result<Table> {
        self.read_table_with(&self.read_options(preparation.gaps == Gaps::Keep)?, &preparation.watcher)
    }

    pub(crate) fn read_table_with(&self, options: &ReadOptions, watcher: &Watcher) -> Result<Table> {
        watcher.stage("reading", 1);
        let mut table = planiform_io::read_table(&self.paths, options)?;
        if let Some(labels) = self.read_labels(table.features.dim().0)? {
            table.set_labels(labels);
        }
        watcher.note(&format!("read {}", table.summary()));
        table.notes.iter().for_each(|note| watcher.note(note));
        Ok(table)
    }

    /// The prepared input, which may still be sparse if the preparation does not reduce it.
    pub(crate) fn read_features(&self, preparation: &Preparation) -> Result<Source<Features>> {
        Source::of(self.read_table(preparation)?, preparation)
    }

    pub(crate) fn read(&self, preparation: &Preparation) -> Result<Source> {
        Ok(self.read_features(preparation)?.dense())
    }

    /// The input of a neighbour search, and the job that is left to do on it.
    pub(crate) fn read_for(&self, search: &SearchOptions, watcher: &Watcher) -> Result<(Source, Job)> {
        self.read_with(search, self.preparation(watcher))
    }

    pub(crate) fn read_with(&self, search: &SearchOptions, preparation: Preparation) -> Result<(Source, Job)> {
        let preparation = preparation.metric(search.chosen_metric()).axes(search.pca);
        let mut table = self.read_table(&preparation)?;
        if search.is_precomputed() {
            ensure!(
                matches!(table.features, Features::Dense(_)),
                "a sparse matrix of distances is a graph; give it as --graph"
            );
            table.origin = Origin::Array;
        }
        let source = Source::of(table, &preparation)?.dense();
        let job = self.job().pca(if source.recipe.axes.is_some() { Some(0) } else { search.pca });
        Ok((source, job))
    }

    pub(crate) fn read_labels(&self, rows: usize) -> Result<Option<TextColumn>> {
        if self.labels.is_empty() {
            return Ok(None);
        }
        let files = planiform_io::read_labels(&self.labels)?;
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
