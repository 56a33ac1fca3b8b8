//! Failures of the kind that systems of offers and relations are known for.

use serde_json::json;

use super::world::*;
use crate::ErrorKind::*;
use crate::*;

/// A consumer that has left blocks its offer only until the producer has applied.
pub fn f01_a_departed_consumer_does_not_block_its_offer(w: &mut World) {
    w.joined();
    w.destroy_api();
    w.shop().remove_saas(&n("platform"), Removal::Orderly).unwrap();
    assert!(
        w.shop().status().unwrap().saas.is_empty(),
        "the consumer never waits for the producer"
    );

    says(
        &refused(InUse, w.net().remove_offer(w.offer(), Removal::Orderly)),
        "waiting for core/default",
    );
    assert_eq!(w.clients(), json!({}));
    w.apply_core();
    assert_eq!(w.net().connections(w.offer()).unwrap(), []);
    w.net().remove_offer(w.offer(), Removal::Orderly).unwrap();
    assert_eq!(w.net().status().unwrap().offers, []);
}

/// A saas can be removed although the far side is dead.
pub fn f02_a_saas_is_removable_without_the_far_side(w: &mut World) {
    w.joined();
    let shop = w.shop_cut_off();
    refused(Unavailable, shop.remove_saas(&n("platform"), Removal::Orderly));
    let saas = shop.remote(&n("platform")).unwrap();
    assert_eq!(saas.life(), Life::Dying);
    assert_ne!(saas.status().unwrap().status, AppStatus::Terminated);

    let warnings = shop.remove_saas(&n("platform"), Removal::NOW).unwrap().warnings.join("\n");
    says(&warnings, "evicted api/eu, api/us");
    says(&warnings, "could not be told");
    refused(NotFound, shop.remote(&n("platform")));
    w.shop().consume(&n("network-prod.platform"), &n("platform")).unwrap();
}

/// Force finishes a half-removed relation once its time is up, across a restart.
pub fn f03_force_finishes_a_half_removed_relation(w: &mut World) {
    w.joined();
    let (offer, proxy) = (w.offer(), w.offering().endpoints[0].application.clone());
    w.shop().remove_relation(w.consuming().id, Removal::Orderly).unwrap();
    w.consuming_half().local(&n("api/eu")).unwrap().leave_scope().unwrap();
    w.shop().sync().unwrap();
    w.offering_half().local(&n("core/default")).unwrap().leave_scope().unwrap();
    assert_eq!((w.offering().life, units(&w.offering())), (Life::Dying, vec!["proxy/us".into()]));

    w.net().remove_offer(offer, Removal::Forced { max_wait: HOUR }).unwrap();
    w.net().remove_offer(offer, Removal::Forced { max_wait: DAY }).unwrap();
    refused(NotAlive, w.consumer().relate(&w.api, &n("net")));
    w.restart();
    w.clock.sleep(HOUR / 2);
    w.net().sync().unwrap();
    assert_eq!(w.net().by_uuid(offer).unwrap().life, Life::Dying);

    w.clock.sleep(HOUR / 2);
    says(&w.net().sync().unwrap().warnings.join(""), "evicted acme/shop-prod api/us");
    let status = w.net().status().unwrap();
    assert!(status.offers.is_empty() && status.relations.is_empty());
    refused(NotFound, w.net().remote(&proxy));
    refused(NotFound, w.net().offer_access(offer, &n("shop-ci")));
}

/// The proxy of a saas that was forced away does not poison the next one.
pub fn f04_an_old_proxy_does_not_poison_a_second_consume(w: &mut World) {
    w.joined();
    let (old, proxy) = (w.offering(), w.offering().endpoints[0].application.clone());
    let removal =
        SyncMessage { life: Life::Dying, receipts: [].into(), sequence: 1000, ..w.message() };
    w.shop_cut_off().remove_saas(&n("platform"), Removal::NOW).unwrap();

    // Crash after each call in turn. There is always exactly one proxy, the old or the new.
    for calls in 1.. {
        let far = Wire::over(&w.client("shop-ci"), calls, |_| ()).0;
        let related = w.consumer().reaching(far).relate(&w.api, &n("net"));
        assert_eq!(w.net().status().unwrap().relations.len(), 1);
        let version = w.net().remote(&proxy).unwrap().consume_version().0;
        assert_eq!(version, if w.offering().id == old.id { 1 } else { 2 });
        match related {
            Ok(_) => break,
            failed => drop(refused(Unavailable, failed)),
        }
    }
    let new = w.offering();
    assert!(new.id > old.id && new.units.is_empty());
    refused(Stale, w.send(&removal));
    assert_eq!(w.offering(), new);
}

