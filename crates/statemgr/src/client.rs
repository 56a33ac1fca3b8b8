use crate::{Error, LockId, LockInfo};

/// The place where one state is stored.
pub trait Client: Send {
    /// The stored bytes. Empty content is `None`; denied access never is.
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error>;

    /// Stores `bytes`, unless another writer has changed the state since this client last read or
    /// wrote it, which is [`Error::Conflict`]. A client that has done neither just writes.
    ///
    /// A write whose answer was lost is not taken for another writer's, so it is safe to retry.
    fn put(&mut self, bytes: &[u8]) -> Result<(), Error>;

    /// Removes the state. Removing one that does not exist succeeds.
    fn delete(&mut self) -> Result<(), Error>;

    /// The state's lock, unless the backend is set up without one.
    fn locker(&mut self) -> Option<&mut dyn Locker>;

    /// Makes the next [`put`](Self::put) replace whatever is stored.
    fn force_push(&mut self) {}

    /// Whether what `get` returns after `put` may differ in serial, lineage and bytes.
    fn rewrites(&self) -> bool {
        false
    }

    /// Whether this is a local file, for which the engines number snapshots a little differently.
    fn is_local(&self) -> bool {
        false
    }
}

/// The lock of one state. It excludes the stock engines too, and is not re-entrant.
pub trait Locker {
    /// Tries once to take the lock. If it is held, the error is [`Error::Locked`].
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error>;

    /// Releases a lock that this client took. Another's lock is left, with [`Error::NotHeld`].
    fn unlock(&mut self, id: &LockId) -> Result<(), Error>;

    /// Who holds the lock. `None` if it is free, if the backend keeps no record, or if its locks
    /// end with the process that took them.
    fn holder(&mut self) -> Result<Option<LockInfo>, Error>;

    /// Releases the lock with this id, whoever took it. A lock with another id is left, with an
    /// error, and so is one that only its process can release. A free lock is no error.
    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error>;
}
