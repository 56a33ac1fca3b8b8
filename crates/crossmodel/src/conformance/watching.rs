//! Watchers.

use serde_json::json;

use super::world::*;
use crate::ErrorKind::*;
use crate::*;

/// How many events are waiting. Coalescing allows at most one.
fn events<T>(watcher: &mut Watcher<T>) -> usize {
    (0..3).take_while(|_| matches!(watcher.poll().unwrap(), Polled::Event(_))).count()
}

/// A watcher of a name fires on create, update and removal, and carries on.
pub fn an_offers_name_is_watched_for_good(w: &mut World) {
    let mut watcher = Offers::watch(&w.producer().ensure_project().unwrap(), &n("platform"));
    assert_eq!(events(&mut watcher), 1, "the present, although it is empty");
    w.apply_core();
    assert_eq!(events(&mut watcher), 1);
    w.apply_core();
    assert_eq!(watcher.wait(std::time::Duration::from_secs(1)).unwrap(), Polled::Quiet);
    w.network.offers.get_mut("platform").unwrap().description = "new".into();
    w.apply_core();
    assert_eq!(events(&mut watcher), 1);
    w.net().remove_offer(w.offer(), Removal::Orderly).unwrap();
    assert_eq!(events(&mut watcher), 1);
    w.apply_core();
    w.net().remove_offer(w.offer(), Removal::Orderly).unwrap();
    assert_eq!(events(&mut watcher), 1, "what came and went is not missed");
}

/// An offer's status is the worst of its units', and its watcher checks access each time.
pub fn an_offers_status_is_watched(w: &mut World) {
    w.offered();
    let offer = w.offer();
    refused(NotFound, w.net().watch_status(OfferUuid::random()));
    let (mut own, mut other) =
        (w.net().watch_status(offer).unwrap(), w.net_as("shop-ci").watch_status(offer).unwrap());
    assert_eq!((events(&mut own), events(&mut other)), (1, 1));
    let started = w.producer().start(&w.core, &n("default"), &Feed::default()).unwrap();
    assert_eq!(
        (events(&mut own), w.offer_named("platform").status.status),
        (1, AppStatus::Maintenance)
    );
    w.producer().finish(started, Applied::Failed, Overrides::default()).unwrap();
    assert_eq!((events(&mut own), w.offer_named("platform").status.status), (1, AppStatus::Error));

    w.net().revoke(offer, &n("shop-ci"), OfferAccess::Read).unwrap();
    assert_eq!((events(&mut other), other.poll().unwrap()), (1, Polled::Ended));
    w.net().remove_offer(offer, Removal::Orderly).unwrap();
    assert_eq!((events(&mut own), own.poll().unwrap()), (1, Polled::Ended));
}

/// The watcher of life and suspension ignores settings, and ends with its relation.
pub fn life_and_suspension_are_watched(w: &mut World) {
    w.joined();
    let half = w.offering_half();
    let mut watcher = Suspendable::watch(&*half);
    assert_eq!(watcher.poll().unwrap(), Polled::Event(vec![w.offering().key]));
    w.output("vpc_id", json!("vpc-2"), json!("string"));
    w.apply_core();
    half.set(Suspension::Off).unwrap();
    refused(InUse, w.net().remove_offer(w.offer(), Removal::Orderly));
    assert_eq!(events(&mut watcher), 0);
    half.set(Suspension::On(String::new())).unwrap();
    half.set(Suspension::Off).unwrap();
    assert_eq!(events(&mut watcher), 1);
    half.destroy().unwrap();
    assert_eq!(events(&mut watcher), 1);
    half.destroy_with(Removal::NOW).unwrap();
    assert_eq!((events(&mut watcher), watcher.poll().unwrap()), (1, Polled::Ended));
}

/// Changes of units coalesce, and a lost connection brings a fresh first event.
pub fn units_are_watched(w: &mut World) {
    w.offered();
    let id = w.consumer().relate(&w.api, &n("net")).unwrap();
    w.client("shop-ci")
        .set_role(w.shop().model_uuid(), user("guest"), Some(ProjectAccess::Read))
        .unwrap();
    let (guest, wire) = Wire::over(&w.client("guest"), usize::MAX, |_| ());
    let watched = guest.project(&w.shop.name).unwrap().unwrap().relation(id).unwrap();
    refused(NotFound, Members::watch(&*watched, &n("other")));
    let mut watcher = Members::watch(&*watched, &n("api")).unwrap();
    let mut next = || -> Result<String> {
        Ok(match watcher.poll()? {
            Polled::Event(it) => {
                format!("+{} -{}", error::listed(it.changed.keys()), error::listed(it.departed))
            }
            other => format!("{other:?}"),
        })
    };
    assert_eq!(next().unwrap(), "+ -");

    let half = w.consuming_half();
    w.apply_api("eu").unwrap();
    w.apply_api("us").unwrap();
    half.local(&n("api/us")).unwrap().leave_scope().unwrap();
    assert_eq!(next().unwrap(), "+api/eu -", "us came and went unseen");
    w.apply_api("eu").unwrap();
    assert_eq!(next().unwrap(), "Quiet");
    half.local(&n("api/eu")).unwrap().leave_scope().unwrap();
    w.apply_api("eu").unwrap();
    assert_eq!(next().unwrap(), "+api/eu -");

    wire.carry(0);
    refused(Unavailable, next());
    w.apply_api("us").unwrap();
    wire.carry(usize::MAX);
    assert_eq!(next().unwrap(), "+api/eu, api/us -");

    let role =
        |level| w.client("shop-ci").set_role(w.shop().model_uuid(), user("guest"), level).unwrap();
    role(None::<ProjectAccess>);
    refused(Denied, next());
    role(Some(ProjectAccess::Read));
    half.destroy_with(Removal::NOW).unwrap();
    assert_eq!([next().unwrap(), next().unwrap()], ["+ -api/eu, api/us", "Ended"]);
}

/// The whole status of a project can be watched, and a sync that brings no news is no event.
pub fn a_project_is_watched(w: &mut World) {
    w.joined();
    w.shop().sync().unwrap();
    let mut watchers = [w.net().watch_all(), w.shop().watch_all()];
    assert_eq!(watchers.each_mut().map(events), [1, 1]);
    w.clock.sleep(DAY);
    w.shop().sync().unwrap();
    assert_eq!(watchers.each_mut().map(events), [0, 0]);
    w.output("vpc_id", json!("vpc-2"), json!("string"));
    w.apply_core();
    assert_eq!(watchers.each_mut().map(events), [1, 0]);
    w.shop().sync().unwrap();
    let Polled::Event(Some(status)) = watchers[1].poll().unwrap() else { panic!("no event") };
    assert_eq!(status.roots[0].units["eu"].status, AppStatus::Waiting);
}
