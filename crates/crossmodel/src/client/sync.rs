//! The consuming side's work across both halves: consuming and syncing.
//!
//! Each step is one transaction on one half, so after a crash the next sync converges.

use crate::error::found;
use crate::*;

/// The ways in which one sync may start again. Each is tried once.
#[derive(Default)]
struct Retries {
    refreshed_offer: bool,
    refreshed_relation: bool,
    /// The refusal that made us register again, in case that is refused too.
    lost: Option<Error>,
}

impl Project {
    /// Adds a saas for an offer. Repeating it keeps the saas, and gives it the caller's macaroon.
    pub fn consume(
        &self,
        url: &OfferUrl,
        alias: &AppName,
    ) -> Result<(Offer, Box<dyn RemoteApplication>)> {
        let model = self.info.uuid;
        let url = url.resolved(Some(&self.info.name));
        let known = found(self.registry.remote(model, alias))?;
        let offer = self.offer_behind(&url, known.as_ref())?;
        let (source, macaroon) = self.far.consume_offer(offer.uuid)?;
        let endpoints = offer
            .endpoints
            .iter()
            .map(|(name, end)| (name.clone(), end.interface.clone()))
            .collect();
        let saas = match known {
            Some(saas) => {
                self.registry.update_saas(model, saas.id, url, macaroon, Some(endpoints))?;
                self.remote(alias)?
            }
            None => {
                let kind = RemoteKind::Saas { url, macaroon };
                match self.add_remote(NewRemote {
                    name: alias.clone(),
                    offer: offer.uuid,
                    source,
                    endpoints,
                    kind,
                }) {
                    // Another run of this project may have got there first.
                    Err(lost) if lost.kind == ErrorKind::AlreadyExists => {
                        found(self.remote(alias))?
                            .filter(|saas| saas.offer_uuid() == offer.uuid)
                            .ok_or(lost)?
                    }
                    added => added?,
                }
            }
        };
        saas.set_status(offer.status.clone())?;
        Ok((offer, saas))
    }

    /// The offer at a URL. If a saas has pinned one, no other will do.
    pub(super) fn offer_behind(&self, url: &OfferUrl, saas: Option<&RemoteInfo>) -> Result<Offer> {
        let Some(saas) = saas else { return self.far.show_offer(url) };
        match self.check_saas(saas) {
            // The caller may have access although the user of the stored macaroon has lost it.
            Err(error) if error.kind != ErrorKind::Denied => return Err(error),
            _ => self.check_usable(&saas.name)?,
        }
        let (offer, alias) = (self.far.show_offer(url)?, &saas.name);
        ensure!(
            offer.uuid == saas.offer,
            AlreadyExists,
            "{alias} stands for another offer than {url}; run `terrace offers remove-saas {alias}` first"
        );
        Ok(offer)
    }

    pub(super) fn check_usable(&self, alias: &AppName) -> Result<()> {
        let Some(saas) = found(self.registry.remote(self.info.uuid, alias))? else { return Ok(()) };
        let advice = format!("run `terrace offers remove-saas {alias}`");
        ensure!(
            saas.status.status != AppStatus::Terminated,
            NotAlive,
            "the offer behind {alias} has been removed; {advice}"
        );
        ensure!(
            saas.life == Life::Alive,
            NotAlive,
            "{alias} is being removed; destroy or apply without it, and {advice} again"
        );
        Ok(())
    }

    /// The answer, or `None` once the saas has been terminated because its offer is gone.
    fn heed<T>(&self, saas: &RemoteInfo, answer: Answer<T>) -> Result<Option<T>> {
        match answer {
            Answer::Here(answer) => Ok(Some(answer)),
            Answer::Gone(registry) => {
                ensure!(
                    registry == saas.source.controller,
                    Unavailable,
                    "the answer came from another registry, {registry}"
                );
                self.apply(
                    self.remote_handle(saas.clone()).terminate_op("the offer has been removed"),
                )?;
                Ok(None)
            }
        }
    }

    fn refresh_saas(&self, saas: &RemoteInfo, old: &Macaroon) -> Result<Option<Macaroon>> {
        let fresh = self.heed(saas, self.far.refresh(old, self.info.uuid)?)?;
        if let Some((url, fresh)) = saas.url.as_ref().zip(fresh.as_ref()) {
            self.registry.update_saas(self.info.uuid, saas.id, url, fresh, None)?;
        }
        Ok(fresh)
    }

