//! Merging and splitting states.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use terrace_compose::{StateMap, same_state};
use terrace_config::InstanceId;
use terrace_statefile::State;
use terrace_testkit::Repo;

use crate::setup::{compose_all, read};

const AWS: &str = "provider[\"registry.opentofu.org/hashicorp/aws\"]";
const TLS: &str = "provider[\"registry.opentofu.org/hashicorp/tls\"]";

/// The map of `net` and its reader `app`, as it comes back from the journal.
fn map() -> StateMap {
    let net = r#"
        provider "aws" { region = "east" }
        resource "aws_vpc" "first" {
          lifecycle { create_before_destroy = true }
        }"#;
    let app = read("net")
        + r#"
        provider "aws" {
          alias  = "main"
          region = "east"
        }
        provider "aws" { region = aws_vpc.x.region }"#;
    let repo = Repo::with(&[("net/main.tf", net), ("app/main.tf", &app)]);
    serde_json::from_value(serde_json::to_value(compose_all(&repo).states).unwrap()).unwrap()
}

fn resource(module: Option<&str>, name: &str, provider: &str, instance: Value) -> Value {
    let mut resource = json!({ "mode": "managed", "type": "aws_vpc", "name": name, "provider": provider, "instances": [instance] });
    if let Some(module) = module {
        resource["module"] = module.into();
    }
    resource
}

fn state(resources: Vec<Value>) -> State {
    let outputs = json!({ "a__b": { "value": 1, "type": "number", "sensitive": true } });
    let state = json!({ "version": 4, "serial": 7, "lineage": "l", "outputs": outputs, "resources": resources });
    State::parse(state.to_string().as_bytes()).unwrap()
}

fn resources(state: &State) -> Vec<Value> {
    serde_json::from_slice::<Value>(&state.to_bytes()).unwrap()["resources"]
        .as_array()
        .unwrap()
        .clone()
}

fn of(id: &str, state: State) -> BTreeMap<InstanceId, State> {
    [(id.into(), state)].into()
}

#[test]
fn provider_addresses_go_to_where_their_blocks_are_and_back() {
    let older = AWS.replace("opentofu.org", "terraform.io");
    let table = [
        (format!("{AWS}.main"), format!("{AWS}.terrace_0")),
        (format!("{older}.main"), format!("{older}.terrace_0")),
        (AWS.to_owned(), format!("module.app.{AWS}")),
        (format!("{AWS}.gone"), format!("module.app.{AWS}.gone")),
        (TLS.to_owned(), TLS.to_owned()),
        (format!("module.m.{TLS}"), format!("module.app.module.m.{TLS}")),
    ];
    let map = map();
    for (own, merged) in table {
        let before = of("app", state(vec![resource(None, "x", &own, json!({}))]));
        let snapshot = map.merge(&before).unwrap();
        assert_eq!(resources(&snapshot)[0]["provider"], merged);
        assert!(snapshot.outputs()["app__a__b"].sensitive);
        let after = map.split(&snapshot, &before).unwrap();
        assert!(after["app"].same_content(&before["app"]), "{own}");
        assert_eq!((after["app"].lineage(), after["app"].serial()), ("l", 7));
        assert!(after["net"].is_empty());
    }
}

#[test]
fn a_wired_read_leaves_the_state_without_counting_as_a_change() {
    let data = json!({ "mode": "data", "type": "terraform_remote_state", "name": "net",
        "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{}] });
    let user =
        resource(None, "x", TLS, json!({ "dependencies": ["data.terraform_remote_state.net"] }));
    let before = state(vec![data, user]);
    assert_eq!(resources(&map().merge(&of("app", before.clone())).unwrap()).len(), 1);
    assert!(same_state(&before, &state(vec![resource(None, "x", TLS, json!({}))])));
    assert!(!same_state(&before, &state(vec![resource(None, "y", TLS, json!({}))])));
}

#[test]
fn what_spread_from_other_members_is_not_written_back() {
    let flagged = |name, dependencies: &[&str]| {
        resource(
            Some("module.net"),
            name,
            TLS,
            json!({ "create_before_destroy": true, "dependencies": dependencies }),
        )
    };
    let snapshot = state(vec![
        flagged("first", &["module.app.aws_vpc.x", "module.net.aws_vpc.implied"]),
        flagged("implied", &[]),
        flagged("spread", &[]),
    ]);
    let after = map().split(&snapshot, &BTreeMap::new()).unwrap();
    let found: Vec<_> = after["net"]
        .instances()
        .map(|(_, i)| (i.create_before_destroy(), i.dependencies()))
        .collect();
    assert_eq!(
        found,
        [(true, vec!["aws_vpc.implied".to_owned()]), (true, vec![]), (false, vec![])]
    );
}

#[test]
fn legacy_providers_and_foreign_maps_are_refused() {
    let legacy = of("net", state(vec![resource(None, "x", "provider.aws", json!({}))]));
    assert_eq!(map().merge(&legacy).unwrap_err().member(), Some(&"net".into()));
    let newer: StateMap = serde_json::from_value(json!({ "format": 2, "members": {} })).unwrap();
    assert!(newer.split(&State::empty(), &legacy).unwrap_err().to_string().contains("format 2"));
}
