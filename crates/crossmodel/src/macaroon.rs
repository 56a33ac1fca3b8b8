//! Macaroons: credentials that their holder can narrow but not widen.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::{ModelUuid, OfferUuid, RelationKey, Result, Timestamp, Token, UserName};

/// How long a macaroon lasts before it must be refreshed.
pub(crate) const MACAROON_LIFETIME: Duration = Duration::from_secs(180);

const MAX_CAVEATS: usize = 64;

/// A list of caveats under a chain of HMACs. `Debug` leaves out the signature.
///
/// The caveats are `source-model <uuid>`, `offer <uuid>`, `user <name>`, `relation <key>` and
/// `expires <milliseconds since 1970>`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Macaroon {
    nonce: Token,
    /// How many caveats the registry wrote. Only those grant anything: a holder who adds
    /// `relation` to an offer macaroon must not get a relation macaroon.
    minted: usize,
    caveats: Vec<String>,
    signature: String,
}

/// What the registry vouched for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claims {
    pub model: ModelUuid,
    pub offer: OfferUuid,
    pub user: UserName,
    pub relation: Option<RelationKey>,
}

impl Claims {
    fn caveats(&self) -> Vec<String> {
        let Self { model, offer, user, relation } = self;
        [format!("source-model {model}"), format!("offer {offer}"), format!("user {user}")]
            .into_iter()
            .chain(relation.iter().map(|key| format!("relation {key}")))
            .collect()
    }
}

/// An authentic macaroon whose caveats all hold, except perhaps for its age.
pub(crate) struct Verified {
    pub claims: Claims,
    pub expired: bool,
}

impl Verified {
    pub(crate) fn check_fresh(&self) -> Result<()> {
        ensure!(!self.expired, Expired, "the macaroon has expired");
        Ok(())
    }
}

fn link(key: &[u8], text: &str) -> Hmac<Sha256> {
    let mut mac = Hmac::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(text.as_bytes());
    mac
}

impl Macaroon {
    /// The caveats, the registry's own first.
    pub fn caveats(&self) -> &[String] {
        &self.caveats
    }

    /// The same macaroon with one more caveat, which nobody can take off again.
    pub fn restricted(mut self, caveat: &str) -> Self {
        let key = hex::decode(&self.signature).unwrap_or_default();
        self.signature = hex::encode(link(&key, caveat).finalize().into_bytes());
        self.caveats.push(caveat.to_owned());
        self
    }

    pub(crate) fn mint(root_key: &[u8], claims: &Claims, now: Timestamp) -> Result<Self> {
        let mut caveats = claims.caveats();
        caveats.push(format!("expires {}", now.after(MACAROON_LIFETIME).0));
        let (nonce, minted) = (Token::random()?, caveats.len());
        let mut macaroon = Self { nonce, minted, caveats, signature: String::new() };
        macaroon.signature = hex::encode(macaroon.chain(root_key).finalize().into_bytes());
        Ok(macaroon)
    }

    /// A new macaroon with the same claims and the same caveats of the holder.
    pub(crate) fn renewed(&self, root_key: &[u8], now: Timestamp) -> Result<Self> {
        let fresh = Self::mint(root_key, &self.verify(root_key, now)?.claims, now)?;
        Ok(self.caveats.iter().skip(self.minted).fold(fresh, |m, caveat| m.restricted(caveat)))
    }

    fn chain(&self, root_key: &[u8]) -> Hmac<Sha256> {
        let first = link(root_key, &format!("1 {} {}", self.minted, self.nonce));
        self.caveats.iter().fold(first, |mac, caveat| link(&mac.finalize().into_bytes(), caveat))
    }

    fn own<T: FromStr>(&self, name: &str) -> Option<T> {
        let mut own = self.caveats.iter().take(self.minted);
        own.find_map(|caveat| caveat.strip_prefix(name)?.strip_prefix(' '))?.parse().ok()
    }

    pub(crate) fn verify(&self, root_key: &[u8], now: Timestamp) -> Result<Verified> {
        ensure!(self.caveats.len() <= MAX_CAVEATS, Denied, "the macaroon has too many caveats");
        let signature = hex::decode(&self.signature).unwrap_or_default();
        let authentic = self.chain(root_key).verify_slice(&signature).is_ok();
        ensure!(authentic, Denied, "the macaroon was not issued by this registry");
        let (Some(model), Some(offer), Some(user), Some(_)) = (
            self.own("source-model"),
            self.own("offer"),
            self.own("user"),
            self.own::<u64>("expires"),
        ) else {
            return Err(error!(Denied, "the macaroon lacks a caveat"));
        };
        let claims = Claims { model, offer, user, relation: self.own("relation") };
        let (granted, mut expired) = (claims.caveats(), false);
        for caveat in &self.caveats {
            match caveat.strip_prefix("expires ").and_then(|time| time.parse().ok()) {
                Some(expiry) => expired |= now >= Timestamp(expiry),
                None => ensure!(
                    granted.contains(caveat),
                    Denied,
                    "a caveat of the macaroon does not hold"
                ),
            }
        }
        Ok(Verified { claims, expired })
    }
}

impl fmt::Debug for Macaroon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Macaroon").field("caveats", &self.caveats).finish_non_exhaustive()
    }
}
