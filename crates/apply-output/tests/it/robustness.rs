//! No input makes a reader panic or take long.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use terrace_apply_output::{
    Event, Exit, Status, TextReader, diagnostics, outcome, parse_json_line,
};

use crate::recorded::each;

fn read_every_way(text: &str) -> Vec<Event> {
    let mut reader = TextReader::new();
    let lines = text.lines().flat_map(|line| [reader.read_line(line), parse_json_line(line)]);
    lines.flatten().chain(diagnostics(text).into_iter().map(Event::Diagnostic)).collect()
}

fn debris() -> impl Strategy<Value = String> {
    r#"(Error: |  with |  on | line 9|module\.a|\.x\.y|: Creating\.\.\.| \(deposed object |\x1b\[|[╷│╵m,:;"\\\[\]() \n\ré{]){0,24}"#
}

#[test]
fn long_and_deep_input_is_read_in_one_pass() {
    assert!(matches!(parse_json_line(&"[".repeat(100_000)), Some(Event::Log(_))));
    assert_eq!(diagnostics(&"Error: x\n\n".repeat(50_000)).len(), 50_000);
    for filler in [" line 1", "\x1b[", "\n  on :", "\n\n"] {
        assert_eq!(diagnostics(&format!("Error: x\n\n  on {}x:", filler.repeat(50_000))).len(), 1);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_and_an_owner_is_only_ever_the_first_module(text in debris()) {
        for event in read_every_way(&text) {
            let address = event.address().map(str::to_owned);
            if let Some((member, _)) = event.into_member() {
                let step = format!("module.{member}");
                prop_assert!(address.is_some_and(|address| address.starts_with(&step)));
            }
        }
    }

    #[test]
    fn damaged_output_never_makes_a_failed_member_applied(
        file in prop::sample::select(vec!["jsonl", "plain.out", "colour.out"]),
        from in any::<Index>(), length in 0..3_000_usize, new in debris(),
    ) {
        let apply = each("failures", "plan").next().unwrap();
        let text = apply.read(file);
        let start = text.floor_char_boundary(from.index(text.len()));
        let damaged = [&text[..start], &new, &text[text.floor_char_boundary(start + length)..]].concat();
        let events: Vec<_> = read_every_way(&damaged).into_iter().filter_map(Event::into_member).collect();
        let slices = apply.slices();
        for member in ["replaced", "swapped", "reads", "noisy", "precondition", "reader"] {
            let own: Vec<_> = events.iter().filter(|(owner, _)| owner == member).map(|(_, e)| e.clone()).collect();
            prop_assert_ne!(outcome(&slices[member], &own, Exit::Killed, None).status, Status::Applied);
        }
    }
}
