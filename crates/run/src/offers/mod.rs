//! Offers in a run: values in before the plan, and receipts and outputs out after the apply.
//!
//! A project that declares no offer, saas or endpoint never opens a registry.

mod applying;
mod code;
mod reviewing;
mod trust;

use std::collections::{BTreeMap, BTreeSet};

use terrace_config::{Instance, InstanceId, Project};
use terrace_crossmodel::{
    self as model, AppName, Feed, InstanceName, ModelInfo, Participant, Purpose, Registry, RootCode,
};

pub(crate) use applying::Started;
pub use applying::publish;
pub use code::{instance_name, root_code};

use crate::{Error, Tools};

/// The instances of a run that take part in offers.
pub(crate) struct Offers {
    participant: Participant,
    parts: BTreeMap<InstanceId, Part>,
}

struct Part {
    root: RootCode,
    instance: InstanceName,
    /// What it is planned with.
    feed: Feed,
}

impl Tools {
    /// Gives these instances the values of their relations, and has later runs with these tools
    /// publish and record receipts for them. One whose values cannot be had gets a problem.
    ///
    /// `connect` is called only if one of them may take part in an offer.
    pub fn feed_offers(
        &mut self,
        project: &mut Project,
        ids: &BTreeSet<InstanceId>,
        purpose: Purpose,
        connect: &dyn Fn() -> model::Result<Registry>,
    ) -> Result<(), Error> {
        let Some(declaration) = project.offers.clone().filter(|declared| !declared.is_empty())
        else {
            return Ok(());
        };
        let instances = ids.iter().filter_map(|id| project.instances.get(id));
        let named: Vec<_> = instances
            .filter_map(|instance| Some((instance, project.root_name(&instance.path)?)))
            .collect();
        if named.is_empty() {
            return Ok(());
        }
        let mut taking_part: BTreeSet<_> = declaration.roots.keys().cloned().collect();
        let opened = connect().and_then(|registry| {
            let participant = Participant::new(registry, declaration);
            trust::refuse_another(&project.top, &participant)?;
            let known = known_roots(&participant)?;
            Ok((participant, known))
        });
        let (participant, known) = match opened {
            Ok(opened) => opened,
            Err(error) if named.iter().any(|(_, name)| taking_part.contains(name)) => {
                return Err(error.into());
            }
            Err(error) => {
                self.warn(format!(
                    "going on without the registry, which these roots do not need: {error}"
                ));
                return Ok(());
            }
        };
        taking_part.extend(known);

        let (mut parts, mut values, mut warned) =
            (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
        for (instance, name) in named.iter().filter(|(_, name)| taking_part.contains(name)) {
            self.go_on()?;
            let part = Part::read(&participant, project, instance, name, purpose);
            let warnings = part.iter().flat_map(|part| &part.feed.warnings);
            warnings
                .filter(|warning| warned.insert(warning.to_string()))
                .for_each(|warning| self.warn(warning));
            values.insert(
                instance.id.clone(),
                part.as_ref().map(Part::values).map_err(ToString::to_string),
            );
            parts.extend(part.map(|part| (instance.id.clone(), part)));
        }
        let supplied: Vec<_> = values.keys().cloned().collect();
        project.supply(values, &self.fetcher(project)?);
        // The new analysis has dropped the pins.
        self.packages(project)?.pin(project, &supplied);
        self.offers = Some(Offers { participant, parts });
        Ok(())
    }
}

/// The engine would take a default for a variable that was not supplied.
pub(crate) fn check_supplied(instance: &Instance) -> Result<(), String> {
    match instance.unsupplied() {
        [] => Ok(()),
        [variable, ..] => {
            Err(format!("var.{variable} comes from an offer, and this command has not read it"))
        }
    }
}

/// The roots that the registry has endpoints or relations for, whatever `terrace.toml` says now.
fn known_roots(participant: &Participant) -> model::Result<BTreeSet<AppName>> {
    let Some(project) = participant.project()? else { return Ok(BTreeSet::new()) };
    let (registry, model) = (project.registry(), project.model_uuid());
    let related = registry
        .consuming_relations(model)?
        .into_iter()
        .map(|it| it.endpoints[0].application.clone());
    Ok(related.chain(registry.offered_roots(model)?).collect())
}

impl Part {
    fn read(
        participant: &Participant,
        project: &Project,
        instance: &Instance,
        name: &AppName,
        purpose: Purpose,
    ) -> model::Result<Self> {
        if instance.estate.is_some() {
            let why = "it is an estate, and only a root with a state can make or use offers";
            return Err(model::Error::new(model::ErrorKind::NotValid, why));
        }
        let (root, instance) = (root_code(project, name)?, instance_name(instance)?);
        Ok(Self { feed: participant.feed(&root, &instance, purpose)?, root, instance })
    }

    fn values(&self) -> BTreeMap<String, serde_json::Value> {
        self.feed
            .values
            .iter()
            .map(|(variable, value)| (variable.to_string(), value.value.clone()))
            .collect()
    }
}

/// One instance that takes part in offers.
#[derive(Clone, Copy)]
pub(crate) struct Party<'a> {
    id: &'a InstanceId,
    participant: &'a Participant,
    part: &'a Part,
}

impl Tools {
    pub(crate) fn party<'a>(&'a self, id: &'a InstanceId) -> Option<Party<'a>> {
        let offers = self.offers.as_ref()?;
        Some(Party { id, participant: &offers.participant, part: offers.parts.get(id)? })
    }
}
