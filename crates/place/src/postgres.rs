//! Connection strings and `PG*` variables, read as the engines' driver reads them.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::Options;

/// The table of a `pg` backend, which has a row for each workspace, and the way to its database.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Postgres {
    /// The connection's parameters, with those that variables supply. They hold secrets.
    pub parameters: BTreeMap<String, String>,
    /// The table's schema.
    pub schema: String,
    /// The table's name.
    pub table: String,
}

/// Parameters, and the variable that stands in for each.
const VARIABLES: [(&str, &str); 12] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("service", "PGSERVICE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("dbname", "PGDATABASE"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("application_name", "PGAPPNAME"),
    ("options", "PGOPTIONS"),
];

impl Postgres {
    /// Reads the settings of a `pg` backend.
    pub fn of<O: Options + ?Sized>(options: &O) -> Result<Postgres, O::Error> {
        let text = options.or("conn_str", &["PG_CONN_STR"], "")?;
        let invalid = |why: &str| options.invalid(format!("`conn_str` is not {why}"));
        let given = match text.strip_prefix("postgres://").or(text.strip_prefix("postgresql://")) {
            Some(rest) => {
                from_url(rest).ok_or_else(|| invalid("a valid URL; percent-encode its password"))?
            }
            None => from_pairs(&text).ok_or_else(|| invalid("a URL or a list of key=value"))?,
        };
        let inherited = |(key, name): &(&str, &str)| Some(((*key).into(), options.variable(name)?));
        let given = given.into_iter().filter(|(_, value)| !value.is_empty());
        Ok(Postgres {
            parameters: VARIABLES.iter().filter_map(inherited).chain(given).collect(),
            schema: options.or("schema_name", &["PG_SCHEMA_NAME"], "terraform_remote_state")?,
            table: options.or("table_name", &["PG_TABLE_NAME"], "states")?,
        })
    }

    /// A parameter of the connection.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.parameters.get(key).map(String::as_str)
    }

    /// The server's name or address, or the directory of its socket.
    pub fn host(&self) -> &str {
        self.get("host").unwrap_or("localhost")
    }

    /// The server's port.
    pub fn port(&self) -> &str {
        self.get("port").unwrap_or("5432")
    }

    /// The database. If there is none, it has the name of the system's user.
    pub fn database(&self) -> Option<&str> {
        self.get("dbname").or(self.get("user"))
    }
}

/// `None` if the port is no number, as where a password with a bare `/` or `?` ends the host early.
fn from_url(rest: &str) -> Option<Vec<(String, String)>> {
    // The query may hold an `@` too, as in `user=me@server`.
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (login, server) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (host, port) = match server.rsplit_once(':') {
        Some(parts) if !server.ends_with(']') => parts,
        _ => (server, ""),
    };
    if !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let values = [user, password, host, port, database]
        .map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned());
    let named = ["user", "password", "host", "port", "dbname"].map(String::from).into_iter();
    Some(named.zip(values).chain(form_urlencoded::parse(query.as_bytes()).into_owned()).collect())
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
