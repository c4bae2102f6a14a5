//! `--save-model` and `transform`.

use std::path::Path;

use ndarray::{Axis, s};
use planiform::{Features, Model, Numbers};

use crate::Scratch;

const METHODS: [&str; 7] = ["tsne", "pacmap", "localmap", "umap", "trimap", "pca", "som"];

/// Holds the first 180 rows of the blobs as `old.csv`, and the others as `new.csv`.
fn scratch() -> (Scratch, Vec<String>) {
    let scratch = Scratch::new();
    let lines: Vec<String> = String::from_utf8(scratch.read("blobs.csv")).unwrap().lines().map(Into::into).collect();
    scratch.write("old.csv", lines[..181].join("\n"));
    scratch.write("new.csv", [&lines[..1], &lines[181..]].concat().join("\n"));
    (scratch, lines)
}

#[test]
fn fitted_rows_return_and_new_rows_join_their_kind_whatever_their_batch() {
    let (scratch, lines) = scratch();
    scratch.write("one.csv", format!("{}\n{}\n", lines[0], lines[190]));
    let variants = ["tsne --pca 3 --metric cosine", "umap --metric manhattan --dims 5", "som --clusters 3 --toroidal"];
    for method in METHODS.iter().chain(&variants) {
        scratch.succeed(&format!("{method} old.csv --scale robust -o old.npy --save-model m"));
        let model = scratch.read("m");
        for input in ["old", "new", "one"] {
            scratch.succeed(&format!("transform m {input}.csv -o placed-{input}.npy"));
        }
        assert_eq!((scratch.read("placed-old.npy"), scratch.read("m")), (scratch.read("old.npy"), model), "{method}");
        let (old, new) = (scratch.numbers("old.npy"), scratch.numbers("placed-new.npy"));
        assert_eq!(scratch.numbers("placed-one.npy").row(0), new.row(9), "{method}");
        for (row, place) in new.outer_iter().enumerate() {
            let squares = (&old - &place).pow2().sum_axis(Axis(1));
            let nearest = (0..180).min_by(|&a, &b| squares[a].total_cmp(&squares[b])).unwrap();
            assert_eq!(nearest % 3, row % 3, "{method}");
        }
    }
}

#[test]
fn columns_are_matched_by_name_and_gaps_get_the_fitted_medians() {
    let (scratch, _) = scratch();
    scratch.write("fitted.csv", "age,income,kind\n20,30000,a\n40,,b\n60,90000,a\n50,10000,b\n20,30000,b\n");
    scratch.succeed("tsne fitted.csv -o map.npy --save-model m");
    scratch.write("other.csv", "note;INCOME;extra;Age\nx;30000;1;20\ny;;2;40\nz;;3;\nw;20000;4;\nv;20000;5;40\n");
    let out = scratch.succeed("transform m other.csv").out;
    let cells: Vec<Vec<&str>> = out.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((&cells[0][..], &cells[3][..]), (&["x", "y", "note", "extra"][..], &["", "", "z", "3"][..]));
    for row in 0..2 {
        let place: Vec<f64> = cells[row + 1][..2].iter().map(|cell| cell.parse::<f32>().unwrap().into()).collect();
        assert_eq!(place, scratch.numbers("map.npy").row(row).to_vec());
    }
    assert_eq!(cells[4][..2], cells[5][..2]);

    scratch.write("lacking.csv", "age,height\n20,1.5\n");
    scratch.refuse("transform m lacking.csv -o out.csv", 1, &["lacking.csv", "\"income\"", "--columns"]);
    scratch.succeed("transform m lacking.csv --columns age,height");
    scratch.refuse("transform m map.npy --columns 1 -o out.csv", 1, &["1 features", "fitted to 2"]);
    scratch.refuse("transform m other.csv -o m.csv --scale none", 1, &["leave out --scale"]);
    scratch.refuse("tsne fitted.csv --save-model fitted.csv", 1, &["also an input"]);
}

