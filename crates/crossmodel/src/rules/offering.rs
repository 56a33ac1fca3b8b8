//! What an offer gives a consumer apart from a relation: macaroons, its status, and logged reads.

use std::collections::BTreeSet;

use super::records::*;
use super::{
    Cx, grants, offers, projects, publishing, relations, remotes, removal, roots, secrets, users,
};
use crate::macaroon::{Claims, Verified};
use crate::*;

/// How many entries the log of an offer keeps.
const LOGGED_READS: u64 = 1000;

pub(super) fn mint(
    cx: &mut Cx,
    offer: &OfferRow,
    user: &UserName,
    relation: Option<&RelationKey>,
) -> Result<Macaroon> {
    let claims = Claims {
        model: offer.model,
        offer: offer.offer,
        user: user.clone(),
        relation: relation.cloned(),
    };
    Macaroon::mint(users::controller(cx)?.root_key.as_bytes(), &claims, cx.now)
}

/// Runs `answer` for an authentic macaroon whose offer still exists.
pub(super) fn answering<T>(
    cx: &mut Cx,
    macaroon: &Macaroon,
    answer: impl FnOnce(&mut Cx, Verified, OfferRow) -> Result<T>,
) -> Result<Answer<T>> {
    let controller = users::controller(cx)?;
    let verified = macaroon.verify(controller.root_key.as_bytes(), cx.now)?;
    removal::reap(cx, verified.claims.model)?;
    match found(offers::own(cx, verified.claims.model, verified.claims.offer))? {
        Some(offer) => answer(cx, verified, offer).map(Answer::Here),
        None => Ok(Answer::Gone(controller.uuid)),
    }
}

/// The macaroon's user, or a writer of the consuming project.
pub(super) fn check_holder(
    cx: &mut Cx,
    claims: &Claims,
    consumer: Option<ModelUuid>,
) -> Result<()> {
    let me = cx.user;
    let role = consumer.map(|model| grants::in_project(cx, model, me)).transpose()?.flatten();
    let may = *me == claims.user || role >= Some(ProjectAccess::Write);
    ensure!(may, Denied, "{me} is neither {} nor a writer of the consuming project", claims.user);
    Ok(())
}

pub(crate) fn consume_offer(cx: &mut Cx, offer: OfferUuid) -> Result<(ProjectInfo, Macaroon)> {
    let offer = offers::load(cx, offer)?;
    offer.check_alive()?;
    Ok((projects::info(cx, offer.model)?, mint(cx, &offer, cx.user, None)?))
}

pub(crate) fn check_offer(
    cx: &mut Cx,
    macaroon: Macaroon,
) -> Result<Answer<StatusInfo<AppStatus>>> {
    answering(cx, &macaroon, |cx, verified, offer| {
        grants::check_consume(cx, &offer, &verified.claims.user)?;
        verified.check_fresh()?;
        Ok(roots::load(cx, offer.model, &offer.root)?.derived.0)
    })
}

pub(crate) fn refresh(
    cx: &mut Cx,
    macaroon: Macaroon,
    consumer: ModelUuid,
) -> Result<Answer<Macaroon>> {
    answering(cx, &macaroon, |cx, Verified { claims, .. }, offer| {
        if let Some(key) = &claims.relation {
            let half = relations::keyed(cx, offer.model, key)?;
            let source = remotes::load(cx, offer.model, &half.remote)?.source.uuid;
            check_holder(cx, &claims, Some(source))?;
            half.check_unsuspended()?;
        } else {
            let consumes =
                !cx.find::<Remote>(&[("model", &consumer), ("offer", &offer.offer)])?.is_empty();
            check_holder(cx, &claims, consumes.then_some(consumer))?;
        }
        grants::check_consume(cx, &offer, &claims.user)?;
        macaroon.renewed(users::controller(cx)?.root_key.as_bytes(), cx.now)
    })
}

pub(super) fn with_secrets(
    cx: &mut Cx,
    model: ModelUuid,
    mut delivery: Delivery,
) -> Result<Delivery> {
    for (key, setting) in &delivery.settings {
        if let Some((uri, revision)) =
            setting.secret().and_then(|uri| delivery.revisions.get_key_value(uri))
        {
            delivery
                .secrets
                .insert(key.parse()?, secrets::reveal(cx, model, uri.clone(), *revision)?);
        }
    }
    Ok(delivery)
}

pub(super) fn check_offered(
    cx: &mut Cx,
    offer: &OfferRow,
    endpoint: &EndpointName,
    keys: &BTreeSet<Key>,
) -> Result<Interface> {
    let root = roots::load(cx, offer.model, &offer.root)?;
    offer.check_alive()?;
    ensure!(
        root.life == Life::Alive,
        NotAlive,
        "the root behind the offer {} is destroyed",
        offer.name
    );
    let offered = offers::endpoint(cx, offer, &root, endpoint)?;
    match keys.iter().find(|key| !offered.keys.contains_key(*key)) {
        Some(key) => Err(error!(NotValid, "{key} is not offered by {}:{endpoint}", offer.name)),
        None => Ok(offered.interface),
    }
}

pub(crate) fn preview(
    cx: &mut Cx,
    offer: OfferUuid,
    endpoint: EndpointName,
    keys: BTreeSet<Key>,
    secrets: bool,
) -> Result<Delivery> {
    let row = offers::load(cx, offer)?;
    check_offered(cx, &row, &endpoint, &keys)?;
    let delivery = publishing::published(cx, row.model, &row.root, &endpoint)?.only(&keys);
    let url = OfferUrl {
        endpoint: Some(endpoint),
        ..OfferUrl::new(&projects::load(cx, row.model)?.name, &row.name)
    };
    let number = cx.next(row.model, &format!("read {offer}"))?;
    cx.put(&Read {
        offer,
        number,
        entry: LoggedRead { at: cx.now, user: cx.user.clone(), url, keys },
    })?;
    cx.delete::<Read>(&[&offer, &number.saturating_sub(LOGGED_READS)])?;
    if secrets { with_secrets(cx, row.model, delivery) } else { Ok(delivery) }
}

pub(crate) fn reads(cx: &mut Cx, offer: OfferUuid) -> Result<Vec<LoggedRead>> {
    Ok(cx.list::<Read>(&[&offer])?.into_iter().map(|read| read.entry).collect())
}
