//! What locating a state needs from the checkout that holds its root.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::Options;

/// The options of a backend or a read, with the files around its root. An error says why an option
/// is wrong or not known.
pub trait Checkout: Options<Error = String> {
    /// An option of any type. It is null if the option is unset.
    fn json(&self, name: &str) -> Result<Json, String>;

    /// The directory that holds all roots.
    fn top(&self) -> &Path;

    /// A path with the links in it resolved, as far as it exists.
    fn real_path(&self, path: &Path) -> PathBuf;

    /// An absolute path as seen from the top, so that it is the same in every checkout.
    fn name_of(&self, path: &Path) -> String;

    /// The text of a file, if it can be read.
    fn read(&self, path: &Path) -> Option<String>;
}
