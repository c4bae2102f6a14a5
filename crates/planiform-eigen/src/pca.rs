//! Principal component analysis.

use ndarray::{Array2, ArrayView2};
use planiform_core::simd::LANES;
use planiform_core::{
    Element, Frame, Matrix, Metric, Result, SparseMatrix, Watcher, check_narrowing, ensure, random, vectorized,
};
use rayon::prelude::*;

use crate::centred::Centred;
use crate::solve::{self, Eigen, Iteration};
use crate::sparse::CentredSparse;

/// Up to this many columns the covariance matrix is decomposed whole, at a cost that grows with their cube.
pub(crate) const DIRECT_COLUMNS: usize = 1600;
/// Rows that are fewer than their columns are copied whole, if they hold up to this many values.
const FLAT_VALUES: usize = 1 << 22;
/// Up to this many sparse rows are quicker with their zeros written out.
const FEW_SPARSE_ROWS: usize = 200;
pub(crate) const MAX_ROUNDS: usize = 60;
/// The last axes of counts are noise and never settle, so a large sparse matrix gets the rounds that this many
/// multiplications pay for. The leading axes settle within the fewest.
const SPARSE_PRODUCTS: usize = 10_000_000_000;
const FEWEST_SPARSE_ROUNDS: usize = 8;
/// Vectors that an iteration for rough axes carries beyond the wanted ones.
pub(crate) const ROUGH_SPARE: usize = 14;

planiform_core::settings! {
    /// The settings of a principal component analysis.
    pub struct Pca {
        /// The number of axes to keep.
        dims: usize = 2,
        /// Under cosine and correlation, rows are brought to unit length first. The others change nothing.
        metric: Metric = Metric::default(),
        /// Seeds the iteration that very wide input takes.
        seed: u64 = random::DEFAULT_SEED,
        /// Receives progress, and can cancel.
        watcher: Watcher = Watcher::default(),
    }
    auto {
        /// Stops after this many rounds of iteration, for a caller that wants rough axes soon. They are orthonormal
        /// all the same.
        rounds: usize,
    }
}

/// Fitted principal axes.
#[derive(Debug, Clone)]
pub struct Axes {
    frame: Frame,
    mean: Vec<f32>,
    vectors: faer::Mat<f32>,
    /// Sums of squares in the frame's units: along each axis, and in all.
    scatters: Vec<f64>,
    total_scatter: f64,
    rows: usize,
}

/// [`Axes`] as plain values, in their frame's units.
#[derive(Debug, Clone)]
pub struct AxesParts {
    /// What rows are placed in.
    pub frame: Frame,
    /// The mean of the placed rows.
    pub mean: Vec<f32>,
    /// Axis after axis, each column's weight.
    pub vectors: Vec<f32>,
    /// The sum of squares along each axis.
    pub scatters: Vec<f64>,
    /// The sum of squares in all columns.
    pub total_scatter: f64,
    /// The number of fitted rows.
    pub rows: usize,
}

/// Whether the rows are few enough, and fewer than the columns, for the products between them to be decomposed.
fn is_flat(len: usize, columns: usize, most_rows: usize) -> bool {
    columns > 32 && len < columns && len <= most_rows && len.saturating_mul(columns) <= FLAT_VALUES
}

impl Pca {
    /// Finds the axes of `rows`. Where the rows span fewer than `dims`, the rest have no variance.
    pub fn fit<T: Element>(&self, rows: ArrayView2<T>) -> Result<Axes> {
        let matrix = Matrix::new(rows.view(), "the input")?;
        let (len, columns) = (matrix.rows(), matrix.columns());
        let (count, width) = self.count_and_width(len, columns)?;
        let frame = Frame::of(&matrix, self.metric);
        let rounds = self.rounds.unwrap_or(MAX_ROUNDS).max(1);
        let is_direct =
            (self.rounds.is_none() && columns <= DIRECT_COLUMNS && columns <= 4 * len) || 2 * width > columns;
        let is_flat = self.rounds.is_none() && is_flat(len, columns, DIRECT_COLUMNS);
        self.watcher.stage("principal axes", len * (1 + if is_direct || is_flat { 1 } else { rounds }));
        let (centred, total_scatter) = Centred::new(&matrix, &frame, None, &self.watcher)?;
        let eigen = if is_flat {
            centred.axes_of_few(count)?
        } else if is_direct {
            solve::direct(&centred.scatter()?, count)?
        } else {
            let iteration = Iteration { order: columns, width, rounds, seed: self.seed };
            iteration.solve(count, |axes| centred.scatter_times(axes))?
        };
        let mean = centred.mean;
        Ok(self.axes(frame, mean, eigen, total_scatter, len))
    }

