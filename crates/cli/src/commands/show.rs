//! `show`, which needs nothing but the file.

use std::path::Path;

use anyhow::{anyhow, bail};
use terrace_report::{html, json, markdown, text};
use terrace_review::Review;

use crate::args::{Global, Show, ShowFormat};
use crate::{Exit, console, setup};

pub(super) fn run(global: &Global, args: &Show) -> anyhow::Result<Exit> {
    let review = read(global, &args.file)?;
    let find = |name: &String| {
        let name = name.strip_prefix("./").unwrap_or(name).trim_end_matches('/');
        let ids = || review.roots.iter().map(|root| &root.id).collect::<Vec<_>>();
        let root = review.roots.iter().find(|root| root.id.as_str() == name);
        root.ok_or_else(|| anyhow!("{name} is not in this plan, which has {}", text::few(&ids())))
    };
    match (args.format(), args.root.as_ref().map(find).transpose()?) {
        (ShowFormat::Text, None) => {
            console::out(&text::plan(&review));
            super::plan::print_diagnostics(&review);
            review.orphans.iter().for_each(console::warning);
        }
        (ShowFormat::Text, Some(root)) => console::out(&text::plan_root(root)),
        (ShowFormat::Markdown, root) => console::raw(&markdown::plan(&review, root)),
        (ShowFormat::Html, root) => console::raw(&html::plan(&review, root)),
        (ShowFormat::Json, None) => console::json(&json::plan(&review)),
        (ShowFormat::Json, Some(root)) => match &root.slice {
            Some(slice) => console::json(slice.json()),
            None => bail!("{} has the status {}, so it has no slice", root.id, root.status),
        },
    }
    Ok(Exit::Done)
}

pub(super) fn read(global: &Global, file: &Path) -> anyhow::Result<Review> {
    let path = setup::cwd(global)?.join(file);
    let read = || {
        if path.metadata()?.len() > Review::MAX_BYTES {
            bail!("it is larger than {} MiB", Review::MAX_BYTES >> 20);
        }
        Ok(Review::from_saved(&std::fs::read(&path)?)?)
    };
    read().map_err(|error| anyhow!("cannot use {}: {error}", file.display()))
}
