//! The last that is known of each member's state, from what a dead run left on disk.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use terrace_config::InstanceId;
use terrace_statefile::State;

use crate::journal::{self, ERRORED, Header, Work};
use crate::writer::with_resources;

/// The number that stands for a state which the engine left last, after any snapshot.
pub(super) const LAST: u64 = u64::MAX;

/// What a member's backend should hold.
pub(super) struct Remains {
    pub(super) state: State,
    /// The number of the snapshot that it comes from.
    pub(super) snapshot: u64,
    /// Whether it could be another instance's, or older than it seems.
    pub(super) doubtful: bool,
}

/// The states in one journal.
pub(super) struct Leavings<'a> {
    dir: &'a Path,
    header: &'a Header,
    stored: &'a BTreeMap<InstanceId, State>,
    /// The file with the engine's newest state.
    pub(super) file: Option<PathBuf>,
    snapshot: u64,
    shares: Result<BTreeMap<InstanceId, State>, String>,
}

impl<'a> Leavings<'a> {
    /// `stored` is what the members' backends hold now.
    pub(super) fn read(
        top: &Path,
        dir: &'a Path,
        header: &'a Header,
        stored: &'a BTreeMap<InstanceId, State>,
    ) -> Self {
        let (newest, shares) = match &header.work {
            Work::Composed(map) => {
                let errored = dir.with_file_name("root").join(ERRORED);
                // The engine does not write that file atomically, so it may be cut short.
                let newest = match load(&errored) {
                    Ok(Some(state)) => Some((LAST, errored, Ok(Some(state)))),
                    _ => journal::snapshots(dir).pop().map(|(number, path)| {
                        let state = load(&path);
                        (number, path, state)
                    }),
                };
                let shares = match newest.as_ref().map(|(_, _, state)| state) {
                    Some(Ok(Some(state))) => map.split(state, stored).map_err(|e| e.to_string()),
                    Some(Err(why)) => Err(why.clone()),
                    _ => Ok(BTreeMap::new()),
                };
                (newest.map(|(number, path, _)| (number, path)), shares)
            }
            Work::Alone { path, errored_before, .. } => {
                let file = top.join(path).join(ERRORED);
                let digest = std::fs::read(&file).ok().map(|bytes| journal::digest(&bytes));
                let fresh = digest.is_some() && digest != *errored_before;
                let state = if fresh { load(&file) } else { Ok(None) };
                let ids = header.members.iter().map(|member| member.id.clone());
                (fresh.then_some((LAST, file)), state.map(|state| ids.zip(state).collect()))
            }
        };
        let (snapshot, file) = newest.unzip();
        Self { dir, header, stored, file, snapshot: snapshot.unwrap_or(0), shares }
    }

    /// What is left for the member at this position. `None` if the engine saved nothing.
    pub(super) fn remains(&self, at: usize) -> Result<Option<Remains>, String> {
        let member = &self.header.members[at];
        // Only a run that saw its engine end knows whether the outputs are final.
        if let Ok(Some(state)) = load(&self.dir.join(journal::unsaved_name(at))) {
            return Ok(Some(Remains { state, snapshot: LAST, doubtful: false }));
        }
        let Some(share) = self.shares.as_ref()?.get(&member.id) else { return Ok(None) };
        let (state, doubtful) = match (&self.header.work, &member.base.mark) {
            (Work::Composed(_), _) => (with_resources(self.stored.get(&member.id), share), false),
            (Work::Alone { shared, .. }, None) => (share.clone(), *shared),
            (Work::Alone { .. }, Some(base)) => {
                (share.clone(), share.lineage() != base.lineage || share.serial() < base.serial)
            }
        };
        Ok(Some(Remains { state, snapshot: self.snapshot, doubtful }))
    }
}

fn load(path: &Path) -> Result<Option<State>, String> {
    let state = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(error.to_string()),
        Ok(bytes) => State::parse(&bytes).map_err(|error| error.to_string()),
    };
    state.map(Some).map_err(|why| format!("cannot read {}: {why}", path.display()))
}
