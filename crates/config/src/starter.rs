//! A first `terrace.toml`, written from what lies around the roots.

use crate::Project;

/// A starting `terrace.toml`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Starter {
    /// The file's content.
    pub text: String,
    /// What could not be worked out, each with the next step.
    pub unresolved: Vec<String>,
}

/// Writes a starting `terrace.toml` for a project that has none.
pub fn starter(project: &Project) -> Starter {
    let lacking = project
        .instances
        .values()
        .filter(|instance| !instance.missing.is_empty() || instance.backend.location.is_none());
    let problems = lacking.flat_map(|instance| {
        instance.problems.iter().map(|problem| format!("{}: {problem}", instance.id))
    });
    Starter { text: "version = 1\n".to_owned(), unresolved: problems.collect() }
}
