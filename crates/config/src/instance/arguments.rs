//! `TF_CLI_ARGS*`, with the variables and backend settings taken out of them.

use super::EngineArgs;
use super::analyse::Subject;
use crate::engine_flag::GENERAL;
use crate::{Diagnostic, EngineFlag, VarArg};

/// The flags that `init` does not know. In `TF_CLI_ARGS` they suit a root that was initialised
/// before the variable was set, so they must not fail the `init` that terrace adds.
const NOT_FOR_INIT: &str = "auto-approve backup concise deprecation destroy detailed-exitcode \
    exclude exclude-file generate-config-out invoke out parallelism refresh refresh-only replace \
    show-sensitive state state-out target target-file";

pub(super) struct Arguments {
    /// Files are relative to the root, where the engine would run.
    pub(super) variables: Vec<VarArg>,
    /// The values of `-backend-config`.
    pub(super) backend: Vec<String>,
    pub(super) rest: EngineArgs,
}

impl Arguments {
    pub(super) fn read(subject: &mut Subject) -> Self {
        let [mut init, plan, apply] = ["init", "plan", "apply"].map(|it| of_command(subject, it));
        init.retain(|flag| flag.variable != GENERAL || !flag.is_among(NOT_FOR_INIT));

        let mut given = variables(&plan);
        if let Some(command) = &subject.options.engine_command {
            given.extend(variables(&of_command(subject, command)));
        }
        // One set of values serves all three commands, so those of only one would be lost.
        for (command, flags) in [("init", &init), ("apply", &apply)] {
            let ([own, _], others) = (EngineFlag::variables(command), variables(flags));
            if !VarArg::are_kept_in(&others, &given) {
                subject.problems.push(Diagnostic::new(
                    format!("{own} sets variables that the plan would not have"),
                    "set them in TF_CLI_ARGS_plan too, or remove them and pass --var",
                ));
            }
        }
        let backend = init.iter().filter(|flag| flag.name == "backend-config");
        Self {
            variables: given,
            backend: backend.map(|flag| flag.value.clone().unwrap_or_default()).collect(),
            rest: EngineArgs { init: rest(init), plan: rest(plan), apply: rest(apply) },
        }
    }
}

fn of_command(subject: &mut Subject, command: &str) -> Vec<EngineFlag> {
    let mut flags = Vec::new();
    for variable in EngineFlag::variables(command) {
        match EngineFlag::of_variable(&variable, subject.env.get(&variable).unwrap_or_default()) {
            Ok(found) => flags.extend(found),
            Err(error) => subject
                .problems
                .push(Diagnostic::new(format!("{variable} does not parse"), error.advice)),
        }
    }
    flags
}

fn variables(flags: &[EngineFlag]) -> Vec<VarArg> {
    flags.iter().filter_map(VarArg::of_flag).collect()
}

fn rest(mut flags: Vec<EngineFlag>) -> Vec<String> {
    flags.retain(|flag| !flag.is_among("var var-file backend-config"));
    flags.into_iter().flat_map(|flag| flag.words).collect()
}
