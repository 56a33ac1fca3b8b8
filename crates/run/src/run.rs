//! A selection of instances, made ready to be planned.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use terrace_apply_output::Diagnostic;
use terrace_compose::{Assessment, Group};
use terrace_config::{Instance, InstanceId, Location, Project};
use terrace_engine::{Engine, Env};
use terrace_statefile::State;

use crate::calls::{self, problem};
use crate::pool::hold;
use crate::secrets::Known;
use crate::store::Store;
use crate::{Arrangement, Error, Mode, Options, Tools, clients, stateless};

/// One run over some instances of a project. Start with [`Run::plan`].
pub struct Run<'a> {
    pub(crate) tools: &'a Tools,
    pub(crate) project: &'a Project,
    pub(crate) options: &'a Options,
    /// In the order of applying: upstream first, or last when destroying.
    pub(crate) selection: Vec<Selected<'a>>,
    /// In the same order, each with the positions of its members.
    pub(crate) groups: Vec<(Group, Vec<usize>)>,
    positions: BTreeMap<&'a InstanceId, usize>,
    /// How many states are worked on at a time.
    pub(crate) requests: usize,
    /// States that are read but not selected.
    pub(crate) watched: BTreeMap<Location, Mutex<Store>>,
    /// The outputs of instances without a state, where they were needed.
    pub(crate) recorded: Mutex<BTreeMap<InstanceId, Arc<State>>>,
    /// The instances that are not selected and declare a sensitive output, with the stored values.
    pub(crate) keepers: BTreeMap<&'a InstanceId, OnceLock<Vec<serde_json::Value>>>,
}

/// One selected instance.
pub(crate) struct Selected<'a> {
    pub(crate) instance: &'a Instance,
    pub(crate) assessment: Assessment,
    pub(crate) env: Env,
    pub(crate) group: usize,
    /// The positions of all selected instances that are applied before it.
    pub(crate) ancestors: Vec<usize>,
    /// The positions of all selected instances whose values may reach it.
    pub(crate) upstream: Vec<usize>,
    /// The states other than its own that it reads.
    pub(crate) uses: BTreeSet<Use>,
    pub(crate) secrets: Mutex<Known>,
    /// Its engine and state, or why it cannot be planned.
    pub(crate) means: Result<Means, Vec<Diagnostic>>,
}

pub(crate) struct Means {
    pub(crate) engine: Engine,
    pub(crate) store: Mutex<Store>,
}

/// A state that an instance reads.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    Selected(usize),
    Watched(Location),
}

impl Selected<'_> {
    pub(crate) fn id(&self) -> &InstanceId {
        &self.instance.id
    }

    pub(crate) fn store(&self) -> Option<&Mutex<Store>> {
        self.means.as_ref().ok().map(|means| &means.store)
    }

    /// Its state as last seen.
    pub(crate) fn state(&self) -> Option<Arc<State>> {
        hold(self.store()?).seen.state.clone()
    }

    pub(crate) fn is_stateless(&self) -> bool {
        self.instance.estate.is_some()
    }

    /// Whether its first state is still to be written.
    pub(crate) fn is_unborn(&self) -> bool {
        !self.is_stateless() && self.state().is_none()
    }

    /// Whether it has no managed objects yet.
    pub(crate) fn is_new(&self) -> bool {
        !self.state().is_some_and(|state| state.has_managed_objects())
    }
}

