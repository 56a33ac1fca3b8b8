//! Where a state lives, spelt so that a backend and a read of it compare equal.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::eval::Value;
use crate::options::Layers;
use crate::paths;
use crate::syntax::{Attribute, Block, Expr};

/// Where a state lives. It holds no secret, and is the same in every checkout.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    kind: String,
    name: String,
    /// The server, where it is not the backend's usual one. One server can have many spellings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    server: Option<String>,
}

impl Location {
    /// The backend's type. A `cloud` block counts as `remote`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// For a local state, its file from the top.
    pub fn local_path(&self) -> Option<&str> {
        (self.kind == "local").then_some(&self.name)
    }

    /// An estate with no literal name is known by its root's path.
    pub(crate) fn of_estate(estate: &crate::Estate, path: &str) -> Self {
        let name = estate.name.clone().unwrap_or_else(|| format!("./{path}"));
        Self { kind: "estate".to_owned(), name, server: None }
    }

    pub(crate) fn without_server(&self) -> (&str, &str) {
        (&self.kind, &self.name)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            "local" | "http" => f.write_str(&self.name)?,
            kind => write!(f, "{kind}://{}", self.name)?,
        }
        self.server.iter().try_for_each(|server| write!(f, " at {server}"))
    }
}

/// Settings by name.
pub(crate) type Fields = BTreeMap<String, Value>;

/// The settings in a body, with each nested block as an object.
pub(crate) fn fields(
    attributes: &[Attribute],
    blocks: &[Block],
    value_of: &dyn Fn(&Expr) -> Value,
) -> Fields {
    let nested = |block: &Block| Value::Object(fields(&block.attributes, &block.blocks, value_of));
    let attributes =
        attributes.iter().map(|attribute| (attribute.name.clone(), value_of(&attribute.expr)));
    attributes.chain(blocks.iter().map(|block| (block.kind.clone(), nested(block)))).collect()
}

/// The settings of a backend or a read, and what their defaults come from.
pub(crate) struct Place<'a> {
    pub(crate) kind: &'a str,
    pub(crate) config: &'a Value,
    pub(crate) workspace: &'a str,
    pub(crate) env: Layers<'a>,
    pub(crate) top: &'a Path,
    /// The root's directory.
    pub(crate) dir: &'a Path,
}

/// Said of a URL that no engine takes, and whose host would show part of a password.
const NO_URL: &str = "is not a valid URL; percent-encode its password";

/// A part of a location, or why it is not known.
type Part<T = String> = Result<T, String>;

