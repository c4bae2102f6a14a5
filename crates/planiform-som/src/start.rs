//! From a sample of the rows to the space, the grid and the first weights.

use ndarray::{Array2, ArrayView2, Axis};
use planiform_core::{Element, Grid, Matrix, Result, ensure, random};
use planiform_eigen::Pca;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::codebook::Codebook;
use crate::settings::{Init, MOST_DEFAULT_UNITS, Som};
use crate::space::Space;

/// Rows that decide the principal axes and the reach.
const SAMPLE: usize = 4096;
/// Rows that decide the centre.
const CENTRE_SAMPLE: usize = 63;
const PCA_ROUNDS: usize = 4;
/// An even spread has the rows' own variance if it runs this many standard deviations each way.
const HALF_SPREAD: f64 = 1.732;

/// What a start sees of the input.
pub(crate) struct Seen<'a, T: Element> {
    pub(crate) matrix: &'a Matrix<'a, T>,
    /// Which rows of the input the matrix holds, unless it holds them all.
    pub(crate) numbers: Option<&'a [usize]>,
    pub(crate) rows: usize,
    pub(crate) largest_magnitude: f64,
}

impl<'a, T: Element> Seen<'a, T> {
    pub(crate) fn all(matrix: &'a Matrix<'a, T>) -> Self {
        Self { matrix, numbers: None, rows: matrix.rows(), largest_magnitude: matrix.largest_magnitude() }
    }

    fn row(&self, row: usize) -> &[T] {
        self.matrix.row(self.numbers.map_or(row, |numbers| numbers.binary_search(&row).expect("a starting row")))
    }
}

impl Som {
    /// The few rows, among `total`, that decide the start and the default grid, in rising order.
    pub fn starting_rows(&self, total: usize) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = spaced(total).chain(sampled(self, total)).collect();
        if matches!(self.init, Init::Sample) && total > 0 {
            rows.extend(draw(self, total)?);
        }
        rows.sort_unstable();
        rows.dedup();
        Ok(rows)
    }
}

fn spaced(rows: usize) -> impl Iterator<Item = usize> {
    (0..rows).step_by(rows.div_ceil(CENTRE_SAMPLE).max(1))
}

fn sampled(som: &Som, rows: usize) -> Vec<usize> {
    random::sample(rows, SAMPLE, &mut random::stream(som.seed, "SOM's sample", 0))
}

/// The codebook before any training.
pub(crate) fn codebook<T: Element>(som: &Som, seen: &Seen<T>) -> Result<Codebook> {
    let mut largest = seen.largest_magnitude;
    if let Init::Given(weights) = &som.init {
        largest = largest.max(Matrix::new(weights.view(), "the start")?.largest_magnitude());
    }
    let mut space = Space::new(&medians(seen, som)?, largest, som.metric)?;
    let mut sample = placed(&space, seen, &sampled(som, seen.rows));
    if som.draw_in_outliers && !som.metric.is_angular() {
        space.limit_reach(&sample);
    }
    complete(&space, &mut sample);

    let plane = (som.sides.is_none() || matches!(som.init, Init::Pca)).then(|| Plane::of(sample.view(), som.seed));
    let plane = plane.transpose()?.unwrap_or_default();
    let grid = som.given_grid()?.map_or_else(|| som.default_grid(seen.rows, plane.deviations), Ok)?;
    som.check_clusters(&grid)?;
    let weights = match &som.init {
        Init::Pca => plane.spread(&grid),
        Init::Sample => {
            let mut weights = placed(&space, seen, &draw(som, seen.rows)?[..grid.units()]);
            complete(&space, &mut weights);
            weights
        }
        Init::Given(weights) => return Codebook::placed(grid, space, weights.view()),
    };
    Ok(Codebook::normalised(grid, space, weights.into_raw_vec_and_offset().0))
}

