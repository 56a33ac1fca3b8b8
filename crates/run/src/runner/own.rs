//! A root's own plan and apply: by the user's engine, in its directory and on its backend.

use std::path::Path;

use terrace_apply_output::{Diagnostic, Event, Exit, Operation, StateView};
use terrace_config::Instance;
use terrace_engine::Output;
use terrace_plan_slice::Slice;
use terrace_review::{Created, Mode, Upkeep};
use terrace_statefile::State;
use terrace_statemgr::LockId;

use super::evidence::Evidence;
use super::{Job, Listener, MemberOutcome, Runner, upkeep};
use crate::states::record::ApplyRecord;
use crate::workdir::{self, Workdir, engine_errors, engine_warnings, error_of, errors_of, placed};
use crate::{MemberPlan, PlanFailure, States};

const PLAN: &str = "plan";

pub(super) struct Own<'r> {
    job: Job<'r>,
    states: &'r States<'r>,
    /// Holds the plan file.
    planned: Option<Workdir>,
}

impl<'r> Own<'r> {
    pub(super) fn new(job: Job<'r>, states: &'r States<'r>) -> Self {
        Self { job, states, planned: None }
    }

    fn instance(&self) -> &'r Instance {
        self.job.members[0]
    }

    fn plan_in(&self, workdir: &mut Workdir) -> Result<MemberPlan, Vec<Diagnostic>> {
        let instance = self.instance();
        self.states.stored(&instance.id).iter().for_each(|state| workdir.expect_objects_of(state));
        let Job { project, options, .. } = self.job;
        let output = if instance.unit.is_some() {
            let output = workdir.plan(PLAN)?;
            let has_outputs = |id: &terrace_config::InstanceId| {
                self.states.stored(id).is_some_and(|state| !state.outputs().is_empty())
            };
            workdir.confirm_unit(project, instance, options.will_apply, &has_outputs)?;
            output
        } else {
            workdir.init()?;
            workdir.plan(PLAN)?
        };
        let providers = workdir.selected_providers()?;
        let mut slice = workdir::without_credentials(instance, workdir.show(PLAN)?.into_whole());
        if terrace_apply_output::says_no_changes(&output.stdout) {
            slice.note_no_changes();
        }
        if let Some(file) = project.edited_since_loading(instance) {
            return Err(errors_of(format!(
                "{file} was edited while terrace ran\nRun the command again."
            )));
        }
        let mut upkeep = None;
        let mode = self.job.options.mode_of(instance);
        if mode == Mode::Destroy || mode == Mode::RefreshOnly && slice.has_drift() {
            // A stock destroy also empties the state of its data sources.
            upkeep = Some(Upkeep::Refreshed);
        } else if self.job.options.will_apply && !slice.has_work() {
            let stored = self.states.stored(&instance.id);
            let refreshed = upkeep::refreshed_state(&workdir.file(PLAN));
            upkeep =
                upkeep::needed(&slice, stored.as_deref(), refreshed.as_ref(), State::same_content);
        }
        let text = terrace_plan_slice::whole_text(&output.stdout, &slice);
        let warnings = placed(instance, engine_warnings(&output));
        Ok(MemberPlan { slice, text, warnings, providers, upkeep })
    }

    fn apply_in(
        &self,
        mut workdir: Workdir,
        slice: &Slice,
        listener: &dyn Listener,
    ) -> Result<MemberOutcome, Diagnostic> {
        let mut record = self.states.record_apply(self.instance()).map_err(error_of)?;
        let mut events = Vec::new();
        let ended = workdir.apply(PLAN, record.last_words(), &mut |heard| match heard {
            terrace_engine::Event::Started(pid) => record.note_engine(pid),
            terrace_engine::Event::Stdout(line) => {
                if let Some(event) = terrace_apply_output::parse_json_line(line) {
                    self.note(&mut record, &event, &events, listener);
                    listener.hear(0, &event);
                    events.push(event);
                }
            }
            terrace_engine::Event::Stderr(_) => {}
        });
        drop(workdir);
        let (output, exit) = match ended {
            Ok(ended) => ended,
            Err(error) => {
                record.close();
                return Err(error);
            }
        };

        let exit = self.checked(exit, &output, &mut events);
        let state = self.states.read(self.instance()).ok().map(Option::unwrap_or_default);
        let evidence = state.as_deref().map(Evidence::of);
        let view = evidence.as_ref().map(|evidence| evidence as &dyn StateView);
        let outcome = terrace_apply_output::outcome(slice, &events, exit, view);
        let diagnostics = events.into_iter().filter_map(|event| match event {
            Event::Diagnostic(diagnostic) => Some(diagnostic),
            _ => None,
        });
        let mut applied =
            MemberOutcome::saved(outcome, placed(self.instance(), diagnostics.collect()));
        if exit != Exit::Success {
            note_unsaved(&mut applied, &record, &output, exit, &state.unwrap_or_default());
        }
        let may_be_held = |lock: &LockId| {
            !self.states.lock_id(self.instance()).is_ok_and(|held| held.as_ref() != Some(lock))
        };
        if applied.unsaved.is_some() {
            return Ok(applied);
        }
        if exit != Exit::Success && record.lock().is_some_and(may_be_held) {
            applied.diagnostics.push(error_of("its lock was not released\nRun `terrace recover`."));
        } else {
            record.close();
        }
        Ok(applied)
    }

    /// Keeps what `recover` needs if the engine is killed. `earlier` are the events before this one.
    fn note(
        &self,
        record: &mut ApplyRecord,
        event: &Event,
        earlier: &[Event],
        listener: &dyn Listener,
    ) {
        let instance = self.instance();
        let is_start = |event: &Event| matches!(event, Event::Started { .. });
        // An engine that has begun an operation holds the lock, so whatever lock is there is its own.
        if is_start(event) && !earlier.iter().any(is_start) && self.takes_lock() {
            self.states
                .lock_id(instance)
                .into_iter()
                .flatten()
                .for_each(|lock| record.note_lock(lock));
        }
        if let Event::Started { address, action: Operation::Create } = event
            && !instance.encrypted
        {
            record.note_creating(address);
        }
        if let Event::Completed { address, action: Operation::Create, id } = event
            && !instance.encrypted
        {
            let id = id.clone().filter(|id| !listener.holds_secret(0, id));
            record.note_created(Created { address: address.clone(), id });
        }
    }

    fn takes_lock(&self) -> bool {
        let env = self.job.project.environment(self.instance());
        workdir::Locking::of_apply(self.job.options, &env).takes_lock()
    }

    /// How the apply ended, by the engine's words as well as by its exit status, which a wrapper
    /// may have changed. A failure is given an error if the engine printed none.
    fn checked(&self, exit: Exit, output: &Output, events: &mut Vec<Event>) -> Exit {
        let is_error = |event: &Event| matches!(event, Event::Diagnostic(found) if found.error);
        let runs_here = !self.instance().backend.traits().runs_on_server;
        match (exit, events.iter().any(is_error)) {
            (Exit::Success, true) => Exit::Failure,
            (Exit::Success, false)
                if runs_here && !terrace_apply_output::says_apply_complete(&output.stdout) =>
            {
                let why = "the engine exited with 0, but did not say that its apply was complete";
                events
                    .push(Event::Diagnostic(error_of(format!("{why}\n{}", output.stderr.trim()))));
                Exit::Killed
            }
            (Exit::Success, false) | (_, true) => exit,
            (_, false) => {
                events.extend(engine_errors(output).into_iter().map(Event::Diagnostic));
                exit
            }
        }
    }
}

