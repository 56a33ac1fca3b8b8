//! Where a state is: its name, and the cloud, cluster or server within which that name is unique.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::url::{host, host_and_path, host_and_port};

/// Where a state is. It holds no secret.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The state's name as the settings spell it. Digests cover it, so it must not depend on what
    /// only this machine's files say.
    pub name: String,
    /// The server as the settings spell it, if it is not the backend's usual one. Digests cover it too.
    pub spelt_server: Option<String>,
    /// The name under which the engine stores the state, if that may differ from `name`.
    pub stored_name: Option<String>,
    /// The server that the engine would use. With none, the state goes by its spelling.
    ///
    /// The names of buckets and storage accounts are all but unique across clouds. So a read whose
    /// region or profile is not known has no server, and is no error.
    pub server: Option<Server>,
}

/// A server, by a name that holds no secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    /// No other exact name leads to it.
    Exact(String),
    /// Other names may lead to it too, as with a host name, a proxy or a replica.
    Alias(String),
}

impl Server {
    /// The store behind a custom endpoint.
    pub(crate) fn at(url: &str) -> Self {
        let server = host(url);
        let name = host_and_port(&server).map_or("", |(name, _)| name).trim_matches(['[', ']']);
        if name.parse::<IpAddr>().is_ok() {
            Self::Exact(host_and_path(url))
        } else {
            Self::Alias(host_and_path(url))
        }
    }

    /// A cloud's own store, which its endpoints under these domains all lead to, or else a custom one.
    pub(crate) fn of_cloud(endpoint: Option<String>, domains: &[&str]) -> Self {
        let is_own = |url: &str| domains.iter().any(|it| host(url).ends_with(&format!(".{it}")));
        match endpoint {
            Some(url) if !is_own(&url) => Self::at(&url),
            _ => Self::Exact(domains.join(" ")),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        let (Self::Exact(name) | Self::Alias(name)) = self;
        name
    }

    /// Whether the two are certainly different servers.
    pub fn differs_from(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Exact(ours), Self::Exact(theirs)) if ours != theirs)
    }
}
