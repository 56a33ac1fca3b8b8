//! Selecting what changed files affect.

use terrace_config::Selection;

use crate::sample::{Sample, read, strings};

fn changed(file: &str) -> Selection {
    Selection { changed: Some([file.to_owned()].into()), ..Selection::default() }
}

fn sample() -> Sample {
    let files = r#"
        resource "t" "n" {
          known   = file("${path.module}/../../data/known.txt")
          partly  = file("${path.module}/../../data/user-${each.key}.json")
          set     = fileset("${path.module}/../../assets", "img/*.png")
          dir     = "${path.module}/../../src/lambda"
          nested  = templatefile("${path.module}/../../data/outer.tftpl", {})
          command = "sh ../scripts/run.sh now"
        }"#;
    let sample = Sample::new(&[
        ("calls/main.tf", "module \"m\" { source = \"../modules/outer\" }"),
        ("modules/outer/main.tf", "module \"m\" { source = \"../files\" }"),
        ("modules/files/main.tf", files),
        ("data/outer.tftpl", "${file(\"../data/inner.txt\")}"),
        ("data/inner.txt", ""),
        ("shared/common.txt", ""),
        ("shared/values.tfvars", ""),
        ("links/main.tf", ""),
        ("links/nested/main.tf", ""),
        ("reader/main.tf", &read("links")),
        ("staged/main.tf", ""),
    ]);
    sample.link("links/common.tf", "../shared/common.txt");
    sample.link("links/x.auto.tfvars", "../shared/values.tfvars");
    sample.settings(
        "[roots.staged]\ninstances = ['a', 'b']\nworkspace = '{instance}'\n\
         var_files = [{ path = 'staged/{instance}.tfvars', optional = true }]",
    )
}

#[test]
fn each_file_selects_what_it_affects() {
    let cases: &[(&[&str], &[&str])] = &[
        (
            &["modules/files/main.tf", "modules/outer/deleted.tf", "modules/files/script.sh"],
            &["calls"],
        ),
        (
            &["data/known.txt", "data/user-x.json", "data/inner.txt", "assets/img/new.png"],
            &["calls"],
        ),
        (&["src/lambda/index.js", "scripts/run.sh"], &["calls"]),
        (
            &["shared/common.txt", "shared/values.tfvars", "links/.terraform.lock.hcl"],
            &["links", "reader"],
        ),
        (&["links/nested/main.tf"], &["links/nested"]),
        (&["reader/gone.auto.tfvars"], &["reader"]),
        (&["staged/a.tfvars"], &["staged@a"]),
        (
            &[
                "README.md",
                "links/README.md",
                "data/other.txt",
                "assets/css/a.css",
                "src/lambda2/x",
            ],
            &[],
        ),
        (&["terrace.toml"], &["calls", "links", "links/nested", "reader", "staged@a", "staged@b"]),
    ];
    let sample = sample();
    for (files, expected) in cases {
        files.iter().for_each(|file| assert_eq!(sample.select(changed(file)), *expected, "{file}"));
    }
}

#[test]
fn each_pick_is_explained_and_names_still_narrow() {
    let picked = sample().load().select(&changed("shared/common.txt")).unwrap();
    assert_eq!(Vec::from_iter(picked.values()), ["shared/common.txt changed", "depends on links"]);
    assert_eq!(
        sample()
            .select(Selection { names: strings(&["reader", "calls"]), ..changed("links/main.tf") }),
        ["reader"]
    );
}

#[test]
fn a_module_that_was_deleted_selects_its_callers() {
    let sample = sample();
    std::fs::remove_dir_all(sample.path("modules/files")).unwrap();
    assert_eq!(sample.select(changed("modules/files/main.tf")), ["calls"]);
}

