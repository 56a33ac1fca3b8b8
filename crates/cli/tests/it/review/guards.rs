//! `protect`, `after_plan` and `after_apply`.

use serde_json::Value;
use terrace_testkit::{Engine, tools};

use crate::harness::{Site, assert_mentions, column, reader, root, source, storing};

#[test]
fn protect_refuses_a_destroy_until_it_is_lifted() {
    let settings = "[roots.a]\nprotect = [\"terraform_data.*\"]\n";
    let extra = "resource \"terraform_data\" \"db\" {\n  count = 1\n}\n";
    let files = [
        ("a/main.tf", &*(source("one") + extra)),
        ("b/main.tf", &reader("a")),
        ("c/main.tf", &source("one")),
        ("terrace.toml", settings),
    ];
    let site = Site::new(Engine::Tofu, &files);
    site.apply();
    site.write("a/main.tf", source("two"));
    site.write("c/main.tf", source("two"));

    // The reviewer still sees what was refused, and what would follow from it.
    let ran = site.expect(1, "plan --out .plan");
    assert_mentions(
        &ran.stderr,
        &["destroy terraform_data.db[0] (protected by `terraform_data.*`)", "--allow-protected"],
    );
    assert_mentions(
        &ran.stdout,
        &["terraform_data.db[0] will be destroyed", "── b ──", "Refused by a guard: a."],
    );
    assert_mentions(&site.expect(1, "apply .plan").stderr, &["a guard refused the plan of a"]);
    assert_eq!(site.output("c", "value"), "one");

    // `a` and `c` were planned by one engine, and only `c` may be applied.
    let applied = site.json(1, "apply .plan --continue-on-error");
    assert_eq!(column(&applied, "status"), "a=failed b=not-started c=applied");
    assert_eq!([site.output("a", "value"), site.output("c", "value")], ["one", "two"]);

    let applied = site.json(0, "apply .plan --allow-protected");
    assert_eq!(column(&applied, "status"), "a=applied b=applied c=no-changes");
    site.expect(1, "destroy --all --auto-approve");
    assert_eq!(site.output("b", "value"), "two");
}

#[test]
fn commands_get_each_slice_and_judge_every_wave() {
    let settings = r#"
        [[defaults]]
        after_plan = ['''
          cmp - "$TERRACE_SLICE" && cp "$TERRACE_SLICE" ".{name}.json"
          echo plan {root} "$TERRACE_STATUS" "$(stat -c %a "$TERRACE_SLICE")" >>.log
          echo "$TERRACE_SLICE" >.place
          echo "checked $TERRACE_ROOT"
        ''', 'test "$TERRACE_ROOT $TERRACE_STATUS" != "$(cat .refused)"']
        after_apply = ['echo apply {root} >>.log', 'test "$TERRACE_ROOT applied" != "$(cat .refused)"']
    "#;
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &source("one")), ("b/main.tf", &reader("a")), ("idle/main.tf", "")],
    );
    site.apply();
    site.write("terrace.toml", settings);
    let attempt = |value: &str, refused: &str| {
        site.write("a/main.tf", source(value));
        site.write(".refused", refused);
        site.write(".log", "");
        site.expect(1, "apply --auto-approve --json -j 1")
    };

    let ran = attempt("two", "b changes");
    assert_eq!(column(&ran.json(), "status"), "a=applied b=failed idle=no-changes");
    assert_eq!(
        site.read(".log"),
        "plan a changes 600\nplan b preview 600\napply a\nplan b changes 600\n"
    );
    assert_mentions(&ran.stderr, &["a: | checked a", "b: after_plan failed with exit 1"]);
    assert_eq!(site.output("b", "value"), "one");
    let slice: Value = serde_json::from_str(&site.read(".b.json")).unwrap();
    assert_eq!(slice["resource_changes"][0]["address"], "terraform_data.it");
    assert_eq!(slice["resource_changes"][0]["change"]["after"]["input"], "two");
    assert!(!std::path::Path::new(site.read(".place").trim()).exists());

    // A failure after an apply undoes nothing, and holds back what comes after.
    let ran = attempt("three", "a applied");
    assert_eq!(column(&ran.json(), "status"), "a=applied b=not-started idle=no-changes");
    assert_mentions(&ran.stderr, &["a: after_apply failed with exit 1", "runs the command again"]);
    assert_eq!([site.output("a", "value"), site.output("b", "value")], ["three", "one"]);
}

#[test]
fn a_refused_root_is_taken_out_of_a_first_deployment() {
    let mut site = Site::chain(Engine::Tofu);
    site.write("terrace.toml", "[roots.b]\nafter_plan = 'no-such-tool'\n");
    site.env.insert("LC_ALL".to_owned(), "C".to_owned());
    let applied = site.json(1, "apply --auto-approve --continue-on-error");
    assert_eq!(column(&applied, "status"), "a=applied b=failed c=not-started");
    assert_mentions(
        &root(&applied, "b")["diagnostics"].to_string(),
        &["exit 127", "no-such-tool", "not found"],
    );
    assert!(!site.has_state("b") && !site.has_state("c"));
}

/// Each rule reads another part of the plan.
const POLICY: &str = r#"
package main

