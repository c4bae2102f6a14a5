//! A whole fit on rows that are seen a block at a time.

use ndarray::{Array2, ArrayView2};
use planiform_core::{Blocks, Element, Matrix, Result, Watcher};

use crate::fit::Map;
use crate::placement::Placement;
use crate::settings::Som;

impl Som {
    /// What [`fit`](Self::fit) makes of the rows, by the batch rule. It takes a pass to start, one for each epoch, and
    /// one to place them.
    pub fn fit_blocks<T: Element>(&self, blocks: &mut impl Blocks<T>) -> Result<Map> {
        self.check_batch()?;
        let ((rows, columns), watcher) = (blocks.dim(), &self.watcher);
        let (numbers, mut chosen, mut largest) = (self.starting_rows(rows)?, Vec::new(), 0.0_f64);
        watcher.stage("starting", rows);
        blocks.pass(&mut |first, block| {
            largest = largest.max(Matrix::with_gaps(block.view(), "the input")?.largest_magnitude());
            let within = |row: usize| numbers.partition_point(|&number| number < row);
            numbers[within(first)..within(first + block.nrows())]
                .iter()
                .for_each(|number| chosen.extend(block.row(number - first).iter().copied()));
            watcher.done(block.nrows())
        })?;
        let chosen = Array2::from_shape_vec((numbers.len(), columns), chosen).expect("every row was passed");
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
