//! The project's chores, run as `cargo xtask COMMAND`.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this program talks to a terminal")]

mod bench;
mod datasets;
mod download;
mod manifest;
mod measure;
mod test;
mod venv;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use xshell::Shell;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  test                      run every check: formatting, lints, types and tests
  test-python [OPTION...]   build and test just the Python package; the options are pytest's
  datasets [NAME...]        fetch data sets and derive the benchmark inputs; all of them without a name
  bench [OPTION...]         time planiform beside its peers; --help lists the options and the rows
  measure PROGRAM...        run a program, then print its wall time and peak memory as JSON";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments.as_slice() {
        ["test"] => test::run(),
        ["test-python", options @ ..] => test::run_python(options),
        ["help" | "--help" | "-h"] | ["test" | "datasets" | "measure", "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        ["datasets", names @ ..] => datasets::run(names),
        ["bench", options @ ..] => bench::run(options),
        ["measure", program, rest @ ..] => measure::run(program, rest),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// The top folder of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the repository")
}

/// A shell whose commands run in the top folder of the repository.
fn shell_at_root() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    Ok(shell)
}
