//! Publishing, feeding, impact, ingress and secrets.

use serde_json::json;

use super::world::*;
use crate::ErrorKind::*;
use crate::*;

type Edit<T> = fn(&mut T);

/// Values reach the variables, and the connection reaches the producer.
pub fn values_flow_one_way_and_requests_the_other(w: &mut World) {
    assert_eq!(w.clients(), json!({}));
    w.joined();
    let values = w.plan_api().unwrap().values;
    assert_eq!(
        json!([values["vpc_id"].value, values["subnets"].value]),
        json!(["vpc-1", ["a", "b"]])
    );
    assert_eq!(
        (&values["db_password"].value, values["db_password"].sensitive),
        (&json!("first-password"), true)
    );
    assert!(
        !w.consumer()
            .feed(&w.api, &n("eu"), Purpose::Plain)
            .unwrap()
            .values
            .contains_key("db_password")
    );
    assert_eq!(
        w.clients(),
        json!({ ENTRY: { "ingress": ["10.21.0.0/16"], "requests": { "database": "shop" }, "suspended": false } })
    );
    assert_eq!(units(&w.offering()), ["core/default", "proxy/eu", "proxy/us"]);
    assert_eq!(units(&w.consuming()), ["api/eu", "api/us", "platform/default"]);

    let (settings, generation) = w.consuming_half().get(&n("platform")).unwrap();
    assert_eq!(
        settings.keys().collect::<Vec<_>>(),
        ["db_password", "subnet_ids", "vpc_id"],
        "only the bound keys"
    );
    assert_eq!(
        (settings["db_password"].secret(), generation),
        (Some(&w.password_uri()), Generation(1))
    );
    w.output("zone", json!("south"), json!("string"));
    w.apply_core();
    assert_eq!(w.offering().generations[1], generation);
}

/// A plan creates nothing, and a read without a relation is logged.
pub fn a_plan_creates_nothing(w: &mut World) {
    w.offered();
    assert_eq!(w.plan_api().unwrap().values["db_password"].value, "first-password");
    assert!(w.admin().find_project(&w.shop.name).unwrap().is_none());
    assert_eq!(w.net().status().unwrap().relations, []);
    let read = w.net().reads(w.offer()).unwrap().remove(0);
    assert_eq!(
        (read.user.as_str(), read.url, read.keys.len()),
        ("shop-ci", n("acme/network-prod.platform:net"), 3)
    );

    w.apply_api("eu").unwrap();
    let before = w.offering();
    w.requirement().inputs.insert(n("zone"), n("zone"));
    w.requirement().requests.clear();
    assert_eq!(w.plan_api().unwrap().values["zone"].value, "north");
    assert_eq!(w.offering(), before);
    w.apply_api("eu").unwrap();
    assert_eq!(w.offering().binding, w.requirement().binding());
}

/// A binding must fit the offer and the code.
pub fn a_binding_must_fit(w: &mut World) {
    w.offered();
    let good = w.requirement().clone();
    let cases: [(Edit<Requirement>, &str); 5] = [
        (|r| r.interface = n("dns"), "matches no endpoint"),
        (|r| r.from = Some(n("platform:other")), "matches no endpoint"),
        (|r| drop(r.inputs.insert(n("zone"), n("root_password"))), "root_password is not offered"),
        (|r| drop(r.inputs.insert(n("absent"), n("zone"))), "declares no variable absent"),
        (|r| drop(r.inputs.insert(n("zone"), n("db_password"))), "set `sensitive = true`"),
    ];
    for (edit, message) in cases {
        *w.requirement() = good.clone();
        edit(w.requirement());
        says(&refused(NotValid, w.plan_api()), message);
        says(&refused(NotValid, w.consumer().relate(&w.api, &n("net"))), message);
    }
    assert_eq!(w.shop().status().unwrap().relations, []);

    *w.requirement() = Requirement { from: Some(n("platform")), ..good };
    w.plan_api().unwrap();
    let core = w.network.roots.get_mut("core").unwrap();
    core.provides.insert(n("twin"), Provider { connections: None, ..core.provides["net"].clone() });
    w.network.offers.get_mut("platform").unwrap().endpoints.insert(n("twin"));
    w.apply_core();
    says(&refused(NotValid, w.plan_api()), "several endpoints");
}

