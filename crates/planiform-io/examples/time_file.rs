//! Prints the rows of a table, and the seconds that each of a few calls takes to read it; or, given a second path, to
//! write it there.
//!
//! ```sh
//! cargo run --release --example time_file -- table.csv [copy.parquet]
//! ```

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use planiform_io::{Error, Format, Output, ReadOptions, commit, read_table, write_table};

const CALLS: usize = 6;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let input = paths.get(..1).ok_or("name a file")?;
    // As in the command, the work is done on a pool whose threads are running already.
    let calls = planiform_core::Workers::default()
        .run(|| (0..CALLS).map(|_| time(input, paths.get(1))).collect::<Result<Vec<_>, _>>())??;
    Ok(calls.iter().try_for_each(|(rows, seconds)| writeln!(std::io::stdout(), "{rows} {seconds}"))?)
}

fn time(input: &[PathBuf], copy: Option<&PathBuf>) -> Result<(usize, f64), Error> {
    let mut start = Instant::now();
    let mut table = read_table(input, &ReadOptions::default())?;
    let (rows, columns) = table.features.dim();
    if let Some(copy) = copy {
        let (format, output) = (Format::of(copy)?, Output::check(copy, input)?);
        let numbers = table.take_features().into_dense().into_f32();
        let names: Vec<String> = (0..columns).map(|column| format!("v{column}")).collect();
        let text: Vec<_> = table.text().collect();
        start = Instant::now();
        commit([output.stage(|file| write_table(file, format, numbers.view(), &names, &text))?])?;
    }
    Ok((rows, start.elapsed().as_secs_f64()))
}
