//! The tokens by which messages address entities.

use super::records::*;
use super::{Cx, offers, relations, remotes, roots};
use crate::*;

pub(super) fn check_exists(cx: &mut Cx, model: ModelUuid, tag: &Tag) -> Result<()> {
    match tag {
        Tag::Relation(key) => relations::keyed(cx, model, key).map(drop),
        Tag::Offer(offer) => offers::own(cx, model, *offer).map(drop),
        Tag::Consumer(root, _) => roots::load(cx, model, root).map(drop),
        Tag::Application(name) => remotes::load(cx, model, name).map(drop),
        other => Err(error!(NotValid, "{other} cannot have a token")),
    }
}

pub(super) fn of(cx: &mut Cx, model: ModelUuid, tag: &Tag) -> Result<Option<Token>> {
    Ok(cx.get::<EntityToken>(&[&model, &tag.to_string()])?.map(|row| row.token))
}

pub(super) fn holder(cx: &mut Cx, model: ModelUuid, token: &Token) -> Result<Option<Tag>> {
    Ok(cx.find::<EntityToken>(&[("model", &model), ("token", token)])?.pop().map(|row| row.entity))
}

pub(super) fn forget(cx: &mut Cx, model: ModelUuid, tag: &Tag) -> Result<()> {
    cx.delete::<EntityToken>(&[&model, &tag.to_string()]).map(drop)
}

pub(crate) fn export_token(cx: &mut Cx, model: ModelUuid, tag: Tag) -> Result<Exported> {
    if let Some(token) = of(cx, model, &tag)? {
        return Ok(Exported::Existing(token));
    }
    ensure!(
        !matches!(tag, Tag::Application(_)),
        NotValid,
        "{tag} gets its token from the far side"
    );
    let token = Token::random()?;
    import_token(cx, model, tag, token.clone())?;
    Ok(Exported::New(token))
}

pub(crate) fn import_token(cx: &mut Cx, model: ModelUuid, tag: Tag, token: Token) -> Result<()> {
    check_exists(cx, model, &tag)?;
    let free = holder(cx, model, &token)?.is_none_or(|holder| holder == tag);
    ensure!(free, AlreadyExists, "another entity has that token");
    cx.put(&EntityToken { model, tag: tag.to_string(), token, entity: tag }).map(drop)
}

pub(crate) fn token(cx: &mut Cx, model: ModelUuid, tag: Tag) -> Result<Token> {
    of(cx, model, &tag)?.ok_or_else(|| error!(NotFound, "{tag} has no token"))
}

pub(crate) fn token_entity(cx: &mut Cx, model: ModelUuid, token: Token) -> Result<Tag> {
    holder(cx, model, &token)?
        .ok_or_else(|| error!(NotFound, "nothing in this project has that token"))
}
