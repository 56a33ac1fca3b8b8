//! Discovery finds live roots and no others, and `--changed` misses none.

use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions, column, source, storing};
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
