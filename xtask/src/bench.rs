//! `cargo xtask bench`: builds planiform and hands over to the harness in `benches/peers/`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{root, shell_at_root, venv};

pub(crate) fn run(options: &[&str]) -> Result<()> {
    let xtask = std::env::current_exe()?;
    let has = |option| options.contains(&option);
    let (venv, script) = match () {
        // The libraries that read files are among those that the tests write them with.
        () if has("--reading") => (venv::CHECKS, "reading.py"),
        () if has("--formats") => (venv::CHECKS, "formats.py"),
        () if has("--plotting") => (venv::PEERS, "plotting.py"),
        () if has("--streaming") => (venv::PEERS, "streaming.py"),
        () if has("--sweep") => (venv::PEERS, "sweep.py"),
        () => (venv::PEERS, "bench.py"),
    };
    let (python, harness) = (venv.python()?, root().join("benches/peers").join(script));
    // Paths among the options are relative to the user's folder, so this shell stays there.
    let shell = Shell::new()?;
    let mut command = cmd!(shell, "{python} {harness} --xtask {xtask} {options...}");
    if needs_build(options) {
        command = command.arg("--binary").arg(build_release(&xtask, has("--formats"))?);
        if has("--sweep") {
            let shell = shell_at_root()?;
            cmd!(shell, "cargo build --release --package planiform-cli --package planiform-timed-fit").run()?;
            cmd!(shell, "{python} -m pip install --quiet --no-deps --force-reinstall .").run()?;
        }
    }
    let status = std::process::Command::from(command).status()?;
    ensure!(status.success(), "the benchmark ended with {status}");
    Ok(())
}

fn needs_build(options: &[&str]) -> bool {
    !options.iter().any(|option| matches!(option.split('=').next(), Some("--binary" | "--help" | "-h")))
}

/// The command, or the program that times one call of the readers and writers.
fn build_release(xtask: &Path, is_for_formats: bool) -> Result<PathBuf> {
    let (target, built) = match is_for_formats {
        true => (["--example", "time_file"], "examples/time_file"),
        false => (["--bin", "planiform"], "planiform"),
    };
    let shell = shell_at_root()?;
    cmd!(shell, "cargo build --release --package planiform-cli --package planiform-io {target...}").run()?;
    // Wherever cargo keeps its builds, this program lies in a profile's folder beside `release`.
    let builds = xtask.ancestors().nth(2).context("xtask must be run through cargo")?;
    Ok(builds.join("release").join(built))
}
