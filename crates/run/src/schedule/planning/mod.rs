//! Which plans are made, and in what order, until every root has a verdict.
//!
//! A composed plan gives each member a draft. The draft is the verdict if it is empty, or if an
//! ancestor changes, which makes it a preview. Any other root gets its own plan. A draft that
//! rests on an ancestor's draft holds only if that ancestor's verdict has the same outputs.
//!
//! A stand-in previews a root that runs alone, or whose composed preview has failed.

mod judging;
mod recording;
mod starting;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use terrace_apply_output::Diagnostic;
use terrace_compose::WaveNode;
use terrace_plan_slice::PlannedOutput;
use terrace_review::Mode;

use super::slots::Slots;
use super::{Graph, Limits, Method, PerRoot, Read, RootIndex, Schedule, pieces};
use crate::lookups::{self, Pending, PendingByRoot};
use crate::{MemberPlan, PlanFailure};

/// What planning made of one root.
#[derive(Clone)]
pub(crate) enum Verdict {
    Planned {
        plan: Arc<MemberPlan>,
        /// The members of the engine plan that can be applied for it. Empty for a composed plan.
        applied_with: Arc<[RootIndex]>,
    },
    /// It can be planned only after an ancestor is applied or put right.
    Deferred(Deferral, Vec<Diagnostic>),
    Failed(Vec<Diagnostic>),
}

/// Why a root is deferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Deferral {
    /// This ancestor has no plan.
    After(RootIndex),
    /// It cannot be given the planned outputs of this root.
    Reads(RootIndex),
    /// Its plan fails, and this is the nearest ancestor that changes.
    FailsBefore(RootIndex),
    /// It cannot be previewed with the state that a move will give it.
    Move,
}

impl Verdict {
    pub(crate) fn plan(&self) -> Option<&Arc<MemberPlan>> {
        match self {
            Self::Planned { plan, .. } => Some(plan),
            _ => None,
        }
    }
}

pub(crate) enum Task {
    /// A plan that can be applied: of one root in its directory, or of estates together.
    Own { members: Vec<RootIndex>, alone: bool },
    /// A composed plan. `planned` has the plan of each upstream outside it whose outputs a member
    /// reads and are not applied yet, by the member and the upstream.
    Composed { members: Vec<RootIndex>, planned: PlannedUpstream, lookups: PendingByRoot },
    /// The preview of one root by itself, with `planned` as above.
    StandIn { root: RootIndex, planned: PlannedUpstream, lookups: PendingByRoot },
}

/// The plans of upstream roots that are not applied yet, by the reader and the upstream.
pub(crate) type PlannedUpstream = BTreeMap<(RootIndex, RootIndex), Arc<MemberPlan>>;

pub(crate) struct Report {
    pub(crate) members: Vec<RootIndex>,
    pub(crate) result: Result<Vec<Arc<MemberPlan>>, Unplanned>,
}

/// Why a task gave no plans.
pub(crate) enum Unplanned {
    Failed(PlanFailure),
    /// This estate cannot be in one plan with the others, for the given reason.
    SetAside(RootIndex, String),
}

enum Phase {
    Open,
    NeedsOwnPlan,
    /// With the errors of its composed preview, if it had one.
    NeedsStandIn(Vec<Diagnostic>),
    Running,
    /// With what every member of the same composed plan would give its readers.
    Drafted(Arc<MemberPlan>, Arc<BTreeMap<RootIndex, Effect>>),
    /// The composed plan of these members failed because of it.
    Blamed(Vec<Diagnostic>, Arc<[RootIndex]>),
    Decided(Verdict),
}

/// The outputs that a plan leaves, or `None` if it changes nothing.
type Effect = Option<BTreeMap<String, PlannedOutput>>;

/// Which part of its group a root is composed with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subgroup {
    Whole,
    /// One of the [`pieces`] of a large group.
    Piece(RootIndex),
    /// A half of a plan that failed with nobody to blame, known by its first root.
    Half(RootIndex),
    /// The previews of one wave, without their descendants.
    Wave(usize),
}

struct Root {
    phase: Phase,
    method: Method,
    subgroup: Subgroup,
    /// The ancestors in other pieces that its last composed plan took to be unchanged.
    assumed: Vec<RootIndex>,
    /// What its verdict means for its readers, and which outputs that changes.
    effect: Effect,
    changed_outputs: BTreeSet<String>,
    wave: usize,
    /// Whether its copy has been seen to plan otherwise than it does.
    copy_differs: bool,
    /// Whether its preview has failed on planned values, which say less than an ancestor's copy.
    needs_support: bool,
    /// The roots whose planned outputs its last composed plan was given.
    given: Vec<RootIndex>,
    /// Whether its last composed plan was started before all that it looks up had a verdict.
    looked_up_early: bool,
    /// Why it was not composed after all.
    set_aside: Option<String>,
}

