use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;
use terrace_plan_digest::{Digest, canonical};

fn of(text: &str) -> String {
    canonical(&serde_json::from_str(text).unwrap())
}

#[test]
fn keys_sort_bytewise_and_strings_are_escaped_minimally() {
    // Sorting by UTF-16 code units, as RFC 8785 does, would put the emoji before U+FB33.
    assert_eq!(
        of(r#"{ "😀": 1, "\ufb33": [2, 1], "a": null, "B": "\u003c\/\u00e9\u000a\u0001\"" }"#),
        "{\"B\":\"</é\\n\\u0001\\\"\",\"a\":null,\"\u{fb33}\":[2,1],\"😀\":1}"
    );
}

#[test]
fn equal_numbers_agree_however_they_are_spelled() {
    for spellings in
        [["1500", "1.5e3", "1500.00"], ["0", "-0.0", "0e9"], ["-0.012", "-12E-3", "-1.20e-2"]]
    {
        assert_eq!(spellings.map(of), [spellings[0]; 3].map(of));
    }
}

#[test]
fn what_differs_stays_different() {
    let third = format!("0.{}", "3".repeat(160));
    for (a, b) in [
        ("9007199254740993", "9007199254740992"),
        (&third, &third[..161]),
        ("1e99999999999999999999", "1e99999999999999999998"),
        (r#"{"a":null}"#, "{}"),
        ("1", r#""1""#),
        ("10", "1"),
    ] {
        assert_ne!(of(a), of(b));
    }
}

fn value() -> impl Strategy<Value = Json> {
    let number = r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,22})?";
    let leaf = prop_oneof![
        Just(Json::Null),
        ".{0,4}".prop_map(Json::from),
        number.prop_map(|text| serde_json::from_str(&text).unwrap()),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((".{0,2}", inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_canonical_form_is_json_and_is_its_own_canonical_form(value in value()) {
        let text = canonical(&value);
        prop_assert_eq!(of(&text), text);
    }

    #[test]
    fn layout_and_the_order_of_keys_do_not_matter(value in value()) {
        let mut sorted = value.clone();
        sorted.sort_all_objects();
        prop_assert_eq!(of(&format!("{sorted:#}")), canonical(&value));
    }

    #[test]
    fn a_number_keeps_its_value(digits in any::<i32>(), shift in -9..9_i32) {
        let text = format!("{digits}.0e{shift}");
        prop_assert_eq!(of(&text).parse::<f64>(), text.parse::<f64>());
    }

    #[test]
    fn only_a_whole_digest_parses(text in "(sha256:|hmac-|é)?[0-9a-fgé]{62,65}") {
        let whole = text.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && !hex.contains(['g', 'é']));
        prop_assert_eq!(text.parse::<Digest>().is_ok(), whole);
    }
}
