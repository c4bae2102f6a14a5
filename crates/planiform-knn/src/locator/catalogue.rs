//! A table's rows, sorted into cells for other rows to look in.

use planiform_core::memory::Aligned;
use planiform_core::{Element, Frame, Result, ensure, parallel};
use rayon::prelude::*;

use super::LocatorParts;
use crate::bytes::ByteRows;
use crate::cells::Cells;
use crate::copies::{Copies, hash};
use crate::points::{FARTHEST, Points};
use crate::recall::Sample;
use crate::search::EXACT_ROWS;
use crate::tiles::Tiles;

/// The share of the sample's true neighbours that may lie in cells that are not visited.
const LOSS: f64 = 0.012;

pub(super) struct Catalogue {
    /// By position.
    pub(super) points: Points,
    pub(super) cells: Cells,
    pub(super) tiles: Tiles,
    pub(super) centre_panels: Aligned<f32>,
    pub(super) k: usize,
    pub(super) visits: usize,
    /// Each position below its row's hash, in order.
    keys: Vec<u64>,
}

impl Catalogue {
    pub(super) fn new(unsorted: &Points, k: usize, is_exact: bool, seed: u64) -> Self {
        let cells = Cells::new(unsorted, Copies::find(unsorted, k).searched, seed);
        let points = unsorted.select(&cells.rows);
        let (tiles, visits) = if is_exact || points.len() <= EXACT_ROWS.max(k) {
            (Tiles::exact(&points, &cells), cells.len())
        } else {
            let sample = Sample::draw(&points, &cells, k, seed);
            (Tiles::fastest(&points, &cells, &sample), sample.cells_needed(&points, &cells, LOSS))
        };
        Self::assemble(points, cells, tiles, k, visits)
    }

    pub(super) fn from_parts(parts: LocatorParts, table_rows: usize) -> Result<Self> {
        let LocatorParts { frame, k, points: values, rows, cell_sizes, visits, spare } = parts;
        let (len, columns) = (rows.len(), Points::columns_apart(&frame));
        let bounds = parallel::offsets(cell_sizes.iter().map(|&size| size as usize));
        ensure!(
            Some(values.len()) == len.checked_mul(columns)
                && bounds.last() == Some(&len)
                && !cell_sizes.contains(&0)
                && (1..=len).contains(&k)
                && spare.unwrap_or(0) <= len
                && rows.iter().all(|&row| (row as usize) < table_rows),
            "the sizes of the rows to search disagree"
        );
        ensure!(f32::largest_magnitude(&values) <= f64::from(FARTHEST), "the rows to search are out of range");
        let copy = |row: usize, out: &mut [f32]| out.copy_from_slice(&values[row * columns..][..columns]);
        let points = Points::from_fn(len, columns, frame.metric().norm(), copy);
        drop(values);
        let cells = Cells::of_sorted(&points, rows.into_owned(), bounds);
        let tiles = match spare.filter(|_| Tiles::suit_bytes(&points)) {
            Some(spare) => Tiles::Rounded(ByteRows::new(&points, &cells), spare),
            None => Tiles::exact(&points, &cells),
        };
        Ok(Self::assemble(points, cells, tiles, k, visits))
    }

    fn assemble(points: Points, cells: Cells, tiles: Tiles, k: usize, visits: usize) -> Self {
        let key = |position: usize| u64::from(hash(points.row(position))) << 32 | position as u64;
        let mut keys: Vec<u64> = (0..points.len()).into_par_iter().with_min_len(1024).map(key).collect();
        keys.par_sort_unstable();
        // Even the smallest cells must fill a list.
        let mut sizes: Vec<usize> = (0..cells.len()).map(|cell| cells.span(cell).len()).collect();
        sizes.sort_unstable();
        let fewest = parallel::offsets(sizes).partition_point(|&rows| rows < k);
        let (centre_panels, visits) = (cells.centres.panels(0..cells.len()), visits.clamp(fewest, cells.len()));
        Self { points, cells, tiles, centre_panels, k, visits, keys }
    }

    pub(super) fn parts(&self, frame: Frame) -> LocatorParts<'_> {
        LocatorParts {
            frame,
            k: self.k,
            points: self.points.values().into(),
            rows: self.cells.rows.as_slice().into(),
            cell_sizes: (0..self.cells.len()).map(|cell| self.cells.span(cell).len() as u32).collect(),
            visits: self.visits,
            spare: self.tiles.spare(),
        }
    }

    /// The first of the table's rows that equals a placed `row`.
    pub(super) fn equal_to(&self, row: &[f32]) -> Option<u32> {
        let hash = u64::from(hash(row));
        let alike = self.keys[self.keys.partition_point(|key| key >> 32 < hash)..].iter();
        let positions = alike.take_while(|&key| key >> 32 == hash).map(|&key| key as u32 as usize);
        positions.filter(|&position| self.points.row(position) == row).map(|position| self.cells.rows[position]).min()
    }
}
