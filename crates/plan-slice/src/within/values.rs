//! Compares values of which parts may be unknown.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use super::{Difference, sets};
use crate::json::{Json, any_set, entries, is_empty, items};

/// Matching sets inside sets can take time out of all proportion to their size.
const MAX_STEPS: usize = 5_000_000;

/// A value and the mask of its unknown parts.
#[derive(Clone, Copy)]
pub(super) struct Planned<'a> {
    pub(super) value: &'a Json,
    pub(super) unknown: &'a Json,
}

#[derive(Clone, Copy)]
pub(super) struct Transition<'a> {
    pub(super) before: &'a Json,
    pub(super) after: Planned<'a>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Step<'_> {
    fn of(self, value: &Json) -> &Json {
        match self {
            Step::Key(key) => &value[key],
            Step::Index(index) => &value[index],
        }
    }
}

impl<'a> Planned<'a> {
    fn child(self, step: Step<'_>) -> Self {
        Planned { value: step.of(self.value), unknown: step.of(self.unknown) }
    }

    pub(super) fn elements(self) -> Vec<Self> {
        (0..items(self.value).len()).map(|index| self.child(Step::Index(index))).collect()
    }

    /// An unknown attribute is in the mask only.
    fn keys(self) -> impl Iterator<Item = &'a str> {
        entries(self.value).chain(entries(self.unknown)).map(|(key, _)| key.as_str())
    }

    pub(super) fn is_unknown(self) -> bool {
        *self.unknown == true
    }

    pub(super) fn is_wholly_known(self) -> bool {
        !any_set(self.unknown)
    }
}

impl Transition<'_> {
    fn child(self, step: Step<'_>) -> Self {
        Transition { before: step.of(self.before), after: self.after.child(step) }
    }

    fn changes(self) -> bool {
        self.before != self.after.value || !self.after.is_wholly_known()
    }
}

/// A [`Difference`] that has no address yet.
pub(super) struct Mismatch {
    path: String,
    reason: String,
}

impl Mismatch {
    pub(super) fn whole(reason: impl Into<String>) -> Self {
        Mismatch { path: String::new(), reason: reason.into() }
    }

    pub(super) fn at(self, address: &str) -> Difference {
        let attribute = Some(self.path).filter(|path| !path.is_empty());
        Difference { address: address.to_owned(), attribute, reason: self.reason }
    }
}

#[derive(Default)]
pub(super) struct Comparison<'a> {
    path: Vec<Step<'a>>,
    found: Vec<Mismatch>,
    /// Above zero while trying out a pairing, whose mismatches are not for the reader.
    trials: usize,
    steps: usize,
    forgives_zeros: bool,
}

impl<'a> Comparison<'a> {
    /// Where `now` departs from a value that was known `then`.
    pub(super) fn keeps_known(then: Planned<'a>, now: Planned<'a>) -> Vec<Mismatch> {
        let mut comparison = Comparison::default();
        comparison.known(then, now);
        comparison.found
    }

    /// Where `now` changes a value that did not change `then`, or changes it to another.
    pub(super) fn changes_no_more(then: Transition<'a>, now: Transition<'a>) -> Vec<Mismatch> {
        let mut comparison = Comparison::default();
        comparison.changed(then, now);
        comparison.found
    }

    fn known(&mut self, then: Planned<'a>, now: Planned<'a>) -> bool {
        if then.is_unknown() {
            return true;
        }
        if now.is_unknown() {
            return self.report("was known in the approved plan, and is unknown now");
        }
        if self.trials > 0 && self.spend() {
            return false;
        }
        if self.forgives_zeros && is_zero(then.value) && is_zero(now.value) {
            return true;
        }
        match (then.value, now.value) {
            (Json::Object(_), Json::Object(_)) => {
                let keys: BTreeSet<_> = then.keys().chain(now.keys()).collect();
                self.each(keys.into_iter().map(Step::Key), |this, step| {
                    this.known(then.child(step), now.child(step))
                })
            }
            (Json::Array(a), Json::Array(b)) => {
                let in_order = |this: &mut Self| {
                    a.len() == b.len()
                        && this.each((0..a.len()).map(Step::Index), |this, step| {
                            this.known(then.child(step), now.child(step))
                        })
                };
                if then.is_wholly_known() && a.len() == b.len() {
                    return in_order(self);
                }
                self.trial(in_order)
                    || !then.is_wholly_known() && self.trial(|this| this.as_sets(then, now))
                    || self.report(if self.steps > MAX_STEPS {
                        "is too large to compare with the approved value"
                    } else {
                        "has other elements than the approved ones"
                    })
            }
            (a, b) => a == b || self.report("differs from the approved value"),
        }
    }

