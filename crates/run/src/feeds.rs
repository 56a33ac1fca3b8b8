//! Where each read of a member gets its values.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use terrace_apply_output::Diagnostic;
use terrace_compose::{Feed, PlannedValue};
use terrace_config::{Edge, EdgeKind, InstanceId};
use terrace_statefile::Output;

use crate::round::Round;
use crate::runner::{MemberPlan, Part};
use crate::{Error, Mode, Run};

/// Whether an edge carries one of these outputs.
pub(crate) fn touches(edge: &Edge, outputs: &BTreeSet<String>) -> bool {
    let used = |used: &BTreeSet<String>| !used.is_disjoint(outputs);
    edge.kind != EdgeKind::After && !outputs.is_empty() && edge.outputs.as_ref().is_none_or(used)
}

impl<'r> Round<'r> {
    /// How an instance is wired into a composition of `members`, which are sorted.
    pub(crate) fn part(&self, at: usize, members: &[usize]) -> Part {
        let run = self.run;
        let selected = &run.selection[at];
        let together = |other: &usize| {
            run.options.mode == Mode::Normal && members.binary_search(other).is_ok()
        };
        let mut feeds = BTreeMap::new();
        for edge in run.project.edges(selected.id()) {
            if run.position(&edge.to).as_ref().is_some_and(together) {
                feeds.insert(edge.to.clone(), Feed::Member);
            } else if let Some(plan) = self.pending_values(edge) {
                let stored = run.stored_outputs(at, &edge.to);
                let planned = plan.slice.planned_outputs().into_iter().map(|(name, output)| {
                    let (value, unknown, ty) = (output.value, output.unknown, output.ty);
                    let mut planned =
                        PlannedValue { value, unknown, ty, sensitive: output.sensitive };
                    if let Some(old) = stored.get(&name) {
                        planned.recall_types(old);
                    }
                    (name, planned)
                });
                feeds.insert(edge.to.clone(), Feed::Planned(planned.collect()));
            } else {
                let outputs = || run.stored_outputs(at, &edge.to);
                feeds.entry(edge.to.clone()).or_insert_with(|| Feed::Stored(outputs()));
            }
        }
        let gated = selected.assessment.gateable && selected.is_new();
        let gate: Vec<_> =
            selected.ancestors.iter().copied().filter(|other| gated && together(other)).collect();
        Part { at, feeds, gate: run.ids(&gate) }
    }

    /// The plan at the other end of an edge, if the stored state does not yet hold what it carries.
    pub(crate) fn pending_values(&self, edge: &Edge) -> Option<&MemberPlan> {
        let at = self.run.position(&edge.to).filter(|_| self.run.options.mode == Mode::Normal)?;
        let plan = self.plan_of(at)?;
        let unborn = edge.kind != EdgeKind::After && self.run.selection[at].is_unborn();
        (unborn || touches(edge, &plan.slice.changed_outputs())).then_some(plan)
    }

    /// The error to give where an instance's plan failed for want of an output that its upstream
    /// removes. Applying the upstream would not put that right, so it is not deferred.
    pub(crate) fn removed_output(&self, at: usize, errors: &[Diagnostic]) -> Option<Diagnostic> {
        let id = self.run.selection[at].id();
        self.run.project.edges(id).iter().find_map(|edge| {
            let slice = &self.pending_values(edge)?.slice;
            let kept = slice.planned_outputs();
            let mut removed =
                slice.changed_outputs().into_iter().filter(|name| !kept.contains_key(name));
            removed.find_map(|name| {
                let error =
                    errors.iter().find(|error| error.detail.contains(&format!("\"{name}\"")))?;
                Some(Diagnostic {
                    summary: format!(
                        "{} removes the output {name}, which {id} still reads",
                        edge.to
                    ),
                    detail: "Keep the output, or stop reading it in the same change.".to_owned(),
                    ..error.clone()
                })
            })
        })
    }

    /// The upstream outputs that change, among those that an instance reads.
    pub(crate) fn causes(&self, at: usize) -> BTreeSet<(InstanceId, String)> {
        let mut causes = BTreeSet::new();
        for edge in self.run.project.edges(self.run.selection[at].id()) {
            let changed = self.pending_values(edge).map(|plan| plan.slice.changed_outputs());
            let read = |name: &String| edge.outputs.as_ref().is_none_or(|used| used.contains(name));
            causes.extend(
                changed.into_iter().flatten().filter(read).map(|name| (edge.to.clone(), name)),
            );
        }
        causes
    }
}

impl Run<'_> {
    /// The stored outputs of an instance, for the variables of an instance that they feed.
    pub(crate) fn stored_outputs(&self, at: usize, id: &InstanceId) -> BTreeMap<String, Output> {
        let Some(state) = self.stored(id) else { return BTreeMap::new() };
        let mut outputs = state.outputs();
        // A state omits null outputs. Of a root outside the run, one may just not be applied yet.
        let current = self.position(id).is_some() || self.options.mode == Mode::Destroy;
        let declared = |name: &str| {
            self.project
                .instances
                .get(id)
                .is_some_and(|source| source.tree.root().block("output", &[name]).is_some())
        };
        let fed = self.selection[at].instance.fed_inputs.values();
        for (_, name) in fed.filter(|(source, name)| source == id && current && declared(name)) {
            outputs
                .entry(name.clone())
                .or_insert_with(|| Output::new(Value::Null, "dynamic".into(), false));
        }
        outputs
    }

    /// The stored value of each variable that an output feeds, for an instance that is not composed.
    pub(crate) fn fed_values(&self, at: usize) -> Result<BTreeMap<String, Value>, Error> {
        let instance = self.selection[at].instance;
        let value = |(variable, (source, name)): (&String, &(InstanceId, String))| {
            let output = self.stored_outputs(at, source).remove(name).ok_or_else(|| {
                let message = format!(
                    "its variable {variable} is fed by {source}, which has no output {name}"
                );
                Error::root(&instance.id, message)
            })?;
            Ok((variable.clone(), output.value))
        };
        instance.fed_inputs.iter().map(value).collect()
    }

    /// Whether applying a plan changes anything that a reader could see. A first state does.
    pub(crate) fn is_changed(&self, at: usize, plan: &MemberPlan) -> bool {
        match self.options.mode {
            Mode::Normal => plan.slice.has_work() || self.selection[at].is_unborn(),
            Mode::Destroy => plan.slice.has_work(),
            Mode::RefreshOnly => !plan.slice.drift().is_empty(),
        }
    }
}
