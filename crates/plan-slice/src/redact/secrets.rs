//! The secrets of one root, and how they are found in a text.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use terrace_address::{scan, without_keys};

use super::addresses::{map_keys, once_secret_keys};
use super::forms::decodings;
use super::known::{KnownSecrets, each_text};
use super::matcher::{DISTINCTIVE, Matcher, WORD, merged, replace};
use super::words::{HASH, is_name, opaque_runs};
use super::{DeclaredBlock, References, gather};
use crate::Slice;
use crate::json::{Json, entries, items, text};
use crate::text::comment;

/// What stands for a secret in masked text.
pub const MASK: &str = "(sensitive)";

/// What to hide of one root, marked or not.
///
/// The engines drop the mark from a sensitive output that another root reads. [`Secrets::follow`]
/// says where the configuration puts such a value. A secret is also recognised by its text:
///
/// | Bytes | Found |
/// |---|---|
/// | 8 or more | anywhere, in base64 and percent-encoded too |
/// | 4 to 7 | as a word, except where a plan's text names a resource or an attribute |
/// | 1 to 3 | as a whole string |
///
/// Once references are followed, a plan's values and addresses keep the other words of a sensitive
/// object, such as a database's name beside its password, where they merely recur.
#[derive(Clone, Default)]
pub struct Secrets {
    own: Arc<KnownSecrets>,
    /// Those of other sets, whose searchers are built once for all who include them.
    included: Vec<Arc<KnownSecrets>>,
    /// Those that are looked for only in old values and in messages.
    elsewhere: Vec<Arc<KnownSecrets>>,
    references: Option<Arc<References>>,
    /// The keys of instances that are leaving and may be secret, each after its block's address.
    old_keys: BTreeSet<(String, String)>,
}

impl Secrets {
    /// Adds the strings, numbers and keys in `value`, and those in a string that is a JSON document.
    pub fn add(&mut self, value: &Json) {
        Arc::make_mut(&mut self.own).add(value);
    }

    /// Adds a value that is marked, but may be only a word of a sensitive object. `name` is that of
    /// its attribute or variable.
    pub fn add_marked(&mut self, name: &str, value: &Json) {
        Arc::make_mut(&mut self.own).add_named(name, value);
    }

    /// Adds a value that is computed from a secret, or that one is computed from. What does not
    /// read like a name is hidden in messages.
    pub fn add_related(&mut self, value: &Json) {
        let own = Arc::make_mut(&mut self.own);
        each_text(value, &mut |text, _| {
            if !is_name(text) {
                own.add_computed(&text.into());
            }
        });
    }

    /// Adds what a plan marks as sensitive, before and after: outputs, attributes and variables.
    /// Arguments of providers and of remote states count if they are named like credentials.
    pub fn add_from(&mut self, slice: &Slice) {
        let own = Arc::make_mut(&mut self.own);
        gather::secrets(slice.json(), &mut |attribute, value| match attribute {
            Some(name) => own.add_named(name, value),
            None => own.add(value),
        });
    }

    /// Adds the values of `other`, without a copy of them.
    pub fn include(&mut self, other: &Secrets) {
        self.included.extend(other.layers().cloned());
    }

    /// The same for secrets that the root does not get now. Of a plan, only an old value can hold one.
    pub fn include_for_old_values(&mut self, other: &Secrets) {
        self.elsewhere.extend(other.layers().cloned());
    }

    /// Takes what the configuration says about a root, and adds the secrets of its plan.
    /// Call it last, with the plan that is to be redacted.
    pub fn follow(&mut self, references: References, plan: Option<&Slice>) {
        if let Some(plan) = plan {
            self.add_from(plan);
            let own = Arc::make_mut(&mut self.own);
            gather_computed(&references, plan.json(), &mut |value| own.add_computed(value));
        }
        let has_a_past = references.outputs_once_dependent;
        self.references = Some(Arc::new(references));
        if let Some(plan) = plan {
            self.old_keys = once_secret_keys(self, plan.json());
            if has_a_past {
                self.add_concealed(plan);
            }
        }
    }

    /// Adds the values that are concealed in a plan, old ones included, since a message can quote them.
    fn add_concealed(&mut self, plan: &Slice) {
        let concealed = RefCell::new(Vec::new());
        plan.redacted(self, &|value| {
            concealed.borrow_mut().push(value.clone());
            MASK.to_owned()
        });
        let own = Arc::make_mut(&mut self.own);
        concealed.into_inner().iter().for_each(|value| own.add_computed(value));
    }

    /// Whether it knows the text of no secret.
    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// Whether a value holds a secret, and not just a word that lies beside one.
    pub fn is_in(&self, value: &Json) -> bool {
        let mut found = false;
        each_text(value, &mut |text, _| {
            found = found || self.layers().any(|known| holds(&known.certain, text));
        });
        found
    }

