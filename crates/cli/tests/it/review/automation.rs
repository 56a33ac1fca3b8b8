//! `--events`, `--report-file` and `list --matrix`.

use serde_json::{Value, json};
use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions, column, read, reader, root, source};

fn events(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn report(site: &Site) -> Value {
    serde_json::from_str(&site.read(".report")).unwrap()
}

#[test]
fn events_and_the_report_follow_an_apply_that_fails() {
    let failing = "resource \"terraform_data\" \"bad\" {\n  provisioner \"local-exec\" {\n    command = \"exit 1\"\n  }\n}\n";
    let site = Site::chain(Engine::Tofu);
    site.write("b/bad.tf", failing);
    let ran = site.expect(1, "apply --auto-approve --events - --report-file .report");
    assert_mentions(&ran.stderr, &["Digest: ", "Not finished"]);

    let events = events(&ran.stdout);
    assert!(events.iter().all(|event| event["format_version"] == 1 && event["time"].is_string()));
    let of = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
    assert_eq!((&events[0]["type"], &events[0]["command"]), (&json!("started"), &json!("apply")));
    assert_eq!(
        events.last().map(|last| (&last["type"], &last["exit_code"])),
        Some((&json!("finished"), &json!(1)))
    );
    assert_eq!(of("step-started").count(), of("step-finished").count());
    assert_eq!(of("root-planned").count(), 3);
    assert!(of("resource").any(|event| event["root"] == "b"
        && event["address"] == "terraform_data.bad"
        && event["message"] == "failed"));
    assert!(of("root-finished").any(|event| event["root"] == "a" && event["status"] == "applied"));

    let report = report(&site);
    assert_eq!(column(&report, "status"), "a=applied b=partial c=not-started");
    assert_eq!(Some(&report["digest"]), of("planned").next().map(|event| &event["digest"]));
    assert_eq!(root(&report, "a")["counts"]["add"], 1);
    assert!(root(&report, "b")["reason"].is_string());
    let seconds = |field: &str| root(&report, "a")[field].as_f64().unwrap();
    assert!(seconds("plan_seconds") > 0.0 && seconds("apply_seconds") > 0.0);
    assert!(seconds("seconds") <= report["seconds"].as_f64().unwrap());
}

#[test]
fn a_report_is_written_however_the_command_ends() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("one"))]);
    for (code, line, error, statuses) in [
        (1, "plan nope", "nope", ""),
        (3, "apply --approve nonsense", "--approve", ""),
        (2, "plan --detailed-exitcode", "null", "a=changes"),
    ] {
        site.expect(code, &format!("{line} --report-file .report --events .events"));
        let report = report(&site);
        assert_eq!((&report["exit_code"], &*column(&report, "status")), (&json!(code), statuses));
        assert_mentions(&report["error"].to_string(), &[error]);
        assert_eq!(events(&site.read(".events")).pop().unwrap()["exit_code"], code);
    }
    assert_mentions(
        &site.expect(1, "apply --auto-approve --report-file no/where").stderr,
        &["cannot write no/where"],
    );
    assert_mentions(
        &site.expect(1, "apply --auto-approve --json --events -").stderr,
        &["standard output"],
    );
    assert!(!site.has_state("a"));
}

#[test]
fn a_matrix_keeps_together_all_that_must_run_in_order() {
    let site = Site::chain(Engine::Tofu);
    site.write("d/main.tf", reader("a"));
    site.write("e/main.tf", source("one"));
    site.write("f/main.tf", source("one"));
    site.write("g/main.tf", read("f") + &source("one"));
    site.write("terrace.toml", "[roots.g]\nlast_applied = [\"f\"]\n");
    let jobs = |line: &str| {
        let matrix = site.expect(0, line).json();
        let ids = |job: &Value| {
            let mut ids: Vec<_> = job["roots"]
                .as_array()
                .unwrap()
                .iter()
                .map(|id| id.as_str().unwrap().to_owned())
                .collect();
            ids.sort();
            ids.concat()
        };
        matrix["include"].as_array().unwrap().iter().map(ids).collect::<Vec<_>>()
    };
    assert_eq!(jobs("list --matrix"), ["abcd", "fg", "e"]);
    assert_eq!(jobs("list --matrix=2"), ["abcd", "efg"]);
    assert_eq!(jobs("list --matrix a c e"), ["ac", "e"]);
    assert_eq!(jobs("list --matrix b d"), ["b", "d"]);
}
