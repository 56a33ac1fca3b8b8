//! The engine's `init`, `plan`, `show` and `apply`, and the commands that only read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use terrace_apply_output::{Diagnostic, Exit};
use terrace_config::LockedProvider;
use terrace_engine::{Command, Output};
use terrace_plan_slice::Plan;
use terrace_review::Step;

use super::files::{make_dir, write_private};
use super::host_use::{self, HostUse};
use super::{FileError, VarFile, Workdir, as_lines, check_init, data_dir, error_of, errors_of};

impl Workdir {
    /// Runs `init`.
    pub fn init(&mut self) -> Result<(), Vec<Diagnostic>> {
        check_init(&self.env).map_err(errors_of)?;
        self.take_turn().map_err(errors_of)?;
        let values = self.var_file(&self.values).map_err(errors_of)?;
        let mut command = self.command(self.arguments.init(self.early(&values)));
        // With no backend, `init` would make a directory in the root for the workspace's local state.
        if command.args.iter().any(|arg| arg == "-backend=false") {
            command.env.remove("TF_WORKSPACE");
        } else if let Some(record) = self.own.as_ref().and_then(|own| own.backend_record.as_ref()) {
            let data = data_dir(&self.dir, &self.env);
            make_dir(&data).map_err(errors_of)?;
            write_private(&data.join("terraform.tfstate"), record.as_bytes()).map_err(errors_of)?;
            command.args.retain(|arg| arg != "-reconfigure");
        }
        let (events, roots) = (self.events.clone(), self.roots.clone());
        let mut output = events.step(Step::Init, &roots, || self.install(&command));
        // `init` refuses a workspace that does not exist yet, and `plan` does not.
        if output.is_err()
            && self.own.as_ref().is_some_and(|own| own.has_default_workspace)
            && let Some(workspace) = command.env.get_mut("TF_WORKSPACE")
            && workspace != "default"
        {
            "default".clone_into(workspace);
            output = events.step(Step::Init, &roots, || self.install(&command));
        }
        if let (Some(own), Some(turn)) = (&mut self.own, &mut self.turn) {
            own.lock_file = turn.note_init().map_err(errors_of)?;
        }
        self.turn.take_if(|turn| !turn.has_borrowed());
        output?;
        drop(values);
        match &self.host_use {
            Some(HostUse { packages: None, .. }) => self.leave_host(None),
            _ => Ok(()),
        }
    }

    /// The version of each provider that `init` selected, by source address.
    pub fn selected_providers(&mut self) -> Result<BTreeMap<String, String>, Vec<Diagnostic>> {
        self.resume().map_err(errors_of)?;
        let entries = LockedProvider::read_all(&self.dir).unwrap_or_default();
        Ok(entries.into_iter().map(|(source, locked)| (source, locked.version)).collect())
    }

    /// Plans into the private file `name`, and gives what the engine printed.
    pub fn plan(&mut self, name: &str) -> Result<Output, Vec<Diagnostic>> {
        self.plan_with(name, &[])
    }

    /// The same with more flags, which win over the user's.
    pub(crate) fn plan_with(
        &mut self,
        name: &str,
        flags: &[&str],
    ) -> Result<Output, Vec<Diagnostic>> {
        self.resume().map_err(errors_of)?;
        let (events, roots, file) = (self.events.clone(), self.roots.clone(), self.file(name));
        let args = |workdir: &Self, values: &VarFile| {
            let usual = workdir.arguments.plan(values.flag(), &file).into_iter();
            usual.chain(flags.iter().map(|flag| (*flag).to_owned())).collect()
        };
        events.step(Step::Plan, &roots, || self.call(args))
    }

    /// Reads the plan in the private file `name`, and refuses one that is marked as failed.
    pub fn show(&mut self, name: &str) -> Result<Plan, Vec<Diagnostic>> {
        let (events, roots, file) = (self.events.clone(), self.roots.clone(), self.file(name));
        let json =
            events.step(Step::Show, &roots, || self.read(&["show", "-json"], Some(&file)))?;
        let plan = Plan::parse(json.as_bytes()).map_err(errors_of)?;
        if plan.errored() {
            return Err(errors_of("the engine marked its plan as failed"));
        }
        Ok(plan)
    }

    /// Runs a command that changes nothing, such as `state pull`, and gives what it printed.
    pub fn read(&mut self, args: &[&str], file: Option<&Path>) -> Result<String, Vec<Diagnostic>> {
        let output = self.call(|workdir, values| {
            let words = args.iter().map(|arg| (*arg).to_owned()).chain(workdir.early(values));
            words.chain(file.map(|file| file.display().to_string())).collect()
        });
        Ok(output?.stdout)
    }

    /// Applies the plan in the private file `name`, and has `hear` follow the engine's output.
    ///
    /// An error means that the engine never started, and so changed nothing. A state that the
    /// engine prints after terrace has died goes to the file `last_words`.
    pub fn apply(
        &mut self,
        name: &str,
        last_words: Option<PathBuf>,
        hear: &mut dyn FnMut(terrace_engine::Event<'_>),
    ) -> Result<(Output, Exit), Diagnostic> {
        let attachment = self.attach_for_apply().map_err(|errors| error_of(as_lines(&errors)))?;
        self.resume().map_err(error_of)?;
        let values = self.var_file(&self.apply_values).map_err(error_of)?;
        let args = self.arguments.apply(values.flag(), &self.file(name));
        let command = host_use::attached(self.command(args), attachment.as_ref());
        let command = Command { last_words, ..command };
        // An engine reads the lock file only as it starts, so the root's other instances need not
        // wait for the whole apply.
        let has_own_data = self.own.as_ref().is_some_and(|own| own.data_dir.is_some());
        let mut brief_turn = if has_own_data { None } else { self.turn.take() };
        let mut hear = |heard: terrace_engine::Event<'_>| {
            if starts_an_operation(heard) {
                drop(brief_turn.take());
            }
            hear(heard);
        };
        let launch = || self.launch(&command, &mut hear);
        let output = match self.events.step(Step::Apply, &self.roots, launch) {
            Ok(output) => output,
            Err(
                error @ (terrace_engine::Error::Lost(_) | terrace_engine::Error::TooMuchOutput),
            ) => Output { code: None, stdout: String::new(), stderr: error.to_string() },
            Err(error) => return Err(error_of(error)),
        };
        self.finish_apply(attachment, &output);
        let exit = match output.code {
            Some(0) => Exit::Success,
            Some(1) => Exit::Failure,
            // A crash saves no final state, just as a kill does.
            _ => Exit::Killed,
        };
        Ok((output, exit))
    }

    /// A call for someone else to make, for as long as this lasts. It reads `TF_CLI_ARGS*` by
    /// itself. `args` is given the argument that names the variable file, if there is one.
    pub(crate) fn hand_over(
        &mut self,
        args: impl FnOnce(Option<String>) -> Vec<String>,
    ) -> Result<(Command, VarFile), FileError> {
        self.resume()?;
        let values = self.var_file(&self.values)?;
        Ok((self.stock_command(args(values.flag())), values))
    }
}

fn starts_an_operation(heard: terrace_engine::Event<'_>) -> bool {
    let terrace_engine::Event::Stdout(line) = heard else { return false };
    let event = terrace_apply_output::parse_json_line(line);
    matches!(event, Some(terrace_apply_output::Event::Started { .. }))
}
