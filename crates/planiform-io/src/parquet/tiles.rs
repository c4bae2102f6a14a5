//! From columns to rows, in the rows' own memory.
//!
//! Writing a column straight into its rows would fetch the whole matrix again for every few columns. So the rows are cut
//! into tiles, each of which is first filled column after column, and then turned round while it is in cache.

use rayon::prelude::*;

/// The most values and the most rows in a tile. A power of two would make its columns contend for the same cache lines.
const VALUES: usize = 1 << 19;
const ROWS: usize = 1008;

pub(super) struct Tiles {
    /// The values that each column gives a row.
    lengths: Vec<usize>,
    width: usize,
}

impl Tiles {
    pub(super) fn new(lengths: Vec<usize>) -> Self {
        Self { width: lengths.iter().sum(), lengths }
    }

    fn size(&self) -> usize {
        (VALUES / self.width).clamp(1, ROWS) * self.width
    }

    /// For each column, the places of its values from the first row to the last.
    pub(super) fn by_column<'a, T>(&self, rows: &'a mut [T]) -> Vec<Vec<&'a mut [T]>> {
        let mut columns: Vec<Vec<_>> = self.lengths.iter().map(|_| Vec::new()).collect();
        for mut tile in rows.chunks_mut(self.size()) {
            let count = tile.len() / self.width;
            for (column, length) in columns.iter_mut().zip(&self.lengths) {
                column.push(tile.split_off_mut(..count * length).expect("the lengths make up the width"));
            }
        }
        columns
    }

    /// Puts values that were written [by column](Self::by_column) in their rows.
    pub(super) fn turn<T: Copy + Send + Sync>(&self, rows: &mut [T]) {
        if self.lengths.len() == 1 {
            return;
        }
        rows.par_chunks_mut(self.size()).for_each_init(Vec::new, |columns, tile| {
            columns.clear();
            columns.extend_from_slice(tile);
            let count = tile.len() / self.width;
            if self.width == self.lengths.len() {
                return transpose(columns, count, tile);
            }
            for (row, mut out) in tile.chunks_exact_mut(self.width).enumerate() {
                for &length in &self.lengths {
                    let first = (self.width - out.len()) * count + row * length;
                    out.split_off_mut(..length).expect("the lengths fit").copy_from_slice(&columns[first..][..length]);
                }
            }
        });
    }
}

/// Four columns at a time, so that each store to a row is one vector.
fn transpose<T: Copy>(columns: &[T], count: usize, rows: &mut [T]) {
    const BAND: usize = 4;
    /// Rows that stay in the nearest cache while the bands pass over them.
    const STRETCH: usize = 16;
    let width = rows.len() / count;
    for (first, rows) in (0..).step_by(STRETCH).zip(rows.chunks_mut(STRETCH * width)) {
        let height = rows.len() / width;
        let column = |column: usize| &columns[column * count + first..][..height];
        for left in (0..width - width % BAND).step_by(BAND) {
            let band: [&[T]; BAND] = std::array::from_fn(|at| column(left + at));
            for row in 0..height {
                rows[row * width + left..][..BAND].copy_from_slice(&band.map(|column| column[row]));
            }
        }
        for left in width - width % BAND..width {
            column(left).iter().enumerate().for_each(|(row, &value)| rows[row * width + left] = value);
        }
    }
}
