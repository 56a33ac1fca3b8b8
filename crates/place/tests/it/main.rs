//! The rules, on settings alone. The tests of `terrace-backends` put them to the stock engines.

use std::fs;
use std::path::{Path, PathBuf};

use terrace_place::{Options, Postgres, Profiles, check_workspace, s3_key};

/// Options in lower case and variables in upper case, by name.
struct Given<'a> {
    dir: PathBuf,
    values: &'a [(&'a str, &'a str)],
}

fn given<'a>(values: &'a [(&str, &str)]) -> Given<'a> {
    Given { dir: "/repo/net".into(), values }
}

impl Given<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.values.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }
}

impl Options for Given<'_> {
    type Error = String;

    fn text(&self, name: &str) -> Result<Option<String>, String> {
        Ok(self.variable(name))
    }

    fn list(&self, name: &str) -> Result<Vec<String>, String> {
        Ok(self.get(name).unwrap_or_default().split_whitespace().map(String::from).collect())
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.get(name).map(String::from)
    }

    fn dir(&self) -> &Path {
        &self.dir
    }

    fn workspace(&self) -> &str {
        self.get("workspace").unwrap_or("default")
    }

    fn invalid(&self, why: String) -> String {
        why
    }
}

#[test]
fn only_a_named_workspace_has_its_key_cleaned() {
    for (workspace, prefix, key, expected) in [
        ("default", "p", "a//b", "a//b"),
        ("blue", "", "k", "blue/k"),
        ("blue", "p/", "./a//b", "p/blue/a/b"),
        ("blue", "p", "../k", "p/k"),
        ("blue", "../..", "k", "../../blue/k"),
        ("blue", "/..", "k", "/blue/k"),
    ] {
        let values = [("workspace", workspace), ("workspace_key_prefix", prefix), ("key", key)];
        assert_eq!(s3_key(&given(&values)).unwrap(), expected);
    }
}

#[test]
fn variables_and_the_home_directory_are_expanded_in_paths() {
    let options = given(&[("HOME", "/home/ada"), ("TEAM", "net"), ("TILDE", "~")]);
    for (path, expected) in [
        ("$HOME/keys", "/home/ada/keys"),
        ("~/${TEAM}_keys", "/home/ada/net_keys"),
        ("$TILDE/keys", "/home/ada/keys"),
        ("$TEAM_keys.ini", "/repo/net/.ini"),
        ("a$/é$", "/repo/net/a$/é$"),
    ] {
        assert_eq!(options.expanded_path(path), Path::new(expected), "{path}");
    }
}

#[test]
fn both_forms_of_a_connection_string_mean_the_same() {
    let read = |text| Postgres::of(&given(&[("conn_str", text), ("PGPORT", "1")]));
    let url = read("postgres://ada:p%40ss@db/it%27s%20mine?sslmode=disable").unwrap();
    let pairs = read(r"user = ada password=p@ss host=db dbname='it\'s mine' sslmode=disable");
    assert_eq!(url.parameters, pairs.unwrap().parameters);
    assert_eq!((url.port(), url.database()), ("1", Some("it's mine")));
    for wrong in ["postgres://ada:hun/ter2@db", "password='hunter2"] {
        assert!(read(wrong).is_err_and(|why| !why.contains("hun")), "{wrong}");
    }
}

#[test]
fn a_key_pair_comes_whole_from_one_file() {
    let (id, secret) = ("aws_access_key_id = i\n", "aws_secret_access_key = s\n");
    let both = format!("{id}{secret}");
    for (config, credentials, expected) in
        [(id, secret, 1), (&both, id, 1), (id, "region = r", 0), (&both, "region = r", 2)]
    {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("one"), format!("[default]\n{config}")).unwrap();
        fs::write(dir.path().join("two"), format!("[default]\n{credentials}")).unwrap();
        let values = &[("shared_config_files", "one"), ("shared_credentials_files", "two")];
        let profiles = Profiles::load(&Given { dir: dir.path().into(), values }).unwrap();
        let keys = profiles.section("profile", "default").unwrap().keys();
        assert_eq!(keys.filter(|key| key.starts_with("aws_")).count(), expected, "{config}");
    }
}

#[test]
fn a_workspace_name_is_one_plain_part_of_a_path() {
    let check = |name| check_workspace(&given(&[("workspace", name)]));
    for name in ["default", "pr-12", "v1.2", "a..b", "team@eu:1"] {
        assert_eq!(check(name), Ok(()));
    }
    for name in [".", "..", "a/b", "a b", "é", "a%2f"] {
        assert_eq!(check(name), Err(format!("{name:?} is not a valid workspace name")));
    }
}