    /// `text` with [`MASK`] for each secret, be it escaped, wrapped, encoded or cut.
    ///
    /// A message tells nothing of where its words come from, so all those of a sensitive object
    /// are hidden, except in the addresses of the root's objects.
    pub fn mask(&self, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for span in self.addresses_in(text) {
            masked += &self.mask_words(&text[done..span.start]);
            masked += &map_keys(&text[span.clone()], &mut |block, key| {
                self.instance_key(block, key, &|_| MASK.to_owned())
            });
            done = span.end;
        }
        masked + &self.mask_words(&text[done..])
    }

    /// The same, and with no hash or encoding at all, since one could be that of a secret.
    pub fn mask_with_hashes(&self, text: &str) -> String {
        let masked = self.mask(text);
        opaque_runs(&masked, HASH).fold(masked.clone(), |text, run| text.replace(run, MASK))
    }

    fn mask_words(&self, text: &str) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        let mut spans = self.find_any(text);
        spans.extend(self.elsewhere.iter().flat_map(|known| known.certain.find(text)));
        if spans.iter().any(|span| span.len() < DISTINCTIVE) {
            let names = structure(text);
            spans.retain(|span| {
                let next = names.get(names.partition_point(|name| name.end < span.end));
                span.len() >= DISTINCTIVE || next.is_none_or(|name| name.start > span.start)
            });
        }
        let text = replace(text, spans, &|_| MASK.to_owned());
        let is_gap = |c: char| c.is_whitespace() || "\"'`,;:@=()[]{}<>\\".contains(c);
        let mut masked = String::with_capacity(text.len());
        for part in text.split_inclusive(is_gap) {
            let word = part.trim_end_matches(is_gap);
            if word.len() >= WORD && !is_name(word) && self.resembles(word) {
                masked.extend([MASK, &part[word.len()..]]);
            } else {
                masked.push_str(part);
            }
        }
        masked
    }

    /// Where `text` names an object or a module of the root.
    fn addresses_in(&self, text: &str) -> Vec<Range<usize>> {
        let Some(references) = self.references() else { return Vec::new() };
        let (mut spans, mut done, mut previous) = (Vec::new(), 0, ' ');
        for (start, c) in text.char_indices() {
            let starts_a_word = previous.is_whitespace() || "(\"'`".contains(previous);
            previous = c;
            if starts_a_word
                && start >= done
                && let Some((address, _)) = scan(&text[start..])
            {
                let block = without_keys(address);
                if references.blocks.contains_key(&block)
                    || references.once_dependent.contains(&block)
                    || self.old_keys.iter().any(|(owner, _)| *owner == block)
                {
                    done = start + address.len();
                    spans.push(start..done);
                }
            }
        }
        spans
    }

    /// The key of an instance of `block`, with what is secret in it concealed.
    pub(super) fn instance_key(
        &self,
        block: &str,
        key: &str,
        conceal: &dyn Fn(&str) -> String,
    ) -> String {
        let is_computed = |it: &DeclaredBlock| it.has_secret_keys && !it.literals.contains(key);
        if self.block(block).is_some_and(is_computed)
            || self.old_keys.contains(&(block.to_owned(), key.to_owned()))
        {
            conceal(key)
        } else if self.references.is_some() && is_name(key) {
            key.to_owned()
        } else {
            self.conceal_in(key, conceal)
        }
    }

    /// One of a plan's strings, with each secret that is recognised in it concealed.
    pub(super) fn conceal_in(&self, text: &str, conceal: &dyn Fn(&str) -> String) -> String {
        if self.in_values().any(|it| it.has(text) || holds_encoded(it, text)) {
            return conceal(text);
        }
        replace(text, self.in_values().flat_map(|it| it.find(text)).collect(), conceal)
    }

    /// A string of plain text and `count` copies of included secrets, with those concealed.
    /// It gives `None` unless it finds them all.
    pub(super) fn conceal_copies(
        &self,
        text: &str,
        count: usize,
        conceal: &dyn Fn(&str) -> String,
    ) -> Option<String> {
        let matchers = self.included.iter().flat_map(|known| [&known.certain, &known.parts]);
        let mut spans = merged(matchers.flat_map(|matcher| matcher.find_copies(text)).collect());
        // A short secret that is hidden in the plain text too could be read off from the gap.
        if spans.len() < count
            || spans.iter().any(|span| span.len() < WORD)
            || self.in_values().any(|matcher| holds_encoded(matcher, text))
        {
            return None;
        }
        spans.extend(self.in_values().flat_map(|matcher| matcher.find(text)));
        Some(replace(text, spans, conceal))
    }

    /// Whether `text` is, as a whole, a secret that is hidden in a plan's values.
    pub(super) fn is_whole_secret(&self, text: &str) -> bool {
        self.in_values().any(|matcher| matcher.has(text))
    }

    /// Whether `text` holds a secret of this root or of any other.
    pub(super) fn is_known_anywhere(&self, text: &str) -> bool {
        self.layers().chain(&self.elsewhere).any(|known| holds(&known.certain, text))
    }

    /// Where `text` holds a secret, or any part of a sensitive value. The spans may overlap.
    pub(super) fn find_any(&self, text: &str) -> Vec<Range<usize>> {
        let matchers = self.layers().flat_map(|known| [&known.certain, &known.parts]);
        let find = |matcher: &Matcher| {
            let whole = matcher.has(text).then_some(0..text.len());
            matcher.find(text).into_iter().chain(whole)
        };
        matchers.flat_map(find).collect()
    }

    /// Whether `text` could be a secret that was cut, edited, reversed or encoded.
    pub(super) fn resembles(&self, text: &str) -> bool {
        let mut forms = decodings(text);
        forms.extend([text.to_owned(), text.chars().rev().collect()]);
        let mut layers = self.layers().chain(&self.elsewhere);
        layers.any(|known| forms.iter().any(|form| known.has_a_piece_in(form)))
    }

    pub(super) fn references(&self) -> Option<&References> {
        self.references.as_deref()
    }

    pub(super) fn block(&self, address: &str) -> Option<&DeclaredBlock> {
        self.references()?.blocks.get(address)
    }

    fn layers(&self) -> impl Iterator<Item = &Arc<KnownSecrets>> {
        std::iter::once(&self.own).chain(&self.included)
    }

    /// What is looked for in a plan's values. With no references to follow, that is every word.
    fn in_values(&self) -> impl Iterator<Item = &Matcher> {
        let kinds = if self.references.is_some() { 1 } else { 2 };
        self.layers().flat_map(move |known| [&known.certain, &known.parts].into_iter().take(kinds))
    }

    fn count(&self) -> usize {
        let layers = self.layers().chain(&self.elsewhere);
        layers.map(|known| known.certain.len() + known.parts.len()).sum()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secrets({} values)", self.count())
    }
}

