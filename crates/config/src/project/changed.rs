//! Which instances a set of changed files affects.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;
use std::path::Path;

use super::Project;
use super::select::Picked;
use crate::eval::{self, Call, Value};
use crate::module::is_configuration_file;
use crate::settings::SETTINGS_FILE;
use crate::syntax::Expr;
use crate::syntax::ast::{Element, Form};
use crate::{Instance, InstanceId, parallel, paths};

/// The changed files, arranged for looking up.
struct Changes<'a> {
    project: &'a Project,
    files: &'a BTreeSet<String>,
    /// For each directory of configuration, a file that is in it and in none below.
    by_owner: BTreeMap<&'a str, &'a str>,
}

impl Project {
    /// The instances that these changed files affect directly, and not through an ancestor.
    pub fn edited_by(&self, files: &BTreeSet<String>) -> BTreeSet<InstanceId> {
        self.touched_by(files).into_keys().collect()
    }

    pub(super) fn touched_by(&self, files: &BTreeSet<String>) -> Picked {
        let instances: Vec<_> = self.instances.values().collect();
        let labels =
            instances.iter().flat_map(|instance| &instance.tree.nodes).map(|node| &node.label);
        let skipped = self.skipped.iter().map(|skipped| &skipped.path);
        let owners: HashSet<_> =
            labels.chain(skipped).chain(self.others.keys()).map(String::as_str).collect();
        let mut by_owner = BTreeMap::new();
        for file in files {
            let Some(owner) = paths::upwards(file).skip(1).find(|dir| owners.contains(dir)) else {
                continue;
            };
            let below =
                file.strip_prefix(owner).and_then(|rest| rest.strip_prefix('/')).unwrap_or(file);
            if may_matter(below) {
                by_owner.entry(owner).or_insert(file.as_str());
            }
        }
        let changes = Changes { project: self, files, by_owner };
        let causes = parallel::map(&instances, |instance| changes.cause(instance));
        let pick = |(instance, cause): (&Instance, Option<&str>)| {
            Some((instance.id.clone(), format!("{} changed", cause?)))
        };
        instances.into_iter().zip(causes).filter_map(pick).collect()
    }
}

/// Whether a file inside a module's directory counts even though nothing is seen to read it.
/// Providers and scripts read files too, so only what plainly belongs elsewhere does not.
fn may_matter(below: &str) -> bool {
    let name = below.rsplit('/').next().unwrap_or(below);
    let is_automatic = crate::instance::is_automatic(name);
    let is_settings =
        [".tfvars", ".tfvars.json", ".tfbackend"].iter().any(|end| name.ends_with(end));
    match name == below {
        _ if is_settings => is_automatic && name == below,
        true if name.starts_with(".terraform") || name == ".opentofu-version" => true,
        false if is_configuration_file(name) => false,
        _ => !below.starts_with('.') && !name.ends_with(".md"),
    }
}

