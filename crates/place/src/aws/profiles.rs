//! AWS's shared `config` and `credentials` files, merged as the SDK for Go merges them.

use std::collections::BTreeMap;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use crate::Options;

/// The settings of one section. An indented one is named `parent.child`.
pub type Section = BTreeMap<String, String>;

/// By header, as in `profile work`.
type Sections = BTreeMap<String, Section>;

pub(super) const KEY_PAIR: [&str; 2] = ["aws_access_key_id", "aws_secret_access_key"];

/// The SDK takes these only from the first file that has their section.
const NEVER_MERGED: [&str; 3] = ["endpoint_url", "services", "ignore_configured_endpoint_urls"];

/// The profiles and other sections of the shared files. They hold secrets.
pub struct Profiles {
    /// False if the engine may find more: a file is a pipe, or is looked for in a home directory
    /// that `HOME` does not name.
    pub is_complete: bool,
    /// The profile that an option or a variable names.
    named: Option<String>,
    sections: Sections,
}

impl Profiles {
    /// Reads the files. One that cannot be opened counts as empty, as in the SDK. So does a pipe,
    /// which can be read only once and is left to the engine.
    pub fn load<O: Options + ?Sized>(options: &O) -> Result<Profiles, O::Error> {
        let named = options.optional("profile", &["AWS_PROFILE", "AWS_DEFAULT_PROFILE"])?;
        let [config, credentials] = files(options)?;
        let is_out_of_reach = |path: &PathBuf| {
            path.starts_with(options.dir().join("~"))
                || path.metadata().is_ok_and(|file| file.file_type().is_fifo())
        };
        let is_complete = !config.iter().chain(&credentials).any(is_out_of_reach);
        let mut sections = read(&config);
        if let Some(default) = sections.remove("default") {
            sections.entry("profile default".to_owned()).or_insert(default);
        }
        for (name, section) in read(&credentials) {
            merge(&mut sections, format!("profile {name}"), section);
        }
        Ok(Profiles { is_complete, named, sections })
    }

    /// A section by its kind (`profile`, `sso-session` or `services`) and name.
    pub fn section(&self, kind: &str, name: &str) -> Option<&Section> {
        self.sections.get(&format!("{kind} {name}"))
    }

    /// The name of the profile in use.
    pub fn selected(&self) -> &str {
        self.named.as_deref().unwrap_or("default")
    }

    /// A setting of the profile in use.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.section("profile", self.selected())?.get(key).map(String::as_str)
    }

    /// Whether a profile is in use: one is named, or there is a default one.
    pub fn is_in_use(&self) -> bool {
        self.named.is_some() || self.section("profile", "default").is_some()
    }
}

/// The config files and the credentials files, each in order. They need not exist.
fn files<O: Options + ?Sized>(options: &O) -> Result<[Vec<PathBuf>; 2], O::Error> {
    let listed = |name: &str, single: Option<String>, usual: PathBuf| {
        let mut paths = options.list(name)?;
        if paths.is_empty() {
            paths.extend(single);
        }
        let paths = Vec::from_iter(paths.iter().map(|path| options.expanded_path(path)));
        Ok(if paths.is_empty() { vec![usual] } else { paths })
    };
    // The SDK reads this variable itself, and expands nothing in it.
    let config = options.variable("AWS_CONFIG_FILE").map(|path| options.dir().join(path));
    let config = config.unwrap_or_else(|| options.expanded_path("~/.aws/config"));
    let older = options.optional("shared_credentials_file", &[])?;
    let credentials = options.variable("AWS_SHARED_CREDENTIALS_FILE").or(older);
    Ok([
        listed("shared_config_files", options.variable("AWS_SHARED_CONFIG_FILE"), config)?,
        listed(
            "shared_credentials_files",
            credentials,
            options.expanded_path("~/.aws/credentials"),
        )?,
    ])
}

fn read(paths: &[PathBuf]) -> Sections {
    let mut all = Sections::new();
    for bytes in paths.iter().filter(|it| it.is_file()).filter_map(|it| std::fs::read(it).ok()) {
        for (header, section) in parse(&String::from_utf8_lossy(&bytes)) {
            merge(&mut all, header, section);
        }
    }
    all
}

/// Adds a section of a later file. Half a key pair is an error only in a profile's last file, so
/// it is kept from that one alone, and is never completed from another.
fn merge(sections: &mut Sections, header: String, mut later: Section) {
    let Some(earlier) = sections.get_mut(&header) else {
        sections.insert(header, later);
        return;
    };
    let keys_in = |it: &Section| KEY_PAIR.iter().filter(|key| it.contains_key(**key)).count();
    if keys_in(&later) > 0 || keys_in(earlier) == 1 {
        earlier.retain(|key, _| !KEY_PAIR.contains(&key.as_str()));
    }
    if keys_in(&later) < 2 {
        later.remove("aws_session_token");
    }
    later.retain(|key, _| !NEVER_MERGED.contains(&key.as_str()) && !key.contains('.'));
    earlier.extend(later);
}

fn parse(text: &str) -> Sections {
    let mut sections = Sections::new();
    let (mut section, mut parent) = (None, None);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let content = without_comment(line).trim();
        if let Some(header) = content.strip_prefix('[') {
            let words = header.split(']').next().unwrap_or_default().split_whitespace();
            section = Some(sections.entry(Vec::from_iter(words).join(" ")).or_default());
            parent = None;
        } else if let (Some(section), Some((key, value))) =
            (&mut section, content.split_once(['=', ':']))
        {
            let (mut key, value) = (key.trim().to_lowercase(), unquoted(value.trim()));
            match &parent {
                Some(parent) if line.starts_with([' ', '\t']) => key = format!("{parent}.{key}"),
                _ => parent = value.is_empty().then(|| key.clone()),
            }
            if !value.is_empty() {
                section.insert(key, value.to_owned());
            }
        }
    }
    sections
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
