//! Which instances run together, and which alone.

use std::collections::BTreeSet;

use terrace_backends::Support;
use terrace_compose::{Assessment, Candidate, Group, Limits, Reason};
use terrace_config::{Instance, InstanceId, Project};
use terrace_engine::Env;

use crate::calls;
use crate::clients::spec_of;
use crate::{Options, Run, Stateless, pool, stateless};

/// What an engine needs with the schema of a large provider, and what each configuration adds.
const ENGINE_BYTES: u64 = 500 << 20;
const PROVIDER_BYTES: u64 = 150 << 20;

/// The engine's time grows faster than its graph, so larger groups are split.
const MAX_MEMBERS: usize = 250;

/// Why an estate runs alone when nothing about it stands in the way.
pub const NO_COMPANY: &str = "no other estate can share its plan";

/// How some instances would be run.
pub struct Arrangement {
    /// The instances, upstream first.
    pub order: Vec<InstanceId>,
    /// What was found in each, in the same order.
    pub assessments: Vec<Assessment>,
    /// The groups, upstream first.
    pub groups: Vec<Group>,
    /// The cycle among them, if there is one. Then `order` is only by name.
    pub cycle: Option<String>,
}

impl Arrangement {
    /// Arranges instances without starting an engine, taking each at the version it is pinned to.
    pub fn new(project: &Project, ids: &BTreeSet<InstanceId>, options: &Options) -> Self {
        Self::with_stateless(project, ids, options, options.stateless.as_deref())
    }

    /// The same, with this runner for instances without a state, whatever the options hold.
    pub fn with_stateless(
        project: &Project,
        ids: &BTreeSet<InstanceId>,
        options: &Options,
        hook: Option<&dyn Stateless>,
    ) -> Self {
        Self::with_engines(
            project,
            ids,
            options,
            hook,
            &|instance| {
                format!(
                    "{} {}",
                    instance.engine.program,
                    instance.engine.pinned_version.as_deref().unwrap_or("")
                )
            },
            &|_| None,
        )
    }

    pub(crate) fn with_engines(
        project: &Project,
        ids: &BTreeSet<InstanceId>,
        options: &Options,
        hook: Option<&dyn Stateless>,
        engine: &dyn Fn(&Instance) -> String,
        engine_obstacle: &(dyn Fn(&Instance) -> Option<String> + Sync),
    ) -> Self {
        let (order, cycle) = match project.order(ids) {
            Ok(order) => (order, None),
            Err(cycle) => (ids.iter().cloned().collect(), Some(cycle.to_string())),
        };
        let instances: Vec<_> = order.iter().filter_map(|id| project.instances.get(id)).collect();
        let stateless: Vec<_> =
            instances.iter().copied().filter(|it| it.estate.is_some()).collect();
        let plain = |text| Reason { text, file: None, line: None };
        let mut assessments = pool::map(&instances, options.jobs, |instance| {
            let mut assessment = match hook.filter(|_| instance.estate.is_some()) {
                Some(hook) => {
                    let mut assessment = terrace_compose::assess_in_place(project, instance);
                    let whole = engine_obstacle(instance).or(stateless::alone_in(options.mode));
                    assessment.alone.extend(whole.map(plain));
                    assessment.alone.extend(hook.obstacles(project, instance, &stateless));
                    assessment
                }
                None => terrace_compose::assess(project, instance),
            };
            assessment.alone.extend(reasons(project, instance, options).map(plain));
            assessment
        });
        let candidates: Vec<_> = (instances.iter().zip(&assessments))
            .map(|(instance, assessment)| Candidate {
                instance,
                assessment,
                engine: format!("{} {}", engine(instance), instance.estate.is_some()),
            })
            .collect();
        let fit = options.memory.saturating_sub(ENGINE_BYTES) / PROVIDER_BYTES;
        let limits =
            Limits { provider_configurations: fit.clamp(1, 64) as usize, members: MAX_MEMBERS };
        let mut groups = terrace_compose::groups(project, &candidates, &limits);
        for group in groups.iter_mut().filter(|group| !group.alone && group.members.len() == 1) {
            let is_member = |it: &&Instance| it.id == group.members[0] && it.estate.is_some();
            if let Some(at) = instances.iter().position(is_member) {
                assessments[at].alone.push(plain(NO_COMPANY.to_owned()));
                group.alone = true;
            }
        }
        Self { order, assessments, groups, cycle }
    }
}

impl Run<'_> {
    pub(crate) fn group_of(&self, at: usize) -> &Group {
        &self.groups[self.selection[at].group].0
    }
}

/// The memory that an engine running this group is expected to need.
pub(crate) fn expected_bytes(group: &Group) -> u64 {
    ENGINE_BYTES + PROVIDER_BYTES * group.provider_configurations as u64
}

/// Has an engine collect its garbage less often, within its share of the memory budget, unless
/// the user has tuned that. With a small heap, collecting is a quarter of a plan's work.
/// `growth` is the percentage by which the heap may grow between two collections.
pub(crate) fn trade_memory_for_time(env: &mut Env, options: &Options, growth: u16) {
    let share = (options.memory / options.jobs.max(1) as u64).max(ENGINE_BYTES);
    let settings = [("GOGC", growth.to_string()), ("GOMEMLIMIT", share.to_string())];
    if !settings.iter().any(|(name, _)| env.contains_key(*name)) {
        env.extend(settings.map(|(name, value)| (name.to_owned(), value)));
    }
}

/// Reasons to run alone that lie outside the configuration.
fn reasons(
    project: &Project,
    instance: &Instance,
    options: &Options,
) -> impl Iterator<Item = String> {
    let backend = match spec_of(project, instance).support() {
        Support::Alone(why) => Some(why).filter(|_| instance.estate.is_none()),
        Support::Native | Support::ThroughEngine => None,
    };
    let args = &instance.engine_args;
    let mut given =
        [&args.init, &args.plan, &args.apply, &options.engine_args].into_iter().flatten();
    let flag =
        given.find_map(|arg| calls::flag_name(arg).filter(|name| !calls::suits_a_group(name)));
    let flag = flag.map(|name| format!("the engine's -{name} applies to one root"));
    [options.alone.then(|| "--alone was given".to_owned()), backend, flag].into_iter().flatten()
}
