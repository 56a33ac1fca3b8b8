//! `list` and `graph`, which read only files. Under `--changed` they also download modules, and
//! read the states of removed roots.

use anyhow::bail;
use terrace_report::{Listing, graph, json, matrix, text};
use terrace_run::FormerStates;

use crate::args::{Global, Graph, GraphFormat, List, RootArgs};
use crate::setup::OpenProject;
use crate::{Exit, console, setup};

pub(super) fn list(global: &Global, args: &List) -> anyhow::Result<Exit> {
    with_listing(global, &args.root_args, &|listing| match args.matrix {
        // One line, as `$GITHUB_OUTPUT` needs it.
        Some(jobs) => console::raw(&format!("{}\n", matrix(listing, jobs.get()))),
        None if args.json => console::json(&json::listing(listing)),
        None if args.why => console::prose(&text::why(listing)),
        None => console::prose(&text::listing(listing)),
    })
}

pub(super) fn graph(global: &Global, args: &Graph) -> anyhow::Result<Exit> {
    with_listing(global, &args.root_args, &|listing| {
        console::raw(&match args.format {
            GraphFormat::Tree => graph::tree(listing),
            GraphFormat::Dot => graph::dot(listing),
            GraphFormat::Mermaid => graph::mermaid(listing),
        });
    })
}

fn with_listing(
    global: &Global,
    root_args: &RootArgs,
    print: &dyn Fn(&Listing<'_>),
) -> anyhow::Result<Exit> {
    let (mut opened, mut loaded);
    let (project, tools) = if root_args.changed {
        opened = OpenProject::open_for(global, true)?;
        (&mut opened.project, Some(&opened.tools))
    } else {
        loaded = setup::project(global)?;
        if loaded.instances.is_empty() && loaded.skipped.is_empty() {
            bail!("{}", loaded.why_empty());
        }
        (&mut loaded, None)
    };
    let (selection, change) = setup::selection(project, global, root_args)?;
    if let Some(tools) = tools {
        tools.fetch_candidates(project, &selection)?;
    }
    let mut picked = project.select(&selection)?;
    let mut former_states = FormerStates::default();
    if let Some((tools, change)) = tools.zip(change) {
        former_states = tools.former_states(project, &change, &global.instance)?;
        if picked.is_empty() {
            console::err(&format!("No root has changed since {}.\n", text::clean(&change.base)));
        }
    }
    for (id, before) in &former_states.renamed {
        if let Some(why) = picked.get_mut(id) {
            *why = format!("renamed from {before}, with the same state");
        }
    }
    let (ids, options) = (picked.keys().cloned().collect(), setup::options(global));
    let arrangement = terrace_run::arrange(project, &ids, &options, options.stateless.as_deref());
    let listing = Listing::new(project, &arrangement, &picked).with_orphans(former_states.orphans);
    print(&listing);
    let mut warnings = listing.warnings();
    if project.instances.is_empty()
        || picked.is_empty() && !root_args.changed && !project.has_root_here()
    {
        warnings.push(project.why_empty());
    }
    warnings.iter().for_each(console::warning);
    Ok(Exit::Done)
}
