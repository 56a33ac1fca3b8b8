//! The walk over an expression: literals, constructors, `for`, and the budget of work.

use std::collections::BTreeMap;
use std::sync::Arc;

use hcl_edit::expr::{Expression, ForExpr, Object, ObjectKey};
use hcl_edit::{Decorated, Ident, Span};

use super::fault::{Fault, Outcome, error, mismatch, unsure};
use super::value::normalised;
use super::{Scope, Value};
use crate::syntax::Expr;

/// The weight of all the values that one evaluation may make or copy.
const BUDGET: usize = 128 << 20;
const MAX_DEPTH: usize = 256;

pub(super) struct Evaluator<'a> {
    pub(super) scope: &'a dyn Scope,
    /// The text that spans index.
    pub(super) source: &'a str,
    /// Whether quoted templates stand for the strings of a JSON file.
    pub(super) json: bool,
    /// Whether this is inside `templatefile`, where the scope's names are out of reach.
    pub(super) in_template_file: bool,
    /// Loop and template variables, innermost last.
    pub(super) bindings: Vec<(String, Value)>,
    /// Why the engine may have failed on the way to the current value. Only `try` and `can` care:
    /// anywhere else such a failure stops the engine, and the value is never used.
    pub(super) doubt: Option<Arc<str>>,
    pub(super) spent: usize,
    pub(super) depth: usize,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(owner: &'a Expr, scope: &'a dyn Scope) -> Self {
        Self {
            scope,
            source: owner.source(),
            json: owner.file().is_json(),
            in_template_file: false,
            bindings: Vec::new(),
            doubt: None,
            spent: 0,
            depth: 0,
        }
    }

    /// Fails only where the engine certainly does.
    pub(super) fn eval(&mut self, ast: &Expression) -> Outcome {
        self.depth += 1;
        let outcome = self.spend(1).and_then(|()| self.dispatch(ast));
        self.depth -= 1;
        match outcome.and_then(|value| self.charge(&value).map(|()| value)) {
            Ok(Value::Unknown(why)) | Err(Fault::Unsure(why)) => {
                self.doubt.get_or_insert_with(|| why.clone());
                Ok(Value::Unknown(why))
            }
            other => other,
        }
    }

    pub(super) fn spend(&mut self, weight: usize) -> Outcome<()> {
        self.spent = self.spent.saturating_add(weight);
        if self.spent > BUDGET || self.depth > MAX_DEPTH {
            return unsure("the expression takes too much work to evaluate");
        }
        Ok(())
    }

    pub(super) fn charge(&mut self, value: &Value) -> Outcome<()> {
        let weight = value.weight().inspect_err(|_| self.spent += BUDGET / 8)?;
        self.spend(weight)
    }

    pub(super) fn may_fail(&mut self, why: &str) {
        self.doubt.get_or_insert_with(|| why.into());
    }

    pub(super) fn written(&self, node: &impl Span) -> Outcome<&'a str> {
        let text = node.span().and_then(|span| self.source.get(span));
        text.map_or_else(|| unsure("the expression is not part of its file"), Ok)
    }

    fn dispatch(&mut self, ast: &Expression) -> Outcome {
        match ast {
            Expression::Null(_) => Ok(Value::Null),
            Expression::Bool(flag) => Ok(Value::Bool(*flag.value())),
            // The parser's own number is a double.
            Expression::Number(number) => {
                let written = number.as_repr().map(|repr| repr.replace([' ', '\t'], ""));
                Ok(Value::from_digits(&written.unwrap_or_else(|| number.value().to_string())))
            }
            Expression::String(text) => self.plain_string(text),
            Expression::Array(items) => self.eval_all(items.iter()).map(Value::Tuple),
            Expression::Object(object) => self.object(object),
            Expression::StringTemplate(template) => self.quoted(template),
            Expression::HeredocTemplate(heredoc) => self.heredoc(heredoc),
            Expression::Parenthesis(inner) => self.eval(inner.inner()),
            Expression::Variable(name) => self.variable(name.as_str(), &[]),
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::Conditional(conditional) => self.conditional(conditional),
            Expression::FuncCall(call) => self.call(call),
            Expression::UnaryOp(operation) => self.unary(operation),
            Expression::BinaryOp(operation) => self.binary(operation),
            Expression::ForExpr(for_expr) => self.for_expr(for_expr),
        }
    }

    pub(super) fn eval_all<'e>(
        &mut self,
        items: impl Iterator<Item = &'e Expression>,
    ) -> Outcome<Vec<Value>> {
        items.map(|item| self.eval(item)).collect()
    }

    fn object(&mut self, object: &Object) -> Outcome {
        let mut entries = BTreeMap::new();
        for (key, value) in object.iter() {
            let key = match key {
                ObjectKey::Ident(name) => normalised(name.as_str().to_owned()),
                ObjectKey::Expression(Expression::Null(_)) => "null".to_owned(),
                ObjectKey::Expression(Expression::Traversal(_)) => {
                    return unsure("a reference that is an object key needs parentheses");
                }
                ObjectKey::Expression(key) => self.eval(key)?.text()?.to_owned(),
            };
            entries.insert(key, self.eval(value.expr())?);
        }
        Ok(Value::Object(entries))
    }

    /// Runs `body` once for each element, with the loop variables bound.
    pub(super) fn each(
        &mut self,
        (key_name, value_name): (Option<&Decorated<Ident>>, &Decorated<Ident>),
        collection: &Expression,
        body: &mut dyn FnMut(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let pairs: Vec<(Value, Value)> = match self.eval(collection)? {
            Value::Tuple(items) | Value::List(items) => {
                (0..).map(Value::from_count).zip(items).collect()
            }
            Value::Set(items) => items.into_iter().map(|item| (item.clone(), item)).collect(),
            Value::Object(entries) | Value::Map(entries) => {
                entries.into_iter().map(|(key, value)| (Value::String(key), value)).collect()
            }
            other => return mismatch("a collection", &other),
        };
        let outer = self.bindings.len();
        for (key, value) in pairs {
            self.bindings.extend(key_name.map(|name| (name.as_str().to_owned(), key)));
            self.bindings.push((value_name.as_str().to_owned(), value));
            let outcome = self.spend(self.bindings.len()).and_then(|()| body(self));
            self.bindings.truncate(outer);
            outcome?;
        }
        Ok(())
    }

    fn for_expr(&mut self, expr: &ForExpr) -> Outcome {
        let (mut items, mut entries) = (Vec::new(), BTreeMap::new());
        let names = (expr.intro.key_var.as_ref(), &expr.intro.value_var);
        self.each(names, &expr.intro.collection_expr, &mut |this| {
            if let Some(cond) = &expr.cond
                && !this.eval(&cond.expr)?.flag()?
            {
                return Ok(());
            }
            let value = this.eval(&expr.value_expr)?;
            let Some(key) = &expr.key_expr else {
                items.push(value);
                return Ok(());
            };
            let key = this.eval(key)?.text()?.to_owned();
            if expr.grouping {
                if let Value::Tuple(group) = entries.entry(key).or_insert(Value::Tuple(Vec::new()))
                {
                    group.push(value);
                }
            } else if entries.insert(key, value).is_some() {
                return error("two elements of a `for` expression have the same key");
            }
            Ok(())
        })?;
        Ok(if expr.key_expr.is_some() { Value::Object(entries) } else { Value::Tuple(items) })
    }
}
