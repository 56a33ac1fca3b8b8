//! The `pg` backend: a row per workspace, locked with advisory locks.

mod database;
mod lock;
mod target;

use std::sync::Arc;

pub(crate) use database::Database;
use database::{Failure, Session};
pub(crate) use target::Target;
use terrace_place::{Options, Postgres};
use terrace_statemgr::{Client, Error, Locker, Seen};

use crate::Spec;
use crate::native::shared::{Cache, Shared};
use crate::settings::Settings;

#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "conn_str", "schema_name", "table_name", "index_name", "skip_schema_creation",
    "skip_table_creation", "skip_index_creation",
];

/// Names what only the engine supports in these settings.
pub(crate) fn lacking(settings: Settings<'_>) -> Option<String> {
    // OpenTofu heeds these and Terraform does not.
    let disputed = ["PG_TABLE_NAME", "PG_INDEX_NAME"]
        .into_iter()
        .find(|name| settings.variable(name).is_some());
    (disputed.map(str::to_owned))
        .or_else(|| settings.other_than(OPTIONS))
        .or_else(|| target::lacking(settings))
}

pub(crate) struct Pg {
    database: Arc<Database>,
    schema: String,
    table: String,
    workspace: String,
    /// What makes the table, as the engines make it.
    setup: String,
    may_create_table: bool,
    may_create_schema: bool,
    held: Option<lock::HeldLock>,
    seen: Seen,
}

/// The stored state, and the version of its row.
struct Row {
    data: Vec<u8>,
    version: String,
}

impl Pg {
    pub(crate) fn open(spec: &Spec, shared: &Shared) -> Result<Box<dyn Client>, Error> {
        let settings = Settings::of(spec);
        let place = Postgres::of(&settings)?;
        let target = Target::of(settings, &place)?;
        let make = || Ok(Database::new(target.clone(), shared.one()));
        let creates = |what: &str| {
            let name = format!("skip_{what}_creation");
            Ok::<_, Error>(
                settings.flag(&name, &[&format!("PG_{}", name.to_uppercase())])? != Some(true),
            )
        };
        let mut pg = Pg {
            database: shared.one::<Cache<Target, Database>>().get_or_make(&target, make)?,
            schema: place.schema,
            table: place.table,
            workspace: settings.named_workspace().unwrap_or("default").to_owned(),
            setup: String::new(),
            may_create_table: creates("table")?,
            may_create_schema: creates("schema")?,
            held: None,
            seen: Seen::default(),
        };
        let table = pg.relation();
        pg.setup = format!(
            "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint; \
             CREATE TABLE IF NOT EXISTS {table} (id bigint NOT NULL \
             DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text);"
        );
        if creates("index")? {
            let index = quoted(&settings.or("index_name", &[], "states_by_name")?);
            pg.setup += &format!("CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {table} (name);");
        }
        Ok(Box::new(pg))
    }

    fn relation(&self) -> String {
        format!("{}.{}", quoted(&self.schema), quoted(&self.table))
    }

    /// Columns of the workspace's row, as text. A table that is yet to be made has no rows.
    fn select(&self, session: &Session, columns: &str) -> Result<Option<Vec<String>>, Error> {
        let sql = format!("SELECT {columns} FROM {} WHERE name = $1", self.relation());
        match session.first_row(&sql, &[&self.workspace]) {
            Err(Failure::NoTable(_)) if self.may_create_table => Ok(None),
            other => Ok(other?),
        }
    }

    fn row(&self, session: &Session) -> Result<Option<Row>, Error> {
        let row = self
            .select(session, "data, xmin::text")?
            .and_then(|row| <[String; 2]>::try_from(row).ok());
        Ok(row.map(|[data, version]| Row { data: data.into_bytes(), version }))
    }

    /// Adds the row unless there is one. A lock on the missing row passes to it in the same step.
    fn insert(&mut self, session: &Session, data: &str) -> Result<bool, Error> {
        let lock = if self.held.is_some() { "pg_try_advisory_lock(id)" } else { "false" };
        let sql = format!(
            "INSERT INTO {} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING \
             RETURNING id::text, {lock}::text",
            self.relation()
        );
        let inserted = match session.first_row(&sql, &[&self.workspace, data]) {
            Err(Failure::NoTable(_)) if self.may_create_table => {
                self.create_table(session)?;
                session.first_row(&sql, &[&self.workspace, data])?
            }
            other => other?,
        };
        if let (Some([id, locked]), Some(held)) = (inserted.as_deref(), &mut self.held)
            && locked == "true"
        {
            held.move_to_row(id)?;
        }
        Ok(inserted.is_some())
    }

    fn create_table(&self, session: &Session) -> Result<(), Error> {
        // Even `IF NOT EXISTS` needs the right to create schemas, so it is asked only if needed.
        let exists = "SELECT '' FROM pg_namespace WHERE nspname = $1";
        let mut script = String::new();
        if self.may_create_schema && session.first_row(exists, &[&self.schema])?.is_none() {
            script = format!("CREATE SCHEMA IF NOT EXISTS {};", quoted(&self.schema));
        }
        session.script(&(script + &self.setup))
    }

    fn conflict(&self) -> Error {
        Error::Conflict(format!("{}.{}, row {}", self.schema, self.table, self.workspace))
    }
}

impl Client for Pg {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let data = self.row(&self.database.session()?)?.map(|row| row.data);
        self.seen.record(data.as_deref());
        Ok(data.filter(|data| !data.is_empty()))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let data = std::str::from_utf8(bytes)
            .map_err(|_| Error::Refused("PostgreSQL can store only a state in UTF-8".into()))?;
        let session = self.session_for_write()?;
        let update = format!(
            "UPDATE {} SET data = $2 WHERE name = $1 AND xmin::text = $3 RETURNING ''",
            self.relation()
        );
        // A write misses only if the row changed after it was checked; it is then checked again.
        for _ in 0..3 {
            let row = self.row(&session)?;
            if !self.seen.admits(row.as_ref().map(|row| &row.data[..])) {
                break;
            }
            self.seen.attempt(bytes);
            let written = match row {
                Some(row) => {
                    session.first_row(&update, &[&self.workspace, data, &row.version])?.is_some()
                }
                None => self.insert(&session, data)?,
            };
            if written {
                self.seen.record(Some(bytes));
                return Ok(());
            }
        }
        Err(self.conflict())
    }

    fn delete(&mut self) -> Result<(), Error> {
        let sql = format!("DELETE FROM {} WHERE name = $1", self.relation());
        match self.database.session()?.first_row(&sql, &[&self.workspace]) {
            Ok(_) | Err(Failure::NoTable(_)) => self.seen.record(None),
            Err(failure) => return Err(failure.into()),
        }
        Ok(())
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        Some(self)
    }

    fn force_push(&mut self) {
        self.seen = Seen::default();
    }
}

fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}
