//! Grants, roles and macaroons.

use super::world::*;
use crate::ErrorKind::*;
use crate::*;

/// An offer is invisible until it is granted, and each level adds to the one below.
pub fn levels_of_access_are_ordered(w: &mut World) {
    w.apply_core();
    let (net, shop, me) = (w.net(), w.client("shop-ci"), user("shop-ci"));
    let Offer { uuid, url, grants, .. } = w.offer_named("platform");
    assert_eq!(grants, [(user("net-ci"), OfferAccess::Admin)].into());
    let hidden = refused(NotFound, shop.show_offer(&url));
    let absent = refused(NotFound, shop.show_offer(n::<OfferUrl>("acme/network-prod.absent")));
    assert_eq!(hidden, absent.replace("absent", "platform"));
    assert_eq!(shop.find_offers(OfferFilter::default()).unwrap(), []);
    refused(NotFound, shop.consume_offer(uuid));

    net.grant(uuid, &me, OfferAccess::Read).unwrap();
    let seen = shop.show_offer(&url).unwrap();
    assert_eq!(
        (seen.endpoints["net"].keys["vpc_id"].ty.clone(), seen.grants.len()),
        (Some("string".into()), 0)
    );
    assert!(!serde_json::to_string(&seen).unwrap().contains("vpc-1"));
    for (filter, found) in
        [("acme/", 1), ("network-prod", 1), (".platform", 1), ("other/", 0), (".other", 0)]
    {
        assert_eq!(shop.find_offers(n::<OfferFilter>(filter)).unwrap().len(), found, "{filter}");
    }
    refused(Denied, w.plan_api());

    net.grant(uuid, &me, OfferAccess::Admin).unwrap();
    assert!(!net.grant(uuid, &me, OfferAccess::Consume).unwrap().changed, "a grant never lowers");
    w.apply_api("eu").unwrap();
    w.net_as("shop-ci")
        .relation(w.offering().id)
        .unwrap()
        .set(Suspension::On("an admin needs no role".into()))
        .unwrap();
    for level in [OfferAccess::Admin, OfferAccess::Consume, OfferAccess::Read] {
        net.revoke(uuid, &me, level).unwrap();
        assert_eq!(net.offer_access(uuid, &me).unwrap(), level.below());
    }
    refused(NotFound, net.grant(uuid, &user("nobody"), OfferAccess::Read));
    says(&w.revoke("net-ci").warnings.join(""), "through being an admin of the project");
}

/// Stored levels can be read for the registry, a project and an offer.
pub fn stored_levels_can_be_read(w: &mut World) {
    w.joined();
    let (net, me, other) = (w.net(), user("net-ci"), user("shop-ci"));
    assert_eq!(
        net.access(&me, &net.controller_tag()).unwrap(),
        Some(Access::Registry(RegistryAccess::AddProject))
    );
    assert_eq!(
        net.access(&me, &net.model_tag()).unwrap(),
        Some(Access::Project(ProjectAccess::Admin))
    );
    assert_eq!(net.access(&other, &net.model_tag()).unwrap(), None);
    assert_eq!(
        net.access(&other, &Tag::Offer(w.offer())).unwrap(),
        Some(Access::Offer(OfferAccess::Consume))
    );
    refused(NotValid, net.access(&me, &Tag::Application(n("core"))));
    refused(Denied, net.access(&other, &net.controller_tag()));
    refused(Denied, w.shop().access(&me, &net.model_tag()));
    refused(Denied, w.shop().access(&me, &Tag::Offer(w.offer())));
}

/// A writer applies and publishes, but makes no offer and cannot speak for a consumer.
pub fn a_writer_is_no_admin(w: &mut World) {
    w.joined();
    w.client("net-ci")
        .set_role(w.net().model_uuid(), user("guest"), Some(ProjectAccess::Write))
        .unwrap();
    let (guest, offering) = (w.net_as("guest"), w.offering());
    let spec = &w.network.offers["platform"];
    guest.save_offer(&n("platform"), spec).unwrap();
    refused(Denied, guest.save_offer(&n("second"), spec));
    refused(Denied, guest.remove_relation(offering.id, Removal::NOW));
    refused(
        Denied,
        guest.remote(&offering.endpoints[0].application).unwrap().destroy_with(Removal::NOW),
    );
    refused(Denied, guest.add(offering.endpoints));

    let kind = RemoteKind::Proxy { root: n("api"), version: ConsumeVersion(1) };
    let source = w.shop().status().unwrap().project;
    let proxy =
        NewRemote { name: n("remote-ab"), offer: w.offer(), source, endpoints: [].into(), kind };
    refused(Denied, guest.add_remote(proxy.clone()));
    assert_eq!(
        w.net_as("admin").add_remote(proxy).unwrap().status().unwrap().status,
        AppStatus::Unknown
    );
    w.net().remove_offer(w.offer(), Removal::NOW).unwrap();
}

