//! What one cell of text holds.

use crate::error::quoted;

const MISSING: [&str; 14] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "–", "—", ".", "\\N"];
const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₩', '₹'];
/// What may part thousands beside either decimal mark.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The character before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// As in 1,234.5
    Point,
    /// As in 1.234,5
    Comma,
}

impl Decimal {
    /// The cell's value if it is a finite number, plain or dressed like `$1,200` or `5%`.
    pub(crate) fn number(self, cell: &str) -> Option<f64> {
        self.plain(cell).or_else(|| self.dressed(cell)).filter(|value| value.is_finite())
    }

    /// The same, or NaN for a missing value.
    pub(crate) fn value(self, cell: &str) -> Option<f64> {
        self.number(cell).or_else(|| is_missing(cell).then_some(f64::NAN))
    }

    fn plain(self, cell: &str) -> Option<f64> {
        if self == Self::Point {
            return fast_float2::parse(cell).ok();
        }
        let mut buffer = [0; 64];
        let swapped = buffer.get_mut(..cell.len())?;
        for (to, from) in swapped.iter_mut().zip(cell.bytes()) {
            *to = match from {
                b',' => b'.',
                b'.' => return None,
                other => other,
            };
        }
        fast_float2::parse(swapped).ok()
    }

    fn dressed(self, cell: &str) -> Option<f64> {
        const MINUS: [char; 2] = ['-', '−'];
        fn bare(text: &str) -> &str {
            text.trim_matches(CURRENCIES).trim()
        }
        let in_brackets = bare(cell).strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negative = in_brackets.or(bare(cell).strip_prefix(MINUS));
        let text = bare(negative.unwrap_or(cell));
        let (text, parts) = text.strip_suffix('%').map_or((text, 1.0), |text| (text.trim_end(), 100.0));
        let (mark, thousands) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        if !text.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
            return None;
        }
        let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
        let groups: Vec<&str> = whole.split(|letter| letter == thousands || GROUPING.contains(&letter)).collect();
        let is_grouped = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
        let value = self.plain(&(groups.concat() + fraction)).filter(|_| groups.len() == 1 || is_grouped)? / parts;
        Some(if negative.is_some() { -value } else { value })
    }

    /// Why a cell is not a number, and the way out.
    pub(crate) fn complaint(self, cell: &str) -> String {
        let (shown, example) = (quoted(cell), if self == Self::Point { "-1234.5" } else { "-1234,5" });
        match content(cell) {
            Content::Number => {
                format!("{shown} is not a finite number written like {example}; correct it, or empty the cell")
            }
            _ => format!(
                "{shown} is in a column of numbers; correct it, empty the cell, or leave the column out (--exclude)"
            ),
        }
    }
}

fn is_missing(cell: &str) -> bool {
    !cell.as_bytes().last().is_some_and(u8::is_ascii_digit)
        && MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    /// Meant as a number under either decimal mark, even if it is infinite.
    Number,
    Missing,
    Word,
}

pub(crate) fn content(cell: &str) -> Content {
    if is_missing(cell) {
        Content::Missing
    } else if Decimal::Point
        .plain(cell)
        .or_else(|| Decimal::Point.number(cell))
        .or_else(|| Decimal::Comma.number(cell))
        .is_some()
    {
        Content::Number
    } else {
        Content::Word
    }
}

/// Whether numbers outnumber words, or match them. Missing values have no say.
pub(crate) fn mostly_numbers<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let (mut numbers, mut words) = (0usize, 0);
    for cell in cells {
        match content(cell) {
            Content::Number => numbers += 1,
            Content::Word => words += 1,
            Content::Missing => {}
        }
    }
    numbers >= words.max(1)
}

/// Whether a cell is like `39.1 mm`.
pub(super) fn has_unit(cell: &str) -> bool {
    cell.split_once(' ').is_some_and(|(number, unit)| {
        content(number) == Content::Number && unit.len() <= 8 && !unit.contains(|mark: char| mark.is_ascii_digit())
    })
}

/// The items of a cell like `[0.1, 0.2]` or `[0.1 0.2]`.
pub(crate) fn list_items(cell: &str) -> Option<impl Iterator<Item = &str>> {
    let inside = cell.strip_prefix('[')?.strip_suffix(']')?;
    Some(inside.split([',', ' ', '\t', '\n', '\r']).filter(|item| !item.is_empty()))
}
