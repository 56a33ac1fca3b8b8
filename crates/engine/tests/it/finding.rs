use std::os::unix::fs::symlink;

use terrace_engine::{Engine, Engines, Error, Kind};
use terrace_testkit::Repo;

/// A repository whose `bin` is the first on `PATH`, and which has no other engine.
fn machine() -> Repo {
    let mut repo = Repo::new();
    repo.env.insert("PATH".into(), format!("{}/bin:/usr/bin:/bin", repo.path().display()));
    repo.env.insert("TOP".into(), repo.path().display().to_string());
    repo
}

fn script(repo: &Repo, path: &str, body: &str) {
    repo.write_script(path, &format!("#!/bin/sh\n{body}\n"));
}

fn link(repo: &Repo, path: &str, target: &str) {
    let path = repo.path().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(repo.path().join(target), path).unwrap();
}

fn find(repo: &Repo, program: &str, dir: &str) -> Result<Engine, Error> {
    Engines::default().find(program, &repo.path().join(dir), &repo.env)
}

fn answering(name: &str, body: &str) -> Result<String, String> {
    let repo = machine();
    script(&repo, &format!("bin/{name}"), body);
    let top = repo.path().to_str().unwrap();
    find(&repo, name, "").map(|it| it.to_string()).map_err(|it| it.to_string().replace(top, ""))
}

#[test]
fn the_stock_engines_are_found_whatever_the_environment_adds_to_a_call() {
    let mut repo = Repo::with(&[(".terraform.lock.hcl", "not a lock file {")]);
    repo.env.insert("TF_CLI_ARGS".into(), "-json".into());
    for (stock, kind) in
        terrace_testkit::Engine::BOTH.into_iter().zip([Kind::Tofu, Kind::Terraform])
    {
        let engine = find(&repo, stock.name(), "").unwrap();
        let said = Repo::new().stock(stock, ".", &["version", "-json"]).json();
        assert_eq!((engine.kind, &engine.path), (kind, &stock.path()));
        assert_eq!(said["terraform_version"], engine.version.to_string());
    }
}

#[test]
fn the_answer_decides_the_kind_and_not_the_name() {
    let check = |name, body, expected| assert_eq!(answering(name, body).unwrap(), expected);
    check("terraform", "echo 'Logging in'; echo 'OpenTofu v1.6.0-rc1'", "tofu 1.6.0-rc1");
    check("tf", r"printf 'Terraform v1.4.0\r\non linux_amd64\r\n'", "terraform 1.4.0");
    check("tofu", "echo 'choudoufu v0.31.0 (based on OpenTofu v1.13.0)'", "choudoufu 0.31.0");
    check("choudoufu", "echo 'OpenTofu v1.13.0-dev'", "choudoufu 1.13.0-dev");
}

#[test]
fn old_engines_and_other_programs_are_refused() {
    assert_eq!(
        answering("tf", "echo 'Terraform v1.3.9'").unwrap_err(),
        "/bin/tf is terraform 1.3.9, and terrace needs 1.4.0 or later; upgrade it, or name \
         another with --engine"
    );
    assert_eq!(
        answering("tf", "echo 'usage: tf' >&2; exit 1").unwrap_err(),
        "/bin/tf is not OpenTofu or Terraform: to `version` it answered: usage: tf"
    );
}

#[test]
fn only_executable_files_in_absolute_directories_of_path_count() {
    let mut repo = machine();
    repo.write("bin/engine", "");
    script(&repo, "engine", "echo 'OpenTofu v1.9.0'");
    repo.env.get_mut("PATH").unwrap().push_str("::.");
    assert!(matches!(find(&repo, "engine", ""), Err(Error::NotFound(_))));
    assert!(matches!(find(&repo, "bin/engine", ""), Err(Error::NotExecutable(_))));
    assert_eq!(find(&repo, "./engine", "").unwrap().path, repo.path().join("engine"));
}

