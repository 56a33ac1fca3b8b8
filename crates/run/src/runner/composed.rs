//! Several roots, planned as modules of one generated root.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use axum::body::Bytes;
use terrace_apply_output::Diagnostic;
use terrace_compose::{Composition, Feed, MemberSpec};
use terrace_config::InstanceId;
use terrace_engine::{Command, Engine, Output};
use terrace_plan_slice::{Member, SharedProvider, Slice};
use terrace_statefile::State;

use super::inits::{self, Kept};
use super::server::Server;
use super::{MemberOutcome, MemberPlan, PlanFailure, Runner, ticks};
use crate::arrange::trade_memory_for_time;
use crate::calls::{self, Cache, VarFile};
use crate::run::Selected;
use crate::{Error, Mode, Run, Step};

const QUIET: [&str; 3] = ["-input=false", "-no-color", "-lock=false"];

/// One member, and where its reads get their values.
pub(crate) struct Part {
    pub(crate) at: usize,
    pub(crate) feeds: BTreeMap<InstanceId, Feed>,
    pub(crate) gate: Vec<InstanceId>,
}

pub(crate) struct Composed<'r> {
    run: &'r Run<'r>,
    parts: Vec<Part>,
    generated: Option<Generated<'r>>,
}

/// A generated root on disk, with the state that it starts from.
pub(super) struct Generated<'r> {
    pub(super) run: &'r Run<'r>,
    pub(super) engine: &'r Engine,
    /// The members' positions in the run.
    pub(super) members: Vec<usize>,
    /// Holds the generated root, the plan file and the journal.
    pub(super) dir: PathBuf,
    /// The engine's data directory.
    data: PathBuf,
    pub(super) composition: Composition,
    /// Each member's position here, by the name of its module.
    pub(super) by_name: BTreeMap<String, usize>,
    pub(super) before: BTreeMap<InstanceId, State>,
    pub(super) merged: Bytes,
    pub(super) ticks: bool,
    /// Whether the engine starts no other program: no provider, and no provisioner.
    engine_only: bool,
}

impl<'r> Composed<'r> {
    pub(crate) fn new(run: &'r Run<'r>, parts: Vec<Part>) -> Self {
        Self { run, parts, generated: None }
    }

    fn generate(&mut self) -> Result<Generated<'r>, PlanFailure> {
        let run = self.run;
        let members: Vec<_> = self.parts.iter().map(|part| part.at).collect();
        let dir = run.tools.scratch.fresh_dir()?;
        let root = dir.join("root");
        crate::scratch::make_dir(&root)?;
        let spec = |part: Part| MemberSpec {
            instance: run.selection[part.at].instance,
            feeds: part.feeds,
            gate: part.gate,
        };
        let specs: Vec<_> = self.parts.drain(..).map(spec).collect();
        let blame = |error: terrace_compose::Error| match specs
            .iter()
            .position(|spec| Some(&spec.instance.id) == error.member())
        {
            Some(member) => {
                PlanFailure { blamed: [(member, calls::failed(error))].into(), general: Vec::new() }
            }
            None => calls::failed(error).into(),
        };
        let composition = terrace_compose::compose(&root, &specs).map_err(blame)?;

        let stored = |&at: &usize| {
            Some((run.selection[at].id().clone(), (*run.selection[at].state()?).clone()))
        };
        let before = members.iter().filter_map(stored).collect();
        let engine = run.engine(members[0])?;
        let mut merged = composition.states.merge(&before).map_err(blame)?;
        merged.set_lineage(&uuid::Uuid::new_v4().to_string());
        merged.set_serial(1);
        merged.set_terraform_version(&engine.version.to_string());

        let assessments = || members.iter().map(|&at| &run.selection[at].assessment);
        let engine_only = !assessments().any(|it| it.starts_providers() || it.provisions);
        // By itself a root is saved as often as in a stock run, a lost delete loses nothing, and
        // the engine's own operations are never long.
        let ticks = run.options.will_apply
            && run.options.mode == Mode::Normal
            && members.len() > 1
            && !engine_only;
        let names: Vec<_> = composition.members.iter().map(|member| member.name.as_str()).collect();
        if ticks {
            ticks::install(&root, &names).map_err(Error::io(&root))?;
        }
        let by_name = names.iter().map(|name| (*name).to_owned()).zip(0..).collect();
        let merged = merged.to_bytes().into();
        let data = dir.join("data");
        Ok(Generated {
            run,
            engine,
            members,
            dir,
            data,
            composition,
            by_name,
            before,
            merged,
            ticks,
            engine_only,
        })
    }
}

