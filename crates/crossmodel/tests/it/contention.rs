//! A transaction that loses a race is rebuilt, a bounded number of times.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use terrace_crossmodel::store::{Filter, MemoryStore, Mode, Store, Table, Transaction};
use terrace_crossmodel::*;

/// Refuses as many commits as it is told to.
#[derive(Default)]
struct Contended(MemoryStore, AtomicUsize);

struct Racing<'a>(Box<dyn Transaction + 'a>, &'a AtomicUsize);

impl Store for Contended {
    fn begin(&self, mode: Mode) -> Result<Box<dyn Transaction + '_>> {
        Ok(Box::new(Racing(self.0.begin(mode)?, &self.1)))
    }
}

impl Transaction for Racing<'_> {
    fn select(
        &mut self,
        table: &Table,
        filter: Filter,
        limit: Option<usize>,
    ) -> Result<Vec<String>> {
        self.0.select(table, filter, limit)
    }

    fn put(&mut self, table: &Table, columns: &[String], body: &str) -> Result<bool> {
        self.0.put(table, columns, body)
    }

    fn delete(&mut self, table: &Table, filter: Filter) -> Result<bool> {
        self.0.delete(table, filter)
    }

    fn commit(self: Box<Self>) -> Result<()> {
        match self.1.fetch_update(SeqCst, SeqCst, |losses| losses.checked_sub(1)) {
            Ok(_) => Err(Error::new(ErrorKind::Conflict, "lost")),
            Err(_) => self.0.commit(),
        }
    }
}

#[test]
fn five_rebuilds_and_then_a_conflict() {
    let store = Arc::new(Contended::default());
    let service = Service::open(store.clone(), Arc::new(ManualClock::default()), None).unwrap();
    let (registry, name) =
        (service.connect(UserName::admin()), "acme/shop".parse::<ProjectName>().unwrap());
    store.1.store(6, SeqCst);
    assert_eq!(registry.add_project(&name).unwrap_err().kind, ErrorKind::Conflict);
    assert_eq!(registry.all_projects().unwrap(), []);
    store.1.store(5, SeqCst);
    let added = registry.add_project(&name).unwrap();
    assert_eq!(registry.all_projects().unwrap(), [added.uuid]);
}
