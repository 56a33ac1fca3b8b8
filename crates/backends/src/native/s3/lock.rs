//! Locking with the lock file, the DynamoDB item, or both, in the engines' order.

use terrace_statemgr::{Error, LockId, LockInfo, Locker};

use super::S3;
use super::bucket::{Bucket, Condition, Kind, PutOutcome};
use super::table::Table;

/// A place that holds at most one lock record.
#[derive(Clone, Copy)]
enum Slot<'a> {
    File(&'a Bucket),
    Item(&'a Table),
}

impl Slot<'_> {
    fn take(self, info: &LockInfo) -> Result<(), Error> {
        let record = info.to_json();
        // The holder may leave between our attempt and our look at its record.
        for _ in 0..3 {
            let created = match self {
                Slot::File(bucket) => {
                    let put = bucket.put(Kind::Lock, record.as_bytes(), &Condition::Absent)?;
                    matches!(put, PutOutcome::Done)
                }
                Slot::Item(table) => table.create_lock(&record)?,
            };
            if created {
                return Ok(());
            }
            match self.read()? {
                // A repeated request ran into the lock that the first one took.
                Some((holder, _)) if holder.id == info.id => return Ok(()),
                Some((holder, _)) => return Err(Error::locked_by(holder)),
                None => {}
            }
        }
        Err(Error::locked_by(LockInfo::unrecorded("a quick succession of others")))
    }

    /// The holder, and the text of its record.
    fn read(self) -> Result<Option<(LockInfo, String)>, Error> {
        let text = match self {
            Slot::File(bucket) => match bucket.get(Kind::Lock)? {
                (None, Condition::Absent) => None,
                (bytes, _) => Some(String::from_utf8_lossy(&bytes.unwrap_or_default()).into()),
            },
            Slot::Item(table) => table.lock_record()?,
        };
        let unreadable = || LockInfo::unrecorded("a holder whose record cannot be read");
        Ok(text.map(|text| (LockInfo::parse(text.as_bytes()).unwrap_or_else(unreadable), text)))
    }

    fn release(self, id: &LockId) -> Result<(), Error> {
        match (self.read()?, self) {
            (None, _) => Ok(()),
            (Some((holder, _)), _) if holder.id != *id => {
                Err(Error::NotHeld(format!("the state is locked {holder}")))
            }
            (Some(_), Slot::File(bucket)) => bucket.delete(Kind::Lock),
            (Some((_, record)), Slot::Item(table)) => table.delete_lock(&record),
        }
    }
}

impl S3 {
    fn slots(&self) -> Vec<Slot<'_>> {
        let file = self.use_lockfile.then_some(Slot::File(&self.bucket));
        file.into_iter().chain(self.table.as_ref().map(Slot::Item)).collect()
    }
}

impl Locker for S3 {
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        let info = LockInfo { path: self.bucket.path.clone(), ..info.clone() };
        if self.held.as_ref() == Some(&info.id) {
            return Err(Error::locked_by(info));
        }
        let slots = self.slots();
        for (at, slot) in slots.iter().enumerate() {
            if let Err(error) = slot.take(&info) {
                // An attempt that got no answer may have taken its lock too. Whatever cannot be
                // released now carries our id, and the first failure is the one to report.
                for taken in &slots[..at + usize::from(error.is_transient())] {
                    let _ = taken.release(&info.id);
                }
                return Err(error);
            }
        }
        self.held = Some(info.id.clone());
        Ok(info.id)
    }

    fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        // The file goes last, or a waiter that wins it would run into the item.
        let results: Vec<_> = self.slots().iter().rev().map(|slot| slot.release(id)).collect();
        self.held.take_if(|held| held == id);
        results.into_iter().collect()
    }

    fn holder(&mut self) -> Result<Option<LockInfo>, Error> {
        let first = self.slots().into_iter().find_map(|slot| slot.read().transpose());
        Ok(first.transpose()?.map(|(holder, _)| holder))
    }

    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error> {
        self.unlock(id)
    }
}
