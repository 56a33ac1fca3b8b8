use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use terrace_address::*;

fn name() -> impl Strategy<Value = String> {
    "[a-cé_][a-c0-9é_-]{0,5}"
}

fn key() -> impl Strategy<Value = Option<Key>> {
    let any_text = prop::collection::vec(any::<char>(), 0..8).prop_map(String::from_iter);
    option::of(prop_oneof![
        any::<u64>().prop_map(Key::Int),
        r#"[$%{}"\\.\]\[a\n]{0,8}"#.prop_map(Key::String),
        any_text.prop_map(Key::String),
    ])
}

fn module() -> impl Strategy<Value = ModulePath> {
    let step = (name(), key()).prop_map(|(name, key)| ModuleStep { name, key });
    prop::collection::vec(step, 0..4).prop_map(|steps| ModulePath { steps })
}

fn instance() -> impl Strategy<Value = InstanceAddress> {
    let mode =
        prop::sample::select(&[Mode::Managed, Mode::Data, Mode::Ephemeral, Mode::Action][..]);
    (module(), mode, name(), name(), key()).prop_map(|(module, mode, type_name, name, key)| {
        ResourceAddress { module, mode, type_name, name }.instance(key)
    })
}

/// Pieces of addresses in any order, which get further into a parser than random bytes do.
fn noise() -> impl Strategy<Value = String> {
    r#"(module\.|provider|data\.|a|é|\.|\[|\]|"|\\|\\u|\\U|d8|0|\$|%|\{|\PC){0,24}"#
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn instances_and_modules_come_back(address in instance()) {
        let text = address.to_string();
        prop_assert_eq!(&text.parse::<InstanceAddress>()?, &address);
        let module = &address.resource.module;
        prop_assert_eq!(&module.to_string().parse::<ModulePath>()?, module);
        prop_assert_eq!(owner(&text), module.owner());
        let line = format!("{text}: Creating...");
        prop_assert_eq!(scan(&line), Some((text.as_str(), ": Creating...")));
    }

    #[test]
    fn providers_come_back(
        module in module(),
        source in "[a-z]{1,4}(/[a-z]/[a-z])?",
        alias in option::of(name()),
        key in key(),
    ) {
        let address = ProviderAddress { module, source, alias, key };
        prop_assert_eq!(address.to_string().parse::<ProviderAddress>()?, address);
    }

    #[test]
    fn stripping_undoes_nesting(address in instance(), name in name()) {
        let mut nested = address.clone();
        nested.resource.module = address.resource.module.nested(&name);
        let (text, inner) = (nested.to_string(), address.to_string());
        prop_assert_eq!(strip_owner(&text), Some(inner.as_str()));
        prop_assert_eq!(nested.resource.module.unnested(&name), Some(address.resource.module));
    }

    #[test]
    fn any_text_is_read_or_refused(text in noise()) {
        if let Ok(address) = text.parse::<InstanceAddress>() {
            prop_assert_eq!(address.to_string().parse::<InstanceAddress>()?, address);
        }
        if let Ok(address) = text.parse::<ProviderAddress>() {
            prop_assert_eq!(address.to_string().parse::<ProviderAddress>()?, address);
        }
        if let Ok(path) = text.parse::<ModulePath>() {
            prop_assert_eq!(path.owner(), owner(&text));
        }
        if let Some((address, rest)) = scan(&text) {
            prop_assert_eq!(&format!("{address}{rest}"), &text);
        }
        prop_assert!(text.ends_with(strip_owner(&text).unwrap_or_default()));
    }
}

#[test]
fn a_very_long_address_needs_no_stack() {
    let text = format!("{}a.b", "module.m[\"$\"].".repeat(100_000));
    assert_eq!(text.parse::<InstanceAddress>().unwrap().resource.module.steps.len(), 100_000);
}
