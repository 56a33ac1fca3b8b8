//! Work that a run leaves out, and the cases in which it must not.

use terrace_testkit::{Engine, Ran};

use crate::harness::{Site, assert_mentions, column, read, source, storing};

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

/// A root whose apply writes `text` into the file `note` at the top.
fn writer(text: &str) -> String {
    format!(
        "resource \"terraform_data\" \"it\" {{\n  triggers_replace = \"{text}\"\n  \
         provisioner \"local-exec\" {{\n    command = \"printf {text} > ../note\"\n  }}\n}}\n"
    )
}

#[test]
fn a_root_with_nothing_to_store_is_not_applied_and_one_with_something_is() {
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
        assert_mentions(
            &ran.stderr,
            &["b: no changes; it is applied to store its refreshed state"],
        );
        assert!(site.read("b/terraform.tfstate").contains("\"dependencies\""));
        site.assert_stock_plans_empty(&["a", "b"]);
    }
}

#[test]
fn empty_previews_are_made_again_together_and_only_a_stale_read_is_applied() {
    let site =
        Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &id_reader("a"))]);
    (0..5).for_each(|number| site.write(format!("c{number}/main.tf"), id_reader("b")));
    site.apply();
    site.write("a/main.tf", source("two"));
    let ran = site.expect(0, "apply --auto-approve --json --timings");
    assert_eq!(column(&ran.json(), "status").matches("no-changes").count(), 6);
    // All composed, `a` by itself, the others composed again, and `b`, whose record of `a` is old.
    assert_eq!((times(&ran, "Planning"), times(&ran, "Applying")), (4, 2));
    assert!(site.read("b/terraform.tfstate").contains("\"two\""));
    assert_eq!(times(&site.expect(0, "apply --auto-approve --timings"), "Applying"), 0);
}

#[test]
fn an_empty_preview_is_made_again_if_what_it_reads_has_changed_after_all() {
    // `b` passes on a file that `a` writes, which no plan could foresee.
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
fn a_condition_that_is_known_to_hold_needs_no_apply() {
    let checked = "variable \"size\" {\n  default = 1\n  validation {\n    condition = var.size > 0\n    \
                   error_message = \"Positive.\"\n  }\n}\n\
                   output \"size\" {\n  value = var.size\n  precondition {\n    condition = var.size < 9\n    \
                   error_message = \"Small.\"\n  }\n}\n";
    for engine in Engine::BOTH {
        let site = Site::new(engine, &[("a/main.tf", checked), ("b/main.tf", checked)]);
        site.apply();
        for roots in ["", "a"] {
            let ran = site.expect(0, &format!("apply {roots} --auto-approve --timings"));
            assert_eq!(times(&ran, "Applying"), 0, "{ran}");
        }
    }
}

#[test]
fn a_root_with_a_condition_is_applied_although_it_has_no_changes() {
    let site =
        Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &id_reader("a"))]);
    site.apply();
    let expired = "output \"value\" {\n  precondition {\n    error_message = \"Expired.\"\n    \
                   condition = timecmp(timestamp(), \"2001-01-01T00:00:00Z\") < 0\n  }";
    site.write("b/main.tf", id_reader("a").replace("output \"value\" {", expired));
    site.write("a/main.tf", source("two"));
    assert_eq!(column(&site.json(1, "apply --auto-approve"), "status"), "a=applied b=failed");
}

#[test]
fn a_file_that_a_template_from_upstream_reads_is_read_again() {
    let site = Site::new(Engine::Tofu, &[("note", "one")]);
    let note = site.path().join("note").display().to_string();
    let template = format!("output \"value\" {{\n  value = \"$${{file(\\\"{note}\\\")}}\"\n}}\n");
    site.write("a/main.tf", writer("one") + &template);
    let filled = "templatestring(data.terraform_remote_state.a.outputs.value, {})";
    site.write("b/main.tf", read("a") + &storing(filled));
    site.apply();
    site.write("a/main.tf", writer("two") + &template);
    site.apply();
    assert_eq!(site.output("b", "value"), "two");
}

/// `a` passes on a file, which changes for its first plan only. `b` stores `expression` of that.
fn apply_a_change_that_vanishes(expression: &str, settings: &str, more: &str) -> Site {
    let passing = "output \"value\" {\n  value = file(\"../flag\")\n}\n";
    let b = |expression: &str| {
        read("a")
            + &storing(&expression.replace("VALUE", "data.terraform_remote_state.a.outputs.value"))
    };
    let (quiet, reader) = (source("quiet"), read("a") + &source("quiet"));
    let files = [
        ("a/main.tf", passing),
        ("b/main.tf", &b("VALUE")),
        ("near/main.tf", &reader),
        ("far/main.tf", &reader),
        ("quiet/main.tf", &quiet),
        ("flag", "one"),
    ];
    let site = Site::new(Engine::Tofu, &files);
    site.apply();
    site.write("flag", "two");
    site.write("a/more.tf", more);
    site.write("b/main.tf", b(expression));
    site.write("terrace.toml", settings);
    let flag = site.path().join("flag");
    let undo = format!("if [ $1 = plan ]; then printf one > '{}'; fi", flag.display());
    site.write_script("undoing", &format!("#!/bin/sh\ntofu \"$@\" || exit\n{undo}\n"));
    site.expect(0, "apply --auto-approve --jobs 1 --engine ./undoing");
    site
}

