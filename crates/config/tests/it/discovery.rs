//! Which directories are roots.

use crate::sample::{Sample, assert_says, data, s3};

fn skipped(sample: &Sample) -> Vec<String> {
    sample.load().skipped.into_iter().map(|skipped| skipped.path).collect()
}

#[test]
fn the_top_is_the_settings_file_then_git_then_here() {
    let sample = Sample::roots(&["a/b/c", "a/d"]).cd("a/b");
    assert_eq!(sample.ids(), ["a/b/c", "a/d"]);
    std::fs::remove_dir(sample.path(".git")).unwrap();
    assert_eq!(sample.ids(), ["c"]);
    sample.write("a/terrace.toml", "");
    assert_eq!(sample.ids(), ["b/c", "d"]);
}

#[test]
fn modules_examples_and_hidden_directories_are_not_roots() {
    let aside =
        ["modules/m", "x/examples/e", "test/t", "tests", "fixtures/f", ".h/a", "lib", "lib/in"];
    let sample = Sample::roots(&aside);
    sample.write("main.tf", "module \"a\" { source = \"./lib\" }");
    sample.write("lib/main.tf", "module \"b\" { source = \"./in/\" }");
    sample.write("json/main.tf.json", "{}");
    sample.write("tofu/main.tofu", "");
    sample.write("editor/.#main.tf", "");
    sample.write("testing/main.tf", "");
    assert_eq!(sample.ids(), [".", "json", "testing", "tofu"]);
}

#[test]
fn a_computed_source_also_makes_a_module() {
    let sample = Sample::roots(&["lib"]);
    sample.write("a/main.tf", "locals { dir = \"../lib\" }\nmodule \"m\" { source = local.dir }");
    assert_eq!(sample.ids(), ["a"]);
}

#[test]
fn a_root_with_a_backend_stays_one_when_a_test_calls_it() {
    let call = "module \"m\" { source = \"../../app\" }";
    assert_eq!(
        Sample::new(&[("app/main.tf", &s3("k")), ("tests/one/main.tf", call)]).ids(),
        ["app"]
    );
    assert_eq!(Sample::new(&[("app/main.tf", ""), ("examples/one/main.tf", call)]).ids(), [""; 0]);
}

#[test]
fn the_current_directory_and_those_above_do_not_count() {
    let dirs = ["examples/demo/a", "examples/demo/modules/m", ".hidden/b", "scratch/c/d"];
    let sample = || {
        let sample = Sample::roots(&dirs);
        sample.write(".gitignore", "scratch\nscratch/**\n");
        sample
    };
    assert_eq!(sample().ids(), [""; 0]);
    assert_eq!(sample().cd("examples/demo").ids(), ["examples/demo/a"]);
    assert_eq!(sample().cd(".hidden").ids(), [".hidden/b"]);
    assert_eq!(sample().cd("scratch/c").ids(), ["scratch/c/d"]);
    let inner = sample().cd("scratch/c");
    inner.write("scratch/c/terrace.toml", "");
    assert_eq!(inner.ids(), ["d"]);
}

#[test]
fn ignore_rules_hide_directories_but_not_generated_files() {
    let sample = Sample::roots(&["infra/a", "infra/old", "infra/build/x"]).cd("infra");
    sample.write(".gitignore", "old/\r\n*.gen.tf\r\n");
    sample.write("infra/.gitignore", "/build");
    sample.write("infra/made/all.gen.tf", "");
    sample.write("infra/terrace.toml", "");
    assert_eq!(sample.ids(), ["a", "made"]);
}

#[test]
fn working_directories_are_never_searched() {
    let sample = Sample::roots(&["a", "a/.terraform/modules/m", ".terrace/run/tree/a"])
        .settings("[project]\ninclude = ['**', '.terrace/**', 'a/.terraform/modules/m']");
    assert_eq!(sample.ids(), ["a"]);
    assert_eq!(sample.cd(".terrace/run").ids(), ["a"]);
}

#[test]
fn a_directory_that_roots_link_to_entirely_is_not_a_root() {
    let sample = Sample::roots(&["common", "half", "a"]);
    sample.write("half/own.tf", "");
    sample.link("a/common.tf", "../common/main.tf");
    sample.link("b/half.tf", "../half/main.tf");
    sample.link("loop", ".");
    assert_eq!(sample.ids(), ["a", "b", "half"]);
}

#[test]
fn a_stray_directory_is_skipped_where_backends_are_remote() {
    let sample = Sample::roots(&["stray", "read", "applied"]);
    sample.write("applied/terraform.tfstate", "{}");
    assert_eq!(skipped(&sample), [""; 0]);
    let read = data("r", "local", "config = { path = \"../read/terraform.tfstate\" }");
    sample.write("app/main.tf", s3("app") + &read);
    assert_eq!(sample.ids(), ["app", "applied", "read"]);
    assert_eq!(skipped(&sample), ["stray"]);
    assert_eq!(skipped(&sample.settings("[roots.stray]")), [""; 0]);
}

#[test]
fn what_terragrunt_drives_is_skipped_and_explained() {
    let source = |source: &str| format!("terraform {{\n source = {source}\n}}\ninclude {{}}\n");
    let sample = Sample::roots(&["code/a", "code/b", "code/c", "own", "unused"]);
    sample.write("live/a/terragrunt.hcl", source("\"../../code//a\""));
    sample.write("live/b/terragrunt.hcl", source("\"${get_repo_root()}/code/b\""));
    sample.write(
        "live/c/terragrunt.hcl",
        source("local.x ? \"git::https://h/r//c\" : \"../../code/c\""),
    );
    sample.write("own/terragrunt.hcl", "inputs = { a = 1 }");
    assert_eq!(skipped(&sample), ["code/a", "code/b", "code/c", "own", "unused"]);
    assert_says(sample.load().why_empty(), &["Terragrunt", "live/a/terragrunt.hcl", "4 more"]);

    sample.write("plain/main.tf", s3("plain"));
    sample.write("plain/terragrunt.hcl", "# nothing");
    assert_eq!(sample.ids(), ["plain"]);
}

#[test]
fn settings_override_discovery() {
    let ids = |text| Sample::roots(&["a", "old/x", "modules/m", ".ops/r"]).settings(text).ids();
    assert_eq!(ids("project.exclude = ['**/old']"), ["a"]);
    assert_eq!(
        ids("project.include = ['modules/*', '.ops/*']"),
        [".ops/r", "a", "modules/m", "old/x"]
    );
    assert_eq!(ids("project.roots = ['{old,modules}/*']"), ["modules/m", "old/x"]);
    assert_eq!(ids("project.exclude = ['**']\nroots.ops.path = './.ops/r/'"), [".ops/r"]);
}

#[test]
fn odd_names_are_kept_as_they_are() {
    let names = ["-x", "a b", "a\"q", "a@b", "a[0]", "{b}", "é ☃"];
    assert_eq!(Sample::roots(&names).ids(), names);
}

#[test]
fn an_empty_or_missing_directory_says_what_to_do() {
    assert_says(Sample::new(&[]).load().why_empty(), &["no roots", "-C DIR"]);
    assert_says(Sample::new(&[]).cd("gone").try_load().unwrap_err(), &["cannot open", "gone"]);
}
