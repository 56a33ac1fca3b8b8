//! What the offering side answers to consumers. It reads and writes only its own half.

use std::collections::{BTreeMap, BTreeSet};

use super::records::*;
use super::{
    Cx, connections, grants, offers, projects, publishing, relations, remotes, removal, roots,
    scopes, secrets, tokens, users,
};
use crate::error::found;
use crate::macaroon::{Claims, Verified};
use crate::settings::check_settings;
use crate::*;

/// How many entries the log of an offer keeps.
const LOGGED_READS: u64 = 1000;

fn mint(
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
fn answering<T>(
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
fn check_holder(cx: &mut Cx, claims: &Claims, consumer: Option<ModelUuid>) -> Result<()> {
    let me = cx.user;
    let role = consumer.map(|model| grants::in_project(cx, model, me)).transpose()?.flatten();
    let may = *me == claims.user || role >= Some(ProjectAccess::Write);
    ensure!(may, Denied, "{me} is neither {} nor a writer of the consuming project", claims.user);
    Ok(())
}

pub(crate) fn consume_offer(cx: &mut Cx, offer: OfferUuid) -> Result<(ProjectInfo, Macaroon)> {
    let offer = offers::load(cx, offer)?;
    ensure!(offer.life == Life::Alive, NotAlive, "the offer {} is being removed", offer.name);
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

fn with_secrets(cx: &mut Cx, model: ModelUuid, mut delivery: Delivery) -> Result<Delivery> {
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

fn check_offered(
    cx: &mut Cx,
    offer: &OfferRow,
    endpoint: &EndpointName,
    keys: &BTreeSet<Key>,
) -> Result<Interface> {
    let root = roots::load(cx, offer.model, &offer.root)?;
    ensure!(offer.life == Life::Alive, NotAlive, "the offer {} is being removed", offer.name);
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

/// The proxy that a message comes from, unless the message is older than it.
fn proxy_of(
    cx: &mut Cx,
    offer: &OfferRow,
    token: &Token,
    version: ConsumeVersion,
) -> Result<Option<Remote>> {
    let proxy = cx.get::<Remote>(&[&offer.model, &AppName::proxy(token)])?;
    let current = proxy.as_ref().is_none_or(|proxy| proxy.version <= version);
    ensure!(current, Stale, "the offer has been consumed again since consume version {version}");
    Ok(proxy)
}

pub(crate) fn register(cx: &mut Cx, registration: Registration) -> Result<Answer<Registered>> {
    answering(cx, &registration.macaroon, |cx, verified, offer| {
        let Registration { consumer, consumer_token, relation_token, consume_version, .. } =
            &registration;
        ensure!(verified.claims.relation.is_none(), Denied, "registering takes an offer macaroon");
        grants::check_consume(cx, &offer, &verified.claims.user)?;
        grants::check_consume(cx, &offer, cx.user)?;
        verified.check_fresh()?;
        let proxy = proxy_of(cx, &offer, consumer_token, *consume_version)?;
        let retired = cx.get::<Retired>(&[&offer.offer, relation_token])?.is_some();
        ensure!(!retired, Stale, "that relation has been removed or replaced");
        if let Some(proxy) = proxy {
            let same = proxy.source.uuid == *consumer && proxy.offer == offer.offer;
            ensure!(same, AlreadyExists, "another consumer has that token");
            if proxy.version < *consume_version {
                removal::destroy_remote(cx, proxy, Removal::NOW)?;
            }
        }
        let (key, user) = connect(cx, &offer, &registration, verified.claims.user)?;
        Ok(Registered {
            offer_token: tokens::export_token(cx, offer.model, Tag::Offer(offer.offer))?
                .into_token(),
            macaroon: mint(cx, &offer, &user, Some(&key))?,
        })
    })
}

/// Builds the offering half, unless it is there. Returns its key and its user.
fn connect(
    cx: &mut Cx,
    offer: &OfferRow,
    registration: &Registration,
    user: UserName,
) -> Result<(RelationKey, UserName)> {
    let Registration { requirer, provider, settings, consumer_token, relation_token, .. } =
        registration.clone();
    let (model, name) = (offer.model, AppName::proxy(&consumer_token));
    let key: RelationKey = format!("{name}:{} {}:{provider}", requirer.name, offer.root).parse()?;
    let tag = Tag::Relation(key.clone());
    if let Some(old) = found(relations::keyed(cx, model, &key))? {
        let connection = cx.get::<Connection>(&[&model, &old.id])?;
        match connection {
            Some(connection) if tokens::of(cx, model, &tag)?.as_ref() == Some(&relation_token) => {
                return Ok((key, connection.user));
            }
            _ => removal::destroy(cx, old, Removal::NOW)?,
        }
    }
    check_settings(&settings)?;
    let interface = check_offered(cx, offer, &provider, &Binding::from_settings(&settings).keys())?;
    let source = projects::info(cx, registration.consumer)?;
    let consumer = format!("{}.{requirer}", source.name);
    let mut proxy = match cx.get::<Remote>(&[&model, &name])? {
        Some(proxy) => proxy,
        None => {
            let kind = RemoteKind::Proxy {
                root: requirer.application.clone(),
                version: registration.consume_version,
            };
            remotes::add(
                cx,
                model,
                NewRemote {
                    name: name.clone(),
                    offer: offer.offer,
                    source,
                    endpoints: BTreeMap::new(),
                    kind,
                },
            )?
        }
    };
    proxy.endpoints.insert(requirer.name.clone(), requirer.interface.clone());
    cx.put(&proxy)?;
    tokens::import_token(cx, model, Tag::Application(name.clone()), consumer_token)?;
    let local = Endpoint {
        application: offer.root.clone(),
        name: provider.clone(),
        role: Role::Provider,
        interface,
    };
    let mut half =
        relations::new_half(cx, model, [Endpoint { application: name, ..requirer }, local])?;
    connections::claim(cx, &half, registration.consumer, &consumer)?;
    half.instances = registration.instances.clone();
    relations::replace(&mut half.requirer, settings);
    publishing::published(cx, model, &offer.root, &provider)?.copy_to(&mut half);
    scopes::settle(cx, &half)?;
    cx.put(&Connection {
        model,
        relation: half.id,
        offer: offer.offer,
        user: user.clone(),
        consumer,
    })?;
    tokens::import_token(cx, model, tag, relation_token)?;
    Ok((key, user))
}

pub(crate) fn exchange(
    cx: &mut Cx,
    message: SyncMessage,
    secrets: bool,
) -> Result<Answer<SyncReply>> {
    answering(cx, &message.macaroon, |cx, verified, offer| {
        let Claims { model, user, relation, .. } = &verified.claims;
        let key =
            relation.as_ref().ok_or_else(|| error!(Denied, "a sync takes a relation macaroon"))?;
        let proxy = proxy_of(cx, &offer, &message.consumer_token, message.consume_version)?;
        let Some(holder) = tokens::holder(cx, *model, &message.relation_token)? else {
            ensure!(message.life != Life::Alive, NotFound, "the producer has removed the relation");
            return Ok(ended(message.sequence, cx.now));
        };
        let mismatch = || error!(Denied, "the macaroon is for another relation");
        if holder != Tag::Relation(key.clone()) {
            return Err(mismatch());
        }
        let mut half = relations::keyed(cx, *model, key)?;
        let proxy = proxy.filter(|proxy| proxy.name == half.remote).ok_or_else(mismatch)?;
        cx.get::<Connection>(&[model, &half.id])?
            .filter(|connection| connection.user == *user)
            .ok_or_else(mismatch)?;

        // Whatever this says, the holder may report receipts, leave and end the relation.
        let trusted = grants::check_consume(cx, &offer, user)
            .and_then(|()| check_holder(cx, &verified.claims, Some(proxy.source.uuid)))
            .and_then(|()| verified.check_fresh());
        if let Some(fault) = trusted
            .as_ref()
            .err()
            .filter(|e| !matches!(e.kind, ErrorKind::Denied | ErrorKind::Expired))
        {
            return Err(fault.clone());
        }
        let forbidden =
            connections::check_ingress(&message.egress, &projects::load(cx, *model)?.config).err();
        if message.sequence > half.received {
            take_in(cx, &mut half, &message, trusted.is_ok(), forbidden.as_ref())?;
        }
        let Some(half) = cx.get::<Half>(&[model, &half.id])? else {
            return Ok(ended(message.sequence, cx.now));
        };

        let delivery = half.check_alive().and(half.check_unsuspended()).and(trusted).map(|()| {
            let (settings, generation) = half.provider.clone();
            Delivery {
                settings,
                generation,
                revisions: half.revisions.clone(),
                secrets: BTreeMap::new(),
            }
        });
        let delivery = match delivery {
            Ok(delivery) if secrets => Ok(with_secrets(cx, *model, delivery)?),
            other => other,
        };
        let offer_status = roots::load(cx, *model, &half.root)?.derived.0;
        Ok(SyncReply {
            sequence: half.received,
            life: half.life,
            awaits_consumer: scopes::all(cx, &half)?
                .iter()
                .any(|scope| half.is_consumer(&scope.unit)),
            receipts: scopes::local_receipts(cx, &half)?,
            status: half.status,
            suspended: half.suspended,
            offer_status: delivery.is_ok().then_some(offer_status),
            forbidden: forbidden.filter(|_| delivery.is_ok()),
            delivery,
        })
    })
}

fn ended(sequence: u64, now: Timestamp) -> SyncReply {
    SyncReply {
        sequence,
        life: Life::Dead,
        awaits_consumer: false,
        status: StatusInfo::at(RelationStatus::Broken, now),
        suspended: None,
        offer_status: None,
        receipts: BTreeMap::new(),
        forbidden: None,
        delivery: Err(error!(NotAlive, "the relation has been removed")),
    }
}

/// Makes the offering half agree with a new message.
fn take_in(
    cx: &mut Cx,
    half: &mut Half,
    message: &SyncMessage,
    trusted: bool,
    forbidden: Option<&Error>,
) -> Result<()> {
    use RelationStatus::{Broken, Joined, Joining, Suspended};
    half.received = message.sequence;
    half.instances = message.instances.clone();
    scopes::mirror(cx, half, &message.receipts)?;
    if message.life != Life::Alive {
        if let Some(at) = message.deadline {
            removal::set_deadline(cx, half, Evict::Consumers, at)?;
        }
        return removal::destroy(cx, half.clone(), Removal::Orderly);
    }
    let was = half.status.status;
    if half.life != Life::Alive || was == Broken {
        return scopes::settle(cx, half);
    }
    if let Some(reason) = half.suspended.clone() {
        half.status.update(Suspended, &reason, cx.now);
        return scopes::settle(cx, half);
    }
    let joined = was == Joined || message.receipts.values().any(|receipt| receipt.applied);
    if trusted {
        if let Some(settings) =
            message.settings.clone().filter(|settings| *settings != half.requirer.0)
        {
            check_settings(&settings)?;
            relations::replace(&mut half.requirer, settings);
            publishing::published(cx, half.model, &half.root, &half.endpoints[1].name)?
                .copy_to(half);
        }
        match forbidden {
            Some(why) => half.status.update(RelationStatus::Error, &why.message, cx.now),
            None => {
                half.networks = message.egress.clone();
                half.status.update(if joined { Joined } else { Joining }, "", cx.now);
            }
        }
    } else if joined && was == Joining {
        half.advance(Joined, "", cx.now)?;
    }
    scopes::settle(cx, half)
}
