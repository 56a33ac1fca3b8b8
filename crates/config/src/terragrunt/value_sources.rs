//! What an expression is made from, so that an approval can bind a value that is not known yet.
//!
//! The text of Terragrunt's files is bound anyway. These are the other things that go into a value:
//! the environment, the answers of programs, files, feature flags, and what other files give.

use super::config::{Setting, through_json};
use super::file::Frame;
use super::reading::Reading;
use crate::eval::{self, Reference, Scope, Value};
use crate::syntax::ast::{Element, Form, Loop, Node};
use crate::syntax::{Block, Expr};

/// Functions that only look something up, so that calling one in vain does no harm.
const LOOKUPS: [&str; 6] = [
    "fileset",
    "get_env",
    "get_terraform_cli_args",
    "get_terraform_command",
    "read_tfvars_file",
    "sops_decrypt_file",
];

/// What goes into one input, generated file or block.
#[derive(Clone, Default)]
pub(super) struct ValueSources {
    pub(super) values: Vec<Value>,
    /// Whether it takes an unknown value from another file, so that all that was consumed counts.
    pub(super) may_be_any: bool,
}

/// What some [`ValueSources`] go into.
#[derive(Clone, PartialEq)]
pub(super) enum Destination {
    Input(String),
    AnyInput,
    /// A `generate` block, a hook or `extra_arguments`, by its name.
    Block(String),
}

pub(super) type SourcesByDestination = Vec<(Destination, ValueSources)>;

/// The sources of each input that an expression gives. Its value is `all`.
pub(super) fn of_inputs(frame: &Frame, expr: &Expr, all: &Value) -> SourcesByDestination {
    let of_part = |node: &Node| {
        let part = expr.part(node);
        let value = frame.probe(&part);
        (part, value)
    };
    let of_parts = |nodes: &[Node]| {
        let parts = nodes.iter().map(of_part);
        parts.flat_map(|(part, value)| of_inputs(frame, &part, &value)).collect()
    };
    let mut sources_by_destination = SourcesByDestination::new();
    match &expr.ast().form {
        _ if all.is_known() => {}
        Form::Parenthesis(inner) => return of_inputs(frame, &expr.part(inner), all),
        Form::Call(call) if call.name == "merge" && !call.expands => return of_parts(&call.args),
        Form::Object(pairs) => {
            for (key, node) in pairs {
                let name = key.as_word().or(key.as_str());
                if name.is_none() {
                    sources_by_destination
                        .push((Destination::AnyInput, of(frame, &expr.part(key))));
                }
                let destination =
                    name.map_or(Destination::AnyInput, |it| Destination::Input(it.to_owned()));
                let (part, value) = of_part(node);
                sources_by_destination.push((destination, of_value(frame, &part, &value)));
            }
            return sources_by_destination;
        }
        _ => {}
    }
    match all.entries() {
        Some(entries) => sources_by_destination.extend(
            entries
                .iter()
                .map(|(name, it)| (Destination::Input(name.clone()), of_value(frame, expr, it))),
        ),
        None => sources_by_destination.push((Destination::AnyInput, of_value(frame, expr, all))),
    }
    sources_by_destination
}

/// The sources of a block that is not known in full.
pub(super) fn of_block(
    frame: &Frame,
    name: &str,
    block: &Block,
    read: &Setting,
) -> SourcesByDestination {
    if read.value.is_known() {
        return SourcesByDestination::new();
    }
    let of_attribute = |expr| (Destination::Block(name.to_owned()), of(frame, expr));
    block.attributes.iter().map(|it| of_attribute(&it.expr)).collect()
}

fn of_value(frame: &Frame, expr: &Expr, value: &Value) -> ValueSources {
    if value.is_known() {
        return ValueSources { values: vec![value.clone()], may_be_any: false };
    }
    of(frame, expr)
}

/// All that an expression consumes or refers to, through the locals that are not known.
pub(super) fn of(frame: &Frame, expr: &Expr) -> ValueSources {
    let (mut found, mut open, mut seen) = (ValueSources::default(), vec![expr.clone()], Vec::new());
    while let Some(expr) = open.pop() {
        let start = frame.reading.noted.borrow().consumed.len();
        frame.probe(&expr);
        look_up(frame, &expr, expr.ast());
        run_ahead(frame, &expr, expr.ast(), &Loops::default());
        found.values.extend_from_slice(&frame.reading.noted.borrow().consumed[start..]);
        found.may_be_any |= eval::calls(&expr).iter().any(|it| it.name == "read_terragrunt_config");
        for reference in eval::references(&expr) {
            let is_output = reference.steps.iter().any(|step| step.name() == Some("outputs"));
            let value = value_of(frame, &reference);
            match (reference.root.as_str(), reference.name(0)) {
                _ if value.is_known() => found.values.push(value),
                _ if is_output || reference.root == "dependency" => {}
                ("local", Some(name)) if seen.iter().any(|it| it == name) => {}
                ("local", Some(name)) => {
                    seen.push(name.to_owned());
                    let local = frame.local_attributes().find(|it| it.name == name);
                    open.extend(local.map(|it| it.expr.clone()));
                }
                _ => found.may_be_any = true,
            }
        }
    }
    found
}

