//! Planned values as the engines see them in a preview.

use serde_json::{Value, json};
use terrace_compose::{Feed, MemberSpec, PlannedValue, compose};
use terrace_statefile::State;
use terrace_testkit::{Engine, Repo};

use crate::setup::{GROUP, load_for, read};

const OUTPUTS: &str = r#"
variable "typed" {
  type = object({
    none  = list(object({ a = set(number) }))
    empty = map(list(string))
    bare  = set(object({ b = bool }))
    mixed = list(object({ a = string, b = map(number) }))
    null  = tuple([string, map(bool)])
  })
  default = {
    none = null, empty = {}, bare = [], null = null
    mixed = [{ a = null, b = {} }, { a = "x", b = { "odd key" = 1.5 } }]
  }
}
output "typed" { value = var.typed }
output "odd" { value = { "10.0.0.0/8" = toset(["$${a}", "%%{b}\n"]), for = [null, 12345678901234567890] } }
output "untyped" { value = [tolist([]), tomap({}), [], {}] }
"#;

/// Writes a group of `app` alone, fed with `outputs`, that keeps its state in its directory.
fn preview(repo: &Repo, engine: Engine, outputs: impl Iterator<Item = (String, PlannedValue)>) {
    let project = load_for(repo, engine.name());
    let feeds = [("net".into(), Feed::Planned(outputs.collect()))].into();
    let member = MemberSpec { instance: &project.instances["app"], feeds, gate: vec![] };
    let composition = compose(&repo.path().join(GROUP), &[member]).unwrap();
    repo.write(format!("{GROUP}/terraform.tfvars"), composition.var_file);
    repo.write(format!("{GROUP}/override.tf"), "terraform {\n  backend \"local\" {}\n}\n");
}

#[test]
fn known_values_keep_their_exact_types() {
    let app = read("net") + "output \"all\" { value = data.terraform_remote_state.net.outputs }";
    for engine in Engine::BOTH {
        let repo = Repo::with(&[("net/main.tf", OUTPUTS), ("app/main.tf", &app)]);
        let outputs = |dir: &str| {
            repo.stock_apply(engine, dir);
            State::parse(repo.read(format!("{dir}/terraform.tfstate")).as_bytes())
                .unwrap()
                .outputs()
        };
        let planned = outputs("net").into_iter().map(|(name, output)| {
            (
                name,
                PlannedValue {
                    value: output.value,
                    unknown: json!(false),
                    ty: Some(output.ty),
                    sensitive: true,
                },
            )
        });
        preview(&repo, engine, planned);
        let (composed, stock) = (&outputs(GROUP)["app__all"], &outputs("app")["all"]);
        assert_eq!((&composed.value, &composed.ty), (&stock.value, &stock.ty));
    }
}

#[test]
fn unknown_parts_are_unknown_and_the_rest_is_known() {
    let app = read("net") + "output \"all\" { value = data.terraform_remote_state.net.outputs }";
    let planned = [
        ("id", Value::Null, json!(true)),
        ("absent", Value::Null, json!(false)),
        (
            "db",
            json!({ "port": 5432, "hosts": ["a", null] }),
            json!({ "name": true, "hosts": [false, true] }),
        ),
    ];
    for engine in Engine::BOTH {
        let repo = Repo::with(&[("net/main.tf", ""), ("app/main.tf", &app)]);
        let value = |(name, value, unknown): (&str, _, _)| {
            (name.to_owned(), PlannedValue { value, unknown, ty: None, sensitive: false })
        };
        preview(&repo, engine, planned.clone().into_iter().map(value));
        repo.stock_init(engine, GROUP);
        repo.stock(engine, GROUP, &["plan", "-out=plan"]).success();
        let plan = repo.stock(engine, GROUP, &["show", "-json", "plan"]).success().json();
        let change = &plan["output_changes"]["app__all"];
        assert_eq!(change["after"], json!({ "db": planned[2].1 }));
        assert_eq!(change["after_unknown"], json!({ "id": true, "db": planned[2].2 }));
    }
}
