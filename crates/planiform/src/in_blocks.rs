//! Jobs that see their rows a block at a time: those on a stream, and those that fit a sample and place the rest.

use ndarray::{Array2, ArrayView2, Axis};
use planiform_core::{Blocks, Element, Matrix, Result, Watcher, ensure, memory, random};
use planiform_eigen::{Axes, Init, Pca, Scatter};
use planiform_gradient::Map;
use planiform_som::{Placement, Som};

use crate::{Atlas, Job, Method, Stream, Streamed, fingerprint};

/// Calls a function of blocks for the type that a stream's numbers need.
macro_rules! by_width {
    ($job:ident.$function:ident($settings:expr, $rows:ident)) => {
        match $rows.recipe.is_wide {
            true => $job.$function::<f64>($settings, $rows),
            false => $job.$function::<f32>($settings, $rows),
        }
    };
}

impl Job {
    /// What [`fit_atlas`](Self::fit_atlas) makes of a stream, which needs [`fit_sample`](Self::fit_sample). It takes
    /// two passes.
    pub fn fit_stream<S: Stream>(
        &self,
        method: &impl Method<Output = Map>,
        rows: &mut Streamed<S>,
    ) -> Result<(Map, Atlas)> {
        self.route(method, rows.shape())?;
        ensure!(
            self.sample_size(rows.kept.len()).is_some(),
            "neighbours cannot be searched in a stream; fit a sample of its rows, or reduce its columns"
        );
        by_width!(self.atlas_of_blocks(method, rows))
    }

    /// What [`principal_components`](Self::principal_components) makes of a stream, within rounding. It takes two
    /// passes.
    pub fn components_of_stream<S: Stream>(&self, pca: &Pca, rows: &mut Streamed<S>) -> Result<(Axes, Array2<f32>)> {
        self.route_components(pca, rows.shape())?;
        by_width!(self.components_of_blocks(pca, rows))
    }

    /// What [`self_organize`](Self::self_organize) makes of a stream. It takes two passes, and one more for each epoch
    /// unless a sample is fitted.
    pub fn self_organize_stream<S: Stream>(&self, som: &Som, rows: &mut Streamed<S>) -> Result<planiform_som::Map> {
        self.route_self_organizing(som, rows.shape())?;
        by_width!(self.self_organize_blocks(som, rows))
    }

    /// The size of the sample, if one was asked for and `rows` are more.
    pub fn sample_size(&self, rows: usize) -> Option<usize> {
        self.fit_sample.filter(|&count| count < rows)
    }

    /// The numbers of those of `rows` rows that [`fit_sample`](Self::fit_sample) fits, in rising order.
    pub fn draw(&self, rows: usize, seed: u64, watcher: &Watcher) -> Result<Vec<usize>> {
        let count = self.sample_size(rows).unwrap_or(rows);
        ensure!(count > 0, "a sample of 0 rows was asked for; ask for at least 1");
        watcher.note(&format!("fitting a random sample of {count} of the {rows} rows, and placing the rest"));
        Ok(random::sample(rows, count, &mut random::stream(seed, "fitted rows", 0)))
    }

    /// For the sample itself, whose memory was admitted with the rest.
    fn on_sample(&self) -> Self {
        self.clone().fit_sample(None).max_memory(u64::MAX)
    }

    pub(crate) fn atlas_of_blocks<T: Element>(
        &self,
        method: &impl Method<Output = Map>,
        blocks: &mut impl Blocks<T>,
    ) -> Result<(Map, Atlas)> {
        let (rows, mut method) = (blocks.dim().0, method.clone());
        let (_, seed, watcher) = method.shared();
        let (chosen, watcher) = (self.draw(rows, seed, watcher)?, watcher.clone());
        if let Some((Init::Given(start), _)) = method.start_and_dims() {
            let given = start.nrows();
            ensure!(given == rows, "the start has {given} rows and the input has {rows}; give one row for each point");
            *start = start.select(Axis(0), &chosen);
        }
        let (fitted, atlas) = self.on_sample().fit_atlas(&method, gather(blocks, &chosen, false, &watcher)?.view())?;
        let within = watcher.within_stage();
        let mut layout = place(blocks, fitted.layout.ncols(), &watcher, |block| atlas.place(block, &within))?;
        // Equal rows keep places of their own, as in any other fit.
        chosen.iter().zip(fitted.layout.rows()).for_each(|(&row, place)| layout.row_mut(row).assign(&place));
        Ok((Map { layout, ..fitted }, atlas))
    }

