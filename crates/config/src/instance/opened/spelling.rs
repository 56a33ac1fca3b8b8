//! The text that an expression may give, with a mark for each part that only the engine knows.

use super::{At, MAX_STEPS, Search};
use crate::eval::Value;
use crate::syntax::ast::{Access, Element, Form, FunctionCall, Node, Selector};

/// Stands for any text. No path has this character.
pub(super) const UNKNOWN: char = '\0';

/// The most spellings of one template, and the longest chain of named values that is followed.
const MAX_SPELLINGS: usize = 256;
const MAX_CHAIN: usize = 16;

/// The functions whose result names what one of their arguments does.
const PASSING: [&str; 7] =
    ["abspath", "coalesce", "nonsensitive", "pathexpand", "sensitive", "tostring", "try"];

impl Search<'_> {
    /// Every text that the value may be or hold.
    pub(super) fn spell(&mut self, at: &At, ast: &Node) -> Vec<String> {
        self.spell_within(at, ast, MAX_CHAIN)
    }

    fn spell_within(&mut self, at: &At, ast: &Node, chain: usize) -> Vec<String> {
        let value = self.value(at, ast);
        if value.is_known() || self.steps > MAX_STEPS {
            return leaves(&value);
        }
        if matches!(&value, Value::Unknown(why) if self.evaluator.is_failure(why)) {
            return Vec::new();
        }
        let mut each = |parts: &[Node]| -> Vec<_> {
            parts.iter().map(|part| self.spell_within(at, part, chain)).collect()
        };
        match &ast.form {
            Form::Parenthesis(inner) => self.spell_within(at, inner, chain),
            Form::Conditional(parts) => {
                let branches = each(&parts[1..]);
                match self.value(at, &parts[0]).as_bool() {
                    Some(holds) => branches[usize::from(!holds)].clone(),
                    None => branches.concat(),
                }
            }
            Form::Template(elements) => concatenated(elements.iter().map(|it| match it {
                Element::Text(text) => vec![text.clone()],
                Element::Interpolation(inner) => self.spell_within(at, inner, chain),
                Element::If(..) | Element::For(..) => unknown(),
            })),
            Form::Call(FunctionCall { name, args, expands: false }) => match (&**name, &args[..]) {
                (name, _) if PASSING.contains(&name) => each(args).concat(),
                ("format", [text, values @ ..]) => formatted(text.as_str(), each(values)),
                ("join", [separator, list]) => match (separator.as_str(), list.as_tuple()) {
                    (Some(separator), Some(items)) => {
                        let between = vec![separator.to_owned()];
                        let parts = each(items).into_iter().flat_map(|it| [between.clone(), it]);
                        concatenated(parts.skip(1))
                    }
                    _ => unknown(),
                },
                _ => leaves(&value),
            },
            Form::Traversal(start, steps) => {
                let root = start.as_variable().unwrap_or_default();
                self.referenced(at, root, steps, chain).unwrap_or_else(|| leaves(&value))
            }
            _ => leaves(&value),
        }
    }

    /// The spellings of what a reference leads to, if it can be followed.
    fn referenced(
        &mut self,
        at: &At,
        root: &str,
        steps: &[Access],
        chain: usize,
    ) -> Option<Vec<String>> {
        let names: Vec<_> = steps.iter().map(attribute_name).collect();
        // The block that has this path as its own argument is searched too.
        let is_own_file = match (root, &names[..]) {
            (_, [.., Some("output_path")]) => !names.contains(&Some("outputs")),
            ("local_file" | "local_sensitive_file", [.., Some("filename")]) => true,
            ("data", [Some("local_file" | "local_sensitive_file"), .., Some("filename")]) => true,
            _ => false,
        };
        if is_own_file {
            return Some(Vec::new());
        }
        let (tree, chain) = (&self.instance.tree, chain.checked_sub(1)?);
        if at.bindings.iter().any(|(name, _)| name == root) {
            return None;
        }
        match (root, &names[..]) {
            ("local", [Some(name)]) => {
                let local = tree.module(at.node)?.locals.get(*name)?;
                let at = At { bindings: Vec::new(), ..at.clone() };
                Some(self.spell_within(&at, local.expr.ast(), chain))
            }
            ("var", [Some(name)]) => {
                let argument = tree.call(at.node)?.expr(name)?;
                Some(self.spell_within(at.caller?, argument.ast(), chain))
            }
            _ => None,
        }
    }
}

fn attribute_name(step: &Access) -> Option<&str> {
    match &step.selector {
        Selector::Attribute(name) => Some(name),
        _ => None,
    }
}

fn unknown() -> Vec<String> {
    vec![UNKNOWN.to_string()]
}

/// The text of each primitive value in a value.
pub(super) fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::Unknown(_) => unknown(),
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Bool(_) | Value::Number(_) => value.to_hcl().into_iter().collect(),
        Value::Tuple(items) | Value::List(items) | Value::Set(items) => {
            items.iter().flat_map(leaves).collect()
        }
        Value::Object(entries) | Value::Map(entries) => entries.values().flat_map(leaves).collect(),
    }
}

/// Each way to put one spelling of every part in a row.
pub(super) fn concatenated(parts: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut all = vec![String::new()];
    for mut part in parts {
        if part.is_empty() || all.len() * part.len() > MAX_SPELLINGS {
            part = unknown();
        }
        all = all
            .iter()
            .flat_map(|start| part.iter().map(move |end| format!("{start}{end}")))
            .collect();
    }
    all
}

/// The result of `format`, if its text has no verb but `%s`.
fn formatted(text: Option<&str>, values: Vec<Vec<String>>) -> Vec<String> {
    let pieces: Vec<_> = text.into_iter().flat_map(|text| text.split("%s")).collect();
    if pieces.len() != values.len() + 1 || pieces.iter().any(|piece| piece.contains('%')) {
        return unknown();
    }
    let mut values = values.into_iter();
    concatenated(
        pieces.into_iter().flat_map(|it| [Some(vec![it.to_owned()]), values.next()]).flatten(),
    )
}