#[test]
fn a_preview_does_not_outlast_the_change_that_it_was_made_with() {
    let apart = |root: &str| format!("[roots.{root}]\nenv = {{ APART = \"1\" }}\n");
    let other_work = "resource \"terraform_data\" \"more\" {}\n";
    let empty_preview = "VALUE == \"two\" ? \"one\" : \"other\"";
    for (expression, settings, more, expected) in [
        (empty_preview, String::new(), "", "other"),
        (empty_preview, String::new(), other_work, "other"),
        ("VALUE", apart("b"), "", "one"),
        ("VALUE", apart("far") + &apart("quiet"), "", "one"),
    ] {
        let site = apply_a_change_that_vanishes(expression, &settings, more);
        assert_eq!(site.output("b", "value"), expected, "{expression} {settings} {more}");
    }
}

/// `a` has an output of which only the id becomes unknown. Its readers mind the rest's types.
fn replace_behind_a_partly_unknown_output(engine: Engine, more: &[(String, String)]) -> Site {
    let a = |turn: u8| {
        format!(
            "resource \"terraform_data\" \"it\" {{\n  triggers_replace = {turn}\n}}\n\
             output \"net\" {{\n  value = {{\n    names = toset([\"x\"]), zones = tolist([\"z\"])\n    \
             url = \"https://${{terraform_data.it.id}}\"\n  }}\n}}\n"
        )
    };
    let mut site = Site::new(engine, &[("a/main.tf", &a(1))]);
    site.env.insert("TERRACE_JOBS".into(), "2".into());
    let readers = [
        ("kept", "triggers_replace = NET.names"),
        ("each", "for_each = NET.names\n  input = NET.url"),
        ("equal", "input = [NET.zones == tolist([\"z\"]), NET.url]"),
    ];
    readers.iter().for_each(|(root, body)| site.write(format!("{root}/main.tf"), net_reader(body)));
    more.iter().for_each(|(path, text)| site.write(path, text));
    site.apply();
    site.write("a/main.tf", a(2));
    site
}

fn net_reader(body: &str) -> String {
    let body = body.replace("NET", "data.terraform_remote_state.a.outputs.net");
    read("a") + &format!("resource \"terraform_data\" \"it\" {{\n  {body}\n}}\n")
}

#[test]
fn an_edited_root_is_planned_again_only_for_a_preview_that_fails_on_its_planned_values() {
    let counted = ("counted/main.tf".to_owned(), net_reader("count = NET.url != null ? 1 : 0"));
    // The edited root and the previews; with `counted`, the previews once more.
    for (more, plans) in [(vec![], 2), (vec![counted], 3)] {
        let site = replace_behind_a_partly_unknown_output(Engine::Tofu, &more);
        let edited = site.read("a/main.tf");
        let commit = "git init -qb main; git add '*.tf'; \
                      git -c user.name=t -c user.email=t@example.invalid commit -qm one";
        site.write(".gitignore", "*.tfstate*\n*.json\n.gitignore\n");
        site.write("a/main.tf", edited.clone() + "# before\n");
        site.run("sh", ".", &["-ec", commit]).success();
        site.write("a/main.tf", edited);

        let ran = site.expect(0, "plan --changed --base main --out plan.json --json --timings");
        let statuses = column(&ran.json(), "status").replace("counted=no-changes ", "");
        assert_eq!(statuses, "a=changes each=preview equal=preview kept=no-changes");
        assert_eq!(times(&ran, "Planning"), plans);
        site.expect(0, "apply plan.json");
        site.assert_stock_plans_empty(&["each", "equal", "kept"]);
    }
}

#[test]
fn the_known_parts_of_an_output_keep_their_types_in_another_group() {
    for engine in Engine::BOTH {
        let apart = ("terrace.toml".to_owned(), "roots.a.env.APART = '1'".to_owned());
        let site = replace_behind_a_partly_unknown_output(engine, &[apart]);
        assert_eq!(
            column(&site.json(0, "plan --out plan.json"), "status"),
            "a=changes each=preview equal=preview kept=no-changes"
        );
        site.expect(0, "apply plan.json");
        site.assert_stock_plans_empty(&["each", "equal", "kept"]);
    }
}
