//! Names, URLs, networks and times.

use proptest::prelude::*;
use terrace_crossmodel::*;

proptest! {
    #[test]
    fn a_url_prints_as_it_was_parsed(
        text in "([a-z][a-z0-9_-]{0,5}:)?([a-z][a-z0-9_-]{0,5}/)?[a-z][a-z0-9_-]{0,62}\\.[a-z][a-z0-9_-]{0,5}(:[a-z]{1,5})?"
    ) {
        prop_assert_eq!(text.parse::<OfferUrl>().unwrap().to_string(), text);
    }

    #[test]
    fn whatever_parses_as_a_url_prints_the_same(text in "[ab:./é]{0,9}") {
        prop_assert!(text.parse::<OfferUrl>().ok().is_none_or(|url| url.to_string() == text));
    }
}

#[test]
fn malformed_urls_are_not_valid() {
    let long = format!("a.{}", "b".repeat(64));
    for text in
        ["", "a", ".b", "a.", ":a.b", "a.b.c", "a/b/c.d", "a.b:", "A.b", "1a.b", "a:b:c.d", &long]
    {
        assert_eq!(text.parse::<OfferUrl>().unwrap_err().kind, ErrorKind::NotValid, "{text}");
    }
}

#[test]
fn the_owner_defaults_to_that_of_the_current_project() {
    let here = "acme/shop".parse().unwrap();
    let resolve =
        |text: &str| text.parse::<OfferUrl>().unwrap().resolved(Some(&here)).project_name();
    assert_eq!(resolve("net.x").unwrap().to_string(), "acme/net");
    assert_eq!(resolve("other/net.x").unwrap().to_string(), "other/net");
    assert!(resolve("far:net.x").unwrap_err().message.contains("one registry"));
}

#[test]
fn a_network_has_no_host_bits_and_lies_wholly_inside() {
    assert!("10.0.0.1/8".parse::<Cidr>().unwrap_err().message.contains("write 10.0.0.0/8"));
    assert!("10.0.0.0".parse::<Cidr>().is_err());
    let allowed =
        ["10.0.0.0/9", "10.128.0.0/9", "fd00::/8"].map(|text| text.parse().unwrap()).into();
    for (text, inside) in [
        ("10.1.0.0/16", true),
        ("10.0.0.0/8", false),
        ("fd12::/16", true),
        ("::ffff:10.0.0.0/112", false),
    ] {
        assert_eq!(text.parse::<Cidr>().unwrap().is_within(&allowed), inside, "{text}");
    }
}

#[test]
fn a_source_holds_no_credential() {
    for (remote, shown) in [
        ("https://me:p@ss@host/a.git?token=x", "https://host/a.git"),
        ("https://host/a.git?token=x@y", "https://..."),
        ("git@host:a/b.git", "host:a/b.git"),
        ("", "a local repository"),
    ] {
        assert_eq!(
            SourceUrl::new(remote, "c0", true).to_string(),
            format!("{shown} at c0 with uncommitted changes")
        );
    }
}

#[test]
fn times_print_in_utc() {
    for (seconds, text) in [
        (0, "1970-01-01T00:00:00Z"),
        (951_868_799, "2000-02-29T23:59:59Z"),
        (4_133_980_799, "2100-12-31T23:59:59Z"),
        (u64::MAX / 1000, "9999-12-31T23:59:59Z"),
    ] {
        assert_eq!(Timestamp(seconds * 1000).to_string(), text);
    }
}

#[test]
fn debug_shows_no_value() {
    let value = Value { value: "hunter2".into(), ty: "string".into(), sensitive: true };
    let shown = format!("{value:?} {:?} {:?}", Setting::text("hunter2"), Planned::of(&value, true));
    assert!(!shown.contains("hunter2"), "{shown}");
}
