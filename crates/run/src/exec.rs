//! Any command of the stock engine, with one instance's settings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use terrace_config::eval::Value;
use terrace_config::{InstanceId, LOCK_FILE};
use terrace_engine::Env;

use crate::calls;
use crate::scratch::write_private;
use crate::{Error, Run};

/// The commands of both engines that take variables. OpenTofu has more, for its early evaluation.
const TAKE_VARIABLES: &str = "apply console destroy import plan refresh test";
const TAKE_VARIABLES_IN_TOFU: &str =
    "force-unlock graph init output providers show state taint untaint validate workspace";

/// A call of the stock engine, for the caller to make on its own terminal or to print.
pub struct StockCall {
    /// The engine.
    pub program: PathBuf,
    /// The root's directory.
    pub dir: PathBuf,
    /// The whole environment.
    pub env: Env,
    /// The arguments of an `init` to run first, unless the command is `init` itself.
    pub init: Option<Vec<String>>,
    /// The workspace, for `TF_WORKSPACE` in the command but not in `init`.
    pub workspace: Option<String>,
    /// The arguments.
    pub args: Vec<String>,
}

/// Who will make a [`StockCall`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// This process, while the run lasts. The root's directory is left as it was.
    Terrace,
    /// A person, later. Values are in the arguments, with placeholders for the secret ones.
    Person,
}

impl Run<'_> {
    /// The call that runs `args` for one instance of the project.
    pub fn stock_call(
        &self,
        id: &InstanceId,
        args: &[String],
        caller: Caller,
    ) -> Result<StockCall, Error> {
        let instance = self
            .project
            .instances
            .get(id)
            .ok_or_else(|| Error::root(id, "there is no such root"))?;
        let mut env = calls::environment(&self.project.environment(instance));
        env.remove("TF_IN_AUTOMATION");
        let engine = self.tools.engine_of(self.project, instance);
        let engine = engine.map_err(|error| Error::root(id, error))?;
        if instance.estate.is_some() {
            let admitted =
                crate::stateless::admit(self.tools, self.project, self.options, instance);
            admitted.map_err(|why| Error::root(id, why))?;
        }

        let mut values: BTreeMap<&str, (String, Option<&Value>, bool)> = BTreeMap::new();
        for (name, input) in
            instance.inputs.iter().filter(|(_, input)| !input.origin.is_automatic())
        {
            values.insert(
                name,
                (input.hcl.clone(), Some(&input.value), input.sensitive || input.ephemeral),
            );
        }
        for (variable, (source, name)) in &instance.fed_inputs {
            let Some(upstream) = self.project.instances.get(source) else { continue };
            let output =
                self.outputs(&[upstream]).pop().transpose()?.and_then(|mut all| all.remove(name));
            values.extend(output.and_then(|output| {
                Some((
                    variable.as_str(),
                    (Value::from_json(&output.value).to_hcl()?, None, output.sensitive),
                ))
            }));
        }

        let mut init_args = instance.backend.init_args.clone();
        let mut variables = Vec::new();
        if caller == Caller::Terrace {
            let dir = self.tools.scratch.fresh_dir()?;
            env.insert("TF_DATA_DIR".to_owned(), dir.join("data").display().to_string());
            // The user asks for a new lock file by running these two themselves.
            if !matches!(args.first().map(String::as_str), Some("init" | "providers")) {
                let has_lock_file = self.tools.scratch.borrow(&instance.dir.join(LOCK_FILE))?;
                calls::Cache::new(self.tools, &env, &instance.dir)?.point(&mut env, has_lock_file);
            }
            let text: String =
                values.iter().map(|(name, (hcl, ..))| format!("{name} = {hcl}\n")).collect();
            let file = dir.join("values.tfvars");
            write_private(&file, text.as_bytes())?;
            variables.extend((!text.is_empty()).then(|| format!("-var-file={}", file.display())));
        } else {
            for (name, (hcl, value, secret)) in &values {
                let text = value
                    .and_then(Value::as_str)
                    .map(str::to_owned)
                    .or_else(|| serde_json::from_str(hcl).ok())
                    .unwrap_or_else(|| hcl.clone());
                variables.push(format!("-var={name}={}", if *secret { "SECRET" } else { &text }));
            }
            for arg in &mut init_args {
                let setting =
                    arg.strip_prefix("-backend-config=").and_then(|pair| pair.split_once('='));
                if let Some((name, _)) =
                    setting.filter(|(name, _)| terrace_backends::is_secret_option(name))
                {
                    *arg = format!("-backend-config={name}=SECRET");
                }
            }
        }

        let command = args.first().map_or("", String::as_str);
        let early = calls::evaluates_early(&engine);
        let takes = |command: &str| {
            let among = |commands: &str| commands.split(' ').any(|name| name == command);
            among(TAKE_VARIABLES) || early && among(TAKE_VARIABLES_IN_TOFU)
        };
        let mut init: Vec<_> = ["init", "-input=false", "-reconfigure"]
            .map(String::from)
            .into_iter()
            .chain(init_args)
            .collect();
        init.extend(variables.iter().filter(|_| takes("init")).cloned());
        // Flags go after the command and its subcommand, and before any other argument.
        let nested = matches!(command, "state" | "workspace" | "providers")
            && args.get(1).is_some_and(|arg| !arg.starts_with('-'));
        let (head, tail) = args.split_at(args.len().min(1 + usize::from(nested)));
        let (init, args) = if command == "init" {
            (None, init.into_iter().chain(tail.iter().cloned()).collect())
        } else {
            let variables = variables.into_iter().filter(|_| takes(command));
            (
                Some(init),
                head.iter().cloned().chain(variables).chain(tail.iter().cloned()).collect(),
            )
        };
        let workspace =
            Some(instance.workspace.clone()).filter(|name| name != "default" && init.is_some());
        Ok(StockCall {
            program: engine.path,
            dir: instance.dir.clone(),
            env,
            init,
            workspace,
            args,
        })
    }
}
