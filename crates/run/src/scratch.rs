//! The `.terrace` directory, and one run's private part of it.

use std::collections::BTreeMap;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::pool::hold;
use crate::{Error, journal};

/// The file that a run keeps locked for as long as its process lives.
const ALIVE: &str = "alive";

/// One run's directory. Dropping it removes it, unless it holds a journal.
pub(crate) struct Scratch {
    home: PathBuf,
    dir: PathBuf,
    id: String,
    next: AtomicUsize,
    /// Files in roots that the stock engine rewrites, with what they held before.
    borrowed: Mutex<BTreeMap<PathBuf, Option<Vec<u8>>>>,
    _alive: File,
}

impl Scratch {
    pub(crate) fn create(top: &Path) -> Result<Self, Error> {
        let home = top.join(".terrace");
        let id = uuid::Uuid::new_v4().simple().to_string()[..16].to_owned();
        let dir = home.join("runs").join(&id);
        make_dir(&home)?;
        let ignore = home.join(".gitignore");
        if !ignore.exists() {
            std::fs::write(&ignore, "*\n").map_err(Error::io(&ignore))?;
        }
        // Under this lock, no run is between making its directory and marking it as alive.
        let _sweeping = lock_file(&home.join("runs.lock"))?;
        for dead in dead_runs(top).iter().filter(|dead| journal::find(dead).is_empty()) {
            let _ = std::fs::remove_dir_all(dead);
        }
        make_dir(&dir)?;
        let alive = lock_file(&dir.join(ALIVE))?;
        let (next, borrowed) = Default::default();
        Ok(Self { home, dir, id, next, borrowed, _alive: alive })
    }

    /// The run's id, which its locks carry.
    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    /// A directory that outlives the run.
    pub(crate) fn shared_dir(&self, name: &str) -> Result<PathBuf, Error> {
        let dir = self.home.join(name);
        make_dir(&dir).map(|()| dir)
    }

    /// A new, empty directory of this run.
    pub(crate) fn fresh_dir(&self) -> Result<PathBuf, Error> {
        let dir = self.dir.join(self.next.fetch_add(1, Ordering::Relaxed).to_string());
        make_dir(&dir).map(|()| dir)
    }

    /// Has a file put back as it is now when the run ends. Returns whether the user has one.
    pub(crate) fn borrow(&self, path: &Path) -> Result<bool, Error> {
        let mut borrowed = hold(&self.borrowed);
        if let Some(content) = borrowed.get(path) {
            return Ok(content.is_some());
        }
        let content = match std::fs::read(path) {
            Ok(content) => Some(content),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            Err(error) => return Err(Error::io(path)(error)),
        };
        Ok(borrowed.entry(path.to_owned()).or_insert(content).is_some())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for (path, content) in hold(&self.borrowed).iter() {
            let _ = match content {
                Some(content) if std::fs::read(path).is_ok_and(|now| now == *content) => Ok(()),
                Some(content) => std::fs::write(path, content),
                None => std::fs::remove_file(path),
            };
        }
        if journal::find(&self.dir).is_empty() {
            let _ = std::fs::remove_dir_all(&self.dir);
        }
    }
}

/// The directories of runs whose process is gone.
pub(crate) fn dead_runs(top: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(top.join(".terrace/runs")).into_iter().flatten().flatten();
    let dead = |dir: &PathBuf| {
        File::open(dir.join(ALIVE)).is_ok_and(|file| file.try_lock_shared().is_ok())
    };
    let mut dirs: Vec<_> = entries.map(|entry| entry.path()).filter(dead).collect();
    dirs.sort();
    dirs
}

/// Makes a directory that only the user can enter.
pub(crate) fn make_dir(dir: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(Error::io(dir))
}

/// Writes a file that only the user can read.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(bytes)).map_err(Error::io(path))
}

/// Waits for an exclusive lock, which lasts until the file is closed.
pub(crate) fn lock_file(path: &Path) -> Result<File, Error> {
    let file = OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(Error::io(path))
}
