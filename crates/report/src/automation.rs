//! What CI systems read: the stream of events, the report of a run, and a matrix of jobs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use terrace_config::{InstanceId, Target};
use terrace_run::{Applied, Event, Review, Step};

use crate::Listing;
use crate::json::FORMAT_VERSION;
use crate::text::few;

/// The most jobs that one matrix of GitHub Actions may have.
pub const MAX_JOBS: usize = 256;

/// Follows one command, to give its stream of events and its report.
pub struct Record {
    command: String,
    /// The roots of each planning step that has not finished.
    running: BTreeMap<usize, Vec<InstanceId>>,
    planning: BTreeMap<InstanceId, f64>,
    /// Each root's entry, and the seconds for which it was applied.
    roots: Vec<(InstanceId, Value, f64)>,
    plan: Value,
    error: Option<String>,
}

impl Record {
    /// Starts on the command of this name, and gives the first event.
    pub fn start(command: &str) -> (Self, Value) {
        let (running, planning, roots, plan, error) = Default::default();
        let record = Self { command: command.to_owned(), running, planning, roots, plan, error };
        (record, versioned(json!({ "type": "started", "command": command })))
    }

    /// Notes an event of the run, and gives it as the stream has it.
    pub fn event(&mut self, event: &Event) -> Value {
        match event {
            Event::StepStarted { id, step, roots } => {
                if matches!(step, Step::Compose | Step::Init | Step::Plan | Step::Show) {
                    self.running.insert(*id, roots.clone());
                }
            }
            Event::StepFinished { id, seconds, .. } => {
                for root in self.running.remove(id).unwrap_or_default() {
                    *self.planning.entry(root).or_default() += seconds;
                }
            }
            _ => {}
        }
        versioned(json!(event))
    }

    /// Notes the plan, and gives an event for each root and one for the whole.
    pub fn planned(&mut self, review: &Review) -> Vec<Value> {
        let mut events = Vec::new();
        self.roots.clear();
        for root in &review.roots {
            let (status, counts) = (root.status, root.counts());
            let error = root.diagnostics.iter().find(|found| found.error);
            let reason = root.reason.as_ref().or(error.map(|error| &error.summary));
            let entry = json!({ "id": root.id, "path": root.path, "status": status, "wave": root.wave, "counts": counts, "reason": reason });
            self.roots.push((root.id.clone(), entry, 0.0));
            events.push(json!({ "type": "root-planned", "root": root.id, "status": status, "wave": root.wave, "counts": counts }));
        }
        self.plan = json!({ "digest": review.digest, "orphans": review.orphans });
        events
            .push(json!({ "type": "planned", "digest": review.digest, "counts": review.counts() }));
        events.into_iter().map(versioned).collect()
    }

    /// Notes what became of the plan.
    pub fn applied(&mut self, applied: &Applied) {
        for ((_, entry, seconds), root) in self.roots.iter_mut().zip(&applied.roots) {
            let error = root.diagnostics.iter().find(|found| found.error);
            let reason = root.unsaved.as_ref().or(error.map(|error| &error.summary));
            entry["status"] = json!(root.status);
            entry["counts"] = json!(root.counts);
            entry["reason"] = json!(reason.or(root.reason.as_ref()));
            *seconds = root.seconds;
        }
    }

    /// Notes why the command as a whole stopped.
    pub fn stopped(&mut self, why: &str) {
        self.error = Some(why.to_owned());
    }

    /// The last event, and the report.
    pub fn finish(self, exit_code: u8, seconds: f64) -> (Value, Value) {
        let rounded = |seconds: f64| (seconds * 1000.0).round() / 1000.0;
        let roots = self.roots.into_iter().map(|(id, mut entry, applying)| {
            let planning = self.planning.get(&id).copied().unwrap_or_default();
            entry["seconds"] = rounded(planning + applying).into();
            entry["plan_seconds"] = rounded(planning).into();
            entry["apply_seconds"] = rounded(applying).into();
            entry
        });
        let report = json!({
            "command": self.command,
            "exit_code": exit_code,
            "error": self.error,
            "seconds": rounded(seconds),
            "digest": self.plan["digest"],
            "orphans": self.plan["orphans"].as_array().map_or(&[][..], Vec::as_slice),
            "roots": roots.collect::<Vec<_>>(),
        });
        let last = json!({ "type": "finished", "exit_code": exit_code, "error": self.error });
        (versioned(last), versioned(report))
    }
}

fn versioned(document: Value) -> Value {
    let mut fields = serde_json::Map::from_iter([("format_version".into(), FORMAT_VERSION.into())]);
    if let Value::Object(own) = document {
        fields.extend(own);
    }
    fields.into()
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
        json!({ "number": number, "name": few(&ids), "roots": ids })
    };
    json!({ "include": packed.into_iter().zip(1..).map(job).collect::<Vec<_>>() })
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
