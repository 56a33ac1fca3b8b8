//! Whether the names of two instances say that they belong to different environments.

use std::collections::BTreeSet;

use crate::Instance;
use crate::environment_words::identity;

/// The environments that an instance's id and workspace mention, or else its name.
pub(super) struct Environments<'a> {
    /// Each as its [`identity`] and the digits after it, as in `dev2`.
    mentioned: BTreeSet<(usize, String)>,
    workspace: &'a str,
}

impl<'a> Environments<'a> {
    pub(super) fn of(instance: &'a Instance) -> Self {
        let mut mentioned = mentioned_in(&format!("{} {}", instance.id, instance.workspace));
        // The id of a sole instance lacks its name. That must not hide a difference between paths.
        if mentioned.is_empty() {
            mentioned = mentioned_in(instance.name.as_deref().unwrap_or_default());
        }
        Self { mentioned, workspace: &instance.workspace }
    }

    /// Whether each mentions one that the other does not.
    pub(super) fn differ(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.mentioned, &other.mentioned);
        let workspaces = [self.workspace, other.workspace];
        !ours.is_subset(theirs) && !theirs.is_subset(ours)
            || self.workspace != other.workspace && !workspaces.contains(&"default")
    }

    /// Whether a reader is in its writer's environment, if that has one. No list has every word, so a
    /// reader that mentions none may be in any.
    pub(super) fn may_follow(&self, writer: &Self) -> bool {
        !self.differ(writer) && (writer.mentioned.is_empty() || !self.mentioned.is_empty())
    }
}

fn mentioned_in(text: &str) -> BTreeSet<(usize, String)> {
    let text = text.to_lowercase();
    let (mut mentioned, mut previous) = (BTreeSet::new(), "");
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        let (start, digits) = word.split_at(word.trim_end_matches(char::is_numeric).len());
        let stem = start.rsplit(char::is_numeric).next().unwrap_or(start);
        // `non-prod` is one word, and does not mention `prod`.
        let found = identity(&format!("{previous}{stem}")).or_else(|| identity(stem));
        mentioned.extend(found.map(|at| (at, digits.to_owned())));
        previous = word;
    }
    mentioned
}
