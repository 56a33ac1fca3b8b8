//! What the host keeps on disk about each package: its protocol, and perhaps its schema.
//!
//! A file has the line [`HEADER`], a checksum of its name and content, and that content. One that
//! is damaged or of another version counts as missing, and is written again.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use bytes::Bytes;

use crate::schema::Schema;

const HEADER: &[u8] = b"terrace-host 1\n";

pub(crate) struct Cache {
    pub(crate) dir: PathBuf,
}

impl Cache {
    pub(crate) fn protocol(&self, hash: &str) -> Option<u8> {
        self.read(&format!("{hash}.protocol"))?.first().copied()
    }

    pub(crate) fn schema(&self, hash: &str) -> Option<Schema> {
        Schema::from_bytes(&self.read(&format!("{hash}.schema"))?)
    }

    /// Without the file, the next host only has to ask again.
    pub(crate) fn keep_protocol(&self, hash: &str, protocol: u8) {
        let _ = self.write(&format!("{hash}.protocol"), &[protocol]);
    }

    pub(crate) fn keep_schema(&self, hash: &str, schema: &Schema) {
        let _ = self.write(&format!("{hash}.schema"), &schema.to_bytes());
    }

    fn read(&self, name: &str) -> Option<Bytes> {
        let file = Bytes::from(fs::read(self.dir.join(name)).ok()?);
        let (expected, content) = file.strip_prefix(HEADER)?.split_first_chunk()?;
        (checksum(name, content) == *expected).then(|| file.slice_ref(content))
    }

    fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        // A schema decides what is sensitive, so nobody else may write one.
        DirBuilder::new().recursive(true).mode(0o700).create(&self.dir)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
        [HEADER, &checksum(name, content), content].iter().try_for_each(|it| file.write_all(it))?;
        file.persist(self.dir.join(name))?;
        Ok(())
    }
}

fn checksum(name: &str, content: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(name.as_bytes());
    hasher.update(content);
    hasher.finalize().to_be_bytes()
}
