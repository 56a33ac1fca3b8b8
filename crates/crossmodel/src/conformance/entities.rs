//! The store traits and their handles, method by method.

use serde_json::json;

use super::world::*;
use crate::ErrorKind::*;
use crate::*;

/// A project keeps its identity through a rename, and its settings as they were last applied.
pub fn a_project_has_an_identity_and_settings(w: &mut World) {
    w.joined();
    let (net, shop) = (w.net(), w.shop());
    let backend: &dyn Backend = &net;
    let mut both = vec![net.model_uuid(), shop.model_uuid()];
    both.sort();
    assert_eq!(backend.all_models().unwrap(), both);
    assert_eq!(backend.model_tag(), Tag::Model(net.model_uuid()));
    assert_eq!(backend.controller_tag(), shop.controller_tag());
    assert_eq!(backend.config().unwrap().ingress_allow, cidrs(&["10.20.0.0/14"]));

    refused(AlreadyExists, net.registry().rename_project(net.model_uuid(), &w.shop.name));
    w.network.name = n("acme/backbone");
    net.registry().rename_project(net.model_uuid(), &w.network.name).unwrap();
    assert_eq!(w.net().model_uuid(), net.model_uuid());
    w.apply_api("eu").unwrap();
    w.shop.saas.insert(n("platform"), n("backbone.platform"));
    w.apply_api("eu").unwrap();
    assert_eq!(w.shop().remote(&n("platform")).unwrap().url(), Some(&n("acme/backbone.platform")));
    assert_eq!(w.consuming().id, RelationId(1));
}

/// A root tells its endpoints, code, source, spaces and units.
pub fn a_root_describes_itself(w: &mut World) {
    w.producer().declare(&w.core).unwrap();
    let core = w.net().application(&n("core")).unwrap();
    refused(NotFound, core.module());
    assert_eq!(core.source(), None);
    assert_eq!(core.units().unwrap()[0].status().unwrap().status, AppStatus::Unknown);
    w.joined();

    let core = w.net().application(&n("core")).unwrap();
    let (module, forced) = core.module().unwrap();
    assert_eq!((core.name().as_str(), core.life(), forced), ("core", Life::Alive, Forced(false)));
    assert_eq!(
        (module.path().0.as_str(), module.meta().description.as_str()),
        ("stacks/core", "the VPC")
    );
    let outputs: Vec<_> =
        module.meta().outputs.iter().map(|(key, shape)| (key.as_str(), shape.sensitive)).collect();
    assert_eq!(
        outputs,
        [("db_password", true), ("subnet_ids", false), ("vpc_id", false), ("zone", false)]
    );
    assert_eq!(core.endpoints().unwrap(), module.meta().endpoints);
    assert_eq!(
        core.source().unwrap().0.to_string(),
        "https://git.example/acme/infra.git at 0a1b2c3"
    );

    let api = w.shop().application(&n("api")).unwrap();
    let named = api.bindings().unwrap().named(&w.shop().config().unwrap().spaces).unwrap();
    assert_eq!(named, [(n("net"), n("private"))].into());
    refused(NotFound, api.bindings().unwrap().named(&Spaces::new()));
    let states: Vec<_> = api
        .units()
        .unwrap()
        .iter()
        .map(|u| format!("{} {}", u.name(), u.status().unwrap().status))
        .collect();
    assert_eq!(states, ["api/eu active", "api/us active"]);
    assert_eq!(api.status().unwrap().status, AppStatus::Unknown, "unset");
    refused(NotFound, w.shop().application(&n("platform")));
}

