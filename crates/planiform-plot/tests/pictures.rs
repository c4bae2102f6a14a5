//! Pictures are decoded again, and judged by their pixels.

use std::io::Cursor;

use ndarray::{Array2, ArrayView2, array};
use planiform_core::{Grid, Lattice};
use planiform_plot::{Error, Figure, Format, Labels, Marks, Paint, Panel, Texts, grid_png, planes_png};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The places of the pixels that `wanted` accepts.
fn find(png: &[u8], wanted: impl Fn([u8; 3]) -> bool) -> Vec<(usize, usize)> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    let pixels = bytes.as_chunks().0.iter().enumerate();
    pixels.filter(|(_, pixel)| wanted(**pixel)).map(|(at, _)| (at % width, at / width)).collect()
}

fn is_blue([red, _, blue]: [u8; 3]) -> bool {
    blue > red.saturating_add(60)
}

fn is_orange([red, green, blue]: [u8; 3]) -> bool {
    is_blue([blue, green, red])
}

fn filled_square(rows: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, 2), |(row, axis)| (row as f64 * [0.754_877_666, 0.569_840_291][axis]).fract() as f32)
}

fn scatter_png(points: ArrayView2<f32>, labels: Option<Labels>) -> Result<Vec<u8>, Error> {
    Ok(Figure { labels, ..Figure::of(points.view()) }.render(Format::Png)?.bytes)
}

fn draw(points: &Array2<f32>, values: &Texts) -> Vec<u8> {
    scatter_png(points.view(), Some(Labels { title: "class", values })).unwrap()
}

#[test]
fn axes_are_equal_and_point_right_and_up() {
    let png = scatter_png(array![[0.0, 0.0], [4.0, 2.0]].view(), None).unwrap();
    let ink = find(&png, is_blue);
    let (top_right, bottom_left) = (ink[0], ink[ink.iter().position(|&(x, _)| x < 800).unwrap()]);
    assert_eq!((top_right.0 - bottom_left.0, bottom_left.1 - top_right.1), (1500, 750));
}

#[test]
fn the_last_class_in_the_file_does_not_cover_the_first() {
    let square = filled_square(5000);
    let twice = ndarray::concatenate![ndarray::Axis(0), square, square];
    let png = draw(&twice, &[["a"; 5000], ["b"; 5000]].concat().iter().collect());
    let ratio = find(&png, is_blue).len() as f64 / find(&png, is_orange).len() as f64;
    assert!((0.7..1.4).contains(&ratio), "{ratio}");
}

#[test]
fn a_rare_class_shows_in_a_crowd() {
    let mut points = Array2::zeros((50_000, 2));
    points[[1, 0]] = 1.0;
    let mut values = vec!["common".to_owned(); 50_000];
    values[0] = "rare".into();
    assert!(find(&draw(&points, &values.iter().collect()), is_orange).iter().filter(|&&(x, _)| x < 100).count() >= 12);
}

#[test]
fn bytes_do_not_depend_on_the_threads() {
    let values: Texts = (0..3000).map(|row| (row % 7).to_string()).collect();
    let with = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| draw(&filled_square(3000), &values))
    };
    assert!(with(1) == with(7));
}

#[test]
fn bad_maps_are_named() {
    let message = |points: Array2<f32>, labels| scatter_png(points.view(), labels).unwrap_err().to_string();
    assert!(message(array![[0.0, 0.0], [f32::NAN, 0.0]], None).starts_with("row 2, column 1"));
    assert!(message(Array2::zeros((0, 2)), None).contains("0 rows"));
    assert!(
        message(array![[0.0]], Some(Labels { title: "", values: &Texts::default() })).contains("0 labels for 1 points")
    );
}

fn svg(figure: &Figure) -> String {
    String::from_utf8(figure.render(Format::Svg).unwrap().bytes).unwrap()
}