#[test]
fn a_wrapper_stays_the_engine_and_is_asked_once() {
    let repo = machine();
    let stock = terrace_testkit::Engine::Tofu.path();
    script(&repo, "bin/tofu", &format!("echo $1 >>$TOP/calls; exec '{}' \"$@\"", stock.display()));
    let engines = Engines::default();
    for dir in ["", "bin"] {
        let engine = engines.find("tofu", &repo.path().join(dir), &repo.env).unwrap();
        assert_eq!(engine.path, repo.path().join("bin/tofu"));
    }
    assert_eq!(repo.read("calls"), "version\n");
}

/// Installs two versions under `store`. Each of three roots asks for one in its file `wanted`.
#[track_caller]
fn check_manager(repo: &Repo, manager: &str, store: &str) {
    for (root, version) in [("old", "1.8.0"), ("new", "1.9.0")] {
        script(repo, &format!("{store}/{version}/tofu"), &format!("echo 'OpenTofu v{version}'"));
        repo.write(format!("{root}/wanted"), version);
        let engine = find(repo, "tofu", root).unwrap();
        assert_eq!(engine.path, repo.path().join(store).join(version).join("tofu"));
        assert_eq!(engine.version.to_string(), version);
    }
    repo.write("absent/wanted", "1.7.0");
    let error = find(repo, "tofu", "absent").unwrap_err().to_string();
    assert!(error.starts_with(&format!("{manager} has no engine for ")), "{error}");
}

const WHICH: &str = r#"[ "$1" = which ] && ls "$TOP/store/$(cat wanted)/$2""#;

#[test]
fn asdf_mise_and_aqua_are_asked_in_each_root() {
    let repo = machine();
    script(&repo, "bin/asdf", WHICH);
    script(&repo, "bin/tofu", "# asdf-plugin: opentofu 1.8.0\nexec asdf exec tofu \"$@\"");
    check_manager(&repo, "asdf", "store");

    let repo = machine();
    script(&repo, "elsewhere/mise", WHICH);
    link(&repo, "bin/tofu", "elsewhere/mise");
    check_manager(&repo, "mise", "store");

    let repo = machine();
    script(&repo, "bin/aqua", WHICH);
    script(&repo, "aqua-proxy", "exit 1");
    link(&repo, "bin/tofu", "aqua-proxy");
    check_manager(&repo, "aqua", "store");
}

#[test]
fn tofuenv_and_tenv_are_followed_to_their_stores() {
    let repo = machine();
    script(&repo, "tofuenv/bin/tofuenv", "exit 1");
    let shim = "TOFUENV_ROOT=$TOP/tofuenv; exec $TOFUENV_ROOT/versions/$(cat wanted)/tofu";
    script(&repo, "tofuenv/bin/tofu", shim);
    link(&repo, "bin/tofu", "tofuenv/bin/tofu");
    check_manager(&repo, "tofuenv", "tofuenv/versions");

    let mut repo = machine();
    repo.env.insert("TENV_ROOT".into(), format!("{}/tenv", repo.path().display()));
    script(&repo, "bin/tenv", "exit 1");
    // The real one is a compiled program of a few megabytes.
    let padding = "#\n".repeat(1 << 20);
    script(&repo, "bin/tofu", &format!("exec $TENV_ROOT/OpenTofu/$(cat wanted)/tofu\n{padding}"));
    check_manager(&repo, "tenv", "tenv/OpenTofu");
}

#[test]
fn an_activated_mise_is_asked_although_it_has_no_shim() {
    let mut repo = machine();
    script(&repo, "bin/mise", WHICH);
    script(&repo, "installs/tofu", "echo 'OpenTofu v1.9.0'");
    let installs = format!(":{}/installs", repo.path().display());
    repo.env.get_mut("PATH").unwrap().push_str(&installs);
    script(&repo, "store/1.8.0/tofu", "echo 'OpenTofu v1.8.0'");
    repo.write("old/wanted", "1.8.0");
    let version = |repo: &Repo, root| find(repo, "tofu", root).unwrap().version.to_string();
    assert_eq!(version(&repo, "old"), "1.9.0");
    repo.env.insert("MISE_SHELL".into(), "bash".into());
    assert_eq!([version(&repo, "old"), version(&repo, "")], ["1.8.0", "1.9.0"]);
    script(&repo, "bin/tofu", "echo 'OpenTofu v1.10.0'");
    assert_eq!(version(&repo, "old"), "1.10.0");
}
