//! The paths that Git tracks, read from its index file without starting Git.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// What an entry has before its hash: times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const MODE_OFFSET: usize = 24;
const SUBMODULE_MODE: u32 = 0o160_000;
const HAS_MORE_FLAGS: u16 = 0x4000;
const SKIP_WORKTREE: u16 = 0x4000;

pub(super) struct Entry<'a> {
    /// From the top of the checkout. A sparse index names whole directories, ending in `/`.
    pub(super) path: &'a Path,
    pub(super) is_submodule: bool,
    /// Whether a sparse checkout may have left it out.
    pub(super) is_sparse: bool,
}

/// Visits the entries of an index of version 2, 3 or 4. `None` if it stops at one it cannot read.
pub(super) fn read(index: &[u8], hash_bytes: usize, visit: &mut dyn FnMut(Entry)) -> Option<()> {
    let mut rest = index.strip_prefix(b"DIRC")?;
    let version = u32::from_be_bytes(take(&mut rest)?);
    let count = u32::from_be_bytes(take(&mut rest)?);
    if !(2..=4).contains(&version) {
        return None;
    }
    let mut name = Vec::new();
    for _ in 0..count {
        let before = rest.len();
        let mode = u32::from_be_bytes(take(&mut rest.get(MODE_OFFSET..)?)?);
        rest = rest.get(STAT_BYTES + hash_bytes..)?;
        let has_more = u16::from_be_bytes(take(&mut rest)?) & HAS_MORE_FLAGS != 0;
        let more = if has_more { u16::from_be_bytes(take(&mut rest)?) } else { 0 };
        // Version 4 gives each name as a change to the end of the one before.
        let kept = if version == 4 { name.len().checked_sub(number(&mut rest)?)? } else { 0 };
        name.truncate(kept);
        let end = rest.iter().position(|&byte| byte == 0)?;
        name.extend(&rest[..end]);
        rest = &rest[end + 1..];
        if version < 4 {
            let used = before - rest.len();
            rest = rest.get(used.next_multiple_of(8) - used..)?;
        }
        visit(Entry {
            path: Path::new(OsStr::from_bytes(&name)),
            is_submodule: mode == SUBMODULE_MODE,
            is_sparse: more & SKIP_WORKTREE != 0,
        });
    }
    Some(())
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

/// A number in Git's form of seven bits to a byte, where each further byte also adds one.
fn number(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = take(bytes)?;
        value = value.checked_add(usize::from(byte & 0x7f))?;
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
