//! Units in scope and their receipts, and what must follow any change to a relation.

use std::collections::{BTreeMap, BTreeSet};

use super::records::*;
use super::{Cx, connections, grants, projects, relations, removal, roots, secrets};
use crate::*;

pub(super) fn all(cx: &mut Cx, half: &Half) -> Result<Vec<Scope>> {
    cx.list(&[&half.model, &half.id])
}

/// Stores a half and everything that follows from it, or removes it if nothing holds it any more.
pub(super) fn settle(cx: &mut Cx, half: &Half) -> Result<()> {
    let scopes = all(cx, half)?;
    let unacknowledged = half.announced && !half.released;
    if half.life != Life::Alive && scopes.is_empty() && !unacknowledged {
        return removal::erase_relation(cx, half);
    }
    cx.put(half)?;
    secrets::track(cx, half, &scopes)?;
    let lagging = lagging(cx, half, &scopes)?;
    if set_lags(cx, half, &lagging)? || half.side == Side::Consuming {
        roots::restate(cx, half.model, &half.root)?;
    }
    Ok(())
}

/// The local units that an apply would bring forward.
fn lagging(cx: &mut Cx, half: &Half, scopes: &[Scope]) -> Result<BTreeSet<UnitName>> {
    if half.side == Side::Consuming {
        let members = members(cx, half)?.into_iter().filter(|(unit, _)| half.is_consumer(unit));
        return Ok(members
            .filter(|(_, m)| m.behind || m.rotation_pending)
            .map(|(unit, _)| unit)
            .collect());
    }
    let (spec, endpoint) = (roots::load(cx, half.model, &half.root)?.spec, &half.endpoints[1].name);
    let fed = spec.provides.get(endpoint).is_some_and(|provider| provider.connections.is_some());
    let Some(publisher) = spec.publisher(endpoint).filter(|_| fed) else {
        return Ok(BTreeSet::new());
    };
    let unit = UnitName::new(&half.root, publisher);
    let allowed = projects::load(cx, half.model)?.config.ingress_allow;
    let applied = scopes
        .iter()
        .find(|scope| scope.unit == unit)
        .and_then(|scope| scope.receipt.entry.clone());
    let behind = applied != connections::entry(half, scopes, &allowed);
    Ok(behind.then_some(unit).into_iter().collect())
}

pub(super) fn set_lags(cx: &mut Cx, half: &Half, units: &BTreeSet<UnitName>) -> Result<bool> {
    let (model, relation) = (half.model, half.id);
    let rows = cx.find::<Lag>(&[("model", &model), ("relation", &relation)])?;
    let before: BTreeSet<_> = rows.into_iter().map(|lag| lag.unit).collect();
    for unit in before.difference(units) {
        cx.delete::<Lag>(&[&model, unit, &relation])?;
    }
    for unit in units.difference(&before) {
        cx.put(&Lag { model, unit: unit.clone(), relation })?;
    }
    Ok(before != *units)
}

pub(super) fn members(cx: &mut Cx, half: &Half) -> Result<BTreeMap<UnitName, Member>> {
    let usages = cx.list::<Usage>(&[&half.model, &half.id])?;
    let mut members = BTreeMap::new();
    for Scope { unit, receipt, version, .. } in all(cx, half)? {
        let behind = !receipt.applied
            || if half.is_consumer(&unit) {
                receipt.generation < half.provider.1
            } else {
                cx.get::<Lag>(&[&half.model, &unit, &half.id])?.is_some()
            };
        let rotation_pending =
            receipt.applied && usages.iter().any(|u| u.unit == unit && u.current < u.latest);
        members.insert(unit, Member { receipt, version, behind, rotation_pending });
    }
    Ok(members)
}

