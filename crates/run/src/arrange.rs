//! Which instances run together, and which alone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use terrace_backends::Support;
use terrace_compose::{Arrangement, Assessment, Candidate, Group, Limits, Reason};
use terrace_config::{EngineFlag, Instance, InstanceId, Project};

use crate::states::spec_of;
use crate::{Options, Stateless, estates, pool, workdir};

/// What an engine needs with the schema of a large provider, and what each configuration adds.
const ENGINE_BYTES: u64 = 500 << 20;
const PROVIDER_BYTES: u64 = 150 << 20;
/// The same where it has only small providers, such as `random`, or none.
const SMALL_ENGINE_BYTES: u64 = 80 << 20;
const SMALL_PROVIDER_BYTES: u64 = 30 << 20;

/// The engine's time grows faster than its graph, so larger groups are split.
const MAX_MEMBERS: usize = 250;

/// Arranges instances without starting an engine, taking each at the version it is pinned to.
///
/// `stateless` judges the estates among them, whatever the options hold.
pub fn arrange(
    project: &Project,
    ids: &BTreeSet<InstanceId>,
    options: &Options,
    stateless: Option<&dyn Stateless>,
) -> Arrangement {
    let engine = |Instance { engine, .. }: &Instance| {
        format!("{} {}", engine.program, engine.pinned_version.as_deref().unwrap_or(""))
    };
    with_engines(project, ids, options, stateless, &engine, &|_| None)
}

/// `engine` tells an instance's engine from others, and `engine_obstacle` says why that engine
/// can run an estate only by itself.
pub(crate) fn with_engines(
    project: &Project,
    ids: &BTreeSet<InstanceId>,
    options: &Options,
    hook: Option<&dyn Stateless>,
    engine: &dyn Fn(&Instance) -> String,
    engine_obstacle: &(dyn Fn(&Instance) -> Option<String> + Sync),
) -> Arrangement {
    let (order, cycle) = match project.order(ids) {
        Ok(order) => (order, None),
        Err(cycle) => (ids.iter().cloned().collect(), Some(cycle.to_string())),
    };
    let instances: Vec<_> = order.iter().filter_map(|id| project.instances.get(id)).collect();
    let stateless: Vec<_> = instances.iter().copied().filter(|it| it.estate.is_some()).collect();
    let plain = |text| Reason { text, file: None, line: None };
    let mut assessments = pool::map(&instances, options.busy_jobs(), |instance| {
        let mut assessment = match (hook, &instance.estate) {
            (Some(hook), Some(_)) => {
                let mut assessment = terrace_compose::assess_in_place(project, instance);
                let whole =
                    engine_obstacle(instance).or(estates::alone_in(options.mode_of(instance)));
                assessment.alone.extend(whole.map(plain));
                assessment.alone.extend(hook.obstacles(project, instance, &stateless));
                assessment
            }
            _ => terrace_compose::assess(project, instance),
        };
        for reason in reasons(project, instance, options) {
            if !assessment.alone.iter().any(|known| known.text == reason) {
                assessment.alone.push(plain(reason));
            }
        }
        if let Some(why) = why_remote(project, instance) {
            assessment.never_previewed = Some(plain(why));
        }
        crate::units::restrict(project, instance, &mut assessment);
        assessment
    });
    let candidates: Vec<_> = (instances.iter().zip(&assessments))
        .map(|(instance, assessment)| Candidate {
            instance,
            assessment,
            engine: format!(
                "{} {:?} {:?}",
                engine(instance),
                // Estates share one apply, which must not span stages.
                instance.estate.as_ref().map(|_| instance.stage),
                cli_configuration(project, instance)
            ),
        })
        .collect();
    let fit = options.memory.saturating_sub(ENGINE_BYTES) / PROVIDER_BYTES;
    let limits =
        Limits { provider_configurations: fit.clamp(1, 64) as usize, members: MAX_MEMBERS };
    let mut groups = terrace_compose::groups(project, &candidates, &limits);
    for group in groups.iter_mut().filter(|group| !group.alone && group.members.len() == 1) {
        let is_member = |it: &&Instance| it.id == group.members[0] && it.estate.is_some();
        if let Some(at) = instances.iter().position(is_member) {
            assessments[at].alone.push(plain("no other estate can share its plan".to_owned()));
            assessments[at].only_lacks_company = true;
            group.alone = true;
        }
    }
    for (instance, assessment) in instances.iter().zip(&mut assessments) {
        if instance.estate.is_some() {
            assessment.never_previewed = unfed_estate(project, instance, &groups).map(plain);
        }
    }
    Arrangement { order, assessments, groups, cycle }
}

