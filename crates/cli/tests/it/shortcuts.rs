//! Work that a run leaves out, and the cases in which it must not.

use terrace_testkit::{Engine, Ran};

use crate::harness::{Site, column, read, source, storing};

/// How many times `--timings` says that a step was taken.
fn times(ran: &Ran, step: &str) -> usize {
    let count = |line: &str| {
        line.split_once(&format!("s  {step} ("))?.1.trim_end_matches(')').parse::<usize>().ok()
    };
    ran.stderr.lines().find_map(count).unwrap_or(0)
}

fn id_reader(of: &str) -> String {
    read(of) + &storing(&format!("data.terraform_remote_state.{of}.outputs.id"))
}

#[test]
fn a_group_with_nothing_to_store_is_not_applied_and_one_with_something_is() {
    for engine in Engine::BOTH {
        let pair = |more: &str| {
            source("one") + &format!("resource \"terraform_data\" \"other\" {{\n  {more}\n}}\n")
        };
        let apart = "[roots.b]\nenv = { APART = \"1\" }\n";
        let files =
            [("a/main.tf", &*source("one")), ("b/main.tf", &pair("")), ("terrace.toml", apart)];
        let site = Site::new(engine, &files);
        site.apply();

        let before = site.read("b/terraform.tfstate");
        site.write("a/main.tf", source("two"));
        let ran = site.expect(0, "apply --auto-approve --json --timings");
        assert_eq!(column(&ran.json(), "status"), "a=applied b=no-changes");
        assert_eq!((times(&ran, "Applying"), site.read("b/terraform.tfstate")), (1, before));

        // A new dependency is no change, but a stock apply records it.
        site.write("a/main.tf", source("three"));
        site.write("b/main.tf", pair("depends_on = [terraform_data.it]"));
        let ran = site.expect(0, "apply --auto-approve --json --timings");
        assert_eq!(column(&ran.json(), "status"), "a=applied b=no-changes");
        assert!(site.read("b/terraform.tfstate").contains("\"dependencies\""));
        site.assert_stock_plans_empty(&["a", "b"]);
    }
}

#[test]
fn an_empty_preview_is_made_again_unless_nothing_could_have_changed_it() {
    let provider = "resource \"null_resource\" \"it\" {}\n";
    let file = "locals {\n  marked = fileexists(\"../mark\")\n}\n";
    // The first plan, `a` without the preview, and perhaps `b` again.
    for (more, plans) in [("", 2), (provider, 3), (file, 3)] {
        let files = [("a/main.tf", &*source("one")), ("b/main.tf", &(id_reader("a") + more))];
        let site = Site::new(Engine::Tofu, &files);
        site.apply();
        site.write("a/main.tf", source("two"));
        let ran = site.expect(0, "apply --auto-approve --json --timings");
        assert_eq!(column(&ran.json(), "status"), "a=applied b=no-changes");
        assert_eq!(times(&ran, "Planning"), plans, "with {more:?}");
    }
}

#[test]
fn an_empty_preview_is_made_again_if_what_it_reads_has_changed_after_all() {
    // `b` passes on a file that `a` writes, which no plan could foresee.
    let writer = |text: &str| {
        format!(
            "resource \"terraform_data\" \"it\" {{\n  triggers_replace = \"{text}\"\n  \
             provisioner \"local-exec\" {{\n    command = \"printf {text} > ../note\"\n  }}\n}}\n"
        )
    };
    let c = read("b") + &storing("data.terraform_remote_state.b.outputs.value");
    let files = [
        ("a/main.tf", &*writer("one")),
        ("b/main.tf", &storing("file(\"../note\")")),
        ("c/main.tf", &c),
        ("note", "one"),
        ("terrace.toml", "[roots.b]\nafter = [\"a\"]\n"),
    ];
    let site = Site::new(Engine::Tofu, &files);
    site.apply();
    site.write("a/main.tf", writer("two"));
    assert_eq!(column(&site.apply(), "status"), "a=applied b=applied c=applied");
    assert_eq!(site.output("c", "value"), "two");
}

#[test]
fn a_provisioner_does_not_inherit_the_tuning_of_the_engine() {
    let root = "resource \"terraform_data\" \"it\" {\n  provisioner \"local-exec\" {\n    \
                command = \"echo \\\"[$GOGC$GOMEMLIMIT]\\\" > seen\"\n  }\n}\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", root), ("b/main.tf", &source("one"))]);
    site.apply();
    assert_eq!(site.read("a/seen"), "[]\n");
}
