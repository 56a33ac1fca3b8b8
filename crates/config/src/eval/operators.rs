//! Operators and conditionals.

use std::mem::discriminant;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, TraversalOperator, UnaryOp, UnaryOperator,
};

use super::evaluator::Evaluator;
use super::fault::{Fault, Outcome, unsure};
use super::unify::{Origin, unify};
use super::{Number, Value};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operation: &UnaryOp) -> Outcome {
        let operand = self.eval(&operation.expr)?;
        match operation.operator.value() {
            UnaryOperator::Not => Ok(Value::Bool(!operand.flag()?)),
            UnaryOperator::Neg => exact(operand.number()?.negated()),
        }
    }

    pub(super) fn binary(&mut self, operation: &BinaryOp) -> Outcome {
        use BinaryOperator as Op;
        let operator = *operation.operator.value();
        if matches!(operator, Op::And | Op::Or) {
            return self.logic(operation, operator == Op::Or);
        }
        let (left, right) = (self.eval(&operation.lhs_expr)?, self.eval(&operation.rhs_expr)?);
        if matches!(operator, Op::Eq | Op::NotEq) {
            return Ok(Value::Bool(equal(&left, &right)? == (operator == Op::Eq)));
        }
        let (a, b) = (left.number()?, right.number()?);
        match operator {
            Op::Less => Ok(Value::Bool(a < b)),
            Op::LessEq => Ok(Value::Bool(a <= b)),
            Op::Greater => Ok(Value::Bool(a > b)),
            Op::GreaterEq => Ok(Value::Bool(a >= b)),
            Op::Plus => exact(a.plus(&b)),
            Op::Minus => exact(a.minus(&b)),
            Op::Mul => exact(a.times(&b)),
            Op::Div => exact(a.over(&b)),
            _ => exact(a.modulo(&b)),
        }
    }

    /// Newer engines overlook an error beside a `decisive` operand, and older ones fail on it.
    fn logic(&mut self, operation: &BinaryOp, decisive: bool) -> Outcome {
        let [left, right] = [&operation.lhs_expr, &operation.rhs_expr].map(|side| self.eval(side));
        let flag = |side: Outcome| side?.flag();
        match (flag(left), flag(right)) {
            (Ok(a), Ok(b)) => Ok(Value::Bool(if decisive { a || b } else { a && b })),
            (Ok(known), Err(_)) | (Err(Fault::Unsure(_)), Ok(known)) if known == decisive => {
                self.may_fail("whether `&&` and `||` stop early depends on the engine's version");
                Ok(Value::Bool(decisive))
            }
            (Err(Fault::Error(why)), _) | (_, Err(Fault::Error(why))) => unsure(why),
            (Err(fault), _) | (_, Err(fault)) => Err(fault),
        }
    }

    pub(super) fn conditional(&mut self, conditional: &Conditional) -> Outcome {
        let (mut taken, mut other) = (&conditional.true_expr, &conditional.false_expr);
        if !self.eval(&conditional.cond_expr)?.flag()? {
            std::mem::swap(&mut taken, &mut other);
        }
        let mut result = self.eval(taken)?;
        let mut other = match (self.eval(other), other) {
            (_, Expression::Null(_)) => return Ok(result),
            (Err(_), other) if fails_without_type(other) => return Ok(result),
            (Ok(Value::Unknown(why)), other) => sample(other).unwrap_or(Value::Unknown(why)),
            (Err(fault), other) => sample(other).unwrap_or(fault.into_unknown()),
            (Ok(value), _) => value,
        };
        if !(result.is_primitive() && other.is_primitive()) {
            self.may_fail("the results of a conditional may have no type in common");
        }
        unify([&mut result, &mut other], Origin::Branches)?;
        Ok(result)
    }
}

/// Whether an error in this expression leaves no type for the other branch to agree with.
fn fails_without_type(ast: &Expression) -> bool {
    ast.as_traversal().is_some_and(|traversal| {
        traversal.expr.is_variable()
            && traversal.operators.iter().all(|step| match step.value() {
                TraversalOperator::Index(key) => key.is_number() || key.is_str(),
                TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_) => true,
                TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => false,
            })
    })
}

/// A value of the type that the expression has whatever its operands are.
fn sample(ast: &Expression) -> Option<Value> {
    use BinaryOperator::{Div, Minus, Mod, Mul, Plus};
    let numeric = match ast {
        Expression::Parenthesis(inner) => return sample(inner.inner()),
        Expression::StringTemplate(template) if template.len() > 1 => return Some("".into()),
        Expression::UnaryOp(operation) => *operation.operator.value() == UnaryOperator::Neg,
        Expression::BinaryOp(operation) => {
            matches!(operation.operator.value(), Plus | Minus | Mul | Div | Mod)
        }
        _ => return None,
    };
    Some(if numeric { Value::from(0) } else { Value::Bool(false) })
}

pub(super) fn exact(result: Option<Number>) -> Outcome {
    result.map_or_else(
        || unsure("the result depends on how the engine rounds"),
        |n| Ok(Value::Number(n)),
    )
}

/// The engine's `==`, which also compares types.
pub(super) fn equal(a: &Value, b: &Value) -> Outcome<bool> {
    if differ(a, b) {
        return Ok(false);
    }
    a.known()?;
    b.known()?;
    if a.is_null() || same_type(a, b) {
        return Ok(true);
    }
    unsure("the values are alike, and whether they are equal depends on their exact types")
}

/// Whether they differ, whatever their exact types and their unknown parts are.
fn differ(a: &Value, b: &Value) -> bool {
    let shapes_differ = match (a.entries().zip(b.entries()), a.elements().zip(b.elements())) {
        (Some((a, b)), _) => !a.keys().eq(b.keys()),
        (_, Some((a, b))) => a.len() != b.len(),
        _ => return !matches!(a, Value::Unknown(_)) && !matches!(b, Value::Unknown(_)) && a != b,
    };
    shapes_differ || a.children().zip(b.children()).any(|(a, b)| differ(a, b))
}

/// Whether two values with the same content certainly have one type.
fn same_type(a: &Value, b: &Value) -> bool {
    let hides_type = match a {
        Value::Null | Value::Map(_) => true,
        Value::List(items) | Value::Set(items) => items.is_empty(),
        _ => false,
    };
    !hides_type
        && discriminant(a) == discriminant(b)
        && a.children().zip(b.children()).all(|(a, b)| same_type(a, b))
}
