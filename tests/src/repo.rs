//! A scratch repository, and programs run in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fmt, fs};

use tempfile::TempDir;

use crate::{Engine, Env, text};

/// A temporary directory of files, removed on drop.
pub struct Repo {
    /// The complete environment of every program run here. `HOME` and `TMPDIR` are the
    /// repository's own, and lie outside it.
    pub env: Env,
    path: PathBuf,
    _scratch: TempDir,
}

impl Repo {
    /// An empty repository.
    pub fn new() -> Repo {
        // Providers put a socket in TMPDIR, and a socket's path has room for about 100 bytes.
        let scratch = TempDir::with_prefix("terrace-").expect("a temporary directory");
        let [path, home, tmp] = ["repo", "home", "tmp"].map(|name| {
            let dir = scratch.path().join(name);
            fs::create_dir(&dir).and_then(|()| dir.canonicalize()).expect("a scratch directory")
        });
        let mut env = crate::env();
        env.insert("HOME".into(), text(&home));
        env.insert("TMPDIR".into(), text(&tmp));
        Repo { env, path, _scratch: scratch }
    }

    /// A repository of these paths and texts.
    pub fn with(files: &[(&str, &str)]) -> Repo {
        let repo = Repo::new();
        for (path, text) in files {
            repo.write(path, text);
        }
        repo
    }

    /// A copy of a directory, named from the top of the workspace.
    #[track_caller]
    pub fn copy_of(dir: impl AsRef<Path>) -> Repo {
        let (repo, from) = (Repo::new(), crate::workspace().join(dir));
        or_fail(crate::copy_tree(&from, repo.path()), "copy", &from);
        repo
    }

    /// The top directory, free of symbolic links.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file, and makes its directories.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path.join(path);
        let parent = path.parent().unwrap_or(&self.path);
        or_fail(fs::create_dir_all(parent).and_then(|()| fs::write(&path, bytes)), "write", &path);
    }

    /// Writes an executable file.
    #[track_caller]
    pub fn write_script(&self, path: impl AsRef<Path>, text: &str) {
        self.write(&path, "");
        let path = self.path.join(path);
        or_fail(crate::tree::write_executable(&path, text.as_bytes()), "write", &path);
    }

    /// The text of a file.
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path.join(path);
        or_fail(fs::read_to_string(&path), "read", &path)
    }

    /// Removes a file or a whole directory.
    #[track_caller]
    pub fn remove(&self, path: impl AsRef<Path>) {
        let path = self.path.join(path);
        or_fail(fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)), "remove", &path);
    }

    /// A command in `dir`, with this environment and no input.
    pub fn command(&self, program: impl AsRef<OsStr>, dir: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path.join(dir)).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// Runs a program in `dir` to its end.
    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, dir: &str, args: &[&str]) -> Ran {
        Ran::of(self.command(program, dir).args(args))
    }

    /// Runs a stock engine in `dir`.
    #[track_caller]
    pub fn stock(&self, engine: Engine, dir: &str, args: &[&str]) -> Ran {
        self.run(engine.path(), dir, args)
    }

    /// Runs a stock `init`, which must succeed.
    #[track_caller]
    pub fn stock_init(&self, engine: Engine, dir: &str) {
        self.stock(engine, dir, &["init", "-input=false", "-no-color"]).success();
    }

    /// Runs a stock `init` and `apply`, which must succeed.
    #[track_caller]
    pub fn stock_apply(&self, engine: Engine, dir: &str) {
        self.stock_init(engine, dir);
        self.stock(engine, dir, &["apply", "-auto-approve", "-input=false", "-no-color"]).success();
    }

    /// Runs a stock `init` and `plan`, which must find nothing to do.
    #[track_caller]
    pub fn assert_stock_plan_empty(&self, engine: Engine, dir: &str) {
        self.stock_init(engine, dir);
        let ran =
            self.stock(engine, dir, &["plan", "-detailed-exitcode", "-input=false", "-no-color"]);
        assert!(ran.code == 0, "the plan of {engine} in {dir} is not empty\n{ran}");
    }
}

impl Default for Repo {
    fn default() -> Repo {
        Repo::new()
    }
}

/// What a program did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ran {
    /// The exit code, or 128 plus the number of the signal that ended it.
    pub code: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Ran {
    /// Runs a command to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Ran {
        or_fail(command.output(), "run", Path::new(command.get_program())).into()
    }

    /// Asserts that the exit code is 0.
    #[track_caller]
    pub fn success(self) -> Ran {
        self.exits(0)
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert!(self.code == code, "expected exit code {code}\n{self}");
        self
    }

    /// The standard output, which must be one JSON document.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(error) => panic!("the output is not JSON: {error}\n{self}"),
        }
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        use std::os::unix::process::ExitStatusExt;
        Ran {
            code: output.status.code().unwrap_or(128 + output.status.signal().unwrap_or(0)),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit code {}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}

#[track_caller]
fn or_fail<T>(result: std::io::Result<T>, verb: &str, path: &Path) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("cannot {verb} {}: {error}", path.display()),
    }
}
