//! How much memory a job takes, and how much there is.

use std::sync::LazyLock;

use planiform_core::{Element, Error, Input, Result, Table};

use crate::Job;

/// The program itself, its threads' scratch space and a mesh of the usual size.
const BASE: f64 = 12e6;
/// What a search for neighbours adds at any size: its code, its sample and each thread's lists.
pub(crate) const SEARCH_BASE: f64 = 12e6;
/// An id and a value.
pub(crate) const ENTRY: f64 = 8.0;

/// The memory of this machine, or of its container if that has less, in bytes.
pub fn machine_memory() -> u64 {
    // Asking takes longer than a small fit.
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        match system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) {
            0 => u64::MAX,
            bytes => bytes,
        }
    });
    *BYTES
}

/// The sizes that a job's memory follows. They are floats so that no product overflows.
#[derive(Debug, Clone, Copy)]
pub struct Size {
    pub(crate) points: f64,
    /// The columns that the search sees: 0 if there is no search.
    pub(crate) searched_columns: f64,
    pub(crate) most_neighbours: usize,
    input_bytes: f64,
}

impl Size {
    pub(crate) fn of<T: Element>(input: &Input<T>, pca: Option<usize>) -> Self {
        let (columns, axes) = match input.table() {
            Some(Table::Rows(rows)) => (rows.ncols(), pca.filter(|&axes| axes < rows.ncols())),
            _ => (0, None),
        };
        let searched_columns = if input.has_graph() { 0 } else { axes.unwrap_or(columns) };
        let table_bytes = input.table().map_or(0.0, |table| table.view().len() as f64 * size_of::<T>() as f64);
        Self {
            points: input.points() as f64,
            searched_columns: searched_columns as f64,
            most_neighbours: input.most_neighbours(),
            input_bytes: table_bytes + input.points() as f64 * (axes.unwrap_or(0) * size_of::<f32>()) as f64,
        }
    }

    /// Bytes for a graph of `neighbours` a point.
    pub(crate) fn graph(&self, neighbours: usize) -> f64 {
        self.points * neighbours as f64 * ENTRY
    }

    /// Bytes while that graph is searched for. The rows are held in order, and again in panels of half or full size.
    /// Rows without structure need shortlists of twice the graph, and others none; this lies between the cases.
    pub(crate) fn search(&self, neighbours: usize) -> f64 {
        1.3 * self.graph(neighbours) + 1.75 * self.points * self.searched_columns * size_of::<f32>() as f64
    }

    /// Bytes for `count` arrays the size of the map, and a few numbers more for each point.
    pub(crate) fn fields(&self, dims: usize, count: usize) -> f64 {
        self.points * ((dims * count + 12) * size_of::<f32>()) as f64
    }

    /// The peak of a job whose work takes `bytes` beside the input.
    pub(crate) fn total(&self, bytes: f64) -> f64 {
        BASE + if self.searched_columns > 0.0 { SEARCH_BASE } else { 0.0 } + self.input_bytes + bytes
    }

    /// Refuses such a job, if that is more than the limit allows.
    pub(crate) fn admit(&self, bytes: f64, job: &Job, ways_out: &str) -> Result<()> {
        let (needed, limit) = (self.total(bytes) + job.reserved as f64, job.max_memory.unwrap_or_else(machine_memory));
        if needed <= limit as f64 { Ok(()) } else { Err(refusal(needed, limit as f64, ways_out)) }
    }
}

pub(crate) fn refusal(needed: f64, limit: f64, ways_out: &str) -> Error {
    Error::Invalid(format!(
        "this job needs about {:.0} MB of memory and the limit is {:.0} MB; {ways_out}, use fewer rows, or raise the \
         limit (--max-memory)",
        needed / 1e6,
        limit / 1e6
    ))
}
