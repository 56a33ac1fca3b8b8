//! Running work on a bounded number of threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use terrace_engine::Interrupt;

use crate::schedule::Schedule;

/// How many backend requests are made at a time.
pub(crate) const REQUESTS: usize = 16;

/// Syntax trees are walked by recursion, which a thread's default stack may not hold.
const STACK_BYTES: usize = 16 << 20;

/// Locks a mutex. A panic elsewhere must not stop states from being saved and unlocked.
pub(crate) fn acquire<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Maps `items` on up to `width` threads, keeping their order.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    terrace_config::map_in_parallel(width, items, work)
}

/// Does the tasks of a schedule, each on a thread of its own, until it has no more.
///
/// `work` gives a task's last report, and can send earlier ones. After an interrupt, the tasks that
/// have begun are waited for, and no other is started.
pub(crate) fn drive<S: Schedule>(
    schedule: &mut S,
    interrupt: &Interrupt,
    work: impl Fn(S::Task, &(dyn Fn(S::Report) + Sync)) -> S::Report + Sync,
) {
    enum Message<R> {
        Progress(R),
        End(std::thread::Result<R>),
    }
    let (sender, messages) = mpsc::channel();
    let (sender, work) = (&sender, &work);
    let (mut running, mut panic) = (0, None);
    std::thread::scope(|scope| {
        loop {
            if panic.is_none() && !interrupt.requested() {
                for task in schedule.start() {
                    // A thread that cannot start takes its closure with it.
                    let task = Arc::new(Mutex::new(Some(task)));
                    let do_task = move || {
                        let Some(task) = acquire(&task).take() else { return };
                        let progress = |report| drop(sender.send(Message::Progress(report)));
                        let end = catch_unwind(AssertUnwindSafe(|| work(task, &progress)));
                        drop(sender.send(Message::End(end)));
                    };
                    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                    if thread.spawn_scoped(scope, do_task.clone()).is_err() {
                        // With no thread to spare, the work only takes longer.
                        do_task();
                    }
                    running += 1;
                }
            }
            if running == 0 {
                break;
            }
            for message in messages.recv().into_iter().chain(messages.try_iter()) {
                running -= usize::from(matches!(message, Message::End(_)));
                match message {
                    Message::Progress(report) | Message::End(Ok(report)) => schedule.record(report),
                    Message::End(Err(cause)) => panic = Some(cause),
                }
            }
        }
    });
    if let Some(cause) = panic {
        std::panic::resume_unwind(cause);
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
}
