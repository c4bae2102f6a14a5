//! Delimited text to cells. A quote counts only at the start of a cell; a space as the delimiter means any run of them.

use std::borrow::Cow;

use crate::error::Problem;
use crate::grid::{Decimal, Part, Plan, Record, Slot};
use crate::number::leading_number;
use crate::options::MOST_COLUMNS;

#[derive(Clone)]
pub(crate) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    delimiter: u8,
    /// The line that an editor would show for `at`.
    pub(super) line: u64,
    /// The line of the first cell with a line break inside its quotes.
    pub(super) first_multiline: Option<u64>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str, delimiter: u8, line: u64) -> Self {
        Self { text, at: 0, delimiter, line, first_multiline: None }
    }

    /// The text that has not been read.
    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The end of the text reads as the end of a line.
    #[inline(always)]
    fn next_byte(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    fn skip_spaces(&mut self) {
        while is_padding(self.next_byte(), self.delimiter) {
            self.at += 1;
        }
    }

    /// Moves past blank lines, and tells whether a record follows.
    pub(super) fn find_record(&mut self) -> bool {
        loop {
            self.skip_spaces();
            if self.at >= self.text.len() || !matches!(self.next_byte(), b'\r' | b'\n') {
                return self.at < self.text.len();
            }
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        let length = if self.text.as_bytes()[self.at..].starts_with(b"\r\n") { 2 } else { 1 };
        (self.at, self.line) = ((self.at + length).min(self.text.len()), self.line + 1);
    }

    /// Moves past what ends a cell, and tells whether that ends the line. `None` if the cell goes on.
    #[inline(always)]
    fn end_cell(&mut self) -> Option<bool> {
        if self.next_byte() == self.delimiter && self.delimiter != b' ' {
            self.at += 1;
            return Some(false);
        }
        let start = self.at;
        self.skip_spaces();
        match self.next_byte() {
            b'\r' | b'\n' => self.end_line(),
            _ if self.delimiter == b' ' => return (self.at > start).then_some(false),
            byte if byte == self.delimiter => {
                self.at += 1;
                return Some(false);
            }
            _ => return None,
        }
        Some(true)
    }

    /// The next cell, and whether it is the last of its line.
    fn cell(&mut self) -> Result<(Cow<'a, str>, bool), Problem> {
        self.skip_spaces();
        let mut quoted = Cow::Borrowed("");
        if self.next_byte() == b'"' {
            let Some(end) = closing_quote(self.text.as_bytes(), self.at) else {
                let line = self.line;
                return Err(Problem::Unusable(format!(
                    "line {line}: a quote (\") opens here and is never closed; close or remove it"
                )));
            };
            let inside = &self.text[self.at + 1..end];
            let count = |mark: u8| inside.bytes().filter(|&byte| byte == mark).count() as u64;
            let is_plain = memchr::memchr3(b'\n', b'\r', b'"', inside.as_bytes()).is_none();
            let breaks = if is_plain { 0 } else { count(b'\n').max(count(b'\r')) };
            self.first_multiline = self.first_multiline.or((breaks > 0).then_some(self.line));
            (self.at, self.line) = (end + 1, self.line + breaks);
            quoted = if is_plain { inside.into() } else { inside.replace("\"\"", "\"").into() };
        }
        let (rest, delimiter) = (&self.text[self.at..], self.delimiter);
        let ends_cell =
            |byte| byte == delimiter || byte == b'\n' || byte == b'\r' || (delimiter == b' ' && byte == b'\t');
        let plain = rest[..rest.bytes().position(ends_cell).unwrap_or(rest.len())].trim_end_matches([' ', '\t']);
        self.at += plain.len();
        Ok((quoted + plain, self.end_cell() != Some(false)))
    }

    /// Reads the next record, and tells whether there was one.
    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool, Problem> {
        if !self.find_record() {
            return Ok(false);
        }
        record.restart(self.line);
        while record.width() < MOST_COLUMNS {
            let (cell, is_last) = self.cell()?;
            record.push(&cell);
            if is_last {
                return Ok(true);
            }
        }
        Err(Problem::Unusable(format!(
            "line {} passes the limit of {MOST_COLUMNS} cells; use fewer columns",
            record.line
        )))
    }

    /// Adds up to `most` rows to `part`.
    pub(super) fn read_rows(&mut self, plan: &Plan, part: &mut Part, most: usize) -> Result<(), Problem> {
        let mut record = Record::default();
        while part.rows < most && self.find_record() {
            let start = self.clone();
            if self.plain_row(plan, part).is_none() {
                *self = start;
                self.read(&mut record)?;
                plan.push(part, &record)?;
            }
        }
        part.close(plan);
        Ok(())
    }

    /// Parses numbers where they stand. Gives up on any row that [`Plan::push`] must look at.
    #[inline]
    fn plain_row(&mut self, plan: &Plan, part: &mut Part) -> Option<()> {
        let (numbers, text) = part.begin_row(plan);
        let mut is_last = false;
        for &slot in &plan.slots {
            if is_last {
                return None;
            }
            if let (Slot::Number(at), Decimal::Point) = (slot, plan.decimal)
                && let Some((value, length)) = leading_number(&self.text.as_bytes()[self.at..])
            {
                let start = self.at;
                self.at += length;
                if let Some(ends_line) = self.end_cell() {
                    (numbers[at], is_last) = (value, ends_line);
                    continue;
                }
                self.at = start;
            }
            let cell;
            (cell, is_last) = self.cell().ok()?;
            match slot {
                Slot::Number(at) => numbers[at] = plan.decimal.value(cell.trim())?,
                Slot::Text(at) => text[at].push(&cell),
                Slot::List(_) => return None,
                Slot::Nowhere => {}
            }
        }
        is_last.then(|| part.end_row(plan))
    }
}

#[inline(always)]
fn is_padding(byte: u8, delimiter: u8) -> bool {
    byte == b' ' || (byte == b'\t' && delimiter != b'\t')
}

/// Where the quote that opens at `open` closes. Two quotes in a row stand for one.
fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr::memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// The length of the whole records at the start of `bytes`, which may go on. Without a delimiter, quotes mean nothing.
pub(super) fn whole_records(bytes: &[u8], delimiter: Option<u8>) -> usize {
    // A last CR may have its LF still to come.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let after_break = |from: usize, to: usize| memchr::memrchr2(b'\n', b'\r', &bytes[from..to]).map(|at| from + at + 1);
    let (mut whole, mut outside, mut at) = (0, 0, 0);
    while let Some(delimiter) = delimiter
        && let Some(quote) = memchr::memchr(b'"', &bytes[at..]).map(|offset| at + offset)
    {
        at = quote + 1;
        let before = bytes[..quote].iter().rev().find(|&&byte| delimiter == b' ' || !is_padding(byte, delimiter));
        if before.is_none_or(|&byte| byte == delimiter || matches!(byte, b'\r' | b'\n') || is_padding(byte, delimiter))
        {
            whole = after_break(outside, quote).unwrap_or(whole);
            let Some(close) = closing_quote(bytes, quote) else { return whole };
            (outside, at) = (close + 1, close + 1);
        }
    }
    after_break(outside, bytes.len()).unwrap_or(whole)
}
