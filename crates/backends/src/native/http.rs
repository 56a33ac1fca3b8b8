//! The `http` backend: a state at one address, and optionally a lock at another.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use md5::{Digest, Md5};
use reqwest::{Method, Url};
use terrace_place::Options;
use terrace_statefile::State;
use terrace_statemgr::{Client, Error, LockId, LockInfo, Locker, Seen};

use crate::Spec;
use crate::native::net::Net;
use crate::native::net::requests::{Request, Response, Retry, Transport, origin, parse_url};
use crate::native::net::tls::Tls;
use crate::native::shared::Shared;
use crate::settings::{Settings, wrong};

#[rustfmt::skip]
pub(crate) const OPTIONS: &[&str] = &[
    "address", "update_method", "lock_address", "lock_method", "unlock_address", "unlock_method",
    "username", "password", "headers", "retry_max", "retry_wait_min", "retry_wait_max",
    "skip_cert_verification", "client_ca_certificate_pem", "client_certificate_pem",
    "client_private_key_pem",
];

pub(crate) struct Http {
    net: Arc<Net>,
    transport: Transport,
    retry: Retry,
    headers: Vec<(String, String)>,
    update: Call,
    lock: Option<Call>,
    /// Without it, the server ends each lock by itself.
    unlock: Option<Call>,
    /// GitLab keeps only the id of a lock's record, and serves the state with the highest serial.
    is_gitlab: bool,
    held: Option<LockInfo>,
    seen: Seen,
}

#[derive(Clone)]
struct Call {
    method: Method,
    url: Url,
}

impl Http {
    pub(crate) fn open(spec: &Spec, shared: &Shared) -> Result<Box<dyn Client>, Error> {
        let settings = Settings::of(spec);
        let variable = |name: &str| format!("TF_HTTP_{}", name.to_uppercase());
        let text = |name: &str| settings.optional(name, &[&variable(name)]);
        let number = |name: &str, default| {
            Ok::<_, Error>(settings.number(name, &[&variable(name)])?.unwrap_or(default))
        };
        let call = |address: &str, url: &str, method: &str, default: &str| {
            let name = text(method)?.unwrap_or(default.into());
            let method = name.parse().map_err(|_| wrong(method, "an HTTP method"))?;
            Ok::<_, Error>(Call { method, url: parse_url(address, url)? })
        };
        let call_if_set = |address: &str, method: &str, default: &str| {
            text(address)?.map(|url| call(address, &url, method, default)).transpose()
        };
        let address = terrace_place::http_address(&settings)?;
        let mut headers = Vec::from_iter(settings.map("headers")?);
        if let Some(user) = text("username")? {
            let pair = BASE64.encode(format!("{user}:{}", text("password")?.unwrap_or_default()));
            headers.push(("authorization".into(), format!("Basic {pair}")));
        }
        let identity = match (text("client_certificate_pem")?, text("client_private_key_pem")?) {
            (Some(certificate), Some(key)) => Some(format!("{certificate}\n{key}")),
            (None, None) => None,
            _ => return Err(wrong("client_certificate_pem", "set together with its private key")),
        };
        let tls = Tls {
            authorities: text("client_ca_certificate_pem")?.map(String::into_bytes),
            identity,
            insecure: settings.is_on("skip_cert_verification")?,
            ..Tls::from_environment(settings)
        };
        Ok(Box::new(Http {
            net: shared.one(),
            transport: Transport { tls, ..Transport::from_environment(settings) },
            retry: Retry {
                times: number("retry_max", 2)?,
                shortest: Duration::from_secs(number("retry_wait_min", 1)?.into()),
                longest: Duration::from_secs(number("retry_wait_max", 30)?.into()),
            },
            headers,
            update: call("address", &address, "update_method", "POST")?,
            lock: call_if_set("lock_address", "lock_method", "LOCK")?,
            unlock: call_if_set("unlock_address", "unlock_method", "UNLOCK")?,
            is_gitlab: address.contains("/api/v4/projects/")
                && address.contains("/terraform/state/"),
            held: None,
            seen: Seen::default(),
        }))
    }

    /// Sends a request once. A status that is not `accepted` is an error.
    fn send(&self, call: &Call, body: &[u8], accepted: &[u16]) -> Result<Response, Error> {
        let mut request = Request::new(call.method.clone(), call.url.clone(), body);
        request.headers.clone_from(&self.headers);
        if !body.is_empty() {
            request = request.header("content-type", "application/json");
            request = request.header("content-md5", BASE64.encode(Md5::digest(body)));
        }
        let transport =
            Transport { only_reads: call.method == Method::GET, ..self.transport.clone() };
        let response = self.net.send(&transport, &request)?;
        if accepted.contains(&response.status) {
            return Ok(response);
        }
        // The body could echo the state, and the path may hold a token.
        let (server, status) = (origin(&call.url), response.status);
        Err(response.error(format!("{server} answered {} with HTTP {status}", call.method)))
    }

    fn fetch(&self) -> Result<Option<Vec<u8>>, Error> {
        let call = Call { method: Method::GET, url: self.update.url.clone() };
        let response = self.send(&call, &[], &[200, 204, 404])?;
        Ok((response.status == 200 && !response.body.is_empty()).then_some(response.body))
    }

    /// The protocol has no conditional write, so a look just before each one must do.
    fn check_stored(&self) -> Result<(), Error> {
        if !self.seen.expects_anything() {
            return Ok(());
        }
        let stored = self.fetch()?;
        // A server may reformat what it stores.
        if self.seen.admits(stored.as_deref())
            || self.seen.admits(Some(&gist(&stored.unwrap_or_default())))
        {
            return Ok(());
        }
        Err(Error::Conflict(origin(&self.update.url)))
    }

