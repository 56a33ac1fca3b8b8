//! The arguments of each engine call: terrace's own, and those of the user's that are passed on.

use std::collections::BTreeSet;
use std::path::Path;

use terrace_config::{EngineFlag, Env, Instance};
use terrace_engine::{Engine, Kind};
use terrace_review::Mode;

use super::locking::Locking;
use crate::Options;

const QUIET: [&str; 2] = ["-input=false", "-no-color"];
/// Flags that would change the output that terrace reads.
const HIDING: &str = "compact-warnings concise detailed-exitcode json";
/// Flags that a stock `apply` takes from `TF_CLI_ARGS`, and that `plan` does not know.
const ONLY_FOR_APPLY: &str = "auto-approve backup";
/// Without this, OpenTofu 1.12 fails a destroy that forgets an object. Its `plan` does not know it.
const ALLOWS_FORGETTING: &str = "suppress-forget-errors";
/// How many operations an engine runs at a time by default, and the most that a group gets.
const OPERATIONS_OF_A_ROOT: usize = 10;
const MAX_OPERATIONS: usize = 100;

/// The arguments of one working directory, but for the files that each call is given.
#[derive(Default)]
pub(super) struct Arguments {
    pub(super) init: Vec<String>,
    plan: Vec<String>,
    apply: Vec<String>,
    /// The variables that the root declares.
    declared: BTreeSet<String>,
}

impl Arguments {
    pub(super) fn in_root(options: &Options, instance: &Instance, env: &Env) -> Self {
        let mut arguments = Self::generated(options, instance, env);
        arguments.init.splice(..0, instance.backend.init_args.iter().cloned());
        if instance.estate.is_none() {
            arguments.plan.splice(..0, Locking::of_plan(options, env).flags());
            arguments.apply.splice(..0, Locking::of_apply(options, env).flags());
        }
        let declared = instance.tree.root().blocks("variable");
        arguments.declared = declared.map(|block| block.label(0).to_owned()).collect();
        arguments
    }

    /// Members share their environment, and so the arguments that come from it.
    pub(super) fn generated(options: &Options, instance: &Instance, env: &Env) -> Self {
        let own = &instance.engine_args;
        // Lock flags are added once all their sources are weighed. An estate has no lock or question.
        let passed_on = |args: &[String]| {
            let mut flags = EngineFlag::of_words(args);
            flags.retain(|flag| {
                let asks_an_estate =
                    instance.estate.is_some() && flag.is_among("input auto-approve");
                !(flag.is_among(HIDING) || flag.is_among("lock lock-timeout") || asks_an_estate)
            });
            flags
        };
        let (given, mut for_apply) = (passed_on(&options.engine_args), passed_on(&own.apply));
        let mut for_destroy = Vec::new();
        if options.mode == Mode::Destroy {
            for_destroy = EngineFlag::of_command(env, "destroy").unwrap_or_default();
        }

        // A stock `apply` or `destroy` also refreshes at the pace that it is given.
        let mut plan = Vec::new();
        if options.will_apply {
            plan.extend(pace(&for_apply));
        }
        plan.extend(passed_on(&own.plan));
        plan.retain(|flag| !flag.is_among(ONLY_FOR_APPLY));
        plan.extend(pace(&for_destroy).into_iter().chain(given.iter().cloned()));
        plan.retain(|flag| !flag.is_among(ALLOWS_FORGETTING));
        plan.extend(EngineFlag::of_words(&options.requested_flags(instance)));
        let for_the_end = for_destroy.iter().chain(&given);
        for_apply.extend(for_the_end.filter(|flag| flag.is_among(ALLOWS_FORGETTING)).cloned());
        let pace = pace(&given).or(pace(&for_destroy));

        let mode = match options.mode_of(instance) {
            // choudoufu has no state to refresh, and refuses the flag.
            Mode::RefreshOnly if instance.estate.is_some() => None,
            mode => mode.flag(),
        };
        let quiet = || QUIET.into_iter().chain(mode);
        let apply = if instance.estate.is_some() {
            // choudoufu plans afresh when it applies, and takes only the approval from the file.
            words(plan.iter().cloned().chain(for_apply), quiet())
        } else {
            words(for_apply.into_iter().chain(pace), ["-input=false", "-json"])
        };
        let mut init = passed_on(&own.init);
        if instance.estate.is_none() {
            let locking = Locking::of_command(options, env, "init");
            init.extend(EngineFlag::of_words(&locking.flags()));
        }
        let (init, plan) = (words(init, QUIET), words(plan, quiet()));
        Self { init, plan, apply, declared: BTreeSet::new() }
    }

    /// Gives a plan of several members the operations at a time that their own engines would have
    /// had together. A `-parallelism` of the user's may protect an API, and stays the limit.
    pub(super) fn widen(&mut self, options: &Options, members: usize) {
        let engines = members.min(options.jobs.unwrap_or(usize::MAX));
        if engines > 1 && pace(&EngineFlag::of_words(&self.plan)).is_none() {
            let operations = (engines * OPERATIONS_OF_A_ROOT).min(MAX_OPERATIONS);
            self.plan.push(format!("-parallelism={operations}"));
        }
    }

    pub(super) fn init(&self, values: Option<String>) -> Vec<String> {
        call("init", &self.init, values)
    }

