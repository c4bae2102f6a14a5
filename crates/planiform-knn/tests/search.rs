//! Every search against brute force in double precision.

use std::sync::{Arc, Mutex};

use ndarray::{Array2, ArrayView1, s};
use planiform_core::{Error, Progress, SparseRows, Watcher, Workers, random, simd};
use planiform_knn::{Algorithm, Locator, MIN_RECALL, Metric, Nearby, Search, from_distances, from_lists, graph};
use proptest::prelude::*;

const METRICS: [Metric; 4] = [Metric::Euclidean, Metric::Cosine, Metric::Correlation, Metric::Manhattan];

fn normal(rows: usize, columns: usize) -> Array2<f32> {
    let mut draws = random::normals(random::stream(5, "test", rows + columns));
    Array2::from_shape_simple_fn((rows, columns), || draws.next().unwrap())
}

/// Points near a curved surface of four dimensions.
fn surface(rows: usize, columns: usize) -> Array2<f32> {
    normal(rows, 4).dot(&normal(4, columns)).mapv(|value| (0.5 * value).sin()) + normal(rows, columns) * 0.01
}

fn distance(metric: Metric, a: ArrayView1<f32>, b: ArrayView1<f32>) -> f64 {
    let centre = |row: ArrayView1<f32>| {
        if metric == Metric::Correlation {
            row.iter().map(|&x| f64::from(x)).sum::<f64>() / row.len() as f64
        } else {
            0.0
        }
    };
    let centres = (centre(a), centre(b));
    let sum = |term: fn(f64, f64) -> f64| {
        a.iter().zip(b).map(|(&a, &b)| term(f64::from(a) - centres.0, f64::from(b) - centres.1)).sum::<f64>()
    };
    match metric {
        Metric::Euclidean => sum(|a, b| (a - b) * (a - b)).sqrt(),
        Metric::Manhattan => sum(|a, b| (a - b).abs()),
        _ => match (sum(|a, _| a * a), sum(|_, b| b * b)) {
            (0.0, 0.0) => 0.0,
            (0.0, _) | (_, 0.0) => 1.0,
            (left, right) => 1.0 - sum(|a, b| a * b) / (left * right).sqrt(),
        },
    }
}

fn brute_force(rows: &Array2<f32>, metric: Metric, row: usize, k: usize) -> Vec<(f64, u32)> {
    let others = (0..rows.nrows()).filter(|&other| other != row);
    let mut all: Vec<(f64, u32)> =
        others.map(|other| (distance(metric, rows.row(row), rows.row(other)), other as u32)).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all[..k].to_vec()
}

fn lists(rows: &Array2<f32>, k: usize, metric: Metric, algorithm: Algorithm) -> SparseRows {
    graph(rows.view(), k, &Search::default().metric(metric).algorithm(algorithm)).unwrap().to_rows().unwrap()
}

/// The recall over some rows. It also checks that each list is sorted, holds true distances, and repeats no row.
fn recall(rows: &Array2<f32>, metric: Metric, found: &SparseRows) -> f64 {
    let queries = (0..rows.nrows()).step_by(rows.nrows().div_ceil(150));
    let share = |row: usize| {
        let (ids, distances) = found.row(row);
        let mut distinct = [ids, &[row as u32]].concat();
        distinct.sort_unstable();
        distinct.dedup();
        assert!(distances.is_sorted() && distinct.len() == ids.len() + 1);
        let farthest = brute_force(rows, metric, row, ids.len()).last().unwrap().0;
        let is_true = |(&id, &stated): (&u32, &f32)| {
            let truth = distance(metric, rows.row(row), rows.row(id as usize));
            assert!((f64::from(stated) - truth).abs() <= 1e-3 * truth + 1e-6, "{stated} for {truth}");
            truth <= farthest * (1.0 + 1e-4) + 1e-7
        };
        ids.iter().zip(distances).filter(|&entry| is_true(entry)).count() as f64 / ids.len() as f64
    };
    queries.clone().map(share).sum::<f64>() / queries.len() as f64
}