/// Whatever takes a connection's user below `consume` suspends the connection.
pub fn every_loss_of_access_suspends(w: &mut World) {
    w.joined();
    let (admin, model, me) = (w.admin(), w.net().model_uuid(), user("shop-ci"));
    let check = |lose: &dyn Fn() -> Result<Outcome>| {
        w.offering_half().set(Suspension::Off).unwrap();
        w.revoke("shop-ci");
        assert_eq!(w.offering().suspended, None);
        lose().unwrap();
        assert_eq!(w.offering().status.status, RelationStatus::Suspending);
    };
    admin.set_role(model, &me, Some(ProjectAccess::Admin)).unwrap();
    check(&|| admin.set_role(model, &me, Some(ProjectAccess::Write)));
    admin.save_user(&me, RegistryAccess::Superuser).unwrap();
    check(&|| admin.save_user(&me, RegistryAccess::Login));
    w.grant("everyone");
    check(&|| admin.remove_user(&me));
    refused(NotValid, admin.remove_user(UserName::admin()));
}

/// Every caveat must hold, and only age alone is `Expired`.
pub fn every_caveat_must_hold(w: &mut World) {
    w.joined();
    let (shop, message) = (w.client("shop-ci"), w.message());
    let with = |macaroon: Macaroon| w.send(&SyncMessage { macaroon, ..message.clone() });
    let (good, (_, of_offer)) = (message.macaroon.clone(), shop.consume_offer(w.offer()).unwrap());
    with(good.clone().restricted("user shop-ci")).unwrap().delivery.unwrap();
    for caveat in ["user guest", "colour blue", "relation a:b c:d", "expires soon"] {
        refused(Denied, with(good.clone().restricted(caveat)));
    }
    let edited = serde_json::to_string(&good).unwrap().replace("user shop-ci", "user admin");
    refused(Denied, with(serde_json::from_str(&edited).unwrap()));
    refused(Denied, with(of_offer.clone()));
    refused(Denied, with(of_offer.clone().restricted(&format!("relation {}", w.offering().key))));

    let narrowed = good.clone().restricted("expires 0");
    let Answer::Here(narrowed) = shop.refresh(narrowed, w.shop().model_uuid()).unwrap() else {
        panic!("gone")
    };
    refused(Expired, with(narrowed).unwrap().delivery);

    w.clock.sleep(macaroon::MACAROON_LIFETIME);
    refused(Expired, with(good.clone()).unwrap().delivery);
    refused(Expired, shop.check_offer(&of_offer));
    refused(Denied, with(good.restricted("user guest")));
    w.revoke("shop-ci");
    refused(Denied, shop.check_offer(of_offer));
}

/// Only a macaroon's user or a writer of the consuming project refreshes it or gets values by it.
pub fn a_macaroon_serves_only_its_project(w: &mut World) {
    w.joined();
    let (guest, model, message) = (w.client("guest"), w.shop().model_uuid(), w.message());
    let of_offer = w.shop().remote(&n("platform")).unwrap().macaroon().unwrap().unwrap();
    let Answer::Here(reply) = guest.exchange(&message, true).unwrap() else { panic!("gone") };
    refused(Denied, reply.delivery);
    refused(Denied, guest.refresh(&message.macaroon, model));
    refused(Denied, guest.refresh(&of_offer, model));

    w.client("shop-ci").set_role(model, user("guest"), Some(ProjectAccess::Write)).unwrap();
    w.clock.sleep(DAY);
    assert_eq!(w.shop_as("guest").sync().unwrap().warnings, [""; 0]);
    w.apply_by(&Participant::new(guest.clone(), w.shop.clone()), &w.api, "eu").unwrap();
    assert_eq!(w.offering().connection.unwrap().user, user("shop-ci"));
    w.revoke("shop-ci");
    refused(Suspended, guest.refresh(&message.macaroon, model));
    refused(Denied, guest.refresh(&of_offer, model));
}

/// No refusal is ever taken to mean that the offer is gone.
pub fn no_refusal_terminates_a_saas(w: &mut World) {
    w.joined();
    w.net().revoke(w.offer(), &n("shop-ci"), OfferAccess::Read).unwrap();
    w.shop().sync().unwrap();
    refused(NotFound, w.shop().consume(&n("network-prod.platform"), &n("platform")));
    refused(Unavailable, w.shop_cut_off().sync());
    let elsewhere =
        Service::open(std::sync::Arc::new(store::MemoryStore::default()), w.clock.clone(), None)
            .unwrap();
    assert!(w.shop().reaching(elsewhere.connect(UserName::admin())).sync().is_err());
    assert_eq!(
        w.shop().remote(&n("platform")).unwrap().status().unwrap().status,
        AppStatus::Waiting
    );
    assert_eq!(w.consuming().life, Life::Alive);
}
