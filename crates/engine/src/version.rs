//! Asking a program which engine it is.

use std::path::Path;

use semver::Version;

use crate::{Command, Engine, Env, Error, Interrupt, Kind, Output};

/// Runs `path version` in `dir`.
pub(crate) fn identify(
    path: &Path,
    dir: &Path,
    env: &Env,
    interrupt: &Interrupt,
) -> Result<Engine, Error> {
    let mut command = Command::new(path, dir, env, ["version"]);
    command.env.retain(|name, _| !name.starts_with("TF_CLI_ARGS") && !name.starts_with("TF_LOG"));
    // Terraform would ask its maker's server for news.
    command.env.insert("CHECKPOINT_DISABLE".into(), "1".into());
    let output = command.run(interrupt)?;
    let Some((mut kind, version)) = output.stdout.lines().find_map(parse) else {
        return Err(if interrupt.requested() {
            Error::Interrupted
        } else {
            Error::NotAnEngine { path: path.to_owned(), answer: excerpt(&output) }
        });
    };
    let oldest = oldest(kind);
    if (version.major, version.minor) < (oldest.major, oldest.minor) {
        return Err(Error::TooOld { path: path.to_owned(), kind, version, oldest });
    }
    // A development build of choudoufu introduces itself as OpenTofu.
    if kind == Kind::Tofu && path.ends_with("choudoufu") {
        kind = Kind::Choudoufu;
    }
    Ok(Engine { path: path.to_owned(), kind, version })
}

fn parse(line: &str) -> Option<(Kind, Version)> {
    let mut words = line.split_whitespace();
    let kind = match words.next()? {
        "OpenTofu" => Kind::Tofu,
        "Terraform" => Kind::Terraform,
        "choudoufu" => Kind::Choudoufu,
        _ => return None,
    };
    Some((kind, words.next()?.strip_prefix('v')?.parse().ok()?))
}

fn oldest(kind: Kind) -> Version {
    match kind {
        // The first release.
        Kind::Tofu => Version::new(1, 6, 0),
        // The first with `terraform_data`, which generated roots use.
        Kind::Terraform => Version::new(1, 4, 0),
        Kind::Choudoufu => Version::new(0, 0, 0),
    }
}

/// The start of what a program printed, on one line, for an error message.
pub(crate) fn excerpt(output: &Output) -> String {
    let text = [&output.stderr, &output.stdout].into_iter().find(|text| !text.trim().is_empty());
    let text = text.map_or("nothing", |text| text.trim());
    text.chars().take(300).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
