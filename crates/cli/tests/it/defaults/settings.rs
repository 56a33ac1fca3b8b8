//! Whatever steers the stock engine steers terrace alike, or is refused by name.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use terrace_testkit::{Engine, Ran};

use crate::harness::{Site, TERRACE, assert_mentions, column, reader, source, storing};

const PAIR: &str =
    "resource \"terraform_data\" \"db\" {}\nresource \"terraform_data\" \"web\" {}\n";

/// Runs terrace with further variables in its environment, and checks its exit status.
#[track_caller]
fn with(site: &Site, variables: &[(&str, &str)], code: i32, line: &str) -> Ran {
    let mut command = site.command(TERRACE, ".");
    Ran::of(command.envs(variables.iter().copied()).args(line.split(' '))).exits(code)
}

/// Two applied roots, which are composed.
fn two_roots() -> Site {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("a")), ("b/main.tf", &source("b"))]);
    site.apply();
    site
}

/// A stock engine that holds a root's lock while it asks whether to destroy.
fn holder(site: &Site, root: &str) -> Child {
    let mut command = site.command(site.engine.path(), root);
    let command = command.arg("destroy").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Only 'yes'")));
    child
}

#[test]
fn lock_flags_are_obeyed_by_the_engine_and_by_terrace() {
    let site = two_roots();
    site.write("copy", site.read("a/terraform.tfstate"));
    let mut holder = holder(&site, "a");
    for (variable, value, code, line) in [
        ("TF_CLI_ARGS", "", 1, "plan"),
        ("TF_CLI_ARGS", "--lock=0", 0, "plan"),
        ("TF_CLI_ARGS", "", 0, "plan a -- -lock=false"),
        ("TF_CLI_ARGS", "-lock=false", 1, "plan --lock=true"),
        ("TF_CLI_ARGS_apply", "-lock=false", 1, "plan"),
        ("TF_CLI_ARGS_apply", "-lock=false", 0, "apply a"),
        ("TF_CLI_ARGS_destroy", "-lock=false", 3, "destroy a"),
        ("TF_CLI_ARGS_plan", "-lock=false", 1, "destroy a --auto-approve"),
        ("TF_CLI_ARGS_plan", "-lock=false", 1, "state push a copy"),
        ("TF_CLI_ARGS", "", 0, "exec a --lock=false -- plan"),
    ] {
        let ran = with(&site, &[(variable, value)], code, line);
        assert!(code != 1 || ran.stderr.contains("lock"), "{line}: {}", ran.stderr);
    }
    for (variable, line) in
        [("TF_CLI_ARGS_plan", "plan"), ("TF_CLI_ARGS_state_push", "state push a copy")]
    {
        let ran = with(&site, &[(variable, "-lock-timeout .1s5ms")], 1, line);
        assert_mentions(&ran.stderr, &["waiting for the state of a"]);
    }
    site.write("terrace.toml", "[roots.a]\nenv = { TF_CLI_ARGS_plan = \"-lock=false\" }\n");
    site.expect(0, "plan");
    holder.wait().unwrap();
}

#[test]
fn what_cannot_be_obeyed_is_refused_by_name() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", PAIR), ("b/main.tf", PAIR)]);
    let planned = ("TF_CLI_ARGS_plan", "-target terraform_data.web");
    for (variable, value, line) in [
        ("TF_CLI_ARGS_apply", "-refresh=false", "apply --auto-approve"),
        ("TF_CLI_ARGS_apply", "-target terraform_data.db", "apply --auto-approve"),
        ("TF_CLI_ARGS_destroy", "-exclude=terraform_data.db", "destroy a --auto-approve"),
        ("TF_CLI_ARGS_destroy", "-var-file=other.tfvars", "destroy a --auto-approve"),
        ("TF_CLI_ARGS_init", "-force-copy", "plan a"),
        ("TF_CLI_ARGS_init", "-force-copy", "exec a -- init"),
        ("TF_CLI_ARGS", "-show-sensitive", "plan"),
        ("TF_CLI_ARGS", "-lock-timeout=5", "plan"),
        ("TF_CLI_ARGS", "-state=other.tfstate", "state list"),
        ("TF_CLI_ARGS_output", "-raw", "output a value"),
        ("TF_CLI_ARGS_state_mv", "-dry-run", "state mv a terraform_data.db b --auto-approve"),
    ] {
        let flag = value.split([' ', '=']).next().unwrap();
        let ran = with(&site, &[planned, (variable, value)], 1, line);
        assert_mentions(&ran.stderr, &[variable, flag]);
    }
    let ran = with(&site, &[("TF_CLI_ARGS", "-auto-approve")], 3, "apply a");
    assert_mentions(&ran.stderr, &["-auto-approve in TF_CLI_ARGS"]);
    assert!(!site.has_state("a") && !site.has_state("b"));
    with(&site, &[("TF_CLI_ARGS_plan", "-detailed-exitcode")], 2, "plan a");
}

