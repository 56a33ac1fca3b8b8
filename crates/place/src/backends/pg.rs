//! Rows in a table of PostgreSQL.

use super::{BackendType, Lock, Placeholder, USUAL};
use crate::{Checkout, Place, Postgres, Server};

pub(super) const PG: BackendType = BackendType {
    name: "pg",
    locate: Some(locate),
    secret_options: &["conn_str"],
    placeholder: Placeholder::InNamedWorkspaces,
    lock: Lock::Session,
    ..USUAL
};

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let postgres = Postgres::of(settings)?;
    let (database, workspace) = (postgres.database().unwrap_or_default(), settings.workspace());
    let name = format!("{database}/{}.{}/{workspace}", postgres.schema, postgres.table);
    let host = postgres.host().replace("localhost", "127.0.0.1");
    let spelt = format!("{host}:{}", postgres.port());
    let mut server = spelt.to_lowercase();
    for key in ["service", "hostaddr"] {
        if let Some(value) = postgres.get(key) {
            server += &format!(" {key}={value}");
        }
    }
    // A pooler or a replica gives one database several addresses.
    let server = Some(Server::Alias(server));
    Ok(Place { name, spelt_server: Some(spelt), stored_name: None, server })
}
