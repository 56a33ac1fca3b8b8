//! The variables, environment and files that decide what an apply of an instance does.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::partial_path::PartialPath;
use super::{Source, Use, source};
use crate::eval::{self, Value};
use crate::syntax::ast::{Form, Node};
use crate::syntax::{Block, Expr};
use crate::tree::{Evaluator, Memo, Repetition};
use crate::{Instance, Tree, paths};

/// Parts of the names of the settings with which a provider or a provisioner signs in.
const LOGIN_WORDS: [&str; 7] = ["cert", "credential", "key", "pass", "pem", "secret", "token"];

impl Instance {
    /// The root's variables that can reach an object, a provisioner or an output, and not only the
    /// settings of a provider, a backend or a connection.
    pub fn variables_that_reach_objects(&self) -> BTreeSet<String> {
        let mut reached = Reached::from(&self.tree, decisive_uses(&self.tree));
        // An approval binds the place of each state that is read. If one is not known, it must bind
        // what that place is made from.
        let mut reads = self.reads.iter().flat_map(|read| &read.instances);
        if reads.any(|read| read.location.is_err() || read.unexpanded.is_some()) {
            reached.variables.extend(variables_that_place_reads(&self.tree));
        }
        let is_doubtful = self.tree.modules().any(|(_, module)| !module.diagnostics.is_empty());
        if reached.variables.contains(&None) || is_doubtful {
            let unknown = self.unit.iter().flat_map(|unit| unit.made_from.keys());
            return self.inputs.keys().chain(unknown).cloned().collect();
        }
        reached.variables.into_iter().flatten().collect()
    }

    /// The entries of [`Instance::env`] that neither `credentials` names nor a variable takes.
    pub fn env_without_credentials(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_left_out = |name: &str| {
            let variable = name.strip_prefix("TF_VAR_").unwrap_or_default();
            [name, variable].iter().any(|name| self.recipe.credentials.contains(*name))
                || self.inputs.contains_key(variable)
        };
        let entries = self.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        entries.filter(move |(name, _)| !is_left_out(name))
    }

    /// The values of the entries of [`Instance::env`] that `credentials` names.
    pub fn env_credentials(&self) -> impl Iterator<Item = &str> {
        self.recipe.credentials.iter().filter_map(|name| self.env.get(name)).map(String::as_str)
    }

    /// The SHA-256 of each file that its functions read, as it is now, and of what each `fileset`
    /// finds. The names are the same in every checkout.
    ///
    /// Left out are files that only sign in, which differ between machines, and files that a data
    /// source writes. If the path of a provisioner's file is known only in part, each that fits counts.
    pub fn files_that_functions_read(&self) -> BTreeMap<String, String> {
        if !self.mentions("file") {
            return BTreeMap::new();
        }
        let own = self.own_dir();
        let top = own.ancestors().nth(Path::new(&self.path).iter().filter(|it| *it != ".").count());
        let top = top.unwrap_or(own);
        let around = self.unit.as_ref().map_or(top, |unit| unit.copy_dir());
        let mut found = Reading::of(self, decisive_uses(&self.tree));
        for path in Reading::of(self, provisioner_uses(&self.tree)).unknown_paths {
            found.files.extend(path.files_that_fit(&self.dir, around));
        }
        let settings = Reading::of(self, setting_uses(&self.tree)).files.into_iter();
        found.files.extend(settings.filter(|it| it.starts_with(top) || it.starts_with(around)));

        let written = self.written_by_data_sources();
        for file in found.files.difference(&written).filter(|file| !file.is_dir()) {
            let origin = self.unit.as_ref().and_then(|unit| unit.origin_of(file));
            // A unit's file is compared where it can be edited, and not in the copy.
            let edited = origin.as_ref().map(|name| top.join(name)).filter(|it| it.is_file());
            let name = origin.unwrap_or_else(|| match (file.starts_with(top), file.file_name()) {
                (false, Some(name)) => format!("{} (outside the repository)", name.display()),
                _ => paths::name(top, file),
            });
            found.others.entry(name).or_default().insert(hash_of(edited.as_ref().unwrap_or(file)));
        }
        let joined =
            |hashes: BTreeSet<String>| hex::encode(Sha256::digest(String::from_iter(hashes)));
        found.others.into_iter().map(|(name, hashes)| (name, joined(hashes))).collect()
    }

    /// The paths that its functions open or look for, where those are known.
    pub fn paths_that_functions_read(&self) -> BTreeSet<PathBuf> {
        &Reading::of(self, decisive_uses(&self.tree)).files - &self.written_by_data_sources()
    }

    /// Whether the text of any of its configuration files has this in it.
    pub(super) fn mentions(&self, word: &str) -> bool {
        let mut files = self.tree.modules().flat_map(|(_, module)| &module.files);
        files.any(|file| file.text().contains(word))
    }

