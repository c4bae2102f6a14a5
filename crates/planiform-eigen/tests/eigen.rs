//! PCA against data with known axes, and the starts.

use ndarray::{Array2, Axis, s};
use planiform_core::{Metric, RowOrder, SparseRows, Table, Watcher, Workers, random};
use planiform_eigen::{Init, Mds, Pca, Start, spread};

fn normal(rows: usize, columns: usize) -> Array2<f64> {
    let mut draws = random::normals(random::stream(9, "test", rows + columns));
    Array2::from_shape_simple_fn((rows, columns), || f64::from(draws.next().unwrap()))
}

/// Columns 1 to 6 of the cosine transform: orthonormal, and each with mean 0.
fn cosines(len: usize) -> Array2<f64> {
    let wave =
        |(at, wave): (usize, usize)| (std::f64::consts::PI * (at as f64 + 0.5) * (wave + 1) as f64 / len as f64).cos();
    Array2::from_shape_fn((len, 6), wave) * (2.0 / len as f64).sqrt()
}

const LENGTHS: [f64; 6] = [90.0, 50.0, 30.0, 10.0, 4.0, 1.0];

/// Rows about the mean 1000 whose scores, axes and singular values are known exactly.
fn planted(rows: usize, columns: usize) -> Array2<f64> {
    (cosines(rows) * ndarray::arr1(&LENGTHS)).dot(&cosines(columns).t()) + 1000.0
}

#[test]
fn planted_axes_are_found_in_tall_and_in_wide_input() {
    for (len, columns) in [(3000, 20), (40, 700), (500, 2000), (500, 9000)] {
        let rows = planted(len, columns);
        let axes = Pca::default().dims(4).fit(rows.view()).unwrap();
        let (scores, loadings) =
            (axes.transform(rows.view()).unwrap().mapv(f64::from), axes.loadings().mapv(f64::from));
        let total: f64 = LENGTHS.iter().map(|length| length * length).sum();
        for (axis, length) in LENGTHS.into_iter().enumerate().take(4) {
            assert!((axes.variances()[axis] * (len - 1) as f64 / length.powi(2) - 1.0).abs() < 1e-4);
            assert!((axes.variance_shares()[axis] - length.powi(2) / total).abs() < 1e-5);
            let agreement = loadings.column(axis).dot(&cosines(columns).column(axis));
            assert!(agreement.abs() > 0.9999);
            assert!((scores.column(axis).dot(&cosines(len).column(axis)) * agreement / length - 1.0).abs() < 1e-3);
        }
        assert!(axes.mean().iter().all(|mean| (mean - 1000.0).abs() < 1e-4));
    }
}

#[test]
fn a_few_axes_are_the_first_of_many_even_where_their_variances_are_equal() {
    let tied = (cosines(600) * ndarray::arr1(&[9.0, 9.0, 9.0, 5.0, 5.0, 1.0])).dot(&cosines(301).t());
    let graded = normal(600, 301) * ndarray::Array1::geomspace(1.0, 1e-4, 301).unwrap();
    for rows in [tied, graded, normal(600, 301)] {
        let [few, many] = [3, 100].map(|dims| Pca::default().dims(dims).fit(rows.view()).unwrap());
        let scores = few.transform(rows.view()).unwrap().mapv(f64::from);
        for ((axis, other), product) in scores.t().dot(&scores).indexed_iter() {
            assert!((product / 599.0 / many.variances()[axis] - f64::from(axis == other)).abs() < 1e-5);
        }
    }
}

#[test]
fn axes_do_not_depend_on_threads_or_units() {
    let rows = normal(5000, 30) * ndarray::Array1::linspace(1.0, 4.0, 30);
    let scores = |rows: &Array2<f64>| Pca::default().dims(3).fit(rows.view()).unwrap().transform(rows.view()).unwrap();
    let [one, seven] = [1, 7].map(|threads| Workers::default().threads(threads).run(|| scores(&rows)).unwrap());
    assert_eq!(one, seven);
    for factor in [1e-20, 1e20] {
        assert!((scores(&(&rows * factor)) / factor as f32 - &one).abs().iter().all(|&gap| gap < 1e-2));
    }
}

#[test]
fn degenerate_input_gives_finite_axes_or_a_clear_error() {
    for rows in [Array2::ones((91, 3)), normal(1, 5), normal(30, 1), Array2::zeros((3, 400))] {
        let axes = Pca::default().fit(rows.view()).unwrap();
        let scores = axes.transform(rows.view()).unwrap();
        assert!(
            scores.ncols() == 2
                && scores.iter().all(|score| score.is_finite())
                && scores.column(1).iter().all(|&score| score == 0.0)
        );
        assert!(axes.variance_shares().iter().all(|share| (0.0..=1.0).contains(share)));
    }
    assert!(Pca::default().dims(6).fit(normal(9, 5).view()).unwrap_err().to_string().contains("5 columns"));
}

