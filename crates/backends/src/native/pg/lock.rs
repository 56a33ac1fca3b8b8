//! Advisory locks that exclude both engines.
//!
//! An engine locks a row by its id. While there is no row it locks a creation key instead, which
//! differs between the engines and stands for many states. terrace takes both of those *shared*,
//! which stops the engines but lets one run hold many new states, and adds a key for each state.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use terrace_statemgr::{Error, LockId, LockInfo, Locker};

use super::{Database, Pg, Session};
use crate::native::shared::guard;

const TERRAFORM_CREATION_KEY: i64 = -1;

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Exclusive(i64),
    Creation(i64),
}

impl Key {
    /// Calls one of the functions that try and release advisory locks.
    fn call(self, session: &Session, function: &str) -> Result<bool, Error> {
        let sql = match self {
            Key::Exclusive(key) => format!("SELECT {function}({key})::text"),
            Key::Creation(key) => format!("SELECT {function}_shared({key})::text"),
        };
        Ok(session.first_row(&sql, &[])?.is_some_and(|row| row == ["true"]))
    }
}

/// A lock that this client holds. Dropping it releases the lock.
pub(super) struct HeldLock {
    id: LockId,
    own_key: i64,
    database: Arc<Database>,
    session: Session,
    keys: Vec<Key>,
}

impl HeldLock {
    fn add(&mut self, key: Key) -> Result<(), Error> {
        if !key.call(&self.session, "pg_try_advisory_lock")? {
            return Err(locked());
        }
        self.keys.push(key);
        Ok(())
    }

    /// Notes that the row with this id is now locked, and lets go of the creation keys.
    pub(super) fn move_to_row(&mut self, id: &str) -> Result<(), Error> {
        self.keys.push(row_key(id)?);
        self.release(|key| matches!(key, Key::Creation(_)))
    }

    fn release(&mut self, which: fn(&Key) -> bool) -> Result<(), Error> {
        while let Some(at) = self.keys.iter().rposition(which) {
            if !self.session.is_closed() {
                self.keys[at].call(&self.session, "pg_advisory_unlock")?;
            }
            self.keys.remove(at);
        }
        Ok(())
    }
}

impl Drop for HeldLock {
    fn drop(&mut self) {
        // What cannot be released ends with the connection.
        let _ = self.release(|_| true);
        guard(&self.database.locked).remove(&self.own_key);
    }
}

impl Pg {
    fn take(&self, id: &LockId) -> Result<HeldLock, Error> {
        let (session, own_key) = (self.database.session()?, self.own_key());
        if !guard(&self.database.locked).insert(own_key) {
            return Err(locked());
        }
        let database = Arc::clone(&self.database);
        let mut held = HeldLock { id: id.clone(), own_key, database, session, keys: Vec::new() };
        held.add(Key::Exclusive(own_key))?;
        // An engine that holds its creation key may have made this very row under it.
        held.add(Key::Creation(TERRAFORM_CREATION_KEY))?;
        held.add(Key::Creation(self.tofu_creation_key()))?;
        if let Some([id]) = self.select(&held.session, "id::text")?.as_deref() {
            held.add(row_key(id)?)?;
            held.release(|key| matches!(key, Key::Creation(_)))?;
        }
        Ok(held)
    }

    /// The connection to write on: that of the lock, so that no write outlives it.
    pub(super) fn session_for_write(&self) -> Result<Session, Error> {
        match &self.held {
            Some(held) if held.session.is_closed() => {
                Err(Error::NotHeld("it ended with its connection; run the command again".into()))
            }
            Some(held) => Ok(held.session.clone()),
            None => self.database.session(),
        }
    }

    /// Negative, so that it is no row's id.
    fn own_key(&self) -> i64 {
        let hash = Sha256::digest([&self.schema[..], &self.table, &self.workspace].join("\0"));
        -hash.iter().take(7).fold(1, |key, byte| key << 8 | i64::from(*byte))
    }

    /// Minus the 32-bit FNV-1 hash of the schema and table.
    fn tofu_creation_key(&self) -> i64 {
        let step = |hash: u32, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte);
        -i64::from(format!("{}\0{}", self.schema, self.table).bytes().fold(0x811c_9dc5, step))
    }
}

impl Locker for Pg {
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        self.held = Some(self.take(&info.id)?);
        Ok(info.id.clone())
    }

    fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        let held = self.held.as_mut().filter(|held| held.id == *id);
        held.ok_or_else(|| Error::NotHeld(format!("this run has no lock {id}")))?
            .release(|_| true)?;
        self.held = None;
        Ok(())
    }

    fn holder(&mut self) -> Result<Option<LockInfo>, Error> {
        Ok(None)
    }

    /// The lock ends with its connection, so this can only find out that it has.
    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error> {
        self.unlock(id).or_else(|_| self.take(id).map(drop))
    }
}

fn row_key(id: &str) -> Result<Key, Error> {
    let id = id.parse().map_err(|_| Error::Settings("the table's `id` is not a number".into()))?;
    Ok(Key::Exclusive(id))
}

fn locked() -> Error {
    Error::locked_by(LockInfo::unrecorded("another PostgreSQL session"))
}
