//! The engines' lock: a write lock on the whole state file, and a record of its holder beside it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use terrace_statemgr::{Error, LockId, LockInfo, Locker};

use super::{Local, open_or_create, private, remove};

/// A lock that this client holds. Dropping it releases the lock and removes what it created.
pub(super) struct HeldLock {
    pub(super) file: File,
    id: LockId,
    path: PathBuf,
    /// Whether the file exists only for the sake of the lock, as long as it stays empty.
    placeholder: bool,
    /// The directories made for the lock, innermost first.
    made: Vec<PathBuf>,
}

impl HeldLock {
    /// Takes the lock, or gives `None` if it is held.
    fn take(path: &Path, id: &LockId) -> io::Result<Option<HeldLock>> {
        let missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.exists();
        // A holder removes its placeholder as it leaves, so the file may vanish at any step.
        for _ in 0..100 {
            let made = path.ancestors().skip(1).take_while(missing).map(Path::to_owned).collect();
            let placeholder = !path.exists();
            let file = open_or_create(path)?;
            match set_lock(&file, Wanted::Locked) {
                Err(Errno::EAGAIN | Errno::EACCES) => return Ok(None),
                other => other?,
            }
            if is_at(&file, path) {
                let (id, path) = (id.clone(), path.to_owned());
                return Ok(Some(HeldLock { file, id, path, placeholder, made }));
            }
        }
        Err(ErrorKind::NotFound.into())
    }

    /// Whether `path` still leads to the locked file.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        is_at(&self.file, path)
    }

    /// Deletes the state but keeps the lock.
    pub(super) fn empty(&mut self) -> io::Result<()> {
        self.placeholder = true;
        self.file.set_len(0)
    }
}

impl Drop for HeldLock {
    // None of these leftovers stops a later lock, so a failure to remove one is not reported.
    fn drop(&mut self) {
        if self.is_at(&self.path) {
            let _ = remove(&record_path(&self.path));
            let empty = self.file.metadata().is_ok_and(|file| file.len() == 0);
            if self.placeholder && empty && !self.path.is_symlink() {
                let _ = remove(&self.path);
                let _ = self.made.iter().try_for_each(fs::remove_dir);
            }
        }
        // Closing is not enough while a child that is being started shares the descriptor.
        let _ = set_lock(&self.file, Wanted::Free);
    }
}

impl Local {
    fn take(&self, id: &LockId) -> Result<HeldLock, Error> {
        let taken = match self.held {
            Some(_) => None,
            None => HeldLock::take(&self.path, id).map_err(|error| self.error("lock", &error))?,
        };
        taken.ok_or_else(|| {
            let record = fs::read(record_path(&self.path)).unwrap_or_default();
            let record = LockInfo::parse(&record);
            Error::locked_by(record.unwrap_or_else(|| LockInfo::unrecorded("another process")))
        })
    }
}

impl Locker for Local {
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        let held = self.take(&info.id)?;
        let record = LockInfo { path: self.path.display().to_string(), ..info.clone() };
        (private().create(true).truncate(true).open(record_path(&self.path)))
            .and_then(|mut file| file.write_all(record.to_json().as_bytes()))
            .map_err(|error| self.error("record the lock of", &error))?;
        self.held = Some(held);
        Ok(record.id)
    }

    fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        let not_held = || Error::NotHeld(format!("{} has no lock {id}", self.path.display()));
        self.held.take_if(|held| held.id == *id).map(drop).ok_or_else(not_held)
    }

    fn holder(&mut self) -> Result<Option<LockInfo>, Error> {
        Ok(None)
    }

    /// The lock ends with its process, so this only clears away what a dead one left.
    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error> {
        if self.unlock(id).is_err() {
            self.take(id)?.placeholder = true;
        }
        Ok(())
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    let identity = |file: fs::Metadata| (file.dev(), file.ino());
    fs::metadata(path)
        .is_ok_and(|there| file.metadata().ok().map(identity) == Some(identity(there)))
}

fn record_path(state: &Path) -> PathBuf {
    let name = state.file_name().unwrap_or_default().to_string_lossy();
    state.with_file_name(format!(".{}.lock.info", name.strip_prefix('.').unwrap_or(&name)))
}

enum Wanted {
    Locked,
    Free,
}

/// The engines' classic `fcntl` lock is lost when its process closes any descriptor of the file,
/// and does not exclude threads. Linux has a form without those faults that conflicts with it.
fn set_lock(file: &File, wanted: Wanted) -> Result<(), Errno> {
    let kind = match wanted {
        Wanted::Locked => libc::F_WRLCK,
        Wanted::Free => libc::F_UNLCK,
    };
    let range = libc::flock { l_type: kind as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    #[cfg(target_os = "linux")]
    let request = FcntlArg::F_OFD_SETLK(&range);
    #[cfg(not(target_os = "linux"))]
    let request = FcntlArg::F_SETLK(&range);
    fcntl(file, request).map(drop)
}
