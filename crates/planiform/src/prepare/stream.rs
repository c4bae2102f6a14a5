//! Rows that are read, and prepared, again for each pass.

use planiform_core::{Blocks, Error, Features, Numbers, Origin, Result, TakeBlock, ensure};
use planiform_eigen::Pca;

use super::survey::Survey;
use super::{KeptRows, Preparation, Prepared, Recipe};
use crate::{Job, Shape};

/// Takes a block of a [`Stream`], and what its file tells of the numbers.
pub type TakeFeatures<'a> = dyn FnMut(Features, Origin) -> Result<()> + Send + 'a;

/// Input as a reader hands it over, a block at a time and as often as it is asked to.
pub trait Stream {
    /// Hands every block to `take`, first to last. If `is_wide`, no number may be rounded to 32 bits on its way.
    fn pass(&mut self, is_wide: bool, take: &mut TakeFeatures) -> Result<()>;
}

/// A [`Stream`] whose blocks are prepared as they pass.
///
/// ```
/// use ndarray::Array2;
/// use planiform::{Features, Job, Numbers, Origin, Pca, Preparation, Result, Stream, TakeFeatures};
///
/// struct Line;
///
/// impl Stream for Line {
///     fn pass(&mut self, _: bool, take: &mut TakeFeatures) -> Result<()> {
///         let block = |first| Array2::from_shape_fn((100, 3), |(row, column)| ((first + row) * column) as f32);
///         [0, 100, 200].into_iter().try_for_each(|at| take(Features::Dense(Numbers::F32(block(at))), Origin::Array))
///     }
/// }
///
/// let mut rows = Preparation::default().fit_stream(Line)?;
/// let (axes, scores) = Job::default().components_of_stream(&Pca::default(), &mut rows)?;
/// assert!(scores.dim() == (300, 2) && axes.variance_shares()[0] > 0.999);
/// # Ok::<(), planiform::Error>(())
/// ```
#[derive(Debug)]
pub struct Streamed<S> {
    /// Where the blocks come from.
    pub stream: S,
    /// What is done to each.
    pub recipe: Recipe,
    /// The rows that have a value.
    pub kept: KeptRows,
    /// The values in the largest block.
    block_values: usize,
}

impl Preparation {
    /// Learns in one pass what [`fit`](Self::fit) would, but that medians and quartiles are those of a sample. Sparse
    /// blocks are made dense.
    pub fn fit_stream<S: Stream>(&self, mut stream: S) -> Result<Streamed<S>> {
        let (mut survey, mut block_values) = (None, 0);
        stream.pass(false, &mut |block, origin| {
            block_values = block_values.max(block.dim().0 * block.dim().1);
            match &mut survey {
                Some(survey) => survey,
                None => survey.insert(Survey::new(self, &block, origin)?),
            }
            .add(block, origin)
        })?;
        let (recipe, kept) = survey.ok_or_else(|| Error::Invalid("the input has no rows".into()))?.finish()?;
        Ok(Streamed { stream, recipe, kept, block_values })
    }
}

impl<S: Stream> Streamed<S> {
    /// The size of the prepared rows.
    pub fn shape(&self) -> Shape {
        let value_bytes = if self.recipe.is_wide { size_of::<f64>() } else { size_of::<f32>() };
        Shape::new(self.kept.len(), self.recipe.columns, value_bytes).only_in_blocks(self.block_values)
    }

    /// The rows' principal components, which fit in memory where the rows do not, and the recipe that gives them. The
    /// metric is the recipe's.
    pub fn reduce(&mut self, job: &Job, pca: &Pca) -> Result<(Recipe, Prepared)> {
        let (axes, scores) = job.components_of_stream(&pca.clone().metric(self.recipe.metric), self)?;
        let mut recipe = self.recipe.clone();
        recipe.end_with(axes, &pca.watcher);
        Ok((recipe, Prepared { features: Features::Dense(Numbers::F32(scores)), kept: self.kept.clone() }))
    }

    fn pass_as<T>(&mut self, convert: fn(Numbers) -> ndarray::Array2<T>, take: &mut TakeBlock<T>) -> Result<()> {
        const CHANGED: &str = "the input changed while it was read; run again once it is written";
        let (Self { stream, recipe, kept, .. }, mut read, mut passed) = (self, 0, 0);
        stream.pass(recipe.is_wide, &mut |block, _| {
            let block = recipe.apply(block)?;
            let first = passed;
            (read, passed) = (read + block.kept.total(), passed + block.kept.len());
            ensure!(passed <= kept.len(), "{CHANGED}");
            if block.kept.is_empty() { Ok(()) } else { take(first, convert(block.features.into_dense()).view()) }
        })?;
        ensure!((read, passed) == (kept.total(), kept.len()), "{CHANGED}");
        Ok(())
    }
}

impl<S: Stream> Blocks<f32> for Streamed<S> {
    fn dim(&self) -> (usize, usize) {
        (self.kept.len(), self.recipe.columns)
    }

    fn pass(&mut self, take: &mut TakeBlock<f32>) -> Result<()> {
        self.pass_as(Numbers::into_f32, take)
    }
}

impl<S: Stream> Blocks<f64> for Streamed<S> {
    fn dim(&self) -> (usize, usize) {
        Blocks::<f32>::dim(self)
    }

    fn pass(&mut self, take: &mut TakeBlock<f64>) -> Result<()> {
        self.pass_as(Numbers::into_f64, take)
    }
}
