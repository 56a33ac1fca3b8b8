//! Objects in Alibaba Cloud's store.

use super::{BackendType, Placeholder, USUAL};
use crate::keys::{below_prefix, cleaned};
use crate::{Checkout, Place, Server};

pub(super) const OSS: BackendType = BackendType {
    name: "oss",
    locate: Some(locate),
    naming_options: &["bucket", "prefix", "key"],
    collection_options: &["assume_role"],
    block_options: &["assume_role"],
    placeholder: Placeholder::InNamedWorkspaces,
    ..USUAL
};

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let name = below_prefix(settings, "env:")?;
    let variables = ["ALICLOUD_OSS_ENDPOINT", "ALIBABA_CLOUD_OSS_ENDPOINT", "OSS_ENDPOINT"];
    let endpoint = settings.optional("endpoint", &variables).ok();
    let server = endpoint.map(|it| Server::of_cloud(it, &["aliyuncs.com"]));
    Ok(Place { stored_name: Some(cleaned(&name)), name, spelt_server: None, server })
}
