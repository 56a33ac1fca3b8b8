//! The backends that have a client of their own, which saves starting an engine.
//!
//! A new one is a module here and a row of [`ALL`], both behind a Cargo feature. That feature turns
//! on `_net` for the runtime and TLS, or `_requests` for HTTP as well.

#[cfg(feature = "s3")]
mod aws;
#[cfg(feature = "http")]
mod http;
mod local;
#[cfg(feature = "_net")]
#[cfg_attr(not(feature = "default"), allow(dead_code, reason = "each client uses a part"))]
mod net;
#[cfg(feature = "pg")]
mod pg;
#[cfg(feature = "s3")]
mod s3;
#[cfg_attr(not(feature = "default"), allow(dead_code, reason = "each client uses a part"))]
mod shared;

use terrace_statemgr::{Client, Error};

pub(crate) use self::shared::Shared;
use crate::Spec;
use crate::settings::Settings;

pub(crate) struct Native {
    /// The label of its `backend` block.
    kind: &'static str,
    /// Names what only the engine supports in these settings, if anything.
    lacking: fn(Settings<'_>) -> Option<String>,
    pub(crate) open: Open,
}

type Open = fn(&Spec, &Shared) -> Result<Box<dyn Client>, Error>;

const ALL: &[Native] = &[
    Native {
        kind: "local",
        lacking: |settings| settings.other_than(local::OPTIONS),
        open: |spec, _| Ok(Box::new(local::Local::open(spec)?)),
    },
    #[cfg(feature = "s3")]
    Native { kind: "s3", lacking: s3::lacking, open: s3::S3::open },
    #[cfg(feature = "http")]
    Native { kind: "http", lacking: |it| it.other_than(http::OPTIONS), open: http::Http::open },
    #[cfg(feature = "pg")]
    Native { kind: "pg", lacking: pg::lacking, open: pg::Pg::open },
];

/// Fails with what keeps a backend from a native client.
pub(crate) fn of(spec: &Spec) -> Result<&'static Native, Error> {
    let refusal = |what| Error::Settings(format!("only the engine supports {what}"));
    let native = ALL.iter().find(|native| native.kind == spec.kind);
    let native = native.ok_or_else(|| refusal(format!("the {} backend", spec.kind)))?;
    (native.lacking)(Settings::of(spec)).map_or(Ok(native), |what| Err(refusal(what)))
}
