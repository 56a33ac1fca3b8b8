//! Running one call of an engine to its end.

use std::io::{self, PipeReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::{fmt, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};

use crate::pipe::Pipe;
use crate::watcher::Watcher;
use crate::{Env, Error, Interrupt, MAX_OUTPUT_BYTES};

/// How often a silent engine is checked on. Its output and its end are noticed at once.
const CHECK_EVERY: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// In the form of an engine's own diagnostics, so that callers show it like those.
const PROMPTED: &str = "\nError: A prompt cannot be answered\n\n\
    The engine, or a program that it started, tried to use the terminal, so it was interrupted. \
    Supply passwords and codes through an agent, a credential helper or the environment.\n";

/// A call of a program. `Debug` leaves out arguments, environment and input, which hold secrets.
#[derive(Clone)]
pub struct Command {
    /// The program's path.
    pub program: PathBuf,
    /// The working directory.
    pub dir: PathBuf,
    /// The complete environment.
    pub env: Env,
    /// The arguments.
    pub args: Vec<String>,
    /// All that the program can read from its standard input. Empty at first.
    pub input: Vec<u8>,
    /// A private file for the lines of JSON with a state that the program prints after the caller
    /// has died. An engine prints its state when it can save it nowhere. None at first.
    pub last_words: Option<PathBuf>,
}

/// What happens while a command runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// The first event: the program has this process id.
    Started(u32),
    /// A line of standard output, without its line end.
    Stdout(&'a str),
    /// A line of standard error, without its line end.
    Stderr(&'a str),
}

/// How a command ended. `Debug` leaves out the text, which can be a state or a plan.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Output {
    /// The exit code, or `None` if a signal ended the program.
    pub code: Option<i32>,
    /// All of standard output. Bytes that are not UTF-8 are replaced.
    pub stdout: String,
    /// All of standard error, likewise.
    pub stderr: String,
}

impl Output {
    /// Whether the exit code is 0.
    pub fn success(&self) -> bool {
        self.code == Some(0)
    }
}

impl Command {
    /// A call of any program. [`crate::Engine::command`] is the usual way.
    pub fn new(
        program: &Path,
        dir: &Path,
        env: &Env,
        args: impl IntoIterator<Item: Into<String>>,
    ) -> Command {
        Command {
            program: program.to_owned(),
            dir: dir.to_owned(),
            env: env.clone(),
            args: args.into_iter().map(Into::into).collect(),
            input: Vec::new(),
            last_words: None,
        }
    }

    /// Runs the program to its end. One that is interrupted on the way still gives its [`Output`].
    pub fn run(&self, interrupt: &Interrupt) -> Result<Output, Error> {
        self.stream(interrupt, &mut |_| {})
    }

    /// Like [`Command::run`], and reports each line as it is printed, on the calling thread.
    pub fn stream(
        &self,
        interrupt: &Interrupt,
        on_event: &mut dyn FnMut(Event<'_>),
    ) -> Result<Output, Error> {
        let not_started =
            |cause| Error::Start { program: self.program.clone(), dir: self.dir.clone(), cause };
        let stdout = io::pipe().map_err(not_started)?;
        let stderr = io::pipe().map_err(not_started)?;
        let (running, mut engine) = interrupt.admit(|| {
            self.start([&stdout.0, &stderr.0], [stdout.1, stderr.1]).map_err(not_started)
        })?;
        if let Some(mut stdin) = engine.stdin.take() {
            let input = self.input.clone();
            // A program that stops reading says why itself.
            thread::Builder::new().spawn(move || stdin.write_all(&input)).map_err(Error::Lost)?;
        }
        on_event(Event::Started(engine.id()));

        let mut pipes = [stdout.0, stderr.0].map(|reader| Pipe::new(reader, MAX_OUTPUT_BYTES));
        let mut prompted = false;
        let mut on_prompt = || {
            prompted = true;
            running.interrupt();
        };
        let status =
            follow(&mut engine, &mut pipes, on_event, &mut on_prompt).map_err(Error::Lost)?;
        running.finish(status.code());

        let [stdout, stderr] = pipes;
        let stdout = stdout.finish(&mut |line| on_event(Event::Stdout(line)))?;
        let mut stderr = stderr.finish(&mut |line| on_event(Event::Stderr(line)))?;
        if prompted {
            PROMPTED.lines().for_each(|line| on_event(Event::Stderr(line)));
            stderr.push_str(PROMPTED);
        }
        Ok(Output { code: status.code(), stdout, stderr })
    }

    /// The watcher comes first, so that the engine is never without one.
    fn start(
        &self,
        readers: [&PipeReader; 2],
        [stdout, stderr]: [io::PipeWriter; 2],
    ) -> io::Result<(Watcher, Child)> {
        let mut watcher = Watcher::start(readers[0].try_clone()?, readers[1].try_clone()?, self)?;
        let spawned = std::process::Command::new(&self.program)
            .args(&self.args)
            .current_dir(&self.dir)
            .env_clear()
            .envs(&self.env)
            .stdin(if self.input.is_empty() { Stdio::null() } else { Stdio::piped() })
            .stdout(stdout)
            .stderr(stderr)
            .process_group(watcher.group().as_raw_pid())
            .spawn();
        match spawned {
            Ok(engine) => {
                watcher.watch(&engine);
                Ok((watcher, engine))
            }
            Err(error) => {
                watcher.dismiss();
                Err(error)
            }
        }
    }
}

/// Reads until the engine ends, which can be long before its background processes close the pipes.
fn follow(
    engine: &mut Child,
    pipes: &mut [Pipe; 2],
    on_event: &mut dyn FnMut(Event<'_>),
    on_prompt: &mut dyn FnMut(),
) -> io::Result<ExitStatus> {
    loop {
        let open = pipes.iter().any(|pipe| pipe.reader().is_some());
        let ended = if open { engine.try_wait()? } else { Some(engine.wait()?) };
        let woken = if ended.is_some() { [false; 2] } else { wait_for_output(pipes)? };
        pipes[0].pump(woken[0], &mut |line| on_event(Event::Stdout(line)))?;
        pipes[1].pump(woken[1], &mut |line| on_event(Event::Stderr(line)))?;
        match ended {
            Some(status) => return Ok(status),
            None if wants_terminal(engine) => on_prompt(),
            None => {}
        }
    }
}

fn wait_for_output(pipes: &[Pipe; 2]) -> io::Result<[bool; 2]> {
    let readers = pipes.iter().filter_map(Pipe::reader);
    let mut polled: Vec<_> = readers.map(|reader| PollFd::new(reader, PollFlags::IN)).collect();
    match poll(&mut polled, Some(&CHECK_EVERY)) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut woken = polled.iter().map(|fd| !fd.revents().is_empty());
    Ok(pipes.each_ref().map(|pipe| pipe.reader().is_some() && woken.next() == Some(true)))
}

/// The system stops a whole background group when one of its processes, such as `ssh` under `init`,
/// uses the terminal. It would stay so for ever.
fn wants_terminal(engine: &Child) -> bool {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
    let status = waitid(WaitId::Pid(Pid::from_child(engine)), options).ok().flatten();
    let signal = status.and_then(|status| status.stopping_signal());
    [Signal::TTIN, Signal::TTOU].iter().any(|stop| signal == Some(stop.as_raw()))
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Command { program, dir, .. } = self;
        f.debug_struct("Command")
            .field("program", program)
            .field("dir", dir)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("code", &self.code).finish_non_exhaustive()
    }
}
