//! The user's files stay the user's, and terrace's own are not among them.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};
use terrace_testkit::Engine;

use super::{KILL_TERRACE, assert_tree_is, run_until_killed, running, tree, wrap_engine};
use crate::harness::{Site, column, source, storing};

const LOCK_FILE: &str = "a/.terraform.lock.hcl";
const USES_A_PROVIDER: &str = "resource \"null_resource\" \"it\" {}\n";

#[test]
fn a_fileset_over_the_repository_finds_only_the_files_of_the_user() {
    let site = Site::chain(Engine::Tofu);
    site.write("index/main.tf", storing("fileset(\"..\", \"**/*.{tf,tf.json,tfvars.json}\")"));
    site.apply();
    assert_eq!(
        site.output("index", "value"),
        json!(["a/main.tf", "b/main.tf", "c/main.tf", "index/main.tf"])
    );
    site.expect(0, "plan --detailed-exitcode");
}

#[test]
fn plan_and_output_write_nothing_in_the_checkout() {
    let site = Site::chain(Engine::Tofu);
    site.write("idle/main.tf", source("idle"));
    for root in ["a", "b", "idle"] {
        site.stock(Engine::Tofu, root, &["apply", "-auto-approve"]).success();
    }
    site.write("a/main.tf", source("two"));
    let before = tree(site.path());
    // A directory's time shows even a file that was made and removed again.
    let times = || -> Vec<_> {
        before.keys().map(|path| (path, path.metadata().unwrap().modified().unwrap())).collect()
    };
    let times_before = times();

    assert_eq!(site.json(0, "output")["roots"].as_array().unwrap().len(), 4);
    assert_tree_is(site.path(), &before, "after output");
    let plan = site.json(0, "plan --lock=false");
    assert_eq!(column(&plan, "status"), "a=changes b=preview c=preview idle=no-changes");
    assert_tree_is(site.path(), &before, "after a plan without locks");
    assert_eq!(times(), times_before);

    // The lock of a local state is a file beside it, for as long as the plan takes.
    site.expect(0, "plan");
    assert_tree_is(site.path(), &before, "after a plan");
}

#[test]
fn an_edit_of_a_lock_file_during_a_run_is_kept() {
    for line in ["exec a -- apply -auto-approve", "apply --auto-approve"] {
        let root = running("echo '# An edit.' >>.terraform.lock.hcl") + USES_A_PROVIDER;
        let site = Site::new(Engine::Tofu, &[("a/main.tf", &root)]);
        site.stock_init(Engine::Tofu, "a");
        site.remove("a/.terraform");
        let before = site.read(LOCK_FILE);
        site.expect(0, line);
        assert_eq!(site.read(LOCK_FILE), before + "# An edit.\n", "{line}");
    }
}

/// It has no hashes, so a stock `init` would rewrite it.
const SHARED_LOCK: &str =
    "provider \"registry.opentofu.org/hashicorp/null\" {\n  version = \"3.3.0\"\n}\n";

fn with_a_linked_lock_file() -> Site {
    let site =
        Site::new(Engine::Tofu, &[("a/main.tf", USES_A_PROVIDER), ("shared.hcl", SHARED_LOCK)]);
    symlink("../shared.hcl", site.path().join(LOCK_FILE)).unwrap();
    site
}

#[track_caller]
fn assert_still_linked(site: &Site, when: &str) {
    let target = site.path().join(LOCK_FILE).read_link().ok();
    assert_eq!(target.as_deref(), Some(Path::new("../shared.hcl")), "{when}");
    assert_eq!(site.read("shared.hcl"), SHARED_LOCK);
}

#[test]
fn a_lock_file_that_is_a_link_stays_one() {
    let site = with_a_linked_lock_file();
    for line in ["plan --alone", "apply --auto-approve", "exec a -- plan"] {
        site.expect(0, line);
        assert_still_linked(&site, line);
    }
}

#[test]
fn a_lock_file_that_is_a_link_stays_one_after_a_kill() {
    let in_an_apply = with_a_linked_lock_file();
    in_an_apply.write("a/step.tf", running(KILL_TERRACE));
    let mut after_init = with_a_linked_lock_file();
    let script = format!(
        "\"$engine\" \"$@\" || exit\n\
         if [ \"$1\" = init ] && [ -n \"$PID_UNDER_TEST\" ]; then {KILL_TERRACE}; fi"
    );
    wrap_engine(&mut after_init, &script);
    for (site, when) in [(in_an_apply, "killed in an apply"), (after_init, "killed after init")] {
        run_until_killed(&site, "apply --auto-approve --alone");
        assert_eq!(site.read("shared.hcl"), SHARED_LOCK);
        site.expect(0, "recover --auto-approve");
        assert_still_linked(&site, when);
    }
}

#[test]
fn instances_that_write_an_archive_to_one_path_each_apply_their_own() {
    let root = r#"
data "archive_file" "code" {
  type                    = "zip"
  output_path             = "code.zip"
  source_content          = terraform.workspace
  source_content_filename = "region"
}
resource "local_file" "upload" {
  source   = data.archive_file.code.output_path
  filename = "uploaded-${terraform.workspace}.zip"
}
output "planned" { value = data.archive_file.code.output_sha256 }
output "uploaded" { value = local_file.upload.content_sha256 }
"#;
    let settings = "[roots.a]\ninstances = [\"eu\", \"us\"]\nworkspace = \"{instance}\"\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", root), ("terrace.toml", settings)]);
    site.expect(0, "plan --out plan.json");
    site.expect(0, "apply plan.json");
    let [eu, us] = ["eu", "us"].map(|instance| -> Value {
        let dir = format!("a/terraform.tfstate.d/{instance}");
        assert_eq!(site.output(&dir, "uploaded"), site.output(&dir, "planned"), "{instance}");
        site.output(&dir, "uploaded")
    });
    assert_ne!(eu, us);
}
