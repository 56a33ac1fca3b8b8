//! The private runtime on which all clients wait for the network.

pub(super) mod renewable;
#[cfg(feature = "_requests")]
pub(super) mod requests;
pub(super) mod tls;

use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use terrace_statemgr::Error;
use tokio::runtime::Runtime;

/// How long a server may stay silent.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long to wait for the answer to an upload, which may crawl at 50 kB/s.
pub(crate) fn patience(bytes: usize) -> Duration {
    PATIENCE + Duration::from_secs(bytes as u64 / 50_000)
}

#[derive(Default)]
pub(crate) struct Net {
    runtime: OnceLock<Result<Runtime, Error>>,
    #[cfg(feature = "_requests")]
    clients: super::shared::Cache<requests::Transport, reqwest::Client>,
}

impl Net {
    /// Runs a future to its end. Unlike `block_on`, this also works inside another runtime.
    pub(crate) fn wait<T: Send + 'static>(
        &self,
        future: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        let runtime = self.runtime.get_or_init(|| {
            let mut builder = tokio::runtime::Builder::new_multi_thread();
            let runtime = builder.worker_threads(2).enable_all().build();
            runtime.map_err(|error| Error::Unavailable(format!("cannot start a thread: {error}")))
        });
        let (sender, receiver) = mpsc::channel();
        let runtime = runtime.as_ref().map_err(Error::clone)?;
        runtime.spawn(async move { sender.send(future.await).is_ok() });
        receiver.recv().unwrap_or_else(|_| Err(Error::Unavailable("a request was dropped".into())))
    }
}

impl Drop for Net {
    fn drop(&mut self) {
        // A plain drop would panic inside another runtime.
        if let Some(Ok(runtime)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
