//! The process that looks after an engine, even once its caller is dead.
//!
//! The watcher is a shell that leads the engine's process group. It holds the reading ends of the
//! engine's output, so these never close, and reads a pipe from us, the lifeline, which the kernel
//! closes when we die. It alone sends the interrupt, which is why there is never a second.

use std::io::{self, PipeReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// Dropping a watcher that was not dismissed has the effect of our death.
pub(crate) struct Watcher {
    shell: Child,
    interrupted: bool,
}

impl Watcher {
    pub(crate) fn start(
        stdout: PipeReader,
        stderr: PipeReader,
        watched: &crate::Command,
    ) -> io::Result<Watcher> {
        let path = watched.env.get("PATH").map_or_else(String::new, |path| format!(":{path}"));
        let shell = Command::new("/bin/sh")
            .args(["-c", include_str!("watcher.sh"), "terrace-watcher"])
            .args(&watched.last_words)
            .env_clear()
            .env("PATH", format!("/usr/bin:/bin{path}"))
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(stdout)
            .stderr(stderr)
            .process_group(0)
            .spawn()?;
        Ok(Watcher { shell, interrupted: false })
    }

    /// The group for the engine to join. Its id cannot be reused before the watcher is dismissed.
    pub(crate) fn group(&self) -> Pid {
        Pid::from_child(&self.shell)
    }

    pub(crate) fn watch(&mut self, engine: &Child) {
        self.tell(&format!("{}\n", engine.id()));
    }

    pub(crate) fn interrupt(&mut self) {
        if !std::mem::replace(&mut self.interrupted, true) && !self.tell("\n") {
            // Somebody killed the watcher.
            let _ = kill_process_group(self.group(), Signal::INT);
        }
    }

    pub(crate) fn interrupted(&self) -> bool {
        self.interrupted
    }

    pub(crate) fn kill_group(&self) {
        // This fails only if the group is already empty.
        let _ = kill_process_group(self.group(), Signal::KILL);
    }

    /// Ends the watcher, and nothing else of its group.
    pub(crate) fn dismiss(mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }

    fn tell(&mut self, line: &str) -> bool {
        self.shell.stdin.as_mut().is_some_and(|pipe| pipe.write_all(line.as_bytes()).is_ok())
    }
}
