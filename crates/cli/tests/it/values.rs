//! Values that cross roots before they are applied.

use terrace_testkit::{Engine, Moto};

use crate::harness::{Site, assert_mentions, column, read, reader, root, source, storing};

#[test]
fn a_saved_plan_applies_the_real_value_and_no_placeholder() {
    let a = "resource \"random_id\" \"it\" {\n  byte_length = 8\n}\noutput \"value\" {\n  value = random_id.it.hex\n}\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", a), ("b/main.tf", &reader("a"))]);
    assert_mentions(&site.expect(0, "plan --out plan.json").stderr, &["`terrace apply plan.json`"]);
    site.expect(0, "apply plan.json");
    assert_eq!(site.output("a", "value").as_str().map(str::len), Some(16));
    assert_eq!(site.output("b", "value"), site.output("a", "value"));
}

#[test]
fn an_output_can_be_added_and_used_at_once_but_not_removed_while_in_use() {
    let site =
        Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &reader("a"))]);
    site.apply();
    site.write("a/more.tf", "output \"more\" {\n  value = \"more\"\n}\n");
    site.write(
        "b/more.tf",
        "output \"more\" {\n  value = data.terraform_remote_state.a.outputs.more\n}\n",
    );
    site.apply();
    assert_eq!(site.output("b", "more"), "more");

    site.remove("a/more.tf");
    let ran = site.expect(1, "apply --auto-approve");
    assert_mentions(
        &ran.stderr,
        &["a removes the output more, which b still reads", "b/more.tf:2"],
    );
    assert_eq!(site.output("a", "more"), "more");
    assert_mentions(
        &site.expect(0, "plan a").stdout,
        &["Not selected, but reading outputs that change: b"],
    );

    // A reader that allows for its absence does not stand in the way.
    site.write("b/more.tf", "output \"more\" {\n  value = try(data.terraform_remote_state.a.outputs.more, \"less\")\n}\n");
    site.apply();
    assert_eq!(site.output("b", "more"), "less");
}

#[test]
fn an_unknown_for_each_takes_a_second_wave_and_says_why() {
    let b = read("a")
        + "resource \"terraform_data\" \"each\" {\n  for_each = toset([data.terraform_remote_state.a.outputs.id])\n}\n";
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &b)]);
    let plan = site.json(2, "plan --detailed-exitcode");
    assert_eq!(
        (column(&plan, "status"), column(&plan, "wave")),
        ("a=changes b=deferred".into(), "a=1 b=2".into())
    );
    assert_mentions(&root(&plan, "b").to_string(), &["a:id", "Invalid for_each", "b/main.tf"]);
    assert_eq!(column(&site.apply(), "status"), "a=applied b=applied");
    site.expect(0, "plan --detailed-exitcode");
}

#[test]
fn a_provider_sends_nothing_while_its_region_is_unknown() {
    let moto = Moto::start();
    let a = "resource \"terraform_data\" \"it\" {\n  input = \"eu-west-1\"\n}\noutput \"region\" {\n  value = terraform_data.it.output\n}\n";
    let b = read("a")
        + "provider \"aws\" {\n  region = data.terraform_remote_state.a.outputs.region\n}\n\
           data \"aws_caller_identity\" \"it\" {}\ndata \"aws_region\" \"it\" {}\n\
           output \"region\" {\n  value = data.aws_region.it.region\n}\n";
    let mut site = Site::new(Engine::Tofu, &[("a/main.tf", a), ("b/main.tf", &b)]);
    site.env.extend(moto.variables());
    let before = moto.log();
    let plan = site.json(0, "plan");
    assert_eq!(column(&plan, "status"), "a=changes b=deferred");
    assert_mentions(&root(&plan, "b").to_string(), &["a:region", "not known yet"]);
    assert_eq!(moto.log(), before);

    site.expect(0, "apply a --auto-approve");
    let plan = site.expect(0, "plan b");
    assert_mentions(&plan.stdout, &["region = \"eu-west-1\""]);
    assert_ne!(moto.log(), before);
}

