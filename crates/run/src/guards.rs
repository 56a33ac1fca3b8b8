//! The guards of `terrace.toml`: `protect`, and the commands that follow a plan or an apply.

use std::collections::BTreeMap;
use std::path::Path;

use sha2::{Digest, Sha256};
use terrace_apply_output::Diagnostic;
use terrace_engine::Command;
use terrace_plan_slice::{Secrets, Slice};

use crate::calls::problem;
use crate::pool;
use crate::round::Round;
use crate::scratch::{private_dir, write_private};
use crate::{Error, Event, Mode, Run, Step, protect};

/// How much of the end of a command's output is kept.
const OUTPUT_BYTES: usize = 16 << 10;

/// What the guards made of each instance's plan, by position.
pub(crate) type Rulings = BTreeMap<usize, Ruling>;

pub(crate) struct Ruling {
    /// Identifies the slice, so that one that is planned again to the same effect is judged once.
    slice: [u8; 32],
    /// Empty if the plan may be applied.
    pub(crate) errors: Vec<Diagnostic>,
}

impl Round<'_> {
    /// Has the guards judge every plan with work that they have not seen in this round.
    pub(crate) fn guard(&mut self) -> Result<(), Error> {
        let run = self.run;
        let waves = self.waves();
        let mut due = Vec::new();
        for (at, selected) in run.selection.iter().enumerate() {
            let guarded =
                !selected.instance.protect.is_empty() || !selected.instance.after_plan.is_empty();
            let slice = self.plan_of(at).map(|plan| &plan.slice);
            let mark = slice
                .filter(|slice| guarded && slice.has_work())
                .filter(|_| run.options.mode != Mode::RefreshOnly)
                .map(fingerprint);
            match mark {
                Some(mark) if self.rulings.get(&at).is_some_and(|old| old.slice == mark) => {}
                Some(mark) => due.push((at, mark)),
                None => drop(self.rulings.remove(&at)),
            }
        }
        if due.is_empty() {
            return Ok(());
        }
        for at in (0..run.selection.len()).filter(|&at| self.verdict(at).is_some()) {
            run.learn_outputs(at, self.plan_of(at).map(|plan| &plan.slice));
        }
        let rulings = pool::map(&due, run.options.jobs, |&(at, mark)| {
            let preview = waves[at] > 1 && run.options.mode == Mode::Normal;
            let errors = self.plan_of(at).map(|plan| run.after_plan(at, &plan.slice, preview));
            (at, Ruling { slice: mark, errors: errors.unwrap_or_default() })
        });
        self.rulings.extend(rulings);
        run.tools.go_on()
    }

    /// Why the guards refuse an instance's plan. Empty if they do not.
    pub(crate) fn refusal(&self, at: usize) -> &[Diagnostic] {
        self.rulings.get(&at).map_or(&[], |ruling| &ruling.errors)
    }
}

impl Run<'_> {
    fn after_plan(&self, at: usize, slice: &Slice, preview: bool) -> Vec<Diagnostic> {
        let instance = self.selection[at].instance;
        let globs = if self.options.allow_protected { &[][..] } else { &instance.protect };
        let status = if preview { "preview" } else { "changes" };
        let failure = self.commands(at, "after_plan", &instance.after_plan, slice, status);
        protect::violation(globs, slice).into_iter().chain(failure).collect()
    }

    /// Runs the commands for an applied instance, and gives the error of one that fails.
    pub(crate) fn after_apply(&self, at: usize, slice: &Slice) -> Option<Diagnostic> {
        let commands = &self.selection[at].instance.after_apply;
        let mut error = self.commands(at, "after_apply", commands, slice, "applied")?;
        error.detail += "\nThe changes stay applied. The next run skips this command, unless the \
                         root has new changes, and goes on to the roots after it.";
        Some(error)
    }

    /// Runs commands in order, up to the first that fails.
    fn commands(
        &self,
        at: usize,
        key: &str,
        commands: &[String],
        slice: &Slice,
        status: &str,
    ) -> Option<Diagnostic> {
        if commands.is_empty() {
            return None;
        }
        let instance = self.selection[at].instance;
        let mask = self.output_mask(at, slice);
        let run = |file: &Path| {
            let input = slice.json().to_string().into_bytes();
            write_private(file, &input).map_err(problem)?;
            let mut env = self.project.environment(instance);
            let given = [
                ("TERRACE_SLICE", &*file.to_string_lossy()),
                ("TERRACE_ROOT", instance.id.as_str()),
                ("TERRACE_ROOT_PATH", &instance.path),
                ("TERRACE_STATUS", status),
            ];
            env.extend(given.map(|(name, value)| (name.to_owned(), value.to_owned())));
            for line in commands {
                // One stream keeps the order of what it prints.
                let script = ["-c".to_owned(), format!("exec 2>&1\n{line}")];
                let mut command = Command::new("/bin/sh".as_ref(), &self.project.top, &env, script);
                command.input.clone_from(&input);
                let ran = command.run(&self.tools.interrupt).map_err(problem)?;
                let output = tail(mask(&format!("{}{}", ran.stdout, ran.stderr)).trim());
                let command = mask(line.trim());
                if !ran.success() {
                    let end = ran.code.map_or("a signal".to_owned(), |code| format!("exit {code}"));
                    let summary = format!("{key} failed with {end}");
                    return Err(problem(format!("{summary}\n$ {command}\n{output}").trim_end()));
                }
                self.tools.emit(Event::Guard { root: instance.id.clone(), command, output });
            }
            Ok(())
        };
        self.tools.step(Step::Guard, &self.ids(&[at]), || {
            let scratch = &self.tools.scratch;
            // What an encrypted state holds must not reach a disk in clear.
            let dir = if instance.encrypted {
                scratch.memory_dir()
            } else {
                scratch.fresh_dir().and_then(|dir| private_dir(&dir, "guard-"))
            };
            dir.map_err(problem).and_then(|dir| run(&dir.path().join("plan.json"))).err()
        })
    }

    /// A command can print anything in the slice, which unlike a plan's text holds `credentials`.
    fn output_mask(&self, at: usize, slice: &Slice) -> impl Fn(&str) -> String {
        let known = self.learn_mask(at, Some(slice));
        let inputs = self.selection[at].instance.inputs.values().filter(|input| input.credential);
        let mut credentials = Secrets::default();
        inputs.filter_map(|input| input.value.to_json()).for_each(|value| credentials.add(&value));
        move |text| credentials.mask(&known.mask(text))
    }
}

fn fingerprint(slice: &Slice) -> [u8; 32] {
    let fields = slice.json().as_object().into_iter().flatten();
    // The engines list `relevant_attributes` in no fixed order.
    let lasting =
        fields.filter(|(name, _)| !["timestamp", "relevant_attributes"].contains(&&***name));
    let hash = |hash: Sha256, (name, value)| hash.chain_update(format!("{name}={value}\n"));
    lasting.fold(Sha256::new(), hash).finalize().into()
}

/// Tools give their verdict last.
fn tail(output: &str) -> String {
    match output.len().saturating_sub(OUTPUT_BYTES) {
        0 => output.to_owned(),
        cut => format!("({cut} bytes left out)\n{}", &output[output.ceil_char_boundary(cut)..]),
    }
}
