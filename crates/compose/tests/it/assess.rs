//! What runs alone, and what does not.

use terrace_compose::{Assessment, assess, assess_state, assess_stored_paths, compose};
use terrace_statefile::State;
use terrace_testkit::Repo;

use crate::setup::{GROUP, load, read, wired};

fn assessed(main: &str, others: &[(&str, &str)]) -> Assessment {
    let repo = Repo::with(others);
    repo.write("app/main.tf", main);
    repo.write("net/main.tf", "output \"id\" { value = 1 }");
    let project = load(&repo);
    assess(&project, &project.instances["app"])
}

#[track_caller]
fn check(main: &str, others: &[(&str, &str)], expected: &[&str]) {
    let reasons: Vec<_> = assessed(main, others).alone.iter().map(ToString::to_string).collect();
    assert_eq!(reasons, expected, "{main}");
}

#[test]
fn a_relative_path_that_a_provider_opens_runs_alone() {
    let lambda = |filename: &str| {
        format!("resource \"aws_lambda_function\" \"f\" {{\n  filename = {filename}\n}}\n")
    };
    let is = "`filename` of aws_lambda_function.f is a relative path (app/main.tf:2)";
    for path in [
        r#""f.zip""#,
        r#""${path.module}/${timestamp()}.zip""#,
        r#"format("%s/%s", path.root, timestamp())"#,
        r#"timestamp() == "" ? "/f.zip" : "f.zip""#,
    ] {
        check(&lambda(path), &[], &[is]);
    }
    check(&lambda("aws_s3_bucket.b.id"), &[], &[&is.replace(" is ", " may be ")]);
    for path in [
        "null",
        r#""/tmp/f.zip""#,
        r#"abspath("${timestamp()}.zip")"#,
        r#""${path.cwd}/${timestamp()}""#,
        r#"join("/", ["/tmp", timestamp()])"#,
    ] {
        check(&lambda(path), &[], &[]);
    }
}

#[test]
fn a_path_is_followed_into_modules() {
    let module = "variable \"to\" {}\nresource \"local_file\" \"f\" {\n  filename = var.to\n}";
    let others = [("modules/file/main.tf", module)];
    let call = |to: &str, count: u8| {
        format!(
            "module \"m\" {{\n  source = \"../modules/file\"\n  count = {count}\n  to = \"{to}\"\n}}"
        )
    };
    check(&call("/tmp/${count.index}", 2), &others, &[]);
    check(&call("out", 0), &others, &[]);
    check(
        &call("out", 1),
        &others,
        &["`filename` of local_file.f is a relative path (modules/file/main.tf:3)"],
    );
}

#[test]
fn text_that_only_looks_like_a_path_is_composed() {
    let main = r#"
        resource "aws_iam_role" "r" {
          path = "./x"
          tags = { where = path.module }
        }
        resource "terraform_data" "d" { input = "${path.module}/main.tf" }
        resource "helm_release" "h" { chart = "nginx" }
        resource "acme_thing" "t" { name = "team/main" }
        data "archive_file" "a" {
          output_path = "/tmp/a.zip"
          source {
            filename = "inside/the.zip"
          }
        }"#;
    check(main, &[], &[]);
}

#[test]
fn an_unfamiliar_provider_is_judged_by_names_and_values() {
    let thing = |argument: &str| format!("resource \"acme_thing\" \"t\" {{ {argument} }}");
    for (name, value) in [("spec", "${path.module}/spec"), ("spec", "main.tf"), ("spec_file", "x")]
    {
        let reason = format!("`{name}` of acme_thing.t is a relative path (app/main.tf:1)");
        check(&thing(&format!("{name} = \"{value}\"")), &[], &[&reason]);
    }
    check(
        "resource \"helm_release\" \"h\" { chart = \"charts/web\" }",
        &[("app/charts/web/Chart.yaml", "")],
        &["`chart` of helm_release.h is a relative path (app/main.tf:1)"],
    );
    check(
        "provider \"kubernetes\" {\n  config_path = \"kubeconfig\"\n  host = a_b.c.host\n}",
        &[],
        &["`config_path` of the provider kubernetes is a relative path (app/main.tf:2)"],
    );
    check("provider \"kubernetes\" { config_path = \"kubeconfig\" }", &[], &[]);
}

