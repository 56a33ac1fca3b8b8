//! Private files and directories.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

/// How often a held lock is tried again.
const POLL: Duration = Duration::from_millis(10);

/// A file or directory could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {source}", path.display())]
pub struct FileError {
    /// The file or directory.
    pub path: PathBuf,
    /// The cause.
    pub source: io::Error,
}

impl FileError {
    /// Whether the user may not write there.
    pub(crate) fn is_read_only(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self.source.kind(), PermissionDenied | ReadOnlyFilesystem)
    }

    /// For `map_err` on a call that was given `path`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self { path: path.to_owned(), source }
    }
}

/// Makes a directory that only the user can enter.
pub(crate) fn make_dir(dir: &Path) -> Result<(), FileError> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(FileError::at(dir))
}

/// The same inside `home`, under a new name, until it is dropped.
pub(crate) fn private_dir(home: &Path, prefix: &str) -> Result<TempDir, FileError> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
    builder.tempdir_in(home).map_err(FileError::at(home))
}

/// Writes a file that only the user can read.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(bytes)).map_err(FileError::at(path))
}

/// Writes all of a private file or none of it, so that it also survives a power cut.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    replace(path, bytes, Permissions::from_mode(0o600)).map_err(FileError::at(path))
}

/// The same with any permissions. A link is replaced, and its target left alone.
pub(crate) fn replace(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    let dir = path.parent().ok_or(io::ErrorKind::NotFound)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.as_file().set_permissions(permissions)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(dir)?.sync_all()
}

/// An exclusive lock on a file or a directory, until it is dropped.
pub(crate) struct HeldLock(File);

impl HeldLock {
    /// Waits for the lock, until `goes_on` fails. Where the file system has no locks, as some on a
    /// network do not, nothing is held.
    pub(crate) fn wait_for(
        file: File,
        mut goes_on: impl FnMut() -> io::Result<()>,
    ) -> io::Result<Self> {
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            goes_on()?;
            std::thread::sleep(POLL);
        }
        Ok(Self(file))
    }
}

impl Drop for HeldLock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Waits for an exclusive lock, which lasts until the file is closed.
pub(crate) fn lock_file(path: &Path) -> Result<File, FileError> {
    let file = OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(FileError::at(path))
}

/// The paths in a directory, in order. One that cannot be listed has none.
pub(crate) fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Copies a file, a link or a whole directory. Links are not followed.
pub(crate) fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_symlink() {
        std::os::unix::fs::symlink(from.read_link()?, to)
    } else if kind.is_dir() {
        fs::create_dir_all(to)?;
        fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))
        })
    } else {
        fs::copy(from, to).map(drop)
    }
}

/// Moves a file, a link or a whole directory, to another file system too.
pub(crate) fn move_tree(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            copy_tree(from, to).and_then(|()| remove_tree(from))
        }
        moved => moved,
    }
}

/// Removes a file, a link or a whole directory.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}
