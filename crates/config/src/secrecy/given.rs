//! Finds the plain values that a configuration goes on to treat as secrets.

use std::collections::HashSet;

use super::expressions::name_of;
use super::module_prefix;
use crate::Tree;
use crate::syntax::Block;
use crate::syntax::ast::{Form, Node};

/// A root's variable, or part of a data source's result, that becomes a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GivenSecret {
    /// `var.NAME`, or the address of the data source without keys.
    pub address: String,
    /// The attributes that are selected of it.
    pub path: Vec<String>,
    /// Whether it is the secret itself, and not one of the things that the secret is made from.
    pub is_whole: bool,
}

/// An expression in the module at a node, and whether it is a secret as a whole.
type Pending<'a> = (usize, &'a Node, bool);

pub(super) fn find(tree: &Tree, is_credential: &dyn Fn(&str) -> bool) -> Vec<GivenSecret> {
    let mut pending = made_secret(tree, is_credential);
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some((node, expression, is_whole)) = pending.pop() {
        if !seen.insert((node, std::ptr::from_ref(expression), is_whole)) {
            continue;
        }
        let Form::Traversal(start, steps) = &expression.form else {
            pending.extend(expression.children().into_iter().map(|child| (node, child, false)));
            continue;
        };
        let names: Vec<_> = steps.iter().filter_map(name_of).collect();
        let is_whole = is_whole && names.len() == steps.len();
        let mut give = |address: String, path: &[&str]| {
            let path = path.iter().map(|name| (*name).to_owned()).collect();
            found.push(GivenSecret { address, path, is_whole });
        };
        let (node, next, rest) = match (start.as_variable(), &names[..], tree.caller(node)) {
            (Some("var"), [name, path @ ..], None) => {
                give(format!("var.{name}"), path);
                continue;
            }
            (Some("data"), [ty, name, path @ ..], _) => {
                give(
                    format!("{}data.{ty}.{name}", module_prefix(&tree.nodes[node].call_path)),
                    path,
                );
                continue;
            }
            (Some("var"), [name, rest @ ..], Some((parent, call))) => {
                (parent, call.expr(name), rest)
            }
            (Some("local"), [name, rest @ ..], _) => {
                let local = tree.module(node).and_then(|module| module.locals.get(*name));
                (node, local.map(|local| &local.expr), rest)
            }
            (Some("module"), [call, name, rest @ ..], _) => {
                let Some(child) = tree.child(node, call) else { continue };
                let output = tree.module(child).and_then(|module| module.block("output", &[name]));
                (child, output.and_then(|output| output.expr("value")), rest)
            }
            _ => {
                pending.push((node, start, false));
                continue;
            }
        };
        pending.extend(next.map(|expr| (node, expr.ast(), is_whole && rest.is_empty())));
    }
    found
}

/// The expressions whose values the configuration marks, or uses as credentials.
fn made_secret<'a>(tree: &'a Tree, is_credential: &dyn Fn(&str) -> bool) -> Vec<Pending<'a>> {
    let mut found = Vec::new();
    for (node, module) in tree.modules() {
        let is_marked = |block: &&Block| block.flag("sensitive") || block.flag("ephemeral");
        if let Some((parent, call)) = tree.caller(node) {
            let variables = module.blocks("variable").filter(is_marked);
            let arguments = variables.filter_map(|variable| call.expr(variable.label(0)));
            found.extend(arguments.map(|expr| (parent, expr.ast(), true)));
        }
        let settings = module.blocks("provider").flat_map(Block::all_attributes);
        let credentials = settings.filter(|setting| is_credential(&setting.name));
        found.extend(credentials.map(|setting| (node, setting.expr.ast(), true)));

        let all =
            module.merged.iter().flat_map(Block::all_attributes).chain(module.locals.values());
        let marking = all.filter(|attribute| attribute.expr.text().contains("sensitive"));
        let mut inside: Vec<_> = marking.map(|attribute| attribute.expr.ast()).collect();
        while let Some(expression) = inside.pop() {
            match &expression.form {
                Form::Call(call) if call.name == "sensitive" => {
                    found.extend(call.args.iter().map(|arg| (node, arg, true)));
                }
                _ => inside.extend(expression.children()),
            }
        }
    }
    found
}
