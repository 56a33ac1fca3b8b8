//! Which reads of a member give way to values that the generated root passes in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use terrace_address::Key;
use terrace_config::{Read, ReadInstance, Target};
use terrace_hcl::syntax::Block;

use crate::{Error, Feed, MemberSpec, tree};

/// A read whose references lead to the values that are passed in.
pub(crate) struct WiredRead<'a> {
    pub(crate) read: &'a Read,
    pub(crate) node: usize,
    pub(crate) block: &'a Block,
    /// Its key in the value that is passed in, which is its address.
    pub(crate) key: String,
    /// Whether the instances of its module read different states.
    pub(crate) by_module: bool,
    /// Whether its outputs come straight from a module, and so may be null.
    pub(crate) has_nulls: bool,
    /// `None` if its block is taken out of the copy, as it always is in a group.
    pub(crate) kept: Option<Overlay>,
}

/// What is laid over the result of a read whose block stays.
pub(crate) enum Overlay {
    /// The planned outputs, for those of its instances that have any.
    WithPlanned,
    /// Unknown values for these outputs.
    WithUnknown(BTreeSet<String>),
}

impl<'a> WiredRead<'a> {
    pub(crate) fn new(member: &MemberSpec, read: &'a Read, node: usize, block: &'a Block) -> Self {
        let mut targets = BTreeMap::new();
        let by_module = read.instances.iter().any(|instance| {
            *targets.entry(key_text(instance.key.as_ref())).or_insert(&instance.target)
                != &instance.target
        });
        let has_nulls =
            read.instances.iter().any(|one| matches!(feed(member, one), Some(Feed::Member)));
        Self { read, node, block, key: read.address(), by_module, has_nulls, kept: None }
    }

    /// The keys that lead to one of its instances in the value that is passed in.
    pub(crate) fn keys(&self, instance: &ReadInstance) -> Vec<String> {
        let mut keys = vec![self.key.clone()];
        if self.by_module {
            keys.extend(instance.module_keys.iter().map(|key| key_text(key.as_ref())));
        }
        if self.block.is_repeated() {
            keys.push(key_text(instance.key.as_ref()));
        }
        keys
    }
}

/// The reads of a member that cannot stay as they are: those with a feed of their own, and those
/// that would look for a local state in the wrong directory.
pub(crate) fn wired<'a>(member: &MemberSpec<'a>) -> Result<Vec<WiredRead<'a>>, Error> {
    let mut found = Vec::new();
    for read in &member.instance.reads {
        if !read.instances.iter().any(|one| feed(member, one).is_some() || is_relative_read(one)) {
            continue;
        }
        let (node, block) = tree::read_block(member.instance, read).ok_or_else(|| {
            Error::of(
                &member.instance.id,
                format!("{} cannot be wired; run it alone", read.address()),
            )
        })?;
        found.push(WiredRead::new(member, read, node, block));
    }
    Ok(found)
}

/// What feeds one instance of a read, unless it is the stored state.
pub(crate) fn feed<'a>(member: &'a MemberSpec, read: &ReadInstance) -> Option<&'a Feed> {
    let Target::Instance(id) = &read.target else { return None };
    member.feeds.get(id).filter(|feed| !matches!(feed, Feed::Stored(_)))
}

/// Whether a read finds its state from the working directory.
pub fn is_relative_read(read: &ReadInstance) -> bool {
    let path = read.config.get(local_setting(read).0).and_then(|path| path.as_str());
    read.kind.as_deref() == Some("local") && !path.is_some_and(|path| Path::new(path).is_absolute())
}

/// The setting of the local backend that says where a read's state is, and its default.
pub(crate) fn local_setting(read: &ReadInstance) -> (&'static str, &'static str) {
    match read.workspace.as_deref() {
        None | Some("default") => ("path", "terraform.tfstate"),
        Some(_) => ("workspace_dir", "terraform.tfstate.d"),
    }
}

/// An instance key as the key of an object.
fn key_text(key: Option<&Key>) -> String {
    match key {
        None => String::new(),
        Some(Key::String(text)) => text.clone(),
        Some(Key::Int(index)) => index.to_string(),
    }
}
