//! Relative paths in the environment. A stock engine runs in its root, so they start from there.

use std::path::{Path, PathBuf};

use crate::Env;

/// How the names of variables end that hold paths.
const PATH_ENDINGS: &str = "file files _path _paths dir dirs home config credentials _bundle cert \
    certificate _key netrc cainfo capath config_global config_system";

/// Makes each variable that is known to hold a path lead where it does from `root`, for an engine
/// that runs elsewhere.
pub fn anchor_paths(env: &mut Env, root: &Path) {
    for (name, value) in env.iter_mut().filter(|(name, _)| is_named_as_path(name)) {
        if !is_never_a_path(name) && parts(value).any(|part| is_there(root, part)) {
            let anchor = |part: &str| match is_there(root, part) {
                true => root.join(part).to_string_lossy().into_owned(),
                false => part.to_owned(),
            };
            *value = parts(value).map(anchor).collect::<Vec<_>>().join(":");
        }
    }
}

/// The variables whose value may be a path from `root`, and so mean something else in another
/// directory. The name of a file that the root has counts, whatever the variable is called.
pub fn relative_paths<'e>(env: &'e Env, root: &Path) -> Vec<&'e str> {
    let is_path = |name: &str, part: &str| {
        if is_named_as_path(name) {
            // Another root may be about to write it.
            is_there(root, part) || part.starts_with("../")
        } else {
            is_there(root, part) && (part.contains('/') || root.join(part).is_file())
        }
    };
    let found = env.iter().filter(|(name, value)| {
        !is_never_a_path(name) && parts(value).any(|part| is_path(name, part))
    });
    found.map(|(name, _)| name.as_str()).collect()
}

/// The file of CLI configuration that a variable names, as it is written.
pub fn named_cli_configuration(env: &Env) -> Option<&Path> {
    let named = |name| env.get(name).filter(|file| !file.is_empty());
    named("TF_CLI_CONFIG_FILE").or_else(|| named("TERRAFORM_CONFIG")).map(Path::new)
}

/// Whether the CLI configuration has a mirror, an override or a cache at a path from `root`.
pub fn cli_configuration_has_relative_paths(env: &Env, root: &Path) -> bool {
    let has_one = |text: String| {
        let lines = text.lines().map(str::trim_start);
        let lines = lines.filter(|line| !line.starts_with('#') && !line.starts_with("//"));
        let mut quoted = lines.flat_map(|line| line.split('"').skip(1).step_by(2));
        quoted.any(|text| is_there(root, text) && root.join(text).is_dir())
    };
    // A pipe can be read only once, and is left to the engine.
    let files = cli_configuration_files(env, root).into_iter().filter(|file| file.is_file());
    files.filter_map(|file| std::fs::read_to_string(file).ok()).any(has_one)
}

/// Every file that either engine may read its CLI configuration from.
pub fn cli_configuration_files(env: &Env, root: &Path) -> Vec<PathBuf> {
    if let Some(file) = named_cli_configuration(env) {
        return vec![root.join(file)];
    }
    let under = |name: &str, path: &str| env.get(name).map(|dir| root.join(dir).join(path));
    let dirs = [under("HOME", ".terraform.d"), under("XDG_CONFIG_HOME", "opentofu")];
    let listed = dirs.into_iter().flatten().flat_map(std::fs::read_dir).flatten().flatten();
    let listed = listed.map(|entry| entry.path()).filter(|file| {
        let name = file.to_string_lossy();
        ["/tofurc", ".tfrc", ".tfrc.json"].iter().any(|end| name.ends_with(end))
    });
    listed.chain(under("HOME", ".tofurc")).chain(under("HOME", ".terraformrc")).collect()
}

/// A variable may list several paths, as `KUBECONFIG` does.
fn parts(value: &str) -> impl Iterator<Item = &str> {
    value.split(':')
}

fn is_there(root: &Path, path: &str) -> bool {
    !path.is_empty() && !path.starts_with('/') && root.join(path).exists()
}

fn is_named_as_path(name: &str) -> bool {
    let name = name.to_lowercase();
    !name.ends_with("profile") && PATH_ENDINGS.split_whitespace().any(|end| name.ends_with(end))
}

/// A shell's own notes, the values of a root's variables, and what the caller sets for each call.
fn is_never_a_path(name: &str) -> bool {
    ["_", "PATH", "PWD", "OLDPWD", "TF_DATA_DIR", "TF_WORKSPACE"].contains(&name)
        || ["TF_VAR_", "TF_CLI_ARGS", "TF_LOG", "TERRACE_"].iter().any(|it| name.starts_with(it))
}
