use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value as Json, json};
use terrace_plan_slice::{Slice, within};

use crate::generated::{replaced, seeded, value};
use crate::within_rules::{entry, plan};

fn object() -> impl Strategy<Value = Json> {
    (value(), value()).prop_map(|(a, b)| json!({ "a": a, "b": b }))
}

fn actions() -> impl Strategy<Value = &'static [&'static str]> {
    prop::sample::select(vec![
        &["create"][..],
        &["update"],
        &["delete", "create"],
        &["create", "delete"],
    ])
}

fn places() -> impl Strategy<Value = Vec<Index>> {
    prop::collection::vec(any::<Index>(), 0..4)
}

fn blurred(value: &Json, places: &[Index]) -> Json {
    places.iter().fold(value.clone(), |value, place| replaced(&value, place, "?".into()))
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn a_plan_is_within_itself_and_nothing_is_within_every_plan(
        actions in actions(), before in object(), after in object(), places in places(),
    ) {
        let plan = plan(entry(actions, before, blurred(&after, &places)));
        prop_assert_eq!(within(&plan, &plan), []);
        prop_assert_eq!(within(&plan, &Slice::empty()), []);
        prop_assert_eq!(within(&Slice::empty(), &plan).len(), 1);
    }

    #[test]
    fn unknowns_may_become_known_step_by_step(
        actions in actions(), before in object(), after in object(), first in places(), second in places(),
    ) {
        let middle = blurred(&after, &first);
        let steps = [blurred(&middle, &second), middle, after].map(|after| plan(entry(actions, before.clone(), after)));
        for (then, now) in [(0, 1), (1, 2), (0, 2)] {
            prop_assert_eq!(within(&steps[then], &steps[now]), []);
        }
    }

    #[test]
    fn a_value_that_was_never_shown_is_never_within(
        actions in actions(), before in object(), after in object(), place in any::<Index>(), unknown in any::<bool>(),
    ) {
        let other = replaced(&after, &place, if unknown { "?" } else { "never shown" }.into());
        let [approved, later] = [after, other].map(|after| plan(entry(actions, before.clone(), after)));
        let found = within(&approved, &later);
        prop_assert!(!found.is_empty());
        prop_assert!(!format!("{found:?}").contains("never shown"), "a difference holds a value");
    }

    #[test]
    fn undoing_drift_in_an_attribute_that_did_not_change_is_never_within(
        stays in value(), place in any::<Index>(),
    ) {
        let stays = json!({ "v": stays });
        let update = |before: &Json| plan(entry(
            &["update"], json!({ "n": 1, "stays": before }), json!({ "n": 2, "stays": stays }),
        ));
        prop_assert!(!within(&update(&stays), &update(&replaced(&stays, &place, "drift".into()))).is_empty());
    }

    #[test]
    fn a_set_with_an_unknown_matches_in_any_order(
        (elements, shuffled) in prop::collection::vec(value(), 1..6)
            .prop_flat_map(|elements| (Just(elements.clone()), Just(elements).prop_shuffle())),
        first in any::<Index>(), others in places(),
    ) {
        let shown = blurred(&blurred(&elements.into(), &[first]), &others);
        let [approved, later] = [shown, shuffled.into()].map(|set| plan(entry(&["create"], Json::Null, json!({ "set": set }))));
        prop_assert_eq!(within(&approved, &later), []);
    }

    #[test]
    fn an_update_is_within_the_replace_that_ends_in_the_same_object(
        before in object(), after in object(), places in places(),
    ) {
        let approved = plan(entry(&["delete", "create"], before.clone(), blurred(&after, &places)));
        let later = plan(entry(&["update"], before, after));
        prop_assert_eq!(within(&approved, &later), []);
        prop_assert!(!within(&later, &approved).is_empty());
    }
}
