//! Objects in S3, or in a store that speaks its protocol.

use super::{BackendType, Placeholder, USUAL};
use crate::keys::{behind_workspace, cleaned};
use crate::url::host;
use crate::{Checkout, Options, Place, Profiles, Server, Service};

pub(super) const S3: BackendType = BackendType {
    name: "s3",
    locate: Some(locate),
    naming_options: &["bucket", "key"],
    collection_options: &[
        "allowed_account_ids",
        "assume_role",
        "assume_role_policy_arns",
        "assume_role_tags",
        "assume_role_transitive_tag_keys",
        "assume_role_with_web_identity",
        "endpoints",
        "forbidden_account_ids",
        "lock_tags",
        "shared_config_files",
        "shared_credentials_files",
        "state_tags",
    ],
    secret_options: &["customer_key"],
    placeholder: Placeholder::InNamedWorkspaces,
    ..USUAL
};

const WORKSPACE_PREFIX: &str = "env:";

/// The key of an `s3` backend's object.
pub fn s3_key<O: Options + ?Sized>(options: &O) -> Result<String, O::Error> {
    let key = options.required("key", &[])?;
    let Some(workspace) = options.named_workspace() else { return Ok(key) };
    let prefix = options.text("workspace_key_prefix")?.unwrap_or(WORKSPACE_PREFIX.into());
    let separator = if prefix.is_empty() { "" } else { "/" };
    Ok(cleaned(&format!("{prefix}{separator}{workspace}/{key}")))
}

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let (bucket, key) = (settings.required("bucket", &[])?, settings.required("key", &[])?);
    let name = behind_workspace(settings, &bucket, WORKSPACE_PREFIX, &key)?;
    let variables = ["AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL"];
    let endpoint = match settings.given("endpoints.s3")? {
        None => settings.optional("endpoint", &variables)?,
        some => some,
    };
    let endpoint = endpoint.map(|url| host(&url));
    Ok(Place {
        name,
        spelt_server: endpoint.filter(|host| !host.contains(".amazonaws.com")),
        stored_name: Some(format!("{bucket}/{}", s3_key(settings)?)),
        server: store(settings).ok(),
    })
}

/// A partition of AWS, or what a custom endpoint leads to.
fn store(settings: &dyn Checkout) -> Result<Server, String> {
    let profiles = Profiles::load(settings)?;
    if let Some(url) = profiles.endpoint(settings, Service::S3)? {
        let host = host(&url);
        // A load balancer in front of another store has a name under Amazon's domain too.
        let is_s3 = host.contains(".amazonaws.")
            && host.split('.').any(|label| label == "s3" || label.starts_with("s3-"));
        return Ok(if is_s3 { partition(&host) } else { Server::at(&url) });
    }
    let region = settings.optional("region", &["AWS_REGION", "AWS_DEFAULT_REGION"])?;
    let region = region.or_else(|| profiles.setting("region").map(String::from));
    Ok(region.map_or(Server::Alias("aws".to_owned()), |region| partition(&region)))
}

/// The partition of a region, or of a host that has a region in its name.
fn partition(name: &str) -> Server {
    let labels = name.split('.').map(|label| label.trim_start_matches("s3-"));
    let special = labels.map(crate::partition).find(|partition| *partition != "aws");
    Server::Exact(special.unwrap_or("aws").to_owned())
}
