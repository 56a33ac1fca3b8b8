//! Running work on a bounded number of threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// How many backend requests are made at a time.
pub(crate) const REQUESTS: usize = 16;

/// Syntax trees are walked by recursion, which a thread's default stack may not hold.
const STACK_BYTES: usize = 16 << 20;

/// Locks a mutex. A panic elsewhere must not stop states from being saved and unlocked.
pub(crate) fn hold<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `worker` here and on up to `width - 1` other threads.
fn spread(width: usize, worker: &(dyn Fn() + Sync)) {
    std::thread::scope(|scope| {
        for _ in 1..width {
            // With fewer threads the work only takes longer.
            let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        }
        worker();
    });
}

/// Maps `items` on up to `width` threads, keeping their order.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Vec::with_capacity(items.len()));
    spread(width.min(items.len()), &|| {
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { break };
            let result = work(item);
            hold(&results).push((at, result));
        }
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// One engine's worth of work.
pub(crate) struct Task {
    /// The positions of earlier tasks that must finish first.
    pub(crate) after: Vec<usize>,
    /// The memory that it is expected to need.
    pub(crate) bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Waiting,
    Running,
    Done,
}

/// Runs every task, at most `jobs` at a time and within `budget`. One task may always run.
pub(crate) fn schedule(tasks: &[Task], jobs: usize, budget: u64, work: impl Fn(usize) + Sync) {
    let board = (Mutex::new(vec![Phase::Waiting; tasks.len()]), Condvar::new());
    let pick = |phases: &[Phase]| {
        let running = tasks.iter().zip(phases).filter(|(_, phase)| **phase == Phase::Running);
        let used: u64 = running.map(|(task, _)| task.bytes).sum();
        tasks.iter().zip(phases).position(|(task, phase)| {
            *phase == Phase::Waiting
                && (used == 0 || used + task.bytes <= budget)
                && task.after.iter().all(|&earlier| phases[earlier] == Phase::Done)
        })
    };
    spread(jobs.min(tasks.len()), &|| {
        let mut phases = hold(&board.0);
        while phases.contains(&Phase::Waiting) {
            let Some(at) = pick(&phases) else {
                phases = board.1.wait(phases).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            phases[at] = Phase::Running;
            drop(phases);
            let finished = Finished(&board, at);
            work(at);
            drop(finished);
            phases = hold(&board.0);
        }
    });
}

/// Marks a task as done even if it panics, or the other workers would wait for ever.
struct Finished<'a>(&'a (Mutex<Vec<Phase>>, Condvar), usize);

impl Drop for Finished<'_> {
    fn drop(&mut self) {
        hold(&self.0.0)[self.1] = Phase::Done;
        self.0.1.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn map_keeps_the_order() {
        let items: Vec<usize> = (0..100).collect();
        assert_eq!(map(&items, 7, |item| *item), items);
    }

    #[test]
    fn tasks_follow_their_predecessors() {
        let chain = |at: usize| Task { after: at.checked_sub(1).into_iter().collect(), bytes: 1 };
        let order = Mutex::new(Vec::new());
        schedule(&(0..20).map(chain).collect::<Vec<_>>(), 4, 100, |at| hold(&order).push(at));
        assert_eq!(*hold(&order), (0..20).collect::<Vec<_>>());
    }

    #[test]
    fn tasks_beyond_the_budget_run_one_at_a_time() {
        let tasks: Vec<_> = (0..50).map(|_| Task { after: Vec::new(), bytes: 200 }).collect();
        let (running, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        schedule(&tasks, 4, 100, |_| {
            assert_eq!(running.fetch_add(1, Ordering::SeqCst), 0);
            std::thread::yield_now();
            running.fetch_sub(1, Ordering::SeqCst);
            done.fetch_add(1, Ordering::SeqCst);
        });
        assert_eq!(done.into_inner(), 50);
    }
}
