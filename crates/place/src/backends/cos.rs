//! Objects in Tencent Cloud's store.

use super::{BackendType, Placeholder, USUAL};
use crate::keys::{below_prefix, cleaned};
use crate::{Checkout, Place, Server};

pub(super) const COS: BackendType = BackendType {
    name: "cos",
    locate: Some(locate),
    naming_options: &["bucket", "prefix", "key"],
    collection_options: &["assume_role"],
    block_options: &["assume_role"],
    placeholder: Placeholder::InNamedWorkspaces,
    ..USUAL
};

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let name = below_prefix(settings, "")?;
    let endpoint = settings.optional("endpoint", &["TENCENTCLOUD_ENDPOINT"]).ok();
    let server = endpoint.map(|it| Server::of_cloud(it, &["myqcloud.com", "tencentcos.cn"]));
    Ok(Place { stored_name: Some(cleaned(&name)), name, spelt_server: None, server })
}
