//! The map against plain loops, cases worked by hand, and inputs that break other tools.

mod blocks;
mod hard_inputs;
mod plain;
mod results;
mod rules;

use ndarray::Array2;
use planiform_core::random;

fn noise(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut draws = random::normals(random::stream(seed, "test", 0));
    Array2::from_shape_simple_fn((rows, columns), || draws.next().unwrap().into())
}

/// Row `i` lies in blob `i % 3`; the blobs are 20 standard deviations apart or more.
fn blobs(rows: usize, columns: usize) -> Array2<f64> {
    let mut values = noise(rows, columns, 1);
    (0..rows).for_each(|row| values[[row, row % 3]] += 20.0);
    values
}

/// The rows with about one cell in five missing, and all of the fourth row.
fn with_gaps(rows: &Array2<f64>) -> Array2<f64> {
    let draws = noise(rows.nrows(), rows.ncols(), 9);
    Array2::from_shape_fn(rows.dim(), |at| {
        if at.0 == 3 || (at.0 % 2 == 0 && draws[at] > 0.25) { f64::NAN } else { rows[at] }
    })
}

#[track_caller]
fn assert_close(found: &Array2<f64>, wanted: &Array2<f64>, case: &str) {
    assert_eq!(found.dim(), wanted.dim());
    for ((at, found), wanted) in found.indexed_iter().zip(wanted) {
        assert!((found - wanted).abs() < 1e-4, "{case}: {found} is not {wanted} at {at:?}");
    }
}
