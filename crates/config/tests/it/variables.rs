//! Variables from every source. `stock` compares the order and the types with the engines'.

use serde_json::json;
use terrace_config::{Origin, VarArg};

use crate::sample::{Sample, assert_says};

#[test]
fn settings_come_after_the_engines_own_sources_and_before_flags() {
    let mut sample = Sample::new(&[("a/main.tf", "variable \"v\" { default = \"default\" }")]);
    let check = |sample: &Sample, value: &str, origin: Origin| {
        let input = &sample.instance("a").inputs["v"];
        assert_eq!((input.value.as_str(), &input.origin), (Some(value), &origin));
    };
    assert!(sample.instance("a").inputs.is_empty());
    sample = sample.settings("roots.a.env.TF_VAR_v = 'env'");
    check(&sample, "env", Origin::Environment);
    sample.write("a/x.auto.tfvars", "v = \"auto\"");
    check(&sample, "auto", Origin::AutoFile("a/x.auto.tfvars".into()));
    sample = sample.env("TF_CLI_ARGS_plan", "-var v=arguments");
    check(&sample, "arguments", Origin::Flag);
    sample.write("f.tfvars", "v = \"file\"\nundeclared = 1");
    sample = sample.settings("roots.a.var_files = ['f.tfvars']");
    check(&sample, "file", Origin::VarFile("f.tfvars".into()));
    sample = sample.settings("[roots.a]\nvars.v = 'vars'\nvar_files = ['f.tfvars']");
    check(&sample, "vars", Origin::Settings);
    sample.options.vars.push(VarArg::Pair("v=a=b".into()));
    check(&sample, "a=b", Origin::Flag);
    sample.write("a/own.tfvars", "v = \"own\"");
    sample.options.vars.push(VarArg::File("own.tfvars".into()));
    check(&sample, "own", Origin::VarFile("a/own.tfvars".into()));
}

#[test]
fn other_engine_arguments_are_kept_for_their_command() {
    let sample = Sample::roots(&["a"])
        .env("TF_CLI_ARGS", "-no-color")
        .env("TF_CLI_ARGS_init", "-upgrade -backend-config 'a=b c'")
        .env("TF_CLI_ARGS_plan", "-var=x=1 -parallelism=3");
    let arguments = sample.instance("a").engine_args;
    assert_eq!(arguments.init, ["-upgrade", "-no-color"]);
    assert_eq!(arguments.plan, ["-parallelism=3", "-no-color"]);
    assert_eq!(arguments.apply, ["-no-color"]);
    let sample = sample.env("TF_CLI_ARGS_apply", "-var=x=2");
    assert_says(sample.problems("a").concat(), &["TF_CLI_ARGS_apply", "--var"]);
    assert_says(sample.env("TF_CLI_ARGS", "'open").problems("a").concat(), &["close its quotes"]);
}