/// A root is dying once the destroy of its last instance starts, and lives again if it is applied.
pub fn a_destroyed_root_takes_no_connections(w: &mut World) {
    w.joined();
    let life = |w: &World| w.shop().application(&n("api")).unwrap().life();
    let first = w.consumer().start_destroy(&w.api, &n("eu")).unwrap().unwrap();
    assert_eq!(life(w), Life::Alive);
    let last = w.consumer().start_destroy(&w.api, &n("us")).unwrap().unwrap();
    assert_eq!(life(w), Life::Dying);
    for started in [first, last] {
        w.consumer().finish(started, Applied::NotStarted, Overrides::default()).unwrap();
    }
    assert_eq!(life(w), Life::Alive);

    let (producer, instance) = (w.producer(), InstanceName::default());
    assert!(
        producer.impact(&w.core, &instance, &[].into()).unwrap().iter().any(Impact::is_breaking)
    );
    let started = producer.start_destroy(&w.core, &instance).unwrap().unwrap();
    producer.finish(started, Applied::Destroyed, BREAKING).unwrap();
    refused(NotFound, w.plan_api());
    w.shop().remove_relation(w.consuming().id, Removal::NOW).unwrap();
    refused(NotAlive, w.consumer().relate(&w.api, &n("net")));
    w.apply_core();
    w.apply_api("eu").unwrap();
}

/// Stand-ins share a namespace with roots, and each consume of an offer has the next version.
pub fn stand_ins_have_names_origins_and_versions(w: &mut World) {
    w.joined();
    let (shop, url) = (w.shop(), n::<OfferUrl>("acme/network-prod.platform"));
    let saas = shop.remote(&n("platform")).unwrap();
    assert_eq!(
        (saas.name().as_str(), saas.tag(), saas.is_consumer_proxy()),
        ("platform", Tag::Application(n("platform")), false)
    );
    assert_eq!(
        (saas.url(), saas.offer_uuid(), saas.source_model()),
        (Some(&url), w.offer(), w.net().model_uuid())
    );
    assert!(saas.macaroon().unwrap().is_some());
    let proxy = w.net().remote(&w.offering().endpoints[0].application).unwrap();
    assert_eq!(
        (proxy.is_consumer_proxy(), proxy.url(), proxy.source_model()),
        (true, None, shop.model_uuid())
    );
    assert_eq!(proxy.macaroon().unwrap(), None);
    refused(NotValid, w.net().remove_saas(proxy.name(), Removal::NOW));

    assert_eq!(shop.consume(&url, &n("platform")).unwrap().1.consume_version(), ConsumeVersion(1));
    refused(AlreadyExists, shop.consume(&url, &n("again")));
    saas.set_status(StatusInfo::new(AppStatus::Error, "down")).unwrap();
    refused(NotValid, saas.set_status(StatusInfo::new(AppStatus::Terminated, "")));
    saas.destroy_with(Removal::Orderly).unwrap();
    saas.set_status(StatusInfo::new(AppStatus::Active, "")).unwrap();
    assert_eq!(saas.status().unwrap().message, "down", "ignored once dying");
    shop.remove_saas(&n("platform"), Removal::NOW).unwrap();

    refused(AlreadyExists, shop.consume(&url, &n("api")));
    refused(NotValid, shop.consume(&url, &n("remote-x")));
    refused(NotValid, shop.consume(&n("acme/network-prod.platform:net"), &n("platform")));
    assert_eq!(shop.consume(&url, &n("platform")).unwrap().1.consume_version(), ConsumeVersion(2));
    refused(NotFound, saas.status());
    assert!(
        !saas.destroy_with(Removal::NOW).unwrap().changed,
        "the old handle is not the new saas"
    );
    refused(
        AlreadyExists,
        w.consumer().declare(&RootCode { name: n("platform"), ..w.api.clone() }),
    );
}

