//! The applies that dead runs left unfinished, and the last state that each of them had.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use terrace_address::Mode;
use terrace_config::{Instance, InstanceId, Location};
use terrace_review::Created;
use terrace_statefile::State;
use terrace_statemgr::LockId;

use super::{Fingerprint, StateAsRead, digest, journal, record};
use crate::workdir::FileError;
use crate::workdir::borrowed::restore_for;
use crate::workdir::files::{make_dir, write_whole};
use crate::workdir::holder::Process;
use crate::workdir::scratch::{Scratch, dead_runs, exclude_sweeps, file_name, is_copy_of_live_run};

/// What the engine writes into its working directory when it cannot save its last state.
pub(super) const ERRORED: &str = "errored.tfstate";

/// The apply of one root whose last state may not be in its backend.
pub(super) struct Unfinished {
    pub(super) run: String,
    /// What the copies that are made for the user are called.
    pub(super) name: String,
    pub(super) id: InstanceId,
    pub(super) location: Option<Location>,
    /// The last state that the backend is known to have held.
    pub(super) base: StateBefore,
    /// Writes that may have arrived since.
    pub(super) unanswered: Vec<Fingerprint>,
    pub(super) engines: Vec<Process>,
    pub(super) engine_lock: Option<LockId>,
    pub(super) created: Vec<Created>,
    /// The addresses whose creation was begun, and not heard to finish.
    pub(super) creating: Vec<String>,
    left: LeftBehind,
}

/// What tells of an unfinished apply.
pub(super) enum LeftBehind {
    Record { file: PathBuf, files: FilesInRoot },
    Journal(journal::Member),
}

/// A state that a backend is known to have held.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StateBefore {
    pub(super) mark: Option<Fingerprint>,
    /// See [`objects_digest`].
    pub(super) objects: String,
}

/// Where an engine that worked in a root's directory may have left its state.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FilesInRoot {
    /// The root, from the top.
    pub(super) path: String,
    /// The digest of an [`ERRORED`] file that was there already.
    pub(super) errored_before: Option<String>,
    /// Whether other instances run in that directory too.
    pub(super) shared: bool,
    /// Where terrace keeps a state that the engine could only print.
    #[serde(default)]
    pub(super) spares: Vec<PathBuf>,
    /// Where such a state goes if terrace is dead by then.
    #[serde(default)]
    pub(super) last_words: Option<PathBuf>,
    /// This apply's entry in a directory that has the name [`ERRORED`]. Engines that work in one
    /// root would write over each other's file. With this in the way, each prints its own state.
    #[serde(default)]
    pub(super) blocker: Option<PathBuf>,
}

/// What a backend should hold.
pub(super) struct LastState {
    pub(super) state: State,
    /// Whether it could be another instance's, or older than it seems.
    pub(super) doubtful: bool,
}

impl Unfinished {
    pub(super) fn new(
        run: &Path,
        name: String,
        id: InstanceId,
        location: Option<Location>,
        base: StateBefore,
        left: LeftBehind,
    ) -> Self {
        let (unanswered, engines, engine_lock, created, creating) = Default::default();
        let run = file_name(run);
        Self {
            run,
            name,
            id,
            location,
            base,
            unanswered,
            engines,
            engine_lock,
            created,
            creating,
            left,
        }
    }

    pub(super) fn is_of(&self, instance: &Instance) -> bool {
        match (&self.location, &instance.backend.location) {
            (Some(left), Some(now)) => left.is_same_state(now),
            _ => self.id == instance.id,
        }
    }

    /// The member of a journal, if the root shared its apply with others.
    pub(super) fn shared_apply(&self) -> Option<&journal::Member> {
        match &self.left {
            LeftBehind::Journal(member) if member.in_root().is_none() => Some(member),
            _ => None,
        }
    }

    fn in_root(&self) -> Option<&FilesInRoot> {
        match &self.left {
            LeftBehind::Record { files, .. } => Some(files),
            LeftBehind::Journal(member) => member.in_root(),
        }
    }

    /// The file with the engine's last state, if it left one.
    pub(super) fn file(&self, top: &Path) -> Option<PathBuf> {
        match self.shared_apply() {
            Some(member) => member.file(),
            None => self.in_root()?.last_file(top),
        }
    }

