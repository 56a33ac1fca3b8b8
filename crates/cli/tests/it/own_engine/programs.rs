//! What a provisioner or an `external` program finds when it runs.

use std::collections::BTreeSet;

use terrace_testkit::Engine;

use super::{KILL_TERRACE, assert_tree_is, attributes, run_until_killed, running, tree};
use crate::harness::{Site, assert_mentions, source};

/// The roots `provisioner` and `external`, whose programs add their environment to a file `seen`.
fn programs_that_note_their_environment() -> Site {
    let external = r#"
data "external" "it" {
  program = ["sh", "-c", "env >>seen; echo {}"]
}
resource "terraform_data" "it" { input = data.external.it.result }
"#;
    let provisioner = running("env >>seen");
    Site::new(
        Engine::Tofu,
        &[("provisioner/main.tf", &provisioner), ("external/main.tf", external)],
    )
}

/// Each different value that a root's program has seen in a variable.
fn seen(site: &Site, root: &str, name: &str) -> Vec<String> {
    let (text, prefix) = (site.read(format!("{root}/seen")), format!("{name}="));
    let mut values: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix(&prefix)).map(str::to_owned).collect();
    values.dedup();
    values
}

#[test]
fn programs_see_their_workspace_and_nothing_that_was_set_for_the_engine() {
    let site = programs_that_note_their_environment();
    site.write(
        "terrace.toml",
        "[[defaults]]\ninstances = [\"prod\"]\nworkspace = \"{instance}\"\n",
    );
    site.apply();
    site.expect(0, "plan --detailed-exitcode");
    for root in ["provisioner", "external"] {
        assert_eq!(seen(&site, root, "TF_WORKSPACE"), ["prod"], "{root}");
        for name in ["TF_DATA_DIR", "TF_PLUGIN_CACHE_DIR", "TF_IN_AUTOMATION", "GOGC", "GOMEMLIMIT"]
        {
            assert_eq!(seen(&site, root, name), [""; 0], "{name} in {root}");
        }
    }
}

#[test]
fn programs_have_the_environment_of_a_stock_run() {
    let noted = |site: &Site, root: &str| -> BTreeSet<String> {
        let text = site.read(format!("{root}/seen"));
        std::fs::remove_file(site.path().join(root).join("seen")).unwrap();
        // The engine makes these anew for each provider that it starts.
        let is_random = |line: &&str| {
            line.starts_with("PLUGIN_") || line.starts_with("-----") || !line.contains('_')
        };
        let is_variable = |line: &&str| line.split_once('=').is_some_and(|it| !it.1.is_empty());
        let lines = text.lines().filter(|line| is_variable(line) && !is_random(line));
        lines.map(str::to_owned).collect()
    };
    let mut site = programs_that_note_their_environment();
    let given = [
        ("TF_CLI_ARGS", "-no-color"),
        ("TF_CLI_ARGS_apply", "-parallelism=3"),
        ("TF_CLI_ARGS_init", "-lock-timeout=1m"),
        ("TF_CLI_ARGS_plan", "-parallelism=2 -refresh=true"),
    ];
    site.env.extend(given.map(|(name, value)| (name.to_owned(), value.to_owned())));
    site.apply();
    for root in ["provisioner", "external"] {
        let ours = noted(&site, root);
        assert!(ours.contains("TF_CLI_ARGS_plan=-parallelism=2 -refresh=true"), "{ours:?}");
        std::fs::remove_file(site.path().join(root).join("terraform.tfstate")).unwrap();
        site.stock_apply(Engine::Tofu, root);
        assert_eq!(ours, noted(&site, root), "{root}");
    }
}

#[test]
fn programs_see_what_the_user_has_set() {
    let mut site = programs_that_note_their_environment();
    let given = [("TF_WORKSPACE", "prod"), ("TF_IN_AUTOMATION", "mine"), ("GOGC", "77")];
    site.env.extend(given.map(|(name, value)| (name.to_owned(), value.to_owned())));
    site.apply();
    for root in ["provisioner", "external"] {
        for (name, value) in given {
            assert_eq!(seen(&site, root, name), [value], "{name} in {root}");
        }
    }
}

#[test]
fn an_engine_that_a_provisioner_runs_elsewhere_has_a_state_of_its_own() {
    let site = Site::new(
        Engine::Tofu,
        &[
            ("terrace.toml", "[project]\nexclude = [\"a/inner\"]\n"),
            ("a/main.tf", &source("outer")),
            ("a/inner/main.tf", "resource \"terraform_data\" \"inner\" {}\n"),
            ("b/main.tf", &source("other")),
        ],
    );
    site.apply();
    let id = attributes(&site, "a", "it")["id"].clone();
    let command = "cd inner && tofu init -input=false -force-copy && tofu apply -auto-approve >log";
    site.write("a/step.tf", running(command));
    site.apply();
    assert_eq!(attributes(&site, "a", "it")["id"], id);
    assert_mentions(&site.read("a/inner/log"), &["1 added, 0 changed, 0 destroyed"]);
    assert_ne!(site.state("a/inner")["lineage"], site.state("a")["lineage"]);
    site.assert_stock_plans_empty(&["a", "a/inner", "b"]);
}

/// An applied instance `a@prod`. The user's `.terraform` has another workspace selected, and lacks
/// a provider that the root has gained since, so terrace cannot use it as it is.
fn initialised_by_the_user() -> Site {
    let root =
        source("stored") + "terraform {\n  backend \"local\" { workspace_dir = \"states\" }\n}\n";
    let settings = "[roots.a]\ninstances = [\"prod\"]\nworkspace = \"{instance}\"\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &root), ("terrace.toml", settings)]);
    site.apply();
    site.stock_init(Engine::Tofu, "a");
    site.stock(Engine::Tofu, "a", &["workspace", "new", "mine"]).success();
    // It waits for the provisioner, so that the state file is not being written while that reads it.
    let gained = "resource \"null_resource\" \"it\" { depends_on = [terraform_data.step] }\n";
    site.write("a/gained.tf", gained);
    site
}

#[test]
fn a_provisioner_can_run_the_engine_in_its_own_root() {
    let site = initialised_by_the_user();
    let data_dir = site.path().join("a/.terraform");
    let before = tree(&data_dir);
    site.write("a/step.tf", running("tofu workspace show >seen && tofu output -raw value >>seen"));
    site.apply();
    assert_eq!(site.read("a/seen"), "prod\nstored");
    assert_tree_is(&data_dir, &before, "after the apply");
}

#[test]
fn the_data_directory_of_the_user_is_put_back_after_a_kill() {
    let site = initialised_by_the_user();
    let data_dir = site.path().join("a/.terraform");
    let before = tree(&data_dir);
    site.write("a/step.tf", running(KILL_TERRACE));
    run_until_killed(&site, "apply --auto-approve");
    site.expect(0, "recover --auto-approve");
    assert_tree_is(&data_dir, &before, "after recovery");
}

#[test]
fn the_provisioner_of_a_removed_block_is_run() {
    let files = [("a/main.tf", &*source("one")), ("b/main.tf", &source("two"))];
    let site = Site::new(Engine::Terraform, &files);
    site.apply();
    let removed = r#"
removed {
  from = terraform_data.it
  lifecycle { destroy = true }
  provisioner "local-exec" {
    when    = destroy
    command = "printf %s ${self.input} >farewell"
  }
}
"#;
    site.write("a/main.tf", removed);
    site.apply();
    assert_eq!(site.read("a/farewell"), "one");
}
