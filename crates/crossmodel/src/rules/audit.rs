//! A check of the whole registry for rows that refer to something that is gone.

use std::collections::{BTreeMap, BTreeSet};

use super::records::*;
use super::{Cx, tokens};
use crate::Result;
use crate::error::found;

/// The columns of every row, by table.
pub(super) type Columns = BTreeMap<&'static str, Vec<Vec<String>>>;

pub(crate) fn audit(cx: &mut Cx) -> Result<Vec<String>> {
    let rows = all_columns(cx)?;
    let keys = TABLES
        .iter()
        .map(|table| (table.name, rows[table.name].iter().map(|row| &row[..table.key]).collect()));
    let keys: BTreeMap<_, BTreeSet<_>> = keys.collect();
    let mut faults = Vec::new();
    for table in TABLES {
        for (row, (parent, links)) in
            rows[table.name].iter().flat_map(|row| table.parents.iter().map(move |p| (row, p)))
        {
            let cell = |link| {
                table
                    .columns
                    .iter()
                    .zip(row)
                    .find(|(name, _)| *name == link)
                    .map(|(_, cell)| cell.clone())
            };
            let key: Vec<_> = links.iter().filter_map(cell).collect();
            if !keys[parent].contains(&*key) {
                faults.push(format!(
                    "{} {:?} refers to a missing row of {parent}",
                    table.name,
                    &row[..table.key]
                ));
            }
        }
    }
    // No foreign key can express these.
    for row in cx.list::<EntityToken>(&[])? {
        if found(tokens::check_exists(cx, row.model, &row.entity))?.is_none() {
            faults.push(format!("the missing {} has a token", row.entity));
        }
    }
    for proxy in cx.list::<Remote>(&[])?.iter().filter(|remote| remote.name.is_proxy()) {
        if cx.get::<OfferRow>(&[&proxy.offer])?.is_none() {
            faults.push(format!("the proxy {} consumes a missing offer", proxy.name));
        }
    }
    for half in cx.list::<Half>(&[])?.iter().filter(|half| half.side == Side::Offering) {
        for (uri, revision) in &half.revisions {
            if cx.get::<SecretValue>(&[&uri.model, &uri.id, revision])?.is_none() {
                faults.push(format!(
                    "the relation `{}` refers to a missing revision of {uri}",
                    half.key
                ));
            }
        }
    }
    Ok(faults)
}
