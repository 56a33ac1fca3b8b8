//! Copies of directory trees, and executable files.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

/// Copies the content of `from` into `to`, which is created. Symbolic links stay links.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    replicate(from, to, &|from, to| fs::copy(from, to).map(drop))
}

/// Like [`copy_tree`], with hard links where the file system allows them.
pub fn link_tree(from: &Path, to: &Path) -> io::Result<()> {
    replicate(from, to, &|from, to| {
        fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop))
    })
}

/// Replaces the file at `path`, leaving other links to it as they are.
pub(crate) fn write_executable(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::remove_file(path)?;
    // A child does the writing. If this process had the file open while another test forked, it
    // would be "busy" for a moment, and could not be run.
    let mut tee =
        Command::new("tee").arg(path).stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    let written = tee.stdin.take().expect("the input is piped").write_all(bytes);
    tee.wait()?;
    written.and_then(|()| fs::set_permissions(path, fs::Permissions::from_mode(0o755)))
}

fn replicate(
    from: &Path,
    to: &Path,
    file: &dyn Fn(&Path, &Path) -> io::Result<()>,
) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, from, to) = (entry.file_type()?, entry.path(), to.join(entry.file_name()));
        if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(from)?, to)?;
        } else if kind.is_dir() {
            replicate(&from, &to, file)?;
        } else {
            file(&from, &to)?;
        }
    }
    Ok(())
}
