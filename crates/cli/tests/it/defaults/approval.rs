//! An approval covers all that decides what is done, is used once, and can always be used.

use serde_json::Value;
use terrace_testkit::Engine;

use crate::harness::{ENCRYPTION, Site, assert_mentions, column, read, reader, source, storing};

fn one_root(text: &str) -> Site {
    Site::new(Engine::Tofu, &[("a/main.tf", text)])
}

/// A job that is run again has none of the first one's records.
fn forget_records(site: &Site) {
    std::fs::remove_dir_all(site.path().join(".terrace")).unwrap();
}

fn digest(site: &Site, flags: &str) -> Value {
    site.json(0, &format!("plan {flags}"))["digest"].clone()
}

fn edit_state(site: &Site, field: &str, value: Value) {
    let mut state = site.state("a");
    state[field] = value;
    site.write("a/terraform.tfstate", state.to_string());
}

/// Fails to be created, after `terraform_data.it`, while the file `broken` exists.
const FRAGILE: &str = r#"resource "terraform_data" "fragile" {
  depends_on = [terraform_data.it]
  provisioner "local-exec" { command = "test ! -e ../broken" }
}
"#;

const PASSWORD: &str = r#"variable "password" { sensitive = true }
resource "terraform_data" "it" { input = var.password }
"#;

#[test]
fn an_old_plan_does_not_undo_a_newer_change_even_to_a_secret() {
    for encryption in ["", ENCRYPTION] {
        let site = one_root(&format!("{PASSWORD}{encryption}"));
        site.expect(0, "apply --auto-approve --var password=first-secret");
        let old = site.json(0, "plan --var password=second-secret --out p");
        assert!(!site.read("p").contains("-secret"));
        site.expect(0, "apply p --var password=second-secret");
        site.expect(0, "apply --auto-approve --var password=third-secret");
        forget_records(&site);

        let state = site.read("a/terraform.tfstate");
        let refused = site.expect(3, "apply p --var password=second-secret");
        assert_mentions(&refused.stdout, &["terraform_data.it: input has changed since the plan"]);
        assert_ne!(digest(&site, "--var password=second-secret"), old["digest"]);
        assert_eq!(site.read("a/terraform.tfstate"), state);
    }
}

#[test]
fn a_finished_plan_does_not_bring_back_what_was_removed_after_it() {
    let site = one_root(&source("one"));
    site.expect(0, "plan --out p");
    site.expect(0, "apply p");
    site.expect(0, "destroy --all --auto-approve");
    assert_mentions(&site.expect(3, "apply p").stdout, &["applied to it already"]);
}

#[test]
fn another_lineage_is_refused_and_only_a_removal_binds_the_serial() {
    let site = one_root(&source("one"));
    site.apply();
    site.write("a/main.tf", source("two"));
    let (update, destroy) = (digest(&site, "--out p"), digest(&site, "--destroy --out d"));
    edit_state(&site, "serial", 50.into());
    assert_eq!(digest(&site, ""), update);
    assert_ne!(digest(&site, "--destroy"), destroy);
    assert_mentions(&site.expect(3, "apply d").stdout, &["may destroy a newer object"]);

    let lineage = site.state("a")["lineage"].clone();
    assert!(!site.read("p").contains(lineage.as_str().unwrap()));
    edit_state(&site, "lineage", "00000000-0000-4000-8000-000000000000".into());
    assert_mentions(&site.expect(3, "apply p").stdout, &["not the one that it was planned on"]);
    edit_state(&site, "lineage", lineage);
    site.expect(0, "apply p");
}

#[test]
fn a_failed_apply_is_resumed_with_its_replacements_only_where_it_began() {
    let always = storing("1\n  triggers_replace = timestamp()") + "variable \"size\" {}\n";
    let mut site = Site::new(Engine::Tofu, &[("a/main.tf", &(always + FRAGILE)), ("broken", "")]);
    site.env.insert("TF_VAR_size".into(), "small".into());
    site.expect(0, "plan --out p");
    for _ in 0..2 {
        site.expect(1, "apply p");
    }
    site.remove("broken");
    std::fs::rename(site.path().join(".terrace"), site.path().join("records")).unwrap();
    assert_mentions(&site.expect(3, "apply p").stdout, &["terraform_data.fragile", "newer object"]);
    let _ = std::fs::remove_dir_all(site.path().join(".terrace"));
    std::fs::rename(site.path().join("records"), site.path().join(".terrace")).unwrap();
    assert_eq!(column(&site.json(0, "apply p"), "status"), "a=applied");
}

