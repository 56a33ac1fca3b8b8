//! Collecting what an apply did to each root, from any thread.

use std::sync::{Mutex, PoisonError};

use terrace_apply_output::Status;
use terrace_plan_slice::Counts;
use terrace_review::{Applied, PlanStatus, Review, RootOutcome, RootReview, Stop, UnapprovedRoot};

use crate::masks::Mask;
use crate::pool::acquire;
use crate::schedule::applying::Ending;
use crate::schedule::{Graph, PerRoot, RootIndex};
use crate::{Error, MemberOutcome};

pub(crate) struct Outcomes {
    /// Whether the first plan found that each root has no changes.
    quiet: PerRoot<bool>,
    so_far: Mutex<SoFar>,
}

struct SoFar {
    roots: PerRoot<RootOutcome>,
    unapproved: Vec<UnapprovedRoot>,
    /// The first error that is no engine's.
    error: Option<Error>,
}

impl Outcomes {
    /// No root has started, but those that the review has an error for have failed.
    pub(crate) fn new(review: &Review) -> Self {
        let roots = review.roots.iter().map(not_applied).collect();
        let quiet = review.roots.iter().map(|root| root.status == PlanStatus::NoChanges).collect();
        Self { quiet, so_far: Mutex::new(SoFar { roots, unapproved: Vec::new(), error: None }) }
    }

    pub(crate) fn set(&self, root: RootIndex, outcome: RootOutcome) {
        acquire(&self.so_far).roots[root] = outcome;
    }

    /// Changes what is noted of a root.
    pub(crate) fn amend(&self, root: RootIndex, change: impl FnOnce(&mut RootOutcome)) {
        change(&mut acquire(&self.so_far).roots[root]);
    }

    /// Notes that a root could not be planned when it was due, or that a guard refused that plan.
    pub(crate) fn fail(&self, root: RootIndex, review: &RootReview) {
        self.set(root, not_applied(review));
    }

    pub(crate) fn stop(&self, error: Error) {
        acquire(&self.so_far).error.get_or_insert(error);
    }

    pub(crate) fn leave_unapproved(&self, outside: Vec<UnapprovedRoot>) {
        acquire(&self.so_far).unapproved.extend(outside);
    }

    /// The outcome of a root that had nothing to do.
    pub(crate) fn unchanged(&self, root: RootIndex) -> RootOutcome {
        RootOutcome { status: Status::NoChanges, ..acquire(&self.so_far).roots[root].clone() }
    }

    /// The outcome of a root that an engine has applied, without its secrets.
    pub(crate) fn of_apply(
        &self,
        root: RootIndex,
        applied: MemberOutcome,
        seconds: f64,
        mask: &Mask,
    ) -> RootOutcome {
        RootOutcome {
            status: applied.outcome.status,
            counts: applied.outcome.counts,
            seconds,
            unsaved: applied.unsaved.map(|why| mask.secrets.mask(&why)),
            last_copy: applied.last_copy,
            unconfirmed: applied.outcome.unconfirmed,
            diagnostics: applied.diagnostics.iter().map(|found| mask.diagnostic(found)).collect(),
            ..self.unchanged(root)
        }
    }

    pub(crate) fn finish(self, graph: &Graph, ending: &dyn Fn(RootIndex) -> Ending) -> Applied {
        let SoFar { mut roots, mut unapproved, error } =
            self.so_far.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (root, node) in graph.nodes.iter() {
            let unchanged = |other: &RootIndex| roots[*other].status == Status::NoChanges;
            // A root with nothing to do, behind others with nothing to do, is as good as done.
            let is_unaffected = self.quiet[root] && node.ancestors.iter().all(unchanged);
            match ending(root) {
                Ending::Done { .. } => roots[root].done = roots[root].is_ok(),
                Ending::NotStarted | Ending::HeldBack(_)
                    if is_unaffected
                        && !node.ancestors.iter().any(|&it| roots[it].has_failed()) =>
                {
                    roots[root].status = Status::NoChanges;
                }
                Ending::HeldBack(other) => {
                    let is_unapproved = ending(other) == Ending::Unapproved;
                    let why = if is_unapproved { "needs approval" } else { "has an error" };
                    roots[root].reason =
                        Some(format!("it comes after {}, which {why}", roots[other].id));
                }
                Ending::Unapproved => roots[root].reason = Some("it needs approval".to_owned()),
                _ => {}
            }
        }
        unapproved.sort_by(|a, b| a.root.id.cmp(&b.root.id));
        let stop = match error {
            Some(error) => Some(Stop::Error(error.into())),
            None if unapproved.is_empty() => None,
            None => Some(Stop::Unapproved(unapproved)),
        };
        Applied { roots: roots.into_values(), stop }
    }
}

fn not_applied(review: &RootReview) -> RootOutcome {
    let failed = review.status == PlanStatus::Error;
    RootOutcome {
        id: review.id.clone(),
        path: review.path.clone(),
        status: if failed { Status::Failed } else { Status::NotStarted },
        counts: Counts::default(),
        moved: 0,
        done: false,
        seconds: 0.0,
        reason: None,
        unsaved: None,
        last_copy: None,
        unconfirmed: false,
        diagnostics: if failed { review.diagnostics.clone() } else { Vec::new() },
    }
}
