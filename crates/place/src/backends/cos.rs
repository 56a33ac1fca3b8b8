//! Objects in Tencent Cloud's store.

use super::{BackendType, Placeholder, USUAL};
use crate::keys::below_prefix;
use crate::{Checkout, Place};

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
    below_prefix(settings, "", &["TENCENTCLOUD_ENDPOINT"], &["myqcloud.com", "tencentcos.cn"])
}
