//! Objects in Google Cloud Storage.

use super::{BackendType, USUAL};
use crate::keys::{cleaned, joined};
use crate::url::host;
use crate::{Checkout, Place, Server};

pub(super) const GCS: BackendType = BackendType {
    name: "gcs",
    locate: Some(locate),
    naming_options: &["bucket", "prefix"],
    collection_options: &["impersonate_service_account_delegates"],
    ..USUAL
};

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let (bucket, prefix) = (settings.required("bucket", &[])?, settings.or("prefix", &[], "")?);
    let name = joined(&[&bucket, &prefix, &format!("{}.tfstate", settings.workspace())]);
    let variables = ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
    let endpoint = settings.optional("storage_custom_endpoint", &variables)?.map(|url| host(&url));
    Ok(Place {
        stored_name: Some(cleaned(&name)),
        name,
        server: store(settings, endpoint.clone()).ok(),
        spelt_server: endpoint.filter(|host| !host.ends_with(".googleapis.com")),
    })
}

fn store(settings: &dyn Checkout, endpoint: Option<String>) -> Result<Server, String> {
    let emulator = || settings.variable("STORAGE_EMULATOR_HOST").map(|url| host(&url));
    let variables = ["GOOGLE_BACKEND_UNIVERSE_DOMAIN", "GOOGLE_CLOUD_UNIVERSE_DOMAIN"];
    let universe = settings.or("universe_domain", &variables, "googleapis.com")?;
    Ok(Server::of_cloud(endpoint.or_else(emulator), &[&universe]))
}
