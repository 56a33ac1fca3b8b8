//! Connection strings and `PG*` variables, read as the engines' driver reads them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use terrace_statemgr::Error;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use crate::net::CONNECT_TIMEOUT;
use crate::settings::{Settings, wrong};

/// The parameters that are understood, and the variable that stands in for each.
const PARAMETERS: &[(&str, &str)] = &[
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("dbname", "PGDATABASE"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("application_name", "PGAPPNAME"),
    ("options", "PGOPTIONS"),
];

/// Names what only the engine supports in the way to the database.
pub(super) fn lacking(settings: Settings<'_>) -> Option<String> {
    let Ok(target) = Target::of(settings) else { return Some("this `conn_str`".into()) };
    let unknown = |key: &String| PARAMETERS.iter().all(|(name, _)| name != key);
    let prefixes = ["PGSSL", "PGSERVICE", "PGHOSTADDR", "PGKRB", "PGGSS", "PGREQUIRE", "PGTARGET"];
    let unread = |key: &&String| {
        prefixes.iter().any(|prefix| key.starts_with(prefix))
            && PARAMETERS.iter().all(|(_, variable)| variable != key)
    };
    if let Some(variable) = settings.spec().env.keys().find(unread) {
        return Some(variable.clone());
    }
    let passwords = settings.variable("PGPASSFILE").unwrap_or("~/.pgpass".into());
    let what = if target.parameters.keys().any(unknown) || target.host().contains(',') {
        "a parameter of this `conn_str`"
    } else if target.get("password").is_none() && settings.path(&passwords).exists() {
        "password files"
    } else if target.is_encrypted() && settings.path("~/.postgresql").exists() {
        "certificates in ~/.postgresql"
    } else {
        match (target.get("sslmode"), &target.authorities) {
            (Some("disable" | "verify-full"), _) | (None | Some("require"), None) => return None,
            _ => "this `sslmode`",
        }
    };
    Some(what.into())
}

/// A database and the way to it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    parameters: BTreeMap<String, String>,
    authorities: Option<PathBuf>,
}

impl Target {
    pub(super) fn of(settings: Settings<'_>) -> Result<Target, Error> {
        let text = settings.text_or("conn_str", &["PG_CONN_STR"])?.unwrap_or_default();
        let is_url = text.starts_with("postgres://") || text.starts_with("postgresql://");
        let given = if is_url { from_url(&text) } else { from_pairs(&text) };
        let given = given.ok_or_else(|| wrong("conn_str", "a URL or a list of key=value"))?;
        let variables = [("user", "USER")].iter().chain(PARAMETERS);
        let defaults =
            variables.filter_map(|(key, name)| Some(((*key).into(), settings.variable(name)?)));
        let given = given.into_iter().filter(|(_, value)| !value.is_empty());
        let parameters: BTreeMap<String, String> = defaults.chain(given).collect();
        let authorities = parameters.get("sslrootcert").map(|path| settings.path(path));
        Ok(Target { parameters, authorities })
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.parameters.get(key).map(String::as_str)
    }

    fn host(&self) -> &str {
        self.get("host").unwrap_or("localhost")
    }

    fn port(&self) -> &str {
        self.get("port").unwrap_or("5432")
    }

    /// Unlike libpq, the engines' driver demands TLS by default, except on a Unix socket.
    fn is_encrypted(&self) -> bool {
        self.get("sslmode") != Some("disable") && !self.host().starts_with('/')
    }

    pub(super) fn server(&self) -> String {
        format!("PostgreSQL at {}:{}", self.host(), self.port())
    }

    pub(super) fn config(&self) -> Result<Config, Error> {
        let mut config = Config::new();
        let seconds = self.get("connect_timeout").and_then(|text| text.parse().ok());
        config
            .host(self.host())
            .port(self.port().parse().map_err(|_| wrong("port", "a number"))?)
            .ssl_mode(if self.is_encrypted() { SslMode::Require } else { SslMode::Disable })
            .application_name(self.get("application_name").unwrap_or("terrace"))
            .connect_timeout(
                seconds.filter(|s| *s > 0).map_or(CONNECT_TIMEOUT, Duration::from_secs),
            )
            // The connection is idle while it holds a lock through a long apply.
            .keepalives_idle(Duration::from_secs(30));
        for (key, value) in &self.parameters {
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
        match self.get("sslmode") {
            Some("verify-full") => tls::verifying(self.authorities.as_deref()),
            _ => tls::encrypting(),
        }
    }
}

fn from_url(text: &str) -> Option<Vec<(String, String)>> {
    let url = Url::parse(text).ok()?;
    let port = url.port().map(|port| port.to_string()).unwrap_or_default();
    let parts = [
        ("user", url.username()),
        ("password", url.password().unwrap_or_default()),
        ("host", url.host_str().unwrap_or_default().trim_matches(['[', ']'])),
        ("port", &port),
        ("dbname", url.path().trim_start_matches('/')),
    ];
    let parts = parts
        .map(|(key, value)| (key.into(), percent_decode_str(value).decode_utf8_lossy().into()));
    Some(parts.into_iter().chain(url.query_pairs().into_owned()).collect())
}

/// Reads `key=value` pairs, where a value may be in single quotes and have backslash escapes.
fn from_pairs(text: &str) -> Option<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=')?;
        let quoted = after.trim_start().strip_prefix('\'');
        let mut chars = quoted.unwrap_or(after.trim_start()).chars();
        let mut value = String::new();
        loop {
            match (chars.next(), quoted) {
                (Some('\\'), _) => value.push(chars.next()?),
                (Some('\''), Some(_)) | (None, None) => break,
                (Some(c), None) if c.is_whitespace() => break,
                (c, _) => value.push(c?),
            }
        }
        pairs.push((key.trim().to_owned(), value));
        rest = chars.as_str().trim_start();
    }
    Some(pairs)
}
