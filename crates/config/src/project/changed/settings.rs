//! Which instances an edit of `terrace.toml` affects.

use std::collections::BTreeMap;

use terrace_crossmodel::Declaration;

use crate::discover::{self, Discovery};
use crate::project::strays;
use crate::settings::{Recipe, Settings};
use crate::terragrunt::find::Context;
use crate::{Address, Instance, Project, paths};

impl Project {
    /// The instances whose settings differ from those in the `earlier` text, or that were no
    /// instances under it. That is all of them if the text is not known or not valid.
    pub(super) fn with_other_settings(&self, earlier: Option<&str>) -> Vec<&Instance> {
        let compared = || {
            let (then, now) =
                (Settings::parse(earlier?.as_bytes()).ok()?, Settings::load(&self.top).ok()?);
            let (top, options, loader) = (&self.top, &self.options, &self.loader);
            let had_units = then.terragrunt == Some(true) || self.tries_units;
            let units = if had_units { Context::of(top, options, loader) } else { None };
            let found =
                discover::discover(top, &options.cwd, &then, loader, units.as_ref()).ok()?;
            let differs = |instance: &&Instance| {
                is_new_root(instance, &found, &then, &now)
                    || settings_of(self, instance, &then) != settings_of(self, instance, &now)
            };
            Some(self.instances.values().filter(differs).collect())
        };
        compared().unwrap_or_else(|| self.instances.values().collect())
    }
}

fn is_new_root(instance: &Instance, found: &Discovery, then: &Settings, now: &Settings) -> bool {
    match found.roots.get(&instance.path) {
        None => true,
        // Unless the settings insisted on it, it may have been skipped as a stray.
        Some(_) => {
            now.insists_on(&instance.path)
                && !then.insists_on(&instance.path)
                && strays::may_be_stray(instance)
        }
    }
}

/// All that `terrace.toml` says about an instance, without regard to where or how it says so.
#[derive(PartialEq)]
struct InstanceSettings<'a> {
    recipe: Recipe,
    /// The path that each name of a `[roots.NAME]` table stands for, if the instance uses it.
    aliases: BTreeMap<&'a str, &'a str>,
    offers: Option<Declaration>,
    /// Both ends of each move that names its root.
    moves: Vec<[&'a (String, Address); 2]>,
}

fn settings_of<'a>(
    project: &Project,
    instance: &Instance,
    settings: &'a Settings,
) -> Option<InstanceSettings<'a>> {
    let mut recipes = settings.recipes(&instance.path, instance.name.as_slice()).into_iter();
    let recipe =
        recipes.find(|recipe| recipe.name == instance.name)?.in_effect(instance.tree.root());
    let written = project.graph.names.get(&instance.id).into_iter().flatten();
    let used: Vec<_> = written.filter_map(|name| name.split('@').next()).collect();
    let tables = settings.roots.iter().map(|(path, root)| (root.name.as_str(), path.as_str()));
    let aliases = tables.filter(|(name, path)| name != path && used.contains(name)).collect();
    let alias = settings.roots.get(&instance.path).map(|root| root.name.as_str());
    let is_its_root = |(name, _): &&(String, Address)| {
        let path = paths::text(&paths::clean(name.as_ref()));
        let without_instance = path.rsplit_once('@').map(|(root, _)| root);
        let mut meanings = [path.as_str()].into_iter().chain(without_instance);
        meanings.any(|root| root == instance.path || Some(root) == alias)
    };
    let ends = settings.moves.iter().map(|entry| [&entry.from, &entry.to]);
    let moves = ends.filter(|ends| ends.iter().any(is_its_root)).collect();
    Some(InstanceSettings { aliases, moves, offers: offers_of(&instance.path, settings), recipe })
}

/// What the declaration of offers says about one root, if anything.
fn offers_of(path: &str, settings: &Settings) -> Option<Declaration> {
    let name = &settings.roots.get(path)?.name;
    let mut declaration = settings.offers.clone()?;
    declaration.roots.retain(|root, _| root.as_str() == name);
    declaration.offers.retain(|_, offer| offer.root.as_str() == name);
    (!declaration.roots.is_empty()).then_some(declaration)
}
