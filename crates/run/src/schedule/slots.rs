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
    /// Measures the bytes that are really in use, which may be more than was expected.
    pub(crate) gauge: fn() -> u64,
}

/// What the running tasks take up. A task is known by its first root.
pub(super) struct Slots {
    limits: Limits,
    running: BTreeMap<RootIndex, Claim>,
    dirs: BTreeMap<usize, RootIndex>,
    /// The last measurement, plus what was claimed since. It is made anew when a task has moved on.
    in_use: Option<u64>,
}

struct Claim {
    bytes: u64,
    busy: bool,
}

impl Slots {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, running: BTreeMap::new(), dirs: BTreeMap::new(), in_use: None }
    }

    /// Gives a task an engine's worth of room and the use of `dirs`, if both are to be had.
    pub(super) fn claim(&mut self, first: RootIndex, bytes: u64, dirs: &[usize]) -> bool {
        if dirs.iter().any(|dir| self.dirs.get(dir).is_some_and(|by| *by != first))
            || !self.running.is_empty() && !self.has_room_for(bytes)
        {
            return false;
        }
        self.in_use.iter_mut().for_each(|in_use| *in_use += bytes);
        self.running.insert(first, Claim { bytes, busy: true });
        self.dirs.extend(dirs.iter().map(|&dir| (dir, first)));
        true
    }

    fn has_room_for(&mut self, bytes: u64) -> bool {
        let claims = || self.running.values();
        self.running.len() < self.limits.engines
            && claims().filter(|claim| claim.busy).count() < self.limits.busy
            && claims().map(|claim| claim.bytes).sum::<u64>() + bytes <= self.limits.bytes
            && *self.in_use.get_or_insert_with(self.limits.gauge) + bytes <= self.limits.bytes
    }

    /// Notes that a task now mostly waits for a cloud.
    pub(super) fn relax(&mut self, first: RootIndex) {
        self.running.get_mut(&first).into_iter().for_each(|claim| claim.busy = false);
        self.in_use = None;
    }

    /// Frees a task's room. Its directories stay its own.
    pub(super) fn release(&mut self, first: RootIndex) {
        self.running.remove(&first);
        self.in_use = None;
    }

    pub(super) fn release_dirs(&mut self, root: RootIndex) {
        self.dirs.retain(|_, by| *by != root);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_larger_of_what_is_expected_and_what_is_used_counts() {
        let admitted = |gauge| {
            let mut slots = Slots::new(Limits { busy: 9, engines: 9, bytes: 100, gauge });
            (0..9).filter(|&root| slots.claim(RootIndex(root), 20, &[])).count()
        };
        assert_eq!([admitted(|| 0), admitted(|| 50), admitted(|| 500)], [5, 3, 1]);
    }
}