pub(crate) struct Planning<'g> {
    graph: &'g Graph,
    roots: PerRoot<Root>,
    pieces: PerRoot<Option<RootIndex>>,
    slots: Slots,
    /// The composed plans that are being made, by first member, each with the members that count.
    composing: BTreeMap<RootIndex, Vec<RootIndex>>,
    /// The stand-ins that are being planned, each with the errors of its composed preview.
    standing_in: BTreeMap<RootIndex, Vec<Diagnostic>>,
    /// Whether every draft is a verdict, so that it can be compared with the root's own plan.
    keeps_drafts: bool,
}

impl<'g> Planning<'g> {
    pub(crate) fn new(graph: &'g Graph, limits: Limits) -> Self {
        let pieces = pieces::cut(graph, limits.busy);
        let roots = graph.nodes.map(|root, node| Root {
            phase: Phase::Open,
            method: node.method,
            subgroup: pieces[root].map_or(Subgroup::Whole, Subgroup::Piece),
            assumed: Vec::new(),
            effect: None,
            changed_outputs: BTreeSet::new(),
            wave: 1,
            copy_differs: false,
            needs_support: false,
            given: Vec::new(),
            looked_up_early: false,
            set_aside: None,
        });
        let (slots, (composing, standing_in)) = (Slots::new(limits), Default::default());
        Self { graph, roots, pieces, slots, composing, standing_in, keeps_drafts: false }
    }

    /// Composes whatever can be composed, and takes each draft as it is.
    pub(crate) fn keep_drafts(&mut self) {
        self.keeps_drafts = true;
    }

    pub(crate) fn decide(&mut self, root: RootIndex, verdict: Verdict) {
        if let Some(plan) = verdict.plan() {
            self.roots[root].effect = self.effect(root, plan);
            self.roots[root].changed_outputs = plan.slice.changed_outputs();
        }
        self.roots[root].wave = self.wave_of(root);
        self.roots[root].phase = Phase::Decided(verdict);
    }

    /// `None` only if planning was cut short.
    pub(crate) fn verdict(&self, root: RootIndex) -> Option<&Verdict> {
        match &self.roots[root].phase {
            Phase::Decided(verdict) => Some(verdict),
            _ => None,
        }
    }

    pub(crate) fn plan_of(&self, root: RootIndex) -> Option<&Arc<MemberPlan>> {
        self.verdict(root)?.plan()
    }

    /// Whether a root's descendants must assume that applying it changes something.
    pub(crate) fn changes(&self, root: RootIndex) -> bool {
        self.roots[root].effect.is_some() || self.hides_its_changes(root)
    }

    /// Whether a root has a verdict but no plan. A check for drift goes on past such a root, as a
    /// refresh changes no object.
    fn hides_its_changes(&self, root: RootIndex) -> bool {
        self.graph.mode != Mode::RefreshOnly
            && self.verdict(root).is_some_and(|verdict| verdict.plan().is_none())
    }

    pub(crate) fn method(&self, root: RootIndex) -> Method {
        self.roots[root].method
    }

    pub(crate) fn set_aside_because(&self, root: RootIndex) -> Option<&str> {
        self.roots[root].set_aside.as_deref()
    }

    pub(crate) fn changed_outputs(&self, root: RootIndex) -> &BTreeSet<String> {
        &self.roots[root].changed_outputs
    }

    /// Each root's depth among the changes.
    pub(crate) fn waves(&self) -> PerRoot<usize> {
        let nodes = self.graph.nodes.map(|root, node| WaveNode {
            ancestors: node.ancestors.iter().map(|other| other.0).collect(),
            changed: self.changes(root),
            shared_apply: match self.verdict(root) {
                Some(Verdict::Planned { applied_with, .. }) => applied_with.first().map(|it| it.0),
                _ => None,
            },
        });
        terrace_compose::waves(nodes.values()).into_iter().collect()
    }

    /// The reads of a root that the stored states do not serve yet, with the plans that will.
    pub(crate) fn pending_reads(
        &self,
        root: RootIndex,
    ) -> impl Iterator<Item = (&Read, &Arc<MemberPlan>)> {
        self.graph.nodes[root].reads.iter().filter_map(|read| {
            let plan = self.plan_of(read.from)?;
            let changes = || self.changed_outputs(read.from).iter().any(|name| read.takes(name));
            let is_pending = match self.graph.mode {
                Mode::Normal => self.graph.nodes[read.from].lacks_state || changes(),
                Mode::RefreshOnly => changes(),
                Mode::Destroy => false,
            };
            is_pending.then_some((read, plan))
        })
    }

