//! Which changed file a path leads to, by way of any links.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::discover::{Checkout, GENERATED};
use crate::paths;

/// The most links that one path is followed through.
const MAX_LINKS: usize = 255;

/// The changed files, arranged for looking up. Each is answered by its name from the top.
pub(super) struct ChangedFiles<'a> {
    /// By absolute path.
    names: BTreeMap<String, &'a str>,
    /// The top of the repository. No change is known outside it, so no link is looked for there.
    pub(super) repository: PathBuf,
    links: Mutex<HashMap<PathBuf, Arc<[PathBuf]>>>,
}

impl<'a> ChangedFiles<'a> {
    pub(super) fn new(top: &Path, names: &'a BTreeSet<String>) -> Self {
        let entry = |name: &'a String| (paths::text(&paths::clean(&top.join(name))), name.as_str());
        let mut repository = Checkout::around(top).map_or(top.to_owned(), |checkout| checkout.dir);
        let names: BTreeMap<_, _> = names.iter().map(entry).collect();
        for path in names.keys() {
            while !Path::new(path).starts_with(&repository) && repository.pop() {}
        }
        Self { names, repository, links: Mutex::default() }
    }

    /// The real path of `path` from the real directory `base`. The error is a changed file that it
    /// leads to or through: a link, a submodule, or the file itself, which need not exist any more.
    pub(super) fn follow(&self, base: &Path, path: &Path) -> Result<PathBuf, &'a str> {
        let (mut done, mut links_left) = (base.to_owned(), MAX_LINKS);
        self.step_through(&mut done, path, &mut links_left).map(|()| done)
    }

    fn step_through(
        &self,
        done: &mut PathBuf,
        path: &Path,
        links_left: &mut usize,
    ) -> Result<(), &'a str> {
        for component in path.components() {
            let next = paths::clean(&done.join(component));
            if let Some(name) = self.names.get(&paths::text(&next)) {
                return Err(name);
            }
            match std::fs::read_link(&next) {
                Ok(target) if *links_left > 0 => {
                    *links_left -= 1;
                    self.step_through(done, &target, links_left)?;
                }
                _ => *done = next,
            }
        }
        Ok(())
    }

    /// The changed files under a real directory, each with its path from there.
    pub(super) fn directly_under(&self, dir: &Path) -> impl Iterator<Item = (&str, &'a str)> {
        let start = paths::text(&dir.join(""));
        let from = self.names.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
        from.map_while(move |(path, name)| Some((path.strip_prefix(&start)?, *name)))
    }

    /// A changed file under a real directory, or behind a link in it. Its path from there has this
    /// start, and one of the names on that path has this end.
    pub(super) fn under(&self, dir: &Path, start: &str, end: &str) -> Option<&'a str> {
        let mut pending = vec![(dir.to_owned(), start, end)];
        let mut seen = HashSet::new();
        while let Some((dir, start, end)) = pending.pop() {
            let ends = |below: &str| below.split('/').any(|name| name.ends_with(end));
            let fits =
                |below: &str| below.starts_with(start) && (ends(below) || dir.join(below).is_dir());
            if let Some((_, name)) = self.directly_under(&dir).find(|(below, _)| fits(below)) {
                return Some(name);
            }
            for link in self.links_under(&dir).iter() {
                let below = paths::text(link);
                if !fits(&below) {
                    continue;
                }
                let next = match self.follow(&dir, link) {
                    Ok(target) => (target, "", if ends(&below) { "" } else { end }),
                    Err(name) => return Some(name),
                };
                if seen.insert(next.clone()) {
                    pending.push(next);
                }
            }
        }
        None
    }

    /// The links at any depth of a real directory, each by its path from there.
    pub(super) fn links_under(&self, dir: &Path) -> Arc<[PathBuf]> {
        let known = || self.links.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(links) = known().get(dir) {
            return links.clone();
        }
        let (mut links, mut pending) = (Vec::new(), Vec::new());
        if dir.starts_with(&self.repository) {
            pending.push(PathBuf::new());
        } else if let Ok(below) = self.repository.strip_prefix(dir) {
            pending.push(below.to_owned());
        }
        while let Some(below) = pending.pop() {
            for entry in std::fs::read_dir(dir.join(&below)).into_iter().flatten().flatten() {
                let name = entry.file_name();
                match entry.file_type() {
                    _ if GENERATED.iter().any(|generated| name == *generated) => {}
                    Ok(kind) if kind.is_symlink() => links.push(below.join(name)),
                    Ok(kind) if kind.is_dir() => pending.push(below.join(name)),
                    _ => {}
                }
            }
        }
        links.sort();
        known().entry(dir.to_owned()).or_insert(links.into()).clone()
    }
}
