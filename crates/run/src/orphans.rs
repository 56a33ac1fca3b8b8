//! States that a Git change leaves without a root.

use std::collections::BTreeMap;

use terrace_config::{Instance, InstanceId, Location, Project};
use terrace_review::Orphan;
use terrace_statefile::State;

use crate::{Error, GitChange, Options, States, Tools, pool};

/// What became of the states that the roots had before a change.
#[derive(Default)]
pub struct FormerStates {
    /// The states that no root has any more, but for those known to hold no object.
    pub orphans: Vec<Orphan>,
    /// The earlier id of each instance that has taken over the state of one that is gone.
    pub renamed: BTreeMap<InstanceId, InstanceId>,
}

impl Tools {
    /// Compares the project with what it was before a change. It takes no lock, and warns of each
    /// orphan. `instances` narrows it as it does a selection.
    pub fn former_states(
        &self,
        project: &Project,
        change: &GitChange,
        instances: &[String],
    ) -> Result<FormerStates, Error> {
        let mut found = FormerStates::default();
        if change.files.is_empty() {
            return Ok(found);
        }
        let top = change.check_out(project, &self.scratch(project)?.fresh_dir()?)?;
        let earlier = match project.in_copy(&top) {
            Ok(earlier) => earlier.with_caches_of(project),
            // The change may be the one that puts this right.
            Err(error) => {
                let base = &change.base;
                self.warn(format!(
                    "removed roots were not looked for, as {base} cannot be read: {error}"
                ));
                return Ok(found);
            }
        };
        let owners: BTreeMap<_, _> = (project.instances.values())
            .filter_map(|instance| Some((instance.backend.location.as_ref()?, &instance.id)))
            .collect();
        let mut left = Vec::new();
        for old in earlier.instances.values() {
            let wanted = instances.is_empty()
                || old.name.as_ref().is_none_or(|name| instances.contains(name));
            let owner = old.backend.location.as_ref().and_then(|then| {
                // The copy lacks untracked files, such as a kubeconfig, that say where a state is.
                let is_alike = |now: &Location| {
                    then.may_be_same_state(now) && then.spelling() == now.spelling()
                };
                owners.get(then).or_else(|| Some(owners.iter().find(|(now, _)| is_alike(now))?.1))
            });
            match (owner, project.instances.get(&old.id)) {
                (Some(&owner), None) => drop(found.renamed.insert(owner.clone(), old.id.clone())),
                (None, None) if wanted => left.push(old),
                (None, Some(now)) if wanted && has_moved(old, now, change) => left.push(old),
                _ => {}
            }
        }

        let options = Options::default();
        let reader = States::new(self, &earlier, &options);
        let states = pool::map(&left, options.busy_jobs(), |old| last_state(&reader, project, old));
        for (old, state) in left.into_iter().zip(states) {
            let objects = match state {
                Ok(None) => continue,
                Ok(Some(state)) => match heir(project, &earlier, old, &state) {
                    Some(heir) => {
                        found.renamed.insert(heir.clone(), old.id.clone());
                        continue;
                    }
                    None => Some(state.objects().len()),
                },
                Err(error) => {
                    self.warn(format!("the earlier state of {} cannot be read: {error}", old.id));
                    None
                }
            };
            found.orphans.extend((objects != Some(0)).then(|| Orphan {
                id: old.id.clone(),
                removed: !project.instances.contains_key(&old.id),
                state: old.backend.location.as_ref().map(Location::to_string),
                objects,
            }));
        }
        found.renamed.retain(|now, before| now != before);
        found.orphans.iter().for_each(|orphan| self.warn(orphan.to_string()));
        self.go_on().map(|()| found)
    }
}

/// Whether the change gives an instance another state. What `.terraform` records can also tell the
/// working tree from the copy, so the change must touch a file of the instance.
fn has_moved(old: &Instance, now: &Instance, change: &GitChange) -> bool {
    let files = [old, now].into_iter().flat_map(|it| it.sources.keys().chain(&it.watched));
    let mut files = files.map(String::as_str).chain([terrace_config::SETTINGS_FILE]);
    old.backend.location.is_some()
        && now.backend.location.is_some()
        && files.any(|file| change.files.contains(file))
}

/// A local state is where the root was, unless the change removed it from Git with the root.
fn last_state(
    earlier: &States<'_>,
    project: &Project,
    old: &Instance,
) -> Result<Option<State>, String> {
    let location = old.backend.location.as_ref().ok_or("where it is cannot be worked out")?;
    if let Some(path) = location.local_path() {
        return local_state(project, path)
            .or_else(|| local_state(earlier.project, path))
            .transpose();
    }
    Ok(earlier.read(old).map_err(|error| error.to_string())?.as_deref().cloned())
}

fn local_state(project: &Project, path: &str) -> Option<Result<State, String>> {
    match std::fs::read(project.top.join(path)) {
        Ok(bytes) if bytes.is_empty() => None,
        Ok(bytes) => Some(State::parse(&bytes).map_err(|error| error.to_string())),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        Err(error) => Some(Err(error.to_string())),
    }
}

/// The instance that a local state has moved to, along with its directory.
fn heir<'a>(
    project: &'a Project,
    earlier: &Project,
    old: &Instance,
    state: &State,
) -> Option<&'a InstanceId> {
    let holds_it = |now: &&Instance| {
        let path = now.backend.location.as_ref().and_then(Location::local_path);
        let own = || local_state(project, path?)?.ok();
        (now.id == old.id || !earlier.instances.contains_key(&now.id))
            && own().is_some_and(|own| own.lineage() == state.lineage())
    };
    project.instances.values().find(holds_it).map(|instance| &instance.id)
}
