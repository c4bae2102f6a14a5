//! What can be wrong with a file, in words that a user can act on.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) const NO_ROWS: &str = "it has no rows of data";

/// A problem, and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    /// The file as the caller named it.
    pub path: PathBuf,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The system refused a read or a write.
    #[error("{0}")]
    Io(io::Error),
    /// The file is cut short or contradicts itself.
    #[error("{0}; the file is damaged or incomplete, so save or fetch it again")]
    Damaged(String),
    /// The file is sound, but cannot serve. The text gives the cause and the way out.
    #[error("{0}")]
    Unusable(String),
    /// A value that should be a finite number is not.
    #[error("{place}: {complaint}")]
    Cell {
        /// Its line or row, and its column.
        place: String,
        /// The value, and the way out.
        complaint: String,
    },
    /// The contents would not fit in the memory allowed.
    #[error(
        "reading it needs at least {}, and the memory limit is {}; raise the limit (--max-memory) or use fewer rows",
        in_units(*needed),
        in_units(*limit)
    )]
    TooLarge {
        /// Bytes known to be needed when reading stopped.
        needed: u64,
        /// Bytes allowed.
        limit: u64,
    },
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        // One of our own, on its way through a reader.
        let error = match error.downcast() {
            Ok(problem) => return problem,
            Err(error) => error,
        };
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Damaged("it ends too early".into()),
            // Unpackers report corrupt streams with these kinds, and no code from the system.
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput if error.raw_os_error().is_none() => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Io(error),
        }
    }
}

impl Problem {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }

    pub(crate) fn no_rows() -> Self {
        Self::Unusable(NO_ROWS.into())
    }

    pub(crate) fn no_ids() -> Self {
        Self::Unusable("its rows have no ids to choose by; name their column with --id".into())
    }

    pub(crate) fn no_features_left() -> Self {
        Self::Unusable("no column of numbers is left as a feature; name the features with --columns".into())
    }

    /// A value that is not finite, at a row and column that count from 0.
    pub fn not_finite(value: impl std::fmt::Display, row: usize, column: usize) -> Self {
        Self::Cell {
            place: format!("row {}, column {}", row + 1, column + 1),
            complaint: format!("{value} is not a finite number; fill it in or remove the row"),
        }
    }
}

/// Runs `work`, and lays any problem at the door of `path`.
pub(crate) fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Error> {
    work().map_err(|problem| problem.at(path))
}

pub(crate) fn check_memory(needed: u64, limit: u64) -> Result<(), Problem> {
    let limit = limit.min(isize::MAX as u64);
    if needed > limit { Err(Problem::TooLarge { needed, limit }) } else { Ok(()) }
}

/// Text from a file, made short and safe for a terminal.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// The first few of `names`, quoted.
pub(crate) fn listed<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 8;
    let start = names.iter().take(SHOWN).map(|name| quoted(name.as_ref())).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{start} and {} more", names.len() - SHOWN) } else { start }
}

fn in_units(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{bytes} bytes"),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.2} GB", bytes as f64 / 1e9),
    }
}
