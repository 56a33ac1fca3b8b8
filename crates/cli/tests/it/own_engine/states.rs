//! The states are those of a stock run, and none is lost.

use std::fs;

use serde_json::Value;
use terrace_testkit::Engine;

use super::{KILL_TERRACE, attributes, run_until_killed, running};
use crate::harness::{Site, read, reader, source};

#[test]
fn a_deprecated_output_is_stored_or_refused_as_the_engine_does() {
    let deprecated = "output \"old\" {\n  value = 1\n  deprecated = \"Use another.\"\n}\n";
    let files = [("a/main.tf", deprecated), ("b/main.tf", &source("one"))];

    let site = Site::new(Engine::Tofu, &files);
    site.apply();
    assert_eq!(site.state("a")["outputs"]["old"]["deprecated"], "Use another.");

    let site = Site::new(Engine::Terraform, &files);
    site.stock(Engine::Terraform, "a", &["plan"]).exits(1);
    site.expect(1, "apply --auto-approve");
    assert!(!site.has_state("a"));
}

#[test]
fn the_record_of_a_read_is_renewed_in_a_root_with_no_changes() {
    let unused = read("up") + &source("constant");
    let configures = read("up")
        + r#"
provider "tls" {
  proxy { url = data.terraform_remote_state.up.outputs.value }
}
resource "tls_private_key" "it" { algorithm = "ED25519" }
"#;
    let site = Site::new(
        Engine::Tofu,
        &[
            ("up/main.tf", &source("http://127.0.0.1:1")),
            ("unused/main.tf", &unused),
            ("configures/main.tf", &configures),
        ],
    );
    site.apply();
    site.write("up/main.tf", source("http://127.0.0.1:9"));
    site.apply();
    for root in ["unused", "configures"] {
        let outputs = &attributes(&site, root, "up")["outputs"]["value"];
        assert_eq!(outputs["value"], "http://127.0.0.1:9", "{root}");
    }
}

#[test]
fn a_root_that_was_finished_before_a_kill_has_its_outputs() {
    let site = Site::chain(Engine::Tofu);
    site.write("b/main.tf", reader("a") + &running(KILL_TERRACE));
    run_until_killed(&site, "apply --auto-approve");
    site.expect(0, "recover --auto-approve");
    assert_eq!(site.output("a", "value"), "one");
    assert_eq!(site.output("a", "id"), attributes(&site, "a", "it")["id"]);
}

/// Applies while the engine can write neither its state nor `errored.tfstate`, and looks for the
/// new object in what terrace says. `more_harm` is a further shell command of the provisioner.
fn check_last_copy(engine: Engine, more_harm: &str) {
    let site = Site::new(engine, &[("a/main.tf", &source("one"))]);
    site.apply();
    // A directory in a file's place stops the superuser too. The engine has its state file open
    // already, but does not write to it without making the backup first.
    let harm = "rm -f terraform.tfstate.backup; mkdir terraform.tfstate.backup errored.tfstate";
    let command = format!("printf %s ${{self.id}} >../made; {harm}; {more_harm}");
    site.write("a/step.tf", running(&command));
    let ran = site.expect(1, "apply --auto-approve");
    let made = site.read("made");
    assert!(!site.read("a/terraform.tfstate").contains(&made), "the state was saved after all");

    let said = ran.stdout + &ran.stderr;
    let has_state = |text: &str| {
        text.match_indices('{').any(|(start, _)| {
            let mut values =
                serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
            matches!(values.next(), Some(Ok(state))
                if state["lineage"] == site.state("a")["lineage"]
                    && state["resources"].to_string().contains(&made))
        })
    };
    let words = said.split_whitespace();
    let paths = words.map(|word| word.trim_matches(['`', '"', ',', ':']).trim_end_matches('.'));
    let mut named = paths.filter_map(|path| fs::read_to_string(site.path().join(path)).ok());
    assert!(has_state(&said) || named.any(|text| has_state(&text)), "{engine}:\n{said}");
}

#[test]
fn a_state_that_the_engine_can_only_print_reaches_the_user() {
    for engine in Engine::BOTH {
        check_last_copy(engine, "true");
    }
}

#[test]
fn that_state_reaches_the_user_when_terrace_cannot_write_in_the_checkout_either() {
    check_last_copy(Engine::Tofu, "rm -rf ../.terrace; touch ../.terrace");
}