#[derive(Default)]
struct Log {
    details: Mutex<String>,
    cancels: bool,
}

impl Progress for Log {
    fn detail(&self, message: &str) {
        self.details.lock().unwrap().push_str(message);
    }

    fn is_cancelled(&self) -> bool {
        self.cancels
    }
}

#[test]
fn the_exact_searches_equal_brute_force_under_every_metric() {
    for (algorithm, columns) in
        [(Algorithm::KdTree, 3), (Algorithm::KdTree, 6), (Algorithm::Exact, 3), (Algorithm::Exact, 40)]
    {
        let rows = normal(1500, columns);
        for (metric, k) in METRICS.into_iter().zip([90, 1, 15, 300]) {
            assert_eq!(
                recall(&rows, metric, &lists(&rows, k, metric, algorithm)),
                1.0,
                "{algorithm:?} {columns} {metric:?}"
            );
        }
    }
}

#[test]
fn the_approximate_search_reaches_its_recall_on_easy_and_hard_data() {
    let mut far_and_tight = surface(6000, 64) * 0.01;
    far_and_tight.slice_mut(s![..3000, ..]).mapv_inplace(|value| value + 50.0);
    let sparse = normal(5000, 100).mapv(|value| f32::from(value > 1.5));
    for (name, rows) in [
        ("narrow", surface(12_000, 10)),
        ("wide", surface(8000, 150)),
        ("noise", normal(5000, 70)),
        ("far and tight", far_and_tight),
        ("sparse", sparse),
    ] {
        for (metric, k) in [(Metric::Euclidean, 30), (Metric::Cosine, 5), (Metric::Manhattan, 90)] {
            let found = recall(&rows, metric, &lists(&rows, k, metric, Algorithm::Approximate));
            assert!(found >= MIN_RECALL, "{name} {metric:?}: {found}");
        }
    }
}

#[test]
fn every_level_finds_the_neighbours() {
    let rows = surface(6000, 41);
    for (name, level) in simd::levels() {
        for (algorithm, least) in [(Algorithm::Exact, 1.0), (Algorithm::Approximate, MIN_RECALL)] {
            let found = Workers::default().level(level).run(|| lists(&rows, 20, Metric::Euclidean, algorithm)).unwrap();
            assert!(recall(&rows, Metric::Euclidean, &found) >= least, "{name} {algorithm:?}");
        }
    }
}

#[test]
fn the_graph_has_the_same_bytes_at_any_thread_count() {
    for (rows, algorithm) in [
        (surface(9000, 50), Algorithm::Auto),
        (normal(4500, 64), Algorithm::Auto),
        (normal(3000, 3), Algorithm::KdTree),
    ] {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            Workers::default().threads(threads).run(|| lists(&rows, 25, Metric::Euclidean, algorithm)).unwrap()
        });
        assert!(one == two && one == seven);
    }
}

#[test]
fn auto_reports_its_choice_and_large_input_keeps_its_recall() {
    for (rows, k, choice) in
        [(normal(45_000, 2), 2, "kd-tree"), (normal(900, 30), 9, "exact"), (surface(160_000, 5), 9, "approximate")]
    {
        let log = Arc::new(Log::default());
        let found = graph(rows.view(), k, &Search::default().watcher(Watcher::new(log.clone()))).unwrap();
        assert!(log.details.lock().unwrap().contains(choice));
        assert!(recall(&rows, Metric::Euclidean, &found.to_rows().unwrap()) >= MIN_RECALL);
    }
}

#[test]
fn units_and_offsets_change_no_neighbour() {
    let rows = normal(700, 12).mapv(f64::from);
    let ids = |rows: Array2<f64>| graph(rows.view(), 10, &Search::default()).unwrap().to_rows().unwrap().ids().to_vec();
    for changed in [&rows * 1e-20, &rows * 1e20, &rows + 1e6] {
        assert_eq!(ids(changed), ids(rows.clone()));
    }
}

