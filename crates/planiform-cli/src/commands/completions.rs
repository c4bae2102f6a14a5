//! `planiform completions`.

use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::results::print;

#[derive(Args)]
#[command(after_help = "Examples:\n  \
    source <(planiform completions bash)\n  \
    planiform completions zsh > ~/.zfunc/_planiform\n  \
    planiform completions fish > ~/.config/fish/completions/planiform.fish")]
pub(crate) struct Options {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Options {
    /// Has nothing to sum up, so that a shell can run it in silence as it starts.
    pub(crate) fn run(&self) -> Result<String> {
        // The generator panics if it cannot write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "planiform", &mut script);
        print(|out| out.write_all(&script))?;
        Ok(String::new())
    }
}
