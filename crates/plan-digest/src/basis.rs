use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Json;
use crate::seal::JOINT;

/// All that a root's plan was made from.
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
    /// The values that the root is given, [sealed](crate::Seal::values) and without credentials.
    pub inputs: BTreeMap<String, Json>,
    /// The version of each provider.
    pub providers: BTreeMap<String, String>,
    /// For each place that takes another root's outputs, which root or state that is. A plan may show
    /// such a value as unknown or sensitive, and then nothing else tells one origin from another.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub origins: BTreeMap<String, String>,
    /// The files that its functions read, sealed, by their paths from the top.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Json>,
    /// The state that it was planned on. A saved plan of format 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<StateVersion>,
}

/// Which state a plan was made on, without anything that the state holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateVersion {
    /// A hash of its lineage, or `None` if there was no state.
    pub lineage: Option<String>,
    /// Its serial. A digest covers that only if the plan deletes or replaces an object.
    pub serial: u64,
    /// A sealed hash of each value that the plan changes, as it was before.
    pub old_values: BTreeSet<String>,
}

impl StateVersion {
    /// The version of a state, with no old values yet.
    pub fn of(lineage: &str, serial: u64) -> Self {
        let lineage = crate::document_digest("terrace-lineage", &lineage.into(), None);
        Self { lineage: Some(hex::encode(&lineage.bytes[..16])), serial, ..Self::default() }
    }

    /// Whether both have one lineage and one serial.
    pub fn is(&self, other: &Self) -> bool {
        (&self.lineage, self.serial) == (&other.lineage, other.serial)
    }
}

impl Basis {
    /// How `later` differs, in phrases that hold no input's value. Empty if it is equal.
    /// Files and the state are left out, since an apply may change those itself.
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
        compare_sealed("input", &self.inputs, &later.inputs, &mut found);
        compare("the origin of", &self.origins, &later.origins, &mut found);
        compare("provider", &self.providers, &later.providers, &mut found);
        found
    }

    /// How the files that functions read differ in `later`.
    pub fn file_differences(&self, later: &Basis) -> Vec<String> {
        let mut found = Vec::new();
        compare_sealed("file", &self.files, &later.files, &mut found);
        found
    }
}

/// Values that were hashed as one do not tell which of them changed.
fn compare_sealed(
    what: &str,
    then: &BTreeMap<String, Json>,
    now: &BTreeMap<String, Json>,
    found: &mut Vec<String>,
) {
    let is_joint = |hash: &Json| hash.as_str().is_some_and(|hash| hash.starts_with(JOINT));
    if !then.values().any(is_joint) || then.len() == 1 && now.len() == 1 {
        compare(what, then, now, found);
    } else if !then.keys().eq(now.keys()) {
        let names = |map: &BTreeMap<String, Json>| map.keys().map(|it| (it.clone(), ())).collect();
        compare(what, &names(then), &names(now), found);
    } else if then != now {
        let names = Vec::from_iter(then.keys().map(String::as_str)).join(", ");
        found.push(format!("one of these {what}s changed: {names}"));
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