    pub(super) fn plan(&self, values: Option<String>, out: &Path) -> Vec<String> {
        call("plan", &self.plan, values.into_iter().chain([format!("-out={}", out.display())]))
    }

    pub(super) fn apply(&self, values: Option<String>, plan: &Path) -> Vec<String> {
        call("apply", &self.apply, values.into_iter().chain([plan.display().to_string()]))
    }

    /// Whether the engine may also find a flag in its environment, where the programs that it
    /// starts expect it. terrace's arguments come later and win, but some flags cannot be undone.
    pub(super) fn may_be_repeated(
        &self,
        flag: &EngineFlag,
        command: &str,
        engine: &Engine,
    ) -> bool {
        let takes_values = command == "plan" || takes_variables_with_a_plan_file(engine);
        let variable = flag.value.as_deref().and_then(|pair| Some(pair.split_once('=')?.0));
        match (command, flag.name.as_str()) {
            ("plan" | "apply", "var") => {
                takes_values && variable.is_some_and(|name| self.declared.contains(name))
            }
            ("plan" | "apply", "var-file") => takes_values,
            // A second one would be refused.
            (_, "invoke") => false,
            ("plan", _) => {
                ![HIDING, ONLY_FOR_APPLY, ALLOWS_FORGETTING].iter().any(|it| flag.is_among(it))
            }
            ("apply", name) => name != "detailed-exitcode",
            _ => false,
        }
    }
}

/// Takes the flags that a command would read out of an environment, but for those that may `stay`.
pub(super) fn withhold(env: &mut Env, command: &str, stays: impl Fn(&EngineFlag) -> bool) {
    for variable in EngineFlag::variables(command) {
        let Some(text) = env.remove(&variable) else { continue };
        let all = EngineFlag::of_variable(&variable, &text).unwrap_or_default();
        let kept: Vec<_> = all.iter().filter(|flag| stays(flag)).cloned().collect();
        if !kept.is_empty() {
            env.insert(variable, if kept == all { text } else { EngineFlag::join(&kept) });
        }
    }
}

/// The command that some arguments start with, such as `plan` or `state mv`.
pub fn command_of(args: &[String]) -> String {
    match args {
        [first, second, ..]
            if matches!(&**first, "env" | "metadata" | "providers" | "state" | "workspace")
                && !second.starts_with('-') =>
        {
            format!("{first} {second}")
        }
        _ => args.first().cloned().unwrap_or_default(),
    }
}

/// Whether a command needs the values of a root's variables, and so takes `-var` and `-var-file`.
pub(crate) fn takes_variables(engine: &Engine, instance: &Instance, command: &str) -> bool {
    const ALWAYS: &str = "apply,console,destroy,import,plan,query,refresh,test";
    // OpenTofu evaluates variables in backends, module sources and encryption.
    const EARLY_IN_TOFU: &str = "force-unlock,get,graph,init,output,providers,show,state,taint,\
        untaint,validate,workspace";
    // Terraform evaluates `const` variables wherever it loads the modules.
    const EARLY_IN_TERRAFORM: &str = "get,graph,init,modules,providers,show,state mv,state pull,\
        state push,state replace-provider,state rm,taint,validate";

    let version = (engine.version.major, engine.version.minor);
    let has_constants = || instance.tree.root().blocks("variable").any(|it| it.flag("const"));
    let early = match engine.kind {
        Kind::Choudoufu => EARLY_IN_TOFU,
        Kind::Tofu if version >= (1, 8) => EARLY_IN_TOFU,
        Kind::Terraform if version >= (1, 15) && has_constants() => EARLY_IN_TERRAFORM,
        _ => ALWAYS,
    };
    let group = command.split_once(' ').map_or(command, |(group, _)| group);
    ALWAYS.split(',').chain(early.split(',')).any(|name| name == command || name == group)
}

/// Older engines refuse every variable when they apply a plan file.
pub(super) fn takes_variables_with_a_plan_file(engine: &Engine) -> bool {
    let version = (engine.version.major, engine.version.minor);
    version >= if engine.kind == Kind::Terraform { (1, 10) } else { (1, 11) }
}

/// `target` for `-target=x`; `None` for a flag's separate value.
pub(crate) fn flag_name(arg: &str) -> Option<&str> {
    arg.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Whether a flag means the same for a group as for each member.
pub(crate) fn suits_a_group(name: &str) -> bool {
    const FLAGS: &str = "auto-approve compact-warnings concise input lock lock-timeout lockfile \
                         no-color parallelism plugin-dir reconfigure refresh upgrade";
    FLAGS.split_whitespace().any(|flag| flag == name) || name == ALLOWS_FORGETTING
}

fn call(command: &str, args: &[String], last: impl IntoIterator<Item = String>) -> Vec<String> {
    [command.to_owned()].into_iter().chain(args.iter().cloned()).chain(last).collect()
}

fn words<'a>(
    flags: impl IntoIterator<Item = EngineFlag>,
    last: impl IntoIterator<Item = &'a str>,
) -> Vec<String> {
    let words = flags.into_iter().flat_map(|flag| flag.words);
    words.chain(last.into_iter().map(String::from)).collect()
}

/// The last `-parallelism` among some flags.
fn pace(flags: &[EngineFlag]) -> Option<EngineFlag> {
    flags.iter().rfind(|flag| flag.name == "parallelism").cloned()
}
