//! What the clients of many roots share.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use terrace_statemgr::Error;

/// One shared value for each distinct key.
pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V> Cache<K, V> {
    pub(crate) fn get_or_make(
        &self,
        key: &K,
        make: impl FnOnce() -> Result<V, Error>,
    ) -> Result<Arc<V>, Error> {
        let mut values = guard(&self.0);
        if !values.contains_key(key) {
            values.insert(key.clone(), Arc::new(make()?));
        }
        Ok(Arc::clone(&values[key]))
    }
}

/// A value that is slow to get and can go bad, such as credentials or a connection.
pub(crate) struct Renewable<T>(Mutex<Option<(Result<T, Error>, Instant)>>);

/// How long a failure stands, so that 200 roots do not sit through the same timeout in turn.
const FAILURE_STANDS: Duration = Duration::from_secs(1);

impl<T: Clone> Renewable<T> {
    pub(crate) fn new() -> Self {
        Renewable(Mutex::new(None))
    }

    /// The value while it is good, or else a new one. Only one caller fetches at a time.
    pub(crate) fn get(
        &self,
        is_good: impl Fn(&T) -> bool,
        fetch: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut slot = guard(&self.0);
        match &*slot {
            Some((Ok(value), _)) if is_good(value) => Ok(value.clone()),
            Some((Err(error), when)) if when.elapsed() < FAILURE_STANDS => Err(error.clone()),
            _ => slot.insert((fetch(), Instant::now())).0.clone(),
        }
    }
}

/// Locks a mutex. No holder leaves its value half changed, so poison means nothing.
pub(crate) fn guard<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
