//! Shows a run's events: a spinner on a terminal, plain lines elsewhere.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use terrace_report::text::{self, clean, few};
use terrace_review::{Event, Step};

use crate::console;

pub(crate) struct Progress {
    terminal: bool,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Present only while a step runs, so that results and questions have the screen.
    spinner: Option<ProgressBar>,
    running: BTreeMap<usize, String>,
    /// The lines that wait while a question has the screen.
    held_back: Option<String>,
    /// How many times each step ran, and for how many seconds in all.
    spent: BTreeMap<Step, (usize, f64)>,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let terminal = std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        Self { terminal, started: Instant::now(), state: Mutex::default() }
    }

    pub(crate) fn show(&self, event: &Event) {
        crate::record::event(event);
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let line = match event {
            Event::StepStarted { id, step, roots } => {
                let label = format!("{} {}", label(*step), few(roots)).trim_end().to_owned();
                state.running.insert(*id, label.clone());
                let long = matches!(step, Step::Fetch | Step::Read | Step::Plan | Step::Apply);
                let idle = *step == Step::Read && roots.is_empty();
                (long && !idle && !self.terminal).then(|| format!("{label}\n"))
            }
            Event::StepFinished { id, step, seconds } => {
                state.running.remove(id);
                let spent = state.spent.entry(*step).or_default();
                *spent = (spent.0 + 1, spent.1 + seconds);
                None
            }
            Event::Resource { root, address, message } => {
                Some(clean(format!("{root}: {address}: {message}")) + "\n")
            }
            Event::Upkeep { root, purpose } => {
                Some(clean(format!("{root}: no changes; it is applied to {purpose}")) + "\n")
            }
            Event::Guard { root, output, .. } => {
                Some(output.lines().map(|line| clean(format!("{root}: | {line}\n"))).collect())
            }
            Event::Warning { message } => Some(text::warning(message)),
            _ => None,
        };
        if let Some(held_back) = &mut state.held_back {
            return held_back.extend(line);
        }
        match (line, &state.spinner) {
            (Some(line), Some(spinner)) => spinner.suspend(|| console::err(&line)),
            (Some(line), None) => console::err(&line),
            (None, _) if self.terminal => state.spin(),
            (None, _) => {}
        }
    }

    /// Prints lines of an engine's log as they are.
    pub(crate) fn log(&self, lines: &str) {
        match &self.state.lock().unwrap_or_else(PoisonError::into_inner).spinner {
            Some(spinner) => spinner.suspend(|| console::raw_err(lines)),
            None => console::raw_err(lines),
        }
    }

    /// Gives `question` the screen. The other roots go on, and their progress is shown afterwards.
    pub(crate) fn hold_back<T>(&self, question: impl FnOnce() -> T) -> T {
        let state = || self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state().held_back = Some(String::new());
        state().spinner.take().iter().for_each(ProgressBar::finish_and_clear);
        let answer = question();
        let mut state = state();
        console::err(&state.held_back.take().unwrap_or_default());
        if self.terminal {
            state.spin();
        }
        answer
    }

    /// Where the time went. Steps that overlap are each counted in full.
    pub(crate) fn timings(&self) -> String {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let line = |(step, (times, seconds)): (&Step, &(usize, f64))| {
            format!("{seconds:8.2} s  {} ({times})\n", label(*step).trim_end_matches(':'))
        };
        let lines: String = state.spent.iter().map(line).collect();
        format!("\n{lines}{:8.2} s  In all\n", self.started.elapsed().as_secs_f64())
    }
}

impl State {
    fn spin(&mut self) {
        if self.running.is_empty() {
            return self.spinner.take().iter().for_each(ProgressBar::finish_and_clear);
        }
        let spinner = self.spinner.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
                .expect("the template is valid");
            let spinner = ProgressBar::new_spinner().with_style(style);
            spinner.enable_steady_tick(Duration::from_millis(120));
            spinner
        });
        spinner.set_message(self.running.values().cloned().collect::<Vec<_>>().join("; "));
    }
}

fn label(step: Step) -> &'static str {
    match step {
        Step::Fetch => "Fetching a module",
        Step::Read => "Reading states:",
        Step::Compose => "Composing",
        Step::Init => "Initialising",
        Step::Plan => "Planning",
        Step::Show => "Reading the plan:",
        Step::Guard => "Running guards:",
        Step::Lock => "Confirming states",
        Step::Apply => "Applying",
        _ => "Working on",
    }
}
