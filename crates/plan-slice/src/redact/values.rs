//! Conceals the secrets in one value, and keeps its masks in step with it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Secrets;
use super::secrets::replace;
use crate::json::{Json, entries};

pub(super) struct Concealer<'a> {
    pub(super) secrets: [&'a Secrets; 2],
    pub(super) conceal: &'a dyn Fn(&Json) -> String,
    /// False for a slice whose marked values are concealed already.
    pub(super) marks: bool,
}

/// A value's companions, which have its shape.
#[derive(Default)]
pub(super) struct Masks<'a> {
    pub(super) sensitive: Option<&'a mut Json>,
    pub(super) unknown: Option<&'a mut Json>,
}

/// What is known about a value from where it stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// A resource's object, whose keys come from its schema.
    Attributes,
    Plain,
    Secret,
}

impl Concealer<'_> {
    /// `text` with each known secret in it concealed.
    pub(super) fn text(&self, text: &str) -> String {
        let conceal = |secret: &str| (self.conceal)(&secret.into());
        if self.secrets.iter().any(|secrets| secrets.is_whole_secret(text)) {
            return conceal(text);
        }
        let mut spans: Vec<_> = self.secrets.iter().flat_map(|s| s.find(text)).collect();
        if !self.marks && !spans.is_empty() {
            spans.retain(|span| !self.is_in_stand_in(text, span));
        }
        replace(text, spans, &conceal)
    }

    /// Whether `span` lies in what an earlier redaction put in place of a secret. Those all have
    /// one length, and begin alike.
    fn is_in_stand_in(&self, text: &str, span: &Range<usize>) -> bool {
        let samples = [0, 1, 2, 3].map(|n| (self.conceal)(&n.into()).into_bytes());
        let first = &samples[0];
        let common = (0..first.len())
            .take_while(|at| samples.iter().all(|s| s.get(*at) == first.get(*at)))
            .count();
        common > 0
            && (span.end.saturating_sub(first.len())..=span.start)
                .any(|start| text.as_bytes()[start..].starts_with(&first[..common]))
    }

    /// Conceals leaf by leaf, so that the known part of a partly unknown secret can still be
    /// compared with a later plan.
    pub(super) fn value(&self, value: &mut Json, mut masks: Masks<'_>, standing: Standing) {
        let marked = masks.sensitive.as_deref().is_some_and(|mask| *mask == true);
        let secret = self.marks && (marked || standing == Standing::Secret);
        let inner = if secret { Standing::Secret } else { Standing::Plain };
        match value {
            Json::Null => {}
            Json::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(item, masks.child(index), inner);
                }
            }
            Json::Object(map) => {
                for (key, item) in map.iter_mut() {
                    self.value(item, masks.child(key), inner);
                }
                if secret || standing != Standing::Attributes {
                    self.keys(value, masks, secret);
                }
            }
            _ if secret => *value = (self.conceal)(value).into(),
            Json::String(text) => *text = self.text(text),
            Json::Number(number) => {
                if self.secrets.iter().any(|secrets| secrets.is_whole_secret(number.as_str())) {
                    *value = (self.conceal)(value).into();
                }
            }
            Json::Bool(_) => {}
        }
    }

    fn keys(&self, object: &mut Json, masks: Masks<'_>, secret: bool) {
        let objects: Vec<_> =
            [Some(object), masks.sensitive, masks.unknown].into_iter().flatten().collect();
        let keys = objects.iter().flat_map(|object| entries(object)).map(|(key, _)| key.clone());
        let names = distinct(keys.collect(), |key| {
            if secret { (self.conceal)(&key.into()) } else { self.text(key) }
        });
        if names.is_empty() {
            return;
        }
        for map in objects.into_iter().filter_map(Json::as_object_mut) {
            *map = std::mem::take(map)
                .into_iter()
                .map(|(key, item)| (names.get(&key).cloned().unwrap_or(key), item))
                .collect();
            // Its place in the order would tell how a key begins.
            map.sort_keys();
        }
    }
}

impl Masks<'_> {
    fn child(&mut self, step: impl serde_json::value::Index) -> Masks<'_> {
        Masks {
            sensitive: self.sensitive.as_deref_mut().and_then(|mask| mask.get_mut(&step)),
            unknown: self.unknown.as_deref_mut().and_then(|mask| mask.get_mut(&step)),
        }
    }
}

/// New names for the keys that `conceal` alters. Keys that would get one name are numbered.
pub(super) fn distinct(
    keys: BTreeSet<String>,
    conceal: impl Fn(&str) -> String,
) -> BTreeMap<String, String> {
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    let mut names = BTreeMap::new();
    for key in &keys {
        let concealed = conceal(key);
        if concealed == *key {
            continue;
        }
        let count = uses.entry(concealed.clone()).or_default();
        let name = loop {
            *count += 1;
            let name =
                if *count == 1 { concealed.clone() } else { format!("{concealed} #{count}") };
            if !keys.contains(&name) {
                break name;
            }
        };
        names.insert(key.clone(), name);
    }
    names
}

/// Where a value changes and both sides were concealed alike, alters the old side, so that the
/// change still shows. The new side stays as any other plan would conceal it.
pub(super) fn keep_change_visible(clear: (&Json, &Json), before: &mut Json, after: &Json) {
    if clear.0 == clear.1 {
        return;
    }
    match &mut *before {
        Json::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                keep_change_visible((&clear.0[index], &clear.1[index]), item, &after[index]);
            }
        }
        Json::Object(map) => {
            for (key, item) in map {
                keep_change_visible((&clear.0[key], &clear.1[key]), item, &after[key]);
            }
        }
        _ => {}
    }
    if before == after {
        mark_as_old(before);
    }
}

fn mark_as_old(value: &mut Json) -> bool {
    match value {
        Json::String(text) => {
            text.push_str(" (old)");
            true
        }
        Json::Array(items) => items.iter_mut().any(mark_as_old),
        Json::Object(map) => map.values_mut().any(mark_as_old),
        _ => false,
    }
}
