//! The arguments of each engine call: terrace's own, and those of the user's that are passed on.

use std::path::Path;

use terrace_config::{Env, Instance};
use terrace_review::Mode;

use crate::Options;

/// An argument for the engine that cannot be passed on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FlagError {
    /// terrace has a flag of its own for that.
    #[error("-{name} cannot be passed on to the engine; use {instead}")]
    Taken {
        /// The engine's flag.
        name: &'static str,
        /// What to use.
        instead: &'static str,
    },
    /// The flag of this name shapes a plan, and is given only to `apply`.
    #[error(
        "TF_CLI_ARGS_apply has -{0}, which the plan would not have; pass it after `--` instead"
    )]
    OnlyForApply(String),
    /// `TF_CLI_ARGS_destroy` has arguments that could change what is destroyed.
    #[error(
        "terrace runs no `destroy`, so TF_CLI_ARGS_destroy would be lost; unset it, and pass its arguments after `--`"
    )]
    OnlyForDestroy,
}

const QUIET: [&str; 2] = ["-input=false", "-no-color"];

/// The arguments of one working directory, but for the files that each call is given.
#[derive(Default)]
pub(super) struct Arguments {
    pub(super) init: Vec<String>,
    plan: Vec<String>,
    apply: Vec<String>,
}

impl Arguments {
    pub(super) fn in_root(options: &Options, instance: &Instance) -> Self {
        let mut arguments = Self::of_user(options, instance);
        arguments.init.splice(..0, instance.backend.init_args.iter().cloned());
        if instance.estate.is_none() {
            let locking = [
                format!("-lock={}", options.lock),
                format!("-lock-timeout={}ms", options.lock_timeout.as_millis()),
            ];
            arguments.plan.splice(..0, locking.clone());
            arguments.apply.splice(..0, locking);
        }
        arguments
    }

    /// Members share their environment, and so the arguments that come from it.
    pub(super) fn generated(options: &Options, member: &Instance) -> Self {
        Self::of_user(options, member)
    }

    fn of_user(options: &Options, instance: &Instance) -> Self {
        let own = &instance.engine_args;
        let finish = |args: Vec<String>| {
            let args = if instance.estate.is_some() { for_an_estate(args) } else { args };
            args.into_iter().chain(QUIET.map(String::from))
        };
        let plan: Vec<_> = passed_on(&own.plan).chain(passed_on(&options.engine_args)).collect();
        let mode = options.mode.flag().map(String::from);
        let apply = if instance.estate.is_some() {
            // choudoufu plans afresh when it applies, and takes only the approval from the file.
            let args = plan.iter().cloned().chain(passed_on(&own.apply));
            finish(args.collect()).chain(mode.clone()).collect()
        } else {
            let places = parallelism(&options.engine_args).map(|it| format!("-parallelism={it}"));
            let own = passed_on(&own.apply).chain(places);
            own.chain(["-input=false", "-json"].map(String::from)).collect()
        };
        let init = finish(passed_on(&own.init).collect()).collect();
        Self { init, plan: finish(plan).chain(mode).collect(), apply }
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
}

fn call(command: &str, args: &[String], last: impl IntoIterator<Item = String>) -> Vec<String> {
    [command.to_owned()].into_iter().chain(args.iter().cloned()).chain(last).collect()
}

/// Arguments without those about locks and questions: an estate has neither.
fn for_an_estate(args: Vec<String>) -> Vec<String> {
    let (mut args, mut kept) = (args.into_iter(), Vec::new());
    while let Some(arg) = args.next() {
        match flag_name(&arg) {
            Some("lock-timeout") if !arg.contains('=') => drop(args.next()),
            Some("lock" | "lock-timeout" | "input" | "auto-approve") => {}
            _ => kept.push(arg),
        }
    }
    kept
}

/// Flags that would go around what terrace orders, binds or masks, with what to use instead.
const TAKEN: [(&str, &str); 7] = [
    ("var", "--var"),
    ("var-file", "--var-file"),
    ("out", "--out"),
    ("destroy", "`terrace destroy` or `terrace plan --destroy`"),
    ("refresh-only", "`terrace plan --refresh-only`"),
    ("state", "`terrace exec`"),
    ("state-out", "`terrace exec`"),
];

/// Flags that decide what a plan holds, and that an apply of a plan file would not heed.
const SHAPING: [&str; 5] = ["target", "target-file", "exclude", "exclude-file", "replace"];

/// Refuses the arguments that cannot be passed on.
pub(crate) fn check_flags(
    options: &Options,
    instance: &Instance,
    env: &Env,
) -> Result<(), FlagError> {
    let is_harmless = |arg| {
        matches!(flag_name(arg), Some("auto-approve" | "compact-warnings" | "input" | "no-color"))
    };
    let for_destroy = env.get("TF_CLI_ARGS_destroy").map_or("", String::as_str);
    if options.mode == Mode::Destroy && !for_destroy.split_whitespace().all(is_harmless) {
        return Err(FlagError::OnlyForDestroy);
    }
    let args = &instance.engine_args;
    let given = [&options.engine_args, &args.plan, &args.apply].into_iter().flatten();
    for name in given.filter_map(|arg| flag_name(arg)) {
        if let Some(&(name, instead)) = TAKEN.iter().find(|(taken, _)| *taken == name) {
            return Err(FlagError::Taken { name, instead });
        }
    }
    let unplanned = args.apply.iter().filter(|arg| !args.plan.contains(arg));
    match unplanned.filter_map(|arg| flag_name(arg)).find(|name| SHAPING.contains(name)) {
        Some(name) => Err(FlagError::OnlyForApply(name.to_owned())),
        None => Ok(()),
    }
}

/// `target` for `-target=x`; `None` for a flag's separate value.
pub(crate) fn flag_name(arg: &str) -> Option<&str> {
    arg.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Whether a flag means the same for a group as for each member.
pub(crate) fn suits_a_group(name: &str) -> bool {
    const FLAGS: &str = "auto-approve compact-warnings concise input lock lock-timeout lockfile \
                         no-color parallelism plugin-dir reconfigure refresh upgrade";
    FLAGS.split_whitespace().any(|flag| flag == name)
}

/// The user's arguments without those that would change the output that terrace reads.
fn passed_on(args: &[String]) -> impl Iterator<Item = String> {
    let hides = |arg: &&String| {
        matches!(
            flag_name(arg),
            Some("compact-warnings" | "concise" | "json" | "detailed-exitcode")
        )
    };
    args.iter().filter(move |arg| !hides(arg)).cloned()
}

/// The last `-parallelism` among some arguments.
fn parallelism(args: &[String]) -> Option<usize> {
    let at = args.iter().rposition(|arg| flag_name(arg) == Some("parallelism"))?;
    args[at]
        .split_once('=')
        .map(|(_, value)| value)
        .or(args.get(at + 1).map(String::as_str))?
        .parse()
        .ok()
}