    /// Finds the axes of sparse rows, which stay sparse: their mean is taken away inside each product.
    pub fn fit_sparse(&self, matrix: &SparseMatrix) -> Result<Axes> {
        let (len, columns) = (matrix.rows.len(), matrix.columns);
        ensure!(
            len > 0 && columns > 0,
            "the input has {len} rows and {columns} columns; it needs at least one of each"
        );
        if is_flat(len, columns, FEW_SPARSE_ROWS) {
            return self.clone().rounds(None).fit(matrix.to_dense().view());
        }
        let (count, width) = self.count_and_width(len, columns)?;
        // The products take whole vectors of axes.
        let width = Some(width / LANES * LANES).filter(|&whole| whole >= count + ROUGH_SPARE).unwrap_or(width);
        let largest = f32::largest_magnitude(matrix.rows.values()).max(f32::MIN_POSITIVE.into());
        // About the origin, so that zeros stay zeros.
        let frame = Frame::around(&vec![0.0; columns], largest, self.metric);
        let per_round = (matrix.rows.ids().len() + columns * width) * width;
        let rounds =
            self.rounds.unwrap_or((SPARSE_PRODUCTS / per_round).clamp(FEWEST_SPARSE_ROUNDS, MAX_ROUNDS)).max(1);
        self.watcher.stage("principal axes", len * rounds);
        let (centred, total_scatter) = CentredSparse::new(matrix, &frame, &self.watcher)?;
        let iteration = Iteration { order: columns, width, rounds, seed: self.seed };
        let eigen = iteration.solve(count, |axes| centred.scatter_times(axes))?;
        let mean = centred.mean.iter().map(|&mean| mean as f32).collect();
        Ok(self.axes(frame, mean, eigen, total_scatter, len))
    }

    /// How many axes there can be, and how many vectors an iteration carries to find them.
    pub(crate) fn count_and_width(&self, len: usize, columns: usize) -> Result<(usize, usize)> {
        let dims = self.dims;
        ensure!(dims > 0, "0 principal axes were asked for; ask for at least 1");
        ensure!(
            dims <= columns.max(3),
            "{dims} principal axes were asked for and the input has {columns} columns; ask for at most that many"
        );
        let count = dims.min(columns).min(len);
        let spare = if self.rounds.is_some() { ROUGH_SPARE } else { count + 16 };
        Ok((count, (count + spare).min(columns).min(len + 1)))
    }

    pub(crate) fn axes(&self, frame: Frame, mean: Vec<f32>, eigen: Eigen, total_scatter: f64, rows: usize) -> Axes {
        let Eigen { values: mut scatters, mut vectors } = eigen;
        if scatters.len() < self.dims {
            self.watcher.note(&format!("the input has only {} principal axes; the rest are zero", scatters.len()));
            scatters.resize(self.dims, 0.0);
            vectors.resize_with(mean.len(), self.dims, |_, _| 0.0);
        }
        Axes { frame, mean, vectors, scatters, total_scatter, rows }
    }
}

impl Axes {
    /// The axes that have these [`parts`](Self::parts).
    pub fn from_parts(parts: AxesParts) -> Result<Self> {
        let AxesParts { frame, mean, vectors, scatters, total_scatter, rows } = parts;
        let (columns, dims) = (frame.columns(), scatters.len());
        ensure!(
            dims > 0 && mean.len() == columns && Some(vectors.len()) == columns.checked_mul(dims),
            "the sizes of the principal axes disagree"
        );
        let vectors = faer::MatRef::from_column_major_slice(&vectors, columns, dims).to_owned();
        Ok(Self { frame, mean, vectors, scatters, total_scatter, rows })
    }

