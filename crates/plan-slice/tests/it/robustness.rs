//! No input makes anything here panic or take long.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value as Json, json};
use terrace_plan_slice::{Error, Member, Plan, Secrets, Slice, split_text, whole_text, within};

use crate::generated::{replaced, seeded, value};
use crate::recorded::{members, plan, read, slices};
use crate::within_rules::{self, entry};

fn error(text: &str) -> String {
    Plan::parse(text.as_bytes()).unwrap_err().to_string()
}

fn use_in_every_way(slice: &Slice, other: &Slice) {
    let mut secrets = Secrets::default();
    secrets.add_from(slice);
    let redacted = slice.redacted(&secrets, &|_| "*".to_owned());
    assert_eq!(redacted.counts(), slice.counts());
    assert_eq!(redacted.has_work(), slice.has_work());
    assert_eq!(redacted.drift().len(), slice.drift().len());
    assert_eq!(redacted.changed_outputs(), slice.changed_outputs());
    let text = slice.redacted_text(&whole_text("", slice), &secrets, &|_| "*".to_owned());
    drop((within(slice, other), within(other, slice), text));
}

#[test]
fn what_is_not_a_plan_gets_an_error_that_names_the_cause() {
    let texts = [
        "",
        r#"{"format_version":"1.2","variables":{"a":{"value":"canary"#,
        "[]",
        r#"{"format_version":"2.0"}"#,
        r#"{"format_version":"1.0","values":{}}"#,
        r#"{"format_version":"1.2","resource_changes":{"a":"canary"}}"#,
        r#"{"format_version":"1.2","resource_changes":[{}]}"#,
        r#"{"format_version":"1.2","output_changes":[]}"#,
        &"[".repeat(100_000),
    ];
    insta::assert_snapshot!(texts.map(error).join("\n"));
    assert!(Plan::parse("\u{feff}{\"format_version\":\"1.2\"}\r\n".as_bytes()).is_ok());
}

#[test]
fn a_plan_over_the_size_limit_is_refused_unread() {
    let untouched_pages = vec![0; terrace_plan_slice::MAX_PLAN_BYTES + 1];
    assert_eq!(Plan::parse(&untouched_pages).unwrap_err(), Error::TooLarge);
}

#[test]
fn the_deepest_nesting_that_parses_can_be_redacted_and_compared() {
    let nested = |leaf: &str| {
        let value = (0..120).fold(json!([leaf, "?"]), |inner, _| json!([inner]));
        within_rules::plan(entry(&["create"], Json::Null, json!({ "v": value })))
    };
    use_in_every_way(&nested("a"), &nested("a"));
    assert_eq!(within(&nested("a"), &nested("b")).len(), 1);
}

#[test]
fn many_members_and_objects_are_cut_in_one_pass() {
    let names: Vec<_> = (0..1_000).map(|n| format!("m{n}")).collect();
    let addresses =
        || names.iter().flat_map(|m| (0..10).map(move |i| format!("module.{m}.x.y[{i}]")));
    let changes: Vec<_> =
        addresses().map(|a| json!({ "address": a, "change": { "actions": ["create"] } })).collect();
    let members: Vec<_> =
        names.iter().map(|name| Member { name: name.clone(), ..Member::default() }).collect();
    let plan = json!({ "format_version": "1.2", "resource_changes": changes }).to_string();
    let slices = Plan::parse(plan.as_bytes()).unwrap().into_slices(&members).unwrap().slices;

    let blocks: String = addresses().map(|a| format!("  # {a} will be created\n\n")).collect();
    let texts = crate::recorded::texts(
        &format!("OpenTofu will perform the following actions:\n{blocks}"),
        &slices,
    );
    assert_eq!(texts.len(), 1_000);
    assert!(
        texts
            .values()
            .all(|text| text.starts_with("  # x.y[0] will") && text.contains("Plan: 10 to add"))
    );
}

static PLAN: LazyLock<(Slice, Vec<Member>)> =
    LazyLock::new(|| (plan("secrets", "tofu", "plan").into_whole(), members("secrets", "tofu")));
static TEXT: LazyLock<(String, Slice)> = LazyLock::new(|| {
    (read("changes", "tofu", "plan.txt"), slices("changes", "tofu", "plan")["net"].clone())
});

fn debris() -> impl Strategy<Value = String> {
    r#"(module\.(net|up)\.?|data\.|x\.y|\["|"\]|  # | # \(moved |  \+ net__| = |[\\"\[\] \n\r\x1bé:_]){0,12}"#
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn arbitrary_bytes_are_not_a_plan(bytes in prop::collection::vec(any::<u8>(), 0..64)) {
        prop_assert!(Plan::parse(&bytes).is_err());
    }

    #[test]
    fn a_damaged_plan_is_cut_or_refused(
        place in any::<Index>(), new in prop_oneof![value(), debris().prop_map(Json::from)],
    ) {
        let (whole, members) = &*PLAN;
        let damaged = replaced(whole.json(), &place, new).to_string();
        use_in_every_way(&serde_json::from_str(&damaged).unwrap(), whole);
        if let Ok(sliced) = Plan::parse(damaged.as_bytes()).and_then(|plan| plan.into_slices(members)) {
            prop_assert_eq!(sliced.slices.len(), members.len());
        }
    }

    #[test]
    fn any_address_can_be_redacted(address in debris(), secret in debris()) {
        let entry = json!({ "address": address, "change": { "actions": ["create"], "after": secret, "after_sensitive": true } });
        use_in_every_way(&within_rules::plan(entry), &Slice::empty());
    }

    #[test]
    fn damaged_text_never_hides_a_destroy(from in any::<Index>(), length in 0..400_usize, new in debris()) {
        let (text, net) = &*TEXT;
        let start = text.floor_char_boundary(from.index(text.len()));
        let damaged = [&text[..start], &new, &text[text.floor_char_boundary(start + length)..]].concat();
        let shown = &split_text(&damaged, &[("net", net)])["net"];
        prop_assert!(shown.contains("# terraform_data.gone"), "{shown}");
        prop_assert!(!shown.contains(['\x1b', '\r']));
    }

    #[test]
    fn masking_leaves_text_without_secrets_alone(text in debris(), secret in debris()) {
        let mut secrets = Secrets::default();
        secrets.add(&json!("canary-value"));
        prop_assert_eq!(secrets.mask(&text), text.as_str());
        secrets.add(&json!(secret));
        let masked = secrets.mask(&format!("{text}{secret}canary-value"));
        prop_assert!(!masked.contains("canary"));
    }
}
