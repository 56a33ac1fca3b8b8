//! Ways in which a simpler reader misjudges real output. Each is checked for both engines, as
//! JSON, as plain text and in colour.

use terrace_apply_output::{Event, Exit, Operation, Status};

use crate::recorded::{Apply, each};

fn failing() -> impl Iterator<Item = Apply> {
    each("failures", "plan")
}

fn completions(events: &[Event]) -> Vec<Operation> {
    let completed = |event: &Event| match event {
        Event::Completed { action, .. } => Some(*action),
        _ => None,
    };
    events.iter().filter_map(completed).collect()
}

#[test]
fn a_replacement_that_was_only_destroyed_is_not_applied() {
    for apply in failing() {
        assert_eq!(completions(&apply.events_of("replaced")), [Operation::Delete]);
        let outcome = apply.outcome("replaced", Exit::Failure);
        assert_eq!(
            (outcome.status, outcome.done, outcome.planned),
            (Status::Partial, 0, 1),
            "{apply:?}"
        );
        assert_eq!((outcome.counts.add, outcome.counts.destroy), (0, 1));
    }
}

#[test]
fn a_read_does_not_make_up_for_a_create_that_failed() {
    for apply in failing() {
        assert_eq!(completions(&apply.events_of("reads")), [Operation::Create, Operation::Read]);
        let outcome = apply.outcome("reads", Exit::Failure);
        assert_eq!(
            (outcome.status, outcome.done, outcome.planned),
            (Status::Partial, 1, 2),
            "{apply:?}"
        );
    }
}

#[test]
fn a_failed_postcondition_is_not_applied_though_all_is_done() {
    for apply in failing() {
        let outcome = apply.outcome("postcondition", Exit::Failure);
        assert_eq!(
            (outcome.status, outcome.done, outcome.planned),
            (Status::Partial, 1, 1),
            "{apply:?}"
        );
    }
}

#[test]
fn a_provisioners_output_and_an_id_cannot_forge_events() {
    for apply in failing() {
        let printed = apply.read("plain.out") + &apply.read("plain.err");
        assert!(printed.contains("\nmodule.reader.terraform_data.r: Creation complete after 0s"));
        assert_eq!(apply.events_of("reader"), [], "{apply:?}");
        assert_eq!(apply.outcome("reader", Exit::Failure).status, Status::NotStarted);

        // Only plain text leaves the forged error in doubt, and there it belongs to no member.
        let forged = |event: &Event| matches!(event, Event::Diagnostic(d) if d.summary.starts_with("forged"));
        let forged: Vec<_> = apply.events().into_iter().filter(forged).collect();
        assert_eq!(forged.len(), usize::from(apply.form == "plain"), "{apply:?}");
        let quiet =
            terrace_apply_output::outcome(&apply.slices()["quiet"], &forged, Exit::Failure, None);
        assert_eq!((quiet.status, quiet.message), (Status::NoChanges, None));
    }
}

#[test]
fn keys_with_spaces_and_commas_and_deposed_objects_keep_their_owner() {
    for apply in failing() {
        let events = apply.events_of("noisy");
        let address = r#"terraform_data.r["a, b: Creation complete after 0s"]"#;
        assert!(events.iter().all(|event| event.address() == Some(address)), "{events:?}");
        assert!(
            matches!(events[..], [Event::Started { .. }, .., Event::Diagnostic(_)]),
            "{events:?}"
        );
        assert_eq!(completions(&events), []);
    }
    for apply in each("failures", "resume") {
        assert!(apply.read("plain.out").contains(" (deposed object "));
        let outcome = apply.outcome("swapped", Exit::Failure);
        assert_eq!((outcome.status, outcome.counts.destroy), (Status::Applied, 2), "{apply:?}");
    }
}

#[test]
fn colour_and_frames_change_no_outcome() {
    for coloured in failing().filter(|apply| apply.form == "colour") {
        assert!(coloured.read("colour.err").contains("\x1b[31m│"));
        assert!(!coloured.read("plain.err").contains('╷'));
        for member in ["replaced", "swapped", "postcondition", "slow"] {
            let plain = Apply { form: "plain", ..coloured };
            assert_eq!(
                coloured.outcome(member, Exit::Failure),
                plain.outcome(member, Exit::Failure)
            );
        }
    }
}

#[test]
fn the_message_is_the_diagnostic_and_not_the_errored_event() {
    for apply in failing() {
        assert_eq!(
            apply.outcome("swapped", Exit::Failure).message.as_deref(),
            Some(
                "local-exec provisioner error: Error running command 'test -f fixed': exit status 1. Output:"
            ),
            "{apply:?}"
        );
    }
}

#[test]
fn members_without_events_are_judged_by_diagnostics_and_state() {
    for apply in failing() {
        for (member, status) in [
            ("precondition", Status::Failed),
            ("imported", Status::Applied),
            ("outputs", Status::Applied),
        ] {
            assert_eq!(completions(&apply.events_of(member)), []);
            assert_eq!(apply.outcome(member, Exit::Failure).status, status, "{apply:?} {member}");
        }
    }
}