fn check_suspended_by_revoke(w: &World) {
    says(&refused(Suspended, w.plan_api()), "shop-ci lost `consume` access");
    refused(Suspended, w.send(&w.message()).unwrap().delivery);
    assert_eq!(
        w.clients()[ENTRY],
        json!({ "ingress": [], "requests": { "database": "shop" }, "suspended": true })
    );
    assert_eq!(w.offer_named("platform").status.status, AppStatus::Waiting);
}

/// Revoking stops delivery at once, although the macaroon has not expired.
pub fn f05_revoking_suspends_the_relation(w: &mut World) {
    w.joined();
    says(&w.revoke("shop-ci").warnings.join(""), "is now suspended");
    check_suspended_by_revoke(w);
}

/// The same holds for access through `everyone`.
pub fn f05_revoking_from_everyone_suspends_the_relation(w: &mut World) {
    w.joined();
    w.grant("everyone");
    says(
        &w.revoke("shop-ci").warnings.join(""),
        "still has `consume` access through the grant to everyone",
    );
    w.plan_api().unwrap();
    w.revoke("everyone");
    check_suspended_by_revoke(w);
}

/// After a revoke, a grant and then a resume by the producer bring the values back.
pub fn f06_there_is_a_way_back_after_granting_again(w: &mut World) {
    w.joined();
    w.revoke("shop-ci");
    refused(Denied, w.offering_half().set(Suspension::Off));
    w.grant("shop-ci");
    refused(Suspended, w.plan_api());
    says(
        &refused(Denied, w.consuming_half().set(Suspension::Off)),
        "admin of the offer, in the project acme/network-prod",
    );

    w.offering_half().set(Suspension::Off).unwrap();
    assert_eq!(
        (w.offering().status.status, w.offering().suspended),
        (RelationStatus::Joining, None)
    );
    assert_eq!(w.plan_api().unwrap().values["vpc_id"].value, "vpc-1");
    assert_eq!(
        [w.offering().status.status, w.consuming().status.status],
        [RelationStatus::Joined; 2]
    );
}

/// A relation that replaces a suspended one starts unsuspended.
pub fn f06_a_new_relation_inherits_no_suspension(w: &mut World) {
    w.joined();
    let old = w.offering().id;
    w.revoke("shop-ci");
    w.grant("shop-ci");
    w.shop_cut_off().remove_relation(w.consuming().id, Removal::NOW).unwrap();
    w.consumer().relate(&w.api, &n("net")).unwrap();
    let new = w.offering();
    assert!(new.id > old && new.suspended.is_none() && new.units.is_empty());
    w.apply_api("eu").unwrap();
}

/// One sync ends `suspending`, and removal needs no resume.
pub fn f07_a_relation_does_not_stick_in_suspending(w: &mut World) {
    w.joined();
    w.offering_half().set(Suspension::On("audit".into())).unwrap();
    assert_eq!(w.offering().status.status, RelationStatus::Suspending);
    w.shop().sync().unwrap();
    for half in [w.offering_half(), w.consuming_half()] {
        let status = half.status().unwrap();
        assert_eq!((status.status, status.message.as_str()), (RelationStatus::Suspended, "audit"));
        assert_eq!((half.is_suspended(), half.reason()), (true, Some("audit")));
    }
    assert_eq!(
        w.shop().application(&n("api")).unwrap().status().unwrap().status,
        AppStatus::Blocked
    );

    w.shop().remove_relation(w.consuming().id, Removal::Orderly).unwrap();
    let feed = w.consumer().feed(&w.api, &n("eu"), Purpose::Destroy).unwrap();
    assert_eq!(feed.values.keys().map(Key::as_str).collect::<Vec<_>>(), ["subnets", "vpc_id"]);
    says(&feed.warnings.join(""), "var.db_password");
    w.destroy_api();
    w.apply_core();
    assert!(
        w.shop().status().unwrap().relations.is_empty()
            && w.net().status().unwrap().relations.is_empty()
    );
}

