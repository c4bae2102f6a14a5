//! Inputs that have broken other tools, through every method.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, ArrayView2, Axis, s};
use planiform::{
    Error, Init, Input, Job, Metric, Pacmap, Progress, Result, Search, Table, Trimap, Tsne, Umap, Watcher, Workers,
    simd_levels,
};
use planiform_core::random;

/// The settings that every method has.
#[derive(Clone)]
struct Shared {
    dims: usize,
    metric: Metric,
    init: Option<Init>,
    watcher: Watcher,
    job: Job,
}

impl Default for Shared {
    fn default() -> Self {
        Self { dims: 2, metric: Metric::Euclidean, init: None, watcher: Watcher::default(), job: Job::default() }
    }
}

type Fit = fn(Shared, Input<f64>) -> Result<Array2<f32>>;

macro_rules! method {
    ($settings:expr) => {
        |shared: Shared, input: Input<f64>| {
            let mut method = $settings.dims(shared.dims).metric(shared.metric).watcher(shared.watcher);
            method.init = shared.init.unwrap_or(method.init);
            shared.job.fit(&method, input).map(|map| map.layout)
        }
    };
}

const METHODS: &[(&str, Fit)] = &[
    ("t-SNE", method!(Tsne::default())),
    ("PaCMAP", method!(Pacmap::default())),
    ("LocalMAP", method!(Pacmap::default().local(true))),
    ("UMAP", method!(Umap::default())),
    ("TriMap", method!(Trimap::default())),
];

/// Each method's map of `rows`, which must be finite and of the right shape.
fn maps(shared: Shared, rows: &Array2<f64>) -> impl Iterator<Item = (&'static str, Array2<f32>)> {
    METHODS.iter().map(move |&(name, fit)| {
        let layout = fit(shared.clone(), rows.view().into()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(layout.dim() == (rows.nrows(), shared.dims) && layout.iter().all(|value| value.is_finite()), "{name}");
        (name, layout)
    })
}

fn assert_all_map(shared: Shared, rows: &Array2<f64>) {
    assert_eq!(maps(shared, rows).count(), METHODS.len());
}

fn assert_all_refuse(shared: Shared, rows: &Array2<f64>, words: &str) {
    for (name, fit) in METHODS {
        let message = fit(shared.clone(), rows.view().into()).expect_err(name).to_string();
        assert!(message.contains(words), "{name}: {message}");
    }
}

fn normal(rows: usize, columns: usize) -> Array2<f64> {
    let mut draws = random::normals(random::stream(6, "test", rows + columns));
    Array2::from_shape_simple_fn((rows, columns), || f64::from(draws.next().unwrap()))
}

/// Row i belongs to cluster i % `count`.
fn clusters(rows: usize, count: usize) -> Array2<f64> {
    normal(rows, 10) + Array2::from_shape_fn((rows, 10), |(row, column)| 15.0 * f64::from(row % count == column))
}

/// The share of points whose nearest point in the map is of their own cluster.
fn purity(layout: ArrayView2<f32>, count: usize) -> f64 {
    let nearest = planiform::knn::graph(layout, 1, &Search::default()).unwrap().to_rows().unwrap();
    nearest.ids().iter().enumerate().filter(|&(row, &other)| row % count == other as usize % count).count() as f64
        / layout.nrows() as f64
}

fn deviation(layout: ArrayView2<f32>) -> f32 {
    layout.var_axis(Axis(0), 0.0).sum().sqrt()
}

#[derive(Default)]
struct Counter {
    notes: AtomicUsize,
    reports: AtomicUsize,
    cancel_after: Option<usize>,
}

impl Progress for Counter {
    fn note(&self, _: &str) {
        self.notes.fetch_add(1, Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.cancel_after.is_some_and(|limit| self.reports.fetch_add(1, Ordering::Relaxed) >= limit)
    }
}

#[test]
fn equal_rows_and_degenerate_columns_give_finite_maps() {
    let mut constant_columns = normal(200, 6);
    constant_columns.slice_mut(s![.., 1..]).fill(3.0);
    for rows in [Array2::ones((91, 3)), Array2::zeros((5000, 40)), normal(200, 1), constant_columns] {
        for (dims, metric) in [(2, Metric::Euclidean), (3, Metric::Correlation)] {
            assert_all_map(Shared { dims, metric, ..Shared::default() }, &rows);
        }
    }
}

#[test]
fn copies_of_four_rows_make_four_tight_groups() {
    let distinct = normal(4, 10);
    let rows = Array2::from_shape_fn((200, 10), |(row, column)| distinct[(row % 4, column)]);
    for (name, layout) in maps(Shared::default(), &rows) {
        let widest = (0..4).map(|group| deviation(layout.slice(s![group..;4, ..]))).fold(0.0, f32::max);
        assert!(widest < 0.3 * deviation(layout.view()) && purity(layout.view(), 4) == 1.0, "{name}");
    }
    assert!((0.0..0.1).contains(&Tsne::default().fit(rows.view()).unwrap().loss));
}

#[test]
fn fifty_thousand_copies_of_one_row_leave_the_rest_their_clusters() {
    let mut rows = clusters(100_000, 5);
    rows.slice_mut(s![50_000.., ..]).fill(3.0);
    for (name, layout) in maps(Shared::default(), &rows) {
        assert!(purity(layout.slice(s![..50_000, ..]), 5) > 0.99, "{name}");
    }
}

#[test]
fn sparse_binary_rows_map_to_the_same_bytes_each_time_and_at_any_thread_count() {
    for rows in [normal(1000, 100).mapv(|value| f64::from(value > 2.326)), clusters(6000, 5)] {
        let before = rows.clone();
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            Workers::default().threads(threads).run(|| maps(Shared::default(), &rows).collect::<Vec<_>>()).unwrap()
        });
        assert!(one == two && one == seven && rows == before);
    }
}

