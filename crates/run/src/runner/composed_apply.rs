//! Applying a composed plan, and carrying each state back to its own backend.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use terrace_apply_output::{Diagnostic, Event, Exit, Operation, Outcome, StateView, Status};
use terrace_compose::same_state;
use terrace_config::InstanceId;
use terrace_engine::Output;
use terrace_statefile::State;

use super::composed::Generated;
use super::evidence::Evidence;
use super::server::Server;
use super::ticks::Pacer;
use super::{MemberOutcome, MemberPlan};
use crate::calls::{self, VarFile};
use crate::holder::Process;
use crate::journal::{self, ERRORED, Entry, Files, Journal, Stored, Work};
use crate::pool::{self, hold};
use crate::writer::{BACKOFF, Share, Target, Writer};
use crate::{Error, Step};

/// How often the chain of ticks is looked at while the engine is silent.
const PULSE: Duration = Duration::from_millis(100);
/// How often a write that failed is tried again while the engine works.
const CATCH_UP: Duration = Duration::from_secs(10);

/// What the engine printed.
struct Heard {
    /// By member, in its own addresses.
    events: Vec<Vec<Event>>,
    diagnostics: Vec<Diagnostic>,
}

impl Generated<'_> {
    /// Fails only if the engine was not started. The members with work are locked already.
    pub(super) fn apply(&self, plans: &[&MemberPlan]) -> Result<Vec<MemberOutcome>, Error> {
        let run = self.run;
        let (working, quiet): (Vec<_>, Vec<_>) = self
            .members
            .iter()
            .copied()
            .zip(plans)
            .partition(|(at, plan)| run.is_changed(*at, plan));
        let targets: Vec<_> = (working.iter().map(|(at, _)| &run.selection[*at]))
            .filter_map(|selected| {
                Some(Target {
                    id: selected.id(),
                    store: selected.store()?,
                    depth: selected.ancestors.len(),
                })
            })
            .collect();
        let listed = targets.iter().map(|target| journal::Member {
            id: target.id.clone(),
            location: run.project.instances[target.id].backend.location.clone(),
            base: Stored::of(&hold(target.store).seen),
        });
        let map = &self.composition.states;
        let work = Work::Composed(map.clone());
        let journal = Journal::create(Arc::new(Files), &self.dir, work, listed.collect())?;
        // An engine that changes nothing saves nothing.
        let unchanged = |member: &terrace_compose::ComposedMember| {
            let mut first = State::empty();
            first.set_terraform_version(&self.engine.version.to_string());
            (member.id.clone(), self.before.get(&member.id).cloned().unwrap_or(first))
        };
        let shares = Ok(self.composition.members.iter().map(unchanged).collect());
        let mut writer = Writer {
            map,
            before: &self.before,
            targets,
            journal: &journal,
            pauses: &BACKOFF,
            width: run.requests,
            snapshots: 0,
            shares,
            behind: false,
        };

        let ids = run.ids(&self.members);
        let launched = run.tools.step(Step::Apply, &ids, || self.launch(plans, &mut writer));
        let (output, mut heard) = launched.inspect_err(|_| journal.close())?;
        let mut exit = calls::exit(&output);
        if let Ok(rescued) = std::fs::read(self.root().join(ERRORED)) {
            writer.rescue(&rescued);
        }
        if writer.shares.is_err() {
            exit = Exit::Killed;
        }
        if !matches!(exit, Exit::Success)
            && !heard.diagnostics.iter().any(|diagnostic| diagnostic.error)
        {
            heard.diagnostics.extend(calls::errors(&output));
        }
        let (mut blamed, general) = self.attribute(heard.diagnostics);
        for (member, diagnostics) in &blamed {
            heard.events[*member].extend(diagnostics.iter().cloned().map(Event::Diagnostic));
        }
        let (outcomes, whole) = self.judge(plans, &heard.events, exit, &writer);

        let mut unsaved = run.tools.step(Step::Write, &ids, || {
            let unsaved = writer.finish(exit, &|id| {
                if whole.contains(id) { Share::Whole } else { Share::Resources }
            });
            pool::map(&quiet, run.requests, |(at, _)| {
                let id = run.selection[*at].id();
                let share = writer.shares.as_ref().ok().and_then(|shares| shares.get(id));
                share.filter(|_| whole.contains(id)).map(|state| self.touch_up(*at, state))
            });
            unsaved
        });
        let finished =
            |outcome: &Outcome| matches!(outcome.status, Status::Applied | Status::NoChanges);
        let explained = blamed.values().flatten().any(|diagnostic| diagnostic.error);
        let all_finished = outcomes.iter().all(finished);
        let results = outcomes.into_iter().zip(&ids).enumerate().map(|(member, (outcome, id))| {
            let mut diagnostics = blamed.remove(&member).unwrap_or_default();
            // An error of nobody's in particular must still be seen, and must fail the run.
            if !finished(&outcome) || all_finished && !explained {
                diagnostics.extend(general.iter().filter(|diagnostic| diagnostic.error).cloned());
            }
            MemberOutcome { outcome, diagnostics, unsaved: unsaved.remove(id) }
        });
        Ok(results.collect())
    }

    /// Runs the engine, while another thread takes its snapshots.
    fn launch(
        &self,
        plans: &[&MemberPlan],
        writer: &mut Writer<'_>,
    ) -> Result<(Output, Heard), Error> {
        let run = self.run;
        let first = &run.selection[self.members[0]];
        let counts = plans.iter().map(|plan| plan.slice.counts());
        let operations = counts.map(|counts| counts.add + counts.change + counts.destroy).sum();
        let pacer = self.ticks.then(|| Pacer::open(&self.root(), operations)).transpose();
        let pacer = Mutex::new(pacer.map_err(Error::io(&self.dir))?);
        let pace = |work: &dyn Fn(&mut Pacer)| {
            if let Some(pacer) = hold(&pacer).as_mut() {
                work(pacer);
                pacer.advance();
            }
        };
        let (sink, snapshots) = mpsc::channel();
        let server =
            Server::start(self.merged.clone(), Some(sink)).map_err(Error::io(&self.dir))?;
        let values = VarFile::write(&self.dir, &self.composition.ephemeral_var_file)?;
        let mut given: Vec<_> = calls::passed_on(&first.instance.engine_args.apply)
            .chain(run.parallelism_flag())
            .collect();
        if self.ticks {
            // The waiting tick takes one place.
            let places = calls::parallelism(&given).unwrap_or(10).saturating_add(1);
            given.push(format!("-parallelism={places}"));
        }
        let mut args = vec!["apply".to_owned()];
        args.extend(
            given.into_iter().chain(["-input=false", "-lock=false", "-json"].map(String::from)),
        );
        args.extend(values.flag().into_iter().chain([self.plan_file()]));
        let command = self.command(&server, args);

        let journal = writer.journal;
        let mut heard =
            Heard { events: vec![Vec::new(); self.members.len()], diagnostics: Vec::new() };
        let mut hear = |event: Event| {
            if let Event::Diagnostic(diagnostic) = event {
                return heard.diagnostics.push(diagnostic);
            }
            let own = event
                .clone()
                .into_member()
                .and_then(|(name, own)| Some((*self.by_name.get(&name)?, own)));
            let Some((member, event)) = own else { return pace(&|pacer| pacer.hear_root(&event)) };
            let changes = match &event {
                Event::Completed { action, .. } | Event::Errored { action, .. } => {
                    matches!(action, Operation::Create | Operation::Update | Operation::Delete)
                }
                _ => false,
            };
            run.note_completion(journal, self.members[member], &event);
            pace(&|pacer| pacer.hear(&event, changes));
            run.relay(self.members[member], &event);
            heard.events[member].push(event);
        };
        let output = std::thread::scope(|scope| {
            let pace = &pace;
            scope.spawn(move || {
                let mut tried = Instant::now();
                loop {
                    pace(&|_| {});
                    match snapshots.recv_timeout(PULSE) {
                        Ok(snapshot) => {
                            pace(&Pacer::saved);
                            let _ = snapshot.answer.send(writer.receive(&snapshot.bytes).is_ok());
                            pace(&Pacer::resumed);
                            tried = Instant::now();
                        }
                        Err(RecvTimeoutError::Timeout) if tried.elapsed() > CATCH_UP => {
                            writer.catch_up();
                            tried = Instant::now();
                        }
                        Err(RecvTimeoutError::Timeout) => {}
                        Err(RecvTimeoutError::Disconnected) => break,
                    }
                }
            });
            let output = calls::apply(&run.tools.interrupt, &command, &mut |heard| match heard {
                terrace_engine::Event::Started(pid) => {
                    journal.record(Entry::Engine(Process::of(pid)))
                }
                terrace_engine::Event::Stdout(line) => {
                    terrace_apply_output::parse_json_line(line).into_iter().for_each(&mut hear)
                }
                terrace_engine::Event::Stderr(_) => {}
            });
            drop(server);
            output
        });
        Ok((output.map_err(|error| Error::root(first.id(), error))?, heard))
    }

    /// Each member's outcome, and the members whose outputs are final.
    fn judge(
        &self,
        plans: &[&MemberPlan],
        events: &[Vec<Event>],
        exit: Exit,
        writer: &Writer<'_>,
    ) -> (Vec<Outcome>, BTreeSet<InstanceId>) {
        let (mut outcomes, mut whole) = (Vec::new(), BTreeSet::new());
        let mut finished = BTreeMap::new();
        for ((&at, plan), events) in self.members.iter().zip(plans).zip(events) {
            let selected = &self.run.selection[at];
            // A constant output moves on even behind a failure, where a stock run would not start.
            let behind =
                selected.ancestors.iter().any(|ancestor| finished.get(ancestor) == Some(&false));
            let mut trusted =
                matches!(exit, Exit::Success) || matches!(exit, Exit::Failure) && !behind;
            let share = writer.shares.as_ref().ok().and_then(|shares| shares.get(selected.id()));
            let evidence = share.map(|share| {
                let mut state = share.clone();
                if !trusted {
                    state.set_outputs(
                        self.before.get(selected.id()).map(State::outputs).unwrap_or_default(),
                    );
                }
                Evidence::of(&state)
            });
            let evidence = evidence.as_ref().map(|evidence| evidence as &dyn StateView);
            let outcome = terrace_apply_output::outcome(&plan.slice, events, exit, evidence);
            trusted &= outcome.status != Status::NotStarted;
            finished.insert(at, matches!(outcome.status, Status::Applied | Status::NoChanges));
            whole.extend(trusted.then(|| selected.id().clone()));
            outcomes.push(outcome);
        }
        (outcomes, whole)
    }

    /// Stores what refreshing changed in a member with no work. Nothing is lost if this fails.
    fn touch_up(&self, at: usize, state: &State) {
        let selected = &self.run.selection[at];
        let Some(mut store) = selected.store().map(hold) else { return };
        if store.seen.state.as_ref().is_some_and(|stored| same_state(stored, state)) {
            return;
        }
        // Waiting for this lock, while others are held and out of their order, could deadlock.
        let saved = self
            .run
            .try_lock(&mut store, "OperationTypeApply")
            .and_then(|()| store.save(state, &[], &|_| {}));
        drop(store);
        self.run.unlock_all(&[at]);
        if let Err(error) = saved {
            self.run.tools.warn(format!(
                "{}: it has no changes, and its refreshed state was not stored: {error}",
                selected.id()
            ));
        }
    }
}

impl crate::Run<'_> {
    /// Logs an event of an instance if it is a finished change. `recover` prints from the log.
    pub(super) fn note_completion(&self, journal: &Journal, at: usize, event: &Event) {
        let selected = &self.selection[at];
        if let Event::Completed { address, action, id } = event
            && matches!(action, Operation::Create | Operation::Update | Operation::Delete)
            && !selected.instance.encrypted
        {
            let mask = hold(&selected.secrets).mask.clone();
            let id = id.clone().filter(|id| mask.mask(id) == *id);
            let (root, address, action) =
                (selected.id().clone(), address.clone(), action.to_string());
            journal.record(Entry::Completed { root, address, action, id });
        }
    }
}
