//! One connection to each database, however many states are in it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use terrace_statemgr::Error;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::Target;
use crate::native::net::renewable::Renewable;
use crate::native::net::{Net, patience, root_cause};

pub(crate) struct Database {
    target: Target,
    net: Arc<Net>,
    session: Renewable<Session>,
    /// The states that clients of this connection have locked. To the server they are one holder.
    pub(super) locked: Mutex<BTreeSet<i64>>,
}

/// A connection, to which advisory locks belong.
#[derive(Clone)]
pub(super) struct Session {
    client: Arc<tokio_postgres::Client>,
    net: Arc<Net>,
    server: String,
}

pub(super) enum Failure {
    NoTable(Error),
    Other(Error),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        let (Failure::NoTable(error) | Failure::Other(error)) = failure;
        error
    }
}

impl Database {
    pub(super) fn new(target: Target, net: Arc<Net>) -> Database {
        Database { target, net, session: Renewable::new(), locked: Mutex::default() }
    }

    /// The connection, made again if it broke.
    pub(super) fn session(&self) -> Result<Session, Error> {
        self.session.get(|session| !session.is_closed(), || self.connect())
    }

    fn connect(&self) -> Result<Session, Error> {
        let (config, tls, server) =
            (self.target.config()?, self.target.tls()?, self.target.server());
        let name = server.clone();
        let client = self.net.wait(async move {
            let connected =
                timeout(patience(0), config.connect(tls)).await.map_err(|_| silent(&name))?;
            let (client, connection) = connected.map_err(|error| failure(&name, &error))?;
            tokio::spawn(connection);
            Ok(Arc::new(client))
        })?;
        Ok(Session { client, net: Arc::clone(&self.net), server })
    }
}

impl Session {
    pub(super) fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    /// Runs one statement whose parameters and columns are all text. Null reads as empty.
    pub(super) fn first_row(
        &self,
        sql: &str,
        values: &[&str],
    ) -> Result<Option<Vec<String>>, Failure> {
        let (client, server, sql) = (Arc::clone(&self.client), self.server.clone(), sql.to_owned());
        let values: Vec<String> = values.iter().map(|value| (*value).to_owned()).collect();
        // The answer may be a whole state, whose size is not known beforehand.
        let limit = patience(values.iter().map(String::len).sum()) * 5;
        let answer = self.net.wait(async move {
            let values: Vec<_> = values.iter().map(|value| (value as _, Type::TEXT)).collect();
            timeout(limit, client.query_typed(&sql, &values)).await.map_err(|_| silent(&server))
        });
        let failed = |error| failure(&self.server, &error);
        let rows = answer.map_err(Failure::Other)?.map_err(failed)?;
        let Some(row) = rows.first() else { return Ok(None) };
        let column = |at| row.try_get::<_, Option<String>>(at).map(Option::unwrap_or_default);
        (0..row.len()).map(column).collect::<Result<_, _>>().map(Some).map_err(failed)
    }

    /// Runs statements as one transaction.
    pub(super) fn script(&self, sql: &str) -> Result<(), Error> {
        let (client, server, sql) = (Arc::clone(&self.client), self.server.clone(), sql.to_owned());
        self.net.wait(async move {
            let done = timeout(patience(0), client.batch_execute(&sql)).await;
            Ok(done.map_err(|_| silent(&server))?.map_err(|error| failure(&server, &error))?)
        })
    }
}

fn silent(server: &str) -> Error {
    Error::Unavailable(format!("{server} did not answer in time"))
}

/// The server's detail is left out, since it can quote the row.
fn failure(server: &str, error: &tokio_postgres::Error) -> Failure {
    let Some(refusal) = error.as_db_error() else {
        return Failure::Other(Error::Unavailable(format!("{server}: {}", root_cause(error))));
    };
    let text = format!("{server}: {}", refusal.message());
    if [SqlState::UNDEFINED_TABLE, SqlState::INVALID_SCHEMA_NAME].contains(refusal.code()) {
        return Failure::NoTable(Error::Settings(text));
    }
    Failure::Other(match refusal.code().code() {
        code if code.starts_with("28") || code == "42501" => Error::Denied(text),
        "3D000" => Error::Settings(text),
        // Connections, deadlocks, resources, shutdowns, and a race to create the table.
        code if ["08", "40", "53", "57", "23505"].iter().any(|class| code.starts_with(class)) => {
            Error::Unavailable(text)
        }
        _ => Error::Refused(text),
    })
}