#[test]
fn a_file_that_is_only_read_is_composed_unless_its_path_is_used() {
    let main = |attribute: &str| {
        format!(
            "data \"local_file\" \"f\" {{ filename = \"a\" }}\noutput \"o\" {{ value = data.local_file.f{attribute} }}"
        )
    };
    check(&main(".content"), &[], &[]);
    for attribute in ["", ".filename"] {
        check(
            &main(attribute),
            &[],
            &["`filename` of data.local_file.f is a relative path (app/main.tf:1)"],
        );
    }
}

#[test]
fn a_template_that_calls_a_file_function_runs_alone() {
    let nested = [("app/t/page.tpl", "${file(\"footer\")}")];
    let reason = ["the template page.tpl calls a file function (app/main.tf:1)"];
    for path in [r#""t/page.tpl""#, r#""t/${timestamp()}""#, "timestamp()"] {
        let main = format!("locals {{ page = templatefile({path}, {{}}) }}");
        check(&main, &nested, &reason);
        check(&main, &[("app/t/page.tpl", "f = file(\"${name}\") $${file(1)}")], &[]);
    }
}

#[test]
fn what_has_no_remedy_runs_alone() {
    check("terraform {\n  encryption {\n  }\n}", &[], &["its state is encrypted (app/main.tf:2)"]);
    check(
        &read("vault"),
        &[("vault/main.tf", "terraform {\n  encryption {\n  }\n}")],
        &["data.terraform_remote_state.vault reads the encrypted state of vault (app/main.tf:1)"],
    );
    check(
        "",
        &[("terrace.toml", "[roots.app]\nalone = true")],
        &["`alone` is set for it (terrace.toml)"],
    );
    check(
        "locals { terrace_x = 1 }",
        &[],
        &["the name `terrace_x` starts with `terrace_`, as generated names do (app/main.tf:1)"],
    );
    check("action \"a_b\" \"c\" {}", &[], &["`action` blocks are not composed (app/main.tf:1)"]);
    check(
        &format!("check \"c\" {{\n{}}}", read("net")),
        &[],
        &["data.terraform_remote_state.net is inside a `check` block (app/main.tf:2)"],
    );
    let unknown = read("net").replace("../net", "${timestamp()}");
    let reason = assessed(&unknown, &[]).alone[0].to_string();
    assert!(
        reason.contains("cannot be resolved") && reason.ends_with("(app/main.tf:1)"),
        "{reason}"
    );
}

#[test]
fn the_gate_is_refused_where_it_cannot_order() {
    let gateable = |main: &str| {
        let module = [("modules/m/main.tf", "provider \"aws\" { region = \"x\" }")];
        assessed(&format!("{}{main}", read("net")), &module).gateable
    };
    assert!(gateable("provider \"aws\" { region = data.terraform_remote_state.net.outputs.id }"));
    assert!(!gateable("import {\n  to = a_b.c\n  id = 1\n}"));
    assert!(!gateable("module \"m\" { source = \"../modules/m\" }"));
    assert!(!gateable(&read("elsewhere")));
    assert!(!gateable("locals { r = data.a_b.c.r }\nprovider \"aws\" { region = local.r }"));
}

#[test]
fn the_places_that_a_root_writes_in_are_noted() {
    let zip = "data \"archive_file\" \"z\" { output_path = \"${path.module}/z.zip\" }";
    let written = |main: &str| {
        let assessment = assessed(main, &[("modules/m/main.tf", zip)]);
        (assessment.written_places.len(), assessment.writes_when_planned)
    };
    assert_eq!(written("resource \"aws_vpc\" \"v\" { tags = { a = abspath(\".\") } }"), (0, false));
    assert_eq!(written("resource \"acme_thing\" \"t\" { name = \"a\" }"), (0, false));
    assert_eq!(written("resource \"local_file\" \"f\" {}"), (1, false));
    assert_eq!(
        written("resource \"terraform_data\" \"d\" {\n  provisioner \"local-exec\" {}\n}"),
        (1, false)
    );
    assert_eq!(written(zip), (2, true));
    assert_eq!(written("module \"m\" { source = \"../modules/m\" }"), (2, true));
}

#[test]
fn a_file_that_only_the_state_holds_runs_alone() {
    let reasons = |filename: &str| {
        let state = serde_json::json!({ "version": 4, "resources": [{
            "mode": "managed", "type": "local_file", "name": "f",
            "provider": "provider[\"registry.opentofu.org/hashicorp/local\"]",
            "instances": [{ "attributes": { "filename": filename } }],
        }]});
        assess_state(&State::parse(state.to_string().as_bytes()).unwrap())
    };
    assert_eq!(reasons("/tmp/out"), []);
    assert_eq!(
        reasons("./out")[0].text,
        "its state holds local_file.f, a file with a relative path"
    );
}

