//! Roots, their units, and the status that follows from them.

use std::collections::BTreeMap;

use super::records::*;
use super::{Cx, offers, projects, scopes};
use crate::*;

pub(super) fn load(cx: &mut Cx, model: ModelUuid, name: &AppName) -> Result<Root> {
    cx.get(&[&model, name])?
        .ok_or_else(|| error!(NotFound, "the registry knows no root {name} in this project"))
}

pub(super) fn unit(cx: &mut Cx, model: ModelUuid, name: &UnitName) -> Result<Instance> {
    cx.get(&[&model, &name.application, &name.instance])?
        .ok_or_else(|| error!(NotFound, "the registry knows no instance {name} in this project"))
}

pub(super) fn halves(
    cx: &mut Cx,
    model: ModelUuid,
    root: &AppName,
    side: Side,
) -> Result<Vec<Half>> {
    cx.find(&[("model", &model), ("root", root), ("side", &side)])
}

pub(super) fn info(cx: &mut Cx, root: Root) -> Result<RootInfo> {
    let units = unit_statuses(cx, &root)?;
    let Root { spec, life, status, bindings, module, source, forced, .. } = root;
    Ok(RootInfo { spec, life, status, units, bindings, module, source, forced })
}

pub(crate) fn root(cx: &mut Cx, model: ModelUuid, name: AppName) -> Result<RootInfo> {
    let root = load(cx, model, &name)?;
    info(cx, root)
}

pub(crate) fn declare_root(cx: &mut Cx, model: ModelUuid, spec: RootSpec) -> Result<()> {
    spec.check()?;
    let name = spec.name.clone();
    ensure!(
        cx.get::<Remote>(&[&model, &name])?.is_none(),
        AlreadyExists,
        "{name} is the alias of a saas"
    );
    let spaces = projects::load(cx, model)?.config.spaces;
    let mut bindings = Bindings::default();
    for (endpoint, requirer) in &spec.requires {
        if let Some(space) = &requirer.space {
            let space =
                spaces.get(space).ok_or_else(|| error!(NotFound, "there is no space {space}"))?;
            bindings.0.insert(endpoint.clone(), space.id);
        }
    }
    let unset = StatusInfo::at(AppStatus::Unknown, cx.now);
    let root = match cx.get::<Root>(&[&model, &name])? {
        Some(old) if old.spec == spec && old.bindings == bindings => return Ok(()),
        Some(old) => {
            offers::follow_root(cx, &old, &spec)?;
            Root { spec, bindings, ..old }
        }
        None => Root {
            model,
            name: name.clone(),
            spec,
            life: Life::Alive,
            status: unset.clone(),
            derived: (unset.clone(), 0),
            bindings,
            module: None,
            source: None,
            forced: Forced(false),
        },
    };
    cx.put(&root)?;
    let known = cx.list::<Instance>(&[&model, &name])?;
    for instance in
        root.spec.instances.iter().filter(|new| known.iter().all(|k| k.instance != **new))
    {
        let (root, instance) = (name.clone(), instance.clone());
        cx.put(&Instance { model, root, instance, status: unset.clone(), wanted: false })?;
    }
    // An instance that is no longer declared may still hold resources: it stays while in scope.
    for dropped in known.iter().filter(|k| !root.spec.instances.contains(&k.instance)) {
        let unit = UnitName::new(&name, &dropped.instance);
        if cx.find::<Scope>(&[("model", &model), ("unit", &unit)])?.is_empty() {
            cx.delete::<Instance>(&[&model, &name, &dropped.instance])?;
        }
    }
    for half in halves(cx, model, &root.name, Side::Offering)? {
        scopes::settle(cx, &half)?;
    }
    restate(cx, model, &name)
}

fn unit_statuses(
    cx: &mut Cx,
    root: &Root,
) -> Result<BTreeMap<InstanceName, StatusInfo<AppStatus>>> {
    let mut units = BTreeMap::new();
    for Instance { instance, mut status, .. } in cx.list(&[&root.model, &root.name])? {
        let unit = UnitName::new(&root.name, &instance);
        if status.status == AppStatus::Active && cx.get::<Lag>(&[&root.model, &unit])?.is_some() {
            status.update(AppStatus::Waiting, "behind: apply it", status.since);
        }
        units.insert(instance, status);
    }
    Ok(units)
}

/// Works out the root's own status, and that of its offers.
pub(super) fn restate(cx: &mut Cx, model: ModelUuid, name: &AppName) -> Result<()> {
    let mut root = load(cx, model, name)?;
    let before = (root.status.clone(), root.derived.clone());
    let relations = if root.spec.requires.is_empty() {
        Vec::new()
    } else {
        halves(cx, model, &root.name, Side::Consuming)?
    };
    let unmet = root.spec.requires.keys().find(|endpoint| {
        let working = |half: &&Half| half.life == Life::Alive && half.suspended.is_none();
        !relations.iter().filter(working).any(|half| half.endpoints[0].name == **endpoint)
    });
    match unmet {
        Some(endpoint) => root.status.update(
            AppStatus::Blocked,
            &format!("{endpoint} has no working relation"),
            cx.now,
        ),
        None => root.status.update(AppStatus::Unknown, "", cx.now),
    }
    let worst = match unmet {
        Some(_) => Some(root.status.status),
        None => unit_statuses(cx, &root)?.values().map(|unit| unit.status).max(),
    };
    // Consumers see this, so it says nothing about the root's internals.
    root.derived.0.update(worst.unwrap_or(AppStatus::Unknown), "", cx.now);
    root.derived.1 += u64::from(root.derived.0 != before.1.0);
    if (&root.status, &root.derived) != (&before.0, &before.1) {
        cx.put(&root)?;
    }
    Ok(())
}
