//! The consuming half's two steps of a sync: what to send, and what to make of the answer.

use std::collections::BTreeMap;

use super::records::*;
use super::{Cx, projects, relations, remotes, removal, roots, scopes, tokens};
use crate::*;

fn load(cx: &mut Cx, model: ModelUuid, id: RelationId) -> Result<Half> {
    let half = relations::load(cx, model, id)?;
    ensure!(
        half.side == Side::Consuming,
        NotValid,
        "relation {id} is an offering half, and only consumers sync"
    );
    Ok(half)
}

fn egress(cx: &mut Cx, half: &Half, root: &Root) -> Result<Networks> {
    let config = projects::load(cx, half.model)?.config;
    let id = root.bindings.0.get(&half.endpoints[0].name);
    let space = config.spaces.iter().find(|(_, space)| Some(&space.id) == id);
    Ok(config.egress(&half.networks, space.map(|(name, _)| name)).clone())
}

pub(crate) fn prepare_sync(
    cx: &mut Cx,
    model: ModelUuid,
    id: RelationId,
    register: bool,
) -> Result<Outgoing> {
    let mut half = load(cx, model, id)?;
    if half.released || (half.life != Life::Alive && !half.announced) {
        return Ok(Outgoing::Nothing);
    }
    let (root, saas) =
        (roots::load(cx, model, &half.root)?, remotes::load(cx, model, &half.remote)?);
    let consumer_token =
        tokens::export_token(cx, model, Tag::Consumer(half.root.clone(), half.offer))?.into_token();
    let relation_token =
        tokens::export_token(cx, model, Tag::Relation(half.key.clone()))?.into_token();
    half.announced = true;
    half.sent += 1;
    cx.put(&half)?;
    Ok(match (half.macaroon.clone().filter(|_| !register), saas.kind) {
        (Some(macaroon), _) => Outgoing::Sync(SyncMessage {
            macaroon,
            consumer_token,
            relation_token,
            consume_version: saas.version,
            sequence: half.sent,
            life: half.life,
            deadline: cx.get::<Deadline>(&[&model, &id])?.map(|deadline| deadline.at),
            egress: egress(cx, &half, &root)?,
            receipts: scopes::local_receipts(cx, &half)?,
            instances: root.spec.instances,
            settings: Some(half.requirer.0),
        }),
        (None, RemoteKind::Saas { macaroon, .. }) => {
            let [requirer, provider] = half.endpoints;
            Outgoing::Register(Registration {
                macaroon,
                consumer: model,
                consumer_token,
                relation_token,
                consume_version: saas.version,
                requirer,
                provider: provider.name,
                instances: root.spec.instances,
                settings: half.requirer.0,
            })
        }
        (None, RemoteKind::Proxy { .. }) => Outgoing::Nothing,
    })
}

pub(crate) fn accept_sync(
    cx: &mut Cx,
    model: ModelUuid,
    id: RelationId,
    incoming: Incoming,
) -> Result<()> {
    let mut half = load(cx, model, id)?;
    match incoming {
        Incoming::Registered(Registered { offer_token, macaroon }) => {
            tokens::import_token(cx, model, Tag::Application(half.remote.clone()), offer_token)?;
            cx.put(&Half { macaroon: Some(macaroon), ..half }).map(drop)
        }
        Incoming::Refreshed(macaroon) => {
            cx.put(&Half { macaroon: Some(macaroon), ..half }).map(drop)
        }
        Incoming::Ended => release(cx, half),
        Incoming::Reply(reply) if reply.sequence <= half.received => Ok(()),
        Incoming::Reply(reply) => {
            half.received = reply.sequence;
            take_in(cx, half, *reply)
        }
    }
}

/// The offering half is gone, or has acknowledged the removal and counts none of our units.
pub(super) fn release(cx: &mut Cx, mut half: Half) -> Result<()> {
    half.released = true;
    scopes::mirror(cx, &mut half, &BTreeMap::new())?;
    removal::destroy(cx, half, Removal::Orderly)
}

fn take_in(cx: &mut Cx, mut half: Half, reply: SyncReply) -> Result<()> {
    if reply.life != Life::Alive {
        half.released |= !reply.awaits_consumer;
        scopes::mirror(cx, &mut half, &BTreeMap::new())?;
        return removal::destroy(cx, half, Removal::Orderly);
    }
    half.version += u64::from(half.suspended.is_some() != reply.suspended.is_some());
    half.suspended = reply.suspended.as_deref().map(crate::status::one_line);
    if half.life == Life::Alive {
        // The offering half may have made several moves since the last sync, each of them legal.
        half.status.update(reply.status.status, &reply.status.message, cx.now);
    }
    if let Ok(Delivery { settings, generation, revisions, secrets: _ }) = reply.delivery {
        half.provider = (settings, generation);
        half.revisions = revisions;
    }
    if let Some(status) = reply.offer_status {
        let saas = remotes::load(cx, half.model, &half.remote)?.id;
        remotes::set_remote_status(cx, half.model, saas, status)?;
    }
    scopes::mirror(cx, &mut half, &reply.receipts)?;
    scopes::settle(cx, &half)
}
