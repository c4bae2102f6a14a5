//! All that a picture or a page shows.

use std::str::FromStr;

use ndarray::{Array2, ArrayView2};

use crate::colouring::Colouring;
use crate::{Error, Labels, page, picture};

/// The most maps in one figure. Browsers give a page few more WebGL contexts than this.
pub const MOST_PANELS: usize = 12;

/// What a figure is rendered as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Pixels: 1,600 along the longer side of a single map, plus the legend.
    Png,
    /// The same picture as shapes and text.
    Svg,
    /// The viewer: one page that needs no other file and no network.
    Html,
}

impl FromStr for Format {
    type Err = Error;

    /// The format of an extension, in any letter case.
    fn from_str(extension: &str) -> Result<Self, Error> {
        match extension.to_lowercase().as_str() {
            "png" => Ok(Self::Png),
            "svg" => Ok(Self::Svg),
            "html" | "htm" => Ok(Self::Html),
            _ => Err(Error::Format(extension.into())),
        }
    }
}

/// A map on its way.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The steps taken.
    pub step: usize,
    /// The map then.
    pub layout: Array2<f32>,
}

/// One map.
#[derive(Clone, Debug)]
pub struct Panel<'a> {
    /// A row for each point. One column gives a jittered strip, three an oblique view, and more the first two.
    pub points: ArrayView2<'a, f32>,
    /// Written above it.
    pub title: String,
    /// Lines written below it.
    pub caption: Vec<String>,
    /// For the page: each point's recall.
    pub recall: Option<&'a [f32]>,
    /// For the page: the maps that led to this one, first to last.
    pub snapshots: &'a [Snapshot],
}

impl<'a> Panel<'a> {
    /// Just the points.
    pub fn of(points: ArrayView2<'a, f32>) -> Self {
        Self { points, title: String::new(), caption: Vec::new(), recall: None, snapshots: &[] }
    }
}

/// The input's columns, by which the page tells a group from the rest.
#[derive(Clone, Copy)]
pub struct Features<'a> {
    /// One for each column.
    pub names: &'a [String],
    /// The value at a point and a column.
    pub value: &'a (dyn Fn(usize, usize) -> f64 + Sync),
}

/// One or more maps of the same points, and what is known of those.
///
/// Points are drawn in a fixed shuffled order with rare classes on top, so that no class hides another and the bytes
/// are the same on every run.
#[derive(Clone, Default)]
pub struct Figure<'a> {
    /// The maps.
    pub panels: Vec<Panel<'a>>,
    /// Written above them all, unless it is empty.
    pub title: &'a str,
    /// The colours.
    pub labels: Option<Labels<'a>>,
    /// Gives labels that are numbers a colour bar, even where they have so few values that they pass for classes.
    pub has_colour_bar: bool,
    /// The points' names.
    pub ids: Option<Labels<'a>>,
    /// How many names, from the first, are written beside their points. By default all of up to 200, unless they are
    /// numbers. Of more, if their column is called `word`: those with a label, if up to 200 have one, or else the first
    /// in each part of the map.
    pub words: Option<usize>,
    /// For the page: other columns.
    pub carried: Vec<Labels<'a>>,
    /// For the page: each point's row in the input, from 0, if that is not its own number.
    pub rows: Option<&'a [u32]>,
    /// For the page: each point's true neighbours, nearest first. Numbers past the last point stand for none.
    pub neighbours: Option<ArrayView2<'a, u32>>,
    /// For the page: the input's columns.
    pub features: Option<Features<'a>>,
}

/// A finished picture or page.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// The file's contents.
    pub bytes: Vec<u8>,
    /// What could not be shown, a sentence each.
    pub notes: Vec<String>,
}

impl<'a> Figure<'a> {
    /// One map and nothing else.
    pub fn of(points: ArrayView2<'a, f32>) -> Self {
        Self { panels: vec![Panel::of(points)], ..Self::default() }
    }

    /// Draws the figure.
    pub fn render(&self, format: Format) -> Result<Rendered, Error> {
        self.check()?;
        let colouring = Colouring::of_figure(self)?;
        match format {
            Format::Png => picture::png(self, colouring),
            Format::Svg => picture::svg(self, colouring),
            Format::Html => Ok(page::render(self, colouring)),
        }
    }

    pub(crate) fn points(&self) -> usize {
        self.panels[0].points.nrows()
    }

    fn check(&self) -> Result<(), Error> {
        if !(1..=MOST_PANELS).contains(&self.panels.len()) {
            return Err(Error::PanelCount(self.panels.len()));
        }
        let points = self.points();
        let same = |what, rows: Option<usize>| match rows {
            Some(rows) if rows != points => Err(Error::RowCount { what, rows, points }),
            _ => Ok(()),
        };
        for panel in &self.panels {
            for map in [panel.points].into_iter().chain(panel.snapshots.iter().map(|snapshot| snapshot.layout.view())) {
                check_map(map)?;
                same("another map", Some(map.nrows()))?;
            }
            same("the recall", panel.recall.map(<[f32]>::len))?;
        }
        let mut columns = self.labels.iter().chain(&self.ids).chain(&self.carried);
        if let Some(column) = columns.find(|column| column.values.len() != points) {
            return Err(Error::LabelCount { labels: column.values.len(), points });
        }
        same("the numbering", self.rows.map(<[u32]>::len))?;
        same("the graph", self.neighbours.map(|neighbours| neighbours.nrows()))
    }
}

fn check_map(points: ArrayView2<f32>) -> Result<(), Error> {
    let (rows, columns) = points.dim();
    if points.is_empty() {
        return Err(Error::Empty { rows, columns });
    }
    match points.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some(((row, column), &value)) => Err(Error::NotFinite { row: row + 1, column: column + 1, value }),
        None => Ok(()),
    }
}