impl<'a> Changes<'a> {
    /// A changed file that affects the instance.
    fn cause(&self, instance: &Instance) -> Option<&'a str> {
        let local = || instance.tree.nodes.iter().enumerate().filter(|(_, node)| !node.remote);
        let known = instance.sources.keys().chain(&instance.watched).map(String::as_str);
        let mut known = known.chain([SETTINGS_FILE]).filter_map(|name| self.files.get(name));
        (known.next().map(String::as_str))
            .or_else(|| {
                local().find_map(|(_, node)| self.by_owner.get(node.label.as_str()).copied())
            })
            .or_else(|| local().find_map(|(node, _)| self.through_link(instance, node)))
            .or_else(|| {
                (0..instance.tree.nodes.len()).find_map(|node| self.named_in(instance, node))
            })
            // Templates read files of their own, which only evaluating them shows.
            .or_else(|| {
                let names =
                    instance.files_read().into_iter().map(|file| self.project.name_of(&file));
                names.filter_map(|name| self.files.get(&name)).map(String::as_str).next()
            })
    }

    /// The call's own path, which may be a link that now points elsewhere, or a directory that is gone.
    fn through_link(&self, instance: &Instance, node: usize) -> Option<&'a str> {
        let this = &instance.tree.nodes[node];
        let path =
            self.project.name_of(&instance.tree.module(this.parent?)?.dir.join(&this.source));
        let link =
            paths::upwards(&path).find_map(|above| self.files.get(above)).map(String::as_str);
        link.or_else(|| self.starting_with(&format!("{path}/")).filter(|_| this.module.is_none()))
    }

    /// A changed file that an expression of the module names.
    fn named_in(&self, instance: &Instance, node: usize) -> Option<&'a str> {
        let module = instance.tree.module(node)?;
        let attributes = module.merged.iter().flat_map(|block| {
            let is_source = |name: &str| block.kind == "module" && name == "source";
            block.all_attributes().into_iter().filter(move |attribute| !is_source(&attribute.name))
        });
        let exprs = attributes.chain(module.locals.values()).map(|attribute| &attribute.expr);
        let may_name = |expr: &&Expr| {
            ["file", "path.", "../", "var."].iter().any(|sign| expr.text().contains(sign))
        };
        exprs.filter(may_name).find_map(|expr| {
            let mut read = eval::calls(expr)
                .into_iter()
                .filter_map(|call| path_read(instance, node, expr, &call));
            read.find_map(|(path, whole)| self.at(instance, &path, whole))
                .or_else(|| self.named_by(instance, &instance.evaluate(node, expr)))
        })
    }

    /// Providers and programs take paths too, as in `source_dir = "${path.module}/../src"`.
    fn named_by(&self, instance: &Instance, value: &Value) -> Option<&'a str> {
        let Some(text) = value.as_str() else {
            let fields = value.entries().into_iter().flat_map(|fields| fields.values());
            let mut inner = fields.chain(value.elements().into_iter().flatten());
            return inner.find_map(|value| self.named_by(instance, value));
        };
        let leaves_root =
            |word: &&str| word.contains("../") && Path::new(word).file_name().is_some();
        let words = text.split([' ', '\n', '"', '\'']);
        std::iter::once(text)
            .chain(words)
            .filter(leaves_root)
            .find_map(|path| self.at(instance, path, true))
    }

    /// A changed file at or under a path of the instance, or one whose name it is the start of.
    fn at(&self, instance: &Instance, path: &str, whole: bool) -> Option<&'a str> {
        let (dir, start) = match path.rsplit_once('/') {
            _ if whole => (path, ""),
            Some(parts) => parts,
            None if path.is_empty() => return None,
            None => (".", path),
        };
        let spelt = instance.dir.join(Path::new(dir));
        [paths::real(&spelt), spelt].iter().find_map(|dir| {
            let dir = self.project.name_of(dir);
            let exact = self.files.get(&dir).map(String::as_str);
            exact.or_else(|| self.starting_with(&paths::join(&dir, start)))
        })
    }

    fn starting_with(&self, start: &str) -> Option<&'a str> {
        let next = self.files.range::<str, _>((Bound::Included(start), Bound::Unbounded)).next()?;
        next.starts_with(start).then_some(next)
    }
}

/// The path that a call reads, or its start, and whether that is all of it.
fn path_read(instance: &Instance, node: usize, expr: &Expr, call: &Call) -> Option<(String, bool)> {
    let argument = |at: usize| {
        let argument = Expr::parse(expr.source().get(call.args.get(at)?.clone())?, "path").ok()?;
        Some(known_start(instance, node, &argument))
    };
    match call.name.as_str() {
        "fileset" => match (argument(0)?, argument(1)?) {
            ((dir, true), (glob, _)) => {
                Some((format!("{dir}/{}", glob.split(['*', '?', '[', '{']).next()?), false))
            }
            (start, _) => Some(start),
        },
        name if name.starts_with("file") || name == "templatefile" => argument(0),
        _ => None,
    }
}

/// As much of the start of a string as is known, and whether that is all of it.
fn known_start(instance: &Instance, node: usize, expr: &Expr) -> (String, bool) {
    if let Some(text) = instance.evaluate(node, expr).as_str() {
        return (text.to_owned(), true);
    }
    let part = |element: &Element| match element {
        Element::Text(text) => Some(text.clone()),
        Element::Interpolation(inner) => {
            instance.evaluate(node, &expr.part(inner)).as_str().map(String::from)
        }
        Element::If(..) | Element::For(..) => None,
    };
    let Form::Template(elements) = &expr.ast().form else { return (String::new(), false) };
    (elements.iter().map_while(part).collect(), false)
}
