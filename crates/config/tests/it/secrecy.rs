//! Following secrets by reference. `up` has the secret outputs `password` and `tokens`.

use terrace_config::secrecy::{Level, Secrecy, Sources, Trace};

use crate::sample::Sample;

const READ: &str = r#"
data "terraform_remote_state" "up" {
  backend = "local"
  config  = { path = "../up/terraform.tfstate" }
}
locals {
  up       = data.terraform_remote_state.up.outputs
  password = local.up.password
}
variable "marked" {
  sensitive = true
  default   = "x"
}
"#;

const MODULE: &str = r#"
variable "first" { default = "" }
variable "second" { default = "" }
resource "x" "inner" { a = var.first }
output "first" { value = upper(var.first) }
output "second" { value = var.second }
"#;

fn trace_of(file: &str, text: &str) -> Trace {
    let files = [("app/read.tf", READ), (file, text), ("modules/m/main.tf", MODULE)];
    let secret = |name: &str| (name.to_owned(), Secrecy::sensitive_output());
    let outputs = Secrecy::object(["password", "tokens"].map(secret));
    let reads = [("data.terraform_remote_state.up".to_owned(), outputs)].into();
    Sample::new(&files).instance("app").trace_secrets(&Sources { reads, ..Sources::default() })
}

fn trace(text: &str) -> Trace {
    trace_of("app/main.tf", text)
}

/// The paths of the parts with no mark: `*` is any attribute, `[]` any element, `#` the keys.
fn unmarked(secrecy: &Secrecy, path: &str) -> Vec<String> {
    if secrecy.level == Level::Unmarked {
        return vec![path.to_owned()];
    }
    let keys = (secrecy.keys == Level::Unmarked).then(|| format!("{path}#"));
    let named = secrecy.named.iter().flat_map(|(name, it)| unmarked(it, &format!("{path}.{name}")));
    let any = secrecy.attributes.iter().flat_map(|it| unmarked(it, &format!("{path}.*")));
    let elements = secrecy.elements.iter().flat_map(|it| unmarked(it, &format!("{path}[]")));
    keys.into_iter().chain(named).chain(any).chain(elements).collect()
}

/// Checks the secret parts of an expression, beside other blocks.
#[track_caller]
fn check(blocks: &str, expression: &str, expected: &str) {
    let trace = trace(&format!("{blocks}\noutput \"o\" {{\n  value = {expression}\n}}\n"));
    assert_eq!(unmarked(&trace.outputs["o"], "o").join(" "), expected, "{expression}");
}

#[test]
fn what_is_computed_from_a_secret_is_secret() {
    for expression in [
        "local.password",
        "base64encode(\"a${local.password}\")",
        "split(\"#\", local.password)[1]",
        "jsonencode({ a = [local.up] })",
        "provider::x::y(local.password)",
        "local.up[\"tokens\"].alice",
        "local.up[var.marked]",
        "lookup(local.up, \"password\", \"\")",
        "try(local.up.other, local.password)",
        "true ? \"\" : local.password",
        "\"%{ for c in split(\"\", local.password) }${c}-%{ endfor }\"",
        "{ a = 1 }[local.password]",
        "merge([{ a = local.password }]...).a",
        "flatten([[[local.password]]])[0]",
        "[{ a = local.password }].*.a[0]",
        "-tonumber(local.password) + 1",
    ] {
        check("", expression, "o");
    }
}

#[test]
fn what_only_lies_beside_a_secret_is_not() {
    for expression in [
        "local.up.name",
        "lookup(local.up, \"name\", \"\")",
        "{ a = local.password, b = 1 }.b",
        "keys({ a = local.password })",
        "length([local.password])",
        "local.password == \"\" ? \"none\" : \"some\"",
        "nonsensitive(local.password)",
        "[for local in [{ password = 1 }] : local.password]",
        "var.marked",
    ] {
        check("", expression, "");
    }
}

#[test]
fn the_parts_of_a_collection_stay_apart() {
    check("", "merge({ a = 1 }, { b = { c = local.password } })", "o.b.c");
    check("", "{ for name in [\"a\"] : name => { pw = local.up.tokens[name] } }", "o.*.pw");
    check("", "{ for token, user in local.up.tokens : token => 1 }", "o#");
    check("", "zipmap([local.password], [1])", "o#");
    check("", "concat([{ a = local.password, b = 1 }], [])[*].a", "o[]");
}

