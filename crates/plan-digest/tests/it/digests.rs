use serde_json::json;
use terrace_plan_digest::{Digest, Key, conceal, document_digest, run_digest};

/// Computed with `sha256sum` and `openssl dgst -hmac key` from the text in the comment. Approvals
/// are stored, so a change here needs a new scheme version.
#[test]
fn the_hashed_document_names_its_kind_and_scheme() {
    // {"kind":"example","scheme":1,"subject":{"a":[15e-1],"b":null}}
    let document = json!({ "b": null, "a": [1.5] });
    assert_eq!(
        document_digest("example", &document, None).to_string(),
        "sha256:0b4e5b7c47a8cb8180e853c73cc572d3e1d11a3c322039ed68877dec27d3288a"
    );
    assert_eq!(
        document_digest("example", &document, Some(&Key::new(b"key"))).to_string(),
        "hmac-sha256:bbd721728cc2562c8e525738151d90e79374bc64633ca65458eec8b38db9201b"
    );
}

#[test]
fn kinds_and_keys_keep_digests_apart() {
    let keys = [Key::new(b""), Key::new(&[7; 200])];
    let mut digests = vec![document_digest("other", &json!(1), None)];
    digests.extend(
        [None, keys.first(), keys.last()].map(|key| document_digest("kind", &json!(1), key)),
    );
    assert_eq!(
        digests.iter().map(Digest::is_keyed).collect::<Vec<_>>(),
        [false, false, true, true]
    );
    assert_eq!(digests.iter().collect::<std::collections::BTreeSet<_>>().len(), 4);

    let relabelled: Digest = format!("hmac-{}", digests[0]).parse().unwrap();
    assert_ne!(relabelled, digests[0]);
}

#[test]
fn a_runs_digest_covers_each_member_in_any_order() {
    let [a, b] = [1, 2].map(|n| document_digest("member", &json!(n), None));
    let both = run_digest(&[a.clone(), b.clone()], None);
    assert_eq!(both, run_digest(&[b, a.clone()], None));
    assert_ne!(both, run_digest(std::slice::from_ref(&a), None));
    assert_ne!(a, run_digest(std::slice::from_ref(&a), None));
}

#[test]
fn a_malformed_or_shortened_digest_is_refused() {
    let digest = document_digest("kind", &json!(1), None);
    let text = digest.to_string();
    assert_eq!(format!("\u{feff} {text}\r\n").parse(), Ok(digest.clone()));
    assert_eq!(serde_json::from_value::<Digest>(json!(digest)).unwrap(), digest);
    for bad in [
        "",
        "sha256:",
        &text[7..],
        &text[..text.len() - 2],
        &format!("{text}00"),
        &text.replace("sha256", "md5"),
    ] {
        assert!(bad.parse::<Digest>().unwrap_err().to_string().starts_with("not a digest"));
        assert!(serde_json::from_value::<Digest>(json!(bad)).is_err());
    }
}

#[test]
fn a_concealed_value_can_be_told_from_another_only_with_the_key() {
    let (key, other) = (Key::new(b"canary"), Key::new(b"other"));
    let (a, b) = (json!("123456"), json!("123457"));
    assert_eq!(conceal(None, &a), conceal(None, &b));
    assert_eq!(conceal(Some(&key), &a), conceal(Some(&key), &a));
    assert_ne!(conceal(Some(&key), &a), conceal(Some(&key), &b));
    assert_ne!(conceal(Some(&key), &a), conceal(Some(&other), &a));
    assert_eq!(format!("{key:?}"), "Key(..)");
}
