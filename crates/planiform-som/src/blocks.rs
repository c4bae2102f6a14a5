//! A whole fit on rows that are seen a block at a time.

use ndarray::ArrayView2;
use planiform_core::{Blocks, Element, Matrix, Result, Watcher, gather_rows};

use crate::fit::Map;
use crate::placement::Placement;
use crate::settings::Som;

impl Som {
    /// What [`fit`](Self::fit) makes of the rows, by the batch rule. It takes a pass to start, one for each epoch, and
    /// one to place them.
    pub fn fit_blocks<T: Element>(&self, blocks: &mut impl Blocks<T>) -> Result<Map> {
        self.check_batch()?;
        let (rows, watcher, mut largest) = (blocks.dim().0, &self.watcher, 0.0_f64);
        watcher.stage("starting", rows);
        let chosen = gather_rows(blocks, &self.starting_rows(rows)?, |block| {
            largest = largest.max(Matrix::with_gaps(block.view(), "the input")?.largest_magnitude());
            watcher.done(block.nrows())
        })?;
        let mut run = self.start_from(chosen.view(), rows, largest)?;
        self.announce(run.codebook().grid(), rows);
        run.finish(rows, |run, sums| blocks.pass(&mut |_, block| run.add(block, sums)))?;

        let codebook = run.into_codebook();
        let (mut placement, mut outliers) = (Placement::empty(codebook.grid), 0);
        watcher.stage("placing rows", rows);
        blocks.pass(&mut |_, block: ArrayView2<T>| {
            let matrix = codebook.space.admit(block)?;
            outliers += codebook.space.count_outlying(&matrix);
            placement.append(&Placement::new(&codebook, &matrix, &Watcher::default())?)?;
            watcher.done(matrix.rows())
        })?;
        self.note_outliers(outliers);
        self.map(codebook, placement)
    }
}
