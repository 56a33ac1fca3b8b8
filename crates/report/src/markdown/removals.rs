//! Every destroy and replacement. Each is named if there is room, and counted if there is not.

use std::collections::{BTreeMap, BinaryHeap};

use terrace_address::InstanceAddress;
use terrace_plan_slice::Change;
use terrace_review::RootReview;

use super::{NOTICE, fenced};
use crate::text;
use crate::view::{self, one_line};

const START: &str = "\n#### Destroyed or replaced\n\n```diff\n";
const END: &str = "```\n";

/// How much is said about one root's objects, most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Objects,
    /// Still every object, but with one line for each resource.
    Keys,
    Resources,
    Total,
}

/// The section, in at most `bytes`. Sets `short` if it does not name every object.
pub(super) fn section(roots: &[RootReview], bytes: usize, short: &mut bool) -> String {
    let roots: Vec<_> = roots
        .iter()
        .map(|root| (root, view::removals(root)))
        .filter(|(_, all)| !all.is_empty())
        .collect();
    if roots.is_empty() {
        return String::new();
    }
    let bytes = bytes - START.len() - END.len() - NOTICE;
    let render = |at: usize, detail| describe(roots[at].0, &roots[at].1, detail);
    let all = |detail| (0..roots.len()).map(|at| render(at, detail)).collect::<Vec<_>>();
    let size = |parts: &[String]| parts.iter().map(String::len).sum::<usize>();
    let mut parts = all(Detail::Objects);
    if size(&parts) > bytes {
        parts = all(Detail::Keys);
    }

    // The longest list gives way first, so that thousands of objects do not hide one elsewhere.
    let mut used = size(&parts);
    let mut longest: BinaryHeap<_> = parts
        .iter()
        .map(String::len)
        .zip(0..)
        .map(|(len, at)| (len, at, Detail::Resources))
        .collect();
    while used > bytes
        && let Some((before, at, detail)) = longest.pop()
    {
        *short = true;
        let brief = render(at, detail);
        if brief.len() < before {
            used -= before - brief.len();
            parts[at] = brief;
        }
        longest.extend((detail < Detail::Total).then_some((parts[at].len(), at, Detail::Total)));
    }
    let mut uncounted = Vec::new();
    while used > bytes
        && let Some(last) = parts.pop()
    {
        used -= last.len();
        uncounted.push(roots[parts.len()].1.len());
    }
    if !uncounted.is_empty() {
        let (objects, roots) = (uncounted.iter().sum::<usize>(), text::roots(uncounted.len()));
        parts.push(fenced('-', &format!("and {objects} more, in {roots}")));
    }
    [START, &parts.concat(), END].concat()
}

fn describe(root: &RootReview, changes: &[Change<'_>], detail: Detail) -> String {
    let whole = |change: &Change<'_>| format!("{} {}", change.action, change.display_address());
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut lines = Vec::new();
    for change in changes {
        let parsed = change.address.parse::<InstanceAddress>().ok();
        let (line, key) = match (detail, parsed) {
            (Detail::Total, _) => (change.action.to_string(), String::new()),
            (Detail::Resources, Some(address)) => {
                (format!("{} {}", change.action, address.resource.without_keys()), String::new())
            }
            (Detail::Keys, Some(InstanceAddress { resource, key: Some(key) }))
                if change.deposed.is_none() =>
            {
                let key = key.to_string();
                (format!("{} {resource}", change.action), key[1..key.len() - 1].to_owned())
            }
            _ => {
                lines.push(whole(change));
                continue;
            }
        };
        groups.entry(line).or_default().push(key);
    }
    lines.extend(groups.into_iter().map(|(line, keys)| match (detail, keys.len()) {
        (Detail::Keys, _) => format!("{line}[{}]", ranges(&keys)),
        (_, 1) => format!("{line}: 1 object"),
        (_, count) => format!("{line}: {count} objects"),
    }));
    let lines: String = lines.iter().map(|line| fenced('-', &one_line(line))).collect();
    format!("@@ {} @@\n{lines}", one_line(&root.id))
}

/// `0..3, 7, "a"`.
fn ranges(keys: &[String]) -> String {
    let mut numbers: Vec<u64> = keys.iter().filter_map(|key| key.parse().ok()).collect();
    numbers.sort_unstable();
    let runs = numbers.chunk_by(|a, b| b - a == 1).map(|run| match run {
        [first, .., last] => format!("{first}..{last}"),
        _ => run[0].to_string(),
    });
    let others = keys.iter().filter(|key| key.parse::<u64>().is_err()).cloned();
    runs.chain(others).collect::<Vec<_>>().join(", ")
}
