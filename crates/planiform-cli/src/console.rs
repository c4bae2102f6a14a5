//! Progress and messages, on standard error.

use std::io::Write;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use planiform::Progress;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub(crate) struct Console {
    verbosity: Verbosity,
    /// Draws itself only on a terminal.
    bar: ProgressBar,
    started: Instant,
}

impl Console {
    pub(crate) fn new(verbosity: Verbosity) -> Self {
        let target =
            if verbosity == Verbosity::Quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style =
            ProgressStyle::with_template("{msg:15} {bar:32} {percent:>3}%  {eta} left").expect("a valid template");
        Self { verbosity, bar: ProgressBar::with_draw_target(None, target).with_style(style), started: Instant::now() }
    }

    fn say(&self, least: Verbosity, line: &str) {
        if self.verbosity >= least {
            // A closed standard error is no reason to lose the map.
            let _ = self.bar.suspend(|| writeln!(std::io::stderr(), "{line}"));
        }
    }

    /// The last line of a run that succeeded.
    pub(crate) fn finish(&self, summary: &str) {
        self.bar.finish_and_clear();
        if !summary.is_empty() {
            self.say(Verbosity::Normal, &format!("done in {:.2} s: {summary}", self.started.elapsed().as_secs_f64()));
        }
    }

    pub(crate) fn fail(&self, error: &anyhow::Error) {
        self.bar.finish_and_clear();
        self.say(Verbosity::Quiet, &format!("error: {error:#}"));
    }
}

impl Progress for Console {
    fn stage(&self, name: &'static str, total: usize) {
        self.detail(name);
        self.bar.reset();
        self.bar.set_length(total as u64);
        self.bar.set_message(name);
    }

    fn advance(&self, amount: usize) {
        self.bar.inc(amount as u64);
    }

    fn note(&self, message: &str) {
        self.say(Verbosity::Normal, message);
    }

    fn detail(&self, message: &str) {
        self.say(Verbosity::Verbose, &format!("[{:8.3} s] {message}", self.started.elapsed().as_secs_f64()));
    }

    fn wants_details(&self) -> bool {
        self.verbosity == Verbosity::Verbose
    }
}
