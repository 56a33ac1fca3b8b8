//! Remote modules, downloaded by the engine with the user's credentials, once per version.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use sha2::{Digest, Sha256};
use terrace_config::eval::quote;
use terrace_config::{ModuleRequest, ModuleSource};
use terrace_review::Step;

use super::scratch::Scratch;
use super::{as_lines, engine_errors, neutral_environment};
use crate::Tools;
use crate::pool::acquire;

type Fetched = Result<PathBuf, String>;

/// What one run has fetched, so that every analysis of a root sees the same modules.
#[derive(Default)]
pub(crate) struct Downloads(Mutex<BTreeMap<String, Arc<OnceLock<Fetched>>>>);

pub(crate) struct Fetcher<'a> {
    pub(crate) tools: &'a Tools,
    pub(crate) scratch: Arc<Scratch>,
    pub(crate) downloads: &'a Downloads,
}

impl Fetcher<'_> {
    fn download(&self, request: &ModuleRequest<'_>, call: &str, key: &str) -> Fetched {
        let kept = self.scratch.cache_dir("modules").map_err(text)?.join(key);
        let pinned = is_pinned(request.source, request.version);
        if pinned && kept.exists() {
            return module_dir(&kept);
        }
        let engine = (self.tools.engines())
            .find(&request.engine.program, request.root_dir, request.env)
            .map_err(text)?;
        let dir = self.scratch.fresh_dir().map_err(text)?;
        std::fs::write(dir.join("main.tf"), call).map_err(text)?;
        let get = engine.command(&dir, &neutral_environment(request.env), ["get", "-no-color"]);
        let run = || get.run(self.tools.interrupt());
        let output = self.tools.events().step(Step::Fetch, &[], run).map_err(text)?;
        if !output.success() {
            return Err(as_lines(&engine_errors(&output)));
        }
        // Another run may have got there first, and then this run keeps its own copy.
        let moved = pinned && std::fs::rename(&dir, &kept).is_ok();
        module_dir(if moved { &kept } else { &dir })
    }
}

impl ModuleSource for Fetcher<'_> {
    fn fetch(&self, request: &ModuleRequest<'_>) -> Fetched {
        let version = request.version.map(|version| format!("  version = {}\n", quote(version)));
        let (source, version) = (quote(request.source), version.unwrap_or_default());
        let call = format!("module \"m\" {{\n  source = {source}\n{version}}}\n");
        // Each engine has its own default registry.
        let name = format!("{:?}\n{call}", request.engine.dialect);
        let key = hex::encode(&Sha256::digest(name)[..12]);
        let once = acquire(&self.downloads.0).entry(key.clone()).or_default().clone();
        once.get_or_init(|| self.download(request, &call, &key)).clone()
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn module_dir(stub: &Path) -> Fetched {
    let manifest = std::fs::read(stub.join(".terraform/modules/modules.json")).map_err(text)?;
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).map_err(text)?;
    let mut modules = manifest["Modules"].as_array().into_iter().flatten();
    let dir = modules.find(|module| module["Key"] == "m").and_then(|module| module["Dir"].as_str());
    dir.map(|dir| stub.join(dir)).ok_or_else(|| "the engine did not say where it put it".to_owned())
}

/// Whether the source names one version, so that a copy can serve later runs too.
fn is_pinned(source: &str, version: Option<&str>) -> bool {
    let release = |text: &str| {
        let parts: Vec<_> = text.strip_prefix('v').unwrap_or(text).split('.').collect();
        parts.len() == 3 && parts.iter().all(|part| part.parse::<u64>().is_ok())
    };
    let commit = |text: &str| text.len() == 40 && text.bytes().all(|b| b.is_ascii_hexdigit());
    match version {
        Some(version) => release(version.trim_start_matches(['=', ' '])),
        None => (source.split(['?', '&']).skip(1))
            .filter_map(|pair| pair.strip_prefix("ref="))
            .any(|name| release(name) || commit(name)),
    }
}

#[cfg(test)]
mod tests {
    use super::is_pinned;

    #[test]
    fn only_one_version_is_kept_between_runs() {
        assert!(is_pinned("acme/vpc/aws", Some("= 1.2.3")));
        assert!(is_pinned("git::file:///m?depth=1&ref=v1.2.3", None));
        assert!(!is_pinned("acme/vpc/aws", Some("~> 1.2.3")));
        assert!(!is_pinned("acme/vpc/aws", None));
        assert!(!is_pinned("git::file:///m?ref=main", None));
    }
}
