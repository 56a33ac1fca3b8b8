//! What a data source will give once its writer's plan is applied.
//!
//! Only the values of parameters, secrets and outputs are foreseen. Whatever else may change is unknown.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::Lookup;
use super::table::{self, UpdateVisibility};
use super::term::Fit;

/// A change that a plan makes to one managed object.
pub struct ObjectChange<'a> {
    /// The object's address in its root.
    pub address: &'a str,
    /// Its type.
    pub type_name: &'a str,
    /// Whether it is changed in place, and not created, replaced or deleted.
    pub is_update: bool,
    /// Its attributes now, or null.
    pub before: &'a Json,
    /// The known ones afterwards, or null.
    pub after: &'a Json,
    /// `true` wherever `after` is unknown.
    pub after_unknown: &'a Json,
}

/// How a data source will differ from what it would read now.
#[derive(Clone, Default)]
pub struct Foreseen {
    /// Whether it cannot be read yet, so that all that it computes is unknown.
    pub waits: bool,
    /// If it is read now, the attributes that will stay as they are. The others are unknown.
    pub kept: BTreeSet<String>,
    /// The attributes whose new values are planned.
    pub values: BTreeMap<String, ForeseenValue>,
    /// The addresses of the objects, or the names of the outputs, whose changes it will see.
    pub causes: BTreeSet<String>,
}

/// The planned value of an attribute of a data source.
#[derive(Clone)]
pub struct ForeseenValue {
    /// The known parts.
    pub value: Json,
    /// `true` wherever the value is unknown.
    pub unknown: Json,
    /// Whether the provider marks the attribute as sensitive.
    pub sensitive: bool,
}

impl ForeseenValue {
    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        !has_unknown(&self.unknown)
    }
}

impl Foreseen {
    /// What a data source gives that sees both changes.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            waits: self.waits || other.waits,
            kept: &self.kept & &other.kept,
            values: if self.values.is_empty() { other.values } else { self.values },
            causes: &self.causes | &other.causes,
        }
    }
}

