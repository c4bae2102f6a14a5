//! The leading eigenvectors of a symmetric matrix, whole or known only through its products.

use faer::{Mat, Side};
use planiform_core::{Error, Result, random};

/// The iteration ends when no wanted eigenvalue moves by more than this share of itself.
const TOLERANCE: f64 = 1e-6;

/// Eigenvalues from the largest down, and their unit vectors as columns.
pub(crate) struct Eigen {
    pub(crate) values: Vec<f64>,
    pub(crate) vectors: Mat<f32>,
}

impl Eigen {
    /// An eigenvector's sign is arbitrary; its largest entry is made positive.
    fn new(values: Vec<f64>, vectors: &Mat<f64>) -> Self {
        let sign = |column| {
            vectors.col(column).iter().fold(0.0, |top: f64, &next| if next.abs() > top.abs() { next } else { top })
        };
        let signs: Vec<f64> = (0..vectors.ncols()).map(|column| sign(column).signum()).collect();
        Self {
            values,
            vectors: Mat::from_fn(vectors.nrows(), vectors.ncols(), |i, j| (vectors[(i, j)] * signs[j]) as f32),
        }
    }
}

pub(crate) fn decompose(lower: &Mat<f64>, count: usize) -> Result<(Vec<f64>, Mat<f64>)> {
    let all =
        lower.self_adjoint_eigen(Side::Lower).map_err(|_| Error::Invalid("no principal axes were found".into()))?;
    let last = lower.nrows() - 1;
    let values = (0..count).map(|rank| all.S()[last - rank].max(0.0)).collect();
    Ok((values, Mat::from_fn(last + 1, count, |row, rank| all.U()[(row, last - rank)])))
}

/// From the matrix's lower triangle.
pub(crate) fn direct(lower: &Mat<f64>, count: usize) -> Result<Eigen> {
    decompose(lower, count).map(|(values, vectors)| Eigen::new(values, &vectors))
}

/// Those of XᵀX, from the lower triangle of XXᵀ. `times` multiplies by Xᵀ.
pub(crate) fn transposed(lower: &Mat<f64>, count: usize, times: impl Fn(&Mat<f32>) -> Mat<f32>) -> Result<Eigen> {
    let Eigen { values, vectors } = direct(lower, count)?;
    let images = times(&vectors);
    // Unlike a division by their lengths, this also gives axes that have no variance.
    let axes = Mat::from_fn(images.nrows(), count, |i, j| f64::from(images[(i, j)])).qr().compute_thin_Q();
    Ok(Eigen::new(values, &axes))
}

/// The size of a subspace iteration.
pub(crate) struct Iteration {
    /// The order of the matrix.
    pub(crate) order: usize,
    /// Vectors carried along. Those beyond the wanted ones speed up convergence.
    pub(crate) width: usize,
    pub(crate) rounds: usize,
    pub(crate) seed: u64,
}

impl Iteration {
    /// The `count` leading eigenvectors of a positive semi-definite matrix, which `times` multiplies by.
    pub(crate) fn solve(&self, count: usize, times: impl Fn(&Mat<f32>) -> Result<Mat<f64>>) -> Result<Eigen> {
        let mut draws = random::normals(random::stream(self.seed, "subspace", 0));
        let mut image = Mat::from_fn(self.order, self.width, |_, _| f64::from(draws.next().unwrap_or_default()));
        let mut previous = vec![f64::INFINITY; count];
        let mut round = 0;
        loop {
            let basis = image.qr().compute_thin_Q();
            image = times(&Mat::from_fn(self.order, self.width, |i, j| basis[(i, j)] as f32))?;
            let (values, rotation) = decompose(&(basis.transpose() * &image), count)?;
            let floor = 1e-3 * values[0];
            let settled =
                values.iter().zip(&previous).all(|(now, before)| (now - before).abs() <= TOLERANCE * now.max(floor));
            round += 1;
            if settled || round == self.rounds {
                return Ok(Eigen::new(values, &(basis * rotation)));
            }
            previous = values;
        }
    }
}
