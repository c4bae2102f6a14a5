//! A folder of Parquet files as one table, as Spark, Dask and the Hugging Face hub write it.

use std::io;
use std::path::{Path, PathBuf};

/// The Parquet files in `folder` and below it, in the order of their names, where `part.2` comes before `part.10`.
/// There are none if it is no folder.
pub(crate) fn find(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut entries = folder.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(|entry| (natural_key(&entry.file_name().to_string_lossy()), entry.file_name()));
    let mut files = Vec::new();
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        // Writers keep their own records, and unfinished parts, under such names.
        if name.starts_with(['.', '_']) {
            continue;
        }
        if entry.file_type()?.is_dir() {
            files.extend(find(&entry.path())?);
        } else if [".parquet", ".parq", ".pq"].iter().any(|ending| name.ends_with(ending)) {
            files.push(entry.path());
        }
    }
    Ok(files)
}

/// The name with each run of digits padded to one length.
fn natural_key(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let padding = |run: &[u8]| if run[0].is_ascii_digit() { 20_usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| std::iter::repeat_n(b'0', padding(run)).chain(run.iter().copied())).collect()
}
