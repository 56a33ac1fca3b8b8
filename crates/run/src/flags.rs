//! Arguments for the engine that would go around what terrace orders, binds or masks.

use terrace_config::Instance;

use crate::runner::calls::flag_name;
use crate::{Error, Options};

/// Each such flag, with what to use in its place.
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

pub(crate) fn check(options: &Options, instance: &Instance) -> Result<(), Error> {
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
