//! JSON and JSON Lines as rows of cells. Values are kept as they are spelled until their column's role is known.

mod value;

use std::borrow::Cow;
use std::collections::HashMap;

use planiform_core::Origin;
use rayon::prelude::*;
use serde_json::value::RawValue;

use self::value::{each_member, is_array, is_object, items, members, shown, with_nulls};
use crate::error::Problem;
use crate::grid::{self, Decimal, Gathered, Plan, Record};
use crate::options::{ReadOptions, Request, find_key};
use crate::source::Source;
use crate::table::Table;
use crate::text::read_whole;

const ROWS_PER_TASK: usize = 256;

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() {
            Self::Damaged(format!("its JSON ends too early ({error})"))
        } else {
            Self::Unusable(format!("it is not valid JSON: {error}; correct it"))
        }
    }
}

/// Whether text that starts like this is JSON, and not a table whose first name has a bracket.
fn is_start(start: &str) -> bool {
    let mut marks = start.chars().filter(|mark| !mark.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), Some('"' | '}')) | (Some('['), Some('[' | '{' | ']' | '"' | '-' | '0'..='9'))
    )
}

/// Where the cells are.
enum Layout<'a> {
    /// Each row is an array, or a single value.
    Arrays(Vec<&'a RawValue>),
    /// Each row is an object; with the column of each name.
    Objects(Vec<&'a RawValue>, Keys<'a>),
    Columns(Vec<Vec<&'a RawValue>>),
}

/// The names in some objects, in the order of their first use.
#[derive(Default)]
struct Keys<'a> {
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

    fn of(rows: &[&'a RawValue]) -> Result<Self, Problem> {
        let of_some = |rows: &[&'a RawValue]| {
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

pub(crate) fn read(source: Source, request: Request) -> Result<Table, Problem> {
    let text = with_nulls(read_whole(source, request.encoding.as_deref(), request.max_bytes)?);
    // An array of rows is taken apart as it is first scanned, unless more follows it.
    let (layout, names) = match text.trim_start().starts_with('[').then(|| serde_json::from_str(&text)) {
        Some(Ok(rows)) => by_rows(rows)?,
        _ => match value::all_in(&text)? {
            whole if whole.len() == 1 => in_object(whole[0], request.key.as_deref())?,
            rows => by_rows(rows)?,
        },
    };
    let mut rows = 0..layout.len();
    let next_row = |record: &mut Record| rows.next().map_or(Ok(false), |row| layout.read(row, record).map(|()| true));
    let options = ReadOptions { decimal: request.decimal.or(Some(Decimal::Point)), ..request.options.clone() };
    let (sample, request) = (grid::sample(next_row)?, Request { options: &options, ..request });
    // Only words can be a header here, as no program writes a numbered one to JSON.
    let starts_with_words =
        sample.first().is_some_and(|row| row.cells().all(|cell| grid::content(cell) == grid::Content::Word));
    let plan = match &names {
        None if request.header.unwrap_or(starts_with_words) => Plan::of(&sample, "row", None, request)?,
        None => Plan::under(None, sample.first().map_or(0, Record::width), &sample, "row", None, request)?,
        Some(names) => Plan::under(Some(names), names.len(), &sample, "row", None, request)?,
    };
    let mut gathered = Gathered::new(&plan, "JSON");
    gathered.extend_in_parallel(layout.len(), |row, record| layout.read(row, record))?;
    let mut table = gathered.finish()?;
    if table.feature_names.is_none() && table.text().next().is_none() && table.origin == Origin::Table {
        table.origin = Origin::OneUnit;
    }
    Ok(table)
}

type Named<'a> = (Layout<'a>, Option<Vec<String>>);

fn by_rows(rows: Vec<&RawValue>) -> Result<Named<'_>, Problem> {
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
    let keys = Keys::of(&rows)?;
    let names = keys.names.iter().map(|name| name.to_string()).collect();
    Ok((Layout::Objects(rows, keys), Some(names)))
}

/// An object that wraps the rows, or holds a column under each name, or is the only row.
fn in_object<'a>(object: &'a RawValue, key: Option<&str>) -> Result<Named<'a>, Problem> {
    let (names, values): (Vec<String>, Vec<&RawValue>) = members(object)?.into_iter().unzip();
    let holds_rows =
        |index: usize| is_array(values[index]) && values[index].get()[1..].trim_start().starts_with(['[', '{']);
    let columns = values.iter().map(|value| items(value)).collect::<Result<Vec<_>, _>>()?;
    let is_whole = |column: usize| {
        (is_array(values[column]) || is_object(values[column])) && columns[column].len() == columns[0].len()
    };
    // pandas's "split" layout names the columns apart from the rows.
    let header = names.iter().position(|name| name == "columns").filter(|_| names.iter().any(|name| name == "data"));
    if key.is_none() && header.is_none() && names.len() > 1 && (0..names.len()).all(is_whole) {
        return Ok((Layout::Columns(columns), Some(names)));
    }
    if key.is_none() && !(0..names.len()).any(holds_rows) {
        return by_rows(vec![object]);
    }
    let chosen = find_key(key, &names, holds_rows)?;
    if is_object(values[chosen]) {
        return in_object(values[chosen], None);
    }
    let header =
        header.map(|at| columns[at].iter().map(|name| shown(name).map(Cow::into_owned)).collect()).transpose()?;
    let (layout, names) = by_rows(items(values[chosen])?)?;
    Ok((layout, names.or(header)))
}

impl Layout<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Arrays(rows) | Self::Objects(rows, _) => rows.len(),
            Self::Columns(columns) => columns[0].len(),
        }
    }

    /// Fills `record` with a row.
    fn read(&self, row: usize, record: &mut Record) -> Result<(), Problem> {
        let cells: Vec<&RawValue> = match self {
            Self::Arrays(rows) => items(rows[row])?,
            Self::Columns(columns) => columns.iter().map(|column| column[row]).collect(),
            Self::Objects(rows, keys) => {
                let (mut cells, mut next) = (vec![RawValue::NULL; keys.names.len()], 0);
                each_member(rows[row], |name, value| {
                    let column = keys.find(&name, next).expect("every name was seen");
                    (cells[column], next) = (value, column + 1);
                })?;
                cells
            }
        };
        record.restart(row as u64 + 1);
        cells.into_iter().try_for_each(|cell| shown(cell).map(|text| record.push(&text)))
    }
}

/// Whether a file with these first bytes is JSON.
pub(crate) fn starts(bytes: &[u8]) -> bool {
    is_start(&encoding_rs::UTF_8.decode(bytes).0)
}
