//! Watchers. Each compares a fresh snapshot with the last one that it reported, so it sees commits
//! from any process, holds no queue, and costs the registry nothing between polls.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::found;
use crate::{Clock, ErrorKind, Generation, Receipt, Result, Revision, SecretUri, UnitName};

const INTERVAL: Duration = Duration::from_millis(250);

/// A stream of changes to one subject.
///
/// The first event describes the present. Changes between two polls come as one event. When the
/// subject is removed there is a last event, then [`Polled::Ended`]. After `Unavailable`, poll
/// again: the watcher starts over with a first event.
pub struct Watcher<T> {
    poll: Box<dyn FnMut() -> Result<Polled<T>> + Send>,
    clock: Arc<dyn Clock>,
}

/// What a [`Watcher`] has to say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Polled<T> {
    /// Something changed.
    Event(T),
    /// Nothing changed.
    Quiet,
    /// The subject is gone, and its last event has been read.
    Ended,
}

impl<T> Watcher<T> {
    /// Watches whatever `read` returns; `NotFound` means that the subject is gone. `describe` gets
    /// the snapshot last reported, if any, and the present one, if the subject still exists.
    pub fn new<S: PartialEq + Send + 'static>(
        clock: Arc<dyn Clock>,
        mut read: impl FnMut() -> Result<S> + Send + 'static,
        describe: impl Fn(Option<&S>, Option<&S>) -> T + Send + 'static,
    ) -> Self {
        let (mut last, mut ended) = (None, false);
        let poll = move || {
            if ended {
                return Ok(Polled::Ended);
            }
            let present = found(read()).inspect_err(|error| {
                if error.kind == ErrorKind::Unavailable {
                    last = None;
                }
            })?;
            if present.is_some() && present == last {
                return Ok(Polled::Quiet);
            }
            let event = describe(last.as_ref(), present.as_ref());
            ended = present.is_none();
            last = present;
            Ok(Polled::Event(event))
        };
        Self { poll: Box::new(poll), clock }
    }

    /// Looks once. The caller's access is checked each time.
    pub fn poll(&mut self) -> Result<Polled<T>> {
        (self.poll)()
    }

    /// Polls four times a second until there is news, or `timeout` has passed.
    pub fn wait(&mut self, timeout: Duration) -> Result<Polled<T>> {
        let deadline = self.clock.now().after(timeout);
        loop {
            match self.poll()? {
                Polled::Quiet if self.clock.now() < deadline => self.clock.sleep(INTERVAL),
                other => return Ok(other),
            }
        }
    }
}

/// What happened on one side of a relation. A unit is changed or departed, never both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitsChange {
    /// The units that entered scope or have a new receipt.
    pub changed: BTreeMap<UnitName, Receipt>,
    /// The units that left.
    pub departed: Vec<UnitName>,
    /// The generation of that side's settings.
    pub generation: Generation,
    /// The latest revision of each secret in them.
    pub revisions: BTreeMap<SecretUri, Revision>,
}
