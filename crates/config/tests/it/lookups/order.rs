//! What follows from a lookup: order, selection, advice and the guards.

use terrace_config::{Certainty, Selection, starter};

use super::{block, check, data, found, looks_up, resource, roots, writes};
use crate::sample::{assert_says, edges, read, s3};

#[test]
fn a_lookup_orders_roots_and_widens_a_change() {
    let sample = roots(&[("a", &looks_up("p")), ("b", &writes("p")), ("c", "")]);
    let project = sample.load();
    let order = project.order(&project.instances.keys().cloned().collect()).unwrap();
    assert_eq!(order, ["b".into(), "a".into(), "c".into()]);
    let changed = Some(["b/main.tf".to_owned()].into());
    assert_eq!(sample.select(Selection { changed, ..Selection::default() }), ["a", "b"]);
    let lookup = &project.lookups(&"a".into())[0];
    assert_eq!(lookup.to_string(), "data.aws_ssm_parameter.it looks up aws_ssm_parameter.it of b");
    assert_eq!((lookup.objects[0].file.as_str(), lookup.objects[0].line), ("b/main.tf", 1));
}

#[test]
fn each_instance_of_a_block_and_of_its_module_counts() {
    let by_key = r#"for_each = toset(["x", "y"]); name = "${var.start}${each.key}""#;
    let sample = roots(&[
        (
            "parameters",
            &("variable \"start\" {}\n".to_owned() + &data("aws_ssm_parameter", by_key)),
        ),
        (
            "r",
            &block("module \"m\"", r#"source = "../parameters"; count = 2; start = count.index"#),
        ),
        ("w", &resource("aws_ssm_parameter", r#"count = 3; name = "${count.index}y""#)),
    ]);
    let project = sample.load();
    let lookups = project.lookups(&"r".into()).iter();
    let ends: Vec<_> =
        lookups.map(|it| format!("{} {}", it.data_source.address, it.objects[0].address)).collect();
    assert_eq!(
        ends,
        [
            r#"module.m[0].data.aws_ssm_parameter.it["y"] aws_ssm_parameter.it[0]"#,
            r#"module.m[1].data.aws_ssm_parameter.it["y"] aws_ssm_parameter.it[1]"#
        ]
    );
    for (count, expected) in [("0", ""), ("length(uuid())", "?")] {
        let body = format!("count = {count}; name = \"p\"");
        check(&resource("aws_ssm_parameter", &body), &looks_up("p"), expected);
        check(&writes("p"), &data("aws_ssm_parameter", &body), expected);
    }
}

#[test]
fn a_lookup_that_would_close_a_cycle_orders_nothing_and_still_guards() {
    let project = roots(&[("a", &looks_up("p")), ("b", &(writes("p") + &read("a")))]).load();
    assert_eq!((found(&project).as_str(), edges(&project)), ("a o b", vec!["b > a".to_owned()]));
    let reading =
        project.declared_reading(&project.instances["a"], &project.instances["b"]).unwrap();
    assert_eq!(reading.certainty, Certainty::Certain);
    assert!(!reading.may_use(&["id".to_owned()].into()));

    let (a, b) = (writes("a") + &looks_up("b"), writes("b") + &looks_up("a"));
    assert_eq!(found(&roots(&[("a", &a), ("b", &b)]).load()), "a > b, b o a");
}

#[test]
fn settings_drop_one_lookup_or_all() {
    let sample = || {
        roots(&[
            ("r", &(looks_up("p") + &data("aws_sqs_queue", "name = \"q\""))),
            ("p", &writes("p")),
            ("q", &resource("aws_sqs_queue", "name = \"q\"")),
        ])
    };
    let project = sample().settings("[roots.r]\nlast_applied = [\"p\"]").load();
    assert_eq!(found(&project), "r > q");
    assert_eq!(project.declared_reading(&project.instances["r"], &project.instances["p"]), None);
    assert_eq!(found(&sample().settings("[project]\nlookups = false").load()), "");
}

#[test]
fn an_ambiguous_match_is_suggested_until_after_settles_it() {
    let sample = roots(&[("app", &looks_up("p")), ("blue", &writes("p")), ("green", &writes("p"))]);
    let project = sample.load();
    assert_eq!((found(&project).as_str(), edges(&project).len()), ("app ? blue, app ? green", 0));
    let advice = project.suggestions(&"app".into());
    assert_says(
        &advice[1],
        &["may look up", "app/main.tf:1", "several roots", r#"`after = ["green"]`"#],
    );
    assert_eq!(starter(&project).unresolved, advice);

    let project = sample.settings("[roots.app]\nafter = [\"green\"]").load();
    assert_eq!(found(&project), "app > green");
    assert_eq!(project.suggestions(&"app".into()), [""; 0]);
}

#[test]
fn the_dependencies_of_a_unit_settle_an_ambiguous_match_as_after_does() {
    let found_with = |file: &str| {
        let (sample, _host) = crate::terragrunt::units(&[
            ("app/terragrunt.hcl", file),
            ("app/main.tf", &looks_up("p")),
            ("blue/terragrunt.hcl", ""),
            ("blue/main.tf", &writes("p")),
            ("green/terragrunt.hcl", ""),
            ("green/main.tf", &writes("p")),
        ]);
        found(&sample.load())
    };
    assert_eq!(found_with(""), "app ? blue, app ? green");
    assert_eq!(found_with("dependencies { paths = [\"../green\"] }"), "app > green");
}

#[test]
fn an_example_is_no_writer_and_no_rival() {
    let sample = roots(&[("app", &(s3("app") + &looks_up("p"))), ("examples/basic", &writes("p"))]);
    assert_eq!((sample.ids(), found(&sample.load()).as_str()), (vec!["app".to_owned()], ""));
    sample.write("db/main.tf", s3("db") + &writes("p"));
    assert_eq!(found(&sample.load()), "app > db");
}

#[test]
fn a_directory_that_is_no_root_is_still_seen_to_look_up() {
    let sample =
        roots(&[("old", &(s3("old") + &looks_up("p"))), ("db", &(s3("db") + &writes("p")))]);
    let sample = sample.settings("[project]\nexclude = [\"old\"]");
    let project = sample.load();
    let old = &project.left_out()[0].instance;
    assert!(project.declared_reading(old, &project.instances["db"]).is_some());
}
