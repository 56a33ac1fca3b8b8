//! Generated repositories and changes, run with terrace and root by root with the stock engine.
//!
//! `TERRACE_TEST_SEEDS=0..200` runs more than the few that are the default, on all cores.

mod model;
mod states;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::{panic, thread};

use serde_json::Value;
use terrace_testkit::{Engine, Ran};

use crate::harness::{Site, root};
use model::Model;
pub(crate) use model::Random;

#[test]
fn create_before_destroy_spreads_from_a_block_with_no_instances() {
    compare(152);
}

#[test]
fn terrace_leaves_the_states_that_the_stock_engine_leaves() {
    let range = std::env::var("TERRACE_TEST_SEEDS").unwrap_or_else(|_| "0..4".to_owned());
    let (first, end) = range.split_once("..").expect("seeds are given as FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    assert!(!seeds.is_empty(), "{range} has no seeds");
    let (seeds, failed) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next_seed = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    if panic::catch_unwind(|| compare(seed)).is_err() {
                        failed.lock().unwrap().push(seed);
                    }
                }
            });
        }
    });
    let mut failed = failed.into_inner().unwrap();
    failed.sort_unstable();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// Deploys a repository and then changes it, with terrace and with the stock engine.
fn compare(seed: u64) {
    let engine = Engine::BOTH[(seed % 2) as usize];
    let mut random = Random(seed);
    let mut model = Model::new(&mut random);
    let (ours, stock) = (Site::new(engine, &[]), Site::new(engine, &[]));
    let mut lineages = BTreeMap::new();
    for day in 1..=2 {
        let mut context = format!("seed {seed}, day {day}, {engine}:\n");
        for (path, text) in model.files() {
            ours.write(&path, &text);
            stock.write(&path, &text);
            context += &format!("# {path}\n{text}");
        }
        let roots = model.roots();
        for (name, needs_init) in &roots {
            if *needs_init {
                stock.stock_init(engine, name);
            }
        }
        let names: Vec<_> = roots.into_iter().map(|(name, _)| name).collect();
        // Each round applies at least one root that the last one deferred.
        let mut rounds = names.iter().map(|_| round(&ours, &stock, &names, &context));
        match rounds.find(|end| *end != End::Deferred) {
            Some(End::Cycle) => return,
            Some(_) => {}
            None => panic!("roots stay deferred, in {context}"),
        }
        for name in names {
            let lineage = ours.state(&name)["lineage"].take();
            assert_eq!(*lineages.entry(name).or_insert(lineage.clone()), lineage, "{context}");
        }
        (0..=random.below(3)).for_each(|_| model.change(&mut random));
    }
}

/// How a round ended.
#[derive(PartialEq)]
enum End {
    Done,
    Deferred,
    /// Changing `create_before_destroy` can tie the engine's own graph in a knot.
    Cycle,
}

/// Saves a plan and applies it, has the stock engine apply the same roots, and compares.
///
/// The stock engine repeats each round too, since a second apply can change a state: it spreads
/// `create_before_destroy` from a block with no instances.
fn round(ours: &Site, stock: &Site, names: &[String], context: &str) -> End {
    let planned = ours.terrace("--json plan --out plan.json");
    if planned.code != 0 {
        return confirm_cycle(&planned, stock, names, context);
    }
    let applied = ours.terrace("--json apply plan.json");
    if ![0, 3].contains(&applied.code) {
        return confirm_cycle(&applied, stock, names, context);
    }
    let (plan, result) = (planned.json(), applied.json());
    let mut end = End::Done;
    for name in names {
        let entry = root(&result, name);
        if entry["status"] != "applied" && entry["status"] != "no-changes" {
            let deferred = root(&plan, name)["status"] == "deferred";
            assert!(deferred, "{name} was approved and not applied, in {context}\n{applied}");
            end = End::Deferred;
            continue;
        }
        let ran = stock_apply(stock, name);
        assert_eq!(ran.code, 0, "only the stock engine failed, for {name} in {context}\n{ran}");
        let counts = ["add", "change", "destroy"].map(|it| entry["counts"][it].as_u64().unwrap());
        assert_eq!(counts, completed(&ran), "{name} in {context}");
        let differences = states::differences(&ours.state(name), &stock.state(name));
        assert!(differences.is_empty(), "{name} in {context}\n{}", differences.join("\n"));
    }
    assert_eq!(applied.code, if end == End::Done { 0 } else { 3 }, "{context}\n{applied}");
    end
}

/// terrace may fail only for a root in which the stock engine finds a cycle.
fn confirm_cycle(failed: &Ran, stock: &Site, names: &[String], context: &str) -> End {
    for name in names {
        let ran = stock_apply(stock, name);
        if ran.code != 0 {
            assert!(ran.stdout.contains("Cycle: "), "{name} in {context}\n{ran}");
            let status = root(&failed.json(), name)["status"].clone();
            assert!(status == "error" || status == "failed", "{name} in {context}\n{failed}");
            return End::Cycle;
        }
    }
    panic!("only terrace failed, in {context}\n{failed}");
}

fn stock_apply(stock: &Site, name: &str) -> Ran {
    stock.stock(stock.engine, name, &["apply", "-auto-approve", "-json"])
}

/// How many objects a stock apply has added, changed and destroyed.
fn completed(apply: &Ran) -> [u64; 3] {
    let events = apply.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let done: Vec<_> = events.filter(|event| event["type"] == "apply_complete").collect();
    ["create", "update", "delete"]
        .map(|action| done.iter().filter(|event| event["hook"]["action"] == action).count() as u64)
}