/// What was planned is what is applied, or the apply is stale.
pub fn a_plan_is_pinned(w: &mut World) {
    w.joined();
    let changes: [fn(&mut World); 3] = [
        |w| w.output("vpc_id", json!("vpc-2"), json!("string")),
        |w| w.output("db_password", json!("second-password"), json!("string")),
        |w| drop(w.shop().remove_relation(w.consuming().id, Removal::NOW).unwrap()),
    ];
    for change in changes {
        let feed = w.plan_api().unwrap();
        change(w);
        w.apply_core();
        refused(Stale, w.consumer().start(&w.api, &n("eu"), &feed));
    }
    let feed = w.producer().feed(&w.core, &n("default"), Purpose::Plan).unwrap();
    w.revoke("shop-ci");
    refused(Stale, w.producer().start(&w.core, &n("default"), &feed));
}

/// A failed apply leaves a pending receipt, publishes nothing, and warns the consumers.
pub fn a_failed_apply_stays_in_scope(w: &mut World) {
    w.offered();
    let unit_status = |w: &World| w.shop().status().unwrap().roots[0].units["eu"].status;
    for (applied, in_scope, status) in
        [(Applied::NotStarted, 0, AppStatus::Unknown), (Applied::Failed, 1, AppStatus::Error)]
    {
        let started = w.consumer().start(&w.api, &n("eu"), &w.plan_api().unwrap()).unwrap();
        assert_eq!(
            (units(&w.offering()), unit_status(w)),
            (vec!["proxy/eu".into()], AppStatus::Maintenance)
        );
        w.consumer().finish(started, applied, Overrides::default()).unwrap();
        assert_eq!((w.offering().units.len(), unit_status(w)), (in_scope, status));
    }
    assert_eq!(w.offering().status.status, RelationStatus::Joining);
    assert!(w.offering().units.values().all(|member| !member.receipt.applied));

    let started = w.producer().start(&w.core, &n("default"), &Feed::default()).unwrap();
    w.producer().finish(started, Applied::Failed, Overrides::default()).unwrap();
    let feed = w.plan_api().unwrap();
    says(&feed.warnings.join(""), "failed; these are the values that it last published");
    assert_eq!(feed.values["vpc_id"].value, "vpc-1");
}

/// An apply without the binding leaves scope, and the last one ends the relation.
pub fn an_apply_without_the_binding_leaves_scope(w: &mut World) {
    w.joined();
    w.shop.roots.clear();
    assert_eq!(w.apply_api("eu").unwrap().values, [].into());
    assert_eq!(
        (w.offering().life, units(&w.offering()).join(" ")),
        (Life::Alive, "core/default proxy/us".into())
    );
    assert_eq!(w.net().consumers(&w.password_uri()).unwrap().len(), 1);
    w.apply_api("us").unwrap();
    assert_eq!((w.offering().life, w.shop().status().unwrap().relations), (Life::Dying, vec![]));
}

/// A producer's plan names whom each change affects or breaks.
pub fn a_plan_names_the_affected(w: &mut World) {
    w.joined();
    w.offering_half().set(Suspension::On("still listed".into())).unwrap();
    let report = |key: &str, planned: Option<Planned>| {
        let mut outputs: std::collections::BTreeMap<_, _> =
            w.outputs.iter().map(|(k, v)| (k.clone(), Planned::of(v, false))).collect();
        outputs.remove(key);
        outputs.extend(planned.map(|planned| (n(key), planned)));
        let impacts = w.producer().impact(&w.core, &n("default"), &outputs).unwrap();
        impacts.iter().map(|it| format!("{}: {}", it.change, it.effect())).collect::<String>()
    };
    let plan = |ty, sensitive, value| Some(Planned { ty, sensitive, value });
    let (text, who) = (Some(json!("string")), "acme/shop-prod api/eu, api/us");
    assert_eq!(
        report("vpc_id", plan(text.clone(), false, PlannedValue::Known(json!("vpc-1")))),
        ""
    );
    assert_eq!(
        report("vpc_id", plan(text.clone(), false, PlannedValue::Known(json!("x")))),
        format!("new value: affects {who}")
    );
    assert_eq!(
        report("vpc_id", plan(None, false, PlannedValue::Unknown)),
        format!("known after apply: may affect {who}")
    );
    assert_eq!(
        report("db_password", plan(text.clone(), true, PlannedValue::NewSecret)),
        format!("new secret revision: affects {who}")
    );
    assert_eq!(report("subnet_ids", None), format!("removed: BREAKS {who} (var.subnets)"));
    says(
        &report("vpc_id", plan(Some(json!("number")), false, PlannedValue::Known(json!(1)))),
        "type changed: BREAKS",
    );
    says(&report("vpc_id", plan(text, true, PlannedValue::NewSecret)), "now sensitive: BREAKS");
    assert_eq!(report("zone", None), "removed: not bound by anyone");
    assert_eq!(report("root_password", None), "");
}

