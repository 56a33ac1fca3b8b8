//! Independent sets of roots, as the jobs of a CI system.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use terrace_config::{InstanceId, Target};

use crate::Listing;
use crate::text::few;

/// The most jobs that one matrix of GitHub Actions may have.
const MAX_JOBS: usize = 256;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Matrix<'a> {
    /// The jobs, which can all run at once.
    include: Vec<Job<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Job<'a> {
    /// From 1.
    number: usize,
    /// Its first few roots, as a title.
    name: String,
    /// Its instances, upstream first.
    roots: Vec<&'a InstanceId>,
}

/// A `strategy.matrix` of GitHub Actions, with at most `jobs` jobs that can all run at once.
///
/// It has no `format_version`, since GitHub would take that for a dimension.
pub fn matrix(listing: &Listing<'_>, jobs: usize) -> Value {
    let mut sets = independent_sets(listing);
    sets.sort_by_key(|set| std::cmp::Reverse(set.len()));
    let mut packed = vec![Vec::new(); sets.len().min(jobs.clamp(1, MAX_JOBS))];
    for set in sets {
        if let Some(lightest) = packed.iter_mut().min_by_key(|job| job.len()) {
            lightest.extend(set);
        }
    }
    let job = |(mut rows, number): (Vec<usize>, usize)| {
        rows.sort_unstable();
        let ids: Vec<_> = rows.iter().map(|&row| &listing.rows[row].instance.id).collect();
        Job { number, name: few(&ids), roots: ids }
    };
    json!(Matrix { include: packed.into_iter().zip(1..).map(job).collect() })
}

/// The rows that are joined by order, even through roots that are not listed, or by any read.
fn independent_sets(listing: &Listing<'_>) -> Vec<Vec<usize>> {
    let rows: BTreeMap<_, _> = listing.rows.iter().map(|row| &row.instance.id).zip(0..).collect();
    let mut joined = vec![Vec::new(); rows.len()];
    for (at, row) in listing.rows.iter().enumerate() {
        // Such a read orders nothing, but an apply stops if its state changes meanwhile.
        let reads = row.instance.reads.iter().flat_map(|read| &read.instances);
        let unordered = reads.filter_map(|read| match &read.target {
            Target::LastApplied(id) if rows.contains_key(id) => Some(id),
            _ => None,
        });
        let mut open: Vec<_> = row.depends_on.iter().chain(unordered).collect();
        let mut seen = BTreeSet::new();
        while let Some(id) = open.pop() {
            if let Some(&other) = rows.get(id) {
                joined[at].push(other);
                joined[other].push(at);
            } else if seen.insert(id) {
                open.extend(listing.project.edges(id).iter().map(|edge| &edge.to));
            }
        }
    }
    let mut placed = vec![false; rows.len()];
    let sets = (0..rows.len()).map(|first| {
        let (mut set, mut open) = (Vec::new(), vec![first]);
        while let Some(at) = open.pop() {
            if !std::mem::replace(&mut placed[at], true) {
                set.push(at);
                open.extend(&joined[at]);
            }
        }
        set
    });
    sets.filter(|set| !set.is_empty()).collect()
}
