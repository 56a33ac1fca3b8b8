//! Copying states to another backend.

use std::path::PathBuf;

use serde_json::{Map, Value as Json};
use terrace_backends::Spec;
use terrace_config::{Instance, InstanceId, Location};
use terrace_statefile::State;
use terrace_statemgr::{Force, check_import};

use super::put_and_confirm;
use crate::clients::spec_of;
use crate::store::Store;
use crate::{Error, Run};

/// The backend that states are copied to.
#[derive(Clone)]
pub struct Destination {
    /// Its type, such as `s3`.
    pub kind: String,
    /// Its options. In their strings, `{root}` stands for a root's path and `{instance}` for an
    /// instance's name.
    pub config: Map<String, Json>,
    /// Whether a copy may replace a newer or an unrelated state.
    pub force: Force,
}

/// The copy of one instance's state.
#[derive(Clone, Debug)]
pub struct Migration {
    /// The instance.
    pub id: InstanceId,
    /// Where the copy goes, if that can be worked out.
    pub to: Option<Location>,
    /// How many objects its state has.
    pub objects: usize,
    /// What is to be done.
    pub transfer: Transfer,
    /// Once done, a copy of the state that was replaced by force.
    pub kept: Option<PathBuf>,
}

/// How a state relates to what its destination holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// The root has no state.
    NoState,
    /// The destination has it already.
    Present,
    /// The destination has nothing, or an earlier snapshot.
    Copy,
    /// The destination has a state that only force replaces.
    Replace,
}

impl Migration {
    /// Whether anything is written.
    pub fn writes(&self) -> bool {
        matches!(self.transfer, Transfer::Copy | Transfer::Replace)
    }
}

impl Run<'_> {
    /// What migrating these instances would do. Any one that cannot be migrated is an error.
    pub fn review_migrations(
        &self,
        ids: &[InstanceId],
        to: &Destination,
    ) -> Result<Vec<Migration>, Error> {
        let place = |spec: &Spec| {
            let path = spec.config.get("path").and_then(Json::as_str).unwrap_or_default();
            let file = (spec.kind == "local").then(|| spec.dir.join(path));
            (spec.kind.clone(), spec.config.clone(), spec.workspace.clone(), file)
        };
        let instances: Vec<_> = ids.iter().map(|id| self.located(id)).collect::<Result<_, _>>()?;
        let mut taken: Vec<_> =
            instances.iter().map(|it| (place(&spec_of(self.project, it)), &it.id)).collect();
        let mut migrations = Vec::new();
        for instance in instances {
            self.tools.go_on()?;
            let (id, spec) = (&instance.id, self.destination_spec(instance, to));
            if let Some((_, other)) = taken.iter().find(|(used, _)| *used == place(&spec)) {
                let why = format!("that is the place of the state of {other}");
                return Err(Error::root(
                    id,
                    format!("{why}; put {{root}} in an option, such as the key"),
                ));
            }
            taken.push((place(&spec), id));
            self.check_settled(instance)?;
            let location = self.project.locate(instance, &spec.kind, &spec.config.clone().into());
            let (mut source, mut target) =
                (self.own_store(instance)?, self.store_at(instance, spec)?);
            let migration = compare(id, &mut source, &mut target, to.force)?;
            migrations.push(Migration { to: location, ..migration });
        }
        Ok(migrations)
    }

    /// Copies one state with its lineage and serial, under both locks. The original stays.
    pub fn migrate(&self, reviewed: &Migration, to: &Destination) -> Result<Migration, Error> {
        self.tools.go_on()?;
        let (id, instance) = (&reviewed.id, self.located(&reviewed.id)?);
        let mut source = self.hold(id, self.own_store(instance)?, "migration source state")?;
        let target = self.store_at(instance, self.destination_spec(instance, to))?;
        let mut target = self.hold(id, target, "migration destination state")?;
        let force = if reviewed.transfer == Transfer::Replace { to.force } else { Force::No };
        let mut migration = compare(id, &mut source.store, &mut target.store, force)?;
        if migration.transfer == Transfer::Replace {
            let replaced = target.store.seen.state.as_deref().map(State::to_bytes);
            migration.kept = self.keep_replaced(instance, replaced.as_deref())?;
        }
        if let Some(state) = source.store.seen.state.as_deref().filter(|_| migration.writes()) {
            put_and_confirm(&mut target.store, state).map_err(|why| at_destination(id, why))?;
        }
        Ok(Migration { to: reviewed.to.clone(), ..migration })
    }

    fn destination_spec(&self, instance: &Instance, to: &Destination) -> Spec {
        let mut config = to.config.clone();
        for value in config.values_mut() {
            if let Json::String(text) = value {
                let name = instance.name.as_deref().unwrap_or("default");
                let parts = text.split("{root}").map(|part| part.replace("{instance}", name));
                *text = parts.collect::<Vec<_>>().join(&instance.path);
            }
        }
        Spec { kind: to.kind.clone(), config, ..spec_of(self.project, instance) }
    }
}

fn compare(
    id: &InstanceId,
    source: &mut Store,
    target: &mut Store,
    force: Force,
) -> Result<Migration, Error> {
    source.refresh().map_err(|error| Error::root(id, error))?;
    let mut migration =
        Migration { id: id.clone(), to: None, objects: 0, transfer: Transfer::NoState, kept: None };
    let Some(state) = source.seen.state.as_deref() else { return Ok(migration) };
    target.refresh().map_err(|error| at_destination(id, error))?;
    let there = target.seen.state.as_deref();
    migration.objects = state.objects().len();
    migration.transfer = match check_import(state, there) {
        // An engine that writes for us picks its own serial.
        _ if there.is_some_and(|it| it.lineage() == state.lineage() && it.same_content(state)) => {
            Transfer::Present
        }
        Ok(()) => Transfer::Copy,
        Err(_) if force == Force::Yes => Transfer::Replace,
        Err(why) => return Err(at_destination(id, format!("{why}; --force replaces it"))),
    };
    Ok(migration)
}

fn at_destination(id: &InstanceId, error: impl std::fmt::Display) -> Error {
    Error::root(id, format!("at the destination: {error}"))
}
