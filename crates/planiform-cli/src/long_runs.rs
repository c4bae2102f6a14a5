//! `--fit-sample` and `--checkpoint`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use planiform::Watcher;
use planiform_io::CheckpointFile;

use crate::results::Claims;

const HEADING: &str = "Large input";

#[derive(Args)]
pub(crate) struct SampleOptions {
    /// Fit N rows drawn at random, and place the others on their map
    #[arg(long, value_name = "N", help_heading = HEADING)]
    fit_sample: Option<NonZeroUsize>,
}

impl SampleOptions {
    pub(crate) fn size(&self) -> Option<usize> {
        self.fit_sample.map(Into::into)
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number from 0 up")
}

#[derive(Args)]
pub(crate) struct CheckpointOptions {
    /// Keep the work in this file as it goes; the same command then goes on from where it was stopped
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    checkpoint: Option<PathBuf>,
    /// The time between two savings [default: 1, or so long that saving takes 5% of the time]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "checkpoint", help_heading = HEADING)]
    checkpoint_every: Option<Duration>,
}

impl CheckpointOptions {
    /// The fit's `watcher`, with the checkpoint if one was asked for.
    pub(crate) fn claim(&self, claims: &mut Claims, watcher: Watcher) -> Result<Watcher> {
        let Some(path) = &self.checkpoint else { return Ok(watcher) };
        Ok(watcher.keeping(Arc::new(CheckpointFile::new(&claims.claim(path)?, self.checkpoint_every)?)))
    }
}
