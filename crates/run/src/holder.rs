//! What terrace writes into a lock, so that a later run can tell whether the holder is dead.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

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

/// The run that holds a lock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Holder {
    pub(crate) run: String,
    machine: String,
    pid: u32,
}

impl Holder {
    pub(crate) fn this_process(run: &str) -> Self {
        Self { run: run.to_owned(), machine: MACHINE.clone(), pid: std::process::id() }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "terrace run {} machine {} pid {}", self.run, self.machine, self.pid)
    }
}

impl FromStr for Holder {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.split(' ').collect::<Vec<_>>()[..] {
            ["terrace", "run", run, "machine", machine, "pid", pid] => Ok(Self {
                run: run.to_owned(),
                machine: machine.to_owned(),
                pid: pid.parse().map_err(drop)?,
            }),
            _ => Err(()),
        }
    }
}
