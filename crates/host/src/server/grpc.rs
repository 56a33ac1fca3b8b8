//! gRPC over HTTP/2: the framing of a message, and the status that ends a call.

use bytes::Bytes;
use h2::RecvStream;
use h2::server::SendResponse;
use http::{HeaderMap, HeaderValue, Response};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};

/// How much a peer may send before it hears from the host. A large schema is a few megabytes.
pub(super) const WINDOW_BYTES: u32 = 16 << 20;
pub(super) const CONTENT_TYPE: HeaderValue = HeaderValue::from_static("application/grpc");

const UNKNOWN: u16 = 2;
const UNIMPLEMENTED: u16 = 12;
const UNAVAILABLE: u16 = 14;
/// A flag for compression, which the engines never use, and the message's length.
const PREFIX_BYTES: usize = 5;

/// Why a call has no answer.
#[derive(Clone, Debug)]
pub(super) struct Status {
    code: u16,
    pub(super) message: String,
}

impl Status {
    /// An error whose message the engine shows.
    pub(super) fn error(message: impl Into<String>) -> Self {
        Self { code: UNKNOWN, message: message.into() }
    }

    pub(super) fn unimplemented() -> Self {
        Self { code: UNIMPLEMENTED, message: "unknown method".to_owned() }
    }

    /// What an engine sees when a provider of its own has died: "Plugin did not respond".
    pub(super) fn unavailable() -> Self {
        Self { code: UNAVAILABLE, message: "the provider has ended".to_owned() }
    }

    pub(super) fn is_unimplemented(&self) -> bool {
        self.code == UNIMPLEMENTED
    }

    /// The error that the last headers of a response tell of, if any.
    pub(super) fn check(headers: &HeaderMap) -> Result<(), Self> {
        let code = headers.get("grpc-status").and_then(|it| it.to_str().ok()?.parse().ok());
        if code == Some(0) {
            return Ok(());
        }
        let message = headers.get("grpc-message").map_or(&[][..], HeaderValue::as_bytes);
        let message = percent_decode(message).decode_utf8_lossy().into_owned();
        Err(Self { code: code.unwrap_or(UNKNOWN), message })
    }

    pub(super) fn headers(&self) -> HeaderMap {
        let mut headers = status_headers(self.code);
        let message = utf8_percent_encode(&self.message, NON_ALPHANUMERIC).to_string();
        if let Ok(message) = HeaderValue::try_from(message) {
            headers.insert("grpc-message", message);
        }
        headers
    }
}

fn status_headers(code: u16) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("grpc-status", code.into());
    headers
}

/// The start of a response.
pub(super) fn head() -> Response<()> {
    let mut head = Response::new(());
    head.headers_mut().insert("content-type", CONTENT_TYPE);
    head
}

/// Ends a call with one message or an error. An engine that is gone needs neither.
pub(super) fn answer(respond: &mut SendResponse<Bytes>, answer: Result<Bytes, Status>) {
    let mut head = head();
    let _ = match answer {
        Ok(message) => respond.send_response(head, false).and_then(|mut stream| {
            stream.send_data(frame(&message), false)?;
            stream.send_trailers(status_headers(0))
        }),
        Err(status) => {
            head.headers_mut().extend(status.headers());
            respond.send_response(head, true).map(drop)
        }
    };
}

pub(super) fn frame(message: &[u8]) -> Bytes {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

/// The message of a body that has exactly one.
pub(super) fn unframe(body: &Bytes) -> Result<Bytes, Status> {
    match body.split_first_chunk::<PREFIX_BYTES>() {
        Some(([0, length @ ..], rest)) if u32::from_be_bytes(*length) as usize == rest.len() => {
            Ok(body.slice(PREFIX_BYTES..))
        }
        _ => Err(Status::error("the provider host expected one uncompressed message")),
    }
}

/// The next part of a body.
pub(super) async fn read_part(stream: &mut RecvStream) -> Result<Option<Bytes>, h2::Error> {
    let Some(part) = stream.data().await.transpose()? else { return Ok(None) };
    stream.flow_control().release_capacity(part.len())?;
    Ok(Some(part))
}

pub(super) async fn read_body(stream: &mut RecvStream) -> Result<Bytes, h2::Error> {
    let mut body = Vec::new();
    while let Some(part) = read_part(stream).await? {
        body.extend_from_slice(&part);
    }
    Ok(body.into())
}
