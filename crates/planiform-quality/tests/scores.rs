//! The scores against their definitions, worked out the slow way, and against scikit-learn.

use ndarray::{Array2, ArrayView2, s};
use planiform_core::{Metric, Table, Workers, random, simd};
use planiform_quality::{Nearest, Scorer, Scores};

fn normal(rows: usize, columns: usize) -> Array2<f32> {
    let values = random::normals(random::stream(1, "test", columns)).take(rows * columns).collect();
    Array2::from_shape_vec((rows, columns), values).unwrap()
}

fn distances(rows: ArrayView2<f32>) -> Array2<f64> {
    let between = |(a, b)| (&rows.row(a) - &rows.row(b)).mapv(|gap| f64::from(gap).powi(2)).sum().sqrt();
    Array2::from_shape_fn((rows.nrows(), rows.nrows()), between)
}

/// The other rows, nearest first.
fn orders(distances: &Array2<f64>) -> Vec<Vec<usize>> {
    let order = |row: usize| {
        let mut others: Vec<usize> = (0..distances.nrows()).filter(|&other| other != row).collect();
        others.sort_by(|&a, &b| distances[[row, a]].total_cmp(&distances[[row, b]]));
        others
    };
    (0..distances.nrows()).map(order).collect()
}

fn score(rows: &Array2<f32>, map: ArrayView2<f32>, classes: Option<&[u32]>) -> Scores {
    Scorer::default().scores(Table::Rows(rows.view()), &[map], classes).unwrap()[0]
}

fn assert_near(found: f64, wanted: f64, slack: f64) {
    assert!((found - wanted).abs() <= slack, "{found} is not {wanted}");
}

#[test]
fn scores_match_their_definitions() {
    let rows = normal(300, 6);
    let map = rows.slice(s![.., ..2]);
    let (far, near) = (distances(rows.view()), distances(map));
    let (truth, shown) = (orders(&far), orders(&near));
    let ranks = |of: &[Vec<usize>], within: &[Vec<usize>]| -> Vec<usize> {
        let rank = |row: usize, at: usize| 1 + within[row].iter().position(|&other| other == of[row][at]).unwrap();
        (0..3000).map(|at| rank(at / 10, at % 10)).collect()
    };
    let venna = |ranks: &[usize]| {
        1.0 - 2.0 / (300.0 * 10.0 * 569.0) * ranks.iter().map(|rank| rank.saturating_sub(10)).sum::<usize>() as f64
    };
    let (in_input, in_map) = (ranks(&shown, &truth), ranks(&truth, &shown));
    let recalls: Vec<f32> =
        in_input.chunks(10).map(|ranks| ranks.iter().filter(|&&rank| rank <= 10).count() as f32 / 10.0).collect();
    let triplets = (0..300).flat_map(|i| (0..300).flat_map(move |j| (0..j).map(move |k| (i, j, k))));
    let triplets = triplets.filter(|&(i, j, k)| i != j && i != k);
    let kept = triplets.filter(|&(i, j, k)| (far[[i, j]] < far[[i, k]]) == (near[[i, j]] < near[[i, k]])).count();

    let scorer = Scorer::default();
    for scores in [score(&rows, map, None), scorer.scores(Table::Distances(far.view()), &[map], None).unwrap()[0]] {
        assert_near(scores.recall, recalls.iter().sum::<f32>() as f64 / 300.0, 1e-5);
        assert_near(scores.trustworthiness, venna(&in_input), 1e-5);
        assert_near(scores.continuity, venna(&in_map), 1e-5);
        assert_near(scores.triplet_accuracy, kept as f64 / (300.0 * 299.0 * 149.0), 1e-5);
    }
    let nearest = Nearest::new(&planiform_knn::graph(rows.view(), 15, &Default::default()).unwrap(), 10);
    assert_eq!(scorer.point_recalls(Some(Table::Rows(rows.view())), &nearest, map).unwrap(), recalls);
    let whole = scorer.clone().sample(300);
    for glance in [whole.glance(Table::Rows(rows.view()), map).unwrap(), whole.glance_by(&nearest, map).unwrap()] {
        assert_near(glance.recall, score(&rows, map, None).recall, 1e-6);
        assert_eq!(glance.recall_error, 0.0);
    }
}

