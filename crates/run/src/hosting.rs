//! The provider host of a run, which is started when the first engine needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use terrace_config::InstanceId;
use terrace_host::{Attachment, Call, Error, Host, Program};

use crate::events::Events;
use crate::pool::acquire;
use crate::workdir::scratch::Scratch;

/// Dropping it waits for the host's end.
#[derive(Default)]
pub(crate) struct Hosting {
    /// With `None`, engines run their own providers.
    program: Option<Program>,
    host: Mutex<Option<Arc<Host>>>,
    cannot_start: AtomicBool,
    /// How many callers of [`Hosting::without`] are at work.
    pauses: AtomicUsize,
    /// When an ancestor of each root last finished.
    ancestors_ended: Mutex<BTreeMap<InstanceId, Instant>>,
    reported: Mutex<BTreeSet<String>>,
}

impl Hosting {
    pub(crate) fn new(program: Program) -> Self {
        Self { program: Some(program), ..Self::default() }
    }

    /// Whether new work should use the host.
    pub(crate) fn is_on(&self) -> bool {
        self.program.is_some()
            && !self.cannot_start.load(Ordering::Relaxed)
            && self.pauses.load(Ordering::Relaxed) == 0
    }

    /// Has the work that starts meanwhile do without the host.
    pub(crate) fn without<T>(&self, work: impl FnOnce() -> T) -> T {
        self.pauses.fetch_add(1, Ordering::Relaxed);
        let result = work();
        self.pauses.fetch_sub(1, Ordering::Relaxed);
        result
    }

    /// Notes that an ancestor of these roots has finished, and so may have changed credentials.
    pub(crate) fn note_ancestor_of<'a>(&self, roots: impl Iterator<Item = &'a InstanceId>) {
        let now = Instant::now();
        acquire(&self.ancestors_ended).extend(roots.map(|root| (root.clone(), now)));
    }

    pub(crate) fn since_ancestors(&self, roots: &[InstanceId]) -> Option<Duration> {
        let ended = acquire(&self.ancestors_ended);
        roots.iter().filter_map(|root| ended.get(root)).max().map(Instant::elapsed)
    }

    /// Prepares for one call of an engine. A host that has died is replaced.
    pub(crate) fn attach(&self, scratch: &Scratch, call: &Call) -> Result<Attachment, Error> {
        let host = self.host(scratch)?;
        match host.attach(call) {
            Err(Error::Gone(_)) => {
                acquire(&self.host).take_if(|current| Arc::ptr_eq(current, &host));
                self.host(scratch)?.attach(call)
            }
            attached => attached,
        }
    }

    fn host(&self, scratch: &Scratch) -> Result<Arc<Host>, Error> {
        let mut host = acquire(&self.host);
        if let Some(host) = &*host {
            return Ok(host.clone());
        }
        let program = self.program.as_ref().ok_or_else(|| Error::Start("it is off".to_owned()))?;
        let schemas = scratch.cache().join("schemas");
        let started = Host::start(program, &schemas, scratch.temporary_home());
        self.cannot_start.store(started.is_err(), Ordering::Relaxed);
        Ok(host.insert(Arc::new(started?)).clone())
    }

    /// Says why some engine does without the host, once for each reason.
    pub(crate) fn report(&self, events: &Events, why: &str) {
        if acquire(&self.reported).insert(why.to_owned()) {
            events.warn(format!("{why}; the engine runs its own providers instead"));
        }
    }
}