#[test]
fn noise_gives_a_spread_map() {
    for (name, layout) in maps(Shared::default(), &normal(100, 10)) {
        let centred = &layout - &layout.mean_axis(Axis(0)).unwrap();
        let scatter = centred.t().dot(&centred);
        let determinant = scatter[(0, 0)] * scatter[(1, 1)] - scatter[(0, 1)].powi(2);
        assert!(deviation(layout.view()) > 0.5 && determinant > 0.1 * scatter.diag().sum().powi(2), "{name}");
    }
}

#[test]
fn tiny_inputs_shrink_the_defaults_and_say_so() {
    for (rows, columns) in [(1, 300), (2, 300), (3, 300), (4, 2), (8, 300), (20, 512), (68, 249)] {
        for (name, fit) in METHODS {
            let counter = Arc::new(Counter::default());
            let shared = Shared { watcher: Watcher::new(counter.clone()), ..Shared::default() };
            let layout = fit(shared, normal(rows, columns).view().into())
                .unwrap_or_else(|error| panic!("{name} {rows}: {error}"));
            assert!(layout.dim() == (rows, 2) && layout.iter().all(|value| value.abs() < 1e4), "{name} {rows}");
            assert!(rows == 1 || deviation(layout.view()) > 0.0, "{name} {rows}");
            assert!(rows > 8 || counter.notes.load(Ordering::Relaxed) > 0, "{name} {rows}");
        }
    }
    assert_all_refuse(Shared::default(), &Array2::zeros((0, 4)), "0 rows");
}

#[test]
fn many_dimensions_work_up_to_the_stated_limit() {
    for dims in [1, 3, 4, 10, 50] {
        for (name, layout) in maps(Shared { dims, ..Shared::default() }, &clusters(400, 4)) {
            assert!(purity(layout.view(), 4) > 0.9, "{name} {dims}");
        }
    }
    assert_all_map(Shared { dims: 50, ..Shared::default() }, &normal(100, 100));
    assert_all_refuse(Shared { dims: 101, ..Shared::default() }, &normal(100, 100), "100");
}

#[test]
fn units_and_offsets_do_not_change_the_map() {
    let rows = clusters(600, 4);
    let recall = |layout: &Array2<f32>| {
        let [input, map] = [
            planiform::knn::graph(rows.view(), 10, &Search::default()),
            planiform::knn::graph(layout.view(), 10, &Search::default()),
        ]
        .map(|graph| graph.unwrap().to_rows().unwrap());
        (0..600).map(|row| map.row(row).0.iter().filter(|id| input.row(row).0.contains(id)).count()).sum::<usize>()
            as f64
            / 6000.0
    };
    let usual: Vec<f64> = maps(Shared::default(), &rows).map(|(_, layout)| recall(&layout)).collect();
    for changed in [&rows * 1e-20, &rows * 1e20, &rows * 1e-200, &rows + 1e6] {
        for ((name, layout), usual) in maps(Shared::default(), &changed).zip(&usual) {
            assert!((recall(&layout) - usual).abs() < 0.02 && purity(layout.view(), 4) == 1.0, "{name}");
        }
    }
}

#[test]
fn far_outliers_leave_the_rest_their_structure() {
    let mut rows = clusters(6000, 6);
    rows.slice_mut(s![5994.., ..]).assign(&(normal(6, 10) * 1e7));
    for (name, layout) in maps(Shared::default(), &rows) {
        let rest = layout.slice(s![..5994, ..]);
        assert!(purity(rest, 6) > 0.99 && deviation(layout.view()) < 2.0 * deviation(rest), "{name}");
    }
}

#[test]
fn no_piece_of_a_broken_graph_is_flung_away() {
    let mut rows = clusters(1600, 8);
    rows.slice_mut(s![..;8, ..]).fill(-20.0);
    for (name, layout) in maps(Shared::default(), &rows) {
        let middle = layout.mean_axis(Axis(0)).unwrap();
        let distance =
            |piece: usize| (layout.slice(s![piece..;8, ..]).mean_axis(Axis(0)).unwrap() - &middle).pow2().sum().sqrt();
        let mut distances: Vec<f32> = (0..8).map(distance).collect();
        distances.sort_by(f32::total_cmp);
        assert!(distances[7] < 4.0 * distances[4] && purity(layout.view(), 8) > 0.99, "{name} {distances:?}");
    }
}

