//! `TF_CLI_ARGS*`, with the variables and backend settings taken out of them.

use super::EngineArgs;
use super::analyse::Subject;
use crate::{Diagnostic, VarArg};

pub(super) struct Arguments {
    /// Files are relative to the root, where the engine would run.
    pub(super) variables: Vec<VarArg>,
    /// The values of `-backend-config`.
    pub(super) backend: Vec<String>,
    pub(super) rest: EngineArgs,
}

#[derive(Default)]
struct Split {
    variables: Vec<VarArg>,
    backend: Vec<String>,
    rest: Vec<String>,
}

impl Arguments {
    pub(super) fn read(subject: &mut Subject) -> Self {
        let [init, plan, apply] = ["init", "plan", "apply"].map(|command| split(subject, command));
        // An apply carries out a plan, so variables that only it is given would be lost.
        if apply.variables.iter().any(|variable| !plan.variables.contains(variable)) {
            subject.problems.push(Diagnostic::new(
                "TF_CLI_ARGS_apply sets variables that the plan would not have",
                "set them in TF_CLI_ARGS_plan too, or pass --var",
            ));
        }
        Self {
            variables: plan.variables,
            backend: init.backend,
            rest: EngineArgs { init: init.rest, plan: plan.rest, apply: apply.rest },
        }
    }
}

/// The engine puts the command's own arguments in front of the general ones, so the general ones win.
fn split(subject: &mut Subject, command: &str) -> Split {
    let mut split = Split::default();
    for variable in [&format!("TF_CLI_ARGS_{command}"), "TF_CLI_ARGS"] {
        let Some(text) = subject.env.get(variable) else { continue };
        let Ok(words) = shell_words::split(text) else {
            subject
                .problems
                .push(Diagnostic::new(format!("{variable} does not parse"), "close its quotes"));
            continue;
        };
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let (flag, attached) =
                word.split_once('=').map_or((&*word, None), |(flag, value)| (flag, Some(value)));
            let mut value =
                || attached.map(String::from).or_else(|| words.next()).unwrap_or_default();
            match flag {
                "-var" | "--var" => split.variables.push(VarArg::Pair(value())),
                "-var-file" | "--var-file" => split.variables.push(VarArg::File(value().into())),
                "-backend-config" | "--backend-config" => split.backend.push(value()),
                _ => split.rest.push(word),
            }
        }
    }
    split
}
