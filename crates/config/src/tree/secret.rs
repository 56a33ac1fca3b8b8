//! Whether a value may be made from a secret.

use std::collections::{BTreeSet, HashSet};

use super::Tree;
use crate::eval;
use crate::syntax::{Block, Expr};

/// Follows references through locals, arguments and outputs, looking for a secret variable.
pub(crate) fn is_secret(
    tree: &Tree,
    credentials: &BTreeSet<String>,
    node: usize,
    expr: &Expr,
) -> bool {
    let marked = |block: &Block| block.flag("sensitive") || block.flag("ephemeral");
    let mut seen = HashSet::new();
    let mut pending = vec![(node, expr)];
    while let Some((node, expr)) = pending.pop() {
        let Some(module) = tree.module(node) else { continue };
        if eval::calls(expr).iter().any(|call| call.name == "sensitive") {
            return true;
        }
        for reference in eval::references(expr) {
            let Some(name) = reference.name(0) else { continue };
            if !seen.insert((node, reference.root.clone(), name.to_owned())) {
                continue;
            }
            match reference.root.as_str() {
                "ephemeral" => return true,
                "var" if module.block("variable", &[name]).is_some_and(marked) => return true,
                "var" => match tree.caller(node) {
                    // `each.value` in the argument comes from the call's `for_each`.
                    Some((parent, call)) => {
                        let sources =
                            [name, "for_each"].into_iter().filter_map(|name| call.expr(name));
                        pending.extend(sources.map(|expr| (parent, expr)));
                    }
                    None if credentials.contains(name) => return true,
                    None => {}
                },
                "local" => pending.extend(module.locals.get(name).map(|local| (node, &local.expr))),
                "module" => {
                    let Some(child) = tree.child(node, name) else { continue };
                    for output in tree.module(child).into_iter().flat_map(|it| it.blocks("output"))
                    {
                        if marked(output) {
                            return true;
                        }
                        pending.extend(output.expr("value").map(|expr| (child, expr)));
                    }
                }
                _ => {}
            }
        }
    }
    false
}
