//! A sensitive output is hidden wherever it lands.

use terrace_review::Event;

use crate::script::{Script, results};

const OLD: &str = "an-old-password";
const NEW: &str = "a-new-password";

/// `db` rotates a secret, which reaches `app` and `far` unmarked.
fn rotating() -> Script {
    let mut script = Script::new("db app<db far<app");
    (script.root("db").value, script.root("db").is_secret) = (OLD.into(), true);
    assert!(script.apply(false).0.is_ok());
    script.root("db").value = NEW.into();
    script
}

#[track_caller]
fn assert_hidden(text: &str) {
    assert!(!text.contains(OLD) && !text.contains(NEW), "{text}");
}

#[test]
fn a_saved_plan_holds_neither_the_old_secret_nor_the_new() {
    let review = rotating().plan();
    assert!(!review.unbound_secrets && review.roots[2].text.contains("far"));
    assert_hidden(&String::from_utf8(review.to_saved().unwrap()).unwrap());
}

#[test]
fn nor_do_events_errors_and_later_plans() {
    let mut script = rotating();
    script.change("app");
    script.root("app").value_of_copy = Some("app".into());
    script.root("far").apply_fails = true;
    let (applied, asked) = script.apply(true);
    assert_eq!(results(&applied), "app=applied db=applied far=failed");

    assert_eq!(asked.len(), 2);
    for outside in &asked {
        assert_hidden(
            &(serde_json::to_string(&outside.root).unwrap() + &outside.differences.concat()),
        );
    }
    let outcomes = serde_json::to_string(&applied.roots).unwrap();
    assert!(outcomes.contains("is refused"));
    assert_hidden(&outcomes);
    let events = script.events.lock().unwrap();
    assert!(
        events.iter().any(
            |it| matches!(it, Event::Resource { message, .. } if message.contains("sent far"))
        )
    );
    assert_hidden(&serde_json::to_string(&*events).unwrap());
}
