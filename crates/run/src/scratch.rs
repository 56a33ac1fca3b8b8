//! The `.terrace` directory, and one run's private part of it.

use std::fs::{DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use crate::holder::{Holder, Life};
use crate::loans::{self, Loans};
use crate::{Error, journal};

/// The file that a run keeps locked for as long as its process lives. It names the [`Holder`].
const ALIVE: &str = "alive";
const RUNS: &str = ".terrace/runs";
/// An empty file for each run that is over and may have left a lock.
const ENDED: &str = ".terrace/ended";
/// A file system in memory.
const MEMORY: &str = "/dev/shm";

/// One run's directory. Dropping it removes it, unless it holds a journal.
pub(crate) struct Scratch {
    top: PathBuf,
    dir: PathBuf,
    holder: Holder,
    next: AtomicUsize,
    pub(crate) loans: Arc<Loans>,
    alive: File,
}

impl Scratch {
    pub(crate) fn create(top: &Path) -> Result<Self, Error> {
        let holder = Holder::this_process(&uuid::Uuid::new_v4().simple().to_string()[..16]);
        let dir = top.join(RUNS).join(&holder.run);
        make_dir(&top.join(RUNS))?;
        let ignore = top.join(".terrace/.gitignore");
        if !ignore.exists() {
            std::fs::write(&ignore, "*\n").map_err(Error::io(&ignore))?;
        }
        // Under this lock, no run is between making its directory and marking it as alive.
        let _sweeping = sweep(top)?;
        make_dir(&dir)?;
        let mut alive = lock_file(&dir.join(ALIVE))?;
        alive.write_all(holder.to_string().as_bytes()).map_err(Error::io(&dir))?;
        let loans = Arc::new(Loans::new(top, &dir));
        Ok(Self { top: top.to_owned(), dir, holder, next: AtomicUsize::new(0), loans, alive })
    }

    /// The run's id, which its locks carry.
    pub(crate) fn id(&self) -> &str {
        &self.holder.run
    }

    /// A directory that outlives the run.
    pub(crate) fn shared_dir(&self, name: &str) -> Result<PathBuf, Error> {
        let dir = self.top.join(".terrace").join(name);
        make_dir(&dir).map(|()| dir)
    }

    /// A new, empty directory of this run.
    pub(crate) fn fresh_dir(&self) -> Result<PathBuf, Error> {
        let dir = self.dir.join(self.next.fetch_add(1, Ordering::Relaxed).to_string());
        make_dir(&dir).map(|()| dir)
    }

    /// A private directory that is on no disk, where the system has such a place. Its name says
    /// whose it is, so that it can be removed after a kill.
    pub(crate) fn memory_dir(&self) -> Result<TempDir, Error> {
        let home = if cfg!(target_os = "linux") { Path::new(MEMORY) } else { &self.dir };
        private_dir(home, &format!("{}.", self.holder.to_string().replace(' ', "-")))
    }

    /// Has a file put back as it is now when the run ends. Returns whether the user has one.
    pub(crate) fn borrow(&self, path: &Path) -> Result<bool, Error> {
        self.loans.borrow(path)
    }

    /// Lets `recover` know later that a lock which this run leaves behind is a dead run's.
    pub(crate) fn leaves_a_lock(&self) {
        mark_ended(&self.top, self.id());
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.loans.give_back();
        if journal::find(&self.dir).is_empty() {
            let _ = std::fs::remove_dir_all(&self.dir);
        }
        // Closing is not enough while a child that is being started shares the descriptor.
        let _ = self.alive.unlock();
    }
}

/// Clears up after dead runs whose engines are gone too. A journal stays, for `recover`.
/// No run starts until the returned file is closed.
pub(crate) fn sweep(top: &Path) -> Result<File, Error> {
    let sweeping = lock_file(&top.join(".terrace/runs.lock"))?;
    let mut swept = Vec::new();
    for dir in dead_runs(top) {
        let run = run_id(&dir);
        if runs_elsewhere(&dir) || !journal::running_engines(&dir).is_empty() {
            continue;
        }
        loans::give_back_for(top, &dir);
        if journal::find(&dir).is_empty() {
            mark_ended(top, &run);
            let _ = std::fs::remove_dir_all(&dir);
        }
        swept.push(run);
    }
    if !swept.is_empty() {
        sweep_memory(&|holder| swept.contains(&holder.run));
    }
    Ok(sweeping)
}

/// Removes what the runs that `is_over` picks have left in memory.
pub(crate) fn sweep_memory(is_over: &dyn Fn(&Holder) -> bool) {
    for entry in std::fs::read_dir(MEMORY).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().replace('-', " ");
        let holder = name.split_once('.').and_then(|(holder, _)| holder.parse().ok());
        if holder.is_some_and(|holder| is_over(&holder)) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

fn mark_ended(top: &Path, run: &str) {
    // Without the mark, the user may have to vouch for the run's end.
    let _ =
        make_dir(&top.join(ENDED)).and_then(|()| write_private(&top.join(ENDED).join(run), &[]));
}

/// The directories that no process keeps locked.
pub(crate) fn dead_runs(top: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(top.join(RUNS)).into_iter().flatten().flatten();
    let mut dirs: Vec<_> = entries.map(|entry| entry.path()).collect();
    dirs.retain(|dir| life_of_dir(dir) == Life::Dead);
    dirs.sort();
    dirs
}

/// Whether an unlocked directory is only a copy of that of a run which still works.
pub(crate) fn runs_elsewhere(dir: &Path) -> bool {
    let holder = std::fs::read_to_string(dir.join(ALIVE)).unwrap_or_default().parse();
    holder.is_ok_and(|holder| is_another_live_process(&holder))
}

/// A program that embeds this library outlives its runs, so its own process proves nothing.
fn is_another_live_process(holder: &Holder) -> bool {
    holder.process.pid != std::process::id() && holder.process.life() == Life::Alive
}

pub(crate) fn run_id(dir: &Path) -> String {
    dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether the run that holds a lock still works, as far as can be known from here.
pub(crate) fn life(top: &Path, holder: &Holder) -> Life {
    if is_another_live_process(holder) {
        return Life::Alive;
    }
    match life_of_dir(&top.join(RUNS).join(&holder.run)) {
        Life::Unknown if top.join(ENDED).join(&holder.run).exists() => Life::Dead,
        Life::Unknown => holder.process.life(),
        known => known,
    }
}

fn life_of_dir(dir: &Path) -> Life {
    match File::open(dir.join(ALIVE)).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Life::Dead,
        Ok(Err(TryLockError::WouldBlock)) => Life::Alive,
        _ => Life::Unknown,
    }
}

/// Makes a directory that only the user can enter.
pub(crate) fn make_dir(dir: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(Error::io(dir))
}

/// The same inside `home`, under a new name, until it is dropped.
pub(crate) fn private_dir(home: &Path, prefix: &str) -> Result<TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
    builder.tempdir_in(home).map_err(Error::io(home))
}

/// Writes a file that only the user can read.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(bytes)).map_err(Error::io(path))
}

/// Writes all of a private file or none of it. A `durable` one also survives a power cut.
pub(crate) fn write_whole(path: &Path, bytes: &[u8], durable: bool) -> io::Result<()> {
    let dir = path.parent().ok_or(io::ErrorKind::NotFound)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    if durable {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    if durable { File::open(dir)?.sync_all() } else { Ok(()) }
}

/// Waits for an exclusive lock, which lasts until the file is closed.
pub(crate) fn lock_file(path: &Path) -> Result<File, Error> {
    let file = OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(Error::io(path))
}
