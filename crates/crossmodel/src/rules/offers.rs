//! Offers.

use std::collections::{BTreeMap, BTreeSet};

use super::records::*;
use super::{Cx, connections, grants, projects, publishing, roots};
use crate::error::listed;
use crate::status::one_line;
use crate::*;

pub(super) fn missing(which: impl std::fmt::Display) -> Error {
    error!(NotFound, "there is no offer {which}, or you have not been granted access to it")
}

impl OfferRow {
    pub(super) fn check_alive(&self) -> Result<()> {
        ensure!(self.life == Life::Alive, NotAlive, "the offer {} is being removed", self.name);
        Ok(())
    }
}

pub(super) fn load(cx: &mut Cx, offer: OfferUuid) -> Result<OfferRow> {
    cx.get(&[&offer])?.ok_or_else(|| missing(offer))
}

/// An offer of this project. Those of others are not found, whatever the caller may read.
pub(super) fn own(cx: &mut Cx, model: ModelUuid, offer: OfferUuid) -> Result<OfferRow> {
    cx.get::<OfferRow>(&[&offer])?.filter(|row| row.model == model).ok_or_else(|| missing(offer))
}

fn named(cx: &mut Cx, model: ModelUuid, name: &OfferName) -> Result<Option<OfferRow>> {
    Ok(cx.find(&[("model", &model), ("name", name)])?.pop())
}

pub(super) fn of_root(cx: &mut Cx, model: ModelUuid, root: &AppName) -> Result<Vec<OfferRow>> {
    let mut offers = cx.find::<OfferRow>(&[("model", &model), ("root", root)])?;
    offers.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(offers)
}

pub(super) fn endpoint(
    cx: &mut Cx,
    offer: &OfferRow,
    root: &Root,
    name: &EndpointName,
) -> Result<OfferedEndpoint> {
    let provider = root.spec.provides.get(name).filter(|_| offer.endpoints.contains(name));
    let provider = provider
        .ok_or_else(|| error!(NotValid, "the offer {} has no endpoint {name}", offer.name))?;
    let settings = publishing::published(cx, offer.model, &root.name, name)?.settings;
    let shape = |key: &Key| settings.get(key.as_str()).map(Setting::shape).unwrap_or_default();
    let keys = provider.outputs.iter().map(|key| (key.clone(), shape(key))).collect();
    Ok(OfferedEndpoint { interface: provider.interface.clone(), keys })
}

pub(super) fn info(cx: &mut Cx, offer: &OfferRow) -> Result<Offer> {
    let root = roots::load(cx, offer.model, &offer.root)?;
    let mut endpoints = BTreeMap::new();
    for name in &offer.endpoints {
        endpoints.insert(name.clone(), endpoint(cx, offer, &root, name)?);
    }
    let access = grants::effective(cx, offer, cx.user)?;
    let grants = if access == Some(OfferAccess::Admin) {
        cx.list::<Grant>(&[&offer.offer])?
    } else {
        Vec::new()
    };
    Ok(Offer {
        uuid: offer.offer,
        url: OfferUrl::new(&projects::load(cx, offer.model)?.name, &offer.name),
        model: offer.model,
        root: root.name,
        description: offer.description.clone(),
        life: offer.life,
        status: root.derived.0,
        endpoints,
        path: root.module.map(|module| module.path),
        source: root.source,
        access,
        grants: grants.into_iter().map(|grant| (grant.user, grant.level)).collect(),
    })
}

pub(crate) fn offer(cx: &mut Cx, model: ModelUuid, offer: OfferUuid) -> Result<Offer> {
    let row = own(cx, model, offer)?;
    info(cx, &row)
}

pub(crate) fn offered_roots(cx: &mut Cx, model: ModelUuid) -> Result<BTreeSet<AppName>> {
    Ok(cx.find::<OfferRow>(&[("model", &model)])?.into_iter().map(|offer| offer.root).collect())
}

pub(crate) fn show_offer(cx: &mut Cx, url: OfferUrl) -> Result<Offer> {
    let project = projects::find_project(cx, url.project_name()?)?.ok_or_else(|| missing(&url))?;
    let row = named(cx, project.uuid, &url.offer)?.ok_or_else(|| missing(&url))?;
    Some(info(cx, &row)?).filter(|offer| offer.access.is_some()).ok_or_else(|| missing(&url))
}