/// The figures are those of scikit-learn 1.9's `trustworthiness` and `KNeighborsClassifier`, and of SciPy's
/// `spearmanr` over all pairs.
#[test]
fn scores_match_scikit_learn() {
    let rows = Array2::from_shape_fn((400, 5), |(row, column)| (((row * 5 + column) as f64).powi(2)).sin() as f32);
    let classes: Vec<u32> = rows.rows().into_iter().map(|row| (2.0 + row[0] + row[2]) as u32).collect();
    let scores = score(&rows, rows.slice(s![.., ..2]), Some(&classes));
    assert_near(scores.trustworthiness, 0.85123, 1e-4);
    assert_near(scores.continuity, 0.9437, 1e-4);
    assert_near(scores.vote_accuracy.unwrap(), 0.525, 1e-9);
    assert_near(scores.distance_correlation, 0.62998, 0.01);
}

#[test]
fn centres_that_swap_places_are_noticed() {
    let classes: Vec<u32> = (0..90).map(|row| row % 3).collect();
    let line = |places: [f32; 3]| Array2::from_shape_fn((90, 1), |(row, _)| places[row % 3] + row as f32 * 1e-3);
    let accuracy = |places| score(&line([0.0, 1.0, 5.0]), line(places).view(), Some(&classes)).centroid_accuracy;
    assert_eq!(accuracy([0.0, 2.0, 9.0]), Some(1.0));
    // Only the third centre still has the second as its nearer.
    assert_near(accuracy([0.0, 4.0, 5.0]).unwrap(), 2.0 / 3.0, 1e-9);
}

#[test]
fn copies_cost_nothing_and_a_collapsed_map_is_chance() {
    let copies = Array2::from_shape_fn((200, 3), |(row, column)| (row % 4 * (column + 1)) as f32);
    let map = &copies.slice(s![.., ..2]) + &(normal(200, 2) * 0.01);
    assert_eq!(score(&copies, map.view(), None).recall, 1.0);
    let scores = score(&normal(200, 3), Array2::zeros((200, 2)).view(), None);
    assert_eq!((scores.triplet_accuracy, scores.distance_correlation), (0.5, 0.0));
    assert!(scores.recall < 0.1);
}

#[test]
fn cosine_ignores_length() {
    let angle = |row: usize| (row as f32).powf(1.1) * 0.01;
    let circle = Array2::from_shape_fn((100, 2), |(row, axis)| [angle(row).cos(), angle(row).sin()][axis]);
    let rows = Array2::from_shape_fn((100, 2), |(row, axis)| circle[[row, axis]] * (1 + row % 7) as f32);
    let scores = Scorer::default().metric(Metric::Cosine).scores(Table::Rows(rows.view()), &[circle.view()], None);
    assert_eq!(scores.unwrap()[0].recall, 1.0);
}

#[test]
fn neither_threads_nor_instructions_nor_units_matter() {
    let rows = normal(1500, 20);
    let run = |workers: Workers| workers.run(|| score(&rows, rows.slice(s![.., ..3]), None)).unwrap();
    let scores = run(Workers::default().threads(1));
    assert_eq!(run(Workers::default().threads(7)), scores);
    for (_, level) in simd::levels() {
        assert_near(run(Workers::default().level(level)).trustworthiness, scores.trustworthiness, 1e-5);
    }
    for moved in [rows.mapv(|value| f64::from(value) * 1e-30), rows.mapv(|value| f64::from(value) + 1e6)] {
        let found = Scorer::default().scores(Table::Rows(moved.view()), &[rows.slice(s![.., ..3])], None).unwrap();
        assert_near(found[0].recall, scores.recall, 1e-3);
    }
}

#[test]
fn what_cannot_be_scored_is_named() {
    let rows = normal(9, 3);
    let message = |scorer: Scorer, map: ArrayView2<f32>| {
        scorer.scores(Table::Rows(rows.view()), &[map], None).unwrap_err().to_string()
    };
    assert!(message(Scorer::default(), normal(8, 2).view()).contains("map has 8 rows and the input has 9"));
    assert!(message(Scorer::default().neighbours(5), rows.view()).contains("between 1 and 4"));
    assert_eq!(score(&normal(3, 2), normal(3, 2).view(), None).trustworthiness, 1.0);
}
