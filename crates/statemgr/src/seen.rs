use std::fmt;

use sha2::{Digest, Sha256};

/// What a client expects its storage to hold, by which it tells its own writes from another's.
///
/// That is what it last read or wrote, or any write since then that got no answer.
#[derive(Clone, Default)]
pub struct Seen {
    /// Empty until the client has read or written.
    candidates: Vec<[u8; 32]>,
}

impl Seen {
    /// Records what storage holds now, after a read or a confirmed write.
    pub fn record(&mut self, stored: Option<&[u8]>) {
        self.candidates = vec![fingerprint(stored)];
    }

    /// Records a write that is about to be sent, and may take effect even if it seems to fail.
    pub fn attempt(&mut self, bytes: &[u8]) {
        if self.expects_anything() {
            self.candidates.push(fingerprint(Some(bytes)));
        }
    }

    /// Whether a write has to be checked against storage at all.
    pub fn expects_anything(&self) -> bool {
        !self.candidates.is_empty()
    }

    /// Whether `stored` may be overwritten.
    pub fn admits(&self, stored: Option<&[u8]>) -> bool {
        !self.expects_anything() || self.candidates.contains(&fingerprint(stored))
    }
}

fn fingerprint(bytes: Option<&[u8]>) -> [u8; 32] {
    Sha256::digest(bytes.unwrap_or_default()).into()
}

impl fmt::Debug for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Seen").finish_non_exhaustive()
    }
}
