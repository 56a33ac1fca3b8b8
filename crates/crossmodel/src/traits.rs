//! The traits of a project's store and of the handles that it gives out.
//!
//! A handle is a snapshot: a getter without `Result` never touches the store, and every other
//! method reads afresh. Any of those may be `Unavailable` or `Denied`, any write may be `Conflict`,
//! and on the handle of a removed entity they are `NotFound` unless they say otherwise.

use crate::{
    Access, AppName, AppStatus, Bindings, Cidr, ConnectionInfo, ConsumeVersion, Endpoint, Exported,
    Forced, Generation, Impact, Life, LoggedRead, Macaroon, ModelConfig, ModelUuid, Module,
    Networks, NewRemote, Offer, OfferAccess, OfferName, OfferSpec, OfferUrl, OfferUuid, Operation,
    Outcome, Publication, Receipt, RelationId, RelationKey, RelationStatus, Removal, Result,
    Revision, SecretConsumer, SecretUri, Settings, SourceUrl, StatusInfo, Suspension, Tag, Token,
    UnitName, UnitsChange, UserName, Value, Watcher,
};

/// All nine store traits, bound to one project.
pub trait Backend:
    ModelInfo
    + Applications
    + Relations
    + Offers
    + Permissions
    + Tokens
    + Ingress
    + SecretConsumers
    + Transact
{
}

impl<T> Backend for T where
    T: ModelInfo
        + Applications
        + Relations
        + Offers
        + Permissions
        + Tokens
        + Ingress
        + SecretConsumers
        + Transact
{
}

/// The project itself.
pub trait ModelInfo {
    /// Its identity, which survives a rename.
    fn model_uuid(&self) -> ModelUuid;
    /// The project as the target of a permission.
    fn model_tag(&self) -> Tag;
    /// Its network settings, as last applied.
    fn config(&self) -> Result<ModelConfig>;
    /// Every project in the registry, sorted, whether the caller may read it or not.
    fn all_models(&self) -> Result<Vec<ModelUuid>>;
    /// The registry as the target of a permission.
    fn controller_tag(&self) -> Tag;
}

/// Roots and stand-ins.
pub trait Applications {
    /// A root of this project. The name of a stand-in is `NotFound`.
    fn application(&self, name: &AppName) -> Result<Box<dyn Application>>;
    /// A saas or proxy, in any life.
    fn remote(&self, name: &AppName) -> Result<Box<dyn RemoteApplication>>;
    /// Adds a stand-in. A taken name, or a second saas for one offer, is `AlreadyExists`.
    fn add_remote(&self, remote: NewRemote) -> Result<Box<dyn RemoteApplication>>;
}

/// This project's halves of relations.
pub trait Relations {
    /// The current holder of a key, even if it is dying.
    fn by_key(&self, key: &RelationKey) -> Result<Box<dyn Relation>>;
    /// The relation between two endpoints, in either order.
    fn by_endpoints(&self, endpoints: &[Endpoint; 2]) -> Result<Box<dyn Relation>>;
    /// Joins an endpoint of a root to one of a stand-in. A requirer has at most one relation.
    fn add(&self, endpoints: [Endpoint; 2]) -> Result<Box<dyn Relation>>;
}

/// This project's offers.
pub trait Offers {
    /// One offer.
    fn by_uuid(&self, offer: OfferUuid) -> Result<Offer>;
    /// The connection of an offering half.
    fn connection(&self, key: &RelationKey) -> Result<Box<dyn OfferConnection>>;
    /// The offer that either half of a relation belongs to.
    fn offer_of(&self, key: &RelationKey) -> Result<OfferUuid>;
    /// Fires when the offer's status changes.
    fn watch_status(&self, offer: OfferUuid) -> Result<Watcher<()>>;
    /// Fires when an offer of that name is created, updated or removed. It never ends.
    fn watch(&self, name: &OfferName) -> Watcher<()>;
}

/// Stored levels of access, without what follows from other routes.
pub trait Permissions {
    /// A user's own grant on an offer.
    fn offer_access(&self, offer: OfferUuid, user: &UserName) -> Result<Option<OfferAccess>>;
    /// A user's level on the registry, a project or an offer. Other tags are `NotValid`.
    fn access(&self, user: &UserName, target: &Tag) -> Result<Option<Access>>;
}

/// The tokens by which messages address entities.
pub trait Tokens {
    /// Gives a relation, an offer or a consumer a token, once.
    fn export(&self, tag: &Tag) -> Result<Exported>;
    /// Records the far side's token for an entity, in place of any other.
    fn import(&self, tag: &Tag, token: &Token) -> Result<()>;
    /// An entity's token. It never creates one.
    fn token(&self, tag: &Tag) -> Result<Token>;
    /// The entity that has a token.
    fn entity(&self, token: &Token) -> Result<Tag>;
}