    pub(crate) fn components_of_blocks<T: Element>(
        &self,
        pca: &Pca,
        blocks: &mut impl Blocks<T>,
    ) -> Result<(Axes, Array2<f32>)> {
        let (rows, watcher) = (blocks.dim().0, &pca.watcher);
        let axes = if self.sample_size(rows).is_some() {
            pca.fit(gather(blocks, &self.draw(rows, pca.seed, watcher)?, false, watcher)?.view())?
        } else {
            let mut scatter = Scatter::default();
            watcher.stage("principal axes", rows);
            blocks.pass(&mut |_, block| {
                scatter.merge(&pca.scatter(block)?)?;
                watcher.done(block.nrows())
            })?;
            pca.fit_scatter(&scatter)?
        };
        let scores = place(blocks, axes.dims(), watcher, |block| {
            watcher.done(block.nrows())?;
            axes.transform(block)
        })?;
        Ok((axes, scores))
    }

    pub(crate) fn self_organize_blocks<T: Element>(
        &self,
        som: &Som,
        blocks: &mut impl Blocks<T>,
    ) -> Result<planiform_som::Map> {
        let (rows, watcher) = (blocks.dim().0, &som.watcher);
        if self.sample_size(rows).is_none() {
            fingerprint::begin_blocks(watcher, som, blocks)?;
            return som.fit_blocks(blocks);
        }
        let sample = gather(blocks, &self.draw(rows, som.seed, watcher)?, true, watcher)?;
        // Clusters are weighted by the hits of all rows.
        let codebook = self.on_sample().self_organize(&som.clone().clusters(None), sample.view())?.codebook;
        drop(sample);
        let (mut placement, within) = (Placement::empty(*codebook.grid()), watcher.within_stage());
        watcher.stage("placing rows", rows);
        blocks.pass(&mut |_, block| placement.append(&codebook.place(block, &within)?))?;
        som.map(codebook, placement)
    }
}

/// The `chosen` rows. It checks them all, since a later error would count rows within a block or the sample.
fn gather<T: Element>(
    blocks: &mut impl Blocks<T>,
    chosen: &[usize],
    allows_gaps: bool,
    watcher: &Watcher,
) -> Result<Array2<T>> {
    watcher.stage("sampling", blocks.dim().0);
    let mut first = 0;
    planiform_core::gather_rows(blocks, chosen, |block| {
        let check = if allows_gaps { Matrix::with_gaps } else { Matrix::new };
        check(block, "the input").map_err(|error| error.after_rows(first))?;
        first += block.nrows();
        watcher.done(block.nrows())
    })
}

/// The `dims` numbers that `place` gives each row. It reports its own progress.
fn place<T: Element>(
    blocks: &mut impl Blocks<T>,
    dims: usize,
    watcher: &Watcher,
    place: impl Fn(ArrayView2<T>) -> Result<Array2<f32>> + Sync,
) -> Result<Array2<f32>> {
    let rows = blocks.dim().0;
    let mut all = Array2::from_shape_vec((rows, dims), memory::zeroed(rows * dims)).expect("the sizes agree");
    watcher.stage("placing rows", rows);
    blocks.pass(&mut |first, block| {
        let own = ndarray::Slice::from(first..first + block.nrows());
        place(block).map(|placed| all.slice_axis_mut(Axis(0), own).assign(&placed))
    })?;
    Ok(all)
}
