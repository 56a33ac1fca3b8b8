//! One project of a registry, and the store traits on it.

use super::handles::{RelationHandle, RemoteHandle, RootHandle};
use crate::operation::Step;
use crate::*;

/// One project of a registry: a [`Backend`], an [`OfferAdmin`] and a [`SecretVault`].
#[derive(Clone)]
pub struct Project {
    pub(super) registry: Registry,
    /// The way to the offering halves. No transaction spans both.
    pub(super) far: Registry,
    pub(super) info: ProjectInfo,
}

impl Project {
    pub(super) fn new(registry: Registry, info: ProjectInfo) -> Self {
        Self { far: registry.clone(), registry, info }
    }

    /// The same project, which reaches the offering side of its relations by another connection.
    pub fn reaching(self, far: Registry) -> Self {
        Self { far, ..self }
    }

    /// The connection that it uses.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Both ends of everything that it takes part in.
    pub fn status(&self) -> Result<ProjectStatus> {
        self.registry.status(self.info.uuid)
    }

    /// Fires with the whole status whenever that changes, and with `None` once the project is gone.
    pub fn watch_all(&self) -> Watcher<Option<ProjectStatus>> {
        let project = self.clone();
        Watcher::new(self.registry.clock(), move || project.status(), |_, now| now.cloned())
    }

    /// One of its halves of relations.
    pub fn relation(&self, id: RelationId) -> Result<Box<dyn Relation>> {
        self.registry.relation(self.info.uuid, id).map(|info| self.relation_handle(info))
    }

    fn relation_handle(&self, info: RelationInfo) -> Box<dyn Relation> {
        Box::new(RelationHandle { project: self.clone(), info })
    }

    pub(super) fn remote_handle(&self, info: RemoteInfo) -> Box<dyn RemoteApplication> {
        Box::new(RemoteHandle { project: self.clone(), info })
    }
}

impl ModelInfo for Project {
    fn model_uuid(&self) -> ModelUuid {
        self.info.uuid
    }

    fn model_tag(&self) -> Tag {
        Tag::Model(self.info.uuid)
    }

    fn config(&self) -> Result<ModelConfig> {
        self.registry.config(self.info.uuid)
    }

    fn all_models(&self) -> Result<Vec<ModelUuid>> {
        self.registry.all_projects()
    }

    fn controller_tag(&self) -> Tag {
        Tag::Controller(self.info.controller)
    }
}

impl Applications for Project {
    fn application(&self, name: &AppName) -> Result<Box<dyn Application>> {
        let info = self.registry.root(self.info.uuid, name)?;
        Ok(Box::new(RootHandle { project: self.clone(), info }))
    }

    fn remote(&self, name: &AppName) -> Result<Box<dyn RemoteApplication>> {
        self.registry.remote(self.info.uuid, name).map(|info| self.remote_handle(info))
    }

    fn add_remote(&self, remote: NewRemote) -> Result<Box<dyn RemoteApplication>> {
        self.registry.add_remote(self.info.uuid, remote).map(|info| self.remote_handle(info))
    }
}

impl Relations for Project {
    fn by_key(&self, key: &RelationKey) -> Result<Box<dyn Relation>> {
        self.registry.relation_by_key(self.info.uuid, key).map(|info| self.relation_handle(info))
    }

    fn by_endpoints(&self, endpoints: &[Endpoint; 2]) -> Result<Box<dyn Relation>> {
        self.by_key(&RelationKey::of(endpoints))
    }

    fn add(&self, endpoints: [Endpoint; 2]) -> Result<Box<dyn Relation>> {
        self.registry.add_relation(self.info.uuid, endpoints).map(|info| self.relation_handle(info))
    }
}

impl Offers for Project {
    fn by_uuid(&self, offer: OfferUuid) -> Result<Offer> {
        self.registry.offer(self.info.uuid, offer)
    }

    fn connection(&self, key: &RelationKey) -> Result<Box<dyn OfferConnection>> {
        match self.registry.relation_by_key(self.info.uuid, key)?.connection {
            Some(connection) => Ok(Box::new(connection)),
            None => Err(error!(NotFound, "the relation `{key}` has no connection in this project")),
        }
    }

