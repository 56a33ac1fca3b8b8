//! What a failure holds back.

use terrace_review::Stop;
use terrace_run::{Error, OnFailure};

use crate::script::{Script, only, results};

/// `bad` fails in the first wave. With one job, `good` is still to start then.
fn after_a_failure(on_failure: OnFailure) -> String {
    let mut script = Script::new("bad child<bad good later<good");
    (script.options.on_failure, script.options.jobs) = (on_failure, Some(1));
    script.root("bad").apply_fails = true;
    let applied = script.apply(false).0;
    assert!(applied.stop.is_none() && !applied.is_ok());
    let child = applied.roots.iter().find(|root| root.id.as_str() == "child").unwrap();
    assert_eq!(child.reason.as_deref(), Some("it comes after bad, which has an error"));
    results(&applied).replace("bad=failed child=not-started ", "")
}

#[test]
fn a_failure_holds_back_its_descendants_and_as_many_others_as_is_asked() {
    assert_eq!(after_a_failure(OnFailure::Stop), "good=not-started later=not-started");
    assert_eq!(after_a_failure(OnFailure::FinishWave), "good=applied later=not-started");
    assert_eq!(after_a_failure(OnFailure::Continue), "good=applied later=applied");
}

#[test]
fn an_error_in_the_plan_stops_everything_unless_the_rest_may_go_on() {
    let mut script = Script::new("bad child<bad good");
    script.root("bad").plan_fails = true;
    let applied = script.apply(true).0;
    assert_eq!(results(&applied), "bad=failed child=not-started good=not-started");
    let Some(Stop::Error(error)) = applied.stop else { panic!("it stops") };
    assert!(matches!(error.downcast_ref(), Some(Error::Forbidden(_))));

    script.options.on_failure = OnFailure::Continue;
    assert_eq!(results(&script.apply(true).0), "bad=failed child=not-started good=applied");
}

#[test]
fn a_root_whose_own_plan_fails_after_its_preview_has_failed() {
    let mut script = Script::new("a b<a c<b");
    script.root("b").plan_fails = true;
    let applied = script.apply(true).0;
    assert_eq!(results(&applied), "a=applied b=failed c=not-started");
    assert_eq!(applied.roots[1].diagnostics[0].summary, "b cannot be planned");
}

#[test]
fn a_failed_after_apply_holds_back_even_a_new_root() {
    let script = Script::new("a b<a");
    script.write("terrace.toml", "[roots.a]\nafter_apply = [\"exit 1\"]\n");
    let applied = script.apply(true).0;
    assert_eq!((results(&applied).as_str(), applied.is_ok()), ("a=applied b=not-started", false));
}

#[test]
fn a_state_that_changes_during_the_approval_stops_every_root() {
    let mut script = Script::applied("a b");
    script.change("a");
    let applied = script.planned(|planned| {
        script.store("b", Some("another's"));
        planned.apply(&mut |_| true)
    });
    let Some(Stop::Error(error)) = applied.stop else { panic!("it stops") };
    assert!(matches!(error.downcast_ref(), Some(Error::Stale(states)) if *states == ["b"]));
    assert_eq!(only(&script.take_log(), "start"), "");
}

#[test]
fn a_root_is_not_applied_if_what_it_reads_changes_after_its_own_plan() {
    let mut script = Script::applied("a b<a");
    script.change("a b");
    script.root("b").value_of_copy = Some("b".into());
    let applied = script.planned(|planned| {
        planned.apply(&mut |_| {
            script.store("a", Some("another's"));
            true
        })
    });
    assert_eq!(results(&applied), "a=applied b=not-started");
    assert!(matches!(applied.stop, Some(Stop::Error(_))));
}

#[test]
fn an_interrupt_lets_running_roots_end_and_starts_no_other() {
    let mut script = Script::new("a b<a");
    script.root("a").waits_for = Some("interrupted".into());
    let applied = std::thread::scope(|scope| {
        scope.spawn(|| {
            script.wait_for("start a");
            script.interrupt.request();
            script.note("interrupted");
        });
        script.apply(true).0
    });
    assert_eq!(results(&applied), "a=applied b=not-started");
    let Some(Stop::Error(error)) = applied.stop else { panic!("it stops") };
    assert!(matches!(error.downcast_ref(), Some(Error::Interrupted)));
}