#[test]
fn a_root_that_always_has_changes_is_done_once_and_never_taken_for_done() {
    let site = one_root("resource \"terraform_data\" \"it\" { triggers_replace = timestamp() }\n");
    site.apply();
    site.expect(0, "plan --out p");
    site.expect(0, "apply p");
    let state = site.state("a");
    assert_eq!(column(&site.json(0, "apply p"), "status"), "a=no-changes");
    // Another commit's apply would have left the same.
    forget_records(&site);
    site.expect(3, "apply p");
    assert_eq!(site.state("a"), state);
}

#[test]
fn a_new_time_does_not_stop_a_job_that_is_resumed() {
    let a = storing("{ at = timestamp() }") + "output \"at\" { value = timestamp() }\n";
    let settings = "[roots.a]\nafter_apply = ['test ! -e broken']\n[roots.b]\nafter = ['a']\n";
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &a), ("b/main.tf", &source("one")), ("terrace.toml", settings)],
    );
    site.expect(0, "plan --out p");
    site.write("broken", "");
    site.expect(1, "apply p");
    site.remove("broken");
    forget_records(&site);
    assert_eq!(column(&site.json(0, "apply p"), "status"), "a=no-changes b=applied");
}

#[test]
fn a_time_inside_a_text_does_not_stop_a_job_that_is_resumed_but_a_newer_text_does() {
    let noting = |version: &str| storing(&format!("\"{version} at ${{timestamp()}}\""));
    let site = one_root(&noting("v1"));
    site.apply();
    site.write("b/main.tf", source("one"));
    site.expect(0, "plan --out p");
    std::thread::sleep(std::time::Duration::from_secs(1));
    site.expect(0, "apply a --auto-approve");
    forget_records(&site);
    assert_eq!(column(&site.json(0, "apply p"), "status"), "a=applied b=applied");

    site.write("a/main.tf", noting("v2"));
    site.apply();
    site.write("a/main.tf", noting("v1"));
    forget_records(&site);
    assert_mentions(&site.expect(3, "apply p").stdout, &["input has changed since the plan"]);
}

#[test]
fn an_apply_with_no_changes_does_not_make_a_plan_stale() {
    let b = reader("a") + "resource \"terraform_data\" \"old\" {}\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &b)]);
    site.apply();
    site.write("b/main.tf", reader("a"));
    site.expect(0, "plan b --out p");
    site.write("b/main.tf", &b);
    site.write("a/more.tf", "output \"unused\" { value = 1 }");
    let serial = site.state("b")["serial"].clone();
    site.apply();
    assert_ne!(site.state("b")["serial"], serial);
    site.write("b/main.tf", reader("a"));
    assert_eq!(column(&site.json(0, "apply p"), "status"), "b=applied");
}

#[test]
fn a_script_is_bound_in_a_new_checkout_and_where_an_upstream_picks_it() {
    let command = "file(\"${path.module}/${data.terraform_remote_state.a.outputs.value}.sh\")";
    let b =
        read("a") + &storing(&format!("1\n  provisioner \"local-exec\" {{ command = {command} }}"));
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &source("one")), ("b/main.tf", &b), ("b/one.sh", "true")],
    );
    site.expect(0, "plan --out p");
    site.expect(0, "apply a --auto-approve");
    forget_records(&site);
    site.write("b/one.sh", "touch ../unapproved");
    assert_mentions(&site.expect(3, "apply p").stdout, &["file b/one.sh changed"]);
    site.write("b/one.sh", "true");
    site.expect(0, "apply p");
}

#[test]
fn a_test_of_what_is_destroyed_is_not_owed_and_shows_no_credential() {
    let settings = "[roots.b]\nafter = ['a']\nafter_apply = ['echo $TOKEN; test ! -e broken']\n\
                    env = { TOKEN = 'canary' }\ncredentials = ['TOKEN']\n";
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &source("1")), ("b/main.tf", &source("1")), ("terrace.toml", settings)],
    );
    site.apply();
    site.write("broken", "");
    let failed = site.expect(1, "destroy --all --auto-approve").stderr;
    assert!(failed.contains("after_apply failed") && !failed.contains("canary"), "{failed}");
    let second = site.json(0, "destroy --all --auto-approve");
    assert_eq!(column(&second, "status"), "a=applied b=no-changes");
}