/// A break is withheld, wholly, until it is allowed.
pub fn a_break_is_withheld_until_it_is_allowed(w: &mut World) {
    w.joined();
    let before = w.plan_api().unwrap().values;
    w.output("subnet_ids", json!(null), json!("dynamic"));
    w.output("db_password", json!("second-password"), json!("string"));
    says(&refused(InUse, w.apply_core_with(Overrides::default())), "--allow-breaking");
    assert_eq!(
        (w.plan_api().unwrap().values, w.offer_named("platform").status.status),
        (before, AppStatus::Error)
    );
    refused(NotFound, w.net().reveal(&w.password_uri(), Revision(2)));

    w.producer()
        .publish(
            &w.core,
            &n("default"),
            w.outputs.clone(),
            Some(("lineage".into(), w.serial)),
            BREAKING,
        )
        .unwrap();
    assert_eq!(w.offer_named("platform").status.status, AppStatus::Active);
    assert_eq!(w.net().application(&n("core")).unwrap().module().unwrap().1, Forced(true));
    says(&refused(NotFound, w.plan_api()), "no value for subnet_ids, which feeds var.subnets");
}

/// An older state never replaces a newer one, and another lineage needs force.
pub fn an_older_state_is_stale(w: &mut World) {
    w.joined();
    let publish = |lineage: &str, serial, overrides| {
        w.producer().publish(
            &w.core,
            &n("default"),
            w.outputs.clone(),
            Some((lineage.into(), serial)),
            overrides,
        )
    };
    let force = Overrides { lineage: true, breaking: false };
    assert!(!publish("lineage", w.serial, Overrides::default()).unwrap().1.changed);
    refused(Stale, publish("lineage", w.serial - 1, force));
    says(&refused(Stale, publish("other", 99, Overrides::default())), "--force");
    publish("other", 1, force).unwrap();
}

/// One instance publishes, and it enters scope only if it has a `connections` variable.
pub fn one_instance_publishes(w: &mut World) {
    w.core.instances.insert(n("spare"));
    says(&refused(NotValid, w.apply_core_with(Overrides::default())), "set `instance`");
    let provider = w.network.roots.get_mut("core").unwrap().provides.get_mut("net").unwrap();
    (provider.instance, provider.connections) = (Some(n("default")), None);
    w.joined();
    assert_eq!(units(&w.offering()), ["proxy/eu", "proxy/us"]);
    w.output("vpc_id", json!("vpc-spare"), json!("string"));
    let publication = Publication {
        root: n("core"),
        instance: n("spare"),
        outputs: w.outputs.clone(),
        state: None,
        path: RepoPath::default(),
        source: None,
        overrides: BREAKING,
    };
    assert_eq!(w.net().publish(publication).unwrap().0, []);
    assert_eq!(w.plan_api().unwrap().values["vpc_id"].value, "vpc-1");
}

/// The limit on size holds for each endpoint by itself.
pub fn each_endpoint_has_its_own_limit(w: &mut World) {
    let twin = json!({ "interface": "dns", "outputs": ["records"] });
    let provides = &mut w.network.roots.get_mut("core").unwrap().provides;
    provides.insert(n("twin"), serde_json::from_value(twin).unwrap());
    w.network.offers.get_mut("platform").unwrap().endpoints.insert(n("twin"));
    let half = json!("x".repeat(MAX_SETTINGS_BYTES / 2));
    for name in ["zone", "records"] {
        w.output(name, half.clone(), json!("string"));
    }
    w.apply_core();
    w.output("vpc_id", half, json!("string"));
    says(&refused(NotValid, w.apply_core_with(Overrides::default())), "exceed 1 MiB");
}