#[test]
fn an_svg_has_a_circle_for_each_point_until_there_are_too_many() {
    assert_eq!(svg(&Figure::of(filled_square(700).view())).matches("<circle").count(), 700);
    let crowd = Figure::of(filled_square(60_000).view()).render(Format::Svg).unwrap();
    assert!(crowd.notes[0].contains("60,000 points"), "{:?}", crowd.notes);
    let crowd = String::from_utf8(crowd.bytes).unwrap();
    assert_eq!((crowd.matches("<circle").count(), crowd.matches("<image").count()), (0, 1));
}

#[test]
fn every_panel_has_its_title_and_caption() {
    let points = filled_square(50);
    let panel =
        |index| Panel { title: format!("map {index}"), caption: vec!["1 s".into()], ..Panel::of(points.view()) };
    let text = svg(&Figure { panels: (0..5).map(panel).collect(), ..Figure::default() });
    assert_eq!([">map ", ">1 s<", "<circle"].map(|part| text.matches(part).count()), [5, 5, 250]);
    assert!(Figure::default().render(Format::Png).unwrap_err().to_string().contains("0 maps"));
}

#[test]
fn words_that_find_no_room_are_counted() {
    let (points, values): (_, Texts) = (Array2::zeros((150, 2)), (0..150).map(|row| format!("word {row}")).collect());
    let figure = Figure { ids: Some(Labels { title: "word", values: &values }), ..Figure::of(points.view()) };
    let shown = svg(&figure).matches("<text").count();
    let notes = figure.render(Format::Png).unwrap().notes;
    assert!(shown > 8 && notes[0].starts_with(&format!("{} of 150 words", 150 - shown)), "{shown} {notes:?}");
}

#[test]
fn a_vocabulary_is_named_all_over_or_where_it_has_labels() {
    // The first 500 words lie in one corner.
    let mut points = filled_square(3000);
    points.slice_mut(ndarray::s![..500, ..]).mapv_inplace(|place| place / 50.0);
    let values: Texts = (0..3000).map(|row| format!("w{row}")).collect();
    let figure = Figure { ids: Some(Labels { title: "word", values: &values }), ..Figure::of(points.view()) };
    let named = |figure: &Figure| {
        let text = svg(figure);
        Vec::from_iter((0..3000).filter(|row| text.contains(&format!(">w{row}<"))))
    };
    let rows = named(&figure);
    assert!(rows.len() > 140 && rows[0] == 0 && rows[1] >= 500, "{rows:?}");
    let themes: Texts = (0..3000).map(|row| if row % 1000 == 999 { "pet" } else { "" }.to_owned()).collect();
    assert_eq!(named(&Figure { labels: Some(Labels { title: "", values: &themes }), ..figure }), [999, 1999, 2999]);
}

#[test]
fn a_few_counts_get_a_bar_on_request() {
    let (points, counts, words) =
        (filled_square(3), ["0", "3", ""].iter().collect::<Texts>(), ["a", "3", ""].iter().collect::<Texts>());
    let figure = |values, has_colour_bar| Figure {
        labels: Some(Labels { title: "n", values }),
        has_colour_bar,
        ..Figure::of(points.view())
    };
    assert_eq!([false, true].map(|has_bar| svg(&figure(&counts, has_bar)).contains("linearGradient")), [false, true]);
    assert!(figure(&words, true).render(Format::Png).unwrap_err().to_string().contains("not numbers"));
}

#[test]
fn a_page_that_is_too_large_says_what_it_cut() {
    let (points, neighbours) = (filled_square(2_000_000), Array2::zeros((2_000_000, 10)));
    let page =
        Figure { neighbours: Some(neighbours.view()), ..Figure::of(points.view()) }.render(Format::Html).unwrap();
    assert!(page.bytes.len() < 40_000_000);
    let text = String::from_utf8(page.bytes).unwrap();
    assert!(page.notes[0].contains("of the 2,000,000 points") && page.notes[1].contains("nearest"), "{:?}", page.notes);
    assert!(page.notes.iter().all(|note| text.contains(note)));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_finite_map_with_any_labels_is_drawn(
        columns in 1..6usize,
        rows in prop::collection::vec((any::<[f32; 5]>(), any::<f64>(), "[\\x00-\\x7fé]{0,60}"), 1..40),
        numeric: bool,
    ) {
        let points = Array2::from_shape_fn((rows.len(), columns), |(row, column)| rows[row].0[column]);
        let values: Texts = rows.into_iter().map(|row| if numeric { row.1.to_string() } else { row.2 }).collect();
        let labels = Some(Labels { title: "", values: &values });
        let figure = Figure { labels, ids: labels, ..Figure::of(points.view()) };
        prop_assert!(figure.render(Format::Html).is_ok() && !svg(&figure).contains(['\0', '\x1b']));
        prop_assert!(find(&draw(&points, &values), |pixel| pixel != [255; 3]).iter().any(|&(x, _)| x < 400));
    }
}

