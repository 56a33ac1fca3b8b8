//! Which instances a set of changed files affects.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;
use std::path::Path;

use hcl_edit::Span;
use hcl_edit::template::Element;

use super::Project;
use super::select::Picked;
use crate::eval;
use crate::module::is_configuration_file;
use crate::settings::SETTINGS_FILE;
use crate::syntax::{Block, Expr};
use crate::{Instance, parallel, paths};

/// The changed files, arranged for looking up.
struct Changes<'a> {
    project: &'a Project,
    files: &'a BTreeSet<String>,
    /// For each directory of configuration, a file that is in it and in none below.
    by_owner: BTreeMap<&'a str, &'a str>,
}

impl Project {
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
    let is_automatic = name.starts_with("terraform.tfvars") || name.contains(".auto.tfvars");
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
        let attributes =
            module.merged.iter().flat_map(Block::all_attributes).chain(module.locals.values());
        attributes.map(|attribute| &attribute.expr).find_map(|expr| {
            let text = expr.text();
            if !text.contains("file") && !text.contains("path.") && !text.contains("../") {
                return None;
            }
            let reads = eval::calls(expr).into_iter().filter(|call| {
                let name = call.name.trim_start_matches("core::");
                name.starts_with("file") || name == "templatefile"
            });
            let mut arguments = reads.filter_map(|call| {
                let argument = |at: usize| {
                    Expr::parse(expr.source().get(call.args.get(at)?.clone())?, "path").ok()
                };
                let (mut path, whole) = known_start(instance, node, &argument(0)?);
                if whole && call.name.ends_with("fileset") {
                    let (pattern, _) = known_start(instance, node, &argument(1)?);
                    path = format!("{path}/{}", pattern.split(['*', '?', '[', '{']).next()?);
                    return Some((path, false));
                }
                Some((path, whole))
            });
            // A provider's argument, such as `source_dir = "${path.module}/../src"`.
            let plain = || {
                let value = instance.evaluate(node, expr);
                let items = value.elements().unwrap_or(std::slice::from_ref(&value));
                let mut texts = items
                    .iter()
                    .filter_map(|item| item.as_str())
                    .filter(|text| text.contains("../"));
                texts.find_map(|text| {
                    self.at(instance, text, true)
                        .filter(|_| !text.trim_end_matches('/').ends_with(".."))
                })
            };
            let is_source = module
                .blocks("module")
                .any(|call| call.expr("source").is_some_and(|it| it.span() == expr.span()));
            arguments
                .find_map(|(path, whole)| self.at(instance, &path, whole))
                .or_else(|| plain().filter(|_| !is_source))
        })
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

/// As much of the start of a string as is known, and whether that is all of it.
fn known_start(instance: &Instance, node: usize, expr: &Expr) -> (String, bool) {
    if let Some(text) = instance.evaluate(node, expr).as_str() {
        return (text.to_owned(), true);
    }
    let part = |element: &Element| match element {
        Element::Literal(text) => Some(text.value().clone()),
        Element::Interpolation(inner) => {
            let inner = Expr::parse(expr.source().get(inner.expr.span()?)?, "path").ok()?;
            instance.evaluate(node, &inner).as_str().map(String::from)
        }
        Element::Directive(_) => None,
    };
    let elements = expr.ast().as_string_template().into_iter().flat_map(|template| template.iter());
    (elements.map_while(part).collect(), false)
}
