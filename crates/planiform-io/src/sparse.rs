//! Sparse matrices as files hold them, checked and turned into rows.

use planiform_core::{Element, Features, SparseMatrix, SparseRows, parallel, vectorized};
use rayon::prelude::*;

use crate::error::Problem;
use crate::options::Request;

/// The memory of one entry while its matrix is rearranged.
pub(crate) const BYTES_PER_ENTRY: usize = 20;

/// Entries that a thread checks at a time.
const STRETCH: usize = 1 << 16;

/// Which row and column each value is in.
pub(crate) enum Places {
    /// CSR: the columns of row `i` are at `offsets[i]..offsets[i + 1]`.
    ByRow { offsets: Vec<usize>, columns: Vec<u32> },
    /// CSC.
    ByColumn { offsets: Vec<usize>, rows: Vec<u32> },
    /// COO.
    Listed { rows: Vec<u32>, columns: Vec<u32> },
}

/// Values at one place add up, as they do in SciPy.
pub(crate) fn assemble(
    (height, width): (usize, usize),
    places: Places,
    values: Vec<f32>,
    request: Request,
) -> Result<Features, Problem> {
    request.admit_shape(height, width, 0)?;
    request.admit(2 * (height * size_of::<usize>()) as u64)?;
    if height == 0 || width == 0 {
        return Err(Problem::Unusable(format!(
            "its shape is [{height}, {width}]; at least one row and one column are needed"
        )));
    }
    let highest = |ids: &[u32]| {
        ids.par_chunks(STRETCH).map(|ids| vectorized!(_ => ids.iter().fold(0, |most, &id| id.max(most)))).max()
    };
    let check = |ids: &[u32], count: usize, what: &str| match highest(ids).filter(|&id| id as usize >= count) {
        _ if ids.len() != values.len() => {
            Err(Problem::Damaged(format!("it has {} indices for {} values", ids.len(), values.len())))
        }
        Some(id) => Err(Problem::Damaged(format!("its index {id} lies outside its {count} {what}"))),
        None => Ok(()),
    };
    let mut rows = match places {
        Places::ByRow { offsets, columns } => {
            check_offsets(&offsets, height, values.len()).and(check(&columns, width, "columns"))?;
            SparseRows::new(offsets, columns, values)
        }
        Places::ByColumn { offsets, rows } => {
            check_offsets(&offsets, width, values.len()).and(check(&rows, height, "rows"))?;
            let columns =
                offsets.windows(2).zip(0..).flat_map(|(span, column)| (span[0]..span[1]).map(move |_| column));
            by_row(height, &rows, columns, &values)
        }
        Places::Listed { rows, columns } => {
            check(&rows, height, "rows").and(check(&columns, width, "columns"))?;
            if rows.is_sorted() {
                SparseRows::new(starts(height, &rows), columns, values)
            } else {
                by_row(height, &rows, columns.into_iter(), &values)
            }
        }
    };
    rows.edit_rows(|entries: &mut Vec<(u32, f32)>, _, ids, values| {
        // No early exit, so that the loop vectorises.
        if ids.iter().zip(ids.iter().skip(1)).fold(true, |rises, (one, next)| rises & (one < next)) {
            return;
        }
        entries.clear();
        entries.extend(ids.iter().copied().zip(values.iter().copied()));
        entries.sort_by_key(|&(id, _)| id);
        // The sum goes to the first entry at a place, and the others stay as zeros.
        for later in (1..entries.len()).rev() {
            if entries[later].0 == entries[later - 1].0 {
                entries[later - 1].1 += std::mem::take(&mut entries[later].1);
            }
        }
        entries.iter().enumerate().for_each(|(at, &entry)| (ids[at], values[at]) = entry);
    });
    if !rows.values().par_chunks(STRETCH).all(|values| f32::largest_magnitude(values).is_finite())
        && let Some(at) = rows.values().iter().position(|value| !value.is_finite())
    {
        let row = rows.offsets().partition_point(|&offset| offset <= at) - 1;
        return Err(Problem::not_finite(rows.values()[at], row, rows.ids()[at] as usize));
    }
    Ok(Features::Sparse(SparseMatrix { rows, columns: width }))
}

/// Refuses offsets that do not cut `entries` into `lists`.
pub(crate) fn check_offsets(offsets: &[usize], lists: usize, entries: usize) -> Result<(), Problem> {
    let spans_entries = offsets.first() == Some(&0) && offsets.last() == Some(&entries) && offsets.is_sorted();
    if spans_entries && offsets.len() - 1 == lists {
        return Ok(());
    }
    Err(Problem::Damaged(format!(
        "its {} offsets and {entries} values do not make {lists} rows or columns",
        offsets.len()
    )))
}

/// Where each row starts among sorted `rows`, and where the last ends.
fn starts(height: usize, rows: &[u32]) -> Vec<usize> {
    (0..height + 1).into_par_iter().map(|row| rows.partition_point(|&other| (other as usize) < row)).collect()
}

fn by_row(height: usize, rows: &[u32], columns: impl Iterator<Item = u32>, values: &[f32]) -> SparseRows {
    let mut lengths = vec![0; height];
    rows.iter().for_each(|&row| lengths[row as usize] += 1);
    let (mut next, mut matrix) = (parallel::offsets(lengths.iter().copied()), SparseRows::zeroed(lengths));
    let (ids, sorted) = matrix.entries_mut();
    for ((&row, column), &value) in rows.iter().zip(columns).zip(values) {
        let at = &mut next[row as usize];
        (ids[*at], sorted[*at]) = (column, value);
        *at += 1;
    }
    matrix
}
