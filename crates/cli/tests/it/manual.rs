//! The `console` blocks of the README and the first-steps page, run on the demo.
//!
//! A line that starts with `$` is a command, and the lines up to the next are all of its standard
//! output. `...` stands for any number of lines.

use std::io::Write;
use std::path::Path;

use terrace_testkit::{Engine, Ran, Repo, workspace};

use crate::harness::{Site, TERRACE};
use crate::terminal;

#[test]
fn the_readme_shows_real_output() {
    let site = demo();
    site.apply();
    follow(&site, "README.md");
}

#[test]
fn the_first_steps_can_be_followed() {
    follow(&demo(), "docs/first-steps.md");
}

fn demo() -> Site {
    let mut site = Site::of(Engine::Tofu, Repo::copy_of("fixtures/demo"));
    site.env.remove("TERRACE_ENGINE");
    site.put_on_path(Path::new(TERRACE).parent().unwrap());
    site
}

fn follow(site: &Site, page: &str) {
    let text = std::fs::read_to_string(workspace().join(page)).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!steps.is_empty(), "{page} shows no command");
    for step in steps {
        let lines: Vec<_> = step.lines().collect();
        let (command, shown) = lines.split_first().unwrap();
        // The reader says yes to a question.
        let (mut keyboard, input) = terminal::open();
        keyboard.write_all(b"yes\n").unwrap();
        let ran = Ran::of(site.command("sh", ".").args(["-ec", command]).stdin(input)).success();
        let real: Vec<_> = ran.stdout.lines().collect();
        assert!(fits(shown, &real), "{page} shows\n$ {step}\nbut the output is\n{}", ran.stdout);
    }
}

fn fits(shown: &[&str], real: &[&str]) -> bool {
    match shown.split_first() {
        None => real.is_empty(),
        Some((&"...", rest)) => (0..=real.len()).any(|skipped| fits(rest, &real[skipped..])),
        Some((line, rest)) => real.first() == Some(line) && fits(rest, &real[1..]),
    }
}

#[test]
fn only_dots_stand_for_other_lines() {
    assert!(fits(&["a", "...", "c", "..."], &["a", "b", "b", "c"]));
    for stale in [&["a", "c"][..], &["a", "b"], &["...", "b"], &["...", "c", "...", "a"]] {
        assert!(!fits(stale, &["a", "b", "c"]), "{stale:?}");
    }
}