    fn as_sets(&mut self, then: Planned<'a>, now: Planned<'a>) -> bool {
        self.steps <= MAX_STEPS
            && sets::pair_off(then.elements(), now.elements(), &mut |a, b| self.known(a, b))
    }

    /// In a set of blocks, providers on the older SDK spell an unset attribute now as null and now
    /// as its zero value. That is forgiven in the blocks that the update leaves as they are.
    fn as_sets_of_blocks(&mut self, then: Planned<'a>, now: Transition<'a>) -> bool {
        let is_block =
            |element: &Planned<'_>| element.value.is_object() && element.is_wholly_known();
        let stored: HashSet<_> = items(now.before).iter().map(without_zeros).collect();
        let shown: HashMap<_, _> = then
            .elements()
            .into_iter()
            .filter(is_block)
            .map(|e| (without_zeros(e.value), e))
            .collect();
        let (mut elements, mut staying, mut respelled) =
            (now.after.elements(), HashSet::new(), false);
        for element in elements.iter_mut().filter(|element| is_block(element)) {
            let essence = without_zeros(element.value);
            if stored.contains(&essence) {
                if let Some(same) = shown.get(&essence) {
                    respelled |= same.value != element.value;
                    *element = *same;
                }
                staying.insert(element.value);
            }
        }
        (respelled || !staying.is_empty() && !then.is_wholly_known())
            && sets::pair_off(then.elements(), elements, &mut |a, b| {
                self.forgives_zeros = staying.contains(b.value);
                let fits = self.known(a, b);
                self.forgives_zeros = false;
                fits
            })
    }

    fn changed(&mut self, then: Transition<'a>, now: Transition<'a>) -> bool {
        if then.after.is_unknown() || !now.changes() {
            return true;
        }
        let child = |this: &mut Self, step| this.changed(then.child(step), now.child(step));
        match (then.after.value, now.before, now.after.value) {
            (Json::Object(_), Json::Object(before), Json::Object(_)) => {
                let keys: BTreeSet<_> =
                    before.keys().map(String::as_str).chain(now.after.keys()).collect();
                return self.each(keys.into_iter().map(Step::Key), child);
            }
            // Nested blocks are arrays, and what stays the same inside them is no change either.
            (Json::Array(a), Json::Array(b), Json::Array(c))
                if a.len() == b.len() && b.len() == c.len() && a.iter().all(Json::is_object) =>
            {
                let blocks = |this: &mut Self| this.each((0..a.len()).map(Step::Index), child);
                if a.len() == 1 {
                    return blocks(self);
                }
                if self.trial(blocks) {
                    return true;
                }
            }
            _ => {}
        }
        if then.changes() {
            self.trial(|this| this.as_sets_of_blocks(then.after, now))
                || self.known(then.after, now.after)
        } else {
            self.report("changes now, and did not in the approved plan")
        }
    }

    fn each(
        &mut self,
        steps: impl Iterator<Item = Step<'a>>,
        mut compare: impl FnMut(&mut Self, Step<'a>) -> bool,
    ) -> bool {
        let mut all = true;
        for step in steps {
            self.path.push(step);
            all &= compare(self, step);
            self.path.pop();
            if !all && self.trials > 0 {
                break;
            }
        }
        all
    }

    fn trial(&mut self, compare: impl FnOnce(&mut Self) -> bool) -> bool {
        self.trials += 1;
        let matched = compare(self);
        self.trials -= 1;
        matched
    }

    /// Counts a step, and tells whether it was one too many.
    fn spend(&mut self) -> bool {
        self.steps += 1;
        self.steps > MAX_STEPS
    }

    /// Always false, as the result of a comparison that failed.
    fn report(&mut self, reason: &str) -> bool {
        if self.trials == 0 {
            let mut path = String::new();
            for step in &self.path {
                let plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
                let _ = match step {
                    Step::Key(key) if key.is_empty() || !key.chars().all(plain) => {
                        write!(path, "[{key:?}]")
                    }
                    Step::Key(key) if path.is_empty() => write!(path, "{key}"),
                    Step::Key(key) => write!(path, ".{key}"),
                    Step::Index(index) => write!(path, "[{index}]"),
                };
            }
            self.found.push(Mismatch { path, reason: reason.to_owned() });
        }
        false
    }
}

pub(super) fn is_zero(value: &Json) -> bool {
    is_empty(value) || *value == "" || *value == false || *value == 0
}

fn without_zeros(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(without_zeros).collect(),
        Json::Object(map) => {
            map.iter().filter(|(_, v)| !is_zero(v)).map(|(k, v)| (k, without_zeros(v))).collect()
        }
        _ => value.clone(),
    }
}