impl Place<'_> {
    pub(crate) fn locate(&self) -> Part<Location> {
        let (name, server) = match self.kind {
            "local" => (self.local()?, None),
            "s3" => (self.prefixed("workspace_key_prefix", "env:", None)?, self.s3_server()?),
            "oci" => {
                let object = self.prefixed(
                    "workspace_key_prefix",
                    "tf-state-env",
                    Some("terraform.tfstate"),
                )?;
                (format!("{}/{object}", self.required("namespace", &[])?), None)
            }
            "gcs" => self.gcs()?,
            "azurerm" | "azure" => {
                let account = self.required("storage_account_name", &[])?;
                let (container, key) =
                    (self.required("container_name", &[])?, self.required("key", &[])?);
                (format!("{account}/{container}/{key}{}", self.suffix("env:")), None)
            }
            "cos" | "oss" => {
                let prefix =
                    self.or("prefix", &[], if self.kind == "oss" { "env:" } else { "" })?;
                let key = self.or("key", &[], "terraform.tfstate")?;
                (joined(&[&self.required("bucket", &[])?, &prefix, &self.suffix(""), &key]), None)
            }
            "http" => (self.http()?, None),
            "pg" => self.pg()?,
            "consul" => {
                let address = self.or("address", &["CONSUL_HTTP_ADDR"], "127.0.0.1:8500")?;
                let centre = self.optional("datacenter", &[])?.unwrap_or_default();
                let server = joined(&[&host(&address), &centre]);
                (self.required("path", &[])? + &self.suffix("-env:"), Some(server))
            }
            "kubernetes" => self.kubernetes()?,
            "remote" | "cloud" => (self.remote()?, None),
            "inmem" => (format!("{}/{}", paths::name(self.top, self.dir), self.workspace), None),
            other => return Err(format!("`{other}` is not a backend that the engines have")),
        };
        Ok(Location { kind: family(self.kind).to_owned(), name, server })
    }

    fn local(&self) -> Part {
        let file = match self.workspace {
            "default" => self.or("path", &[], "terraform.tfstate")?,
            named => {
                format!(
                    "{}/{named}/terraform.tfstate",
                    self.or("workspace_dir", &[], "terraform.tfstate.d")?
                )
            }
        };
        let real = paths::real(&self.dir.join(&file));
        // An absolute path outside the project does not move with the checkout.
        let fixed = Path::new(&file).is_absolute() && !real.starts_with(self.top);
        Ok(if fixed { paths::text(&real) } else { paths::name(self.top, &real) })
    }

    /// A bucket's object, with the workspace in front of the key.
    fn prefixed(&self, setting: &str, usual: &str, usual_key: Option<&str>) -> Part {
        let bucket = self.required("bucket", &[])?;
        let key = match usual_key {
            Some(key) => self.or("key", &[], key)?,
            None => self.required("key", &[])?,
        };
        if self.workspace == "default" {
            return Ok(format!("{bucket}/{key}"));
        }
        let prefix = self.setting(setting)?.unwrap_or_else(|| usual.to_owned());
        Ok(joined(&[&bucket, &prefix, self.workspace, &key]))
    }

    fn s3_server(&self) -> Part<Option<String>> {
        let variables = ["AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL"];
        let endpoint = match self.optional("endpoints.s3", &[])? {
            None => self.optional("endpoint", &variables)?,
            some => some,
        };
        Ok(endpoint.map(|url| host(&url)).filter(|host| !host.contains(".amazonaws.com")))
    }

    fn gcs(&self) -> Part<(String, Option<String>)> {
        let file = format!("{}.tfstate", self.workspace);
        let name = joined(&[&self.required("bucket", &[])?, &self.or("prefix", &[], "")?, &file]);
        let variables =
            ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
        let server = self.optional("storage_custom_endpoint", &variables)?.map(|url| host(&url));
        Ok((name, server.filter(|host| !host.ends_with(".googleapis.com"))))
    }

    /// A query may name the state or hold a token, so it is kept as a hash, less what looks secret.
    fn http(&self) -> Part {
        if self.workspace != "default" {
            return Err(format!(
                "the http backend has no workspaces, and `{}` is selected",
                self.workspace
            ));
        }
        let address = self.required("address", &["TF_HTTP_ADDRESS"])?;
        let (url, query) = address.split_once('?').unwrap_or((&address, ""));
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        if host_and_port(&host(url)).is_none() {
            return Err(format!("`address` {NO_URL}"));
        }
        let path = rest.find('/').map_or("", |at| &rest[at..]);
        let secret = |pair: &&str| {
            let name = pair.split('=').next().unwrap_or_default().to_lowercase();
            ["token", "secret", "password", "auth", "signature"]
                .iter()
                .any(|word| name.contains(word))
        };
        let mut pairs: Vec<_> =
            query.split('&').filter(|pair| !pair.is_empty() && !secret(pair)).collect();
        pairs.sort_unstable();
        let name = format!("{scheme}://{}{path}", host(url));
        Ok(match pairs.is_empty() {
            true => name,
            false => format!("{name}?{}", hex::encode(&Sha256::digest(pairs.join("&"))[..6])),
        })
    }

    fn pg(&self) -> Part<(String, Option<String>)> {
        let connection = self.or("conn_str", &["PG_CONN_STR"], "")?;
        let pairs = connection_settings(&connection).ok_or(format!("`conn_str` {NO_URL}"))?;
        let get = |key: &str, variable: &str| {
            let given = pairs.iter().rev().find(|(name, value)| name == key && !value.is_empty());
            given.map(|(_, value)| value.as_str()).or(self.env.get(variable))
        };
        let database = get("dbname", "PGDATABASE").or(get("user", "PGUSER")).unwrap_or_default();
        let server = get("host", "PGHOST").unwrap_or("localhost").replace("localhost", "127.0.0.1");
        let schema = self.or("schema_name", &["PG_SCHEMA_NAME"], "terraform_remote_state")?;
        let table = self.or("table_name", &["PG_TABLE_NAME"], "states")?;
        Ok((
            format!("{database}/{schema}.{table}/{}", self.workspace),
            Some(format!("{server}:{}", get("port", "PGPORT").unwrap_or("5432"))),
        ))
    }

    fn kubernetes(&self) -> Part<(String, Option<String>)> {
        let namespace = self.or("namespace", &["KUBE_NAMESPACE"], "default")?;
        let name = format!(
            "{namespace}/tfstate-{}-{}",
            self.workspace,
            self.required("secret_suffix", &[])?
        );
        let server = self.optional("host", &["KUBE_HOST"])?.map(|url| host(&url));
        Ok((name, server.or(self.optional("config_context", &["KUBE_CTX"])?)))
    }

    fn remote(&self) -> Part {
        let variable = |name| if self.kind == "cloud" { vec![name] } else { Vec::new() };
        let server = self.or("hostname", &variable("TF_CLOUD_HOSTNAME"), "app.terraform.io")?;
        let organization = self.required("organization", &variable("TF_CLOUD_ORGANIZATION"))?;
        let workspace = match self.optional("workspaces.name", &[])? {
            Some(name) => name,
            None if self.workspace == "default" => {
                return Err("no remote workspace is selected".into());
            }
            None => self.or("workspaces.prefix", &[], "")? + self.workspace,
        };
        Ok(format!("{}/{organization}/{workspace}", server.to_lowercase()))
    }

    /// The workspace's name after `separator`, unless it is the default one.
    fn suffix(&self, separator: &str) -> String {
        if self.workspace == "default" {
            String::new()
        } else {
            format!("{separator}{}", self.workspace)
        }
    }

    /// A setting as text; `a.b` is `b` inside the block or object `a`.
    fn setting(&self, key: &str) -> Part<Option<String>> {
        let mut value = self.config.clone();
        for step in key.split('.') {
            if let Value::Unknown(why) = &value {
                return Err(format!("`{key}` is not known: {why}"));
            }
            // A read may give a nested block as a list of one.
            let first = value.elements().and_then(|items| items.first().cloned());
            match first.as_ref().unwrap_or(&value).get(step) {
                Some(inner) => value = inner.clone(),
                None => return Ok(None),
            }
        }
        match value.to_json() {
            None => {
                Err(format!("`{key}` is not known: {}", value.unknown_reason().unwrap_or_default()))
            }
            Some(Json::Null) => Ok(None),
            Some(Json::String(text)) => Ok(Some(text)),
            Some(Json::Array(_) | Json::Object(_)) => Err(format!("`{key}` is not text")),
            Some(scalar) => Ok(Some(scalar.to_string())),
        }
    }

    fn optional(&self, key: &str, variables: &[&str]) -> Part<Option<String>> {
        let inherited = || variables.iter().find_map(|name| self.env.get(name)).map(String::from);
        Ok(self.setting(key)?.filter(|text| !text.is_empty()).or_else(inherited))
    }

    fn or(&self, key: &str, variables: &[&str], usual: &str) -> Part {
        Ok(self.optional(key, variables)?.unwrap_or_else(|| usual.to_owned()))
    }

    fn required(&self, key: &str, variables: &[&str]) -> Part {
        self.optional(key, variables)?.ok_or_else(|| format!("`{key}` is not set"))
    }
}

