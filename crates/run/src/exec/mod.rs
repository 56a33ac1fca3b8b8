//! Any command of the stock engine, with one instance's settings.

mod batch;
mod printed;
mod wrapper;

use std::collections::BTreeMap;

use serde_json::Value as Json;
use terrace_config::Instance;
use terrace_engine::{Command, Engine};
use terrace_statefile::Output;

pub use self::batch::{Batch, CallOutcome};
pub use self::printed::PrintedCall;
use self::wrapper::EngineWrapper;
use crate::workdir::{
    Locking, VarFile, Workdir, check_init, command_of, errors_of, placed, takes_variables,
};
use crate::{Error, Options, States, estates, units};

/// The commands that take `-lock` and `-lock-timeout`.
const LOCKING: &str = "apply,destroy,import,init,plan,refresh,state mv,state push,\
    state replace-provider,state rm,taint,untaint,workspace delete,workspace new";

/// The commands that change neither an object nor a state.
const ONLY_READING: &str = "console,graph,init,output,plan,providers,providers schema,show,\
    state list,state pull,state show,validate,version,workspace list,workspace show";

/// A call of the stock engine, for the caller to make on its own terminal while this lasts.
/// The root is initialised for it, and its directory is left as it was.
pub struct StockCall {
    /// The program, its directory, its whole environment and its arguments.
    pub command: Command,
    workdir: Workdir,
    writes_lock_file: bool,
    _values: VarFile,
    _wrapper: Option<EngineWrapper>,
}

/// Who makes a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    /// The user, on a terminal that the engine shares.
    User,
    /// A [`Batch`], beside other calls.
    Batch,
}

impl StockCall {
    /// Makes ready the call that runs `args` for an instance.
    pub fn prepare(
        states: &States<'_>,
        instance: &Instance,
        args: &[String],
    ) -> Result<Self, Error> {
        Self::prepare_for(Caller::User, states, instance, args)
    }

    fn prepare_for(
        caller: Caller,
        states: &States<'_>,
        instance: &Instance,
        args: &[String],
    ) -> Result<Self, Error> {
        let States { tools, project, options, .. } = states;
        let engine = engine(states, instance)?;
        let command = command_of(args);
        let makes_objects = ["apply", "import"].contains(&&*command);
        if instance.estate.is_none()
            && (makes_objects || ["plan", "destroy", "refresh"].contains(&&*command))
        {
            states.refuse_moved_unread(instance, makes_objects)?;
        }
        let fed = fed(states, instance)?.into_iter().map(|(name, it)| (name, it.value)).collect();
        if instance.unit.is_some() {
            return Self::through_terragrunt(caller, states, instance, &engine, &fed, args);
        }
        let mut workdir = Workdir::in_root(tools, project, options, &engine, instance, &fed)?;
        // The calls of a batch wait for each other.
        if caller == Caller::User {
            workdir.lose_patience();
        }
        // A workspace that was selected in the root's own `.terraform` would steer later runs.
        if args.first().is_some_and(|command| command == "workspace" || command == "env") {
            workdir.use_private_data_dir();
        }
        // The user asks for a new lock file by running these two themselves.
        let writes_lock_file =
            matches!(args.first().map(String::as_str), Some("init" | "providers"));
        if writes_lock_file {
            workdir.will_keep_lock_file();
        }
        if is_init(args) {
            check_init(&project.environment(instance))?;
            workdir.take_turn()?;
        } else {
            workdir.init().map_err(|errors| Error::Engine {
                root: instance.id.clone(),
                errors: placed(instance, errors),
            })?;
        }
        let (mut command, _values) = workdir.hand_over(|values| {
            let (backend, variables) = (&instance.backend.init_args, &Vec::from_iter(values));
            Settings { engine: &engine, instance, options, backend, variables }.added_to(args)
        })?;
        if is_init(args) {
            // `init` refuses a workspace that does not exist yet.
            command.env.remove("TF_WORKSPACE");
        }
        if writes_lock_file {
            workdir.take_turn()?;
        }
        Ok(Self { command, workdir, writes_lock_file, _values, _wrapper: None })
    }