impl Runner for Composed<'_> {
    fn plan(&mut self) -> Result<Vec<MemberPlan>, PlanFailure> {
        let run = self.run;
        let ids = run.ids(&self.parts.iter().map(|part| part.at).collect::<Vec<_>>());
        let generated = run.tools.step(Step::Compose, &ids, || self.generate())?;
        let generated = self.generated.insert(generated);
        generated.plan(&ids).map_err(|errors| {
            let (blamed, general) = generated.attribute(errors);
            PlanFailure { blamed, general }
        })
    }

    fn apply(&mut self, plans: &[&MemberPlan]) -> Vec<MemberOutcome> {
        let applied = self.generated.as_ref().ok_or("its plan was released".to_owned());
        applied
            .and_then(|generated| generated.apply(plans).map_err(|error| error.to_string()))
            .unwrap_or_else(|why| {
                plans.iter().map(|plan| MemberOutcome::not_launched(&plan.slice, &why)).collect()
            })
    }

    fn release(&mut self) {
        if let Some(generated) =
            self.generated.take().filter(|generated| !generated.dir.join("journal").exists())
        {
            let _ = std::fs::remove_dir_all(&generated.dir);
        }
    }
}

impl Generated<'_> {
    pub(super) fn root(&self) -> PathBuf {
        self.dir.join("root")
    }

    pub(super) fn plan_file(&self) -> String {
        self.dir.join("plan").display().to_string()
    }

    pub(super) fn command(&self, server: &Server, args: Vec<String>) -> Command {
        let mut command =
            self.engine.command(&self.root(), &self.run.selection[self.members[0]].env, args);
        command.env.insert("TF_HTTP_ADDRESS".to_owned(), server.address.clone());
        command.env.insert("TF_DATA_DIR".to_owned(), self.data.display().to_string());
        // Other programs would inherit these.
        if self.engine_only {
            trade_memory_for_time(&mut command.env, self.run.options, 400);
        }
        command
    }

    fn plan(&mut self, ids: &[InstanceId]) -> Result<Vec<MemberPlan>, Vec<Diagnostic>> {
        let server = Server::start(self.merged.clone(), None).map_err(calls::failed)?;
        let kept = Kept::of(self);
        let lock_file = self.root().join(terrace_config::LOCK_FILE);
        let merged_lock = std::fs::read(&lock_file).unwrap_or_default();
        if let Some((kept, data)) =
            kept.as_ref().and_then(|kept| Some((kept, kept.take(&self.root())?)))
        {
            self.data = data.to_owned();
            match self.make_plan(&server, ids) {
                Err(errors) if inits::is_asked_for(&errors) => kept.forget(),
                output => return self.read_plan(&server, ids, &output?),
            }
            std::fs::write(&lock_file, merged_lock).map_err(calls::failed)?;
            self.data = self.dir.join("data");
        }
        self.init(&server, ids)?;
        if let Some(data) = kept.as_ref().and_then(|kept| kept.keep(&self.data, &self.root())) {
            self.data = data.to_owned();
        }
        self.read_plan(&server, ids, &self.make_plan(&server, ids)?)
    }

    /// Members share their environment, and so the arguments that come from it.
    fn first(&self) -> &Selected<'_> {
        &self.run.selection[self.members[0]]
    }

    fn init(&self, server: &Server, ids: &[InstanceId]) -> Result<Output, Vec<Diagnostic>> {
        let (tools, first) = (self.run.tools, self.first());
        let cache = Cache::new(tools, &first.env, &first.instance.dir).map_err(calls::failed)?;
        let mut args = vec!["init".to_owned()];
        args.extend(
            calls::passed_on(&first.instance.engine_args.init).chain(QUIET.map(String::from)),
        );
        let init = self.command(server, args);
        tools.step(Step::Init, ids, || {
            cache.init(&tools.interrupt, init, self.composition.has_lock_file)
        })
    }

    fn make_plan(&self, server: &Server, ids: &[InstanceId]) -> Result<Output, Vec<Diagnostic>> {
        let (tools, options) = (self.run.tools, self.run.options);
        let values =
            VarFile::write(&self.dir, &self.composition.var_file).map_err(calls::failed)?;
        let mut args = vec!["plan".to_owned()];
        args.extend(
            calls::passed_on(&self.first().instance.engine_args.plan)
                .chain(calls::passed_on(&options.engine_args)),
        );
        args.extend(
            QUIET
                .into_iter()
                .chain(options.mode.flag())
                .chain(["-detailed-exitcode"])
                .map(String::from),
        );
        args.extend(values.flag().into_iter().chain([format!("-out={}", self.plan_file())]));
        let output = tools
            .step(Step::Plan, ids, || self.command(server, args).run(&tools.interrupt))
            .map_err(calls::failed)?;
        // A crash of the engine exits with 2 as well, and leaves no plan.
        let made = matches!(output.code, Some(0 | 2)) && Path::new(&self.plan_file()).exists();
        if made { Ok(output) } else { Err(calls::errors(&output)) }
    }

    /// Cuts the plan per member. `show` loads every provider again, so it is spared for an empty
    /// plan whose slices nobody will read.
    fn slices(
        &self,
        server: &Server,
        ids: &[InstanceId],
        output: &Output,
    ) -> Result<BTreeMap<String, Slice>, Vec<Diagnostic>> {
        let (run, tools) = (self.run, self.run.tools);
        let guarded = |&at: &usize| {
            let instance = run.selection[at].instance;
            !instance.after_plan.is_empty() || !instance.after_apply.is_empty()
        };
        if output.success() && !run.options.whole_slices && !self.members.iter().any(guarded) {
            return Ok(self.by_name.keys().map(|name| (name.clone(), Slice::empty())).collect());
        }
        let mut show =
            self.command(server, vec!["show".to_owned(), "-json".to_owned(), self.plan_file()]);
        // Providers only give their schemas here. With their large heaps, more than this is slower.
        trade_memory_for_time(&mut show.env, run.options, 200);
        let plan = tools.step(Step::Show, ids, || calls::show(&tools.interrupt, show))?;
        if !plan.complete() {
            return Err(calls::failed("the engine deferred part of its plan"));
        }
        let sliced = plan.into_slices(&self.slice_members()).map_err(calls::failed)?;
        sliced.warnings.into_iter().for_each(|warning| tools.warn(warning));
        Ok(sliced.slices)
    }

    fn read_plan(
        &self,
        server: &Server,
        ids: &[InstanceId],
        output: &Output,
    ) -> Result<Vec<MemberPlan>, Vec<Diagnostic>> {
        let tools = self.run.tools;
        let mut slices = self.slices(server, ids, output)?;
        let named: Vec<_> = slices.iter().map(|(name, slice)| (name.as_str(), slice)).collect();
        let mut texts = terrace_plan_slice::split_text(&output.stdout, &named);
        let (mut warnings, general) = self.attribute(calls::warnings(output));
        general
            .into_iter()
            .for_each(|warning| tools.warn(format!("the engine warns: {}", warning.summary)));

        let versions = calls::selected_providers(&self.root());
        let idle = self.idle_members(&slices);
        let plans = self.composition.members.iter().enumerate().map(|(at, member)| {
            let mut providers = versions.clone();
            providers.retain(|source, _| member.provider_sources.contains(source));
            let slice = slices.remove(&member.name);
            Ok(MemberPlan {
                slice: slice.ok_or_else(|| {
                    calls::failed(format!("the plan has no slice for {}", member.id))
                })?,
                text: texts.remove(&member.name).unwrap_or_default(),
                warnings: warnings.remove(&at).unwrap_or_default(),
                providers,
                idle: idle.contains(&member.id),
            })
        });
        plans.collect()
    }

    fn slice_members(&self) -> Vec<Member> {
        let shared = |(outer, inner): &(String, String)| SharedProvider {
            outer: outer.clone(),
            inner: inner.clone(),
        };
        let members = self.composition.members.iter().zip(&self.members).map(|(member, &at)| {
            let instance = self.run.selection[at].instance;
            let mut variables = instance.variables();
            variables
                .retain(|name, _| !instance.inputs.get(name).is_some_and(|input| input.credential));
            Member {
                name: member.name.clone(),
                variables,
                providers: member.providers.iter().map(shared).collect(),
            }
        });
        members.collect()
    }
}