fn value_of(frame: &Frame, reference: &Reference) -> Value {
    let whole = frame.lookup(&reference.root, reference.name(0));
    let mut value = &whole;
    for name in reference.steps.iter().skip(1).map_while(|step| step.name()) {
        let Some(part) = value.get(name) else { break };
        value = part;
    }
    value.clone()
}

/// Consumes what an evaluation passes over, such as a template whose variables are unknown, or the
/// body of a loop over an output.
fn look_up(frame: &Frame, expr: &Expr, node: &Node) {
    if let Form::Call(call) = &node.form {
        let probe = |node: &Node| {
            let part = expr.part(node);
            let runs_a_command = eval::calls(&part).iter().any(|it| it.name == "run_cmd");
            (!runs_a_command).then(|| frame.probe(&part))
        };
        if LOOKUPS.contains(&call.name.as_str()) {
            if let (Some(listed), "fileset") = (probe(node), call.name.as_str()) {
                frame.reading.consume(listed);
            }
        } else if (call.name.starts_with("file") || call.name == "templatefile")
            && let Some(Value::String(path)) = call.args.first().and_then(probe)
        {
            frame.file_read(path.as_ref());
        }
    }
    node.children().into_iter().for_each(|child| look_up(frame, expr, child));
}

/// The loops around a part of an expression.
#[derive(Clone, Default)]
struct Loops {
    /// The names that they bind.
    names: Vec<String>,
    /// Whether one goes over a value that is not known, so that its body was not evaluated.
    is_put_off: bool,
}

impl Loops {
    fn with(&self, frame: &Frame, expr: &Expr, head: &Loop) -> Self {
        let mut inner = self.clone();
        inner.is_put_off |= !self.reach(expr, &head.collection)
            && !eval::calls(&expr.part(&head.collection)).iter().any(|it| it.name == "run_cmd")
            && !frame.probe(&expr.part(&head.collection)).is_known();
        inner.names.extend(head.key.iter().chain([&head.value]).cloned());
        inner
    }

    /// Whether a part has a value only within these loops.
    fn reach(&self, expr: &Expr, node: &Node) -> bool {
        eval::references(&expr.part(node)).iter().any(|it| self.names.contains(&it.root))
    }
}

/// Consumes what a `run_cmd` is made from where an evaluation passes it over: the scripts that it
/// names, and in a loop over an output its answer, if that is the same for every element.
fn run_ahead(frame: &Frame, expr: &Expr, node: &Node, loops: &Loops) {
    let mut inside = loops.clone();
    match &node.form {
        Form::For(each) => inside = loops.with(frame, expr, &each.head),
        Form::Template(elements) => {
            return elements.iter().for_each(|it| run_ahead_in_text(frame, expr, it, loops));
        }
        // Terragrunt may never come to a fallback.
        Form::Call(call) if call.name == "try" => {
            for argument in &call.args {
                run_ahead(frame, expr, argument, &inside);
                inside.is_put_off = false;
            }
            return;
        }
        Form::Call(call) if call.name == "run_cmd" => {
            for word in call.args.iter().filter(|word| !loops.reach(expr, word)) {
                let word = expr.part(word);
                if eval::calls(&word).iter().all(|it| it.name != "run_cmd")
                    && let Value::String(word) = frame.probe(&word)
                    && let Some(script) = frame.script_named(&word)
                {
                    frame.reading.consume_file(&script);
                }
            }
            if loops.is_put_off && !loops.reach(expr, node) {
                frame.probe(&expr.part(node));
            }
        }
        _ => {}
    }
    node.children().into_iter().for_each(|child| run_ahead(frame, expr, child, &inside));
}

fn run_ahead_in_text(frame: &Frame, expr: &Expr, element: &Element, loops: &Loops) {
    match element {
        Element::Text(_) => {}
        Element::Interpolation(node) => run_ahead(frame, expr, node, loops),
        Element::If(condition, then, otherwise) => {
            run_ahead(frame, expr, condition, loops);
            then.iter().chain(otherwise).for_each(|it| run_ahead_in_text(frame, expr, it, loops));
        }
        Element::For(head, body) => {
            run_ahead(frame, expr, &head.collection, loops);
            let inside = loops.with(frame, expr, head);
            body.iter().for_each(|it| run_ahead_in_text(frame, expr, it, &inside));
        }
    }
}

/// The known parts of a value as text, the same in every checkout and with any `credentials`.
pub(super) fn lasting_text(reading: &Reading, credentials: &[&str], value: &Value) -> String {
    fn parts(value: &Value, text: &mut Vec<String>) {
        match value {
            Value::String(string) => text.push(string.clone()),
            Value::Object(entries) => entries.iter().for_each(|(key, it)| {
                text.push(key.clone());
                parts(it, text);
            }),
            Value::Tuple(items) => items.iter().for_each(|it| parts(it, text)),
            other => text.push(other.to_hcl().unwrap_or_default()),
        }
    }
    let mut text = Vec::new();
    parts(&through_json(value), &mut text);
    let text = text.join("\0").replace(&crate::paths::text(reading.top), "");
    credentials.iter().fold(text, |text, credential| text.replace(credential, "\0"))
}
