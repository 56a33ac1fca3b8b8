//! `--events` and `--report-file`, which cover a command however it ends.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use anyhow::{anyhow, bail};
use serde_json::Value;
use terrace_report::json::Record;
use terrace_review::{Applied, Event, Review};

use crate::args::{Global, Planning};
use crate::{console, setup};

struct Recorder {
    record: Record,
    started: Instant,
    events: Option<Box<dyn Write + Send>>,
    report: Option<File>,
    /// A failure to write never stops an apply, and is reported at the end.
    failure: Option<std::io::Error>,
}

static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);

/// Opens the files before anything is done, so that a wrong path costs nothing.
pub(crate) fn start(global: &Global, args: &Planning, command: &str) -> anyhow::Result<()> {
    let create = |path: &Path| {
        File::create(setup::cwd(global)?.join(path))
            .map_err(|error| anyhow!("cannot write {}: {error}", path.display()))
    };
    let events: Option<Box<dyn Write + Send>> = match args.events.as_deref() {
        Some(path) if path == "-" && args.json => {
            bail!("--events - and --json both need standard output")
        }
        Some(path) if Some(path) == args.report_file.as_deref() => {
            bail!("--events and --report-file need a file each")
        }
        Some(path) if path == "-" => {
            console::reserve_stdout();
            Some(Box::new(std::io::stdout()))
        }
        Some(path) => Some(Box::new(create(path)?)),
        None => None,
    };
    let report = args.report_file.as_deref().map(create).transpose()?;
    if events.is_some() || report.is_some() {
        let (record, first) = Record::start(command);
        *RECORDER.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Recorder { record, started: Instant::now(), events, report, failure: None });
        note(|_| [first]);
    }
    Ok(())
}

pub(crate) fn event(event: &Event) {
    note(|record| [record.event(event)]);
}

pub(crate) fn planned(review: &Review) {
    note(|record| record.planned(review));
}

pub(crate) fn applied(applied: &Applied) {
    note(|record| {
        record.applied(applied);
        None
    });
}

/// Prints the error that ends the command, and keeps it for the report.
pub(crate) fn stop(why: impl ToString) {
    let why = why.to_string();
    console::error(&why);
    note(|record| {
        record.stopped(&why);
        None
    });
}

/// Writes the last event and the report. Returns whether all was written.
pub(crate) fn finish(exit_code: u8) -> bool {
    let recorder = RECORDER.lock().unwrap_or_else(PoisonError::into_inner).take();
    let Some(Recorder { record, started, mut events, report, mut failure }) = recorder else {
        return true;
    };
    let (last, document) = record.finish(exit_code, started.elapsed().as_secs_f64());
    // Whoever follows the events finds the report when the last one arrives.
    failure = failure.or(report.and_then(|mut file| writeln!(file, "{document:#}").err()));
    failure = failure.or(send(&mut events, last));
    if let Some(error) = &failure {
        console::error(format!("cannot write the events or the report: {error}"));
    }
    failure.is_none()
}

fn note<T: IntoIterator<Item = Value>>(work: impl FnOnce(&mut Record) -> T) {
    if let Some(recorder) = &mut *RECORDER.lock().unwrap_or_else(PoisonError::into_inner) {
        for event in work(&mut recorder.record) {
            recorder.failure = recorder.failure.take().or(send(&mut recorder.events, event));
        }
    }
}

/// Gives up on a stream that fails. A reader that has left is no failure.
fn send(events: &mut Option<Box<dyn Write + Send>>, mut event: Value) -> Option<std::io::Error> {
    let stream = events.as_mut()?;
    event["time"] = humantime::format_rfc3339_millis(SystemTime::now()).to_string().into();
    let sent = stream.write_all(format!("{event}\n").as_bytes()).and_then(|()| stream.flush());
    sent.inspect_err(|_| *events = None).err().filter(|error| error.kind() != ErrorKind::BrokenPipe)
}
