//! The stored instances of a pattern such as `pr-*`, which no command has named.
//!
//! A made-up name shows what the pattern's instances read, and where their states lie. The backend
//! then gives the names that are in use.

use std::collections::BTreeSet;

use terrace_apply_output::Diagnostic;
use terrace_config::{Instance, InstanceId, Project};

use super::Proposal;
use super::readers::{Candidate, LiveReader, cause};
use crate::workdir::error_of;
use crate::workdir::files::entries;
use crate::workdir::scratch::file_name;
use crate::{Error, States};

/// What stands for each `*` in the made-up name.
const PROBE: &str = "terraceprobe";

/// The instances of patterns that have objects and read `upstream`, or one of these outputs.
pub(crate) fn live_readers(
    states: &States<'_>,
    upstream: &Instance,
    outputs: Option<&BTreeSet<String>>,
) -> Vec<LiveReader> {
    if states.project.instance_patterns().is_empty() {
        return Vec::new();
    }
    search(states, &upstream.id, outputs).unwrap_or_else(|error| {
        vec![LiveReader::in_doubt("an instance of a pattern".into(), error.to_string())]
    })
}

/// The error for retiring a root while instances of its patterns have objects. Its directory is
/// deleted next, and nothing could destroy them then.
pub(super) fn refuse_stranding(&Proposal { run, instance, .. }: &Proposal<'_>) -> Vec<Diagnostic> {
    if !run.options.retires(instance) || instance.is_short_lived {
        return Vec::new();
    }
    let message = match stored_siblings(&run.states, instance) {
        Ok(names) if names.is_empty() => return Vec::new(),
        Ok(names) => format!(
            "retiring it would leave the objects of its instances {}\n\
             Destroy each first, as with `terrace destroy {} --instance {}`.",
            names.join(", "),
            instance.path,
            names[0]
        ),
        Err(why) => {
            format!("it is not known whether instances of its patterns have objects\n{why}")
        }
    };
    vec![error_of(message)]
}

/// The names, which the command has not given, of a root's short-lived instances that have objects.
fn stored_siblings(states: &States<'_>, instance: &Instance) -> Result<Vec<String>, String> {
    if states.project.instance_patterns().is_empty() {
        return Ok(Vec::new());
    }
    let (probed, probes) = with_probes(states).map_err(|it| it.to_string())?;
    let mut names = Vec::new();
    for probe in probes.iter().map(|id| &probed.instances[id]) {
        if probe.path == instance.path {
            let stored = stored_names(&States::new(states.tools, &probed, states.options), probe);
            names.extend(stored.map_err(|why| why.replace(PROBE, "*"))?);
        }
    }
    let (named, ids) = with_instances(states, &names).map_err(|it| it.to_string())?;
    let (states, mut live) = (States::new(states.tools, &named, states.options), Vec::new());
    for sibling in ids.iter().map(|id| &named.instances[id]).filter(|it| it.path == instance.path) {
        if states.read(sibling).map_err(cause)?.is_some_and(|state| state.has_managed_objects()) {
            live.extend(sibling.name.clone());
        }
    }
    Ok(live)
}

fn with_probes(states: &States<'_>) -> Result<(Project, Vec<InstanceId>), Error> {
    let patterns = states.project.instance_patterns().into_iter();
    with_instances(states, &Vec::from_iter(patterns.map(|it| it.replace('*', PROBE))))
}

fn search(
    states: &States<'_>,
    upstream: &InstanceId,
    outputs: Option<&BTreeSet<String>>,
) -> Result<Vec<LiveReader>, Error> {
    let (probed, probes) = with_probes(states)?;
    let (mut found, mut names, mut paths) = (Vec::new(), Vec::new(), BTreeSet::new());
    for probe in probes.iter().map(|id| &probed.instances[id]) {
        let reading =
            probed.instances.get(upstream).and_then(|it| probed.declared_reading(probe, it));
        if reading.is_some_and(|reading| outputs.is_none_or(|outputs| reading.may_use(outputs))) {
            paths.insert(&probe.path);
            match stored_names(&States::new(states.tools, &probed, states.options), probe) {
                Ok(stored) => names.extend(stored),
                Err(why) => found.push(LiveReader::in_doubt(
                    probe.id.as_str().replace(PROBE, "*").into(),
                    format!("its stored instances cannot be listed: {}", why.replace(PROBE, "*")),
                )),
            }
        }
    }
    if !names.is_empty() {
        let (named, mut ids) = with_instances(states, &names)?;
        ids.retain(|id| paths.contains(&named.instances[id].path));
        let candidates = Vec::from_iter(ids.into_iter().map(|id| Candidate::new(id, None)));
        let states = States::new(states.tools, &named, states.options);
        let upstream = states.located(upstream)?;
        found.extend(states.live_readers(&candidates, upstream, outputs, &|_| false));
    }
    Ok(found)
}

/// The project with these names given, and the instances that they add, with their modules.
fn with_instances(
    states: &States<'_>,
    names: &[String],
) -> Result<(Project, Vec<InstanceId>), Error> {
    let mut project = states.project.with_instances(names)?;
    let ids = project.instances.keys().filter(|id| !states.project.instances.contains_key(*id));
    let ids = Vec::from_iter(ids.cloned());
    project.fetch_modules(&ids, &states.tools.fetcher(states.project)?);
    Ok((project, ids))
}

/// The names that stand where the made-up one does, in the workspaces or the paths of a backend.
fn stored_names(states: &States<'_>, probe: &Instance) -> Result<Vec<String>, String> {
    let (backend, name) = (&probe.backend, probe.name.as_deref().unwrap_or(PROBE));
    let location = backend.location.as_ref().ok_or("where its state lives is not known")?;
    let is_in_settings = backend.config.values().any(|it| it.to_string().contains(PROBE));
    let (template, found) = if let Some(path) = location.local_path() {
        let start = path.find(name).unwrap_or_default();
        let (dir, _) = path[..start].rsplit_once('/').unwrap_or_default();
        let entry = path[dir.len()..].trim_start_matches('/').split('/').next();
        let listed = entries(&states.project.top.join(dir));
        (
            entry.unwrap_or_default().to_owned(),
            listed.iter().map(|it| file_name(it).to_string()).collect(),
        )
    } else if !is_in_settings && probe.workspace.contains(name) {
        (probe.workspace.clone(), states.list_workspaces(probe).map_err(cause)?)
    } else if backend.kind == "s3" {
        states.list_keys_like(probe, name).map_err(cause)?
    } else {
        (String::new(), Vec::new())
    };
    let Some((before, after)) = template.split_once(name) else {
        return Err(format!(
            "give each a workspace, since a {} backend lists only those",
            backend.kind
        ));
    };
    // The name may stand in the template again, so only the text up to there is compared.
    let (after, recurs) =
        after.split_once(name).map_or((after, false), |(between, _)| (between, true));
    let name_in = |text: &String| {
        let rest = text.strip_prefix(before)?;
        let name = if recurs { rest.split_once(after)?.0 } else { rest.strip_suffix(after)? };
        Some(name.to_owned())
    };
    Ok(found.iter().filter_map(name_in).collect())
}
