//! What the clients of many roots share.

use std::any::Any;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use terrace_statemgr::Error;

/// One value of each type that a client asks for.
#[derive(Default)]
pub(crate) struct Shared(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Shared {
    pub(crate) fn one<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = guard(&self.0);
        let found = values.iter().find_map(|value| Arc::clone(value).downcast().ok());
        found.unwrap_or_else(|| {
            let made = Arc::new(T::default());
            values.push(made.clone());
            made
        })
    }
}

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

/// Locks a mutex. No holder leaves its value half changed, so poison means nothing.
pub(crate) fn guard<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
