//! Estates: roots that choudoufu runs without a state.

use std::collections::BTreeSet;
use std::path::Path;

use super::analyse::Subject;
use super::{Backend, estate_name};
use crate::eval::Value;
use crate::module::Module;
use crate::syntax::{Attribute, Block, Body, Expr};
use crate::tree::{Evaluator, Tree};
use crate::{Diagnostic, Dialect, paths};

const READ: &str = "terraform_estate_outputs";
const DEFAULT_RECORDS: &str = ".tofu-records";

/// What a root's `live` block or `estate.chdf.hcl` declares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estate {
    /// Its name, if that is written as a literal.
    pub name: Option<String>,
    /// The name that its readers use: the declared one, or else the one that choudoufu derives or
    /// `terrace.toml` gives.
    pub known_as: Option<String>,
    /// Whether its `policy` says what becomes of objects that it does not declare.
    pub governs_undeclared: bool,
    /// Where its records are. Two estates that share a record store have the same text.
    pub record_store: String,
    /// Its `terraform_estate_outputs` blocks, those of its modules included.
    pub reads: Vec<EstateRead>,
    /// Where a backend block beside the declaration has its outputs published.
    pub published: Option<crate::Location>,
}

impl Estate {
    /// The file that declares an estate in place of a `live` block.
    pub const SIDECAR: &'static str = "estate.chdf.hcl";
}

/// One `terraform_estate_outputs` block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EstateRead {
    /// The estate that it reads, if that can be worked out.
    pub estate: Option<String>,
    /// Whether that name is written as a literal, the only form that choudoufu orders by.
    pub literal: bool,
    /// The outputs that it reads, if they can be worked out.
    pub names: Option<BTreeSet<String>>,
    /// The file that holds it, from the top.
    pub file: String,
    /// The line on which it starts.
    pub line: usize,
}

fn live_blocks(module: &Module) -> impl Iterator<Item = &Block> {
    let settings = module.written.iter().filter(|block| block.kind == "terraform");
    settings.flat_map(|block| block.nested("live"))
}

/// Whether a module's directory declares an estate, in either form.
pub(crate) fn is_declared(module: &Module) -> bool {
    live_blocks(module).next().is_some() || module.dir.join(Estate::SIDECAR).is_file()
}

/// The estate that the root declares, if it does.
pub(super) fn resolve(subject: &mut Subject, tree: &Tree, evaluator: Evaluator) -> Option<Estate> {
    let root = subject.loader.module(subject.dir, Dialect::Tofu);
    let sidecar = subject.dir.join(Estate::SIDECAR);
    let mut bodies: Vec<_> = live_blocks(&root.module)
        .map(|block| Body { attributes: block.attributes.clone(), blocks: block.blocks.clone() })
        .collect();
    if subject.loader.is_file(&sidecar) {
        if !bodies.is_empty() {
            let summary = format!("it has both a `live` block and {}", Estate::SIDECAR);
            subject.problems.push(Diagnostic::new(summary, "keep one of them").in_file(&sidecar));
        }
        match subject.loader.body(&sidecar) {
            Ok(body) => bodies.push((*body).clone()),
            Err(problem) => {
                subject.problems.push(problem);
                bodies.push(Body::default());
            }
        }
    }
    let Some(Body { attributes, blocks }) = bodies.pop() else {
        estate_name::refuse_setting(subject);
        return None;
    };
    let name = attributes.iter().find(|attribute| attribute.name == "estate");
    let name = name.and_then(|attribute| estate_name::declared(attribute, &mut subject.problems));
    let known_as = estate_name::settle(subject, tree, evaluator, name.as_deref());
    let policies = blocks.iter().filter(|block| block.kind == "policy");
    let governs_undeclared =
        policies.flat_map(|it| &it.attributes).any(|it| it.name.starts_with("undeclared_"));
    let store = blocks.iter().find(|block| block.kind == "record_store");
    let reads = reads(tree, evaluator);
    for read in &reads {
        if read.estate.is_none() {
            let summary = "cannot tell which estate this block reads";
            let detail =
                "write its name as a literal, or state the order with `after` in terrace.toml";
            subject.warnings.push(Diagnostic::new(summary, detail).at(&read.file, read.line));
        } else if read.estate == known_as {
            let problem = Diagnostic::new("an estate reads itself", "use the value directly");
            subject.problems.push(problem.at(&read.file, read.line));
        }
    }
    let record_store = record_store(subject, store);
    Some(Estate { name, known_as, governs_undeclared, record_store, reads, published: None })
}

/// Whether the backend's block says where the state is with no help from `-backend-config`.
/// choudoufu publishes outputs by that block alone.
pub(super) fn block_names_the_state(tree: &Tree, evaluator: Evaluator, backend: &Backend) -> bool {
    let written =
        |name: &str| evaluator.in_node(0, tree.root().backend.as_ref()?.expr(name)?).to_json();
    terrace_place::BackendType::naming_options()
        .all(|name| written(name).as_ref() == backend.config.get(name))
}

/// Refuses a root that composes estates by hand: a copy of it would lose their records.
pub(super) fn refuse_calls(subject: &mut Subject, tree: &Tree) {
    if let Some(label) = called(tree) {
        subject.problems.push(Diagnostic::new(
            format!("it calls the estate {label} as a module"),
            "terrace composes estates for choudoufu itself; run the estates, and not this directory",
        ));
    }
}

/// The directory of an estate that a root calls as a module.
pub(crate) fn called(tree: &Tree) -> Option<&str> {
    let mut modules = tree.nodes.iter().skip(1);
    Some(&modules.find(|node| node.module.as_deref().is_some_and(is_declared))?.label)
}

fn record_store(subject: &Subject, store: Option<&Block>) -> String {
    match store.filter(|store| store.label(0) != "local") {
        // Each estate has a namespace of its own, and its own list of those that it may read.
        Some(store) if store.label(0) == "kubernetes" => {
            format!("kubernetes of {}", subject.recipe.id())
        }
        Some(store) => {
            let setting = |it: &Attribute| format!("{}={}", it.name, it.expr.text());
            let settings: BTreeSet<_> = store.all_attributes().into_iter().map(setting).collect();
            format!("{} {}", store.label(0), Vec::from_iter(settings).join(" "))
        }
        None => {
            let path = store.and_then(|store| store.expr("path")?.as_str());
            let dir = subject.dir.join(Path::new(path.unwrap_or(DEFAULT_RECORDS)));
            format!("local {}", paths::name(subject.top, &dir.canonicalize().unwrap_or(dir)))
        }
    }
}

fn reads(tree: &Tree, evaluator: Evaluator) -> Vec<EstateRead> {
    let mut reads = Vec::new();
    for (at, module) in tree.modules() {
        for block in module.data_sources(READ) {
            let literal = block.expr("estate").is_some_and(|it| it.as_str().is_some());
            let file = tree.nodes[at].name_of(&block.file);
            let read = |value_of: &dyn Fn(&Expr) -> Value| {
                let value = |name| block.expr(name).map_or(Value::Null, value_of);
                let names = value("names").to_json().and_then(|it| serde_json::from_value(it).ok());
                let estate = value("estate").as_str().map(str::to_owned);
                EstateRead { estate, literal, names, file: file.clone(), line: block.line }
            };
            match (at == 0).then(|| evaluator.expand(0, block)) {
                Some(Ok(instances)) => reads.extend(
                    instances.iter().map(|each| read(&|expr| evaluator.in_frame(0, each, expr))),
                ),
                _ => reads.push(read(&|expr| evaluator.in_node(at, expr))),
            }
        }
    }
    reads
}
