//! The two objects of one state: itself and its lock file.

use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, Url};
use sha2::{Digest, Sha256};
use terrace_place::Options;
use terrace_statemgr::Error;

use crate::native::aws::{self, Service, Session};
use crate::native::net::requests::{Request, Response};
use crate::settings::{Settings, wrong};

/// What a signature leaves as it is in one part of a path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

type Headers = Vec<(String, String)>;

pub(super) struct Bucket {
    /// `bucket/key`, which is how locks and digests name the state.
    pub(super) path: String,
    session: Arc<Session>,
    state: Object,
    lock: Object,
    on_reads: Headers,
    on_writes: Headers,
    checksum: bool,
}

struct Object {
    url: Url,
    tags: String,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    State,
    Lock,
}

/// What a write demands of the object.
#[derive(PartialEq)]
pub(super) enum Condition {
    Always,
    Absent,
    /// It still has this entity tag.
    Unchanged(String),
}

pub(super) enum PutOutcome {
    Done,
    ConditionFailed,
    Unsupported,
}

impl Bucket {
    pub(super) fn open(
        settings: Settings<'_>,
        key: &str,
        session: &Arc<Session>,
    ) -> Result<Bucket, Error> {
        let name = settings.required("bucket", &[])?;
        let path_style = settings.is_on("use_path_style")? || settings.is_on("force_path_style")?;
        let endpoint = session.access.endpoint(Service::S3)?;
        let object = |key: &str, tags: &str| {
            let tags = settings.map(tags)?;
            let tags = form_urlencoded::Serializer::new(String::new()).extend_pairs(tags).finish();
            Ok::<_, Error>(Object { url: object_url(&endpoint, &name, key, path_style), tags })
        };
        let (on_reads, mut on_writes) = encryption(settings)?;
        on_writes.extend(settings.given("acl")?.map(|acl| ("x-amz-acl".into(), acl)));
        Ok(Bucket {
            path: format!("{name}/{key}"),
            session: Arc::clone(session),
            state: object(key, "state_tags")?,
            lock: object(&format!("{key}.tflock"), "lock_tags")?,
            on_reads,
            on_writes,
            checksum: !settings.is_on("skip_s3_checksum")?,
        })
    }

    /// The content, unless missing or empty, and the condition that it is still the same.
    pub(super) fn get(&self, kind: Kind) -> Result<(Option<Vec<u8>>, Condition), Error> {
        let mut request = Request::new(Method::GET, self.object(kind).url.clone(), &[]);
        request.headers.clone_from(&self.on_reads);
        let response = self.session.call(Service::S3, &request)?;
        match response.status {
            200 => {
                let unchanged =
                    response.header("etag").map_or(Condition::Always, Condition::Unchanged);
                Ok((Some(response.body).filter(|body| !body.is_empty()), unchanged))
            }
            _ if is_missing(&response) => Ok((None, Condition::Absent)),
            _ => Err(self.refusal("reading", kind, &response)),
        }
    }

    pub(super) fn put(
        &self,
        kind: Kind,
        bytes: &[u8],
        condition: &Condition,
    ) -> Result<PutOutcome, Error> {
        let object = self.object(kind);
        let mut request = Request::new(Method::PUT, object.url.clone(), bytes);
        request.headers.clone_from(&self.on_writes);
        request = request.header("content-type", "application/json");
        if self.checksum {
            request = request.header("x-amz-sdk-checksum-algorithm", "SHA256");
            request = request.header("x-amz-checksum-sha256", BASE64.encode(Sha256::digest(bytes)));
        }
        if !object.tags.is_empty() {
            request = request.header("x-amz-tagging", &object.tags);
        }
        request = match condition {
            Condition::Always => request,
            Condition::Absent => request.header("if-none-match", "*"),
            Condition::Unchanged(etag) => request.header("if-match", etag),
        };
        let response = self.session.call(Service::S3, &request)?;
        let conditional = *condition != Condition::Always;
        match response.status {
            200..300 => Ok(PutOutcome::Done),
            409 | 412 if conditional => Ok(PutOutcome::ConditionFailed),
            _ if conditional && is_missing(&response) => Ok(PutOutcome::ConditionFailed),
            400 | 501 if conditional && matches!(kind, Kind::State) => Ok(PutOutcome::Unsupported),
            _ => Err(self.refusal("writing", kind, &response)),
        }
    }

