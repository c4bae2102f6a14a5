//! The real binary, run in a scratch folder.

mod browser;
mod checkpoints;
mod large;
mod maps;
mod models;
mod refusals;
mod reviews;
mod som;
mod viewer;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use ndarray::Array2;
use planiform_io::ReadOptions;
use tempfile::TempDir;

struct Scratch(TempDir);

struct Outcome {
    code: i32,
    out: String,
    err: String,
}

impl Scratch {
    /// A folder that holds `blobs.csv`: 240 rows of five columns and a `kind`, which is the row's number modulo 3.
    fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        let mut text = String::from("a,b,c,d,e,kind\n");
        for row in 0..240usize {
            for column in 0..5 {
                let noise = ((row * 5 + column) as f64).powi(2).sin();
                write!(text, "{:.4},", noise + 8.0 * f64::from(row % 3 == column)).unwrap();
            }
            writeln!(text, "{}", ["ant", "bee", "cat"][row % 3]).unwrap();
        }
        scratch.write("blobs.csv", text);
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn numbers(&self, name: &str) -> Array2<f64> {
        let table = planiform_io::read_table(&[self.path(name)], &ReadOptions::default()).unwrap();
        table.features.into_dense().into_f64()
    }

    fn listing(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    fn run(&self, arguments: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planiform"));
        let output = command.args(arguments.split_whitespace()).current_dir(self.0.path()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().unwrap(), out, err }
    }

    fn succeed(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{arguments}: {}", outcome.err);
        outcome
    }

    /// The run must exit with `code`, say all of `words`, and leave the folder as it was.
    fn refuse(&self, arguments: &str, code: i32, words: &[&str]) {
        let (before, outcome) = (self.listing(), self.run(arguments));
        assert_eq!(
            (outcome.code, outcome.out.as_str(), self.listing()),
            (code, "", before),
            "{arguments}: {}",
            outcome.err
        );
        assert!(words.iter().all(|word| outcome.err.contains(word)), "{arguments}: {}", outcome.err);
    }
}

/// The share of points whose nearest point in the map is of the same kind.
fn purity(layout: &Array2<f64>, kind: impl Fn(usize) -> usize) -> f64 {
    let nearest = planiform::knn::graph(layout.view(), 1, &Default::default()).unwrap().to_rows().unwrap();
    let agree = nearest.ids().iter().enumerate().filter(|&(row, &other)| kind(row) == kind(other as usize));
    agree.count() as f64 / layout.nrows() as f64
}
