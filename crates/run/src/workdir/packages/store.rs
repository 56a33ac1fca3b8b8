//! Directories that are kept under the hash of their content.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::workdir::files::{copy_tree, make_dir, private_dir, write_whole};

/// One directory of packages. Any number of processes may use it at once, without a lock, since
/// a package arrives and leaves by a rename.
pub(super) struct Store {
    pub(super) dir: PathBuf,
    pub(super) kind: Kind,
}

/// What a package is, which decides how it is hashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Hashed as the engine does for a lock file.
    Provider,
    /// The same, but with execute bits, and without `.git`, which differs in every clone.
    Module,
}

/// The SHA-256 of a package, in hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Hash(String);

impl Hash {
    /// The hash that a lock file spells as `h1:…`. `None` for another scheme.
    pub(super) fn from_h1(text: &str) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(text.strip_prefix("h1:")?).ok()?;
        hex::encode(bytes).try_into().ok()
    }

    pub(super) fn to_h1(&self) -> String {
        format!("h1:{}", BASE64_STANDARD.encode(hex::decode(&self.0).unwrap_or_default()))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Hash {
    type Error = &'static str;

    /// A hash becomes a file name, so nothing else may pass for one.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let valid = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if valid { Ok(Self(text)) } else { Err("not a SHA-256 hash") }
    }
}

impl Store {
    /// The package with this hash, if it is there and whole. A damaged one is removed.
    ///
    /// It is read again only if some file's inode, size or change time is not what it was.
    pub(super) fn get(&self, hash: &Hash) -> Option<PathBuf> {
        let package = self.dir.join(&hash.0);
        if !package.exists() {
            return None;
        }
        let stamp = stamp(&package, self.kind).ok();
        if stamp.is_some() && fs::read_to_string(self.stamp_file(hash)).ok() == stamp {
            return Some(package);
        }
        if is_whole(&package, self.kind, hash) {
            self.note_checked(hash, stamp);
            return Some(package);
        }
        if let Ok(bin) = private_dir(&self.dir, "tmp-") {
            let _ = fs::rename(&package, bin.path().join("damaged"));
        }
        None
    }

    /// Keeps a package whose hash is known, and leaves the original as it is.
    pub(super) fn copy_in(&self, from: &Path, hash: &Hash) -> io::Result<PathBuf> {
        if let Some(package) = self.get(hash) {
            return Ok(package);
        }
        make_dir(&self.dir).map_err(io::Error::other)?;
        let staging = private_dir(&self.dir, "tmp-").map_err(io::Error::other)?;
        let copy = staging.path().join("package");
        copy_tree(from, &copy)?;
        let renamed = fs::rename(&copy, self.dir.join(&hash.0));
        // The rename fails if another process was first, and its package serves as well.
        let changed = || io::Error::other(format!("{} changed while it was read", from.display()));
        self.get(hash).ok_or_else(|| renamed.err().unwrap_or_else(changed))
    }

    /// Keeps a package whose hash is known, and removes the original.
    pub(super) fn move_in(&self, from: &Path, hash: &Hash) -> io::Result<PathBuf> {
        make_dir(&self.dir).map_err(io::Error::other)?;
        let package = self.dir.join(&hash.0);
        if fs::rename(from, &package).is_ok() {
            self.note_checked(hash, stamp(&package, self.kind).ok());
            return Ok(package);
        }
        let package = self.copy_in(from, hash)?;
        fs::remove_dir_all(from).map(|()| package)
    }

    fn stamp_file(&self, hash: &Hash) -> PathBuf {
        self.dir.join(format!("{}.checked", hash.0))
    }

    fn note_checked(&self, hash: &Hash, stamp: Option<String>) {
        if let Some(stamp) = stamp {
            // Without the note, the package is only read again.
            let _ = write_whole(&self.stamp_file(hash), stamp.as_bytes());
        }
    }
}

/// The hash of the package in a directory.
pub(super) fn hash(package: &Path, kind: Kind) -> io::Result<Hash> {
    let mut listing = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    for (name, metadata) in files(package, kind)? {
        let (path, mut content) = (package.join(&name), Sha256::new());
        if metadata.is_symlink() {
            content.update(b"link to ");
            content.update(fs::read_link(path)?.as_os_str().as_bytes());
        } else {
            let mut file = File::open(path)?;
            while let count @ 1.. = file.read(&mut buffer)? {
                content.update(&buffer[..count]);
            }
        }
        listing.update(hex::encode(content.finalize()));
        listing.update(if kind == Kind::Module && is_program(&metadata) { " *" } else { "  " });
        listing.update(name.as_os_str().as_bytes());
        listing.update("\n");
    }
    Ok(Hash(hex::encode(listing.finalize())))
}