    /// The lookups of a root that will give something else once an ancestor is applied, by that ancestor.
    pub(crate) fn pending_lookups(
        &self,
        root: RootIndex,
    ) -> impl Iterator<Item = (RootIndex, Pending)> {
        self.graph.nodes[root].lookups.iter().flat_map(|(&writer, all)| {
            let pending = match self.plan_of(writer) {
                Some(plan) if self.graph.mode == Mode::Normal && self.changes(writer) => {
                    lookups::pending(all, &plan.slice, self.graph.nodes[writer].lacks_state)
                }
                _ => Vec::new(),
            };
            pending.into_iter().map(move |pending| (writer, pending))
        })
    }

    fn lookups_of(&self, roots: impl IntoIterator<Item = RootIndex>) -> PendingByRoot {
        let pending = |root| self.pending_lookups(root).map(|(_, pending)| pending).collect();
        roots.into_iter().map(|root| (root, pending(root))).collect()
    }

    /// The plans behind a root's pending reads.
    pub(crate) fn planned_upstream(&self, root: RootIndex) -> PlannedUpstream {
        self.pending_reads(root).map(|(read, plan)| ((root, read.from), plan.clone())).collect()
    }

    /// The nearest ancestor whose changes a root's preview puts its data sources off for.
    pub(crate) fn gated_by(&self, root: RootIndex) -> Option<RootIndex> {
        if self.graph.nodes[root].is_gated() { self.changed_ancestor(root) } else { None }
    }

    fn effect(&self, root: RootIndex, plan: &MemberPlan) -> Effect {
        let changes = match self.graph.mode {
            Mode::Normal => plan.slice.has_work() || self.graph.nodes[root].lacks_state,
            // Of all that a refresh records, only the outputs reach another root.
            Mode::Destroy | Mode::RefreshOnly => plan.slice.has_work(),
        };
        // Only a wholly known value has a type, and then the value says as much.
        let untyped = |(name, output)| (name, PlannedOutput { ty: None, ..output });
        changes.then(|| plan.slice.planned_outputs().into_iter().map(untyped).collect())
    }

    fn ancestors(&self, root: RootIndex) -> impl Iterator<Item = RootIndex> + use<'g> {
        self.graph.nodes[root].ancestors.iter().rev().copied()
    }

    fn wave_of(&self, root: RootIndex) -> usize {
        let behind = |other| self.roots[other].wave + usize::from(self.changes(other));
        self.ancestors(root).map(behind).max().unwrap_or(1)
    }

    /// The nearest ancestor whose apply could alter this root's plan.
    fn changed_ancestor(&self, root: RootIndex) -> Option<RootIndex> {
        if self.graph.mode == Mode::Destroy {
            return None;
        }
        self.ancestors(root).find(|&other| self.changes(other))
    }

    /// Whether something is applied before a root that could alter its plan.
    fn is_preview(&self, root: RootIndex) -> bool {
        self.graph.nodes[root].awaits_move || self.changed_ancestor(root).is_some()
    }

    /// Whether a root gets its own plan at once, if no ancestor changes.
    fn skips_composing(&self, root: RootIndex) -> bool {
        let direct = self.graph.nodes[root].expects_changes
            || self.method(root) == Method::ComposedPreviewOnly;
        direct && !self.keeps_drafts
    }
}

impl Schedule for Planning<'_> {
    type Task = Task;
    type Report = Report;

    fn start(&mut self) -> Vec<Task> {
        let (mut tasks, mut open) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for root in self.roots.indices() {
            self.advance(root);
            let found = &self.roots[root];
            match found.phase {
                Phase::NeedsOwnPlan => tasks.extend(self.start_own(vec![root], true)),
                Phase::NeedsStandIn(_) => tasks.extend(self.start_stand_in(root)),
                Phase::Open if found.method != Method::Alone => {
                    open.entry((self.graph.nodes[root].group, found.subgroup))
                        .or_default()
                        .push(root);
                }
                _ => {}
            }
        }
        tasks.extend(open.values().filter_map(|candidates| self.start_together(candidates)));
        tasks
    }

    fn record(&mut self, report: Report) {
        let is_running = |root: &RootIndex| matches!(self.roots[*root].phase, Phase::Running);
        let Some(first) = report.members.iter().copied().find(is_running) else { return };
        self.slots.release(first);
        self.slots.release_dirs(first);
        match (self.composing.remove(&first), self.standing_in.remove(&first)) {
            (Some(wanted), _) => self.record_composed(&wanted, report),
            (_, Some(earlier)) => self.record_stand_in(first, report, earlier),
            _ => self.record_own(&report.members, report.result),
        }
    }
}
