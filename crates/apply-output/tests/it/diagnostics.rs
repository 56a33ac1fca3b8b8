use terrace_apply_output::{Diagnostic, Event, diagnostics, parse_json_line};

use crate::recorded::{ENGINES, each, read};

fn among(events: impl IntoIterator<Item = Event>) -> Vec<Diagnostic> {
    events
        .into_iter()
        .filter_map(|e| if let Event::Diagnostic(d) = e { Some(d) } else { None })
        .collect()
}

/// Text is wrapped, and JSON is not.
fn unwrapped(d: &Diagnostic) -> String {
    format!("{d:?} {}", d.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn text_gives_what_json_gives() {
    let placed = |apply: crate::recorded::Apply| {
        let mut found = among(apply.events());
        // Plain text cuts this one's detail at the forged error.
        found.retain(|d| d.file.as_ref().is_some_and(|file| !file.starts_with("noisy")));
        let mut lines: Vec<_> = found.iter().map(unwrapped).collect();
        lines.sort();
        lines.join("\n")
    };
    let all: Vec<_> = each("failures", "plan").map(placed).collect();
    all.iter().for_each(|other| assert_eq!(*other, all[0]));
    insta::assert_snapshot!(all[0]);
}

#[test]
fn a_plans_error_has_its_place_and_no_snippet() {
    for engine in ENGINES {
        let text = read("errored", engine, "plan.err");
        let [found] = &diagnostics(&text)[..] else { panic!("{text}") };
        assert_eq!((found.file.as_deref(), found.line), (Some("on line 1/main.tf"), Some(6)));
        assert!(
            found.detail.starts_with("Invalid value for") && !found.detail.contains("var.size")
        );

        let json = among(read("errored", engine, "plan.jsonl").lines().filter_map(parse_json_line));
        assert_eq!(json.iter().map(unwrapped).collect::<Vec<_>>(), [unwrapped(found)]);
        assert_eq!(
            diagnostics(&format!("\u{feff}{}", text.trim_start().replace('\n', "\r\n"))),
            std::slice::from_ref(found)
        );
    }
}

#[test]
fn an_inits_errors_may_have_no_place() {
    for engine in ENGINES {
        let found = diagnostics(&read("errored", engine, "init.err"));
        assert_eq!(found.len(), 2);
        assert!(
            found
                .iter()
                .all(|d| d.error && d.file.is_none() && d.summary == "Unreadable module directory")
        );
        assert!(found[1].detail.ends_with(r#"for module "missing" at main.tf:1."#));
    }
}

#[test]
fn a_plans_warnings_end_before_its_closing_hint() {
    for engine in ENGINES {
        let found = diagnostics(&read("changes", engine, "plan.txt"));
        assert!(found.iter().all(|d| !d.error && !d.detail.contains("Saved the plan")));
        let check = found.iter().find(|d| d.summary == "Check block assertion failed").unwrap();
        assert_eq!(
            (check.file.as_deref(), check.detail.as_str()),
            (Some("net/main.tf"), "The size is small.")
        );
    }
}

#[test]
fn a_summary_of_several_lines_does_not_hide_the_place() {
    let text = "\nError: 2 errors occurred:\n\t* one\n\t* two\n\n\n\n  with module.a.x.y,\n  \
        on a/main.tf line 3, in resource \"x\" \"y\":\n   3: resource \"x\" \"y\" {\n\n\
        The provider failed on module.a.x.y.\n";
    let (member, event) = Event::Diagnostic(diagnostics(text).remove(0)).into_member().unwrap();
    let expected = Diagnostic {
        error: true,
        summary: "2 errors occurred:".into(),
        detail: "\t* one\n\t* two\n\nThe provider failed on x.y.".into(),
        address: Some("x.y".into()),
        file: Some("a/main.tf".into()),
        line: Some(3),
    };
    assert_eq!((member.as_str(), event), ("a", Event::Diagnostic(expected)));
}
