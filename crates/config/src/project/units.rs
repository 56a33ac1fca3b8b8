//! What a Terragrunt unit may read, as far as its files show without being evaluated.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::edges::Certainty;
use crate::loader::Loader;
use crate::syntax::File;
use crate::{Instance, paths};

/// A `terragrunt.hcl`, with the files that it may include.
#[derive(Clone)]
pub(super) struct Unit {
    /// Whether it may give its directory another backend, or run it from a copy.
    pub(super) moves_the_state: bool,
    dependencies: Vec<Dependency>,
    /// Each with its name from the top.
    files: Vec<(String, Arc<File>)>,
}

/// Where the `config_path` of a `dependency` block leads.
#[derive(Clone)]
enum Dependency {
    Directory(PathBuf),
    /// The path is computed. Its last part may be known all the same.
    Computed {
        file: String,
        last_part: Option<String>,
    },
}

impl Unit {
    /// `shared` has the files of the repository that a unit could include.
    pub(super) fn read(top: &Path, own: &Path, shared: &[PathBuf], loader: &Loader) -> Self {
        let dir = own.parent().unwrap_or(top);
        let text = loader.text(own);
        let text = text.as_ref().map_or("", |file| file.text());
        let mut sources = vec![own.to_owned()];
        if text.contains("include") {
            let is_named = |file: &&PathBuf| {
                file.file_name().is_some_and(|name| text.contains(&*name.to_string_lossy()))
            };
            sources.extend(shared.iter().filter(is_named).cloned());
            // With no argument, `find_in_parent_folders` finds this one.
            let above = dir.ancestors().skip(1).take_while(|above| above.starts_with(top));
            sources.extend(above.map(|above| above.join("terragrunt.hcl")).find(|it| it.is_file()));
        }

        let (mut dependencies, mut files) = (Vec::new(), Vec::new());
        for source in sources {
            let file = paths::name(top, &source);
            files.extend(loader.text(&source).map(|text| (file.clone(), text)));
            let Ok(body) = loader.body(&source) else {
                dependencies.push(Dependency::Computed { file, last_part: None });
                continue;
            };
            if body.attributes.iter().any(|attribute| attribute.name == "dependency") {
                // A JSON file has its blocks as attributes.
                dependencies.push(Dependency::Computed { file: file.clone(), last_part: None });
            }
            let blocks = body.blocks.iter().filter(|block| block.kind == "dependency");
            for path in blocks.filter_map(|block| block.expr("config_path")) {
                dependencies.push(match path.as_str() {
                    Some(path) => Dependency::Directory(paths::real(&dir.join(unit_dir(path)))),
                    None => Dependency::Computed {
                        file: file.clone(),
                        last_part: last_part(path.text()),
                    },
                });
            }
        }
        let keywords = ["remote_state", "include", "generate", "source", "extra_arguments"];
        let moves_the_state = keywords.iter().any(|keyword| text.contains(keyword));
        Self { moves_the_state, dependencies, files }
    }

    pub(super) fn reads(&self, upstream: &Instance) -> Option<Certainty> {
        let is_a_unit = ["terragrunt.hcl", "terragrunt.hcl.json"]
            .iter()
            .any(|name| upstream.own_dir().join(name).exists());
        let by_dependency = self.dependencies.iter().filter_map(|dependency| match dependency {
            Dependency::Directory(dir) => (dir == upstream.own_dir()).then_some(Certainty::Certain),
            Dependency::Computed { file, last_part } => {
                let fits =
                    last_part.as_ref().map_or(is_a_unit, |it| upstream.own_dir().ends_with(it));
                fits.then(|| Certainty::Unresolved(format!("{file} may have it as a dependency")))
            }
        });
        // A generated file may hold a read, and an input may tell a downloaded module what to read.
        let mut signs = vec!["terraform_remote_state".to_owned()];
        let settings = ["key", "prefix"].map(|name| upstream.backend.config.get(name));
        signs.extend(settings.iter().flatten().map(ToString::to_string));
        signs.extend(upstream.backend.location.iter().filter_map(|location| {
            let path = location.local_path()?;
            let start = path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
            Some(path[start..].to_owned())
        }));
        let by_text = self.files.iter().filter_map(|(name, file)| {
            let sign = signs.iter().find(|sign| file.text().contains(*sign))?;
            Some(Certainty::Unresolved(format!("{name} mentions {sign}")))
        });
        by_dependency.chain(by_text).min()
    }
}

/// A `config_path` may name the unit's file in place of its directory.
fn unit_dir(path: &str) -> &str {
    path.strip_suffix("/terragrunt.hcl").unwrap_or(path).trim_end_matches('/')
}

/// The last part of the path in a quoted template, if it is written out.
fn last_part(template: &str) -> Option<String> {
    let (_, last) = unit_dir(template.strip_suffix('"')?).rsplit_once('/')?;
    let is_plain = last.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    (is_plain && !last.is_empty()).then(|| last.to_owned())
}
