//! A path of which only the start and the end are known before an apply.

use std::path::{Path, PathBuf};

use crate::eval::Value;
use crate::paths;
use crate::syntax::ast::{Element, Form, Node};

/// The endings that count where a path has none of its own. Logs and plans also lie beside roots.
const SCRIPT_ENDINGS: [&str; 9] =
    [".sh", ".bash", ".ps1", ".py", ".sql", ".tpl", ".tftpl", ".yml", ".yaml"];

pub(super) struct PartialPath {
    /// The directory that its start names, from that of the root.
    dir: String,
    /// The known end of its last name.
    end: String,
}

impl PartialPath {
    /// A path with no known directory is taken to lie in that of its `module`.
    pub(super) fn of(path: &Node, value_of: &dyn Fn(&Node) -> Value, module: &crate::Node) -> Self {
        let elements: &[Element] = if let Form::Template(it) = &path.form { it } else { &[] };
        let text_of = |element: &Element| match element {
            Element::Text(text) => Some(text.clone()),
            Element::Interpolation(value) => value_of(value).as_str().map(str::to_owned),
            Element::If(..) | Element::For(..) => None,
        };
        let start: String = elements.iter().map_while(text_of).collect();
        let end = elements.last().and_then(text_of).unwrap_or_default();
        Self {
            dir: start.rsplit_once('/').map_or(&*module.path_module, |(dir, _)| dir).to_owned(),
            end: end.rsplit('/').next().unwrap_or_default().to_owned(),
        }
    }

    /// The files inside `top` that it may name for the root in `root`, but for hidden ones.
    pub(super) fn files_that_fit(&self, root: &Path, top: &Path) -> Vec<PathBuf> {
        let dir = paths::clean(&root.join(&self.dir));
        if !dir.starts_with(top) {
            return Vec::new();
        }
        let endings = if self.end.contains('.') { &[&*self.end][..] } else { &SCRIPT_ENDINGS };
        let entries = ignore::WalkBuilder::new(dir).standard_filters(false).hidden(true).build();
        let mut files = Vec::from_iter(entries.flatten().map(ignore::DirEntry::into_path));
        files.retain(|file| endings.iter().any(|end| file.to_string_lossy().ends_with(end)));
        files
    }
}
