//! A selection of instances, made ready to be planned.

use std::collections::{BTreeMap, BTreeSet};

use terrace_apply_output::Diagnostic;
use terrace_compose::{Arrangement, Assessment, Group};
use terrace_config::{Instance, InstanceId, Project};
use terrace_engine::Engine;
use terrace_review::Comparison;

use crate::masks::Masks;
use crate::moves::Moves;
use crate::order::OrderedRoot;
use crate::runner::StockEngines;
use crate::schedule::{Limits, PerRoot, RootIndex};
use crate::states::StateKey;
use crate::workdir::{self, error_of, errors_of};
use crate::{Error, Options, Planned, Runners, States, Tools, arrange, estates, pool};

/// One run over some instances of a project. Start with [`Run::plan`].
pub struct Run<'a> {
    pub(crate) tools: &'a Tools,
    pub(crate) project: &'a Project,
    pub(crate) options: &'a Options,
    pub(crate) runners: &'a dyn Runners,
    pub(crate) states: States<'a>,
    pub(crate) masks: Masks,
    pub(crate) moves: Moves,
    /// In the order of applying: upstream first, or last when destroying.
    pub(crate) roots: PerRoot<Root<'a>>,
    pub(crate) groups: Vec<Group>,
    positions: BTreeMap<InstanceId, RootIndex>,
}

/// One selected instance.
pub(crate) struct Root<'a> {
    pub(crate) instance: &'a Instance,
    pub(crate) assessment: Assessment,
    /// The position of its group in [`Run::groups`].
    pub(crate) group: usize,
    /// All selected instances whose values may reach it, in order.
    pub(crate) upstream: Vec<RootIndex>,
    /// All selected instances that are applied before it, in order.
    pub(crate) ancestors: Vec<RootIndex>,
    /// The states that it reads.
    pub(crate) uses: BTreeSet<StateKey>,
    /// Its engine, or why it cannot be planned.
    pub(crate) engine: Result<Engine, Vec<Diagnostic>>,
}

impl<'a> Run<'a> {
    /// Finds each instance's engine, and groups and orders them.
    pub fn new(
        tools: &'a Tools,
        project: &'a Project,
        ids: &BTreeSet<InstanceId>,
        options: &'a Options,
    ) -> Result<Self, Error> {
        Self::with_runners(tools, project, ids, options, &StockEngines)
    }

    /// The same, with something else in the place of the user's engines.
    pub fn with_runners(
        tools: &'a Tools,
        project: &'a Project,
        ids: &BTreeSet<InstanceId>,
        options: &'a Options,
        runners: &'a dyn Runners,
    ) -> Result<Self, Error> {
        for instance in ids.iter().filter_map(|id| project.instances.get(id)) {
            workdir::check_flags(options, &project.environment(instance))?;
        }
        tools.scratch(project)?;
        let find = |instance: &Instance| runners.engine(tools, project, instance);
        let admit = |instance: &Instance| match instance.estate {
            Some(_) => estates::admit(tools, project, options, instance).map(|it| it.alone_because),
            None => Ok(None),
        };
        let engine_key = |instance: &Instance| {
            let name = |engine: Engine| format!("{} {}", engine.path.display(), engine.version);
            find(instance).map(name).unwrap_or_default()
        };
        let Arrangement { order, assessments, groups, cycle } = arrange::with_engines(
            project,
            ids,
            options,
            options.stateless.as_deref(),
            &engine_key,
            &|instance| admit(instance).ok()?,
        );
        if let Some(cycle) = cycle {
            return Err(Error::Cycle(cycle));
        }

        let states = States::new(tools, project, options);
        let instances = Vec::from_iter(order.iter().map(|id| &project.instances[id]));
        let ordered_roots = crate::order::of(&states, &instances);
        let position =
            |(index, it): (usize, &OrderedRoot)| (order[it.given].clone(), RootIndex(index));
        let positions = ordered_roots.iter().enumerate().map(position).collect();
        let numbered = groups.iter().enumerate();
        let group_of: BTreeMap<_, _> =
            numbered.flat_map(|(at, group)| group.members.iter().map(move |id| (id, at))).collect();
        let engine = |instance: &Instance| {
            if !instance.problems.is_empty() {
                let problems = instance.problems.iter();
                return Err(problems.map(|found| workdir::from_config(project, found)).collect());
            }
            let engine = find(instance).map_err(|error| vec![error_of(error)])?;
            admit(instance).and(crate::offers::check_supplied(instance)).map_err(errors_of)?;
            Ok(engine)
        };
        let indices = |positions: Vec<usize>| positions.into_iter().map(RootIndex).collect();
        let roots = ordered_roots.into_iter().map(|OrderedRoot { given, upstream, ancestors }| {
            let instance = instances[given];
            Root {
                instance,
                assessment: assessments[given].clone(),
                group: group_of[&instance.id],
                upstream: indices(upstream),
                ancestors: indices(ancestors),
                uses: states.watch(instance, ids),
                engine: engine(instance),
            }
        });
        let (roots, (masks, moves)) = (roots.collect(), Default::default());
        warn_of_unmet_pins(tools, &roots);
        Ok(Self {
            tools,
            project,
            options,
            runners,
            states,
            masks,
            moves,
            roots,
            groups,
            positions,
        })
    }

