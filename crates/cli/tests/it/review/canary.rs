//! A secret reaches nothing that terrace prints or saves for people.

use terrace_testkit::{Engine, HttpBackend};

use crate::harness::{Site, assert_mentions};

const UP: &str = r#"
variable "token" {
  sensitive = true
}
variable "role" {}
resource "terraform_data" "it" {
  input = var.token
}
output "secret" {
  value     = { password = "canary-output-${md5(var.token)}", token = var.token }
  sensitive = true
}
"#;

/// The engine does not mark what it reads from another state, and prints it.
const DOWN: &str = r#"
terraform {
  backend "local" {}
}
locals {
  secret = data.terraform_remote_state.up.outputs.secret
}
resource "terraform_data" "it" {
  input            = "user:${local.secret.password}"
  triggers_replace = local.secret
  provisioner "local-exec" {
    command = "echo ${local.secret.password}; test ! -e ../.fail"
  }
}
"#;

const SETTINGS: &str = r#"
[roots.up]
backend_config = { username = "ci", password = "canary-backend" }
credentials = ["role"]
[[defaults]]
after_plan = ['cat', 'test ! -e .refuse || { cat; exit 1; }']
after_apply = ['cat']
"#;

#[test]
fn no_form_of_a_plan_or_an_apply_holds_a_secret() {
    let server = HttpBackend::start();
    let read = format!(
        "data \"terraform_remote_state\" \"up\" {{\n  backend = \"http\"\n  \
         config = {{ address = \"{}\", username = \"ci\", password = \"canary-backend\" }}\n}}\n",
        server.address("up")
    );
    let (up, down) = (server.backend("up") + UP, read + DOWN);
    let mut site = Site::new(
        Engine::Tofu,
        &[("up/main.tf", &up), ("down/main.tf", &down), ("terrace.toml", SETTINGS)],
    );
    site.env.insert("TF_VAR_role".to_owned(), "canary-role".to_owned());

    // A first deployment; then a change under a key, which fails downstream; then a refusal.
    for (round, key, flag, plan_code, apply_code) in
        [(1, "", "", 0, 0), (2, "canary-key", ".fail", 0, 1), (3, "", ".refuse", 1, 1)]
    {
        site.env.insert(
            "TF_VAR_token".to_owned(),
            format!("canary-variable-{round} \"<&>\" canary-tail"),
        );
        site.env.insert("TERRACE_DIGEST_KEY".to_owned(), key.to_owned());
        if !flag.is_empty() {
            site.write(flag, "");
        }
        let mut all = String::new();
        for (code, line) in [
            (plan_code, "plan --out .plan --events .plan-events --report-file .plan-report"),
            (0, "show .plan"),
            (0, "show .plan --format json"),
            (0, "show .plan --format json --root down"),
            (0, "show .plan --format markdown"),
            (0, "show .plan --format html"),
            (0, "list --why"),
            (apply_code, "apply .plan --json --events .events --report-file .report"),
            (0, "output"),
        ] {
            all += &site.expect(code, line).to_string();
        }
        all.extend(
            [".plan", ".plan-events", ".plan-report", ".events", ".report"]
                .map(|file| site.read(file)),
        );
        assert_mentions(&all, &["user:", "\"type\":\"guard\"", "terraform_data.it"]);
        if let Some(at) = all.find("canary") {
            panic!(
                "round {round}: {}",
                &all[all.floor_char_boundary(at.saturating_sub(400))
                    ..all.ceil_char_boundary(at + 80)]
            );
        }
        assert_mentions(
            &site.read("down/terraform.tfstate"),
            &["canary-output-", "canary-variable-"],
        );
    }
}
