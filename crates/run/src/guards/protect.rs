//! Which changes the `protect` globs of `terrace.toml` forbid.

use terrace_address::{InstanceAddress, without_keys};
use terrace_apply_output::Diagnostic;
use terrace_config::{Instance, Project};
use terrace_plan_slice::Slice;

use super::Proposal;
use super::renames::{self, Moved};
use crate::Run;
use crate::workdir::error_of;

/// What `protect` covers in one instance.
struct Protection {
    /// Each glob, and how a message names it.
    globs: Vec<(String, String)>,
    moves: Vec<Moved>,
}

impl Protection {
    /// `present` has addresses in the instance's state, whose blocks may be gone.
    fn of(project: &Project, instance: &Instance, present: &[&str]) -> Self {
        let mut globs: Vec<_> =
            instance.protect.iter().map(|glob| (glob.clone(), format!("`{glob}`"))).collect();
        for glob in &instance.protect {
            let Some(wider) = renames::of_its_kind(glob) else { continue };
            let bare = without_keys(glob);
            let fits = |address: &str| names(address).iter().any(|name| matches(&bare, name));
            let others = project.instances.values().filter(|other| other.protect.contains(glob));
            let mut declared = [instance].into_iter().chain(others).flat_map(renames::declared);
            if !present.iter().any(|it| fits(it)) && !declared.any(|it| fits(&it)) {
                let name = format!("`{glob}`, which names nothing and so stands for `{wider}`");
                globs.push((wider, name));
            }
        }
        Self { globs, moves: Moved::all_of(instance) }
    }

    /// Has a glob with a key that no object has stand for all keys. One that other instances share
    /// may be meant for an object of theirs.
    fn widen_lost_keys(&mut self, project: &Project, instance: &Instance, slice: &Slice) {
        let entries = slice.json()["resource_changes"].as_array().into_iter().flatten();
        let addresses = entries.flat_map(|it| [&it["address"], &it["previous_address"]]);
        let addresses = addresses.filter_map(|address| Some(address.as_str()?.to_owned()));
        let addresses = renames::history(addresses, &self.moves);
        let names: Vec<_> = addresses.iter().flat_map(|address| names(address)).collect();
        for glob in &instance.protect {
            let bare = without_keys(glob);
            let sharing = project.instances.values().filter(|other| other.protect.contains(glob));
            if bare != *glob && sharing.count() <= 1 && !names.iter().any(|it| matches(glob, it)) {
                let name = format!("`{glob}`, whose key names nothing, so that it stands for all");
                self.globs.push((bare, name));
            }
        }
    }

    /// The glob that covers an object with these addresses, or with any that it had before.
    fn covering(&self, addresses: &[&str]) -> Option<&str> {
        let addresses = renames::history(addresses.iter().map(ToString::to_string), &self.moves);
        let names: Vec<_> = addresses.iter().flat_map(|address| names(address)).collect();
        let fits = |(glob, _): &&(String, String)| names.iter().any(|name| matches(glob, name));
        self.globs.iter().find(fits).map(|(_, name)| name.as_str())
    }

    /// A line for each protected object that the slice destroys or replaces.
    fn breaches(&self, slice: &Slice) -> Vec<String> {
        let mut lines = Vec::new();
        for change in slice.changes() {
            if change.managed && (change.action.deletes() || change.action.replaces()) {
                let addresses: Vec<_> =
                    [change.address].into_iter().chain(change.moved_from).collect();
                lines.extend(self.covering(&addresses).map(|glob| {
                    format!("{} {} (protected by {glob})", change.action, change.display_address())
                }));
            }
        }
        lines
    }

    /// A line for each field that terrace does not know, and that may be about a protected object.
    fn doubts(&self, slice: &Slice) -> Vec<String> {
        let (changes, mut lines) = (slice.changes(), Vec::new());
        for place in slice.unknown_fields().into_keys() {
            // A field at the top of the plan may be about any object.
            let subject = place.split_once(" of ").map(|(_, subject)| subject);
            let glob = match subject {
                None => self.globs.first().map(|(_, name)| name.as_str()),
                Some(subject) => (changes.iter())
                    .filter(|it| it.managed && it.display_address() == subject)
                    .find_map(|it| {
                        self.covering(&[it.address, it.moved_from.unwrap_or(it.address)])
                    }),
            };
            lines.extend(glob.map(|glob| {
                format!("perhaps by `{place}`, which terrace does not know (protected by {glob})")
            }));
        }
        lines
    }
}

/// The error for an instance's plan, if it destroys or replaces what is protected.
pub(super) fn refuse_breaches(
    &Proposal { run, instance, slice, .. }: &Proposal<'_>,
) -> Vec<Diagnostic> {
    if run.options.allow_protected {
        return Vec::new();
    }
    let lines = breaches(run.project, instance, slice);
    Vec::from_iter((!lines.is_empty()).then(|| {
        error_of(format!(
            "the plan destroys or replaces what terrace.toml protects\n{}\n\
             If that is meant, give --allow-protected.",
            lines.join("\n")
        ))
    }))
}

/// What `protect` would have refused of an instance's plan and moves, but for `--allow-protected`.
pub(crate) fn lifted(run: &Run<'_>, instance: &Instance, slice: Option<&Slice>) -> Vec<String> {
    if !run.options.allow_protected {
        return Vec::new();
    }
    let breaches = slice.map(|slice| breaches(run.project, instance, slice));
    let mut lines = breaches.unwrap_or_default();
    for planned in run.moves.of(&instance.id).iter().filter(|it| it.what.source == instance.id) {
        let target = &run.project.instances[&planned.what.destination];
        for (from, to) in &planned.objects {
            if let Some(glob) = glob_over(run.project, instance, from)
                && glob_over(run.project, target, to).is_none()
            {
                lines.push(format!("move {from} (protected by {glob})"));
            }
        }
    }
    lines
}

