//! A secret is planted in each place where one can enter a run, transformed, and looked for in all
//! that terrace prints and writes.
//!
//! The states say what each secret became, so the engine is the judge of what must not be found.
//! `TERRACE_TEST_SEEDS=0..40` runs more than the two seeds that are the default.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use terrace_testkit::{Engine, HttpBackend};

use crate::generated::Random;
use crate::harness::{Site, assert_mentions, read};

/// How much of a secret counts as a leak.
const PIECE: usize = 12;

/// Each keeps at least 16 characters of `X`, or of an encoding of it.
const TRANSFORMS: [&str; 13] = [
    "X",
    "base64encode(X)",
    "base64gzip(X)",
    "urlencode(X)",
    "upper(X)",
    "strrev(X)",
    "sha256(X)",
    "base64sha256(X)",
    "substr(X, 1, 16)",
    "replace(X, \"a\", \"4\")",
    "jsonencode({ value = X })",
    "format(\"line\\n%s\\nline\", X)",
    "\"postgres://app:${X}@db\"",
];

/// The ways in which a value `X` can reach a plan or a log. `N` is a number of the block's own.
const USES: [&str; 11] = [
    "resource \"terraform_data\" \"rN\" { input = X }",
    "resource \"terraform_data\" \"rN\" { triggers_replace = { a = [\"b\", X] } }",
    "resource \"terraform_data\" \"rN\" { input = { (X) = true } }",
    "resource \"terraform_data\" \"rN\" { for_each = toset([X]) }",
    "locals { lN = { a = X } }\nresource \"terraform_data\" \"rN\" { input = values(local.lN) }",
    "module \"mN\" {\n  source = \"../modules/store\"\n  value = X\n}",
    "module \"mN\" {\n  source = \"../modules/store\"\n  for_each = toset([X])\n  value = each.key\n}",
    "output \"oN\" { value = X }",
    "resource \"terraform_data\" \"rN\" {\n  input = X\n  triggers_replace = X\n  \
     provisioner \"local-exec\" {\n    command = \"echo \\\"$V\\\"\"\n    environment = { V = X }\n  }\n}",
    "resource \"terraform_data\" \"rN\" { input = X }\n\
     check \"cN\" {\n  assert {\n    condition = X == \"\"\n    error_message = \"It is ${X}.\"\n  }\n}",
    "resource \"terraform_data\" \"rN\" { input = X }\n\
     resource \"terraform_data\" \"sN\" { input = md5(terraform_data.rN.output) }",
];

const STORE: &str =
    "variable \"value\" {}\nresource \"terraform_data\" \"it\" { input = var.value }\n";
const PRIVATE: &str = "variable \"value\" { sensitive = true }\noutput \"value\" {\n  \
                       value = var.value\n  sensitive = true\n}\n";

/// Secrets that are marked, wrapped or fetched in this root, and others that only outputs mark.
const VAULT: &str = r#"
variable "marked" { sensitive = true }
variable "wrapped" {}
variable "passed" {}
variable "scalar" {}
variable "field" {}
variable "key" {}
variable "fed" {}
module "private" {
  source = "../modules/private"
  value  = var.passed
}
data "external" "login" { program = ["cat", "${path.module}/../.login"] }
provider "tls" {
  proxy {
    url      = "http://127.0.0.1:9"
    username = "ci"
    password = data.external.login.result.token
  }
}
data "tls_public_key" "unused" {
  count               = 0
  private_key_openssh = ""
}
resource "terraform_data" "marked" {
  input = [var.marked, sensitive(var.wrapped), module.private.value, sensitive(data.external.login.result.value)]
}
resource "terraform_data" "unmarked" { input = sha1(terraform_data.marked.output[0]) }
output "scalar" {
  value     = var.scalar
  sensitive = true
}
output "object" {
  value     = { database = "orders", password = var.field }
  sensitive = true
}
output "keyed" {
  value     = { (var.key) = "alice" }
  sensitive = true
}
output "fed" {
  value     = var.fed
  sensitive = true
}
output "plain" { value = "plain-output" }
"#;
const VARIABLES: [&str; 7] = ["marked", "wrapped", "passed", "scalar", "field", "key", "fed"];

