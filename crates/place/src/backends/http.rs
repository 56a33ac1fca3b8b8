//! A state at a URL.

use super::{BackendType, Placeholder, USUAL};
use crate::url::{host, host_and_port, with_query};
use crate::{Checkout, Options, Place, Server};

pub(super) const HTTP: BackendType = BackendType {
    name: "http",
    locate: Some(locate),
    name_is_address: true,
    collection_options: &["headers"],
    secret_options: &["headers"],
    has_workspaces: false,
    placeholder: Placeholder::Nowhere,
    ..USUAL
};

/// The address of an `http` backend's state. It may hold secrets.
pub fn http_address<O: Options + ?Sized>(options: &O) -> Result<String, O::Error> {
    if let Some(workspace) = options.named_workspace() {
        let why = format!("the http backend has no workspaces, and `{workspace}` is selected");
        return Err(options.invalid(why));
    }
    options.required("address", &["TF_HTTP_ADDRESS"])
}

/// A query may name the state or hold a token, so it is kept as a hash, less what looks secret.
fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let address = http_address(settings)?;
    let (url, query) = address.split_once('?').unwrap_or((&address, ""));
    let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
    // No engine takes such a URL, and its host would show part of the password.
    if host_and_port(&host(url)).is_none() {
        return Err("`address` is not a valid URL; percent-encode its password".to_owned());
    }
    let path = rest.find('/').map_or("", |at| &rest[at..]);
    let url = format!("{scheme}://{}{path}", host(url));
    Ok(Place {
        name: with_query(&url, query.split('&'), looks_secret),
        spelt_server: None,
        stored_name: Some(with_query(&url, query.split('&'), is_credential)),
        server: tenant(settings).ok(),
    })
}

/// A header may choose among the tenants of one address.
fn tenant(settings: &dyn Checkout) -> Result<Server, String> {
    let headers = settings.json("headers")?;
    let headers = headers.as_object().into_iter().flatten();
    let pairs: Vec<_> =
        headers.map(|(name, value)| format!("{}={value}", name.to_lowercase())).collect();
    Ok(Server::Alias(with_query("", pairs.iter().map(String::as_str), is_credential)))
}

/// Whether a key of a query is left out of the name that is shown, and that digests cover.
fn looks_secret(key: &str) -> bool {
    ["token", "secret", "password", "auth", "signature"].iter().any(|word| key.contains(word))
}

/// Whether a key of a query or a header says who asks, and not for what: `auth`, but not `author`.
fn is_credential(key: &str) -> bool {
    let plain = key.replace(['-', '_'], "");
    let endings = ["token", "secret", "password", "auth", "authorization", "signature"];
    let keys = ["apikey", "authkey", "secretkey", "accesskey", "cookie"];
    endings.iter().chain(&keys).any(|ending| plain.ends_with(ending))
}
