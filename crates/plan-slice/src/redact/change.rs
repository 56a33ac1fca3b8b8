//! Conceals both sides of one change, and judges the values that no reference explains.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use terrace_address::without_keys;

use super::approved::ApprovedValues;
use super::known::each_text;
use super::matcher::DISTINCTIVE;
use super::references::PartsAtPlace;
use super::values::{Concealer, Depth, Masks, Place, keep_change_visible};
use super::words::{HASH, PIECE_OF_HASH, is_name, opaque_runs};
use super::{DeclaredBlock, SecretParts, Secrets, gather};
use crate::json::{Json, entries, entries_mut, items_mut, text};

/// The fields of a value, of its marks and of its unknown parts.
type Fields = [&'static str; 3];

const BEFORE: Fields = ["before", "before_sensitive", "before_unknown"];
const AFTER: Fields = ["after", "after_sensitive", "after_unknown"];
const SETTINGS: Fields = ["config_values", "config_sensitive", "config_unknown"];

/// What is known about one object or output as a whole.
pub(super) struct Object<'a> {
    secrets: &'a Secrets,
    block: Option<&'a DeclaredBlock>,
    parts: Option<&'a SecretParts>,
    /// Whether it depended on a secret when it was last applied.
    was_dependent: bool,
    /// Whether nothing says where its values come from, as for a field that is not known.
    pub(super) is_untraced: bool,
    /// The strings that are hidden somewhere in it by a mark or a reference.
    hidden: BTreeSet<String>,
    /// The strings of its new side.
    new: BTreeSet<&'a str>,
    /// What stands for each key that has been concealed.
    renamed: RefCell<BTreeMap<String, String>>,
}

impl Concealer<'_> {
    /// The `change` of an entry of `resource_changes` or `resource_drift`, with its secrets
    /// concealed. Values are spelled as in `approved`, which is that of an earlier plan or null.
    pub(super) fn resource_change(&self, entry: &Json, approved: &Json) -> Json {
        let address = without_keys(text(entry, "address"));
        let stored = entry["previous_address"].as_str().map_or(address.clone(), without_keys);
        let block = self.secrets.block(&address);
        let object = Object {
            block,
            parts: block.map(|block| &block.parts),
            was_dependent: (self.secrets.references())
                .is_some_and(|references| references.once_dependent.contains(&stored)),
            ..Object::new(self.secrets)
        };
        self.change(&entry["change"], object, Depth::Attributes, approved)
    }

    /// The same for an entry of `output_changes`.
    pub(super) fn output_change(&self, name: &str, change: &Json, approved: &Json) -> Json {
        let references = self.secrets.references();
        let object = Object {
            parts: references.and_then(|references| references.outputs.get(name)),
            was_dependent: references.is_some_and(|it| it.outputs_once_dependent),
            ..Object::new(self.secrets)
        };
        self.change(change, object, Depth::Inside(""), approved)
    }

    /// Conceals the settings in an entry of `action_invocations`.
    pub(super) fn settings(&self, invocation: &mut Json, approved: &[Json]) {
        let block = self.secrets.block(&without_keys(text(invocation, "address")));
        let object = Object { block, ..Object::new(self.secrets) };
        let approved = ApprovedValues::of(approved.iter().map(|it| &it[SETTINGS[0]]));
        let marks = invocation[SETTINGS[1]].clone();
        let place = Place {
            marks: [&marks; 2],
            parts: PartsAtPlace::of(block.map(|block| &block.parts)),
            depth: Depth::Attributes,
            ..Place::alone(&object, Some(&approved))
        };
        self.side(invocation, SETTINGS, &place);
    }

    /// Conceals whatever could be part of a secret, in a value that no reference leads to.
    pub(super) fn untraced(&self, value: &mut Json, approved: &Json) {
        let object = Object { is_untraced: true, ..Object::new(self.secrets) };
        let approved = ApprovedValues::of([approved]);
        self.value(value, Masks::default(), &Place::alone(&object, Some(&approved)));
    }

    fn change<'a>(
        &self,
        clear: &'a Json,
        mut object: Object<'a>,
        depth: Depth<'a>,
        approved: &Json,
    ) -> Json {
        object.read(clear);
        if object.was_dependent {
            object.hide_old_encodings(clear, depth);
        }
        let shown = (!approved.is_null()).then(|| {
            ApprovedValues::of([BEFORE[0], AFTER[0], AFTER[2]].map(|field| &approved[field]))
        });
        let place = Place {
            marks: [&clear[BEFORE[1]], &clear[AFTER[1]]],
            parts: PartsAtPlace::of(object.parts),
            depth,
            ..Place::alone(&object, shown.as_ref())
        };
        let mut change = clear.clone();
        let (before, after) = (&clear[BEFORE[0]], &clear[AFTER[0]]);
        self.side(
            &mut change,
            BEFORE,
            &Place { is_old: true, counterpart: after, ..place.clone() },
        );
        self.side(&mut change, AFTER, &Place { counterpart: before, ..place });

        let concealed_after = change[AFTER[0]].clone();
        for (field, value) in entries_mut(Some(&mut change)) {
            match field.as_str() {
                "before" => keep_change_visible((before, after), value, &concealed_after),
                "replace_paths" => items_mut(Some(value)).for_each(|path| object.rename(path)),
                field if field == "actions" || [BEFORE, AFTER].concat().contains(&field) => {}
                field => self.untraced(value, &approved[field]),
            }
        }
        change
    }

    fn side(&self, entry: &mut Json, fields: Fields, place: &Place<'_>) {
        let mut found = [None, None, None];
        for (name, part) in entries_mut(Some(entry)) {
            if let Some(index) = fields.iter().position(|field| field == name) {
                found[index] = Some(part);
            }
        }
        if let [Some(value), sensitive, unknown] = found {
            self.value(value, Masks { sensitive, unknown }, place);
        }
    }
}

