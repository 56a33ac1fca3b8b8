//! Files in roots that the stock engine rewrites, and that are put back when the run is over.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::pool::hold;
use crate::scratch::{make_dir, write_whole};

const DIR: &str = "loans-1";

/// `None` for a file that does not exist.
type Content = Option<Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Loan {
    /// From the top, unless it lies outside.
    path: PathBuf,
    before: Content,
    /// What the engine made of the file. Empty until an `init` has ended.
    after: Vec<Content>,
}

/// One run's loans. Each is also on disk, for the case that the run is killed.
pub(crate) struct Loans {
    top: PathBuf,
    dir: PathBuf,
    open: Mutex<BTreeMap<PathBuf, (usize, Loan)>>,
}

impl Loans {
    pub(crate) fn new(top: &Path, run: &Path) -> Self {
        Self { top: top.to_owned(), dir: run.join(DIR), open: Mutex::default() }
    }

    /// Has a file put back as it is now. Returns whether the user has one.
    pub(crate) fn borrow(&self, path: &Path) -> Result<bool, Error> {
        let mut open = hold(&self.open);
        if let Some((_, loan)) = open.get(path) {
            return Ok(loan.before.is_some());
        }
        let before = content(path).map_err(Error::io(path))?;
        let (exists, number) = (before.is_some(), open.len());
        let from_top = path.strip_prefix(&self.top).unwrap_or(path).to_owned();
        let loan = Loan { path: from_top, before, after: Vec::new() };
        make_dir(&self.dir)?;
        self.record(number, &loan).map_err(Error::io(&self.dir))?;
        open.insert(path.to_owned(), (number, loan));
        Ok(exists)
    }

    /// Notes what an `init` has made of the files borrowed from `root`.
    pub(crate) fn note(&self, root: &Path) {
        let mut open = hold(&self.open);
        let own = |path: &Path| {
            path.parent().is_some_and(|dir| dir == root || dir == root.join(".terraform"))
        };
        for (path, (number, loan)) in open.iter_mut().filter(|(path, _)| own(path)) {
            if let Some(now) = content(path).ok().filter(|now| !loan.after.contains(now)) {
                loan.after.push(now);
                let _ = self.record(*number, loan);
            }
        }
    }

    /// Puts back each file, unless someone other than the engine has changed it.
    pub(crate) fn give_back(&self) {
        for (path, (_, loan)) in std::mem::take(&mut *hold(&self.open)) {
            if content(&path).is_ok_and(|now| loan.after.is_empty() || loan.after.contains(&now)) {
                let _ = restore(&path, &loan.before);
            }
        }
        let _ = std::fs::remove_dir_all(&self.dir);
    }

    fn record(&self, number: usize, loan: &Loan) -> io::Result<()> {
        write_whole(&self.dir.join(format!("{number}.json")), &serde_json::to_vec(loan)?, false)
    }
}

/// Puts back what a dead run borrowed. Any time may have passed, so a file is touched only if it
/// is known to be as the engine left it.
pub(crate) fn give_back_for(top: &Path, run: &Path) {
    let dir = run.join(DIR);
    for entry in std::fs::read_dir(&dir).into_iter().flatten().flatten() {
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        let Ok(loan) = serde_json::from_slice::<Loan>(&bytes) else { continue };
        let path = top.join(&loan.path);
        if content(&path).is_ok_and(|now| loan.after.contains(&now)) {
            let _ = restore(&path, &loan.before);
        }
    }
    let _ = std::fs::remove_dir_all(dir);
}

fn content(path: &Path) -> io::Result<Content> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn restore(path: &Path, before: &Content) -> io::Result<()> {
    match before {
        _ if content(path)? == *before => Ok(()),
        Some(bytes) => std::fs::write(path, bytes),
        None => std::fs::remove_file(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_engine_wrote_is_undone_after_a_normal_end_or_a_kill() {
        for killed in [false, true] {
            let top = tempfile::tempdir().unwrap();
            let (top, run) = (top.path(), top.path().join("run"));
            let loans = Loans::new(top, &run);
            let files = ["changed", "made", "edited"].map(|name| top.join(name));
            for file in [&files[0], &files[2]] {
                std::fs::write(file, "user").unwrap();
            }
            assert_eq!(
                files.each_ref().map(|file| loans.borrow(file).unwrap()),
                [true, false, true]
            );
            files.iter().for_each(|file| std::fs::write(file, "engine").unwrap());
            loans.note(top);
            std::fs::write(&files[2], "later").unwrap();

            if killed {
                give_back_for(top, &run)
            } else {
                loans.give_back()
            }
            let left = files.map(|file| std::fs::read_to_string(file).unwrap_or("none".into()));
            assert_eq!(left, ["user", "none", "later"]);
        }
    }
}
