//! The backend files, variable files and workspaces that a root seems to be run with.
//!
//! Where there is a choice that names do not settle, nothing is chosen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::list;
use crate::eval::{Value, constant};
use crate::loader::Loader;
use crate::{Instance, Origin, Project, paths, settings};

/// Directories, in a root or beside one above it, where such files are kept.
const SETTINGS_DIRS: [&str; 10] = [
    "config",
    "configs",
    "env",
    "envs",
    "environments",
    "vars",
    "variables",
    "tfvars",
    "backend",
    "backends",
];
/// Parts of a file's name that say what it is, and not which instance it is for.
const KIND_WORDS: [&str; 12] = [
    "backend",
    "tfbackend",
    "tfvars",
    "hcl",
    "json",
    "conf",
    "config",
    "terraform",
    "s3",
    "gcs",
    "azurerm",
    "vars",
];
/// Parts of a file's name that mark it as one to copy and fill in.
const SAMPLE_WORDS: [&str; 14] = [
    "example",
    "examples",
    "sample",
    "samples",
    "template",
    "templates",
    "tmpl",
    "tpl",
    "dist",
    "skel",
    "skeleton",
    "dummy",
    "placeholder",
    "stub",
];
/// Text that stands where a value is still to be filled in, in lower case and without separators.
const PLACEHOLDERS: [&str; 7] =
    ["replaceme", "changeme", "fillme", "fillin", "placeholder", "todo", "tbd"];

struct Candidate {
    /// From the top.
    path: String,
    /// How many directories above the root it was found.
    distance: usize,
    /// What is left of its name, such as `prod`. May be empty.
    label: String,
    is_backend: bool,
    /// Whether its name marks it as a sample.
    is_sample: bool,
    /// Whether one of its values is still to be filled in.
    has_placeholder: bool,
    keys: BTreeSet<String>,
}

/// The lines of a `[[defaults]]` table for a root; none if it needs none.
pub(super) fn table(project: &Project, instance: &Instance, loader: &Loader) -> Vec<String> {
    let workspaces = workspaces(&instance.dir);
    let lacks_backend = instance.backend.location.is_none() || is_recorded(instance);
    if !lacks_backend && instance.missing.is_empty() && workspaces.is_empty() {
        return Vec::new();
    }
    let files = candidates(project, instance, loader);
    let is_usable = |file: &&Candidate| file.is_backend && !file.is_sample;
    let backends = if lacks_backend { nearest(files.iter().filter(is_usable)) } else { Vec::new() };
    let labels: BTreeSet<_> = backends.iter().map(|file| file.label.clone()).collect();
    let shapes: BTreeSet<_> = backends.iter().map(|file| file.template(instance, true)).collect();

    let mut lines = Vec::new();
    let mut names = Vec::new();
    if let [only] = backends[..]
        && !only.has_placeholder
    {
        lines.push(format!("backend_config = {}", list(&[only.template(instance, false)])));
    }
    if backends.len() > 1
        && labels.len() == backends.len()
        && shapes.len() == 1
        && !labels.contains("")
    {
        names.extend(labels.iter().cloned());
        lines.push(format!("backend_config = {}", list(&Vec::from_iter(shapes))));
    } else if !workspaces.is_empty() {
        names = workspaces;
        lines.push("workspace = \"{instance}\"".to_owned());
    }
    if !names.is_empty() {
        lines.push(format!("instances = {}", list(&names)));
    }
    let only_label =
        labels.first().filter(|label| names.is_empty() && labels.len() == 1 && !label.is_empty());
    let var_files = var_files(instance, &files, &names, only_label);
    if !var_files.is_empty() {
        lines.push(format!("var_files = [{}]", var_files.join(", ")));
    }
    lines
}

/// Settings that only this machine's last `init` knows are of no use to a fresh checkout.
fn is_recorded(instance: &Instance) -> bool {
    !instance.backend.init_args.is_empty()
}

/// The entries of `var_files`: shared files that alone set a missing variable, then each instance's own.
fn var_files(
    instance: &Instance,
    files: &[Candidate],
    names: &[String],
    label: Option<&String>,
) -> Vec<String> {
    let declares = |key: &String| instance.tree.root().block("variable", &[key]).is_some();
    let useful = || {
        files.iter().filter(|file| file.path.contains(".tfvars") && file.keys.iter().any(declares))
    };
    let is_own = |file: &Candidate| names.contains(&file.label) || Some(&file.label) == label;
    let quoted = |text: String| toml::Value::from(text).to_string();

    // A listed file beats `terraform.tfvars`, so one that is only guessed must not touch its values.
    let is_set = |key: &String| {
        instance.inputs.get(key).is_some_and(|input| matches!(input.origin, Origin::AutoFile(_)))
    };
    let real = || useful().filter(|file| !file.is_sample && !file.has_placeholder);
    let mut shared = BTreeSet::new();
    for variable in &instance.missing {
        let setters = nearest(real().filter(|file| file.keys.contains(variable)));
        if let [only] = setters[..]
            && !is_own(only)
            && !only.keys.iter().any(is_set)
        {
            shared
                .insert((std::cmp::Reverse(only.distance), quoted(only.template(instance, false))));
        }
    }
    let mut own = BTreeMap::new();
    for file in useful().filter(|file| is_own(file) && !file.is_backend) {
        *own.entry((
            std::cmp::Reverse(file.distance),
            file.template(instance, !names.is_empty()),
        ))
        .or_insert(0) += 1;
    }
    let entry = |((_, path), count)| match count < names.len() {
        true => format!("{{ path = {}, optional = true }}", quoted(path)),
        false => quoted(path),
    };
    shared.into_iter().map(|(_, entry)| entry).chain(own.into_iter().map(entry)).collect()
}

