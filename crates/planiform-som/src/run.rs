//! Batch training, an epoch at a time: sum blocks of rows, merge the sums, update.

use ndarray::ArrayView2;
use planiform_core::{Element, Matrix, Result, Watcher, ensure, parallel};
use rayon::prelude::*;

use crate::codebook::Codebook;
use crate::search::{Scratch, Search};
use crate::settings::{Decay, Neighbourhood, Som};
use crate::start::Seen;
use crate::sums::Sums;
use crate::{smooth, start};

/// Rows whose best units are held at one time.
const SLAB: usize = 1 << 17;

/// A batch training in progress, which never needs all rows at once.
///
/// ```
/// use ndarray::{Array2, Axis};
/// use planiform_som::Som;
///
/// let rows = Array2::from_shape_fn((1000, 2), |(row, column)| (row * (column + 3) % 101) as f32);
/// let mut run = Som::default().sides(vec![5, 5]).start(rows.view())?;
/// while !run.is_done() {
///     let mut sums = run.empty_sums();
///     for block in rows.axis_chunks_iter(Axis(0), 300) {
///         let mut shard = run.empty_sums();
///         run.add(block, &mut shard)?;
///         sums.merge(&shard)?;
///     }
///     run.update(&sums)?;
/// }
/// assert_eq!(run.codebook().u_matrix().len(), 25);
/// # Ok::<(), planiform_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Run {
    codebook: Codebook,
    search: Search,
    neighbourhood: Neighbourhood,
    radii: Decay,
    epoch: usize,
    epochs: usize,
    watcher: Watcher,
}

impl Som {
    /// Begins a batch training. The `rows`, which may be just a sample, decide the start and the default grid.
    pub fn start<T: Element>(&self, rows: ArrayView2<T>) -> Result<Run> {
        self.check_batch()?;
        self.resume(start::codebook(self, &Seen::all(&Matrix::with_gaps(rows, "the input")?))?, 0)
    }

    /// Begins the batch training that [`fit`](Self::fit) would begin on `total` rows, from just their
    /// [`starting_rows`](Self::starting_rows).
    ///
    /// `largest_magnitude` is that of all rows. If it is not known, 0 will do, unless some value is over 10⁸ times
    /// larger than any in the starting rows.
    pub fn start_from<T: Element>(&self, rows: ArrayView2<T>, total: usize, largest_magnitude: f64) -> Result<Run> {
        self.check_batch()?;
        let (matrix, numbers) = (Matrix::with_gaps(rows, "the input")?, self.starting_rows(total)?);
        let (found, wanted) = (matrix.rows(), numbers.len());
        ensure!(found == wanted, "{found} rows were given, and {total} rows have {wanted} starting rows; give those");
        let largest_magnitude = largest_magnitude.max(matrix.largest_magnitude());
        let seen = Seen { matrix: &matrix, numbers: Some(&numbers), rows: total, largest_magnitude };
        self.resume(start::codebook(self, &seen)?, 0)
    }

    /// Goes on with a batch training whose `codebook` has been through `epoch` epochs.
    pub fn resume(&self, codebook: Codebook, epoch: usize) -> Result<Run> {
        self.check_batch()?;
        Ok(Run {
            search: Search::new(&codebook.weights, &codebook.space)?,
            neighbourhood: self.neighbourhood,
            radii: self.radii(&codebook.grid),
            epoch,
            epochs: self.epochs,
            watcher: self.watcher.clone(),
            codebook,
        })
    }
}

impl Run {
    /// The number of epochs that have been run.
    pub fn epoch(&self) -> usize {
        self.epoch
    }

    /// Whether every epoch has been run. Further ones keep the final radius.
    pub fn is_done(&self) -> bool {
        self.epoch >= self.epochs
    }

    /// The radius of the next update.
    fn radius(&self) -> f64 {
        self.radii.at(self.epoch.min(self.epochs - 1), self.epochs)
    }

    /// The units as they stand.
    pub fn codebook(&self) -> &Codebook {
        &self.codebook
    }

    /// The sums of no rows.
    pub fn empty_sums(&self) -> Sums {
        Sums::new(self.codebook.grid.units(), self.codebook.space.columns)
    }

    /// Adds each of `rows` to the sums of its best unit. How an epoch's rows are cut into blocks changes no byte.
    pub fn add<T: Element>(&self, rows: ArrayView2<T>, sums: &mut Sums) -> Result<()> {
        sums.check_shape(self.codebook.grid.units(), self.codebook.space.columns)?;
        self.add_checked(&self.codebook.space.admit(rows)?, sums)
    }

    pub(crate) fn add_checked<T: Element>(&self, matrix: &Matrix<T>, sums: &mut Sums) -> Result<()> {
        let (mut winners, size) = (vec![0; SLAB.min(matrix.rows())], self.search.block_rows());
        for first in (0..matrix.rows()).step_by(SLAB) {
            let winners = &mut winners[..SLAB.min(matrix.rows() - first)];
            let blocks = parallel::chunks(winners.len(), size).zip(winners.par_chunks_mut(size));
            blocks.try_for_each_init(Scratch::default, |scratch, (rows, winners)| {
                let found = self.search.best(matrix, first + rows.start..first + rows.end, scratch);
                winners.iter_mut().zip(found).for_each(|(winner, found)| *winner = found.units()[0]);
                self.watcher.done(winners.len())
            })?;
            sums.add(&self.codebook.space, matrix, first, winners);
        }
        Ok(())
    }

    /// Ends the epoch: moves every unit to the mean of the summed rows, weighted by the neighbourhood.
    pub fn update(&mut self, sums: &Sums) -> Result<()> {
        let radius = self.radius();
        let Codebook { grid, space, weights } = &mut self.codebook;
        sums.check_shape(grid.units(), space.columns)?;
        smooth::update(weights, grid, sums, self.neighbourhood, radius);
        space.normalise(weights);
        self.search = Search::new(weights, space)?;
        self.epoch += 1;
        self.watcher.detail(&format!("epoch {} at radius {radius:.2}", self.epoch));
        Ok(())
    }

    /// Runs the epochs that are left, from the watcher's checkpoint if that has any. `add_all` adds every one of the
    /// `rows` to the sums.
    pub(crate) fn finish(
        &mut self,
        rows: usize,
        mut add_all: impl FnMut(&Self, &mut Sums) -> Result<()>,
    ) -> Result<()> {
        let (watcher, Codebook { space, weights, .. }) = (self.watcher.clone(), &mut self.codebook);
        if let Some(checkpoint) = watcher.checkpoint()
            && let Some((epoch, _)) = checkpoint.recall_state(&mut [weights])?
        {
            (self.epoch, self.search) = (epoch, Search::new(weights, space)?);
            watcher.note(&format!("going on from epoch {epoch} of {}", self.epochs));
        }
        watcher.stage("training", rows.saturating_mul(self.epochs - self.epoch));
        let mut sums = self.empty_sums();
        while !self.is_done() {
            sums.clear();
            add_all(self, &mut sums)?;
            self.update(&sums)?;
            if let Some(checkpoint) = watcher.checkpoint().filter(|checkpoint| self.is_done() || checkpoint.is_due()) {
                checkpoint.keep_state(self.epoch, &[&self.codebook.weights], &[])?;
            }
        }
        Ok(())
    }

    /// The units as they stand.
    pub fn into_codebook(self) -> Codebook {
        self.codebook
    }
}
