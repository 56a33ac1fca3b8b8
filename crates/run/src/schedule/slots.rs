//! How many engines run at once, and who has the use of a directory.

use std::collections::BTreeMap;

use super::RootIndex;

/// The most that may be going on at a time. One task may always run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Tasks that keep a core busy: plans, and applies that are still starting.
    pub(crate) busy: usize,
    pub(crate) engines: usize,
    pub(crate) bytes: u64,
}

/// What the running tasks take up. A task is known by its first root.
pub(super) struct Slots {
    limits: Limits,
    running: BTreeMap<RootIndex, Claim>,
    dirs: BTreeMap<usize, RootIndex>,
}

struct Claim {
    bytes: u64,
    busy: bool,
}

impl Slots {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, running: BTreeMap::new(), dirs: BTreeMap::new() }
    }

    /// Gives a task an engine's worth of room and the use of `dirs`, if both are to be had.
    pub(super) fn claim(&mut self, first: RootIndex, bytes: u64, dirs: &[usize]) -> bool {
        let claims = || self.running.values();
        let has_room = self.running.is_empty()
            || self.running.len() < self.limits.engines
                && claims().filter(|claim| claim.busy).count() < self.limits.busy
                && claims().map(|claim| claim.bytes).sum::<u64>() + bytes <= self.limits.bytes;
        if !has_room || dirs.iter().any(|dir| self.dirs.get(dir).is_some_and(|by| *by != first)) {
            return false;
        }
        self.running.insert(first, Claim { bytes, busy: true });
        self.dirs.extend(dirs.iter().map(|&dir| (dir, first)));
        true
    }

    /// Notes that a task now mostly waits for a cloud.
    pub(super) fn relax(&mut self, first: RootIndex) {
        self.running.get_mut(&first).into_iter().for_each(|claim| claim.busy = false);
    }

    /// Frees a task's room. Its directories stay its own.
    pub(super) fn release(&mut self, first: RootIndex) {
        self.running.remove(&first);
    }

    pub(super) fn release_dirs(&mut self, root: RootIndex) {
        self.dirs.retain(|_, by| *by != root);
    }
}
