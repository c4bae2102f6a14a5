//! Every row's true neighbours, and how many of them a map keeps.

use ndarray::ArrayView2;
use planiform_core::{Element, Graph, Result, Table, parallel};
use planiform_knn::Search;
use rayon::prelude::*;

use crate::Scorer;
use crate::space::{ROUNDING, Space};

/// Equally many neighbours for each row, nearest first, in the caller's row order.
#[derive(Debug, Clone)]
pub struct Nearest {
    ids: Vec<u32>,
    count: usize,
}

impl Nearest {
    /// What fills the places of a row that has too few neighbours.
    pub const NONE: u32 = u32::MAX;

    /// The first `count` of each list in `graph`, or as many as the longest has; at least one.
    pub fn new(graph: &Graph, count: usize) -> Self {
        let count = count.min(graph.neighbours.longest()).max(1);
        let mut ids = vec![Self::NONE; graph.neighbours.len() * count];
        ids.par_chunks_mut(count).zip(graph.order.positions()).for_each(|(ids, &position)| {
            let found = graph.neighbours.row(position as usize).0;
            ids.iter_mut().zip(found).for_each(|(id, &position)| *id = graph.order.rows()[position as usize]);
        });
        Self { ids, count }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.ids.len() / self.count
    }

    /// The neighbours for each row.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The neighbours of one row.
    pub(crate) fn of(&self, row: usize) -> &[u32] {
        &self.ids[row * self.count..][..self.count]
    }

    /// All of them, a row for each row.
    pub fn view(&self) -> ArrayView2<'_, u32> {
        ArrayView2::from_shape((self.rows(), self.count), &self.ids).expect("equally many for each row")
    }
}

impl Scorer {
    /// Each point's own recall. With the `input`, a row as near as a true neighbour counts as one.
    pub fn point_recalls<T: Element>(
        &self,
        input: Option<Table<T>>,
        nearest: &Nearest,
        map: ArrayView2<f32>,
    ) -> Result<Vec<f32>> {
        let (rows, k) = (nearest.rows(), nearest.count);
        let input = input.map(|input| Space::of_input(input, self.metric)).transpose()?;
        Space::of_map(map.view(), rows)?;
        Space::of_map(map.view(), input.as_ref().map_or(rows, |input| input.len))?;
        let search = Search::default().seed(self.seed).watcher(self.watcher.clone());
        let shown = Nearest::new(&planiform_knn::graph(map, k, &search)?, k);
        let chunk = |at: std::ops::Range<usize>| {
            let (queries, span): (Vec<u32>, _) = (at.clone().map(|row| row as u32).collect(), at.start * k..at.end * k);
            recalls(input.as_ref(), &queries, &nearest.ids[span.clone()], &shown.ids[span])
        };
        Ok(parallel::chunks(rows, 1024).flat_map_iter(chunk).collect())
    }
}

/// For each query, the share of its `truth` that the neighbours `shown` in the map stand for.
pub(crate) fn recalls(input: Option<&Space>, queries: &[u32], truth: &[u32], shown: &[u32]) -> Vec<f32> {
    let k = truth.len() / queries.len();
    let recall = |((&query, truth), shown): ((&u32, &[u32]), &[u32])| {
        let truth = &truth[..truth.partition_point(|&row| row != Nearest::NONE)];
        let Some(&farthest) = truth.last() else { return 1.0 };
        let mut doubtful: Vec<u32> = shown.iter().copied().filter(|row| !truth.contains(row)).collect();
        let mut kept = k - doubtful.len();
        if let Some(input) = input {
            doubtful.push(farthest);
            let mut sums = input.sums(&[query], &doubtful, doubtful.len());
            let limit = sums.pop().unwrap_or_default() * ROUNDING;
            kept += sums.iter().filter(|&&sum| sum <= limit).count();
        }
        kept.min(truth.len()) as f32 / truth.len() as f32
    };
    queries.iter().zip(truth.chunks(k)).zip(shown.chunks(k)).map(recall).collect()
}
