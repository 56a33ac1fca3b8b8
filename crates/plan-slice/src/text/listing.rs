//! Text for the parts of a plan that the engine did not print, made from the plan's JSON.

use std::collections::BTreeSet;

use crate::json::{Json, any_set, entries, items, text};
use crate::{Change, OutputChange};

const SENSITIVE: &str = "(sensitive value)";

/// A block for one object. `remark` follows its action.
pub(super) fn object(change: &Change<'_>, remark: &str) -> String {
    let mut header = format!("  # {}: {}{remark}", change.display_address(), change.action);
    if let Some(from) = change.moved_from {
        header += &format!(", moved from {from}");
    }
    if change.importing {
        header += ", imported";
    }
    header + &values(&change.entry["change"])
}

/// What follows the header of an object with this `change`. Each line starts with its line break.
pub(crate) fn values(change: &Json) -> String {
    block(String::new(), Pair::of(change))
}

/// A block for an entry of `action_invocations`. `what` follows its address.
pub(super) fn invocation(entry: &Json, what: &str) -> String {
    let mut header = format!("  # {} {what}", text(entry, "address"));
    let trigger = &entry["lifecycle_action_trigger"];
    if let Some(resource) = trigger["triggering_resource_address"].as_str() {
        header += &format!(" ({} of {resource})", text(trigger, "action_trigger_event"));
    }
    let settings = Pair {
        before: &Json::Null,
        before_sensitive: &Json::Null,
        after: &entry["config_values"],
        after_sensitive: &entry["config_sensitive"],
        after_unknown: &entry["config_unknown"],
    };
    block(header, settings)
}

/// The lines for one output. The engines print none if its value looks the same as before.
pub(super) fn output(change: &OutputChange<'_>) -> Vec<String> {
    let (pair, mut lines) = (Pair::of(change.entry), Vec::new());
    pair.describe(change.name, &mut lines);
    if lines.is_empty() {
        let (name, value) = (change.name, pair.new_value());
        lines.push(format!("~ {name} = {value} # only its type or its sensitivity changes"));
    }
    lines
}

fn block(header: String, pair: Pair<'_>) -> String {
    let mut lines = Vec::new();
    pair.describe("", &mut lines);
    lines.iter().fold(header, |text, line| text + "\n      " + line)
}

/// A value before and after a change, with its masks.
#[derive(Clone, Copy)]
struct Pair<'a> {
    before: &'a Json,
    before_sensitive: &'a Json,
    after: &'a Json,
    after_sensitive: &'a Json,
    after_unknown: &'a Json,
}

impl<'a> Pair<'a> {
    fn of(change: &'a Json) -> Self {
        Self {
            before: &change["before"],
            before_sensitive: &change["before_sensitive"],
            after: &change["after"],
            after_sensitive: &change["after_sensitive"],
            after_unknown: &change["after_unknown"],
        }
    }

    fn part(self, key: impl serde_json::value::Index + Copy) -> Self {
        Self {
            before: &self.before[key],
            before_sensitive: &self.before_sensitive[key],
            after: &self.after[key],
            after_sensitive: &self.after_sensitive[key],
            after_unknown: &self.after_unknown[key],
        }
    }

    /// Adds a line for each innermost value that changes.
    fn describe(self, path: &str, lines: &mut Vec<String>) {
        if self.before == self.after && !any_set(self.after_unknown) {
            return;
        }
        let lines_so_far = lines.len();
        for (path, part) in self.parts(path) {
            part.describe(&path, lines);
        }
        if lines.len() > lines_so_far {
            return;
        }
        let old = if self.is_sensitive() { SENSITIVE.to_owned() } else { self.before.to_string() };
        let name = if path.is_empty() { "(all)" } else { path };
        lines.push(if self.before.is_null() {
            format!("+ {name} = {}", self.new_value())
        } else if self.after.is_null() && *self.after_unknown != true {
            format!("- {name} = {old} -> null")
        } else {
            format!("~ {name} = {old} -> {}", self.new_value())
        });
    }

    /// The attributes or elements with their paths, if the two values can be compared by those.
    fn parts(self, path: &str) -> Vec<(String, Self)> {
        if [self.before_sensitive, self.after_sensitive, self.after_unknown].contains(&&true.into())
        {
            return Vec::new();
        }
        let both = |is: fn(&Json) -> bool| {
            [self.before, self.after].iter().all(|side| side.is_null() || is(side))
        };
        let sides = [self.before, self.after, self.after_unknown];
        if both(Json::is_object) {
            let keys: BTreeSet<_> = sides.into_iter().flat_map(entries).map(|it| it.0).collect();
            let dot = if path.is_empty() { "" } else { "." };
            // A key is quoted where it could otherwise pass for a path or for another line.
            let place = |key: &str| {
                if key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
                    format!("{path}{dot}{key}")
                } else {
                    format!("{path}[{}]", Json::from(key))
                }
            };
            keys.into_iter().map(|key| (place(key), self.part(key.as_str()))).collect()
        } else if both(Json::is_array) {
            let length = sides.iter().map(|side| items(side).len()).max().unwrap_or(0);
            (0..length).map(|index| (format!("{path}[{index}]"), self.part(index))).collect()
        } else {
            Vec::new()
        }
    }

    fn is_sensitive(self) -> bool {
        any_set(self.before_sensitive) || any_set(self.after_sensitive)
    }

    fn new_value(self) -> String {
        if self.is_sensitive() {
            SENSITIVE.to_owned()
        } else if any_set(self.after_unknown) {
            "(known after apply)".to_owned()
        } else {
            self.after.to_string()
        }
    }
}
