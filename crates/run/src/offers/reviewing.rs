//! What a plan says about offers, and how that is bound to its digest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use terrace_apply_output::Diagnostic;
use terrace_crossmodel::{
    self as model, Change, EndpointName, Impact, Key, Pin, Planned, PlannedValue,
};
use terrace_plan_slice::PlannedOutput;

use crate::calls::caution;
use crate::runner::MemberPlan;
use crate::{Error, Mode, Outside, Review, RootReview, Run};

/// Starts the names of the inputs that stand for offers. No variable has such a name.
const INPUT: &str = "offers:";

/// One instance's part in offers, as a plan shows it. It holds no value.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct OfferReview {
    /// Where the values of each of its endpoints came from.
    pub pins: BTreeMap<EndpointName, Pin>,
    /// The offered keys that change, and who binds them.
    pub impacts: Vec<Impact>,
    /// The relations that applying it makes or changes.
    pub relates: Vec<String>,
}

impl OfferReview {
    /// Whether applying the instance changes what other projects see, even if the engine has no work.
    pub fn has_changes(&self) -> bool {
        !self.impacts.is_empty() || !self.relates.is_empty()
    }

    /// The changes as plain lines.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<_> =
            self.relates.iter().map(|relation| format!("relate {relation}")).collect();
        for group in self.impacts.chunk_by(|a, b| a.endpoint == b.endpoint) {
            let offers =
                group[0].offers.iter().map(|offer| format!("{offer}:{}", group[0].endpoint));
            lines.push(format!("offer {}", offers.collect::<Vec<_>>().join(", ")));
            let widest = |cell: fn(&Impact) -> String| {
                group.iter().map(|it| cell(it).chars().count()).max().unwrap_or(0)
            };
            let (keys, changes) =
                (widest(|it| it.key.to_string()), widest(|it| it.change.to_string()));
            lines.extend(group.iter().map(|impact| {
                let sign = match impact.change {
                    Change::Added => '+',
                    Change::Removed => '-',
                    _ => '~',
                };
                format!(
                    "  {sign} {:keys$}  {:changes$}  {}",
                    impact.key,
                    impact.change,
                    impact.effect()
                )
            }));
        }
        lines
    }

    /// Fails unless no consumer of another project breaks.
    pub fn refuse_breaks(review: &Review) -> Result<(), Error> {
        let refuse = |root: &RootReview| {
            Impact::refuse_breaks(&root.offers.impacts).map_err(|why| Error::root(&root.id, why))
        };
        review.roots.iter().try_for_each(refuse)
    }

    /// How a root's consumed values or declared offers differ from those of a saved plan.
    pub(crate) fn stale(shown: &RootReview, now: &RootReview) -> Option<Outside> {
        let declared = |root: &RootReview| root.basis.inputs.get(INPUT).cloned();
        let why = match Pin::check(&shown.offers.pins, &now.offers.pins) {
            Err(why) => format!("stale: {why}"),
            Ok(()) if declared(shown) != declared(now) => {
                "its offers in terrace.toml changed".to_owned()
            }
            Ok(()) => return None,
        };
        Some(Outside { root: now.clone(), differences: vec![why] })
    }
}

impl Run<'_> {
    /// Further inputs for an instance's basis. They bind the revisions of secrets, which the
    /// variables cannot without a key, and what is offered. A relation's id would differ after its
    /// first apply.
    pub(crate) fn offer_inputs(&self, at: usize) -> Vec<(String, Json)> {
        let Some((participant, part)) = self.offer_part(at) else { return Vec::new() };
        let declaration = participant.declaration();
        let Some(root) = declaration.roots.get(&part.root.name) else { return Vec::new() };
        let offers: BTreeMap<_, _> =
            declaration.offers.iter().filter(|(_, offer)| offer.root == part.root.name).collect();
        let declared = json!({ "endpoints": root, "offers": offers, "saas": declaration.saas, "networks": declaration.config });
        let pins = part
            .feed
            .pins
            .iter()
            .map(|(endpoint, pin)| (format!("{INPUT}{endpoint}"), json!(pin.content)));
        pins.chain([(INPUT.to_owned(), declared)]).collect()
    }

    pub(crate) fn review_offers(
        &self,
        at: usize,
        plan: Option<&MemberPlan>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> OfferReview {
        let Some((participant, part)) = self.offer_part(at) else { return OfferReview::default() };
        let mut warn = |message: String| diagnostics.push(caution(message));
        let impacts =
            plan.map_or(Ok(Vec::new()), |plan| self.impacts(at, plan)).unwrap_or_else(|error| {
                warn(format!("the consumers that this affects are not known: {error}"));
                Vec::new()
            });
        let declared = participant.declaration().roots.get(&part.root.name);
        let has_clients = declared
            .is_some_and(|root| root.provides.keys().any(|name| part.feed.pins.contains_key(name)));
        if has_clients && !self.selection[at].is_new() && matches!(participant.project(), Ok(None))
        {
            warn("the registry does not know this project, so it has no connections\nIf it should have some, check --registry.".into());
        }
        let related = declared
            .iter()
            .flat_map(|root| root.related())
            .filter(|_| self.options.mode == Mode::Normal);
        let unmade = related.filter(|(endpoint, ..)| {
            part.feed.pins.get(*endpoint).is_some_and(|pin| pin.relation.is_none())
        });
        let relates = unmade
            .map(|(endpoint, _, from)| format!("{}:{endpoint} to {from}", part.root.name))
            .collect();
        OfferReview { pins: part.feed.pins.clone(), impacts, relates }
    }

    /// Asks the registry whom an instance's plan affects.
    pub(super) fn impacts(&self, at: usize, plan: &MemberPlan) -> model::Result<Vec<Impact>> {
        let part = self.offer_part(at).filter(|_| self.options.mode != Mode::RefreshOnly);
        let Some((participant, part)) = part else { return Ok(Vec::new()) };
        let stored = self.selection[at].state().map(|state| state.outputs()).unwrap_or_default();
        let kept = |(name, it): (&String, &terrace_statefile::Output)| {
            let output = PlannedOutput {
                value: it.value.clone(),
                unknown: false.into(),
                ty: Some(it.ty.clone()),
                sensitive: it.sensitive,
            };
            (name.clone(), output)
        };
        let after = match self.options.mode {
            Mode::Destroy => BTreeMap::new(),
            _ if plan.slice.has_work() => plan.slice.planned_outputs(),
            // A slice with no work need not list the outputs.
            _ => stored.iter().map(kept).collect(),
        };
        let mut outputs = BTreeMap::new();
        for (name, output) in after {
            let value = match (output.unknown == false, output.sensitive) {
                (false, _) => PlannedValue::Unknown,
                (true, false) => PlannedValue::Known(output.value),
                (true, true) if stored.get(&name).is_some_and(|old| old.value == output.value) => {
                    PlannedValue::SameSecret
                }
                (true, true) => PlannedValue::NewSecret,
            };
            outputs.extend(
                name.parse::<Key>().map(|key| {
                    (key, Planned { ty: output.ty, sensitive: output.sensitive, value })
                }),
            );
        }
        participant.impact(&part.root, &part.instance, &outputs)
    }
}