/// Each column's median over a few evenly spaced rows, or over all that are seen if those have no value in it.
fn medians<T: Element>(seen: &Seen<T>, som: &Som) -> Result<Vec<f64>> {
    let median = |column: usize, rows: &mut dyn Iterator<Item = &[T]>| {
        let mut values: Vec<f64> = rows.map(|row| row[column].into()).filter(|value: &f64| !value.is_nan()).collect();
        let middle = values.len() / 2;
        (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
    };
    let of_column = |column| {
        median(column, &mut spaced(seen.rows).map(|row| seen.row(row)))
            .or_else(|| median(column, &mut (0..seen.matrix.rows()).map(|row| seen.matrix.row(row))))
    };
    let medians: Vec<_> = (0..seen.matrix.columns()).map(of_column).collect();
    ensure!(medians.iter().any(Option::is_some), "every cell of the input is missing; a map needs at least one value");
    if let Some(column) = medians.iter().position(Option::is_none).filter(|_| seen.matrix.rows() == seen.rows) {
        som.watcher.note(&format!("column {} has no value at all, so its weights mean nothing", column + 1));
    }
    Ok(medians.into_iter().map(Option::unwrap_or_default).collect())
}

fn placed<T: Element>(space: &Space, seen: &Seen<T>, chosen: &[usize]) -> Array2<f32> {
    let mut rows = Array2::zeros((chosen.len(), space.columns));
    for (mut out, &row) in rows.axis_iter_mut(Axis(0)).zip(chosen) {
        space.place(seen.row(row), out.as_slice_mut().expect("rows are contiguous"));
    }
    rows
}

/// Only a start fills missing cells: with the centre, which is 0.
fn complete(space: &Space, rows: &mut Array2<f32>) {
    rows.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value.clamp(-space.reach, space.reach) });
}

/// Rows in random order, distinct as far as there are enough: one for each unit that the grid may have.
fn draw(som: &Som, rows: usize) -> Result<Vec<usize>> {
    let count = som.given_grid()?.map_or(MOST_DEFAULT_UNITS as usize, |grid| grid.units());
    let mut stream = random::stream(som.seed, "SOM's start", 0);
    let mut chosen = random::sample(rows, count, &mut stream);
    chosen.shuffle(&mut stream);
    chosen.resize_with(count, || stream.random_range(0..rows));
    Ok(chosen)
}

/// The mean of the rows and their first three principal axes.
#[derive(Default)]
struct Plane {
    mean: Vec<f64>,
    axes: Array2<f32>,
    deviations: [f64; 3],
}

impl Plane {
    fn of(sample: ArrayView2<f32>, seed: u64) -> Result<Self> {
        let axes = Pca::default().dims(3).rounds(PCA_ROUNDS).seed(seed).fit(sample)?;
        let variances = axes.variances();
        Ok(Self { mean: axes.mean(), axes: axes.loadings(), deviations: [0, 1, 2].map(|axis| variances[axis].sqrt()) })
    }

    /// The longest side of the grid runs along the first axis.
    fn spread(&self, grid: &Grid) -> Array2<f32> {
        let (sides, mut by_length) = (grid.sides(), [0, 1, 2]);
        by_length.sort_by_key(|&axis| std::cmp::Reverse(sides[axis]));
        let mut weights = Array2::zeros((grid.units(), self.mean.len()));
        for (unit, mut weights) in weights.axis_iter_mut(Axis(0)).enumerate() {
            let cell = grid.cell(unit);
            let across = |axis: usize| (2 * cell[axis] + 1) as f64 / sides[axis] as f64 - 1.0;
            let scores = [0, 1, 2].map(|rank| across(by_length[rank]) * HALF_SPREAD * self.deviations[rank]);
            for (column, weight) in weights.iter_mut().enumerate() {
                let offset: f64 = (0..3).map(|rank| scores[rank] * f64::from(self.axes[[column, rank]])).sum();
                *weight = (self.mean[column] + offset) as f32;
            }
        }
        weights
    }
}
