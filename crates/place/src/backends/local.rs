//! A file on this machine.

use std::path::Path;

use super::{BackendType, Placeholder, USUAL};
use crate::{Checkout, Options, Place};

pub(super) const LOCAL: BackendType = BackendType {
    name: "local",
    locate: Some(locate),
    name_is_address: true,
    placeholder: Placeholder::Nowhere,
    ..USUAL
};

/// The file of a `local` backend, from the root's directory.
pub fn local_file<O: Options + ?Sized>(options: &O) -> Result<String, O::Error> {
    let Some(workspace) = options.named_workspace() else {
        return options.or("path", &[], "terraform.tfstate");
    };
    let dir = options.or("workspace_dir", &[], "terraform.tfstate.d")?;
    Ok(format!("{dir}/{workspace}/terraform.tfstate"))
}

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let file = local_file(settings)?;
    let real = settings.real_path(&settings.dir().join(&file));
    // An absolute path outside the project does not move with the checkout.
    let is_fixed = Path::new(&file).is_absolute() && !real.starts_with(settings.top());
    let name = if is_fixed { real.to_string_lossy().into_owned() } else { settings.name_of(&real) };
    Ok(Place { name, ..Place::default() })
}