/// A relation joins one requirer to one provider, under one key and a new id.
pub fn relations_join_one_requirer_to_one_provider(w: &mut World) {
    w.joined();
    let (shop, [requirer, provider]) = (w.shop(), w.consuming().endpoints);
    let (pair, key) =
        ([provider.clone(), requirer.clone()], n::<RelationKey>("api:net platform:net"));
    let old = shop.by_endpoints(&pair).unwrap();
    assert_eq!(
        (old.tag(), old.id()),
        (Tag::Relation(key.clone()), shop.by_key(&key).unwrap().id())
    );
    assert_eq!(old.endpoints(), &[requirer.clone(), provider.clone()]);
    assert_eq!(old.endpoint(&n("platform")).unwrap(), &provider);
    refused(NotFound, old.endpoint(&n("other")));
    refused(AlreadyExists, shop.add(pair.clone()));
    refused(NotValid, shop.add([requirer.clone(), requirer.clone()]));
    refused(
        NotValid,
        shop.add([requirer.clone(), Endpoint { interface: n("dns"), ..provider.clone() }]),
    );
    refused(
        NotValid,
        shop.add([requirer.clone(), Endpoint { name: n("other"), ..provider.clone() }]),
    );
    refused(
        NotFound,
        shop.add([requirer.clone(), Endpoint { application: n("other"), ..provider.clone() }]),
    );

    let offering = w.offering().key;
    let connection = w.net().connection(&offering).unwrap();
    assert_eq!((connection.user().as_str(), connection.offer_uuid()), ("shop-ci", w.offer()));
    assert_eq!(
        [w.net().offer_of(&offering).unwrap(), shop.offer_of(&key).unwrap()],
        [w.offer(); 2]
    );
    refused(NotFound, shop.connection(&key));

    w.network.offers.insert(n("second"), w.network.offers["platform"].clone());
    w.apply_core();
    w.shop_as("admin").consume(&n("network-prod.second"), &n("second")).unwrap();
    says(
        &refused(
            AlreadyExists,
            shop.add([requirer, Endpoint { application: n("second"), ..provider }]),
        ),
        "remove-relation 1",
    );

    shop.remove_relation(old.id(), Removal::NOW).unwrap();
    let new = shop.add(pair).unwrap();
    assert_eq!(
        (new.id(), new.life(), new.status().unwrap().status),
        (RelationId(2), Life::Alive, RelationStatus::Joining)
    );
    assert_eq!(new.get(&n("platform")).unwrap(), (Settings::new(), Generation(0)));
    assert_eq!(shop.networks(&key).unwrap(), Networks::new());
    refused(NotFound, old.status());
    new.destroy().unwrap();
    new.destroy().unwrap();
    refused(NotFound, shop.by_key(&key));
    refused(NotFound, shop.networks(&key));
}

/// Only the legal moves of status are made.
pub fn a_relation_makes_only_legal_moves(w: &mut World) {
    use RelationStatus::*;
    w.joined();
    let half = w.offering_half();
    let set = |status, message: &str| half.set_status(StatusInfo::new(status, message));
    refused(NotValid, set(Joining, ""));
    refused(NotValid, set(Error, ""));
    set(Error, "one").unwrap();
    set(Error, "two\x1b[2J").unwrap();
    assert_eq!(half.status().unwrap().message, "two [2J");
    w.shop().sync().unwrap();
    assert_eq!(half.status().unwrap().status, Joined, "an error clears when its cause is gone");

    half.set(Suspension::On("audit".into())).unwrap();
    half.set(Suspension::On("audit".into())).unwrap();
    refused(NotValid, set(Joining, ""));
    half.destroy().unwrap();
    assert_eq!(half.status().unwrap().status, Broken);
    refused(NotValid, set(Suspended, ""));
    refused(NotAlive, half.set(Suspension::Off));
}

/// Units enter and leave scope, and the last to leave a dying relation removes it.
pub fn units_enter_and_leave_scope(w: &mut World) {
    w.offered();
    w.consumer().relate(&w.api, &n("net")).unwrap();
    let half = w.consuming_half();
    let (eu, us) = (half.local(&n("api/eu")).unwrap(), half.local(&n("api/us")).unwrap());
    refused(NotFound, half.local(&n("api/asia")));
    refused(NotValid, half.remote(&n("api/eu")));
    let applied = Receipt { applied: true, generation: Generation(1), ..Receipt::default() };
    refused(NotFound, eu.receipt());
    refused(NotFound, eu.replace_receipt(applied.clone()));
    eu.enter_scope(Receipt::default()).unwrap();
    eu.enter_scope(applied.clone()).unwrap();
    assert_eq!(
        (eu.in_scope().unwrap(), us.in_scope().unwrap(), eu.receipt().unwrap()),
        (true, false, Receipt::default())
    );
    assert_eq!((half.count(), w.consuming_half().count()), (0, 1), "a handle is a snapshot");
    assert_eq!(half.status().unwrap().status, RelationStatus::Joining);
    eu.replace_receipt(applied.clone()).unwrap();
    assert_eq!(half.status().unwrap().status, RelationStatus::Joined);

    w.offering_half().set(Suspension::On("audit".into())).unwrap();
    w.shop().sync().unwrap();
    refused(Suspended, us.enter_scope(Receipt::default()));
    let (offering, proxy) = (w.offering_half(), w.offering().endpoints[0].application.clone());
    let far = offering.all_remote(&proxy).unwrap().remove(0);
    assert_eq!((far.name().instance.as_str(), far.receipt().unwrap()), ("eu", applied));
    refused(NotFound, offering.all_remote(&n("core")));
    refused(Denied, offering.remote(far.name()).unwrap().leave_scope());
    w.net_as("admin")
        .relation(offering.id())
        .unwrap()
        .remote(far.name())
        .unwrap()
        .leave_scope()
        .unwrap();
    assert!(!far.in_scope().unwrap());

    w.shop().remove_relation(half.id(), Removal::Orderly).unwrap();
    refused(NotAlive, us.enter_scope(Receipt::default()));
    eu.replace_receipt(Receipt::default()).unwrap();
    eu.leave_scope().unwrap();
    w.shop().sync().unwrap();
    eu.leave_scope().unwrap();
    refused(NotFound, eu.in_scope());
    refused(NotFound, w.net().remote(&proxy));
}

