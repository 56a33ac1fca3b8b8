//! The behaviour that every [`Client`] must show, as a test suite. A failed check panics.
//!
//! ```
//! use terrace_statemgr::{MemoryClient, conformance};
//!
//! let store = MemoryClient::default();
//! conformance::storage(&|| Box::new(store.clone()));
//! conformance::locks(&|| Box::new(store.clone()), conformance::Locks::Recorded);
//! ```

use std::sync::Barrier;

use serde_json::json;
use terrace_statefile::{Output, State};

use crate::{Client, Error, LockInfo, Locker, Manager};

/// Makes one more client of the same state.
pub type Open<'a> = &'a (dyn Fn() -> Box<dyn Client> + Sync);

/// What becomes of a lock whose client is gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Locks {
    /// It stays, with its record, until someone forces it open.
    Recorded,
    /// It is released.
    EndWithClient,
}

/// Checks reading, writing and deleting, from a state that does not exist yet. None is left,
/// unless the client [rewrites](Client::rewrites), in which case an empty one may be.
pub fn storage(open: Open<'_>) {
    let (mut ours, mut theirs) = (open(), open());
    assert_eq!(ours.get(), Ok(None), "a missing state reads as none");
    assert_eq!(theirs.get(), Ok(None), "reading creates nothing");

    ours.put(&sample(1, &"long ".repeat(2000)).to_bytes()).expect("the first write");
    let late = theirs.put(&sample(1, "late").to_bytes());
    assert!(matches!(late, Err(Error::Conflict(_))), "a second first write gave {late:?}");

    write_and_read_back(&mut *ours, &mut *theirs, &sample(2, "<short> é \u{2028} \\ \"'"));
    write_and_read_back(&mut *theirs, &mut *open(), &sample(3, "newer"));
    for _ in 0..2 {
        let stale = ours.put(&sample(3, "stale").to_bytes());
        assert!(matches!(stale, Err(Error::Conflict(_))), "a stale write gave {stale:?}");
    }
    assert!(read(&mut *open()).same_content(&sample(3, "newer")), "a conflict changes nothing");
    ours.force_push();
    write_and_read_back(&mut *ours, &mut *theirs, &sample(2, "forced"));

    let mut manager = Manager::new(open());
    manager.refresh().expect("refreshing");
    let before = manager.snapshot_meta();
    manager.write_state(&sample(0, "managed"));
    manager.persist().expect("persisting");
    let stored = read(&mut *theirs);
    assert!(stored.same_content(&sample(0, "managed")) && stored.serial() > before.serial);
    assert_eq!(stored.lineage(), before.lineage);
    assert_eq!(stored.serial(), manager.snapshot_meta().serial);

    theirs.delete().expect("deleting");
    theirs.delete().expect("deleting nothing");
    if let Some(left) = ours.get().expect("reading after a delete") {
        assert!(ours.rewrites() && State::parse(&left).is_ok_and(|state| state.is_empty()));
    }
}

/// Checks that clients exclude each other, without a state and with one. A state is left.
pub fn locks(open: Open<'_>, kind: Locks) {
    let (mut ours, mut theirs) = (open(), open());
    for text in ["first", "second"] {
        let before = ours.get().expect("reading");
        let info = LockInfo::new("apply", "ada@desk", "a <run> & more");
        let id = locker(&mut ours).lock(&info).expect("taking a free lock");
        assert_refused(&mut theirs);
        assert_refused(&mut ours);
        let seen = theirs.get().expect("a lock does not stop readers");
        assert_eq!(seen.is_some(), before.is_some(), "locking creates no state");

        let serial = before.map_or(1, |_| read(&mut *ours).serial() + 1);
        write_and_read_back(&mut *ours, &mut *theirs, &sample(serial, text));
        assert!(locker(&mut ours).unlock(&"another".into()).is_err(), "a wrong id unlocks");
        assert!(locker(&mut theirs).force_unlock(&"another".into()).is_err());
        let refusal = assert_refused(&mut theirs);
        if kind == Locks::Recorded {
            let holder = locker(&mut theirs).holder().expect("asking").expect("a holder");
            assert_eq!(LockInfo { path: String::new(), ..holder.clone() }, info);
            assert_eq!(refusal, holder);
        }
        locker(&mut ours).unlock(&id).expect("unlocking");
        assert_eq!(locker(&mut theirs).holder(), Ok(None));
    }
    abandoned(open, kind);
    // Racers may all lose, as the engines can on PostgreSQL, but not every time.
    assert!((0..5).any(|_| race(open)), "no racer ever gets the lock");
}

fn abandoned(open: Open<'_>, kind: Locks) {
    let id = locker(&mut open()).lock(&contender()).expect("taking a released lock");
    let mut next = open();
    if kind == Locks::Recorded {
        assert_eq!(assert_refused(&mut next).id, id);
        locker(&mut next).force_unlock(&id).expect("forcing a lock open");
    }
    let id = locker(&mut next).lock(&contender()).expect("taking an abandoned lock");
    locker(&mut next).unlock(&id).expect("unlocking");
    locker(&mut next).force_unlock(&id).expect("forcing a free lock");
}

/// Whether one of several clients that ask at once gets the lock.
fn race(open: Open<'_>) -> bool {
    const RACERS: usize = 3;
    let start = Barrier::new(RACERS);
    let run = || {
        let mut client = open();
        start.wait();
        let result = locker(&mut client).lock(&contender());
        (client, result)
    };
    let results: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..RACERS).map(|_| scope.spawn(run)).collect();
        racers.into_iter().map(|racer| racer.join().expect("a racer panicked")).collect()
    });
    let mut winners = 0;
    for (mut client, result) in results {
        match result {
            Ok(id) => {
                winners += 1;
                locker(&mut client).unlock(&id).expect("the winner unlocks");
            }
            Err(error) => assert!(matches!(error, Error::Locked(_)), "a loser got {error:?}"),
        }
    }
    assert!(winners <= 1, "{winners} racers hold the lock at once");
    winners == 1
}

fn sample(serial: u64, text: &str) -> State {
    let mut state = State::empty();
    state.set_lineage("conformance");
    state.set_serial(serial);
    state.set_outputs([("o".into(), Output::new(json!(text), json!("string"), false))].into());
    state
}

fn read(client: &mut dyn Client) -> State {
    State::parse(&client.get().expect("reading").expect("a state")).expect("a valid state")
}

fn write_and_read_back(writer: &mut dyn Client, reader: &mut dyn Client, state: &State) {
    writer.put(&state.to_bytes()).expect("writing");
    let bytes = reader.get().expect("reading").expect("a state");
    assert!(State::parse(&bytes).is_ok_and(|stored| stored.same_content(state)));
    assert!(writer.rewrites() || bytes == state.to_bytes(), "the bytes changed in storage");
}

fn contender() -> LockInfo {
    LockInfo::new("plan", "bob@desk", "")
}

fn locker(client: &mut Box<dyn Client>) -> &mut dyn Locker {
    client.locker().expect("the client can lock")
}

fn assert_refused(client: &mut Box<dyn Client>) -> LockInfo {
    match locker(client).lock(&contender()) {
        Err(Error::Locked(Some(holder))) if !holder.id.as_str().is_empty() => *holder,
        other => panic!("taking a held lock gave {other:?}, not a refusal worth waiting on"),
    }
}
