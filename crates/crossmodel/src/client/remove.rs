//! Removals, of which a consuming project tells its producers.

use crate::*;

impl Project {
    /// Removes either half of a relation. A consuming half tells the producer.
    pub fn remove_relation(&self, id: RelationId, removal: Removal) -> Result<Outcome> {
        let (info, handle) = (self.registry.relation(self.info.uuid, id)?, self.relation(id)?);
        let consuming = if info.is_offering() { Vec::new() } else { vec![info] };
        self.remove_and_tell(&consuming, removal, &|| handle.destroy_with(removal))
    }

    /// Removes a saas with its relations, and tells the producer.
    pub fn remove_saas(&self, alias: &AppName, removal: Removal) -> Result<Outcome> {
        let saas = self.remote(alias)?;
        ensure!(
            !saas.is_consumer_proxy(),
            NotValid,
            "{alias} is a consumer's proxy; remove its relation instead"
        );
        let mut relations = self.registry.consuming_relations(self.info.uuid)?;
        relations.retain(|relation| relation.endpoints[1].application == *alias);
        self.remove_and_tell(&relations, removal, &|| saas.destroy_with(removal))
    }

    /// Removes a root and its offers. Without force, any relation makes it `InUse`.
    pub fn remove_root(&self, name: &AppName, force: bool) -> Result<Outcome> {
        let mut relations = self.registry.consuming_relations(self.info.uuid)?;
        relations.retain(|relation| force && relation.endpoints[0].application == *name);
        let remove = || self.registry.remove_root(self.info.uuid, name, force);
        self.remove_and_tell(&relations, Removal::NOW, &remove)
    }

    /// Removes the whole project. Without force, any relation makes it `InUse`.
    pub fn remove_project(&self, force: bool) -> Result<Outcome> {
        let mut relations = self.registry.consuming_relations(self.info.uuid)?;
        relations.retain(|_| force);
        let remove = || self.registry.remove_project(self.info.uuid, force);
        self.remove_and_tell(&relations, Removal::NOW, &remove)
    }

    /// Force never needs the far side, so there a failure to tell it is only a warning.
    fn remove_and_tell(
        &self,
        relations: &[RelationInfo],
        removal: Removal,
        remove: &dyn Fn() -> Result<Outcome>,
    ) -> Result<Outcome> {
        // An eviction at once leaves nothing to build the last message from.
        let mut farewells = Vec::new();
        for relation in
            relations.iter().filter(|relation| removal == Removal::NOW && relation.registered)
        {
            if let Some(Outgoing::Sync(message)) =
                found(self.registry.prepare_sync(self.info.uuid, relation.id, false))?
            {
                farewells.push(SyncMessage {
                    life: Life::Dead,
                    receipts: Default::default(),
                    ..message
                });
            }
        }
        let mut outcome = remove()?;
        let told = farewells.iter().map(|message| self.far.exchange(message, false).map(drop));
        let synced = relations.iter().map(|relation| self.sync_relation(relation, false).map(drop));
        for error in told.chain(synced).filter_map(Result::err) {
            if removal == Removal::Orderly {
                return Err(error.during(
                    "the removal has begun, but the producer has not acknowledged it; the next sync tries again",
                ));
            }
            outcome.warnings.push(
                error
                    .during("the producer could not be told, and may have to remove its half")
                    .message,
            );
        }
        Ok(outcome)
    }
}
