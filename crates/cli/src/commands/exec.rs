//! `exec`.

use std::process::Command;

use anyhow::{anyhow, bail};
use shell_words::{join, quote};
use terrace_config::Instance;
use terrace_run::{Caller, Interrupt, Run, StockCall, Tools};

use crate::args::{Exec, Global};
use crate::{Exit, console, setup, signals};

pub(super) fn run(global: &Global, args: &Exec) -> anyhow::Result<Exit> {
    let mut project = setup::project(global)?;
    let id = setup::one(&project, global, &args.root)?;
    let mut tools = Tools::new(&project.top, Interrupt::default(), Box::new(drop))?;
    crate::offers::feed_exec(global, &mut tools, &mut project, &id, &args.args)?;
    let options = setup::options(global);
    let run = Run::new(&tools, &project, &Default::default(), &options)?;
    let call =
        run.stock_call(&id, &args.args, if args.print { Caller::Person } else { Caller::Terrace })?;
    if args.print {
        console::raw(&script(&call, &project.instances[&id]));
        return Ok(Exit::Done);
    }
    let command = |args: &[String]| {
        let mut command = Command::new(&call.program);
        command.args(args).current_dir(&call.dir).env_clear().envs(&call.env);
        command
    };
    let cannot = |error| anyhow!("cannot run {}: {error}", call.program.display());
    if let Some(init) = &call.init {
        let output = command(init).arg("-no-color").output().map_err(cannot)?;
        if !output.status.success() {
            bail!(
                "{id}: the engine's init failed:\n{}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
        }
    }
    let mut child = command(&call.args)
        .envs(call.workspace.iter().map(|name| ("TF_WORKSPACE", name)))
        .spawn()
        .map_err(cannot)?;
    let forwarding = signals::forward(&child)?;
    let status = child.wait()?;
    forwarding.close();
    if let [command, verb, ..] = &args.args[..]
        && command == "workspace"
        && ["new", "select"].contains(&verb.as_str())
        && status.success()
    {
        console::warning(
            "the selection does not last; set `workspace` in terrace.toml, or TF_WORKSPACE",
        );
    }
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(Exit::Error, Exit::Engine))
}

/// The call as lines for a shell.
fn script(call: &StockCall, instance: &Instance) -> String {
    let assign = |(name, value): (&str, &String)| format!("{name}={} ", quote(value));
    let env: String = instance.env.iter().map(|(name, value)| assign((name, value))).collect();
    let workspace: String =
        call.workspace.iter().map(|name| assign(("TF_WORKSPACE", name))).collect();
    let program = quote(&instance.engine.program);
    let init: String =
        call.init.iter().map(|init| format!("{env}{program} {} &&\n", join(init))).collect();
    format!(
        "cd {} &&\n{init}{env}{workspace}{program} {}\n",
        quote(&call.dir.to_string_lossy()),
        join(&call.args)
    )
}
