//! The connections to PostgreSQL that this client can make as the engines' driver would.

use std::time::Duration;

use terrace_place::{Options, Postgres};
use terrace_statemgr::Error;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::native::net::CONNECT_TIMEOUT;
use crate::native::net::tls::Tls;
use crate::settings::{Settings, read_file, wrong};

#[rustfmt::skip]
const PARAMETERS: &[&str] = &[
    "host", "port", "user", "password", "dbname", "sslmode", "sslrootcert", "connect_timeout",
    "application_name", "options",
];

/// Names what only the engine supports in the way to the database.
pub(super) fn lacking(settings: Settings<'_>) -> Option<String> {
    let Ok(place) = Postgres::of(&settings) else { return Some("this `conn_str`".into()) };
    let prefixes = ["PGSSL", "PGSERVICE", "PGKRB", "PGGSS", "PGREQUIRE", "PGTARGET"];
    let is_unread = |name: &&String| {
        prefixes.iter().any(|prefix| name.starts_with(prefix))
            && !["PGSSLMODE", "PGSSLROOTCERT"].contains(&name.as_str())
    };
    if let Some(variable) = settings.spec.env.keys().find(is_unread) {
        return Some(variable.clone());
    }
    let is_unknown = |key: &String| !PARAMETERS.contains(&key.as_str());
    let passwords = settings.variable("PGPASSFILE").unwrap_or("~/.pgpass".into());
    let what = if place.parameters.keys().any(is_unknown) || place.host().contains(',') {
        "a parameter of this `conn_str`"
    } else if place.get("user").is_none() {
        // The driver asks the system who runs it, which `USER` need not agree with.
        "a connection that names no user"
    } else if place.get("password").is_none() && settings.expanded_path(&passwords).exists() {
        "password files"
    } else if is_encrypted(&place) && settings.expanded_path("~/.postgresql").exists() {
        "certificates in ~/.postgresql"
    } else {
        match (place.get("sslmode"), place.get("sslrootcert")) {
            (Some("disable" | "verify-full"), _) | (None | Some("require"), None) => return None,
            _ => "this `sslmode`",
        }
    };
    Some(what.into())
}

/// Unlike libpq, the engines' driver demands TLS by default, except on a Unix socket.
fn is_encrypted(place: &Postgres) -> bool {
    place.get("sslmode") != Some("disable") && !place.host().starts_with('/')
}

/// A database and the way to it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    /// With no schema or table, since all of them share a connection.
    place: Postgres,
    tls: Tls,
}

impl Target {
    pub(super) fn of(settings: Settings<'_>, place: &Postgres) -> Result<Target, Error> {
        // In PostgreSQL, `require` means encryption with any certificate.
        let insecure = place.get("sslmode") != Some("verify-full");
        let mut tls = Tls { insecure, ..Tls::from_environment(settings) };
        if let (Some(path), false) = (place.get("sslrootcert"), insecure) {
            tls.authorities = Some(read_file(&settings.dir().join(path))?);
        }
        let place = Postgres { schema: String::new(), table: String::new(), ..place.clone() };
        Ok(Target { place, tls })
    }

    pub(super) fn server(&self) -> String {
        format!("PostgreSQL at {}:{}", self.place.host(), self.place.port())
    }

    pub(super) fn config(&self) -> Result<Config, Error> {
        let (place, mut config) = (&self.place, Config::new());
        let seconds = place.get("connect_timeout").and_then(|text| text.parse().ok());
        config
            .host(place.host().trim_matches(['[', ']']))
            .port(place.port().parse().map_err(|_| wrong("port", "a number"))?)
            .ssl_mode(if is_encrypted(place) { SslMode::Require } else { SslMode::Disable })
            .application_name(place.get("application_name").unwrap_or("terrace"))
            .connect_timeout(
                seconds.filter(|s| *s > 0).map_or(CONNECT_TIMEOUT, Duration::from_secs),
            )
            // The connection is idle while it holds a lock.
            .keepalives_idle(Duration::from_secs(30));
        for (key, value) in &place.parameters {
            match key.as_str() {
                "user" => config.user(value),
                "password" => config.password(value),
                "dbname" => config.dbname(value),
                "options" => config.options(value),
                _ => continue,
            };
        }
        Ok(config)
    }

    pub(super) fn tls(&self) -> Result<MakeRustlsConnect, Error> {
        self.tls.config().map(MakeRustlsConnect::new)
    }
}
