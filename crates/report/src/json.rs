//! The documents that `--json` prints.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use terrace_config::{Instance, InstanceId};
use terrace_run::{Applied, Comparison, Review, RootReview, Stop};
use terrace_statefile::Output;

use crate::Listing;

pub(crate) const FORMAT_VERSION: u32 = 1;

/// The document of a command that failed before it had a result.
pub fn failure(message: &str) -> Value {
    json!({ "format_version": FORMAT_VERSION, "ok": false, "error": message, "roots": [] })
}

/// The document of `recover`. Unless it was `carried_out`, it says what would be done.
pub fn recovery(recovery: &terrace_run::Recovery) -> Value {
    json!({
        "format_version": FORMAT_VERSION,
        "ok": recovery.is_ok(),
        "carried_out": recovery.carried_out,
        "roots": recovery.roots,
        "moves": recovery.moves,
        "problems": recovery.problems,
    })
}

/// The document of `list`.
pub fn listing(listing: &Listing<'_>) -> Value {
    let roots = listing.rows.iter().map(|row| {
        let instance = row.instance;
        json!({
            "id": instance.id,
            "path": instance.path,
            "depends_on": row.depends_on,
            "backend": instance.backend.kind,
            "state": instance.backend.location.as_ref().map(ToString::to_string),
            "workspace": instance.workspace,
            "engine": instance.engine.program,
            "group": row.group,
            "alone_because": row.alone_because(),
            "selected_because": row.picked_because,
        })
    });
    let skipped = listing
        .project
        .skipped
        .iter()
        .map(|skipped| json!({ "path": skipped.path, "reason": skipped.reason }));
    json!({
        "format_version": FORMAT_VERSION,
        "roots": roots.collect::<Vec<_>>(),
        "skipped": skipped.collect::<Vec<_>>(),
        "orphans": listing.orphans,
        "warnings": listing.warnings(),
    })
}

/// The document of `plan` and `show`.
pub fn plan(review: &Review) -> Value {
    json!({
        "format_version": FORMAT_VERSION,
        "digest": review.digest,
        "mode": review.mode,
        "unbound_secrets": review.unbound_secrets,
        "counts": review.counts(),
        "orphans": review.orphans,
        "roots": review.roots.iter().map(planned_root).collect::<Vec<_>>(),
    })
}

fn planned_root(root: &RootReview) -> Value {
    let listed = |changes: Vec<terrace_plan_slice::Change<'_>>| -> Vec<_> {
        let entry = |change: &terrace_plan_slice::Change<'_>| json!({ "address": change.address, "deposed": change.deposed, "action": change.action.to_string() });
        changes.iter().map(entry).collect()
    };
    let slice = root.slice.as_ref();
    json!({
        "id": root.id,
        "path": root.path,
        "status": root.status,
        "wave": root.wave,
        "counts": root.counts(),
        "new": root.new,
        "depends_on": root.depends_on,
        "alone_because": root.alone_because,
        "reason": root.reason,
        "causes": root.causes,
        "unselected_readers": root.unselected_readers,
        "changes": listed(slice.map(|slice| slice.changes()).unwrap_or_default()),
        "drift": listed(slice.map(|slice| slice.drift()).unwrap_or_default()),
        "changed_outputs": slice.map(|slice| slice.changed_outputs()).unwrap_or_default(),
        "diagnostics": root.diagnostics,
        "offers": root.offers,
    })
}

/// The document of `apply` and `destroy`. `refusal` says why nothing was tried, if so.
pub fn applied(review: &Review, applied: &Applied, refusal: Option<&str>) -> Value {
    let (error, outside) = match &applied.stop {
        Some(Stop::Error(error)) => (Some(error.to_string()), &[][..]),
        Some(Stop::Unapproved(outside)) => {
            (Some("a plan is not within the approved one".to_owned()), &outside[..])
        }
        None => (refusal.map(str::to_owned), &[][..]),
    };
    let outside = outside
        .iter()
        .map(|outside| json!({ "id": outside.root.id, "differences": outside.differences }));
    json!({
        "format_version": FORMAT_VERSION,
        "ok": applied.is_ok() && refusal.is_none(),
        "digest": review.digest,
        "error": error,
        "unapproved": outside.collect::<Vec<_>>(),
        "roots": applied.roots,
    })
}

/// The document of `output`. A sensitive output has a `value` only if `reveal` is set.
pub fn outputs(roots: &[(&Instance, BTreeMap<String, Output>)], reveal: bool) -> Value {
    let entry = |(name, output): (&String, &Output)| {
        let mut entry = json!({ "sensitive": output.sensitive, "type": output.ty });
        if reveal || !output.sensitive {
            entry["value"] = output.value.clone();
        }
        (name.clone(), entry)
    };
    let roots = roots.iter().map(|(instance, outputs)| {
        json!({ "id": instance.id, "path": instance.path, "outputs": Value::Object(outputs.iter().map(entry).collect()) })
    });
    json!({ "format_version": FORMAT_VERSION, "roots": roots.collect::<Vec<_>>() })
}

/// The document of `verify`.
pub fn comparisons(
    project: &terrace_config::Project,
    comparisons: &[(InstanceId, Comparison)],
) -> Value {
    let roots = comparisons.iter().map(|(id, comparison)| {
        let (status, details) = crate::text::describe(comparison);
        let path = project.instances.get(id).map(|instance| &instance.path);
        json!({ "id": id, "path": path, "status": status, "details": details })
    });
    let ok = comparisons.iter().all(|(_, comparison)| comparison.is_ok());
    json!({ "format_version": FORMAT_VERSION, "ok": ok, "roots": roots.collect::<Vec<_>>() })
}
