//! A large plan, as people read it.

use terrace_testkit::Engine;

use crate::harness::{Site, assert_mentions};

fn object(name: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{}}\n")
}

#[test]
fn fifty_roots_are_told_apart_and_fit_one_comment() {
    let site = Site::new(Engine::Tofu, &[("r40/main.tf", &object("doomed"))]);
    site.apply();
    (0..50).for_each(|number| site.write(format!("r{number:02}/main.tf"), "locals {}\n"));
    let huge = "resource \"terraform_data\" \"huge\" {\n  count = 40\n  input = [for n in range(60) : \"element ${n} of a long list\"]\n}\n";
    site.write("r05/main.tf", huge);
    site.write("r10/main.tf", object("ten"));
    site.write("r20/main.tf", object("twenty"));
    site.write("r30/main.tf", "output \"broken\" {\n  value = var.missing\n}\n");

    let ran = site.expect(1, "plan --out .plan");
    assert_mentions(
        &ran.stderr,
        &["error: r30: Reference to undeclared input variable", "r30/main.tf:2"],
    );
    let comment = site.expect(0, "show .plan --format markdown").stdout;
    assert!(ran.stdout.len() > 65_535 && comment.len() <= 65_535);

    for (text, separator) in [(&ran.stdout, "\n── "), (&comment, "<summary><code>")] {
        let mut parts = text.split(separator);
        let table = parts.next().unwrap();
        let rows: Vec<_> =
            ["r05", "r10", "r20", "r30", "r40"].map(|id| table.find(id).unwrap()).into();
        assert!(rows.is_sorted() && !table.contains("r01") && table.contains("45"), "{table}");
        let blocks: Vec<_> = parts.filter(|block| !block.starts_with("r30")).collect();
        let own = [("r05", "huge"), ("r10", "ten"), ("r20", "twenty"), ("r40", "doomed")];
        assert_eq!(blocks.len(), own.len());
        for (block, (id, name)) in blocks.iter().zip(own) {
            let headings: Vec<_> =
                block.lines().filter(|line| line.contains(" will be ")).collect();
            assert!(block.starts_with(id) && !headings.is_empty());
            assert!(
                headings
                    .iter()
                    .all(|line| line.trim().starts_with(&format!("# terraform_data.{name}"))),
                "{block}"
            );
        }
    }
    let plan = site.json(0, "show .plan");
    let digest = plan["digest"].as_str().unwrap();
    assert_mentions(
        &comment,
        &[
            digest,
            "@@ r40 @@\n- destroy terraform_data.doomed\n",
            "! Error: Reference to undeclared",
            " more lines\n",
        ],
    );
}
