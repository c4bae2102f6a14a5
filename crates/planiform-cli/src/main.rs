//! The `planiform` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    planiform_cli::run(std::env::args_os()).into()
}
