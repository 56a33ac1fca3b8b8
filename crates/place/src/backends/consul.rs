//! Keys in Consul.

use super::{BackendType, Placeholder, USUAL};
use crate::keys::joined;
use crate::url::host;
use crate::{Checkout, Place, Server};

pub(super) const CONSUL: BackendType = BackendType {
    name: "consul",
    locate: Some(locate),
    secret_options: &["http_auth"],
    workspace_suffix: Some(("path", BEFORE_WORKSPACE)),
    placeholder: Placeholder::InNamedWorkspaces,
    ..USUAL
};

const BEFORE_WORKSPACE: &str = "-env:";

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let address = settings.or("address", &["CONSUL_HTTP_ADDR"], "127.0.0.1:8500")?;
    let spelt = joined(&[&host(&address), &settings.or("datacenter", &[], "")?]);
    let mut name = settings.required("path", &[])?;
    if let Some(workspace) = settings.named_workspace() {
        name.extend([BEFORE_WORKSPACE, workspace]);
    }
    let server = Some(agent(settings, &address, &spelt));
    Ok(Place { name, spelt_server: Some(spelt), stored_name: None, server })
}

/// Any agent of a datacenter serves its keys. Namespaces and partitions divide them further.
fn agent(settings: &dyn Checkout, address: &str, spelt: &str) -> Server {
    let mut name = spelt.to_owned();
    if let Some(socket) = address.strip_prefix("unix://") {
        name += &format!(" socket={socket}");
    }
    for variable in ["CONSUL_NAMESPACE", "CONSUL_PARTITION"] {
        match settings.variable(variable).as_deref() {
            None | Some("default") => {}
            Some(value) => name += &format!(" {variable}={value}"),
        }
    }
    Server::Alias(name)
}
