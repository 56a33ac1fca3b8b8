//! Which engine runs an instance.

use std::collections::BTreeMap;
use std::path::Path;

use super::analyse::Subject;
use super::lock::LOCK_FILE;
use super::{EngineChoice, LockedProvider, estate};
use crate::{Dialect, paths};

const VERSION_FILES: [&str; 5] =
    [".opentofu-version", ".terraform-version", ".tool-versions", "mise.toml", ".mise.toml"];

/// What a version manager's file asks for.
struct Pin {
    dialect: Dialect,
    version: String,
    file: String,
    /// How many directories above the root the file is.
    distance: usize,
}

pub(super) fn choose(
    subject: &mut Subject,
    locked: &BTreeMap<String, LockedProvider>,
) -> EngineChoice {
    let pins = pins(subject);
    let by_flag =
        subject.options.engine.as_ref().map(|name| (name, &*subject.options.cwd, "--engine"));
    let by_settings =
        subject.recipe.engine.as_ref().map(|name| (name, subject.top, "terrace.toml"));
    let named = by_flag.or(by_settings);
    let (program, dialect, chosen_by) = match named {
        Some((name, base, by)) => {
            let is_terraform = Path::new(name)
                .file_name()
                .is_some_and(|file| file.to_string_lossy().contains("terraform"));
            let program = match name.contains(std::path::is_separator) {
                true => paths::text(&paths::clean(&base.join(name))),
                false if name == "opentofu" => "tofu".to_owned(),
                false => name.clone(),
            };
            (program, if is_terraform { Dialect::Terraform } else { Dialect::Tofu }, by.to_owned())
        }
        None if estate::is_declared(&subject.loader.module(subject.dir, Dialect::Tofu).module) => {
            ("choudoufu".to_owned(), Dialect::Tofu, "its estate declaration".to_owned())
        }
        None => {
            let (dialect, by) = implied(subject, &pins, locked);
            (if dialect == Dialect::Tofu { "tofu" } else { "terraform" }.to_owned(), dialect, by)
        }
    };
    let pinned_version = pins.into_iter().find(|pin| pin.dialect == dialect).map(|pin| pin.version);
    EngineChoice { program, dialect, named: named.is_some(), chosen_by, pinned_version }
}

fn implied(
    subject: &Subject,
    pins: &[Pin],
    locked: &BTreeMap<String, LockedProvider>,
) -> (Dialect, String) {
    let from = |host: &str| locked.keys().any(|source| source.starts_with(host));
    let lock = subject.dir.join(LOCK_FILE);
    // OpenTofu may lock a provider from Terraform's registry, but it signs the file.
    let signed =
        || subject.loader.text(&lock).is_some_and(|file| file.text().contains("\"tofu init\""));
    let by_lock = match (from("registry.opentofu.org/"), from("registry.terraform.io/")) {
        (false, false) => None,
        (false, true) if !signed() => Some(Dialect::Terraform),
        _ => Some(Dialect::Tofu),
    };
    // Where the nearest files pin both engines, the lock file tells which one this root uses.
    let nearest = pins.iter().filter(|pin| pin.distance == pins[0].distance);
    if let Some(pin) = nearest.min_by_key(|pin| (Some(pin.dialect) != by_lock, pin.dialect)) {
        return (pin.dialect, pin.file.clone());
    }
    if let Some(dialect) = by_lock {
        return (dialect, paths::name(subject.top, &lock));
    }
    let has = |program: &str| {
        let mut dirs = std::env::split_paths(subject.env.get("PATH").unwrap_or_default());
        let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
        dirs.any(|dir| subject.loader.is_file(&dir.join(&file)))
    };
    let dialect = if !has("tofu") && has("terraform") { Dialect::Terraform } else { Dialect::Tofu };
    (dialect, "default".to_owned())
}

/// The pins from the root up to the top, nearest first.
fn pins(subject: &mut Subject) -> Vec<Pin> {
    let mut pins = Vec::new();
    let (top, dir) = (subject.top, subject.dir);
    for (distance, dir) in dir.ancestors().take_while(|dir| dir.starts_with(top)).enumerate() {
        let present = subject.loader.file_names(dir);
        let is_present = |name: &&str| present.binary_search_by(|it| it.as_str().cmp(name)).is_ok();
        for name in VERSION_FILES.into_iter().filter(is_present) {
            let path = dir.join(name);
            let Some(file) = subject.loader.text(&path) else { continue };
            for (dialect, version) in versions(name, file.text().trim_start_matches('\u{feff}')) {
                subject.watch(&path);
                pins.push(Pin { dialect, version, file: paths::name(top, &path), distance });
            }
        }
    }
    pins
}

fn versions(file: &str, text: &str) -> Vec<(Dialect, String)> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let mut lines = lines.filter(|line| !line.is_empty());
    let pin = |tool: &str, version: &str| match tool {
        "opentofu" | "tofu" => Some((Dialect::Tofu, version.to_owned())),
        "terraform" => Some((Dialect::Terraform, version.to_owned())),
        _ => None,
    };
    if let Some(tool) = file.strip_suffix("-version") {
        return lines.next().and_then(|version| pin(&tool[1..], version)).into_iter().collect();
    }
    if file == ".tool-versions" {
        let words = lines.map(str::split_whitespace);
        return words.filter_map(|mut words| pin(words.next()?, words.next()?)).collect();
    }
    let document = text.parse::<toml::Table>().unwrap_or_default();
    let tools = document.get("tools").and_then(toml::Value::as_table).into_iter().flatten();
    let entry = |(tool, value): (&String, &toml::Value)| {
        pin(tool, value.get(0).or(value.get("version")).unwrap_or(value).as_str()?)
    };
    tools.filter_map(entry).collect()
}
