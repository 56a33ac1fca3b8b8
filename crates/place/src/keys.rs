//! The keys of objects in buckets.

use crate::{Checkout, Place, Server};

/// The parts with one `/` between them, less the empty ones.
pub(crate) fn joined(parts: &[&str]) -> String {
    let steps = parts.iter().flat_map(|part| part.split('/')).filter(|step| !step.is_empty());
    steps.collect::<Vec<_>>().join("/")
}

/// A key as the engines join a path, which resolves `.` and `..` and drops empty parts.
pub(crate) fn cleaned(key: &str) -> String {
    let is_absolute = key.starts_with('/');
    let mut parts = Vec::new();
    for part in key.split('/') {
        match part {
            "" | "." => {}
            ".." if is_absolute || parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            part => parts.push(part),
        }
    }
    format!("{}{}", if is_absolute { "/" } else { "" }, parts.join("/"))
}

/// The bucket and `key`. A named workspace comes between them, after `workspace_key_prefix`.
pub(crate) fn behind_workspace(
    settings: &dyn Checkout,
    bucket: &str,
    usual_prefix: &str,
    key: &str,
) -> Result<String, String> {
    if settings.workspace() == "default" {
        return Ok(format!("{bucket}/{key}"));
    }
    let prefix = settings.text("workspace_key_prefix")?.unwrap_or_else(|| usual_prefix.to_owned());
    Ok(joined(&[bucket, &prefix, settings.workspace(), key]))
}

/// The place of a state under the bucket, `prefix`, the workspace unless it is the default one, and
/// `key`. `domains` are those of the cloud's own store.
pub(crate) fn below_prefix(
    settings: &dyn Checkout,
    usual_prefix: &str,
    endpoint_variables: &[&str],
    domains: &[&str],
) -> Result<Place, String> {
    let prefix = settings.or("prefix", &[], usual_prefix)?;
    let key = settings.or("key", &[], "terraform.tfstate")?;
    let workspace = settings.named_workspace().unwrap_or_default();
    let name = joined(&[&settings.required("bucket", &[])?, &prefix, workspace, &key]);
    let endpoint = settings.optional("endpoint", endpoint_variables).ok();
    let server = endpoint.map(|it| Server::of_cloud(it, domains));
    Ok(Place { stored_name: Some(cleaned(&name)), name, spelt_server: None, server })
}