    /// What the backend should hold, given what it holds now. `None` if the engine left nothing.
    pub(super) fn last_state(
        &self,
        top: &Path,
        found: &StateAsRead,
    ) -> Result<Option<LastState>, String> {
        if let Some(member) = self.shared_apply() {
            return member.last_state(&self.base, found);
        }
        let Some(state) = self.file(top).map_or(Ok(None), |file| load(&file))? else {
            return Ok(None);
        };
        let doubtful = match (&self.base.mark, &found.state) {
            (Some(base), _) => state.lineage() != base.lineage || state.serial() < base.serial,
            (None, _) => self.in_root().is_some_and(|it| it.shared && it.blocker.is_none()),
        };
        Ok(Some(LastState { state, doubtful }))
    }

    /// Notes that nothing more is to be done. If its state was `stored`, the engine's files go.
    pub(super) fn close(&self, top: &Path, stored: bool) {
        if let (Some(files), true) = (self.in_root(), stored) {
            // The engine's own file, cut short, may lie behind a spare one.
            for _ in 0..2 {
                files.last_file(top).iter().for_each(|file| drop(std::fs::remove_file(file)));
            }
        }
        self.in_root().iter().for_each(|files| files.clear_up(top));
        match &self.left {
            LeftBehind::Record { file, .. } => drop(std::fs::remove_file(file)),
            LeftBehind::Journal(member) => member.settle(),
        }
    }
}

impl StateBefore {
    /// Whether a backend still holds it. The empty state that an engine stores on opening one
    /// reads as none.
    pub(super) fn is_still(&self, found: &StateAsRead) -> bool {
        let was_blank = self.mark.as_ref().is_some_and(|mark| mark.serial <= 1)
            && self.objects == objects_digest(&State::empty());
        found.is(self.mark.as_ref()) || found.mark.is_none() && was_blank
    }

    pub(super) fn of(seen: &StateAsRead) -> Self {
        let objects = objects_digest(seen.state.as_deref().unwrap_or(&State::empty()));
        Self { mark: seen.mark.clone(), objects }
    }
}

impl FilesInRoot {
    /// Keeps a state that the engine could only print, in the first place that has room for it.
    pub(super) fn keep(&self, state: &str) -> Option<&Path> {
        let takes_it = |file: &&PathBuf| {
            file.parent().is_some_and(|dir| make_dir(dir).is_ok())
                && write_whole(file, state.as_bytes()).is_ok()
        };
        self.spares.iter().find(takes_it).map(PathBuf::as_path)
    }

    pub(super) fn block(&self, top: &Path) -> Result<(), FileError> {
        let Some(blocker) = self.blocker.as_ref().map(|blocker| top.join(blocker)) else {
            return Ok(());
        };
        let errored = top.join(&self.path).join(ERRORED);
        if errored.is_file() {
            let why = "it holds the unsaved state of an earlier apply; store or remove it first";
            return Err(FileError::at(&errored)(std::io::Error::other(why)));
        }
        // Another apply may remove the directory between the two steps of making this.
        match make_dir(&blocker).or_else(|_| make_dir(&blocker)) {
            Err(error) if error.is_read_only() => Ok(()),
            made => made,
        }
    }

    pub(super) fn unblock(&self, top: &Path) {
        // The second of these stays while another apply has an entry in it.
        let dirs = self.blocker.iter().flat_map(|blocker| blocker.ancestors().take(2));
        dirs.for_each(|dir| drop(std::fs::remove_dir(top.join(dir))));
    }

    /// Removes all that was made for an apply whose state is saved or given up.
    pub(super) fn clear_up(&self, top: &Path) {
        self.unblock(top);
        self.last_words.iter().for_each(|file| drop(std::fs::remove_file(file)));
    }

