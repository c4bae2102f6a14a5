//! The layout that a map starts from.

use ndarray::{Array2, ArrayView2, Axis, s};
use planiform_core::{Element, Frame, Matrix, Metric, Result, RowOrder, SparseRows, Table, Watcher, ensure, random};
use rayon::prelude::*;

use crate::centred::Centred;
use crate::pca::ROUGH_SPARE;
use crate::solve::{self, Iteration};
use crate::{mds, spectral};

/// Rows that decide the axes of a start.
const SAMPLE: usize = 4096;
/// Up to this many columns their covariance is cheaper than an iteration.
const DIRECT_COLUMNS: usize = 100;
/// A row this many times farther out than nine in ten has no say in the axes, and is drawn in to that distance.
const OUTLYING: f32 = 10.0;
/// Noise beside a spread of 1. It parts equal rows, and fills the axes that the input lacks.
const JITTER: f32 = 0.01;

/// Where the points stand before the first step.
#[derive(Debug, Clone, Default)]
pub enum Init {
    /// Along the principal axes, which keeps the input's global layout. With distances for input they are
    /// those of classical MDS; with only a graph there are none, and the start is spectral.
    #[default]
    Pca,
    /// Along the smoothest functions on the neighbour graph. A graph in pieces has them placed by the principal axes.
    Spectral,
    /// Scattered at random.
    Random,
    /// The caller's own, with one row for each point. One too wide for the method's steps is shrunk.
    Given(Array2<f32>),
}

/// What a start depends on, apart from the input.
#[derive(Debug, Clone, Copy)]
pub struct Start<'a> {
    /// The kind of start.
    pub init: &'a Init,
    /// The map's dimensions.
    pub dims: usize,
    /// The metric whose view of the rows the axes follow.
    pub metric: Metric,
    /// Seeds the sample and the noise.
    pub seed: u64,
    /// Roughly the standard deviation of the first axis, unless the start is given.
    pub scale: f32,
    /// A given start with a larger standard deviation is shrunk to `scale`.
    pub widest: f64,
    /// Is told when the start is not quite what was asked for.
    pub watcher: &'a Watcher,
}

