//! `offers`: the verbs that leave `terrace.toml` alone, and the way to the others.

use terrace_crossmodel::{OfferAccess, OfferFilter, Outcome, RelationId, Suspension};
use terrace_report::{json, text};

use super::Desk;
use super::args::{Change, Offers, Verb};
use crate::Exit;
use crate::args::Global;

pub(crate) fn run(global: &Global, args: &Offers) -> anyhow::Result<Exit> {
    let desk = Desk::open(global, args.json)?;
    let registry = &desk.registry;
    match args.verb.as_ref().unwrap_or(&Verb::List) {
        Verb::List => {
            let status = desk.project()?.status()?;
            let text = text::own_offers(&status, desk.declared()?);
            let text =
                if text.is_empty() { "This project makes no offer.\n" } else { text.trim_start() };
            desk.show(json::offers::own(&status), text)
        }
        Verb::Status => {
            let project = desk.project()?;
            // Without it the consuming halves would show the last command's news.
            if !project.status()?.saas.is_empty() {
                super::warn(&super::watch::try_sync(&project));
            }
            let status = project.status()?;
            desk.show(
                json::offers::status(Some(&status)),
                &text::offer_status(&status, desk.declared()?),
            )
        }
        Verb::Find { filter, interface } => {
            let offers = registry.find_offers(OfferFilter {
                interface: interface.clone(),
                ..filter.clone().unwrap_or_default()
            })?;
            let text = if offers.is_empty() {
                "No offer that you may read matches.\n".into()
            } else {
                text::found_offers(&offers)
            };
            desk.show(json::offers::found(&offers), &text)
        }
        Verb::Show { url } => {
            let offer = registry.show_offer(desk.resolve(url))?;
            let reads = if offer.access == Some(OfferAccess::Admin) {
                registry.reads(offer.uuid)?
            } else {
                Vec::new()
            };
            desk.show(json::offers::shown(&offer, &reads), &text::offer(&offer, &reads))
        }
        Verb::Grant(Change { user, level, url }) => {
            let offer = registry.show_offer(desk.resolve(url))?;
            desk.done(
                &registry.grant(offer.uuid, user, level)?,
                &format!("Granted `{level}` on {} to {user}.", offer.url),
            )
        }
        Verb::Revoke(Change { user, level, url }) => {
            let offer = registry.show_offer(desk.resolve(url))?;
            let outcome = registry.revoke(offer.uuid, user, level)?;
            let what = if outcome.changed { "no longer has a" } else { "had no" };
            desk.done(&outcome, &format!("{user} {what} grant of `{level}` on {}.", offer.url))
        }
        Verb::Suspend { id, message } => {
            desk.project()?
                .relation(RelationId(*id))?
                .set(Suspension::On(message.clone().unwrap_or_default()))?;
            desk.done(
                &Outcome::default(),
                &format!("Suspended relation {id}. Its ingress closes at the next apply."),
            )
        }
        Verb::Resume { id } => {
            desk.project()?.relation(RelationId(*id))?.set(Suspension::Off)?;
            desk.done(&Outcome::default(), &format!("Resumed relation {id}."))
        }
        Verb::Sync => desk.done(&desk.project()?.sync()?, "Synced."),
        Verb::Watch { url } => desk.watch(url.as_ref()),
        Verb::Offer { endpoints, name } => desk.offer(endpoints, name.as_ref()),
        Verb::Publish { root, allow_breaking, force } => {
            let overrides =
                terrace_crossmodel::Overrides { breaking: *allow_breaking, lineage: *force };
            desk.publish(desk.declared()?.clone(), root, overrides, || Ok(()))
        }
        Verb::Consume { url, alias } => desk.consume(url, alias.as_ref()),
        Verb::Relate { requirer, provider, via } => desk.relate(requirer, provider, via),
        Verb::RemoveRelation { id, force } => {
            desk.remove_relation(RelationId(*id), force.removal()?)
        }
        Verb::RemoveSaas { alias, force } => desk.remove_saas(alias, force.removal()?),
        Verb::RemoveOffer { url, force } => desk.remove_offer(url, force.removal()?),
    }
}
