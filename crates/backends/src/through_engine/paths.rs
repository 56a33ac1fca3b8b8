//! Relative paths made absolute, since the engine does not run in the root's directory.

use std::path::Path;

use serde_json::{Map, Value as Json};

use crate::Spec;

/// How the names of options end that may hold the path of a file.
#[rustfmt::skip]
const PATH_ENDINGS: &[&str] = &[
    "file", "files", "_path", "_paths", "credentials", "_bundle", "cert", "client_key", "command",
];

pub(super) fn anchored_options(spec: &Spec) -> Map<String, Json> {
    let mut options = spec.config.clone();
    anchor_options(&mut options, &spec.dir);
    if spec.kind == "local" {
        for (name, default) in
            [("path", "terraform.tfstate"), ("workspace_dir", "terraform.tfstate.d")]
        {
            let path = options.get(name).and_then(Json::as_str).unwrap_or(default);
            options.insert(name.into(), spec.dir.join(path).to_string_lossy().into());
        }
    }
    options
}

/// Makes the value of an option absolute, if it is the path of a file.
fn anchor(name: &str, value: &mut String, root: &Path) {
    let name = name.to_lowercase();
    // A profile is a name, and a command without a slash is looked up on `PATH`.
    let is_name = name.ends_with("profile") || name.ends_with("command") && !value.contains('/');
    if !is_name && PATH_ENDINGS.iter().any(|end| name.ends_with(end)) && root.join(&value).is_file()
    {
        *value = root.join(&value).to_string_lossy().into_owned();
    }
}

fn anchor_options(options: &mut Map<String, Json>, root: &Path) {
    fn walk(name: &str, value: &mut Json, root: &Path) {
        match value {
            Json::String(text) => anchor(name, text, root),
            Json::Array(items) => items.iter_mut().for_each(|item| walk(name, item, root)),
            Json::Object(inner) => anchor_options(inner, root),
            _ => {}
        }
    }
    options.iter_mut().for_each(|(name, value)| walk(name, value, root));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_no_path_even_if_the_root_has_a_file_of_that_name() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("deploy"), "").unwrap();
        for (name, value, is_path) in [
            ("shared_credentials_file", "deploy", true),
            ("AWS_CONFIG_FILE", "deploy", true),
            ("AWS_CONFIG_FILE", "missing", false),
            ("profile", "deploy", false),
            ("AWS_PROFILE", "deploy", false),
            ("command", "./deploy", true),
            ("command", "deploy", false),
        ] {
            let mut anchored = value.to_owned();
            anchor(name, &mut anchored, root.path());
            assert_eq!(Path::new(&anchored).is_absolute(), is_path, "{name} = {value}");
        }
    }
}
