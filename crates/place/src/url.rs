//! The parts of URLs that say where a server is. None of them is secret.

use sha2::{Digest, Sha256};

/// The host and port of a URL, without credentials.
pub(crate) fn host(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default().to_lowercase();
    let host = host.strip_suffix(":443").or(host.strip_suffix(":80")).unwrap_or(&host);
    match host.strip_prefix("localhost") {
        Some(port) if port.is_empty() || port.starts_with(':') => format!("127.0.0.1{port}"),
        _ => host.to_owned(),
    }
}

/// `None` if the port is no number, as where a password with a bare `/` or `?` ends the host early.
pub(crate) fn host_and_port(server: &str) -> Option<(&str, &str)> {
    match server.rsplit_once(':') {
        // The colons of an IPv6 address are inside its brackets.
        Some((host, port)) if !server.ends_with(']') => {
            port.bytes().all(|it| it.is_ascii_digit()).then_some((host, port))
        }
        _ => Some((server, "")),
    }
}

/// The host, port and path of a URL. A gateway may serve several stores under different paths.
pub(crate) fn host_and_path(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.split('?').next().unwrap_or_default();
    // An `@` after the first `/` ends a password that was not percent-encoded.
    let rest = rest.rsplit('@').next().unwrap_or_default();
    let path = rest.find('/').map_or("", |at| &rest[at..]);
    host(rest) + path.trim_end_matches('/')
}

/// A name with a hash of those `key=value` pairs whose keys, in lower case, are not secret.
pub(crate) fn with_query<'a>(
    name: &str,
    pairs: impl Iterator<Item = &'a str>,
    is_secret: fn(&str) -> bool,
) -> String {
    let key = |pair: &str| pair.split('=').next().unwrap_or_default().to_lowercase();
    let mut pairs: Vec<_> =
        pairs.filter(|pair| !pair.is_empty() && !is_secret(&key(pair))).collect();
    if pairs.is_empty() {
        return name.to_owned();
    }
    pairs.sort_unstable();
    format!("{name}?{}", hex::encode(&Sha256::digest(pairs.join("&"))[..6]))
}