    /// Learns the status of a saas's offer, or that it is gone.
    fn check_saas(&self, saas: &RemoteInfo) -> Result<()> {
        let handle = self.remote_handle(saas.clone());
        let macaroon = found(handle.macaroon())?.flatten();
        let Some(macaroon) = macaroon.filter(|_| saas.status.status != AppStatus::Terminated)
        else {
            return Ok(());
        };
        let answer = match self.far.check_offer(&macaroon) {
            Err(error) if error.kind == ErrorKind::Expired => {
                match found(self.refresh_saas(saas, &macaroon))?.flatten() {
                    Some(fresh) => self.far.check_offer(fresh)?,
                    None => return Ok(()),
                }
            }
            answer => answer?,
        };
        match self.heed(saas, answer)? {
            Some(status) => found(handle.set_status(status)).map(drop),
            None => Ok(()),
        }
    }

    /// Syncs every saas and relation, and finishes the forced removals whose time is up.
    ///
    /// One that fails does not hold up the others; the first error is returned at the end.
    pub fn sync(&self) -> Result<Outcome> {
        let model = self.info.uuid;
        let mut outcome = self.registry.expire(model)?;
        let mut first = Ok(());
        for saas in self.registry.saas(model)? {
            match self.check_saas(&saas) {
                Err(error) if error.kind == ErrorKind::Denied => {
                    outcome.warnings.push(error.during(&saas.name).message)
                }
                checked => first = first.and(checked.map_err(|error| error.during(&saas.name))),
            }
        }
        for relation in self.registry.consuming_relations(model)? {
            let synced = self
                .sync_relation(&relation, false)
                .map_err(|error| error.during(format!("`{}`", relation.key)));
            first = first.and(synced.map(drop));
        }
        first.map(|()| outcome)
    }

    /// Registers a consuming half if need be, and exchanges its state with the offering half.
    ///
    /// `None` means that one of the two is gone. With `secrets`, the reply has their values.
    pub fn sync_relation(
        &self,
        relation: &RelationInfo,
        secrets: bool,
    ) -> Result<Option<SyncReply>> {
        let (model, id) = (self.info.uuid, relation.id);
        let Some(saas) = found(self.registry.remote(model, &relation.endpoints[1].application))?
        else {
            return Ok(None);
        };
        // The relation may be removed while we are away, and the answer then has no home.
        let accept = |incoming| found(self.registry.accept_sync(model, id, incoming)).map(drop);
        let (mut retries, mut register) = (Retries::default(), false);
        loop {
            match found(self.registry.prepare_sync(model, id, register))? {
                None | Some(Outgoing::Nothing) => return Ok(None),
                Some(Outgoing::Register(registration)) => match self.far.register(&registration) {
                    Ok(answer) => {
                        let Some(registered) = self.heed(&saas, answer)? else { return Ok(None) };
                        accept(Incoming::Registered(registered))?;
                        register = false;
                    }
                    Err(error) if error.kind == ErrorKind::Expired && !retries.refreshed_offer => {
                        retries.refreshed_offer = true;
                        self.refresh_saas(&saas, &registration.macaroon)?;
                    }
                    Err(error)
                        if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Conflict) =>
                    {
                        return Err(error);
                    }
                    Err(error) => {
                        let never_joined =
                            retries.lost.is_none() && self.relation(id)?.life() != Life::Alive;
                        if error.kind != ErrorKind::Stale && !never_joined {
                            return Err(retries.lost.unwrap_or(error));
                        }
                        return accept(Incoming::Ended).map(|()| None);
                    }
                },
                Some(Outgoing::Sync(message)) => match self.far.exchange(&message, secrets) {
                    Ok(answer) => {
                        let Some(reply) = self.heed(&saas, answer)? else { return Ok(None) };
                        accept(Incoming::Reply(Box::new(without_secrets(reply.clone()))))?;
                        let expired = reply
                            .delivery
                            .as_ref()
                            .is_err_and(|why| why.kind == ErrorKind::Expired);
                        if !expired || retries.refreshed_relation {
                            return Ok(Some(reply));
                        }
                        retries.refreshed_relation = true;
                        if let Some(fresh) =
                            self.heed(&saas, self.far.refresh(&message.macaroon, model)?)?
                        {
                            accept(Incoming::Refreshed(fresh))?;
                        }
                    }
                    Err(error) if error.kind == ErrorKind::NotFound => {
                        return accept(Incoming::Ended).map(|()| None);
                    }
                    Err(error) if error.kind == ErrorKind::Denied && retries.lost.is_none() => {
                        (retries.lost, register) = (Some(error), true);
                    }
                    Err(error) => return Err(error),
                },
            }
        }
    }
}

fn without_secrets(mut reply: SyncReply) -> SyncReply {
    if let Ok(delivery) = &mut reply.delivery {
        delivery.secrets.clear();
    }
    reply
}
