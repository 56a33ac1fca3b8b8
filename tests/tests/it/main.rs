//! The tools are real, and the servers start and stop.

use std::net::TcpStream;

use serde_json::json;
use terrace_testkit::{Engine, Moto, Postgres, Repo};

#[test]
fn both_engines_install_providers_from_the_mirror() {
    for engine in Engine::BOTH {
        let repo = Repo::with(&[("a/main.tf", r#"resource "random_pet" "it" {}"#)]);
        repo.stock_apply(engine, "a");
        assert_eq!(repo.stock(engine, "a", &["state", "list"]).success().stdout, "random_pet.it\n");
    }
}

#[test]
#[should_panic(expected = "is not empty")]
fn a_plan_with_changes_is_not_empty() {
    let repo = Repo::with(&[("a/main.tf", r#"resource "terraform_data" "it" {}"#)]);
    repo.assert_stock_plan_empty(Engine::Tofu, "a");
}

#[test]
fn moto_keeps_objects_and_tables_until_it_is_dropped() {
    let moto = Moto::start();
    moto.create_bucket("states");
    moto.put_object("states", "env:/a b&c/é.tfstate", "a=b");
    assert_eq!(moto.list("states"), ["env:/a b&c/é.tfstate"]);
    assert_eq!(moto.get_object("states", "env:/a b&c/é.tfstate").unwrap(), b"a=b");
    assert_eq!(moto.get_object("states", "missing"), None);
    moto.create_lock_table("locks");
    assert_eq!(moto.dynamodb("ListTables", &json!({}))["TableNames"], json!(["locks"]));

    let address = moto.endpoint().trim_start_matches("http://").to_owned();
    let mut connection = TcpStream::connect(address).unwrap();
    drop(moto);
    assert!(!matches!(std::io::Read::read(&mut connection, &mut [0]), Ok(1)));
}

#[test]
fn postgres_answers_queries() {
    let postgres = Postgres::start();
    assert_eq!(postgres.query("select 1 + 1, now() at time zone 'UTC' is null"), "2|f\n");
}
