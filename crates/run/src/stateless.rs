//! Instances that have no state, and the runner that the caller supplies for them.
//!
//! They never share an engine with roots that have one. In one plan the engine itself carries
//! values between them, so they are applied together. Across plans nothing can be previewed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use terrace_apply_output::{Diagnostic, Event as EngineEvent};
use terrace_compose::Reason;
use terrace_config::{EdgeKind, Instance, Project};
use terrace_engine::Engine;
use terrace_statefile::{Output, State};

use crate::calls::{failed, problem};
use crate::pool::{self, hold};
use crate::round::{Batch, Round, Verdict};
use crate::{Error, Mode, Options, Outside, PlanFailure, Run, Runner, Tools};

/// Runs the instances that have no state. Set it in [`Options::stateless`].
pub trait Stateless: Send + Sync {
    /// Judges an instance's engine: an error if it cannot run the instance at all, or a reason if
    /// it can only run it alone.
    fn admit(&self, job: &Job<'_>) -> Result<Option<String>, String>;

    /// Why an instance cannot be in one plan with `others`, which include it. No engine is started.
    fn obstacles(
        &self,
        project: &Project,
        instance: &Instance,
        others: &[&Instance],
    ) -> Vec<Reason>;

    /// The runner for a job.
    fn runner<'r>(&'r self, job: Job<'r>) -> Box<dyn Runner + 'r>;

    /// The outputs that the job's only member had after its last apply.
    fn outputs(&self, job: Job<'_>) -> Result<BTreeMap<String, Output>, Vec<Diagnostic>>;
}

/// Some instances without a state, for one engine to work on.
pub struct Job<'r> {
    /// What the run works with.
    pub tools: &'r Tools,
    /// The project of the members.
    pub project: &'r Project,
    /// The run's settings.
    pub options: &'r Options,
    /// Their engine.
    pub engine: Engine,
    /// The members, upstream first.
    pub members: Vec<&'r Instance>,
    /// Whether this is one instance that runs in its own directory.
    pub alone: bool,
    /// The last applied outputs of members that are read from outside the job, by position.
    pub recorded: BTreeMap<usize, BTreeMap<String, Output>>,
    /// The values of variables that other roots feed, for an instance that runs alone.
    pub fed: BTreeMap<String, serde_json::Value>,
    /// Hears the engine's events about the member at a position, with secrets in clear.
    pub relay: Relay<'r>,
}

/// Hears an engine's event about the member at a position.
pub type Relay<'r> = Box<dyn Fn(usize, &EngineEvent) + Send + Sync + 'r>;

impl<'r> Job<'r> {
    /// A job of one instance that runs alone, and reports to nobody.
    pub fn of(
        tools: &'r Tools,
        project: &'r Project,
        options: &'r Options,
        instance: &'r Instance,
        engine: Engine,
    ) -> Self {
        let (recorded, fed) = Default::default();
        let (members, relay) = (vec![instance], Box::new(|_, _: &_| {}));
        Self { tools, project, options, engine, members, alone: true, recorded, fed, relay }
    }
}

/// Finds and judges the engine of an instance without a state, as [`Stateless::admit`] does.
pub(crate) fn admit<'r>(
    tools: &'r Tools,
    project: &'r Project,
    options: &'r Options,
    instance: &'r Instance,
) -> Result<(&'r dyn Stateless, Job<'r>, Option<String>), String> {
    let hook = options.stateless.as_deref();
    let hook =
        hook.ok_or("it is a choudoufu estate, and this program has no runner for estates")?;
    let engine = tools.engine_of(project, instance);
    let job =
        Job::of(tools, project, options, instance, engine.map_err(|error| error.to_string())?);
    let alone = hook.admit(&job)?;
    Ok((hook, job, alone))
}

impl Run<'_> {
    /// The last applied outputs of an instance without a state.
    pub(crate) fn recorded_outputs(
        &self,
        instance: &Instance,
    ) -> Result<BTreeMap<String, Output>, Error> {
        let admitted = admit(self.tools, self.project, self.options, instance);
        let (hook, job, _) = admitted.map_err(|why| Error::root(&instance.id, why))?;
        hook.outputs(job).map_err(|errors| {
            let lines: Vec<_> = errors.iter().map(ToString::to_string).collect();
            Error::root(&instance.id, lines.join("\n"))
        })
    }

    /// Reads the outputs that planning these instances needs: those that feed a variable, and those
    /// that cross from one plan into another. Returns the instances for which that failed.
    pub(crate) fn read_records(&self, picked: &[usize]) -> Vec<(usize, Vec<Diagnostic>)> {
        let mut needs: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &at in picked.iter().filter(|&&at| self.selection[at].means.is_ok()) {
            let selected = &self.selection[at];
            let fed = selected.instance.fed_inputs.values().map(|(id, _)| id);
            let own =
                (selected.is_stateless() && self.is_read_across_plans(at)).then_some(selected.id());
            fed.chain(own).for_each(|id| needs.entry(id).or_default().push(at));
        }
        let sources = needs.keys().filter_map(|id| self.project.instances.get(*id));
        let sources: Vec<_> = sources.filter(|source| source.estate.is_some()).collect();
        let results =
            pool::map(&sources, self.options.jobs, |source| self.recorded_outputs(source));
        let mut failures = Vec::new();
        for (source, result) in sources.iter().zip(results) {
            match result {
                Ok(outputs) => {
                    let mut state = State::empty();
                    state.set_outputs(outputs);
                    hold(&self.recorded).insert(source.id.clone(), Arc::new(state));
                }
                Err(error) => {
                    failures.extend(needs[&source.id].iter().map(|&at| (at, failed(&error))))
                }
            }
        }
        failures
    }

    /// A plan of several cannot tell which outputs change, and a reader elsewhere must know.
    fn is_read_across_plans(&self, at: usize) -> bool {
        let selected = &self.selection[at];
        let reads = |reader: usize| {
            let mut edges = self.project.edges(self.selection[reader].id()).iter();
            edges.any(|edge| edge.to == *selected.id() && edge.kind != EdgeKind::After)
        };
        let readers = self.project.dependents(selected.id());
        let mut readers = readers.iter().filter_map(|id| self.position(id));
        !self.groups[selected.group].0.alone
            && readers.any(|reader| self.selection[reader].group != selected.group && reads(reader))
    }

    fn job(&self, members: &[usize], alone: bool) -> Result<Job<'_>, Error> {
        let mut job = Job::of(
            self.tools,
            self.project,
            self.options,
            self.selection[members[0]].instance,
            self.engine(members[0])?.clone(),
        );
        job.fed = self.fed_values(members[0])?;
        let recorded = |(member, &at): (usize, &usize)| {
            Some((member, hold(&self.recorded).get(self.selection[at].id())?.outputs()))
        };
        let positions = members.to_vec();
        Ok(Job {
            members: members.iter().map(|&at| self.selection[at].instance).collect(),
            alone,
            recorded: members.iter().enumerate().filter_map(recorded).collect(),
            relay: Box::new(move |member, event| self.relay(positions[member], event)),
            ..job
        })
    }
}

