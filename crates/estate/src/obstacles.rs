//! What keeps an estate out of a plan that it would share with others.

use std::collections::BTreeSet;

use terrace_compose::Reason;
use terrace_config::{Estate, Instance, InstanceId, Project};
use terrace_hcl::eval::{calls, references};
use terrace_hcl::syntax::{Block, Expr};

use crate::cache;

/// Every reason why `instance` cannot be in one plan with `others`, which include it.
pub(crate) fn find(project: &Project, instance: &Instance, others: &[&Instance]) -> Vec<Reason> {
    let Some(estate) = &instance.estate else { return vec![plain("it is no estate")] };
    let mut reasons = Vec::new();
    if estate.name.is_none() {
        reasons.push(plain("its estate name is not written as a literal"));
    }
    if estate.governs_undeclared {
        reasons.push(plain(
            "it has a policy for undeclared objects, which a composed plan does not report",
        ));
    }
    if cache::is_named(project, instance) {
        reasons.push(plain(
            "CHOUDOUFU_STATE_CACHE names a file, which a composed apply does not write",
        ));
    }
    reasons.extend(variables(instance));
    for (node, module) in instance.tree.modules() {
        for block in &module.written {
            let file = instance.tree.nodes[node].name_of(&block.file);
            let at = |(text, line)| Reason { text, file: Some(file.clone()), line: Some(line) };
            reasons.extend(unfit_for_a_module(block).into_iter().map(at));
        }
    }
    reasons.extend(reads(estate, others));
    reasons.extend(order(project, instance, estate, others));
    reasons.dedup();
    reasons
}

fn plain(text: impl Into<String>) -> Reason {
    Reason { text: text.into(), ..Reason::default() }
}

/// A composed estate takes no argument, and gets its defaults whatever else is set.
fn variables(instance: &Instance) -> impl Iterator<Item = Reason> {
    instance.tree.root().blocks("variable").filter_map(|variable| {
        let name = variable.label(0);
        let given = instance.inputs.contains_key(name) || instance.fed_inputs.contains_key(name);
        (given || variable.expr("default").is_none()).then(|| {
            plain(format!(
                "its variable {name} takes a value, and a composed estate gets only defaults"
            ))
        })
    })
}

/// What a block would do differently when its directory is not the engine's own, with the line.
fn unfit_for_a_module(block: &Block) -> Vec<(String, usize)> {
    let mut found = Vec::new();
    if block.kind == "import" {
        found
            .push(("it has an `import` block, which a module may not hold".to_owned(), block.line));
    }
    if uses_kubernetes(block) {
        let text = "it uses Kubernetes, whose ownership checks a composed plan skips";
        found.push((text.to_owned(), block.line));
    }
    if block.kind == "terraform" {
        let text = "it has a backend, where its outputs are published only when it runs alone";
        let backends = block.nested("backend").chain(block.nested("cloud"));
        found.extend(backends.map(|backend| (text.to_owned(), backend.line)));
    }
    for attribute in block.all_attributes() {
        found.extend(working_directory(&attribute.expr).map(|text| (text, attribute.line)));
    }
    // No plan holds what a provisioner is given.
    let stored = block.blocks.iter().filter(|nested| nested.kind != "provisioner");
    for attribute in block.attributes.iter().chain(stored.flat_map(Block::all_attributes)) {
        if keeps_its_module_path(&attribute.expr) {
            found.push(("it may store path.module".to_owned(), attribute.line));
        }
    }
    let programs = block.nested("provisioner").filter(|it| it.label(0) == "local-exec");
    let external = block.kind == "data" && block.label(0) == "external";
    let local_state = block.label(0) == "terraform_remote_state"
        && block.expr("backend").and_then(Expr::as_str) == Some("local");
    for user in programs.chain((external || local_state).then_some(block)) {
        let mut words = user
            .attributes
            .iter()
            .flat_map(|it| it.expr.text().split(['"', '\'', ' ', '\n', '=', '<', '>']));
        if words.any(|word| word.starts_with("./") || word.starts_with("../")) {
            found.push((
                "it uses a path that is relative to its own directory".to_owned(),
                user.line,
            ));
        }
    }
    found
}