/// The networks of a relation: the ingress of an offering half, the `via` of a consuming one.
pub trait Ingress {
    /// Replaces the set. On an offering half, one network outside the allow-list is `Forbidden`.
    fn save(&self, key: &RelationKey, networks: &[Cidr]) -> Result<Networks>;
    /// The set; empty if it was never saved.
    fn networks(&self, key: &RelationKey) -> Result<Networks>;
}

/// Who uses which revision of a secret.
pub trait SecretConsumers {
    /// Forgets a unit, or all units of an application. Other tags are `NotValid`.
    fn remove(&self, tag: &Tag) -> Result<()>;
    /// Raises `latest` for each consumer of the secret, and never lowers it.
    fn announce_op(&self, uri: &SecretUri, latest: Revision) -> Result<Operation>;
    /// The consumers of a secret, as this project knows them.
    fn consumers(&self, uri: &SecretUri) -> Result<Vec<SecretConsumer>>;
}

/// Runs operations.
pub trait Transact {
    /// Runs all steps in one transaction, or none.
    fn apply(&self, operation: Operation) -> Result<Outcome>;
}

/// Writing offers and grants.
pub trait OfferAdmin {
    /// Creates an offer, or updates it and keeps its uuid, grants and relations.
    fn save_offer(&self, name: &OfferName, spec: &OfferSpec) -> Result<Offer>;
    /// Removes an offer. Without force, any connection makes it `InUse`.
    fn remove_offer(&self, offer: OfferUuid, removal: Removal) -> Result<Outcome>;
    /// Raises a user's level, and never lowers it.
    fn grant(&self, offer: OfferUuid, user: &UserName, level: OfferAccess) -> Result<Outcome>;
    /// Takes a level away, and suspends the connections that needed it. The warnings say what
    /// access remains by another route.
    fn revoke(&self, offer: OfferUuid, user: &UserName, level: OfferAccess) -> Result<Outcome>;
    /// The offer's connections.
    fn connections(&self, offer: OfferUuid) -> Result<Vec<ConnectionInfo>>;
    /// The latest reads of the offer's values by plans that had no relation for them.
    fn reads(&self, offer: OfferUuid) -> Result<Vec<LoggedRead>>;
}

/// Writing and reading values, secret ones included.
pub trait SecretVault {
    /// Commits the settings of every relation, the secret revisions and the module record together.
    /// Returns what changed.
    fn publish(&self, publication: Publication) -> Result<(Vec<Impact>, Outcome)>;
    /// One revision of one of this project's secrets, for an admin of the project.
    fn reveal(&self, uri: &SecretUri, revision: Revision) -> Result<Value>;
}

/// Something with a status.
pub trait HasStatus<S> {
    /// The status, its message and its time.
    fn status(&self) -> Result<StatusInfo<S>>;
}

/// Something whose status can be set.
pub trait SetStatus<S> {
    /// Sets it. An illegal move is `NotValid`.
    fn set_status(&self, status: StatusInfo<S>) -> Result<()>;
}

/// One half of a relation.
pub trait Relation:
    HasStatus<RelationStatus> + SetStatus<RelationStatus> + Suspendable + Members + AppSettings + Send
{
    /// Its id, which is never reused.
    fn id(&self) -> RelationId;
    /// Its key, as a tag.
    fn tag(&self) -> Tag;
    /// Its life.
    fn life(&self) -> Life;
    /// The requirer, then the provider.
    fn endpoints(&self) -> &[Endpoint; 2];
    /// The end that belongs to an application.
    fn endpoint(&self, application: &AppName) -> Result<&Endpoint>;
    /// Removes it, or makes it dying until the last unit has left. It can be repeated.
    fn destroy(&self) -> Result<()>;
    /// The same, with the choice of force.
    fn destroy_with(&self, removal: Removal) -> Result<Outcome>;
}

/// The flag that gates delivery.
pub trait Suspendable {
    /// Whether it is set.
    fn is_suspended(&self) -> bool;
    /// Why; `None` unless it is set.
    fn reason(&self) -> Option<&str>;
    /// Suspends or resumes. Only an admin of the offer may, on the offering half.
    fn set(&self, suspension: Suspension) -> Result<()>;
    /// Fires when the life or the flag changes. Its last event means that the relation is dead.
    fn watch(&self) -> Watcher<Vec<RelationKey>>;
}

