//! The user's arguments for the engine: which are passed on, and which are refused.

use terrace_config::Instance;

use crate::{Error, Options};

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
pub(crate) fn check_flags(options: &Options, instance: &Instance) -> Result<(), Error> {
    let args = &instance.engine_args;
    let given = [&options.engine_args, &args.plan, &args.apply].into_iter().flatten();
    for name in given.filter_map(|arg| flag_name(arg)) {
        if let Some((_, instead)) = TAKEN.iter().find(|(taken, _)| *taken == name) {
            return Err(Error::Flag(format!(
                "-{name} cannot be passed on to the engine; use {instead}"
            )));
        }
    }
    let unplanned = args.apply.iter().filter(|arg| !args.plan.contains(arg));
    match unplanned.filter_map(|arg| flag_name(arg)).find(|name| SHAPING.contains(name)) {
        Some(name) => Err(Error::Flag(format!(
            "TF_CLI_ARGS_apply has -{name}, which the plan would not have; pass it after `--` instead"
        ))),
        None => Ok(()),
    }
}

/// `target` for `-target=x`; `None` for a flag's separate value.
pub fn flag_name(arg: &str) -> Option<&str> {
    arg.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Whether a flag means the same for a group as for each member.
pub(crate) fn suits_a_group(name: &str) -> bool {
    const FLAGS: &str = "auto-approve compact-warnings concise input lock lock-timeout lockfile \
                         no-color parallelism plugin-dir reconfigure refresh upgrade";
    FLAGS.split_whitespace().any(|flag| flag == name)
}

/// The user's arguments without those that would change the output that terrace reads.
pub fn passed_on(args: &[String]) -> impl Iterator<Item = String> {
    let hides = |arg: &&String| {
        matches!(
            flag_name(arg),
            Some("compact-warnings" | "concise" | "json" | "detailed-exitcode")
        )
    };
    args.iter().filter(move |arg| !hides(arg)).cloned()
}

/// The last `-parallelism` among some arguments.
pub(crate) fn parallelism(args: &[String]) -> Option<usize> {
    let at = args.iter().rposition(|arg| flag_name(arg) == Some("parallelism"))?;
    args[at]
        .split_once('=')
        .map(|(_, value)| value)
        .or(args.get(at + 1).map(String::as_str))?
        .parse()
        .ok()
}
