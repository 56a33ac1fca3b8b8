//! The text of the copy and of the generated root, and the way back from it.

use insta::assert_snapshot;
use terrace_compose::{Feed, MemberSpec, compose};
use terrace_testkit::Repo;

use crate::setup::{GROUP, compose_all, listing, load, read};

const NET: (&str, &str) =
    ("net/main.tf", "output \"id\" { value = 1 }\noutput \"unused\" { value = 2 }\n");

#[test]
fn a_read_is_wired_and_gated() {
    let app = read("net")
        + r#"terraform {
  backend "local" {}
}
variable "size" {}
resource "terraform_data" "one_line" { input = data.terraform_remote_state.net.outputs.id }
resource "terraform_data" "waits" {
  input      = var.size
  depends_on = [data.terraform_remote_state.net]
}
output "secret" {
  value     = 1
  sensitive = true
}
"#;
    let repo = Repo::with(&[NET, ("app/main.tf", &app), ("app/terraform.tfvars", "size = 3")]);
    let composition = compose_all(&repo);
    assert_snapshot!(format!("{}=== variables\n{}", listing(&repo), composition.var_file));
}

#[test]
fn paths_keep_their_values_and_are_fixed_where_they_are_used() {
    let app = r#"module "a" { source = "../modules/where" }
module "b" { source = "../modules/where" }
resource "terraform_data" "d" {
  input = [path.root, path.cwd, abspath("x"), file("${path.module}/x"), [for path in [] : path.module]]
  provisioner "local-exec" { command = "true" }
}
"#;
    let module =
        ("modules/where/main.tf", "output \"here\" { value = path.module } # path.module\n");
    let repo = Repo::with(&[("app/main.tf", app), module]);
    compose_all(&repo);
    assert_snapshot!(listing(&repo));
}

#[test]
fn equal_provider_configurations_are_shared_and_secrets_stay_out_of_files() {
    let one = r#"variable "role" { sensitive = true }
provider "aws" {
  region = lower("EAST")
  assume_role { role_arn = var.role }
}
provider "aws" { alias = "a" }
provider "aws" { alias = "b" }
resource "random_id" "implied" {}
"#;
    let two = r#"variable "other" { sensitive = true }
provider "aws" {
  alias = "main"
  dynamic "assume_role" {
    for_each = [1]
    content { role_arn = var.other }
  }
  region = "east"
}
provider "tls" {
  proxy { url = terraform_data.proxy.output }
}
"#;
    let repo = Repo::with(&[
        ("one/main.tf", one),
        ("one/terraform.tfvars", "role = \"hunter2\""),
        ("two/main.tf", two),
        ("two/terraform.tfvars", "other = \"hunter2\""),
    ]);
    let composition = compose_all(&repo);
    assert!(!listing(&repo).contains("hunter2") && composition.var_file.contains("hunter2"));
    assert!(!format!("{composition:?}").contains("hunter2"));
    assert_snapshot!(format!("{}{:?}", listing(&repo), composition.members[1].providers));
}

#[test]
fn a_shared_providers_files_are_found_from_the_real_directory() {
    let app =
        r#"provider "aws" { shared_config_files = ["config", "~/.aws/config", "$HOME/config"] }"#;
    let repo = Repo::with(&[("app/main.tf", app)]);
    compose_all(&repo);
    let expected = r#"shared_config_files = ["<top>/app/config", "~/.aws/config", "$HOME/config"]"#;
    assert!(listing(&repo).contains(expected), "{}", listing(&repo));
}

#[test]
fn json_stays_json() {
    let app = r#"{
  "terraform": { "backend": { "local": {} }, "required_version": ">= 1" },
  "provider": { "aws": [{ "region": "east" }, { "alias": "w", "region": "west" }] },
  "data": { "terraform_remote_state": { "net": {
    "backend": "local", "config": { "path": "../net/terraform.tfstate" } } } },
  "import": [{ "to": "terraform_data.d", "id": "x" }],
  "resource": { "terraform_data": { "empty": {}, "d": {
    "input": ["a, ]", "${data.terraform_remote_state.net.outputs.id} in ${path.module}"],
    "depends_on": [] } } }
}"#;
    let repo = Repo::with(&[NET, ("app/main.tf.json", app)]);
    compose_all(&repo);
    let copy = repo.read(format!("{GROUP}/members/app/main.tf.json"));
    serde_json::from_str::<serde_json::Value>(&copy).unwrap();
    assert_snapshot!(listing(&repo));
}

#[test]
fn every_line_leads_back_to_the_users() {
    let app = read("net")
        + "resource \"terraform_data\" \"a\" { input = \"first\" }\r\n\
           resource \"terraform_data\" \"b\" {\r\n  input = \"second\"\r\n}\r\n\
           provider \"tls\" {\n  proxy { url = data.terraform_remote_state.net.outputs.id }\n}\n\
           output \"third\" { value = 3 }\n";
    let repo = Repo::with(&[NET, ("app/main.tf", &app)]);
    let composition = compose_all(&repo);
    let locate = |file: &str, text: &str| {
        let line =
            repo.read(format!("{GROUP}/{file}")).lines().position(|line| line.contains(text));
        let place = composition.locate(file, Some(line.unwrap() + 1)).remove(0);
        assert_eq!((place.member.as_str(), place.file.as_str()), ("app", "app/main.tf"));
        (place.line.unwrap(), place.guard)
    };
    for (text, line) in
        [("\"a\"", 5), ("first", 5), ("\"b\"", 6), ("second", 7), ("proxy", 10), ("third", 12)]
    {
        assert_eq!(locate("members/app/main.tf", text), (line, false), "{text}");
    }
    assert_eq!(locate("members/app/terrace.tf", "terrace_read_0"), (1, false));
    assert_eq!(locate("main.tf", "module.app.third"), (12, false));
    assert_eq!(locate("main.tf", "count ="), (9, true));
    assert_eq!(composition.locate("main.tf", Some(1)), []);
}

#[test]
fn a_chain_of_gates_grows_by_one_step_for_each_member() {
    let repo = Repo::with(&[("r0/main.tf", "")]);
    (1..30).for_each(|n| repo.write(format!("r{n}/main.tf"), read(&format!("r{}", n - 1))));
    compose_all(&repo);
    let gate = "terrace_after_r29 = [[module.r28, local.terrace_after_r28], true][1]";
    assert!(repo.read(format!("{GROUP}/main.tf")).contains(gate));
}

#[test]
fn a_missing_output_for_a_variable_names_the_member() {
    let settings = ("terrace.toml", "[roots.app]\ninputs = { id = \"net:id\" }");
    let repo = Repo::with(&[NET, ("app/main.tf", "variable \"id\" {}"), settings]);
    let project = load(&repo);
    let feeds = [("net".into(), Feed::Stored([].into()))].into();
    let member = MemberSpec { instance: &project.instances["app"], feeds, gate: vec![] };
    let error = compose(&repo.path().join(GROUP), &[member]).unwrap_err();
    assert_eq!(error.member(), Some(&"app".into()));
    assert!(error.to_string().contains("net has no output `id`; apply net first"), "{error}");
}