    pub(super) fn delete(&self, kind: Kind) -> Result<(), Error> {
        let request = Request::new(Method::DELETE, self.object(kind).url.clone(), &[]);
        let response = self.session.call(Service::S3, &request)?;
        let gone = response.is_success() || is_missing(&response);
        if gone { Ok(()) } else { Err(self.refusal("deleting", kind, &response)) }
    }

    /// The keys that start with `prefix`, in a bucket that was opened with the empty key.
    pub(super) fn keys(&self, prefix: &str) -> Result<Vec<String>, Error> {
        let mut keys: Vec<String> = Vec::new();
        loop {
            let mut url = self.state.url.clone();
            let fixed = [("list-type", "2"), ("encoding-type", "url"), ("prefix", prefix)];
            let page = keys.last().map(|last| ("start-after", last.as_str()));
            url.query_pairs_mut().extend_pairs(fixed).extend_pairs(page);
            let response = self.session.call(Service::S3, &Request::new(Method::GET, url, &[]))?;
            if !response.is_success() {
                return Err(self.refusal("listing", Kind::State, &response));
            }
            let (xml, before) = (String::from_utf8_lossy(&response.body), keys.len());
            let encoded = xml.split("<Key>").skip(1).filter_map(|rest| rest.split('<').next());
            let decoded = encoded.flat_map(|key| form_urlencoded::parse(key.as_bytes()));
            keys.extend(decoded.map(|(key, _)| key.into_owned()));
            if keys.len() == before || !xml.contains("<IsTruncated>true<") {
                return Ok(keys);
            }
        }
    }

    fn object(&self, kind: Kind) -> &Object {
        match kind {
            Kind::State => &self.state,
            Kind::Lock => &self.lock,
        }
    }

    fn refusal(&self, verb: &str, kind: Kind, response: &Response) -> Error {
        let suffix = if matches!(kind, Kind::Lock) { ".tflock" } else { "" };
        aws::refusal(&format!("{verb} s3://{}{suffix}", self.path), response)
    }
}

/// A bare 404 may come from a wrong endpoint, so only S3's own word for it counts.
fn is_missing(response: &Response) -> bool {
    response.status == 404 && matches!(aws::code(response).as_str(), "NoSuchKey" | "NotFound")
}

/// The bucket goes into the host name where that can work, and else into the path.
fn object_url(endpoint: &Url, bucket: &str, key: &str, path_style: bool) -> Url {
    let mut url = endpoint.clone();
    let dots = endpoint.scheme() == "http";
    let fits = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-') || (c == '.' && dots);
    let hostable = !path_style && (3..=63).contains(&bucket.len()) && bucket.chars().all(fits);
    let host = endpoint.domain().map(|domain| format!("{bucket}.{domain}"));
    let in_host = hostable && host.is_some_and(|host| url.set_host(Some(&host)).is_ok());
    let parts = (!in_host).then_some(bucket).into_iter().chain(key.split('/'));
    let path: String =
        parts.map(|part| format!("/{}", utf8_percent_encode(part, ESCAPED))).collect();
    url.set_path(&format!("{}{path}", endpoint.path().trim_end_matches('/')));
    url
}

/// The headers for server-side encryption, on reads and on writes.
fn encryption(settings: Settings<'_>) -> Result<(Headers, Headers), Error> {
    let header = |suffix: &str, value: &str| {
        (format!("x-amz-server-side-encryption{suffix}"), value.to_owned())
    };
    let customer_key = settings.optional("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"])?;
    Ok(match (settings.given("kms_key_id")?, customer_key) {
        (Some(_), Some(_)) => return Err(wrong("kms_key_id", "unset with a customer key")),
        _ if !settings.is_on("encrypt")? => (vec![], vec![]),
        (Some(key), None) => (vec![], vec![header("", "aws:kms"), header("-aws-kms-key-id", &key)]),
        (None, Some(key)) => {
            let bytes = BASE64.decode(&key).ok().filter(|bytes| bytes.len() == 32);
            let bytes = bytes.ok_or_else(|| wrong("sse_customer_key", "32 bytes in base64"))?;
            let headers = vec![
                header("-customer-algorithm", "AES256"),
                header("-customer-key", &key),
                header("-customer-key-md5", &BASE64.encode(Md5::digest(bytes))),
            ];
            (headers.clone(), headers)
        }
        (None, None) => (vec![], vec![header("", "AES256")]),
    })
}
