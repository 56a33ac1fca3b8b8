//! Objects in Alibaba Cloud's store.

use super::{BackendType, Placeholder, USUAL};
use crate::keys::below_prefix;
use crate::{Checkout, Place};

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
    let variables = ["ALICLOUD_OSS_ENDPOINT", "ALIBABA_CLOUD_OSS_ENDPOINT", "OSS_ENDPOINT"];
    below_prefix(settings, "env:", &variables, &["aliyuncs.com"])
}
