//! Standard output, standard error and questions. A closed pipe never stops an apply.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{BufRead, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use terrace_report::text;
use terrace_run::Interrupt;

static LOST: AtomicBool = AtomicBool::new(false);
static RESERVED: AtomicBool = AtomicBool::new(false);
static ASKING: AtomicBool = AtomicBool::new(false);

/// Sends results for people to standard error from now on.
pub(crate) fn reserve_stdout() {
    RESERVED.store(true, Ordering::Relaxed);
}

/// Whether results for people go somewhere that may not be on the screen.
pub(crate) fn is_redirected() -> bool {
    !RESERVED.load(Ordering::Relaxed) && !std::io::stdout().is_terminal()
}

/// Prints a result that holds diffs or values.
pub(crate) fn out(text: &str) {
    show(text, is_sentence);
}

/// Prints a result of which any line may be broken between words.
pub(crate) fn prose(text: &str) {
    show(text, |_| true);
}

/// Keeps the styles only where they are wanted.
fn show(text: &str, prose: fn(&str) -> bool) {
    if RESERVED.load(Ordering::Relaxed) {
        return write_err(&fit(text, std::io::stderr(), prose));
    }
    write_result(&mut anstream::stdout().lock(), &fit(text, std::io::stdout(), prose));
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
        self::error(format!("cannot write the result: {error}"));
    }
}

/// Whether a result could not be written, as on a full disk.
pub(crate) fn lost_output() -> bool {
    LOST.load(Ordering::Relaxed)
}

/// Prints progress or a diagnostic.
pub(crate) fn err(text: &str) {
    write_err(&fit(text, std::io::stderr(), |_| true));
}

pub(crate) fn error(message: impl Display) {
    err(&text::error(message));
}

pub(crate) fn warning(message: impl Display) {
    err(&text::warning(message));
}

/// Prints on standard error byte for byte.
pub(crate) fn raw_err(text: &str) {
    let _ = std::io::stderr().lock().write_all(text.as_bytes());
}

fn write_err(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

/// Breaks the lines that are `prose` between words, where a terminal would break them anywhere.
/// A log keeps whole lines, for those who search it.
fn fit(text: &str, stream: impl AsFd, prose: fn(&str) -> bool) -> Cow<'_, str> {
    let size = rustix::termios::tcgetwinsize(stream).ok().filter(|size| size.ws_col > 0);
    let Some(width) = size.map(|size| usize::from(size.ws_col)) else { return text.into() };
    let fit_line = |line: &str| {
        if textwrap::core::display_width(line) <= width || !prose(line) {
            return line.to_owned();
        }
        let indent = " ".repeat((line.len() - line.trim_start_matches(' ').len()).max(2));
        // Paths, flags and digests stay whole, to be copied.
        let options = textwrap::Options::new(width)
            .subsequent_indent(&indent)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let lines = textwrap::wrap(line, options);
        lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    };
    text.split('\n').map(fit_line).collect::<Vec<_>>().join("\n").into()
}

/// Diffs and values are not, and must be shown as they are.
fn is_sentence(line: &str) -> bool {
    let line = anstream::adapter::strip_str(line).to_string();
    line.starts_with(char::is_uppercase) && line.ends_with('.')
}

pub(crate) fn has_keyboard() -> bool {
    std::io::stdin().is_terminal()
}

/// Whether a question is waiting for its answer.
pub(crate) fn is_asking() -> bool {
    ASKING.load(Ordering::Relaxed)
}

/// Drops what was typed while nothing was asked, which must not answer a question unseen.
pub(crate) fn forget_typing() {
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// Asks a question that only `yes` approves. An interrupt is a no.
pub(crate) fn confirm(question: &str, interrupt: &Interrupt) -> bool {
    let mut answer = ask(&format!("\n{question} Only 'yes' approves: "), interrupt);
    // A plan may have taken minutes, which a slip should not cost.
    if answer != "yes" && ["y", "yes"].contains(&answer.to_lowercase().as_str()) {
        answer = ask("Type 'yes' to approve, or anything else to stop: ", interrupt);
    }
    answer == "yes"
}

/// The line that is typed, or nothing.
fn ask(prompt: &str, interrupt: &Interrupt) -> String {
    ASKING.store(true, Ordering::Relaxed);
    err(prompt);
    let (sender, typed) = mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::stdin().lock().lines().next()));
    let answer = loop {
        match typed.recv_timeout(Duration::from_millis(50)) {
            Ok(Some(Ok(line))) if !interrupt.requested() => break line.trim().to_owned(),
            Err(RecvTimeoutError::Timeout) if !interrupt.requested() => {}
            _ => {
                // Neither Ctrl-C nor Ctrl-D ends the line.
                err("\n");
                break String::new();
            }
        }
    };
    ASKING.store(false, Ordering::Relaxed);
    answer
}
