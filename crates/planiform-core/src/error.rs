//! What can go wrong in a stage or a method.

/// A refused input or option, or a cancelled run. Rows and columns in messages count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A NaN or an infinity where a number is needed.
    #[error("{what} has {value} at row {row}, column {column}; every value must be a finite number")]
    NotFinite {
        /// The array that holds it.
        what: &'static str,
        /// The value itself.
        value: f64,
        /// Its row, from 1.
        row: usize,
        /// Its column, from 1.
        column: usize,
    },
    /// An option or a shape that cannot work. The message names the way out.
    #[error("{0}")]
    Invalid(String),
    /// [`Progress::is_cancelled`](crate::Progress::is_cancelled) asked for the stop.
    #[error("the run was cancelled")]
    Cancelled,
}

impl Error {
    /// The error of a block, as that of an input in which `rows` rows come before the block.
    #[must_use]
    pub fn after_rows(mut self, rows: usize) -> Self {
        if let Self::NotFinite { row, .. } = &mut self {
            *row += rows;
        }
        self
    }
}

/// The result of a stage or a method.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}

/// Refuses an option that is not a finite number above zero.
pub fn ensure_positive(name: &str, value: f32) -> Result<()> {
    ensure!(value.is_finite() && value > 0.0, "{name} is {value}; it must be a number above 0");
    Ok(())
}
