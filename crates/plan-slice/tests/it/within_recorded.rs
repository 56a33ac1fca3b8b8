//! *Within* on what the engines really planned, before and after an apply.

use serde_json::json;
use terrace_plan_slice::{Action, Slice, within};

use crate::recorded::{ENGINES, plan, slices};

fn previewed(engine: &str, member: &str) -> [Slice; 2] {
    ["plan", "later"].map(|name| slices("previews", engine, name)[member].clone())
}

fn find<'a>(slice: &'a Slice, name: &str) -> terrace_plan_slice::Change<'a> {
    slice.changes().into_iter().find(|change| change.address.ends_with(name)).unwrap()
}

#[test]
fn a_preview_covers_sets_that_reorder_or_shrink_and_a_replace_that_becomes_an_update() {
    for engine in ENGINES {
        let [preview, later] = previewed(engine, "down");
        let names = |slice, name| find(slice, name).after["triggers_replace"]["names"].clone();
        assert_eq!(names(&preview, ".set"), json!(["zzz", null]));
        assert_eq!(names(&later, ".set"), json!(["aaa", "zzz"]));
        assert_eq!(names(&later, ".shrinking"), json!(["aaa"]));
        assert_eq!(find(&preview, ".milder").action, Action::DeleteCreate);
        assert_eq!(find(&later, ".milder").action, Action::Update);

        assert_eq!(within(&preview, &later), []);
        assert_ne!(within(&later, &preview), []);
    }
}

#[test]
fn timestamp_and_uuid_are_unknown_and_so_compare_well() {
    for engine in ENGINES {
        let [preview, later] = previewed(engine, "clock");
        assert!(later.has_work());
        assert_eq!(within(&preview, &later), []);
    }
}

#[test]
fn plantimestamp_never_does_and_the_attribute_is_named() {
    for engine in ENGINES {
        let [preview, later] = previewed(engine, "frozen");
        let found: Vec<_> = within(&preview, &later).iter().map(ToString::to_string).collect();
        assert_eq!(found, ["terraform_data.r: input differs from the approved value"]);
    }
}

#[test]
fn a_create_first_order_that_spread_upstream_does_not_cover_the_roots_own_order() {
    for engine in ENGINES {
        let [joint, _] = previewed(engine, "up");
        let alone = plan("previews", engine, "alone/up").into_whole();
        let found: Vec<_> = within(&joint, &alone).iter().map(ToString::to_string).collect();
        assert_eq!(found, ["terraform_data.r: replace, where replace (create first) was approved"]);
    }
}

#[test]
fn what_a_failed_apply_leaves_to_do_is_within_its_plan() {
    for engine in ENGINES {
        let [approved, resumed] = ["plan", "resume"].map(|name| slices("failures", engine, name));
        assert!(
            ["noisy", "reads", "replaced", "swapped"]
                .iter()
                .all(|name| resumed[*name].counts().destroy > 0)
        );
        for (name, later) in &resumed {
            assert_eq!(within(&approved[name], later), [], "{engine} {name}");
        }
    }
}