/// Egress comes from `via`, then the space, then the project.
pub fn egress_is_the_first_that_is_set(w: &mut World) {
    w.offered();
    w.shop.config.egress_subnets = cidrs(&["10.23.0.0/24"]);
    w.requirement().via = cidrs(&["10.22.1.0/24", "10.22.0.0/24"]);
    let steps: [(&[&str], Edit<World>); 4] = [
        (&["10.22.0.0/24", "10.22.1.0/24"], |w| w.requirement().via.clear()),
        (&["10.21.0.0/16"], |w| w.requirement().space = None),
        (&["10.23.0.0/24"], |w| w.shop.config.egress_subnets.clear()),
        (&[], |_| ()),
    ];
    for (expected, unset) in steps {
        w.apply_api("eu").unwrap();
        assert_eq!(w.net().networks(&w.offering().key).unwrap(), cidrs(expected));
        unset(w);
    }
}

/// Ingress must lie inside the allow-list, and a narrower list takes effect at the next apply.
pub fn ingress_is_held_to_the_allow_list(w: &mut World) {
    w.joined();
    for offender in ["10.16.0.0/12", "10.24.0.0/16", "fd00::/8"] {
        w.requirement().via = cidrs(&["10.20.0.0/24", offender]);
        says(&refused(Forbidden, w.apply_api("eu")), offender);
        for half in [w.offering(), w.consuming()] {
            assert_eq!(half.status.status, RelationStatus::Error);
            says(&half.status.message, offender);
        }
        assert_eq!(w.offering().networks, cidrs(&["10.21.0.0/16"]));
        refused(Forbidden, w.net().save(&w.offering().key, &[n(offender)]));
    }
    w.requirement().via.clear();
    w.apply_api("eu").unwrap();
    assert_eq!(w.offering().status.status, RelationStatus::Joined);

    w.network.config.ingress_allow.clear();
    says(
        &w.producer().feed(&w.core, &n("default"), Purpose::Plan).unwrap().warnings.join(""),
        "left out 10.21.0.0/16",
    );
    assert_eq!(w.clients()[ENTRY]["ingress"], json!([]));
    w.producer().declare(&w.core).unwrap();
    assert_eq!(w.offer_named("platform").status.status, AppStatus::Waiting);
    w.apply_core();
    assert_eq!(w.offer_named("platform").status.status, AppStatus::Active);
    refused(Forbidden, w.apply_api("eu"));
    assert_eq!(w.net().save(&w.offering().key, &[]).unwrap(), Networks::new());
}

/// An entry of `connections` belongs to one project, and stays while its units do.
pub fn an_entry_belongs_to_one_project(w: &mut World) {
    w.joined();
    let shop = w.shop();
    shop.registry().rename_project(shop.model_uuid(), n::<ProjectName>("acme/old-shop")).unwrap();
    says(&refused(AlreadyExists, w.apply_api("eu")), "an earlier project is connected");

    let half = shop.relation(RelationId(1)).unwrap();
    shop.remove_relation(half.id(), Removal::Orderly).unwrap();
    for unit in ["api/eu", "api/us"] {
        assert!(w.clients().get(ENTRY).is_some());
        half.local(&n(unit)).unwrap().leave_scope().unwrap();
        shop.sync().unwrap();
    }
    assert_eq!(w.clients(), json!({}));
}

/// A unit consumes a secret while any of its relations binds it, and only its owner reveals it.
pub fn a_secret_lives_while_it_is_needed(w: &mut World) {
    let twin = Requirement {
        inputs: [(n("other_password"), n("db_password"))].into(),
        ..w.requirement().clone()
    };
    w.shop.roots.get_mut("api").unwrap().requires.insert(n("twin"), twin);
    w.joined();
    let uri = w.password_uri();
    refused(NotFound, w.shop().reveal(&uri, Revision(1)));
    w.apply_core();
    assert_eq!(w.offering().revisions[&uri], Revision(1), "the same value makes no revision");
    w.output("db_password", json!("second-password"), json!("string"));
    w.apply_core();

    w.shop().remove_relation(RelationId(1), Removal::NOW).unwrap();
    assert_eq!(w.net().consumers(&uri).unwrap().len(), 2);
    w.net().reveal(&uri, Revision(1)).unwrap();
    w.shop().remove_relation(RelationId(2), Removal::NOW).unwrap();
    assert_eq!(w.net().consumers(&uri).unwrap(), []);
    refused(NotFound, w.net().reveal(&uri, Revision(1)));
    assert_eq!(w.net().reveal(&uri, Revision(2)).unwrap().value, "second-password");
    w.net().remove_offer(w.offer(), Removal::NOW).unwrap();
    refused(NotFound, w.net().reveal(&uri, Revision(2)));
}
