//! Secret values, their revisions, and who uses which.

use std::collections::{BTreeMap, BTreeSet};

use super::records::*;
use super::{Cx, Prefix, relations, scopes, users};
use crate::routes::encode;
use crate::*;

fn context(row: &SecretValue) -> String {
    format!("{} {}", SecretUri { model: row.model, id: row.secret.clone() }, row.revision)
}

const NO_KEY: &str = "no key is set; set TERRACE_REGISTRY_KEY where the database is opened";

fn no_key() -> Error {
    error!(Denied, "this registry encrypts its secrets, and {NO_KEY}")
}

fn seal(cx: &mut Cx, mut row: SecretValue, value: &Value) -> Result<()> {
    let controller = users::controller(cx)?;
    (row.text, row.encrypted) = (encode(value)?, cx.cipher.is_some());
    match cx.cipher {
        Some(cipher) => {
            row.text = cipher.seal(&context(&row), &row.text)?;
            cx.put(&Controller { encrypted: true, ..controller })?;
        }
        None if controller.encrypted => return Err(no_key()),
        None => {}
    }
    cx.put(&row).map(drop)
}

fn open(cx: &Cx, row: &SecretValue) -> Result<Value> {
    let text = match cx.cipher {
        _ if !row.encrypted => row.text.clone(),
        cipher => cipher.ok_or_else(no_key)?.open(&context(row), &row.text)?,
    };
    serde_json::from_str(&text).map_err(|_| error!(NotValid, "a stored secret cannot be read"))
}

pub(crate) fn reveal(
    cx: &mut Cx,
    model: ModelUuid,
    uri: SecretUri,
    revision: Revision,
) -> Result<Value> {
    let row = cx.get(&[&model, &uri.id, &revision])?.filter(|_| uri.model == model);
    open(
        cx,
        &row.ok_or_else(|| error!(NotFound, "this project has no revision {revision} of {uri}"))?,
    )
}

pub(super) fn write(
    cx: &mut Cx,
    root: &AppName,
    uri: &SecretUri,
    revision: Revision,
    value: &Value,
) -> Result<()> {
    let SecretUri { model, id } = uri.clone();
    cx.put(&Secret { model, id: id.clone(), root: root.clone(), latest: Some(revision) })?;
    seal(
        cx,
        SecretValue { model, secret: id, revision, text: String::new(), encrypted: false },
        value,
    )?;
    announce(cx, model, uri, revision)?;
    collect(cx, uri)
}

pub(crate) fn reencrypt(cx: &mut Cx) -> Result<usize> {
    ensure!(cx.cipher.is_some(), NotValid, "{NO_KEY}");
    let rows = cx.list::<SecretValue>(&[])?;
    for row in &rows {
        let value = open(cx, row)?;
        seal(cx, row.clone(), &value)?;
    }
    let controller = users::controller(cx)?;
    cx.put(&Controller { encrypted: true, ..controller })?;
    Ok(rows.len())
}

/// The output is no longer published, so that no revision is the latest.
pub(super) fn retire(cx: &mut Cx, uri: &SecretUri) -> Result<()> {
    if let Some(secret) = cx.get::<Secret>(&[&uri.model, &uri.id])? {
        cx.put(&Secret { latest: None, ..secret })?;
    }
    collect(cx, uri)
}

/// Erases the revisions that are neither the latest nor anyone's current one.
fn collect(cx: &mut Cx, uri: &SecretUri) -> Result<()> {
    let SecretUri { model, id } = uri;
    let Some(secret) = cx.get::<Secret>(&[model, id])? else { return Ok(()) };
    let mut old = cx.list::<SecretValue>(&[model, id])?;
    old.retain(|row| Some(row.revision) != secret.latest);
    let usages = if old.is_empty() {
        Vec::new()
    } else {
        cx.find::<Usage>(&[("model", model), ("uri", uri)])?
    };
    for row in old.iter().filter(|row| usages.iter().all(|usage| usage.current != row.revision)) {
        cx.delete::<SecretValue>(&[model, id, &row.revision])?;
    }
    if cx.get::<SecretValue>(&[model, id])?.is_none() {
        cx.delete::<Secret>(&[model, id])?;
    }
    Ok(())
}

