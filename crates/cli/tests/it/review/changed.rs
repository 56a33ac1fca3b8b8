//! `--changed`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::json;
use terrace_testkit::{Engine, HttpBackend};

use super::{branch, commit, git};
use crate::harness::{Site, assert_mentions, column, reader, source, storing};

fn picks(site: &Site, flags: &str) -> String {
    column(&site.json(0, &format!("list --changed {flags}")), "selected_because")
}

/// A state that holds these objects, as the engine writes it.
fn state(lineage: &str, objects: &[&str]) -> String {
    let resource = |name| json!({ "mode": "managed", "type": "terraform_data", "name": name, "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{ "schema_version": 0, "attributes": { "id": "1" } }] });
    let resources: Vec<_> = objects.iter().map(resource).collect();
    json!({ "version": 4, "terraform_version": "1.11.5", "serial": 1, "lineage": lineage, "outputs": {}, "resources": resources }).to_string()
}

#[test]
fn a_change_selects_what_it_reaches_and_says_why() {
    let site = Site::new(
        Engine::Tofu,
        &[
            ("common/versions.tf", "terraform {}\n"),
            ("one/main.tf", &source("1")),
            ("two/main.tf", &source("2")),
            ("reader/main.tf", &reader("one")),
            ("calls/main.tf", "module \"m\" {\n  source = \"../modules/m\"\n}\n"),
            ("modules/m/main.tf", "locals {}\n"),
            ("reads/main.tf", &storing("templatefile(\"../texts/a \\\"b\\\" é.tpl\", {})")),
            ("texts/a \"b\" é.tpl", "text"),
            ("sized/main.tf", "variable \"size\" {}\n"),
            ("sizes.tfvars", "size = 1\n"),
            ("terrace.toml", "[roots.sized]\nvar_files = [\"sizes.tfvars\"]\n"),
        ],
    );
    for root in ["one", "two"] {
        symlink("../common/versions.tf", site.path().join(root).join("versions.tf")).unwrap();
    }
    branch(&site, "");
    assert_eq!(picks(&site, ""), "");
    for (file, expected) in [
        (
            "common/versions.tf",
            "one=common/versions.tf changed reader=depends on one two=common/versions.tf changed",
        ),
        ("modules/m/main.tf", "calls=modules/m/main.tf changed"),
        ("texts/a \"b\" é.tpl", "reads=texts/a \"b\" é.tpl changed"),
        ("sizes.tfvars", "sized=sizes.tfvars changed"),
    ] {
        site.write(file, site.read(file) + "\n");
        assert_eq!(picks(&site, "--base HEAD"), expected, "uncommitted");
        commit(&site);
        assert_eq!(picks(&site, "--base HEAD~1"), expected, "committed");
    }
    assert_mentions(&site.expect(0, "list --affected --why").stdout, &["selected: depends on one"]);
    assert_eq!(site.expect(0, "graph --changed one reader").stdout, "one\n└─ reader\n");

    // A file's old place counts as well as its new one, and so does a file that Git has not seen.
    site.write("two/script.sh", "true");
    commit(&site);
    git(&site, "mv two/script.sh calls/script.sh");
    site.write("sized/line\nbreak.txt", "");
    site.write(OsStr::from_bytes(b"reads/not-utf8-\xff"), "");
    site.write("one/terraform.tfstate", state("one", &[]));
    assert_eq!(
        picks(&site, "--base HEAD"),
        "calls=calls/script.sh changed reads=reads/not-utf8-\u{fffd} changed sized=sized/line\nbreak.txt changed two=two/script.sh changed"
    );
}

#[test]
fn only_the_branch_counts_even_below_the_top_of_the_repository() {
    let calls = "module \"m\" {\n  source = \"../../modules/m\"\n}\n";
    let files = [
        ("infra/terrace.toml", ""),
        ("infra/a/main.tf", calls),
        ("infra/b/main.tf", ""),
        ("modules/m/main.tf", ""),
    ];
    let site = Site::new(Engine::Tofu, &files);
    branch(&site, "");
    git(&site, "switch -q main");
    site.write("infra/b/main.tf", "locals {}\n");
    commit(&site);
    git(&site, "switch -q change");
    site.write("modules/m/main.tf", "locals {}\n");
    assert_eq!(picks(&site, "-C infra"), "a=../modules/m/main.tf changed");
}

#[test]
fn an_empty_selection_is_a_success() {
    let site = Site::chain(Engine::Tofu);
    branch(&site, "");
    site.write("README.md", "Words.");
    assert_mentions(
        &site.expect(0, "plan --changed --detailed-exitcode --out .plan").stdout,
        &["No root is selected"],
    );
    for line in ["apply .plan", "apply --changed", "destroy --all --changed", "verify --changed"] {
        assert_eq!(site.json(0, line)["roots"], json!([]), "{line}");
    }
    assert_eq!(site.expect(0, "list --changed --matrix").stdout, "{\"include\":[]}\n");
    assert_mentions(
        &site.expect(1, "apply .plan --changed").stderr,
        &["a saved plan fixes the roots"],
    );
    assert!(!site.has_state("a"));
}

#[test]
fn a_base_that_cannot_be_found_is_explained() {
    let site = Site::chain(Engine::Tofu);
    let error = |line: &str| site.expect(1, line).stderr;
    assert_mentions(
        &error("list --changed"),
        &["cannot tell what changed", "not a git repository"],
    );
    branch(&site, "");
    assert_mentions(&error("plan --changed --base nope"), &["Git knows no commit nope"]);
    assert_mentions(
        &error("list --changed --base=--output=x"),
        &["Git knows no commit --output=x"],
    );

    site.write("a/main.tf", source("two"));
    commit(&site);
    for (clone, flag, why) in
        [(".one", "", "no default branch"), (".all", "--no-single-branch", "share no commit")]
    {
        git(&site, &format!("clone -q --depth 1 {flag} file://{} {clone}", site.path().display()));
        // Here the default branch would be the change itself.
        site.run("git", clone, &["remote", "set-head", "origin", "--delete"]);
        assert_mentions(
            &error(&format!("-C {clone} list --changed")),
            &[why, "shallow", "git fetch --unshallow"],
        );
    }
}

#[test]
fn a_removed_root_is_reported_and_a_renamed_one_is_no_change() {
    let server = HttpBackend::start();
    let root = |name: &str| server.backend(name) + &source(name);
    let site = Site::new(
        Engine::Tofu,
        &[
            ("gone/main.tf", &root("gone")),
            ("old/main.tf", &root("old")),
            ("rekeyed/main.tf", &root("rekeyed")),
        ],
    );
    site.apply();
    site.write("never-applied/main.tf", root("never"));
    branch(&site, "");
    git(&site, "rm -rq gone never-applied");
    git(&site, "mv old new");
    commit(&site);

    let ran = site.expect(0, "plan --changed --detailed-exitcode --json --out .plan");
    let plan = ran.json();
    assert_eq!(column(&plan, "status"), "new=no-changes");
    let [orphan] = &plan["orphans"].as_array().unwrap()[..] else { panic!("{plan:#}") };
    assert_eq!((&orphan["id"], &orphan["objects"]), (&json!("gone"), &json!(1)));
    for shown in [ran.stderr, site.expect(0, "show .plan --format markdown").stdout] {
        assert_mentions(&shown, &["gone is removed, but its state", "still holds 1 object"]);
    }
    assert_eq!(picks(&site, ""), "new=renamed from old, with the same state");
    site.expect(0, "apply .plan");

    // Its objects are still there, and so are those behind a backend that now points elsewhere.
    site.write("rekeyed/main.tf", root("elsewhere"));
    let listed = site.json(0, "list --changed");
    let orphans = json!({ "roots": listed["orphans"] });
    assert_eq!(column(&orphans, "objects"), "gone=1 rekeyed=1");
    assert_eq!(column(&orphans, "removed"), "gone=true rekeyed=false");
}

#[test]
fn local_states_are_followed_whether_or_not_git_holds_them() {
    for ignored in ["", "*.tfstate"] {
        let site = Site::new(Engine::Tofu, &[]);
        for (root, objects) in [("gone", &["a", "b"][..]), ("emptied", &[]), ("old", &["a"])] {
            site.write(format!("{root}/main.tf"), "locals {}\n");
            site.write(format!("{root}/terraform.tfstate"), state(root, objects));
        }
        branch(&site, ignored);
        git(&site, "rm -rq gone emptied");
        git(&site, "mv old new");
        let orphans =
            || column(&json!({ "roots": site.json(0, "list --changed")["orphans"] }), "objects");
        assert_eq!(orphans(), "gone=2");

        // With the last root gone too, there is still something to say.
        site.remove("new");
        assert!(orphans().starts_with("gone=2"));
    }
}