    /// Terragrunt runs `init` and supplies the unit's own values, as in any call of its own.
    fn through_terragrunt(
        caller: Caller,
        states: &States<'_>,
        instance: &Instance,
        engine: &Engine,
        fed: &BTreeMap<String, Json>,
        args: &[String],
    ) -> Result<Self, Error> {
        let States { tools, project, options, .. } = states;
        let command = command_of(args);
        if !ONLY_READING.split(',').any(|name| name == command) {
            project.refuse_trial()?;
        }
        if ["apply", "import", "plan", "refresh"].contains(&&*command) {
            let upstream = instance.unit.iter().flat_map(|unit| unit.upstream());
            for upstream in upstream.filter_map(|id| project.instances.get(id)) {
                states.read(upstream)?;
            }
            let refused = |errors| Error::Engine { root: instance.id.clone(), errors };
            units::admit(states, instance, &|_| false).map_err(refused)?;
        }
        let mut workdir = Workdir::of_unit(tools, project, options, engine, instance, fed)?;
        let (mut call, _values) = workdir.hand_over(|values| {
            let variables = &Vec::from_iter(values);
            Settings { engine, instance, options, backend: &[], variables }.added_to(args)
        })?;
        let mut wrapper = None;
        if caller == Caller::Batch && batch::changes_things(&command) {
            let scratch = tools.scratch(project)?;
            call.program = wrapper.insert(EngineWrapper::new(&scratch, &call)?).engine.clone();
        }
        let mut command = Workdir::through_terragrunt(project, instance, &call);
        if let Some(wrapper) = &wrapper {
            wrapper.surround(&mut command);
        }
        Ok(Self { command, workdir, writes_lock_file: false, _values, _wrapper: wrapper })
    }

    /// Puts back what was borrowed, once the call has ended.
    pub fn finish(mut self) -> Result<(), Error> {
        if self.writes_lock_file {
            self.workdir.keep_lock_file()?;
        }
        Ok(())
    }
}

fn engine(states: &States<'_>, instance: &Instance) -> Result<Engine, Error> {
    let States { tools, project, options, .. } = states;
    let found = tools.engine_of(project, instance).map_err(errors_of).and_then(|engine| {
        if instance.estate.is_some() {
            estates::admit(tools, project, options, instance).map_err(errors_of)?;
        }
        Ok(engine)
    });
    found.map_err(|errors| Error::Engine { root: instance.id.clone(), errors })
}

/// The stored outputs that feed an instance's variables, by variable.
fn fed(states: &States<'_>, instance: &Instance) -> Result<BTreeMap<String, Output>, Error> {
    let mut fed = BTreeMap::new();
    for (variable, (source, name)) in &instance.fed_inputs {
        let Some(upstream) = states.project.instances.get(source) else { continue };
        for outputs in crate::outputs(states, &[upstream]) {
            fed.extend(outputs?.remove(name).map(|output| (variable.clone(), output)));
        }
    }
    Ok(fed)
}

fn is_init(args: &[String]) -> bool {
    args.first().is_some_and(|command| command == "init")
}

/// What terrace adds to the user's command.
struct Settings<'a> {
    engine: &'a Engine,
    instance: &'a Instance,
    options: &'a Options,
    backend: &'a [String],
    variables: &'a [String],
}

impl Settings<'_> {
    /// The user's arguments, with those for the backend, the lock and the variables that their
    /// command takes.
    fn added_to(&self, args: &[String]) -> Vec<String> {
        let command = command_of(args);
        // Flags go after the command and its subcommand, and before any other argument.
        let (head, tail) =
            args.split_at(args.len().min(1 + usize::from(args.first() != Some(&command))));
        let mut full = head.to_vec();
        if is_init(args) && self.instance.unit.is_none() {
            full.extend(["-input=false", "-reconfigure"].map(String::from));
            full.extend_from_slice(self.backend);
        }
        if self.instance.estate.is_none() && LOCKING.split(',').any(|name| name == command) {
            full.extend(Locking::of_options(self.options).flags());
        }
        if takes_variables(self.engine, self.instance, &command) {
            full.extend_from_slice(self.variables);
        }
        full.extend_from_slice(tail);
        full
    }
}
