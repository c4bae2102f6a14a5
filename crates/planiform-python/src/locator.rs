//! Neighbours among one block of a Dask array, and what is made of the lists from all blocks.

use std::sync::Arc;

use ndarray::Ix1;
use planiform::knn::{self, LocatorParts};
use planiform::{Atlas, SparseRows};
use planiform_core::{Frame, check_narrowing, ensure};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Dense, Lent, Made, table, with_view};
use crate::monitor::Monitor;
use crate::space::{Space, metric_named};

/// For each of some rows, the numbers of its neighbours in the whole array and its distances to them, nearest first.
type Lists = (Made<u32>, Made<f32>);
type LentLists = (Lent<u32>, Lent<f32>);

/// A block's rows, sorted for other rows to search.
#[pyclass(frozen, module = "planiform._native")]
pub(crate) struct Locator {
    sorted: Arc<knn::Locator>,
    block: Block,
}

/// The metric's name, the number of the block's first row, and its rows.
type Block = (String, u32, usize);
/// The frame's centre and scale, `k`, the cells' sizes, the visits and the spare candidates.
type SmallParts = (Vec<f64>, f64, usize, Vec<u32>, usize, Option<usize>);
type Parts = (Block, SmallParts, Made<f32, Ix1>, Made<u32, Ix1>);

/// Sorts `rows`, the first of which has the number `first`, to find up to `count` of them.
#[pyfunction]
pub(crate) fn sort_block(space: Space, count: usize, first: u32, rows: Dense, monitor: Monitor) -> PyResult<Locator> {
    monitor.run(move |reporter| {
        let search = space.search(space.metric()?, reporter.watcher())?;
        let (sorted, len) =
            with_view!(rows.view(), rows => (knn::Locator::new(rows, count.min(rows.nrows()), &search)?, rows.nrows()));
        // Sorted now, it is sorted once for all the workers.
        sorted.with_parts(|_| ());
        Ok(Locator { sorted: Arc::new(sorted), block: (space.metric, first, len) })
    })
}

/// The reverse of pickling.
#[pyfunction]
pub(crate) fn locator_from_parts(
    py: Python,
    block: Block,
    small: SmallParts,
    points: Lent<f32, Ix1>,
    rows: Lent<u32, Ix1>,
) -> PyResult<Locator> {
    Monitor::silent(py).run(move |_| {
        let (centre, scale, k, cell_sizes, visits, spare) = small;
        let (frame, points, rows) =
            (Frame::from_parts(metric_named(&block.0)?, centre, scale)?, points.values().into(), rows.values().into());
        let sorted =
            knn::Locator::from_parts(LocatorParts { frame, k, points, rows, cell_sizes, visits, spare }, block.2)?;
        Ok(Locator { sorted: Arc::new(sorted), block })
    })
}

#[pymethods]
impl Locator {
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Parts)> {
        let parts = self.sorted.with_parts(|LocatorParts { frame, k, points, rows, cell_sizes, visits, spare }| {
            let small = (frame.parts().0.into(), frame.parts().1, k, cell_sizes, visits, spare);
            (self.block.clone(), small, points.into_owned().into(), rows.into_owned().into())
        });
        Ok((py.import("planiform._native")?.getattr("locator_from_parts")?, parts))
    }

    /// Dask weighs what to send by this. The rows are held twice.
    fn __sizeof__(&self) -> usize {
        2 * self.block.2 * self.sorted.columns() * size_of::<f32>()
    }
}

/// The neighbours of `rows` in one block.
#[pyfunction]
pub(crate) fn search_block(locator: &Locator, rows: Dense, monitor: Monitor) -> PyResult<Lists> {
    let (sorted, first) = (locator.sorted.clone(), locator.block.1);
    monitor.run(move |reporter| {
        let knn::Nearby { lists, unit } = with_view!(rows.view(), rows => sorted.nearest(rows, &reporter.watcher()))?;
        check_narrowing("distances", f64::from(lists.values().iter().copied().fold(0.0, f32::max)) * unit)?;
        let distances = lists.values().iter().map(|&distance| (f64::from(distance) * unit) as f32).collect();
        Ok((table(lists.len(), lists.ids().iter().map(|id| first + id).collect()), table(lists.len(), distances)))
    })
}

/// The `count` nearest in two blocks' lists for the same rows. Of equally near ones, the earliest come first.
#[pyfunction]
pub(crate) fn merge_lists(count: usize, one: LentLists, other: LentLists, monitor: Monitor) -> PyResult<Lists> {
    monitor.run(move |_| {
        let [rows, others] = [&one, &other].map(|lists| lists.0.view().nrows());
        let widths = [&one, &other].map(|lists| lists.0.view().ncols());
        ensure!(rows == others, "lists for {rows} rows cannot be merged with those for {others}");
        let width = count.min(widths[0] + widths[1]);
        let (mut ids, mut distances) = (vec![0; rows * width], vec![0.0; rows * width]);
        let sides = [&one, &other].map(|lists| (lists.0.values(), lists.1.values()));
        ids.par_chunks_mut(width).zip(distances.par_chunks_mut(width)).enumerate().for_each(
            |(row, (ids, distances))| {
                let mut taken = [0, 0];
                for (id, distance) in ids.iter_mut().zip(distances) {
                    let [first, second] = [0, 1].map(|side| {
                        let at = row * widths[side] + taken[side];
                        if taken[side] < widths[side] {
                            (sides[side].1[at], sides[side].0[at])
                        } else {
                            (f32::INFINITY, 0)
                        }
                    });
                    (*distance, *id) = if second < first { second } else { first };
                    taken[usize::from(second < first)] += 1;
                }
            },
        );
        Ok((table(rows, ids), table(rows, distances)))
    })
}

/// The places of rows that have these neighbours in `layout`.
#[pyfunction]
pub(crate) fn settle(lists: LentLists, layout: Lent<f32>, monitor: Monitor) -> PyResult<Made<f32>> {
    monitor.run(move |_| {
        let (rows, width) = lists.0.view().dim();
        let offsets = (0..=rows).map(|row| row * width).collect();
        let lists = SparseRows::new(offsets, lists.0.values().into(), lists.1.values().into());
        Atlas::place_among(lists, layout.view()).map(Made)
    })
}
