//! JSON and JSON Lines as rows of cells. Values are kept as they are spelled until their column's role is known.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use planiform_core::Origin;
use serde_json::value::RawValue;

use crate::error::Problem;
use crate::grid::{self, Decimal, Gathered, Plan, Record};
use crate::options::{ReadOptions, Request, find_key};
use crate::source::Source;
use crate::table::Table;
use crate::text::read_whole;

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
    Objects(Vec<&'a RawValue>, HashMap<String, usize>),
    Columns(Vec<Vec<&'a RawValue>>),
}

pub(crate) fn read(source: Source, request: Request) -> Result<Table, Problem> {
    let text = with_nulls(read_whole(source, request.encoding.as_deref(), request.max_bytes)?);
    let values = serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<Vec<&RawValue>, _>>()?;
    let (layout, names) = match values[..] {
        [whole] if is_array(whole) => by_rows(items(whole)?)?,
        [whole] => in_object(whole, request.key.as_deref())?,
        _ => by_rows(values)?,
    };
    let rows = || {
        let mut row = 0;
        let layout = &layout;
        move |record: &mut Record| {
            row += 1;
            layout.read(row - 1, record)
        }
    };
    let options = ReadOptions { decimal: request.decimal.or(Some(Decimal::Point)), ..request.options.clone() };
    let (sample, request) = (grid::sample(rows())?, Request { options: &options, ..request });
    // Only words can be a header here, as no program writes a numbered one to JSON.
    let starts_with_words =
        sample.first().is_some_and(|row| row.cells().all(|cell| grid::content(cell) == grid::Content::Word));
    let plan = match &names {
        None if request.header.unwrap_or(starts_with_words) => Plan::of(&sample, "row", None, request)?,
        None => Plan::under(None, sample.first().map_or(0, Record::width), &sample, "row", None, request)?,
        Some(names) => Plan::under(Some(names), names.len(), &sample, "row", None, request)?,
    };
    let mut gathered = Gathered::new(&plan, "JSON");
    gathered.extend(rows())?;
    let mut table = gathered.finish()?;
    if table.feature_names.is_none() && table.text().next().is_none() && table.origin == Origin::Table {
        table.origin = Origin::OneUnit;
    }
    Ok(table)
}

/// Python's json module writes a missing number as NaN, which JSON lacks.
fn with_nulls(text: String) -> String {
    if !text.contains("NaN") {
        return text;
    }
    let (mut mended, mut copied, mut in_string, mut is_escaped) = (String::new(), 0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        if !in_string && at >= copied && text.as_bytes()[at..].starts_with(b"NaN") {
            mended.extend([&text[copied..at], "null"]);
            copied = at + "NaN".len();
        }
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    mended + &text[copied..]
}

fn is_array(value: &RawValue) -> bool {
    value.get().starts_with('[')
}

fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

/// The values in an array or an object; any other value stands alone.
fn items(value: &RawValue) -> Result<Vec<&RawValue>, Problem> {
    match value {
        _ if is_array(value) => Ok(serde_json::from_str(value.get())?),
        _ if is_object(value) => Ok(members(value)?.into_iter().map(|(_, value)| value).collect()),
        _ => Ok(vec![value]),
    }
}

/// In the file's order.
fn members(object: &RawValue) -> Result<Vec<(String, &RawValue)>, Problem> {
    let mut members = Vec::from_iter(serde_json::from_str::<BTreeMap<String, &RawValue>>(object.get())?);
    members.sort_by_key(|(_, value)| value.get().as_ptr());
    Ok(members)
}

fn shown(value: &RawValue) -> Result<Cow<'_, str>, Problem> {
    Ok(match value.get() {
        "null" => "".into(),
        string if string.starts_with('"') => serde_json::from_str::<String>(string)?.into(),
        other => other.into(),
    })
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
    let (mut names, mut columns) = (Vec::new(), HashMap::new());
    for row in &rows {
        for (name, _) in members(row)? {
            columns.entry(name).or_insert_with_key(|name| {
                names.push(name.clone());
                names.len() - 1
            });
        }
    }
    Ok((Layout::Objects(rows, columns), Some(names)))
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
    /// Fills `record` with a row, and tells whether there is such a row.
    fn read(&self, row: usize, record: &mut Record) -> Result<bool, Problem> {
        let cells: Vec<Option<&RawValue>> = match self {
            Self::Arrays(rows) | Self::Objects(rows, _) if row >= rows.len() => return Ok(false),
            Self::Columns(columns) if row >= columns[0].len() => return Ok(false),
            Self::Arrays(rows) => items(rows[row])?.into_iter().map(Some).collect(),
            Self::Columns(columns) => columns.iter().map(|column| Some(column[row])).collect(),
            Self::Objects(rows, columns) => {
                let mut cells = vec![None; columns.len()];
                members(rows[row])?.into_iter().for_each(|(name, value)| cells[columns[&name]] = Some(value));
                cells
            }
        };
        record.restart(row as u64 + 1);
        for cell in cells {
            record.push(&cell.map(shown).transpose()?.unwrap_or_default());
        }
        Ok(true)
    }
}

/// Whether a file with these first bytes is JSON.
pub(crate) fn starts(bytes: &[u8]) -> bool {
    is_start(&encoding_rs::UTF_8.decode(bytes).0)
}