impl Lookup {
    /// What the changes of its writer mean for the data source.
    /// `None` if it will give what it gives now.
    pub fn foresee(&self, changes: &[ObjectChange<'_>]) -> Option<Foreseen> {
        let (targets, mut found) = (self.query.targets(), Vec::new());
        let addresses: BTreeSet<_> = self.objects.iter().map(|it| it.address.to_string()).collect();
        for change in changes {
            let type_name = table::plain_type(change.type_name);
            let Some(&(_, update_visibility)) =
                targets.iter().find(|(target, _)| *target == type_name)
            else {
                continue;
            };
            let [before, after] = [change.before, change.after]
                .map(|it| self.query.fit_stored(type_name, it, &self.writer_dir));
            // The objects are those of the configuration, which has lost one that is deleted or renamed.
            let is_named =
                addresses.contains(change.address) || !self.is_certain() && after == Fit::Yes;
            let leaves = before == Fit::Yes && after == Fit::No;
            let mut foreseen = match update_visibility {
                _ if !is_named && !leaves => continue,
                // A secret has a version before and after, and a login may need the old one.
                _ if type_name.ends_with("_secret_version")
                    && before != Fit::No
                    && !change.after.is_null()
                    && !change.is_update =>
                {
                    Foreseen { kept: self.kept(None), ..Foreseen::default() }
                }
                _ if !is_named || !change.is_update || before == Fit::No => {
                    Foreseen { waits: true, ..Foreseen::default() }
                }
                UpdateVisibility::Existence => continue,
                UpdateVisibility::Attributes => {
                    Foreseen { kept: self.kept(Some(change)), ..Foreseen::default() }
                }
                UpdateVisibility::Unforeseen => {
                    Foreseen { kept: self.kept(None), ..Foreseen::default() }
                }
            };
            if is_named && self.is_certain() && self.query.takes_current_value {
                foreseen.values = planned_values(&self.query.type_name, change);
            }
            foreseen.causes.insert(change.address.to_owned());
            found.push(foreseen);
        }
        let rivals = found.iter().filter(|it| !it.values.is_empty()).count();
        let mut foreseen = found.into_iter().reduce(Foreseen::and)?;
        // Of two versions of one secret, either may be written last.
        if rivals > 1 {
            foreseen.values.clear();
        }
        Some(foreseen)
    }

    /// The same for a `tfe_outputs`, from all planned outputs and the names of those that change.
    /// `is_new` says that the writer has no state yet.
    pub fn foresee_outputs(
        &self,
        outputs: &BTreeMap<String, ForeseenValue>,
        changed: &BTreeSet<String>,
        is_new: bool,
    ) -> Option<Foreseen> {
        let causes = self.outputs.as_ref().map_or(changed.clone(), |used| used & changed);
        if causes.is_empty() && !is_new {
            return None;
        }
        let object = |sensitive: bool| {
            let mut outputs = outputs.clone();
            outputs.retain(|_, it| {
                (sensitive || !it.sensitive) && (!it.value.is_null() || it.unknown == true)
            });
            let value = outputs.iter().map(|(name, it)| (name.clone(), it.value.clone())).collect();
            let unknown = outputs.into_iter().map(|(name, it)| (name, it.unknown)).collect();
            ForeseenValue { value: Json::Object(value), unknown: Json::Object(unknown), sensitive }
        };
        let mut values = BTreeMap::new();
        if self.is_certain() {
            values.insert("values".to_owned(), object(true));
            values.insert("nonsensitive_values".to_owned(), object(false));
        }
        Some(Foreseen { waits: is_new, kept: self.kept(None), values, causes })
    }

    /// The data source's own arguments, and the attributes that an update leaves as they are.
    fn kept(&self, update: Option<&ObjectChange<'_>>) -> BTreeSet<String> {
        let mut kept: BTreeSet<_> = self.query.arguments.iter().cloned().collect();
        let Some(ObjectChange { type_name, before, after, after_unknown, .. }) = update else {
            return kept;
        };
        let stays = |name: &str| before[name] == after[name] && !has_unknown(&after_unknown[name]);
        for name in before.as_object().into_iter().flat_map(|attributes| attributes.keys()) {
            let is_kept = match (*type_name, name.as_str()) {
                // A data source's `tags` are the resource's `tags_all`.
                (_, "tags") => stays("tags") && stays("tags_all"),
                // A new write-only value shows only in the version.
                ("aws_ssm_parameter", "value" | "insecure_value") => {
                    ["value", "insecure_value", "value_wo_version", "type"].into_iter().all(stays)
                }
                _ => stays(name),
            };
            if is_kept {
                kept.insert(name.clone());
            } else {
                kept.remove(name);
            }
        }
        kept
    }
}

fn has_unknown(mask: &Json) -> bool {
    match mask {
        Json::Array(items) => items.iter().any(has_unknown),
        Json::Object(entries) => entries.values().any(has_unknown),
        other => *other == true,
    }
}

/// The attributes of a data source of this type that a change plans.
fn planned_values(type_name: &str, change: &ObjectChange<'_>) -> BTreeMap<String, ForeseenValue> {
    let ObjectChange { before, after, after_unknown, .. } = change;
    let text = |name: &str| after[name].as_str().filter(|text| !text.is_empty());
    let mut values = BTreeMap::new();
    let mut set = |name: &str, text: Option<&str>, sensitive: bool| {
        let known =
            |text: &str| ForeseenValue { value: text.into(), unknown: false.into(), sensitive };
        values.extend(text.map(|text| (name.to_owned(), known(text))));
    };
    match (type_name, change.type_name) {
        ("aws_ssm_parameter", "aws_ssm_parameter") => {
            // The resource sets one of the two, and may keep the old value in the other.
            let spellings = ["value", "insecure_value"];
            let is_new = |name: &&str| !change.is_update || before[name] != after[name];
            let value = spellings.into_iter().filter(is_new).find_map(text);
            let is_open = spellings.iter().any(|name| after_unknown[name] == true);
            let value = if is_open {
                value
            } else {
                value.or_else(|| spellings.into_iter().find_map(text))
            };
            if after["value_wo_version"].as_u64().unwrap_or(0) == 0 {
                set("value", value, true);
                if matches!(text("type"), Some("String" | "StringList")) {
                    set("insecure_value", value, false);
                }
            }
            set("type", text("type"), false);
        }
        ("aws_secretsmanager_secret_version", "aws_secretsmanager_secret_version") => {
            let stages = after["version_stages"].as_array();
            if stages.is_none_or(|stages| stages.iter().any(|stage| stage == "AWSCURRENT")) {
                set("secret_string", text("secret_string"), true);
            }
        }
        _ => {}
    }
    values
}