    fn written_by_data_sources(&self) -> BTreeSet<PathBuf> {
        let (memo, mut written) = (RefCell::default(), BTreeSet::new());
        let evaluator = Evaluator::new(&self.tree, &self.globals, &memo);
        for (node, module) in self.tree.modules() {
            for path in
                module.blocks("data").filter_map(|it| Use::argument(node, it, "output_path"))
            {
                for (frame, repetition) in instances(&self.tree, evaluator, path) {
                    let path = evaluator.in_frame(frame, &repetition, path.expr);
                    written.extend(path.as_str().map(|path| paths::clean(&self.dir.join(path))));
                }
            }
        }
        written
    }
}

/// The expressions that decide what is done to objects, and what is stored.
fn decisive_uses(tree: &Tree) -> Vec<Use<'_>> {
    fn without_connections<'a>(
        node: usize,
        top: &'a Block,
        part: &'a Block,
        uses: &mut Vec<Use<'a>>,
    ) {
        uses.extend(part.attributes.iter().map(|it| Use {
            node,
            block: Some(top),
            expr: &it.expr,
        }));
        for inner in part.blocks.iter().filter(|inner| inner.kind != "connection") {
            without_connections(node, top, inner, uses);
        }
    }
    let mut uses = Vec::new();
    for (node, module) in tree.modules() {
        for block in &module.merged {
            let is_loaded =
                || tree.child(node, block.label(0)).and_then(|it| tree.module(it)).is_some();
            match block.kind.as_str() {
                // These matter only through what refers to them.
                "provider" | "variable" | "check" | "ephemeral" => {}
                "data" if block.expr("output_path").is_none() => {}
                "output" if node != 0 => {}
                "module" if is_loaded() => {
                    uses.extend(
                        ["count", "for_each"]
                            .iter()
                            .filter_map(|it| Use::argument(node, block, it)),
                    );
                    uses.extend(block.blocks.iter().flat_map(|it| Use::all_of(node, block, it)));
                }
                _ => without_connections(node, block, block, &mut uses),
            }
        }
    }
    uses
}

/// The variables that say which states are read, and not only how to sign in to them.
fn variables_that_place_reads(tree: &Tree) -> BTreeSet<Option<String>> {
    let (mut variables, mut open) = (BTreeSet::new(), Vec::new());
    for (node, module) in tree.modules() {
        for block in module.blocks("data").filter(|it| it.label(0) == "terraform_remote_state") {
            for attribute in &block.attributes {
                let whole = Use { node, block: Some(block), expr: &attribute.expr };
                let (Form::Object(options), "config") = (&whole.expr.ast().form, &*attribute.name)
                else {
                    open.push(whole);
                    continue;
                };
                for (key, value) in options {
                    if key.as_word().or(key.as_str()).is_some_and(terrace_place::is_secret_option) {
                        continue;
                    }
                    follow(tree, whole, &whole.expr.part(value), &mut open, &mut variables);
                }
            }
        }
    }
    &variables | &Reached::from(tree, open).variables
}

/// The expressions that say what provisioners run. No plan shows their values.
fn provisioner_uses(tree: &Tree) -> Vec<Use<'_>> {
    let mut uses = Vec::new();
    for (node, module) in tree.modules() {
        for block in &module.merged {
            for provisioner in block.nested("provisioner") {
                let exprs = provisioner.attributes.iter().map(|it| &it.expr);
                uses.extend(exprs.map(|expr| Use { node, block: Some(block), expr }));
            }
        }
    }
    uses
}

/// The settings of providers and connections that say where to go, and not how to sign in.
fn setting_uses(tree: &Tree) -> Vec<Use<'_>> {
    let mut uses = Vec::new();
    for (node, module) in tree.modules() {
        for block in module.blocks("provider").chain(module.blocks("resource")) {
            let says_where = |name: &str| !LOGIN_WORDS.iter().any(|word| name.contains(word));
            let settings = block.all_attributes().into_iter().filter(|it| says_where(&it.name));
            uses.extend(settings.map(|it| Use { node, block: Some(block), expr: &it.expr }));
        }
    }
    uses
}

/// All that some expressions are made from.
struct Reached<'a> {
    uses: Vec<Use<'a>>,
    /// `None` stands for all of them.
    variables: BTreeSet<Option<String>>,
}

impl<'a> Reached<'a> {
    fn from(tree: &'a Tree, mut open: Vec<Use<'a>>) -> Self {
        let (mut reached, mut seen) =
            (Self { uses: Vec::new(), variables: BTreeSet::new() }, HashSet::new());
        while let Some(next) = open.pop() {
            if !seen.insert(next.identity()) {
                continue;
            }
            reached.uses.push(next);
            follow(tree, next, next.expr, &mut open, &mut reached.variables);
        }
        reached
    }
}

