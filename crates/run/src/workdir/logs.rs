//! The logs that `TF_LOG` asks of engines, on their way to where the user wants them.
//!
//! A log holds secrets, and lines that look like errors. So it never shares a stream with what
//! terrace reads, and is no event: both of those end up in plans and reports.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use terrace_engine::Env;

use super::files::{FileError, write_private};
use crate::pool::acquire;

const PATH: &str = "TF_LOG_PATH";
/// How often a log is looked at for new lines.
const POLL: Duration = Duration::from_millis(100);

/// Receives whole lines of the engines' logs, **with secrets in clear**, from any thread.
pub type LogReader = Box<dyn Fn(&str) + Send + Sync>;

/// Takes the logs that a stock engine would have printed. Without a reader they are dropped.
#[derive(Default)]
pub(crate) struct Logs {
    reader: Option<LogReader>,
    /// Who logged last.
    speaker: Mutex<String>,
}

/// One call of an engine, as far as its log is concerned.
pub(crate) struct Call<'a> {
    /// Heads its lines among those of other engines.
    pub(crate) label: String,
    /// Where the engine runs.
    pub(crate) dir: &'a Path,
    /// The roots that it works for. A relative `TF_LOG_PATH` starts from each.
    pub(crate) roots: &'a [PathBuf],
    /// A private file that the log may pass through.
    pub(crate) spool: PathBuf,
}

/// Passes on what an engine adds to its log. Dropping it passes on the rest.
pub(crate) struct Relay {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Logs {
    pub(crate) fn new(reader: LogReader) -> Self {
        Self { reader: Some(reader), speaker: Mutex::default() }
    }

    /// Has an engine with this environment log to a file. That is the user's own where it can be.
    pub(crate) fn route(
        self: &Arc<Self>,
        env: &mut Env,
        call: Call<'_>,
    ) -> Result<Option<Relay>, FileError> {
        if !is_wanted(env) {
            return Ok(None);
        }
        let named = named_file(env).map(str::to_owned);
        let paths = named.iter().flat_map(|name| call.roots.iter().map(move |it| it.join(name)));
        let mut files = Vec::new();
        let mut real_paths = BTreeSet::new();
        for path in paths {
            match File::options().append(true).create(true).open(&path) {
                Ok(file) if real_paths.insert(path.canonicalize().unwrap_or(path.clone())) => {
                    files.push((path, file));
                }
                Ok(_) => {}
                // The engine too says so, and prints its log.
                Err(error) => {
                    self.print(&call.label, &format!("{}\n", FileError::at(&path)(error)))
                }
            }
        }
        if let ([(path, file)], Some(name)) = (&files[..], &named)
            && is_plain_file(path, file)
        {
            if call.dir.join(name) != *path {
                env.insert(PATH.to_owned(), path.display().to_string());
            }
            return Ok(None);
        }

        env.insert(PATH.to_owned(), call.spool.display().to_string());
        let logs = self.clone();
        let deliver = move |text: &str| {
            if files.is_empty() {
                logs.print(&call.label, text);
            }
            // A log that cannot be written stops no engine.
            files.iter_mut().for_each(|(_, file)| drop(file.write_all(text.as_bytes())));
        };
        Relay::start(call.spool, deliver).map(Some)
    }

    /// Gives the reader some whole lines, under a heading if another engine had the last word.
    pub(crate) fn print(&self, label: &str, text: &str) {
        let Some(reader) = &self.reader else { return };
        let mut speaker = acquire(&self.speaker);
        if *speaker != label {
            label.clone_into(&mut speaker);
            reader(&format!("==> TF_LOG of {label}\n"));
        }
        reader(text);
    }
}

/// Whether an engine with this environment would log to its standard error.
pub(super) fn is_printed(env: &Env) -> bool {
    is_wanted(env) && named_file(env).is_none()
}

pub(crate) fn is_wanted(env: &Env) -> bool {
    env.iter().any(|(name, level)| {
        name.starts_with("TF_LOG")
            && name != PATH
            && !level.is_empty()
            && !level.eq_ignore_ascii_case("off")
    })
}

fn named_file(env: &Env) -> Option<&str> {
    env.get(PATH).map(String::as_str).filter(|path| !path.is_empty())
}

/// To an engine, a name such as `/dev/stdout` would mean the pipe that terrace reads.
fn is_plain_file(path: &Path, file: &File) -> bool {
    let is_stream = |path: &Path| path.starts_with("/dev") || path.starts_with("/proc");
    file.metadata().is_ok_and(|file| file.is_file())
        && !is_stream(path)
        && !path.read_link().is_ok_and(|target| is_stream(&target))
}

impl Relay {
    fn start(
        spool: PathBuf,
        mut deliver: impl FnMut(&str) + Send + 'static,
    ) -> Result<Self, FileError> {
        // A pipe would stall an engine that outlives terrace, before it has saved its state.
        write_private(&spool, b"")?;
        let mut file = File::open(&spool).map_err(FileError::at(&spool))?;
        let ((stop, stopped), path) = (mpsc::channel(), spool.clone());
        let follow = move || {
            let (mut bytes, mut has_ended) = (Vec::new(), false);
            while !has_ended {
                has_ended = stopped.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout);
                let _ = file.read_to_end(&mut bytes);
                if has_ended && bytes.last().is_some_and(|&last| last != b'\n') {
                    bytes.push(b'\n');
                }
                if let Some(end) = bytes.iter().rposition(|&byte| byte == b'\n') {
                    deliver(&String::from_utf8_lossy(bytes.drain(..=end).as_slice()));
                }
            }
            let _ = std::fs::remove_file(path);
        };
        let thread = std::thread::Builder::new().spawn(follow).map_err(FileError::at(&spool))?;
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
