//! What the commands that map neighbours have in common.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use ndarray::ArrayView2;
use planiform::{
    Atlas, Dataset, Element, Graph, Init, Input, Job, KeptRows, Map, Method, Nearest, PictureFormat, Placer, Recipe,
    Recorder, Route, Table, Watcher,
};

use crate::long_runs::{CheckpointOptions, SampleOptions};
use crate::model_file::{ModelFile, ModelOptions};
use crate::options::{InputOptions, OutputOptions, SearchOptions};
use crate::results::{Claims, Fit, axis_names};
use crate::row_text::RowText;
use crate::source::{Source, with_view};
use crate::stream::Opened;

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present("graph")))]
pub(crate) struct MapOptions {
    #[command(flatten)]
    pub(crate) input: InputOptions,
    #[command(flatten)]
    pub(crate) output: OutputOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    pub(crate) search: SearchOptions,
    /// A graph from `planiform knn`, or any SciPy CSR matrix of distances, in place of the search
    #[arg(long, value_name = "FILE", conflicts_with = "fit_sample")]
    graph: Option<PathBuf>,
    /// Where the points start: pca, spectral, random, or a file with a row for each point [default: pca; for umap, spectral]
    #[arg(long, value_name = "START", help_heading = "Layout")]
    init: Option<PathBuf>,
    /// Give the page of --plot a slider that replays the optimisation in N steps [default: 31]
    #[arg(long, value_name = "N", require_equals = true, help_heading = "Output")]
    #[arg(conflicts_with_all = ["fit_sample", "checkpoint"])]
    snapshots: Option<Option<usize>>,
    #[command(flatten)]
    sample: SampleOptions,
    #[command(flatten)]
    checkpoint: CheckpointOptions,
}

/// A function for [`MapOptions::run`] that gives `$method` the settings that all methods have.
macro_rules! with_shared {
    ($method:expr, $map:expr) => {
        |init: Option<planiform::Init>, watcher: planiform::Watcher| {
            let mut method = $method.clone().dims($map.output.dims).seed($map.input.seed).watcher(watcher);
            method.init = init.unwrap_or(method.init);
            method.metric($map.search.metric()).search($map.search.search)
        }
    };
}
pub(crate) use with_shared;

impl SearchOptions {
    /// Names the file in the error of a fit to distances, whose cells only the fit checks.
    pub(crate) fn blame<R>(&self, input: &InputOptions, result: planiform::Result<R>) -> Result<R> {
        match (result, input.paths.first()) {
            (Err(error), Some(path)) if self.is_precomputed() => {
                Err(anyhow::Error::from(error).context(path.display().to_string()))
            }
            (result, _) => Ok(result?),
        }
    }

    /// The numbers as rows or as distances, whichever the metric says that they are.
    pub(crate) fn input<'a, T: Element>(&self, numbers: ArrayView2<'a, T>) -> Input<'a, T> {
        if self.is_precomputed() { Table::Distances(numbers).into() } else { numbers.into() }
    }
}

