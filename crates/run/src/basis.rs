//! What a plan was made from, which its digest covers besides the changes.

use serde_json::Value;
use terrace_config::Instance;
use terrace_engine::Engine;
use terrace_plan_digest::{Basis, conceal};

use crate::masks::Mask;
use crate::{MemberPlan, Options, Run, workdir};

/// The sources, inputs, flags and versions behind an instance's plan. It holds no secret.
pub fn basis(
    instance: &Instance,
    options: &Options,
    engine: Option<&Engine>,
    plan: Option<&MemberPlan>,
) -> Basis {
    // An ephemeral value is meant to differ between the plan and the apply.
    let bound = instance.inputs.iter().filter(|(_, input)| !input.credential && !input.ephemeral);
    let inputs = bound.map(|(name, input)| {
        let value = input.value.to_json().unwrap_or_else(|| input.hcl.clone().into());
        (
            name.clone(),
            if input.sensitive { conceal(options.key.as_ref(), &value).into() } else { value },
        )
    });
    let flags = instance.engine_args.plan.iter().chain(&options.engine_args);
    let shapes_the_plan = |arg: &&String| {
        workdir::flag_name(arg)
            .is_none_or(|name| name == "refresh" || !workdir::suits_a_group(name))
    };
    Basis {
        id: instance.id.to_string(),
        destination: instance
            .backend
            .location
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default(),
        engine: engine.map(ToString::to_string).unwrap_or_default(),
        mode: options.mode.flag().unwrap_or_default().trim_start_matches('-').to_owned(),
        flags: flags.filter(shapes_the_plan).cloned().collect(),
        sources: instance.sources.clone(),
        inputs: inputs.collect(),
        providers: plan.map(|plan| plan.providers.clone()).unwrap_or_default(),
    }
}

/// The outputs of unselected roots that decide where an instance's changes go or what they run.
pub(crate) fn unseen_inputs(
    run: &Run<'_>,
    instance: &Instance,
    mask: &Mask,
) -> Vec<(String, Value)> {
    let mut inputs = Vec::new();
    for (id, wanted) in terrace_compose::unseen_outputs(instance) {
        let (Some(state), None) = (run.states.stored(&id), run.position(&id)) else { continue };
        for (name, output) in state.outputs() {
            if wanted.as_ref().is_some_and(|wanted| *wanted != name) {
                continue;
            }
            let text = output.value.to_string();
            let value = if output.sensitive || mask.secrets.mask(&text) != text {
                conceal(run.options.key.as_ref(), &output.value).into()
            } else {
                output.value
            };
            inputs.push((format!("{id}:{name}"), value));
        }
    }
    inputs
}