#[test]
fn a_secret_is_followed_through_modules_and_resources() {
    let call = "module \"m\" {\n  source = \"../modules/m\"\n  first = local.password\n}";
    check(call, "module.m", "o.first");
    assert_eq!(unmarked(&trace(call).blocks["module.m.x.inner"].attributes, ""), [".a"]);

    let resource = "resource \"x\" \"y\" {\n  count = 2\n  b {\n    c = local.password\n  }\n}";
    check(resource, "{ id = x.y[0].id, c = x.y[1].b[0].c }", "o.c");
    let dynamic = "resource \"x\" \"y\" {\n  dynamic \"b\" {\n    for_each = local.up.tokens\n    \
                   iterator = it\n    content { c = it.key }\n  }\n}";
    check(dynamic, "x.y", "o.b.c");
}

#[test]
fn a_mark_is_followed_where_a_provider_drops_it() {
    let data = "resource \"terraform_data\" \"it\" { input = { a = var.marked, b = 1 } }";
    check(data, "terraform_data.it", "o.output.a");
    check(
        "data \"external\" \"it\" { query = { a = var.marked } }",
        "data.external.it.result",
        "o",
    );
    check("data \"aws_vpc\" \"it\" { id = var.marked }", "data.aws_vpc.it.cidr_block", "");
}

#[test]
fn instance_keys_are_secret_only_if_they_are_computed_from_one() {
    for (collection, expected) in [
        ("local.up.tokens", Level::Unmarked),
        ("toset([md5(local.password)])", Level::Unmarked),
        ("{ a = local.password }", Level::Plain),
    ] {
        let trace = trace(&format!("resource \"x\" \"y\" {{ for_each = {collection} }}"));
        assert_eq!(trace.blocks["x.y"].keys, expected, "{collection}");
    }
}

#[test]
fn long_chains_and_cycles_are_followed_to_their_end() {
    let links = (0..300).map(|at| format!("  l{at} = local.l{}\n", at + 1));
    check(
        &format!("locals {{\n{}  l300 = local.password\n}}", String::from_iter(links)),
        "local.l0",
        "o",
    );
    check("locals {\n  a = [local.b]\n  b = [local.a, local.password]\n}", "upper(local.a)", "o");
    // The engine orders outputs and variables, so two modules may each use the whole of the other.
    let crossed = "module \"a\" {\n  source = \"../modules/m\"\n  first = local.password\n  \
                   second = [module.b][0].first\n}\n\
                   module \"b\" {\n  source = \"../modules/m\"\n  first = [module.a][0].first\n}";
    check(crossed, "module.a.second", "o");
}

#[test]
fn json_syntax_is_followed_too() {
    let text =
        r#"{ "resource": { "x": { "y": { "b": { "c": "${md5(local.password)}", "d": 1 } } } } }"#;
    let trace = trace_of("app/main.tf.json", text);
    assert_eq!(unmarked(&trace.blocks["x.y"].attributes, ""), [".b.c"]);
}

#[test]
fn provisioners_and_conditions_that_are_given_a_secret_are_found() {
    let trace = trace(
        "resource \"x\" \"y\" {\n  a = local.password\n  provisioner \"local-exec\" { command = self.a }\n}\n\
         check \"c\" {\n  assert {\n    condition = false\n    error_message = md5(local.password)\n  }\n}\n",
    );
    assert_eq!(trace.blocks["x.y"].provisioners, Level::Unmarked);
    assert_eq!(trace.secret_messages, [("app/main.tf".to_owned(), 6..=9)]);
}

#[test]
fn values_that_become_secrets_are_traced_back() {
    let text = "variable \"a\" { default = 1 }\nvariable \"b\" { default = 1 }\n\
                locals { token = data.x.y.result.token }\n\
                provider \"x\" { password = \"${var.a}!\" }\n\
                output \"o\" { value = [sensitive(local.token), var.b] }\n";
    let instance = Sample::new(&[("app/main.tf", text)]).instance("app");
    let given = instance.given_secrets(&|name| name == "password").into_iter();
    let mut given = Vec::from_iter(given.map(|it| (it.address, it.path.join("."), it.is_whole)));
    given.sort();
    let expected = [("data.x.y", "result.token", true), ("var.a", "", false)];
    assert_eq!(given, expected.map(|(address, path, is)| (address.into(), path.into(), is)));
}

#[test]
fn copies_are_counted_only_while_no_secret_is_altered() {
    for (value, copies) in [
        (r#""a:${local.password}@${local.up.host}""#, 1),
        (r#""${local.up.tokens.a}:${try("${local.password}!", "")}""#, 2),
        (r#""${local.password}:${md5(local.password)}""#, 0),
        (r#""${local.password}:${var.marked}""#, 0),
        (r#""a:${keys(local.up.tokens)[0]}""#, 0),
        (r#""%{for it in local.up.tokens}${it},%{endfor}""#, 0),
        (r#"true ? local.password : upper(local.password)"#, 0),
    ] {
        let trace = trace(&format!("output \"o\" {{ value = {value} }}"));
        assert_eq!(trace.outputs["o"].copies, copies, "{value}");
    }
}
