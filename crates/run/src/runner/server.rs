//! The loopback server that the generated root uses as its `http` backend.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use tokio::sync::oneshot;

use crate::pool::hold;

/// A snapshot that the engine saved. The engine waits until `answer` says whether it is safe.
pub(super) struct Snapshot {
    pub(super) bytes: Bytes,
    pub(super) answer: oneshot::Sender<bool>,
}

struct Shared {
    current: Mutex<Bytes>,
    sink: Option<mpsc::Sender<Snapshot>>,
}

/// Serves one state until it is dropped.
pub(super) struct Server {
    /// The value for `TF_HTTP_ADDRESS`. Its random path keeps other local users out.
    pub(super) address: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Serves `state`. With no `sink`, writes are refused.
    pub(super) fn start(state: Bytes, sink: Option<mpsc::Sender<Snapshot>>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let path = format!("/{}", uuid::Uuid::new_v4().simple());
        let address = format!("http://{}{path}", listener.local_addr()?);
        let app = axum::Router::new()
            .route(&path, axum::routing::get(read).post(write))
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::new(Shared { current: Mutex::new(state), sink }));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _entered = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let (stop, stopped) = oneshot::channel();
        runtime.spawn(axum::serve(listener, app).into_future());
        let thread = std::thread::Builder::new().spawn(move || {
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { address, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn read(State(shared): State<Arc<Shared>>) -> Bytes {
    hold(&shared.current).clone()
}

async fn write(State(shared): State<Arc<Shared>>, bytes: Bytes) -> StatusCode {
    let Some(sink) = &shared.sink else { return StatusCode::FORBIDDEN };
    *hold(&shared.current) = bytes.clone();
    let (answer, answered) = oneshot::channel();
    if sink.send(Snapshot { bytes, answer }).is_ok() && answered.await == Ok(true) {
        StatusCode::OK
    } else {
        StatusCode::INTERNAL_SERVER_ERROR
    }
}
