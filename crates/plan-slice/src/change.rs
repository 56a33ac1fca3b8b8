use std::fmt;

use crate::json::{Json, items, text};

/// One entry of `resource_changes` or `resource_drift`. An address and a deposed key identify it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Change<'a> {
    /// The instance's address.
    pub address: &'a str,
    /// The key of an object left over from a create-first replacement.
    pub deposed: Option<&'a str>,
    /// What happens to the object.
    pub action: Action,
    /// False for data sources and ephemeral resources.
    pub managed: bool,
    /// Whether the object is imported first.
    pub importing: bool,
    /// The address that the object has in the state, if it is another.
    pub moved_from: Option<&'a str>,
    /// The engine's `action_reason`, such as `replace_because_tainted`.
    pub reason: Option<&'a str>,
    /// The object now, or null.
    pub before: &'a Json,
    /// The known parts of the object afterwards, or null.
    pub after: &'a Json,
    /// A mask that is `true` wherever `after` is unknown until apply.
    pub after_unknown: &'a Json,
    /// The whole entry.
    pub entry: &'a Json,
}

impl<'a> Change<'a> {
    pub(crate) fn read(entry: &'a Json) -> Self {
        let change = &entry["change"];
        let address = text(entry, "address");
        Change {
            address,
            deposed: entry["deposed"].as_str(),
            action: Action::read(&change["actions"]),
            managed: !matches!(text(entry, "mode"), "data" | "ephemeral"),
            importing: !change["importing"].is_null(),
            moved_from: entry["previous_address"].as_str().filter(|from| *from != address),
            reason: entry["action_reason"].as_str(),
            before: &change["before"],
            after: &change["after"],
            after_unknown: &change["after_unknown"],
            entry,
        }
    }

    /// Whether the engines show the entry: all but plain no-ops, ephemerals and dropped data.
    pub(crate) fn is_shown(&self) -> bool {
        match self.action {
            _ if self.entry["mode"] == "ephemeral" => false,
            Action::NoOp => self.importing || self.moved_from.is_some(),
            Action::Delete => self.managed,
            _ => true,
        }
    }

    /// The address as the engines print it, with the deposed key if there is one.
    pub fn display_address(&self) -> String {
        match self.deposed {
            Some(key) => format!("{} (deposed object {key})", self.address),
            None => self.address.to_owned(),
        }
    }
}

impl fmt::Debug for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Change({} {})", self.action, self.display_address())
    }
}

/// An entry of `output_changes`.
#[derive(Clone)]
#[non_exhaustive]
pub struct OutputChange<'a> {
    /// The output's name.
    pub name: &'a str,
    /// Create, update or delete.
    pub action: Action,
    /// The value last applied, or null.
    pub before: &'a Json,
    /// The known parts of the new value.
    pub after: &'a Json,
    /// A mask that is `true` wherever `after` is unknown until apply.
    pub after_unknown: &'a Json,
    /// The whole entry.
    pub entry: &'a Json,
}

impl<'a> OutputChange<'a> {
    pub(crate) fn read(name: &'a str, entry: &'a Json) -> Self {
        OutputChange {
            name,
            action: Action::read(&entry["actions"]),
            before: &entry["before"],
            after: &entry["after"],
            after_unknown: &entry["after_unknown"],
            entry,
        }
    }

    /// Whether `value` is one that this change could end in. An absent output is null.
    pub fn allows(&self, value: &Json) -> bool {
        crate::within::allows(self.after, self.after_unknown, value)
    }
}

impl fmt::Debug for OutputChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OutputChange({} {})", self.action, self.name)
    }
}

/// What a plan does to one object.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Nothing, apart from any import or move.
    NoOp,
    /// Creates it.
    Create,
    /// Reads a data source during apply.
    Read,
    /// Changes it in place.
    Update,
    /// Destroys it.
    Delete,
    /// Destroys it, then creates its replacement.
    DeleteCreate,
    /// Creates its replacement, then destroys it.
    CreateDelete,
    /// Drops it from the state and leaves it in being.
    Forget,
    /// Forgets it and creates a replacement, in either order.
    ForgetCreate,
    /// A list of actions that this crate does not know, joined by commas. It counts as work.
    Other(String),
}

impl Action {
    fn read(actions: &Json) -> Action {
        let names: Vec<_> = items(actions).iter().map(|a| a.as_str().unwrap_or("?")).collect();
        match names[..] {
            ["no-op"] => Action::NoOp,
            ["create"] => Action::Create,
            ["read"] => Action::Read,
            ["update"] => Action::Update,
            ["delete"] => Action::Delete,
            ["delete", "create"] => Action::DeleteCreate,
            ["create", "delete"] => Action::CreateDelete,
            ["forget"] => Action::Forget,
            ["forget", "create"] | ["create", "forget"] => Action::ForgetCreate,
            [] => Action::Other("?".to_owned()),
            _ => Action::Other(names.join(", ")),
        }
    }

    /// Whether an object is destroyed, as it also is by a replacement.
    pub fn deletes(&self) -> bool {
        match self {
            Action::Delete | Action::DeleteCreate | Action::CreateDelete => true,
            Action::Other(names) => names.contains("delete"),
            _ => false,
        }
    }

    /// Whether a new object takes the place of an old one.
    pub fn replaces(&self) -> bool {
        matches!(self, Action::DeleteCreate | Action::CreateDelete | Action::ForgetCreate)
    }

    /// Whether an object is created, as it also is by a replacement.
    pub fn creates(&self) -> bool {
        *self == Action::Create || self.replaces()
    }

    /// Whether an object is dropped from the state without being destroyed.
    pub fn forgets(&self) -> bool {
        matches!(self, Action::Forget | Action::ForgetCreate)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Action::NoOp => "no change",
            Action::Create => "create",
            Action::Read => "read",
            Action::Update => "update",
            Action::Delete => "destroy",
            Action::DeleteCreate => "replace",
            Action::CreateDelete => "replace (create first)",
            Action::Forget => "forget",
            Action::ForgetCreate => "replace (forget the old)",
            Action::Other(names) => names,
        })
    }
}
