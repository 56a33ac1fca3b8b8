//! Values that a saved plan cannot have as `terragrunt apply` would, where another unknown hides them.

use super::Prepared;
use crate::Diagnostic;
use crate::terragrunt::Unit;
use crate::terragrunt::config::unknown_because;
use crate::terragrunt::reading::NOT_AS_APPLIED;
use crate::terragrunt::value_sources::Destination;

impl Prepared {
    /// An unknown value has only one reason. So in a unit that is not read in full, every use of a
    /// value that differs between `plan` and `apply` counts.
    pub(super) fn hidden_differences(&self, unit: &Unit) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (destination, value_sources) in &self.config.sources_by_destination {
            let Destination::Input(name) = destination else { continue };
            let why =
                value_sources.values.iter().find_map(|it| unknown_because(it, NOT_AS_APPLIED));
            if let (Some(why), Some(input)) = (why, self.config.inputs.get(name))
                && unit.unknown_inputs.contains_key(name)
            {
                let detail = format!("{why}. Use a value that is the same for both");
                found.push(input.says(format!("the input `{name}` cannot be applied"), detail));
            }
        }
        let is_read_in_full = unit.unread.is_empty()
            && !self.noted.lacks_outputs
            && self.config.hooks.iter().all(|(_, hook)| hook.value.is_known());
        if is_read_in_full {
            return found;
        }
        for (label, (keys, block)) in &self.noted.differing {
            found.extend(self.noted.used_among(label, keys).iter().map(|key| {
                block.says(
                    format!("it may take the mock `{key}` of the dependency `{label}`"),
                    format!("that {NOT_AS_APPLIED}. Remove the mock, or allow it for both"),
                )
            }));
        }
        found
    }
}
