//! Levels of access. Each includes those below it.

use serde::{Deserialize, Serialize};

use crate::Result;

words! {
    /// What a user may do with an offer.
    pub OfferAccess {
        /// See it, with the names and types of its keys.
        Read = "read",
        /// Relate to it and receive values.
        Consume = "consume",
        /// Grant, suspend, remove, and list its connections.
        Admin = "admin",
    }
}

impl OfferAccess {
    /// What is left when this level is revoked.
    pub(crate) fn below(self) -> Option<Self> {
        match self {
            Self::Read => None,
            Self::Consume => Some(Self::Read),
            Self::Admin => Some(Self::Consume),
        }
    }
}

words! {
    /// What a user may do in a project.
    pub ProjectAccess {
        /// See its status and offers.
        Read = "read",
        /// Publish, consume, relate and sync.
        Write = "write",
        /// Make offers, administer all of them, and hand out roles.
        Admin = "admin",
    }
}

words! {
    /// What a user may do in the registry as a whole.
    pub RegistryAccess {
        /// Use what has been granted.
        Login = "login",
        /// Create projects, and so become their admin.
        AddProject = "add-project",
        /// Everything.
        Superuser = "superuser",
    }
}

/// A stored level on some target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// On the registry.
    Registry(RegistryAccess),
    /// On a project.
    Project(ProjectAccess),
    /// On an offer.
    Offer(OfferAccess),
}
