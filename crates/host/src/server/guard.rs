//! The shell that ends the providers if the host is killed. They would otherwise wait for ever.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

pub(super) struct Guard {
    shell: Child,
    groups: RefCell<BTreeSet<u32>>,
}

impl Guard {
    pub(super) fn start(private: &Path) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("guard.sh"), "provider-guard"]).arg(private);
        shell.env("PATH", "/usr/bin:/bin").stdin(Stdio::piped()).stdout(Stdio::null());
        Ok(Self { shell: shell.process_group(0).spawn()?, groups: RefCell::default() })
    }

    pub(super) fn watch(&self, group: u32) {
        self.groups.borrow_mut().insert(group);
        self.tell();
    }

    /// Must come before the group's leader is reaped, since its id can then be given to another.
    pub(super) fn forget(&self, group: u32) {
        self.groups.borrow_mut().remove(&group);
        self.tell();
    }

    fn tell(&self) {
        let groups: Vec<_> = self.groups.borrow().iter().map(u32::to_string).collect();
        if let Some(mut input) = self.shell.stdin.as_ref() {
            // If somebody has killed the guard, the host still ends its providers itself.
            let _ = input.write_all((groups.join(" ") + "\n").as_bytes());
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
