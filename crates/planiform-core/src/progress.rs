//! How a long computation reports, and is stopped.

use std::fmt;
use std::sync::Arc;

use ndarray::ArrayView2;

use crate::{Checkpoint, Error, Result};

/// Receives reports from any thread. Every method has a default that does nothing.
pub trait Progress: Send + Sync {
    /// A stage of `total` units of work begins, and the one before it has ended.
    fn stage(&self, _name: &'static str, _total: usize) {}

    /// `amount` more units of the current stage are done.
    fn advance(&self, _amount: usize) {}

    /// Something that the user did not ask for and should know, such as a default that shrank to fit.
    fn note(&self, _message: &str) {}

    /// How an automatic choice was resolved, or how the optimisation stands.
    fn detail(&self, _message: &str) {}

    /// Whether details are read. Those that cost time to work out are skipped otherwise.
    fn wants_details(&self) -> bool {
        false
    }

    /// Whether [`layout`](Self::layout) is to see the map once `step` of its `steps` are taken. Step 0 is the start.
    fn wants_layout(&self, _step: usize, _steps: usize) -> bool {
        false
    }

    /// The map after a wanted `step`, in the caller's row order.
    fn layout(&self, _step: usize, _layout: ArrayView2<f32>) {}

    /// Asked after each unit of work; `true` ends the run with [`Error::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

struct Silent;

impl Progress for Silent {}

struct WithinStage(Watcher);

impl Progress for WithinStage {
    fn advance(&self, amount: usize) {
        self.0.advance(amount);
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

/// A shared [`Progress`], as settings hold it, and perhaps a [`Checkpoint`]. The default reports to nobody.
#[derive(Clone)]
pub struct Watcher(Arc<dyn Progress>, Option<Arc<dyn Checkpoint>>);

impl Watcher {
    /// Reports to `progress`.
    pub fn new(progress: Arc<dyn Progress>) -> Self {
        Self(progress, None)
    }

    /// The same, for one fit that keeps its work in `checkpoint`, and goes on from what it finds there.
    #[must_use]
    pub fn keeping(self, checkpoint: Arc<dyn Checkpoint>) -> Self {
        Self(self.0, Some(checkpoint))
    }

    /// Where the fit keeps its work, if it does.
    pub fn checkpoint(&self) -> Option<&dyn Checkpoint> {
        self.1.as_deref()
    }

    /// For work that is one piece of the current stage: it counts, and can be cancelled, but says nothing else.
    #[must_use]
    pub fn within_stage(&self) -> Self {
        Self::new(Arc::new(WithinStage(self.clone())))
    }

    /// Reports `amount` units as done, and fails if the run is cancelled.
    pub fn done(&self, amount: usize) -> Result<()> {
        self.advance(amount);
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl Default for Watcher {
    fn default() -> Self {
        Self::new(Arc::new(Silent))
    }
}

impl std::ops::Deref for Watcher {
    type Target = dyn Progress;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Watcher")
    }
}