/// The provider's block counts too, since it is all that is left when the last object is removed.
fn uses_kubernetes(block: &Block) -> bool {
    match block.kind.as_str() {
        "resource" => block.label(0).starts_with("kubernetes_"),
        "provider" => block.label(0) == "kubernetes",
        _ => false,
    }
}

/// Whether `path.module` does more than lead a function to a file. From a generated root it is
/// spelt otherwise, and differently in every checkout.
fn keeps_its_module_path(expr: &Expr) -> bool {
    let opens_a_file = |name: &str| name.starts_with("file") || name == "templatefile";
    let paths = calls(expr).into_iter().filter(|call| opens_a_file(&call.name));
    let paths: Vec<_> = paths.filter_map(|call| call.args.first().cloned()).collect();
    references(expr).iter().any(|reference| {
        (reference.root.as_str(), reference.name(0)) == ("path", Some("module"))
            && !paths.iter().any(|path| path.contains(&reference.root_span.start))
    })
}

/// How an expression depends on the engine's working directory, if it does.
fn working_directory(expr: &Expr) -> Option<String> {
    if !expr.text().contains("path") && !expr.text().contains("file") {
        return None;
    }
    let of_the_root = references(expr).into_iter().find_map(|reference| {
        let name = reference.name(0).filter(|name| matches!(*name, "root" | "cwd"))?;
        (reference.root == "path").then(|| format!("it uses path.{name}"))
    });
    of_the_root.or_else(|| {
        calls(expr).into_iter().find_map(|call| {
            let name = call.name.as_str();
            let path = expr.source().get(call.args.first()?.clone())?.trim().strip_prefix('"')?;
            let takes_path = name.starts_with("file") || matches!(name, "templatefile" | "abspath");
            (takes_path && !path.starts_with(['/', '~', '$']))
                .then(|| format!("it gives `{name}` a relative path"))
        })
    })
}

fn reads(estate: &Estate, others: &[&Instance]) -> Vec<Reason> {
    let estates = || others.iter().filter_map(|other| other.estate.as_ref());
    let one_store = estates().all(|other| other.record_store == estate.record_store);
    let obstacles = estate.reads.iter().filter_map(|read| {
        let text = match &read.estate {
            Some(_) if read.literal && (one_store || estates().any(|other| other.name == read.estate)) => return None,
            // All such reads go through the record store of one member, which may not be this one.
            Some(name) if read.literal => {
                format!("it reads {name} from its record store, and the other estates have different ones")
            }
            _ => "it reads an estate whose name is not written as a literal".to_owned(),
        };
        Some(Reason { text, file: Some(read.file.clone()), line: Some(read.line) })
    });
    obstacles.collect()
}

/// In one plan only a read of an estate's outputs orders two estates.
fn order(
    project: &Project,
    instance: &Instance,
    estate: &Estate,
    others: &[&Instance],
) -> Option<Reason> {
    let member = |id: &InstanceId| others.iter().find(|other| other.id == *id);
    let is_read = |other: &Instance| {
        let name = other.estate.as_ref().and_then(|other| other.known_as.as_ref());
        name.is_some() && estate.reads.iter().any(|read| read.estate.as_ref() == name)
    };
    let mut seen = BTreeSet::new();
    let mut open: Vec<_> = project.edges(&instance.id).iter().collect();
    while let Some(edge) = open.pop() {
        match member(&edge.to) {
            Some(other) if edge.kind.carries_objects() => {
                return Some(plain(format!("it {} {}", edge.kind.verb(), other.id)));
            }
            Some(other) if !is_read(other) => {
                return Some(plain(format!(
                    "it must follow {}, whose outputs it does not read",
                    other.id
                )));
            }
            None if !edge.kind.carries_outputs() && seen.insert(&edge.to) => {
                open.extend(project.edges(&edge.to))
            }
            _ => {}
        }
    }
    None
}
