//! Scores, pictures and comparisons.

use std::collections::BTreeMap;

use ndarray::Ix1;
use planiform::{Compare, Dataset, Drawing, Labels, Metric, PictureFormat, Rendered, Result, Review, Scorecard};
use planiform::{Scorer, Scores, Table, Watcher};
use pyo3::prelude::*;

use crate::arrays::{Lent, Made, Rows, Values, with_view};
use crate::monitor::Monitor;
use crate::space::{Ready, Space, named};

/// A title, and a value for each row.
type Column = (String, Values);
/// A file's bytes, and what could not be shown.
type Picture = (Vec<u8>, Vec<String>);
type Named = BTreeMap<&'static str, f64>;

fn borrow(column: &Option<Column>) -> Option<Labels<'_>> {
    column.as_ref().map(|(title, Values(values))| Labels { title, values })
}

fn by_name(scores: Scores) -> Named {
    let lines = Scorecard { rows: 0, left_out: 0, map: scores, pca: scores }.lines();
    lines.iter().map(|line| (line.key, line.map)).collect()
}

fn scorer(space: &Space, metric: Metric, watcher: Watcher) -> Scorer {
    Scorer::default().metric(metric).seed(space.seed).watcher(watcher)
}

/// What a picture shows beside the map.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Sheet {
    format: String,
    title: String,
    words: Option<usize>,
    columns: Option<Vec<String>>,
    labels: Option<Column>,
    ids: Option<Column>,
}

impl Sheet {
    fn dataset<'a, T>(&'a self, table: Option<Table<'a, T>>) -> Dataset<'a, T> {
        let (labels, ids) = (borrow(&self.labels), borrow(&self.ids));
        Dataset { table, feature_names: self.columns.as_deref(), labels, ids, ..Dataset::default() }
    }

    fn draw(&self, render: impl FnOnce(PictureFormat, Drawing) -> Result<Rendered>) -> Result<Picture> {
        use PictureFormat::*;
        let format = named(&self.format, [("png", Png), ("svg", Svg), ("html", Html)])?;
        let picture = render(format, Drawing { title: &self.title, words: self.words, ..Drawing::default() })?;
        Ok((picture.bytes, picture.notes))
    }
}

/// How a map is scored.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Scoring {
    labels: Option<Column>,
    neighbours: Option<usize>,
    sample: Option<usize>,
    recalls: bool,
}

/// The map's scores, those of PCA, each row's recall if it was asked for, and the card as text.
type Scored = (Named, Named, Option<Made<f32, Ix1>>, String);

/// Scores a `map` of `rows`.
#[pyfunction]
pub(crate) fn score(space: Space, scoring: Scoring, rows: Rows, map: Lent<f32>, monitor: Monitor) -> PyResult<Scored> {
    monitor.run(move |reporter| {
        let (ready, Scoring { labels, neighbours, sample, recalls }) =
            (space.ready(rows, reporter.watcher())?, scoring);
        let scorer = scorer(&space, ready.metric, reporter.watcher()).neighbours(neighbours).sample(sample);
        let (card, recalls) = with_view!(ready.view(), rows => {
            let dataset = Dataset { table: Some(space.table(rows)), labels: borrow(&labels), ..Dataset::default() };
            let review = Review::new(dataset, map.view(), scorer)?;
            (review.scorecard()?, recalls.then(|| review.point_recalls()).transpose()?)
        });
        Ok((by_name(card.map), by_name(card.pca), recalls.map(Made::from), card.to_string()))
    })
}

/// Draws a `map`, with what its `rows` add to a page.
#[pyfunction]
pub(crate) fn plot(
    space: Space,
    sheet: Sheet,
    rows: Option<Rows>,
    map: Lent<f32>,
    monitor: Monitor,
) -> PyResult<Picture> {
    monitor.run(move |reporter| {
        let ready = rows.map(|rows| space.ready(rows, reporter.watcher())).transpose()?;
        let scorer = scorer(&space, ready.as_ref().map_or(Metric::default(), |ready| ready.metric), reporter.watcher());
        sheet.draw(|format, drawing| match ready.as_ref().map(Ready::view) {
            Some(view) => with_view!(view, rows => {
                Review::new(sheet.dataset(Some(space.table(rows))), map.view(), scorer)?.render(format, drawing)
            }),
            None => Review::new(sheet.dataset::<f32>(None), map.view(), scorer)?.render(format, drawing),
        })
    })
}

/// The maps of a comparison.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Contest {
    methods: Vec<String>,
    perplexities: Vec<f32>,
    seeds: Vec<u64>,
    dims: usize,
}

/// A title, the layout, its seconds and its scores.
type Candidate = (String, Made<f32>, f64, Named);

/// Fits, scores and draws several maps of `rows`.
#[pyfunction]
pub(crate) fn compare(
    space: Space,
    contest: Contest,
    sheet: Sheet,
    rows: Rows,
    monitor: Monitor,
) -> PyResult<(Picture, Vec<Candidate>)> {
    monitor.run(move |reporter| {
        let methods = contest.methods.iter().map(|name| name.parse()).collect::<Result<_>>()?;
        let ready = space.ready(rows, reporter.watcher())?;
        let compare = Compare::default().methods(methods).perplexities(contest.perplexities).seeds(contest.seeds);
        let compare = compare.dims(contest.dims).metric(ready.metric).search(space.algorithm()?).seed(space.seed);
        let (picture, maps) = with_view!(ready.view(), rows => {
            let comparison = compare.watcher(reporter.watcher()).run(&ready.job, sheet.dataset(Some(space.table(rows))))?;
            (sheet.draw(|format, drawing| comparison.render(format, drawing))?, comparison.candidates)
        });
        let candidates = maps.into_iter().map(|map| (map.title, Made(map.layout), map.seconds, by_name(map.scores)));
        Ok((picture, candidates.collect()))
    })
}
