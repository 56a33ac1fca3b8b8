//! The time and memory of a process and its descendants.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};

const TICK: Duration = Duration::from_millis(5);

/// Reading the memory of large processes is slow. After each reading, rest this many times as long.
const REST: u32 = 30;

pub(super) struct Measurement {
    pub(super) seconds: f64,
    /// `None` where there is no `/proc` to read it from.
    pub(super) tree: Option<Tree>,
}

pub(super) struct Tree {
    /// The highest sum of proportional set sizes, so a page that processes share counts once.
    pub(super) peak_megabytes: f64,
    /// The same without pages of files, such as a provider's code, which the system can take back.
    pub(super) heap_megabytes: f64,
}

impl Measurement {
    /// That of two commands, one after the other.
    pub(super) fn then(self, next: Measurement) -> Measurement {
        let tree = self.tree.zip(next.tree).map(|(first, second)| Tree {
            peak_megabytes: first.peak_megabytes.max(second.peak_megabytes),
            heap_megabytes: first.heap_megabytes.max(second.heap_megabytes),
        });
        Measurement { seconds: self.seconds + next.seconds, tree }
    }
}

/// Runs a command, which must exit 0.
pub(super) fn measure(command: &mut Command) -> Result<Measurement> {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::null()).spawn()?;
    let (pid, ended) = (child.id(), AtomicBool::new(false));
    let running = || !ended.load(Ordering::Relaxed);
    let (status, seconds, peak) = thread::scope(|scope| {
        let peak = scope.spawn(|| peak_kibibytes(pid, &running));
        let status = child.wait();
        let seconds = start.elapsed().as_secs_f64();
        ended.store(true, Ordering::Relaxed);
        (status, seconds, peak.join())
    });
    let status = status?;
    ensure!(status.success(), "{status}");
    let mut tree = None;
    if let (Ok(peak), true) = (peak, Path::new("/proc/thread-self/children").exists()) {
        let [peak_megabytes, heap_megabytes] =
            peak.map(|kibibytes| kibibytes as f64 * 1024.0 / 1e6);
        tree = Some(Tree { peak_megabytes, heap_megabytes });
    }
    Ok(Measurement { seconds, tree })
}

fn peak_kibibytes(pid: u32, running: &dyn Fn() -> bool) -> [u64; 2] {
    let mut peak = [0; 2];
    while running() {
        let start = Instant::now();
        let now = tree_kibibytes(pid);
        peak = [0, 1].map(|kind| peak[kind].max(now[kind]));
        thread::sleep((start.elapsed() * REST).clamp(TICK, Duration::from_millis(500)));
    }
    peak
}

/// All memory, and the anonymous part. A process that ends while it is read counts for nothing.
fn tree_kibibytes(pid: u32) -> [u64; 2] {
    let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap_or_default();
    let own = ["Pss:", "Pss_Anon:"].map(|field| {
        let rest = rollup.lines().find_map(|line| line.strip_prefix(field));
        rest.and_then(|rest| rest.split_whitespace().next()?.parse().ok()).unwrap_or(0)
    });
    let below = children(pid).into_iter().map(tree_kibibytes);
    below.fold(own, |sum, child| [sum[0] + child[0], sum[1] + child[1]])
}

fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn the_memory_of_grandchildren_counts() {
        // `dd` fills its buffer, and holds it for as long as its output is not read.
        let script = "sh -c 'dd if=/dev/zero bs=64M count=1 status=none; :'; :";
        let mut command = Command::new("sh");
        let mut child = command.args(["-c", script]).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = child.stdout.take().unwrap();
        output.read_exact(&mut [0]).unwrap();
        let [all, heap] = tree_kibibytes(child.id());
        drop(output);
        child.wait().unwrap();
        assert!(64 << 10 <= heap && heap <= all && all < 80 << 10, "{heap} of {all}");
    }

    #[test]
    fn a_failure_is_not_a_measurement() {
        assert!(measure(Command::new("sh").args(["-c", "exit 2"])).is_err());
    }
}
