//! Standard output, standard error and questions. A closed pipe never stops an apply.

use std::io::{BufRead, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use terrace_run::Interrupt;

static LOST: AtomicBool = AtomicBool::new(false);
static RESERVED: AtomicBool = AtomicBool::new(false);

/// Sends results for people to standard error from now on.
pub(crate) fn reserve_stdout() {
    RESERVED.store(true, Ordering::Relaxed);
}

/// Prints a result, with its styles only where they are wanted.
pub(crate) fn out(text: &str) {
    if RESERVED.load(Ordering::Relaxed) {
        return err(text);
    }
    write_result(&mut anstream::stdout().lock(), text);
}

/// Prints a result byte for byte.
pub(crate) fn raw(text: &str) {
    write_result(&mut std::io::stdout().lock(), text);
}

pub(crate) fn json(document: &serde_json::Value) {
    raw(&format!("{document:#}\n"));
}

fn write_result(stream: &mut dyn Write, text: &str) {
    if let Err(error) = stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
        && error.kind() != ErrorKind::BrokenPipe
        && !LOST.swap(true, Ordering::Relaxed)
    {
        err(&terrace_report::text::error(format!("cannot write the result: {error}")));
    }
}

/// Whether a result could not be written, as on a full disk.
pub(crate) fn lost_output() -> bool {
    LOST.load(Ordering::Relaxed)
}

/// Prints progress or a diagnostic.
pub(crate) fn err(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

pub(crate) fn can_ask() -> bool {
    std::io::stdin().is_terminal()
}

/// Asks a question that only `yes` approves. An interrupt is a no.
pub(crate) fn confirm(question: &str, interrupt: &Interrupt) -> bool {
    err(&format!("\n{question} Only 'yes' approves: "));
    let (sender, answer) = mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::stdin().lock().lines().next()));
    while !interrupt.requested() {
        match answer.recv_timeout(Duration::from_millis(50)) {
            Err(RecvTimeoutError::Timeout) => {}
            line => return matches!(line, Ok(Some(Ok(line))) if line.trim() == "yes"),
        }
    }
    false
}
