//! Turns what planning found for a root into what people see, without its secrets.

use terrace_apply_output::Diagnostic;
use terrace_config::{Instance, InstanceId};
use terrace_plan_digest::conceal;
use terrace_plan_slice::Slice;
use terrace_review::{Cause, Deferred, Mode, PlanStatus, PlannedMove, RootReview};

use crate::masks::{Mask, Plans};
use crate::schedule::stages::{Conflict, Stages};
use crate::schedule::{Graph, PerRoot, Planning, RootIndex, Verdict};
use crate::states::StateKey;
use crate::workdir::error_of;
use crate::{
    Run, apply, basis, deferrals, graph, guards, hazards, lookups, plan_time, readers, status,
};

/// What planning found for one root. It holds secrets in clear.
pub(crate) struct Finding<'a> {
    pub(crate) root: RootIndex,
    pub(crate) instance: &'a Instance,
    pub(crate) verdict: Verdict,
    wave: usize,
    /// Whether it is planned again before it is applied.
    pub(crate) is_preview: bool,
    /// Why it is deferred.
    pub(crate) reason: Option<String>,
    deferred: Option<Deferred>,
    pub(crate) alone_because: Vec<String>,
    causes: Vec<Cause>,
    /// What the plans of other roots mean for it.
    warnings: Vec<Diagnostic>,
    /// Why it cannot be applied in this run's order, whatever its plan is.
    pub(crate) out_of_order: Option<Diagnostic>,
}

/// A root's review, and the mask that was used for it.
pub(crate) struct Reviewed {
    pub(crate) review: RootReview,
    pub(crate) mask: Mask,
}

impl<'a> Finding<'a> {
    pub(crate) fn of_first_plan(
        run: &Run<'a>,
        graph: &Graph,
        planning: &Planning<'_>,
    ) -> PerRoot<Self> {
        let waves = planning.waves();
        let deleted = run.roots.map(|root, _| hazards::deleted_ids(run, planning, root));
        let moves = lookups::forgotten_moves(run, planning);
        let outlooks = deferrals::outlooks(run, graph, planning);
        let conflict = stages_conflict(run, graph, planning);
        run.roots.map(|root, selected| {
            let unplanned = || Verdict::Failed(crate::workdir::errors_of("it was not planned"));
            let verdict = planning.verdict(root).cloned().unwrap_or_else(unplanned);
            let mut causes = Vec::new();
            for (read, _) in planning.pending_reads(root) {
                let outputs =
                    planning.changed_outputs(read.from).iter().filter(|it| read.takes(it));
                causes.extend(outputs.map(|it| Cause {
                    root: run.id(read.from).clone(),
                    output: it.clone(),
                    looked_up_by: None,
                }));
            }
            causes.extend(planning.pending_lookups(root).flat_map(|(_, it)| lookups::causes(&it)));
            causes.sort();
            causes.dedup();
            let mut alone_because = graph::alone_because(run, root);
            alone_because.extend(planning.set_aside_because(root).map(str::to_owned));
            let mut warnings = hazards::dangling_ids(run, graph, root, &deleted);
            warnings.extend(hazards::vanishing_outputs(run, planning, root, &waves));
            warnings.extend(moves[root].iter().cloned());
            warnings.extend(run.moves.warnings(run.id(root)));
            Self {
                root,
                instance: selected.instance,
                reason: deferrals::reason(run, graph, planning, root),
                deferred: outlooks[root].clone(),
                verdict,
                wave: waves[root],
                is_preview: graph.nodes[root].awaits_move
                    || waves[root] > 1 && graph.mode != Mode::Destroy,
                alone_because,
                causes,
                warnings,
                out_of_order: match conflict {
                    Some(it) if it.earlier == root => {
                        Some(error_of(apply::stages_conflict(run, it)))
                    }
                    _ => None,
                },
            }
        })
    }

    /// For the plan that is made when a root's ancestors are done. `first` is its first review.
    pub(crate) fn when_due(
        root: RootIndex,
        instance: &'a Instance,
        verdict: Verdict,
        first: &RootReview,
    ) -> Self {
        let (reason, causes, warnings) = Default::default();
        let (wave, alone_because) = (first.wave, Vec::from_iter(first.alone_because.clone()));
        Self {
            root,
            instance,
            verdict,
            wave,
            is_preview: false,
            reason,
            deferred: None,
            alone_because,
            causes,
            warnings,
            out_of_order: None,
        }
    }
}

/// Two roots whose stages contradict their order. The reviewer must hear of that before the merge.
fn stages_conflict(run: &Run<'_>, graph: &Graph, planning: &Planning<'_>) -> Option<Conflict> {
    if run.options.mode == Mode::RefreshOnly && !run.options.will_apply {
        return None;
    }
    let has_work = graph.nodes.map(|root, node| match planning.verdict(root) {
        Some(Verdict::Planned { plan, .. }) => {
            node.awaits_move || run.options.mode.has_work(&plan.slice)
        }
        Some(Verdict::Deferred(..)) => true,
        Some(Verdict::Failed(_)) | None => false,
    });
    Stages::of(graph, &has_work).err()
}

