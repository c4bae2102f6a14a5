//! Matrix Market: a banner, comments, the sizes, then an entry a line.

use std::io::{BufRead, BufReader, Read};

use planiform_core::memory::with_room;
use planiform_core::{Features, Origin};
use rayon::prelude::*;

use crate::error::{Problem, quoted};
use crate::matrix::Matrix;
use crate::number::leading_digits;
use crate::options::Request;
use crate::source::Source;
use crate::sparse::{self, BYTES_PER_ENTRY, Places};
use crate::text::Blocks;

const LONGEST_COMMENT: u64 = 1 << 20;
/// Entries that room is made for on the header's word alone.
const MOST_RESERVED: usize = 1 << 28;

struct Header {
    /// Whether entries name their places. Otherwise they fill the columns one by one.
    is_listed: bool,
    has_values: bool,
    /// What an entry is multiplied by across the diagonal, if only one triangle is stored.
    mirror: Option<f32>,
    shape: (usize, usize),
    entries: usize,
    lines: usize,
}

/// A matrix on its own. Its rows are the points, unless Cell Ranger wrote it.
pub(crate) fn read(source: Source, request: Request) -> Result<Matrix, Problem> {
    let is_tenx = memchr::memmem::find(&source.start, b"%metadata_json").is_some();
    let mut matrix = Matrix::new("Matrix Market", features(source, is_tenx, request)?, Origin::Cells);
    matrix.notes.extend(is_tenx.then(|| "Cell Ranger wrote it, so its columns were read as the cells".into()));
    Ok(matrix)
}

pub(super) fn features(source: Source, transposed: bool, request: Request) -> Result<Features, Problem> {
    let mut reader = BufReader::new(source.reader);
    let header = Header::read(&mut reader)?;
    let Header { shape: (height, width), entries, mirror, mut lines, .. } = header;
    if entries as u64 > source.extent.at_most() / 2 {
        return Err(Problem::Damaged(format!("its header claims {entries} entries, which it cannot hold")));
    }
    request.admit(entries.saturating_mul(BYTES_PER_ENTRY * if mirror.is_some() { 2 } else { 1 }) as u64)?;

    let skew = usize::from(mirror == Some(-1.0));
    let top = move |column: usize| if mirror.is_some() { column + skew } else { 0 };
    let mut in_order = (0..width).flat_map(|column| (top(column)..height).map(move |row| (row as u32, column as u32)));
    let (mut all, mut seen) = (Entries::with_room(entries.min(MOST_RESERVED)), 0);
    let (mut blocks, mut batch) = (Blocks::new(reader, None), Vec::new());
    while blocks.read_batch(&mut batch)? && seen <= entries {
        for part in blocks.read_ahead(|| batch.par_iter().map(|block| header.parse(block)).collect::<Vec<_>>()) {
            let (found, count) =
                part.map_err(|(line, complaint)| Problem::Cell { place: format!("line {}", lines + line), complaint })?;
            (lines, seen) = (lines + count, seen + found.values.len());
            if header.is_listed
                && mirror.is_none()
                && found.values.iter().fold(true, |all, &value| all & (value != 0.0))
            {
                all.append(&found);
                continue;
            }
            for ((&row, &column), &value) in found.rows.iter().zip(&found.columns).zip(&found.values) {
                let (row, column) = if header.is_listed { None } else { in_order.next() }.unwrap_or((row, column));
                if value != 0.0 {
                    all.push(((row, column), value));
                    mirror
                        .filter(|_| row != column)
                        .into_iter()
                        .for_each(|sign| all.push(((column, row), sign * value)));
                }
            }
        }
    }
    if seen != entries {
        let held = if seen > entries { "more".into() } else { seen.to_string() };
        return Err(Problem::Damaged(format!("its header claims {entries} entries, but it holds {held}")));
    }
    let Entries { rows, columns, values } = all;
    let (shape, rows, columns) =
        if transposed { ((width, height), columns, rows) } else { ((height, width), rows, columns) };
    sparse::assemble(shape, Places::Listed { rows, columns }, values, request)
}

type Entry = ((u32, u32), f32);

