//! The name of an estate, which decides what it owns and who reads it.

use std::collections::BTreeSet;
use std::path::Path;

use super::analyse::Subject;
use crate::eval::{Value, references};
use crate::syntax::ast::Form;
use crate::syntax::{Attribute, Expr};
use crate::tree::{Evaluator, Tree, is_secret};
use crate::{Diagnostic, settings};

const LONGEST: usize = 128;
const OWNER_TAG: &str = "tofu-estate";

/// The name that an `estate` argument gives, if it is a valid literal.
pub(super) fn declared(attribute: &Attribute, problems: &mut Vec<Diagnostic>) -> Option<String> {
    let name = attribute.expr.as_str()?;
    if let Some((summary, detail)) = objection(name) {
        problems.push(Diagnostic::new(summary, detail).at(attribute.file.path(), attribute.line));
        return None;
    }
    Some(name.to_owned())
}

fn objection(name: &str) -> Option<(String, String)> {
    let valid = name.len() <= LONGEST
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    let rule = format!(
        "choudoufu takes up to {LONGEST} small letters, digits and dashes, starting with a letter"
    );
    (!valid).then(|| (format!("{name:?} is not a valid estate name"), rule))
}

/// Refuses an estate's name for a root that is none.
pub(super) fn refuse_setting(subject: &mut Subject) {
    if let Some(setting) = &subject.recipe.estate {
        subject.problems.push(settings::problem(
            setting.line,
            format!("{} is given an estate's name, but declares no estate", subject.recipe.id()),
            "add a `live` block to it, or remove `estate`",
        ));
    }
}

/// The name that choudoufu settles on. `terrace.toml` cannot change it, and so may only state one
/// that the root's files leave open.
pub(super) fn settle(
    subject: &mut Subject,
    tree: &Tree,
    evaluator: Evaluator,
    declared: Option<&str>,
) -> Option<String> {
    let written = match (declared, owner_in_tags(tree, evaluator)) {
        (Some(name), _) => Some(name.to_owned()),
        (None, Ok(name)) => name.or_else(|| of_state_key(tree)),
        (None, Err(_)) if subject.recipe.estate.is_some() => None,
        // Any guess could hide that another root is the same estate.
        (None, Err(problem)) => {
            subject.problems.push(problem);
            return None;
        }
    };
    let Some(setting) = &subject.recipe.estate else {
        return written.or_else(|| of_directory(subject.dir));
    };
    let conflict = written.as_ref().filter(|name| **name != setting.value).map(|name| {
        let summary = format!("its own files name this estate {name}, not {}", setting.value);
        (summary, "choudoufu goes by those files; change them, or remove `estate`".to_owned())
    });
    if let Some((summary, detail)) = objection(&setting.value).or(conflict) {
        subject.problems.push(settings::problem(setting.line, summary, &detail));
    }
    written.or_else(|| Some(setting.value.clone()))
}

/// The one owner that the resources' tags name, or why that cannot be told.
fn owner_in_tags(tree: &Tree, evaluator: Evaluator) -> Result<Option<String>, Diagnostic> {
    let mut owner: Option<String> = None;
    for (at, module) in tree.modules() {
        let tags = module.blocks("resource").filter_map(|block| block.expr("tags"));
        for tag in tags.flat_map(owner_tags) {
            if is_secret(tree, &BTreeSet::new(), at, &tag) {
                continue;
            }
            let refuse = |summary: String, detail: &str| {
                Diagnostic::new(summary, detail).at(tree.nodes[at].name_of(tag.file()), tag.line())
            };
            match evaluator.in_node(at, &tag) {
                Value::Unknown(why) => {
                    let summary = format!("cannot tell which estate this tag names: {why}");
                    let detail = "name it in the `live` block, or as `estate` in terrace.toml";
                    return Err(refuse(summary, detail));
                }
                Value::String(name) if !name.is_empty() => {
                    if let Some(first) = owner.as_ref().filter(|first| **first != name) {
                        let summary = format!("its tags name two estates, {first} and {name}");
                        return Err(refuse(summary, "name the estate in its `live` block"));
                    }
                    owner = Some(name);
                }
                _ => {}
            }
        }
    }
    Ok(owner)
}

/// The values of the owner's tag that choudoufu looks at: those in an object that is written out,
/// if they need nothing that only a plan knows.
fn owner_tags(tags: &Expr) -> Vec<Expr> {
    let Form::Object(pairs) = &tags.ast().form else { return Vec::new() };
    let is_static = |value: &Expr| {
        let roots = ["var", "local", "path", "terraform", "tofu"];
        references(value).iter().all(|reference| roots.contains(&reference.root.as_str()))
    };
    let owners = pairs.iter().filter(|(key, _)| key.as_word().or(key.as_str()) == Some(OWNER_TAG));
    owners.map(|(_, value)| tags.part(value)).filter(is_static).collect()
}

/// The name from a literal key of the backend block, for the three backends from which choudoufu
/// takes one. A state's file name is no part of it.
fn of_state_key(tree: &Tree) -> Option<String> {
    let backend = tree.root().backend.as_ref()?;
    let key = match backend.label(0) {
        "s3" | "azurerm" => backend.expr("key")?,
        "gcs" => backend.expr("prefix")?,
        _ => return None,
    };
    let key = key.as_str()?.trim_matches('/');
    name_from(if key.ends_with(".tfstate") { key.rsplit_once('/')?.0 } else { key })
}

/// The name from a directory's path in its Git repository, or else from its own name.
fn of_directory(dir: &Path) -> Option<String> {
    let repository = dir.ancestors().find(|it| it.join(".git").exists());
    let base = repository.filter(|it| *it != dir).or(dir.parent())?;
    name_from(&dir.strip_prefix(base).ok()?.to_string_lossy())
}

fn name_from(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = Vec::from_iter(words).join("-").chars().take(LONGEST).collect();
    let name = name.trim_end_matches('-');
    objection(name).is_none().then(|| name.to_owned())
}
