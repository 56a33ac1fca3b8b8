//! Which engines are started, where and when, and how far they are believed.

use std::path::Path;

use terrace_testkit::Engine;

use super::{attributes, running, wrap_engine};
use crate::harness::{Site, column, read, reader, source};

/// One start of the engine.
#[derive(Debug)]
struct Call {
    /// From the top, if it is in the repository.
    dir: String,
    args: Vec<String>,
    /// What the file `settings` at the top held at that moment.
    settings: String,
}

fn record_calls(site: &mut Site) {
    let settings = site.path().join("settings");
    let script = format!(
        r#"printf '%s\t%s\t%s\n' "$(pwd -P)" "$*" "$(cat '{}' 2>/dev/null)" >>"$HOME/calls"
exec "$engine" "$@""#,
        settings.display()
    );
    wrap_engine(site, &script);
}

/// The recorded calls of one of the engine's commands, oldest first.
fn calls(site: &Site, command: &str) -> Vec<Call> {
    let top = format!("{}/", site.path().display());
    let parse = |line: &str| {
        let fields: Vec<_> = line.split('\t').collect();
        Call {
            dir: fields[0].trim_start_matches(&top).to_owned(),
            args: fields[1].split(' ').map(str::to_owned).collect(),
            settings: fields[2].to_owned(),
        }
    };
    let log = site.read(Path::new(&site.env["HOME"]).join("calls"));
    log.lines().map(parse).filter(|call| call.args[0] == command).collect()
}

/// Where a command was run, with an entry for each call, sorted.
fn dirs(site: &Site, command: &str) -> Vec<String> {
    let mut dirs: Vec<_> = calls(site, command).into_iter().map(|call| call.dir).collect();
    dirs.sort();
    dirs
}

/// The last plan in a root's directory, having checked that the root's one apply used its file.
#[track_caller]
fn applied_plan(site: &Site, root: &str) -> Call {
    let applies: Vec<_> = calls(site, "apply").into_iter().filter(|it| it.dir == root).collect();
    let [apply] = &applies[..] else { panic!("the applies in {root} are {applies:?}") };
    let plan = calls(site, "plan").into_iter().rfind(|call| call.dir == root).unwrap();
    let file = apply.args.last().unwrap();
    assert!(plan.args.contains(&format!("-out={file}")), "{plan:?}\n{apply:?}");
    plan
}

#[test]
fn a_provider_opens_relative_paths_from_the_directory_of_its_root() {
    let copies = "resource \"local_file\" \"copy\" {\n  source = \"${path.module}/given.txt\"\n  \
                  filename = \"copied.txt\"\n}\n";
    let mut site = Site::chain(Engine::Tofu);
    site.write("b/copy.tf", copies);
    site.write("b/given.txt", "given to b");
    record_calls(&mut site);
    site.apply();
    assert_eq!(site.read("b/copied.txt"), "given to b");
    // No list of the arguments that are paths can be complete, so this must hold for every root.
    assert_eq!(dirs(&site, "apply"), ["a", "b", "c"]);
    for root in ["a", "b", "c"] {
        applied_plan(&site, root);
    }
}

#[test]
fn providers_are_started_after_an_ancestor_has_written_their_settings() {
    let writes = source("cluster") + &running("echo new >../settings");
    let files = [("up/main.tf", &*writes), ("down/main.tf", &reader("up")), ("settings", "old")];
    let mut site = Site::new(Engine::Tofu, &files);
    record_calls(&mut site);
    site.apply();
    assert_eq!(applied_plan(&site, "up").settings, "old");
    assert_eq!(applied_plan(&site, "down").settings, "new");
}

#[test]
fn a_destroy_without_refresh_gives_a_provider_the_settings_that_its_root_has_read() {
    let app = read("accounts")
        + r#"
provider "tls" {
  proxy { url = data.terraform_remote_state.accounts.outputs.value }
}
resource "tls_private_key" "it" { algorithm = "ED25519" }
"#;
    let accounts = source("http://127.0.0.1:9");
    let mut site =
        Site::new(Engine::Tofu, &[("accounts/main.tf", &accounts), ("app/main.tf", &app)]);
    site.apply();
    // Without a refresh, the engine configures the provider from this record.
    let record = attributes(&site, "app", "accounts");
    assert_eq!(record["outputs"]["value"]["value"], "http://127.0.0.1:9");

    record_calls(&mut site);
    site.expect(0, "destroy --all --auto-approve -- -refresh=false");
    assert_eq!(dirs(&site, "apply"), ["accounts", "app"]);
    let plan = applied_plan(&site, "app");
    for flag in ["-destroy", "-refresh=false"] {
        assert!(plan.args.contains(&flag.to_owned()), "{plan:?}");
    }
    assert_eq!(site.state("app")["resources"], serde_json::json!([]));
}

/// Three applied roots that do not read each other.
fn independent_roots() -> Site {
    let root = source("one");
    let site =
        Site::new(Engine::Tofu, &["a/main.tf", "b/main.tf", "c/main.tf"].map(|it| (it, &*root)));
    site.apply();
    site
}

#[test]
fn an_edited_root_is_planned_once() {
    let mut site = independent_roots();
    let commit = "git init -q; git add '*.tf'; echo '*.tfstate*' >.git/info/exclude; \
                  git -c user.name=t -c user.email=t@example.invalid commit -qm base";
    site.run("sh", ".", &["-ec", commit]).success();
    site.write("a/main.tf", source("two"));
    site.write("b/main.tf", source("two"));
    record_calls(&mut site);
    let plan = site.json(0, "plan --changed --base HEAD");
    assert_eq!(column(&plan, "status"), "a=changes b=changes");
    assert_eq!(dirs(&site, "plan"), ["a", "b"]);
}

#[test]
fn a_root_that_is_selected_by_itself_is_not_composed() {
    let mut site = independent_roots();
    site.write("b/main.tf", source("two"));
    record_calls(&mut site);
    assert_eq!(column(&site.json(0, "plan a"), "status"), "a=no-changes");
    assert_eq!(column(&site.json(0, "plan b"), "status"), "b=changes");
    assert_eq!(dirs(&site, "plan"), ["a", "b"]);
}

#[test]
fn an_exit_status_of_zero_does_not_prove_that_a_plan_is_empty() {
    let mut site = independent_roots();
    site.write("a/main.tf", "resource \"terraform_data\" \"other\" {}\n");
    // The wrappers that CI actions install do this.
    wrap_engine(&mut site, "\"$engine\" \"$@\"\nstatus=$?\n[ $status = 2 ] || exit $status");
    let plan = site.json(2, "plan --detailed-exitcode");
    assert_eq!(column(&plan, "status"), "a=changes b=no-changes c=no-changes");
    assert_eq!(column(&site.json(2, "plan a --detailed-exitcode"), "status"), "a=changes");

    let before = site.state("a");
    site.write("terrace.toml", "[roots.a]\nprotect = [\"terraform_data.it\"]\n");
    site.expect(1, "apply --auto-approve");
    assert_eq!(site.state("a"), before);

    site.remove("terrace.toml");
    site.apply();
    site.assert_stock_plans_empty(&["a"]);
}
