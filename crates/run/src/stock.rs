//! Ways to look at instances as the stock engine does: their outputs, and a second plan.

use std::collections::{BTreeMap, BTreeSet};

use terrace_config::{Instance, InstanceId};
use terrace_plan_slice::within;
use terrace_statefile::Output;

use crate::pool::{self, hold};
use crate::round::Round;
use crate::{Error, Run};

/// How a root's composed plan compares with its stock plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// They show the same changes.
    Same,
    /// They differ in these ways.
    Different(Vec<String>),
    /// They cannot be compared, for this reason.
    Skipped(String),
    /// Neither way could plan it, for this reason.
    Failed(String),
}

impl Run<'_> {
    /// The stored outputs of any instances of the project, secrets included. No lock is taken.
    ///
    /// One that holds a sensitive output of an unselected ancestor counts as sensitive too.
    pub fn outputs(&self, instances: &[&Instance]) -> Vec<Result<BTreeMap<String, Output>, Error>> {
        pool::map(instances, pool::REQUESTS, |instance| {
            if instance.estate.is_some() {
                return self.recorded_outputs(instance);
            }
            crate::clients::require_location(instance)?;
            let mut outputs =
                self.read_now(instance)?.map(|state| state.outputs()).unwrap_or_default();
            let mut secrets = terrace_plan_slice::Secrets::default();
            self.distant_secrets(&instance.id).iter().for_each(|value| secrets.add(value));
            for output in outputs.values_mut() {
                let text = output.value.to_string();
                output.sensitive |= secrets.mask(&text) != text;
            }
            Ok(outputs)
        })
    }

    /// Plans every instance composed and then with the stock engine, and compares the two.
    pub fn verify(&self) -> Result<Vec<(InstanceId, Comparison)>, Error> {
        let all: Vec<_> = (0..self.selection.len()).collect();
        let composed = Round::plan(self, &all, &Default::default())?;
        let reviews = composed.review(&all);
        let compare = |&at: &usize| {
            let review = &reviews[at];
            let first_error = || {
                review
                    .diagnostics
                    .iter()
                    .find(|found| found.error)
                    .map(|found| found.summary.clone())
            };
            let Some(plan) = composed.plan_of(at) else {
                return review.reason.clone().map_or_else(
                    || Comparison::Failed(first_error().unwrap_or_default()),
                    Comparison::Skipped,
                );
            };
            if let Some(why) = &review.alone_because {
                return Comparison::Skipped(format!("it runs alone: {why}"));
            }
            if self.selection[at].is_stateless() {
                return Comparison::Skipped(
                    "it is an estate, which its engine composes".to_owned(),
                );
            }
            let edges = self.project.edges(&review.id);
            if let Some(edge) = edges.iter().find(|edge| composed.pending_values(edge).is_some()) {
                return Comparison::Skipped(format!(
                    "a stock plan cannot see the changes of {} until they are applied",
                    edge.to
                ));
            }
            let mask = hold(&self.selection[at].secrets).mask.clone();
            let mut stock = crate::runner::Alone::new(self, at);
            let planned = crate::Runner::plan(&mut stock);
            crate::Runner::release(&mut stock);
            let differences: BTreeSet<_> = match planned {
                Ok(plans) => (plans.iter())
                    .flat_map(|stock| {
                        within(&stock.slice, &plan.slice)
                            .into_iter()
                            .chain(within(&plan.slice, &stock.slice))
                    })
                    .map(|difference| {
                        difference.attribute.map_or(difference.address.clone(), |name| {
                            format!("{}: {name}", difference.address)
                        })
                    })
                    .collect(),
                Err(failure) => failure
                    .general
                    .iter()
                    .map(|error| format!("the stock plan fails: {}", error.summary))
                    .collect(),
            };
            if differences.is_empty() {
                return Comparison::Same;
            }
            Comparison::Different(
                differences.iter().map(|difference| mask.mask(difference)).collect(),
            )
        };
        let comparisons = pool::map(&all, self.options.jobs, compare);
        self.tools.go_on()?;
        Ok(self.ids(&all).into_iter().zip(comparisons).collect())
    }
}

impl Comparison {
    /// Whether it gives no cause for concern.
    pub fn is_ok(&self) -> bool {
        matches!(self, Self::Same | Self::Skipped(_))
    }
}