    pub(super) fn last_file(&self, top: &Path) -> Option<PathBuf> {
        if let Some(spare) = self.spares.iter().find(|file| file.is_file()) {
            return Some(spare.clone());
        }
        if let Some(file) = &self.last_words
            && let Ok(printed) = std::fs::read_to_string(file)
            && let Some(state) = terrace_apply_output::dumped_state(&printed)
        {
            let Some(spare) = self.keep(&state) else { return Some(file.clone()) };
            let _ = std::fs::remove_file(file);
            return Some(spare.to_owned());
        }
        let file = top.join(&self.path).join(ERRORED);
        let now = digest_of(&file);
        (now.is_some() && now != self.errored_before).then_some(file)
    }
}

pub(super) fn digest_of(file: &Path) -> Option<String> {
    std::fs::read(file).ok().map(|bytes| digest(&bytes))
}

/// Equal for two states that record the same about their real objects.
pub(super) fn objects_digest(state: &State) -> String {
    let mut objects = State::empty();
    objects.take_resources_from(state);
    objects.retain_resources(&mut |address| address.mode == Mode::Managed);
    objects.retain_dependencies(&mut |address| address.mode == Mode::Managed);
    digest(&objects.content_bytes())
}

pub(super) fn load(path: &Path) -> Result<Option<State>, String> {
    let state = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(error.to_string()),
        Ok(bytes) => State::parse(&bytes).map_err(|error| error.to_string()),
    };
    state.map(Some).map_err(|why| format!("cannot read {}: {why}", path.display()))
}

/// The objects of `created` that `state` does not have. No apply destroys what it has created.
pub(super) fn missing(created: &[Created], state: &State) -> Vec<Created> {
    let objects = state.objects();
    let known: BTreeSet<_> =
        objects.iter().map(|object| (object.address.as_str(), object.id.as_deref())).collect();
    let addresses: BTreeSet<_> = known.iter().map(|(address, _)| *address).collect();
    let is_stored = |Created { address, id }: &Created| match id.as_deref() {
        None => addresses.contains(address.as_str()),
        id => known.contains(&(address, id)) || known.contains(&(address, None)),
    };
    created.iter().filter(|object| !is_stored(object)).cloned().collect()
}

/// What one run's directory holds.
pub(super) fn of_run(run: &Path) -> Result<Vec<Unfinished>, FileError> {
    let mut all = record::read_all(run)?;
    all.extend(journal::read_all(run)?);
    Ok(all)
}

/// The instance names in the unfinished applies of a checkout. A project has a pattern's instance
/// only if it is loaded with that name, so `recover` needs these first.
pub fn unfinished_instance_names(top: &Path) -> Vec<String> {
    // Recovery itself reports a record that cannot be read.
    let applies = dead_runs(top).into_iter().flat_map(|run| of_run(&run)).flatten();
    applies.filter_map(|apply| Some(apply.id.as_str().rsplit_once('@')?.1.to_owned())).collect()
}

pub(super) fn of_dead_runs(top: &Path) -> Result<Vec<Unfinished>, FileError> {
    let runs = dead_runs(top).iter().map(|run| of_run(run)).collect::<Result<Vec<_>, _>>()?;
    Ok(runs.into_iter().flatten().collect())
}

/// The engines of these applies that are still working, or stopping.
pub(super) fn running_engines(applies: &[Unfinished]) -> impl Iterator<Item = &Process> {
    applies.iter().flat_map(|apply| &apply.engines).filter(|engine| engine.may_run_here())
}

/// Clears up after the dead runs whose engines are gone too. What `recover` needs stays.
pub(crate) fn sweep(scratch: &Scratch) {
    let (top, mut busy) = (scratch.top(), Vec::new());
    // A checkout that cannot be written to is left to somebody who can.
    if !dead_runs(top).is_empty()
        && let Ok(_no_new_run) = exclude_sweeps(top)
    {
        for run in dead_runs(top) {
            let applies = of_run(&run);
            let working = applies.as_ref().is_ok_and(|all| running_engines(all).next().is_some());
            if working || is_copy_of_live_run(&run) {
                busy.push(file_name(&run));
            } else if restore_for(top, &run) && applies.is_ok_and(|all| all.is_empty()) {
                scratch.mark_ended(&file_name(&run));
                let _ = std::fs::remove_dir_all(&run);
            }
        }
    }
    scratch.sweep_temporary(&busy);
}