/// Delivery goes on after the macaroon has expired and both sides have restarted.
pub fn f08_delivery_survives_expiry_and_restarts(w: &mut World) {
    w.joined();
    let before = w.message().macaroon;
    w.clock.sleep(DAY * 30);
    w.restart();
    w.output("vpc_id", json!("vpc-2"), json!("string"));
    w.apply_core();

    let (tell, heard) = std::sync::mpsc::channel();
    let far =
        Wire::over(&w.client("shop-ci"), usize::MAX, move |route| tell.send(route.name).unwrap()).0;
    let consumer = w.consumer().reaching(far);
    let feed = consumer.feed(&w.api, &n("eu"), Purpose::Plan).unwrap();
    assert_eq!((&feed.values["vpc_id"].value, feed.warnings.len()), (&json!("vpc-2"), 0));
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["exchange", "refresh", "exchange"]);
    let after = w.message().macaroon;
    assert_eq!(after.caveats()[..4], before.caveats()[..4]);
    assert_ne!(after, before);

    let started = consumer.start(&w.api, &n("eu"), &feed).unwrap();
    w.clock.sleep(HOUR);
    assert_eq!(consumer.finish(started, succeeded(), Overrides::default()).unwrap().1, [""; 0]);
    let behind: Vec<_> = w.offering().units.values().map(|member| member.behind).collect();
    assert_eq!(behind, [false, false, true], "core, eu and us");
}

/// A revoked consumer with an expired macaroon can still say goodbye.
pub fn f09_a_goodbye_is_never_refused(w: &mut World) {
    w.joined();
    w.revoke("shop-ci");
    w.clock.sleep(DAY);
    w.destroy_api();
    w.shop().remove_relation(w.consuming().id, Removal::Orderly).unwrap();
    assert_eq!(
        (w.offering().life, units(&w.offering())),
        (Life::Dying, vec!["core/default".into()])
    );
    assert_eq!(w.shop().status().unwrap().relations, []);
}

/// If the goodbye is lost, the producer sees the connection and can force it.
pub fn f09_a_lost_goodbye_leaves_a_visible_relation(w: &mut World) {
    w.joined();
    w.shop_cut_off().remove_relation(w.consuming().id, Removal::NOW).unwrap();
    let connection = w.net().connections(w.offer()).unwrap().remove(0);
    assert_eq!(connection.consumer, ENTRY);
    assert!(w.net().remove_relation(connection.relation, Removal::NOW).unwrap().changed);
    w.net().remove_offer(w.offer(), Removal::Orderly).unwrap();
}

/// Removing an offer leaves another offer of the same root alone.
pub fn f10_removing_an_offer_spares_its_sibling(w: &mut World) {
    w.network.offers.insert(n("second"), w.network.offers["platform"].clone());
    w.joined();
    let (before, clients) = (w.offering(), w.clients());
    w.net().remove_offer(w.offer_named("second").uuid, Removal::Orderly).unwrap();
    assert_eq!(w.offering(), before);

    w.apply_core();
    let second = w.offer_named("second").uuid;
    w.net().grant(second, &n("shop-ci"), OfferAccess::Consume).unwrap();
    let worker = RootCode { name: n("worker"), ..w.api.clone() };
    let mut declared = w.shop.roots["api"].clone();
    declared.requires.get_mut("net").unwrap().from = Some(n("second"));
    w.shop.roots.insert(n("worker"), declared);
    w.shop.saas.insert(n("second"), n("network-prod.second"));
    w.apply_by(&w.consumer(), &worker, "eu").unwrap();
    assert_eq!(w.clients().as_object().unwrap().len(), 2);

    w.net().remove_offer(second, Removal::NOW).unwrap();
    assert_eq!((w.net().status().unwrap().relations, w.clients()), (vec![before], clients));
    assert_eq!(w.plan_api().unwrap().values["db_password"].value, "first-password");
}

