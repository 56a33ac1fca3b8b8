//! Generated repositories and changes, run with terrace and root by root with the stock engine.
//!
//! `TERRACE_TEST_SEEDS=0..200` runs more than the few that are the default.

mod model;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use terrace_testkit::Engine;

use crate::harness::{Site, root};
use model::{Model, Random};

#[test]
fn create_before_destroy_spreads_from_a_block_with_no_instances() {
    compare(152);
}

#[test]
fn terrace_leaves_the_states_that_the_stock_engine_leaves() {
    let seeds = std::env::var("TERRACE_TEST_SEEDS").unwrap_or_else(|_| "0..4".to_owned());
    let (first, end) = seeds.split_once("..").expect("seeds are given as FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let failed: Vec<_> =
        seeds.filter(|&seed| std::panic::catch_unwind(|| compare(seed)).is_err()).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

fn compare(seed: u64) {
    let engine = Engine::BOTH[(seed % 2) as usize];
    let mut random = Random(seed);
    let mut model = Model::new(&mut random);
    let (ours, stock) = (Site::new(engine, &[]), Site::new(engine, &[]));
    let mut lineages = BTreeMap::new();
    for day in 1..=2 {
        let files = model.files();
        let context = format!(
            "seed {seed}, day {day}, {engine}:\n{}",
            files.iter().map(|(path, text)| format!("# {path}\n{text}")).collect::<String>()
        );
        for (path, text) in &files {
            ours.write(path, text);
            stock.write(path, text);
        }
        let ran = ours.terrace("apply --auto-approve --json");
        let applied = ran.json();
        let mut summaries = Vec::new();
        for (name, needs_init) in model.roots() {
            if needs_init {
                stock.stock_init(engine, &name);
            }
            let events = stock.stock(engine, &name, &["apply", "-auto-approve", "-json"]);
            if events.code != 0 {
                // Changing `create_before_destroy` can tie the engine's own graph in a knot.
                assert!(events.stdout.contains("Cycle: "), "{context}\n{}", events.stdout);
                assert_eq!(root(&applied, &name)["status"], "failed", "{context}");
                return;
            }
            summaries.push((name, events));
        }
        assert_eq!(ran.code, 0, "{context}\n{}", ran.stderr);
        for (name, events) in summaries {
            let done = |action: &str| {
                events
                    .stdout
                    .lines()
                    .filter(|line| {
                        line.contains("\"apply_complete\"")
                            && line.contains(&format!("\"action\":\"{action}\""))
                    })
                    .count()
            };
            let counts = &root(&applied, &name)["counts"];
            let counts = json!([counts["add"], counts["change"], counts["destroy"]]);
            assert_eq!(
                counts,
                json!([done("create"), done("update"), done("delete")]),
                "{name} in {context}"
            );
            let state = ours.state(&name);
            assert_eq!(essence(&state), essence(&stock.state(&name)), "{name} in {context}");
            assert_eq!(
                *lineages.entry(name).or_insert_with(|| state["lineage"].clone()),
                state["lineage"],
                "{context}"
            );
        }
        (0..=random.below(3)).for_each(|_| model.change(&mut random));
    }
}

/// Outputs and managed objects, without random ids or the reads that composing removes.
fn essence(state: &Value) -> Value {
    let mut resources = state["resources"].as_array().unwrap().clone();
    resources.retain(|resource| resource["mode"] == "managed");
    for instance in
        resources.iter_mut().flat_map(|resource| resource["instances"].as_array_mut().unwrap())
    {
        instance["attributes"]["id"].take();
        let mut dependencies = instance["dependencies"].as_array().cloned().unwrap_or_default();
        dependencies
            .retain(|address| !address.as_str().unwrap().contains("terraform_remote_state"));
        instance["dependencies"] = dependencies.into();
    }
    json!({ "outputs": state["outputs"], "resources": resources })
}
