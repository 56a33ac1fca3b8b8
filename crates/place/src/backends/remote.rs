//! Workspaces of HCP Terraform and the servers like it, by a `remote` backend or a `cloud` block.

use super::{BackendType, USUAL};
use crate::{Checkout, Place, Server};

pub(super) const REMOTE: BackendType = BackendType {
    name: "remote",
    locate: Some(|settings| locate(settings, &[], &[])),
    naming_options: &["organization"],
    runs_on_server: true,
    ..USUAL
};

pub(super) const CLOUD: BackendType = BackendType {
    name: "cloud",
    same_as: Some("remote"),
    locate: Some(|settings| locate(settings, &["TF_CLOUD_HOSTNAME"], &["TF_CLOUD_ORGANIZATION"])),
    ..REMOTE
};

fn locate(
    settings: &dyn Checkout,
    host_variables: &[&str],
    organization_variables: &[&str],
) -> Result<Place, String> {
    let host = settings.or("hostname", host_variables, "app.terraform.io")?.to_lowercase();
    let organization = settings.required("organization", organization_variables)?;
    let workspace = match settings.given("workspaces.name")? {
        Some(name) => name,
        None if settings.workspace() == "default" => {
            return Err("no remote workspace is selected".into());
        }
        None => settings.or("workspaces.prefix", &[], "")? + settings.workspace(),
    };
    let name = format!("{host}/{organization}/{workspace}");
    // The engine does not add a prefix that the workspace's name already has.
    let stored_name = match settings.given("workspaces.prefix")? {
        Some(prefix) if settings.workspace().starts_with(&prefix) => {
            Some(name.replace(&format!("/{prefix}{prefix}"), &format!("/{prefix}")))
        }
        _ => None,
    };
    // The host is part of the name.
    let server = Some(Server::Exact(String::new()));
    Ok(Place { name, spelt_server: None, stored_name, server })
}
