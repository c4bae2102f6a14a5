//! Input that is large beside the memory limit gives what it gives in memory, or a refusal that names what would.

use ndarray::{Array2, s};
use planiform_io::Format;

use crate::{Scratch, purity};

const ROWS: usize = 9000;
const COLUMNS: usize = 640;
/// Less than twice the 23 MB of the rows.
const LIMIT: &str = "--max-memory 45MB";
const STREAMED: &str = "block by block";

/// Three clusters, by the row's number, of unlike sizes.
fn wide_rows() -> Array2<f32> {
    let mut noise = 1_u32;
    Array2::from_shape_fn((ROWS, COLUMNS), |(row, column)| {
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (noise >> 24) as f32 / 256.0 + if row % 3 == column { 9.0 + 3.0 * column as f32 } else { 0.0 }
    })
}

impl Scratch {
    fn write_rows(&self, name: &str, rows: ndarray::ArrayView2<f32>) {
        let (names, mut bytes) = (Vec::from_iter((0..rows.ncols()).map(|column| format!("f{column}"))), Vec::new());
        planiform_io::write_table(&mut bytes, Format::of(name.as_ref()).unwrap(), rows, &names, &[]).unwrap();
        self.write(name, bytes);
    }

    /// Runs in memory and in blocks. The outputs are `whole.csv` and `blocks.csv`.
    #[track_caller]
    fn both_ways(&self, arguments: &str, limit: &str) -> String {
        assert!(!self.succeed(&format!("{arguments} -o whole.csv")).err.contains(STREAMED));
        let said = self.succeed(&format!("{arguments} -o blocks.csv {limit}")).err;
        assert!(said.contains(STREAMED), "{said}");
        said
    }

    #[track_caller]
    fn assert_close(&self, tolerance: f64) {
        let (whole, blocks) = (self.numbers("whole.csv"), self.numbers("blocks.csv"));
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() < tolerance || (a.is_nan() && b.is_nan());
        assert!(whole.dim() == blocks.dim() && whole.iter().zip(&blocks).all(is_close));
    }
}

#[test]
fn wide_rows_stream_into_every_method() {
    let scratch = Scratch::new();
    scratch.write_rows("wide.npy", wide_rows().view());
    scratch.both_ways("som wide.npy --grid 4x3 --epochs 2 --clusters 3", LIMIT);
    assert_eq!(scratch.read("whole.csv"), scratch.read("blocks.csv"));
    scratch.both_ways("umap wide.npy --fit-sample 300 --epochs 50 --save-model sample.model", LIMIT);
    assert_eq!(scratch.read("whole.csv"), scratch.read("blocks.csv"));
    assert!(purity(&scratch.numbers("blocks.csv"), |row| row % 3) > 0.999);
    scratch.succeed(&format!("transform sample.model wide.npy -o placed.csv {LIMIT}"));
    assert_eq!(scratch.read("placed.csv"), scratch.read("blocks.csv"));

    // The sums of a PCA take 20 MB.
    let limit = "--max-memory 65MB";
    scratch.both_ways("pca wide.npy wide.npy", limit);
    scratch.assert_close(1e-3);
    let said =
        scratch.succeed(&format!("pacmap wide.npy wide.npy --pca 3 -o map.npy --save-model map.model {limit}")).err;
    assert!(said.contains(STREAMED) && purity(&scratch.numbers("map.npy"), |row| row % 3) > 0.999, "{said}");
    scratch.succeed("transform map.model wide.npy -o placed.npy");
    assert_eq!(scratch.numbers("placed.npy"), scratch.numbers("map.npy").slice(s![..ROWS, ..]));
    scratch.refuse(&format!("pca wide.npy wide.npy --recall {limit}"), 1, &["--recall"]);
}

#[test]
fn a_refusal_comes_before_the_reading_and_names_ways_out_that_work() {
    let (scratch, mut rows) = (Scratch::new(), wide_rows());
    rows[[ROWS - 1, 0]] = f32::INFINITY;
    scratch.write_rows("bad.npy", rows.view());
    scratch.refuse("umap bad.npy --max-memory 58MB", 1, &["limit is 58 MB", "--pca 50", "--fit-sample 2000"]);
    for way_out in ["--pca 50", "--fit-sample 2000"] {
        scratch.refuse(&format!("umap bad.npy --max-memory 58MB {way_out}"), 1, &["row 9000, column 1"]);
    }
    scratch.refuse("pca bad.npy --max-memory 27MB", 1, &["--fit-sample", "fewer axes"]);
    scratch.refuse("som bad.npy --rule online --max-memory 27MB", 1, &["batch rule"]);
    scratch.refuse("tsne blobs.csv --fit-sample 0", 2, &["--fit-sample"]);
}

#[test]
fn a_table_in_blocks_is_prepared_as_a_whole_one() {
    let scratch = Scratch::new();
    // Sorted columns in mixed units, with an offset that needs 64 bits, a row without values, and a late gap.
    let mut text = format!("id,time,mass,share,kind{}\n", String::from_iter((0..100).map(|at| format!(",zero{at}x"))));
    for row in 0..21_000_u32 {
        let (time, mass) = (f64::from(1_700_000_000 + row + row * row % 9973), f64::from(row).sqrt());
        let share = if row == 17_000 { String::new() } else { (f64::from(row % 3) / 8.0).to_string() };
        let kind = ["ant", "bee"][row as usize % 2];
        text += &match row {
            12_000 => format!("r{row},,,,{kind}{}\n", ",".repeat(100)),
            _ => format!("r{row},{time}.5,{mass:.3},{share},{kind}{}\n", ",0".repeat(100)),
        };
    }
    scratch.write("table.csv", text);
    let said = scratch.both_ways("pca table.csv --dims 3", "--max-memory 31MB");
    let text = |name| String::from_utf8(scratch.read(name)).unwrap();
    let [whole, blocks] = [text("whole.csv"), text("blocks.csv")];
    assert!(whole.lines().zip(blocks.lines()).all(|(a, b)| a.split(',').skip(3).eq(b.split(',').skip(3))));
    assert!(
        ["standardised", "empty coordinates: 1", "median: 1", "21000 rows"].iter().all(|words| said.contains(words))
    );
    scratch.assert_close(1e-4);
}

#[test]
fn a_sample_is_fitted_and_the_rest_is_placed() {
    let scratch = Scratch::new();
    for method in ["tsne", "pacmap", "localmap", "umap", "trimap", "pca", "som"] {
        let said = scratch.succeed(&format!("{method} blobs.csv --fit-sample 120 -o map.npy --save-model model")).err;
        assert!(said.contains("sample of 120 of the 240 rows"), "{said}");
        assert_eq!(purity(&scratch.numbers("map.npy"), |row| row % 3), 1.0, "{method}");
        scratch.succeed("transform model blobs.csv -o placed.npy");
        assert_eq!(scratch.read("placed.npy"), scratch.read("map.npy"), "{method}");
    }
    scratch.succeed("umap blobs.csv --fit-sample 120 --init map.npy");
    assert_eq!(scratch.succeed("umap blobs.csv --fit-sample 240").out, scratch.succeed("umap blobs.csv").out);
    scratch.write("square.csv", "0,1,2\n1,0,1\n2,1,0\n");
    scratch.refuse("tsne square.csv --metric precomputed --fit-sample 2", 1, &["--fit-sample"]);
}