#[test]
fn a_template_that_cannot_be_inspected_is_not_trusted() {
    check(
        "locals { page = templatestring(data.a_b.c.text, {}) }",
        &[],
        &[
            "the template of `templatestring` is not known, and may call a file function (app/main.tf:1)",
        ],
    );
    check("locals {\n  text = \"$${1}\"\n  page = templatestring(local.text, {})\n}", &[], &[]);
    let rendering = |path: &str| format!("locals {{ page = templatefile({path}, {{}}) }}");
    let reason = ["the template t calls a file function (app/main.tf:1)"];
    for text in [
        "${file /* c */ (\"x\")}",
        "${templatestring(text, {})}",
        "${provider::local::direxists(\"d\")}",
    ] {
        check(&rendering("\"t\""), &[("app/t", text)], &reason);
    }
    check(
        "data \"template_file\" \"t\" { template = data.a_b.c.text }",
        &[],
        &["data.template_file.t works in the engine's directory (app/main.tf:1)"],
    );
    assert!(assessed(&rendering("data.a_b.c.path"), &[]).copy_only_previews);
    assert!(!assessed(&rendering("\"t/${data.a_b.c.name}\""), &[]).copy_only_previews);
}

#[test]
fn a_template_that_is_written_after_the_assessment_keeps_its_root_out() {
    let repo = Repo::with(&[("app/main.tf", "locals { a = try(templatefile(\"t\", {}), 1) }")]);
    let project = load(&repo);
    assert_eq!(assess(&project, &project.instances["app"]).alone, []);
    repo.write("app/t", "${fileexists(\"x\")}");
    let error = compose(&repo.path().join(GROUP), &wired(&project)).unwrap_err();
    assert_eq!(error.member(), Some(&"app".into()));
}

#[test]
fn providers_that_only_its_own_init_finds_run_alone() {
    let plugins = [("app/terraform.d/plugins/readme", "")];
    let reason = "it has providers of its own in terraform.d/plugins";
    check("resource \"random_id\" \"r\" {}", &plugins, &[reason]);
    check("resource \"terraform_data\" \"d\" {}", &plugins, &[]);
    let read_only = "[roots.app]\nenv = { TF_CLI_ARGS_init = \"-lockfile=readonly\" }";
    check(
        "resource \"random_id\" \"r\" {}",
        &[("terrace.toml", read_only)],
        &[
            "its lock file is read-only, and has no checksum of registry.opentofu.org/hashicorp/random",
        ],
    );
}

#[test]
fn an_unfamiliar_provider_may_open_any_file_of_its_root() {
    let thing = "resource \"acme_thing\" \"t\" { spec = data.acme_name.n.id }";
    let others = [("app/README.md", ""), ("app/prod.tfvars", "")];
    assert!(!assessed(thing, &others).copy_only_previews);
    assert!(assessed(thing, &[("app/spec.yaml", "")]).copy_only_previews);
    assert!(
        !assessed("resource \"aws_vpc\" \"v\" {}", &[("app/spec.yaml", "")]).copy_only_previews
    );

    let repo = Repo::with(&[("app/main.tf", thing), ("app/spec.yaml", "")]);
    let project = load(&repo);
    let runs_alone = |kind: &str, spec: &str| {
        let state = serde_json::json!({ "version": 4, "resources": [{
            "mode": "managed", "type": kind, "name": "t",
            "provider": "provider[\"registry.opentofu.org/acme/acme\"]",
            "instances": [{ "attributes": { "parts": [{ "spec": spec }] } }],
        }]});
        let state = State::parse(state.to_string().as_bytes()).unwrap();
        assess_stored_paths(&project.instances["app"], &state).is_some()
    };
    assert!(runs_alone("acme_thing", "spec.yaml") && runs_alone("acme_thing", "../common/spec"));
    assert!(["", "/", "name"].iter().all(|spec| !runs_alone("acme_thing", spec)));
    assert!(!runs_alone("aws_vpc", "spec.yaml"));
}

#[test]
fn many_outputs_are_left_to_the_roots_own_plan() {
    let outputs = |count| -> String {
        (0..count)
            .map(|at| format!("output \"o{at}\" {{ value = 1 }}\n"))
            .collect::<Vec<_>>()
            .concat()
    };
    assert!(!assessed(&outputs(200), &[]).copy_only_previews);
    assert!(assessed(&outputs(201), &[]).copy_only_previews);
}