impl<'r> Round<'r> {
    /// Plans instances that have no state, which are sorted: in one plan, or one of them alone.
    pub(crate) fn plan_stateless(&self, members: &[usize], alone: bool) {
        let run = self.run;
        let mut open = Vec::new();
        for at in members.iter().copied().filter(|&at| self.is_open(at)) {
            let mut edges = run.project.edges(run.selection[at].id()).iter();
            match edges.find(|edge| self.pending_values(edge).is_some()) {
                Some(edge) => {
                    let reason = format!(
                        "it reads outputs of {} that are not applied yet, and cannot share its plan",
                        edge.to
                    );
                    self.decide(at, Verdict::Deferred { reason, diagnostics: Vec::new() });
                }
                None => open.push(at),
            }
        }
        let (Some(hook), false) = (run.options.stateless.as_deref(), open.is_empty()) else {
            return;
        };
        let instances: Vec<_> = open.iter().map(|&at| run.selection[at].instance).collect();
        // Grouping weighed each against all that are selected, and this plan may hold fewer.
        let obstacle = |(&at, instance): (&usize, &&Instance)| {
            Some((at, hook.obstacles(run.project, instance, &instances).first()?.to_string()))
        };
        let together = open.iter().zip(&instances).filter(|_| !alone);
        if let Some((odd, why)) = together.filter_map(obstacle).next() {
            hold(&self.demoted).insert(odd, why);
            let after = |at: &usize| run.selection[*at].ancestors.contains(&odd);
            let (later, rest): (Vec<_>, Vec<_>) =
                open.into_iter().filter(|&at| at != odd).partition(after);
            self.plan_stateless(&rest, false);
            self.plan_stateless(&[odd], true);
            return self.plan_stateless(&later, false);
        }
        let job = run.job(&open, alone).map_err(PlanFailure::from);
        if let Err(failure) = job.and_then(|job| self.attempt(&open, &[], false, hook.runner(job)))
        {
            self.fail_stateless(&open, failure, alone);
        }
    }

    /// Defers those whose plan an ancestor's apply could put right. Any other error fails them all.
    fn fail_stateless(&self, open: &[usize], mut failure: PlanFailure, alone: bool) {
        if open.len() == 1 {
            failure.blamed.entry(0).or_default().append(&mut failure.general);
        }
        let deferred =
            failure.blamed.iter().filter(|(member, errors)| self.defer(open[**member], errors));
        if deferred.count() > 0 {
            return self.plan_stateless(open, alone);
        }
        let culprits: BTreeSet<_> = failure
            .blamed
            .keys()
            .map(|&member| self.run.selection[open[member]].id().as_str())
            .collect();
        let culprits = Vec::from_iter(culprits).join(", ");
        for (member, &at) in open.iter().enumerate() {
            let mut errors = failure.blamed.remove(&member).unwrap_or_default();
            errors.extend(failure.general.iter().cloned());
            if errors.is_empty() {
                errors.push(problem(format!(
                    "it shares one plan with {culprits}, and that plan failed\n\
                     Fix that, or leave it out with --exclude."
                )));
            }
            self.decide(at, Verdict::Failed(errors));
        }
    }

    /// The members of plans that their runner would not apply, since they no longer hold.
    pub(crate) fn outdated(&self, batches: &[Batch<'r>]) -> Vec<Outside> {
        let mut outside = Vec::new();
        for batch in batches {
            let Some(why) = hold(&batch.runner).outdated() else { continue };
            let roots = self.review(&batch.members).into_iter();
            outside.extend(roots.map(|root| Outside { root, differences: vec![why.clone()] }));
        }
        outside
    }
}

/// Why every instance without a state runs alone in this mode, if it does.
pub(crate) fn alone_in(mode: Mode) -> Option<String> {
    mode.flag().map(|flag| format!("a plan with {flag} is made for one estate at a time"))
}
