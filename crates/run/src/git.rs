//! What a Git change touches, asked of the `git` program.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use terrace_config::{Env, Project};
use terrace_engine::{Command, Interrupt, Output};

use crate::Error;
use crate::workdir::FileError;

/// Tried in this order when no base is named.
const USUAL_BASES: [&str; 5] = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

const DEEPEN: &str = "this clone is shallow. Run `git fetch --unshallow`, or set `fetch-depth: 0` \
                      in GitHub Actions or `GIT_DEPTH: 0` in GitLab CI";

/// How the names end of the files that commonly decide where a state is.
const CONFIGURATION: [&str; 10] = [
    ".tf",
    ".tofu",
    ".json",
    ".tfvars",
    ".tfbackend",
    ".hcl",
    ".toml",
    ".yaml",
    ".yml",
    ".gitignore",
];

/// The difference between the working tree and the commit at which it left a base.
pub struct GitChange {
    /// The base, as it was named or found.
    pub base: String,
    /// The newest commit that the base and `HEAD` share.
    pub commit: String,
    /// The files that were added, edited or removed, named from the top. Both names of a renamed
    /// file are among them, and so are uncommitted and untracked files.
    pub files: BTreeSet<String>,
    git: Git,
}

#[derive(Clone)]
pub(crate) struct Git {
    dir: PathBuf,
    env: Env,
}

impl GitChange {
    /// Compares with `base`, or else with the default branch. It changes nothing and fetches nothing.
    pub fn since(project: &Project, base: Option<&str>) -> Result<Self, Error> {
        let mut git = Git::new(&project.top, project.options().env.clone());
        let top = git.line(&["rev-parse", "--show-toplevel"]).map_err(|error| match error {
            Error::Git(why) => Error::Git(format!("that needs a Git repository\n{why}")),
            other => other,
        });
        git.dir = top?.into();
        let (base, tip) = git.find_base(base)?;
        let shared = git.run(&["merge-base", &tip, "HEAD"], "")?;
        if !shared.success() {
            return Err(
                git.explain(format!("{base} and HEAD share no commit"), "name another with --base")
            );
        }
        let commit = shared.stdout.trim().to_owned();

        let differing = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none"];
        let mut names = git.names(&[&differing[..], &[&commit, "--"]].concat())?;
        let untracked = git.names(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        names.extend(untracked);
        let mut files: BTreeSet<_> = (names.iter().filter(|name| !is_state(name)))
            .map(|name| project.name_of(&git.dir.join(name)))
            .collect();
        // Git names a submodule, and not the files in it.
        let nested: Vec<_> = (files.iter().filter(|name| project.top.join(name).is_dir()))
            .map(|name| format!("{name}/"))
            .collect();
        let within = |file: &&String| nested.iter().any(|dir| file.starts_with(dir));
        files.extend(used_files(project).filter(within).cloned());
        Ok(Self { base, commit, files, git })
    }

    /// Writes the configuration as it was at the shared commit into an empty directory, and returns
    /// the project's top in there. The repository's own index is not touched.
    pub(crate) fn check_out(&self, project: &Project, dir: &Path) -> Result<PathBuf, Error> {
        let (mut git, tree) = (self.git.clone(), dir.join("tree"));
        git.env.insert("GIT_INDEX_FILE".to_owned(), dir.join("index").display().to_string());
        git.line(&["-c", "core.splitIndex=false", "read-tree", &self.commit])?;
        let used: BTreeSet<_> = used_files(project).chain(&self.files).collect();
        let mut wanted = String::new();
        for entry in git.names(&["ls-files", "-z", "--stage"])? {
            let Some((mode, name)) = entry.split_once('\t') else { continue };
            let matters = mode.starts_with("120000")
                || is_state(name)
                || CONFIGURATION.iter().any(|end| name.ends_with(end))
                || used.contains(&project.name_of(&git.dir.join(name)));
            // A name that is not UTF-8 has been altered on its way here.
            if matters && !name.contains(char::REPLACEMENT_CHARACTER) {
                wanted.extend([name, "\0"]);
            }
        }
        let prefix = format!("--prefix={}/", tree.display());
        git.succeed(&["checkout-index", &prefix, "-z", "--stdin"], &wanted)?;
        let top = tree.join(project.top.strip_prefix(&git.dir).unwrap_or("".as_ref()));
        std::fs::create_dir_all(&top).map_err(FileError::at(&top))?;
        Ok(top.canonicalize().map_err(FileError::at(&top))?)
    }
}

impl Git {
    /// Git in `dir`, taking no lock that it can do without.
    pub(crate) fn new(dir: &Path, mut env: Env) -> Self {
        env.insert("GIT_OPTIONAL_LOCKS".to_owned(), "0".to_owned());
        Self { dir: dir.to_owned(), env }
    }

    /// The base's name and commit.
    fn find_base(&self, named: Option<&str>) -> Result<(String, String), Error> {
        for name in named.map_or(USUAL_BASES.to_vec(), |name| vec![name]) {
            let commit = format!("{name}^{{commit}}");
            let found =
                self.run(&["rev-parse", "--verify", "-q", "--end-of-options", &commit], "")?;
            if found.success() {
                return Ok((name.to_owned(), found.stdout.trim().to_owned()));
            }
        }
        Err(match named {
            Some(name) => self.explain(
                format!("Git knows no commit {name}"),
                "fetch it, or name another with --base",
            ),
            None => self.explain(
                "there is no default branch to compare with".to_owned(),
                "name one with --base",
            ),
        })
    }

    fn explain(&self, problem: String, next: &str) -> Error {
        let shallow = self.line(&["rev-parse", "--is-shallow-repository"]);
        Error::Git(match shallow.as_deref() {
            Ok("true") => format!("{problem}, and {DEEPEN}"),
            _ => format!("{problem}; {next}"),
        })
    }

    fn run(&self, args: &[&str], input: &str) -> Result<Output, Error> {
        let mut command = Command::new("git".as_ref(), &self.dir, &self.env, args.iter().copied());
        command.input = input.into();
        command.run(&Interrupt::default()).map_err(|error| Error::Git(error.to_string()))
    }

    fn succeed(&self, args: &[&str], input: &str) -> Result<String, Error> {
        let ran = self.run(args, input)?;
        if ran.success() {
            Ok(ran.stdout)
        } else {
            Err(Error::Git(format!("git said: {}", ran.stderr.trim())))
        }
    }

    pub(crate) fn line(&self, args: &[&str]) -> Result<String, Error> {
        let text = self.succeed(args, "")?;
        Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
    }

    fn names(&self, args: &[&str]) -> Result<Vec<String>, Error> {
        Ok(self.succeed(args, "")?.split_terminator('\0').map(str::to_owned).collect())
    }
}

fn used_files(project: &Project) -> impl Iterator<Item = &String> {
    project.instances.values().flat_map(|instance| instance.sources.keys().chain(&instance.watched))
}

/// Applying writes these, and that is no change to a root.
fn is_state(name: &str) -> bool {
    [".tfstate", ".tfstate.backup", ".tfstate.lock.info"].iter().any(|end| name.ends_with(end))
}
