//! The apply, and the second plan that shows what it left undone.

use terrace_apply_output::{Diagnostic, Event, Exit, Status, TextReader};
use terrace_engine::Output;
use terrace_plan_slice::Slice;
use terrace_run::workdir::{engine_errors, engine_warnings, error_of, warning_of};
use terrace_run::{Job, Listener};

use crate::engine_dir::{EngineDir, owner};
use crate::fingerprint::Fingerprint;
use crate::planning::SlicedPlan;
use crate::{AppliedEstate, EstateApply, cache, evidence, outputs, planning, policy, values};

/// How choudoufu says that it has changed nothing, since the approval does not cover its new plan.
const REFUSAL_EXIT: i32 = 3;
const REFUSALS: [&str; 2] = [
    "The approved plan no longer matches the live system",
    "The approved plan belongs to a different estate",
];

pub(crate) fn apply(
    job: &Job<'_>,
    place: &mut EngineDir,
    files: &Fingerprint,
    approved: &[&Slice],
    listener: Option<&dyn Listener>,
) -> EstateApply {
    if let Some(file) = Fingerprint::take(job, place).change_since(files, job) {
        let why = format!("{file} changed after it was planned");
        return not_started(job, approved, error_of(&why), Some(why));
    }
    if policy::applies(job)
        && let Some(ended) = held_back_by_policy(job, place, approved[0])
    {
        return ended;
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

    cache::settle(job, &place.workdir, |at| approved[at].has_work());

    let after = planning::cut(job, place, "after").map(|SlicedPlan { output, whole, slices }| {
        let kept = if job.alone { policy::given_up(&output.stdout) } else { Default::default() };
        (whole, Vec::from_iter(slices.into_iter().map(|slice| policy::add(slice, &kept))))
    });
    if let Some(error) = after.as_ref().err().and_then(|errors| errors.first()) {
        job.tools.warn(format!("cannot check the apply with a second plan: {}", error.summary));
    }
    let mut found = engine_warnings(&output);
    if exit != Exit::Success {
        found.extend(engine_errors(&output));
    }
    let mut found = place.attribute(job, found);
    // Such as that its outputs were not published. Only an apply says so.
    let warnings = Vec::from_iter(found.general.extract_if(.., |it| !it.error));
    if job.alone {
        found.blamed.entry(0).or_default().extend(warnings);
    } else {
        warnings.iter().for_each(|it| job.tools.warn(format!("the engine warns: {}", it.summary)));
    }
    let judge = |(at, events): (usize, Vec<Event>)| {
        let diagnostics = found.blamed.remove(&at).unwrap_or_default();
        let after = after.as_ref().ok().map(|(_, slices)| &slices[at]);
        member(job, at, approved[at], after, events, diagnostics, exit)
    };
    let mut members: Vec<_> = events.into_iter().enumerate().map(judge).collect();

    // An error of no one estate goes to those that it may have held up, or else to all.
    let all_done = members.iter().all(AppliedEstate::is_ok);
    for member in members.iter_mut().filter(|member| all_done || !member.is_ok()) {
        member.diagnostics.extend(found.general.iter().cloned());
    }
    EstateApply { members, outdated: None, after: after.ok().map(|(whole, _)| whole) }
}

/// The result for an estate with a policy, if choudoufu must not be asked to apply. Any apply gives
/// up the objects that it then finds, approved or not.
fn held_back_by_policy(
    job: &Job<'_>,
    place: &mut EngineDir,
    approved: &Slice,
) -> Option<EstateApply> {
    if !approved.has_work() {
        let unchanged = member(job, 0, approved, Some(approved), vec![], vec![], Exit::Success);
        return Some(EstateApply { members: vec![unchanged], outdated: None, after: None });
    }
    let now = match place.workdir.plan("policy") {
        Ok(output) => policy::given_up(&output.stdout),
        Err(errors) => {
            let error = errors.into_iter().next().unwrap_or_else(|| error_of("its plan failed"));
            return Some(not_started(job, &[approved], error, None));
        }
    };
    let shown = policy::forgotten(approved);
    let mut addresses = now.iter().map(|(kind, id)| policy::address(kind, id));
    let more = addresses.find(|address| !shown.contains(address))?;
    let why = format!("its policy would now also give up {more}");
    Some(not_started(job, &[approved], error_of(&why), Some(why)))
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
    let (resources, outputs) = match (outcome.status, after) {
        (Status::Applied | Status::NoChanges, Some(after)) => values::found(after),
        (Status::Applied | Status::NoChanges, None) => values::planned(approved),
        // The outputs would be values that were only planned.
        (_, Some(after)) => (values::found(after).0, Default::default()),
        (_, None) => Default::default(),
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

fn not_started(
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
    EstateApply { members: members.collect(), outdated, after: None }
}