fn nearest<'a>(files: impl Iterator<Item = &'a Candidate>) -> Vec<&'a Candidate> {
    let mut files: Vec<_> = files.collect();
    let least = files.iter().map(|file| file.distance).min();
    files.retain(|file| Some(file.distance) == least);
    files
}

/// The workspaces that have a local state, if there is any besides the default one.
fn workspaces(dir: &Path) -> Vec<String> {
    let dirs = listing(&dir.join("terraform.tfstate.d")).into_iter().filter(|path| path.is_dir());
    let mut names: Vec<_> =
        dirs.filter_map(|dir| Some(dir.file_name()?.to_str()?.to_owned())).collect();
    names.retain(|name| !name.contains(['@', ':']));
    if !names.is_empty() && dir.join("terraform.tfstate").is_file() {
        names.insert(0, "default".to_owned());
    }
    names
}

fn listing(dir: &Path) -> BTreeSet<PathBuf> {
    std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn candidates(project: &Project, instance: &Instance, loader: &Loader) -> Vec<Candidate> {
    let mut found = Vec::new();
    for (distance, above) in paths::upwards(&instance.path).enumerate() {
        // What lies in another root is that root's.
        let is_foreign = |dir: &str| dir != instance.path && project.instances.contains_key(dir);
        let dirs =
            SETTINGS_DIRS.iter().map(|name| paths::join(above, name)).chain([above.to_owned()]);
        for dir in dirs.filter(|dir| !is_foreign(above) && !is_foreign(dir)) {
            for file in loader.file_names(&project.top.join(&dir)).iter() {
                found.extend(Candidate::read(&project.top, &dir, file, distance, loader));
            }
        }
    }
    found
}

impl Candidate {
    fn read(top: &Path, dir: &str, name: &str, distance: usize, loader: &Loader) -> Option<Self> {
        let ends = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
        let says_backend =
            name.contains("backend") || dir.trim_end_matches('s').ends_with("backend");
        let is_backend = says_backend && ends(&["backend", ".hcl", ".tfvars", ".conf", ".config"]);
        let is_automatic = crate::instance::is_automatic(name);
        if name.starts_with('.')
            || !(is_backend || (ends(&[".tfvars", ".tfvars.json"]) && !is_automatic))
        {
            return None;
        }
        let path = paths::join(dir, name);
        let body = loader.body(&top.join(&path)).ok()?;
        let keys = body.attributes.iter().map(|attribute| attribute.name.clone()).collect();
        let mut values = body.attributes.iter().filter_map(|it| constant(&it.expr).ok());
        Some(Self {
            path,
            distance,
            label: label(name).to_owned(),
            is_backend,
            is_sample: is_sample(name),
            has_placeholder: values.any(|value| has_placeholder(&value)),
            keys,
        })
    }

    /// Its path with `{root}`, and perhaps `{instance}`, in place of their values.
    fn template(&self, instance: &Instance, per_instance: bool) -> String {
        let (head, tail) =
            match self.path.strip_prefix(&instance.path).filter(|_| self.distance == 0) {
                Some(below) if instance.path != "." => ("{root}", below),
                _ => ("", self.path.as_str()),
            };
        let (dir, name) = tail.split_at(tail.rfind('/').map_or(0, |at| at + 1));
        let at = name.len() - strip_kind_prefix(name).len();
        match per_instance && !self.label.is_empty() {
            true => [
                head,
                &settings::escape(dir),
                &name[..at],
                "{instance}",
                &name[at + self.label.len()..],
            ]
            .concat(),
            false => [head, &settings::escape(tail)].concat(),
        }
    }
}

const SEPARATORS: [char; 3] = ['.', '-', '_'];

fn is_sample(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("example")
        || name.split(|c: char| !c.is_alphabetic()).any(|word| SAMPLE_WORDS.contains(&word))
}

/// Whether a value has text such as `REPLACE_ME`, `<bucket>`, `your-org-id` or `xxxx` in it.
fn has_placeholder(value: &Value) -> bool {
    let Some(text) = value.as_str() else {
        let fields = value.entries().into_iter().flat_map(BTreeMap::values);
        return fields.chain(value.elements().into_iter().flatten()).any(has_placeholder);
    };
    let text = text.to_lowercase();
    let plain = text.replace(['-', '_', ' '], "");
    let first_word = text.split(['-', '_', ' ']).next().unwrap_or_default();
    PLACEHOLDERS.contains(&plain.as_str())
        || ["replaceme", "changeme", "xxxx"].iter().any(|mark| plain.contains(mark))
        || (first_word.len() < text.len() && ["your", "replace"].contains(&first_word))
        || (text.starts_with('<') && text.ends_with('>') && !text.contains('/'))
}

fn strip_kind_prefix(mut name: &str) -> &str {
    while let Some((_, rest)) =
        name.split_once(SEPARATORS).filter(|(word, _)| KIND_WORDS.contains(word))
    {
        name = rest;
    }
    name
}

/// `prod` for `backend-prod.hcl` and for `prod.s3.tfbackend`.
fn label(name: &str) -> &str {
    let mut name = strip_kind_prefix(name);
    while let Some((rest, _)) =
        name.rsplit_once(SEPARATORS).filter(|(_, word)| KIND_WORDS.contains(word))
    {
        name = rest;
    }
    if KIND_WORDS.contains(&name) || name.contains(['@', ':']) { "" } else { name }
}
