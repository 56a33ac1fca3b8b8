//! Roots and instances that share a directory, a data directory or a file.

use terrace_testkit::{Answer, Engine, HttpBackend};

use super::{KILL_TERRACE, attributes, run_until_killed, running, wrap_engine};
use crate::harness::{Site, assert_mentions, column, source};

#[test]
fn a_state_or_a_file_in_a_borrowed_data_directory_stays_there() {
    let backend = "terraform {\n  backend \"local\" { path = \".terraform/app.tfstate\" }\n}\n";
    let root = running("echo made > .terraform/kubeconfig") + backend;
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &root)]);
    assert_eq!(column(&site.apply(), "status"), "a=applied");
    assert_eq!(site.read("a/.terraform/kubeconfig"), "made\n");
    assert_eq!(column(&site.apply(), "status"), "a=no-changes");
}

#[test]
fn a_data_directory_that_holds_the_root_is_refused() {
    let files = [("a/main.tf", &*running("true")), ("a/modules/note", "mine")];
    let mut site = Site::new(Engine::Tofu, &files);
    site.env.insert("TF_DATA_DIR".into(), ".".into());
    assert_mentions(
        &site.expect(1, "apply --auto-approve").stderr,
        &["TF_DATA_DIR holds the root"],
    );
    assert_eq!(site.read("a/modules/note"), "mine");
}

#[test]
fn roots_whose_data_directories_are_links_to_one_take_turns() {
    let root = running("mkdir ../busy && sleep 1 && rmdir ../busy");
    let site =
        Site::new(Engine::Tofu, &[("a/main.tf", &root), ("b/main.tf", &root), ("data/note", "")]);
    for root in ["a", "b"] {
        std::os::unix::fs::symlink("../data", site.path().join(root).join(".terraform")).unwrap();
    }
    assert_eq!(column(&site.apply(), "status"), "a=applied b=applied");
    assert_eq!(std::fs::read_dir(site.path().join("data")).unwrap().count(), 1);
}

#[test]
fn a_workspace_that_exec_selects_steers_no_later_run() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &running("true"))]);
    site.apply();
    site.expect(0, "exec a -- workspace new other");
    assert_eq!(column(&site.apply(), "status"), "a=no-changes");
}

/// The instances `one` and `two` of `a`, on a server that refuses every write.
fn unsaveable_instances(engine: Engine, server: &HttpBackend, more: &str) -> Site {
    let root = format!(
        "terraform {{\n  backend \"http\" {{}}\n}}\nvariable \"name\" {{}}\n\
         resource \"terraform_data\" \"it\" {{ input = var.name }}\n{more}"
    );
    let address = server.config("NAME")["address"].as_str().unwrap().replace("NAME", "{instance}");
    let settings = format!(
        "[roots.a]\ninstances = [\"one\", \"two\"]\nvars = {{ name = \"object-{{instance}}\" }}\n\
         backend_config = {{ address = \"{address}\" }}\n"
    );
    server.on_request(
        |request| if request.method == "POST" { Answer::Refuse(403) } else { Answer::Serve },
    );
    Site::new(engine, &[("a/main.tf", &root), ("terrace.toml", &settings)])
}

#[track_caller]
fn assert_recovered(site: &Site, server: &HttpBackend, names: &[&str]) {
    server.on_request(|_| Answer::Serve);
    site.expect(0, "recover --auto-approve");
    for name in names {
        let state = String::from_utf8(server.state(name).unwrap()).unwrap();
        assert_mentions(&state, &[&format!("object-{name}")]);
    }
    assert!(!site.path().join("a/errored.tfstate").exists());
}

#[test]
fn instances_that_cannot_save_each_keep_their_own_state() {
    for engine in Engine::BOTH {
        let server = HttpBackend::start();
        let site = unsaveable_instances(engine, &server, "");
        let said = site.expect(1, "apply --auto-approve").stderr;
        assert_mentions(
            &said,
            &["a@one: its state was not saved", "a@two: its state was not saved"],
        );
        assert!(!said.contains("lineage"), "{said}");
        assert_recovered(&site, &server, &["one", "two"]);
    }
}

