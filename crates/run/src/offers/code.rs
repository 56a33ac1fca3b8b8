//! What a registry is told about a root.

use terrace_config::{Instance, Project};
use terrace_crossmodel::{
    AppName, Error, ErrorKind, InstanceName, RepoPath, Result, RootCode, Shape, SourceUrl,
};

use crate::git::Git;

/// The root that `[roots.NAME]` names, without its commit.
pub fn root_code(project: &Project, name: &AppName) -> Result<RootCode> {
    let named = |instance: &&Instance| project.root_name(&instance.path).as_ref() == Some(name);
    let instances: Vec<_> = project.instances.values().filter(named).collect();
    let missing = || Error::new(ErrorKind::NotFound, format!("terrace.toml has no [roots.{name}]"));
    let first = instances.first().ok_or_else(missing)?;
    let variables = first.tree.root().blocks("variable").filter_map(|block| {
        let ty = block.expr("type").map(|ty| ty.text().into());
        Some((block.label(0).parse().ok()?, Shape { ty, sensitive: block.flag("sensitive") }))
    });
    Ok(RootCode {
        name: name.clone(),
        path: RepoPath(first.path.clone()),
        variables: variables.collect(),
        instances: instances.into_iter().map(instance_name).collect::<Result<_>>()?,
        source: None,
    })
}

/// What a registry calls an instance.
pub fn instance_name(instance: &Instance) -> Result<InstanceName> {
    instance.name.as_deref().map_or_else(|| Ok(InstanceName::default()), str::parse)
}

/// The commit that an instance's code is at; `None` outside Git.
pub(super) fn source(project: &Project, instance: &Instance) -> Option<SourceUrl> {
    let git = Git::of(project, &project.environment(instance)).ok()?;
    let git = |args: &[&str]| git.line(args).ok();
    let commit = git(&["rev-parse", "--verify", "HEAD"])?;
    let dirty = git(&["status", "--porcelain", "--untracked-files=no"])
        .is_none_or(|changes| !changes.is_empty());
    Some(SourceUrl::new(&git(&["remote", "get-url", "origin"]).unwrap_or_default(), &commit, dirty))
}
