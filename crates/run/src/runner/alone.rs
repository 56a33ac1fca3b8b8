//! One root, run by the stock engine with its own backend.

use std::fmt::Write as _;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use terrace_apply_output::{Diagnostic, Event, Exit, StateView};
use terrace_config::Instance;
use terrace_config::eval::Value;
use terrace_config::module::{Module, configuration_files};
use terrace_config::syntax::File;
use terrace_plan_slice::Slice;

use super::evidence::Evidence;
use super::in_place::InPlace;
use super::{MemberOutcome, MemberPlan, PlanFailure, Runner};
use crate::calls::{self, Cache, VarFile};
use crate::holder::Process;
use crate::journal::{self, ERRORED, Entry, Files, Journal, Stored, Work};
use crate::pool::hold;
use crate::scratch::lock_file;
use crate::{Error, Run, Step};

pub(crate) struct Alone<'r> {
    run: &'r Run<'r>,
    at: usize,
    planned: Option<InPlace>,
}

impl<'r> Alone<'r> {
    pub(crate) fn new(run: &'r Run<'r>, at: usize) -> Self {
        Self { run, at, planned: None }
    }

    fn prepare(&self) -> Result<InPlace, Error> {
        let instance = self.run.selection[self.at].instance;
        let mut place = InPlace::new(self.run, instance, self.run.engine(self.at)?)?;
        for (variable, value) in self.run.fed_values(self.at)? {
            let value = Value::from_json(&value).to_hcl().expect("JSON holds no unknown value");
            let _ = writeln!(place.values, "{variable} = {value}");
        }
        Ok(place)
    }

    fn locking(&self) -> [String; 2] {
        let options = self.run.options;
        [
            format!("-lock={}", options.lock),
            format!("-lock-timeout={}ms", options.lock_timeout.as_millis()),
        ]
    }

    /// Keeps the root's other instances out of a data directory that they share.
    fn exclusive(&self, place: &InPlace) -> Result<Option<std::fs::File>, Error> {
        let lock = || lock_file(&self.run.tools.scratch.shared_dir("")?.join("data.lock"));
        place.shares_data.then(lock).transpose()
    }

    fn plan_in(&self, place: &InPlace, files: &Path) -> Result<MemberPlan, Vec<Diagnostic>> {
        let (run, selected) = (self.run, &self.run.selection[self.at]);
        let (tools, ids) = (run.tools, run.ids(&[self.at]));
        let _exclusive = self.exclusive(place).map_err(calls::failed)?;
        let values = VarFile::write(files, &place.values).map_err(calls::failed)?;
        let cache =
            Cache::new(tools, &selected.env, &selected.instance.dir).map_err(calls::failed)?;
        tools.step(Step::Init, &ids, || place.init(&cache, &tools.interrupt, &values))?;
        let providers = calls::selected_providers(&selected.instance.dir);

        let file = files.join("plan").display().to_string();
        let mut args = vec!["plan".to_owned()];
        args.extend(self.locking());
        args.extend(
            calls::passed_on(&selected.instance.engine_args.plan)
                .chain(calls::passed_on(&run.options.engine_args)),
        );
        args.extend(
            ["-input=false", "-no-color"]
                .into_iter()
                .chain(run.options.mode.flag())
                .map(String::from),
        );
        args.extend(values.flag().into_iter().chain([format!("-out={file}")]));
        let output = tools
            .step(Step::Plan, &ids, || calls::succeed(&tools.interrupt, place.command(args)))?;

        let args = ["show", "-json"]
            .map(String::from)
            .into_iter()
            .chain(place.early(&values))
            .chain([file]);
        let plan =
            tools.step(Step::Show, &ids, || calls::show(&tools.interrupt, place.command(args)))?;
        if let Some(dir) = edited(selected.instance) {
            return Err(calls::failed(format!(
                "{dir} was edited while terrace ran\nRun the command again."
            )));
        }
        let slice = calls::without_credentials(selected.instance, plan.into_whole());
        let text = terrace_plan_slice::whole_text(&output.stdout, &slice);
        let warnings =
            calls::warnings(&output).into_iter().map(|warning| self.placed(warning)).collect();
        Ok(MemberPlan { slice, text, warnings, providers, idle: false })
    }

    /// Names a diagnostic's file from the top, as all others are.
    fn placed(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let root = Path::new(&self.run.selection[self.at].instance.path);
        diagnostic.file =
            diagnostic.file.map(|file| calls::file_from(root, &file).display().to_string());
        diagnostic
    }

    /// The engine saves this state itself. The journal is for when it cannot, or terrace dies.
    fn journal(&self, place: &InPlace, errored_before: Option<String>) -> Result<Journal, Error> {
        let selected = &self.run.selection[self.at];
        let path = selected.instance.path.clone();
        let shared = self.run.project.instances.values().filter(|it| it.path == path).count() > 1;
        let seen = selected.store().map(|store| hold(store).seen.clone()).unwrap_or_default();
        let location = selected.instance.backend.location.clone();
        let member =
            journal::Member { id: selected.id().clone(), location, base: Stored::of(&seen) };
        let work = Work::Alone { path, errored_before, shared };
        Journal::create(Arc::new(Files), &place.dir, work, vec![member])
    }

