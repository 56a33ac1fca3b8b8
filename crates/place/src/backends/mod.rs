//! Every type of backend that terrace knows.
//!
//! A new one is a file in this directory with its [`BackendType`], and an entry in [`ALL`]. Its
//! roots are then planned and ordered, and its states are read, locked and written through the engine.

mod azurerm;
mod consul;
mod cos;
mod gcs;
mod http;
mod inmem;
mod kubernetes;
mod local;
mod oci;
mod oss;
mod pg;
mod remote;
mod s3;

pub use self::http::http_address;
pub use self::local::local_file;
pub use self::s3::s3_key;
use crate::{Checkout, Place};

const ALL: &[&BackendType] = &[
    &azurerm::AZURE,
    &azurerm::AZURERM,
    &consul::CONSUL,
    &cos::COS,
    &gcs::GCS,
    &http::HTTP,
    &inmem::INMEM,
    &kubernetes::KUBERNETES,
    &local::LOCAL,
    &oci::OCI,
    &oss::OSS,
    &pg::PG,
    &remote::CLOUD,
    &remote::REMOTE,
    &s3::S3,
];

/// What holds for a backend whose file does not say otherwise, and for one that terrace does not know.
const USUAL: BackendType = BackendType {
    name: "",
    same_as: None,
    locate: None,
    name_is_address: false,
    naming_options: &[],
    collection_options: &[],
    block_options: &[],
    secret_options: &[],
    has_workspaces: true,
    workspace_suffix: None,
    placeholder: Placeholder::InEveryWorkspace,
    lock: Lock::Recorded,
    runs_on_server: false,
};

/// What terrace knows of one type of backend.
#[derive(Debug)]
#[non_exhaustive]
pub struct BackendType {
    /// The label of its `backend` block, or `cloud`.
    name: &'static str,
    /// The type whose states it shares.
    same_as: Option<&'static str>,
    locate: Option<Locate>,
    /// Whether the name of a state is a path or a URL, and so is shown without the backend's type.
    pub name_is_address: bool,
    /// The options that are equal in a read and a backend of one state, if both are known. A read's
    /// type may not be known, so those of all types are compared.
    naming_options: &'static [&'static str],
    /// The options that are lists or objects, which `-backend-config` gives as expressions.
    pub collection_options: &'static [&'static str],
    /// The options that are written as blocks. Any other object is an attribute.
    pub block_options: &'static [&'static str],
    /// Parts of the names of its secret options and variables, beyond the usual words. A name that
    /// has one is hidden in every root, since variables belong to no backend. So make them distinctive.
    secret_options: &'static [&'static str],
    /// Whether it has any workspace but the default one.
    pub has_workspaces: bool,
    /// For a backend that takes the lock whenever a named workspace is opened: an option, and what
    /// joins the workspace's name to it. The default workspace of that value has the same state and
    /// lock, and can be read while the lock is held.
    pub workspace_suffix: Option<(&'static str, &'static str)>,
    /// Where the engine stores an empty state merely on opening one that does not exist.
    pub placeholder: Placeholder,
    /// How it locks a state.
    pub lock: Lock,
    /// Whether it may plan and apply on its own servers. Such a backend has no default workspace,
    /// and only the root's own engine reaches its states.
    pub runs_on_server: bool,
}

type Locate = fn(&dyn Checkout) -> Result<Place, String>;

/// Where a backend may hold an empty state though nothing was ever applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// In no workspace.
    Nowhere,
    /// In all but the default one.
    InNamedWorkspaces,
    /// In any.
    InEveryWorkspace,
}

/// How a backend locks a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    /// A record names the holder, and stays until it is removed.
    Recorded,
    /// A database session holds it. Nothing records who that is.
    Session,
    /// It is recorded, and only the process that holds it can write the state.
    Lease,
}

impl BackendType {
    /// The type of this name. One that terrace does not know has the usual traits, and no place.
    pub fn of(name: &str) -> &'static Self {
        ALL.iter().copied().find(|it| it.name == name).unwrap_or(&USUAL)
    }

    /// The one name of the types that share their states, such as `remote` for `cloud`.
    pub fn family(name: &str) -> &str {
        Self::of(name).same_as.unwrap_or(name)
    }

    /// Where these settings of the type `name` put a state, or why that is not known.
    pub fn locate(name: &str, settings: &dyn Checkout) -> Result<Place, String> {
        match Self::of(name).locate {
            Some(locate) => locate(settings),
            None => Err(format!("`{name}` is not a backend that this terrace knows")),
        }
    }

    /// The options of all types that are equal in a read and a backend of one state, if both are known.
    pub fn naming_options() -> impl Iterator<Item = &'static str> {
        ALL.iter().flat_map(|it| it.naming_options).copied()
    }
}

/// Whether an option or an environment variable of this name may hold a secret, in any backend.
pub fn is_secret_option(name: &str) -> bool {
    const USUAL_WORDS: &[&str] = &[
        "access_key",
        "credentials",
        "encryption_key",
        "password",
        "private_key",
        "secret",
        "tf_encryption",
        "token",
    ];
    let name = name.to_lowercase();
    let mut parts = USUAL_WORDS.iter().chain(ALL.iter().flat_map(|it| it.secret_options));
    parts.any(|part| name.contains(part))
}