#[test]
fn bad_numbers_and_bad_starts_are_named() {
    let mut rows = normal(50, 4);
    let start = |layout| Shared { init: Some(Init::Given(layout)), ..Shared::default() };
    assert_all_refuse(start(Array2::zeros((49, 2))), &rows, "(49, 2) and the map is (50, 2)");
    assert_all_refuse(start(Array2::from_elem((50, 2), f32::INFINITY)), &rows, "inf at row 1, column 1");
    assert_all_map(start(normal(50, 2).mapv(|value| value as f32 * 1e30)), &rows);
    rows[(20, 3)] = f64::NAN;
    assert_all_refuse(Shared::default(), &rows, "NaN at row 21, column 4");
}

#[test]
fn every_metric_and_every_level_parts_the_clusters_even_with_a_zero_row() {
    let mut rows = clusters(800, 4);
    rows.row_mut(799).fill(0.0);
    let metrics = [Metric::Cosine, Metric::Correlation, Metric::Manhattan, Metric::Euclidean];
    for (index, metric) in metrics.into_iter().enumerate() {
        let (level_name, level) = simd_levels()[index % simd_levels().len()];
        let check = || {
            maps(Shared { metric, ..Shared::default() }, &rows)
                .for_each(|(name, layout)| assert!(purity(layout.view(), 4) > 0.99, "{name} {metric:?} {level_name}"))
        };
        Workers::default().level(level).run(check).unwrap();
    }
}

#[test]
fn distances_a_given_graph_and_a_pca_each_replace_the_plain_search() {
    let rows = clusters(500, 5);
    let distances = Array2::from_shape_fn((500, 500), |(a, b)| (&rows.row(a) - &rows.row(b)).pow2().sum().sqrt());
    let lists = planiform::knn::graph(rows.view(), 70, &Search::default()).unwrap().to_rows().unwrap();
    // Every list gets a hole, and some are shorter than the rest.
    let hole = |at: usize| at % 70 == 3 || ((at / 70).is_multiple_of(9) && at % 70 > 4);
    let ids: Vec<i64> =
        lists.ids().iter().enumerate().map(|(at, &id)| if hole(at) { -1 } else { i64::from(id) }).collect();
    let graph = planiform::knn::from_lists(lists.offsets(), &ids, lists.values()).unwrap();
    for (name, fit) in METHODS {
        for (job, input) in [
            (Job::default(), Table::Distances(distances.view()).into()),
            (Job::default(), Input::from(rows.view()).with_graph(graph.clone()).unwrap()),
            (Job::default().pca(6), rows.view().into()),
        ] {
            assert!(purity(fit(Shared { job, ..Shared::default() }, input).unwrap().view(), 5) > 0.99, "{name}");
        }
    }
    assert!(
        Input::from(rows.slice(s![..499, ..]))
            .with_graph(graph)
            .unwrap_err()
            .to_string()
            .contains("500 rows and the input has 499")
    );
}

#[test]
fn a_job_larger_than_memory_is_refused_with_its_estimate() {
    let shared = Shared { job: Job::default().max_memory(25_000_000), ..Shared::default() };
    assert_all_refuse(shared, &normal(20_000, 4), "MB of memory and the limit is 25 MB");
    // Rows times neighbours is far above 2^32.
    let message = Job::default()
        .fit(&Tsne::default().perplexity(900_000.0), Array2::<f32>::zeros((3_000_000, 1)).view())
        .unwrap_err();
    assert!(message.to_string().contains("lower perplexity"));
}

#[test]
fn a_run_can_be_cancelled_in_the_search_and_in_the_layout() {
    for limit in [0, 100] {
        for (name, fit) in METHODS {
            let watcher = Watcher::new(Arc::new(Counter { cancel_after: Some(limit), ..Counter::default() }));
            assert_eq!(
                fit(Shared { watcher, ..Shared::default() }, clusters(900, 3).view().into()),
                Err(Error::Cancelled),
                "{name}"
            );
        }
    }
}

#[test]
fn a_graph_alone_serves_the_methods_that_need_only_neighbours() {
    let graph = planiform::knn::graph(clusters(500, 5).view(), 70, &Search::default()).unwrap();
    for layout in [Tsne::default().fit(graph.clone()), Umap::default().fit(graph.clone())] {
        assert!(purity(layout.unwrap().layout.view(), 5) > 0.99);
    }
    for refusal in [Pacmap::default().fit(graph.clone()), Trimap::default().fit(graph)] {
        assert!(refusal.unwrap_err().to_string().contains("give the rows or their distances"));
    }
}

#[test]
fn every_start_serves_every_method() {
    for init in [Init::Pca, Init::Spectral, Init::Random] {
        for (name, layout) in maps(Shared { init: Some(init.clone()), ..Shared::default() }, &clusters(700, 4)) {
            assert!(purity(layout.view(), 4) > 0.99, "{name} {init:?}");
        }
        for rows in [normal(2, 3), normal(5, 3), Array2::ones((40, 3))] {
            assert_all_map(Shared { init: Some(init.clone()), dims: 3, ..Shared::default() }, &rows);
        }
    }
}