    /// All that the axes consist of, for storing them.
    pub fn parts(&self) -> AxesParts {
        let Self { frame, mean, vectors, scatters, total_scatter, rows } = self.clone();
        let vectors = (0..vectors.ncols()).flat_map(|axis| vectors.col_as_slice(axis)).copied().collect();
        AxesParts { frame, mean, vectors, scatters, total_scatter, rows }
    }

    /// The number of columns that a row has.
    pub fn columns(&self) -> usize {
        self.mean.len()
    }

    /// Whether [`transform_sparse`](Self::transform_sparse) can serve: under correlation, zeros do not stay zeros.
    pub fn takes_sparse(&self) -> bool {
        self.frame.metric() != Metric::Correlation
    }

    /// The number of axes.
    pub fn dims(&self) -> usize {
        self.scatters.len()
    }

    /// The coordinates of `rows` along the axes, in the input's units.
    pub fn transform<T: Element>(&self, rows: ArrayView2<T>) -> Result<Array2<f32>> {
        let matrix = Matrix::new(rows.view(), "the input")?;
        self.check_columns(matrix.columns())?;
        let (mean, watcher) = (self.mean.clone(), &Watcher::default());
        let centred = Centred { matrix: &matrix, frame: &self.frame, chosen: None, mean, watcher };
        self.in_input_units(centred.scores(&self.vectors)?)
    }

    /// The coordinates of sparse rows along the axes, in the input's units.
    pub fn transform_sparse(&self, matrix: &SparseMatrix) -> Result<Array2<f32>> {
        self.check_columns(matrix.columns)?;
        let (mean, watcher) = (self.mean().iter().map(|mean| mean / self.frame.unit()).collect(), Watcher::default());
        self.in_input_units(CentredSparse::about(mean, matrix, &self.frame, &watcher)?.scores(&self.vectors))
    }

    fn check_columns(&self, columns: usize) -> Result<()> {
        let fitted = self.mean.len();
        ensure!(columns == fitted, "the input has {columns} columns and the axes were fitted to {fitted}");
        Ok(())
    }

    fn in_input_units(&self, mut scores: Vec<f32>) -> Result<Array2<f32>> {
        let (unit, dims) = (self.frame.unit(), self.scatters.len());
        // A few rows may lie at the mean, so it is the fitted rows that must not vanish in 32 bits.
        let fitted = (self.scatters[0] / self.rows as f64).sqrt();
        let largest = f32::largest_magnitude(&scores);
        check_narrowing("coordinates", unit * if largest < fitted { fitted } else { largest })?;
        scores.par_chunks_mut(1 << 16).for_each(|scores| {
            vectorized!(_ => scores.iter_mut().for_each(|score| *score = (f64::from(*score) * unit) as f32));
        });
        Ok(Array2::from_shape_vec((scores.len() / dims, dims), scores).expect("one score for each row and axis"))
    }

    /// One row for each input column: its weight in each axis. Axes have unit length.
    pub fn loadings(&self) -> Array2<f32> {
        Array2::from_shape_fn(self.vectors.shape(), |at| self.vectors[at])
    }

    /// The mean of the fitted rows.
    pub fn mean(&self) -> Vec<f64> {
        self.frame.restore(&self.mean)
    }

    /// The variance along each axis, with n - 1 as the divisor.
    pub fn variances(&self) -> Vec<f64> {
        let per_scatter = self.frame.unit().powi(2) / (self.rows.max(2) - 1) as f64;
        self.scatters.iter().map(|scatter| scatter * per_scatter).collect()
    }

    /// Each axis's share of the variance of all columns.
    pub fn variance_shares(&self) -> Vec<f64> {
        self.scatters.iter().map(|scatter| (scatter / self.total_scatter.max(f64::MIN_POSITIVE)).min(1.0)).collect()
    }
}
