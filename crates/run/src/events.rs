//! Telling the caller what a run is doing.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use terrace_config::InstanceId;
use terrace_review::{Event, Step};

/// Receives events, from any thread.
pub type Observer = Box<dyn Fn(Event) + Send + Sync>;

pub(crate) struct Events {
    observer: Observer,
    steps: AtomicUsize,
}

impl Events {
    pub(crate) fn new(observer: Observer) -> Self {
        Self { observer, steps: AtomicUsize::new(0) }
    }

    pub(crate) fn silent() -> Self {
        Self::new(Box::new(drop))
    }

    pub(crate) fn emit(&self, event: Event) {
        (self.observer)(event);
    }

    pub(crate) fn warn(&self, message: impl Into<String>) {
        self.emit(Event::Warning { message: message.into() });
    }

    /// Does `work` between the two events of a step.
    pub(crate) fn step<T>(&self, step: Step, roots: &[InstanceId], work: impl FnOnce() -> T) -> T {
        let id = self.steps.fetch_add(1, Ordering::Relaxed);
        self.emit(Event::StepStarted { id, step, roots: roots.to_vec() });
        let start = Instant::now();
        let result = work();
        self.emit(Event::StepFinished { id, step, seconds: start.elapsed().as_secs_f64() });
        result
    }
}
