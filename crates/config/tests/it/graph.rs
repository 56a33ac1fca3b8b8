//! Order and cycles.

use std::collections::BTreeSet;

use proptest::prelude::*;
use terrace_config::{Cycle, InstanceId, Project, Target};

use crate::sample::{Sample, edges, idle_read, read};

fn order(project: &Project, ids: &[&str]) -> Result<Vec<String>, Cycle> {
    let order = project.order(&ids.iter().map(|&id| id.into()).collect())?;
    Ok(order.iter().map(ToString::to_string).collect())
}

fn ring() -> Sample {
    Sample::new(&[
        ("a/main.tf", &read("b")),
        ("b/main.tf", &read("c")),
        ("c/main.tf", &read("a")),
        ("0/main.tf", &read("a")),
    ])
}

#[test]
fn order_holds_through_roots_that_are_not_selected() {
    let sample = Sample::new(&[
        ("a/main.tf", &read("m")),
        ("m/main.tf", &read("z")),
        ("z/main.tf", ""),
        ("b/main.tf", ""),
    ]);
    assert_eq!(order(&sample.load(), &["a", "b", "z"]).unwrap(), ["b", "z", "a"]);
    assert_eq!(sample.load().dependents(&"z".into()), ["m".into()].into());
}

#[test]
fn a_cycle_is_refused_with_its_path_and_the_way_out() {
    insta::assert_snapshot!(order(&ring().load(), &["0", "a", "b", "c"]).unwrap_err(), @r#"
    roots depend on each other in a cycle: a -> b -> c -> a
      a reads b (a/main.tf:1)
      b reads c (b/main.tf:1)
      c reads a (c/main.tf:1)
    To break it, let one read use the last applied value: in terrace.toml, give a `last_applied = ["b"]`
    "#);
    let project = ring().settings("roots.a.last_applied = ['b']").load();
    assert_eq!(order(&project, &["a", "b", "c"]).unwrap(), ["a", "c", "b"]);
    assert_eq!(
        project.instances["a"].reads[0].instances[0].target,
        Target::LastApplied("b".into())
    );
}

#[test]
fn a_cycle_that_leaves_the_selection_is_not_refused() {
    assert_eq!(order(&ring().load(), &["0", "a", "b"]).unwrap(), ["b", "a", "0"]);
}

#[test]
fn an_unreferenced_read_orders_unless_it_closes_a_cycle() {
    let sample = Sample::new(&[("a/main.tf", &idle_read("b")), ("b/main.tf", "")]);
    assert_eq!(edges(&sample.load()), ["a > b"]);
    sample.write("b/main.tf", idle_read("a"));
    assert_eq!(edges(&sample.load()), ["a > b"]);
    sample.write("b/main.tf", read("a"));
    assert_eq!(edges(&sample.load()), ["b > a"]);
    assert_eq!(sample.instance("a").reads[0].instances[0].target, Target::LastApplied("b".into()));
}

#[test]
fn a_long_chain_is_ordered() {
    let names: Vec<_> = (0..500).map(|n| format!("r{n:03}")).collect();
    let sample = Sample::roots(&["r499"]);
    names.windows(2).for_each(|pair| sample.write(&format!("{}/main.tf", pair[0]), read(&pair[1])));
    let ids: Vec<_> = names.iter().rev().map(String::as_str).collect();
    assert_eq!(order(&sample.load(), &ids).unwrap(), ids);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    /// Only referenced reads can make a cycle, and otherwise every edge is honoured.
    #[test]
    fn any_graph_gives_an_order_or_a_real_cycle(
        reads in prop::collection::btree_map((0..6_usize, 0..6_usize), any::<bool>(), 0..12),
        chosen in prop::collection::btree_set(0..6_usize, 0..=6),
    ) {
        let sample = Sample::roots(&["r0", "r1", "r2", "r3", "r4", "r5"]);
        for (&(from, to), &used) in &reads {
            let block = if used { read } else { idle_read };
            sample.write(&format!("r{from}/{to}.tf"), block(&format!("r{to}")));
        }
        let project = sample.load();
        let chosen: BTreeSet<InstanceId> = chosen.iter().map(|n| format!("r{n}").into()).collect();
        match project.order(&chosen) {
            Ok(order) => {
                prop_assert_eq!(order.len(), chosen.len());
                for (at, id) in order.iter().enumerate() {
                    prop_assert!(project.depends_on(id).iter().all(|to| !order[at..].contains(to)));
                }
            }
            Err(Cycle { steps }) => {
                for ((from, edge), (next, _)) in steps.iter().zip(steps.iter().cycle().skip(1)) {
                    prop_assert!(chosen.contains(from) && edge.to == *next);
                    prop_assert!(edge.outputs.as_ref().is_some_and(|used| used.contains("id")));
                }
            }
        }
    }
}
