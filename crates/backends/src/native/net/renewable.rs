//! Credentials and connections, which are fetched again when they have gone bad.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use terrace_statemgr::Error;

use crate::native::shared::guard;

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