/// A short name for any text, which does not reveal the text.
pub(super) fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}

fn is_whole(package: &Path, kind: Kind, expected: &Hash) -> bool {
    let runs = || files(package, kind).is_ok_and(|all| all.iter().any(|(_, it)| is_program(it)));
    hash(package, kind).is_ok_and(|hash| hash == *expected) && (kind == Kind::Module || runs())
}

fn is_program(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o100 != 0
}

/// A text that changes whenever a file of the package does.
pub(super) fn stamp(package: &Path, kind: Kind) -> io::Result<String> {
    let describe = |(name, it): (PathBuf, Metadata)| {
        (name, it.dev(), it.ino(), it.size(), it.mode(), it.ctime(), it.ctime_nsec())
    };
    let described: Vec<_> = files(package, kind)?.into_iter().map(describe).collect();
    Ok(digest(&format!("{described:?}")))
}

/// The files and links of a package, in the order of the bytes of their relative paths.
fn files(package: &Path, kind: Kind) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(dir) = pending.pop() {
        for entry in fs::read_dir(package.join(&dir))? {
            let entry = entry?;
            if kind == Kind::Module && entry.file_name() == ".git" {
                continue;
            }
            let (name, metadata) = (dir.join(entry.file_name()), entry.metadata()?);
            if metadata.is_dir() {
                pending.push(name);
            } else if metadata.is_file() || metadata.is_symlink() {
                found.push((name, metadata));
            }
        }
    }
    found.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    Ok(found)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn package(dir: &Path) -> PathBuf {
        let package = dir.join("download");
        fs::create_dir_all(package.join("docs")).unwrap();
        fs::write(package.join("docs/readme"), "text").unwrap();
        fs::write(package.join("program"), "code").unwrap();
        set_mode(&package.join("program"), 0o755);
        package
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn any_damage_removes_a_package_and_it_can_be_stored_again() {
        let damages: [fn(&Path); 4] = [
            |package| fs::write(package.join("program"), "other").unwrap(),
            |package| fs::write(package.join("extra"), "").unwrap(),
            |package| fs::remove_file(package.join("docs/readme")).unwrap(),
            |package| set_mode(&package.join("program"), 0o644),
        ];
        for kind in [Kind::Provider, Kind::Module] {
            let dir = tempfile::tempdir().unwrap();
            let store = Store { dir: dir.path().join("store"), kind };
            for damage in damages {
                let download = package(dir.path());
                let hash = hash(&download, kind).unwrap();
                let stored = store.move_in(&download, &hash).unwrap();
                assert!(!download.exists());
                assert_eq!(store.get(&hash), Some(stored.clone()));
                damage(&stored);
                assert_eq!(store.get(&hash), None);
                assert!(!stored.exists());
            }
        }
    }

    #[test]
    fn a_copy_is_refused_under_a_hash_that_it_does_not_have() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store { dir: dir.path().join("store"), kind: Kind::Module };
        let download = package(dir.path());
        let before = hash(&download, Kind::Module).unwrap();
        fs::create_dir(download.join(".git")).unwrap();
        fs::write(download.join(".git/index"), "any").unwrap();
        assert_eq!(hash(&download, Kind::Module).unwrap(), before);
        fs::write(download.join("program"), "edited").unwrap();
        assert!(store.copy_in(&download, &before).is_err());
        assert_eq!(store.get(&before), None);
    }

    #[test]
    fn only_a_hash_names_a_package() {
        let h1 = format!("h1:{}", BASE64_STANDARD.encode([0xfb; 32]));
        assert_eq!(Hash::from_h1(&h1).unwrap().to_h1(), h1);
        assert_eq!(Hash::from_h1("h1:"), None);
        assert_eq!(Hash::from_h1(&h1.replace("h1", "zh")), None);
        assert!(serde_json::from_str::<Hash>("\"../elsewhere\"").is_err());
    }
}
