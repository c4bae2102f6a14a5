//! The neighbours of other rows among a table's.

mod catalogue;
mod scan;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use ndarray::ArrayView2;
use planiform_core::{Element, Frame, Matrix, Result, SparseRows, Watcher, ensure};

use self::catalogue::Catalogue;
use crate::points::Points;
use crate::search::{Algorithm, Search, check_available};

/// For each of some rows, its neighbours among a table's rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Nearby {
    /// The table's row numbers and the distances to them, nearest first.
    pub lists: SparseRows,
    /// The length, in the input's units, of a stored distance of 1.
    pub unit: f64,
}

/// A copy of a table's rows, among which other rows find their neighbours.
///
/// A row's neighbours do not depend on the rows that are asked about with it. One that equals a row of the table has
/// the first such row as its nearest, at distance 0. The rows are sorted into cells at the first use.
///
/// ```
/// use ndarray::array;
/// use planiform_knn::{Locator, Search};
///
/// let rows = array![[0.0_f32, 0.0], [3.0, 4.0], [0.0, 1.0]];
/// let locator = Locator::new(rows.view(), 2, &Search::default())?;
/// let nearby = locator.nearest(array![[3.0_f32, 3.0]].view(), &Default::default())?;
/// assert_eq!(nearby.lists.row(0).0, [1, 2]);
/// # Ok::<(), planiform_core::Error>(())
/// ```
pub struct Locator {
    frame: Frame,
    k: usize,
    state: Mutex<State>,
}

#[derive(Clone)]
enum State {
    Unsorted { points: Arc<Points>, is_exact: bool, seed: u64 },
    Sorted(Arc<Catalogue>),
}

/// A [`Locator`] as plain values.
#[derive(Debug, Clone)]
pub struct LocatorParts<'a> {
    /// What rows are placed in.
    pub frame: Frame,
    /// The neighbours that each row gets.
    pub k: usize,
    /// The placed rows, cell after cell. Under an angular metric each has one more value: 1 if it has no direction.
    pub points: Cow<'a, [f32]>,
    /// Their numbers in the table. Of many equal rows, only the first `k + 1` are there.
    pub rows: Cow<'a, [u32]>,
    /// The number of rows in each cell.
    pub cell_sizes: Vec<u32>,
    /// How many of the cells with the nearest centres a row looks in.
    pub visits: usize,
    /// If candidates are shortlisted in 8 bits: how many beyond `k`.
    pub spare: Option<usize>,
}

impl Locator {
    /// Keeps `rows`, to find the `k` nearest of them. Unless the search is exact, its recall is set on a sample of
    /// these rows.
    pub fn new<T: Element>(rows: ArrayView2<T>, k: usize, search: &Search) -> Result<Self> {
        let matrix = Matrix::new(rows, "the input")?;
        check_available(k, matrix.rows())?;
        let frame = Frame::of(&matrix, search.metric);
        let points = Arc::new(Points::apart(&matrix, 0..matrix.rows(), &frame));
        let is_exact = matches!(search.algorithm, Algorithm::Exact | Algorithm::KdTree);
        Ok(Self { frame, k, state: Mutex::new(State::Unsorted { points, is_exact, seed: search.seed }) })
    }

    /// The locator that has these parts, for a table of `rows` rows.
    pub fn from_parts(parts: LocatorParts, rows: usize) -> Result<Self> {
        let (frame, k) = (parts.frame.clone(), parts.k);
        Ok(Self { frame, k, state: Mutex::new(State::Sorted(Arc::new(Catalogue::from_parts(parts, rows)?))) })
    }

    /// Calls `store` with all that the locator consists of.
    pub fn with_parts<R>(&self, store: impl FnOnce(LocatorParts) -> R) -> R {
        store(self.catalogue().parts(self.frame.clone()))
    }

    /// The number of columns that a row has.
    pub fn columns(&self) -> usize {
        self.frame.columns()
    }

    /// The neighbours of each of `rows`, which are reported as done to the `watcher`'s current stage.
    pub fn nearest<T: Element>(&self, rows: ArrayView2<T>, watcher: &Watcher) -> Result<Nearby> {
        let matrix = Matrix::new(rows, "the input")?;
        let (columns, fitted) = (matrix.columns(), self.columns());
        ensure!(columns == fitted, "the input has {columns} columns and the rows to search have {fitted}");
        let mut lists = scan::nearest(&self.catalogue(), &matrix, &self.frame, watcher)?;
        let metric = self.frame.metric();
        lists.edit_rows(|(): &mut (), _, _, sums| sums.iter_mut().for_each(|sum| *sum = metric.distance(*sum)));
        Ok(Nearby { lists, unit: self.frame.unit() })
    }

    /// No lock is held while sorting: a thread that waits for its helpers may take up another call of this.
    fn catalogue(&self) -> Arc<Catalogue> {
        let lock = || self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let state = lock().clone();
        let catalogue = match state {
            State::Sorted(catalogue) => return catalogue,
            State::Unsorted { points, is_exact, seed } => Arc::new(Catalogue::new(&points, self.k, is_exact, seed)),
        };
        *lock() = State::Sorted(catalogue.clone());
        catalogue
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Locator").field("columns", &self.columns()).field("k", &self.k).finish_non_exhaustive()
    }
}
