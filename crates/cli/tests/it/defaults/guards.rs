//! A guard that cannot tell fails closed.

use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions, source};

fn database(name: &str, generation: u32) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{ triggers_replace = {generation} }}\n")
}

#[test]
fn protect_outlasts_a_new_name_of_the_object_or_of_its_root() {
    let settings = "[[defaults]]\nmatch = 'db'\nprotect = ['terraform_data.main']\n";
    let site = Site::new(
        Engine::Tofu,
        &[("terrace.toml", settings), ("db/main.tf", &database("main", 1))],
    );
    site.apply();
    site.write("db/main.tf", database("primary", 1));
    site.write(
        "db/moved.tf",
        "moved {\n from = terraform_data.main\n to = terraform_data.primary\n}\n",
    );
    site.apply();

    site.write("db/main.tf", database("primary", 2));
    let refusal = || site.expect(1, "apply --auto-approve").stderr;
    assert_mentions(&refusal(), &["terraform_data.primary (protected by `terraform_data.main`)"]);
    site.remove("db/moved.tf");
    assert_mentions(&refusal(), &["names nothing and so stands for `terraform_data.*`"]);
    std::fs::rename(site.path().join("db"), site.path().join("database")).unwrap();
    assert_mentions(&refusal(), &["`db` fits nothing", "--allow-protected"]);
    site.expect(0, "apply --auto-approve --allow-protected");
}

#[test]
fn a_policy_check_that_fits_no_root_stops_every_change() {
    let settings = "[[defaults]]\nmatch = 'aa'\nafter_plan = 'false'\n";
    let site =
        Site::new(Engine::Tofu, &[("terrace.toml", settings), ("a/main.tf", &source("one"))]);
    assert_mentions(
        &site.expect(1, "apply --auto-approve").stderr,
        &["`after_plan` guards nothing"],
    );
    assert!(!site.has_state("a"));
}

#[test]
fn every_command_refuses_a_workspace_that_it_would_not_use() {
    let settings = "[[defaults]]\ninstances = ['staging', 'prod']\nworkspace = '{instance}'\n";
    let mut site =
        Site::new(Engine::Tofu, &[("terrace.toml", settings), ("a/main.tf", &source("one"))]);
    site.expect(0, "plan --out saved.plan");
    site.env.insert("TF_WORKSPACE".into(), "staging".into());
    for line in [
        "list",
        "plan",
        "apply saved.plan",
        "destroy a",
        "output a",
        "state pull a@prod",
        "exec a@prod -- show",
    ] {
        assert_mentions(&site.expect(1, line).stderr, &["TF_WORKSPACE is `staging`", "--instance"]);
    }
    site.expect(0, "plan --instance staging");

    site.env.remove("TF_WORKSPACE");
    site.write("a/.terraform/environment", "pr-12");
    assert_mentions(
        &site.expect(1, "destroy a --auto-approve").stderr,
        &["`pr-12` is selected in a"],
    );
    site.expect(0, "list a@prod");
}