#[test]
fn engine_arguments_are_split_as_the_engines_split_them() {
    let plan = |text| Sample::roots(&["a"]).env("TF_CLI_ARGS_plan", text).instance("a");
    let words = plan(r#"-target #a  -target="b[\"\k\"]" '' -target='\;'"#).engine_args.plan;
    assert_eq!(words, ["-target", "#a", "-target=b[\"k\"]", "", "-target=\\;"]);
    assert_says(&plan("-var x=a;b -target=c").problems[0].detail, &["with ; in quotes"]);
}

#[test]
fn init_is_spared_the_general_flags_that_it_does_not_know() {
    let sample = Sample::roots(&["a"]).env("TF_CLI_ARGS", "-parallelism 2 -lock=false");
    assert_eq!(sample.instance("a").engine_args.init, ["-lock=false"]);
}

#[test]
fn values_that_only_one_command_would_get_are_refused_or_given_to_it() {
    let sample = || {
        Sample::new(&[("a/main.tf", "variable \"v\" {}")])
            .env("TF_CLI_ARGS_plan", "-var v=first -var v=plan")
    };
    for variable in ["TF_CLI_ARGS_init", "TF_CLI_ARGS_apply"] {
        assert_eq!(sample().env(variable, "-var=v=plan").problems("a"), [""; 0]);
        assert_says(sample().env(variable, "-var v=first").problems("a").concat(), &[variable]);
    }
    let mut sample = sample().env("TF_CLI_ARGS_state_rm", "-var v=own");
    assert_eq!(sample.instance("a").variables()["v"], "plan");
    sample.options.engine_command = Some("state rm".into());
    assert_eq!(sample.instance("a").variables()["v"], "own");
}

#[test]
fn a_missing_variable_is_one_problem_with_the_next_step() {
    let sample = Sample::new(&[("a/vars.tf", "\nvariable \"b\" {}\nvariable \"c\" {}")]);
    let [problem] = &sample.problems("a")[..] else { panic!("not one problem") };
    assert_says(problem, &["a/vars.tf:2", "`b`, `c`", "TF_VAR_b"]);
}

#[test]
fn a_bad_value_is_placed_and_never_quoted() {
    let cases: &[(&[u8], &[&str])] = &[
        (b"\nv = \"hunter2\"", &["a/terraform.tfvars:2", "`v` is not valid"]),
        (b"v = [upper(\"hunter2\")]", &["functions are not allowed"]),
        (b"v = [hunter2]", &["references are not allowed"]),
        (b"v = [\"hunter2", &["a/terraform.tfvars:1", "does not parse"]),
        (b"v { hunter2 = 1 }", &["write `v = ...`"]),
        (b"\xff\xfev\0=\0", &["UTF-16"]),
    ];
    for (content, parts) in cases {
        let sample = Sample::new(&[("a/main.tf", "variable \"v\" { type = list(string) }")]);
        sample.write("a/terraform.tfvars", content);
        let [problem] = &sample.problems("a")[..] else { panic!("not one problem") };
        assert_says(problem, parts);
        assert!(!problem.contains("hunter2"), "{problem}");
    }
    let sample = Sample::new(&[("a/main.tf", "variable \"v\" { type = number }")])
        .env("TF_VAR_v", "hunter2");
    assert_says(sample.problems("a").concat(), &["TF_VAR_v"]);
    assert!(!format!("{:?}{:?}", sample.problems("a"), sample.options).contains("hunter2"));
}

#[test]
fn a_flag_must_fit_some_root() {
    let mut sample = Sample::new(&[("a/main.tf", "variable \"size\" {}"), ("b/main.tf", "")]);
    sample.options.vars = vec![VarArg::Pair("size=1".into())];
    assert_eq!(json!(sample.instance("a").variables()), json!({"size": "1"}));
    assert_eq!(sample.problems("b"), [""; 0]);
    sample.options.vars = vec![VarArg::Pair("sise=1".into())];
    assert_says(sample.try_load().unwrap_err(), &["`sise`", "`size`"]);
    sample.options.vars = vec![VarArg::Pair("size".into())];
    assert_says(sample.try_load().unwrap_err(), &["NAME=VALUE"]);
}

#[test]
fn secrets_are_followed_through_locals_and_modules() {
    let root = r#"
        variable "token" { sensitive = true }
        variable "role" {}
        variable "plain" {}
        module "m" {
          source = "./m"
          hidden = local.header
          shown  = var.plain
        }
        locals {
          header = "Bearer ${var.token}"
          role   = [var.role]
          back   = module.m.out
          plain  = var.plain
          a      = local.b
          b      = local.a
        }"#;
    let child = "variable \"hidden\" {}\nvariable \"shown\" {}\noutput \"out\" { value = var.hidden }\n\
                 locals {\n hidden = var.hidden\n shown = var.shown\n}";
    let sample = Sample::new(&[("a/main.tf", root), ("a/m/main.tf", child)]);
    let instance = sample.settings("roots.a.credentials = ['role']").instance("a");
    let secret = |node| {
        let locals = &instance.tree.module(node).unwrap().locals;
        locals
            .values()
            .filter(|it| instance.is_secret(node, &it.expr))
            .map(|it| &*it.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(secret(0), ["back", "header", "role"]);
    assert_eq!(secret(1), ["hidden"]);
}

#[test]
fn a_file_that_no_root_has_is_one_error() {
    let mut sample = Sample::new(&[("a/main.tf", ""), ("a/own.tfvars", ""), ("b/main.tf", "")]);
    sample.options.vars = vec![VarArg::File("own.tfvars".into())];
    assert_eq!(["a", "b"].map(|id| sample.problems(id).len()), [0, 1]);
    sample.options.backend_config = vec!["no.hcl".into()];
    assert_says(sample.try_load().unwrap_err(), &["--backend-config names `no.hcl`"]);
    sample.options.vars = vec![VarArg::File("no.tfvars".into())];
    assert_says(sample.try_load().unwrap_err(), &["--var-file names `no.tfvars`", "any root"]);
}

#[test]
fn another_version_takes_the_flags_that_fit_it() {
    let mut now = Sample::new(&[("a/main.tf", "variable \"old\" {}\nvariable \"new\" {}")]);
    now.options.vars = ["old=1", "new=2"].map(|pair| VarArg::Pair(pair.into())).into();
    let then = Sample::new(&[("a/main.tf", "variable \"old\" {}")]);
    let copy = now.load().in_copy(&then.path("")).unwrap();
    assert_eq!(json!(copy.instances["a"].variables()), json!({"old": "1"}));
}
