//! Seeing through the shims of version managers.
//!
//! A shim picks a version by the directory that it runs in. terrace runs engines in generated
//! directories, so it asks once in the root's real directory and then calls that program itself.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::find::{is_executable, on_path};
use crate::version::{excerpt, identify};
use crate::{Command, Env, Error, Interrupt};

/// Larger than any script that is a shim.
const MAX_SCRIPT_BYTES: u64 = 64 << 10;

/// Larger than tenv's compiled shim, and smaller than any engine.
const MAX_PROXY_BYTES: u64 = 32 << 20;

/// A version manager's stand-in for an engine.
pub(crate) struct Shim {
    manager: &'static str,
    path: PathBuf,
    lookup: Lookup,
}

enum Lookup {
    /// This program answers `which NAME` with a path.
    Which(Option<PathBuf>),
    /// The engine is `VERSION/NAME` in one of these directories.
    Versions(Vec<PathBuf>),
}

impl Shim {
    /// `None` for an engine itself, and for a wrapper script of the user's.
    pub(crate) fn recognise(path: &Path, env: &Env) -> Option<Shim> {
        let real = path.canonicalize().ok()?;
        let size = real.metadata().ok()?.len();
        let variable = |name: &str| env.get(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let in_home = |dir: &str| variable("HOME").map(|home| home.join(dir));
        let beside = |name: &str| Some(real.with_file_name(name)).filter(|it| is_executable(it));
        let script = if size <= MAX_SCRIPT_BYTES { fs::read_to_string(&real).ok() } else { None };
        let script_has = |text: &str| script.as_ref().is_some_and(|script| script.contains(text));
        let shim = |manager, lookup| Some(Shim { manager, path: path.to_owned(), lookup });

        if real.ends_with("mise") {
            return shim("mise", Lookup::Which(Some(real)));
        }
        if real.ends_with("aqua-proxy") {
            return shim("aqua", Lookup::Which(on_path("aqua", env)));
        }
        if script_has("# asdf-plugin:") {
            let cloned = || beside("../bin/asdf");
            return shim("asdf", Lookup::Which(on_path("asdf", env).or_else(cloned)));
        }
        for (manager, prefix) in [("tfenv", "TFENV"), ("tofuenv", "TOFUENV")] {
            if script_has(&format!("{prefix}_ROOT")) && beside(manager).is_some() {
                let homes = [
                    variable(&format!("{prefix}_CONFIG_DIR")),
                    variable(&format!("{prefix}_ROOT")),
                    real.ancestors().nth(2).map(Path::to_owned),
                    in_home(&format!(".config/{manager}")),
                ];
                return shim(manager, Lookup::versions(homes, "versions"));
            }
        }
        if script.is_none() && size <= MAX_PROXY_BYTES && beside("tenv").is_some() {
            let (own, dir) = if path.ends_with("terraform") {
                ("TFENV_ROOT", "Terraform")
            } else {
                ("TOFUENV_ROOT", "OpenTofu")
            };
            let homes = [variable("TENV_ROOT"), variable(own), in_home(".tenv")];
            return shim("tenv", Lookup::versions(homes, dir));
        }
        None
    }

    /// The program that the shim runs in `dir`.
    pub(crate) fn resolve(
        &self,
        dir: &Path,
        env: &Env,
        interrupt: &Interrupt,
    ) -> Result<PathBuf, Error> {
        let failed = |reason| Error::Shim { manager: self.manager, dir: dir.to_owned(), reason };
        let name = self.path.file_name().unwrap_or_default();
        match &self.lookup {
            Lookup::Which(None) => Err(failed(format!("`{}` is not on PATH", self.manager))),
            Lookup::Which(Some(manager)) => {
                let ask = || which(manager, name, dir, env, interrupt)?.map_err(failed);
                // Some managers install a version when its shim is first run.
                ask().or_else(|error| {
                    identify(&self.path, dir, env, interrupt).map_err(|_| error).and_then(|_| ask())
                })
            }
            Lookup::Versions(dirs) => {
                let version = match identify(&self.path, dir, env, interrupt) {
                    Err(Error::NotAnEngine { answer, .. }) => return Err(failed(answer)),
                    other => other?.version.to_string(),
                };
                let mut paths = dirs.iter().map(|dir| dir.join(&version).join(name));
                let missing = || failed(format!("version {version} is not in its usual place"));
                paths.find(|path| is_executable(path)).ok_or_else(missing)
            }
        }
    }
}

/// The program that would take the place of `found` if the user's shell went to `dir`. An activated
/// mise has no shims, and sets `PATH` anew in each directory.
pub(crate) fn activated(
    found: &Path,
    dir: &Path,
    env: &Env,
    interrupt: &Interrupt,
) -> Option<PathBuf> {
    env.get("MISE_SHELL")?;
    // A wrapper of the user's comes before mise's programs, and stays the engine.
    let is_wrapper = found.metadata().ok()?.len() <= MAX_SCRIPT_BYTES
        && !found.iter().any(|part| part == "installs");
    if is_wrapper {
        return None;
    }
    which(&on_path("mise", env)?, found.file_name()?, dir, env, interrupt).ok()?.ok()
}

/// Asks a manager for a program's path. The inner error is what it answered instead.
fn which(
    manager: &Path,
    name: &OsStr,
    dir: &Path,
    env: &Env,
    interrupt: &Interrupt,
) -> Result<Result<PathBuf, String>, Error> {
    let output =
        Command::new(manager, dir, env, ["which", &name.to_string_lossy()]).run(interrupt)?;
    let path = PathBuf::from(output.stdout.lines().last().unwrap_or_default());
    let found = output.success() && path.is_absolute() && is_executable(&path);
    Ok(if found { Ok(path) } else { Err(excerpt(&output)) })
}

impl Lookup {
    fn versions(homes: impl IntoIterator<Item = Option<PathBuf>>, dir: &str) -> Lookup {
        Lookup::Versions(homes.into_iter().flatten().map(|home| home.join(dir)).collect())
    }
}
