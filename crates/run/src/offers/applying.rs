//! Telling the registry of a wave, before and after.

use std::collections::BTreeMap;

use terrace_apply_output::Status;
use terrace_config::Instance;
use terrace_crossmodel::{
    self as model, Applied, Impact, Key, Overrides, Participant, RootCode, Started, Value,
};
use terrace_statefile::State;

use super::code::{self, instance_name};
use crate::calls::problem;
use crate::round::Round;
use crate::{Error, Mode, RootOutcome, Run};

impl Run<'_> {
    /// Asks again whom these instances break, since a consumer may have joined after the plan.
    pub(crate) fn refuse_breaks(&self, round: &Round<'_>, picked: &[usize]) -> Result<(), Error> {
        for &at in picked.iter().filter(|_| !self.options.allow_breaking) {
            let impacts = round.plan_of(at).map_or(Ok(Vec::new()), |plan| self.impacts(at, plan));
            impacts
                .and_then(|impacts| Impact::refuse_breaks(&impacts))
                .map_err(|why| Error::root(self.selection[at].id(), why))?;
        }
        Ok(())
    }

    /// Makes the instances' offers and relations, and puts them in scope: all of them, or none.
    pub(crate) fn start_offers(&self, picked: &[usize]) -> Result<Vec<(usize, Started)>, Error> {
        let (mut all, mut source) = (Vec::new(), None);
        for &at in picked {
            let Some((participant, part)) = self.offer_part(at) else { continue };
            let source = source
                .get_or_insert_with(|| code::source(self.project, self.selection[at].instance));
            let root = RootCode { source: source.clone(), ..part.root.clone() };
            let started = match self.options.mode {
                Mode::Destroy => participant.start_destroy(&root, &part.instance),
                _ => participant.start(&root, &part.instance, &part.feed).map(Some),
            };
            match started {
                Ok(started) => {
                    started
                        .iter()
                        .flat_map(|started| &started.warnings)
                        .for_each(|warning| self.tools.warn(warning));
                    all.extend(started.map(|started| (at, started)));
                }
                Err(error) => {
                    for (_, started) in all {
                        // The first error is the one to report, and a pending receipt does no harm.
                        let _ =
                            participant.finish(started, Applied::NotStarted, Overrides::default());
                    }
                    return Err(Error::root(self.selection[at].id(), error));
                }
            }
        }
        Ok(all)
    }

    /// Records receipts and publishes. An instance for which that fails gets an error.
    pub(crate) fn finish_offers(
        &self,
        started: Vec<(usize, Started)>,
        outcomes: &mut [RootOutcome],
    ) {
        for (at, started) in started {
            let Some((participant, part)) = self.offer_part(at) else { continue };
            let (outcome, state) = (&mut outcomes[at], self.selection[at].state());
            let applied = match outcome.status {
                Status::NotStarted if !outcome.unconfirmed => Applied::NotStarted,
                _ if !outcome.is_ok() => Applied::Failed,
                _ if self.options.mode == Mode::Destroy => Applied::Destroyed,
                _ => Applied::Succeeded {
                    outputs: state.as_deref().map(outputs).unwrap_or_default(),
                    state: state.as_deref().map(version),
                },
            };
            let advice = match applied {
                Applied::Succeeded { .. } => format!(
                    "It is applied, but not published. Run `terrace offers publish {}`, or apply again.",
                    part.root.name
                ),
                _ => "Run the command again once that is put right.".to_owned(),
            };
            match participant.finish(
                started,
                applied,
                Overrides { breaking: self.options.allow_breaking, lineage: false },
            ) {
                Ok((_, warnings)) => warnings.iter().for_each(|warning| self.tools.warn(warning)),
                Err(error) => outcome.diagnostics.push(problem(format!("{error}\n{advice}"))),
            }
        }
    }

    /// Publishes an instance's offered outputs from its state as it is now, with no engine.
    pub fn publish(
        &self,
        participant: &Participant,
        root: &RootCode,
        instance: &Instance,
        overrides: Overrides,
    ) -> Result<Vec<Impact>, Error> {
        let id = &instance.id;
        crate::clients::require_location(instance)?;
        let Some(state) = self.read_now(instance)? else {
            self.tools
                .warn(format!("{id} has no state yet, so there is nothing to publish; apply it"));
            return Ok(Vec::new());
        };
        let root = RootCode { source: code::source(self.project, instance), ..root.clone() };
        let publish = || -> model::Result<_> {
            participant.publish(
                &root,
                &instance_name(instance)?,
                outputs(&state),
                Some(version(&state)),
                overrides,
            )
        };
        let (impacts, outcome) = publish().map_err(|error| Error::root(id, error))?;
        outcome.warnings.iter().for_each(|warning| self.tools.warn(warning));
        Ok(impacts)
    }
}

fn outputs(state: &State) -> BTreeMap<Key, Value> {
    let outputs = state.outputs().into_iter();
    outputs
        .filter_map(|(name, it)| {
            Some((
                name.parse().ok()?,
                Value { value: it.value, ty: it.ty, sensitive: it.sensitive },
            ))
        })
        .collect()
}

fn version(state: &State) -> (String, u64) {
    (state.lineage().to_owned(), state.serial())
}
