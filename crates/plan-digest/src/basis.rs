use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Json;

/// All that a root's plan was made from, apart from its state.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// The instance.
    pub id: String,
    /// Where its state lives: the backend's location and the workspace.
    pub destination: String,
    /// The engine's name and version, such as `tofu 1.11.5`.
    pub engine: String,
    /// The kind of plan, such as `normal` or `destroy`.
    pub mode: String,
    /// The flags that affect the plan.
    pub flags: Vec<String>,
    /// A hash of each configuration file, those of called modules too, by its path from the top.
    pub sources: BTreeMap<String, String>,
    /// The variables' values, without credentials and with secrets concealed.
    pub inputs: BTreeMap<String, Json>,
    /// The version of each provider.
    pub providers: BTreeMap<String, String>,
}

impl Basis {
    /// How `later` differs, in phrases that hold no input's value. Empty if it is equal.
    ///
    /// ```
    /// let approved = terrace_plan_digest::Basis::default();
    /// let mut later = approved.clone();
    /// later.inputs.insert("size".into(), 2.into());
    /// assert_eq!(approved.differences(&later), ["input size was added"]);
    /// ```
    pub fn differences(&self, later: &Basis) -> Vec<String> {
        let mut found = Vec::new();
        for (what, then, now) in [
            ("root", &self.id, &later.id),
            ("state", &self.destination, &later.destination),
            ("engine", &self.engine, &later.engine),
            ("mode", &self.mode, &later.mode),
        ] {
            if then != now {
                found.push(format!("{what} changed from {then} to {now}"));
            }
        }
        if self.flags != later.flags {
            found.push("flags changed".to_owned());
        }
        compare("source", &self.sources, &later.sources, &mut found);
        compare("input", &self.inputs, &later.inputs, &mut found);
        compare("provider", &self.providers, &later.providers, &mut found);
        found
    }
}

fn compare<T: PartialEq>(
    what: &str,
    then: &BTreeMap<String, T>,
    now: &BTreeMap<String, T>,
    found: &mut Vec<String>,
) {
    for name in then.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
        let how = match (then.get(name), now.get(name)) {
            (then, now) if then == now => continue,
            (None, _) => "was added",
            (_, None) => "was removed",
            _ => "changed",
        };
        found.push(format!("{what} {name} {how}"));
    }
}

impl fmt::Debug for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Basis").field("id", &self.id).finish_non_exhaustive()
    }
}
