//! Starting the host, and attaching engines to it.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde::de::DeserializeOwned;
use serde_json::{Map, json};

use crate::control::{self, Call, Endpoint, Report, Settings};

/// A command that runs [`crate::serve`].
#[derive(Clone, Debug)]
pub struct Program {
    /// The program's path.
    pub path: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
}

/// The host cannot do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It did not start.
    #[error("the provider host cannot start: {0}")]
    Start(String),
    /// It has ended, or cannot be reached.
    #[error("the provider host is gone: {0}")]
    Gone(#[from] io::Error),
    /// It still works, but not for this call.
    #[error("{0}")]
    Refused(String),
}

/// A running host. Dropping it waits until its engines have ended, and then ends it.
#[derive(Debug)]
pub struct Host {
    /// Its standard input stays open for as long as the caller lives.
    process: Child,
    socket: PathBuf,
}

/// The host's side of one engine call. Dropping it leaves the host to notice the engine's end.
#[derive(Debug)]
pub struct Attachment {
    control: BufReader<UnixStream>,
    variable: String,
}

impl Host {
    /// Starts a host that keeps schemas in `cache`, and its sockets below `temporary`.
    pub fn start(program: &Program, cache: &Path, temporary: &Path) -> Result<Self, Error> {
        let not_started = |cause: io::Error| Error::Start(cause.to_string());
        let mut command = Command::new(&program.path);
        command.arg0("terrace").args(&program.args).env_clear().current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let process = command.spawn().map_err(not_started)?;
        let mut host = Self { process, socket: PathBuf::new() };
        let settings = Settings { cache: cache.to_owned(), temporary: temporary.to_owned() };
        host.socket = host.greet(&settings).map_err(not_started)?.map_err(Error::Start)?;
        Ok(host)
    }

    fn greet(&mut self, settings: &Settings) -> io::Result<Result<PathBuf, String>> {
        let pipes = self.process.stdin.as_mut().zip(self.process.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(&control::line(settings)?)?;
        read(&mut BufReader::new(output))
    }

    /// The host's process id.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Prepares for one call of an engine. Any number of calls may run at once.
    pub fn attach(&self, call: &Call) -> Result<Attachment, Error> {
        let request = control::line(call).map_err(|error| Error::Refused(error.to_string()))?;
        let mut control = BufReader::new(UnixStream::connect(&self.socket)?);
        control.get_mut().write_all(&request)?;
        let endpoints: Result<Vec<Endpoint>, String> = read(&mut control)?;
        let variable = variable(&endpoints.map_err(Error::Refused)?, self.id());
        Ok(Attachment { control, variable })
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // `wait` first closes the host's input, which asks it to end.
        let _ = self.process.wait();
    }
}

impl Attachment {
    /// The value of [`crate::REATTACH`] for the engine.
    pub fn variable(&self) -> &str {
        &self.variable
    }

    /// Says that the engine has ended, and waits until the processes of its own have too.
    pub fn finish(mut self) -> Result<Report, Error> {
        self.control.get_mut().write_all(b"\n")?;
        Ok(read(&mut self.control)?)
    }
}

/// A value of [`crate::REATTACH`] with which `init` neither installs nor checks these providers, and
/// keeps their lock entries. `init` connects to no provider, so it needs no host.
pub fn variable_for_init<'a>(sources: impl IntoIterator<Item = &'a str>) -> String {
    let nowhere = |source: &str| Endpoint {
        source: source.to_owned(),
        protocol: 5,
        socket: "/dev/null".into(),
    };
    variable(&sources.into_iter().map(nowhere).collect::<Vec<_>>(), std::process::id())
}

fn variable(endpoints: &[Endpoint], pid: u32) -> String {
    let entry = |endpoint: &Endpoint| {
        let settings = json!({
            "Protocol": "grpc",
            "ProtocolVersion": endpoint.protocol,
            "Pid": pid,
            // Otherwise the engine kills `Pid` when it has finished with a provider.
            "Test": true,
            "Addr": { "Network": "unix", "String": endpoint.socket.to_string_lossy() },
        });
        (endpoint.source.clone(), settings)
    };
    serde_json::Value::from(endpoints.iter().map(entry).collect::<Map<_, _>>()).to_string()
}

fn read<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    if from.read_line(&mut line)? == 0 {
        return Err(io::Error::other("it ended without an answer"));
    }
    Ok(serde_json::from_str(&line)?)
}
