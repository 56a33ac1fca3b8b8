//! A repository, loaded and composed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use terrace_compose::{Composition, Feed, MemberSpec, compose};
use terrace_config::{InstanceId, Options, Project};
use terrace_testkit::Repo;

/// Where tests put the generated root.
pub(crate) const GROUP: &str = ".terrace/group";

/// A block that reads the local state of the root beside this one.
pub(crate) fn read(name: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{name}\" {{\n  backend = \"local\"\n  config  = {{ path = \"../{name}/terraform.tfstate\" }}\n}}\n"
    )
}

pub(crate) fn load(repo: &Repo) -> Project {
    load_for(repo, "tofu")
}

pub(crate) fn load_for(repo: &Repo, engine: &str) -> Project {
    let options =
        Options { cwd: repo.path().into(), engine: Some(engine.into()), ..Options::default() };
    Project::load(&options).unwrap()
}

pub(crate) fn order(project: &Project) -> Vec<InstanceId> {
    project.order(&project.instances.keys().cloned().collect()).unwrap()
}

/// Every instance, wired to its upstream modules and gated behind all its ancestors.
pub(crate) fn wired(project: &Project) -> Vec<MemberSpec<'_>> {
    let mut ancestors = BTreeMap::<InstanceId, Vec<InstanceId>>::new();
    let member = |id: InstanceId| {
        let parents = project.depends_on(&id);
        let mut gate: Vec<_> =
            parents.iter().flat_map(|p| ancestors[p].iter().chain([p])).cloned().collect();
        gate.sort();
        gate.dedup();
        ancestors.insert(id.clone(), gate.clone());
        let feeds = parents.into_iter().map(|parent| (parent, Feed::Member)).collect();
        MemberSpec { instance: &project.instances[&id], feeds, gate }
    };
    order(project).into_iter().map(member).collect()
}

pub(crate) fn compose_all(repo: &Repo) -> Composition {
    let project = load(repo);
    compose(&repo.path().join(GROUP), &wired(&project)).unwrap()
}

/// Every generated file under a heading, with the repository's path taken out.
pub(crate) fn listing(repo: &Repo) -> String {
    fn files(dir: &Path) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
    }
    let group = repo.path().join(GROUP);
    let mut paths = files(&group);
    paths.sort();
    let section = |path: &PathBuf| {
        format!(
            "=== {}\n{}\n",
            path.strip_prefix(&group).unwrap().display(),
            repo.read(path).trim_end()
        )
    };
    paths.iter().map(section).collect::<String>().replace(repo.path().to_str().unwrap(), "<top>")
}
