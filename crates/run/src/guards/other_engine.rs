//! The guard against applying a state of Terraform's with OpenTofu, or the other way round.

use terrace_apply_output::Diagnostic;
use terrace_config::Instance;
use terrace_engine::Kind;
use terrace_statefile::State;

use super::StoredState;
use crate::workdir::errors_of;

const TOFU_REGISTRY: &str = "registry.opentofu.org/";
const TERRAFORM_REGISTRY: &str = "registry.terraform.io/";

pub(super) fn refuse(stored: &StoredState<'_>) -> Result<(), Vec<Diagnostic>> {
    let doubt = stored.state.and_then(|state| doubt(stored.instance, stored.engine.kind, state));
    doubt.map_or(Ok(()), |doubt| Err(errors_of(doubt)))
}

/// Applying with the wrong engine would move every provider to its own registry.
fn doubt(instance: &Instance, engine: Kind, state: &State) -> Option<String> {
    let (foreign, owner) = match engine {
        Kind::Terraform => (TOFU_REGISTRY, "tofu"),
        _ => (TERRAFORM_REGISTRY, "terraform"),
    };
    let modules = || instance.tree.nodes.iter().filter_map(|node| node.module.as_ref());
    let asked_for = |source: &str| {
        let mut required = modules().flat_map(|module| module.required_providers.values());
        required.any(|required| {
            required.source.as_ref().is_some_and(|named| named.eq_ignore_ascii_case(source))
        })
    };
    let sources = state.provider_sources();
    let source = sources.iter().find(|source| source.starts_with(foreign) && !asked_for(source))?;
    (!instance.engine.named).then(|| {
        format!(
            "its state belongs to {owner} ({source}), and applying with {engine} would migrate it\n\
             Name the engine that you mean, with --engine or in terrace.toml."
        )
    })
}
