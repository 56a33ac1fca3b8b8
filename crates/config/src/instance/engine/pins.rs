//! What the files and variables of version managers ask for: mise, asdf, aqua, tenv, tfenv,
//! tofuenv and tfswitch.

use std::path::{Path, PathBuf};

use crate::instance::analyse::Subject;
use crate::options::Layers;
use crate::{Dialect, paths};

/// mise's files without `.toml`, in the order in which they win.
const MISE: [&str; 6] =
    ["mise", ".mise", "mise/config", ".mise/config", ".config/mise", ".config/mise/config"];
const AQUA: [&str; 4] = ["aqua", ".aqua", "aqua/aqua", ".aqua/aqua"];

/// What a version manager's file asks for.
pub(super) struct Pin {
    pub(super) dialect: Dialect,
    pub(super) version: String,
    pub(super) file: String,
    /// How many directories above the root the file is.
    pub(super) distance: usize,
}

/// The pins from the root up to the top of its repository, nearest first.
pub(super) fn in_files(subject: &mut Subject) -> Vec<Pin> {
    let (top, names) = (subject.top, file_names(subject.env));
    // A version manager knows nothing of `terrace.toml`, which may lie below its file.
    let last = top.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(top);
    let mut pins = Vec::new();
    let dirs = subject.dir.ancestors().take_while(|dir| dir.starts_with(last));
    for (distance, dir) in dirs.enumerate() {
        for name in &names {
            let Some(path) = present(subject, dir, name) else { continue };
            let Some(file) = subject.loader.text(&path) else { continue };
            for (dialect, version) in versions(name, file.text().trim_start_matches('\u{feff}')) {
                subject.watch(&path);
                pins.push(Pin { dialect, version, file: paths::name(top, &path), distance });
            }
        }
    }
    pins
}

/// The version that a variable asks for, which wins over every file.
pub(super) fn in_environment(env: Layers<'_>, dialect: Dialect) -> Option<String> {
    let names = match dialect {
        Dialect::Tofu => ["TOFUENV_TOFU_VERSION", "ASDF_OPENTOFU_VERSION", "MISE_OPENTOFU_VERSION"],
        Dialect::Terraform => {
            ["TFENV_TERRAFORM_VERSION", "ASDF_TERRAFORM_VERSION", "MISE_TERRAFORM_VERSION"]
        }
    };
    names.into_iter().find_map(|name| env.get(name)).map(plain_version)
}

/// The files that one directory may have, in the order in which they win.
fn file_names(env: Layers<'_>) -> Vec<String> {
    let stages = env.get("MISE_ENV").into_iter().flat_map(|names| names.rsplit(','));
    let stages = stages.map(|name| format!(".{name}"));
    let mut kinds: Vec<_> = stages.flat_map(|stage| [format!("{stage}.local"), stage]).collect();
    kinds.extend([".local", ""].map(String::from));

    let mut names = Vec::from([".opentofu-version", ".terraform-version"].map(String::from));
    names.extend(kinds.iter().flat_map(|kind| MISE.map(|stem| format!("{stem}{kind}.toml"))));
    names.extend([".tool-versions", ".tfswitchrc"].map(String::from));
    names.extend(AQUA.iter().flat_map(|stem| [format!("{stem}.yaml"), format!("{stem}.yml")]));
    names
}

/// Listings are remembered, so this asks the system once for each directory.
fn present(subject: &Subject, dir: &Path, name: &str) -> Option<PathBuf> {
    let (below, file) = name.rsplit_once('/').unwrap_or(("", name));
    let names = subject.loader.file_names(&dir.join(below));
    names.binary_search_by(|it| it.as_str().cmp(file)).is_ok().then(|| dir.join(name))
}

fn versions(file: &str, text: &str) -> Vec<(Dialect, String)> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let mut lines = lines.filter(|line| !line.is_empty());
    let pin = |tool: &str, version: &str| Some((engine_of(tool)?, plain_version(version)));
    let mut only = |tool| Vec::from_iter(lines.next().and_then(|version| pin(tool, version)));
    match file {
        ".opentofu-version" => only("opentofu"),
        ".terraform-version" | ".tfswitchrc" => only("terraform"),
        ".tool-versions" => {
            let words = lines.map(str::split_whitespace);
            words.filter_map(|mut words| pin(words.next()?, words.next()?)).collect()
        }
        _ if file.ends_with(".toml") => {
            let document = text.parse::<toml::Table>().unwrap_or_default();
            let tools = document.get("tools").and_then(toml::Value::as_table).into_iter().flatten();
            let entry = |(tool, value): (&String, &toml::Value)| {
                let first = value.get(0).unwrap_or(value);
                pin(tool, first.get("version").unwrap_or(first).as_str()?)
            };
            tools.filter_map(entry).collect()
        }
        _ => {
            let documents = yaml_rust2::YamlLoader::load_from_str(text).unwrap_or_default();
            let packages = documents.iter().filter_map(|it| it["packages"].as_vec()).flatten();
            let entry = |package: &yaml_rust2::Yaml| {
                let name = package["name"].as_str()?;
                let (tool, version) = name.split_once('@').unwrap_or((name, ""));
                pin(tool, package["version"].as_str().unwrap_or(version))
            };
            packages.filter_map(entry).collect()
        }
    }
}

/// A tool may be named with where it comes from: `aqua:hashicorp/terraform`,
/// `ubi:opentofu/opentofu[exe=tofu]` or `asdf:virtualroot/asdf-opentofu`.
fn engine_of(tool: &str) -> Option<Dialect> {
    let name = tool.split('[').next()?.trim_end_matches(".git").rsplit([':', '/']).next()?;
    let unprefixed = ["asdf-", "mise-", "vfox-"].iter().find_map(|it| name.strip_prefix(it));
    match unprefixed.unwrap_or(name) {
        "opentofu" | "tofu" => Some(Dialect::Tofu),
        "terraform" => Some(Dialect::Terraform),
        _ => None,
    }
}

fn plain_version(version: &str) -> String {
    version.strip_prefix('v').unwrap_or(version).to_owned()
}
