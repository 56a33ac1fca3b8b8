//! The apply, and the second plan that shows what it left undone.

use terrace_apply_output::{Diagnostic, Event, Exit, Status, TextReader};
use terrace_engine::Output;
use terrace_plan_slice::Slice;
use terrace_run::workdir::{engine_errors, engine_warnings, error_of, warning_of};
use terrace_run::{Job, Listener};

use crate::fingerprint::Fingerprint;
use crate::workplace::{Workplace, owner};
use crate::{AppliedEstate, EstateApply, evidence, outputs, planning, values};

/// How choudoufu says that it has changed nothing, since the approval does not cover its new plan.
const REFUSAL_EXIT: i32 = 3;
const REFUSALS: [&str; 2] = [
    "The approved plan no longer matches the live system",
    "The approved plan belongs to a different estate",
];

pub(crate) fn apply(
    job: &Job<'_>,
    place: &mut Workplace,
    files: &Fingerprint,
    approved: &[&Slice],
    listener: Option<&dyn Listener>,
) -> EstateApply {
    if let Some(file) = Fingerprint::take(job, place).change_since(files, job) {
        let why = format!("{file} changed after it was planned");
        return not_started(job, approved, error_of(&why), Some(why));
    }
    let mut events = vec![Vec::new(); approved.len()];
    let mut reader = TextReader::new();
    let mut hear = |heard: terrace_engine::Event<'_>| {
        if let terrace_engine::Event::Stdout(line) = heard
            && let Some((at, event)) =
                reader.read_line(line).and_then(|event| owner(&place.names, event))
        {
            listener.iter().for_each(|listener| listener.hear(at, &event));
            events[at].push(event);
        }
    };
    let (output, exit) = match place.workdir.apply("plan", None, &mut hear) {
        Ok(ended) => ended,
        Err(error) => return not_started(job, approved, error, None),
    };
    if let Some(refusal) = refusal(&output) {
        let why = format!("choudoufu refused it: {}", refusal.summary);
        return not_started(job, approved, refusal, Some(why));
    }

    let after = planning::slices(job, place, "after").map(|(_, slices)| slices);
    if let Some(error) = after.as_ref().err().and_then(|errors| errors.first()) {
        job.tools.warn(format!("cannot check the apply with a second plan: {}", error.summary));
    }
    let mut found = engine_warnings(&output);
    found.extend((exit != Exit::Success).then(|| engine_errors(&output)).into_iter().flatten());
    let mut found = place.attribute(job, found);
    let judge = |(at, events): (usize, Vec<Event>)| {
        let diagnostics = found.blamed.remove(&at).unwrap_or_default();
        let after = after.as_ref().ok().map(|slices| &slices[at]);
        member(job, at, approved[at], after, events, diagnostics, exit)
    };
    let mut members: Vec<_> = events.into_iter().enumerate().map(judge).collect();

    // An error of no one estate goes to those that it may have held up, or else to all.
    let all_done = members.iter().all(AppliedEstate::is_ok);
    for member in members.iter_mut().filter(|member| all_done || !member.is_ok()) {
        member.diagnostics.extend(found.general.iter().filter(|it| it.error).cloned());
    }
    EstateApply { members, outdated: None }
}

fn member(
    job: &Job<'_>,
    at: usize,
    approved: &Slice,
    after: Option<&Slice>,
    mut events: Vec<Event>,
    mut diagnostics: Vec<Diagnostic>,
    exit: Exit,
) -> AppliedEstate {
    events.extend(diagnostics.iter().cloned().map(Event::Diagnostic));
    let outcome = evidence::judge(approved, after, events, exit);
    if let Some(left) =
        after.filter(|after| exit == Exit::Success && outputs::has_resource_work(after))
    {
        let message = format!("it has not converged\nA second plan still shows {}.", left.counts());
        diagnostics.push(warning_of(message));
    }
    // For any other status these would be values that were only planned.
    let (resources, outputs) = match (outcome.status, after) {
        (Status::Applied | Status::NoChanges, Some(after)) => values::found(after),
        (Status::Applied | Status::NoChanges, None) => values::planned(approved),
        _ => Default::default(),
    };
    AppliedEstate { id: job.members[at].id.clone(), outcome, diagnostics, resources, outputs }
}

fn refusal(output: &Output) -> Option<Diagnostic> {
    let errors = (output.code == Some(REFUSAL_EXIT)).then(|| engine_errors(output))?;
    let says = |text: &str| REFUSALS.into_iter().find(|refusal| text.contains(refusal));
    let summary = says(&output.stderr).or(says(&output.stdout))?;
    // The rest of its advice names the private plan file.
    let detail = errors.iter().flat_map(|error| error.detail.split("\n\n"));
    let detail: Vec<_> =
        detail.filter(|part| part.contains(":\n  ") && !part.contains("-out=")).collect();
    Some(error_of(format!("{summary}\n{}", detail.join("\n\n"))))
}

pub(crate) fn not_started(
    job: &Job<'_>,
    approved: &[&Slice],
    error: Diagnostic,
    outdated: Option<String>,
) -> EstateApply {
    let members = job.members.iter().zip(approved).map(|(member, slice)| AppliedEstate {
        id: member.id.clone(),
        outcome: terrace_apply_output::outcome(slice, &[], Exit::NotLaunched, None),
        diagnostics: vec![error.clone()],
        resources: Vec::new(),
        outputs: Default::default(),
    });
    EstateApply { members: members.collect(), outdated }
}
