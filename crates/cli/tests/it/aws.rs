//! The life of six AWS roots with state in S3, on moto.

use serde_json::{Value, json};
use terrace_testkit::{Engine, Moto, Repo};

use crate::harness::{Site, assert_mentions, column, root};

const BUCKET: &str = "shop-states";
const LOCKS: &str = "shop-locks";
const ROOTS: [&str; 6] = ["app", "events", "iam", "network", "security", "storage"];

#[test]
fn six_roots_go_from_an_empty_bucket_through_a_change_to_destroy() {
    let moto = Moto::start();
    moto.create_bucket(BUCKET);
    moto.create_lock_table(LOCKS);
    let mut site = Site::of(Engine::Tofu, Repo::copy_of("fixtures/aws"));
    site.env.extend(moto.variables());

    deploy(&site, &moto);
    add_a_zone(&site, &moto);
    destroy(&site, &moto);
}

fn deploy(site: &Site, moto: &Moto) {
    let plan = site.json(2, "plan --detailed-exitcode");
    let additions = "app=5 events=1 iam=2 network=3 security=3 storage=2";
    assert_eq!(counts(&plan, "add"), additions);
    assert_eq!(column(&plan, "wave"), "app=3 events=1 iam=2 network=1 security=2 storage=1");
    assert_eq!(moto.list(BUCKET), [""; 0]);

    let applied = site.approve(0, &plan);
    assert_eq!(counts(&applied, "add"), additions);
    assert_settled(site, moto);
    assert_app_is_in_each_subnet(moto, 2);
}

fn add_a_zone(site: &Site, moto: &Moto) {
    let bystanders = || ["events", "iam", "storage"].map(|name| identity(moto, name));
    let before = bystanders();
    site.write("network/terraform.tfvars", r#"zones = ["us-east-1a", "us-east-1b", "us-east-1c"]"#);

    let plan = site.json(2, "plan --detailed-exitcode");
    assert_eq!(
        column(&plan, "status"),
        "app=preview events=no-changes iam=no-changes network=changes security=preview \
         storage=no-changes"
    );
    let applied = site.approve(0, &plan);
    for document in [&plan, &applied] {
        assert_eq!(counts(document, "add"), "app=1 events=0 iam=0 network=1 security=1 storage=0");
        assert_eq!(root(document, "app")["counts"]["change"], 1);
    }
    assert_eq!(bystanders(), before);
    assert_settled(site, moto);
    assert_app_is_in_each_subnet(moto, 3);
}

fn destroy(site: &Site, moto: &Moto) {
    let destroyed = site.json(0, "destroy --all --auto-approve");
    assert_eq!(
        counts(&destroyed, "destroy"),
        "app=6 events=1 iam=2 network=4 security=4 storage=2"
    );
    for name in ROOTS {
        let state = state(moto, name);
        assert_eq!((&state["resources"], &state["outputs"]), (&json!([]), &json!({})), "{name}");
    }
    assert_eq!(moto.dynamodb("ListTables", &json!({}))["TableNames"], json!([LOCKS]));
    assert_no_lock_is_left(moto);
}

/// The stock engine also refuses a state whose checksum in DynamoDB is out of step.
fn assert_settled(site: &Site, moto: &Moto) {
    assert_no_lock_is_left(moto);
    site.assert_stock_plans_empty(&ROOTS);
}

fn assert_no_lock_is_left(moto: &Moto) {
    assert_eq!(moto.list(BUCKET), ROOTS.map(key));
    for item in moto.dynamodb("Scan", &json!({"TableName": LOCKS}))["Items"].as_array().unwrap() {
        assert_mentions(item["LockID"]["S"].as_str().unwrap(), &[".tfstate-md5"]);
    }
}

fn assert_app_is_in_each_subnet(moto: &Moto, zones: usize) {
    let (network, app) = (state(moto, "network"), state(moto, "app"));
    let subnets = network["outputs"]["subnets"]["value"].as_object().unwrap();
    assert_eq!(subnets.len(), zones);
    for (zone, subnet) in subnets {
        assert_eq!(app["outputs"]["subnet_ids"]["value"][zone], subnet["id"].as_str().unwrap());
    }
}

fn key(name: &str) -> String {
    format!("{name}/terraform.tfstate")
}

fn state(moto: &Moto, name: &str) -> Value {
    serde_json::from_slice(&moto.get_object(BUCKET, &key(name)).unwrap()).unwrap()
}

/// What a refresh leaves alone. It may respell attributes, as when `tags` goes from null to empty.
fn identity(moto: &Moto, name: &str) -> Value {
    let state = state(moto, name);
    let resources = state["resources"].as_array().unwrap().iter();
    let managed = resources.filter(|resource| resource["mode"] == "managed");
    let ids: Vec<_> = managed.map(|it| &it["instances"][0]["attributes"]["id"]).collect();
    json!([state["lineage"], state["outputs"], ids])
}

fn counts(document: &Value, kind: &str) -> String {
    ROOTS.map(|name| format!("{name}={}", root(document, name)["counts"][kind])).join(" ")
}
