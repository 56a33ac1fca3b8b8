//! Works out each instance of a read, and where it points.

use std::path::Path;

use super::{Declared, InstanceKey, Read, ReadInstance, Target};
use crate::Diagnostic;
use crate::eval::Value;
use crate::location::{BackendSettings, fields};
use crate::options::Layers;
use crate::syntax::Block;
use crate::tree::{Evaluator, Repetition, Tree};

/// The most instances of one read, over all the modules around it.
const MAX_INSTANCES: usize = 10_000;

pub(crate) struct Resolver<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) evaluator: Evaluator<'a>,
    pub(crate) env: Layers<'a>,
    pub(crate) top: &'a Path,
    pub(crate) dir: &'a Path,
}

/// One instance of a module, or all of them where they are not known.
#[derive(Clone, Default)]
struct Site {
    frame: usize,
    keys: Vec<InstanceKey>,
    unexpanded: Option<String>,
}

impl Resolver<'_> {
    pub(crate) fn read(
        &self,
        node: usize,
        declared: &Declared,
        problems: &mut Vec<Diagnostic>,
    ) -> Read {
        let block = &declared.block;
        let file = self.tree.nodes[node].name_of(&block.file);
        problems.extend(block.nested("config").map(|old| {
            Diagnostic::new(
                "`config` is a block, which no engine has taken since Terraform 0.11",
                "write `config = {`",
            )
            .at(&file, old.line)
        }));
        let instances = self.repeated(&self.sites(node), block, "");
        Read {
            call_path: self.tree.nodes[node].call_path.clone(),
            name: block.label(1).to_owned(),
            file,
            line: block.line,
            referenced: declared.referenced,
            outputs_used: declared.outputs_used.clone(),
            instances: instances
                .into_iter()
                .map(|(site, each)| self.instance(site, each, block))
                .collect(),
        }
    }

    fn sites(&self, node: usize) -> Vec<Site> {
        let Some((parent, call)) = self.tree.caller(node) else {
            return vec![Site::default()];
        };
        let enter = |(mut site, repetition): (Site, Repetition)| {
            site.keys.push(repetition.key.clone());
            Site { frame: self.evaluator.enter(site.frame, node, repetition), ..site }
        };
        let owner = format!("module.{}: ", call.label(0));
        self.repeated(&self.sites(parent), call, &owner).into_iter().map(enter).collect()
    }

    /// The instances of a block at each site. Where they are not known, one entry stands for all.
    fn repeated(&self, sites: &[Site], block: &Block, owner: &str) -> Vec<(Site, Repetition)> {
        let mut all = Vec::new();
        for site in sites {
            let instances = match all.len() < MAX_INSTANCES {
                true => self.evaluator.expand(site.frame, block),
                false => Err(format!("it has more than {MAX_INSTANCES} instances")),
            };
            match instances {
                Ok(instances) => all.extend(instances.into_iter().map(|each| (site.clone(), each))),
                Err(why) => {
                    let unexpanded = site.unexpanded.clone().or(Some(format!("{owner}{why}")));
                    all.push((Site { unexpanded, ..site.clone() }, Repetition::default()));
                }
            }
        }
        all
    }

    fn instance(&self, site: Site, repetition: Repetition, block: &Block) -> ReadInstance {
        let value = |name: &str| {
            block
                .expr(name)
                .map_or(Value::Null, |expr| self.evaluator.in_frame(site.frame, &repetition, expr))
        };
        let text = |name: &str, value: Value| match value {
            Value::String(text) => Ok(text),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_hcl().unwrap_or_default()),
            Value::Unknown(why) => Err(format!("`{name}` is not known: {why}")),
            _ => Err(format!("`{name}` is not text")),
        };
        // The engines still take this old name.
        let kind = text("backend", value("backend")).map(|kind| kind.replace("_local", "local"));
        let workspace = match value("workspace") {
            Value::Null => Ok("default".to_owned()),
            // Other backends refuse an empty name, or take it as it is.
            Value::String(name) if name.is_empty() && kind.as_deref() == Ok("local") => {
                Ok("default".to_owned())
            }
            given => text("workspace", given),
        };
        // The old form still shows what the root depends on.
        let config = match block.nested("config").next() {
            Some(old) => Value::Object(fields(&old.attributes, &old.blocks, &|expr| {
                self.evaluator.in_frame(site.frame, &repetition, expr)
            })),
            None => value("config"),
        };
        let location =
            kind.as_ref().and_then(|kind| Ok((kind, workspace.as_ref()?))).map_err(String::clone);
        let location = location.and_then(|(kind, workspace)| {
            BackendSettings {
                kind,
                config: &config,
                workspace,
                env: self.env,
                top: self.top,
                dir: self.dir,
            }
            .locate()
        });
        // Settings that are all known and still name no state are refused by the backend.
        let is_known = config.is_known() && kind.is_ok() && workspace.is_ok();
        let mut reasons = location.as_ref().err().into_iter().chain(&site.unexpanded);
        let fails =
            (is_known && location.is_err()) || reasons.any(|it| self.evaluator.is_failure(it));
        ReadInstance {
            fails,
            module_keys: site.keys,
            key: repetition.key,
            kind: kind.ok(),
            config,
            workspace: workspace.ok(),
            target: location.clone().map_or_else(Target::Unknown, Target::Outside),
            location,
            unexpanded: site.unexpanded,
        }
    }
}
