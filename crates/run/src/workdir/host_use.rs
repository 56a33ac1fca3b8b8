//! How the engine of a [`Workdir`] uses the provider host.
//!
//! Whatever keeps the host from serving a call, the engine gets a whole `init` and goes on as a
//! stock one. Only an apply is never repeated.

use std::collections::BTreeSet;
use std::sync::Arc;

use terrace_apply_output::{Diagnostic, blames_a_plugin, says_providers_are_overridden};
use terrace_config::Instance;
use terrace_engine::{Command, Env, Output};
use terrace_hcl::syntax::Block;
use terrace_host::{Attachment, Call, REATTACH};
use terrace_statefile::State;

use super::packages::Checked;
use super::{VarFile, Workdir, engine_errors, errors_of, logs};
use crate::hosting::Hosting;
use crate::{Options, Tools};

/// From this many members on, an engine spends much of its time collecting garbage. So does a
/// root's own engine while it starts.
const LARGE_GROUP: usize = 50;
/// Up to this size of its state, an engine's heap stays small even if it is collected less often.
const SMALL_STATE_BYTES: usize = 256 << 10;
const LEAST_MEMORY_TO_TUNE: u64 = 2 << 30;

/// What one engine asks of the host, and what it has been spared.
pub(super) struct HostUse {
    hosting: Arc<Hosting>,
    /// Every provider of the lock file. `None` before `init`, and if one of them cannot be hosted.
    pub(super) packages: Option<Vec<Checked>>,
    /// Whether the data directory may lack some of them.
    pub(super) init_was_spared: bool,
    /// Whether the apply runs a provisioner, which must find a stock engine's surroundings.
    pub(super) provisions: bool,
    /// The types whose schemas are needed. `None` means all.
    types: Option<BTreeSet<String>>,
    alone: bool,
    /// Variables for the engine, which the host keeps from the providers.
    tuning: Env,
}

impl Workdir {
    /// Has the engine use the run's host, if that suits these members.
    pub(crate) fn use_host(&mut self, tools: &Tools, options: &Options, members: &[&Instance]) {
        if !tools.hosting().is_on() || !members.iter().all(|it| may_be_hosted(it, &self.env)) {
            return;
        }
        let has_provisioner = |member: &&Instance| blocks(member).any(Block::runs_a_program);
        let is_estate = members[0].estate.is_some();
        let is_applied = options.will_apply && (self.own.is_some() || is_estate);
        let is_worth_tuning = !is_estate && (self.own.is_some() || members.len() >= LARGE_GROUP);
        // An estate's objects are found in the cloud, and Terragrunt may generate any for a unit.
        let may_have_any_type = is_estate
            || members
                .iter()
                .any(|it| it.unit.as_ref().is_some_and(|unit| unit.may_declare_more()));
        let types = || members.iter().flat_map(|it| blocks(it)).flat_map(types_of).collect();
        self.host_use = Some(HostUse {
            hosting: tools.hosting().clone(),
            packages: None,
            init_was_spared: false,
            provisions: is_applied && members.iter().any(has_provisioner),
            types: (!may_have_any_type).then(types),
            alone: options.alone || members.iter().any(|member| member.alone),
            tuning: if is_worth_tuning { tuning(options, &self.env) } else { Env::new() },
        });
    }

    /// Keeps the schemas of a state's objects, which the configuration may no longer name.
    pub(crate) fn expect_objects_of(&mut self, state: &State) {
        let Some(HostUse { types, tuning, .. }) = &mut self.host_use else { return };
        if let Some(types) = types {
            types.extend(state.instances().map(|(address, _)| address.resource.type_name));
        }
        if self.own.is_some() && state.to_bytes().len() > SMALL_STATE_BYTES {
            tuning.clear();
        }
    }

    /// The variables that tune a call, if the engine starts no provider or provisioner that would
    /// inherit them.
    pub(super) fn tuning_of(&self, command: &str) -> Env {
        let is_alone = |host_use: &&HostUse| match command {
            "init" => self.own.is_some(),
            "apply" => host_use.packages.is_some() && !host_use.provisions,
            _ => host_use.packages.is_some(),
        };
        self.host_use
            .as_ref()
            .filter(is_alone)
            .map(|host_use| host_use.tuning.clone())
            .unwrap_or_default()
    }

    /// Runs a command that is safe to repeat, and must succeed.
    pub(super) fn call(
        &mut self,
        args: impl Fn(&Self, &VarFile) -> Vec<String>,
    ) -> Result<Output, Vec<Diagnostic>> {
        let attachment = self.attach()?;
        self.resume().map_err(errors_of)?;
        let values = self.var_file(&self.values).map_err(errors_of)?;
        let mut command = attached(self.command(args(self, &values)), attachment.as_ref());
        self.redirect(&mut command).map_err(errors_of)?;
        let launched = self.launch(&command, &mut |_| {});
        let report = attachment.map(Attachment::finish);
        drop(values);

        let output = launched.map_err(errors_of)?;
        let is_overridden = report.is_some() && says_providers_are_overridden(&output.stdout);
        let trouble = report.and_then(|report| trouble(report, &output));
        if (is_overridden || trouble.is_some()) && !self.interrupt.requested() {
            self.leave_host(trouble)?;
            return self.call(args);
        }
        if output.success() { Ok(output) } else { Err(engine_errors(&output)) }
    }

