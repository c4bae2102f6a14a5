//! Where the cells of a JSON text are.

use std::borrow::Cow;
use std::collections::HashMap;

use rayon::prelude::*;
use serde_json::value::RawValue;

use super::value::{all_in, each_member, is_array, is_object, items, lines, members, shown};
use crate::error::Problem;
use crate::options::find_key;

const ROWS_PER_TASK: usize = 256;
/// The rows that a hasty look takes the names from.
const FIRST_ROWS: usize = 1000;

pub(super) enum Layout<'a> {
    /// Each row is an array, or a single value.
    Arrays(Vec<&'a str>),
    /// Each row is an object; with the column of each name.
    Objects(Vec<&'a str>, Keys<'a>),
    Columns(Vec<Vec<&'a RawValue>>),
}

/// With the columns' names, if the text has them.
pub(super) type Named<'a> = (Layout<'a>, Option<Vec<String>>);

/// The names in some objects, in the order of their first use.
#[derive(Default)]
pub(super) struct Keys<'a> {
    names: Vec<Cow<'a, str>>,
    columns: HashMap<Cow<'a, str>, usize>,
}

impl<'a> Keys<'a> {
    /// Rows mostly list their names alike, so the `likely` column is tried first.
    fn find(&self, name: &str, likely: usize) -> Option<usize> {
        if self.names.get(likely).is_some_and(|known| known == name) {
            Some(likely)
        } else {
            self.columns.get(name).copied()
        }
    }

    fn add(&mut self, name: Cow<'a, str>, likely: usize) -> usize {
        self.find(&name, likely).unwrap_or_else(|| {
            self.columns.insert(name.clone(), self.names.len());
            self.names.push(name);
            self.names.len() - 1
        })
    }

    fn of(rows: &[&'a str]) -> Result<Self, Problem> {
        let of_some = |rows: &[&'a str]| {
            let mut keys = Self::default();
            for row in rows {
                let mut next = 0;
                each_member(row, |name, _| next = keys.add(name, next) + 1)?;
            }
            Ok(keys.names)
        };
        let mut all = Self::default();
        for names in rows.par_chunks(ROWS_PER_TASK).map(of_some).collect::<Vec<Result<_, Problem>>>() {
            names?.into_iter().enumerate().for_each(|(likely, name)| _ = all.add(name, likely));
        }
        Ok(all)
    }
}

/// How closely a text is looked at before its rows are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    /// Takes it that the first rows have every name, and that all have a line each if the first has. Where that is
    /// wrong, reading a row fails.
    Hasty,
    Thorough,
}

impl Look {
    pub(super) fn at<'a>(self, text: &'a str, key: Option<&str>) -> Result<Named<'a>, Problem> {
        let spelled = |rows: Vec<&'a RawValue>| rows.into_iter().map(RawValue::get).collect();
        // An array of rows is taken apart as it is first scanned, unless more follows it.
        if is_array(text.trim_start())
            && let Ok(rows) = serde_json::from_str(text)
        {
            return self.at_rows(spelled(rows));
        }
        if self == Self::Hasty
            && let Some((first, _)) = text.trim_ascii().split_once('\n')
            && all_in(first).is_ok_and(|values| values.len() == 1)
        {
            return self.at_rows(lines(text));
        }
        match all_in(text)? {
            whole if whole.len() == 1 => self.at_object(whole[0].get(), key),
            rows => self.at_rows(spelled(rows)),
        }
    }

    fn at_rows(self, rows: Vec<&str>) -> Result<Named<'_>, Problem> {
        let has_objects = rows.first().is_some_and(|row| is_object(row));
        if let Some(other) = rows.iter().position(|row| is_object(row) != has_objects) {
            return Err(Problem::Unusable(format!(
                "only one of rows 1 and {} is an object; write all rows alike",
                other + 1
            )));
        }
        if !has_objects {
            return Ok((Layout::Arrays(rows), None));
        }
        let keys = Keys::of(if self == Self::Hasty { &rows[..rows.len().min(FIRST_ROWS)] } else { &rows })?;
        let names = keys.names.iter().map(|name| name.to_string()).collect();
        Ok((Layout::Objects(rows, keys), Some(names)))
    }

    /// An object that wraps the rows, or holds a column under each name, or is the only row.
    fn at_object<'a>(self, object: &'a str, key: Option<&str>) -> Result<Named<'a>, Problem> {
        let (names, values): (Vec<String>, Vec<&str>) =
            members(object)?.into_iter().map(|(name, value)| (name, value.get())).unzip();
        let holds_rows =
            |index: usize| is_array(values[index]) && values[index][1..].trim_start().starts_with(['[', '{']);
        let columns = values.iter().map(|value| items(value)).collect::<Result<Vec<_>, _>>()?;
        let is_whole = |column: usize| {
            (is_array(values[column]) || is_object(values[column])) && columns[column].len() == columns[0].len()
        };
        // pandas's "split" layout names the columns apart from the rows.
        let header =
            names.iter().position(|name| name == "columns").filter(|_| names.iter().any(|name| name == "data"));
        if key.is_none() && header.is_none() && names.len() > 1 && (0..names.len()).all(is_whole) {
            return Ok((Layout::Columns(columns), Some(names)));
        }
        if key.is_none() && !(0..names.len()).any(holds_rows) {
            return self.at_rows(vec![object]);
        }
        let chosen = find_key(key, &names, holds_rows)?;
        if is_object(values[chosen]) {
            return self.at_object(values[chosen], None);
        }
        let header =
            header.map(|at| columns[at].iter().map(|name| shown(name).map(Cow::into_owned)).collect()).transpose()?;
        let (layout, names) = self.at_rows(columns[chosen].iter().map(|row| row.get()).collect())?;
        Ok((layout, names.or(header)))
    }
}

impl<'a> Layout<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Arrays(rows) | Self::Objects(rows, _) => rows.len(),
            Self::Columns(columns) => columns[0].len(),
        }
    }

    /// The text of each row, unless the cells are stored by column.
    pub(super) fn rows(&self) -> &[&'a str] {
        match self {
            Self::Arrays(rows) | Self::Objects(rows, _) => rows,
            Self::Columns(_) => &[],
        }
    }

    /// A row's value in each column.
    pub(super) fn cells(&self, row: usize) -> Result<Vec<&'a RawValue>, Problem> {
        match self {
            Self::Arrays(rows) => items(rows[row]),
            Self::Columns(columns) => Ok(columns.iter().map(|column| column[row]).collect()),
            Self::Objects(rows, keys) => {
                let (mut cells, mut next, mut are_known) = (vec![RawValue::NULL; keys.names.len()], 0, true);
                each_member(rows[row], |name, value| match keys.find(&name, next) {
                    Some(column) => (cells[column], next) = (value, column + 1),
                    None => are_known = false,
                })?;
                are_known.then_some(cells).ok_or_else(|| Problem::Unusable(format!("row {} has a new name", row + 1)))
            }
        }
    }
}
