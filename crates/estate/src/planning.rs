//! From `init` to a plan per estate.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use terrace_apply_output::Diagnostic;
use terrace_engine::Output;
use terrace_plan_slice::{Member, Slice, split_text, whole_text};
use terrace_review::{Mode, Upkeep};
use terrace_run::workdir::{engine_warnings, errors_of, warning_of, without_credentials};
use terrace_run::{Job, MemberPlan, PlanFailure};

use crate::engine_dir::EngineDir;
use crate::fingerprint::Fingerprint;
use crate::{Launcher, cache, outputs, policy, records, reports};

const NO_DRIFT: &str = "these changes may come from its files, and not from outside\n\
    An estate has no state to compare with, so it is checked with an ordinary plan.";

/// Each member's plan, the whole that they were cut from, and the files behind them.
pub(crate) struct JointPlan {
    pub(crate) plans: Vec<MemberPlan>,
    pub(crate) whole: Slice,
    pub(crate) text: String,
    pub(crate) files: Fingerprint,
}

/// One plan as the engine gave it, and a slice per member.
pub(crate) struct SlicedPlan {
    /// What `plan` printed.
    pub(crate) output: Output,
    pub(crate) whole: Slice,
    pub(crate) slices: Vec<Slice>,
}

pub(crate) fn plan(
    job: &Job<'_>,
    place: &mut EngineDir,
    launcher: &Arc<dyn Launcher>,
) -> Result<JointPlan, PlanFailure> {
    cache::lend(job, &place.workdir);
    let cut = place.workdir.init().and_then(|()| cut(job, place, "plan"));
    let SlicedPlan { output, whole, slices } =
        cut.map_err(|errors| place.attribute(job, errors))?;
    let files = Fingerprint::take(job, place);
    if let Some(file) = files.change_since_loading(job) {
        return Err(errors_of(format!("{file} changed while it was planned; plan again")).into());
    }
    // Without the engine's text, the changes are listed from the slices.
    let file = place.workdir.file("plan");
    let shown = place.workdir.read(&["show", "-no-color"], Some(&file)).unwrap_or_default();
    let texts = texts(place, &shown, &slices);
    let (recorded, given_up) = match job.alone {
        true => (BTreeMap::new(), policy::given_up(&output.stdout)),
        false => (records::of_members(job, &slices, launcher)?, BTreeSet::new()),
    };

    let mut reports = reports::by_member(&output.stdout, &slices);
    let mut warnings = place.attribute(job, engine_warnings(&output));
    for warning in &warnings.general {
        job.tools.warn(format!("the engine warns: {}", warning.summary));
    }
    let selected = place.workdir.selected_providers()?;
    let plans = slices.into_iter().zip(texts).enumerate().map(|(at, (slice, text))| {
        let slice = outputs::reconcile(policy::add(slice, &given_up), recorded.get(&at));
        let parts = [text, policy::text(&given_up), outputs::text(&slice)];
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        let configured = slice.json()["configuration"]["provider_config"].as_object();
        let used: BTreeSet<_> = configured
            .into_iter()
            .flatten()
            .filter_map(|(_, it)| it["full_name"].as_str())
            .collect();
        let mut providers = selected.clone();
        providers.retain(|source, _| used.contains(source.as_str()));
        let mut warnings = warnings.blamed.remove(&at).unwrap_or_default();
        warnings.extend(reports.remove(&at).unwrap_or_default());
        if job.options.mode == Mode::RefreshOnly && slice.has_work() {
            warnings.push(warning_of(NO_DRIFT.to_owned()));
        }
        let text = parts.collect::<Vec<_>>().join("\n");
        let upkeep = (!policy::applies(job)).then_some(Upkeep::EstateOutputs);
        MemberPlan { slice, text, warnings, providers, upkeep }
    });
    Ok(JointPlan { plans: plans.collect(), whole, text: shown, files })
}

/// Plans into the private file `name`.
pub(crate) fn cut(
    job: &Job<'_>,
    place: &mut EngineDir,
    name: &str,
) -> Result<SlicedPlan, Vec<Diagnostic>> {
    let output = place.workdir.plan(name)?;
    let plan = place.workdir.show(name)?;
    if job.alone {
        let whole = without_credentials(job.members[0], plan.into_whole());
        return Ok(SlicedPlan { output, slices: vec![whole.clone()], whole });
    }
    let whole = plan.clone().into_whole();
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
    Ok(SlicedPlan { output, whole, slices: slices.collect() })
}

/// Each member's text, without its outputs.
fn texts(place: &EngineDir, shown: &str, slices: &[Slice]) -> Vec<String> {
    let shown = terrace_apply_output::before_the_outputs(shown);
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
