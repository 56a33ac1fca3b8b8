//! Git's variables, for the programs that run Git on a repository of their own.

use crate::Env;

/// The variables that tie Git to one repository. Git sets some of them for a hook, and they are
/// right only in the directory where the hook starts.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
];

/// An environment in which Git finds its repository from its own directory.
pub fn without_git_repository(mut env: Env) -> Env {
    env.retain(|name, _| !REPOSITORY_VARIABLES.contains(&name.as_str()));
    env
}