fn holds(matcher: &Matcher, text: &str) -> bool {
    matcher.has(text) || !matcher.find(text).is_empty() || holds_encoded(matcher, text)
}

/// Whether decoding `text` brings out a secret that it does not show as it is.
fn holds_encoded(matcher: &Matcher, text: &str) -> bool {
    let count = |text: &str| matcher.find(text).iter().filter(|it| it.len() >= DISTINCTIVE).count();
    matcher.len() > 0
        && decodings(text).iter().any(|form| {
            let found = count(form);
            found > 0 && (found > count(text) || form.len() < text.len() * 4 / 5)
        })
}

/// Calls `found` with each of a plan's values that the configuration computes from a secret.
fn gather_computed(references: &References, plan: &Json, found: &mut dyn FnMut(&Json)) {
    for entry in items(&plan["resource_changes"]).iter().chain(items(&plan["action_invocations"])) {
        let address = map_keys(text(entry, "address"), &mut |block, key| {
            if references.blocks.get(block).is_some_and(|it| it.has_secret_keys) {
                found(&key.into());
            }
            key.to_owned()
        });
        if let Some(block) = references.blocks.get(&without_keys(&address)) {
            let change = &entry["change"];
            for value in [&change["before"], &change["after"], &entry["config_values"]] {
                block.parts.find_in(value, found);
            }
        }
    }
    for (name, change) in entries(&plan["output_changes"]) {
        if let Some(parts) = references.outputs.get(name) {
            parts.find_in(&change["before"], found);
            parts.find_in(&change["after"], found);
        }
    }
}

/// The parts of a plan's text that come from the configuration's names, never from its values.
fn structure(text: &str) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let body = line.trim_start_matches([' ', '+', '-', '~', '/', '<', '=', '.']);
        let lead = line.len() - body.len();
        let opens_block =
            lead <= 4 && (body.starts_with("resource \"") || body.starts_with("data \""));
        let length = if opens_block || line.starts_with("Plan: ") && line.contains(" to add") {
            line.len()
        } else if line.starts_with("  # (") || comment(line).and_then(scan).is_some() {
            line.find('"').unwrap_or(line.len())
        } else {
            let name =
                body.find([' ', '"']).filter(|end| body[*end..].trim_start().starts_with("= "));
            // Any deeper, and it could be a key of an object or a line of a heredoc.
            if (4..=8).contains(&lead) { name.map_or(0, |end| lead + end) } else { 0 }
        };
        if length > 0 {
            names.push(start..start + length);
        }
        start += line.len();
    }
    names
}