impl MapOptions {
    /// Reads, fits and writes, for the `command` whose `loss` has this name. `method` is given the start, if one was
    /// chosen, and whom to report to.
    pub(crate) fn run<M: Method<Output = Map>>(
        &self,
        watcher: &Watcher,
        method: impl Fn(Option<Init>, Watcher) -> M,
        [command, loss]: [&'static str; 2],
    ) -> Result<String> {
        let mut inputs = self.input.files();
        inputs.extend([&self.graph, &self.init].into_iter().flatten().cloned());
        let mut claims = Claims::new(inputs);
        let (files, model) = (claims.map(&self.output)?, self.model.claim(&mut claims, command, &self.input)?);
        ensure!(
            model.is_none() || !self.input.paths.is_empty(),
            "a graph alone cannot place new rows; give the input too, or leave out --save-model"
        );
        let is_page = files.plot.as_ref().is_some_and(|plot| plot.format == PictureFormat::Html);
        ensure!(self.snapshots.is_none() || is_page, "snapshots are replayed in a page; add --plot FILE.html");
        let count = self.snapshots.map(|count| count.unwrap_or(Recorder::USUAL_COUNT));
        let recorder = count.map(|count| Recorder::new(count, watcher.clone())).transpose()?;
        let reporter = recorder.clone().map_or(watcher.clone(), |recorder| Watcher::new(recorder));
        let (planned, reporter) = (method(None, watcher.clone()), self.checkpoint.claim(&mut claims, reporter)?);
        let method = |kept: &KeptRows| {
            let start = self.init.as_deref().map(|init| self.start(init, kept)).transpose()?;
            anyhow::Ok(method(start, reporter.clone()))
        };
        let finish = |map: Map| {
            let (layout, summary) = (map.layout, format!("{loss} {:.4}", map.loss));
            (axis_names(layout.ncols()), layout, summary, recorder.as_deref().map(Recorder::take).unwrap_or_default())
        };
        if let Some(path) = self.graph.as_deref().filter(|_| self.input.paths.is_empty()) {
            let text = &mut RowText::default();
            let graph = self.input.read_graph(path, &text.kept)?;
            text.labels = self.input.read_labels(graph.neighbours.len(), None, watcher)?;
            let scorer = self.input.scorer(self.search.metric(), watcher);
            let nearest = Nearest::new(&graph, scorer.neighbour_count(graph.neighbours.len()).unwrap_or(1));
            let (names, layout, summary, snapshots) =
                finish(self.input.job().pca(self.search.pca).fit(&method(&text.kept)?, graph)?);
            let dataset = Dataset { nearest: Some(&nearest), ..text.dataset::<f32>(None, None) };
            let fit = Fit { layout: layout.view(), names, text, dataset, scorer, snapshots: &snapshots };
            return files.write_fit(fit, summary, Vec::new());
        }
        let save = |atlas: Atlas, recipe: &Recipe, names: Option<&[String]>| {
            let stage = |file: &ModelFile| {
                watcher.stage("saving the model", 1);
                // Distances are matched by position: their headers name rows.
                let names = names.filter(|_| !atlas.takes_distances());
                file.stage(Placer::Atlas(atlas), recipe, names)
            };
            model.as_ref().map(stage).into_iter().collect::<Result<Vec<_>>>()
        };
        let mut job = self.input.job().pca(self.search.pca).fit_sample(self.sample.size());
        let (preparation, axes) = (self.model.adapt(self.input.preparation(watcher)), job.axes_for(&planned));
        // A given graph spares the memory of the search, which the fit takes into account.
        let route = |job: &Job, shape| if self.graph.is_some() { Ok(Route::Whole) } else { job.route(&planned, shape) };
        let source = match self.input.open_for(&self.search, preparation, (&mut job, axes), route)? {
            Opened::Whole(source) => source,
            Opened::Blocks(mut rows) => {
                files.check_streamed()?;
                let mut method = method(&rows.kept)?;
                *method.shared().0 = rows.recipe.metric;
                let (map, atlas) = job.fit_stream(&method, &mut rows)?;
                let Source { text, recipe, feature_names, .. } = &Source::of_stream(*rows);
                let (staged, (names, layout, summary, _)) =
                    (save(atlas, recipe, feature_names.as_deref())?, finish(map));
                let (dataset, scorer) = (text.dataset::<f32>(None, None), self.input.scorer(recipe.metric, watcher));
                let fit = Fit { layout: layout.view(), names, text, dataset, scorer, snapshots: &[] };
                return files.write_fit(fit, summary, staged);
            }
        };
        let (Source { numbers, text, recipe, feature_names, .. }, columns) = (&source, source.column_names());
        let graph = self.graph.as_deref().map(|path| self.input.read_graph(path, &text.kept)).transpose()?;
        let mut method = method(&text.kept)?;
        *method.shared().0 = recipe.metric;
        let scorer = self.input.scorer(recipe.metric, watcher);
        with_view!(numbers, view => {
            let input = self.input_with(view, graph)?;
            let (map, staged) = match &model {
                Some(_) => {
                    let (map, atlas) = self.search.blame(&self.input, job.fit_atlas(&method, input))?;
                    (map, save(atlas, recipe, feature_names.as_deref())?)
                }
                None => (self.search.blame(&self.input, job.fit(&method, input))?, Vec::new()),
            };
            let (names, layout, summary, snapshots) = finish(map);
            let dataset = text.dataset(self.search.input(view).table(), columns.as_deref());
            let fit = Fit { layout: layout.view(), names, text, dataset, scorer, snapshots: &snapshots };
            files.write_fit(fit, summary, staged)
        })
    }

    fn input_with<'a, T: Element>(
        &self,
        numbers: ArrayView2<'a, T>,
        graph: Option<Graph>,
    ) -> planiform::Result<Input<'a, T>> {
        graph.into_iter().try_fold(self.search.input(numbers), Input::with_graph)
    }

    fn start(&self, init: &Path, kept: &KeptRows) -> Result<Init> {
        match init.to_string_lossy().to_lowercase().as_str() {
            "pca" => Ok(Init::Pca),
            "spectral" => Ok(Init::Spectral),
            "random" => Ok(Init::Random),
            _ => self.input.read_start(init, self.output.dims, kept),
        }
    }
}
