//! As much as can be told about how a path is spelled, even where its value is not known.

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::template::Element;
use serde_json::Value as Json;
use terrace_config::Instance;
use terrace_config::eval::references;
use terrace_config::syntax::Expr;

use crate::hcl;

/// How many expressions are followed before the rest counts as unknown.
const MAX_STEPS: usize = 64;

/// One of the values that an expression may have.
#[derive(Debug, PartialEq)]
pub(super) enum Spelling {
    /// Null, or anything else that is no string.
    Null,
    Whole(String),
    /// A string that starts like this.
    Start(String),
    Unknown,
}

/// Whether text is plainly a relative path.
pub(super) fn is_dotted(text: &str) -> bool {
    ["./", "../", ".terraform/"].iter().any(|start| text.starts_with(start))
}

impl Spelling {
    /// Every value that the expression, or an element of it, may have.
    pub(super) fn of(instance: &Instance, node: usize, expr: &Expr) -> Vec<Self> {
        let mut speller = Speller { instance, left: MAX_STEPS };
        speller.spell(node, expr)
    }

    /// The known text at its start.
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Whole(text) | Self::Start(text) => Some(text),
            Self::Null | Self::Unknown => None,
        }
    }

    /// Whether it names the same file, or none, from every working directory.
    pub(super) fn is_anchored(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Whole(text) if text.is_empty() => true,
            _ => {
                self.text().is_some_and(|text| text.starts_with(['/', '~']) || text.contains("://"))
            }
        }
    }

    fn followed_by_more(self) -> Self {
        match self {
            Self::Whole(text) | Self::Start(text) if !text.is_empty() => Self::Start(text),
            _ => Self::Unknown,
        }
    }
}

struct Speller<'a> {
    instance: &'a Instance,
    left: usize,
}

impl Speller<'_> {
    fn spell(&mut self, node: usize, expr: &Expr) -> Vec<Spelling> {
        if self.left == 0 {
            return vec![Spelling::Unknown];
        }
        self.left -= 1;
        let known =
            |value: &Json| value.as_str().map_or(Spelling::Null, |s| Spelling::Whole(s.into()));
        match self.instance.evaluate(node, expr).to_json() {
            Some(Json::Array(items)) => items.iter().map(known).collect(),
            Some(value) => vec![known(&value)],
            None => self.by_shape(node, expr).unwrap_or_else(|| vec![Spelling::Unknown]),
        }
    }

    fn by_shape(&mut self, node: usize, expr: &Expr) -> Option<Vec<Spelling>> {
        let mut ast = expr.ast();
        while let Expression::Parenthesis(inner) = ast {
            ast = inner.inner();
        }
        let choices: Vec<&Expression> = match ast {
            Expression::StringTemplate(template) => {
                return self.template(node, expr, &template.iter().collect::<Vec<_>>());
            }
            Expression::Conditional(choice) => {
                let condition = hcl::part(expr, choice.cond_expr.span()?)?;
                match self.instance.evaluate(node, &condition).to_json() {
                    Some(Json::Bool(true)) => vec![&choice.true_expr],
                    Some(Json::Bool(false)) => vec![&choice.false_expr],
                    _ => vec![&choice.true_expr, &choice.false_expr],
                }
            }
            Expression::Array(items) => items.iter().collect(),
            Expression::FuncCall(call) => match call.name.name.as_str() {
                "abspath" => return Some(vec![Spelling::Start("/".to_owned())]),
                "join" => {
                    let first = call.args.get(1)?.as_array()?.get(0)?;
                    let start = self.spell(node, &hcl::part(expr, first.span()?)?);
                    return Some(start.into_iter().map(Spelling::followed_by_more).collect());
                }
                "format" => {
                    let (start, _) = call.args.get(0)?.as_str()?.split_once('%')?;
                    let start = match call.args.get(1) {
                        Some(first) if start.is_empty() => {
                            self.spell(node, &hcl::part(expr, first.span()?)?)
                        }
                        _ => vec![Spelling::Whole(start.to_owned())],
                    };
                    return Some(start.into_iter().map(Spelling::followed_by_more).collect());
                }
                "try" | "coalesce" | "pathexpand" | "one" => call.args.iter().collect(),
                _ => return None,
            },
            Expression::Traversal(_) => return self.reference(node, expr, ast),
            _ => return None,
        };
        let mut found = Vec::new();
        for choice in choices {
            found.extend(self.spell(node, &hcl::part(expr, choice.span()?)?));
        }
        Some(found)
    }

    fn template(
        &mut self,
        node: usize,
        expr: &Expr,
        elements: &[&Element],
    ) -> Option<Vec<Spelling>> {
        let mut start = String::new();
        for element in elements {
            let spelled = match element {
                Element::Literal(text) => vec![Spelling::Whole(text.to_string())],
                Element::Interpolation(inner) => {
                    self.spell(node, &hcl::part(expr, inner.expr.span()?)?)
                }
                Element::Directive(_) => break,
            };
            match spelled.as_slice() {
                _ if elements.len() == 1 => return Some(spelled),
                [Spelling::Whole(text)] => start.push_str(text),
                _ if start.is_empty() => {
                    return Some(spelled.into_iter().map(Spelling::followed_by_more).collect());
                }
                _ => break,
            }
        }
        Some(vec![Spelling::Whole(start).followed_by_more()])
    }

    /// Follows a local, a module's variable, or an argument that a resource hands on as it is.
    fn reference(&mut self, node: usize, expr: &Expr, ast: &Expression) -> Option<Vec<Spelling>> {
        let start = ast.span()?.start;
        let reference = references(expr).into_iter().find(|r| r.root_span.start == start)?;
        let (module, name) = (self.instance.tree.module(node)?, reference.name(0)?);
        let last = reference.name(reference.steps.len() - 1)?;
        let (node, next) = match (reference.root.as_str(), reference.steps.len()) {
            ("local", 1) => (node, &module.locals.get(name)?.expr),
            ("var", 1) => {
                let (parent, call) = self.instance.tree.caller(node)?;
                (parent, call.expr(name)?)
            }
            ("data", 3..) => (node, module.block("data", &[name, reference.name(1)?])?.expr(last)?),
            (type_name, 2..) => (node, module.block("resource", &[type_name, name])?.expr(last)?),
            _ => return None,
        };
        Some(self.spell(node, next))
    }
}
