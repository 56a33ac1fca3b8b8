//! What terrace writes into a lock, so that a later run can tell whether the holder is dead.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Names the set of processes that this one can see: one boot, and one container within it.
static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id");
    match (boot, std::fs::read_link("/proc/self/ns/pid")) {
        (Ok(boot), Ok(namespace)) => {
            hex::encode(&Sha256::digest(format!("{boot}{}", namespace.display()))[..8])
        }
        _ => UNKNOWN.to_owned(),
    }
});
const UNKNOWN: &str = "unknown";

/// What is known about whether a process or a run still works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Alive,
    Dead,
    Unknown,
}

/// The run that holds a lock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Holder {
    /// Letters and digits, so it is safe in a path.
    pub(crate) run: String,
    pub(crate) process: Process,
}

/// One process, told from any other that has had its id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Process {
    machine: String,
    pub(crate) pid: u32,
    /// When it started, in clock ticks after the boot; 0 if the system does not say.
    since: u64,
}

impl Holder {
    pub(crate) fn this_process(run: &str) -> Self {
        Self { run: run.to_owned(), process: Process::of(std::process::id()) }
    }
}

impl Process {
    pub(crate) fn of(pid: u32) -> Self {
        Self { machine: MACHINE.clone(), pid, since: status(pid).map_or(0, |(_, since)| since) }
    }

    pub(crate) fn life(&self) -> Life {
        if self.machine != *MACHINE || self.machine == UNKNOWN {
            Life::Unknown
        } else if self.may_run_here() {
            Life::Alive
        } else {
            Life::Dead
        }
    }

    /// Whether it is worth waiting for. Where machines have no names, this errs towards yes.
    pub(crate) fn may_run_here(&self) -> bool {
        let Some(pid) = i32::try_from(self.pid).ok().and_then(Pid::from_raw) else { return false };
        if self.machine != *MACHINE || test_kill_process(pid) == Err(rustix::io::Errno::SRCH) {
            return false;
        }
        // Another user's process may be hidden, and a dead one stays listed until it is reaped.
        status(self.pid).is_none_or(|(ended, since)| !ended && [0, since].contains(&self.since))
    }
}

/// Whether a process has ended, and when it started.
fn status(pid: u32) -> Option<(bool, u64)> {
    let line = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    // The fields after the program's name, which may hold any character.
    let fields: Vec<_> = line.rsplit_once(") ")?.1.split(' ').collect();
    Some((matches!(fields[0], "Z" | "X"), fields.get(19)?.parse().ok()?))
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Process { machine, pid, since } = &self.process;
        write!(f, "terrace run {} machine {machine} pid {pid} since {since}", self.run)
    }
}

impl FromStr for Holder {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let plain = |run: &str| !run.is_empty() && run.bytes().all(|b| b.is_ascii_alphanumeric());
        match text.split(' ').collect::<Vec<_>>()[..] {
            ["terrace", "run", run, "machine", machine, "pid", pid, "since", since]
                if plain(run) =>
            {
                let (pid, since) = (pid.parse().map_err(drop)?, since.parse().map_err(drop)?);
                let process = Process { machine: machine.to_owned(), pid, since };
                Ok(Self { run: run.to_owned(), process })
            }
            _ => Err(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_holder_is_read_back_and_its_run_is_never_a_path() {
        let holder = Holder::this_process("0a1b");
        assert_eq!(holder.to_string().parse(), Ok(holder.clone()));
        assert_eq!(holder.to_string().replace("0a1b", "../x").parse::<Holder>(), Err(()));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_process_is_judged_only_on_its_own_machine_and_not_by_its_id_alone() {
        let this = Process::of(std::process::id());
        assert_eq!(this.life(), Life::Alive);
        assert_eq!(Process { since: this.since + 1, ..this.clone() }.life(), Life::Dead);
        assert_eq!(Process { machine: "other".into(), ..this }.life(), Life::Unknown);
    }
}
