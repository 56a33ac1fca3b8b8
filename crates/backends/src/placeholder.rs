//! The empty state that an engine stores merely on opening a state that does not exist.
//!
//! It has a lineage and a serial, though nothing was ever applied. If it counted as a state, a root
//! would look different before and after its first `init`.

use terrace_place::{BackendType, Options, Placeholder};
use terrace_statefile::State;
use terrace_statemgr::{Client, Error, Locker};

use crate::Spec;
use crate::settings::Settings;

/// A placeholder takes about 200 bytes, so a larger state need not be parsed.
const MAX_PLACEHOLDER_BYTES: usize = 1024;

/// Makes `client` read a placeholder as no state, if its backend may hold one.
pub(crate) fn hide(spec: &Spec, client: Box<dyn Client>) -> Box<dyn Client> {
    let may_hold_one = match BackendType::of(&spec.kind).placeholder {
        Placeholder::Nowhere => false,
        Placeholder::InNamedWorkspaces => Settings::of(spec).named_workspace().is_some(),
        Placeholder::InEveryWorkspace => true,
    };
    if may_hold_one { Box::new(WithoutPlaceholder { client, written: false }) } else { client }
}

struct WithoutPlaceholder {
    client: Box<dyn Client>,
    /// An empty state that this client stored on purpose must read back.
    written: bool,
}

/// A state that was emptied by an apply has been written at least twice.
fn is_placeholder(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_PLACEHOLDER_BYTES
        && State::parse(bytes).is_ok_and(|state| state.is_empty() && state.serial() <= 1)
}

impl Client for WithoutPlaceholder {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.client.get()?.filter(|bytes| self.written || !is_placeholder(bytes)))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.client.put(bytes)?;
        self.written = true;
        Ok(())
    }

    fn delete(&mut self) -> Result<(), Error> {
        self.client.delete()
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        self.client.locker()
    }

    fn force_push(&mut self) {
        self.client.force_push();
    }

    fn rewrites(&self) -> bool {
        self.client.rewrites()
    }
}