impl Start<'_> {
    /// Refuses a given start that does not fit `points` points, before any work is done.
    pub fn check(&self, points: usize) -> Result<()> {
        if let Init::Given(layout) = self.init {
            let (given, wanted) = (layout.dim(), (points, self.dims));
            ensure!(given == wanted, "the start is {given:?} and the map is {wanted:?}; give one row for each point");
            Matrix::new(layout.view(), "the start")?;
        }
        Ok(())
    }

    /// The start for the points of `table`, in the caller's row order. `weights` gives their symmetric affinities by
    /// position in `order`; only a spectral start calls it.
    pub fn layout<T: Element>(
        &self,
        table: Option<Table<T>>,
        order: &RowOrder,
        weights: impl FnOnce() -> SparseRows,
    ) -> Result<Array2<f32>> {
        let shape = (order.rows().len(), self.dims);
        self.check(shape.0)?;
        let (mut layout, noise) = match (self.init, table) {
            (Init::Given(layout), _) => return Ok(self.narrowed(layout)),
            (Init::Random, _) => (Array2::zeros(shape), 1.0),
            (Init::Pca, Some(table)) => (self.leading_scores(table)?, JITTER),
            (Init::Pca | Init::Spectral, _) => {
                if matches!(self.init, Init::Pca) {
                    self.watcher.note("a graph alone has no principal axes, so the start is spectral");
                }
                let guide = table.map(|table| self.leading_scores(table)).transpose()?;
                (spectral::layout(&weights(), order, self, guide)?, JITTER)
            }
        };
        let values = layout.as_slice_mut().expect("the layout is in row order");
        values.par_chunks_mut(1 << 12).enumerate().for_each(|(chunk, values)| {
            let draws = random::normals(random::stream(self.seed, "start", chunk));
            values.iter_mut().zip(draws).for_each(|(value, draw)| *value = (*value + noise * draw) * self.scale);
        });
        Ok(layout)
    }

    /// Steps are short, so from a start far wider than a finished map the points would never meet.
    fn narrowed(&self, layout: &Array2<f32>) -> Array2<f32> {
        let (spread, scale) = (spread(layout.view()), self.scale);
        if spread <= self.widest {
            return layout.clone();
        }
        self.watcher.note(&format!("the start's standard deviation is {spread:.3e}; it is scaled to {scale}"));
        let values = layout.mapv(f64::from);
        let mean = values.mean_axis(Axis(0)).expect("there are rows");
        (values - mean).mapv(|value| (value * f64::from(scale) / spread) as f32)
    }

    /// The table's leading coordinates, with a spread of 1 along the first.
    fn leading_scores<T: Element>(&self, table: Table<T>) -> Result<Array2<f32>> {
        let (scores, deviation) = match table {
            Table::Rows(rows) => self.principal_scores(rows)?,
            Table::Distances(distances) => {
                let scores = mds::rough(&Matrix::new(distances, "the distance matrix")?, self.dims, self.seed)?;
                let deviation = spread(scores.view());
                (scores, deviation)
            }
        };
        let deviation = (deviation as f32).max(f32::MIN_POSITIVE);
        let mut layout = Array2::zeros((scores.nrows(), self.dims));
        let mut filled = layout.slice_mut(s![.., ..scores.ncols()]);
        filled.zip_mut_with(&scores, |out, score| *out = (score / deviation).clamp(-OUTLYING, OUTLYING));
        Ok(layout)
    }

    /// Scores along the leading axes of a sample, and that sample's standard deviation along the first.
    fn principal_scores<T: Element>(&self, rows: ArrayView2<T>) -> Result<(Array2<f32>, f64)> {
        let matrix = Matrix::new(rows.view(), "the input")?;
        let (frame, columns, quiet) = (Frame::of(&matrix, self.metric), matrix.columns(), Watcher::default());
        let sample = random::sample(matrix.rows(), SAMPLE, &mut random::stream(self.seed, "start's axes", 0));
        let sample = without_outliers(&matrix, &frame, sample);
        let (centred, _) = Centred::new(&matrix, &frame, Some(&sample), &quiet)?;
        let count = self.dims.min(columns);
        let axes = if columns <= DIRECT_COLUMNS {
            solve::direct(&centred.scatter()?, count)?
        } else {
            let iteration =
                Iteration { order: columns, width: (count + ROUGH_SPARE).min(columns), rounds: 6, seed: self.seed };
            iteration.solve(count, |axes| centred.scatter_times(axes))?
        };
        let deviation = (axes.values[0] / sample.len() as f64).sqrt();
        let scores = Centred { chosen: None, ..centred }.scores(&axes.vectors)?;
        let scores = Array2::from_shape_vec((matrix.rows(), count), scores).expect("one score for each row and axis");
        Ok((scores, deviation))
    }
}

/// The sampled rows that are not far from the frame's centre.
fn without_outliers<T: Element>(matrix: &Matrix<T>, frame: &Frame, sample: Vec<usize>) -> Vec<usize> {
    let extent = |placed: &mut Vec<f32>, &row: &usize| {
        frame.place(matrix.row(row), placed);
        f32::largest_magnitude(placed) as f32
    };
    let extents: Vec<f32> = sample.par_iter().map_init(|| vec![0.0; matrix.columns()], extent).collect();
    let usual = *extents.clone().select_nth_unstable_by((sample.len() - 1) * 9 / 10, f32::total_cmp).1;
    let is_near = |extent: f32| usual == 0.0 || extent <= OUTLYING * usual;
    sample.into_iter().zip(extents).filter(|&(_, extent)| is_near(extent)).map(|(row, _)| row).collect()
}

/// The standard deviation along a layout's widest axis.
pub fn spread(layout: ArrayView2<f32>) -> f64 {
    layout.mapv(f64::from).std_axis(Axis(0), 0.0).fold(0.0, |widest, &deviation| deviation.max(widest))
}
