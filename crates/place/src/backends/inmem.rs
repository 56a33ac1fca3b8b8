//! A state in the engine's memory, which no other root can read.

use super::{BackendType, USUAL};
use crate::{Checkout, Place};

pub(super) const INMEM: BackendType = BackendType { name: "inmem", locate: Some(locate), ..USUAL };

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let name = format!("{}/{}", settings.name_of(settings.dir()), settings.workspace());
    Ok(Place { name, ..Place::default() })
}