#[test]
fn so_does_an_instance_whose_terrace_is_killed() {
    let server = HttpBackend::start();
    let kill = running(&format!("{KILL_TERRACE}; sleep 60"))
        .replace("  prov", "  input = terraform_data.it.id\n  prov");
    let site = unsaveable_instances(Engine::Tofu, &server, &kill);
    run_until_killed(&site, "apply a@one --auto-approve");
    // This waits for the engine, and then cannot store its state either.
    assert_eq!(column(&site.json(1, "recover --auto-approve"), "state"), "a@one=unsaved");
    assert_recovered(&site, &server, &["one"]);
}

#[test]
fn instances_with_no_lock_file_are_applied_side_by_side() {
    let settings = "[roots.a]\ninstances = [\"one\", \"two\"]\nworkspace = \"{instance}\"\n";
    let files = [("a/main.tf", "resource \"null_resource\" \"it\" {}"), ("terrace.toml", settings)];
    let mut site = Site::new(Engine::Tofu, &files);
    // Neither apply ends before the other has done its work.
    let script = "\"$engine\" \"$@\" || exit\n[ $1 = apply ] || exit 0\n: > ../$TF_WORKSPACE\n\
                  for _ in $(seq 1200); do [ -e ../one -a -e ../two ] && exit; sleep 0.1; done; exit 1";
    wrap_engine(&mut site, script);
    assert_eq!(column(&site.apply(), "status"), "a@one=applied a@two=applied");
    assert!(!site.path().join("a/.terraform.lock.hcl").exists());
}

#[test]
fn roots_that_write_one_archive_outside_their_directories_each_deploy_their_own() {
    for path in ["\"../build/it.zip\"", "\"../build/${each.key}.zip\""] {
        let root = |text: &str| {
            format!(
                "data \"archive_file\" \"it\" {{\n  for_each = toset([\"it\"])\n  type = \"zip\"\n  \
                 output_path = {path}\n  source_content = \"{text}\"\n  source_content_filename = \"f\"\n}}\n{}",
                running("sha256sum ../build/it.zip > deployed")
            )
        };
        let site = Site::new(Engine::Tofu, &[("a/main.tf", &root("a")), ("b/main.tf", &root("b"))]);
        site.apply();
        for root in ["a", "b"] {
            let planned = attributes(&site, root, "it")["output_sha256"].clone();
            assert_mentions(&site.read(format!("{root}/deployed")), &[planned.as_str().unwrap()]);
        }
    }
}

#[test]
fn an_ephemeral_variable_that_an_output_feeds_reaches_the_apply() {
    let reader = "variable \"token\" { ephemeral = true }\n".to_owned() + &source("b");
    let settings = "[roots.b]\ninputs = { token = \"a:value\" }\n";
    let files = [("a/main.tf", &*source("a")), ("b/main.tf", &reader), ("terrace.toml", settings)];
    assert_eq!(
        column(&Site::new(Engine::Terraform, &files).apply(), "status"),
        "a=applied b=applied"
    );
}

#[test]
fn arguments_for_the_engines_destroy_are_refused_and_not_lost() {
    let mut site = Site::new(Engine::Tofu, &[("a/main.tf", &source("a"))]);
    site.apply();
    site.env.insert("TF_CLI_ARGS_destroy".into(), "-target=terraform_data.other".into());
    assert_mentions(&site.expect(1, "destroy a --auto-approve").stderr, &["TF_CLI_ARGS_destroy"]);
    site.env.insert("TF_CLI_ARGS_destroy".into(), "-no-color".into());
    site.expect(0, "destroy a --auto-approve");
}

#[test]
fn the_plan_of_a_root_with_a_provisioner_writes_nothing() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &running("true"))]);
    let before = super::tree(site.path());
    site.expect(0, "plan --lock=false");
    super::assert_tree_is(site.path(), &before, "after the plan");
}