/// Only the engine carries planned values to an estate, from the others in its plan.
fn unfed_estate(project: &Project, estate: &Instance, groups: &[Group]) -> Option<String> {
    let group = groups.iter().find(|group| group.members.contains(&estate.id))?;
    let mut reads = project.edges(&estate.id).iter().filter(|edge| edge.kind.carries_values());
    let outside = reads.find(|edge| !group.members.contains(&edge.to))?;
    Some(format!("it is an estate, and cannot share the plan of {}", outside.to))
}

/// Why a root's plan may be made on another machine, with credentials and values that only that has.
fn why_remote(project: &Project, instance: &Instance) -> Option<String> {
    match spec_of(project, instance).support() {
        Support::Alone(why) if instance.estate.is_none() => Some(why),
        _ => None,
    }
}

/// The memory that the engine of a group with this many provider configurations is expected to need.
pub(crate) fn group_bytes(configurations: usize) -> u64 {
    ENGINE_BYTES + PROVIDER_BYTES * configurations as u64
}

/// The same for a root's own engine. The host spares it a large provider's schema.
pub(crate) fn own_bytes(assessment: &Assessment, is_hosted: bool) -> u64 {
    let (engine, provider) = match (assessment.has_large_provider, is_hosted) {
        (true, false) => (ENGINE_BYTES, PROVIDER_BYTES),
        (true, true) => (SMALL_ENGINE_BYTES, PROVIDER_BYTES),
        (false, _) => (SMALL_ENGINE_BYTES, SMALL_PROVIDER_BYTES),
    };
    engine + provider * assessment.provider_configurations() as u64
}

/// Reasons to run alone that lie outside the configuration.
fn reasons(
    project: &Project,
    instance: &Instance,
    options: &Options,
) -> impl Iterator<Item = String> {
    let backend = why_remote(project, instance);
    let (args, requested) = (&instance.engine_args, options.requested_flags(instance));
    let mut given = [&args.init, &args.plan, &args.apply, &options.engine_args, &requested]
        .into_iter()
        .flatten();
    let flag =
        given.find_map(|arg| workdir::flag_name(arg).filter(|name| !workdir::suits_a_group(name)));
    let flag = flag.map(|name| format!("the engine's -{name} applies to one root"));
    let asked = options.alone.then(|| "--alone was given".to_owned());
    let retired = options.retires(instance).then(|| "its plan is a destroy".to_owned());
    [asked, retired, backend, flag, relative_path(project, instance)].into_iter().flatten()
}

/// A generated root lies elsewhere, where a relative path leads to another file or to none.
fn relative_path(project: &Project, instance: &Instance) -> Option<String> {
    // Only the engine reads these, so it can be given the whole path.
    const ANCHORED: [&str; 3] = ["TERRAFORM_CONFIG", "TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_DIR"];
    let (env, dir) = (project.environment(instance), &instance.dir);
    let names = terrace_engine::relative_paths(&env, dir);
    let init = EngineFlag::of_words(&instance.engine_args.init);
    let is_relative_dir = |flag: &EngineFlag| {
        flag.name == "plugin-dir" && flag.value.as_ref().is_some_and(|dir| !dir.starts_with('/'))
    };
    if let Some(name) = names.iter().find(|name| !ANCHORED.contains(name)) {
        Some(format!("{name} in its environment is a relative path"))
    } else if init.iter().any(is_relative_dir) {
        Some("its -plugin-dir is a relative path".to_owned())
    } else if terrace_engine::cli_configuration_has_relative_paths(&env, dir) {
        Some("its CLI configuration has a relative path".to_owned())
    } else {
        None
    }
}

/// One relative path may give each root another file, and an engine reads only one.
fn cli_configuration(project: &Project, instance: &Instance) -> Option<PathBuf> {
    let env = project.environment(instance);
    instance.dir.join(terrace_engine::named_cli_configuration(&env)?).canonicalize().ok()
}
