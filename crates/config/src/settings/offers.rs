//! The tables of `terrace.toml` that are about offers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use terrace_crossmodel::{
    AppName, Declaration, DeclaredRoot, Networks, OfferName, OfferSpec, OfferUrl, ProjectName,
    Space, SpaceName,
};
use toml::Spanned;

use super::{SETTINGS_FILE, Settings, problem};
use crate::syntax::File;
use crate::{Diagnostic, Error, discover};

/// The offers of the project around `dir`, and its top, without looking at any root.
/// There are none unless the project has a name.
pub fn offers_around(dir: &Path) -> Result<(PathBuf, Option<Declaration>), Error> {
    let top = discover::top(dir);
    Ok((top.to_owned(), Settings::load(top).map_err(Error::Settings)?.offers))
}

/// The offers that this text of `terrace.toml` declares.
pub fn offers_in(text: &str) -> Result<Option<Declaration>, Error> {
    Ok(Settings::parse(text.as_bytes()).map_err(Error::Settings)?.offers)
}

/// The other keys of the file have been checked by now.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tables {
    project: ProjectTable,
    spaces: BTreeMap<SpaceName, Networks>,
    roots: BTreeMap<Spanned<String>, DeclaredRoot>,
    offers: BTreeMap<OfferName, OfferSpec>,
    saas: BTreeMap<AppName, Saas>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProjectTable {
    name: Option<ProjectName>,
    ingress_allow: Networks,
    egress_subnets: Networks,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Saas {
    /// The offer, as `owner/project.offer`.
    url: OfferUrl,
}

pub(super) fn parse(file: &File, settings: &Settings) -> Result<Option<Declaration>, Diagnostic> {
    let tables: Tables = toml::from_str(file.text()).map_err(|error| {
        let line = file.line_of(error.span().map_or(0, |span| span.start));
        problem(line, "the setting for offers is not valid", error.message())
    })?;
    let mut roots = BTreeMap::new();
    for (name, root) in
        tables.roots.into_iter().filter(|(_, root)| *root != DeclaredRoot::default())
    {
        let line = file.line_of(name.span().start);
        let own = settings.roots.values().find(|own| own.name == *name.get_ref());
        let mut set = own.iter().flat_map(|own| {
            own.table.vars.iter().map(|it| &it.0).chain(own.table.inputs.iter().map(|it| &it.0))
        });
        let bound = |variable: &&String| {
            root.related().any(|(_, it, _)| it.inputs.contains_key(variable.as_str()))
        };
        if let Some(variable) = set.find(bound) {
            let summary = format!("the variable `{variable}` has two sources");
            return Err(problem(
                line,
                summary,
                "a relation feeds it, so take it out of `vars` and `inputs`",
            ));
        }
        let name: AppName = name.get_ref().parse().map_err(|why| {
            problem(
                line,
                "a root with endpoints needs a plain name",
                format!("{why}; give its directory as `path`"),
            )
        })?;
        roots.insert(name, root);
    }
    let whole = |summary: String, hint| Diagnostic::new(summary, hint).in_file(SETTINGS_FILE);
    let Some(name) = tables.project.name else {
        if roots.is_empty() && tables.offers.is_empty() && tables.saas.is_empty() {
            return Ok(None);
        }
        return Err(whole(
            "a project with offers needs a name".into(),
            "add `name = \"owner/project\"` under [project]",
        ));
    };
    let mut declaration = Declaration {
        roots,
        offers: tables.offers,
        saas: tables.saas.into_iter().map(|(alias, saas)| (alias, saas.url)).collect(),
        ..Declaration::new(name)
    };
    let spaces = tables
        .spaces
        .into_iter()
        .map(|(name, networks)| (name, Space { networks, ..Space::default() }));
    declaration.config.spaces = spaces.collect();
    declaration.config.ingress_allow = tables.project.ingress_allow;
    declaration.config.egress_subnets = tables.project.egress_subnets;
    declaration.check().map_err(|why| whole(why.message, ""))?;
    Ok(Some(declaration))
}

impl Settings {
    /// The variables that relations feed in one instance of the root at `path`.
    pub(super) fn related_variables(&self, path: &str, instance: Option<&String>) -> Vec<String> {
        let declared = self
            .roots
            .get(path)
            .and_then(|root| self.offers.as_ref()?.roots.get(root.name.as_str()));
        let variables =
            declared.map(|root| root.fed_variables(instance.map_or("default", String::as_str)));
        variables.into_iter().flatten().map(ToString::to_string).collect()
    }
}