impl<'a> Run<'a> {
    /// Finds each instance's engine and backend, and groups them. No state is read yet.
    pub fn new(
        tools: &'a Tools,
        project: &'a Project,
        ids: &BTreeSet<InstanceId>,
        options: &'a Options,
    ) -> Result<Self, Error> {
        for instance in ids.iter().filter_map(|id| project.instances.get(id)) {
            calls::check_flags(options, instance)?;
        }
        let find = |instance: &Instance| tools.engine_of(project, instance);
        let engine_key = |instance: &Instance| {
            find(instance).map_or(String::new(), |engine| {
                format!("{} {}", engine.path.display(), engine.version)
            })
        };
        let admit = |instance: &Instance| match instance.estate {
            Some(_) => stateless::admit(tools, project, options, instance).map(|(.., alone)| alone),
            None => Ok(None),
        };
        let Arrangement { order, assessments, mut groups, cycle } = Arrangement::with_engines(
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
        let mut selection: Vec<_> =
            (order.iter().filter_map(|id| project.instances.get(id)).zip(assessments))
                .map(|(instance, assessment)| Selected {
                    instance,
                    assessment,
                    env: calls::environment(&project.environment(instance)),
                    group: 0,
                    ancestors: Vec::new(),
                    upstream: Vec::new(),
                    uses: BTreeSet::new(),
                    secrets: Mutex::default(),
                    means: Err(Vec::new()),
                })
                .collect();
        if options.mode == Mode::Destroy {
            selection.reverse();
            groups.reverse();
        }
        let positions: BTreeMap<_, _> = selection
            .iter()
            .enumerate()
            .map(|(at, selected)| (&selected.instance.id, at))
            .collect();
        let groups = groups.into_iter().map(|group| {
            let mut members: Vec<_> = group.members.iter().map(|id| positions[id]).collect();
            members.sort_unstable();
            (group, members)
        });
        let groups = groups.collect();
        let keeps = |instance: &&Instance| {
            !ids.contains(&instance.id)
                && instance.tree.root().blocks("output").any(|output| output.flag("sensitive"))
        };
        let keepers = project
            .instances
            .values()
            .filter(keeps)
            .map(|instance| (&instance.id, OnceLock::new()))
            .collect();
        let mut run = Self {
            tools,
            project,
            options,
            selection,
            groups,
            positions,
            requests: clients::requests(project, ids, options.jobs),
            watched: BTreeMap::new(),
            recorded: Mutex::default(),
            keepers,
        };
        run.link();
        for at in 0..run.selection.len() {
            let instance = run.selection[at].instance;
            run.selection[at].means = if instance.problems.is_empty() {
                let engine = find(instance).map_err(|error| vec![problem(error)]);
                engine.and_then(|engine| {
                    admit(instance)
                        .and(crate::offers::check_supplied(instance))
                        .map_err(calls::failed)?;
                    let client =
                        run.client(instance, &engine).map_err(|error| vec![problem(error)])?;
                    Ok(Means { engine, store: Mutex::new(Store::new(client)) })
                })
            } else {
                Err(instance
                    .problems
                    .iter()
                    .map(|found| calls::from_config(project, found))
                    .collect())
            };
            run.watch(at);
        }
        run.warn_of_unmet_pins();
        Ok(run)
    }

    /// Only a version manager's shim turns a pin into a program, and there may be none.
    fn warn_of_unmet_pins(&self) {
        let mut warned = BTreeSet::new();
        for (at, selected) in self.selection.iter().enumerate() {
            let choice = &selected.instance.engine;
            let pin = choice
                .pinned_version
                .as_deref()
                .filter(|pin| pin.starts_with(|c: char| c.is_ascii_digit()));
            if let (Some(pin), Ok(engine)) = (pin, self.engine(at))
                && !format!("{}.", engine.version).starts_with(&format!("{pin}."))
                && warned.insert((pin, &engine.path))
            {
                self.tools.warn(format!(
                    "{} is pinned to version {pin}, but its engine is {engine}; put a version manager's shims on PATH, or set `engine` in terrace.toml",
                    selected.id()
                ));
            }
        }
    }

    /// Fills in each instance's group, ancestors and upstream.
    fn link(&mut self) {
        for (group, (_, members)) in self.groups.iter().enumerate() {
            members.iter().for_each(|&at| self.selection[at].group = group);
        }
        let all: BTreeMap<_, _> = self.project.instances.keys().zip(0usize..).collect();
        let parents = |id: &&InstanceId| {
            self.project.edges(id).iter().filter_map(|edge| all.get(&edge.to).copied()).collect()
        };
        let parents: Vec<Vec<usize>> = all.keys().map(parents).collect();
        let places: Vec<_> = all.keys().map(|id| self.position(id)).collect();
        for at in 0..self.selection.len() {
            // Order also passes through instances that are not selected.
            let mut reached = vec![false; parents.len()];
            let mut open = parents[all[self.selection[at].id()]].clone();
            let mut upstream = Vec::new();
            while let Some(next) = open.pop() {
                if !std::mem::replace(&mut reached[next], true) {
                    upstream.extend(places[next].filter(|&other| other != at));
                    open.extend(&parents[next]);
                }
            }
            upstream.sort_unstable();
            for &other in &upstream {
                match self.options.mode {
                    Mode::Normal if other < at => self.selection[at].ancestors.push(other),
                    Mode::Destroy if other > at => self.selection[other].ancestors.push(at),
                    _ => {}
                }
            }
            self.selection[at].upstream = upstream;
        }
    }

    pub(crate) fn position(&self, id: &InstanceId) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub(crate) fn ids(&self, positions: &[usize]) -> Vec<InstanceId> {
        positions.iter().map(|&at| self.selection[at].id().clone()).collect()
    }

    /// The engine of an instance that can be planned.
    pub(crate) fn engine(&self, at: usize) -> Result<&Engine, Error> {
        let selected = &self.selection[at];
        let means = selected
            .means
            .as_ref()
            .map_err(|_| Error::root(selected.id(), "it cannot be planned"))?;
        Ok(&means.engine)
    }
}