/// A consumer never switches silently to a new offer with the old name.
pub fn f11_a_recreated_offer_is_another_offer(w: &mut World) {
    w.joined();
    let old = w.offer();
    w.net().remove_offer(old, Removal::NOW).unwrap();
    w.apply_core();
    assert_ne!(w.offer(), old);
    w.clock.sleep(DAY);

    says(&refused(NotAlive, w.plan_api()), "remove-saas platform");
    says(&refused(NotAlive, w.consumer().relate(&w.api, &n("net"))), "remove-saas platform");
    let saas = w.shop().remote(&n("platform")).unwrap();
    assert_eq!((saas.status().unwrap().status, saas.offer_uuid()), (AppStatus::Terminated, old));
    assert_eq!(units(&w.consuming()), ["api/eu", "api/us"]);
    assert!(
        w.consumer()
            .feed(&w.api, &n("eu"), Purpose::Destroy)
            .unwrap()
            .values
            .contains_key("vpc_id")
    );

    says(
        &w.shop_cut_off().remove_saas(&n("platform"), Removal::Orderly).unwrap().warnings.join(""),
        "evicted",
    );
    refused(NotFound, w.plan_api());
    w.grant("shop-ci");
    w.apply_api("eu").unwrap();
    assert_eq!(w.consuming().offer, w.offer());
}

/// A rotation reaches the other project, and the old revision lasts as long as it is in use.
pub fn f12_a_rotation_reaches_the_other_project(w: &mut World) {
    w.joined();
    let (uri, generations) = (w.password_uri(), w.consuming().generations);
    let mut watcher = Members::watch(&*w.consuming_half(), &n("platform")).unwrap();
    watcher.poll().unwrap();
    w.output("db_password", json!("second-password"), json!("string"));
    w.apply_core();
    w.shop().sync().unwrap();
    let Polled::Event(change) = watcher.poll().unwrap() else { panic!("no event") };
    assert_eq!((change.generation, change.revisions[&uri]), (generations[1], Revision(2)));

    assert_eq!(w.apply_api("eu").unwrap().values["db_password"].value, "second-password");
    for (project, relation) in [(w.net(), w.offering()), (w.shop(), w.consuming())] {
        let consumers: Vec<_> =
            project.consumers(&uri).unwrap().iter().map(|it| (it.current.0, it.latest.0)).collect();
        assert_eq!(consumers, [(2, 2), (1, 2)]);
        let pending = relation.units.iter().filter(|(_, member)| member.rotation_pending);
        assert_eq!(pending.map(|(unit, _)| unit.instance.as_str()).collect::<Vec<_>>(), ["us"]);
    }
    assert_eq!(w.net().reveal(&uri, Revision(1)).unwrap().value, "first-password");
    w.apply_api("us").unwrap();
    refused(NotFound, w.net().reveal(&uri, Revision(1)));
}

/// A project with connections, ingress and secrets can be removed by force, wholly.
pub fn f13_a_connected_project_can_be_removed(w: &mut World) {
    w.joined();
    let (model, registry) = (w.net().model_uuid(), w.client("net-ci"));
    says(&refused(InUse, registry.remove_project(model, false)), ENTRY);
    refused(InUse, registry.remove_root(model, &w.core.name, false));
    says(&registry.remove_project(model, true).unwrap().warnings.join(""), "evicted");
    assert_eq!(w.shop().all_models().unwrap(), [w.shop().model_uuid()]);
    assert_ne!(registry.add_project(&w.network.name).unwrap().uuid, model);

    w.shop().sync().unwrap();
    assert_eq!(
        w.shop().remote(&n("platform")).unwrap().status().unwrap().status,
        AppStatus::Terminated
    );
    w.client("shop-ci").remove_project(w.shop().model_uuid(), true).unwrap();
}

/// An answer that arrives after the saas was removed recreates nothing.
pub fn f14_a_late_update_recreates_nothing(w: &mut World) {
    w.offered();
    for (paused_after, removal) in
        [("check_offer", Removal::NOW), ("exchange", Removal::NOW), ("exchange", Removal::Orderly)]
    {
        w.apply_api("eu").unwrap();
        let other = w.shop();
        let meanwhile = move |route: Route| {
            if route.name == paused_after {
                other.remove_saas(&n("platform"), removal).unwrap();
            }
        };
        w.shop()
            .reaching(Wire::over(&w.client("shop-ci"), usize::MAX, meanwhile).0)
            .sync()
            .unwrap();
        let status = w.shop().status().unwrap();
        let lives: Vec<_> = status
            .saas
            .iter()
            .map(|it| it.life)
            .chain(status.relations.iter().map(|it| it.life))
            .collect();
        assert_eq!(lives, if removal == Removal::NOW { vec![] } else { vec![Life::Dying; 2] });
    }
    assert_eq!(w.consuming().status.status, RelationStatus::Broken);
}
