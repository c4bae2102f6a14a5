//! JSON and JSON Lines as rows of cells. Values are kept as they are spelled until their column's role is known.

mod layout;
mod pattern;
mod value;

use planiform_core::Origin;

use self::layout::{Look, Named};
use self::pattern::Pattern;
use self::value::{shown, with_nulls};
use crate::error::Problem;
use crate::grid::{self, Decimal, Gathered, Plan, Record};
use crate::options::{ReadOptions, Request};
use crate::source::Source;
use crate::table::Table;
use crate::text::read_whole;

/// The rows among which one with every column is looked for.
const PATTERN_ROWS: usize = 20;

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

pub(crate) fn read(source: Source, request: Request) -> Result<Table, Problem> {
    let text = with_nulls(read_whole(source, request.encoding.as_deref(), request.max_bytes)?);
    let after = |look: Look| gather(&text, look.at(&text, request.key.as_deref())?, request);
    after(Look::Hasty).or_else(|_| after(Look::Thorough))
}

fn gather(text: &str, (layout, names): Named, request: Request) -> Result<Table, Problem> {
    let read_row = |row: usize, record: &mut Record| {
        record.restart(row as u64 + 1);
        layout.cells(row)?.into_iter().try_for_each(|cell| shown(cell).map(|text| record.push(&text)))
    };
    let mut rows = 0..layout.len();
    let next_row = |record: &mut Record| rows.next().map_or(Ok(false), |row| read_row(row, record).map(|()| true));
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
    let top = plan.last_line_of_top as usize;
    let pattern = layout.rows().iter().enumerate().skip(top).take(PATTERN_ROWS).find_map(|(row, spelled)| {
        let cells = layout.cells(row).ok().filter(|cells| cells.len() == plan.slots.len())?;
        Pattern::of(spelled, &cells).filter(|_| plan.decimal == Decimal::Point)
    });
    gathered.extend_in_parallel(layout.len() - top, |row, part, record| {
        let by_pattern = |pattern: &Pattern| {
            // A number is read faster where text follows it.
            let spelled = layout.rows()[top + row];
            pattern.push(&plan, part, &text[spelled.as_ptr().addr() - text.as_ptr().addr()..], spelled.len())
        };
        match pattern.as_ref().and_then(by_pattern) {
            Some(()) => Ok(()),
            None => read_row(top + row, record).and_then(|()| plan.push(part, record)),
        }
    })?;
    let mut table = gathered.finish()?;
    if table.feature_names.is_none() && table.text().next().is_none() && table.origin == Origin::Table {
        table.origin = Origin::OneUnit;
    }
    Ok(table)
}

/// Whether a file with these first bytes is JSON.
pub(crate) fn starts(bytes: &[u8]) -> bool {
    is_start(&encoding_rs::UTF_8.decode(bytes).0)
}
