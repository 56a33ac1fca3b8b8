//! Hazards of running in another directory.

use super::{on_both, reading};
use crate::harness::{published, read, source};

#[test]
fn path_values_keep_their_stock_spelling() {
    on_both("one, envs/t$1 wo", |twins| {
        let here = "resource \"terraform_data\" \"d\" { input = [path.module, path.root, path.cwd, abspath(\"x\"), abspath(\"\"), abspath(\"/y\")] }\n";
        let call = |source: &str| format!("{here}module \"m\" {{ source = \"{source}\" }}");
        let condition = r#"
            output "file" {
              value = file("main.tf")
              precondition {
                condition     = path.module == "."
                error_message = "Not a root."
              }
            }"#;
        let day = twins.day(&[
            ("modules/outer/main.tf", &call("./inner")),
            ("modules/outer/inner/main.tf", here),
            ("one/main.tf", &call("../modules/outer")),
            ("envs/t$1 wo/main.tf", &call("../../modules/outer")),
            ("envs/t$1 wo/more.tf", condition),
        ]);
        day.assert_nothing_deferred();
    });
}

#[test]
fn file_functions_find_each_roots_own_files() {
    on_both("one, two", |twins| {
        let main = r#"
            variable "name" { default = "conf/a.txt" }
            resource "terraform_data" "d" {
              for_each = fileset("", "conf/*.txt")
              input    = [filemd5(each.key), core::filebase64(abspath(each.key))]
            }
            output "found" {
              value = [
                file(var.name), fileexists("conf/b.txt"), try(file("conf/b.txt"), "none"), fileset("conf", "*"),
                fileexists("~/none"), file(trimspace(file("${path.module}/pointer"))), templatefile("../page.tpl", { x = 1 }),
                file(trimspace(<<-EOT
                  conf/a.txt
                EOT
                )),
              ]
            }"#;
        twins.day(&[
            ("one/main.tf", main),
            ("one/conf/a.txt", "one"),
            ("one/pointer", "conf/a.txt"),
            ("two/main.tf", main),
            ("two/conf/a.txt", "two"),
            ("two/conf/b.txt", "b"),
            ("two/pointer", "conf/b.txt"),
            ("page.tpl", "file(${x})"),
        ]);
    });
}

#[test]
fn a_template_that_reads_files_runs_alone() {
    on_both("app, other", |twins| {
        let files = [
            ("app/main.tf", "output \"v\" { value = templatefile(\"page.tpl\", {}) }"),
            ("app/page.tpl", "${try(file(\"footer\"), \"none\")}"),
            ("app/footer", "footer"),
            ("other/main.tf", &source("x")),
        ];
        twins.day_with_alone(&["app"], &files);
    });
}

#[test]
fn a_downloaded_module_keeps_its_path_and_finds_its_files() {
    let package = published(&[
        ("shared.txt", "shared"),
        (
            "sub/main.tf",
            "module \"inner\" { source = \"../inner\" }\noutput \"v\" { value = module.inner.v }",
        ),
        ("inner/own.tpl", "own"),
        (
            "inner/main.tf",
            r#"locals { dir = path.module }
               output "v" {
                 value = [local.dir, templatefile("${local.dir}/own.tpl", {}), file("${path.module}/../shared.txt"), fileset(path.module, "*.tpl"), file("note")]
               }"#,
        ),
    ]);
    let source = format!("git::file://{}//sub?ref=v1.0.0", package.path().display());
    on_both("a, b", |twins| {
        let call = |name: &str| {
            format!(
                "module \"{name}\" {{ source = \"{source}\" }}\noutput \"v\" {{ value = module.{name}.v }}"
            )
        };
        twins.day(&[
            ("a/main.tf", &call("first")),
            ("a/note", "a"),
            ("b/main.tf", &call("second")),
            ("b/note", "b"),
        ]);
    });
}

#[test]
fn provisioners_run_in_the_real_directory() {
    on_both("a, b", |twins| {
        let main = |day: u8| {
            r#"variable "dir" { default = null }
               resource "terraform_data" "d" {
                 triggers_replace = DAY
                 provisioner "local-exec" { command = "echo plain >> log" }
                 provisioner "local-exec" {
                   command     = "echo null >> log"
                   working_dir = var.dir
                 }
                 provisioner "local-exec" {
                   when        = destroy
                   command     = "cat mark >> ../log"
                   working_dir = "${path.module}/sub"
                 }
               }"#
            .replace("DAY", &day.to_string())
        };
        twins.day(&[
            ("a/main.tf", &main(1)),
            ("a/sub/mark", "mark\n"),
            ("b/main.tf", &source("b")),
        ]);
        twins.day(&[("a/main.tf", &main(2))]);
        assert_eq!(twins.same_file("a/log"), "plain\nnull\nmark\nplain\nnull\n");
    });
}

#[test]
fn external_programs_are_found_and_run_in_the_real_directory() {
    on_both("app", |twins| {
        let script = "#!/bin/sh\nprintf '{\"dir\":\"%s\",\"arg\":\"%s\"}' \"$(pwd -P)\" \"$1\"\n";
        twins.each(|site| site.write_script("app/bin/probe", script));
        let main = r#"
            data "external" "direct" { program = ["${path.module}/bin/probe", "a/b"] }
            data "external" "shell" {
              program     = ["sh", "probe"]
              working_dir = "bin"
            }
            output "v" { value = [data.external.direct.result, data.external.shell.result] }"#;
        twins.day(&[("app/main.tf", main)]);
    });
}

#[test]
fn a_relative_path_in_a_provider_argument_runs_alone_until_the_file_is_gone() {
    on_both("up, writer, down", |twins| {
        let writer = reading(
            "up",
            "resource \"local_file\" \"f\" {\nfilename = \"out\"\ncontent = @up.value\n}",
        );
        let down = read("writer") + &source("down");
        twins.day_with_alone(
            &["writer"],
            &[("up/main.tf", &source("up")), ("writer/main.tf", &writer), ("down/main.tf", &down)],
        );
        assert_eq!(twins.same_file("writer/out"), "up");
        twins.day_with_alone(&["writer"], &[("writer/main.tf", &read("up"))]);
        assert!(!twins.path().join("writer/out").exists());
        twins.day(&[]);
    });
}
