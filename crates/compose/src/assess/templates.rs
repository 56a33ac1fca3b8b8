//! Templates that call file functions themselves, where no splice reaches.

use std::path::{Path, PathBuf};

use terrace_config::Instance;
use terrace_config::eval::{Call, calls};
use terrace_config::module::is_configuration_file;
use terrace_config::syntax::{Expr, File};

use super::spelling::Spelling;
use crate::hcl;
use crate::uses::is_path_function;

/// How many directory entries are searched for a template whose name is not known.
const MAX_ENTRIES: usize = 5000;

/// Why the template that `call` renders cannot be rendered from another directory.
pub(super) fn problem(
    instance: &Instance,
    node: usize,
    expr: &Expr,
    call: &Call,
) -> Option<String> {
    let name = call.name.as_str();
    if name != "templatefile" && name != "templatestring" {
        return None;
    }
    let argument = hcl::part(expr, call.args.first()?.clone())?;
    let value = instance.evaluate(node, &argument);
    let found = |name: &str| format!("the template {name} calls a file function");
    if name == "templatestring" {
        return value
            .as_str()
            .is_some_and(calls_path_function)
            .then(|| found("of `templatestring`"));
    }
    let mut candidates = Vec::new();
    for spelling in Spelling::of(instance, node, &argument) {
        let searched = match spelling {
            Spelling::Null => continue,
            Spelling::Whole(path) => {
                candidates.push(resolve(instance, &path));
                continue;
            }
            Spelling::Start(start) if start.contains('/') => {
                vec![resolve(instance, start.rsplit_once('/').map_or("", |(dir, _)| dir))]
            }
            _ => vec![instance.dir.clone(), instance.tree.module(node)?.dir.clone()],
        };
        if list_files(searched, &mut candidates).is_none() {
            return Some(
                "the template of `templatefile` cannot be told from many files".to_owned(),
            );
        }
    }
    candidates.sort();
    let file = candidates.iter().filter_map(|path| File::read(path).ok());
    file.into_iter().find(|file| calls_path_function(file.text())).map(|file| found(file.name()))
}

/// Where the file is that a stock engine would find under this path.
fn resolve(instance: &Instance, path: &str) -> PathBuf {
    let downloaded = instance.tree.modules().filter(|(node, _)| instance.tree.nodes[*node].remote);
    let mut inside = downloaded.filter_map(|(node, module)| {
        let rest = Path::new(path).strip_prefix(&instance.tree.nodes[node].path_module).ok()?;
        Some(module.dir.join(rest))
    });
    inside.next().unwrap_or_else(|| instance.dir.join(path))
}

/// Adds the files under `dirs` that could be templates. `None` if there are too many.
fn list_files(mut dirs: Vec<PathBuf>, files: &mut Vec<PathBuf>) -> Option<()> {
    let mut left = MAX_ENTRIES;
    dirs.dedup();
    while let Some(dir) = dirs.pop() {
        for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
            left = left.checked_sub(1)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let passed_over = name.starts_with('.')
                || is_configuration_file(&name)
                || [".md", ".tfstate", ".backup", ".zip"].iter().any(|end| name.ends_with(end));
            match entry.path() {
                _ if passed_over => {}
                path if path.is_dir() => dirs.push(path),
                path if path.is_file() => files.push(path),
                _ => {}
            }
        }
    }
    Some(())
}

pub(super) fn calls_path_function(template: &str) -> bool {
    // Every function that takes a path has one of these words in its name.
    if !template.contains("file") && !template.contains("abspath") {
        return false;
    }
    match Expr::parse_template(template, "template") {
        Ok(parsed) => calls(&parsed).iter().any(|call| is_path_function(&call.name)),
        Err(_) => {
            let mut words = template.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            template.contains('(') && words.any(is_path_function)
        }
    }
}
