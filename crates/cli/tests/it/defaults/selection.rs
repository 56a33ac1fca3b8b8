//! Discovery finds live roots and no others, and `--changed` misses none.

use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions, column, reader, source, storing};
use crate::review::{branch, commit, git};

fn picks(site: &Site, flags: &str) -> String {
    column(&site.json(0, &format!("list --changed {flags}")), "selected_because")
}

#[test]
fn the_variables_of_a_hook_hold_in_any_directory() {
    let files = [("infra/terrace.toml", ""), ("infra/a/main.tf", ""), ("infra/b/main.tf", "")];
    let mut site = Site::new(Engine::Tofu, &files);
    branch(&site, "");
    git(&site, "worktree add -q .tree -b topic");
    site.write(".tree/infra/a/main.tf", source("1"));
    let git_dir = site.path().join(".git/worktrees/-tree").display().to_string();
    for (name, value) in
        [("GIT_DIR", git_dir.as_str()), ("GIT_INDEX_FILE", ".git/index"), ("GIT_WORK_TREE", ".")]
    {
        site.env.insert(name.into(), value.into());
        assert_eq!(picks(&site, "-C .tree/infra"), "a=a/main.tf changed", "{name}");
    }
}

#[test]
fn a_repository_that_only_variables_name_is_used() {
    let mut site = Site::chain(Engine::Tofu);
    branch(&site, ".store");
    std::fs::rename(site.path().join(".git"), site.path().join(".store")).unwrap();
    site.env.insert("GIT_DIR".into(), ".store".into());
    site.write("c/more.tf", "");
    assert_eq!(picks(&site, ""), "c=c/more.tf changed");
}

#[test]
fn a_submodule_counts_file_by_file() {
    let reads = |name: &str| storing(&format!("file(\"../texts/{name}\")"));
    let files =
        [("a/main.tf", &*reads("a")), ("b/main.tf", &reads("b")), ("texts/a", ""), ("texts/b", "")];
    let site = Site::new(Engine::Tofu, &files);
    for line in ["init -qb main", "add --all", "commit -qm first"] {
        git(&site, &format!("-C texts {line}"));
    }
    branch(&site, "");
    site.write("texts/a", "edited");
    assert_eq!(picks(&site, ""), "a=texts/a changed");
    git(&site, "-C texts commit -qam second");
    commit(&site);
    assert_eq!(picks(&site, ""), "a=texts/a changed");
}

#[test]
fn a_sparse_checkout_neither_removes_a_root_nor_hides_its_change() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", ""), ("b/main.tf", &source("1"))]);
    site.apply();
    branch(&site, "");
    site.write("a/main.tf", source("1"));
    commit(&site);
    git(&site, "sparse-checkout set a");
    assert_eq!(site.json(0, "list --changed")["orphans"], serde_json::json!([]));
    git(&site, "sparse-checkout set b");
    assert_mentions(
        &site.expect(1, "list --changed").stderr,
        &["a/main.tf", "sparse-checkout add"],
    );
}

#[test]
fn only_the_root_whose_settings_were_edited_is_selected() {
    let site = Site::chain(Engine::Tofu);
    site.write("terrace.toml", "[roots.c]\nenv = { SIZE = \"1\" }\n");
    branch(&site, "");
    site.write("terrace.toml", "# Larger.\n[roots.c]\nenv = { SIZE = \"2\" }\n");
    assert_eq!(picks(&site, ""), "c=terrace.toml changed");
}

#[test]
fn what_a_downloaded_module_reads_counts() {
    let module = reader("net") + "locals { text = file(\"${path.root}/../text\") }\n";
    let origin = Site::new(Engine::Tofu, &[("main.tf", &module)]);
    branch(&origin, "");
    let call = |dir: &str| format!("module \"m\" {{\n  source = \"git::file://{dir}\"\n}}\n");
    let app = call(origin.path().to_str().unwrap());
    let files = [("net/main.tf", &*source("1")), ("app/main.tf", &app), ("text", "")];
    let mut site = Site::new(Engine::Tofu, &files);
    branch(&site, "");

    // As in a hook, where the download must leave the index alone.
    let index = site.path().join(".git/index");
    let before = std::fs::read(&index).unwrap();
    site.env.insert("GIT_INDEX_FILE".into(), index.display().to_string());
    site.write("text", "edited");
    assert_eq!(picks(&site, ""), "app=text changed");
    assert_eq!(std::fs::read(&index).unwrap(), before);

    site.write("lost/main.tf", call(site.path().join("gone").to_str().unwrap()));
    commit(&site);
    site.write("net/main.tf", source("2"));
    assert_mentions(
        &picks(&site, "--base HEAD"),
        &["app=depends on net", "lost=net/main.tf changed, and one of its modules cannot be"],
    );
}

#[test]
fn a_plan_names_what_it_leaves_out() {
    let live = "terraform {\n  backend \"local\" {}\n}\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", ""), ("tests/live/main.tf", live)]);
    assert_mentions(&site.expect(0, "plan --all").stderr, &["left out tests/live", "`include`"]);
}