/// Adds what `part` of the expression `at` refers to: other expressions, and the root's variables.
fn follow<'a>(
    tree: &'a Tree,
    at: Use<'a>,
    part: &Expr,
    open: &mut Vec<Use<'a>>,
    variables: &mut BTreeSet<Option<String>>,
) {
    for reference in eval::references(part) {
        match source(tree, at, &reference) {
            Source::Exactly(found, _) => open.push(found),
            Source::MadeFrom(found) => open.extend(found),
            Source::Variable(name) => drop(variables.insert(name)),
            // Its other settings only find a state, whose place an approval binds.
            Source::Read(name) => {
                let labels = ["terraform_remote_state", name];
                let read = tree.module(at.node).and_then(|it| it.block("data", &labels));
                open.extend(read.and_then(|it| Use::argument(at.node, it, "defaults")));
            }
        }
    }
}

/// What the functions behind some expressions read.
#[derive(Default)]
struct Reading {
    files: BTreeSet<PathBuf>,
    unknown_paths: Vec<PartialPath>,
    /// By a name for people, the results of each `fileset`.
    others: BTreeMap<String, BTreeSet<String>>,
}

impl Reading {
    fn of(instance: &Instance, uses: Vec<Use<'_>>) -> Self {
        // A fresh memo makes the result independent of what has been evaluated before.
        let (tree, memo) = (&instance.tree, RefCell::<Memo>::default());
        let (evaluator, mut reading) =
            (Evaluator::new(tree, &instance.globals, &memo), Self::default());
        for at in Reached::from(tree, uses).uses {
            let mut calls = Vec::new();
            file_calls(at.expr.ast(), &mut calls);
            if calls.is_empty() {
                continue;
            }
            for (frame, repetition) in instances(tree, evaluator, at) {
                let value_of =
                    |part: &Node| evaluator.in_frame(frame, &repetition, &at.expr.part(part));
                // Only this finds the files that a loop or a template reads.
                value_of(at.expr.ast());
                for (call, name, path) in &calls {
                    if *name == "fileset" {
                        let file = tree.nodes[at.node].name_of(at.expr.file());
                        let found = value_of(call).to_json().map(|found| found.to_string());
                        let name = format!("list of the fileset at {file}:{}", at.expr.line());
                        reading.others.entry(name).or_default().extend(found);
                    } else if let Value::String(path) = value_of(path) {
                        reading.files.insert(instance.dir.join(path));
                    } else {
                        reading.unknown_paths.push(PartialPath::of(
                            path,
                            &value_of,
                            &tree.nodes[at.node],
                        ));
                    }
                }
            }
        }
        reading.files.append(&mut memo.borrow_mut().files);
        reading.files = reading.files.iter().map(|file| paths::clean(file)).collect();
        reading
    }
}

/// Each call that reads the disk, with its name and its first argument.
fn file_calls<'a>(node: &'a Node, found: &mut Vec<(&'a Node, &'a str, &'a Node)>) {
    if let Form::Call(call) = &node.form
        && (call.name.starts_with("file") || call.name == "templatefile")
        && let Some(path) = call.args.first()
    {
        found.push((node, &call.name, path));
    }
    node.children().into_iter().for_each(|child| file_calls(child, found));
}

/// Each instance of the block that an expression is in, in each instance of its module. One with
/// no key stands for those that are not known.
fn instances(tree: &Tree, evaluator: Evaluator<'_>, at: Use<'_>) -> Vec<(usize, Repetition)> {
    let expand = |frame: usize, block: Option<&Block>| {
        let known = block.and_then(|block| evaluator.expand(frame, block).ok());
        known.unwrap_or_else(|| vec![Repetition::default()]).into_iter().map(move |it| (frame, it))
    };
    let frames = match tree.caller(at.node) {
        Some((parent, call)) => {
            let callers = instances(tree, evaluator, Use { node: parent, block: Some(call), ..at });
            callers.into_iter().map(|(frame, it)| evaluator.enter(frame, at.node, it)).collect()
        }
        None => vec![0],
    };
    frames.into_iter().flat_map(|frame| expand(frame, at.block)).collect()
}

/// A file that is missing, or is no regular one, has an empty hash.
fn hash_of(path: &Path) -> String {
    let hash = || {
        let (mut file, mut hasher) = (std::fs::File::open(path).ok()?, Sha256::new());
        let mut buffer = vec![0; 1 << 16];
        loop {
            match file.read(&mut buffer).ok()? {
                0 => return Some(hex::encode(hasher.finalize())),
                length => hasher.update(&buffer[..length]),
            }
        }
    };
    if path.is_file() { hash().unwrap_or_default() } else { String::new() }
}
