//! `verify`.

use terrace_report::{json, text};
use terrace_run::Run;

use crate::args::{Global, Verify};
use crate::setup::{self, Bench};
use crate::{Exit, console};

pub(super) fn run(global: &Global, args: &Verify) -> anyhow::Result<Exit> {
    let mut bench = Bench::open_for(global, args.picks.changed)?;
    let ids = bench.select(global, &args.picks)?;
    crate::offers::feed(global, &mut bench.tools, &mut bench.project, &ids, false)?;
    let options = setup::options(global);
    let comparisons = Run::new(&bench.tools, &bench.project, &ids, &options)?.verify()?;
    if args.json {
        console::json(&json::comparisons(&bench.project, &comparisons));
    } else {
        console::out(&text::comparisons(&comparisons));
    }
    Ok(if comparisons.iter().all(|(_, comparison)| comparison.is_ok()) {
        Exit::Done
    } else {
        Exit::Error
    })
}