/// Each side replaces only its own settings, and the generation rises only on a change.
pub fn settings_are_replaced_whole(w: &mut World) {
    w.joined();
    let (half, api) = (w.consuming_half(), n::<AppName>("api"));
    let (settings, generation) = half.get(&api).unwrap();
    assert_eq!(half.replace(&api, settings).unwrap(), generation);
    let odd = serde_json::from_str(
        r#"[123456789012345678901234567890.10, "'); DROP TABLE x; \u0000 é"]"#,
    )
    .unwrap();
    let settings =
        Settings::from([("x".into(), Setting::Value { value: odd, ty: json!("dynamic") })]);
    assert_eq!(half.replace(&api, settings.clone()).unwrap().0, generation.0 + 1);
    assert_eq!(half.get(&api).unwrap().0, settings);
    refused(Denied, half.replace(&n("platform"), Settings::new()));
    refused(NotFound, half.get(&n("other")));
    refused(
        NotValid,
        half.replace(&api, [("x".into(), Setting::text("x".repeat(MAX_SETTINGS_BYTES)))].into()),
    );
    half.destroy().unwrap();
    refused(NotAlive, half.replace(&api, Settings::new()));
}

/// A token names one entity of one project.
pub fn tokens_name_one_entity(w: &mut World) {
    w.producer().declare(&w.core).unwrap();
    let (net, offer) = (w.net(), Tag::Offer(w.offer()));
    refused(NotFound, net.token(&offer));
    let Exported::New(token) = net.export(&offer).unwrap() else { panic!("not new") };
    assert_eq!(
        (token.as_str().len(), net.export(&offer).unwrap()),
        (32, Exported::Existing(token.clone()))
    );
    refused(NotFound, net.export(&Tag::Offer(OfferUuid::random())));
    refused(NotValid, net.export(&net.model_tag()));
    w.joined();

    let (shop, saas) = (w.shop(), Tag::Application(n("platform")));
    assert_eq!((net.entity(&token).unwrap(), shop.entity(&token).unwrap()), (offer, saas.clone()));
    shop.import(&saas, &token).unwrap();
    refused(AlreadyExists, shop.import(&w.consuming_half().tag(), &token));
    shop.import(&saas, &n("ab")).unwrap();
    refused(NotFound, shop.entity(&token));
    refused(NotFound, shop.import(&Tag::Application(n("other")), &token));

    let pair = Tag::Consumer(n("api"), w.offer());
    let before = shop.token(&pair).unwrap();
    shop.remove_saas(&n("platform"), Removal::NOW).unwrap();
    assert_eq!(shop.token(&pair).unwrap(), before);
    refused(NotFound, shop.token(&saas));
}

