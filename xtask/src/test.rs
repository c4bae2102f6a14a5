//! `cargo xtask test`: every check, the quickest first.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::{shell_at_root, venv};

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
    eprintln!("All checks passed.");
    Ok(())
}
