use terrace_address::{InstanceAddress, Key, ProviderAddress, owner, scan, strip_owner};

#[test]
fn keys_use_the_escapes_of_hcl() {
    for (spelled, key) in [
        (r#"x.y \"z\"]"#, r#"x.y "z"]"#),
        (r"a\n\t\r\\", "a\n\t\r\\"),
        ("$${a} %%{b} $ % $$${c}", "${a} %{b} $ % $${c}"),
        (r"\u00a0\u200b\u0001\U000e0001", "\u{a0}\u{200b}\u{1}\u{e0001}"),
        ("<é>&🦀x\u{301}'", "<é>&🦀x\u{301}'"),
    ] {
        let text = format!("terraform_data.été-1[\"{spelled}\"]");
        let address: InstanceAddress = text.parse().unwrap();
        assert_eq!(address.key, Some(Key::String(key.into())));
        assert_eq!(address.to_string(), text);
    }
}

#[test]
fn numbers_sort_by_value_and_before_strings() {
    assert!(Key::Int(2) < Key::Int(10));
    assert!(Key::Int(10) < Key::String("0".into()));
}

#[test]
fn malformed_addresses_are_refused() {
    for text in
        ["", "a", "a.", "a.b.c", "module.a", "a.b[", "a.b[-1]", "a.b[\"x]", "a.b[\"\\ud800\"]"]
    {
        assert!(text.parse::<InstanceAddress>().is_err(), "{text}");
    }
    assert_eq!(
        "a.b[x]".parse::<InstanceAddress>().unwrap_err().to_string(),
        r#""a.b[x]" is not a valid address: expected a number or a quoted key at byte 4"#
    );
}

#[test]
fn every_form_of_provider_address_is_read() {
    for (text, source, alias) in [
        (r#"provider["terraform.io/builtin/terraform"]"#, "terraform.io/builtin/terraform", None),
        (r#"module.m.provider["h/n/random"].own"#, "h/n/random", Some("own")),
        (r#"provider["h/n/null"].by["eu"]"#, "h/n/null", Some("by")),
        ("module.m.provider.null.own", "null", Some("own")),
    ] {
        let address: ProviderAddress = text.parse().unwrap();
        assert_eq!((address.source.as_str(), address.alias.as_deref()), (source, alias));
        assert_eq!(address.to_string(), text);
    }
}

#[test]
fn the_owner_is_the_whole_first_step() {
    for (text, expected) in [
        ("module.a_b.x.y", Some(("a_b", "x.y"))),
        ("module.a", Some(("a", ""))),
        ("module.a.var.v", Some(("a", "var.v"))),
        (r#"module.a.x.y["module.a.z"]"#, Some(("a", r#"x.y["module.a.z"]"#))),
        (r#"x.y["module.a.z"]"#, None),
        ("modules.a", None),
    ] {
        assert_eq!(owner(text).zip(strip_owner(text)), expected, "{text}");
    }
}

#[test]
fn scanning_stops_where_the_address_ends() {
    for (address, rest) in [
        (r#"a.k["z: Creation complete after 0s"]"#, ": Creating..."),
        ("module.a[0].b.c", " (deposed object 0a1b2c3d)"),
        ("a.b", "..."),
    ] {
        assert_eq!(scan(&format!("{address}{rest}")), Some((address, rest)));
    }
    assert_eq!(scan("Creating..."), None);
}
