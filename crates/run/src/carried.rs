//! Empty previews that need not be made again in their own wave.
//!
//! A provider may see anything that an ancestor did, so most roots are always planned again. But
//! the plan of one that has no provider and reads no file follows from its state and the outputs
//! that it reads. While those stay the same, so does the plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use terrace_config::{EdgeKind, Target};
use terrace_statefile::{Output, State};

use crate::Run;
use crate::round::Round;
use crate::runner::MemberPlan;

/// The idle plans of earlier rounds, by position, with what each followed from.
#[derive(Default)]
pub(crate) struct Carried(BTreeMap<usize, (MemberPlan, Grounds)>);

/// All that can change during a run, of what an instance's plan follows from.
struct Grounds {
    own: Arc<State>,
    /// The outputs that each of its edges carries.
    read: Vec<BTreeMap<String, Output>>,
}

impl Carried {
    /// Notes the plans that a round has made for `picked`, before any of it is applied.
    pub(crate) fn note(&mut self, round: &Round<'_>, picked: &BTreeSet<usize>) {
        let run = round.run;
        for &at in picked.iter().filter(|&&at| round.verdict(at).is_some()) {
            let idle = round.plan_of(at).filter(|plan| plan.idle);
            match idle.and_then(|plan| Some((Grounds::of(run, at)?, plan))) {
                Some((grounds, plan)) => self.0.insert(at, (plan.clone(), grounds)),
                None => self.0.remove(&at),
            };
        }
    }

    /// The plans that still hold among `picked`, which are sorted and whose states were just read.
    pub(crate) fn still_holding(
        &self,
        round: &Round<'_>,
        picked: &[usize],
    ) -> BTreeMap<usize, MemberPlan> {
        let mut holding = BTreeMap::new();
        for &at in picked.iter().filter(|&&at| round.verdict(at).is_none()) {
            let Some((plan, then)) = self.0.get(&at) else { continue };
            // An ancestor that is planned anew may yet change what this instance reads.
            let settled =
                |other: &usize| holding.contains_key(other) || picked.binary_search(other).is_err();
            if round.run.selection[at].ancestors.iter().all(settled)
                && Grounds::of(round.run, at)
                    .is_some_and(|now| now.read == then.read && now.own.same_content(&then.own))
            {
                holding.insert(at, plan.clone());
            }
        }
        holding
    }
}

impl Grounds {
    /// `None` if the instance's plan could follow from anything else.
    fn of(run: &Run<'_>, at: usize) -> Option<Self> {
        let selected = &run.selection[at];
        let mut reads = selected.instance.reads.iter().flat_map(|read| &read.instances);
        if selected.assessment.starts_providers()
            || selected.assessment.reads_files
            || !reads.all(|read| matches!(read.target, Target::Instance(_)))
        {
            return None;
        }
        let edges = run.project.edges(selected.id()).iter();
        let read = edges.filter(|edge| edge.kind != EdgeKind::After).map(|edge| {
            let mut outputs = run.stored(&edge.to)?.outputs();
            outputs.retain(|name, _| edge.outputs.as_ref().is_none_or(|used| used.contains(name)));
            Some(outputs)
        });
        Some(Self { own: selected.state()?, read: read.collect::<Option<_>>()? })
    }
}