/// An operation is inert until it is applied, and then all or nothing.
pub fn operations_are_all_or_nothing(w: &mut World) {
    w.joined();
    let (shop, uri) = (w.shop(), w.password_uri());
    let saas = shop.remote(&n("platform")).unwrap();
    let latest = || shop.consumers(&uri).unwrap().iter().map(|it| it.latest.0).collect::<Vec<_>>();
    let announce = shop.announce_op(&uri, Revision(5)).unwrap();
    refused(
        NotValid,
        shop.apply(announce.clone().then(w.net().announce_op(&uri, Revision(5)).unwrap())),
    );
    assert_eq!(latest(), [1, 1]);
    assert!(shop.apply(announce.clone()).unwrap().changed);
    assert!(
        !shop.apply(announce.then(shop.announce_op(&uri, Revision(2)).unwrap())).unwrap().changed
    );
    assert_eq!(latest(), [5, 5]);

    shop.remove(&Tag::Unit(n("api/eu"))).unwrap();
    assert_eq!(latest(), [5]);
    shop.remove(&Tag::Application(n("api"))).unwrap();
    shop.remove(&Tag::Application(n("api"))).unwrap();
    refused(NotValid, shop.remove(&shop.model_tag()));
    assert!(!shop.apply(shop.announce_op(&uri, Revision(9)).unwrap()).unwrap().changed);

    let both = saas.terminate_op("gone").then(saas.destroy_op(Removal::Orderly));
    assert_eq!(shop.remote(&n("platform")).unwrap().life(), Life::Alive);
    assert_eq!(shop.apply(both).unwrap().warnings.len(), 1);
    assert_eq!(shop.status().unwrap().saas, []);
}

/// Updating an offer keeps what it has, and cannot drop an endpoint that is in use.
pub fn an_offer_is_updated_in_place(w: &mut World) {
    w.joined();
    let before = w.offer_named("platform");
    let dns = serde_json::from_value(json!({ "interface": "dns", "outputs": ["zone"] })).unwrap();
    w.network.roots.get_mut("core").unwrap().provides.insert(n("dns"), dns);
    w.network.offers.get_mut("platform").unwrap().endpoints.insert(n("dns"));
    w.apply_core();
    let after = w.net().by_uuid(before.uuid).unwrap();
    assert_eq!(
        (after.name().as_str(), &after.grants, after.endpoints.len()),
        ("platform", &before.grants, 2)
    );

    w.network.offers.get_mut("platform").unwrap().endpoints.remove("net");
    says(
        &refused(InUse, w.apply_core_with(BREAKING)),
        "in use by core/default, acme/shop-prod api/eu",
    );
    w.network.roots.get_mut("core").unwrap().provides.remove("net");
    refused(InUse, w.apply_core_with(BREAKING));
    refused(
        NotValid,
        w.net().save_offer(
            &n("x"),
            &OfferSpec { root: n("core"), endpoints: [n("nope")].into(), description: "".into() },
        ),
    );
    refused(NotFound, w.shop().by_uuid(before.uuid));
    assert_eq!(w.offer_named("platform").endpoints, after.endpoints);
}

/// Writers that race lose nothing, and no id is given twice.
pub fn concurrent_writers_lose_nothing(w: &mut World) {
    w.offered();
    let roots: Vec<_> =
        (0..4).map(|i| RootCode { name: n(&format!("api{i}")), ..w.api.clone() }).collect();
    w.shop.roots =
        roots.iter().map(|root| (root.name.clone(), w.shop.roots["api"].clone())).collect();
    std::thread::scope(|scope| {
        for (root, instance) in roots
            .iter()
            .flat_map(|root| root.instances.iter().map(move |instance| (root, instance)))
        {
            let consumer = w.consumer();
            scope.spawn(move || {
                let started = consumer.start(
                    root,
                    instance,
                    &consumer.feed(root, instance, Purpose::Plan).unwrap(),
                );
                consumer.finish(started.unwrap(), succeeded(), Overrides::default()).unwrap();
            });
        }
    });
    for project in [w.net(), w.shop()] {
        let relations = project.status().unwrap().relations;
        assert_eq!(relations.iter().map(|it| it.id.0).collect::<Vec<_>>(), [1, 2, 3, 4]);
        assert_eq!(
            relations
                .iter()
                .flat_map(|it| it.units.values())
                .filter(|it| it.receipt.applied)
                .count(),
            8
        );
    }
}
