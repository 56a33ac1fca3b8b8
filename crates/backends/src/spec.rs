use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};
use terrace_engine::{Engine, Kind};
use terrace_place::{BackendType, Endpoints, Profiles};

use crate::native;
use crate::settings::Settings;

/// Everything that decides where one state is and how it is reached.
#[derive(Clone)]
pub struct Spec {
    /// The label of the `backend` block, or `cloud`.
    pub kind: String,
    /// The block's options, with any `-backend-config` merged in. Null counts as unset.
    pub config: Map<String, Json>,
    /// The workspace, usually `default`.
    pub workspace: String,
    /// The root's real directory, where relative paths start.
    pub dir: PathBuf,
    /// The complete environment that the engine would have.
    pub env: BTreeMap<String, String>,
}

/// How a backend's state can be read, written and locked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Support {
    /// By [`Backends::open`](crate::Backends::open).
    Native,
    /// By [`Backends::open_through_engine`](crate::Backends::open_through_engine).
    ThroughEngine,
    /// Only by a stock run in the root's own directory, for the given reason.
    Alone(String),
}

impl Spec {
    /// The default workspace of a backend with no options, in an empty environment.
    pub fn new(kind: &str, dir: &Path) -> Spec {
        Spec {
            kind: kind.to_owned(),
            config: Map::new(),
            workspace: "default".into(),
            dir: dir.to_owned(),
            env: BTreeMap::new(),
        }
    }

    /// How this backend is supported, with these options and in this environment. For an engine
    /// older than 1.7, ask [`support_with`](Self::support_with).
    pub fn support(&self) -> Support {
        let kind = &self.kind;
        if BackendType::of(kind).runs_on_server {
            Support::Alone(format!("the {kind} backend may plan and apply on its own servers"))
        } else if native::of(self).is_ok() {
            Support::Native
        } else {
            Support::ThroughEngine
        }
    }

    /// As [`support`](Self::support), for the root of this engine. Before 1.7 the engines rank
    /// AWS profiles and endpoints differently, and write without checksums.
    pub fn support_with(&self, engine: &Engine) -> Support {
        let is_old = matches!(engine.kind, Kind::Terraform | Kind::Tofu)
            && (engine.version.major, engine.version.minor) < (1, 7);
        let settings = Settings::of(self);
        if is_old
            && self.kind == "s3"
            && let Ok(profiles) = Profiles::load(&settings)
            && let Ok(endpoints) = Endpoints::of(&settings, &profiles)
            && (profiles.is_in_use() || endpoints.has_custom())
        {
            return Support::ThroughEngine;
        }
        self.support()
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut spec = f.debug_struct("Spec");
        spec.field("kind", &self.kind).field("workspace", &self.workspace).field("dir", &self.dir);
        spec.finish_non_exhaustive()
    }
}
