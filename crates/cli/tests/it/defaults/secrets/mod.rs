//! No secret reaches a saved plan, a report, a log or a plain offer.

mod planted;

use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions, column, read};

const PASSWORD: &str = "pw-8c1f0a77d2";

const DB: &str = r#"
output "connection" {
  value     = { database = "orders", user = "postgres", password = "pw-8c1f0a77d2" }
  sensitive = true
}
output "host" { value = "db-0a1b2c3d4e5f.internal" }
"#;

fn with_reader(blocks: &str) -> Site {
    let app = read("db") + "locals { db = data.terraform_remote_state.db.outputs }\n" + blocks;
    Site::new(Engine::Tofu, &[("db/main.tf", DB), ("app/main.tf", &app)])
}

/// What a plan prints and saves.
fn planned(site: &Site) -> String {
    site.expect(0, "plan --out plan.json").to_string() + &site.read("plan.json")
}

#[test]
fn the_words_of_a_sensitive_object_stay_where_they_merely_recur() {
    let site = with_reader(
        "resource \"terraform_data\" \"postgres\" {\n  for_each = toset([\"orders\", \"scratch\"])\n  \
         input = { name = each.key, host = local.db.host, password = local.db.connection.password }\n}\n",
    );
    assert_mentions(
        &site.expect(0, "apply --auto-approve").to_string(),
        &["name     = \"orders\""],
    );
    site.write("app/main.tf", "");
    site.write("terrace.toml", "[roots.app]\nprotect = [\"terraform_data.*\"]\n");
    let ran = site.expect(1, "plan");
    assert_mentions(
        &ran.stdout,
        &["terraform_data.postgres[\"orders\"] will be destroyed", "db-0a1b2c3d4e5f.internal"],
    );
    assert_mentions(&ran.stderr, &["terraform_data.postgres[\"orders\"]"]);
    assert!(!ran.to_string().contains(PASSWORD), "{ran}");
}

#[test]
fn an_old_secret_stays_hidden_once_its_root_is_gone() {
    let site = with_reader(
        "resource \"terraform_data\" \"it\" { input = [upper(local.db.connection.password), \"kept\"] }\n",
    );
    site.apply();
    site.remove("db");
    site.write(
        "app/main.tf",
        "resource \"terraform_data\" \"it\" { input = [\"none\", \"kept\"] }\n",
    );
    let said = planned(&site);
    assert_mentions(&said, &["(sensitive) -> \"none\""]);
    assert!(!said.to_lowercase().contains(PASSWORD), "{said}");
    site.expect(0, "apply plan.json");
}

#[test]
fn a_failed_provisioner_does_not_quote_its_command() {
    let site = with_reader(
        "resource \"terraform_data\" \"it\" {\n  provisioner \"local-exec\" {\n    \
         command = \"echo ${substr(md5(local.db.connection.password), 0, 6)}marker; exit 7\"\n  }\n}\n",
    );
    let said = site.expect(1, "apply --auto-approve").to_string();
    assert_mentions(&said, &["It exited with 7"]);
    assert!(!said.contains("marker"), "{said}");
}

#[test]
fn a_secret_from_a_data_source_may_change_before_the_apply() {
    let app = "data \"external\" \"login\" { program = [\"cat\", \"../.login\"] }\n\
               resource \"terraform_data\" \"it\" { input = sensitive(data.external.login.result.token) }\n";
    let mut site = Site::new(
        Engine::Tofu,
        &[("app/main.tf", app), (".login", "{\"token\": \"first-token\"}")],
    );
    site.env.insert("TERRACE_DIGEST_KEY".to_owned(), "a key for this test".to_owned());
    assert!(!planned(&site).contains("first-token"));
    site.write(".login", "{\"token\": \"second-token\"}");
    assert_eq!(column(&site.json(0, "apply plan.json"), "status"), "app=applied");
}

#[test]
fn the_size_of_a_saved_plan_follows_the_change() {
    let app = |count: usize| {
        format!(
            "variable \"v\" {{}}\nresource \"terraform_data\" \"changed\" {{ input = var.v }}\n\
             resource \"terraform_data\" \"same\" {{\n  count = {count}\n  input = \"unchanged-value\"\n}}\n"
        )
    };
    let site = Site::new(Engine::Tofu, &[("app/main.tf", &app(40))]);
    site.expect(0, "apply --auto-approve --var v=one");
    site.expect(0, "plan --out plan.json --var v=two");
    let saved = site.read("plan.json");
    assert!(!saved.contains("unchanged-value") && saved.len() < 6_000, "{saved}");
}

#[test]
fn an_object_that_is_forgotten_keeps_its_secrets() {
    let site = with_reader(
        "resource \"terraform_data\" \"it\" { input = [md5(local.db.connection.password), \"kept\"] }\n",
    );
    site.apply();
    let stored = &site.state("app")["resources"][1]["instances"][0]["attributes"]["input"];
    let hash = stored["value"][0].as_str().unwrap();
    let removed = "removed {\n  from = terraform_data.it\n  lifecycle { destroy = false }\n}\n";
    site.write("app/main.tf", removed);
    let said = planned(&site);
    assert_mentions(&said, &["\"kept\",", "(sensitive),"]);
    assert!(!said.contains(hash), "{said}");
}

#[test]
fn the_text_around_a_secret_is_shown_and_approved() {
    let site = with_reader(
        "resource \"terraform_data\" \"it\" { input = \"app:${local.db.connection.password}@${local.db.host}\" }\n",
    );
    site.expect(0, "apply db --auto-approve");
    let said = site.expect(0, "plan app --out plan.json").to_string();
    assert_mentions(&said, &["\"app:(sensitive)@db-0a1b2c3d4e5f.internal\""]);
    site.write("db/main.tf", DB.replace("db-0a1b2c3d4e5f", "elsewhere"));
    site.expect(0, "apply db --auto-approve");
    site.expect(3, "apply plan.json");
}