/// Has the guards judge a root's plan, and masks all that is shown of it.
pub(crate) fn review(run: &Run<'_>, finding: &Finding<'_>, plans: Plans<'_>) -> Reviewed {
    let Finding { root, instance, verdict, .. } = finding;
    let (plan, key) = (verdict.plan().map(AsRef::as_ref), run.options.key.as_ref());
    let mask = run.masks.of(run, *root, instance, plans);
    let (status, mut diagnostics) = status::judge(run, finding, &mask);
    diagnostics.extend(finding.warnings.iter().cloned());
    if status == PlanStatus::NoChanges && run.options.retires(instance) && instance.name.is_none() {
        let why = "it is destroyed\nDelete its directory, and its table in terrace.toml.";
        diagnostics.push(crate::workdir::warning_of(why.to_owned()));
    }

    let party = run.tools.offers_of(&instance.id);
    let offers = party.map(|party| party.review(&run.states, plan, &mut diagnostics));

    let changed_outputs = plan.map(|plan| plan.slice.changed_outputs()).unwrap_or_default();
    let mut unselected_readers = readers::unselected(run, &instance.id, Some(&changed_outputs));
    unselected_readers
        .extend(plan.iter().flat_map(|it| lookups::unselected_readers(run, instance, &it.slice)));
    unselected_readers.sort();
    unselected_readers.dedup();
    let alone_because = Some(finding.alone_because.join("; ")).filter(|why| !why.is_empty());
    let conceal = |value: &_| conceal(key, value);
    let text = plan.map(|plan| plan.slice.redacted_text(&plan.text, &mask.secrets, &conceal));
    let slice = plan.map(|plan| {
        let timed = plan_time::values(run, instance, &plan.slice);
        plan.slice.with_unknown(&timed).redacted(&mask.secrets, &conceal)
    });
    let lifted = guards::protect::lifted(run, instance, plan.map(|plan| &plan.slice));
    let review = RootReview {
        id: instance.id.clone(),
        path: instance.path.clone(),
        status,
        wave: finding.wave,
        new: match (&instance.estate, plan) {
            (Some(_), plan) => plan.is_some_and(|plan| only_creates(&plan.slice)),
            (None, _) => is_new(run, instance, status),
        },
        depends_on: run.project.depends_on(&instance.id).into_iter().collect(),
        alone_because: alone_because.map(|why| mask.secrets.mask(&why)),
        reason: finding.reason.clone(),
        deferred: finding.deferred.clone(),
        causes: finding.causes.clone(),
        unselected_readers,
        diagnostics: diagnostics.iter().map(|found| mask.diagnostic(found)).collect(),
        text: text.unwrap_or_default(),
        basis: basis::of_root(run, *root, instance, plan, slice.as_ref(), &mask),
        slice,
        offers: offers.unwrap_or_default(),
        instance: instance.name.clone(),
        stage: instance.stage,
        waits_for: waits_for(run, *root),
        request: run.options.requests.get(&instance.id).cloned().unwrap_or_default(),
        moves: run.moves.of(&instance.id).into_iter().map(|it| masked(it, &mask)).collect(),
        lifted_guards: lifted.iter().map(|line| mask.secrets.mask(line)).collect(),
        commit: None,
        progress: Default::default(),
    };
    Reviewed { review, mask }
}

/// A root's ancestors that its reads do not give. Its part of a saved plan must know them.
fn waits_for(run: &Run<'_>, root: RootIndex) -> Vec<InstanceId> {
    let root = &run.roots[root];
    let is_destroyed = |instance| run.options.mode_of(instance) == Mode::Destroy;
    let is_given = |other: &RootIndex| {
        !is_destroyed(root.instance)
            && !is_destroyed(run.roots[*other].instance)
            && root.upstream.binary_search(other).is_ok()
    };
    root.ancestors.iter().filter(|it| !is_given(it)).map(|&it| run.id(it).clone()).collect()
}

/// A key in an address may be a secret.
fn masked(mut planned: PlannedMove, mask: &Mask) -> PlannedMove {
    for address in planned.objects.iter_mut().flat_map(|(from, to)| [from, to]) {
        *address = mask.secrets.mask(address);
    }
    planned
}

/// Whether nothing was ever applied to a root's state. A root with nothing in it keeps a blank state.
fn is_new(run: &Run<'_>, instance: &Instance, status: PlanStatus) -> bool {
    let is_blank = run.states.seen(&StateKey::Own(instance.id.clone())).is_blank();
    match status {
        PlanStatus::Error => false,
        _ if run.options.retires(instance) => false,
        PlanStatus::NoChanges => run.states.stored_before_moves(&instance.id).is_none(),
        _ => is_blank || run.states.stored_before_moves(&instance.id).is_none(),
    }
}

/// An estate has no state, so it is new if its plan finds nothing there.
fn only_creates(slice: &Slice) -> bool {
    let mut entries = slice.json()["resource_changes"].as_array().into_iter().flatten();
    slice.has_work() && entries.all(|entry| entry["change"]["before"].is_null())
}
