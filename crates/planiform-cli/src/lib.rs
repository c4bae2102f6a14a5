//! The `planiform` command: arguments in, messages out. The binary and the Python package both run it from here.
//!
//! ```no_run
//! let status = planiform_cli::run(["planiform", "tsne", "table.csv", "-o", "map.csv"]);
//! assert_eq!(status, 0);
//! ```

mod commands;
mod console;
mod long_runs;
mod map_file;
mod model_file;
mod options;
mod results;
mod row_text;
mod side_files;
mod source;
mod stream;

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use planiform::{Watcher, Workers};

use commands::Command;
use console::{Console, Verbosity};

/// Turns high-dimensional data into maps that people can read and trust.
#[derive(Parser)]
#[command(
    name = "planiform",
    version,
    after_help = "Examples:\n  \
        planiform inspect table.xlsx\n  \
        planiform tsne table.xlsx --label species -o map.csv --plot map.html\n  \
        planiform score table.xlsx map.csv\n  \
        planiform som *.fcs --clusters 12 --counts counts.csv -o events.csv\n  \
        planiform tsne --help"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    run: RunOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
struct RunOptions {
    /// Threads to use; they change no result [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 900)]
    threads: Option<usize>,
    /// Print only errors
    #[arg(short, long, global = true, conflicts_with = "verbose", display_order = 901)]
    quiet: bool,
    /// Also print each automatic choice, and the loss as it falls
    #[arg(short, long, global = true, display_order = 902)]
    verbose: bool,
    /// Vector instructions to use in place of the best, such as avx2
    #[arg(long, global = true, env = "PLANIFORM_SIMD", hide = true)]
    simd: Option<String>,
}

impl RunOptions {
    fn workers(&self) -> Result<Workers> {
        let workers = Workers::default().threads(self.threads.unwrap_or(0));
        let Some(wanted) = &self.simd else { return Ok(workers) };
        let levels = planiform::simd_levels();
        let names: Vec<&str> = levels.iter().map(|(name, _)| *name).collect();
        let found = levels.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let (_, level) =
            found.with_context(|| format!("this processor has no level {wanted:?}; it has {}", names.join(", ")))?;
        Ok(workers.level(*level))
    }
}

/// Runs the command, whose own name is the first of `arguments`, and returns its exit status.
///
/// It is meant to be all that its process does: `--help` and bad usage end the process at once.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let Cli { command, run } = Cli::parse_from(arguments);
    let console = Arc::new(Console::new(match (run.quiet, run.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, true) => Verbosity::Verbose,
        _ => Verbosity::Normal,
    }));
    let watcher = Watcher::new(console.clone());
    match run.workers().and_then(|workers| workers.run(|| command.run(&watcher))?) {
        Ok(summary) => {
            console.finish(&summary);
            0
        }
        Err(error) => {
            console.fail(&error);
            1
        }
    }
}
