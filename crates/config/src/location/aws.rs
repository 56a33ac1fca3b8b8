//! Which store an `s3` backend uses: a partition of AWS, or what a custom endpoint leads to.

use std::collections::BTreeMap;

use super::place::{Part, Place};
use super::server::Server;
use super::url::host;
use crate::syntax::File;

/// How the regions' names start in each partition but the usual one. Each has its own buckets.
const PARTITIONS: [(&str, &str); 7] = [
    ("cn-", "aws-cn"),
    ("us-gov-", "aws-us-gov"),
    ("us-iso-", "aws-iso"),
    ("us-isob-", "aws-iso-b"),
    ("us-isof-", "aws-iso-f"),
    ("eu-isoe-", "aws-iso-e"),
    ("eusc-", "aws-eusc"),
];

/// The settings of the shared files, by section. An indented one is named `parent.child`.
type Sections = BTreeMap<String, BTreeMap<String, String>>;

impl Place<'_> {
    pub(super) fn s3_store(&self) -> Part<Server> {
        let sections = self.aws_sections()?;
        let profile = self.or("profile", &["AWS_PROFILE", "AWS_DEFAULT_PROFILE"], "default")?;
        let get = |section: &str, key: &str| sections.get(section)?.get(key).cloned();
        let of_profile = |key: &str| get(&format!("profile {profile}"), key);
        let variable = |name: &str| self.env.get(name).map(String::from);

        let mut endpoint = match self.optional("endpoints.s3", &[])? {
            None => self.optional("endpoint", &["AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT"])?,
            given => given,
        };
        let ignores = variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")
            .or_else(|| of_profile("ignore_configured_endpoint_urls"));
        if !ignores.is_some_and(|it| it.eq_ignore_ascii_case("true")) {
            endpoint = (endpoint.or_else(|| variable("AWS_ENDPOINT_URL")))
                .or_else(|| {
                    get(&format!("services {}", of_profile("services")?), "s3.endpoint_url")
                })
                .or_else(|| of_profile("endpoint_url"));
        }
        if let Some(url) = endpoint {
            let host = host(&url);
            // A load balancer in front of another store has a name under Amazon's domain too.
            let is_s3 = host.contains(".amazonaws.")
                && host.split('.').any(|label| label == "s3" || label.starts_with("s3-"));
            return Ok(if is_s3 { partition(&host) } else { Server::at(&url) });
        }
        let region = self.optional("region", &["AWS_REGION", "AWS_DEFAULT_REGION"])?;
        let region = region.or_else(|| of_profile("region"));
        Ok(region.map_or(Server::Alias("aws".to_owned()), |region| partition(&region)))
    }

    fn aws_sections(&self) -> Part<Sections> {
        let config = ["AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE"];
        let config = config.into_iter().find_map(|name| self.env.get(name));
        let variables = ["AWS_SHARED_CREDENTIALS_FILE"];
        let credentials = self.or("shared_credentials_file", &variables, "~/.aws/credentials")?;
        let mut sections = Sections::new();
        for (setting, single) in [
            ("shared_config_files", config.unwrap_or("~/.aws/config")),
            ("shared_credentials_files", &credentials),
        ] {
            let mut paths = self.list(setting)?;
            if paths.is_empty() {
                paths.push(single.to_owned());
            }
            // A pipe can be read only once, and is the engine's.
            let files = paths.iter().map(|path| self.file(path)).filter(|path| path.is_file());
            for file in files.filter_map(|path| File::read(&path).ok()) {
                add_sections(&mut sections, file.text());
            }
        }
        Ok(sections)
    }
}

/// The partition of a region, or of a host that has a region in its name.
fn partition(name: &str) -> Server {
    let labels = || name.split('.').map(|label| label.trim_start_matches("s3-"));
    let found = PARTITIONS.iter().find(|(start, _)| labels().any(|it| it.starts_with(start)));
    Server::Exact(found.map_or("aws", |(_, partition)| partition).to_owned())
}

fn add_sections(sections: &mut Sections, text: &str) {
    let (mut section, mut parent) = (String::new(), None);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let words = line.split_whitespace().take_while(|word| !word.starts_with(['#', ';']));
        let content = Vec::from_iter(words).join(" ");
        if let Some(header) = content.strip_prefix('[') {
            let header = header.split(']').next().unwrap_or_default().trim();
            let kind = if header.contains(' ') { "" } else { "profile " };
            (section, parent) = (format!("{kind}{header}"), None);
        } else if let Some((key, value)) = content.split_once('=') {
            let (mut key, value) =
                (key.trim().to_lowercase(), value.trim_matches([' ', '"', '\'']));
            match &parent {
                Some(parent) if line.starts_with([' ', '\t']) => key = format!("{parent}.{key}"),
                _ => parent = value.is_empty().then(|| key.clone()),
            }
            if !value.is_empty() {
                sections.entry(section.clone()).or_default().insert(key, value.to_owned());
            }
        }
    }
}
