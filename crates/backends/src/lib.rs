#![doc = include_str!("../README.md")]

mod native;
mod placeholder;
#[cfg_attr(not(feature = "default"), allow(dead_code, reason = "each client uses a part"))]
mod settings;
mod spec;
mod through_engine;

use std::fmt;
use std::path::Path;

use settings::Settings;
pub use spec::{Spec, Support};
use terrace_engine::Engine;
use terrace_place::check_workspace;
use terrace_statemgr::{Client, Error};
use through_engine::{Stub, ThroughEngine};

/// Opens clients. Those with equal settings share connections and credentials.
#[derive(Default)]
pub struct Backends {
    shared: native::Shared,
}

impl Backends {
    /// Starts nothing until a client needs the network.
    pub fn new() -> Backends {
        Backends::default()
    }

    /// A native client. The backend is not contacted yet.
    pub fn open(&self, spec: &Spec) -> Result<Box<dyn Client>, Error> {
        let native = native::of(spec)?;
        check_workspace(&Settings::of(spec))?;
        Ok(placeholder::hide(spec, (native.open)(spec, &self.shared)?))
    }

    /// A client that runs `engine` for every call, in a private directory that it makes under
    /// `scratch` at first use and removes when it is dropped.
    ///
    /// `encryption_hcl` is the root's `encryption { .. }` block. Where that uses variables or
    /// locals, it is instead a whole file that has the block inside `terraform { .. }` and declares
    /// them, with the values of variables as `TF_VAR_` entries in the spec's environment.
    pub fn open_through_engine(
        &self,
        spec: &Spec,
        engine: &Engine,
        scratch: &Path,
        encryption_hcl: Option<&str>,
    ) -> Result<Box<dyn Client>, Error> {
        if let Support::Alone(why) = spec.support() {
            return Err(Error::Refused(why));
        }
        check_workspace(&Settings::of(spec))?;
        let stub = Stub::new(spec, engine, scratch, encryption_hcl)?;
        Ok(placeholder::hide(spec, Box::new(ThroughEngine::new(stub))))
    }
}

impl fmt::Debug for Backends {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backends").finish_non_exhaustive()
    }
}
