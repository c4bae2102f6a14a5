//! The fitted rows of a neighbour map, and their places.

use ndarray::{Array2, ArrayView2};
use planiform_core::{Element, Result, SparseRows, Table, Watcher, ensure};
use planiform_eigen::Axes;
use planiform_knn::{Locator, Search};

use super::settle::{self, NEIGHBOURS};

/// A map of neighbours, with what it takes to find a new row's neighbours in it.
#[derive(Debug)]
pub struct Atlas {
    /// What replaced the columns before the search, if anything did.
    pub(super) axes: Option<Axes>,
    /// There is none for a map of distances.
    pub(super) locator: Option<Box<Locator>>,
    pub(super) layout: Array2<f32>,
}

impl Atlas {
    /// The fitted rows that have a say in a new row's place.
    pub const NEIGHBOURS: usize = NEIGHBOURS;

    /// The atlas of a `layout` from any method, which has a row for each of `table`. It keeps a copy of the rows.
    pub fn new<T: Element>(table: Table<T>, layout: Array2<f32>, search: &Search) -> Result<Self> {
        let (rows, points) = (table.view().nrows(), layout.nrows());
        ensure!(rows == points, "the map has {points} rows and the input has {rows}; they must be the same rows");
        let layout = if layout.is_standard_layout() { layout } else { layout.as_standard_layout().into_owned() };
        planiform_core::Matrix::new(layout.view(), "the map")?;
        let locator = match table {
            Table::Rows(rows) => Some(Box::new(Locator::new(rows, NEIGHBOURS.min(points), search)?)),
            Table::Distances(_) => None,
        };
        Ok(Self { axes: None, locator, layout })
    }

    /// The same atlas, whose rows were scores along `axes`, for rows that have the columns themselves.
    #[must_use]
    pub(crate) fn behind(self, axes: Option<Axes>) -> Self {
        Self { axes, ..self }
    }

    /// The places on `layout` of rows whose neighbours were found elsewhere. Each of `lists` has up to
    /// [`NEIGHBOURS`](Self::NEIGHBOURS) rows of the layout and the distances to them, nearest first.
    pub fn place_among(mut lists: SparseRows, layout: ArrayView2<f32>) -> Result<Array2<f32>> {
        let points = layout.nrows();
        ensure!(
            (0..lists.len()).all(|row| (1..=NEIGHBOURS).contains(&lists.row(row).0.len()))
                && lists.ids().iter().all(|&id| (id as usize) < points),
            "each row needs 1 to {NEIGHBOURS} neighbours among the map's {points} rows"
        );
        // Only their ratios matter, and these are safe to square.
        lists.edit_rows(|(): &mut (), _, _, distances| {
            let farthest = distances[distances.len() - 1].max(f32::MIN_POSITIVE);
            distances.iter_mut().for_each(|distance| *distance /= farthest);
        });
        settle::among(lists, layout.as_standard_layout().view())
    }

    /// The fitted rows' places.
    pub fn layout(&self) -> ArrayView2<'_, f32> {
        self.layout.view()
    }

    /// Whether a new row is its distances to the fitted rows.
    pub fn takes_distances(&self) -> bool {
        self.locator.is_none()
    }

    pub(super) fn columns(&self) -> usize {
        self.axes.as_ref().map_or_else(|| self.searched_columns(), Axes::columns)
    }

    pub(super) fn searched_columns(&self) -> usize {
        self.locator.as_ref().map_or(self.layout.nrows(), |locator| locator.columns())
    }

    pub(crate) fn place<T: Element>(&self, rows: ArrayView2<T>, watcher: &Watcher) -> Result<Array2<f32>> {
        let (columns, fitted) = (rows.ncols(), self.columns());
        let hint = if self.takes_distances() { "; give each row's distances to all fitted rows" } else { "" };
        ensure!(columns == fitted, "the input has {columns} columns and the map was fitted to {fitted}{hint}");
        watcher.stage("placing rows", rows.nrows());
        let nearby = match (&self.locator, &self.axes) {
            (None, _) => planiform_knn::nearest_columns(rows, NEIGHBOURS.min(fitted)),
            (Some(locator), None) => locator.nearest(rows, watcher),
            (Some(locator), Some(axes)) => locator.nearest(axes.transform(rows)?.view(), watcher),
        };
        settle::among(nearby?.lists, self.layout.view())
    }
}
