//! Where an instance's values come from, found by following references.

mod partial_path;
mod reach;
mod time;

pub use time::{TimedPlace, TimedValue};

use crate::Tree;
use crate::eval::Reference;
use crate::syntax::{Block, Expr};

/// An expression, with what its references are resolved against.
#[derive(Clone, Copy)]
struct Use<'a> {
    node: usize,
    /// The top-level block that it is in, which gives `each` and `count`. A local has none.
    block: Option<&'a Block>,
    expr: &'a Expr,
}

impl<'a> Use<'a> {
    /// The argument `name` of a top-level block.
    fn argument(node: usize, block: &'a Block, name: &str) -> Option<Self> {
        Some(Self { node, block: Some(block), expr: block.expr(name)? })
    }

    /// Every expression of `part`, which is a top-level block or lies inside one.
    fn all_of(node: usize, block: &'a Block, part: &'a Block) -> Vec<Self> {
        let attributes = part.all_attributes().into_iter();
        attributes.map(|it| Self { node, block: Some(block), expr: &it.expr }).collect()
    }

    /// Tells it from every other, at whatever call path.
    fn identity(self) -> (usize, *const Expr) {
        (self.node, self.expr)
    }
}

/// What a reference takes its value from.
enum Source<'a> {
    /// That of one expression, once this many steps of the reference are taken.
    Exactly(Use<'a>, usize),
    /// Something made from these.
    MadeFrom(Vec<Use<'a>>),
    /// A variable of the root, or any of them if the reference has no name.
    Variable(Option<String>),
    /// The `terraform_remote_state` block with this name.
    Read(&'a str),
}

fn source<'a>(tree: &'a Tree, at: Use<'a>, reference: &Reference) -> Source<'a> {
    let Use { node, block, .. } = at;
    let exactly = |found: Option<Use<'a>>, steps| match found {
        Some(found) => Source::Exactly(found, steps),
        None => Source::MadeFrom(Vec::new()),
    };
    let Some(module) = tree.module(node) else { return exactly(None, 0) };
    let name = reference.name(0);
    // The step after a block's name is its key, if it has instances.
    let after_key = |block: &Block, steps: usize| steps + usize::from(block.is_repeated());
    match (reference.root.as_str(), name) {
        ("var", _) => match (tree.caller(node), name) {
            (None, _) => Source::Variable(name.map(str::to_owned)),
            (Some((parent, call)), Some(name)) => exactly(Use::argument(parent, call, name), 1),
            (Some((parent, call)), None) => Source::MadeFrom(Use::all_of(parent, call, call)),
        },
        ("local", Some(name)) => {
            exactly(module.locals.get(name).map(|it| Use { node, block: None, expr: &it.expr }), 1)
        }
        ("each", _) => {
            let each = block.and_then(|block| Use::argument(node, block, "for_each"));
            Source::MadeFrom(Vec::from_iter(each))
        }
        ("module", Some(name)) => {
            let Some(call) = module.block("module", &[name]) else { return exactly(None, 0) };
            let child = tree.child(node, name).and_then(|it| Some((it, tree.module(it)?)));
            let Some((child, called)) = child else {
                return Source::MadeFrom(Use::all_of(node, call, call));
            };
            let (value, step) =
                (|output| Use::argument(child, output, "value"), after_key(call, 1));
            match reference.name(step).and_then(|name| called.block("output", &[name])) {
                Some(output) => exactly(value(output), step + 1),
                None => Source::MadeFrom(called.blocks("output").filter_map(value).collect()),
            }
        }
        (kind @ ("data" | "ephemeral"), Some(type_name)) => {
            let labels = [type_name, reference.name(1).unwrap_or_default()];
            match module.block(kind, &labels) {
                Some(read) if type_name == "terraform_remote_state" => Source::Read(read.label(1)),
                Some(block) => Source::MadeFrom(Use::all_of(node, block, block)),
                None => exactly(None, 0),
            }
        }
        (type_name, Some(name)) => {
            let Some(block) = module.block("resource", &[type_name, name]) else {
                return exactly(None, 0);
            };
            let step = after_key(block, 1);
            match reference.name(step) {
                Some(argument) => exactly(Use::argument(node, block, argument), step + 1),
                None => Source::MadeFrom(Use::all_of(node, block, block)),
            }
        }
        _ => exactly(None, 0),
    }
}