/// The left, right, top and bottom of some pixels.
fn extent(pixels: &[(usize, usize)]) -> [f64; 4] {
    let across = pixels.iter().map(|pixel| pixel.0);
    [across.clone().min().unwrap(), across.max().unwrap() + 1, pixels[0].1, pixels[pixels.len() - 1].1 + 1]
        .map(|at| at as f64)
}

/// The pixels left of the legends of a grid of 8 columns.
fn on_grid(png: &[u8], wanted: impl Fn([u8; 3]) -> bool) -> Vec<(usize, usize)> {
    find(png, wanted).into_iter().filter(|&(x, _)| (90..1490).contains(&x)).collect()
}

#[test]
fn hexagons_are_regular_and_lie_where_the_grid_says() {
    let grid = Grid::new(&[8, 3], Lattice::Hexagonal, false).unwrap();
    let lone = |unit: usize| {
        let heights: Vec<f32> = (0..24).map(|other| f32::from(other != unit)).collect();
        on_grid(&grid_png(&grid, "", Paint::Heights(&heights), None).unwrap(), |pixel| pixel == [16; 3])
    };
    let (first, above) = (lone(1), lone(9));
    let ([left, right, top, bottom], [above_left, _, above_top, _]) = (extent(&first), extent(&above));
    let (width, root) = (right - left, 3f64.sqrt());
    let shape =
        [bottom - top, first.len() as f64 / width, above_left - left, top - above_top].map(|length| length / width);
    let wanted = [2.0 / root, root / 2.0, 0.5, root / 2.0];
    assert!(shape.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.02), "{shape:?}");
}

#[test]
fn a_units_pie_shows_the_shares_of_its_labels() {
    let grid = Grid::new(&[8], Lattice::Rectangular, false).unwrap();
    let values = Texts::from_iter(["a", "b", "a", "a", "b"]);
    let marks =
        Marks { labels: Labels { title: "", values: &values }, units: &[Some(2), Some(2), Some(2), Some(2), None] };
    let png = grid_png(&grid, "", Paint::Heights(&[0.0; 8]), Some(marks)).unwrap();
    let (blue, orange) = (on_grid(&png, is_blue), on_grid(&png, is_orange));
    assert!((blue.len() as f64 / orange.len() as f64 - 3.0).abs() < 0.1);
    let [left, right, ..] = extent(&blue);
    assert!((left.midpoint(right) - (90.0 + 2.5 * 175.0)).abs() < 2.0);
}

#[test]
fn grids_of_any_shape_are_drawn_and_foreign_values_are_refused() {
    for sides in [&[1][..], &[3000], &[1, 300], &[2, 3, 7], &[1, 1, 500]] {
        let grid = Grid::new(sides, Lattice::Hexagonal, false).unwrap();
        let (groups, counts): (Vec<u32>, Vec<usize>) = (0..grid.units()).map(|unit| (unit as u32 % 30, unit)).unzip();
        let values = Array2::from_shape_fn((grid.units(), 2), |(unit, column)| (unit * column) as f64);
        for png in [
            grid_png(&grid, "", Paint::Groups { groups: &groups, counts: &counts }, None),
            planes_png(&grid, values.view(), &["flat".into(), "rising".into()]),
        ] {
            assert!(!find(&png.unwrap(), is_blue).is_empty(), "{grid}");
        }
        assert!(grid_png(&grid, "", Paint::Counts(&[1, 2]), None).unwrap_err().to_string().contains("2 values for"));
    }
}