deny contains sprintf("%s is public", [change.address]) if {
    some change in input.resource_changes
    change.change.after.input == "public"
}
deny contains sprintf("%s is planned in %s", [resource.address, module.address]) if {
    some module in input.planned_values.root_module.child_modules
    some resource in module.resources
}
deny contains sprintf("%s has a literal", [resource.address]) if {
    some resource in input.configuration.root_module.resources
    resource.expressions.input.constant_value == "public"
}
deny contains "the size is too large" if input.variables.size.value > 5
deny contains sprintf("output %s is public", [name]) if {
    some name, change in input.output_changes
    change.after == "public"
}
"#;

#[test]
fn conftest_judges_a_slice_as_it_does_the_stock_plan() {
    let bad = source("public")
        + "variable \"size\" {\n  default = 9\n}\nmodule \"m\" {\n  source = \"../modules/m\"\n}\n";
    let files = [
        ("bad/main.tf", &*bad),
        ("good/main.tf", &source("private")),
        ("modules/m/main.tf", &storing("\"public\"")),
        ("policy/main.rego", POLICY),
        ("terrace.toml", "[[defaults]]\nafter_plan = 'conftest test --no-color --parser json -'\n"),
    ];
    let mut site = Site::new(Engine::Tofu, &files);
    site.put_on_path(&tools::CONFTEST.bin());
    let verdict = |plan: String| {
        site.write(".plan.json", plan);
        let ran = site.run("conftest", ".", &["test", "--output", "json", ".plan.json"]);
        let failures = ran.json()[0]["failures"].as_array().cloned().unwrap_or_default();
        let mut messages: Vec<_> =
            failures.iter().map(|it| it["msg"].as_str().unwrap().to_owned()).collect();
        messages.sort();
        (ran.code, messages)
    };

    let plan = site.json(1, "plan --out .saved");
    assert_eq!(column(&plan, "status"), "bad=error good=changes");
    assert_eq!(column(&plan, "alone_because"), "bad=null good=null");
    for (id, failures) in [("bad", 6), ("good", 0)] {
        site.stock_init(site.engine, id);
        site.stock(site.engine, id, &["plan", "-out=stock.plan"]).success();
        let stock =
            verdict(site.stock(site.engine, id, &["show", "-json", "stock.plan"]).success().stdout);
        assert_eq!(stock.1.len(), failures, "{stock:?}");
        // A saved plan has the changes, and neither the variables nor the configuration.
        let mut of_changes = stock.clone();
        of_changes.1.retain(|it| !it.ends_with("has a literal") && !it.starts_with("the size"));
        assert_eq!(
            verdict(site.expect(0, &format!("show .saved --root {id} --format json")).stdout),
            of_changes
        );
        let by_guard = root(&plan, id)["diagnostics"][0]["detail"].as_str().unwrap_or_default();
        assert_eq!(by_guard.matches("FAIL").count(), failures);
        assert_mentions(by_guard, &stock.1.iter().map(String::as_str).collect::<Vec<_>>());
    }
}

#[test]
fn commands_are_in_the_workspace_of_their_instance_whichever_was_selected() {
    let settings = r#"
        [roots.app]
        after_plan = ['echo "plan $TERRACE_ROOT $("$ENGINE" -chdir={root} workspace show)" >>.log']
        after_apply = ["""echo "apply $TERRACE_ROOT $("$ENGINE" -chdir={root} output -raw env) \
            $("$TERRACE" output "$TERRACE_ROOT" env --raw)" >>.log"""]
        instances = ["default", "prod"]
        workspace = "{instance}"
    "#;
    let module = "output \"env\" { value = terraform.workspace }";
    let site = Site::new(Engine::Tofu, &[("app/main.tf", module)]);
    let programs = format!(
        "env = {{ ENGINE = {:?}, TERRACE = {:?} }}",
        Engine::Tofu.path(),
        env!("CARGO_BIN_EXE_terrace")
    );
    site.write("terrace.toml", format!("{settings}{programs}"));
    site.write("app/.terraform/environment", "other");
    site.write("app/terraform.tfstate.d/other/.keep", "");

    site.expect(0, "apply --auto-approve");
    let log = site.read(".log");
    let expected = [
        "apply app@default default default",
        "apply app@prod prod prod",
        "plan app@default default",
        "plan app@prod prod",
    ];
    assert_eq!(std::collections::BTreeSet::from_iter(log.lines()), expected.into());
}

#[test]
fn a_command_reads_the_outputs_of_a_short_lived_instance_and_is_told_of_its_workspace() {
    let settings = format!(
        "[roots.app]\ninstances = ['prod', 'pr-*']\nworkspace = '{{instance}}'\n\
         env = {{ TERRACE = {:?} }}\n\
         after_apply = ['\"$TERRACE\" output \"$TERRACE_ROOT\" value --raw >.own', \
         '! \"$TERRACE\" output shared value 2>.error', \
         'env -u TF_WORKSPACE \"$TERRACE\" output shared value --raw >.shared']\n",
        env!("CARGO_BIN_EXE_terrace")
    );
    let files = [("app/main.tf", &*source("one")), ("shared/main.tf", &source("two"))];
    let site = Site::new(Engine::Tofu, &files);
    site.write("terrace.toml", settings);
    site.expect(0, "apply shared --auto-approve");
    site.expect(0, "apply app --instance pr-1 --auto-approve");
    assert_eq!([site.read(".own"), site.read(".shared")], ["one", "two"]);
    assert_mentions(&site.read(".error"), &["in the workspace pr-1", "TF_WORKSPACE"]);
}