/// Puts a unit in scope with this receipt. The caller settles the half.
pub(super) fn record(
    cx: &mut Cx,
    half: &mut Half,
    unit: &UnitName,
    receipt: Receipt,
) -> Result<()> {
    let (model, relation) = (half.model, half.id);
    if cx.get::<Scope>(&[&model, &relation, unit])?.is_some_and(|old| old.receipt == receipt) {
        return Ok(());
    }
    if receipt.applied
        && half.is_consumer(unit)
        && half.status.status == RelationStatus::Joining
        && half.suspended.is_none()
    {
        half.advance(RelationStatus::Joined, "", cx.now)?;
    }
    let version = cx.next(model, "receipt")?;
    cx.put(&Scope { model, relation, unit: unit.clone(), receipt, version }).map(drop)
}

/// Takes a unit out of scope. The caller settles the half.
pub(super) fn forget(cx: &mut Cx, half: &Half, unit: &UnitName) -> Result<()> {
    secrets::release(cx, half.model, &[&half.model, &half.id, unit])?;
    cx.delete::<Scope>(&[&half.model, &half.id, unit]).map(drop)
}

/// Makes the stand-in's units those that the far side reports. None joins a dying half.
pub(super) fn mirror(
    cx: &mut Cx,
    half: &mut Half,
    receipts: &BTreeMap<InstanceName, Receipt>,
) -> Result<()> {
    let mut known = all(cx, half)?;
    known.retain(|scope| scope.unit.application == half.remote);
    for scope in known.iter().filter(|scope| !receipts.contains_key(&scope.unit.instance)) {
        forget(cx, half, &scope.unit)?;
    }
    for (instance, receipt) in receipts {
        let unit = UnitName::new(&half.remote, instance);
        if half.life == Life::Alive || known.iter().any(|scope| scope.unit == unit) {
            record(cx, half, &unit, receipt.clone())?;
        }
    }
    Ok(())
}

/// The receipts of the local root's units.
pub(super) fn local_receipts(cx: &mut Cx, half: &Half) -> Result<BTreeMap<InstanceName, Receipt>> {
    let local = all(cx, half)?.into_iter().filter(|scope| scope.unit.application == half.root);
    Ok(local.map(|scope| (scope.unit.instance, scope.receipt)).collect())
}

fn check_writable(cx: &mut Cx, half: &Half, unit: &UnitName) -> Result<()> {
    if unit.application == half.remote {
        ensure!(
            grants::is_superuser(cx, cx.user)?,
            Denied,
            "only the far side writes the receipt of {unit}"
        );
    } else {
        ensure!(
            unit.application == half.root,
            NotFound,
            "{unit} has no part in the relation `{}`",
            half.key
        );
    }
    Ok(())
}

pub(super) fn is_in(cx: &mut Cx, half: &Half, unit: &UnitName) -> Result<bool> {
    Ok(cx.get::<Scope>(&[&half.model, &half.id, unit])?.is_some())
}

pub(crate) fn enter_scope(
    cx: &mut Cx,
    model: ModelUuid,
    id: RelationId,
    unit: UnitName,
    receipt: Receipt,
) -> Result<()> {
    let mut half = relations::load(cx, model, id)?;
    check_writable(cx, &half, &unit)?;
    if is_in(cx, &half, &unit)? {
        return Ok(());
    }
    if unit.application == half.root {
        roots::unit(cx, model, &unit)?;
    }
    half.check_alive()?;
    half.check_unsuspended()?;
    record(cx, &mut half, &unit, receipt)?;
    settle(cx, &half)
}

pub(crate) fn leave_scope(
    cx: &mut Cx,
    model: ModelUuid,
    id: RelationId,
    unit: UnitName,
) -> Result<()> {
    let Some(half) = cx.get::<Half>(&[&model, &id])? else { return Ok(()) };
    check_writable(cx, &half, &unit)?;
    forget(cx, &half, &unit)?;
    settle(cx, &half)
}

pub(crate) fn replace_receipt(
    cx: &mut Cx,
    model: ModelUuid,
    id: RelationId,
    unit: UnitName,
    receipt: Receipt,
) -> Result<()> {
    let mut half = relations::load(cx, model, id)?;
    check_writable(cx, &half, &unit)?;
    ensure!(is_in(cx, &half, &unit)?, NotFound, "{unit} is not in scope");
    record(cx, &mut half, &unit, receipt)?;
    settle(cx, &half)
}
