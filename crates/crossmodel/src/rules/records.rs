//! The rows of the registry. A change here needs a migration in `terrace-registry`, unless old rows
//! still read.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Column, Cx, Record, audit};
use crate::store::Table;
use crate::*;

macro_rules! text_columns {
    ($($type:ty),*) => {$(
        impl Column for $type {
            fn text(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

text_columns!(&str, String, ModelUuid, OfferUuid, ControllerUuid, ProjectName, UserName, AppName);
text_columns!(
    InstanceName,
    EndpointName,
    OfferName,
    UnitName,
    RelationKey,
    Token,
    SecretUri,
    Side,
    Evict
);

// Numbers are padded, so that text order is their order.
macro_rules! number_columns {
    ($($type:ty),*) => {$(
        impl Column for $type {
            fn text(&self) -> String {
                format!("{self:012}")
            }
        }
    )*};
}

number_columns!(u64, RelationId, RemoteId, Revision);

macro_rules! records {
    ($(
        $(#[$doc:meta])*
        $name:ident in $table:literal {
            key { $($key:ident: $key_type:ty),* }
            columns { $($column:ident: $column_type:ty),* }
            parents { $($parent:literal: [$($link:ident),*]),* }
            $($(#[$about:meta])* $field:ident: $type:ty,)*
        }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, PartialEq, Serialize, Deserialize)]
            pub(super) struct $name {
                $(pub $key: $key_type,)*
                $(pub $column: $column_type,)*
                $($(#[$about])* pub $field: $type,)*
            }

            impl Record for $name {
                const TABLE: Table = Table {
                    name: $table,
                    columns: &[$(stringify!($key),)* $(stringify!($column),)*],
                    key: [$(stringify!($key)),*].len(),
                    parents: &[$(($parent, &[$(stringify!($link)),*])),*],
                };

                fn columns(&self) -> Vec<String> {
                    vec![$(self.$key.text(),)* $(self.$column.text(),)*]
                }
            }
        )*

        /// Every table that the rules use.
        pub const TABLES: &[Table] = &[$($name::TABLE),*];

        pub(super) fn all_columns(cx: &mut Cx) -> Result<audit::Columns> {
            Ok([$(($table, cx.list::<$name>(&[])?.iter().map(Record::columns).collect())),*].into())
        }
    };
}

words! {
    /// Which half of a relation this is.
    pub(super) Side {
        /// The consumer's.
        Consuming = "consuming",
        /// The producer's.
        Offering = "offering",
    }
}

words! {
    /// Whom a deadline evicts.
    pub(super) Evict {
        /// Every unit, which ends the relation.
        All = "all",
        /// The consuming units, because their own project forced the removal.
        Consumers = "consumers",
    }
}

records! {
    /// The only row of its table.
    Controller in "controller" {
        key { uuid: ControllerUuid }
        columns {}
        parents {}
        root_key: String,
        /// Once set, no secret is stored in the clear again.
        encrypted: bool,
    }

    User in "users" {
        key { name: UserName }
        columns {}
        parents {}
        level: RegistryAccess,
    }

    Bearer in "bearer_tokens" {
        key { id: Token }
        columns { hash: String, user: UserName }
        parents { "users": [user] }
        expires: Timestamp,
    }

    Model in "projects" {
        key { model: ModelUuid }
        columns { name: ProjectName }
        parents {}
        config: ModelConfig,
    }

    ProjectRole in "project_roles" {
        key { model: ModelUuid, user: UserName }
        columns {}
        parents { "projects": [model], "users": [user] }
        level: ProjectAccess,
    }

    Counter in "counters" {
        key { model: ModelUuid, name: String }
        columns {}
        parents { "projects": [model] }
        value: u64,
    }

    Root in "roots" {
        key { model: ModelUuid, name: AppName }
        columns {}
        parents { "projects": [model] }
        spec: RootSpec,
        life: Life,
        status: StatusInfo<AppStatus>,
        /// The status of its offers, and how often that has changed.
        derived: (StatusInfo<AppStatus>, u64),
        bindings: Bindings,
        module: Option<Module>,
        source: Option<SourceUrl>,
        forced: Forced,
    }

    Instance in "units" {
        key { model: ModelUuid, root: AppName, instance: InstanceName }
        columns {}
        parents { "roots": [model, root] }
        status: StatusInfo<AppStatus>,
        /// Whether its latest run was not a destroy.
        wanted: bool,
    }

    /// The values of an offered endpoint.
    Published in "publications" {
        key { model: ModelUuid, root: AppName, endpoint: EndpointName }
        columns {}
        parents { "roots": [model, root] }
        settings: Settings,
        revisions: BTreeMap<SecretUri, Revision>,
        state: Option<(String, u64)>,
    }

    OfferRow in "offers" {
        key { offer: OfferUuid }
        columns { model: ModelUuid, name: OfferName, root: AppName }
        parents { "roots": [model, root] }
        endpoints: BTreeSet<EndpointName>,
        description: String,
        life: Life,
    }

    Grant in "offer_grants" {
        key { offer: OfferUuid, user: UserName }
        columns {}
        parents { "offers": [offer], "users": [user] }
        level: OfferAccess,
    }

    Remote in "remote_applications" {
        key { model: ModelUuid, name: AppName }
        columns { id: RemoteId, offer: OfferUuid }
        parents { "projects": [model] }
        kind: RemoteKind,
        version: ConsumeVersion,
        source: ProjectInfo,
        endpoints: BTreeMap<EndpointName, Interface>,
        life: Life,
        status: StatusInfo<AppStatus>,
    }

    Half in "relations" {
        key { model: ModelUuid, id: RelationId }
        columns { key: RelationKey, root: AppName, remote: AppName, side: Side }
        parents { "roots": [model, root], "remote_applications": [model, remote] }
        offer: OfferUuid,
        endpoints: [Endpoint; 2],
        life: Life,
        status: StatusInfo<RelationStatus>,
        suspended: Option<String>,
        version: u64,
        requirer: (Settings, Generation),
        provider: (Settings, Generation),
        revisions: BTreeMap<SecretUri, Revision>,
        networks: Networks,
        /// Of an offering half: all instances of the consuming root, in scope or not.
        instances: BTreeSet<InstanceName>,
        sent: u64,
        received: u64,
        macaroon: Option<Macaroon>,
        /// Of a consuming half: a registration may have reached the far side.
        announced: bool,
        /// Of a consuming half: the far side needs to hear nothing more.
        released: bool,
    }

    /// It outlives its user, suspended.
    Connection in "connections" {
        key { model: ModelUuid, relation: RelationId }
        columns { offer: OfferUuid, user: UserName, consumer: String }
        parents { "relations": [model, relation], "offers": [offer] }
    }

    Scope in "scopes" {
        key { model: ModelUuid, relation: RelationId, unit: UnitName }
        columns {}
        parents { "relations": [model, relation] }
        receipt: Receipt,
        version: u64,
    }

    /// A local unit that has not applied the latest of a relation. Kept as rows, so that the status
    /// of a root with a thousand connections is found without reading them all.
    Lag in "lags" {
        key { model: ModelUuid, unit: UnitName, relation: RelationId }
        columns {}
        parents { "relations": [model, relation] }
    }

    Deadline in "deadlines" {
        key { model: ModelUuid, relation: RelationId, evict: Evict }
        columns {}
        parents { "relations": [model, relation] }
        at: Timestamp,
    }

    EntityToken in "entity_tokens" {
        key { model: ModelUuid, tag: String }
        columns { token: Token }
        parents { "projects": [model] }
        entity: Tag,
    }

    /// The token of an offering half that is gone, which must not be registered again.
    Retired in "retired_tokens" {
        key { offer: OfferUuid, token: Token }
        columns {}
        parents { "offers": [offer] }
    }

    Secret in "secrets" {
        key { model: ModelUuid, id: Token }
        columns { root: AppName }
        parents { "roots": [model, root] }
        /// `None` once its output is no longer published.
        latest: Option<Revision>,
    }

    SecretValue in "secret_revisions" {
        key { model: ModelUuid, secret: Token, revision: Revision }
        columns {}
        parents { "secrets": [model, secret] }
        text: String,
        encrypted: bool,
    }

    Usage in "secret_consumers" {
        key { model: ModelUuid, relation: RelationId, unit: UnitName, uri: SecretUri }
        columns {}
        parents { "scopes": [model, relation, unit] }
        current: Revision,
        latest: Revision,
    }

    Read in "reads" {
        key { offer: OfferUuid, number: u64 }
        columns {}
        parents { "offers": [offer] }
        entry: LoggedRead,
    }
}
