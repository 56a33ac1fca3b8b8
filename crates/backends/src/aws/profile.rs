//! The shared `config` and `credentials` files.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use terrace_statemgr::Error;

use crate::settings::Settings;

/// The settings of one section. An indented one is named `parent.child`.
pub(super) type Section = BTreeMap<String, String>;

pub(super) struct Profiles {
    /// By kind (`profile`, `sso-session`, `services`) and name.
    sections: BTreeMap<(String, String), Section>,
    /// The profile that an option or a variable names.
    pub(super) named: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum File {
    Config,
    Credentials,
}

impl Profiles {
    pub(super) fn load(settings: Settings<'_>) -> Result<Profiles, Error> {
        let named = settings.text_or("profile", &["AWS_PROFILE", "AWS_DEFAULT_PROFILE"])?;
        let mut profiles = Profiles { sections: BTreeMap::new(), named };
        let config = ["AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE"].map(|v| settings.variable(v));
        let config = config.into_iter().flatten().next();
        let credentials =
            settings.text_or("shared_credentials_file", &["AWS_SHARED_CREDENTIALS_FILE"])?;
        for (kind, option, single, default) in [
            (File::Config, "shared_config_files", config, "~/.aws/config"),
            (File::Credentials, "shared_credentials_files", credentials, "~/.aws/credentials"),
        ] {
            let mut paths = settings.list(option)?;
            if paths.is_empty() {
                paths.push(single.unwrap_or(default.into()));
            }
            for path in paths.iter().map(|path| settings.path(path)) {
                match std::fs::read(&path) {
                    Ok(bytes) => profiles.add(kind, &String::from_utf8_lossy(&bytes)),
                    Err(e)
                        if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                    Err(e) => {
                        return Err(Error::Settings(format!(
                            "cannot read {}: {e}",
                            path.display()
                        )));
                    }
                }
            }
        }
        Ok(profiles)
    }

    fn add(&mut self, file: File, text: &str) {
        let mut section = None;
        let mut parent = None;
        for line in text.trim_start_matches('\u{feff}').lines() {
            let content = without_comment(line).trim();
            if let Some(header) = content.strip_prefix('[') {
                let header = header.split(']').next().unwrap_or_default().trim();
                let key = match (file, header.split_once([' ', '\t'])) {
                    (File::Config, Some((kind, name))) => Some((kind, name.trim())),
                    (File::Config, None) if header != "default" => None,
                    _ => Some(("profile", header)),
                };
                section =
                    key.map(|(k, name)| self.sections.entry((k.into(), name.into())).or_default());
                parent = None;
            } else if let (Some(section), Some((key, value))) =
                (&mut section, content.split_once(['=', ':']))
            {
                let (key, value) = (key.trim().to_lowercase(), unquoted(value.trim()));
                match &parent {
                    Some(parent) if line.starts_with([' ', '\t']) => {
                        section.insert(format!("{parent}.{key}"), value.into());
                    }
                    _ if value.is_empty() => parent = Some(key),
                    _ => {
                        parent = None;
                        section.insert(key, value.into());
                    }
                }
            }
        }
    }

    pub(super) fn section(&self, kind: &str, name: &str) -> Option<&Section> {
        self.sections.get(&(kind.to_owned(), name.to_owned()))
    }

    pub(super) fn selected(&self) -> &str {
        self.named.as_deref().unwrap_or("default")
    }

    /// A setting of the selected profile.
    pub(super) fn setting(&self, key: &str) -> Option<&str> {
        self.section("profile", self.selected())?.get(key).map(String::as_str)
    }

    pub(super) fn endpoint(&self, service: &str) -> Option<&str> {
        let services = self.setting("services").and_then(|name| self.section("services", name));
        let own = services.and_then(|services| services.get(&format!("{service}.endpoint_url")));
        own.map(String::as_str).or(self.setting("endpoint_url"))
    }

    /// Names a way of signing in, used by the selected profile, that is not built here.
    pub(super) fn lacking(&self) -> Option<String> {
        let chain = std::iter::successors(self.section("profile", self.selected()), |profile| {
            self.section("profile", profile.get("source_profile")?)
        });
        let mut chain = chain.take(self.sections.len());
        chain.any(|profile| profile.contains_key("login_session")).then(|| "`aws login`".into())
    }
}

/// A comment starts a line, or follows white space.
fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices(['#', ';']).map(|(at, _)| &line[..at]);
    marks.find(|before| before.is_empty() || before.ends_with([' ', '\t'])).unwrap_or(line)
}

fn unquoted(value: &str) -> &str {
    let inner = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    inner('"').or(inner('\'')).unwrap_or(value)
}
