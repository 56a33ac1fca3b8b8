//! Makes the engine save while one member's long operation keeps it busy.
//!
//! The engine saves only when an operation completes 20 s or more after its last save. So the
//! generated root gets a chain of resources, each waiting for one line from a pipe, and a line is
//! sent whenever finished work has gone unsaved for too long.

use std::fmt::Write as _;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use terrace_apply_output::Event;

/// Each tick closes one silence, and every apply pays a few milliseconds for each.
const TICKS: usize = 48;
const PIPE: &str = "terrace_ticks";
const DONE: &str = "terraform_data.terrace_done";

/// How long finished work may stay unsaved.
const WINDOW: Duration = Duration::from_secs(25);
/// How long the engine may seem to do nothing, as when it starts providers, before the chain is
/// taken to be all that it waits for; and the same once the end is known to be near.
const IDLE: Duration = Duration::from_secs(20);
const IDLE_NEAR_THE_END: Duration = Duration::from_secs(2);

/// Adds the chain to a generated root whose members are called `modules`.
pub(super) fn install(dir: &Path, modules: &[&str]) -> io::Result<()> {
    let calls: Vec<_> = modules.iter().map(|name| format!("module.{name}")).collect();
    let mut text = format!(
        "resource \"terraform_data\" \"terrace_done\" {{\n  depends_on = [{}]\n}}\n",
        calls.join(", ")
    );
    let mut previous = String::new();
    for tick in 0..TICKS {
        let _ = write!(
            text,
            "resource \"terraform_data\" \"terrace_tick_{tick}\" {{\n  depends_on = [{previous}]\n  \
             provisioner \"local-exec\" {{\n    command = \"read line < {PIPE}\"\n    \
             on_failure = continue\n  }}\n}}\n"
        );
        previous = format!("terraform_data.terrace_tick_{tick}");
    }
    std::fs::write(dir.join("terrace_ticks.tf"), text)?;
    let mode = rustix::fs::Mode::RUSR | rustix::fs::Mode::WUSR;
    Ok(rustix::fs::mkfifoat(rustix::fs::CWD, dir.join(PIPE), mode)?)
}

/// Decides when the chain moves on.
pub(super) struct Pacer {
    pipe: File,
    left: usize,
    /// Planned operations that have not ended, and operations that are running.
    outstanding: usize,
    running: usize,
    near_the_end: bool,
    last_activity: Instant,
    unsaved_since: Option<Instant>,
    last_change: Instant,
    /// Whether a tick was let go well after the last change, so that the next snapshot has it all.
    covered: bool,
}

impl Pacer {
    pub(super) fn open(dir: &Path, operations: usize) -> io::Result<Self> {
        Ok(Self {
            // With both ends open here, neither side waits to open it, and lines stay until read.
            pipe: OpenOptions::new().read(true).write(true).open(dir.join(PIPE))?,
            left: TICKS,
            outstanding: operations,
            running: 0,
            near_the_end: false,
            last_activity: Instant::now(),
            unsaved_since: None,
            last_change: Instant::now(),
            covered: false,
        })
    }

    /// Notes an event of the generated root itself.
    pub(super) fn hear_root(&mut self, event: &Event) {
        self.near_the_end |= matches!(event, Event::Completed { address, .. } if address == DONE);
    }

    /// Notes an event of a member. `changes` says whether its operation changes an object.
    pub(super) fn hear(&mut self, event: &Event, changes: bool) {
        match event {
            Event::Started { .. } => self.running += 1,
            Event::Completed { .. } | Event::Errored { .. } => {
                self.running = self.running.saturating_sub(1);
                self.near_the_end |= matches!(event, Event::Errored { .. });
                if changes {
                    self.outstanding = self.outstanding.saturating_sub(1);
                    self.unsaved_since.get_or_insert_with(Instant::now);
                    (self.last_change, self.covered) = (Instant::now(), false);
                }
            }
            _ => return,
        }
        self.last_activity = Instant::now();
    }

    /// Notes a snapshot. Work that ended while it was being made has missed it.
    pub(super) fn saved(&mut self) {
        self.unsaved_since = self.unsaved_since.filter(|_| !self.covered).map(|_| Instant::now());
    }

    /// Notes that the engine has its answer. It starts nothing while it waits, which is not idling.
    pub(super) fn resumed(&mut self) {
        self.last_activity = Instant::now();
    }

    /// Lets ticks complete, if it is time.
    pub(super) fn advance(&mut self) {
        let patience = if self.near_the_end { IDLE_NEAR_THE_END } else { IDLE };
        let idle = self.running == 0 && self.last_activity.elapsed() > patience;
        let lines = if self.outstanding == 0 || idle {
            self.left
        } else if self.unsaved_since.is_some_and(|since| since.elapsed() > WINDOW) {
            self.unsaved_since = Some(Instant::now());
            self.covered = self.last_change.elapsed() > IDLE_NEAR_THE_END;
            self.left.min(1)
        } else {
            0
        };
        if self.pipe.write_all(&b"\n".repeat(lines)).is_ok() {
            self.left -= lines;
        }
    }
}
