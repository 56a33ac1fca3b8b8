//! The rule of approval, and the saved plan's refusals.

use serde_json::json;
use terrace_plan_digest::{Basis, Key};
use terrace_plan_slice::Secrets;
use terrace_review::{
    Approval, Bound, Decision, Mode, PlanStatus, Review, RootReview, SavedPlanError, SecondApproval,
};

fn root(status: PlanStatus, input: Option<&str>) -> RootReview {
    let slice = input.map(|input| {
        let change = json!({ "actions": ["create"], "after": { "input": input } });
        let changes = json!([{ "address": "a.b", "mode": "managed", "change": change }]);
        json!({ "resource_changes": changes })
    });
    let root = json!({
        "id": "app", "path": "app", "status": status, "wave": 1, "new": true, "depends_on": [],
        "causes": [], "unselected_readers": [], "diagnostics": [], "text": "", "slice": slice,
        "basis": Basis::default(),
    });
    serde_json::from_value(root).unwrap()
}

fn review(status: PlanStatus, key: Option<&Key>) -> Review {
    let input = (status == PlanStatus::Changes).then_some("one");
    Review::new(Mode::Normal, Vec::new(), vec![root(status, input)], key)
}

#[test]
fn a_plan_with_changes_needs_one_of_the_kinds_of_approval() {
    let (plan, other) = (review(PlanStatus::Changes, None), review(PlanStatus::Deferred, None));
    let none = Approval::default;
    let decide = |approval: Approval| approval.decide(&plan);
    assert!(matches!(decide(none()), Decision::NobodyToAsk));
    assert!(matches!(decide(Approval { can_ask: true, ..none() }), Decision::Ask));
    assert!(matches!(decide(Approval { automatic: true, ..none() }), Decision::Apply));
    assert!(matches!(decide(Approval { saved_plan: true, ..none() }), Decision::Apply));
    assert!(matches!(
        decide(Approval { digest: Some(plan.digest.clone()), ..none() }),
        Decision::Apply
    ));
    let wrong = Approval { digest: Some(other.digest.clone()), can_ask: true, ..none() };
    assert!(matches!(decide(wrong), Decision::WrongDigest));
    assert!(matches!(none().decide(&other), Decision::NobodyToAsk));
    assert!(matches!(none().decide(&review(PlanStatus::NoChanges, None)), Decision::NothingToDo));
}

#[test]
fn no_approval_covers_a_plan_with_an_error_unless_the_rest_may_go_on() {
    let (plan, automatic) =
        (review(PlanStatus::Error, None), Approval { automatic: true, ..Approval::default() });
    assert!(matches!(automatic.decide(&plan), Decision::Forbidden(_)));
    assert!(matches!(
        Approval { continue_on_error: true, ..automatic }.decide(&plan),
        Decision::Apply
    ));
}

#[test]
fn only_a_person_can_go_beyond_a_saved_plan() {
    let second = |saved_plan, automatic, can_ask| {
        Approval { saved_plan, automatic, can_ask, ..Approval::default() }.second()
    };
    assert_eq!(second(false, true, false), SecondApproval::Given);
    assert_eq!(second(true, true, false), SecondApproval::Refused);
    assert_eq!(second(true, true, true), SecondApproval::Ask);
    assert_eq!(second(false, false, false), SecondApproval::Refused);
}

#[test]
fn a_bound_covers_the_changes_and_the_provider_versions_that_were_shown() {
    let with = |input: &str, providers: &[(&str, &str)]| {
        let mut root = root(PlanStatus::Changes, Some(input));
        root.basis.providers =
            providers.iter().map(|&(name, it)| (name.into(), it.into())).collect();
        root
    };
    let bound = Bound::shown(&with("one", &[("aws", "6.0")]));
    let is_within = |later: RootReview| {
        bound.check(later.slice.as_ref().unwrap(), &later, &Secrets::default(), None).is_none()
    };
    assert!(is_within(with("one", &[("aws", "6.0")])));
    assert!(is_within(with("one", &[("aws", "6.0"), ("only-in-the-state", "1.0")])));
    assert!(!is_within(with("one", &[("aws", "6.1")])));
    assert!(!is_within(with("two", &[("aws", "6.0")])));
}

#[test]
fn a_saved_plan_says_why_it_cannot_be_used() {
    let key = Key::new(b"a key");
    let saved =
        String::from_utf8(review(PlanStatus::Changes, Some(&key)).to_saved().unwrap()).unwrap();
    let refusal = |text: &str| Review::from_saved(text.as_bytes()).err();
    assert_eq!(refusal(&format!("\u{feff}{saved}")), None);
    assert_eq!(refusal(&saved.replace("one", "two")), Some(SavedPlanError::Checksum));
    assert_eq!(refusal("PK\x03\x04"), Some(SavedPlanError::EnginePlan));
    assert_eq!(refusal("{}"), Some(SavedPlanError::OtherDocument));
    let later = saved.replacen("\"format_version\":2", "\"format_version\":99", 1);
    assert_eq!(refusal(&later), Some(SavedPlanError::Version("99".into())));
    assert!(matches!(refusal(&saved[..40]), Some(SavedPlanError::Malformed { .. })));

    let opened = Review::from_saved(saved.as_bytes()).unwrap();
    assert_eq!(opened.check_digest(Some(&key)), Ok(()));
    assert_eq!(opened.check_digest(None), Err(SavedPlanError::KeyMissing));
    assert_eq!(opened.check_digest(Some(&Key::new(b"another"))), Err(SavedPlanError::OtherKey));
}
