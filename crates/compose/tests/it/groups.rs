//! Which instances share a group.

use terrace_compose::{Candidate, Limits, assess, groups};
use terrace_testkit::Repo;

use crate::setup::{GROUP, compose_all, load, order, read};

const ROOMY: Limits = Limits { provider_configurations: 100, members: 100 };

/// Each group as `members: why`. Roots whose names start with `x` are not selected.
fn grouped(files: &[(&str, &str)], limits: Limits) -> Vec<String> {
    let repo = Repo::with(files);
    let project = load(&repo);
    let ids = order(&project).into_iter().filter(|id| !id.as_str().starts_with('x'));
    let assessed: Vec<_> =
        ids.map(|id| &project.instances[&id]).map(|i| (i, assess(&project, i))).collect();
    let candidates: Vec<_> = assessed
        .iter()
        .map(|(instance, assessment)| Candidate { instance, assessment, engine: "tofu".into() })
        .collect();
    let describe = |group: terrace_compose::Group| {
        let members: Vec<_> = group.members.iter().map(|id| id.as_str()).collect();
        format!("{}: {}", members.join(" "), group.why)
    };
    groups(&project, &candidates, &limits).into_iter().map(describe).collect()
}

fn needs(constraint: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    aws = {{ version = \"{constraint}\" }}\n  }}\n}}\n"
    )
}

#[test]
fn members_would_each_pick_the_same_versions() {
    let lock = "provider \"registry.opentofu.org/hashicorp/aws\" {\n  version = \"5.2.0\"\n}";
    let files = [
        ("a/main.tf", &*needs("~> 5.1")),
        ("b/main.tf", &needs(">= 5.4, < 6")),
        ("c/main.tf", &needs("5.2.0")),
        ("d/main.tf", &needs(">= 4")),
        ("d/.terraform.lock.hcl", lock),
        ("e/main.tf", ""),
    ];
    assert_eq!(
        grouped(&files, ROOMY),
        [
            "a b e: the first roots that can be composed",
            "c d: it needs aws 5.2.0, and the group of a has it at its newest < 6.0.0",
        ]
    );
}

#[test]
fn groups_are_split_until_they_have_no_cycle() {
    let files = [
        ("a/main.tf", &*needs("~> 5.0")),
        ("b/main.tf", &(needs("~> 4.0") + &read("a"))),
        ("x/main.tf", &read("b")),
        ("c/main.tf", &(needs("~> 5.0") + &read("x"))),
    ];
    let found = grouped(&files, ROOMY);
    assert_eq!(found.len(), 3);
    assert_eq!(found[2], "c: another group must run between it and a");
}

#[test]
fn a_root_that_runs_alone_splits_no_group_that_it_is_not_inside() {
    let files = [
        ("a/main.tf", ""),
        ("b/main.tf", ""),
        ("c/main.tf", &*(read("a") + &read("b"))),
        ("terrace.toml", "[roots.b]\nalone = true"),
    ];
    assert_eq!(
        grouped(&files, ROOMY),
        ["b: `alone` is set for it (terrace.toml)", "a c: the first roots that can be composed"]
    );
}

#[test]
fn environments_and_limits_part_members() {
    let region = |region: &str| {
        format!("locals {{ r = \"{region}\" }}\nprovider \"aws\" {{ region = local.r }}")
    };
    let files = [
        ("a/main.tf", &*region("east")),
        ("b/main.tf", &region("west")),
        ("c/main.tf", "provider \"aws\" { region = \"east\" }"),
        ("d/main.tf", ""),
        ("terrace.toml", "[roots.d]\nenv = { AWS_PROFILE = \"other\" }"),
    ];
    assert_eq!(
        grouped(&files, Limits { provider_configurations: 1, ..ROOMY })[..],
        [
            "a c: the first roots that can be composed",
            "b: the group of a has as many provider configurations as fit in memory",
            "d: its environment is not that of a",
        ]
    );
    assert_eq!(grouped(&files, Limits { members: 2, ..ROOMY })[1], "c: the group of a is full");
}

fn locking(host: &str, hashes: &[&str]) -> String {
    format!(
        "provider \"{host}/hashicorp/aws\" {{\n  version = \"5.2.0\"\n  hashes = {hashes:?}\n}}"
    )
}

#[test]
fn a_group_accepts_only_the_packages_that_every_member_does() {
    let (main, lock) = (needs(">= 5"), |hashes| locking("registry.opentofu.org", hashes));
    let files = [
        ("a/main.tf", &*main),
        ("a/.terraform.lock.hcl", &lock(&["h1:linux", "zh:all"])),
        ("b/main.tf", &main),
        ("b/.terraform.lock.hcl", &lock(&["h1:darwin", "zh:all"])),
        ("c/main.tf", &main),
        ("c/.terraform.lock.hcl", &lock(&["h1:linux"])),
    ];
    assert_eq!(
        grouped(&files, ROOMY),
        [
            "a b: the first roots that can be composed",
            "c: it locks other checksums of aws than the group of a",
        ]
    );
    let repo = Repo::with(&files[..4]);
    compose_all(&repo);
    assert!(repo.read(format!("{GROUP}/.terraform.lock.hcl")).contains("hashes = [\"zh:all\"]"));
}

#[test]
fn a_lock_file_of_terraforms_pins_its_own_root_under_opentofu() {
    let files = [
        ("a/main.tf", &*needs(">= 5")),
        ("a/.terraform.lock.hcl", &locking("registry.terraform.io", &["h1:theirs"])),
        ("b/main.tf", &needs(">= 5")),
        ("c/main.tf", &needs("5.2.0")),
    ];
    assert_eq!(
        grouped(&files, ROOMY),
        [
            "a c: the first roots that can be composed",
            "b: it needs aws at its newest, and the group of a has it at 5.2.0",
        ]
    );
}
