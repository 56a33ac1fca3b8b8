//! The `local` backend: a file, locked with `fcntl` and rewritten in place.

mod lock;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use terrace_statefile::MAX_BYTES;
use terrace_statemgr::{Client, Error, Locker, Seen};

use crate::Spec;
use crate::settings::Settings;

pub(crate) const OPTIONS: &[&str] = &["path", "workspace_dir"];

pub(crate) struct Local {
    path: PathBuf,
    held: Option<lock::HeldLock>,
    seen: Seen,
    backed_up: bool,
}

impl Local {
    pub(crate) fn open(spec: &Spec) -> Result<Local, Error> {
        let path = spec.dir.join(terrace_place::local_file(&Settings::of(spec))?);
        Ok(Local { path, held: None, seen: Seen::default(), backed_up: false })
    }

    fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    fn error(&self, verb: &str, error: &io::Error) -> Error {
        let text = format!("cannot {verb} {}: {error}", self.path.display());
        match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Error::Denied(text),
            ErrorKind::FileTooLarge if verb == "read" => terrace_statefile::Error::TooLarge.into(),
            ErrorKind::IsADirectory | ErrorKind::NotADirectory => Error::Settings(text),
            _ => Error::Unavailable(text),
        }
    }

    /// Writes, unless another writer has been there, which gives `false`.
    fn replace(&mut self, file: &File, bytes: &[u8]) -> io::Result<bool> {
        let old = read_all(file)?;
        if !self.seen.admits(Some(&old)) {
            return Ok(false);
        }
        if !self.backed_up && !old.is_empty() && old != bytes {
            let mut backup = tempfile::NamedTempFile::new_in(self.dir())?;
            backup.write_all(&old)?;
            backup.as_file().sync_all()?;
            backup.persist(self.path.with_added_extension("backup"))?;
            self.backed_up = true;
        }
        self.seen.attempt(bytes);
        if let Err(error) = overwrite(file, old.len(), bytes) {
            // The first failure is the one to report, whether or not this repairs the file.
            let _ = file.write_all_at(&old, 0).and_then(|()| file.set_len(old.len() as u64));
            return Err(error);
        }
        if old.is_empty() {
            File::open(self.dir())?.sync_all()?;
        }
        self.seen.record(Some(bytes));
        Ok(true)
    }
}

impl Client for Local {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let bytes = match &self.held {
            Some(held) if held.is_at(&self.path) => read_all(&held.file),
            _ => File::open(&self.path).and_then(|file| read_all(&file)),
        };
        let bytes = match bytes {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|error| self.error("read", &error))?,
        };
        self.seen.record(Some(&bytes));
        Ok(Some(bytes).filter(|bytes| !bytes.is_empty()))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let held = self.held.take();
        let written = match &held {
            Some(held) if held.is_at(&self.path) => self.replace(&held.file, bytes),
            _ if !self.path.exists() && !self.seen.admits(None) => Ok(false),
            _ => open_or_create(&self.path).and_then(|file| self.replace(&file, bytes)),
        };
        self.held = held;
        match written.map_err(|error| self.error("write", &error))? {
            true => Ok(()),
            false => Err(Error::Conflict(self.path.display().to_string())),
        }
    }

    fn delete(&mut self) -> Result<(), Error> {
        let deleted = match &mut self.held {
            Some(held) => held.empty(),
            None => remove(&self.path),
        };
        deleted.map_err(|error| self.error("delete", &error))?;
        self.seen.record(None);
        Ok(())
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        Some(self)
    }

    fn force_push(&mut self) {
        self.seen = Seen::default();
    }

    fn is_local(&self) -> bool {
        true
    }
}

/// Rewrites a file in place, since a rename would leave the lock behind on the old inode.
///
/// Padding with spaces keeps the file valid JSON between the steps, and makes a full disk show
/// before any of the old content is gone.
fn overwrite(file: &File, old_length: usize, bytes: &[u8]) -> io::Result<()> {
    if old_length > 0 && bytes.len() > old_length {
        file.write_all_at(&vec![b' '; bytes.len() - old_length], old_length as u64)?;
    }
    let mut padded = bytes.to_vec();
    padded.resize(bytes.len().max(old_length), b' ');
    file.write_all_at(&padded, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

fn read_all(mut file: &File) -> io::Result<Vec<u8>> {
    if file.metadata()?.len() > MAX_BYTES as u64 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The lock of another state may remove a directory on the way, even while that is being made.
fn open_or_create(path: &Path) -> io::Result<File> {
    let open = || {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| private().create(true).open(path))
    };
    let raced =
        |it: &io::Error| matches!(it.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists);
    (0..100).map(|_| open()).find(|it| !it.as_ref().is_err_and(raced)).unwrap_or_else(open)
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).mode(0o600);
    options
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