/// The units of a relation.
pub trait Members {
    /// How many are in scope, on both sides.
    fn count(&self) -> usize;
    /// An existing instance of the local root.
    fn local(&self, unit: &UnitName) -> Result<Box<dyn RelationUnit>>;
    /// A unit of the stand-in, which needs no record. Only a superuser may write for it.
    fn remote(&self, unit: &UnitName) -> Result<Box<dyn RelationUnit>>;
    /// The stand-in's units in scope, sorted.
    fn all_remote(&self, application: &AppName) -> Result<Vec<Box<dyn RelationUnit>>>;
    /// Fires when one side's units, settings or secret revisions change.
    fn watch(&self, application: &AppName) -> Result<Watcher<UnitsChange>>;
}

/// The settings of both sides of a relation.
pub trait AppSettings {
    /// One side's; empty at generation 0 until they are written.
    fn get(&self, application: &AppName) -> Result<(Settings, Generation)>;
    /// Replaces the local side's. The generation rises only if the content differs.
    fn replace(&self, application: &AppName, settings: Settings) -> Result<Generation>;
}

/// The record of who made a relation to an offer.
pub trait OfferConnection {
    /// The user of the macaroon that registered it.
    fn user(&self) -> &UserName;
    /// The offer.
    fn offer_uuid(&self) -> OfferUuid;
}

/// One unit's part in one relation.
pub trait RelationUnit: Send {
    /// The unit.
    fn name(&self) -> &UnitName;
    /// Enters scope. A unit that is in already keeps its receipt.
    fn enter_scope(&self, receipt: Receipt) -> Result<()>;
    /// Whether it has entered and not yet left.
    fn in_scope(&self) -> Result<bool>;
    /// Leaves scope, which may remove a dying relation. It can be repeated.
    fn leave_scope(&self) -> Result<()>;
    /// Its receipt; `NotFound` out of scope.
    fn receipt(&self) -> Result<Receipt>;
    /// Replaces its receipt, even on a dying or suspended relation.
    fn replace_receipt(&self, receipt: Receipt) -> Result<()>;
}

/// A root.
pub trait Application: HasStatus<AppStatus> {
    /// Its key under `[roots]`.
    fn name(&self) -> &AppName;
    /// Dying once a destroy of its last instance has started.
    fn life(&self) -> Life;
    /// Its endpoints of both roles, sorted by name.
    fn endpoints(&self) -> Result<Vec<Endpoint>>;
    /// Its code at the last publish; `NotFound` before the first.
    fn module(&self) -> Result<(Module, Forced)>;
    /// The commit of the last publish; `None` outside Git.
    fn source(&self) -> Option<(SourceUrl, Forced)>;
    /// The spaces of its endpoints.
    fn bindings(&self) -> Result<Bindings>;
    /// Its instances, sorted.
    fn units(&self) -> Result<Vec<Box<dyn Unit>>>;
}

/// An instance of a root.
pub trait Unit: HasStatus<AppStatus> {
    /// `root/instance`.
    fn name(&self) -> &UnitName;
}

/// A stand-in for the far side: a saas or a consumer proxy.
pub trait RemoteApplication:
    Origin + Removable + HasStatus<AppStatus> + SetStatus<AppStatus>
{
    /// The alias, or `remote-<token>`.
    fn name(&self) -> &AppName;
    /// Its name, as a tag.
    fn tag(&self) -> Tag;
    /// Its life.
    fn life(&self) -> Life;
    /// True on the offering side.
    fn is_consumer_proxy(&self) -> bool;
}

/// What a stand-in stands for.
pub trait Origin {
    /// The URL that was consumed; `None` for a proxy.
    fn url(&self) -> Option<&OfferUrl>;
    /// The offer, pinned when the stand-in was added.
    fn offer_uuid(&self) -> OfferUuid;
    /// The project at the far end.
    fn source_model(&self) -> ModelUuid;
    /// Which time of consuming this is.
    fn consume_version(&self) -> ConsumeVersion;
    /// The stored offer macaroon, which may have expired; `None` for a proxy.
    fn macaroon(&self) -> Result<Option<Macaroon>>;
}

/// The ways in which a stand-in ends.
pub trait Removable {
    /// Marks a saas whose offer is gone, and destroys its relations.
    fn terminate_op(&self, message: &str) -> Operation;
    /// Destroys its relations, and removes it with the last of them.
    fn destroy_op(&self, removal: Removal) -> Operation;
    /// Builds that operation and applies it.
    fn destroy_with(&self, removal: Removal) -> Result<Outcome>;
}