/// The one name of backend types that share their states.
pub(crate) fn family(kind: &str) -> &str {
    match kind {
        "cloud" => "remote",
        "azure" => "azurerm",
        other => other,
    }
}

fn joined(parts: &[&str]) -> String {
    let steps = parts.iter().flat_map(|part| part.split('/')).filter(|step| !step.is_empty());
    steps.collect::<Vec<_>>().join("/")
}

/// The host and port of a URL, without credentials.
fn host(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default().to_lowercase();
    let host = host.strip_suffix(":443").or(host.strip_suffix(":80")).unwrap_or(&host);
    match host.strip_prefix("localhost") {
        Some(port) if port.is_empty() || port.starts_with(':') => format!("127.0.0.1{port}"),
        _ => host.to_owned(),
    }
}

/// `None` if the port is no number, as where a password with a bare `/` or `?` ends the host early.
fn host_and_port(server: &str) -> Option<(&str, &str)> {
    let parts = server.rsplit_once(':').filter(|_| !server.ends_with(']'));
    Some(parts.unwrap_or((server, "")))
        .filter(|(_, port)| port.bytes().all(|it| it.is_ascii_digit()))
}

/// The settings of a PostgreSQL connection string, in either of its forms, if it is valid.
fn connection_settings(text: &str) -> Option<Vec<(String, String)>> {
    let pair =
        |text: &str| text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned()));
    let Some(rest) = text.strip_prefix("postgres://").or(text.strip_prefix("postgresql://")) else {
        let tight: Vec<_> = text.split('=').map(str::trim).collect();
        let words = shell_words::split(&tight.join("=")).unwrap_or_default();
        return Some(words.iter().filter_map(|word| pair(word)).collect());
    };
    // The query may hold an `@` too, as in `user=me@server`.
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (login, server) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, port) = host_and_port(server)?;
    let user = login.split(':').next().unwrap_or_default();
    let named = [("user", user), ("host", host), ("port", port), ("dbname", database)];
    let named = named.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned()));
    Some(named.chain(query.split('&').filter_map(pair)).collect())
}
