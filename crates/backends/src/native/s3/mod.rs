//! The `s3` backend: an object, locked by a second object, a DynamoDB item, or both.

mod bucket;
mod lock;
mod table;

use std::sync::Arc;
use std::time::Duration;

use bucket::{Bucket, Condition, Kind, PutOutcome};
use md5::{Digest, Md5};
use table::Table;
use terrace_place::{Options, s3_key};
use terrace_statemgr::{Client, Error, LockId, Locker, Seen};

use crate::native::aws::{self, Access, Session};
use crate::native::shared::{Cache, Shared};
use crate::settings::Settings;
use crate::{Backends, Spec};

#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "bucket", "key", "workspace_key_prefix", "use_lockfile", "dynamodb_table", "encrypt",
    "kms_key_id", "sse_customer_key", "acl", "state_tags", "lock_tags", "skip_s3_checksum",
    "use_path_style", "force_path_style",
];

/// Names what only the engine supports in these settings.
pub(crate) fn lacking(settings: Settings<'_>) -> Option<String> {
    let bucket = settings.given("bucket").ok().flatten().unwrap_or_default();
    if bucket.starts_with("arn:") || bucket.ends_with("-s3") && bucket.contains("--") {
        return Some("access points and directory buckets".into());
    }
    // A URL cannot carry such a key as it is.
    if s3_key(&settings).is_ok_and(|key| key.split('/').any(|s| matches!(s, "" | "." | ".."))) {
        return Some("a key with an empty, `.` or `..` part".into());
    }
    settings.other_than(&[OPTIONS, aws::OPTIONS].concat()).or_else(|| aws::lacking(settings))
}

pub(crate) struct S3 {
    bucket: Bucket,
    table: Option<Table>,
    use_lockfile: bool,
    seen: Seen,
    held: Option<LockId>,
}

impl Backends {
    /// The key of an `s3` state, and all keys in its bucket that begin as it does before `part`.
    pub fn list_keys_like(&self, spec: &Spec, part: &str) -> Result<(String, Vec<String>), Error> {
        crate::native::of(spec)?;
        let settings = Settings::of(spec);
        let key = s3_key(&settings)?;
        let bucket = Bucket::open(settings, "", &session(settings, &self.shared)?)?;
        let keys = bucket.keys(key.split(part).next().unwrap_or_default())?;
        Ok((key, keys))
    }
}

fn session(settings: Settings<'_>, shared: &Shared) -> Result<Arc<Session>, Error> {
    let access = Access::of(settings)?;
    let make = || Ok(Session::new(access.clone(), &shared.one()));
    shared.one::<Cache<Access, Session>>().get_or_make(&access, make)
}

impl S3 {
    pub(crate) fn open(spec: &Spec, shared: &Shared) -> Result<Box<dyn Client>, Error> {
        let settings = Settings::of(spec);
        let session = session(settings, shared)?;
        let bucket = Bucket::open(settings, &s3_key(&settings)?, &session)?;
        let table = settings.given("dynamodb_table")?;
        Ok(Box::new(S3 {
            table: table.map(|name| Table { name, path: bucket.path.clone(), session }),
            bucket,
            use_lockfile: settings.is_on("use_lockfile")?,
            seen: Seen::default(),
            held: None,
        }))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut condition = self.check_stored()?;
        self.seen.attempt(bytes);
        for _ in 0..3 {
            let outcome = self.bucket.put(Kind::State, bytes, &condition)?;
            if let PutOutcome::Done = outcome {
                return Ok(());
            }
            // The object may hold a write of ours whose answer was lost. If it is just as we said,
            // this is one of the stores that cannot judge conditions, and the check must do.
            let now = self.check_stored()?;
            let unjudged = now == condition || matches!(outcome, PutOutcome::Unsupported);
            condition = if unjudged { Condition::Always } else { now };
        }
        Err(self.conflict())
    }

    /// Makes sure that the object holds nothing of another writer's, and says how to keep it so.
    fn check_stored(&self) -> Result<Condition, Error> {
        if !self.seen.expects_anything() {
            return Ok(Condition::Always);
        }
        let (bytes, condition) = self.bucket.get(Kind::State)?;
        if self.seen.admits(bytes.as_deref()) { Ok(condition) } else { Err(self.conflict()) }
    }

    fn conflict(&self) -> Error {
        Error::Conflict(format!("s3://{}", self.bucket.path))
    }
}

impl Client for S3 {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let mut stale = String::new();
        // Another writer may be between the object and its digest.
        for pause in [0, 200, 800, 2000] {
            std::thread::sleep(Duration::from_millis(pause));
            let (bytes, _) = self.bucket.get(Kind::State)?;
            // As in the engines, a role that may not read the digest still reads the state.
            let recorded = self.table.as_ref().and_then(|table| table.digest().ok()?);
            let actual = || bytes.as_deref().map(digest).unwrap_or_default();
            if recorded.is_none_or(|recorded| recorded.eq_ignore_ascii_case(&actual())) {
                self.seen.record(bytes.as_deref());
                return Ok(bytes);
            }
            stale = actual();
        }
        let path = &self.bucket.path;
        let repair = match stale.as_str() {
            "" => "delete that item".to_owned(),
            digest => format!("set that item's Digest to {digest}"),
        };
        Err(Error::Refused(format!(
            "s3://{path} does not have the content that the DynamoDB item {path}-md5 records; \
             if the object is right, {repair}"
        )))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        // A stale digest makes the state unreadable and a missing one is accepted, so it goes
        // first, in case this process dies midway. Trouble with DynamoDB must not stop the write.
        if let Some(table) = &self.table {
            let _ = table.set_digest(None);
        }
        self.write(bytes)?;
        self.seen.record(Some(bytes));
        self.table.iter().try_for_each(|table| table.set_digest(Some(&digest(bytes))))
    }

    fn delete(&mut self) -> Result<(), Error> {
        self.table.iter().try_for_each(|table| table.set_digest(None))?;
        self.bucket.delete(Kind::State)?;
        self.seen.record(None);
        Ok(())
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        if self.use_lockfile || self.table.is_some() { Some(self) } else { None }
    }

    fn force_push(&mut self) {
        self.seen = Seen::default();
    }
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Md5::digest(bytes))
}
