//! Tests of the manager's rules, over a client in memory that can be made to fail.

mod importing;
mod locking;
mod persisting;

use std::sync::{Arc, Mutex};

use serde_json::json;
use terrace_statefile::{Output, State};
use terrace_statemgr::{Client, Error, Locker, Manager, MemoryClient, SnapshotMeta, conformance};

/// Logs the calls to a [`MemoryClient`], and spoils the next one on request.
#[derive(Clone, Default)]
struct Spy {
    inner: MemoryClient,
    calls: Arc<Mutex<Vec<&'static str>>>,
    fault: Arc<Mutex<Option<Fault>>>,
    local: bool,
    lockless: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Get,
    Put,
    AnswerToPut,
}

impl Spy {
    fn holding(state: &State) -> Spy {
        let spy = Spy::default();
        spy.store(&state.to_bytes());
        spy
    }

    /// Writes as another writer.
    fn store(&self, bytes: &[u8]) {
        self.inner.clone().put(bytes).unwrap();
    }

    fn stored(&self) -> State {
        State::parse(&self.inner.clone().get().unwrap().unwrap()).unwrap()
    }

    /// A manager that has refreshed.
    fn manager(&self) -> Manager {
        let mut manager = Manager::new(Box::new(self.clone()));
        manager.refresh().unwrap();
        self.calls();
        manager
    }

    /// The calls since this was last asked.
    fn calls(&self) -> Vec<&'static str> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }

    fn fail(&self, fault: Fault) {
        *self.fault.lock().unwrap() = Some(fault);
    }

    fn pass(&self, point: Fault) -> Result<(), Error> {
        let fault = self.fault.lock().unwrap().take_if(|fault| *fault == point);
        fault.map_or(Ok(()), |_| Err(Error::Unavailable("as asked".into())))
    }

    fn note(&mut self, call: &'static str) -> &mut MemoryClient {
        self.calls.lock().unwrap().push(call);
        &mut self.inner
    }
}

impl Client for Spy {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        self.pass(Fault::Get)?;
        self.note("get").get()
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.pass(Fault::Put)?;
        self.note("put").put(bytes)?;
        self.pass(Fault::AnswerToPut)
    }

    fn delete(&mut self) -> Result<(), Error> {
        self.note("delete").delete()
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        if self.lockless { None } else { self.note("locker").locker() }
    }

    fn force_push(&mut self) {
        self.note("force_push").force_push();
    }

    fn is_local(&self) -> bool {
        self.local
    }
}

/// A state whose content is one output, or nothing if `value` is empty.
fn state(lineage: &str, serial: u64, value: &str) -> State {
    let mut state = State::empty();
    state.set_lineage(lineage);
    state.set_serial(serial);
    if !value.is_empty() {
        state.set_outputs([("o".into(), Output::new(json!(value), json!("string"), false))].into());
    }
    state
}

/// A state as `lineage serial value`.
fn brief(state: &State) -> String {
    let value = state.outputs().remove("o").map(|output| output.value).unwrap_or_default();
    format!("{} {} {}", state.lineage(), state.serial(), value.as_str().unwrap_or("-"))
}

fn meta(lineage: &str, serial: u64) -> SnapshotMeta {
    SnapshotMeta { lineage: lineage.into(), serial }
}

#[test]
fn the_memory_client_conforms() {
    let store = MemoryClient::default();
    conformance::storage(&|| Box::new(store.clone()));
    conformance::locks(&|| Box::new(store.clone()), conformance::Locks::Recorded);
}

#[test]
#[should_panic(expected = "a second first write")]
fn the_suite_catches_a_client_that_overwrites_blindly() {
    struct Blind(MemoryClient);
    impl Client for Blind {
        fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
            self.0.get()
        }
        fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
            self.0.force_push();
            self.0.put(bytes)
        }
        fn delete(&mut self) -> Result<(), Error> {
            self.0.delete()
        }
        fn locker(&mut self) -> Option<&mut dyn Locker> {
            None
        }
    }
    let store = MemoryClient::default();
    conformance::storage(&|| Box::new(Blind(store.clone())));
}