/// A line for each protected object that an instance's plan destroys or replaces, or may.
fn breaches(project: &Project, instance: &Instance, slice: &Slice) -> Vec<String> {
    let changes = slice.changes();
    let removes = changes.iter().any(|change| change.action.deletes() || change.action.replaces());
    if instance.protect.is_empty() || !removes && slice.unknown_fields().is_empty() {
        return Vec::new();
    }
    let present: Vec<_> = changes.iter().map(|it| it.moved_from.unwrap_or(it.address)).collect();
    let mut protection = Protection::of(project, instance, &present);
    protection.widen_lost_keys(project, instance, slice);
    [protection.breaches(slice), protection.doubts(slice)].concat()
}

/// How a message names the glob that protects an object of an instance, if one does.
pub(crate) fn glob_over(project: &Project, instance: &Instance, address: &str) -> Option<String> {
    Protection::of(project, instance, &[address]).covering(&[address]).map(String::from)
}

/// Every way to name an object or what holds it: any run of its address's steps, with their keys
/// or without. So moving a resource into a module, or giving it a `count`, keeps it protected.
fn names(address: &str) -> Vec<String> {
    // An address with a masked or unusual key is still protected by what is around the key.
    let Ok(parsed) = address.parse::<InstanceAddress>() else {
        return vec![address.to_owned(), address.split('[').next().unwrap_or(address).to_owned()];
    };
    let resource = &parsed.resource;
    let step = |bare: String, key: &Option<terrace_address::Key>| {
        let keyed = key.as_ref().map_or_else(|| bare.clone(), |key| format!("{bare}{key}"));
        [bare, keyed]
    };
    let modules = resource.module.steps.iter();
    let mut steps: Vec<_> =
        modules.map(|call| step(format!("module.{}", call.name), &call.key)).collect();
    steps.push(step(format!("{}.{}", resource.type_name, resource.name), &parsed.key));

    let mut names = vec![address.to_owned()];
    for first in 0..steps.len() {
        for keyed in [0, 1] {
            let mut above = String::new();
            for step in &steps[first..] {
                names.extend(step.iter().map(|last| format!("{above}{last}")));
                above += &format!("{}.", step[keyed]);
            }
        }
    }
    names
}

/// Only `*` is special, since addresses have brackets of their own.
fn matches(glob: &str, name: &str) -> bool {
    let Some((start, rest)) = glob.split_once('*') else { return glob == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between.is_some_and(|between| {
        middle.split('*').try_fold(between, |left, part| Some(left.split_once(part)?.1)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refuses(glob: &str, address: &str, from: Option<&str>, actions: &[&str]) -> bool {
        let change = json!({ "address": address, "previous_address": from, "mode": "managed", "change": { "actions": actions } });
        let slice = serde_json::from_value(json!({ "resource_changes": [change] })).unwrap();
        let globs = vec![(glob.to_owned(), glob.to_owned())];
        !Protection { globs, moves: Vec::new() }.breaches(&slice).is_empty()
    }

    #[test]
    fn globs_reach_instances_and_modules() {
        for (glob, address, expected) in [
            ("*", "db.main", true),
            ("db.*", "db.main", true),
            ("db.*", "mydb.main", false),
            ("db.main", "db.main2", false),
            ("db.main", "db.main[0]", true),
            ("db.main[0]", "db.main[0]", true),
            ("db.main[0]", "db.main[1]", false),
            ("db.main[*]", "db.main[\"a.b]\"]", true),
            ("db.main[\"prod\"]", "module.a[1].db.main[\"prod\"]", true),
            ("db.main", "vm.x[\"db.main\"]", false),
            ("db.*", "module.a[\"k\"].module.b.db.main", true),
            ("module.a", "module.a[0].db.main", true),
            ("module.a", "module.ab.db.main", false),
            ("module.a.db.main", "module.a[0].db.main[2]", true),
            ("module.a[0].*", "module.a[1].db.main", false),
            ("*.m*n", "db.main", true),
            ("db*db", "db", false),
        ] {
            assert_eq!(refuses(glob, address, None, &["delete"]), expected, "{glob} {address}");
        }
    }

    #[test]
    fn an_unknown_field_is_refused_where_it_may_be_about_a_protected_object() {
        let protection = Protection { globs: vec![("db.*".into(), "it".into())], moves: vec![] };
        let entry = |address: &str, action: &str| json!({ "address": address, "mode": "managed", "change": { "actions": [action] } });
        for (plan, expected) in [
            (json!({ "resource_changes": [entry("db.main", "update")] }), 0),
            (json!({ "resource_changes": [entry("db.main", "purge")] }), 1),
            (json!({ "resource_changes": [entry("vm.main", "purge")] }), 0),
            (json!({ "purges": ["all"] }), 1),
        ] {
            let slice = serde_json::from_value(plan.clone()).unwrap();
            assert_eq!(protection.doubts(&slice).len(), expected, "{plan}");
        }
    }

    #[test]
    fn only_destroying_and_replacing_are_refused() {
        for actions in [&["delete", "create"], &["create", "delete"], &["forget", "create"]] {
            assert!(refuses("db.old", "db.new", Some("db.old"), actions));
        }
        for action in ["create", "update", "forget", "no-op"] {
            assert!(!refuses("*", "db.main", None, &[action]));
        }
    }
}