#[test]
fn exec_leaves_its_command_the_arguments_of_the_environment() {
    let root = format!("{PAIR}variable \"v\" {{}}\noutput \"v\" {{ value = var.v }}\n");
    let site = Site::new(Engine::Terraform, &[("a/main.tf", &root)]);
    let planned = ("TF_CLI_ARGS_plan", "-var v=plan");
    let applied = ("TF_CLI_ARGS_apply", "-var v=apply -auto-approve");
    with(&site, &[planned, applied], 0, "exec a -- apply");
    assert_eq!(site.output("a", "v"), "apply");
    let general = ("TF_CLI_ARGS", "-target=terraform_data.web -parallelism=1");
    with(&site, &[planned, general], 0, "exec a -- destroy -auto-approve");
    assert_eq!(site.expect(0, "exec a -- state list").stdout, "terraform_data.db\n");
}

#[test]
fn a_provisioner_sees_the_users_arguments_and_no_log_file() {
    let step = r#"
variable "v" {}
output "v" { value = var.v }
resource "terraform_data" "it" {
  provisioner "local-exec" {
    command = "echo \"$TF_CLI_ARGS|$TF_CLI_ARGS_apply|$TF_LOG_PATH\" >seen"
  }
}
"#;
    for engine in Engine::BOTH {
        let site = Site::new(engine, &[("a/main.tf", step)]);
        let variables = [
            ("TF_CLI_ARGS", "-var  v=environment"),
            ("TF_CLI_ARGS_apply", "-parallelism=2 -compact-warnings"),
            ("TF_LOG", "info"),
        ];
        let ran = with(&site, &variables, 0, "apply --auto-approve --var v=flag");
        assert_eq!(site.read("a/seen"), "-var  v=environment|-parallelism=2 -compact-warnings|\n");
        assert_eq!(site.output("a", "v"), "flag");
        assert_mentions(&ran.stderr, &["==> TF_LOG of apply in a", "[INFO]"]);
    }
}

#[test]
fn logs_reach_standard_error_and_no_plan_report_or_event() {
    let site = two_roots();
    site.write("c/main.tf", storing("tonumber(\"x\")"));
    let line = "plan --json --out saved --events events --report-file report";
    let ran = with(&site, &[("TF_LOG", "trace")], 1, line);
    assert_mentions(&ran.stderr, &["==> TF_LOG of plan in a and others", "[TRACE]"]);
    assert_eq!(column(&ran.json(), "status"), "a=no-changes b=no-changes c=error");
    for text in [ran.stdout, site.read("saved"), site.read("events"), site.read("report")] {
        assert!(!text.contains("[TRACE]") && !text.contains("[ERROR]"), "{text}");
    }
    let ran = with(&site, &[("TF_LOG_CORE", "info"), ("TF_LOG_PATH", "/dev/stderr")], 0, "plan a");
    assert_mentions(&ran.stderr, &["[INFO]"]);
}

#[test]
fn a_relative_log_file_lies_in_each_root() {
    let site = two_roots();
    let ran = with(&site, &[("TF_LOG", "info"), ("TF_LOG_PATH", "tf.log")], 0, "plan --json");
    assert!(!ran.stderr.contains("[INFO]"), "{}", ran.stderr);
    assert_eq!(column(&ran.json(), "status"), "a=no-changes b=no-changes");
    assert_mentions(&site.read("a/tf.log"), &["\"plan\""]);
    assert_eq!(site.read("a/tf.log"), site.read("b/tf.log"));
}

#[test]
fn relative_paths_in_the_environment_start_from_each_root() {
    let null = "resource \"null_resource\" \"it\" {}\n";
    let mut site = Site::new(Engine::Tofu, &[("a/main.tf", null), ("b/main.tf", null)]);
    site.write("rc", site.read(&site.env["TF_CLI_CONFIG_FILE"]));
    site.write("cache/.keep", "");
    for (name, value) in [
        ("TF_CLI_CONFIG_FILE", "../rc"),
        ("TF_PLUGIN_CACHE_DIR", "../cache"),
        ("HTTPS_PROXY", "http://127.0.0.1:9"),
    ] {
        site.env.insert(name.into(), value.into());
    }
    site.apply();
    assert!(site.path().join("cache/registry.opentofu.org").is_dir());
    let plan = site.expect(0, "plan --detailed-exitcode");
    assert_mentions(&plan.stderr, &["Planning a, b"]);
    assert!(!plan.stderr.contains("Planning a\n"), "{}", plan.stderr);

    site.write("a/keys", "");
    let listed = with(&site, &[("AWS_SHARED_CREDENTIALS_FILE", "keys")], 0, "list --json").json();
    assert_eq!(
        column(&listed, "alone_because").matches("AWS_SHARED_CREDENTIALS_FILE").count(),
        1,
        "{listed}"
    );
}

#[test]
fn a_variable_selects_a_module_in_every_command() {
    for (engine, mark) in [(Engine::Terraform, "const = true"), (Engine::Tofu, "")] {
        let root = format!(
            "variable \"generation\" {{\n  type = string\n  {mark}\n}}\n\
             module \"m\" {{ source = \"../modules/${{var.generation}}\" }}\n\
             output \"value\" {{ value = module.m.value }}\n"
        );
        let mut site = Site::new(engine, &[("a/main.tf", &root), ("b/main.tf", &reader("a"))]);
        site.write("modules/new/main.tf", source("new"));
        site.env.insert("TERRACE_VAR".into(), "generation=new".into());
        site.apply();
        assert_eq!(site.output("b", "value"), "new");
        for line in ["plan --detailed-exitcode", "exec a -- validate", "exec a -- state list"] {
            site.expect(0, line);
        }
    }
}
