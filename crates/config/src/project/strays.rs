//! The directories that prove to be no roots only once they are analysed.
//!
//! `optional` says whether an instance may be left out, which `terrace.toml` can forbid.

use std::collections::{BTreeMap, BTreeSet};

use super::{EdgeKind, Project};
use crate::instance::estate;
use crate::{Instance, Skipped};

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
            if let Some(called) = estate::called(&instance.tree).filter(|_| optional(instance)) {
                let reason =
                    format!("it calls the estate {called}, and terrace composes estates itself");
                self.skipped.push(Skipped { path: instance.path.clone(), reason });
                return false;
            }
            let droppable = optional(instance) && instance.estate.is_none();
            let Some(caller) = callers.get(&instance.path).filter(|_| droppable) else {
                return true;
            };
            self.others.insert(instance.path.clone(), format!("{caller} calls it as a module"));
            false
        });
    }

    /// Where roots keep their state remotely, a directory with no backend is likely a stray module.
    pub(super) fn skip_stateless(
        &mut self,
        optional: impl Fn(&Instance) -> bool,
        remote_elsewhere: bool,
    ) {
        let is_local =
            |instance: &Instance| matches!(instance.backend.kind.as_str(), "local" | "estate");
        if !remote_elsewhere && self.instances.values().all(is_local) {
            return;
        }
        let is_stray = |instance: &Instance| optional(instance) && is_stateless(instance);
        // A stray module would need arguments to find the state of a real root.
        let reads_a_root = |instance: &Instance| {
            let reads = self.edges(&instance.id).iter().filter(|edge| edge.kind == EdgeKind::Read);
            instance.problems.is_empty()
                && reads.filter_map(|edge| self.instances.get(&edge.to)).any(|read| !is_stray(read))
        };
        let real = self.instances.values().filter(|it| !is_stray(it) || reads_a_root(it));
        let kept = self.paths_needed_by(real.collect());
        let paths = self.instances.values().map(|instance| &instance.path);
        let strays: BTreeSet<_> = paths.filter(|path| !kept.contains(*path)).cloned().collect();
        if !strays.is_empty() {
            let reason =
                "it has no backend, no state and no reader, while other roots have remote backends";
            self.instances.retain(|_, instance| kept.contains(&instance.path));
            self.skipped
                .extend(strays.into_iter().map(|path| Skipped { path, reason: reason.to_owned() }));
            self.link();
        }
    }

    /// The roots of these instances, and all that they read or come after.
    fn paths_needed_by<'a>(&'a self, mut pending: Vec<&'a Instance>) -> BTreeSet<String> {
        let mut kept: BTreeSet<_> = pending.iter().map(|instance| instance.path.clone()).collect();
        while let Some(reader) = pending.pop() {
            let ordered =
                self.edges(&reader.id).iter().filter(|edge| edge.kind != EdgeKind::Possible);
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

fn is_stateless(instance: &Instance) -> bool {
    let root = instance.tree.root();
    let states = ["terraform.tfstate", "terraform.tfstate.d"];
    instance.estate.is_none()
        && root.backend.is_none()
        && root.diagnostics.is_empty()
        && !states.iter().any(|name| instance.dir.join(name).exists())
}
