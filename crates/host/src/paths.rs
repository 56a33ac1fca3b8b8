//! Whether a provider could tell the engine's directory from an empty one.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::values;

/// Longer than this, a string is no path.
const MAX_PATH_BYTES: usize = 4096;

/// Whether some string of a request is a relative path that leads somewhere from `dir`.
pub(crate) fn in_request(request: &[u8], dir: &Path) -> bool {
    values::any_string(request, &|text| leads_somewhere(text, dir))
}

/// The same for an environment, and for the AWS SDK's files that it leads to.
pub(crate) fn in_environment(env: &BTreeMap<OsString, OsString>, dir: &Path) -> bool {
    let named = |name: &str| env.get(OsStr::new(name)).map(PathBuf::from);
    let usual = |file| Some(named("HOME")?.join(".aws").join(file));
    let files = [
        named("AWS_CONFIG_FILE").or_else(|| usual("config")),
        named("AWS_SHARED_CREDENTIALS_FILE").or_else(|| usual("credentials")),
    ];
    let mut parts = env.values().flat_map(|value| value.as_bytes().split(|&byte| byte == b':'));
    parts.any(|part| leads_somewhere(part, dir))
        || files.iter().flatten().any(|file| in_settings_file(&dir.join(file), dir))
}

/// The same for the files that a provider's settings name, such as its `shared_config_files`.
pub(crate) fn in_named_files(settings: &[u8], home: Option<&OsString>, dir: &Path) -> bool {
    values::any_string(settings, &|text| {
        let path = Path::new(OsStr::from_bytes(text));
        match (path.strip_prefix("~"), home) {
            (Ok(below), Some(home)) => in_settings_file(&Path::new(home).join(below), dir),
            _ => path.is_absolute() && in_settings_file(path, dir),
        }
    })
}

/// A program that fetches credentials may do anything with its directory, as `direnv` does.
fn in_settings_file(file: &Path, dir: &Path) -> bool {
    // Reading a pipe would take its content from the provider.
    if !file.is_file() {
        return false;
    }
    let text = std::fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    text.lines().filter_map(|line| line.split_once('=')).any(|(name, value)| {
        name.trim().eq_ignore_ascii_case("credential_process")
            || leads_somewhere(value.trim().trim_matches(['"', '\'']).as_bytes(), dir)
    })
}

fn leads_somewhere(text: &[u8], dir: &Path) -> bool {
    let path = Path::new(OsStr::from_bytes(text));
    if text.is_empty() || text.len() > MAX_PATH_BYTES || path.is_absolute() {
        return false;
    }
    // These two can also lead from an empty directory to something that the root lacks.
    path.starts_with(".") || path.starts_with("..") || dir.join(path).symlink_metadata().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_environment_depends_on_the_directory_through_paths_and_credential_programs() {
        let (root, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::fs::write(root.path().join("ca.pem"), "").unwrap();
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        let check = |name: &str, value: &str, config: &str| {
            std::fs::write(home.path().join(".aws/config"), config).unwrap();
            let env = [("HOME".into(), home.path().into()), (name.into(), value.into())];
            in_environment(&env.into(), root.path())
        };
        assert!(!check("AWS_CA_BUNDLE", "/etc/ca.pem", "[default]\nregion = eu-west-1\n"));
        assert!(!check("AWS_CA_BUNDLE", "other.pem", ""));
        assert!(check("AWS_CA_BUNDLE", "ca.pem", ""));
        assert!(check("PATH", "/bin:./tools", ""));
        assert!(check("A", "", "[default]\r\nca_bundle = ca.pem\r\n"));
        assert!(check("A", "", "[profile a]\ncredential_process = /bin/fetch\n"));
    }
}
