//! `list` and `graph`, which read files and nothing else.

use anyhow::bail;
use terrace_report::{Listing, graph, json, text};
use terrace_run::Arrangement;

use crate::args::{Global, Graph, GraphFormat, List, Picks};
use crate::{Exit, console, setup};

pub(super) fn list(global: &Global, args: &List) -> anyhow::Result<Exit> {
    with_listing(global, &args.picks, &|listing| match (args.json, args.why) {
        (true, _) => console::json(&json::listing(listing)),
        (false, true) => console::out(&text::why(listing)),
        (false, false) => console::out(&text::listing(listing)),
    })
}

pub(super) fn graph(global: &Global, args: &Graph) -> anyhow::Result<Exit> {
    with_listing(global, &args.picks, &|listing| {
        console::raw(&match args.format {
            GraphFormat::Tree => graph::tree(listing),
            GraphFormat::Dot => graph::dot(listing),
            GraphFormat::Mermaid => graph::mermaid(listing),
        });
    })
}

fn with_listing(
    global: &Global,
    picks: &Picks,
    print: &dyn Fn(&Listing<'_>),
) -> anyhow::Result<Exit> {
    let project = setup::project(global)?;
    if project.instances.is_empty() && project.skipped.is_empty() {
        bail!("{}", project.why_empty());
    }
    let picked = project.select(&setup::selection(global, picks)?)?;
    let arrangement =
        Arrangement::new(&project, &picked.keys().cloned().collect(), &setup::options(global));
    let listing = Listing::new(&project, &arrangement, &picked);
    print(&listing);
    let mut warnings = listing.warnings();
    warnings.extend(project.instances.is_empty().then(|| project.why_empty().to_string()));
    console::err(&warnings.iter().map(text::warning).collect::<String>());
    Ok(Exit::Done)
}
