//! `cargo xtask test`: every check, the quickest first.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{root, shell_at_root, venv};

pub(crate) fn run() -> Result<()> {
    let shell = shell_at_root()?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    let viewer = cmd!(shell, "tsc --project crates/planiform-plot/viewer");
    viewer.run().context("the viewer's script is checked by tsc, which Debian has in node-typescript")?;

    let python = venv::CHECKS.python()?;
    cmd!(shell, "{python} -m ruff check").run()?;
    cmd!(shell, "{python} -m ruff format --check").run()?;
    cmd!(shell, "{python} -m mypy --strict").run()?;
    cmd!(shell, "{python} -m pytest --quiet benches/peers").run()?;

    cmd!(shell, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    cmd!(shell, "cargo test --workspace").run()?;
    // Those tests have built the program beside this one.
    let program = std::env::current_exe()?.with_file_name("planiform");
    cmd!(shell, "{python} -m pytest --quiet tests/formats tests/docs").env("PLANIFORM", program).run()?;
    test_python(&shell, &python, &[])?;
    eprintln!("All checks passed.");
    Ok(())
}

/// `cargo xtask test-python`: just the Python package's tests, with `options` for pytest.
pub(crate) fn run_python(options: &[&str]) -> Result<()> {
    test_python(&shell_at_root()?, &venv::CHECKS.python()?, options)
}

/// Puts the package together beside this program, and tests it there.
fn test_python(shell: &Shell, python: &Path, options: &[&str]) -> Result<()> {
    // With the targets of `cargo test`, the libraries keep their features and are not built again.
    cmd!(shell, "cargo build --workspace --lib --tests").run()?;
    let xtask = std::env::current_exe()?;
    let (library, folder) = (format!("{DLL_PREFIX}planiform_python{DLL_SUFFIX}"), xtask.with_file_name("python"));
    shell.remove_path(&folder)?;
    let sources = root().join("crates/planiform-python/python");
    for part in ["planiform", "planiform/_dask"] {
        let copy = shell.create_dir(folder.join(part))?;
        for source in shell.read_dir(sources.join(part))?.iter().filter(|path| path.is_file()) {
            shell.copy_file(source, &copy)?;
        }
    }
    shell.copy_file(xtask.with_file_name(library), folder.join("planiform/_native.abi3.so"))?;
    Ok(cmd!(shell, "{python} -m pytest --quiet tests/python {options...}").env("PYTHONPATH", folder).run()?)
}