/// Says what an engine that failed has not saved, and where its last copy is.
fn note_unsaved(
    applied: &mut MemberOutcome,
    record: &ApplyRecord,
    output: &Output,
    exit: Exit,
    stored: &State,
) {
    let kept_in =
        |file: &Path| format!("its state was not saved. It is kept in {}", file.display());
    let why = if let Some(state) = terrace_apply_output::dumped_state(&output.stdout) {
        // The engine says that it has printed the state, which terrace passes on only if it must.
        applied.diagnostics.retain(|error| !error.announces_a_dumped_state());
        record.keep(&state).map(kept_in).unwrap_or_else(|| {
            applied.last_copy = Some(state);
            "its state was not saved, and no file could take it. Save what is printed here, and \
             store it with `terrace state push`"
                .to_owned()
        })
    } else if let Some(file) = record.errored_file() {
        kept_in(&file)
    } else if exit == Exit::Killed && !record.missing_from(stored).is_empty() {
        "the engine was killed before it saved all that it had created".to_owned()
    } else {
        return;
    };
    applied.unsaved = Some(format!("{why}. Run `terrace recover`."));
}

impl Runner for Own<'_> {
    fn plan(&mut self) -> Result<Vec<MemberPlan>, PlanFailure> {
        let Job { tools, project, options, ref engine, ref fed, .. } = self.job;
        let instance = self.instance();
        let mut workdir = match &instance.unit {
            Some(unit) => {
                let mut workdir = Workdir::of_unit(tools, project, options, engine, instance, fed)?;
                workdir.use_terragrunt(tools, project, options, (instance, unit), PLAN)?;
                workdir
            }
            None => self.job.workdir()?,
        };
        let plan = self.plan_in(&mut workdir).map_err(|errors| placed(self.instance(), errors))?;
        workdir.leave();
        self.planned = Some(workdir);
        Ok(vec![plan])
    }

    fn apply(&mut self, plans: &[&MemberPlan], listener: &dyn Listener) -> Vec<MemberOutcome> {
        let mut apply = |plan: &MemberPlan| {
            let workdir = self.planned.take().ok_or_else(|| error_of("it has no plan to apply"))?;
            self.apply_in(workdir, &plan.slice, listener)
        };
        let outcome = |plan: &&MemberPlan| {
            apply(plan).unwrap_or_else(|why| MemberOutcome::not_launched(&plan.slice, why))
        };
        plans.iter().map(outcome).collect()
    }
}
