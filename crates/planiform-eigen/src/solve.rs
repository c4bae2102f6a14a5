//! The leading eigenvectors of a symmetric matrix, whole or known only through its products.

use faer::{Mat, Side};
use planiform_core::{Error, Result, random};

/// The iteration ends when no wanted eigenvalue moves by more than this share of itself.
const TOLERANCE: f64 = 1e-6;
/// A Krylov space is tried up to this share of the matrix's order, beyond which decomposing it whole is as quick.
const KRYLOV_SHARE: usize = 3;
/// The fewest blocks that a Krylov space gains between two looks at its residuals.
const BLOCKS_PER_LOOK: usize = 4;
/// An eigenvector's residual may be this share of its eigenvalue, which is below the rounding of the result.
const RESIDUAL: f64 = 1e-8;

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
    // From order 128 on, faer loses digits unless the entries are near 1. A power of two rounds nothing.
    let unit = lower.norm_max().max(f64::MIN_POSITIVE).log2().floor().exp2();
    let all = (lower / unit).self_adjoint_eigen(Side::Lower);
    let all = all.map_err(|_| Error::Invalid("no principal axes were found".into()))?;
    let last = lower.nrows() - 1;
    let values = (0..count).map(|rank| unit * all.S()[last - rank].max(0.0)).collect();
    Ok((values, Mat::from_fn(last + 1, count, |row, rank| all.U()[(row, last - rank)])))
}

/// From the matrix's lower triangle.
pub(crate) fn direct(lower: &Mat<f64>, count: usize) -> Result<Eigen> {
    let (values, vectors) = krylov(lower, count).map_or_else(|| decompose(lower, count), Ok)?;
    Ok(Eigen::new(values, &vectors))
}

/// A few leading eigenvectors by block Lanczos, if they stand out enough to settle soon. A block as wide as `count`
/// finds repeated eigenvalues too.
fn krylov(lower: &Mat<f64>, count: usize) -> Option<(Vec<f64>, Mat<f64>)> {
    let order = lower.nrows();
    let blocks = Some(order / (KRYLOV_SHARE * count)).filter(|&blocks| blocks >= 3 * BLOCKS_PER_LOOK)?;
    let whole = Mat::from_fn(order, order, |i, j| lower[(i.max(j), i.min(j))]);
    let mut draws = random::normals(random::stream(random::DEFAULT_SEED, "Krylov", 0));
    let mut block = Mat::from_fn(order, count, |_, _| f64::from(draws.next().unwrap_or_default()));
    let (mut basis, mut images) = (Mat::zeros(order, blocks * count), Mat::zeros(order, blocks * count));
    let mut next_look = BLOCKS_PER_LOOK;
    for (held, first) in (1..=blocks).zip((0..).step_by(count)) {
        // Once leaves rounding errors as large as what remains.
        for _ in 0..2 {
            let earlier = basis.subcols(0, first);
            block = (&block - earlier * (earlier.transpose() * &block)).qr().compute_thin_Q();
        }
        basis.subcols_mut(first, count).copy_from(&block);
        block = &whole * block;
        images.subcols_mut(first, count).copy_from(&block);
        if held == next_look.min(blocks) {
            next_look += BLOCKS_PER_LOOK.max(held / 3);
            let (basis, images) = (basis.subcols(0, first + count), images.subcols(0, first + count));
            let (values, rotation) = decompose(&(basis.transpose() * images), count).ok()?;
            let (vectors, products) = (basis * &rotation, images * &rotation);
            let residual = |rank: usize| (products.col(rank) - values[rank] * vectors.col(rank)).norm_l2();
            if (0..count).all(|rank| residual(rank) < RESIDUAL * values[rank]) {
                return Some((values, vectors));
            }
        }
    }
    None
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
