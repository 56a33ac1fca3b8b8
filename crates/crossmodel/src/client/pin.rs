//! What ties an apply to the values that its plan saw.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::listed;
use crate::routes::encode;
use crate::{Connections, Delivery, EndpointName, Generation, RelationId, Result};

/// Identifies the values that one endpoint was planned with. It holds no secret, nor a hash of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Pin {
    /// The relation and the generation; `None` if the values were read without a relation.
    pub relation: Option<(RelationId, Generation)>,
    /// A hash of the plain values and the secrets' revisions, or of the `connections` value.
    pub content: String,
}

impl Pin {
    fn of(relation: Option<(RelationId, Generation)>, content: &impl Serialize) -> Result<Self> {
        Ok(Self { relation, content: hex::encode(Sha256::digest(encode(content)?)) })
    }

    pub(super) fn of_delivery(relation: Option<RelationId>, delivery: &Delivery) -> Result<Self> {
        Self::of(
            relation.map(|id| (id, delivery.generation)),
            &(&delivery.settings, &delivery.revisions),
        )
    }

    pub(super) fn of_connections(connections: &Connections) -> Result<Self> {
        Self::of(None, &connections.value)
    }

    /// Fails with `Stale` unless a plan made with `planned` may be applied with `now`.
    pub fn check(
        planned: &BTreeMap<EndpointName, Self>,
        now: &BTreeMap<EndpointName, Self>,
    ) -> Result<()> {
        // The apply that follows a first plan makes the relation, so gaining one is no change.
        let holds = |then: &Self, now: &Self| {
            then.content == now.content
                && (then.relation.is_none() || then.relation == now.relation)
        };
        let changed = planned
            .iter()
            .filter(|(name, then)| !now.get(name.as_str()).is_some_and(|now| holds(then, now)));
        let changed = listed(changed.map(|(name, _)| name));
        ensure!(
            changed.is_empty(),
            Stale,
            "the values or the relation of the endpoint {changed} changed after the plan; plan again"
        );
        Ok(())
    }
}