#[test]
fn two_pull_requests_on_different_roots_are_applied_in_either_order() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("1")), ("b/main.tf", &source("1"))]);
    site.apply();
    site.write("a/main.tf", storing("2\n  triggers_replace = 2"));
    site.expect(0, "plan --out first");
    site.write("a/main.tf", source("1"));
    site.write("b/main.tf", storing("2\n  triggers_replace = 2"));
    site.expect(0, "plan --out second");
    assert_eq!(column(&site.json(0, "apply second"), "status"), "a=no-changes b=applied");
    site.write("a/main.tf", storing("2\n  triggers_replace = 2"));
    assert_eq!(column(&site.json(0, "apply first"), "status"), "a=applied b=no-changes");
}

#[test]
fn a_plan_whose_changes_are_not_in_place_does_not_succeed() {
    let site =
        Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &reader("a"))]);
    site.apply();
    let apply_a = |value: &str| {
        site.write("a/main.tf", source(value));
        site.expect(0, "apply a --auto-approve");
    };
    apply_a("two");
    site.expect(0, "plan b --out p");
    apply_a("one");
    assert_mentions(&site.expect(3, "apply p").stdout, &["is not as the approved plan would"]);
}

#[test]
fn a_secret_is_bound_with_no_key_unless_it_only_signs_in() {
    let login = "variable \"token\" { sensitive = true }\n\
                 resource \"terraform_data\" \"server\" {\n  connection {\n    host = \"localhost\"\n    \
                 password = var.token\n  }\n}\n";
    let site = one_root(&format!("{PASSWORD}{login}"));
    // The first round has no state to take a key from, and the second has.
    for password in ["first-secret", "second-secret"] {
        site.expect(0, &format!("plan --var password={password} --var token=reader --out p"));
        let refused = site.expect(3, "apply p --var password= --var token=reader");
        assert_mentions(&refused.stdout, &["input password changed"]);
        for _ in 0..2 {
            site.expect(0, &format!("apply p --var password={password} --var token=writer"));
        }
    }
}

#[test]
fn a_secret_is_bound_where_it_is_only_the_default_of_a_read() {
    let b = read("a").replace("backend =", "defaults = { password = var.password }\n  backend =")
        + "variable \"password\" { sensitive = true }\n"
        + "resource \"terraform_data\" \"it\" {\n  \
           input = sensitive(data.terraform_remote_state.a.outputs.password)\n}\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &b)]);
    site.expect(0, "apply a --auto-approve");
    site.expect(0, "plan b --var password=first-secret --out p");
    assert_mentions(&site.expect(3, "apply p --var password=").stdout, &["input password changed"]);
}

#[test]
fn env_is_bound_but_for_credentials() {
    let site = one_root(&source("one"));
    let set = |profile: &str, token: &str| {
        let env = format!("env = {{ PROFILE = \"{profile}\", TOKEN = \"{token}\" }}");
        site.write("terrace.toml", format!("[roots.a]\n{env}\ncredentials = [\"TOKEN\"]\n"));
    };
    set("staging", "reader");
    site.expect(0, "plan --out p");
    set("prod", "reader");
    assert_mentions(&site.expect(3, "apply p").stdout, &["env.PROFILE"]);
    set("staging", "writer");
    site.expect(0, "apply p");
}

