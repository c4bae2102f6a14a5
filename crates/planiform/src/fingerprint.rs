//! What ties a checkpoint to one fit.

use std::fmt::{self, Debug, Write};

use crc32fast::Hasher;
use ndarray::ArrayView2;
use planiform_core::{Blocks, Element, Fingerprint, Graph, Input, Result, Table, Watcher, simd};

/// Begins the `watcher`'s checkpoint, if it has one, for a fit of `input` with these `settings`.
pub(crate) fn begin<T: Element>(watcher: &Watcher, settings: &dyn Debug, input: &Input<T>) -> Result<()> {
    let Some(checkpoint) = watcher.checkpoint() else { return Ok(()) };
    let (mut sum, table) = (Sum::default(), input.table());
    sum.add_text(&table.map(|table| (matches!(table, Table::Rows(_)), table.view().dim())));
    table.into_iter().for_each(|table| sum.add_rows(table.view()));
    if let Some(Graph { neighbours, order, unit }) = input.graph() {
        sum.add_text(unit);
        for list in [order.rows(), neighbours.ids(), bytemuck::cast_slice(neighbours.values())] {
            sum.0.update(bytemuck::cast_slice(list));
        }
        sum.0.update(bytemuck::cast_slice(neighbours.offsets()));
    }
    checkpoint.begin(sum.with(settings))
}

/// The same for rows in blocks, at the cost of a pass.
pub(crate) fn begin_blocks<T: Element>(
    watcher: &Watcher,
    settings: &dyn Debug,
    blocks: &mut impl Blocks<T>,
) -> Result<()> {
    let Some(checkpoint) = watcher.checkpoint() else { return Ok(()) };
    let mut sum = Sum::default();
    sum.add_text(&Some((true, blocks.dim())));
    watcher.stage("checking rows", blocks.dim().0);
    blocks.pass(&mut |_, block| {
        sum.add_rows(block);
        watcher.done(block.nrows())
    })?;
    checkpoint.begin(sum.with(settings))
}

#[derive(Default)]
struct Sum(Hasher);

impl Sum {
    fn of_text(value: &dyn Debug) -> u32 {
        let mut sum = Self::default();
        sum.add_text(value);
        sum.0.finalize()
    }

    /// In the long form, which leaves out no value of an array.
    fn add_text(&mut self, value: &dyn Debug) {
        write!(self, "{value:#?}").expect("a sum takes any text");
    }

    fn add_rows<T: Element>(&mut self, rows: ArrayView2<T>) {
        let mut wide: Vec<f64> = Vec::new();
        for piece in rows.axis_chunks_iter(ndarray::Axis(0), 4096_usize.div_ceil(rows.ncols().max(1))) {
            wide.clear();
            wide.extend(piece.iter().map(|&value| value.into()));
            self.0.update(bytemuck::cast_slice(&wide));
        }
    }

    /// Levels of vector instructions round differently, so they count as different programs.
    fn with(self, settings: &dyn Debug) -> Fingerprint {
        let program = Self::of_text(&(env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, simd::level()));
        Fingerprint { program, settings: Self::of_text(settings), input: self.0.finalize() }
    }
}

impl Write for Sum {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.update(text.as_bytes());
        Ok(())
    }
}
