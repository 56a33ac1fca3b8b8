//! From an engine's name to its program and version.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::shim::{self, Shim};
use crate::version::identify;
use crate::{Engine, Env, Error, Interrupt};

/// Finds engines, and asks each program for its version only once.
#[derive(Debug, Default)]
pub struct Engines {
    known: Mutex<BTreeMap<PathBuf, Engine>>,
    interrupt: Interrupt,
}

impl Engines {
    /// Like the default, but `interrupt` stops a search: a version manager may be downloading.
    pub fn new(interrupt: &Interrupt) -> Engines {
        Engines { known: Mutex::default(), interrupt: interrupt.clone() }
    }

    /// The engine that running `program` in `root_dir` would start.
    ///
    /// `program` is a name on the `PATH` of `env`, or a path, taken from `root_dir` if relative.
    /// The shims of asdf, mise, aqua, tenv, tfenv and tofuenv give the program behind them, for
    /// which the manager is asked on each call, as is a mise that the shell has activated. Any
    /// other wrapper is itself the engine.
    pub fn find(&self, program: &str, root_dir: &Path, env: &Env) -> Result<Engine, Error> {
        let mut path = locate(program, root_dir, env)?;
        if let Some(shim) = Shim::recognise(&path, env) {
            path = shim.resolve(root_dir, env, &self.interrupt)?;
        } else if !program.contains('/') {
            path = shim::activated(&path, root_dir, env, &self.interrupt).unwrap_or(path);
        }
        // Held during the call, so that threads that want the same engine wait for one answer.
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(engine) = known.get(&path) {
            return Ok(engine.clone());
        }
        let engine = identify(&path, root_dir, env, &self.interrupt)?;
        known.insert(path, engine.clone());
        Ok(engine)
    }
}

/// Symbolic links are kept: a program such as `snap` acts on the name that it is called by.
fn locate(program: &str, root_dir: &Path, env: &Env) -> Result<PathBuf, Error> {
    if !program.contains('/') {
        return on_path(program, env).ok_or_else(|| Error::NotFound(program.to_owned()));
    }
    let path = root_dir.join(program);
    match std::path::absolute(&path) {
        Ok(path) if is_executable(&path) => Ok(path),
        _ => Err(Error::NotExecutable(path)),
    }
}

/// Relative entries of `PATH` are passed over, or a repository could supply its own `tofu`.
pub(crate) fn on_path(name: &str, env: &Env) -> Option<PathBuf> {
    let dirs = std::env::split_paths(env.get("PATH")?).filter(|dir| dir.is_absolute());
    dirs.map(|dir| dir.join(name)).find(|path| is_executable(path))
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
