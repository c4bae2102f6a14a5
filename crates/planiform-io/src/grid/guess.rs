//! What a column seems to be, from its name and its first cells.

use std::collections::HashSet;

use super::cell::{Content, content, mostly_numbers};
use super::names::Words;
use super::record::Record;
use super::roles::Holds;
use crate::table::{Role, TextColumn};

/// Fewer rows than this count up, or lie among the years, by chance.
const FEWEST_TELLING_ROWS: usize = 10;
const MOST_CLASSES: usize = 50;
/// The reason of a column that has no value in the sample.
pub(super) const EMPTY: &str = "empty";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Numbers,
    /// Lower is likelier.
    Class(usize),
    Id(usize),
    Other,
}

pub(super) struct Guess {
    pub(super) kind: Kind,
    pub(super) reason: &'static str,
    pub(super) by_values_alone: bool,
}

impl Guess {
    pub(super) fn new(kind: Kind, reason: &'static str) -> Self {
        Self { kind, reason, by_values_alone: false }
    }

    pub(super) fn rank_as(&self, role: Role) -> Option<usize> {
        match (self.kind, role) {
            (Kind::Class(rank), Role::Label) | (Kind::Id(rank), Role::Id) => Some(rank),
            _ => None,
        }
    }

    pub(super) fn of(header: Option<&str>, holds: Holds, rows: &[Record], column: usize) -> Self {
        let words = Words::of(header.unwrap_or_default());
        let cells = || rows.iter().map(|row| row.cell(column)).filter(|cell| content(cell) != Content::Missing);
        if let Some(rank) = words.class_rank() {
            return Self::new(Kind::Class(rank), "named like a class");
        }
        match holds {
            _ if words.names_id() => Self::new(Kind::Id(if rows_differ(cells()) { 0 } else { 4 }), "named like an id"),
            Holds::Nothing => Self::new(Kind::Other, EMPTY),
            _ if column == 0 && matches!(header, Some("" | "#")) => {
                Self::new(Kind::Id(if holds == Holds::Text { 1 } else { 3 }), "an unnamed index")
            }
            Holds::Lists(_) => Self::new(Kind::Other, "lists"),
            Holds::Text if cells().all(is_date) => Self::new(Kind::Other, "dates"),
            Holds::Text => Self::of_text(&words, cells()),
            Holds::Numbers if words.names_date() => Self::new(Kind::Other, "dates"),
            Holds::Numbers => {
                let whole = |cell: &str| cell.strip_suffix(".0").unwrap_or(cell).parse::<i64>().ok();
                let is_padded = |cell: &str| cell.len() > 2 && cell.starts_with('0');
                match cells().map(whole).collect::<Option<Vec<i64>>>() {
                    Some(_) if cells().any(|cell| is_padded(cell) && !cell.contains('.')) => {
                        Self::new(Kind::Id(if rows_differ(cells()) { 1 } else { 4 }), "codes with leading zeros")
                    }
                    Some(values) if !values.is_empty() => Self::of_whole_numbers(&words, &values, column),
                    _ => Self::new(Kind::Numbers, "numbers"),
                }
            }
        }
    }

    fn of_text<'a>(words: &Words, cells: impl Iterator<Item = &'a str>) -> Self {
        let cells: Vec<&str> = cells.collect();
        let distinct = cells.iter().collect::<HashSet<_>>().len();
        let kind = match distinct {
            _ if distinct <= 2 && words.may_name_verdict() => Kind::Class(50),
            _ if words.may_name_class() => Kind::Class(100),
            _ if distinct == cells.len() => Kind::Id(2),
            2..=MOST_CLASSES if 2 * distinct <= cells.len() => Kind::Class(200),
            // A sorted file may start with one class.
            1 => Kind::Class(300),
            _ => Kind::Other,
        };
        Self::new(kind, "text")
    }

    fn of_whole_numbers(words: &Words, values: &[i64], column: usize) -> Self {
        let all_in = |low, high| values.iter().all(|value| (low..=high).contains(value));
        let is_day = |value: &i64| (1..=12).contains(&(value / 100 % 100)) && (1..=31).contains(&(value % 100));
        let counts_up = values.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        let by_values = |kind, reason| Self { kind, reason, by_values_alone: true };
        match () {
            () if words.may_name_verdict() && all_in(-1, 1) => Self::new(Kind::Class(50), "named like a class"),
            () if words.may_name_class() => Self::new(Kind::Class(100), "named like a class"),
            () if words.may_name_numbering() => Self::new(Kind::Id(3), "row or sample numbers"),
            () if words.may_name_code() => Self::new(Kind::Other, "codes"),
            () if words.may_name_year() && (all_in(1000, 2999) || words.is_one_word()) => {
                Self::new(Kind::Other, "years")
            }
            () if words.may_name_day() && all_in(0, 31) => Self::new(Kind::Other, "dates"),
            () if values.len() < FEWEST_TELLING_ROWS => Self::new(Kind::Numbers, "numbers"),
            () if all_in(1900, 2100) => by_values(Kind::Other, "years"),
            () if all_in(1900_0101, 2100_1231) && values.iter().all(is_day) => by_values(Kind::Other, "dates"),
            () if counts_up && (column == 0 || matches!(values[0], 0 | 1)) => by_values(Kind::Id(3), "row numbers"),
            () => Self::new(Kind::Numbers, "numbers"),
        }
    }
}

/// Like `2024-01-31`, `31.1.24` or `1/31/2024 9:30`.
fn is_date(cell: &str) -> bool {
    let parts: Vec<&str> = cell.split([' ', 'T']).next().unwrap_or(cell).split(['-', '/', '.']).collect();
    let is_part = |part: &&str| matches!(part.len(), 1 | 2 | 4) && part.bytes().all(|byte| byte.is_ascii_digit());
    parts.len() == 3 && parts.iter().all(is_part) && parts[1].len() <= 2
}

fn rows_differ<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    cells.all(|cell| seen.insert(cell))
}

/// Which of the columns that describe a matrix's rows is likeliest to hold classes. `id` is never chosen.
pub(crate) fn likely_label(columns: &[TextColumn], id: Option<usize>) -> Option<usize> {
    let rank = |(index, column): (usize, &TextColumn)| {
        let sample = || column.values.iter().step_by(column.values.len() / 1000 + 1);
        let words = Words::of(&column.name);
        let is_named = words.class_rank().is_some() || words.may_name_class() || words.names_outcome();
        let rank =
            Guess::of_text(&words, sample()).rank_as(Role::Label).filter(|_| is_named || !mostly_numbers(sample()));
        // What a person named comes before what a program clustered, and so the first of the named columns wins.
        Some((if is_named { 0 } else { rank? }, index)).filter(|_| id != Some(index))
    };
    columns.iter().enumerate().filter_map(rank).min().map(|(_, index)| index)
}
