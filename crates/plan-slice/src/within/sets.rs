//! Pairs the elements of a set as it was shown with those that it has now.

use std::collections::HashMap;

use super::values::Planned;
use crate::json::Json;

/// Pairing takes cubic time at worst.
const MAX_PARTLY_KNOWN: usize = 1_000;

/// Whether each element of `now` is a different element of `then`, and none of `then` is lost.
///
/// An element with an unknown in it may turn out to equal another, which shrinks the set.
pub(super) fn pair_off<'a>(
    then: Vec<Planned<'a>>,
    now: Vec<Planned<'a>>,
    fits: &mut dyn FnMut(Planned<'a>, Planned<'a>) -> bool,
) -> bool {
    if now.len() > then.len() || now.is_empty() {
        return false;
    }
    let (known, open): (Vec<_>, Vec<_>) = then.into_iter().partition(|e| e.is_wholly_known());
    let (unknown, partial): (Vec<_>, Vec<_>) = open.into_iter().partition(|e| e.is_unknown());
    if partial.len() > MAX_PARTLY_KNOWN {
        return false;
    }

    let mut wanted: HashMap<&Json, usize> = HashMap::new();
    for element in &known {
        *wanted.entry(element.value).or_default() += 1;
    }
    let mut rest = Vec::new();
    for element in &now {
        match wanted.get_mut(element.value) {
            Some(count) if *count > 0 && element.is_wholly_known() => *count -= 1,
            _ => rest.push(*element),
        }
    }
    if wanted.values().any(|count| *count > 0) {
        return false;
    }

    let mut candidates = Vec::new();
    for shown in &partial {
        let fitting: Vec<_> = (0..rest.len()).filter(|index| fits(*shown, rest[*index])).collect();
        if fitting.is_empty() && !known.iter().any(|other| fits(*shown, *other)) {
            return false;
        }
        candidates.push(fitting);
    }
    let mut partners = vec![None; rest.len()];
    let paired = (0..partial.len())
        .filter(|shown| assign(*shown, &candidates, &mut partners, &mut vec![false; rest.len()]))
        .count();
    rest.len() - paired <= unknown.len()
}

/// Finds `shown` a partner, moving earlier elements to other partners if need be.
fn assign(
    shown: usize,
    candidates: &[Vec<usize>],
    partners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    let free = candidates[shown].iter().copied().find(|index| partners[*index].is_none());
    let found = free.or_else(|| {
        candidates[shown].iter().copied().find(|index| {
            !std::mem::replace(&mut tried[*index], true)
                && partners[*index].is_some_and(|other| assign(other, candidates, partners, tried))
        })
    });
    found.inspect(|index| partners[*index] = Some(shown)).is_some()
}
