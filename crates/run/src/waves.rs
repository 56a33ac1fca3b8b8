//! Which of a round's plans make up its first wave, and can be applied as they are.

use std::collections::{BTreeMap, BTreeSet};

use terrace_compose::Standing;
use terrace_plan_slice::Action;

use crate::pool::hold;
use crate::round::{Batch, Round, Verdict};
use crate::{Error, Mode};

impl<'r> Round<'r> {
    /// Each instance's wave, by position, counting this round's first as 1.
    pub(crate) fn waves(&self) -> Vec<usize> {
        let standings = self.run.selection.iter().enumerate().map(|(at, selected)| {
            let Some(verdict) = self.verdict(at) else { return Standing::default() };
            let mut standing = Standing {
                ancestors: &selected.ancestors,
                changed: self.is_changed(at) || self.superseded.contains(&at),
                wired_by_engine: selected.is_stateless(),
                ..Standing::default()
            };
            if let Verdict::Planned { plan, batch, gated } = verdict {
                let deletes = |change: &terrace_plan_slice::Change<'_>| {
                    change.managed && (change.action.deletes() || change.action.replaces())
                };
                standing.deletes = plan.slice.changes().iter().any(deletes);
                (standing.plan, standing.gated) = (*batch, *gated);
                (standing.reads_files, standing.writes_files) =
                    (selected.assessment.reads_files, selected.assessment.writes_files);
            }
            standing
        });
        terrace_compose::waves(&standings.collect::<Vec<_>>())
    }

    /// Plans the first wave again without previews, wherever a plan holds both and one of its
    /// first-wave members is `worth` it. A plan that holds a preview is never applied, and nor
    /// is one whose members are all idle.
    pub(crate) fn isolate(&mut self, worth: &dyn Fn(&Self, usize) -> bool) -> Result<(), Error> {
        loop {
            let waves = self.waves();
            let mut first: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            for (at, wave) in waves.iter().enumerate() {
                if let (Some(batch), 1) = (self.batch_of(at), wave) {
                    first.entry(batch).or_default().push(at);
                }
            }
            let mut again = Vec::new();
            for (number, members) in first {
                let whole = hold(&self.batches)[number]
                    .as_ref()
                    .is_some_and(|batch| batch.members == members);
                let (idle, busy): (Vec<_>, Vec<_>) =
                    members.into_iter().partition(|&at| self.is_idle(at));
                if whole && !busy.is_empty() {
                    continue;
                }
                idle.into_iter().for_each(|at| self.excuse(at));
                if busy.iter().any(|&at| worth(self, at)) {
                    hold(&self.batches)[number] = None;
                    again.extend(busy);
                }
            }
            if again.is_empty() {
                return Ok(());
            }
            again.sort_unstable();
            self.plan_again(&again)?;
        }
    }

    fn plan_again(&mut self, picked: &[usize]) -> Result<(), Error> {
        for &at in picked {
            if self.is_changed(at) {
                self.superseded.insert(at);
            }
            self.verdicts[at].take();
        }
        self.plan_groups(picked)
    }

    /// The engine plan that an instance is to be applied with.
    fn batch_of(&self, at: usize) -> Option<usize> {
        match self.verdict(at)? {
            Verdict::Planned { batch, .. } => *batch,
            _ => None,
        }
    }

    /// Whether an instance needs no engine: it has nothing to apply or store, and nor will it have.
    fn is_idle(&self, at: usize) -> bool {
        self.plan_of(at).is_some_and(|plan| plan.idle)
            && !self.run.selection[at].ancestors.iter().any(|&other| self.is_changed(other))
    }

    /// Takes an instance out of its engine plan.
    fn excuse(&mut self, at: usize) {
        if let Some(Verdict::Planned { batch, .. }) = self.verdicts[at].get_mut() {
            *batch = None;
        }
    }

    /// Has an instance whose plan was refused count as failed, and releases its engine plan.
    pub(crate) fn withdraw(&mut self, at: usize) {
        let Some(ruling) = self.rulings.remove(&at) else { return };
        self.forget(at);
        self.decide(at, Verdict::Failed(ruling.errors));
    }

    /// Plans again, wave by wave, each preview whose replacements a descendant's
    /// `create_before_destroy` may have turned round. Its own wave will be planned without that one.
    pub(crate) fn confine_previews(&mut self) -> Result<(), Error> {
        let (run, waves) = (self.run, self.waves());
        let creates_first = |at: usize| {
            self.plan_of(at).is_some_and(|plan| {
                plan.slice.changes().iter().any(|change| change.action == Action::CreateDelete)
            })
        };
        let mut again: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for (at, selected) in run.selection.iter().enumerate() {
            let mut files = selected
                .instance
                .tree
                .nodes
                .iter()
                .filter_map(|node| node.module.as_ref())
                .flat_map(|module| &module.files);
            if run.options.mode == Mode::Normal
                && files.any(|file| file.text().contains("create_before_destroy"))
            {
                let reached = |&&other: &&usize| {
                    waves[other] > 1
                        && self.batch_of(other) == self.batch_of(at)
                        && creates_first(other)
                };
                for &other in selected.ancestors.iter().filter(reached) {
                    again.entry(waves[other]).or_default().insert(other);
                }
            }
        }
        for wave in again.into_values() {
            self.plan_again(&Vec::from_iter(wave))?;
        }
        Ok(())
    }

    /// Takes the plans that hold the first wave and nothing else. The others are released.
    pub(crate) fn take_first_wave(&self) -> Vec<Batch<'r>> {
        let waves = self.waves();
        let batches = std::mem::take(&mut *hold(&self.batches)).into_iter().enumerate();
        let is_first = |number, &at: &usize| waves[at] == 1 && self.batch_of(at) == Some(number);
        let mut first: Vec<_> = batches
            .filter_map(|(number, batch)| {
                batch.filter(|it| it.members.iter().all(|at| is_first(number, at)))
            })
            .collect();
        first.sort_by_key(|batch| batch.members.first().copied());
        first
    }
}
