//! A server process that cannot outlive its test.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// Long, since a busy machine takes its time to start Python.
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Server {
    keeper: Child,
    log: PathBuf,
}

impl Server {
    /// A command for [`Server::start`] that runs `program`, and stops it with `signal`.
    pub(crate) fn command(program: &Path, signal: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", include_str!("keeper.sh"), "keeper", signal])
            .arg(program)
            .env_clear()
            .process_group(0);
        command
    }

    /// Starts the command, with its log in `dir`.
    pub(crate) fn start(command: &mut Command, dir: &Path) -> Server {
        let log = dir.join("server.log");
        let file = File::create(&log).expect("a log file");
        command.stdin(Stdio::piped());
        command.stdout(file.try_clone().expect("a second descriptor")).stderr(file);
        Server { keeper: command.spawn().expect("a shell"), log }
    }

    /// Waits until `ready` finds something in the log. The log is the error if the server ends.
    pub(crate) fn wait_for<T>(&mut self, ready: impl Fn(&str) -> Option<T>) -> Result<T, String> {
        let start = Instant::now();
        loop {
            let ended = !matches!(self.keeper.try_wait(), Ok(None));
            let log = self.log();
            match ready(&log) {
                Some(found) => return Ok(found),
                None if ended || start.elapsed() > PATIENCE => return Err(log),
                None => thread::sleep(Duration::from_millis(20)),
            }
        }
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes the keeper's input first.
        let _ = self.keeper.wait();
    }
}

/// Ports for a server that cannot pick its own. They differ, since all are bound before any is let
/// go, but another process may take one first.
pub(crate) fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").expect("a free port"));
    listeners.map(|listener| listener.local_addr().expect("a bound port").port())
}
