//! Results as CSV, TSV, Parquet or .npy.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::array::npy;
use crate::error::{Error, Problem};
use crate::table::TextColumn;

/// Cells that a thread spells at a time, and such blocks that are held before they are written.
const BLOCK_CELLS: usize = 1 << 12;
const BLOCKS_AT_ONCE: usize = 64;

/// A format for results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Comma-separated text with a header.
    Csv,
    /// Tab-separated text with a header.
    Tsv,
    /// Parquet, whose text is always exact.
    Parquet,
    /// A NumPy array of the numbers alone.
    Npy,
}

impl Format {
    /// The format that the extension of `path` names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Ok(Self::Csv),
            Some("tsv") => Ok(Self::Tsv),
            Some("parquet") => Ok(Self::Parquet),
            Some("npy") => Ok(Self::Npy),
            _ => Err(Problem::Unusable("the name picks the format, so end it in .csv, .tsv, .parquet or .npy".into())
                .at(path)),
        }
    }
}

/// What becomes, in CSV and TSV, of text that a spreadsheet would run as a formula.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Formulas {
    /// It gets a leading apostrophe.
    #[default]
    Guard,
    /// It is written as it is.
    Keep,
}

/// Writes `numbers` under their `names`, and then the `text` columns. A .npy file holds the numbers alone; in the
/// other formats NaN is an empty cell, and a name that is there already gets a number.
pub fn write_table(
    out: impl Write + Send,
    format: Format,
    numbers: ArrayView2<f32>,
    names: &[String],
    text: &[&TextColumn],
) -> io::Result<()> {
    write_table_with(out, format, Formulas::Guard, numbers, names, text)
}

/// [`write_table`], with a say over formulas.
pub fn write_table_with(
    mut out: impl Write + Send,
    format: Format,
    formulas: Formulas,
    numbers: ArrayView2<f32>,
    names: &[String],
    text: &[&TextColumn],
) -> io::Result<()> {
    let (rows, columns) = numbers.dim();
    if names.len() != columns || text.iter().any(|column| column.values.len() != rows) {
        return Err(io::Error::other(format!("the names and text do not fit {rows} rows of {columns} numbers")));
    }
    let headers = distinct(names.iter().chain(text.iter().map(|column| &column.name)));
    match format {
        Format::Csv => write_delimited(out, b',', formulas, numbers, &headers, text),
        Format::Tsv => write_delimited(out, b'\t', formulas, numbers, &headers, text),
        Format::Parquet => crate::parquet::write(out, numbers, &headers, text).map_err(io::Error::other),
        Format::Npy => {
            npy::write_header(&mut out, "f4", numbers.shape())?;
            let numbers = numbers.as_standard_layout();
            out.write_all(bytemuck::cast_slice(numbers.as_slice().expect("the layout is standard")))?;
            out.flush()
        }
    }
}

/// A second `x` becomes `x.1`, as pandas would name it.
fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let candidates =
        |name: &'a String| [name.clone()].into_iter().chain((1..).map(move |copy| format!("{name}.{copy}")));
    names.filter_map(|name| candidates(name).find(|candidate| taken.insert(candidate.clone()))).collect()
}

fn write_delimited(
    mut out: impl Write,
    delimiter: u8,
    formulas: Formulas,
    numbers: ArrayView2<f32>,
    headers: &[String],
    text: &[&TextColumn],
) -> io::Result<()> {
    let mut header = Vec::new();
    headers.iter().for_each(|name| push_text(&mut header, name, delimiter, formulas));
    end_line(&mut header, 0);
    out.write_all(&header)?;
    let spell = |lines: &mut Vec<u8>, rows: Range<usize>| {
        let mut digits = zmij::Buffer::new();
        lines.clear();
        for row in rows {
            let start = lines.len();
            for &value in numbers.row(row) {
                if !value.is_nan() {
                    // Counts and places on a grid must read back as integers.
                    let spelled = digits.format(value);
                    lines.extend_from_slice(spelled.strip_suffix(".0").unwrap_or(spelled).as_bytes());
                }
                lines.push(delimiter);
            }
            text.iter().for_each(|column| push_text(lines, &column.values[row], delimiter, formulas));
            end_line(lines, start);
        }
    };
    let (rows, length) = (numbers.nrows(), BLOCK_CELLS.div_ceil(headers.len().max(1)));
    let mut blocks = vec![Vec::new(); BLOCKS_AT_ONCE];
    for first in (0..rows).step_by(length * BLOCKS_AT_ONCE) {
        blocks.truncate((rows - first).div_ceil(length));
        blocks.par_iter_mut().enumerate().for_each(|(block, lines)| {
            let start = first + block * length;
            // Neighbouring vectors share a cache line, which every push would claim.
            let mut own = std::mem::take(lines);
            spell(&mut own, start..rows.min(start + length));
            *lines = own;
        });
        blocks.iter().try_for_each(|lines| out.write_all(lines))?;
    }
    out.flush()
}

/// Ends the line that begins at `start`, in the place of its last delimiter.
fn end_line(lines: &mut Vec<u8>, start: usize) {
    lines.truncate(lines.len().saturating_sub(1).max(start));
    // Readers skip a blank line, and the row would lose its place.
    if lines.len() == start {
        lines.extend_from_slice(b"\"\"");
    }
    lines.push(b'\n');
}

fn push_text(line: &mut Vec<u8>, text: &str, delimiter: u8, formulas: Formulas) {
    let guard = if formulas == Formulas::Guard && is_formula(text) { "'" } else { "" };
    // Where spreadsheets split at semicolons, a bare one would start a new cell, and so perhaps a formula.
    if text.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\r' | b'\n'))
        || text.trim_ascii().len() < text.len()
    {
        line.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
    } else {
        line.extend_from_slice(guard.as_bytes());
        line.extend_from_slice(text.as_bytes());
    }
    line.push(delimiter);
}

fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_number = || text.replacen(',', ".", 1).parse().is_ok_and(f64::is_finite);
    text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && !is_number()
}
