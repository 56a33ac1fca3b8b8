//! Saved plans, journals and a registry that an earlier release wrote. See `fixtures/released`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use terrace_testkit::{Engine, Repo};

use crate::harness::{Site, assert_mentions, column};

const DIGEST_KEY: &str = "a key for tests, and not a secret";
const REGISTRY_KEY: &str = "5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f";

/// A copy of a fixture, with its `.terrace` in place.
fn checkout(engine: Engine, name: &str) -> Site {
    let site = Site::of(engine, Repo::copy_of(format!("fixtures/released/a8bb192/{name}")));
    let records = site.path().join("dot-terrace");
    if records.exists() {
        fs::rename(records, site.path().join(".terrace")).unwrap();
    }
    site
}

fn document(site: &Site, file: &str) -> Value {
    serde_json::from_str(&site.read(file)).unwrap()
}

/// The digest as the file has it, and not as this release would work it out.
fn recorded_digest(site: &Site, file: &str) -> String {
    let saved = document(site, file);
    assert_eq!(saved["format_version"], 1);
    saved["plan"]["digest"].as_str().unwrap().to_owned()
}

#[test]
fn a_saved_first_deployment_applies_under_its_digest() {
    for engine in Engine::BOTH {
        let site = checkout(engine, "first-deployment");
        let file = format!("{engine}.json");
        let digest = recorded_digest(&site, &file);
        assert_mentions(
            &site.expect(0, &format!("show {file}")).stdout,
            &["terraform_data.it will be created", "3 to add, 0 to change, 0 to destroy", &digest],
        );
        let shown = site.json(0, &format!("show {file}"));
        assert_eq!(column(&shown, "status"), "a=changes b=changes c=changes");

        let applied = site.json(0, &format!("apply {file} --approve {digest}"));
        assert_eq!(column(&applied, "status"), "a=applied b=applied c=applied");
        assert_eq!(site.output("c", "value"), "one-two-three");
        site.assert_stock_plans_empty(&["a", "b", "c"]);
    }
}

fn check_saved_change(site: &Site, file: &str) {
    let digest = recorded_digest(site, file);
    let shown = site.expect(0, &format!("show {file}"));
    assert_mentions(
        &shown.stdout,
        &[
            "terraform_data.updated will be updated in-place",
            "terraform_data.replaced must be replaced",
            "terraform_data.deleted will be destroyed",
            "(sensitive value)",
            "3 to add, 3 to change, 4 to destroy",
            &digest,
        ],
    );
    let statuses = column(&site.json(0, &format!("show {file}")), "status");
    assert_eq!(statuses, "app=preview db=changes idle=no-changes");

    let server = site.output("db", "server");
    let applied = site.expect(0, &format!("--json apply {file} --approve {digest}"));
    assert_eq!(column(&applied.json(), "status"), "app=applied db=applied idle=no-changes");
    assert_ne!(site.output("db", "server"), server);
    assert_eq!(site.output("app", "size"), "size-after");
    site.assert_stock_plans_empty(&["db", "app", "idle"]);
    for said in [shown.to_string(), applied.to_string()] {
        assert!(!said.contains("password-before") && !said.contains("password-after"), "{said}");
    }
}

#[test]
fn a_saved_change_applies_under_its_digest() {
    check_saved_change(&checkout(Engine::Tofu, "change"), "unkeyed.json");
}

#[test]
fn a_saved_change_with_a_digest_key_applies_under_its_digest() {
    let mut site = checkout(Engine::Tofu, "change");
    site.env.insert("TERRACE_DIGEST_KEY".to_owned(), DIGEST_KEY.to_owned());
    check_saved_change(&site, "keyed.json");
}

#[test]
fn a_saved_change_approves_no_more_than_it_showed() {
    let site = checkout(Engine::Tofu, "change");
    let digest = recorded_digest(&site, "unkeyed.json");
    let before = site.state("db");
    site.write("db/main.tf", site.read("db/main.tf").replace("size-after", "size-unseen"));
    site.expect(3, &format!("apply unkeyed.json --approve {digest}"));
    assert_eq!(site.state("db"), before);
}

/// The name, id and status of each object that a state has in a module, or at its top for null.
fn objects(state: &Value, module: &Value) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for resource in state["resources"].as_array().unwrap() {
        if resource["module"] == *module {
            for instance in resource["instances"].as_array().unwrap() {
                let (id, status) = (&instance["attributes"]["id"], &instance["status"]);
                found.insert(format!("{} {id} {status}", resource["name"]));
            }
        }
    }
    found
}

