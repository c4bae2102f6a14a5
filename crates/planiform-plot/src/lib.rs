//! Pictures of maps, and a page that explores them, as bytes. This crate knows no method and writes no file.
//!
//! ```
//! use ndarray::array;
//! use planiform_plot::{Figure, Format, Labels, Texts};
//!
//! let points = array![[0.0, 0.0], [1.0, 0.2], [0.4, 1.0]];
//! let values = Texts::from_iter(["cat", "cat", "dog"]);
//! let figure = Figure { labels: Some(Labels { title: "pet", values: &values }), ..Figure::of(points.view()) };
//! assert!(figure.render(Format::Png)?.bytes.starts_with(b"\x89PNG"));
//! # Ok::<(), planiform_plot::Error>(())
//! ```

mod canvas;
mod colouring;
mod dots;
mod figure;
mod grid;
mod layout;
mod legend;
mod natural;
mod page;
mod palette;
mod picture;
mod surface;
mod svg;
mod text;
mod words;

pub use planiform_core::Texts;

pub use crate::colouring::is_quantity;
pub use crate::figure::{Features, Figure, Format, MOST_PANELS, Panel, Rendered, Snapshot};
pub use crate::grid::{MOST_PLANES, Marks, Paint, grid_png, planes_png};

/// A column of text that goes with the points.
#[derive(Clone, Copy, Debug)]
pub struct Labels<'a> {
    /// The column's name, and the legend's heading.
    pub title: &'a str,
    /// One value per point. As colours, [quantities](is_quantity) get a bar, and anything else is a category.
    pub values: &'a Texts,
}

/// Why a map cannot be drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to draw.
    #[error("the map has {rows} rows and {columns} columns; a picture needs at least one of each")]
    Empty {
        /// The map's rows.
        rows: usize,
        /// The map's columns.
        columns: usize,
    },
    /// The labels belong to other data.
    #[error("there are {labels} labels for {points} points; give one label per point")]
    LabelCount {
        /// The number of labels.
        labels: usize,
        /// The number of points.
        points: usize,
    },
    /// A colour bar was asked for, and the labels are not numbers.
    #[error("the labels {0:?} are not numbers, so they cannot have a colour bar; leave it out, or choose other labels")]
    NoQuantity(String),
    /// A part of the figure belongs to other data.
    #[error("{what} has {rows} rows and the map has {points}; they must be the same rows")]
    RowCount {
        /// The part.
        what: &'static str,
        /// Its rows.
        rows: usize,
        /// The number of points.
        points: usize,
    },
    /// There is no panel, or there are too many.
    #[error("there are {0} maps; a figure takes 1 to {MOST_PANELS}")]
    PanelCount(usize),
    /// The name of a format is not known.
    #[error("{0:?} is not a format of pictures; choose png, svg or html")]
    Format(String),
    /// A coordinate is NaN or infinite.
    #[error("row {row}, column {column} of the map is {value}; only finite coordinates can be drawn")]
    NotFinite {
        /// The row, from 1.
        row: usize,
        /// The column, from 1.
        column: usize,
        /// The coordinate.
        value: f32,
    },
    /// The values belong to another grid.
    #[error("there are {values} values for {units} units; give one value per unit")]
    UnitCount {
        /// The number of values.
        values: usize,
        /// The number of units.
        units: usize,
    },
    /// A point's unit or a unit's group belongs to a larger grid.
    #[error("there is a unit or group numbered {number} on a grid of {units} units; number them from 0")]
    OffGrid {
        /// The highest number.
        number: usize,
        /// The number of units.
        units: usize,
    },
    /// The planes do not fit on one sheet, or not their names.
    #[error("there are {planes} planes and {names} names; a sheet takes 1 to {MOST_PLANES} planes, each with a name")]
    PlaneCount {
        /// The number of planes.
        planes: usize,
        /// The number of names.
        names: usize,
    },
    /// The encoder refused the picture.
    #[error("the picture could not be encoded: {0}")]
    Encoding(String),
}
