//! Which instances run together, and which alone.

use std::collections::BTreeSet;

use terrace_backends::Support;
use terrace_compose::{Assessment, Candidate, Group, Limits, Reason};
use terrace_config::{Instance, InstanceId, Project};

use crate::runner::calls;
use crate::{Options, pool};

/// What an engine and one large provider need, and what each further configuration adds.
const ENGINE_BYTES: u64 = 350 << 20;
const PROVIDER_BYTES: u64 = 150 << 20;

/// The engine's time grows faster than its graph, so larger groups are split.
const MAX_MEMBERS: usize = 250;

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
        Self::with_engines(project, ids, options, &|instance| {
            format!(
                "{} {}",
                instance.engine.program,
                instance.engine.pinned_version.as_deref().unwrap_or("")
            )
        })
    }

    pub(crate) fn with_engines(
        project: &Project,
        ids: &BTreeSet<InstanceId>,
        options: &Options,
        engine: &dyn Fn(&Instance) -> String,
    ) -> Self {
        let (order, cycle) = match project.order(ids) {
            Ok(order) => (order, None),
            Err(cycle) => (ids.iter().cloned().collect(), Some(cycle.to_string())),
        };
        let instances: Vec<_> = order.iter().filter_map(|id| project.instances.get(id)).collect();
        let assessments = pool::map(&instances, options.jobs, |instance| {
            let mut assessment = terrace_compose::assess(project, instance);
            let more =
                reasons(instance, options).map(|text| Reason { text, file: None, line: None });
            assessment.alone.extend(more);
            assessment
        });
        let candidates: Vec<_> = (instances.iter().zip(&assessments))
            .map(|(instance, assessment)| Candidate {
                instance,
                assessment,
                engine: engine(instance),
            })
            .collect();
        let fit = options.memory.saturating_sub(ENGINE_BYTES) / PROVIDER_BYTES;
        let limits =
            Limits { provider_configurations: fit.clamp(1, 64) as usize, members: MAX_MEMBERS };
        let groups = terrace_compose::groups(project, &candidates, &limits);
        Self { order, assessments, groups, cycle }
    }
}

/// The memory that an engine running this group is expected to need.
pub(crate) fn expected_bytes(group: &Group) -> u64 {
    ENGINE_BYTES + PROVIDER_BYTES * group.provider_configurations as u64
}

/// Reasons to run alone that lie outside the configuration.
fn reasons(instance: &Instance, options: &Options) -> impl Iterator<Item = String> {
    let backend = match terrace_backends::support(&instance.backend.kind, &instance.backend.config)
    {
        Support::Alone(why) => Some(why),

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