#[test]
fn a_row_with_no_direction_is_at_1_from_all_but_its_like() {
    let mut rows = normal(50, 8);
    rows.slice_mut(s![..2, ..]).fill(0.0);
    for metric in [Metric::Cosine, Metric::Correlation] {
        let found = lists(&rows, 5, metric, Algorithm::Auto);
        let (ids, distances) = found.row(0);
        assert_eq!((ids[0], distances[0]), (1, 0.0));
        assert!(distances[1..].iter().all(|distance| (distance - 1.0).abs() < 1e-6));
    }
}

#[test]
fn a_distance_matrix_gives_the_graph_of_its_rows() {
    let rows = normal(300, 5);
    let mut distances =
        Array2::from_shape_fn((300, 300), |(a, b)| distance(Metric::Euclidean, rows.row(a), rows.row(b)));
    let found = from_distances(distances.view(), 12).unwrap().to_rows().unwrap();
    assert_eq!(found.ids(), lists(&rows, 12, Metric::Euclidean, Algorithm::Exact).ids());
    assert_eq!(recall(&rows, Metric::Euclidean, &found), 1.0);
    distances[(4, 9)] = -2.0;
    assert!(from_distances(distances.view(), 12).unwrap_err().to_string().contains("-2 at row 5, column 10"));
    assert!(from_distances(rows.view(), 2).unwrap_err().to_string().contains("square"));
}

#[test]
fn given_lists_are_cleaned_or_refused_by_row() {
    let found =
        from_lists(&[0, 4, 5, 8], &[2, -1, 0, 1, 0, 0, 1, 0], &[5.0, f32::INFINITY, 0.0, 3.0, 3.0, 5.0, 4.0, 5.0])
            .unwrap();
    let found = found.to_rows().unwrap();
    assert_eq!(
        (found.offsets(), found.ids(), found.values()),
        (&[0, 2, 3, 5][..], &[1, 2, 0, 1, 0][..], &[3.0, 5.0, 3.0, 4.0, 5.0][..])
    );
    let refusal =
        |ids: [i64; 2], distances: [f32; 2]| from_lists(&[0, 1, 2], &ids, &distances).unwrap_err().to_string();
    for message in [
        refusal([1, 1], [1.0; 2]),
        refusal([1, 2], [1.0; 2]),
        refusal([1, 0], [1.0, f32::NAN]),
        refusal([1, 0], [1.0, -1.0]),
    ] {
        assert!(message.contains("row 2"), "{message}");
    }
}

#[test]
fn impossible_requests_and_cancelling_end_in_errors() {
    let rows = normal(10, 9);
    for (k, algorithm, words) in [
        (0, Algorithm::Auto, "between 1 and 9"),
        (10, Algorithm::Auto, "between 1 and 9"),
        (3, Algorithm::KdTree, "up to 6 columns"),
    ] {
        assert!(
            graph(rows.view(), k, &Search::default().algorithm(algorithm)).unwrap_err().to_string().contains(words)
        );
    }
    let watcher = Watcher::new(Arc::new(Log { cancels: true, ..Log::default() }));
    assert_eq!(graph(rows.view(), 3, &Search::default().watcher(watcher)).unwrap_err(), Error::Cancelled);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Small whole numbers give many ties and many equal rows.
    #[test]
    fn ties_break_by_row_number(len in 2usize..900, columns in 1usize..12, share in 0.0..1.0f64, levels in 0.2f32..3.0) {
        let rows = normal(len, columns).mapv(|value| (value * levels).round());
        let k = 1 + (share.powi(3) * (len - 1) as f64) as usize;
        for algorithm in [Algorithm::Exact, Algorithm::KdTree].into_iter().take(if columns <= 6 { 2 } else { 1 }) {
            let found = lists(&rows, k, Metric::Euclidean, algorithm);
            for row in (0..len).step_by(17) {
                let truth: Vec<u32> = brute_force(&rows, Metric::Euclidean, row, k).into_iter().map(|entry| entry.1).collect();
                prop_assert_eq!(found.row(row).0, &truth[..], "{:?}", algorithm);
            }
        }
        prop_assert!(recall(&rows, Metric::Euclidean, &lists(&rows, k, Metric::Euclidean, Algorithm::Approximate)) >= 0.95);
    }
}

