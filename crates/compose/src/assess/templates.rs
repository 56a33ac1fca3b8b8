//! Templates that call file functions themselves, where no splice reaches.

use std::path::{Path, PathBuf};

use hcl_edit::expr::FuncCall;
use hcl_edit::visit::{self, Visit};
use terrace_config::Instance;
use terrace_config::eval::Call;
use terrace_config::module::is_configuration_file;
use terrace_config::syntax::{Expr, File};

use super::spelling::Spelling;
use crate::hcl;
use crate::uses::is_path_function;

/// How many directory entries are searched for a template whose name is not known.
const MAX_ENTRIES: usize = 5000;
/// The template parser recurses, so deeper nesting is taken for a call without being parsed.
const MAX_NESTING: usize = 24;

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
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut before_parentheses =
        template.split('(').filter_map(|text| text.trim_end().rsplit(|c| !is_name(c)).next());
    if !template.contains("${") && !template.contains("%{")
        || !before_parentheses.any(is_path_function)
    {
        return false;
    }
    if nesting(template) > MAX_NESTING {
        return true;
    }
    let mut finder = Finder(false);
    match hcl_edit::parser::parse_template(template) {
        Ok(parsed) => finder.visit_template(&parsed),
        Err(_) => return true,
    }
    finder.0
}

fn nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

struct Finder(bool);

impl Visit for Finder {
    fn visit_func_call(&mut self, call: &FuncCall) {
        self.0 |= is_path_function(call.name.name.as_str());
        visit::visit_func_call(self, call);
    }
}
