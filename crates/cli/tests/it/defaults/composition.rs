//! A root's composed plan is its own plan, or the root is set aside.

use serde_json::Value;
use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions, column, reader, root, source, storing};

/// Some roots beside a plain one, all applied by the stock engine.
fn applied(engine: Engine, files: &[(&str, &str)]) -> Site {
    let site = Site::new(engine, files);
    site.write("plain/main.tf", source("one"));
    let dirs = files.iter().filter_map(|(path, _)| path.strip_suffix("/main.tf"));
    dirs.chain(["plain"]).for_each(|dir| site.stock_apply(engine, dir));
    site
}

#[test]
fn a_new_file_is_seen_wherever_a_copy_would_miss_it() {
    let late = r#"
        data "local_file" "template" { filename = "users.tpl" }
        resource "terraform_data" "it" {
          input = templatestring(data.local_file.template.content, {})
        }"#;
    let site = applied(
        Engine::Tofu,
        &[
            ("late/main.tf", late),
            ("late/users.tpl", "users: ${length(fileset(\".\", \"*.pub\"))}"),
            ("site[eu]/main.tf", &storing("length(fileset(path.module, \"*.pub\"))")),
        ],
    );
    site.write("late/ada.pub", "");
    site.write("site[eu]/ada.pub", "");
    let plan = site.json(0, "plan");
    assert_eq!(column(&plan, "status"), "late=changes plain=no-changes site[eu]=changes");
}

#[test]
fn a_neighbours_checksum_does_not_vouch_for_a_root() {
    let main = "resource \"random_id\" \"it\" { byte_length = 2 }";
    let site =
        applied(Engine::Tofu, &[("a/main.tf", main), ("b/main.tf", main), ("c/main.tf", main)]);
    let lock = site.read("a/.terraform.lock.hcl");
    let (before, hash) = lock.split_once("h1:").unwrap();
    site.write("a/.terraform.lock.hcl", format!("{before}h1:AAAAAAAA{}", &hash[8..]));
    let plan = site.json(1, "plan");
    assert_eq!(column(&plan, "status"), "a=error b=no-changes c=no-changes plain=no-changes");
}

#[test]
fn each_member_gets_the_warnings_of_its_own_plan() {
    let warned = |name: &str| {
        format!("resource \"random_string\" \"{name}\" {{\n  length = 4\n  number = true\n}}\n")
    };
    let (one, two) = (warned("x"), warned("x") + &warned("y"));
    for engine in Engine::BOTH {
        let site = applied(engine, &[("a/main.tf", &one), ("b/main.tf", &two)]);
        let warnings = |line| -> Vec<Value> {
            let plan = site.json(0, line);
            assert_eq!(column(&plan, "status"), "a=no-changes b=no-changes plain=no-changes");
            ["a", "b", "plain"].map(|id| root(&plan, id)["diagnostics"].clone()).into()
        };
        let composed = warnings("plan");
        assert_mentions(&composed[1].to_string(), &["Attribute Deprecated", "more similar"]);
        assert_eq!(composed, warnings("plan --alone"));
    }
}

#[test]
fn a_preview_reads_the_state_that_a_typed_output_leads_to() {
    let settings = r#"
        output "all" {
          type  = object({ stage = optional(string, "prod") })
          value = {}
        }"#;
    let app = reader("dev").replace("../dev/", "../${lookup(module.m.all, \"stage\", \"dev\")}/")
        + "module \"m\" { source = \"../modules/m\" }\n";
    let (dev, prod) = (source("from-dev"), source("from-prod"));
    let site = Site::new(
        Engine::Terraform,
        &[
            ("app/main.tf", &app),
            ("dev/main.tf", &dev),
            ("prod/main.tf", &prod),
            ("modules/m/main.tf", settings),
        ],
    );
    let plan = site.json(0, "plan");
    assert_eq!(root(&plan, "app")["status"], "preview");
    assert_eq!(site.approve(0, &plan)["ok"], true);
    assert_eq!(site.output("app", "value"), "from-prod");
}