#[test]
fn a_file_that_only_a_provisioner_reads_is_bound_until_an_ancestor_writes_it() {
    let a = storing("1\n  provisioner \"local-exec\" { command = \"echo true > ../made.sh\" }");
    let b = r#"resource "terraform_data" "it" {
  for_each = toset(["../made", "own"])
  provisioner "local-exec" { command = file("${each.key}.sh") }
}
"#;
    let site = Site::new(
        Engine::Tofu,
        &[
            ("a/main.tf", &a),
            ("b/main.tf", &(b.to_owned() + FRAGILE)),
            ("terrace.toml", "[roots.b]\nafter = [\"a\"]\n"),
            ("b/own.sh", "true"),
            ("made.sh", "false"),
            ("broken", ""),
        ],
    );
    site.expect(0, "plan --out p");
    let refuses_an_edit = || {
        site.write("b/own.sh", "touch ../unapproved");
        assert_mentions(&site.expect(3, "apply p").stdout, &["b/own.sh"]);
        site.write("b/own.sh", "true");
    };
    refuses_an_edit();
    site.expect(1, "apply p");
    refuses_an_edit();
    site.remove("broken");
    site.expect(0, "apply p");
    assert!(!site.path().join("unapproved").exists());
}

#[test]
fn what_follows_from_the_plan_time_is_approved_as_unknown_and_nothing_else_is() {
    let a = "locals { now = { at = plantimestamp() } }\n\
             data \"local_file\" \"note\" { filename = \"${path.module}/../note\" }\n"
        .to_owned()
        + &storing("merge(local.now, { note = data.local_file.note.content })");
    let b = read("a") + &storing("data.terraform_remote_state.a.outputs.value.at");
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &a), ("b/main.tf", &b), ("note", "one")]);
    let plan = site.json(0, "plan --out p");
    std::thread::sleep(std::time::Duration::from_secs(1));
    site.write("note", "two");
    assert_mentions(&site.expect(3, "apply p").stdout, &["input.note"]);
    site.write("note", "one");
    assert_eq!(column(&site.approve(0, &plan), "status"), "a=applied b=applied");
}

#[test]
fn a_value_that_differs_in_every_plan_does_not_stop_a_saved_one() {
    let a = r#"data "external" "now" { program = ["sh", "-c", "date +'{\"at\": \"%s\"}'"] }
"#
    .to_owned()
        + &storing("data.external.now.result.at");
    let site = one_root(&a);
    site.expect(0, "plan --out p");
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(column(&site.json(0, "apply p"), "status"), "a=applied");
    assert_eq!(column(&site.json(0, "apply p"), "status"), "a=no-changes");
}

#[test]
fn no_run_gets_past_a_failed_after_apply() {
    let settings = "[roots.a]\nafter_apply = [\"test ! -e broken\"]\n[roots.b]\nafter = [\"a\"]\n";
    let site = Site::new(
        Engine::Tofu,
        &[
            ("a/main.tf", &source("one")),
            ("b/main.tf", &source("one")),
            ("terrace.toml", settings),
            ("broken", ""),
        ],
    );
    site.expect(0, "plan --out p");
    site.expect(1, "apply p");
    forget_records(&site);
    for line in ["apply p", "apply --auto-approve", "apply a"] {
        assert_mentions(&site.expect(1, line).stderr, &["after_apply failed"]);
    }
    assert_mentions(&site.expect(1, "apply b --auto-approve").stderr, &["`terrace apply a`"]);
    assert!(!site.has_state("b"));

    site.remove("broken");
    site.expect(0, "apply a");
    site.write("broken", "");
    assert_eq!(column(&site.apply(), "status"), "a=no-changes b=applied");
}

#[test]
fn a_variable_is_fed_only_from_the_output_that_was_approved() {
    let fed = "variable \"given\" {}\n".to_owned() + &storing("var.given");
    let upstream = source("one") + "output \"other\" { value = \"${terraform_data.it.id}!\" }\n";
    let settings = |input: &str, path: &str| {
        format!(
            "[roots.app]\nafter = [\"a\", \"b\"]\ninputs = {{ given = \"{input}\" }}\n\
             [roots.named]\npath = \"{path}\"\n"
        )
    };
    for (input, path) in [("b:id", "a"), ("named:other", "a"), ("named:id", "b")] {
        let files = [("a/main.tf", &*upstream), ("b/main.tf", &upstream), ("app/main.tf", &fed)];
        let site = Site::new(Engine::Tofu, &files);
        site.write("terrace.toml", settings("named:id", "a"));
        let approved = site.json(0, "plan --out p")["digest"].clone();

        // The preview is the same, since each of these values is unknown.
        site.write("terrace.toml", settings(input, path));
        assert_ne!(digest(&site, ""), approved);
        assert_mentions(&site.expect(3, "apply p").stdout, &["the origin of var.given changed"]);
        assert!(!site.has_state("a") && !site.has_state("app"));

        // Another spelling of the same output is no change.
        site.write("terrace.toml", settings("a:id", "b"));
        site.expect(0, "apply p");
        assert_eq!(site.output("app", "value"), site.output("a", "id"));
    }
}

