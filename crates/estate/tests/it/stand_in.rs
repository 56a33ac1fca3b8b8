//! The program named choudoufu refuses what terrace must never ask of it.

use terrace_testkit::{Choudoufu, Repo};

use crate::setup::{live, pair, read};

#[track_caller]
fn refuses(repo: &Repo, line: &str) {
    let args: Vec<_> = line.split(' ').collect();
    let ran = repo.run("choudoufu", "root", &args).exits(1);
    assert!(ran.stderr.contains("Error: "), "{line}: {}", ran.stderr);
}

/// G3, X4, R1, S1
#[test]
fn a_composed_root_is_held_to_its_rules() {
    let mut repo = pair("output \"id\" {\n  value = 1\n  sensitive = true\n}\n", "");
    let engine = Choudoufu::install(&mut repo);
    let calls = |more: &str| {
        format!(
            "module \"a\" {{\n  source = \"../a\"\n}}\nmodule \"b\" {{\n  source = \"../b\"\n{more}}}\n"
        )
    };
    repo.write("root/main.tf", calls(""));
    repo.run("choudoufu", "root", &["init"]).success();
    for line in [
        "plan -target=module.a",
        "apply -json -auto-approve",
        "show",
        "state list",
        "plan -state=x",
    ] {
        refuses(&repo, line);
    }
    engine.take_calls();
    engine.fail_call(1);
    refuses(&repo, "version");

    for root in [calls("  count = 1\n"), calls("") + "resource \"terraform_data\" \"it\" {}\n"] {
        repo.write("root/main.tf", root);
        refuses(&repo, "plan");
    }
    repo.write("root/main.tf", calls(""));
    for b in [String::new(), live("a"), live("b") + &read("b"), live("b") + &read("a")] {
        repo.write("b/main.tf", b);
        refuses(&repo, "plan");
    }
}
