//! How large an input is, before it is read.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::array::Array;
use crate::error::Problem;
use crate::options::ReadOptions;
use crate::read::{files_behind, guarded, read_table};
use crate::source::{Extent, Kind, Source};
use crate::stream::can_stream;
use crate::table::Table;
use crate::{parquet, vectors};

/// The rows that are read to learn the columns.
const FIRST_ROWS: usize = 1000;
/// The lines of a text are counted in this many pieces of this length, from all over it.
const PIECES: (u64, u64) = (32, 1 << 17);

/// What an input's headers, and a few looks into it, tell of its size.
#[derive(Debug)]
pub struct Forecast {
    /// The rows of all files.
    pub rows: usize,
    /// Whether a header gave that number. In text it is estimated from the length of the lines.
    pub is_exact: bool,
    /// The first rows.
    pub start: Table,
}

/// There is none unless the input [can be streamed](can_stream), nor for packed text without a count of its rows, nor
/// if anything is wrong with it: that is for the reading to report.
pub fn forecast(paths: &[PathBuf], options: &ReadOptions) -> Option<Forecast> {
    if !can_stream(paths, options) {
        return None;
    }
    let (mut rows, mut is_exact) = (0_usize, true);
    for file in paths.iter().flat_map(|path| files_behind(path)) {
        let (more, is_counted) = rows_in(&file, options).ok()??;
        (rows, is_exact) = (rows.saturating_add(more), is_exact && is_counted);
    }
    let rows = rows.min(options.first.unwrap_or(usize::MAX));
    let start = read_table(paths, &ReadOptions { first: Some(rows.clamp(1, FIRST_ROWS)), ..options.clone() }).ok()?;
    Some(Forecast { rows, is_exact, start })
}

fn rows_in(path: &Path, options: &ReadOptions) -> Result<Option<(usize, bool)>, Problem> {
    let source = Source::open(path, u64::MAX)?;
    let words = || vectors::Shape::of(&source.start).filter(|_| options.header.is_none())?.words;
    Ok(match (source.kind, source.extent) {
        (Kind::Npy | Kind::Idx, _) => Array::open(source)?.header.shape.first().map(|&rows| (rows, true)),
        (Kind::Parquet, Extent::File { .. }) => Some((guarded(|| parquet::count_rows(path))?, true)),
        (Kind::Other, _) if words().is_some() => words().map(|words| (words, true)),
        (Kind::Other, Extent::File { length, .. }) => Some((lines_in(path, length)?, false)),
        _ => None,
    })
}

fn lines_in(path: &Path, length: u64) -> Result<usize, Problem> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let stride = length.div_ceil(PIECES.0).max(1);
    for start in (0..length).step_by(stride as usize) {
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(stride.min(PIECES.1)).read_to_end(&mut bytes)?;
    }
    let lines = [b'\n', b'\r'].map(|end| memchr::memchr_iter(end, &bytes).count()).into_iter().max().unwrap_or(0);
    Ok((lines as f64 * length as f64 / bytes.len().max(1) as f64) as usize)
}