    fn offer_of(&self, key: &RelationKey) -> Result<OfferUuid> {
        Ok(self.registry.relation_by_key(self.info.uuid, key)?.offer)
    }

    fn watch_status(&self, offer: OfferUuid) -> Result<Watcher<()>> {
        let registry = self.registry.clone();
        registry.offer_status_version(offer)?;
        Ok(Watcher::new(registry.clock(), move || registry.offer_status_version(offer), |_, _| ()))
    }

    fn watch(&self, name: &OfferName) -> Watcher<()> {
        let (registry, model, name) = (self.registry.clone(), self.info.uuid, name.clone());
        Watcher::new(registry.clock(), move || registry.offer_version(model, &name), |_, _| ())
    }
}

impl Permissions for Project {
    fn offer_access(&self, offer: OfferUuid, user: &UserName) -> Result<Option<OfferAccess>> {
        self.registry.offer_access(offer, user)
    }

    fn access(&self, user: &UserName, target: &Tag) -> Result<Option<Access>> {
        self.registry.access(user, target)
    }
}

impl Tokens for Project {
    fn export(&self, tag: &Tag) -> Result<Exported> {
        self.registry.export_token(self.info.uuid, tag)
    }

    fn import(&self, tag: &Tag, token: &Token) -> Result<()> {
        self.registry.import_token(self.info.uuid, tag, token)
    }

    fn token(&self, tag: &Tag) -> Result<Token> {
        self.registry.token(self.info.uuid, tag)
    }

    fn entity(&self, token: &Token) -> Result<Tag> {
        self.registry.token_entity(self.info.uuid, token)
    }
}

impl Ingress for Project {
    fn save(&self, key: &RelationKey, networks: &[Cidr]) -> Result<Networks> {
        self.registry.save_networks(
            self.info.uuid,
            key,
            networks.iter().copied().collect::<Networks>(),
        )
    }

    fn networks(&self, key: &RelationKey) -> Result<Networks> {
        Ok(self.registry.relation_by_key(self.info.uuid, key)?.networks)
    }
}

impl SecretConsumers for Project {
    fn remove(&self, tag: &Tag) -> Result<()> {
        self.registry.remove_secret_consumer(self.info.uuid, tag)
    }

    fn announce_op(&self, uri: &SecretUri, latest: Revision) -> Result<Operation> {
        ensure!(latest >= Revision(1), NotValid, "revisions are counted from 1");
        Ok(Operation::of(self.info.uuid, Step::Announce(uri.clone(), latest)))
    }

    fn consumers(&self, uri: &SecretUri) -> Result<Vec<SecretConsumer>> {
        self.registry.secret_consumers(self.info.uuid, uri)
    }
}

impl Transact for Project {
    fn apply(&self, operation: Operation) -> Result<Outcome> {
        self.registry.apply_operation(self.info.uuid, operation)
    }
}

impl OfferAdmin for Project {
    fn save_offer(&self, name: &OfferName, spec: &OfferSpec) -> Result<Offer> {
        self.registry.save_offer(self.info.uuid, name, spec)
    }

    fn remove_offer(&self, offer: OfferUuid, removal: Removal) -> Result<Outcome> {
        self.registry.remove_offer(offer, removal)
    }

    fn grant(&self, offer: OfferUuid, user: &UserName, level: OfferAccess) -> Result<Outcome> {
        self.registry.grant(offer, user, level)
    }

    fn revoke(&self, offer: OfferUuid, user: &UserName, level: OfferAccess) -> Result<Outcome> {
        self.registry.revoke(offer, user, level)
    }

    fn connections(&self, offer: OfferUuid) -> Result<Vec<ConnectionInfo>> {
        self.registry.offer_connections(offer)
    }

    fn reads(&self, offer: OfferUuid) -> Result<Vec<LoggedRead>> {
        self.registry.reads(offer)
    }
}

impl SecretVault for Project {
    fn publish(&self, publication: Publication) -> Result<(Vec<Impact>, Outcome)> {
        self.registry.publish(self.info.uuid, publication)
    }

    fn reveal(&self, uri: &SecretUri, revision: Revision) -> Result<Value> {
        self.registry.reveal(self.info.uuid, uri, revision)
    }
}
