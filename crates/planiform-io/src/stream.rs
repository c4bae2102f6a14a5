//! A table as a stream of blocks, for input that does not fit in memory.

use std::io;
use std::path::PathBuf;

use crate::error::{Error, Problem};
use crate::options::ReadOptions;
use crate::read::{files_behind, read_each, read_table, without_metadata};
use crate::source::{Kind, Source};
use crate::table::Table;
use crate::{cells, json};

/// Whether [`read_blocks`] would cut this input into blocks, and could do so again: ordinary files of .npy, IDX,
/// Parquet, delimited text or word vectors.
pub fn can_stream(paths: &[PathBuf], options: &ReadOptions) -> bool {
    let streams = |file: &PathBuf| match Source::open(file, u64::MAX) {
        Ok(Source { kind: Kind::Other, start, .. }) => !json::starts(&start),
        Ok(source) => matches!(source.kind, Kind::Npy | Kind::Idx | Kind::Parquet),
        Err(_) => false,
    };
    // Only the first of a folder's files is opened: the others are its like.
    let is_stream = |path: &PathBuf| {
        (path.is_file() || path.is_dir())
            && cells::Folder::find(path).is_none()
            && files_behind(path).first().is_some_and(|file| file.is_file() && streams(file))
    };
    !is_read_whole(paths, options) && paths.iter().all(is_stream)
}

/// Chosen rows are few, and metadata must be matched against all rows.
fn is_read_whole(paths: &[PathBuf], options: &ReadOptions) -> bool {
    let mut options = options.clone();
    without_metadata(paths, &mut options);
    options.only.is_some() || options.metadata.is_some()
}

/// The rows of `width` numbers in a block of `block_values`. Narrow rows count as wider, for the sake of their text and
/// of what is made of each.
pub fn block_rows(block_values: usize, width: usize) -> usize {
    const NARROWEST: usize = 64;
    (block_values / width.max(NARROWEST)).max(1)
}

/// Reads what [`read_table`] would, and hands it to `take` in blocks of about `block_values` numbers, first to last.
///
/// No block is empty, and all have the same columns, but one may be in 64 bits where another is in 32. Each note comes
/// with one of them. [`ReadOptions::max_bytes`] limits a block. A format that cannot be cut is one block, and a block
/// of Parquet with many columns may take an eighth of that limit, as it costs a page of each column.
///
/// ```
/// use planiform_io::{ReadOptions, read_blocks};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("squares.csv");
/// std::fs::write(&path, "x,square\n0.5,0.25\n1.5,2.25\n")?;
/// let mut rows = 0;
/// read_blocks(&[path], &ReadOptions::default(), 1 << 20, |block| {
///     rows += block.features.dim().0;
///     Ok::<(), planiform_io::Error>(())
/// })?;
/// assert_eq!(rows, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_blocks<E: From<Error> + Send>(
    paths: &[PathBuf],
    options: &ReadOptions,
    block_values: usize,
    mut take: impl FnMut(Table) -> Result<(), E> + Send,
) -> Result<(), E> {
    if is_read_whole(paths, options) {
        return take(read_table(paths, options)?);
    }
    let mut refusal = None;
    let outcome = read_each(paths, options, Some(block_values), &mut |block| {
        take(block).map_err(|error| {
            refusal = Some(error);
            Problem::Io(io::ErrorKind::Interrupted.into())
        })
    });
    refusal.map_or_else(|| Ok(outcome?), Err)
}
