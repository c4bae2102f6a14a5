//! What is known of the rows that a map shows, and the part of it that has a place in the map.

use std::borrow::Cow;
use std::collections::HashMap;

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};
use planiform_core::{Element, Error, Result, Table, Texts, ensure};
use planiform_plot::{Features, Figure, Format, Labels, Panel, Rendered};
use planiform_quality::Nearest;

use super::Drawing;
use crate::KeptRows;

/// The rows behind a map. Every part may be absent. The text has a value for each row of the input.
#[derive(Clone)]
pub struct Dataset<'a, T = f32> {
    /// The numbers that the map was made from.
    pub table: Option<Table<'a, T>>,
    /// Which rows of the input the table holds, if not all.
    pub kept: Option<&'a KeptRows>,
    /// The true neighbours, where there is no table to find them in.
    pub nearest: Option<&'a Nearest>,
    /// The names of the table's columns.
    pub feature_names: Option<&'a [String]>,
    /// The rows' names.
    pub ids: Option<Labels<'a>>,
    /// The classes or values that colour the points.
    pub labels: Option<Labels<'a>>,
    /// Other columns, for the page.
    pub carried: Vec<Labels<'a>>,
}

impl<T> Default for Dataset<'_, T> {
    fn default() -> Self {
        Self { table: None, kept: None, nearest: None, feature_names: None, ids: None, labels: None, carried: vec![] }
    }
}

impl<'a, T> Dataset<'a, T> {
    /// Just the rows.
    pub fn of(rows: ArrayView2<'a, T>) -> Self {
        Self { table: Some(Table::Rows(rows)), ..Self::default() }
    }
}

/// A dataset cut down to the rows that have both numbers and coordinates.
pub(crate) struct Placed<'a, T> {
    dataset: Dataset<'a, T>,
    total: usize,
    /// Their rows in the input, unless they are all.
    rows: Option<Vec<u32>>,
    /// In the place of the dataset's numbers, if those have other rows too.
    numbers: Option<Array2<T>>,
}

impl<'a, T: Element> Placed<'a, T> {
    /// The rows that `dataset`'s table holds.
    pub(crate) fn by_table(dataset: Dataset<'a, T>) -> Result<Self> {
        let rows = dataset.table.ok_or_else(super::needs_input)?.view().nrows();
        let total = dataset.kept.map_or(rows, KeptRows::total);
        Self::new(dataset, total, |_| true)
    }