    fn apply_in(
        &self,
        place: &InPlace,
        files: &Path,
        slice: &Slice,
    ) -> Result<MemberOutcome, Error> {
        let (run, selected) = (self.run, &self.run.selection[self.at]);
        let instance = selected.instance;
        // The plan file holds the values, but for ephemeral ones and those that decrypt it.
        let mut again = String::new();
        for (name, input) in instance.inputs.iter().filter(|(_, input)| input.ephemeral) {
            let _ = writeln!(again, "{name} = {}", input.hcl);
        }
        // OpenTofu 1.11 reads the automatic files again, and refuses a plan that overrode one.
        let engine = run.engine(self.at)?;
        let rereads = engine.kind == terrace_engine::Kind::Tofu
            && (engine.version.major, engine.version.minor) >= (1, 11);
        let values = VarFile::write(
            files,
            if instance.encrypted || rereads { &place.values } else { &again },
        )?;
        let mut args = vec!["apply".to_owned()];
        args.extend(self.locking());
        args.extend(calls::passed_on(&instance.engine_args.apply).chain(run.parallelism_flag()));
        args.extend(["-input=false", "-json"].map(String::from).into_iter().chain(values.flag()));
        args.push(files.join("plan").display().to_string());

        let rescue = instance.dir.join(ERRORED);
        let rescued = || std::fs::read(&rescue).ok().map(|bytes| journal::digest(&bytes));
        let rescued_before = rescued();
        let journal = self.journal(place, rescued_before.clone())?;
        let mut events = Vec::new();
        let mut hear = |heard: terrace_engine::Event<'_>| {
            if let terrace_engine::Event::Started(pid) = heard {
                journal.record(Entry::Engine(Process::of(pid)));
            }
            if let terrace_engine::Event::Stdout(line) = heard
                && let Some(event) = terrace_apply_output::parse_json_line(line)
            {
                run.note_completion(&journal, self.at, &event);
                run.relay(self.at, &event);
                events.push(event);
            }
        };
        let apply = || calls::apply(&run.tools.interrupt, &place.command(args), &mut hear);
        let output = run.tools.step(Step::Apply, &run.ids(&[self.at]), apply);
        let output = output
            .inspect_err(|_| journal.close())
            .map_err(|error| Error::root(&instance.id, error))?;

        let exit = calls::exit(&output);
        let is_error =
            |event: &Event| matches!(event, Event::Diagnostic(diagnostic) if diagnostic.error);
        if !matches!(exit, Exit::Success) && !events.iter().any(is_error) {
            events.extend(calls::errors(&output).into_iter().map(Event::Diagnostic));
        }
        let read = selected.store().is_some_and(|store| hold(store).refresh().is_ok());
        let state = selected
            .state()
            .map(|state| (*state).clone())
            .unwrap_or_else(terrace_statefile::State::empty);
        let evidence = Evidence::of(&state);
        let outcome = terrace_apply_output::outcome(
            slice,
            &events,
            exit,
            read.then_some(&evidence as &dyn StateView),
        );
        let diagnostics = events.into_iter().filter_map(|event| match event {
            Event::Diagnostic(diagnostic) => Some(self.placed(diagnostic)),
            _ => None,
        });
        let failed = !matches!(exit, Exit::Success);
        let unsaved = if failed && rescued().is_some_and(|now| Some(now) != rescued_before) {
            let _ = std::fs::set_permissions(&rescue, std::fs::Permissions::from_mode(0o600));
            Some(format!("its state was not saved. It is kept in {}", rescue.display()))
        } else if matches!(exit, Exit::Killed) && !journal.missing(selected.id(), &state).is_empty()
        {
            Some("the engine was killed before it saved all that it had created".to_owned())
        } else {
            journal.close();
            None
        };
        let unsaved = unsaved.map(|why| format!("{why}. Run `terrace recover`."));
        Ok(MemberOutcome { outcome, diagnostics: diagnostics.collect(), unsaved })
    }
}

/// A module that is no longer as it was analysed. The stock engine reads the files anew, and the
/// approval covers the old ones.
fn edited(instance: &Instance) -> Option<&str> {
    let differs = |module: &Module| {
        let paths = configuration_files(&module.dir, instance.engine.dialect).unwrap_or_default();
        let same =
            |file: &File| std::fs::read(file.path()).is_ok_and(|bytes| bytes == file.bytes());
        paths.len() != module.files.len() || !module.files.iter().all(|file| same(file))
    };
    let mut local = instance.tree.nodes.iter().filter(|node| !node.remote);
    local.find(|node| node.module.as_deref().is_some_and(differs)).map(|node| node.label.as_str())
}

impl Runner for Alone<'_> {
    fn plan(&mut self) -> Result<Vec<MemberPlan>, PlanFailure> {
        let place = self.prepare()?;
        let plan = self.plan_in(&place, place.files.path());
        self.planned = Some(place);
        let placed = |errors: Vec<Diagnostic>| {
            errors.into_iter().map(|error| self.placed(error)).collect::<Vec<_>>()
        };
        Ok(vec![plan.map_err(placed)?])
    }

    fn apply(&mut self, plans: &[&MemberPlan]) -> Vec<MemberOutcome> {
        let apply = |plan: &&MemberPlan| match &self.planned {
            Some(place) => (self.apply_in(place, place.files.path(), &plan.slice))
                .unwrap_or_else(|error| MemberOutcome::not_launched(&plan.slice, &error)),
            None => MemberOutcome::not_launched(&plan.slice, &"its plan was released"),
        };
        plans.iter().map(apply).collect()
    }

    fn release(&mut self) {
        if let Some(place) = self.planned.take().filter(|place| !place.dir.join("journal").exists())
        {
            let _ = std::fs::remove_dir_all(&place.dir);
        }
    }
}