/// How `app` gets each secret, with no mark.
const ENTRIES: [&str; 5] = [
    "data.terraform_remote_state.vault.outputs.scalar",
    "data.terraform_remote_state.vault.outputs.object.password",
    "keys(data.terraform_remote_state.vault.outputs.keyed)[0]",
    "data.terraform_remote_state.relay.outputs.passed_on",
    "var.fed",
];

/// What `app` has that is no secret.
const VISIBLE: &str = r#"
resource "terraform_data" "visible" {
  for_each = toset(["orders"])
  input    = data.terraform_remote_state.vault.outputs.plain
}
"#;

const SETTINGS: &str = r#"
[project]
name = "acme/planted"
[[defaults]]
after_plan = ["cat"]
[roots.app]
inputs = { fed = "vault:fed" }
[roots.relay.provides.sql]
interface = "sql"
outputs = ["passed_on"]
[offers.sql]
root = "relay"
endpoints = ["sql"]
"#;

#[test]
fn a_planted_secret_is_in_no_output_file_or_event() {
    let range = std::env::var("TERRACE_TEST_SEEDS").unwrap_or_else(|_| "0..2".to_owned());
    let (first, end) = range.split_once("..").expect("seeds are given as FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    assert!(!seeds.is_empty(), "{range} has no seeds");
    seeds.for_each(check);
}

/// Deploys a repository, rotates its secrets, and then removes all that used them.
fn check(seed: u64) {
    let (mut random, server) = (Random(seed), HttpBackend::start());
    let reads = read("vault") + &read("relay");
    let mut app = format!("{reads}variable \"fed\" {{}}\n{VISIBLE}");
    for (number, usage) in USES.iter().enumerate() {
        let entry = ENTRIES[(number + seed as usize) % ENTRIES.len()];
        let value = transformed(&transformed(entry, &mut random), &mut random);
        app += &(usage.replace('N', &number.to_string()).replace('X', &value) + "\n");
    }
    let passed_on = transformed(ENTRIES[random.below(3)], &mut random);
    let relay = format!("{}output \"passed_on\" {{ value = {passed_on} }}\n", read("vault"));
    let password = secret(&mut random);
    let settings = format!(
        "{SETTINGS}[roots.remote]\nbackend_config = {{ username = \"ci\", password = \"{password}\" }}\n"
    );
    let files = [
        ("vault/main.tf", VAULT),
        ("relay/main.tf", &relay),
        ("app/main.tf", &app),
        ("remote/main.tf", &(server.backend("remote") + "resource \"terraform_data\" \"it\" {}\n")),
        ("modules/store/main.tf", STORE),
        ("modules/private/main.tf", PRIVATE),
        ("terrace.toml", &settings),
    ];
    let mut site = Site::new(Engine::BOTH[(seed % 2) as usize], &files);
    let registry = site.path().join("registry.db").display().to_string();
    site.env.insert("TERRACE_REGISTRY".to_owned(), registry);
    site.env.insert("TERRACE_REGISTRY_KEY".to_owned(), "7".repeat(64));

    let mut secrets = BTreeSet::from([password]);
    for day in ["deployment", "rotation", "removal"] {
        if day == "removal" {
            site.write("app/main.tf", "variable \"fed\" {}\n");
        } else {
            let [token, value, values @ ..] = [(); 9].map(|()| secret(&mut random));
            site.write(".login", format!("{{\"token\": \"{token}\", \"value\": \"{value}\"}}"));
            let names = VARIABLES.map(|name| format!("TF_VAR_{name}"));
            site.env.extend(names.into_iter().zip(values.clone()));
            secrets.extend(values.into_iter().chain([token, value]));
        }
        let said = run_everything(&site);
        ["vault", "relay", "app"]
            .iter()
            .for_each(|root| add_stored(&site.state(root), &mut secrets));
        if day != "rotation" {
            assert_mentions(&said, &["terraform_data.visible[\"orders\"]", "\"plain-output\""]);
        }
        let context = format!("seed {seed}, {day}:\n{relay}{app}");
        assert_absent(&secrets, &said, &context);
        assert_absent_in_files(&secrets, site.path(), &context);
    }
}

fn transformed(expression: &str, random: &mut Random) -> String {
    TRANSFORMS[random.below(TRANSFORMS.len())].replace('X', expression)
}

fn secret(random: &mut Random) -> String {
    const CHARACTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    let mut part = || -> String {
        (0..18).map(|_| char::from(CHARACTERS[random.below(CHARACTERS.len())])).collect()
    };
    format!("{}#&{}", part(), part())
}

/// Plans, shows and applies, with no second approval. Gives all that was printed.
fn run_everything(site: &Site) -> String {
    let lines = [
        "plan --out plan.json --events plan.events --report-file plan.report",
        "show plan.json --format json",
        "show plan.json --format json --root app",
        "show plan.json --format markdown",
        "show plan.json --format html",
        "apply plan.json --events apply.events --report-file apply.report",
        "output",
    ];
    lines.iter().map(|line| site.expect(0, line).to_string()).collect()
}

/// Adds each string of a state that is computed from a secret.
fn add_stored(state: &Value, secrets: &mut BTreeSet<String>) {
    fn add(value: &Value, secrets: &mut BTreeSet<String>) {
        match value {
            Value::String(text) => drop(secrets.insert(text.clone())),
            Value::Array(items) => items.iter().for_each(|item| add(item, secrets)),
            Value::Object(map) => {
                secrets.extend(map.keys().cloned());
                map.values().for_each(|item| add(item, secrets));
            }
            _ => {}
        }
    }
    let resources = state["resources"].as_array().unwrap().iter();
    let managed = resources.filter(|resource| resource["mode"] == "managed");
    for object in managed.flat_map(|resource| resource["instances"].as_array().unwrap()) {
        add(&object["index_key"], secrets);
        add(&object["attributes"]["input"]["value"], secrets);
        add(&object["attributes"]["triggers_replace"]["value"], secrets);
    }
    state["outputs"].as_object().unwrap().values().for_each(|it| add(&it["value"], secrets));
}

#[track_caller]
fn assert_absent(secrets: &BTreeSet<String>, text: &str, context: &str) {
    let runs = secrets.iter().flat_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric()));
    let pieces: BTreeSet<_> = runs.flat_map(|run| run.as_bytes().windows(PIECE)).collect();
    assert!(pieces.len() > 100);
    if let Some(at) = text.as_bytes().windows(PIECE).position(|piece| pieces.contains(piece)) {
        let around =
            text.floor_char_boundary(at.saturating_sub(300))..text.ceil_char_boundary(at + 60);
        panic!("{context}\n{} is in:\n{}", &text[at..at + PIECE], &text[around]);
    }
}

/// Looks in every file but the states, and those through which the secrets were planted.
fn assert_absent_in_files(secrets: &BTreeSet<String>, dir: &Path, context: &str) {
    for entry in std::fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let (name, kind) = (entry.file_name().into_string().unwrap(), entry.file_type().unwrap());
        if kind.is_dir() && name != ".terraform" {
            assert_absent_in_files(secrets, &entry.path(), context);
        } else if kind.is_file()
            && !name.contains(".tfstate")
            && ![".login", "terrace.toml"].contains(&&*name)
        {
            let text = String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into_owned();
            assert_absent(secrets, &text, &format!("{context}\n{}:", entry.path().display()));
        }
    }
}