    /// The state with a serial above the stored one. GitLab would refuse or never serve another.
    fn renumbered(&self, bytes: &[u8]) -> Result<Vec<u8>, Error> {
        let mut state = State::parse(bytes)?;
        let stored = self.fetch()?.and_then(|stored| State::parse(&stored).ok());
        let next = stored.map_or(0, |stored| stored.serial().saturating_add(1));
        state.set_serial(state.serial().max(next));
        Ok(state.to_bytes())
    }

    fn change(&self, method: Method, body: &[u8], accepted: &[u16]) -> Result<(), Error> {
        let mut call = Call { method, url: self.update.url.clone() };
        if let Some(held) = &self.held {
            call.url.query_pairs_mut().append_pair("ID", held.id.as_str());
        }
        self.send(&call, body, accepted).map(drop)
    }

    fn acquire(&self, info: &LockInfo) -> Result<(), Error> {
        let Some(lock) = &self.lock else { return Ok(()) };
        let record = info.to_json();
        let response = self.retry.run(|| self.send(lock, record.as_bytes(), &[200, 409, 423]))?;
        match LockInfo::parse(&response.body) {
            _ if response.status == 200 => Ok(()),
            // A repeated request ran into the lock that the first one took.
            Some(holder) if holder.id == info.id => Ok(()),
            // The other fields of GitLab's refusal only repeat the request.
            Some(LockInfo { id, who, created, .. }) if self.is_gitlab => {
                let mut pairs = form_urlencoded::parse(id.as_str().as_bytes());
                let info = pairs.next().unwrap_or_default().1.into_owned();
                Err(Error::locked_by(LockInfo { id, who, created, info, ..LockInfo::default() }))
            }
            holder => Err(Error::Locked(holder.map(Box::new))),
        }
    }

    fn release(&self, info: &LockInfo) -> Result<(), Error> {
        let Some(unlock) = &self.unlock else { return Ok(()) };
        self.retry.run(|| self.send(unlock, info.to_json().as_bytes(), &[200])).map(drop)
    }

    /// The protocol names a holder only in a refusal, so this takes a free lock for a moment.
    fn probe(&self) -> Result<Option<LockInfo>, Error> {
        if self.unlock.is_none() {
            return Ok(None);
        }
        let probe = LockInfo::new("probe", "terrace", "");
        match self.acquire(&probe) {
            Ok(()) => self.release(&probe).map(|()| None),
            Err(Error::Locked(holder)) => Ok(Some(holder.map(|info| *info).unwrap_or_default())),
            Err(error) => Err(error),
        }
    }
}

/// The record with its `Info` inside its id, where GitLab's limit on the length allows.
fn for_gitlab(info: &LockInfo) -> LockInfo {
    let text: String = form_urlencoded::byte_serialize(info.info.as_bytes()).collect();
    let id = format!("{}={text}", info.id);
    LockInfo { id: if id.len() > 255 { info.id.clone() } else { id.into() }, ..info.clone() }
}

/// What a state says, however it is laid out. Other bytes stand for themselves.
fn gist(bytes: &[u8]) -> Vec<u8> {
    let Ok(state) = State::parse(bytes) else { return bytes.to_vec() };
    [format!("{} {}", state.lineage(), state.serial()).into(), state.content_bytes()].concat()
}

impl Client for Http {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let bytes = self.retry.run(|| self.fetch())?;
        self.seen.record(bytes.as_deref());
        Ok(bytes)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let bytes = self.retry.run(|| {
            self.check_stored()?;
            let bytes = if self.is_gitlab { self.renumbered(bytes)? } else { bytes.to_vec() };
            self.seen.attempt(&gist(&bytes));
            self.change(self.update.method.clone(), &bytes, &[200, 201, 204]).map(|()| bytes)
        })?;
        self.seen.record(Some(&gist(&bytes)));
        Ok(())
    }

    fn delete(&mut self) -> Result<(), Error> {
        self.retry.run(|| self.change(Method::DELETE, &[], &[200, 204, 404]))?;
        self.seen.record(None);
        Ok(())
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        if self.lock.is_some() { Some(self) } else { None }
    }

    fn force_push(&mut self) {
        self.seen = Seen::default();
    }

    fn rewrites(&self) -> bool {
        self.is_gitlab
    }
}

impl Locker for Http {
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        if let Some(held) = &self.held {
            return Err(Error::locked_by(held.clone()));
        }
        let info = &if self.is_gitlab { for_gitlab(info) } else { info.clone() };
        if let Err(error) = self.acquire(info) {
            // An attempt that got no answer may have taken the lock.
            if error.is_transient() {
                let ours =
                    self.holder().is_ok_and(|holder| holder.is_some_and(|h| h.id == info.id));
                if ours {
                    self.release(info)?;
                }
            }
            return Err(error);
        }
        self.held = Some(info.clone());
        Ok(info.id.clone())
    }

    fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        let held = self.held.as_ref().filter(|held| held.id == *id);
        self.release(held.ok_or_else(|| Error::NotHeld(format!("this run has no lock {id}")))?)?;
        self.held = None;
        Ok(())
    }

    fn holder(&mut self) -> Result<Option<LockInfo>, Error> {
        Ok(self.probe()?.filter(|holder| *holder != LockInfo::default()))
    }

    /// Some servers release a lock whatever id they are sent, so it is compared here first.
    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error> {
        match self.probe()? {
            None => {}
            Some(holder) if holder.id == *id => self.release(&holder)?,
            Some(holder) if holder.id.as_str().is_empty() => {
                self.release(&LockInfo { id: id.clone(), ..LockInfo::new("", "", "") })?;
            }
            Some(holder) => return Err(Error::NotHeld(format!("the state is locked {holder}"))),
        }
        self.held.take_if(|held| held.id == *id);
        Ok(())
    }
}
