//! Nothing is applied that the approval does not cover.

use terrace_review::{Review, Stop};

use crate::script::{Blame, Script, only, results, statuses};

/// `a` changes. The own plan of `odd` does more than its preview shows.
fn with_a_wrong_preview() -> Script {
    let mut script = Script::applied("a odd<a child<odd plain<a last<plain");
    script.change("a odd");
    script.root("odd").value_of_copy = Some("odd".into());
    script
}

#[test]
fn a_root_outside_its_approval_holds_back_only_its_descendants() {
    let script = with_a_wrong_preview();
    let (applied, asked) = script.apply(false);
    assert_eq!(
        results(&applied),
        "a=applied child=not-started last=applied odd=not-started plain=applied"
    );
    let [outside] = &asked[..] else { panic!("one question") };
    assert_eq!((outside.root.id.as_str(), outside.expected), ("odd", false));
    assert!(matches!(applied.stop, Some(Stop::Unapproved(left)) if left.len() == 1));
    assert_eq!(script.stored("odd").unwrap(), "odda");
}

#[test]
fn a_second_approval_covers_that_root_and_not_what_follows_from_it() {
    let (applied, asked) = with_a_wrong_preview().apply(true);
    assert!(applied.is_ok());
    assert_eq!(Vec::from_iter(asked.iter().map(|it| it.root.id.as_str())), ["odd", "child"]);
}

#[test]
fn the_other_roots_go_on_while_a_question_is_open() {
    let script = with_a_wrong_preview();
    let applied = script.planned(|planned| {
        planned.apply(&mut |_| {
            script.wait_for("end last");
            false
        })
    });
    assert!(results(&applied).contains("last=applied"));
}

#[test]
fn a_deferred_root_is_an_expected_question_and_its_sibling_does_not_wait_for_it() {
    let mut script = Script::applied("a deferred<a sibling<a");
    script.change("a");
    script.root("deferred").copy_fails = Some(Blame::Named);
    let (applied, asked) = script.apply(false);
    assert_eq!(results(&applied), "a=applied deferred=not-started sibling=applied");
    assert!(asked.len() == 1 && asked[0].expected);
}

fn apply_saved(script: &Script, saved: &Review) -> terrace_review::Applied {
    let saved = Review::from_saved(&saved.to_saved().unwrap()).unwrap();
    script.planned(|planned| planned.apply_within(&saved, &mut |_| false))
}

#[test]
fn a_saved_plan_is_applied_with_no_question_and_can_be_resumed() {
    let mut script = Script::applied("a b<a c<b");
    script.change("a");
    let saved = script.plan();
    script.root("b").apply_fails = true;
    assert_eq!(results(&apply_saved(&script, &saved)), "a=applied b=failed c=not-started");
    script.root("b").apply_fails = false;
    assert_eq!(results(&apply_saved(&script, &saved)), "a=no-changes b=applied c=applied");
}

#[test]
fn a_saved_plan_that_no_longer_holds_stops_before_the_first_change() {
    let mut script = Script::applied("a b<a");
    script.change("a");
    let saved = script.plan();
    script.change("b");
    assert!(matches!(apply_saved(&script, &saved).stop, Some(Stop::Unapproved(_))));
    assert_eq!(only(&script.take_log(), "start"), "");
}

#[test]
fn a_root_that_a_saved_plan_deferred_needs_approval_even_once_it_can_be_planned() {
    let mut script = Script::applied("a b<a");
    script.change("a");
    script.root("b").copy_fails = Some(Blame::Named);
    let saved = script.plan();
    assert_eq!(statuses(&saved), "a=changes b=deferred");
    for expected in ["a=applied b=not-started", "a=no-changes b=not-started"] {
        assert_eq!(results(&apply_saved(&script, &saved)), expected);
    }
}

#[test]
fn the_guards_judge_the_own_plan_and_not_only_the_preview() {
    let script = with_a_wrong_preview();
    let guard = r#"after_plan = ["test $TERRACE_STATUS = preview"]"#;
    script.write("terrace.toml", &format!("[roots.odd]\n{guard}\n"));
    assert!(statuses(&script.plan()).contains("odd=preview"));
    assert!(results(&script.apply(true).0).contains("odd=failed"));
    assert_eq!(script.stored("odd").unwrap(), "odda");
}
