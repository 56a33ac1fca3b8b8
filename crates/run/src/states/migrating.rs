//! Copying states to another backend.

use serde_json::{Map, Value as Json};
use terrace_backends::Spec;
use terrace_config::{Instance, InstanceId};
use terrace_review::{Migration, Transfer};
use terrace_statefile::State;
use terrace_statemgr::{Force, Manager, check_import};

use super::{StateError, StateProblem, States, spec_of};
use crate::Error;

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

impl States<'_> {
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
                return Err(StateError::new(id, StateProblem::PlaceTaken((*other).clone())).into());
            }
            taken.push((place(&spec), id));
            self.refuse_unfinished(&[instance])?;
            let location = self.project.locate(instance, &spec.kind, &spec.config.clone().into());
            let (mut source, mut target) =
                (self.open_to_write(instance)?, self.open_at(instance, spec)?);
            let migration = compare(id, &mut source, &mut target, to.force)?;
            migrations.push(Migration { to: location, ..migration });
        }
        Ok(migrations)
    }

    /// Copies one state with its lineage and serial, under both locks. The original stays.
    pub fn migrate(&self, reviewed: &Migration, to: &Destination) -> Result<Migration, Error> {
        self.tools.go_on()?;
        let (id, instance) = (&reviewed.id, self.located(&reviewed.id)?);
        let mut source =
            self.locked(instance, self.open_to_write(instance)?, "init", "migration source state")?;
        let target = self.open_at(instance, self.destination_spec(instance, to))?;
        let mut target = self.locked(instance, target, "init", "migration destination state")?;
        let force = if reviewed.transfer == Transfer::Replace { to.force } else { Force::No };
        let mut migration = compare(id, &mut source.manager, &mut target.manager, force)?;
        if migration.transfer == Transfer::Replace {
            let replaced = target.manager.stored().map(State::to_bytes);
            migration.kept = self.keep_replaced(instance, replaced.as_deref())?;
        }
        self.note_place(instance, source.manager.stored());
        if migration.writes() {
            target.manager.copy_in(&source.state()).map_err(|why| at_destination(id, why))?;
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
    source: &mut Manager,
    target: &mut Manager,
    force: Force,
) -> Result<Migration, StateError> {
    source.refresh().map_err(StateError::of(id))?;
    let mut migration =
        Migration { id: id.clone(), to: None, objects: 0, transfer: Transfer::NoState, kept: None };
    let Some(state) = source.stored() else { return Ok(migration) };
    target.refresh().map_err(|error| at_destination(id, error))?;
    let there = target.stored();
    migration.objects = state.objects().len();
    migration.transfer = match check_import(state, there) {
        // An engine that writes for us picks its own serial.
        _ if there.is_some_and(|it| it.lineage() == state.lineage() && it.same_content(state)) => {
            Transfer::Present
        }
        Ok(()) => Transfer::Copy,
        Err(_) if force == Force::Yes => Transfer::Replace,
        Err(why) => return Err(at_destination(id, StateProblem::NotASuccessor(why))),
    };
    Ok(migration)
}

fn at_destination(id: &InstanceId, problem: impl Into<StateProblem>) -> StateError {
    StateError::new(id, StateProblem::AtDestination(Box::new(problem.into())))
}
