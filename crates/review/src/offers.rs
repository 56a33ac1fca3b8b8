//! What a plan says about offers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use terrace_crossmodel::{Change, EndpointName, Impact, Pin};

use crate::{RootReview, UnapprovedRoot};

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
    /// Starts the names of the inputs of a basis that stand for offers. No variable has such a name.
    pub const INPUT: &str = "offers:";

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

    /// How a root's consumed values or declared offers differ from those of a saved plan.
    pub fn stale(shown: &RootReview, now: &RootReview) -> Option<UnapprovedRoot> {
        let declared = |root: &RootReview| root.basis.inputs.get(Self::INPUT).cloned();
        let why = match Pin::check(&shown.offers.pins, &now.offers.pins) {
            Err(why) => format!("stale: {why}"),
            Ok(()) if declared(shown) != declared(now) => {
                "its offers in terrace.toml changed".to_owned()
            }
            Ok(()) => return None,
        };
        Some(UnapprovedRoot::differing(now, vec![why]))
    }
}