struct Entries {
    rows: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl Entries {
    fn with_room(count: usize) -> Self {
        Self { rows: with_room(count), columns: with_room(count), values: with_room(count) }
    }

    #[inline(always)]
    fn push(&mut self, ((row, column), value): Entry) {
        self.rows.push(row);
        self.columns.push(column);
        self.values.push(value);
    }

    fn append(&mut self, more: &Self) {
        self.rows.extend_from_slice(&more.rows);
        self.columns.extend_from_slice(&more.columns);
        self.values.extend_from_slice(&more.values);
    }
}

impl Header {
    fn read(reader: &mut impl BufRead) -> Result<Self, Problem> {
        let (mut bytes, mut lines) = (Vec::new(), 0);
        let mut next_line = || {
            bytes.clear();
            lines += 1;
            match reader.by_ref().take(LONGEST_COMMENT).read_until(b'\n', &mut bytes)? {
                0 => Err(Problem::Damaged("it ends before its sizes".into())),
                _ => Ok(String::from_utf8_lossy(&bytes).trim().to_lowercase()),
            }
        };
        let banner = next_line()?;
        let [
            "%%matrixmarket",
            "matrix",
            layout @ ("coordinate" | "array"),
            field @ ("real" | "double" | "integer" | "unsigned-integer" | "pattern"),
            symmetry @ ("general" | "symmetric" | "skew-symmetric"),
        ] = banner.split_whitespace().collect::<Vec<_>>()[..]
        else {
            let kind = quoted(banner.trim_start_matches("%%matrixmarket "));
            return Err(Problem::Unusable(format!(
                "its first line declares {kind}; save a Matrix Market matrix of real numbers"
            )));
        };
        let mut sizes = next_line()?;
        while sizes.is_empty() || sizes.starts_with('%') {
            sizes = next_line()?;
        }
        let mirror = (symmetry != "general").then_some(if symmetry == "symmetric" { 1.0 } else { -1.0 });
        let numbers: Option<Vec<usize>> = sizes.split_whitespace().map(|size| size.parse().ok()).collect();
        let (shape, entries) = match (numbers.as_deref(), layout, symmetry) {
            (Some(&[height, width, entries]), "coordinate", _) => ((height, width), entries),
            (Some(&[height, width]), "array", "general") => ((height, width), height.saturating_mul(width)),
            (Some(&[height, width]), "array", "symmetric") => {
                ((height, width), height.saturating_mul(width.saturating_add(1)) / 2)
            }
            (Some(&[height, width]), "array", _) => {
                ((height, width), height.saturating_mul(width.saturating_sub(1)) / 2)
            }
            _ => return Err(Problem::Damaged(format!("line {lines} holds {} in place of its sizes", quoted(&sizes)))),
        };
        if shape.0.max(shape.1) > planiform_core::MAX_ROWS || (mirror.is_some() && shape.0 != shape.1) {
            return Err(Problem::Damaged(format!("its header claims the impossible shape {shape:?}")));
        }
        Ok(Self { is_listed: layout == "coordinate", has_values: field != "pattern", mirror, shape, entries, lines })
    }

    /// A block's entries and its count of lines; or the line of a fault, and the complaint.
    fn parse(&self, block: &[u8]) -> Result<(Entries, usize), (usize, String)> {
        let (mut entries, mut count, mut rest) = (Entries::with_room(block.len() / 8), 0, block);
        while !rest.is_empty() {
            count += 1;
            if let Some((entry, after)) = self.usual_entry(rest) {
                entries.push(entry);
                rest = after;
                continue;
            }
            let line;
            (line, rest) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            let line = line.trim_ascii();
            if !line.is_empty() && line[0] != b'%' {
                let ((height, width), shown) = (self.shape, || quoted(&String::from_utf8_lossy(line)));
                let complaint =
                    || (count, format!("{} is no finite entry of a {height} by {width} matrix; correct it", shown()));
                entries.push(self.entry(line).ok_or_else(complaint)?);
            }
        }
        Ok((entries, count))
    }

    /// The usual line, of three numbers with one space between them, and what follows it.
    #[inline(always)]
    fn usual_entry<'a>(&self, bytes: &'a [u8]) -> Option<(Entry, &'a [u8])> {
        let window: &[u8; 32] = bytes.first_chunk().filter(|_| self.is_listed && self.has_values)?;
        let whole = |at: usize, end: u8| {
            let (value, digits) = leading_digits(u64::from_le_bytes(*window[at..].first_chunk()?));
            (digits > 0 && window[at + digits] == end).then_some((value as u32, at + digits + 1))
        };
        let (row, at) = whole(0, b' ')?;
        let (column, at) = whole(at, b' ')?;
        let (value, rest) = match whole(at, b'\n') {
            Some((count, at)) => (count as f32, &bytes[at..]),
            None => {
                let (value, length): (f32, _) = fast_float2::parse_partial(&bytes[at..]).ok()?;
                (value, bytes[at + length..].strip_prefix(b"\n").filter(|_| value.is_finite())?)
            }
        };
        let is_inside = (1..=self.shape.0).contains(&(row as usize)) && (1..=self.shape.1).contains(&(column as usize));
        is_inside.then(|| (((row - 1, column - 1), value), rest))
    }

    #[inline]
    fn entry(&self, line: &[u8]) -> Option<Entry> {
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let mut index = |count: usize| {
            let digit = |index: u32, byte: &u8| index.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?);
            words.next()?.iter().try_fold(0, digit)?.checked_sub(1).filter(|&index| (index as usize) < count)
        };
        let place = if self.is_listed { (index(self.shape.0)?, index(self.shape.1)?) } else { (0, 0) };
        let value: f32 = if self.has_values { fast_float2::parse(words.next()?).ok()? } else { 1.0 };
        (value.is_finite() && words.next().is_none()).then_some((place, value))
    }
}
