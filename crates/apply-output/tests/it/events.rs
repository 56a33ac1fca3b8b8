use terrace_apply_output::{Event, Operation, TextReader, parse_json_line};

use crate::recorded::{Apply, ENGINES, each};

/// The starts and completions, which come in any order.
fn milestones(apply: Apply) -> Vec<String> {
    let events = apply.events();
    let milestones =
        events.iter().filter(|e| matches!(e, Event::Started { .. } | Event::Completed { .. }));
    let mut lines: Vec<_> = milestones.map(|event| format!("{event:?}")).collect();
    lines.sort();
    // Two destroys at one address give one completion if they happen to overlap.
    lines.dedup_by(|a, b| a == b && a.starts_with("Completed(destroy"));
    lines
}

#[test]
fn both_engines_report_the_same_in_every_form() {
    for name in ["plan", "resume"] {
        let all: Vec<_> = each("failures", name).map(milestones).collect();
        all.iter().for_each(|other| assert_eq!(*other, all[0]));
        insta::assert_snapshot!(format!("failures-{name}"), all[0].join("\n"));
    }
}

#[test]
fn ephemeral_resources_imports_moves_and_forgets_are_no_operations() {
    let [tofu, terraform] =
        ENGINES.map(|engine| Apply { scenario: "changes", name: "plan", engine, form: "json" });
    assert!(tofu.read("jsonl").contains("ephemeral"));
    assert_eq!(milestones(tofu), milestones(terraform));
    let completions: Vec<_> =
        milestones(tofu).into_iter().filter(|line| line.starts_with("Completed")).collect();
    insta::assert_snapshot!(completions.join("\n"));
}

#[test]
fn a_slow_create_gives_progress_and_then_its_id() {
    for apply in each("failures", "plan") {
        let events = apply.events_of("slow");
        let [
            Event::Started { .. },
            Event::Provisioner { line, .. },
            Event::Progress { action, .. },
            ..,
            Event::Completed { id, .. },
        ] = &events[..]
        else {
            panic!("{apply:?}: {events:?}");
        };
        assert!(line.starts_with("Executing: "));
        assert_eq!((*action, id.as_ref().map(String::len)), (Operation::Create, Some(36)));
    }
}

#[test]
fn an_interrupt_is_a_log_line() {
    for apply in each("interrupt", "plan").filter(|apply| apply.form == "json") {
        let notice = |event: &Event| matches!(event, Event::Log(text) if text.contains("Interrupt received"));
        assert!(apply.events().iter().any(notice));
    }
}

#[test]
fn lines_that_are_not_messages_are_kept_unless_cut_off() {
    assert_eq!(parse_json_line("panic: oh no\r\n"), Some(Event::Log("panic: oh no".into())));
    assert_eq!(parse_json_line("[1]"), Some(Event::Log("[1]".into())));
    for line in [
        "",
        r#"{"type":"outputs","outputs":{"a":{"value":"canary"#,
        r#"{"type":"apply_novelty","hook":7}"#,
    ] {
        assert_eq!(parse_json_line(line), None);
    }
    let marked = parse_json_line("\u{feff}{\"type\":\"log\",\"@message\":\"hello\"}");
    assert_eq!(marked, Some(Event::Log("hello".into())));
}

#[test]
fn text_is_read_at_the_start_of_a_line_and_a_start_allows_one_completion() {
    let mut reader = TextReader::new();
    let events = [
        "x.y (deposed object 00c0ffee): Destroying... [id=a]\r",
        "  x.y: Destruction complete after 0s",
        "x.y (deposed object 00c0ffee) (local-exec): Destruction complete after 0s",
        "x.y: Modifications complete after 0s [id=a]",
        "x.y (deposed object 00c0ffee): Destruction complete after 0s",
        "x.y: Destruction complete after 0s",
        "ephemeral.x.y: Opening complete after 0s",
    ]
    .map(|line| reader.read_line(line).map_or("-".to_owned(), |event| format!("{event:?}")));
    assert_eq!(
        events,
        ["Started(destroy x.y)", "-", "Provisioner(x.y)", "-", "Completed(destroy x.y)", "-", "-"]
    );
}

#[test]
fn debug_output_holds_nothing_that_was_printed() {
    let apply = each("failures", "plan").next().unwrap();
    let outcome = apply.outcome("noisy", terrace_apply_output::Exit::Failure);
    assert!(outcome.message.as_ref().unwrap().contains("forged"));
    assert!(!format!("{:?} {outcome:?}", apply.events()).contains("forged"));
}
