//! The directories that prove to be no roots only once they are analysed.
//!
//! `optional` says whether an instance may be left out, which `terrace.toml` can forbid.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{EdgeKind, Project};
use crate::discover::has_state;
use crate::discover::names::{self, Name};
use crate::instance::estate;
use crate::{Instance, Skipped, paths};

const STATELESS: &str = "no backend, no state and no reader";

impl Project {
    /// Discovery sees only literal sources; this drops the directories that computed ones call.
    pub(super) fn drop_called(&mut self, optional: impl Fn(&Instance) -> bool) {
        let mut callers = BTreeMap::new();
        for instance in self.instances.values() {
            for node in instance.tree.nodes.iter().filter(|node| node.label != instance.path) {
                callers.entry(node.label.clone()).or_insert_with(|| instance.path.clone());
            }
        }
        self.instances.retain(|_, instance| {
            if !optional(instance) {
                return true;
            }
            if let Some(called) = estate::called(&instance.tree) {
                let reason =
                    format!("it calls the estate {called}, and terrace composes estates itself");
                self.skipped.push(Skipped { path: instance.path.clone(), reason });
                return false;
            }
            let (None, Some(caller)) = (&instance.estate, callers.get(&instance.path)) else {
                return true;
            };
            self.others.insert(instance.path.clone(), format!("{caller} calls it as a module"));
            false
        });
    }

    /// Skips the examples and the modules that nothing calls, unless a real root needs them.
    pub(super) fn skip_stateless(
        &mut self,
        optional: impl Fn(&Instance) -> bool,
        remote_elsewhere: bool,
    ) {
        let is_remote =
            |instance: &Instance| !matches!(instance.backend.kind.as_str(), "local" | "estate");
        let has_remote = remote_elsewhere || self.instances.values().any(is_remote);
        let has_plain = self.instances.values().any(|it| self.suggestive_part(it).is_none());
        let shared = self.shared_modules();
        // A stray module would need arguments to find the state of a real root.
        let reads_a_root = |instance: &Instance| {
            let reads = self.edges(&instance.id).iter().filter(|edge| edge.kind == EdgeKind::Read);
            let mut read = reads.filter_map(|edge| self.instances.get(&edge.to));
            instance.problems.is_empty() && read.any(|it| !optional(it) || !is_stateless(it))
        };
        let why_stray = |instance: &Instance| {
            let is_stateless = is_stateless(instance);
            if let Some(module) = enclosing_module(instance) {
                let dir = self.top.join(module);
                let below = names::parts(&instance.dir, &self.options.cwd);
                let mut names = below.take_while(|part| *part != dir).map(Name::of);
                if names.any(|name| name.suggests_an_example())
                    || (is_stateless && (has_remote || shared.contains(module)))
                {
                    return Some(format!(
                        "it is an example of the module that it lies in, {module}"
                    ));
                }
            }
            if !is_stateless {
                None
            } else if has_plain && let Some(part) = self.suggestive_part(instance) {
                Some(format!("{}, and has {STATELESS}", names::lies_in(part)))
            } else if has_remote && !reads_a_root(instance) {
                Some(format!("it has {STATELESS}, while other roots have remote backends"))
            } else {
                None
            }
        };
        let (mut strays, mut real) = (BTreeMap::new(), Vec::new());
        for instance in self.instances.values() {
            if optional(instance)
                && let Some(why) = why_stray(instance)
            {
                strays.insert(instance.path.clone(), (why, is_stateless(instance)));
            } else {
                real.push(instance);
            }
        }
        let kept = self.paths_needed_by(real);
        strays.retain(|path, _| !kept.contains(path));
        if strays.is_empty() {
            return;
        }
        self.instances.retain(|_, instance| kept.contains(&instance.path));
        for (path, (reason, is_stateless)) in strays {
            if !is_stateless {
                self.perhaps_live.insert(path.clone());
            }
            self.skipped.push(Skipped { path, reason });
        }
        self.link();
    }

    /// The part of an instance's path that suggests a module or an example, as `tf-modules` does.
    /// Its own name counts only if it calls a module, as an example would.
    fn suggestive_part<'a>(&'a self, instance: &'a Instance) -> Option<&'a Path> {
        let calls_nothing = instance.tree.nodes.len() == 1;
        let mut parts = names::parts(&instance.dir, &self.options.cwd).skip(calls_nothing.into());
        parts.find(|part| Name::of(part).suggests_no_root())
    }

    /// The modules that are called from outside their own directories.
    fn shared_modules(&self) -> BTreeSet<&str> {
        let mut shared = BTreeSet::new();
        for instance in self.instances.values() {
            let labels = instance.tree.nodes.iter().map(|node| node.label.as_str());
            shared.extend(labels.filter(|label| !paths::is_within(&instance.path, label)));
        }
        shared
    }

    /// The roots of these instances, and all that they read or come after.
    fn paths_needed_by<'a>(&'a self, mut pending: Vec<&'a Instance>) -> BTreeSet<String> {
        let mut kept: BTreeSet<_> = pending.iter().map(|instance| instance.path.clone()).collect();
        while let Some(reader) = pending.pop() {
            // An example that declares what a root looks up is still only an example.
            let ordered = self.edges(&reader.id).iter().filter(|edge| edge.kind.is_stated());
            let read = reader
                .reads
                .iter()
                .flat_map(|read| &read.instances)
                .filter_map(|it| it.target.instance());
            for upstream in
                ordered.map(|edge| &edge.to).chain(read).filter_map(|id| self.instances.get(id))
            {
                if kept.insert(upstream.path.clone()) {
                    pending.extend(self.instances_of(&upstream.path));
                }
            }
        }
        kept
    }
}

/// Whether discovery might leave an instance out, unless `terrace.toml` insists on it.
pub(super) fn may_be_stray(instance: &Instance) -> bool {
    is_stateless(instance)
        || enclosing_module(instance).is_some()
        || estate::called(&instance.tree).is_some()
}

/// A module that an instance calls, and whose directory it lies in.
fn enclosing_module(instance: &Instance) -> Option<&str> {
    let called = instance.tree.nodes.iter().skip(1).filter(|node| !node.remote);
    let mut labels = called.map(|node| node.label.as_str());
    labels.find(|label| *label != instance.path && paths::is_within(&instance.path, label))
}

fn is_stateless(instance: &Instance) -> bool {
    let root = instance.tree.root();
    instance.estate.is_none()
        && root.backend.is_none()
        && root.diagnostics.is_empty()
        && !has_state(&instance.dir)
}
