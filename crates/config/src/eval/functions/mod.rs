//! Function calls. A function that is not listed here gives an unknown value.

use hcl_edit::expr::{Expression, FuncCall};

use super::Value;
use super::evaluator::Evaluator;
use super::fault::{Outcome, error, unsure};
use super::references::function_name;

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &FuncCall) -> Outcome {
        let name = function_name(call);
        let written: Vec<_> = call.args.iter().collect();
        match (name.as_str(), written.as_slice()) {
            ("try", [_, ..]) if !call.args.expand_final() => {
                for candidate in written {
                    if let Some(value) = self.attempt(candidate)? {
                        return Ok(value);
                    }
                }
                error("no argument of `try` succeeds")
            }
            ("can", [only]) if !call.args.expand_final() => {
                Ok(self.attempt(only)?.is_some().into())
            }
            _ => unsure(format!("`{name}` is left to the engine")),
        }
    }

    /// The value if the engine certainly succeeds, and `None` if it certainly fails.
    fn attempt(&mut self, ast: &Expression) -> Outcome<Option<Value>> {
        let outer = self.doubt.take();
        let outcome = self.eval(ast);
        match (outcome, std::mem::replace(&mut self.doubt, outer)) {
            (Err(_), _) => Ok(None),
            (Ok(Value::Unknown(why)), _) | (Ok(_), Some(why)) => unsure(why),
            (Ok(value), None) => Ok(Some(value)),
        }
    }
}
