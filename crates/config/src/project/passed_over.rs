//! What a selection would have taken, if discovery had been sure that it is a root.

use std::collections::BTreeMap;

use super::{Project, Selection};
use crate::pattern::Pattern;
use crate::{Diagnostic, paths};

/// How many of the directories that are skipped for one reason are named.
const MAX_NAMED: usize = 8;

impl Project {
    /// Warnings of the directories within a selection that could not be searched, and of those that
    /// are skipped although they have a backend or a state.
    pub fn passed_over(&self, selection: &Selection) -> Vec<Diagnostic> {
        let is_within = |path: &str| {
            let has_changed = selection.changed.as_ref().is_none_or(|files| {
                files.iter().any(|it| paths::is_within(it, path) || paths::is_within(path, it))
            });
            has_changed && self.would_take(selection, path)
        };
        let unsearched = self.unsearched.iter().filter(|(path, _)| is_within(path));
        let mut warnings: Vec<_> = unsearched.map(|(_, warning)| warning.clone()).collect();

        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for skipped in &self.skipped {
            if self.perhaps_live.contains(&skipped.path) && is_within(&skipped.path) {
                by_reason.entry(&skipped.reason).or_default().push(skipped.path.clone());
            }
        }
        for (reason, mut paths) in by_reason {
            let more = paths.split_off(paths.len().min(MAX_NAMED)).len();
            paths.extend((more > 0).then(|| format!("and {more} more")));
            warnings.push(Diagnostic::new(
                format!("left out {}: {reason}", paths.join(", ")),
                "`include` under [project] in terrace.toml makes a root of a directory, and \
                 `exclude` ends this warning",
            ));
        }
        warnings
    }

    /// Whether the names of a selection cover a directory.
    fn would_take(&self, selection: &Selection, path: &str) -> bool {
        let here = self.name_of(&self.options.cwd);
        let covers = |name: &String| {
            self.places(&here, name).iter().any(|place| {
                let is_above = paths::is_within(path, place) && self.named(place).is_empty();
                is_above || Pattern::new(place).is_ok_and(|glob| glob.matches(path))
            })
        };
        let is_named = match &selection.names[..] {
            _ if selection.all => true,
            [] => paths::is_within(path, &here),
            names => names.iter().any(covers),
        };
        is_named && !selection.exclude.iter().any(covers)
    }
}
