//! A root that fails does not take the others' work or states with it.

use terrace_testkit::{Engine, HttpBackend};

use crate::harness::{Site, assert_mentions, column, reader, root, source, storing};

/// A resource whose creation fails until the file `ready` exists beside its root.
const FRAGILE: &str = "resource \"terraform_data\" \"fragile\" {\n  depends_on = [terraform_data.it]\n  \
                       provisioner \"local-exec\" {\n    command = \"test -e ../ready\"\n  }\n}\n";

#[test]
fn an_apply_that_fails_halfway_is_saved_and_finished_by_the_next() {
    for engine in Engine::BOTH {
        let server = HttpBackend::start();
        let site = Site::chain(engine);
        site.write("terrace.toml", "[project]\nroots = [\"*\"]\n");
        site.write("b/fragile.tf", FRAGILE);
        site.write("c/constant.tf", "output \"constant\" {\n  value = 1\n}\n");
        site.write("d/main.tf", source("apart") + &server.backend("d"));

        let ran = site.expect(1, "apply --auto-approve --json");
        let applied = ran.json();
        assert_eq!(applied["ok"], false);
        assert_eq!(column(&applied, "status"), "a=applied b=partial c=not-started d=applied");
        assert_eq!(root(&applied, "b")["counts"]["add"], 1);
        assert_mentions(
            &ran.stderr,
            &["b: local-exec provisioner error", "b/fragile.tf:3", "in terraform_data.fragile"],
        );
        assert_mentions(&ran.stderr, &["What was done is saved"]);
        assert_mentions(&site.read("b/terraform.tfstate"), &["tainted"]);
        assert!(!site.has_state("c") && server.state("d").is_some() && server.locks().is_empty());

        site.write("ready", "");
        let id = site.output("a", "id");
        assert_eq!(
            column(&site.apply(), "status"),
            "a=no-changes b=applied c=applied d=no-changes"
        );
        assert_eq!(site.output("a", "id"), id);
        site.assert_stock_plans_empty(&["a", "b", "c", "d"]);
    }
}

#[test]
fn a_broken_root_holds_back_its_descendants_and_no_other() {
    let site = Site::chain(Engine::Tofu);
    site.write(
        "a/broken.tf",
        "resource \"terraform_data\" \"broken\" {\n  input = tonumber(\"x\")\n}\n",
    );
    site.write("d/main.tf", source("apart"));
    site.write("e/main.tf", reader("d"));
    let plan = site.json(1, "plan");
    assert_eq!(column(&plan, "status"), "a=error b=deferred c=deferred d=changes e=preview");

    site.expect(1, "apply --auto-approve");
    assert!(!site.has_state("d"));
    let applied = site.json(1, "apply --auto-approve --continue-on-error");
    assert_eq!(
        column(&applied, "status"),
        "a=failed b=not-started c=not-started d=applied e=applied"
    );
    assert_mentions(root(&applied, "c")["reason"].as_str().unwrap(), &["after a"]);
}

#[test]
fn a_root_whose_provider_cannot_be_configured_stops_no_other() {
    let provider = "provider \"tls\" {\n  proxy {\n    url = \"no url\"\n  }\n}\nresource \"tls_private_key\" \"it\" {\n  algorithm = \"ED25519\"\n}\n";
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &source("one")), ("b/main.tf", provider), ("c/main.tf", provider)],
    );
    let plan = site.json(1, "plan");
    assert_eq!(column(&plan, "status"), "a=changes b=error c=error");
    assert_eq!(root(&plan, "c")["diagnostics"][0]["file"], "c/main.tf");
}

#[test]
fn a_later_wave_goes_on_after_a_failure_only_when_asked() {
    let site = Site::chain(Engine::Tofu);
    site.write("d/main.tf", source("apart"));
    site.apply();
    site.write("a/main.tf", source("two"));
    site.write("d/fragile.tf", FRAGILE);
    assert_eq!(
        column(&site.json(1, "apply --auto-approve"), "status"),
        "a=applied b=not-started c=not-started d=failed"
    );
    assert_eq!(
        column(&site.json(1, "apply --auto-approve --continue-on-error"), "status"),
        "a=no-changes b=applied c=applied d=partial"
    );
}

#[test]
fn fail_fast_starts_no_further_engine() {
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &(source("one") + FRAGILE)), ("b/main.tf", &source("two"))],
    );
    let applied = site.json(1, "apply --auto-approve --alone -j 1 --fail-fast");
    assert_eq!(column(&applied, "status"), "a=partial b=not-started");
}

#[test]
fn a_half_finished_destroy_can_be_run_again_and_a_root_in_use_is_protected() {
    let site = Site::chain(Engine::Tofu);
    let stubborn = "resource \"terraform_data\" \"stubborn\" {\n  provisioner \"local-exec\" {\n    \
                    when = destroy\n    command = \"test -e ../ready\"\n  }\n}\n";
    site.write("a/stubborn.tf", stubborn);
    site.apply();
    assert_mentions(&site.expect(1, "destroy a --auto-approve").stderr, &["a is still read by b"]);

    let first = site.json(1, "apply -destroy --all -auto-approve");
    assert_eq!(column(&first, "status"), "a=partial b=applied c=applied");
    site.write("ready", "");
    assert_eq!(
        column(&site.json(0, "destroy --all --auto-approve"), "status"),
        "a=applied b=no-changes c=no-changes"
    );
    assert_eq!(site.state("a")["resources"], serde_json::json!([]));
}

#[test]
fn deleting_an_object_that_a_descendant_names_is_warned_of() {
    let held = crate::harness::read("a") + &storing("data.terraform_remote_state.a.outputs.id");
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &held)]);
    site.apply();
    site.write("a/main.tf", storing("\"one\"\n  triggers_replace = 2"));
    assert_mentions(
        &site.expect(0, "plan").stderr,
        &["a deletes terraform_data.it, whose id is in the state of b"],
    );
}
