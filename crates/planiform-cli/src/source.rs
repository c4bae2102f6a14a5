//! A command's input, read and prepared.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use planiform::{Features, Gaps, Job, Numbers, Origin, Pca, Preparation, Recipe, Route, Shape, Streamed, Watcher};
use planiform_io::{ReadOptions, Table};

use crate::options::{InputOptions, SearchOptions};
use crate::results::component_names;
use crate::row_text::RowText;
use crate::stream::{Files, Opened};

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

/// A prepared input.
pub(crate) struct Source<N = Numbers> {
    /// The kept rows.
    pub(crate) numbers: N,
    /// Those of the input's columns.
    pub(crate) feature_names: Option<Vec<String>>,
    /// The same, as people know them.
    pub(crate) titles: Option<Vec<String>>,
    pub(crate) text: RowText,
    pub(crate) recipe: Recipe,
}

impl<N> Source<N> {
    /// The names of the columns that are mapped, which may be principal components.
    pub(crate) fn column_names(&self) -> Option<Vec<String>> {
        self.recipe.axes.as_ref().map_or_else(|| self.titles.clone(), |axes| Some(component_names(axes.dims())))
    }

    /// The numbers, and all else.
    pub(crate) fn split(self) -> (N, Source<()>) {
        let Self { numbers, feature_names, titles, text, recipe } = self;
        (numbers, Source { numbers: (), feature_names, titles, text, recipe })
    }
}

impl Source<Features> {
    pub(crate) fn of(table: Table, preparation: &Preparation) -> Result<Self> {
        let titles = table.feature_titles();
        let Table { features, origin, feature_names, ids, labels, carried, .. } = table;
        let (recipe, prepared) = preparation.fit(features, origin)?;
        let text = RowText { ids, labels, carried, kept: prepared.kept };
        Ok(Self { numbers: prepared.features, feature_names, titles, text, recipe })
    }

    pub(crate) fn dense(self) -> Source {
        let Self { numbers, feature_names, titles, text, recipe } = self;
        Source { numbers: numbers.into_dense(), feature_names, titles, text, recipe }
    }
}

impl Source<()> {
    /// What is left of a stream once its rows are mapped.
    pub(crate) fn of_stream(rows: Streamed<Files>) -> Self {
        let (feature_names, text) = rows.stream.into_text(rows.kept);
        Self { numbers: (), titles: feature_names.clone(), feature_names, text, recipe: rows.recipe }
    }
}

impl SearchOptions {
    fn adapt(&self, preparation: Preparation) -> Preparation {
        preparation.metric(self.chosen_metric()).axes(self.pca)
    }

    /// Prepares the input of a search. If that takes principal components, the `job` is left none to take.
    fn source(&self, mut table: Table, preparation: &Preparation, job: &mut Job) -> Result<Source> {
        if self.is_precomputed() {
            ensure!(
                matches!(table.features, Features::Dense(_)),
                "a sparse matrix of distances is a graph; give it as --graph"
            );
            table.origin = Origin::Array;
        }
        let source = Source::of(table, preparation)?.dense();
        *job = job.clone().after(&source.recipe);
        Ok(source)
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
        let rows = table.features.dim().0;
        self.finish_reading(&mut table, rows, watcher).map(|()| table)
    }

    /// Adds any labels from their own files to a table that has text for this many `rows`, and reports on it.
    pub(crate) fn finish_reading(&self, table: &mut Table, rows: usize, watcher: &Watcher) -> Result<()> {
        if let Some(labels) = self.read_labels(rows, table.ids.as_ref(), watcher)? {
            table.set_labels(labels);
        }
        watcher.note(&format!("read {}", table.summary(rows)));
        table.notes.iter().for_each(|note| watcher.note(note));
        Ok(())
    }

    /// The whole input of a neighbour search, and the job that is left to do on it.
    pub(crate) fn read_for(&self, search: &SearchOptions, watcher: &Watcher) -> Result<(Source, Job)> {
        let (preparation, mut job) = (search.adapt(self.preparation(watcher)), self.job().pca(search.pca));
        let source = search.source(self.read_table(&preparation)?, &preparation, &mut job)?;
        Ok((source, job))
    }

    /// The same for a `job` that may reduce its input to this many `axes`, or take a sample of it, as it is read. The
    /// input stays in blocks only for a sample.
    pub(crate) fn open_for(
        &self,
        search: &SearchOptions,
        preparation: Preparation,
        (job, axes): (&mut Job, usize),
        route: impl Fn(&Job, Shape) -> planiform::Result<Route>,
    ) -> Result<Opened<'_, Source>> {
        let preparation = search.adapt(preparation);
        if search.is_precomputed() {
            return search.source(self.read_table(&preparation)?, &preparation, job).map(Opened::Whole);
        }
        let mut rows = match self.open(&preparation, job, axes > 0 || job.fit_sample.is_some(), &route)? {
            Opened::Whole(table) => return search.source(table, &preparation, job).map(Opened::Whole),
            Opened::Blocks(rows) if job.sample_size(rows.kept.len()).is_some() => return Ok(Opened::Blocks(rows)),
            Opened::Blocks(rows) => rows,
        };
        route(job, rows.shape())?;
        let pca = Pca::default().dims(axes).seed(self.seed).watcher(preparation.watcher);
        let (recipe, prepared) = rows.reduce(job, &pca)?;
        job.pca = Some(0);
        let (feature_names, text) = rows.stream.into_text(prepared.kept);
        let (numbers, titles) = (prepared.features.into_dense(), feature_names.clone());
        Ok(Opened::Whole(Source { numbers, feature_names, titles, text, recipe }))
    }
}
