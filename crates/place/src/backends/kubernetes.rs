//! Secrets in a Kubernetes cluster.

use std::path::{Path, PathBuf};

use yaml_rust2::{Yaml, YamlLoader};

use super::{BackendType, USUAL};
use crate::url::{host, host_and_path};
use crate::{Checkout, Place, Server};

pub(super) const KUBERNETES: BackendType = BackendType {
    name: "kubernetes",
    locate: Some(locate),
    naming_options: &["secret_suffix"],
    collection_options: &["config_paths", "labels"],
    block_options: &["exec"],
    ..USUAL
};

fn locate(settings: &dyn Checkout) -> Result<Place, String> {
    let namespace = settings.or("namespace", &["KUBE_NAMESPACE"], "default")?;
    let suffix = settings.required("secret_suffix", &[])?;
    let spelt = settings.optional("host", &["KUBE_HOST"])?.map(|url| host(&url));
    Ok(Place {
        name: format!("{namespace}/tfstate-{}-{suffix}", settings.workspace()),
        spelt_server: spelt.or(settings.optional("config_context", &["KUBE_CTX"])?),
        stored_name: None,
        server: Some(cluster(settings)?),
    })
}

/// `host` wins over `in_cluster_config`, and that over the kubeconfig.
fn cluster(settings: &dyn Checkout) -> Result<Server, String> {
    if let Some(url) = settings.optional("host", &["KUBE_HOST"])? {
        return Ok(Server::Exact(host_and_path(&url)));
    }
    if settings.flag("in_cluster_config", &["KUBE_IN_CLUSTER_CONFIG"])? == Some(true) {
        // A kubeconfig knows the pod's own cluster by another address.
        return Ok(Server::Alias("in cluster".to_owned()));
    }
    let files = kubeconfigs(settings)?;
    let context = settings.optional("config_context", &["KUBE_CTX"])?;
    let cluster = settings.optional("config_context_cluster", &["KUBE_CTX_CLUSTER"])?;
    let documents: Vec<_> = files.iter().filter_map(|file| document(settings, file)).collect();
    if let Some(url) = server_in(&documents, context.as_deref(), cluster.as_deref()) {
        return Ok(Server::Exact(host_and_path(url)));
    }
    // The files may not have been written yet. Equal settings still lead to one cluster.
    let names = files.iter().map(|file| settings.name_of(file));
    Ok(Server::Alias(Vec::from_iter(names.chain(cluster.or(context))).join(" ")))
}

fn kubeconfigs(settings: &dyn Checkout) -> Result<Vec<PathBuf>, String> {
    let mut names = match settings.optional("config_path", &["KUBE_CONFIG_PATH"])? {
        Some(only) => vec![only],
        None => settings.list("config_paths")?,
    };
    if names.is_empty()
        && let Some(listed) = settings.variable("KUBE_CONFIG_PATHS")
    {
        names.extend(listed.split(':').map(String::from));
    }
    Ok(names.iter().map(|name| settings.real_path(&settings.expanded_path(name))).collect())
}

fn document(settings: &dyn Checkout, path: &Path) -> Option<Yaml> {
    // A pipe can be read only once, and is the engine's.
    if !path.is_file() {
        return None;
    }
    let text = settings.read(path)?;
    YamlLoader::load_from_str(text.trim_start_matches('\u{feff}')).ok()?.into_iter().next()
}

/// The URL of a cluster. Among several files, the first to define something wins.
fn server_in<'a>(
    documents: &'a [Yaml],
    context: Option<&'a str>,
    cluster: Option<&'a str>,
) -> Option<&'a str> {
    let entry = |list: &str, name: &str| {
        let mut entries = documents.iter().filter_map(|it| it[list].as_vec()).flatten();
        entries.find(|entry| entry["name"].as_str() == Some(name))
    };
    let mut current = documents.iter().filter_map(|it| it["current-context"].as_str());
    let context = context.or_else(|| current.find(|name| !name.is_empty()));
    let cluster = cluster.or_else(|| entry("contexts", context?)?["context"]["cluster"].as_str());
    entry("clusters", cluster?)?["cluster"]["server"].as_str()
}