fn start_of(init: &Init, table: Option<Table<f64>>, weights: SparseRows) -> planiform_core::Result<Array2<f32>> {
    let start = Start {
        init,
        dims: 2,
        metric: Metric::Euclidean,
        seed: 1,
        scale: 1e-4,
        widest: 5.0,
        watcher: &Watcher::default(),
    };
    start.layout(table, &RowOrder::identity(table.map_or(weights.len(), |table| table.view().nrows())), || weights)
}

fn start(init: &Init, rows: &Array2<f64>) -> planiform_core::Result<Array2<f32>> {
    start_of(init, Some(Table::Rows(rows.view())), SparseRows::default())
}

fn correlation(a: ndarray::ArrayView1<f32>, b: impl Fn(usize) -> f64) -> f64 {
    let (a, b) = (a.mapv(f64::from), ndarray::Array1::from_shape_fn(a.len(), b));
    let (a, b) = (&a - a.mean().unwrap(), &b - b.mean().unwrap());
    (a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()).abs()
}

/// Copies of a grid in which each node is joined to the four beside it.
fn grids(copies: usize, (width, height): (usize, usize)) -> SparseRows {
    let mut rows = SparseRows::default();
    for node in 0..copies * width * height {
        let (x, y) = (node % width, node / width % height);
        let beside = [
            (x > 0, node.wrapping_sub(1)),
            (x + 1 < width, node + 1),
            (y > 0, node.wrapping_sub(width)),
            (y + 1 < height, node + width),
        ];
        let ids: Vec<u32> = beside.into_iter().filter(|side| side.0).map(|side| side.1 as u32).collect();
        rows.push(&ids, &vec![1.0; ids.len()]);
    }
    rows
}

#[test]
fn the_spectral_start_of_a_grid_is_its_two_slowest_cosines_in_every_piece() {
    let wave = |at: usize, len: usize| (std::f64::consts::PI * (at as f64 + 0.5) / len as f64).cos();
    for (copies, (width, height)) in [(1, (40, 26)), (1, (3, 2)), (8, (15, 10))] {
        let layout = start_of(&Init::Spectral, None, grids(copies, (width, height))).unwrap();
        assert!((spread(layout.view()) / 1e-4 - 1.0).abs() < 0.05 && layout.iter().all(|value| value.abs() < 5e-4));
        for piece in layout.axis_chunks_iter(Axis(0), width * height) {
            assert!(correlation(piece.column(0), |node| wave(node % width, width)) > 0.98, "{copies} x {width}");
            assert!(correlation(piece.column(1), |node| wave(node / width, height)) > 0.98, "{copies} x {width}");
        }
    }
}

fn distances(rows: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_fn((rows.nrows(), rows.nrows()), |(a, b)| (&rows.row(a) - &rows.row(b)).pow2().sum().sqrt())
}

#[test]
fn classical_mds_recovers_the_points_behind_euclidean_distances() {
    for len in [9, 300] {
        let given = distances(&planted(len, 10));
        let whole = Mds::default().dims(8).fit(given.view()).unwrap();
        assert!((distances(&whole.layout.mapv(f64::from)) - &given).abs().iter().all(|&gap| gap < 1e-2));
        assert!((whole.share - 1.0).abs() < 1e-4 && whole.layout.column(7).iter().all(|&value| value == 0.0));
        let (flat, start) = (
            Mds::default().fit(given.view()).unwrap(),
            start_of(&Init::Pca, Some(Table::Distances(given.view())), SparseRows::default()).unwrap(),
        );
        for (axis, layout) in [(0, &flat.layout), (1, &flat.layout), (0, &start), (1, &start)] {
            let truth = cosines(len);
            assert!(correlation(layout.column(axis), |row| truth[(row, axis)]) > 0.999);
        }
    }
}

#[test]
fn mds_names_the_cell_that_is_no_distance() {
    for (at, value, place) in [
        ((4, 1), 99.0, "99 at row 5, column 2"),
        ((2, 2), 1.0, "row 3, column 3"),
        ((3, 0), f64::NAN, "row 4, column 1"),
    ] {
        let mut given = distances(&normal(6, 3));
        given[at] = value;
        let message = Mds::default().fit(given.view()).unwrap_err().to_string();
        assert!(message.contains(place), "{message}");
    }
    assert!(Mds::default().fit(normal(6, 3).view()).unwrap_err().to_string().contains("square"));
    assert_eq!(Mds::default().fit(Array2::<f32>::zeros((1, 1)).view()).unwrap().layout, Array2::<f32>::zeros((1, 2)));
}