#[test]
fn a_locator_finds_the_neighbours_of_other_rows_whatever_their_batch() {
    for (len, columns) in [(40, 3), (6000, 12), (6000, 40)] {
        let mut all = surface(len + 100, columns);
        all.row_mut(len + 1).fill(0.0);
        let (rows, others) = all.view().split_at(ndarray::Axis(0), len);
        for metric in METRICS {
            let locator = Locator::new(rows, 10, &Search::default().metric(metric)).unwrap();
            let Nearby { lists, unit } = locator.nearest(others, &Watcher::default()).unwrap();
            let mut found = 0;
            for (query, other) in others.outer_iter().enumerate() {
                let mut truth: Vec<f64> = rows.outer_iter().map(|row| distance(metric, other, row)).collect();
                for (&id, &given) in lists.row(query).0.iter().zip(lists.row(query).1) {
                    let wanted = truth[id as usize];
                    assert!((f64::from(given) * unit - wanted).abs() < 1e-5 * (1.0 + wanted), "{metric:?}");
                }
                let tenth = *truth.select_nth_unstable_by(9, f64::total_cmp).1;
                found += lists.row(query).1.iter().filter(|&&given| f64::from(given) * unit < tenth + 1e-5).count();
            }
            assert!(found as f64 >= MIN_RECALL * 1000.0, "{metric:?}, {len} x {columns}: {found}");
            let alone = locator.nearest(others.slice(s![7..8, ..]), &Watcher::default()).unwrap();
            assert_eq!(alone.lists.row(0), lists.row(7));
        }
    }
}

#[test]
fn a_locator_gives_each_of_its_own_rows_the_first_that_equals_it() {
    let distinct = normal(5000, 40);
    let first = |row: usize| if row % 3 == 2 { row % 300 / 3 * 3 } else { row };
    let rows = Array2::from_shape_fn(distinct.dim(), |(row, column)| distinct[(first(row), column)]);
    let locator = Locator::new(rows.view(), 4, &Search::default()).unwrap();
    let lists = locator.nearest(rows.view(), &Watcher::default()).unwrap().lists;
    assert!((0..5000).all(|row| (lists.row(row).0[0] as usize, lists.row(row).1[0]) == (first(row), 0.0)));
    let far = locator.nearest(Array2::from_elem((1, 40), 1e300).view(), &Watcher::default()).unwrap();
    assert!(far.lists.values().iter().all(|distance| distance.is_finite()));
}

#[test]
fn signs_keep_the_neighbours_of_wide_rows_at_every_level_and_thread_count() {
    let mut rows = normal(4500, 48).dot(&normal(48, 333));
    rows.slice_mut(s![..3, ..]).fill(0.0);
    let search = |workers: Workers| {
        let log = Arc::new(Log::default());
        let search = Search::default().watcher(Watcher::new(log.clone()));
        let found = workers.run(|| graph(rows.view(), 6, &search).unwrap().to_rows().unwrap()).unwrap();
        let details = log.details.lock().unwrap().clone();
        assert!(details.contains("signs rule out") && !details.contains("too low"), "{details}");
        found
    };
    let found = search(Workers::default().threads(1));
    assert!(recall(&rows, Metric::Euclidean, &found) >= 0.99);
    assert!(found == search(Workers::default().threads(5)));
    for (name, level) in simd::levels() {
        let ids = search(Workers::default().level(level)).ids().to_vec();
        let alike = ids.iter().zip(found.ids()).filter(|(one, other)| one == other).count();
        assert!(alike > ids.len() * 98 / 100, "{name}: {alike}");
    }
}
