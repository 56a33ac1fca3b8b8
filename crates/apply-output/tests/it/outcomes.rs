use serde_json::{Value as Json, json};
use terrace_apply_output::{Event, Exit, Operation, StateView, Status, outcome};
use terrace_plan_slice::{Counts, Plan, Slice};

use crate::recorded::{Apply, ENGINES, FORMS, each};

fn table(apply: Apply) -> String {
    let row = |member: &String| {
        let outcome = apply.outcome(member, Exit::Failure);
        assert!(!outcome.unconfirmed);
        let summary = outcome.message.as_deref().and_then(|m| m.split(':').next()).unwrap_or("-");
        let (status, done, planned) = (outcome.status, outcome.done, outcome.planned);
        format!("{member:13} {status:11} {done}/{planned} {} | {summary}\n", outcome.counts)
    };
    apply.slices().keys().map(row).collect()
}

/// The one table that both engines give in all forms.
fn agreed(scenario: &'static str, name: &'static str) -> String {
    let mut tables = each(scenario, name).map(table);
    let first = tables.next().unwrap();
    tables.for_each(|other| assert_eq!(other, first));
    first
}

#[test]
fn each_member_of_a_failing_apply_gets_its_own_status() {
    insta::assert_snapshot!(agreed("failures", "plan"), @r"
    imported      applied     1/1 1 to import, 0 to add, 0 to change, 0 to destroy | -
    noisy         failed      0/2 0 to add, 0 to change, 0 to destroy | local-exec provisioner error
    outputs       applied     1/1 0 to add, 0 to change, 0 to destroy | -
    postcondition partial     1/1 1 to add, 0 to change, 0 to destroy | Resource postcondition failed
    precondition  failed      0/1 0 to add, 0 to change, 0 to destroy | Resource precondition failed
    quiet         no-changes  0/0 0 to add, 0 to change, 0 to destroy | -
    reader        not-started 0/1 0 to add, 0 to change, 0 to destroy | -
    reads         partial     1/2 1 to add, 0 to change, 0 to destroy | local-exec provisioner error
    replaced      partial     0/1 0 to add, 0 to change, 1 to destroy | local-exec provisioner error
    slow          applied     1/1 1 to add, 0 to change, 0 to destroy | -
    swapped       failed      0/1 0 to add, 0 to change, 0 to destroy | local-exec provisioner error
    ");
}

#[test]
fn resuming_finishes_what_can_be_finished() {
    insta::assert_snapshot!(agreed("failures", "resume"), @r"
    imported      no-changes  0/0 0 to add, 0 to change, 0 to destroy | -
    noisy         applied     2/2 1 to add, 0 to change, 1 to destroy | -
    outputs       no-changes  0/0 0 to add, 0 to change, 0 to destroy | -
    postcondition failed      0/0 0 to add, 0 to change, 0 to destroy | Resource postcondition failed
    precondition  failed      0/1 0 to add, 0 to change, 0 to destroy | Resource precondition failed
    quiet         no-changes  0/0 0 to add, 0 to change, 0 to destroy | -
    reader        applied     1/1 1 to add, 0 to change, 0 to destroy | -
    reads         applied     1/1 1 to add, 0 to change, 1 to destroy | -
    replaced      applied     1/1 1 to add, 0 to change, 1 to destroy | -
    slow          no-changes  0/0 0 to add, 0 to change, 0 to destroy | -
    swapped       applied     2/2 1 to add, 0 to change, 2 to destroy | -
    ");
}

#[test]
fn an_interrupt_fails_the_running_member_and_leaves_the_next_unstarted() {
    insta::assert_snapshot!(agreed("interrupt", "plan"), @r"
    reader        not-started 0/1 0 to add, 0 to change, 0 to destroy | -
    stopped       failed      0/1 0 to add, 0 to change, 0 to destroy | local-exec provisioner error
    ");
}

#[test]
fn after_a_success_the_counts_are_the_engines_own() {
    for engine in ENGINES {
        let apply = Apply { scenario: "changes", name: "plan", engine, form: "json" };
        let mut sum = Counts::default();
        for (member, slice) in apply.slices() {
            let outcome = outcome(&slice, &apply.events_of(&member), Exit::Success, None);
            let idle = ["empty", "quiet"].contains(&member.as_str());
            assert_eq!(outcome.status, if idle { Status::NoChanges } else { Status::Applied });
            assert_eq!((outcome.done, outcome.unconfirmed), (outcome.planned, false));
            // One update there turns out to be needless, and has no event.
            let skipped = Counts { change: usize::from(member == "skipped"), ..Counts::default() };
            assert_eq!(outcome.counts + skipped, slice.counts(), "{engine} {member}");
            sum += outcome.counts;
        }
        let Counts { add, change, destroy, .. } = sum;
        let summary = format!("{add} added, {change} changed, {destroy} destroyed");
        assert!(apply.read("jsonl").contains(&summary), "{summary}");
    }
}

#[test]
fn an_action_is_work_that_its_event_completes() {
    for form in FORMS {
        let apply = Apply { scenario: "actions", name: "plan", engine: "terraform", form };
        let done = apply.outcome("hooked", Exit::Failure);
        assert_eq!((done.status, done.done, done.planned), (Status::Applied, 2, 2), "{form}");

        let mut events = apply.events_of("hooked");
        events.retain(|event| event.address() == Some("terraform_data.r"));
        assert_eq!(
            outcome(&apply.slices()["hooked"], &events, Exit::Failure, None).status,
            Status::Partial
        );
    }
}

#[test]
fn an_apply_that_never_ran_did_nothing() {
    let apply = each("failures", "plan").next().unwrap();
    for member in apply.slices().keys() {
        let outcome = apply.outcome(member, Exit::NotLaunched);
        assert_eq!(
            (outcome.status, outcome.done, outcome.counts),
            (Status::NotStarted, 0, Counts::default())
        );
    }
}

fn slice(mut fields: Json) -> Slice {
    fields["format_version"] = "1.2".into();
    Plan::parse(fields.to_string().as_bytes()).unwrap().into_whole()
}

/// Objects by address, and outputs by name.
struct State(Json);

impl StateView for State {
    fn has_object(&self, address: &str) -> bool {
        self.0.get(address).is_some()
    }

    fn has_deposed(&self, address: &str) -> bool {
        self.0[address] == "deposed"
    }

    fn output(&self, name: &str) -> Option<Json> {
        self.0.get(name).cloned()
    }
}

fn status(slice: &Slice, events: &[Event], state: Json) -> Status {
    outcome(slice, events, Exit::Failure, Some(&State(state))).status
}

fn completed(address: &str, action: Operation) -> Event {
    Event::Completed { address: address.into(), action, id: None }
}

#[test]
fn moves_and_forgets_are_done_when_the_state_shows_them() {
    let plan = slice(json!({ "resource_changes": [
        { "address": "x.new", "previous_address": "x.old", "change": { "actions": ["no-op"] } },
        { "address": "x.kept", "change": { "actions": ["forget"] } },
    ] }));
    assert_eq!(status(&plan, &[], json!({ "x.old": 0, "x.kept": 0 })), Status::NotStarted);
    assert_eq!(status(&plan, &[], json!({ "x.new": 0, "x.kept": 0 })), Status::Partial);
    assert_eq!(status(&plan, &[], json!({ "x.new": 0 })), Status::Applied);
}

#[test]
fn an_unknown_output_with_its_old_value_is_done_only_if_the_rest_is() {
    let plan = slice(json!({
        "resource_changes": [{ "address": "x.y", "change": { "actions": ["update"] } }],
        "output_changes": { "o": { "actions": ["update"], "before": 1, "after_unknown": true } },
    }));
    let updated = [completed("x.y", Operation::Update)];
    assert_eq!(status(&plan, &[], json!({ "o": 1 })), Status::NotStarted);
    assert_eq!(status(&plan, &[], json!({ "o": 2 })), Status::Partial);
    assert_eq!(status(&plan, &updated, json!({ "o": 1 })), Status::Applied);
}

#[test]
fn an_output_that_is_new_or_removed_needs_the_state_to_agree() {
    let created = json!({ "actions": ["create"], "before": null, "after_unknown": true });
    let deleted = json!({ "actions": ["delete"], "before": 1, "after": null });
    let [created, deleted] =
        [created, deleted].map(|o| slice(json!({ "output_changes": { "o": o } })));
    assert_eq!(status(&created, &[], json!({})), Status::NotStarted);
    assert_eq!(status(&created, &[], json!({ "o": 1 })), Status::Applied);
    assert_eq!(status(&deleted, &[], json!({ "o": 1 })), Status::NotStarted);
    assert_eq!(status(&deleted, &[], json!({})), Status::Applied);
}

#[test]
fn a_completion_counts_once_and_only_if_it_was_planned() {
    let delete = |deposed: Json| json!({ "address": "x.y", "deposed": deposed, "change": { "actions": ["delete"] } });
    let plan =
        slice(json!({ "resource_changes": [delete(Json::Null), delete("00c0ffee".into())] }));
    let deleted = || completed("x.y", Operation::Delete);
    let unplanned = [completed("x.y", Operation::Create), completed("x.z", Operation::Delete)];
    assert_eq!(status(&plan, &unplanned, json!({})), Status::NotStarted);
    assert_eq!(status(&plan, &[deleted()], json!({})), Status::Partial);
    assert_eq!(status(&plan, &[deleted(), deleted()], json!({})), Status::Applied);
}

#[test]
fn destroys_that_overlap_at_one_address_are_confirmed_by_the_state() {
    let plan = |current: &[&str]| {
        slice(json!({ "resource_changes": [
        { "address": "x.y", "change": { "actions": current } },
        { "address": "x.y", "deposed": "00c0ffee", "change": { "actions": ["delete"] } },
    ] }))
    };
    let started = || Event::Started { address: "x.y".into(), action: Operation::Delete };
    let events = [
        completed("x.y", Operation::Create),
        started(),
        started(),
        completed("x.y", Operation::Delete),
    ];
    let (swap, delete) = (plan(&["create", "delete"]), plan(&["delete"]));
    assert_eq!(status(&swap, &events, json!({ "x.y": "current" })), Status::Applied);
    assert_eq!(status(&swap, &events, json!({ "x.y": "deposed" })), Status::Partial);
    assert_eq!(status(&delete, &events, json!({})), Status::Applied);
    assert_eq!(status(&delete, &events, json!({ "x.y": "current" })), Status::Partial);
}

#[test]
fn a_kill_or_a_missing_state_leaves_the_outcome_unconfirmed() {
    let plan = slice(
        json!({ "resource_changes": [{ "address": "x.y", "change": { "actions": ["create"] } }] }),
    );
    let started = [Event::Started { address: "x.y".into(), action: Operation::Create }];
    let killed = outcome(&plan, &started, Exit::Killed, Some(&State(json!({}))));
    assert_eq!(
        serde_json::to_string(&killed).unwrap(),
        r#"{"status":"failed","counts":{"add":0,"change":0,"destroy":0,"import":0,"move":0,"forget":0},"done":0,"planned":1,"message":"began to create x.y, and did not finish","unconfirmed":true}"#
    );
    assert!(outcome(&plan, &[], Exit::Failure, None).unconfirmed);
}
