use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Client, Error, LockId, LockInfo, Locker, Seen};

/// A state in memory. A clone is another client of the same state and lock.
#[derive(Clone, Default)]
pub struct MemoryClient {
    store: Arc<Mutex<Store>>,
    seen: Seen,
}

#[derive(Default)]
struct Store {
    bytes: Option<Vec<u8>>,
    holder: Option<LockInfo>,
}

fn open(store: &Mutex<Store>) -> MutexGuard<'_, Store> {
    store.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Client for MemoryClient {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let bytes = open(&self.store).bytes.clone().filter(|bytes| !bytes.is_empty());
        self.seen.record(bytes.as_deref());
        Ok(bytes)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut store = open(&self.store);
        if !self.seen.admits(store.bytes.as_deref()) {
            return Err(Error::Conflict("memory".into()));
        }
        store.bytes = Some(bytes.to_vec());
        self.seen.record(Some(bytes));
        Ok(())
    }

    fn delete(&mut self) -> Result<(), Error> {
        open(&self.store).bytes = None;
        self.seen.record(None);
        Ok(())
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        Some(self)
    }

    fn force_push(&mut self) {
        self.seen = Seen::default();
    }
}

impl Locker for MemoryClient {
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        let mut store = open(&self.store);
        if let Some(holder) = &store.holder {
            return Err(Error::locked_by(holder.clone()));
        }
        store.holder = Some(info.clone());
        Ok(info.id.clone())
    }

    fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        let mut store = open(&self.store);
        store.holder.take_if(|holder| holder.id == *id);
        match &store.holder {
            Some(holder) => Err(Error::NotHeld(format!("the state is locked {holder}"))),
            None => Ok(()),
        }
    }

    fn holder(&mut self) -> Result<Option<LockInfo>, Error> {
        Ok(open(&self.store).holder.clone())
    }

    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error> {
        self.unlock(id)
    }
}

impl fmt::Debug for MemoryClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryClient").finish_non_exhaustive()
    }
}
