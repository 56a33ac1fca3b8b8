//! Whether a program is choudoufu, and one that can compose.

use semver::Version;
use terrace_engine::{Command, Interrupt};

use crate::Launcher;

const FIRST_TO_COMPOSE: Version = Version::new(0, 31, 0);

/// The release of the program that `command` names; `None` for a development build.
pub(crate) fn release(
    launcher: &dyn Launcher,
    interrupt: &Interrupt,
    mut command: Command,
) -> Result<Option<Version>, String> {
    let program = command.program.display().to_string();
    let mut ask = |args: &[&str]| {
        command.args = args.iter().map(ToString::to_string).collect();
        let output = launcher.launch(&command, interrupt, &mut |_| {});
        output.map(|output| output.stdout).map_err(|error| error.to_string())
    };
    let text = ask(&["version"])?;
    if let Some(release) = text.lines().find_map(|line| number(line.strip_prefix("choudoufu ")?)) {
        return Ok(Some(release));
    }
    // A development build prints what OpenTofu does, and only this key tells them apart.
    let json: serde_json::Value =
        serde_json::from_str(&ask(&["version", "-json"])?).unwrap_or_default();
    match json.get("choudoufu_version") {
        Some(release) => Ok(release.as_str().and_then(number)),
        None => Err(format!(
            "it is an estate, which only choudoufu can run, and {program} is not choudoufu\n\
             Install choudoufu, and name no other engine for this root."
        )),
    }
}

/// Why a release runs one estate at a time, if it does.
pub(crate) fn too_old(release: Option<&Version>) -> Option<String> {
    let old = |it: &&Version| Version::new(it.major, it.minor, it.patch) < FIRST_TO_COMPOSE;
    let release = release.filter(old)?;
    Some(format!("choudoufu {release} cannot compose estates; that needs {FIRST_TO_COMPOSE}"))
}

/// The three numbers that a text starts with, after an optional `v`.
fn number(text: &str) -> Option<Version> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let digits = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let mut parts = digits.split('.').map(|part| part.parse().ok());
    Some(Version::new(parts.next()??, parts.next()??, parts.next()??))
}
