//! What a made-up engine does to three roots.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use terrace_compose::StateMap;
use terrace_statefile::State;

pub(super) const ROOTS: [&str; 3] = ["a", "b", "c"];
const STRANGER: &str = "stranger";

/// Seeded numbers: SplitMix64.
#[derive(Default)]
pub(super) struct Dice(pub(super) u64);

impl Dice {
    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}

/// The id of each resource of one root, by name.
type Objects = BTreeMap<String, String>;

/// How many of each root's changes the engine has made.
pub(super) type Versions = [usize; ROOTS.len()];

/// A new object, which may replace an old one of the same name.
pub(super) struct Change {
    pub(super) root: usize,
    pub(super) name: String,
    pub(super) id: String,
    /// Whether the engine saves a snapshot afterwards.
    pub(super) saves: bool,
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) changes: Vec<Change>,
    /// Each root's objects before the apply, and after each of its changes.
    history: [Vec<Objects>; ROOTS.len()],
}

impl Script {
    pub(super) fn new(seed: u64) -> Self {
        let mut dice = Dice(seed);
        let old = |exists: bool| exists.then(|| ("old".into(), "0".into())).into_iter().collect();
        let mut history: [Vec<Objects>; 3] = ROOTS.map(|_| vec![old(dice.below(2) == 0)]);
        let mut changes = Vec::new();
        for number in 1..=3 + dice.below(3) {
            let (root, id) = (dice.below(ROOTS.len()), number.to_string());
            let mut objects = history[root].last().unwrap().clone();
            let replaces = objects.get("old").is_some_and(|id| id == "0") && dice.below(2) == 0;
            let name = if replaces { "old".to_owned() } else { format!("new{number}") };
            objects.insert(name.clone(), id.clone());
            history[root].push(objects);
            changes.push(Change { root, name, id, saves: dice.below(2) == 0 });
        }
        Self { changes, history }
    }

    pub(super) fn map() -> StateMap {
        let member = |name: &&str| {
            let map = json!({ "name": name, "providers": [], "wired": [], "create_first": null });
            ((*name).to_owned(), map)
        };
        let members: serde_json::Map<_, _> = ROOTS.iter().map(member).collect();
        serde_json::from_value(json!({ "format": 1, "members": members })).unwrap()
    }

    /// A root's state before the apply, if it has one.
    pub(super) fn base(&self, root: usize) -> Option<Vec<u8>> {
        let objects = &self.history[root][0];
        let resources = objects.iter().map(|(name, id)| resource(None, name, id));
        (!objects.is_empty()).then(|| file(ROOTS[root], resources.collect(), json!({})))
    }

    /// The group's state. Only the last one has outputs.
    pub(super) fn snapshot(&self, versions: Versions, last: bool) -> Vec<u8> {
        let of_root = |root: usize| {
            let objects = self.history[root][versions[root]].iter();
            objects.map(move |(name, id)| resource(Some(ROOTS[root]), name, id))
        };
        let output =
            |root: &&str| (format!("{root}__done"), json!({"value": true, "type": "bool"}));
        let outputs = ROOTS.iter().filter(|_| last).map(output).collect();
        file("group", (0..ROOTS.len()).flat_map(of_root).collect(), Value::Object(outputs))
    }

    /// How many of a root's changes a state has. `None` if the engine never had such a state.
    pub(super) fn version(&self, root: usize, state: Option<&State>) -> Option<usize> {
        let mut ids: BTreeSet<_> =
            state.into_iter().flat_map(State::objects).filter_map(|object| object.id).collect();
        ids.remove(STRANGER);
        self.history[root].iter().position(|objects| ids == objects.values().cloned().collect())
    }

    /// A state as another writer leaves it.
    pub(super) fn with_stranger(stored: Option<State>, serial_step: u64) -> State {
        let own = file(STRANGER, vec![resource(None, STRANGER, STRANGER)], json!({}));
        let own = State::parse(&own).unwrap();
        let mut state = stored.unwrap_or_else(|| own.clone());
        state.absorb(own);
        state.set_serial(state.serial() + serial_step);
        state
    }
}

fn resource(module: Option<&str>, name: &str, id: &str) -> Value {
    let mut resource = json!({
        "mode": "managed", "type": "terraform_data", "name": name,
        "provider": "provider[\"terraform.io/builtin/terraform\"]",
        "instances": [{ "schema_version": 0, "attributes": { "id": id } }],
    });
    if let Some(module) = module {
        resource["module"] = format!("module.{module}").into();
    }
    resource
}

fn file(lineage: &str, resources: Vec<Value>, outputs: Value) -> Vec<u8> {
    let state = json!({
        "version": 4, "terraform_version": "1.11.5", "serial": 7, "lineage": lineage,
        "outputs": outputs, "resources": resources,
    });
    state.to_string().into_bytes()
}
