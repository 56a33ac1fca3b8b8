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