    /// The host's side of an apply, if it takes part.
    pub(super) fn attach_for_apply(&mut self) -> Result<Option<Attachment>, Vec<Diagnostic>> {
        if self.host_use.as_ref().is_some_and(|it| it.provisions) {
            Ok(None)
        } else {
            self.attach()
        }
    }

    /// Ends the host's side of an apply, and says so if the host is why it failed.
    pub(super) fn finish_apply(&self, attachment: Option<Attachment>, output: &Output) {
        if let Some(why) = attachment.and_then(|it| trouble(it.finish(), output)) {
            let root = &self.roots[0];
            self.events.warn(format!("{root}: {why}; --no-provider-host does without it"));
        }
    }

    fn attach(&mut self) -> Result<Option<Attachment>, Vec<Diagnostic>> {
        let Some(host_use) = &self.host_use else { return Ok(None) };
        let Some(packages @ [_, ..]) = host_use.packages.as_deref() else { return Ok(None) };
        // A stock engine checks the packages in every call, and says what is wrong with one.
        if !packages.iter().all(Checked::is_unchanged) {
            return self.leave_host(None).map(|()| None);
        }
        let call = Call {
            providers: packages.iter().map(|package| package.provider.clone()).collect(),
            types: host_use.types.clone(),
            dir: self.dir.clone(),
            env: self.env.clone(),
            stands_in: self.stand_in.is_some(),
            engine_only: host_use.tuning.keys().cloned().collect(),
            root: self.roots[0].to_string(),
            alone: host_use.alone,
            since_ancestors: host_use.hosting.since_ancestors(&self.roots),
        };
        match host_use.hosting.attach(&self.scratch, &call) {
            Ok(attachment) => Ok(Some(attachment)),
            Err(error) => self.leave_host(Some(error.to_string())).map(|()| None),
        }
    }

    /// Has the engine run its own providers from now on.
    pub(super) fn leave_host(&mut self, why: Option<String>) -> Result<(), Vec<Diagnostic>> {
        let Some(host_use) = self.host_use.take() else { return Ok(()) };
        why.iter().for_each(|why| host_use.hosting.report(&self.events, why));
        if host_use.init_was_spared { self.init() } else { Ok(()) }
    }
}

/// Has an engine collect garbage less often, while it stays within half of the run's memory.
/// A setting of the user's wins.
fn tuning(options: &Options, env: &Env) -> Env {
    let settings = [("GOGC", "400".to_owned()), ("GOMEMLIMIT", (options.memory / 2).to_string())];
    let is_set = settings.iter().any(|(name, _)| env.contains_key(*name));
    if is_set || options.memory < LEAST_MEMORY_TO_TUNE {
        return Env::new();
    }
    settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

pub(super) fn attached(mut command: Command, attachment: Option<&Attachment>) -> Command {
    command.env.extend(attachment.map(|it| (REATTACH.to_owned(), it.variable().to_owned())));
    command
}

/// Why a call may have ended otherwise without the host.
fn trouble(
    report: Result<terrace_host::Report, terrace_host::Error>,
    output: &Output,
) -> Option<String> {
    match report {
        Ok(report) if !report.reached && !output.success() && blames_a_plugin(&output.stderr) => {
            Some("the engine cannot reach the provider host".to_owned())
        }
        Ok(report) => report.fault,
        Err(_) if output.success() => None,
        Err(error) => Some(error.to_string()),
    }
}

fn may_be_hosted(instance: &Instance, env: &Env) -> bool {
    let runs_when_planned =
        |block: &Block| matches!(&*block.kind, "data" | "check") && block.runs_a_program();
    // Only a provider that the engine has started adds to the engine's log.
    !logs::is_wanted(env)
        && env.get(REATTACH).is_none_or(String::is_empty)
        && !instance.backend.traits().runs_on_server
        && !instance.tree.has_unfetched()
        && !blocks(instance).any(runs_when_planned)
}

fn blocks(instance: &Instance) -> impl Iterator<Item = &Block> {
    instance.tree.modules().flat_map(|(_, module)| &module.written)
}

/// The types that a block names, among other words.
fn types_of(block: &Block) -> Vec<String> {
    let labelled = [block].into_iter().chain(&block.blocks);
    let mut words: Vec<_> = labelled.map(|block| block.label(0)).collect();
    if matches!(&*block.kind, "import" | "moved" | "removed") {
        let addresses = ["from", "to"].into_iter().filter_map(|name| block.expr(name));
        let ends_a_word = |it: char| !it.is_alphanumeric() && it != '_' && it != '-';
        words.extend(addresses.flat_map(|address| address.text().split(ends_a_word)));
    }
    words.into_iter().map(str::to_owned).collect()
}
