//! How much memory new engines can have, and how much those at work use.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The bytes that can be used without swapping, within the limits of this process's control group
/// and those above it. `None` where the system does not say, which is everywhere but on Linux.
pub fn available_memory() -> Option<u64> {
    available(&|path| fs::read_to_string(path).ok())
}

/// The bytes that all processes below this one hold now, such as engines and providers. Pages of
/// files are left out, since the system can take them back. It is 0 everywhere but on Linux.
pub fn memory_of_descendants() -> u64 {
    let mut children = BTreeMap::<String, Vec<String>>::new();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    for id in entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok()) {
        // The parent is the second word after the program's name, which may hold anything.
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        if let Some(parent) = stat.rsplit_once(") ").and_then(|(_, rest)| rest.split(' ').nth(1)) {
            children.entry(parent.to_owned()).or_default().push(id.to_string());
        }
    }
    let mut pending = children.remove(&std::process::id().to_string()).unwrap_or_default();
    let mut bytes = 0;
    while let Some(id) = pending.pop() {
        let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        bytes += field(&status, "RssAnon:").unwrap_or(0) * 1024;
        pending.extend(children.remove(&id).unwrap_or_default());
    }
    bytes
}

/// The names that one version of control groups uses.
struct Layout {
    controller: &'static str,
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The part of the usage that is cache, and is given up on demand.
    reclaimable: &'static str,
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        controller: "",
        mount: "/sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        reclaimable: "inactive_file",
    },
    Layout {
        controller: "memory",
        mount: "/sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        reclaimable: "total_inactive_file",
    },
];

type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

fn available(read: Read<'_>) -> Option<u64> {
    let machine = read(Path::new("/proc/meminfo")).and_then(|text| field(&text, "MemAvailable:"));
    let mut bounds = Vec::from_iter(machine.map(|kib| kib.saturating_mul(1024)));
    for line in read(Path::new("/proc/self/cgroup")).unwrap_or_default().lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let applies = |layout: &&Layout| controllers.split(',').any(|it| it == layout.controller);
        for layout in LAYOUTS.iter().filter(applies) {
            // In a container the group's own path may be missing, and the mount is the group.
            let groups = Path::new(group.trim_start_matches('/')).ancestors();
            let dirs = groups.map(|group| Path::new(layout.mount).join(group));
            bounds.extend(dirs.filter_map(|dir| room(&dir, layout, read)));
        }
    }
    bounds.into_iter().min()
}

fn room(dir: &Path, layout: &Layout, read: Read<'_>) -> Option<u64> {
    let number = |name| read(&dir.join(name))?.trim().parse::<u64>().ok();
    let limit = number(layout.limit)?;
    let cache = read(&dir.join("memory.stat")).and_then(|text| field(&text, layout.reclaimable));
    let used = number(layout.usage).unwrap_or(0).saturating_sub(cache.unwrap_or(0));
    Some(limit.saturating_sub(used))
}

fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        if words.next()? == name { words.next()?.parse().ok() } else { None }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MACHINE: (&str, &str) = ("/proc/meminfo", "MemTotal: 99 kB\nMemAvailable:   8 kB\n");

    fn with(files: &[(&str, &str)]) -> Option<u64> {
        available(&|path| files.iter().find(|it| path == it.0).map(|it| it.1.to_owned()))
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn what_a_grandchild_holds_is_counted() {
        use std::io::Read;
        use std::process::{Command, Stdio};

        let script = r"(held=$(head -c 30000000 /dev/zero | tr '\0' x); echo; read -r _); true";
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        shell.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert!(memory_of_descendants() >= 30_000_000);
        shell.wait().unwrap();
    }

    #[test]
    fn without_limits_the_machine_decides() {
        assert_eq!(with(&[]), None);
        let unlimited = ("/sys/fs/cgroup/job/memory.max", "max\n");
        assert_eq!(with(&[MACHINE, ("/proc/self/cgroup", "0::/job\n"), unlimited]), Some(8192));
    }

    #[test]
    fn the_tightest_group_above_decides_and_its_cache_is_free() {
        let files = [
            MACHINE,
            ("/proc/self/cgroup", "0::/pod/job\n"),
            ("/sys/fs/cgroup/pod/job/memory.max", "5000\n"),
            ("/sys/fs/cgroup/pod/memory.max", "4000\n"),
            ("/sys/fs/cgroup/pod/memory.current", "3000\n"),
            ("/sys/fs/cgroup/pod/memory.stat", "anon 2500\ninactive_file 500\n"),
        ];
        assert_eq!(with(&files), Some(1500));
    }

    #[test]
    fn a_container_on_the_first_version_sees_its_group_at_the_mount() {
        let files = [
            MACHINE,
            ("/proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "2048\n"),
            ("/sys/fs/cgroup/memory/memory.usage_in_bytes", "48\n"),
        ];
        assert_eq!(with(&files), Some(2000));
    }
}