#[test]
fn a_map_of_distances_places_rows_of_distances() {
    let (scratch, _) = scratch();
    let line = |at: f64| Vec::from_iter((0..30).map(|to| (0.7 * (at - f64::from(to))).abs().to_string())).join(",");
    scratch.write("square.csv", Vec::from_iter((0..30).map(|at| line(at.into()))).join("\n"));
    scratch.write("rows.csv", format!("{}\n{}\n", line(4.0), line(20.4)));
    scratch.succeed("umap square.csv --header no --metric precomputed -o map.npy --save-model m");
    scratch.succeed("transform m rows.csv --header no -o placed.npy");
    let (map, placed) = (scratch.numbers("map.npy"), scratch.numbers("placed.npy"));
    assert_eq!(placed.row(0), map.row(4));
    let square = |row: usize| (&map.row(row) - &placed.row(1)).pow2().sum();
    assert!(square(20) < square(16) && square(21) < square(25));
    scratch.succeed("knn old.csv -k 9 -o graph.npz");
    scratch.refuse("tsne --graph graph.npz --save-model n", 1, &["graph alone"]);
}

#[test]
fn a_bad_model_file_is_refused_by_its_fault() {
    let (scratch, _) = scratch();
    scratch.succeed("tsne old.csv -o map.npy --save-model m");
    let sound = scratch.read("m");
    let changed = |at: usize, byte: u8| [&sound[..at], &[byte], &sound[at + 1..]].concat();
    for (bytes, words) in [
        (sound[..5].to_vec(), "truncated"),
        (sound[..sound.len() - 1].to_vec(), "truncated"),
        (changed(23, 0x7f), "truncated"),
        (changed(900, !sound[900]), "checksum"),
        ([&sound[..], b"\n"].concat(), "checksum"),
        (changed(12, 2), "format version 2"),
        (Vec::new(), "no planiform model"),
        (scratch.read("old.csv"), "no planiform model"),
    ] {
        scratch.write("bad", bytes);
        scratch.refuse("transform bad new.csv -o out.csv", 1, &["bad: ", words]);
    }
}

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models-v1").join(name)).unwrap()
}

/// Each was fitted to the first 24 of `rows.csv`, and its `.npy` is what that release made of all 30.
#[test]
fn files_of_version_1_still_place_rows_where_they_did() {
    let scratch = Scratch::new();
    scratch.write("rows.csv", stored("rows.csv"));
    for method in METHODS {
        scratch.write("m", stored(&format!("{method}.model")));
        scratch.write("then.npy", stored(&format!("{method}.npy")));
        scratch.succeed("transform m rows.csv -o now.npy");
        let (then, now) = (scratch.numbers("then.npy"), scratch.numbers("now.npy"));
        assert!((&then - &now).iter().all(|difference| difference.abs() < 1e-3), "{method}");
        assert_ne!(then.slice(s![24..27, ..]), then.slice(s![27.., ..]));
    }
}

#[test]
fn no_changed_byte_under_a_matching_checksum_causes_a_panic() {
    let row = || Features::Dense(Numbers::F32(ndarray::array![[0.5, 8.0, f32::NAN, 0.1, 1.0]]));
    let mut refused = 0;
    for name in ["pacmap.model", "umap.model", "pca.model", "som.model"] {
        let sound = stored(name);
        for (at, change) in (28..sound.len()).flat_map(|at| [(at, 0x01), (at, 0x7f)]) {
            let mut bytes = sound.clone();
            bytes[at] ^= change;
            let checksum = crc32fast::hash(&bytes[28..]);
            bytes[24..28].copy_from_slice(&checksum.to_le_bytes());
            let placed = Model::read(bytes.as_slice()).and_then(|model| model.transform(row(), &Default::default()));
            refused += usize::from(placed.is_err());
        }
    }
    assert!(refused > 1000, "{refused}");
}
