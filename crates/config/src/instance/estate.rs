//! Estates: roots that choudoufu runs without a state.

use std::collections::BTreeSet;
use std::path::Path;

use super::analyse::Subject;
use crate::eval::Value;
use crate::module::Module;
use crate::syntax::{Attribute, Block, Body, Expr};
use crate::tree::{Evaluator, Tree};
use crate::{Diagnostic, Dialect, paths};

const READ: &str = "terraform_estate_outputs";
const DEFAULT_RECORDS: &str = ".tofu-records";
const LONGEST_NAME: usize = 128;

/// What a root's `live` block or `estate.chdf.hcl` declares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estate {
    /// Its name, if that is written as a literal.
    pub name: Option<String>,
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
    let Body { attributes, blocks } = bodies.pop()?;
    let name = attributes.iter().find(|attribute| attribute.name == "estate");
    let name = name.and_then(|attribute| checked_name(attribute, &mut subject.problems));
    let store = blocks.iter().find(|block| block.kind == "record_store");
    let reads = reads(tree, evaluator);
    for read in &reads {
        if read.estate.is_none() {
            let summary = "cannot tell which estate this block reads";
            let detail =
                "write its name as a literal, or state the order with `after` in terrace.toml";
            subject.warnings.push(Diagnostic::new(summary, detail).at(&read.file, read.line));
        } else if read.estate == name {
            let problem = Diagnostic::new("an estate reads itself", "use the value directly");
            subject.problems.push(problem.at(&read.file, read.line));
        }
    }
    Some(Estate { name, record_store: record_store(subject, store), reads, published: None })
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

fn checked_name(attribute: &Attribute, problems: &mut Vec<Diagnostic>) -> Option<String> {
    let name = attribute.expr.as_str()?;
    let valid = name.len() <= LONGEST_NAME
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    if !valid {
        let detail = format!(
            "choudoufu takes up to {LONGEST_NAME} small letters, digits and dashes, starting with a letter"
        );
        let problem = Diagnostic::new(format!("{name:?} is not a valid estate name"), detail);
        problems.push(problem.at(attribute.file.path(), attribute.line));
    }
    valid.then(|| name.to_owned())
}

fn record_store(subject: &Subject, store: Option<&Block>) -> String {
    match store.filter(|store| store.label(0) != "local") {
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