/// The directory of the fixture's only engine call, from the top.
fn engine_dir(site: &Site) -> String {
    let run = fs::read_dir(site.path().join(".terrace/runs")).unwrap().next().unwrap().unwrap();
    format!(".terrace/runs/{}/0", run.file_name().display())
}

/// `unsaved` has each root, with the objects that its state must have once it is recovered.
fn check_recovery(site: &Site, unsaved: &[(&str, BTreeSet<String>)], fates: &str) {
    let before = site.state("a");
    assert_mentions(&site.expect(1, "apply --auto-approve").stderr, &["terrace recover"]);
    assert_eq!(site.state("a"), before);

    assert_eq!(column(&site.json(0, "recover --auto-approve"), "state"), fates);
    assert_eq!(site.state("a")["lineage"], before["lineage"]);
    for (root, expected) in unsaved {
        assert_eq!(objects(&site.state(root), &Value::Null), *expected, "{root}");
    }
    assert_eq!(site.json(0, "recover")["roots"], json!([]));

    site.apply();
    for (root, recovered) in unsaved {
        let now = objects(&site.state(root), &Value::Null);
        let remade: Vec<_> = recovered.difference(&now).collect();
        assert!(remade.iter().all(|object| object.contains("tainted")), "{root}: {remade:?}");
        site.assert_stock_plans_empty(&[root]);
    }
}

fn shares_of_group(site: &Site, file: &str) -> [(&'static str, BTreeSet<String>); 2] {
    let state = document(site, file);
    ["a", "b"].map(|root| (root, objects(&state, &json!(format!("module.{root}")))))
}

#[test]
fn the_last_state_of_a_killed_group_is_recovered() {
    let site = checkout(Engine::Tofu, "killed-group");
    let unsaved = shares_of_group(&site, &format!("{}/root/errored.tfstate", engine_dir(&site)));
    assert_eq!(unsaved.each_ref().map(|(_, objects)| objects.len()), [4, 3]);
    check_recovery(&site, &unsaved, "a=written b=written");
}

#[test]
fn the_snapshot_of_a_killed_group_is_recovered() {
    let site = checkout(Engine::Tofu, "killed-group");
    let dir = engine_dir(&site);
    // Go back to the moment when the snapshot had reached the backend of `a`, and not that of `b`.
    let log = site.read(format!("{dir}/journal/log"));
    site.write(format!("{dir}/journal/log"), log.split_once("\n{\"stored\"").unwrap().0);
    site.remove(format!("{dir}/root/errored.tfstate"));
    site.remove("b/terraform.tfstate");

    let unsaved = shares_of_group(&site, &format!("{dir}/journal/snapshot-1.json"));
    assert_eq!(unsaved.each_ref().map(|(_, objects)| objects.len()), [2, 1]);
    check_recovery(&site, &unsaved, "a=complete b=written");
}

#[test]
fn the_errored_state_of_a_root_that_ran_alone_is_recovered() {
    let site = checkout(Engine::Tofu, "errored-alone");
    let unsaved = objects(&document(&site, "a/errored.tfstate"), &Value::Null);
    assert_eq!(unsaved.len(), 2);
    check_recovery(&site, &[("a", unsaved)], "a=written");
    assert!(!site.path().join("a/errored.tfstate").exists());
}

#[test]
fn a_registry_opens_with_its_offer_consumer_user_and_secret() {
    let mut site = checkout(Engine::Tofu, "registry");
    let file = site.path().join("registry.db").display().to_string();
    site.env.insert("TERRACE_REGISTRY".to_owned(), file);
    site.env.insert("TERRACE_REGISTRY_KEY".to_owned(), REGISTRY_KEY.to_owned());
    site.expect(0, "registry check");
    assert_mentions(&site.expect(0, "registry users").stdout, &["shop-ci", "add-project"]);
    assert_mentions(
        &site.terrace_in("network", "offers list").success().stdout,
        &["platform", "core:net", "acme/shop.api:net", "shop-ci", "joined"],
    );
    site.terrace_in("network", "plan --detailed-exitcode").success();

    site.env.insert("TERRACE_REGISTRY_USER".to_owned(), "shop-ci".to_owned());
    assert_eq!(
        site.terrace_in("shop", "inputs api --reveal").success().json(),
        json!({ "vpc_id": "vpc-1", "password": "offered-password" })
    );
    site.terrace_in("shop", "plan --detailed-exitcode").success();
}