#[test]
fn values_cross_engines_and_environments_as_previews() {
    let settings = "[roots.a]\nengine = \"terraform\"\n[roots.c]\nenv = { ANOTHER = \"1\" }\n";
    let mut site = Site::chain(Engine::Tofu);
    site.env.remove("TERRACE_ENGINE");
    site.write("terrace.toml", settings);
    site.write("b/id.tf", "resource \"terraform_data\" \"id\" {\n  input = data.terraform_remote_state.a.outputs.id\n}\n");
    assert_eq!(column(&site.json(0, "list"), "group"), "a=1 b=2 c=3");

    let plan = site.json(0, "plan --out plan.json");
    assert_eq!(column(&plan, "status"), "a=changes b=preview c=preview");
    assert_mentions(
        &site.expect(0, "show plan.json --root b").stdout,
        &["input  = (known after apply)"],
    );
    assert_mentions(&site.expect(0, "show plan.json --root c").stdout, &["input  = \"one\""]);
    site.expect(0, "apply plan.json");
    assert_ne!(site.state("a")["terraform_version"], site.state("b")["terraform_version"]);
    site.assert_stock_plan_empty(Engine::Terraform, "a");
    site.assert_stock_plans_empty(&["b", "c"]);
}

#[test]
fn a_variable_is_fed_by_an_output_composed_or_alone() {
    for flag in ["", "--alone"] {
        let b = "variable \"given\" {}\n".to_owned() + &storing("var.given");
        let settings = "[roots.b]\ninputs = { given = \"a:id\" }\n";
        let site = Site::new(
            Engine::Tofu,
            &[("a/main.tf", &source("one")), ("b/main.tf", &b), ("terrace.toml", settings)],
        );
        site.expect(0, &format!("apply --auto-approve {flag}"));
        assert_eq!(site.output("b", "value"), site.output("a", "id"));
        site.expect(0, &format!("plan b --detailed-exitcode {flag}"));
        site.expect(0, "exec b -- plan -detailed-exitcode");
    }
}

#[test]
fn a_variable_fed_by_a_null_output_is_null_to_the_end() {
    let a = "output \"nothing\" {\n  value = null\n}\n".to_owned() + &source("one");
    let b = "variable \"given\" {}\n".to_owned() + &storing("var.given");
    let settings = "[roots.b]\ninputs = { given = \"a:nothing\" }\n";
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &a), ("b/main.tf", &b), ("terrace.toml", settings)],
    );
    site.apply();
    site.expect(0, "plan --alone --detailed-exitcode");
    assert_eq!(
        column(&site.json(0, "destroy --all --auto-approve"), "status"),
        "a=applied b=applied"
    );
}

#[test]
fn a_cycle_is_broken_by_reading_what_was_last_applied() {
    let site =
        Site::new(Engine::Tofu, &[("a/main.tf", &source("one")), ("b/main.tf", &reader("a"))]);
    site.apply();
    site.write(
        "a/back.tf",
        read("b") + "output \"back\" {\n  value = data.terraform_remote_state.b.outputs.value\n}\n",
    );
    site.write("a/main.tf", source("two"));
    site.write("terrace.toml", "[roots.a]\nlast_applied = [\"b\"]\n");
    site.apply();
    assert_eq!((site.output("a", "back"), site.output("b", "value")), ("one".into(), "two".into()));
    assert_mentions(&site.expect(1, "destroy b --auto-approve").stderr, &["b is still read by a"]);

    let warned = site.expect(0, "plan --destroy").stderr;
    assert_mentions(&warned, &["b is destroyed before a", "`defaults`"]);
    let defaults = "defaults = { value = \"gone\" }\n  backend =";
    site.write("a/back.tf", site.read("a/back.tf").replace("backend =", defaults));
    let destroyed = site.json(0, "destroy --all --auto-approve");
    assert_eq!(column(&destroyed, "status"), "a=applied b=applied");
}
