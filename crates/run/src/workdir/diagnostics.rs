//! Errors and warnings, the engine's and terrace's own, in one form.

use std::path::{Component, Path, PathBuf};

use terrace_apply_output::Diagnostic;
use terrace_config::{Instance, Project};
use terrace_engine::Output;

/// The errors of a failed call: at least one.
pub fn engine_errors(output: &Output) -> Vec<Diagnostic> {
    let mut errors = terrace_apply_output::diagnostics(&output.stderr);
    errors.retain(|it| it.error && !terrace_apply_output::announces_errors(&it.summary));
    if errors.is_empty() {
        let ending =
            output.code.map_or("was killed".to_owned(), |code| format!("exited with {code}"));
        errors.push(error_of(format!("the engine {ending}\n{}", output.stderr.trim())));
    }
    errors
}

/// The warnings in a plan's text. They follow the changes, whose values are all indented.
pub fn engine_warnings(output: &Output) -> Vec<Diagnostic> {
    let mut warnings = terrace_apply_output::diagnostics(&output.stdout);
    warnings.retain(|diagnostic| !diagnostic.error);
    warnings
}

/// An error of terrace's own. The first line is its summary.
pub fn error_of(message: impl ToString) -> Diagnostic {
    let message = message.to_string();
    let (summary, detail) = message.split_once('\n').unwrap_or((&message, ""));
    let (summary, detail) = (summary.to_owned(), detail.to_owned());
    Diagnostic { error: true, summary, detail, address: None, file: None, line: None }
}

/// A problem of terrace's own that is only a warning.
pub fn warning_of(message: String) -> Diagnostic {
    Diagnostic { error: false, ..error_of(message) }
}

/// The errors of a call that failed for a reason of terrace's own.
pub fn errors_of(message: impl ToString) -> Vec<Diagnostic> {
    vec![error_of(message)]
}

/// A problem that loading the project found, as the engine's errors are given.
pub(crate) fn from_config(project: &Project, found: &terrace_config::Diagnostic) -> Diagnostic {
    let name =
        |file: &PathBuf| file.strip_prefix(&project.top).unwrap_or(file).display().to_string();
    let (detail, file, line) = (found.detail.clone(), found.file.as_ref().map(name), found.line);
    Diagnostic { detail, file, line, ..error_of(&found.summary) }
}

/// A file that an engine in `dir` has named, as a path with no `.` or needless `..`.
pub fn file_from(dir: &Path, file: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in dir.join(file).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}

/// Errors as text, one to a line.
pub(crate) fn as_lines(errors: &[Diagnostic]) -> String {
    let lines = errors.iter().map(|error| match error.detail.as_str() {
        "" => error.summary.clone(),
        detail => format!("{}: {detail}", error.summary),
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Names each diagnostic's file from the top, as all others are.
pub(crate) fn placed(instance: &Instance, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let root = Path::new(&instance.path);
    for file in diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.file.as_mut()) {
        // A downloaded module may lie in the cache, where its path would tell nothing.
        let real = file_from(&instance.dir, file);
        let mut nodes = instance.tree.nodes.iter().filter(|node| node.remote);
        let downloaded = nodes.find_map(|node| {
            let source = node.module.as_ref()?.files.iter().find(|it| it.path() == real)?;
            Some(node.name_of(source))
        });
        let copied = instance.unit.as_ref().and_then(|unit| unit.origin_of(&real));
        *file =
            downloaded.or(copied).unwrap_or_else(|| file_from(root, file).display().to_string());
    }
    diagnostics
}
