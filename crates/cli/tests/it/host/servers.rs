//! Large providers, on real servers.

use terrace_testkit::{Engine, Kubernetes, Moto, Postgres, server_providers};

use super::{calls, compare_and_apply, watched};
use crate::harness::{column, read};

fn aws(name: &str, value: &str) -> String {
    format!(
        r#"
provider "aws" {{
  default_tags {{ tags = {{ Owner = "{name}" }} }}
}}
resource "aws_ssm_parameter" "it" {{
  name           = "/{name}"
  type           = "String"
  insecure_value = {value}
}}
output "value" {{ value = aws_ssm_parameter.it.insecure_value }}
"#
    )
}

#[test]
fn aws_roots_with_settings_of_their_own_are_planned_and_applied_as_without_the_host() {
    let moto = Moto::start();
    let reader = read("a") + &aws("b", "data.terraform_remote_state.a.outputs.value");
    let mut site = watched(Engine::Tofu, &[("a/main.tf", &aws("a", "1")), ("b/main.tf", &reader)]);
    site.env.extend(moto.variables());
    compare_and_apply(&site);
    for root in ["a", "b"] {
        let state = site.state(root);
        let mut resources = state["resources"].as_array().unwrap().iter();
        let parameter = resources.find(|it| it["mode"] == "managed").unwrap();
        assert_eq!(parameter["instances"][0]["attributes"]["tags_all"]["Owner"], root);
    }
    assert_eq!(site.output("b", "value"), "1");
    site.assert_stock_plans_empty(&["b"]);
}

const DEFINITION: &str = r#"
resource "kubernetes_manifest" "it" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "widgets.example.com" }
    spec = {
      group = "example.com"
      scope = "Cluster"
      names = { plural = "widgets", kind = "Widget" }
      versions = [{
        name = "v1", served = true, storage = true
        schema = { openAPIV3Schema = { type = "object", properties = { owner = { type = "string" } } } }
      }]
    }
  }
  wait {
    condition {
      type   = "Established"
      status = "True"
    }
  }
}
output "group" { value = kubernetes_manifest.it.manifest.spec.group }
"#;

const WIDGET: &str = r#"
resource "kubernetes_manifest" "it" {
  manifest = {
    apiVersion = "${data.terraform_remote_state.types.outputs.group}/v1"
    kind       = "Widget"
    metadata   = { name = "it" }
    owner      = data.terraform_remote_state.database.outputs.role
  }
}
output "owner" { value = kubernetes_manifest.it.object.owner }
"#;

fn role(name: &str) -> String {
    format!(
        r#"
resource "postgresql_role" "it" {{ name = "{name}" }}
output "role" {{ value = postgresql_role.it.name }}
"#
    )
}

#[test]
fn a_type_that_one_root_defines_is_seen_by_the_next_and_a_change_goes_through_both_servers() {
    let (cluster, postgres) = (Kubernetes::start(), Postgres::start());
    let app = read("types") + &read("database") + WIDGET;
    let files =
        [("types/main.tf", DEFINITION), ("database/main.tf", &role("one")), ("app/main.tf", &app)];
    let mut site = watched(Engine::Tofu, &files);
    site.env.extend(
        [server_providers(), cluster.variables(), postgres.variables()].into_iter().flatten(),
    );

    assert_eq!(column(&site.apply(), "status"), "app=applied database=applied types=applied");
    assert!(!calls(&site).contains("stock plan"));
    assert_eq!(site.output("app", "owner"), "one");

    site.write("database/main.tf", role("two"));
    let plan = compare_and_apply(&site);
    assert_eq!(column(&plan, "status"), "app=preview database=changes types=no-changes");
    assert_eq!(
        postgres.query("select rolname from pg_roles where rolname in ('one', 'two')"),
        "two\n"
    );
    site.assert_stock_plans_empty(&["app", "database", "types"]);
}
