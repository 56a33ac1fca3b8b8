//! What an expression refers to and calls, with the places needed to rewrite it.

use std::ops::Range;

use hcl_edit::expr::{Expression, ForExpr, FuncCall, TraversalOperator};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Decorated, Ident, Span};

use super::{Constants, evaluate_ast};
use crate::syntax::Expr;

/// A use of a name that no `for` around it binds. Spans index [`Expr::source`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The first name, such as `var`.
    pub root: String,
    /// What follows the name.
    pub steps: Vec<Step>,
    /// Where the first name is.
    pub root_span: Range<usize>,
}

impl Reference {
    /// The attribute name or literal key of the step at a position.
    pub fn name(&self, position: usize) -> Option<&str> {
        self.steps.get(position)?.name()
    }
}

/// One step of a [`Reference`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What it selects.
    pub kind: StepKind,
    /// Where it is, with its dot or its brackets.
    pub span: Range<usize>,
}

impl Step {
    /// The attribute name or literal key that it selects.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            StepKind::Attr(name) | StepKind::Index(Some(name)) => Some(name),
            StepKind::Index(None) | StepKind::Splat => None,
        }
    }
}

/// What a [`Step`] selects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// `.name`.
    Attr(String),
    /// `[key]` or `.0`, with the key as text if it is a literal.
    Index(Option<String>),
    /// `[*]` or `.*`.
    Splat,
}

/// A function call. Spans index [`Expr::source`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The name with its namespace, such as `provider::aws::arn_parse`, but without `core::`.
    pub name: String,
    /// From the name to the closing parenthesis.
    pub span: Range<usize>,
    /// Where each argument is.
    pub args: Vec<Range<usize>>,
    /// Whether `...` follows the last argument.
    pub expands: bool,
}

/// Every reference in written order, those in templates and indexes included.
pub fn references(expr: &Expr) -> Vec<Reference> {
    let mut found = Finder::search(expr).references;
    found.sort_by_key(|reference| reference.root_span.start);
    found
}

/// Every call in written order: an outer call comes before those in its arguments.
pub fn calls(expr: &Expr) -> Vec<Call> {
    let mut found = Finder::search(expr).calls;
    found.sort_by_key(|call| call.span.start);
    found
}

pub(super) fn function_name(call: &FuncCall) -> String {
    let parts = call.name.namespace.iter().chain([&call.name.name]);
    let parts: Vec<_> = parts.map(|part| part.as_str()).collect();
    if let ["core", name] = parts[..] { name.to_owned() } else { parts.join("::") }
}

struct Finder<'a> {
    owner: &'a Expr,
    bound: Vec<String>,
    references: Vec<Reference>,
    calls: Vec<Call>,
}

impl<'a> Finder<'a> {
    fn search(owner: &'a Expr) -> Self {
        let mut finder =
            Self { owner, bound: Vec::new(), references: Vec::new(), calls: Vec::new() };
        finder.visit_expr(owner.ast());
        finder
    }

    fn record(&mut self, root: &Decorated<Ident>, steps: &[Decorated<TraversalOperator>]) {
        if self.bound.iter().any(|name| name == root.as_str()) {
            return;
        }
        let steps = steps.iter().map(|step| self.step(step)).collect();
        let root_span = root.span().unwrap_or_default();
        self.references.push(Reference { root: root.as_str().to_owned(), steps, root_span });
    }

    fn step(&self, step: &Decorated<TraversalOperator>) -> Step {
        let kind = match step.value() {
            TraversalOperator::GetAttr(name) => StepKind::Attr(name.as_str().to_owned()),
            TraversalOperator::LegacyIndex(at) => StepKind::Index(Some(at.value().to_string())),
            TraversalOperator::Index(key @ (Expression::String(_) | Expression::Number(_))) => {
                let key = evaluate_ast(key, self.owner, &Constants);
                StepKind::Index(key.text().ok().map(str::to_owned))
            }
            TraversalOperator::Index(_) => StepKind::Index(None),
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => StepKind::Splat,
        };
        Step { kind, span: step.span().unwrap_or_default() }
    }

    fn in_loop(
        &mut self,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        body: impl FnOnce(&mut Self),
    ) {
        let outer = self.bound.len();
        self.bound.extend(key.into_iter().chain([value]).map(|name| name.as_str().to_owned()));
        body(self);
        self.bound.truncate(outer);
    }
}

impl Visit for Finder<'_> {
    fn visit_expr(&mut self, node: &Expression) {
        match node {
            Expression::Variable(root) => self.record(root, &[]),
            Expression::Traversal(traversal) => {
                match &traversal.expr {
                    Expression::Variable(root) => self.record(root, &traversal.operators),
                    other => self.visit_expr(other),
                }
                traversal.operators.iter().for_each(|step| self.visit_traversal_operator(step));
            }
            _ => visit::visit_expr(self, node),
        }
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        self.calls.push(Call {
            name: function_name(call),
            span: call.span().unwrap_or_default(),
            args: call.args.iter().map(|arg| arg.span().unwrap_or_default()).collect(),
            expands: call.args.expand_final(),
        });
        visit::visit_func_call(self, call);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        self.visit_expr(&node.intro.collection_expr);
        self.in_loop(node.intro.key_var.as_ref(), &node.intro.value_var, |this| {
            let cond = node.cond.as_ref().map(|cond| &cond.expr);
            for part in node.key_expr.iter().chain([&node.value_expr]).chain(cond) {
                this.visit_expr(part);
            }
        });
    }

    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        self.visit_expr(&node.collection_expr);
        self.in_loop(node.key_var.as_ref(), &node.value_var, |this| {
            this.visit_template(&node.template);
        });
    }
}
