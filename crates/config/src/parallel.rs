//! Work spread over the cores, on stacks that the parser and the evaluator cannot overflow.

use std::sync::atomic::{AtomicUsize, Ordering};

const STACK_BYTES: usize = 64 << 20;
const MAX_THREADS: usize = 8;

/// Applies `work` to each item, keeping their order.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    map_in_parallel(cores.min(MAX_THREADS), items, work)
}

/// The same for work that may wait for a program, so that the number of cores is no limit.
pub(crate) fn map_waiting<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_in_parallel(MAX_THREADS, items, work)
}

/// Applies `work` to each item on up to this many threads, and keeps their order. The threads have
/// stacks that the deepest configuration cannot overflow, which those of `std` do not.
pub fn map_in_parallel<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let spawn =
            |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain);
        let threads: Vec<_> = (0..threads.max(1).min(items.len())).flat_map(spawn).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    // Nothing is left unless no thread could be started.
    results.extend(drain());
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
