//! The documents of `offers` and `registry`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use terrace_crossmodel::{
    Impact, IssuedToken, LoggedRead, Offer, ProjectStatus, RelationInfo, UserInfo,
};

pub(super) fn schemas() -> [(&'static str, Value); 10] {
    [
        schema::<Own>("offers-list", "terrace offers list --json"),
        schema::<Status>("offers-status", "terrace offers status --json, and watch with no URL"),
        schema::<Found>("offers-find", "terrace offers find --json"),
        schema::<Shown>("offers-show", "terrace offers show --json"),
        schema::<Watched>("offers-watch", "A line of terrace offers watch URL --json"),
        schema::<Published>("offers-publish", "terrace offers publish --json, and offer"),
        schema::<Whoami>("registry-whoami", "terrace registry whoami --json"),
        schema::<Users>("registry-users", "terrace registry users --json"),
        schema::<IssuedToken>("registry-token", "terrace registry token --json"),
        schema::<Done>("done", "Every other verb of terrace offers and terrace registry"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Success<T> {
    #[schemars(extend("const" = true))]
    ok: bool,
    #[serde(flatten)]
    fields: T,
}

fn document(fields: impl Serialize + JsonSchema) -> Value {
    super::document(Success { ok: true, fields })
}

fn schema<T: JsonSchema>(name: &'static str, title: &str) -> (&'static str, Value) {
    super::schema::<Success<T>>(name, title)
}

/// The document of `offers list`.
pub fn own(status: &ProjectStatus) -> Value {
    let connections = status.relations.iter().filter(|relation| relation.is_offering()).collect();
    document(Own { offers: &status.offers, connections })
}

#[derive(Serialize, JsonSchema)]
struct Own<'a> {
    offers: &'a [Offer],
    connections: Vec<&'a RelationInfo>,
}

/// The document of `offers status`. `offers watch` gives `None` once the project is removed.
pub fn status(status: Option<&ProjectStatus>) -> Value {
    document(status.map_or(Status::Removed { project: () }, Status::Known))
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Status<'a> {
    Known(&'a ProjectStatus),
    /// The watched project has been removed.
    Removed {
        project: (),
    },
}

/// The document of `offers find`.
pub fn found(offers: &[Offer]) -> Value {
    document(Found { offers })
}

#[derive(Serialize, JsonSchema)]
struct Found<'a> {
    offers: &'a [Offer],
}

/// The document of `offers show`.
pub fn shown(offer: &Offer, reads: &[LoggedRead]) -> Value {
    document(Shown { offer, reads })
}

#[derive(Serialize, JsonSchema)]
struct Shown<'a> {
    offer: &'a Offer,
    /// Empty, but for the offer's admins.
    reads: &'a [LoggedRead],
}

/// A document of `offers watch URL`.
pub fn watched(offer: Option<&Offer>) -> Value {
    document(Watched { offer })
}

#[derive(Serialize, JsonSchema)]
struct Watched<'a> {
    /// Null while there is no such offer that the user may read.
    offer: Option<&'a Offer>,
}

/// The document of `offers publish` and `offers offer`.
pub fn published(impacts: &[Impact]) -> Value {
    document(Published { impacts })
}

#[derive(Serialize, JsonSchema)]
struct Published<'a> {
    impacts: &'a [Impact],
}

/// The document of `registry whoami`.
pub fn whoami(user: &UserInfo) -> Value {
    document(Whoami { user })
}

#[derive(Serialize, JsonSchema)]
struct Whoami<'a> {
    user: &'a UserInfo,
}

/// The document of `registry users`.
pub fn users(users: &[UserInfo]) -> Value {
    document(Users { users })
}

#[derive(Serialize, JsonSchema)]
struct Users<'a> {
    users: &'a [UserInfo],
}

/// The document of `registry token`. It holds the token's secret.
pub fn token(token: &IssuedToken) -> Value {
    document(token)
}

/// The document of every other verb.
pub fn done(message: &str, warnings: &[String]) -> Value {
    document(Done { message, warnings })
}

#[derive(Serialize, JsonSchema)]
struct Done<'a> {
    /// What was done.
    message: &'a str,
    warnings: &'a [String],
}
