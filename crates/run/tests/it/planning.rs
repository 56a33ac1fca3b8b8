//! Which roots are composed, and which get their own plan.

use terrace_run::Mode;

use crate::script::{Blame, Script, statuses};

#[test]
fn one_composed_plan_finds_that_nothing_changes() {
    let script = Script::applied("a b<a c<b d");
    assert_eq!(statuses(&script.plan()), "a=no-changes b=no-changes c=no-changes d=no-changes");
    assert_eq!(script.take_log(), ["composed a b c d"]);
}

#[test]
fn a_root_with_changes_gets_its_own_plan_and_its_readers_keep_their_previews() {
    let mut script = Script::applied("a b<a c<b d");
    script.change("b");
    let review = script.plan();
    assert_eq!(statuses(&review), "a=no-changes b=changes c=preview d=no-changes");
    assert_eq!(script.take_log(), ["composed a b c d", "plan b"]);
    assert_eq!(Vec::from_iter(review.roots.iter().map(|root| root.wave)), [1, 1, 2, 1]);
}

#[test]
fn an_edited_root_is_planned_once_and_a_root_by_itself_is_never_composed() {
    let mut script = Script::applied("a b<a c<b");
    script.change("a");
    script.options.edited = ["a".into()].into();
    assert_eq!(statuses(&script.plan()), "a=changes b=preview c=preview");
    assert_eq!(script.take_log(), ["plan a", "composed b c"]);

    let script = Script::applied("a");
    assert_eq!(statuses(&script.plan()), "a=no-changes");
    assert_eq!(script.take_log(), ["plan a"]);
}

#[test]
fn a_new_root_gets_its_own_plan_and_its_copy_serves_the_previews() {
    let script = Script::new("a b<a c<b");
    assert_eq!(statuses(&script.plan()), "a=changes b=preview c=preview");
    assert_eq!(script.take_log(), ["plan a", "composed a b c"]);
}

#[test]
fn previews_follow_the_own_plan_where_the_copy_differs() {
    let mut script = Script::applied("a b<a");
    script.change("a");
    script.root("a").value_of_copy = Some("wrong".into());
    let review = script.plan();
    assert_eq!(script.take_log(), ["composed a b", "plan a", "composed b"]);
    assert!(review.roots[1].text.ends_with("\"ba2\")"), "{}", review.roots[1].text);
}

#[test]
fn a_change_that_only_the_copy_has_is_no_change() {
    let mut script = Script::applied("a b<a");
    script.root("a").value_of_copy = Some("wrong".into());
    assert_eq!(statuses(&script.plan()), "a=no-changes b=no-changes");
}

#[test]
fn a_root_that_fails_only_when_composed_is_set_aside() {
    for blame in [Blame::Named, Blame::Unnamed] {
        let mut script = Script::applied("a b c d e<c");
        script.root("c").copy_fails = Some(blame);
        let review = script.plan();
        assert_eq!(statuses(&review).matches("no-changes").count(), 5);
        assert!(script.take_log().contains(&"plan c".to_owned()));
    }
}

#[test]
fn an_error_comes_from_the_own_plan_and_defers_only_the_descendants() {
    let mut script = Script::applied("a b<a c");
    (script.root("a").copy_fails, script.root("a").plan_fails) = (Some(Blame::Named), true);
    let review = script.plan();
    assert_eq!(statuses(&review), "a=error b=deferred c=no-changes");
    assert_eq!(review.roots[0].diagnostics[0].summary, "a cannot be planned");
    assert_eq!(review.roots[0].alone_because, None);
    assert_eq!(review.roots[1].reason.as_deref(), Some("it comes after a, which has an error"));
}

#[test]
fn a_preview_that_fails_is_deferred() {
    let mut script = Script::applied("a b<a c<a");
    script.change("a");
    script.root("b").copy_fails = Some(Blame::Named);
    assert_eq!(statuses(&script.plan()), "a=changes b=deferred c=preview");
}

#[test]
fn a_plan_to_destroy_composes_nothing() {
    let mut script = Script::applied("a b<a");
    script.options.mode = Mode::Destroy;
    assert_eq!(statuses(&script.plan()), "a=changes b=changes");
    assert_eq!(script.take_log(), ["plan b", "plan a"]);
}
