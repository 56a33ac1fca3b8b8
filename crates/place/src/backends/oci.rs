//! Objects in Oracle Cloud's store.

use super::{BackendType, USUAL};
use crate::keys::{behind_workspace, cleaned};
use crate::{Checkout, Place, Server};

pub(super) const OCI: BackendType =
    BackendType { name: "oci", locate: Some(locate), naming_options: &["bucket", "key"], ..USUAL };

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let bucket = settings.required("bucket", &[])?;
    let key = settings.or("key", &[], "terraform.tfstate")?;
    let object = behind_workspace(settings, &bucket, "tf-state-env", &key)?;
    let name = format!("{}/{object}", settings.required("namespace", &[])?);
    let stored_name = (settings.workspace() != "default").then(|| cleaned(&name));
    Ok(Place { name, spelt_server: None, stored_name, server: region(settings).ok() })
}

/// Each region has its own buckets. If none is set, the profile decides.
fn region(settings: &dyn Checkout) -> Result<Server, String> {
    if let Some(region) = settings.optional("region", &["OCI_region", "region"])? {
        return Ok(Server::Exact(region.to_lowercase()));
    }
    let variables = ["OCI_config_file_profile", "config_file_profile"];
    let profile = settings.or("config_file_profile", &variables, "DEFAULT")?;
    Ok(Server::Alias(format!("profile {profile}")))
}
