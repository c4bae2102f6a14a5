//! A map beside its input: its scores, its pictures and its page.

mod dataset;
mod recorder;
mod scorecard;

use std::sync::OnceLock;

use ndarray::{ArrayView2, CowArray, Ix2};
use planiform_core::{Element, Error, Result, Table};
use planiform_knn::Search;
use planiform_plot::{Format, Panel, Rendered, Snapshot};
use planiform_quality::{Glance, Nearest, Scorer};

pub use self::dataset::Dataset;
pub(crate) use self::dataset::Placed;
pub use self::recorder::Recorder;
pub(crate) use self::scorecard::principal_map;
pub use self::scorecard::{ScoreLine, Scorecard};

/// What a picture or a page shows beside the map and its dataset.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drawing<'a> {
    /// Written above the map, unless it is empty.
    pub title: &'a str,
    /// How many ids are written beside their points: see [`Figure::words`](planiform_plot::Figure::words).
    pub words: Option<usize>,
    /// Draws labels that are numbers on a colour bar, however few values they have.
    pub has_colour_bar: bool,
    /// For a page to replay, as a [`Recorder`] took them during the fit.
    pub snapshots: &'a [Snapshot],
}

/// A map from any tool, matched with the dataset that it shows. Rows whose coordinates are all NaN are left out.
///
/// ```
/// use ndarray::Array2;
/// use planiform::{Dataset, Drawing, PictureFormat, Review, Scorer, Tsne};
///
/// let rows = Array2::from_shape_fn((200, 8), |(row, column)| ((row * row + column * row) as f32).sin());
/// let map = Tsne::default().fit(rows.view())?;
/// let review = Review::new(Dataset::of(rows.view()), map.layout.view(), Scorer::default())?;
/// let scores = review.scorecard()?;
/// assert!(scores.map.recall > scores.pca.recall);
/// let page = review.render(PictureFormat::Html, Drawing::default())?;
/// assert!(page.bytes.starts_with(b"<!doctype html>"));
/// # Ok::<(), planiform::Error>(())
/// ```
pub struct Review<'a, 'm, T: Element = f32> {
    placed: Placed<'a, T>,
    map: CowArray<'m, f32, Ix2>,
    scorer: Scorer,
    /// The true neighbours and each point's recall, which take a search.
    neighbourhoods: OnceLock<Result<(Nearest, Vec<f32>)>>,
}

impl<'a, 'm, T: Element> Review<'a, 'm, T> {
    /// `map` has a row for each row of the input. The `scorer` says what "near" means there.
    pub fn new(dataset: Dataset<'a, T>, map: ArrayView2<'m, f32>, scorer: Scorer) -> Result<Self> {
        let (placed, map) = Placed::by_map(dataset, map)?;
        Ok(Self { placed, map, scorer, neighbourhoods: OnceLock::new() })
    }

    /// Every score, beside that of plain PCA.
    pub fn scorecard(&self) -> Result<Scorecard> {
        let table = self.placed.table().ok_or_else(needs_input)?;
        self.scorer.neighbour_count(self.map.nrows())?;
        let pca = principal_map(table, self.map.ncols(), &self.scorer)?;
        let scores = self.scorer.scores(table, &[self.map.view(), pca.view()], self.placed.classes().as_deref())?;
        Ok(Scorecard { rows: self.map.nrows(), left_out: self.placed.left_out(), map: scores[0], pca: scores[1] })
    }

    /// A local and a global score in a small part of a fit's time, if there is an input of at least three rows.
    pub fn glance(&self) -> Result<Option<Glance>> {
        match (self.placed.table(), self.placed.nearest()) {
            _ if !self.can_be_scored() => Ok(None),
            (Some(table), _) => self.scorer.glance(table, self.map.view()).map(Some),
            (None, nearest) => nearest.map(|nearest| self.scorer.glance_by(nearest, self.map.view())).transpose(),
        }
    }

    /// The recall of each row of the input: NaN for those that were left out.
    pub fn point_recalls(&self) -> Result<Vec<f32>> {
        Ok(self.placed.spread(&self.neighbourhoods()?.1))
    }

    /// A picture, or the page. With an input, the page also has the true neighbours, the recall and the columns.
    pub fn render(&self, format: Format, drawing: Drawing) -> Result<Rendered> {
        let known = (format == Format::Html && self.can_be_scored()).then(|| self.neighbourhoods()).transpose()?;
        let recall = known.map(|(_, recall)| recall.as_slice());
        let panel = Panel { recall, snapshots: drawing.snapshots, ..Panel::of(self.map.view()) };
        self.placed.render(vec![panel], known.map(|(nearest, _)| nearest), format, drawing)
    }

    fn can_be_scored(&self) -> bool {
        self.map.nrows() >= 3 && (self.placed.table().is_some() || self.placed.nearest().is_some())
    }

    fn neighbourhoods(&self) -> Result<&(Nearest, Vec<f32>)> {
        let find = || {
            let (table, Scorer { metric, seed, watcher, .. }) = (self.placed.table(), &self.scorer);
            let count = self.scorer.neighbour_count(self.map.nrows())?;
            let search = Search::default().metric(*metric).seed(*seed).watcher(watcher.clone());
            let of_table = |table: Table<T>| planiform_knn::graph_of(&mut table.into(), count, &search);
            let nearest = match table {
                Some(table) => Nearest::new(&of_table(table)?, count),
                None => self.placed.nearest().ok_or_else(needs_input)?.clone(),
            };
            let recalls = self.scorer.point_recalls(table, &nearest, self.map.view())?;
            Ok((nearest, recalls))
        };
        self.neighbourhoods.get_or_init(find).as_ref().map_err(Clone::clone)
    }
}

pub(crate) fn needs_input() -> Error {
    Error::Invalid("scores need the input's dense rows or their distances, and there are none".into())
}
