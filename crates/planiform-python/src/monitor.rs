//! Computing on threads of the call's own, while the caller's thread serves Python.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use ndarray::{Array2, ArrayView2};
use numpy::IntoPyArray;
use planiform::{Error, Progress, Result, Watcher, Workers};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// How long a signal may wait to be acted on.
const POLL: Duration = Duration::from_millis(50);
/// How far the computation may run ahead of a slow callback.
const BACKLOG: usize = 4;

/// Python's `Monitor`.
pub(crate) struct Monitor<'py> {
    /// None hears of nothing.
    object: Bound<'py, PyAny>,
    wishes: Wishes,
}

#[derive(Default, FromPyObject)]
struct Wishes {
    threads: usize,
    verbosity: usize,
    every: usize,
    kept_steps: Vec<usize>,
    first_row: usize,
}

impl<'py> FromPyObject<'_, 'py> for Monitor<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self { wishes: object.extract()?, object: object.to_owned() })
    }
}

enum Event {
    Message { text: String, is_note: bool },
    Layout { step: usize, layout: Array2<f32>, is_due: bool },
    End,
}

/// The computation's end of the line.
pub(crate) struct Reporter {
    wishes: Wishes,
    events: SyncSender<Event>,
    is_cancelled: AtomicBool,
    step: AtomicUsize,
    is_due: AtomicBool,
}

impl Reporter {
    pub(crate) fn watcher(self: &Arc<Self>) -> Watcher {
        Watcher::new(self.clone())
    }

    /// The steps that the layout has taken.
    pub(crate) fn steps(&self) -> usize {
        self.step.load(Relaxed)
    }

    fn send(&self, event: Event) {
        // Nobody listens once the call has ended.
        let _ = self.events.send(event);
    }
}

impl Progress for Reporter {
    fn stage(&self, name: &'static str, _: usize) {
        if self.wishes.verbosity > 0 {
            self.send(Event::Message { text: name.into(), is_note: false });
        }
    }

    fn note(&self, message: &str) {
        self.send(Event::Message { text: message.into(), is_note: true });
    }

    fn detail(&self, message: &str) {
        if self.wants_details() {
            self.send(Event::Message { text: message.into(), is_note: false });
        }
    }

    fn wants_details(&self) -> bool {
        self.wishes.verbosity > 1
    }

    fn wants_layout(&self, step: usize, steps: usize) -> bool {
        let is_due = self.wishes.every > 0 && (step.is_multiple_of(self.wishes.every) || step == steps);
        self.step.store(step, Relaxed);
        self.is_due.store(is_due, Relaxed);
        is_due || self.wishes.kept_steps.contains(&step)
    }

    fn layout(&self, step: usize, layout: ArrayView2<f32>) {
        self.send(Event::Layout { step, layout: layout.to_owned(), is_due: self.is_due.load(Relaxed) });
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

/// Ends the caller's wait, also after a panic.
struct Farewell(Arc<Reporter>);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.0.send(Event::End);
    }
}

impl<'py> Monitor<'py> {
    /// For work that has nothing to report.
    pub(crate) fn silent(py: Python<'py>) -> Self {
        Self { object: py.None().into_bound(py), wishes: Wishes::default() }
    }

    /// Runs `work` on a new pool, which a forked child can do too, with the interpreter released.
    ///
    /// An exception from a signal or a callback is raised at once. The work then ends by itself, at its next report.
    pub(crate) fn run<R: Send + 'static>(
        self,
        work: impl FnOnce(&Arc<Reporter>) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        let (Self { object, wishes }, (events, inbox)) = (self, sync_channel(BACKLOG));
        let (workers, first_row) = (Workers::default().threads(wishes.threads), wishes.first_row);
        let (is_cancelled, step, is_due) = Default::default();
        let reporter = Arc::new(Reporter { wishes, events, is_cancelled, step, is_due });
        let farewell = Farewell(reporter.clone());
        let thread = std::thread::Builder::new().spawn(move || {
            let farewell = farewell;
            workers.run(|| work(&farewell.0))?
        })?;
        serve(&object, inbox).inspect_err(|_| reporter.is_cancelled.store(true, Relaxed))?;
        let result = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        result.map_err(|error| value_error(error.after_rows(first_row)))
    }
}

fn serve(monitor: &Bound<PyAny>, mut inbox: Receiver<Event>) -> PyResult<()> {
    let py = monitor.py();
    loop {
        let inbox = &mut inbox;
        match py.detach(move || inbox.recv_timeout(POLL)) {
            Ok(Event::End) => return Ok(()),
            Ok(_) if monitor.is_none() => {}
            Ok(Event::Message { text, is_note }) => drop(monitor.call_method1("hear", (text, is_note))?),
            Ok(Event::Layout { step, layout, is_due }) => {
                monitor.call_method1("see", (step, layout.into_pyarray(py), is_due))?;
            }
            Err(_) => {}
        }
        py.check_signals()?;
    }
}

pub(crate) fn value_error(error: Error) -> PyErr {
    PyValueError::new_err(match error {
        // On the command line it is the file's reader that finds this.
        Error::NotFinite { what: "the input", value, row, column } => {
            planiform_io::Problem::not_finite(value, row - 1, column - 1).to_string()
        }
        other => other.to_string(),
    })
}
