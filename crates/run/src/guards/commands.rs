//! The user's own guards: the commands of `after_plan` and `after_apply`.

use terrace_apply_output::Diagnostic;
use terrace_config::Instance;
use terrace_engine::Command;
use terrace_plan_slice::{Secrets, Slice};
use terrace_review::{Event, Mode, Step};

use super::Proposal;
use crate::Run;
use crate::masks::Mask;
use crate::workdir::error_of;
use crate::workdir::files::write_private;

/// How much of the end of a command's output is kept.
const OUTPUT_BYTES: usize = 16 << 10;
const WORKSPACE: &str = "TF_WORKSPACE";

/// Runs the commands for a planned instance, and gives the error of one that fails.
pub(super) fn after_plan(
    &Proposal { run, instance, slice, status, mask }: &Proposal<'_>,
) -> Vec<Diagnostic> {
    let commands = Commands { run, instance, slice, mask, status: &status.to_string() };
    Vec::from_iter(commands.run_all("after_plan", &instance.after_plan))
}

/// Runs the commands for an applied instance, and gives the error of one that fails.
pub(crate) fn after_apply(
    run: &Run<'_>,
    instance: &Instance,
    slice: &Slice,
    mask: &Mask,
) -> Option<Diagnostic> {
    if run.options.mode == Mode::RefreshOnly {
        return None;
    }
    let commands = Commands { run, instance, slice, mask, status: "applied" };
    let mut error = commands.run_all("after_apply", &instance.after_apply)?;
    error.detail += "\nThe changes stay applied.";
    if run.options.mode_of(instance) == Mode::Normal {
        error.detail += " The next apply of this root runs the command again, and changes no root after \
                         this one until it passes.";
    }
    Some(error)
}

/// What the commands of one root are given.
struct Commands<'a> {
    run: &'a Run<'a>,
    instance: &'a Instance,
    slice: &'a Slice,
    mask: &'a Mask,
    status: &'a str,
}

impl Commands<'_> {
    /// Runs the commands of a key of `terrace.toml` in order, up to the first that fails.
    fn run_all(&self, key: &str, lines: &[String]) -> Option<Diagnostic> {
        if lines.is_empty() {
            return None;
        }
        let roots = [self.instance.id.clone()];
        self.run.tools.events().step(Step::Guard, &roots, || self.try_all(key, lines).err())
    }

    fn try_all(&self, key: &str, lines: &[String]) -> Result<(), Diagnostic> {
        let (Run { tools, project, .. }, instance) = (self.run, self.instance);
        let scratch = tools.scratch(project).map_err(error_of)?;
        // What an encrypted state holds must not reach a disk in clear.
        let dir = if instance.encrypted { scratch.memory_dir() } else { scratch.brief_dir() };
        let dir = dir.map_err(error_of)?;
        let (file, input) = (dir.path().join("plan.json"), self.slice.json().to_string());
        write_private(&file, input.as_bytes()).map_err(error_of)?;
        let mut env = project.environment(instance);
        // An engine that the command starts would otherwise use whichever workspace was last selected.
        if instance.workspace != "default"
            || instance.selected_workspace.is_some()
            || env.contains_key(WORKSPACE)
        {
            env.insert(WORKSPACE.to_owned(), instance.workspace.clone());
        }
        let given = [
            ("TERRACE_SLICE", &*file.to_string_lossy()),
            ("TERRACE_ROOT", instance.id.as_str()),
            ("TERRACE_ROOT_PATH", &instance.path),
            ("TERRACE_STATUS", self.status),
        ];
        env.extend(given.map(|(name, value)| (name.to_owned(), value.to_owned())));
        for line in lines {
            // One stream keeps the order of what it prints.
            let script = ["-c".to_owned(), format!("exec 2>&1\n{line}")];
            let mut command = Command::new("/bin/sh".as_ref(), &project.top, &env, script);
            command.input = input.clone().into_bytes();
            let ran = command.run(tools.interrupt()).map_err(error_of)?;
            let output = tail(self.masked(&format!("{}{}", ran.stdout, ran.stderr)).trim());
            let command = self.masked(line.trim());
            if !ran.success() {
                let end = ran.code.map_or("a signal".to_owned(), |code| format!("exit {code}"));
                let summary = format!("{key} failed with {end}");
                return Err(error_of(format!("{summary}\n$ {command}\n{output}").trim_end()));
            }
            tools.events().emit(Event::Guard { root: instance.id.clone(), command, output });
        }
        Ok(())
    }

    /// A command can print anything in the slice, which unlike a plan's text holds `credentials`.
    fn masked(&self, text: &str) -> String {
        let inputs = self.instance.inputs.values().filter(|input| input.credential);
        let mut credentials = Secrets::default();
        inputs.for_each(|input| credentials.add(&input.to_hide()));
        self.instance.env_credentials().for_each(|text| credentials.add(&text.into()));
        credentials.mask(&self.mask.secrets.mask(text))
    }
}

/// Tools give their verdict last.
fn tail(output: &str) -> String {
    match output.len().saturating_sub(OUTPUT_BYTES) {
        0 => output.to_owned(),
        cut => format!("({cut} bytes left out)\n{}", &output[output.ceil_char_boundary(cut)..]),
    }
}