pub(crate) fn find_offers(cx: &mut Cx, filter: OfferFilter) -> Result<Vec<Offer>> {
    fn fits<T: PartialEq>(wanted: &Option<T>, is: &T) -> bool {
        wanted.as_ref().is_none_or(|wanted| wanted == is)
    }
    let mut found = Vec::new();
    for Model { model, name, .. } in cx.list(&[])? {
        if !fits(&filter.owner, &name.owner) || !fits(&filter.project, &name.name) {
            continue;
        }
        for row in cx.find::<OfferRow>(&[("model", &model)])? {
            if fits(&filter.offer, &row.name) && grants::effective(cx, &row, cx.user)?.is_some() {
                found.push(info(cx, &row)?);
            }
        }
    }
    found.retain(|offer| {
        offer.endpoints.values().any(|end| fits(&filter.interface, &end.interface))
    });
    found.sort_by(|a, b| a.url.cmp(&b.url));
    Ok(found)
}

/// Wakes those who watch the name.
pub(super) fn touch(cx: &mut Cx, offer: &OfferRow) -> Result<()> {
    cx.next(offer.model, &format!("offer {}", offer.name)).map(drop)
}

pub(crate) fn offer_version(cx: &mut Cx, model: ModelUuid, name: OfferName) -> Result<u64> {
    cx.count(model, &format!("offer {name}"))
}

pub(crate) fn offer_status_version(cx: &mut Cx, offer: OfferUuid) -> Result<u64> {
    let offer = load(cx, offer)?;
    Ok(roots::load(cx, offer.model, &offer.root)?.derived.1)
}

/// A writer may repeat an offer as it stands, which every apply does. Changing it takes an admin.
pub(crate) fn save_offer(
    cx: &mut Cx,
    model: ModelUuid,
    name: OfferName,
    spec: OfferSpec,
) -> Result<Offer> {
    let root = roots::load(cx, model, &spec.root)?;
    let old = named(cx, model, &name)?;
    let new = OfferRow {
        offer: old.as_ref().map_or_else(OfferUuid::random, |old| old.offer),
        model,
        name: name.clone(),
        root: spec.root,
        endpoints: spec.endpoints,
        description: one_line(&spec.description),
        life: Life::Alive,
    };
    if old.as_ref() == Some(&new) {
        return info(cx, &new);
    }
    old.iter().try_for_each(OfferRow::check_alive)?;
    grants::require_project(cx, model, ProjectAccess::Admin)?;
    ensure!(root.life == Life::Alive, NotAlive, "{} is destroyed; apply it first", root.name);
    ensure!(!new.endpoints.is_empty(), NotValid, "the offer {name} has no endpoint");
    for endpoint in &new.endpoints {
        ensure!(
            root.spec.provides.contains_key(endpoint),
            NotValid,
            "{} does not provide {endpoint}",
            root.name
        );
    }
    cx.put(&new)?;
    match old {
        Some(old) => {
            let kept = if old.root == new.root { &new.endpoints } else { &BTreeSet::new() };
            check_unused(cx, &old, &(&old.endpoints - kept))?;
            publishing::drop_unoffered(cx, model, &old.root)?;
        }
        None => drop(cx.put(&Grant {
            offer: new.offer,
            user: cx.user.clone(),
            level: OfferAccess::Admin,
        })?),
    }
    touch(cx, &new)?;
    info(cx, &new)
}

fn check_unused(cx: &mut Cx, offer: &OfferRow, dropped: &BTreeSet<EndpointName>) -> Result<()> {
    if dropped.is_empty() {
        return Ok(());
    }
    let mut halves = connections::halves(cx, offer)?;
    halves.retain(|half| dropped.contains(&half.endpoints[1].name));
    let what = format!("the endpoint {} of the offer {}", listed(dropped), offer.name);
    connections::check_none(cx, &what, &halves)
}

/// Takes out of a root's offers the endpoints that it no longer provides as it did.
pub(super) fn follow_root(cx: &mut Cx, old: &Root, new: &RootSpec) -> Result<()> {
    for mut offer in of_root(cx, old.model, &old.name)? {
        let interface =
            |spec: &RootSpec, name| spec.provides.get(name).map(|end| end.interface.clone());
        let changed = offer
            .endpoints
            .iter()
            .filter(|name| interface(&old.spec, *name) != interface(new, *name));
        check_unused(cx, &offer, &changed.cloned().collect())?;
        let updated = offer
            .endpoints
            .iter()
            .any(|name| old.spec.provides.get(name) != new.provides.get(name));
        if updated {
            offer.endpoints.retain(|name| new.provides.contains_key(name));
            cx.put(&offer)?;
            touch(cx, &offer)?;
        }
    }
    publishing::drop_unoffered(cx, old.model, &old.name)
}