impl<'a> Object<'a> {
    fn new(secrets: &'a Secrets) -> Self {
        let (hidden, new, renamed) = Default::default();
        let (was_dependent, is_untraced) = (false, false);
        Self { secrets, block: None, parts: None, was_dependent, is_untraced, hidden, new, renamed }
    }

    fn read(&mut self, change: &'a Json) {
        let mut hidden = BTreeSet::new();
        let mut hide = |value: &Json| {
            each_text(value, &mut |text, is_key| {
                if !(text.is_empty() || is_key && is_name(text) || self.has_literal(text)) {
                    hidden.insert(text.to_owned());
                }
            });
        };
        for [value, marks, _] in [BEFORE, AFTER] {
            gather::marked(&change[value], &change[marks], None, &mut |_, value| hide(value));
            self.parts.iter().for_each(|parts| parts.find_in(&change[value], &mut hide));
        }
        self.hidden = hidden;
        each_text(&change[AFTER[0]], &mut |text, _| {
            self.new.insert(text);
        });
    }

    /// Hides the old arguments that could be a hash or an encoding of anything.
    fn hide_old_encodings(&mut self, change: &Json, depth: Depth<'_>) {
        let (before, after, unknown) =
            (&change["before"], &change["after"], &change["after_unknown"]);
        if depth != Depth::Attributes {
            return self.hide_encodings(before, after, PIECE_OF_HASH);
        }
        // A block that only loses an instance most likely has the expressions that it had.
        let length = if self.block.is_some() && after.is_null() { HASH } else { PIECE_OF_HASH };
        for (name, old) in entries(before) {
            let is_argument = self.block.is_some_and(|block| block.arguments.contains(name));
            if name != "id" && (is_argument || unknown[name] != true) {
                self.hide_encodings(old, &after[name], length);
            }
        }
    }

    /// One that gives way to another of its length, as an image's digest does, has the same source
    /// as that.
    fn hide_encodings(&mut self, old: &Json, new: &Json, length: usize) {
        let mut lengths = BTreeSet::new();
        each_text(new, &mut |text, _| {
            if !self.hidden.contains(text) {
                lengths.extend(opaque_runs(text, length).map(str::len));
            }
        });
        let public = self.secrets.references().map(|references| &references.public);
        each_text(old, &mut |text, _| {
            if !(self.new.contains(text) || self.has_literal(text))
                && public.is_some_and(|public| !public.contains(text))
                && opaque_runs(text, length).any(|run| !lengths.contains(&run.len()))
            {
                self.hidden.insert(text.to_owned());
            }
        });
    }

    pub(super) fn has_literal(&self, text: &str) -> bool {
        self.block.is_some_and(|block| block.literals.contains(text))
    }

    /// Whether a scalar to which no mark or reference leads gives a secret away nevertheless.
    pub(super) fn gives_away(&self, value: &Json, place: &Place<'_>) -> bool {
        let text = match value {
            Json::String(text) => text,
            Json::Number(number) => number.as_str(),
            _ => return false,
        };
        if self.is_untraced {
            return !is_name(text) && self.resembles(text);
        }
        let Depth::Inside(attribute) = place.depth else { return false };
        let is_computed = !attribute.is_empty()
            && self.block.is_none_or(|block| !block.arguments.contains(attribute));
        let is_replaced = place.is_old && value != place.counterpart;
        if (is_computed || is_replaced) && self.hidden.contains(text) {
            return true;
        }
        let Some(references) = self.secrets.references() else { return false };
        // A provider copies arguments into attributes of its own, such as an ARN.
        let is_copied = |hidden: &String| hidden.len() >= DISTINCTIVE && text.contains(hidden);
        if is_computed && self.hidden.iter().any(is_copied) {
            return true;
        }
        if attribute != "id" && references.public.contains(text) {
            return false;
        }
        let is_gone = is_replaced && !self.new.contains(text);
        if is_gone && self.is_replaced_secret(text, place.counterpart) {
            return true;
        }
        // The id is what tells the reviewer, and an apply, which object is destroyed.
        self.was_dependent
            && (is_gone || is_computed)
            && !(attribute == "id" && is_name(text))
            && self.resembles(text)
    }

    fn resembles(&self, text: &str) -> bool {
        !self.secrets.is_empty() && self.secrets.resembles(text)
    }

    /// What a secret takes the place of is most likely its old value, which no state holds now.
    fn is_replaced_secret(&self, old: &str, new: &Json) -> bool {
        self.secrets.is_known_anywhere(old) || new.is_string() && self.secrets.is_in(new)
    }

    pub(super) fn note_renamed(&self, names: BTreeMap<String, String>) {
        self.renamed.borrow_mut().extend(names);
    }

    /// Conceals the keys in a path whose first step is an attribute.
    fn rename(&self, path: &mut Json) {
        let renamed = self.renamed.borrow();
        for step in items_mut(Some(path)).skip(1) {
            if let Some(name) = step.as_str().and_then(|key| renamed.get(key)) {
                *step = name.as_str().into();
            } else if !step.is_string() && !step.is_number() {
                // The step into a set is the element itself.
                *step = super::MASK.into();
            }
        }
    }
}
