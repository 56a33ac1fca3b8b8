//! Registration and syncs: repeats, replays, losses and crashes.

use serde_json::json;

use super::world::*;
use crate::ErrorKind::*;
use crate::*;

fn registration(w: &World) -> Registration {
    match w.client("shop-ci").prepare_sync(w.shop().model_uuid(), w.consuming().id, true).unwrap() {
        Outgoing::Register(registration) => registration,
        other => panic!("expected a registration, got {other:?}"),
    }
}

/// Registering again changes nothing, recovers a lost macaroon, and never revives a replaced token.
pub fn registering_again_changes_nothing(w: &mut World) {
    w.joined();
    let (shop, first, before) = (w.client("shop-ci"), registration(w), w.offering());
    let Answer::Here(again) = shop.register(&first).unwrap() else { panic!("gone") };
    assert_eq!(
        (again.offer_token, w.offering()),
        (w.net().token(&Tag::Offer(w.offer())).unwrap(), before.clone())
    );
    refused(Denied, w.client("guest").register(&first));

    let spoilt = Incoming::Refreshed(again.macaroon.restricted("spoilt"));
    shop.accept_sync(w.shop().model_uuid(), w.consuming().id, spoilt).unwrap();
    w.clock.sleep(DAY);
    w.plan_api().unwrap();
    assert_eq!(w.offering(), before);

    w.shop_cut_off().remove_relation(w.consuming().id, Removal::NOW).unwrap();
    w.apply_api("eu").unwrap();
    refused(Stale, shop.register(Registration { macaroon: registration(w).macaroon, ..first }));
    assert_eq!(units(&w.offering()), ["proxy/eu"]);
}

/// A duplicate or an older message changes nothing, in either direction.
pub fn old_messages_change_nothing(w: &mut World) {
    w.joined();
    let (older, newer) = (w.message(), w.message());
    let old_reply = w.send(&newer).unwrap();
    let before = w.offering();
    for replay in [older, newer] {
        w.send(&SyncMessage { life: Life::Dying, receipts: [].into(), ..replay }).unwrap();
        assert_eq!(w.offering(), before);
    }
    w.output("vpc_id", json!("vpc-2"), json!("string"));
    w.apply_core();
    w.shop().sync().unwrap();
    w.client("shop-ci")
        .accept_sync(w.shop().model_uuid(), w.consuming().id, Incoming::Reply(old_reply.into()))
        .unwrap();
    assert_eq!(w.consuming().generations[1], Generation(2));
}

/// Absent settings are unchanged, and empty ones are cleared.
pub fn absent_is_not_empty(w: &mut World) {
    w.joined();
    let keys = |settings| {
        w.send(&SyncMessage { settings, ..w.message() }).unwrap().delivery.unwrap().settings.len()
    };
    assert_eq!([keys(None), keys(Some(Settings::new())), keys(None)], [3, 0, 0]);
}

/// A consumer that finds the offering half dying or gone destroys its own.
pub fn a_consumer_follows_the_producers_removal(w: &mut World) {
    w.joined();
    w.net().remove_relation(w.offering().id, Removal::Orderly).unwrap();
    says(&refused(NotAlive, w.plan_api()), "terrace offers relate api:net platform:net");
    assert_eq!(
        (w.consuming().life, units(&w.consuming()).join(" ")),
        (Life::Dying, "api/eu api/us".into())
    );
    refused(NotAlive, w.consumer().start(&w.api, &n("eu"), &Feed::default()));
    assert_eq!(w.consumer().relate(&w.api, &n("net")).unwrap(), RelationId(2));
    w.apply_api("eu").unwrap();

    let message = w.message();
    w.net().remove_relation(w.offering().id, Removal::NOW).unwrap();
    refused(NotFound, w.send(&message));
    assert_eq!(w.send(&SyncMessage { life: Life::Dying, ..message }).unwrap().life, Life::Dead);
    refused(NotAlive, w.plan_api());
    w.destroy_api();
    assert_eq!(w.shop().status().unwrap().relations, []);
}

/// A removal that could not be acknowledged is finished by the next sync.
pub fn an_unacknowledged_removal_is_retried(w: &mut World) {
    w.offered();
    let id = w.consumer().relate(&w.api, &n("net")).unwrap();
    refused(Unavailable, w.shop_cut_off().remove_relation(id, Removal::Orderly));
    assert_eq!((w.consuming().life, w.offering().life), (Life::Dying, Life::Alive));
    w.shop().sync().unwrap();
    assert_eq!(
        (w.shop().status().unwrap().relations, w.net().status().unwrap().relations),
        (vec![], vec![])
    );
}

/// A consumer's deadline evicts its units on both sides, and can only come forward.
pub fn a_consumers_deadline_holds_on_both_sides(w: &mut World) {
    w.joined();
    refused(NotValid, Removal::from_flags(false, Some(HOUR)));
    for max_wait in [DAY, HOUR, DAY] {
        w.shop().remove_saas(&n("platform"), Removal::Forced { max_wait }).unwrap();
    }
    assert_eq!(w.consuming().units.len(), 2);
    w.clock.sleep(HOUR);
    // The eviction stands although the write that brought it about fails.
    refused(NotFound, w.shop().export(&Tag::Offer(OfferUuid::random())));
    assert_eq!(w.shop().status().unwrap().saas, []);
    w.net().sync().unwrap();
    assert_eq!(units(&w.offering()), ["core/default"]);
}

/// Wherever an apply or a removal crashes, the next one converges.
pub fn a_crash_at_any_call_converges(w: &mut World) {
    w.offered();
    for calls in 1.. {
        let dying = Wire::over(&w.client("shop-ci"), calls, |_| ()).0;
        let survived = w.apply_by(&Participant::new(dying, w.shop.clone()), &w.api, "eu").is_ok();
        w.apply_api("eu").unwrap();
        assert_eq!(
            (w.net().status().unwrap().relations.len(), units(&w.offering())),
            (1, vec!["proxy/eu".into()])
        );
        assert_eq!(w.offering().status.status, RelationStatus::Joined);

        w.consuming_half().local(&n("api/eu")).unwrap().leave_scope().unwrap();
        let dying = Wire::over(&w.client("shop-ci"), calls % 12, |_| ()).0;
        let _ = dying
            .project(&w.shop.name)
            .and_then(|shop| shop.unwrap().remove_saas(&n("platform"), Removal::Orderly));
        found(w.shop().remove_saas(&n("platform"), Removal::Orderly)).unwrap();
        assert_eq!(
            (w.shop().status().unwrap().saas, w.net().status().unwrap().relations),
            (vec![], vec![])
        );
        if survived {
            return assert!(calls > 10, "an apply makes more calls than {calls}");
        }
    }
}

/// Forcing a consumer's root or project away ends its connection too, if the caller is an admin.
pub fn a_removed_consumer_says_goodbye(w: &mut World) {
    let removals: [fn(&Project, bool) -> Result<Outcome>; 2] =
        [|shop, force| shop.remove_root(&n("api"), force), Project::remove_project];
    w.offered();
    for remove in removals {
        w.apply_api("eu").unwrap();
        let (shop, writer) = (w.shop(), Some(ProjectAccess::Write));
        shop.registry().set_role(shop.model_uuid(), user("guest"), writer).unwrap();
        refused(Denied, remove(&w.shop_as("guest"), true));
        refused(InUse, remove(&shop, false));
        assert_eq!(w.offering().life, Life::Alive);

        assert_eq!(remove(&shop, true).unwrap().warnings.len(), 1, "only the eviction");
        assert_eq!(w.net().connections(w.offer()).unwrap(), []);
    }
}
