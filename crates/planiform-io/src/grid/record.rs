//! One row of cells.

use planiform_core::Texts;

use crate::error::Problem;

const SAMPLED_ROWS: usize = 1000;
/// In a wide table the sample ends at this many cells, once it has the fewest rows.
const SAMPLED_CELLS: usize = 50_000;
const FEWEST_SAMPLED_ROWS: usize = 40;

#[derive(Clone, Default)]
pub(crate) struct Record {
    cells: Texts,
    /// The line or row that an editor would show for it.
    pub(crate) line: u64,
}

impl Record {
    /// Empties it, to hold the row at `line`.
    pub(crate) fn restart(&mut self, line: u64) {
        self.cells.truncate(0);
        self.line = line;
    }

    pub(crate) fn push(&mut self, cell: &str) {
        self.cells.push(cell);
    }

    pub(crate) fn width(&self) -> usize {
        self.cells.len()
    }

    /// A cell as it was typed; empty beyond the last one.
    pub(crate) fn typed(&self, index: usize) -> &str {
        self.cells.get(index).unwrap_or_default()
    }

    /// A cell without the space around it.
    pub(crate) fn cell(&self, index: usize) -> &str {
        let cell = self.typed(index);
        // Most have none, which their bytes tell sooner than their letters.
        if matches!(cell.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~']) { cell } else { cell.trim() }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|index| self.cell(index))
    }

    /// Whether it has `width` cells, besides empty ones at its end.
    pub(crate) fn fits(&self, width: usize) -> bool {
        self.width() >= width && (width..self.width()).all(|index| self.cell(index).is_empty())
    }

    pub(crate) fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.cells.joined().trim().is_empty()
    }
}

/// The first records that `read` yields, but for blank ones. It tells whether there was another.
pub(crate) fn sample(mut read: impl FnMut(&mut Record) -> Result<bool, Problem>) -> Result<Vec<Record>, Problem> {
    let (mut sample, mut record, mut cells) = (Vec::new(), Record::default(), 0);
    while (sample.len() < FEWEST_SAMPLED_ROWS || (sample.len() < SAMPLED_ROWS && cells < SAMPLED_CELLS))
        && read(&mut record)?
    {
        if !record.is_blank() {
            cells += record.width();
            sample.push(record.clone());
        }
    }
    Ok(sample)
}