/// Makes the consuming units in scope the consumers of exactly the secrets that the half binds.
pub(super) fn track(cx: &mut Cx, half: &Half, scopes: &[Scope]) -> Result<()> {
    let (model, relation) = (half.model, half.id);
    let before = cx.list::<Usage>(&[&model, &relation])?;
    for usage in before.iter().filter(|usage| !half.revisions.contains_key(&usage.uri)) {
        release(cx, model, &[&model, &relation, &usage.unit, &usage.uri])?;
    }
    for Scope { unit, receipt, .. } in scopes.iter().filter(|scope| half.is_consumer(&scope.unit)) {
        for (uri, &latest) in &half.revisions {
            let old = before.iter().find(|usage| usage.unit == *unit && usage.uri == *uri);
            let current =
                receipt.secrets.get(uri).filter(|_| receipt.applied).copied().unwrap_or_default();
            let latest = old.map_or(latest, |old| old.latest.max(latest));
            let new =
                Usage { model, relation, unit: unit.clone(), uri: uri.clone(), current, latest };
            if old != Some(&new) {
                cx.put(&new)?;
            }
            if uri.model == model && old.is_some_and(|old| old.current != current) {
                collect(cx, uri)?;
            }
        }
    }
    Ok(())
}

/// Forgets the matching consumers, and erases what only they kept.
pub(super) fn release(cx: &mut Cx, model: ModelUuid, usages: Prefix) -> Result<()> {
    let uris: BTreeSet<_> = cx.list::<Usage>(usages)?.into_iter().map(|usage| usage.uri).collect();
    if !uris.is_empty() {
        cx.delete::<Usage>(usages)?;
    }
    uris.iter().filter(|uri| uri.model == model).try_for_each(|uri| collect(cx, uri))
}

pub(super) fn announce(
    cx: &mut Cx,
    model: ModelUuid,
    uri: &SecretUri,
    latest: Revision,
) -> Result<()> {
    let mut consuming = BTreeSet::new();
    for usage in cx.find::<Usage>(&[("model", &model), ("uri", uri)])? {
        if usage.latest < latest {
            consuming.extend((!usage.unit.application.is_proxy()).then_some(usage.relation));
            cx.put(&Usage { latest, ..usage })?;
        }
    }
    for id in consuming {
        let half = relations::load(cx, model, id)?;
        scopes::settle(cx, &half)?;
    }
    Ok(())
}

pub(crate) fn secret_consumers(
    cx: &mut Cx,
    model: ModelUuid,
    uri: SecretUri,
) -> Result<Vec<SecretConsumer>> {
    let mut consumers = BTreeMap::new();
    for Usage { unit, current, latest, .. } in cx.find(&[("model", &model), ("uri", &uri)])? {
        let known =
            consumers.entry(unit.clone()).or_insert(SecretConsumer { unit, current, latest });
        (known.current, known.latest) = (known.current.max(current), known.latest.max(latest));
    }
    Ok(consumers.into_values().collect())
}

pub(crate) fn remove_secret_consumer(cx: &mut Cx, model: ModelUuid, tag: Tag) -> Result<()> {
    ensure!(
        matches!(tag, Tag::Unit(_) | Tag::Application(_)),
        NotValid,
        "{tag} cannot consume a secret"
    );
    for Usage { relation, unit, .. } in cx.list(&[&model])? {
        if tag == Tag::Unit(unit.clone()) || tag == Tag::Application(unit.application.clone()) {
            release(cx, model, &[&model, &relation, &unit])?;
        }
    }
    Ok(())
}
