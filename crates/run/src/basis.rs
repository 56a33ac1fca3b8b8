//! What a plan was made from, which its digest covers besides the changes.

use terrace_config::Instance;
use terrace_engine::Engine;
use terrace_plan_digest::{Basis, conceal};

use crate::{MemberPlan, Options, Run, calls};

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
        calls::flag_name(arg).is_none_or(|name| name == "refresh" || !calls::suits_a_group(name))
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

impl Run<'_> {
    /// The outputs of unselected roots that decide where an instance's changes go or what they run.
    pub(crate) fn unseen_inputs(&self, at: usize) -> Vec<(String, serde_json::Value)> {
        let mask = crate::pool::hold(&self.selection[at].secrets).mask.clone();
        let mut inputs = Vec::new();
        for (id, wanted) in terrace_compose::unseen_outputs(self.selection[at].instance) {
            let state = self.stored(&id).filter(|_| self.position(&id).is_none());
            for (name, output) in state.map(|state| state.outputs()).unwrap_or_default() {
                let text = output.value.to_string();
                let secret = output.sensitive || mask.mask(&text) != text;
                let value = if secret {
                    conceal(self.options.key.as_ref(), &output.value).into()
                } else {
                    output.value
                };
                inputs.extend(
                    wanted
                        .as_ref()
                        .is_none_or(|wanted| *wanted == name)
                        .then(|| (format!("{id}:{name}"), value)),
                );
            }
        }
        inputs
    }
}
