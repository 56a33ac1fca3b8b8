//! A repository in a temporary directory, and short ways to say what is in it.

use std::path::{Path, PathBuf};

use terrace_config::{Error, Instance, Options, Project, Selection};

pub(crate) struct Sample {
    dir: tempfile::TempDir,
    pub(crate) options: Options,
}

impl Sample {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join(".git")).unwrap();
        let options = Options { cwd: dir.path().to_owned(), ..Options::default() };
        let sample = Self { dir, options };
        files.iter().for_each(|(path, text)| sample.write(path, text));
        sample
    }

    /// An empty root in each directory.
    pub(crate) fn roots(dirs: &[&str]) -> Self {
        let sample = Self::new(&[]);
        dirs.iter().for_each(|dir| sample.write(&format!("{dir}/main.tf"), ""));
        sample
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.dir.path().canonicalize().unwrap().join(path)
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    pub(crate) fn settings(self, text: &str) -> Self {
        self.write("terrace.toml", text);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.options.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub(crate) fn cd(mut self, dir: &str) -> Self {
        self.options.cwd = self.path(dir);
        self
    }

    pub(crate) fn try_load(&self) -> Result<Project, Error> {
        Project::load(&self.options)
    }

    pub(crate) fn load(&self) -> Project {
        self.try_load().unwrap()
    }

    pub(crate) fn instance(&self, id: &str) -> Instance {
        self.load().instances.remove(id).unwrap()
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.load().instances.keys().map(ToString::to_string).collect()
    }

    pub(crate) fn problems(&self, id: &str) -> Vec<String> {
        self.instance(id).problems.iter().map(ToString::to_string).collect()
    }

    pub(crate) fn select(&self, selection: Selection) -> Vec<String> {
        self.load().select(&selection).unwrap().keys().map(ToString::to_string).collect()
    }
}

/// Every edge, as `from > to`.
pub(crate) fn edges(project: &Project) -> Vec<String> {
    let from = |id| project.depends_on(id).into_iter().map(move |to| format!("{id} > {to}"));
    project.instances.keys().flat_map(from).collect()
}

pub(crate) fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

/// A read, with these further arguments, that nothing refers to.
pub(crate) fn data(name: &str, backend: &str, arguments: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{name}\" {{\n backend = \"{backend}\"\n {arguments}\n}}\n"
    )
}

/// A read of the sibling root `name` that nothing refers to.
pub(crate) fn idle_read(name: &str) -> String {
    data(name, "local", &format!("config = {{ path = \"../{name}/terraform.tfstate\" }}"))
}

/// A read of the sibling root `name` whose output `id` is used.
pub(crate) fn read(name: &str) -> String {
    idle_read(name)
        + &format!(
            "output \"{name}\" {{ value = data.terraform_remote_state.{name}.outputs.id }}\n"
        )
}

/// A backend block, with `;` for the ends of lines.
pub(crate) fn backend(kind: &str, settings: &str) -> String {
    format!("terraform {{\n backend \"{kind}\" {{\n {}\n }}\n}}\n", settings.replace(';', "\n"))
}

pub(crate) fn s3(key: &str) -> String {
    backend("s3", &format!("bucket = \"b\"; key = \"{key}\""))
}

#[track_caller]
pub(crate) fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}
