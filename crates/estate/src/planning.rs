//! From `init` to a plan per estate.

use std::collections::BTreeSet;

use terrace_apply_output::Diagnostic;
use terrace_engine::Output;
use terrace_plan_slice::{Member, Slice, split_text, whole_text};
use terrace_review::Upkeep;
use terrace_run::workdir::{engine_warnings, errors_of, without_credentials};
use terrace_run::{Job, MemberPlan};

use crate::fingerprint::Fingerprint;
use crate::outputs::{self, Before};
use crate::workplace::Workplace;

/// Each member's plan, and the files that it was made from.
pub(crate) fn plan(
    job: &Job<'_>,
    place: &mut Workplace,
) -> Result<(Vec<MemberPlan>, Fingerprint), Vec<Diagnostic>> {
    place.workdir.init()?;
    let (output, slices) = slices(job, place, "plan")?;
    let files = Fingerprint::take(job, place);
    if let Some(file) = files.change_since_loading(job) {
        return Err(errors_of(format!("{file} changed while it was planned; plan again")));
    }
    // Without the engine's text, the changes are listed from the slices.
    let file = place.workdir.file("plan");
    let shown = place.workdir.read(&["show", "-no-color"], Some(&file));
    let texts = texts(place, &shown.unwrap_or_default(), &slices);

    let mut warnings = place.attribute(job, engine_warnings(&output));
    for warning in &warnings.general {
        job.tools.warn(format!("the engine warns: {}", warning.summary));
    }
    let selected = place.workdir.selected_providers()?;
    let plans = slices.into_iter().zip(texts).enumerate().map(|(at, (slice, text))| {
        let before = match job.recorded.get(&at) {
            _ if job.alone => Before::InThePlan,
            Some(recorded) => Before::Recorded(recorded),
            None => Before::Unknown,
        };
        let slice = outputs::reconcile(slice, before);
        let parts = [text, outputs::text(&slice)].into_iter().filter(|part| !part.is_empty());
        let configured = slice.json()["configuration"]["provider_config"].as_object();
        let used: BTreeSet<_> = configured
            .into_iter()
            .flatten()
            .filter_map(|(_, it)| it["full_name"].as_str())
            .collect();
        let mut providers = selected.clone();
        providers.retain(|source, _| used.contains(source.as_str()));
        let warnings = warnings.blamed.remove(&at).unwrap_or_default();
        let text = parts.collect::<Vec<_>>().join("\n");
        MemberPlan { slice, text, warnings, providers, upkeep: Some(Upkeep::EstateOutputs) }
    });
    Ok((plans.collect(), files))
}

/// Plans into the private file `name`. Gives what `plan` printed, and a slice per member.
pub(crate) fn slices(
    job: &Job<'_>,
    place: &mut Workplace,
    name: &str,
) -> Result<(Output, Vec<Slice>), Vec<Diagnostic>> {
    let output = place.workdir.plan(name)?;
    let plan = place.workdir.show(name)?;
    if job.alone {
        return Ok((output, vec![without_credentials(job.members[0], plan.into_whole())]));
    }
    let members = place.names.iter().zip(&job.members).map(|(name, instance)| Member {
        name: name.clone(),
        variables: instance.variables(),
        providers: Vec::new(),
    });
    let mut sliced = plan.into_slices(&members.collect::<Vec<_>>()).map_err(errors_of)?;
    if let Some(left_out) = sliced.warnings.first() {
        return Err(errors_of(format!(
            "{left_out}\nRun the estates with --alone, or upgrade terrace."
        )));
    }
    let slices =
        place.names.iter().map(|name| sliced.slices.remove(name).unwrap_or_else(Slice::empty));
    Ok((output, slices.collect()))
}

/// Each member's text, without its outputs.
fn texts(place: &Workplace, shown: &str, slices: &[Slice]) -> Vec<String> {
    let shown = shown.split("\nChanges to Outputs:\n").next().unwrap_or_default();
    let slices: Vec<_> = slices.iter().map(outputs::without).collect();
    if place.names.is_empty() {
        return slices.iter().map(|slice| whole_text(shown, slice)).collect();
    }
    let named: Vec<_> = place.names.iter().map(String::as_str).zip(&slices).collect();
    let mut texts = split_text(shown, &named);
    place.names.iter().map(|name| texts.remove(name).unwrap_or_default()).collect()
}

/// The outputs of other members that a member reads and that only the apply will tell, each with
/// its estate's name.
pub(crate) fn unknown_inputs(
    job: &Job<'_>,
    plans: &[MemberPlan],
    at: usize,
) -> BTreeSet<(String, String)> {
    let mut unknown = BTreeSet::new();
    for read in job.members[at].estate.iter().flat_map(|estate| &estate.reads) {
        let Some(estate) = &read.estate else { continue };
        let is_producer = |(member, _): &(&&terrace_config::Instance, _)| {
            member.estate.as_ref().is_some_and(|other| other.name == read.estate)
        };
        let Some((_, plan)) = job.members.iter().zip(plans).find(is_producer) else { continue };
        for (name, output) in plan.slice.planned_outputs() {
            if output.unknown != false
                && read.names.as_ref().is_none_or(|names| names.contains(&name))
            {
                unknown.insert((estate.clone(), name));
            }
        }
    }
    unknown
}
