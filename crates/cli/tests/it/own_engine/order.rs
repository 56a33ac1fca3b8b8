//! A root waits for its own ancestors, sees what they did, and waits for nothing else.

use terrace_testkit::Engine;

use super::{attributes, running};
use crate::harness::{Site, column, read, reader, root, source, storing};

#[test]
fn a_descendant_of_a_quick_root_does_not_wait_for_a_slow_one() {
    // The slow root ends only once the descendant is applied. The limit keeps a fault from hanging.
    let wait_for =
        |file| format!("for _ in $(seq 1200); do [ -e {file} ] && exit; sleep 0.1; done; exit 1");
    let files = [("quick/main.tf", &*source("one")), ("descendant/main.tf", &reader("quick"))];
    let site = Site::new(Engine::Tofu, &files);
    site.apply();
    let slow = format!("touch ../slow-began; {}", wait_for("../descendant-ran"));
    site.write("slow/main.tf", running(&slow));
    site.write("quick/main.tf", source("two") + &running(&wait_for("../slow-began")));
    site.write("descendant/step.tf", running("touch ../descendant-ran"));
    assert_eq!(column(&site.apply(), "status"), "descendant=applied quick=applied slow=applied");
}

#[test]
fn a_deferred_root_holds_back_only_its_descendants() {
    let db = |generation| {
        format!(
            "resource \"terraform_data\" \"password\" {{ triggers_replace = {generation} }}\n\
             output \"value\" {{ value = terraform_data.password.id }}\n"
        )
    };
    let keyed = reader("db")
        + "resource \"terraform_data\" \"keyed\" {\n  \
           for_each = toset([data.terraform_remote_state.db.outputs.value])\n}\n";
    let site = Site::new(
        Engine::Tofu,
        &[
            ("db/main.tf", &db(1)),
            ("keyed/main.tf", &keyed),
            ("below_keyed/main.tf", &reader("keyed")),
            ("plain/main.tf", &reader("db")),
            ("below_plain/main.tf", &reader("plain")),
        ],
    );
    site.apply();
    let old = site.output("db", "value");
    site.write("db/main.tf", db(2));
    assert_eq!(
        column(&site.json(0, "plan --out plan.json"), "status"),
        "below_keyed=deferred below_plain=preview db=changes keyed=deferred plain=preview"
    );
    site.expect(3, "apply plan.json");
    let new = site.output("db", "value");
    assert_ne!(new, old);
    for (root, expected) in
        [("plain", &new), ("below_plain", &new), ("keyed", &old), ("below_keyed", &old)]
    {
        assert_eq!(site.output(root, "value"), *expected, "{root}");
    }
}

#[test]
fn a_root_outside_its_approval_holds_back_only_its_descendants() {
    let site = Site::new(
        Engine::Tofu,
        &[
            ("size", "old"),
            ("up/main.tf", &source("old")),
            ("outside/main.tf", &(read("up") + &storing("file(\"../size\")"))),
            ("below_outside/main.tf", &reader("outside")),
            ("within/main.tf", &reader("up")),
            ("below_within/main.tf", &reader("within")),
        ],
    );
    site.apply();
    site.write("size", "shown");
    site.write("up/main.tf", source("new") + &running("printf unseen >../size"));
    let plan = site.json(0, "plan --out plan.json");
    assert_eq!(root(&plan, "outside")["status"], "preview");
    assert_eq!(
        column(&site.json(3, "apply plan.json"), "status"),
        "below_outside=not-started below_within=applied outside=not-started up=applied \
         within=applied"
    );
    let values = ["outside", "below_outside", "below_within"].map(|it| site.output(it, "value"));
    assert_eq!(values, ["old", "old", "new"]);
}

#[test]
fn a_failed_after_apply_holds_back_a_new_descendant() {
    let site = Site::chain(Engine::Tofu);
    site.write("terrace.toml", "[roots.a]\nafter_apply = [\"false\"]\n");
    site.expect(1, "apply --auto-approve");
    assert_eq!(["a", "b", "c"].map(|root| site.has_state(root)), [true, false, false]);
}

#[test]
fn a_condition_that_fails_only_at_apply_holds_back_the_descendants_of_an_unchanged_root() {
    let gate = |year| {
        format!(
            r#"locals {{ last_year = {year} }}
resource "terraform_data" "gate" {{
  lifecycle {{
    precondition {{
      condition     = tonumber(formatdate("YYYY", timestamp())) <= local.last_year
      error_message = "It is too late."
    }}
  }}
}}
output "value" {{ value = "open" }}
"#
        )
    };
    let app = |version| read("gate") + &source(version);
    let site =
        Site::new(Engine::Tofu, &[("gate/main.tf", &gate(9999)), ("app/main.tf", &app("one"))]);
    site.apply();
    site.write("gate/main.tf", gate(2000));
    site.write("app/main.tf", app("two"));
    let applied = site.json(1, "apply --auto-approve");
    assert_eq!(column(&applied, "status"), "app=not-started gate=failed");
    assert_eq!(site.output("app", "value"), "one");
}

const DOWN_AFTER_UP: (&str, &str) = ("terrace.toml", "[roots.down]\nafter = [\"up\"]\n");

#[test]
fn a_variable_file_is_read_after_an_ancestor_has_written_it() {
    let site = Site::new(
        Engine::Tofu,
        &[
            DOWN_AFTER_UP,
            ("up/main.tf", &running("echo 'size = 2' >../down/size.auto.tfvars")),
            ("down/main.tf", &("variable \"size\" {}\n".to_owned() + &storing("var.size"))),
            ("down/size.auto.tfvars", "size = 1\n"),
        ],
    );
    site.apply();
    assert_eq!(site.output("down", "value"), 2);
}

#[test]
fn a_state_that_is_read_as_a_file_has_the_new_outputs_of_its_root() {
    let site = Site::new(Engine::Tofu, &[("up/main.tf", &source("old"))]);
    site.apply();
    site.write(DOWN_AFTER_UP.0, DOWN_AFTER_UP.1);
    site.write("up/main.tf", source("new"));
    let expression = "jsondecode(file(\"../up/terraform.tfstate\")).outputs.value.value";
    site.write("down/main.tf", storing(expression));
    site.apply();
    assert_eq!(attributes(&site, "down", "it")["input"]["value"], "new");
}