#[test]
fn the_principal_start_follows_the_bulk_of_the_rows_whatever_the_outliers() {
    for columns in [20, 300] {
        let mut rows = planted(6000, columns);
        rows.slice_mut(s![..4, ..]).assign(&(normal(4, columns) * 1e7));
        let layout = start(&Init::Pca, &rows).unwrap();
        assert!((spread(layout.view()) / 1e-4 - 1.0).abs() < 0.1);
        let first = layout.index_axis(Axis(1), 0).mapv(f64::from);
        assert!(first.dot(&cosines(6000).column(0)).abs() / first.dot(&first).sqrt() > 0.95);
    }
}

#[test]
fn a_given_start_is_checked() {
    let (rows, mut given) = (normal(9, 4), Array2::<f32>::ones((9, 2)));
    assert_eq!(start(&Init::Given(given.clone()), &rows).unwrap(), given);
    let message = start(&Init::Given(Array2::ones((8, 3))), &rows).unwrap_err().to_string();
    assert!(message.contains("(8, 3)") && message.contains("(9, 2)"));
    given[(6, 1)] = f32::NAN;
    assert!(start(&Init::Given(given), &rows).unwrap_err().to_string().contains("row 7, column 2"));
}

#[test]
fn sparse_rows_have_the_axes_of_their_dense_copy() {
    let mut rows = SparseRows::default();
    for (row, values) in normal(900, 12).rows().into_iter().enumerate() {
        let ids: Vec<u32> =
            (0..12).map(|entry| (entry * 25 + if entry < 6 { row % 4 } else { row % 25 }) as u32).collect();
        rows.push(&ids, &values.mapv(|value| (value + 1.0 + (row % 4) as f64) as f32).to_vec());
    }
    let sparse = planiform_core::SparseMatrix { rows, columns: 300 };
    let dense = sparse.to_dense();
    for metric in [Metric::Euclidean, Metric::Cosine] {
        let pca = Pca::default().dims(3).metric(metric);
        let (found, truth) = (pca.fit_sparse(&sparse).unwrap(), pca.fit(dense.view()).unwrap());
        let expected = truth.transform(dense.view()).unwrap();
        for scores in [found.transform_sparse(&sparse), found.transform(dense.view()), truth.transform_sparse(&sparse)]
        {
            assert!((scores.unwrap() - &expected).abs().mean().unwrap() < 1e-3 * expected.abs().mean().unwrap());
        }
        assert!((found.variance_shares()[0] - truth.variance_shares()[0]).abs() < 1e-5);
        let on = |threads| Workers::default().threads(threads).run(|| pca.fit_sparse(&sparse).unwrap().loadings());
        assert_eq!(on(1).unwrap(), on(5).unwrap());
    }
}

#[test]
fn blocks_give_the_axes_of_the_whole() {
    use planiform_eigen::Scatter;
    // Far from the origin and sorted, so that no block is like the whole. The wide rows take the iteration.
    for (len, columns, metric) in
        [(900, 12, Metric::Euclidean), (900, 12, Metric::Cosine), (90, 1700, Metric::Euclidean)]
    {
        let mut draws = random::normals(random::stream(1, "blocks", 0));
        let offset = if metric.is_angular() { 3.0 } else { 1e9 };
        let rows = Array2::from_shape_fn((len, columns), |(row, column)| {
            let trend = if column == 0 { 200.0 * row as f64 / len as f64 } else { 0.0 };
            offset + trend + f64::from(draws.next().unwrap()) * 20.0 / (1 + column) as f64
        });
        let (pca, mut scatter) = (Pca::default().dims(3).metric(metric), Scatter::default());
        for block in rows.axis_chunks_iter(ndarray::Axis(0), 89) {
            scatter.merge(&Scatter::from_values(&pca.scatter(block).unwrap().to_values()).unwrap()).unwrap();
        }
        let (whole, summed) = (pca.fit(rows.view()).unwrap(), pca.fit_scatter(&scatter).unwrap());
        let (wanted, found) = (whole.transform(rows.view()).unwrap(), summed.transform(rows.view()).unwrap());
        let largest = wanted.fold(0.0_f32, |most, score| most.max(score.abs()));
        assert!(wanted.iter().zip(&found).all(|(a, b)| (a - b).abs() < 1e-4 * largest), "{columns}, {metric:?}");
        assert!(whole.variance_shares().iter().zip(summed.variance_shares()).all(|(a, b)| (a - b).abs() < 1e-5));
        assert!(whole.variances().iter().zip(summed.variances()).all(|(a, b)| (a / b - 1.0).abs() < 1e-4));
    }
    assert!(Scatter::from_values(&[1.0, 2.0, 1.0, 0.0]).is_err());
    assert!(Pca::default().fit_scatter(&Scatter::default()).is_err());
}