    /// Plans every selected instance. A root that fails gets a status, and does not fail the run.
    pub fn plan(&self) -> Result<Planned<'_>, Error> {
        crate::plan::plan(self)
    }

    /// Plans every instance composed and then with the stock engine, and compares the two.
    pub fn verify(&self) -> Result<Vec<(InstanceId, Comparison)>, Error> {
        crate::verify::verify(self)
    }

    pub(crate) fn position(&self, id: &InstanceId) -> Option<RootIndex> {
        self.positions.get(id).copied()
    }

    /// Whether an instance is reviewed with the run's: it is selected, or in another part of the
    /// saved plan that is being applied.
    pub(crate) fn covers(&self, id: &InstanceId) -> bool {
        let mut parts = self.options.part.iter();
        self.positions.contains_key(id) || parts.any(|part| part.elsewhere.contains(id))
    }

    /// Whether a root belongs to an earlier part of the saved plan, and must not be changed.
    pub(crate) fn only_checks(&self, root: RootIndex) -> bool {
        self.options.part.iter().any(|part| part.checked.contains(self.id(root)))
    }

    pub(crate) fn id(&self, root: RootIndex) -> &'a InstanceId {
        &self.roots[root].instance.id
    }

    pub(crate) fn ids(&self, roots: &[RootIndex]) -> Vec<InstanceId> {
        roots.iter().map(|&root| self.id(root).clone()).collect()
    }

    pub(crate) fn limits(&self) -> Limits {
        let engines = self.options.jobs.unwrap_or(usize::MAX);
        let gauge = terrace_engine::memory_of_descendants;
        Limits { busy: self.options.busy_jobs(), engines, bytes: self.options.memory, gauge }
    }

    /// How many states are read at a time. A client that is an engine counts as a job.
    pub(crate) fn reads_at_a_time(&self) -> usize {
        let native = |root: &Root<'_>| self.states.is_native(root.instance);
        if self.roots.values().iter().all(native) {
            pool::REQUESTS
        } else {
            self.options.busy_jobs()
        }
    }
}

/// Only a version manager's shim turns a pin into a program, and there may be none.
fn warn_of_unmet_pins(tools: &Tools, roots: &PerRoot<Root<'_>>) {
    let mut warned = BTreeSet::new();
    for Root { instance, engine, .. } in roots.values() {
        if let (Some(pin), Ok(engine)) = (&instance.engine.pinned_version, engine)
            && pin.starts_with(|c: char| c.is_ascii_digit())
            && !format!("{}.", engine.version).starts_with(&format!("{pin}."))
            && warned.insert((pin, &engine.path))
        {
            tools.warn(format!(
                "{} is pinned to version {pin}, but its engine is {engine}; put a version manager's shims on PATH, or set `engine` in terrace.toml",
                instance.id
            ));
        }
    }
}