/// The body of the root `app`, the files that select it, and some that do not.
type Case = (&'static str, &'static [&'static str], &'static [&'static str]);

fn check(cases: &[Case], prepare: impl Fn(&Sample)) {
    for (text, selecting, others) in cases {
        let sample = Sample::new(&[("app/main.tf", &text.replace(';', "\n"))]);
        prepare(&sample);
        assert_eq!(sample.problems("app"), [""; 0], "{text}");
        for file in *selecting {
            assert_eq!(sample.select(changed(file)), ["app"], "{file} for {text}");
        }
        for file in *others {
            assert_eq!(sample.select(changed(file)), [""; 0], "{file} for {text}");
        }
    }
}

#[test]
fn a_path_counts_however_it_is_computed() {
    let cases: &[Case] = &[
        (
            r#"data "archive_file" "z" {; for_each = toset(["a", "b"]); source_dir = "../fn/${each.key}"; output_path = "${each.key}.zip"; }
               resource "aws_lambda_function" "f" {; for_each = data.archive_file.z; filename = each.value.output_path; }"#,
            &["fn/a/main.py", "fn/b/.env"],
            &["fn/c/main.py", "README.md"],
        ),
        (r#"locals { all = [for n in ["a"] : file("../d/${n}")] }"#, &["d/a"], &["d/b"]),
        (
            r#"locals { all = "%{for n in ["a"]}${file("../d/${n}")}%{endfor}" }"#,
            &["d/a"],
            &["d/b"],
        ),
        (
            r#"resource "t" "n" {; dynamic "b" {; for_each = ["a"]; iterator = it; content { v = file("../d/${it.value}") }; }; }"#,
            &["d/a"],
            &["d/b"],
        ),
        (
            r#"module "m" {; source = "../modules/reads"; count = 2; path = "../d/${count.index}"; }"#,
            &["d/0", "d/1"],
            &["d/2"],
        ),
        (r#"locals { v = file(t.n.id ? "../d/a" : "../d/b") }"#, &["d/a", "d/b"], &["d/c"]),
        (
            r#"locals {; p = format("../d/v-%s.json", t.n.id); v = file(local.p); }"#,
            &["d/v-1.json"],
            &["e/v-1.json"],
        ),
        (
            r#"locals { v = templatefile("../outer.tftpl", { id = t.n.id, name = "a" }) }"#,
            &["d/a"],
            &["d/b"],
        ),
        (
            r#"resource "new_thing" "n" { from = join("/", ["..", "d", t.n.id]) }"#,
            &["d/a"],
            &["e/a"],
        ),
        (
            r#"data "kubectl_path_documents" "d" { pattern = "../d/*.yaml" }"#,
            &["d/a.yaml"],
            &["d/a.txt"],
        ),
        (r#"resource "helm_release" "r" { chart = "docs" }"#, &["app/docs/x.md"], &["app/x.md"]),
        (
            r#"data "archive_file" "z" { source_dir = path.module }"#,
            &["app/x.md", "app/.x"],
            &["x"],
        ),
        (r#"data "local_file" "f" { filename = abspath("../d/a") }"#, &["d/a", "d"], &["d/b"]),
        (r#"module "m" {; source = "a/b/c"; source_path = "../src"; }"#, &["src/a"], &["d/a"]),
        (r#"resource "new_role" "r" {; path = "/"; vpc = t.n.id; }"#, &[], &["d/a", "app/x.md"]),
    ];
    check(cases, |sample| {
        sample
            .write("modules/reads/main.tf", "variable \"path\" {}\nlocals { v = file(var.path) }");
        sample.write("outer.tftpl", "${id} ${file(\"../d/${name}\")}");
    });
}

#[test]
fn a_path_that_cannot_be_worked_out_may_be_any() {
    let cases: &[Case] = &[
        (r#"locals { v = file(t.n.path) }"#, &["d/a", "README.md"], &[]),
        (r#"locals { v = file("${path.module}/${t.n.id}.json") }"#, &["d/a.json"], &["d/a.txt"]),
        (r#"data "archive_file" "z" { source_dir = "${t.n.id}/src" }"#, &["d/src/a"], &["d/a"]),
        (r#"data "external" "e" { program = ["./run"] }"#, &["lib/helper.py"], &[]),
        (r#"data "external" "e" {; count = 0; program = ["./run"]; }"#, &[], &["lib/helper.py"]),
        (
            r#"locals {; s = null; a = try(file(local.s.p), ""); b = local.s == null ? "" : file(t.n.p); }"#,
            &[],
            &["d/a"],
        ),
    ];
    check(cases, |_| {});
    let sample = Sample::new(&[("app/main.tf", cases[0].0)]);
    let picked = sample.load().select(&changed("d/a")).unwrap();
    assert_eq!(picked["app"], "d/a changed, and the path at app/main.tf:1 cannot be worked out");
}

#[test]
fn a_path_counts_however_it_is_linked() {
    let cases: &[Case] = &[
        (r#"locals { v = file("../first") }"#, &["first", "second", "real/gone"], &["real/other"]),
        (
            r#"locals { v = fileset("../set", "**/*.txt") }"#,
            &["real/one", "deep/a.txt"],
            &["deep/a.md"],
        ),
        (
            r#"data "archive_file" "z" { source_dir = "../set" }"#,
            &["real/one", "deep/a.md"],
            &["real/other"],
        ),
        ("", &["real/script", "assets/logo.png"], &["assets/README.md", "real/one"]),
    ];
    check(cases, |sample| {
        ["real/one", "deep/a.txt", "assets/logo.png"]
            .iter()
            .for_each(|file| sample.write(file, ""));
        for (link, target) in [
            ("first", "second"),
            ("second", "real/gone"),
            ("set/one.txt", "../real/one"),
            ("set/more", "../deep"),
            ("deep/loop", "../set"),
            ("app/run.sh", "../real/script"),
            ("app/assets", "../assets"),
        ] {
            sample.link(link, target);
        }
    });
}

#[test]
fn an_edit_of_the_settings_selects_the_instances_whose_settings_it_changes() {
    let before = "[[defaults]]\nmatch = 'a'\ninstances = ['x', 'y']\nworkspace = '{instance}'\n\
                  protect = ['p.*', 'q.*']\n[roots.b]\nvars = { size = 1 }\n";
    let sample = Sample::roots(&["a", "modules/c"]);
    sample.write("b/main.tf", "variable \"size\" {}");
    let picks = |earlier: &str, now: &str| {
        sample.write("terrace.toml", now);
        let earlier_settings = Some(earlier.to_owned());
        sample.select(Selection { earlier_settings, ..changed("terrace.toml") })
    };
    let edits: &[(&str, &str, &[&str])] = &[
        ("[[defaults]]", "# A comment.\r\n\r\n[[defaults]]", &[]),
        ("'p.*', 'q.*'", "'q.*', 'p.*'", &[]),
        ("[roots.b]", "[roots.named]\npath = 'b'", &[]),
        ("[roots.b]", "[[defaults]]\nvars = { size = 3 }\n[roots.b]", &[]),
        ("size = 1", "size = 2", &["b"]),
        ("'x', 'y'", "'x', 'y', 'z'", &["a@z"]),
        ("[roots.b]", "[[defaults]]\nmatch_instance = 'y'\nenv = { A = '1' }\n[roots.b]", &["a@y"]),
        ("[roots.b]", "[project]\ninclude = ['modules/c']\n[roots.b]", &["modules/c"]),
    ];
    for (old, new, expected) in edits {
        assert_eq!(picks(before, &before.replace(old, new)), *expected, "{new}");
    }
    assert_eq!(picks("", before), ["a@x", "a@y", "b"]);
    assert_eq!(picks("not valid", ""), ["a", "b"]);

    // A name that has come to stand for another root changes those that use it.
    sample.write("d/main.tf", "output \"out\" { value = 1 }");
    for uses in ["after = ['up']", "last_applied = ['up']", "inputs = { size = 'up:out' }"] {
        let naming = |up, other| {
            format!("[roots.b]\n{uses}\n[roots.up]\npath = '{up}'\n[roots.other]\npath = '{other}'")
        };
        assert_eq!(picks(&naming("a", "d"), &naming("d", "a")), ["b"], "{uses}");
    }
}
