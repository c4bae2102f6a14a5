//! Prints the rows of a table, and the seconds that it takes to read it; or, given a second path, to write it there.
//!
//! ```sh
//! cargo run --release --example time_file -- table.csv [copy.parquet]
//! ```

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use planiform_io::{Format, Output, ReadOptions, commit, read_table, write_table};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let input = paths.get(..1).ok_or("name a file")?;
    // As in the command, the work is done on a pool whose threads are running already.
    let (rows, seconds) = planiform_core::Workers::default().run(|| {
        let mut start = Instant::now();
        let mut table = read_table(input, &ReadOptions::default())?;
        let (rows, columns) = table.features.dim();
        if let Some(copy) = paths.get(1) {
            let (format, output) = (Format::of(copy)?, Output::check(copy, input)?);
            let numbers = table.take_features().into_dense().into_f32();
            let names: Vec<String> = (0..columns).map(|column| format!("v{column}")).collect();
            let text: Vec<_> = table.text().collect();
            start = Instant::now();
            commit([output.stage(|file| write_table(file, format, numbers.view(), &names, &text))?])?;
        }
        Ok::<_, planiform_io::Error>((rows, start.elapsed().as_secs_f64()))
    })??;
    Ok(writeln!(std::io::stdout(), "{rows} {seconds}")?)
}
