//! Blobs in Azure Storage.

use super::{BackendType, Lock, USUAL};
use crate::url::host;
use crate::{Checkout, Place, Server};

pub(super) const AZURERM: BackendType = BackendType {
    name: "azurerm",
    locate: Some(locate),
    naming_options: &["storage_account_name", "container_name", "key"],
    lock: Lock::Lease,
    ..USUAL
};

/// An older name of the same backend.
pub(super) const AZURE: BackendType =
    BackendType { name: "azure", same_as: Some("azurerm"), ..AZURERM };

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let account = settings.required("storage_account_name", &[])?;
    let container = settings.required("container_name", &[])?;
    let mut name = format!("{account}/{container}/{}", settings.required("key", &[])?);
    if settings.workspace() != "default" {
        name += &format!("env:{}", settings.workspace());
    }
    Ok(Place { name, server: cloud(settings).ok(), ..Place::default() })
}

fn cloud(settings: &dyn Checkout) -> Result<Server, String> {
    let variables = ["ARM_METADATA_HOST", "ARM_METADATA_HOSTNAME"];
    let cloud = match settings.optional("metadata_host", &variables)? {
        Some(url) => host(&url),
        None => settings.or("environment", &["ARM_ENVIRONMENT"], "public")?.to_lowercase(),
    };
    Ok(match cloud.as_str() {
        "public" | "global" | "canary" | "management.azure.com" => Server::Exact("public".into()),
        "usgovernment"
        | "usgovernmentl4"
        | "usgovernmentl5"
        | "dod"
        | "management.usgovcloudapi.net" => Server::Exact("usgovernment".into()),
        "china" | "management.chinacloudapi.cn" => Server::Exact("china".into()),
        other => Server::at(other),
    })
}