    /// Those of them that `map` places, and their coordinates.
    pub(crate) fn by_map<'m>(
        dataset: Dataset<'a, T>,
        map: ArrayView2<'m, f32>,
    ) -> Result<(Self, CowArray<'m, f32, Ix2>)> {
        let (points, dims) = map.dim();
        ensure!(points > 0 && dims > 0, "the map has {points} rows and {dims} columns; it needs at least one of each");
        let has_gaps = map.iter().any(|value| !value.is_finite());
        let is_placed = |row: usize| !has_gaps || !map.row(row).iter().all(|value| value.is_nan());
        let is_bad = |&((row, _), value): &((usize, usize), &f32)| !value.is_finite() && is_placed(row);
        if has_gaps && let Some(((row, column), &value)) = map.indexed_iter().find(is_bad) {
            return Err(Error::NotFinite { what: "the map", value: value.into(), row: row + 1, column: column + 1 });
        }
        let placed = Self::new(dataset, points, is_placed)?;
        let map = match &placed.rows {
            Some(rows) => map.select(Axis(0), &Vec::from_iter(rows.iter().map(|&row| row as usize))).into(),
            None => map.into(),
        };
        Ok((placed, map))
    }

    fn new(dataset: Dataset<'a, T>, total: usize, is_placed: impl Fn(usize) -> bool) -> Result<Self> {
        let held = dataset.table.map(|table| table.view().nrows()).or(dataset.nearest.map(Nearest::rows));
        let kept = dataset.kept.filter(|_| dataset.table.is_some());
        let input = kept.map(KeptRows::total).or(held).unwrap_or(total);
        ensure!(input == total, "the map has {total} rows and the input has {input}; they must be the same rows");
        for Labels { title, values } in dataset.ids.iter().chain(&dataset.labels).chain(&dataset.carried) {
            let count = values.len();
            ensure!(count == total, "{title:?} has {count} values for {total} rows; give one for each row");
        }
        let held = held.unwrap_or(total);
        ensure!(kept.map_or(total, KeptRows::len) == held, "the table's {held} rows are not those that were kept");
        let place = |row: usize| kept.map_or(row, |kept| kept.place(row));
        let chosen: Vec<usize> = (0..held).filter(|&row| is_placed(place(row))).collect();
        ensure!(!chosen.is_empty(), "no row of the map has coordinates");
        let numbers = dataset.table.filter(|_| chosen.len() < held).map(|table| match table {
            Table::Rows(rows) => rows.select(Axis(0), &chosen),
            Table::Distances(all) if all.is_square() => all.select(Axis(0), &chosen).select(Axis(1), &chosen),
            Table::Distances(all) => all.select(Axis(0), &chosen),
        });
        let rows = (chosen.len() < total).then(|| chosen.iter().map(|&row| place(row) as u32).collect());
        Ok(Self { dataset, total, rows, numbers })
    }

    pub(crate) fn table(&self) -> Option<Table<'_, T>> {
        let table = self.dataset.table.as_ref()?;
        let (Table::Rows(all) | Table::Distances(all)) = table;
        let view = self.numbers.as_ref().map_or(all.view(), |numbers| numbers.view());
        Some(if matches!(table, Table::Rows(_)) { Table::Rows(view) } else { Table::Distances(view) })
    }

    pub(super) fn nearest(&self) -> Option<&Nearest> {
        self.dataset.nearest.filter(|_| self.rows.is_none())
    }

    pub(super) fn left_out(&self) -> usize {
        self.rows.as_ref().map_or(0, |rows| self.total - rows.len())
    }

    fn gather(&self, values: &'a Texts) -> Cow<'a, Texts> {
        let select = |rows: &Vec<u32>| Cow::Owned(values.select(rows.iter().map(|&row| row as usize)));
        self.rows.as_ref().map_or(Cow::Borrowed(values), select)
    }

    /// A value for each row of the input, with NaN for those that were left out.
    pub(super) fn spread(&self, values: &[f32]) -> Vec<f32> {
        let Some(rows) = &self.rows else { return values.into() };
        let mut all = vec![f32::NAN; self.total];
        rows.iter().zip(values).for_each(|(&row, &value)| all[row as usize] = value);
        all
    }

    /// Each row's class, numbered in the order of the names, unless the labels are quantities, nearly all differ, or
    /// are mostly empty.
    pub(crate) fn classes(&self) -> Option<Vec<u32>> {
        let labels = self.gather(self.dataset.labels?.values);
        let mut numbers: HashMap<&str, u32> = labels.iter().map(|label| (label, 0)).collect();
        // Whole numbers may be a hundred classes, as long as each has several rows.
        let is_measured = planiform_plot::is_quantity(&labels) && numbers.keys().any(|name| name.contains('.'));
        let empty = labels.iter().filter(|label| label.is_empty()).count();
        if is_measured || 2 * numbers.len().max(empty) > labels.len() {
            return None;
        }
        let mut names: Vec<&str> = numbers.keys().copied().collect();
        names.sort_unstable();
        numbers.extend(names.into_iter().zip(0..));
        Some(labels.iter().map(|label| numbers[label]).collect())
    }

    /// Draws `panels`, which have a point for each of these rows.
    pub(crate) fn render(
        &self,
        panels: Vec<Panel>,
        nearest: Option<&Nearest>,
        format: Format,
        drawing: Drawing,
    ) -> Result<Rendered> {
        let Dataset { ids, labels, ref carried, feature_names, .. } = self.dataset;
        let gather = |column: &Labels<'a>| (column.title, self.gather(column.values));
        let (ids, labels) = (ids.as_ref().map(gather), labels.as_ref().map(gather));
        let carried: Vec<_> = carried.iter().filter(|_| format == Format::Html).map(gather).collect();
        fn borrow<'c>((title, values): &'c (&str, Cow<Texts>)) -> Labels<'c> {
            Labels { title, values }
        }

        let rows = self.table().filter(|table| matches!(table, Table::Rows(_))).map(Table::view);
        let columns = rows.map_or(0, |rows| rows.ncols());
        let numbered = || (1..=columns).map(|column| format!("column {column}")).collect();
        let names = feature_names.filter(|_| rows.is_some()).map_or_else(numbered, Cow::Borrowed);
        ensure!(names.len() == columns, "there are {} names for {columns} columns; give one for each", names.len());
        let value = rows.map(|rows| move |row: usize, column: usize| rows[[row, column]].into());
        let figure = Figure {
            // A view does not shorten its lifetime by itself.
            panels: panels.into_iter().map(|panel| Panel { points: panel.points.reborrow(), ..panel }).collect(),
            title: drawing.title,
            words: drawing.words,
            has_colour_bar: drawing.has_colour_bar,
            ids: ids.as_ref().map(borrow),
            labels: labels.as_ref().map(borrow),
            carried: carried.iter().map(borrow).collect(),
            rows: self.rows.as_deref(),
            neighbours: nearest.map(Nearest::view),
            features: value.as_ref().map(|value| Features { names: &names, value }),
        };
        let mut rendered = figure.render(format).map_err(|error| Error::Invalid(error.to_string()))?;
        let left_out = self.left_out();
        rendered.notes.extend((left_out > 0).then(|| format!("rows without coordinates, not drawn: {left_out}")));
        Ok(rendered)
    }
}
