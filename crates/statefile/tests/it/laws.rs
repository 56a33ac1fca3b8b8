use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use terrace_address::{Key, ModulePath, ModuleStep};
use terrace_statefile::{State, envelope};

use crate::*;

const AWKWARD: &str = r#"(module\.a|[."\\\]\[${}é\n ,:]){0,5}"#;

fn key() -> impl Strategy<Value = Option<Key>> {
    option::of(prop_oneof![(0..12u64).prop_map(Key::Int), AWKWARD.prop_map(Key::String)])
}

fn module() -> impl Strategy<Value = ModulePath> {
    let step = ("a|ab|module", key()).prop_map(|(name, key)| ModuleStep { name, key });
    vec(step, 0..3).prop_map(|steps| ModulePath { steps })
}

/// An address that ends in `rest`, in any module.
fn address(rest: &'static str) -> impl Strategy<Value = String> {
    module()
        .prop_map(move |path| if path.is_root() { rest.into() } else { format!("{path}.{rest}") })
}

fn instances() -> impl Strategy<Value = Vec<Value>> {
    let body = (AWKWARD, vec(address("t.d"), 1..3), address("provider[\"h/n/t\"].by[\"k\"]"));
    btree_map(key(), body, 0..3).prop_map(|all| {
        let instance = |(key, (text, dependencies, provider))| {
            let key = match key {
                Some(Key::Int(index)) => json!(index),
                Some(Key::String(text)) => json!(text),
                None => Value::Null,
            };
            json!({"index_key": key, "provider": provider, "attributes": {"module": text},
                "dependencies": dependencies, "depends_on": dependencies, "later": []})
        };
        all.into_iter().map(instance).collect()
    })
}

fn state() -> impl Strategy<Value = Value> {
    let place = (module().prop_map(|path| path.to_string()), "data|managed", "[ab]");
    let resources = btree_map(place, (address("provider[\"h/n/t\"]"), instances()), 0..4);
    (resources, vec(address("var.v"), 1..3)).prop_map(|(resources, checks)| {
        let resource = |((module, mode, name), (provider, instances)): ((String, _, _), _)| {
            let mut resource = json!({"module": module, "mode": mode, "type": "t", "name": name,
                "provider": provider, "instances": instances});
            resource.as_object_mut().unwrap().retain(|_, value| value != "");
            resource
        };
        let check = |at: &String| json!({"config_addr": at, "objects": [{"object_addr": at}]});
        json!({"version": 4, "outputs": {}, "resources": Vec::from_iter(resources.into_iter().map(resource)),
            "check_results": Vec::from_iter(checks.iter().map(check))})
    })
}

/// Calls everything that takes a state, and checks that what it writes can be read.
fn exercise(bytes: &[u8]) {
    envelope(bytes);
    let Ok(state) = State::parse(bytes) else { return };
    assert!(State::parse(&state.to_bytes()).unwrap().same_content(&state));
    assert!(state.objects().len() <= state.instances().count());
    let mut nested = state.nested("m").unwrap();
    assert_eq!(nested.provider_sources(), state.provider_sources());
    State::parse(&nested.unnested(&["m"]).unwrap()["m"].to_bytes()).unwrap();
    let _ = nested.move_resources("module.m", &mut State::empty(), "module.n");
}

/// The JSON pointer of every value in a document.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    let entries = value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item));
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(n, item)| (n.to_string(), item));
    entries.chain(items).for_each(|(step, item)| pointers(item, format!("{at}/{step}"), found));
    found.push(at);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    })]

    #[test]
    fn nesting_and_back_is_the_identity(ours in state(), theirs in state(), indent: bool) {
        let bytes = if indent { format!("{ours:#}\n") } else { ours.to_string() };
        let mut nested = State::parse(bytes.as_bytes())?.nested("a")?;
        nested.absorb(state_of(&theirs).nested("ab")?);
        let parts = State::parse(&nested.to_bytes())?.unnested(&["a", "ab"])?;
        prop_assert_eq!(text(&parts["a"]), bytes);
        prop_assert!(parts["ab"].same_content(&state_of(&theirs)));
    }

    #[test]
    fn no_damage_to_the_bytes_causes_a_panic(
        file: Index,
        edits in vec((any::<Index>(), 0..4usize, r#"[\]\[{}",:\\ 0e\-é]{0,2}"#), 1..4),
    ) {
        let mut bytes = file.get(&all_recorded()).1.clone();
        for (at, length, new) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), new.into_bytes());
        }
        exercise(&bytes);
    }

    #[test]
    fn no_value_in_any_place_causes_a_panic(
        mut document in state(),
        place: Index,
        new in r#"null|true|-?[01](e-?9{1,45})?|\[(null|\[\]|\{\})?\]|\{\}|"(module\.|a|\[|\\"|\.){0,4}""#,
    ) {
        document["outputs"] = json!({"o": {"value": 1, "type": "number"}});
        let mut places = Vec::new();
        pointers(&document, String::new(), &mut places);
        *document.pointer_mut(place.get::<String>(&places)).unwrap() = new.parse()?;
        exercise(document.to_string().as_bytes());
    }

    #[test]
    fn no_noise_causes_a_panic(bytes in vec(any::<u8>(), 0..40)) {
        exercise(&bytes);
    }
}
