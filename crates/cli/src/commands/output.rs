//! `output`.

use anyhow::bail;
use serde_json::Value;
use terrace_report::{json, text};
use terrace_run::States;

use crate::args::{Global, Output, RootArgs};
use crate::setup::{self, OpenProject};
use crate::{Exit, console, engine_flags};

pub(super) fn run(global: &Global, args: &Output) -> anyhow::Result<Exit> {
    let opened = OpenProject::open_for_id(global, args.root.as_deref())?;
    let project = &opened.project;
    let ids = match (&args.root, &args.name) {
        (Some(root), Some(_)) => vec![setup::one(project, global, root)?],
        (root, _) => {
            let root_args =
                RootArgs { roots: root.iter().cloned().collect(), ..RootArgs::default() };
            setup::picked(project, global, &root_args)?
        }
    };
    let own = [("json", args.json), ("raw", args.raw), ("show-sensitive", args.show_sensitive)];
    engine_flags::check(project, &ids, "output", &own)?;
    let options = setup::options(global);
    let states = States::new(&opened.tools, project, &options);
    let (mut roots, mut exit) = (Vec::new(), Exit::Done);
    let instances: Vec<_> = ids.iter().map(|id| &project.instances[id]).collect();
    for (instance, outputs) in instances.iter().zip(terrace_run::outputs(&states, &instances)) {
        match outputs {
            Ok(outputs) => roots.push((*instance, outputs)),
            Err(error) if instances.len() == 1 => return Err(error.into()),
            Err(error) => {
                console::error(error);
                exit = Exit::Error;
            }
        }
    }
    if let (Some(name), [(instance, outputs)]) = (&args.name, &mut roots[..]) {
        let Some(output) = outputs.get(name) else {
            let names: Vec<_> = outputs.keys().map(String::as_str).collect();
            let known = match instance.workspace.as_str() {
                _ if !names.is_empty() => names.join(", "),
                workspace if instance.workspace_is_fixed || workspace == "default" => {
                    "none; apply it first".to_owned()
                }
                workspace => format!(
                    "none in the workspace {workspace}, which TF_WORKSPACE or `workspace select` chose"
                ),
            };
            bail!("{} has no output {name}; it has {known}", instance.id);
        };
        match (&output.value, args.raw, args.json) {
            (_, _, true) => outputs.retain(|other, _| other == name),
            (Value::String(value), true, _) => console::raw(value),
            (Value::Array(_) | Value::Object(_), true, _) => {
                bail!("--raw prints only a string, number or boolean")
            }
            (value, true, _) => console::raw(&value.to_string()),
            (value, false, _) => console::json(value),
        }
    }
    let reveal = args.show_sensitive || args.name.is_some();
    if args.json {
        console::json(&json::outputs(&roots, reveal));
    } else if roots.iter().all(|(_, outputs)| outputs.is_empty()) {
        console::warning("there are no stored outputs; a root has them once it is applied");
    } else if args.name.is_none() {
        console::out(&text::outputs(&roots, reveal));
    }
    Ok(exit)
}