#[test]
fn a_secret_that_chooses_the_state_to_read_cannot_choose_another_after_the_approval() {
    let app = r#"variable "from" { sensitive = true }
data "terraform_remote_state" "up" {
  count   = 2
  backend = "local"
  config  = { path = "../${nonsensitive(split(",", var.from)[count.index])}/terraform.tfstate" }
}
"#
    .to_owned()
        + &storing("data.terraform_remote_state.up[0].outputs.id");
    let files =
        [("a/main.tf", &*source("one")), ("b/main.tf", &source("one")), ("app/main.tf", &app)];
    let site = Site::new(Engine::Tofu, &files);
    site.expect(0, "plan --var from=a,b --out p");
    let refused = site.expect(3, "apply p --var from=b,a");
    assert_mentions(&refused.stdout, &["the origin of data.terraform_remote_state.up changed"]);
    site.expect(0, "apply p --var from=a,b");
    assert_eq!(site.output("app", "value"), site.output("a", "id"));
}

/// `a` and `b`, applied, and `app`, whose read `up` has these settings.
fn choosing_a_state(settings: &str, value: &str) -> Site {
    let app = format!(
        "variable \"from\" {{ sensitive = true }}\n\
         variable \"token\" {{\nsensitive = true\ndefault = \"\"\n}}\n\
         resource \"terraform_data\" \"new\" {{}}\n\
         data \"terraform_remote_state\" \"up\" {{\nbackend = \"local\"\n{settings}\n}}\n{}",
        storing(&format!(
            "\"${{data.terraform_remote_state.{value}}}/${{terraform_data.new.id}}\""
        ))
    );
    let files =
        [("a/main.tf", &*source("one")), ("b/main.tf", &source("one")), ("app/main.tf", &app)];
    let site = Site::new(Engine::Tofu, &files);
    site.expect(0, "apply a b --auto-approve --var from=a");
    site
}

#[test]
fn the_state_that_is_read_is_bound_outside_the_run_by_its_key_and_where_it_is_not_known() {
    let path = |dir: &str| format!("config = {{ path = \"../${{{dir}}}/terraform.tfstate\" }}");
    let by_key = "for_each = nonsensitive(zipmap(split(\"-\", var.from), [\"a\", \"b\"]))\n";
    let unknown = "nonsensitive(var.from)}${substr(terraform_data.new.id, 0, 0)";
    for (settings, value, approved, other, named) in [
        (path("nonsensitive(var.from)"), "up.outputs.id", "a", "b", "the origin of"),
        (
            by_key.to_owned() + &path("each.value"),
            "up[\"m\"].outputs.id",
            "m-z",
            "c-m",
            "the origin of",
        ),
        (path(unknown), "up.outputs.id", "a", "b", "input from"),
    ] {
        let site = choosing_a_state(&settings, value);
        site.expect(0, &format!("plan app --var from={approved} --out p"));
        assert_mentions(&site.expect(3, &format!("apply p --var from={other}")).stdout, &[named]);
        site.expect(0, &format!("apply p --var from={approved} --var token=another"));
        let (stored, id) = (site.output("app", "value"), site.output("a", "id"));
        assert!(stored.as_str().unwrap().starts_with(id.as_str().unwrap()));
    }
}

#[test]
fn an_approval_outlasts_the_renaming_of_a_root_whose_state_stays() {
    let backend = "terraform {\nbackend \"local\" { path = \"../st/terraform.tfstate\" }\n}\n";
    let files = [("a/main.tf", &*(source("one") + backend)), ("app/main.tf", &reader("st"))];
    let site = Site::new(Engine::Tofu, &files);
    site.expect(0, "apply a --auto-approve");
    site.expect(0, "plan --out p");
    std::fs::rename(site.path().join("a"), site.path().join("renamed")).unwrap();
    site.expect(0, "apply p");
    assert_eq!(site.output("app", "value"), "one");
}
