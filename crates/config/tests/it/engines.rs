//! The choice of engine, and lock files.

use terrace_config::Dialect;

use crate::sample::{Sample, assert_says};

fn lock(host: &str) -> String {
    format!(
        "provider \"{host}/hashicorp/random\" {{\r\n version = \"3.7.2\"\r\n constraints = \"~> 3.0\"\r\n hashes = [\"h1:a\", \"zh:b\",]\r\n}}"
    )
}

#[test]
fn each_source_of_the_choice_beats_the_one_before() {
    let mut sample = Sample::roots(&["x/a"]);
    let choice = |sample: &Sample| {
        let engine = sample.instance("x/a").engine;
        format!(
            "{} {} by {}",
            engine.program,
            engine.pinned_version.unwrap_or_default(),
            engine.chosen_by
        )
    };
    sample.write("bin/terraform", "");
    let bin = sample.path("bin");
    sample = sample.env("PATH", bin.to_str().unwrap());
    assert_eq!(choice(&sample), "terraform  by default");
    sample.write("bin/tofu", "");
    assert_eq!(choice(&sample), "tofu  by default");
    sample.write("x/a/.terraform.lock.hcl", lock("registry.terraform.io"));
    assert_eq!(choice(&sample), "terraform  by x/a/.terraform.lock.hcl");
    sample.write("mise.toml", "[tools]\nopentofu = ['1.9']");
    assert_eq!(choice(&sample), "tofu 1.9 by mise.toml");
    sample.write("x/.tool-versions", "opentofu 1.10.0\r\nterraform 1.5.7 # old\r\n");
    assert_eq!(choice(&sample), "terraform 1.5.7 by x/.tool-versions");
    sample.write("x/a/.opentofu-version", "\u{feff}1.11.5\r\n");
    assert_eq!(choice(&sample), "tofu 1.11.5 by x/a/.opentofu-version");
    assert!(!sample.instance("x/a").engine.named);
    sample = sample.settings("[[defaults]]\nengine = 'bin/terraform'").cd("x");
    assert_eq!(choice(&sample), format!("{}/terraform 1.5.7 by terrace.toml", bin.display()));
    sample.options.engine = Some("tofu".into());
    assert_eq!(choice(&sample), "tofu 1.11.5 by --engine");
}

#[test]
fn the_engine_decides_which_files_count() {
    let mut sample = Sample::new(&[("a/main.tf", ""), ("a/main.tofu", ""), ("b/main.tofu", "")]);
    assert_eq!(Vec::from_iter(sample.instance("a").sources.keys()), ["a/main.tofu"]);
    sample.options.engine = Some("terraform".into());
    assert_eq!(sample.instance("a").engine.dialect, Dialect::Terraform);
    assert_eq!(Vec::from_iter(sample.instance("a").sources.keys()), ["a/main.tf"]);
    assert_says(sample.problems("b").concat(), &["run this root with tofu"]);
}

#[test]
fn a_lock_file_is_read() {
    let sample = Sample::roots(&["a"]);
    sample.write("a/.terraform.lock.hcl", lock("registry.opentofu.org"));
    let locked = &sample.instance("a").locked_providers["registry.opentofu.org/hashicorp/random"];
    assert_eq!(locked.version, "3.7.2");
    assert_eq!(Vec::from_iter(&locked.hashes), ["h1:a", "zh:b"]);
    sample.write("a/.terraform.lock.hcl", "<<<<<<< HEAD");
    assert_says(sample.problems("a").concat(), &["a/.terraform.lock.hcl:1"]);
}

#[test]
fn encryption_is_noticed_in_the_block_and_in_the_environment() {
    let sample = Sample::new(&[("a/main.tf", "terraform {\n encryption {}\n}"), ("b/main.tf", "")]);
    assert_eq!(["a", "b"].map(|id| sample.instance(id).encrypted), [true, false]);
    assert!(sample.env("TF_ENCRYPTION", "state {}").instance("b").encrypted);
}

#[test]
fn every_version_manager_can_name_the_engine() {
    for (file, text) in [
        ("mise.toml", "[tools]\n\"aqua:hashicorp/terraform\" = \"1.9.8\""),
        (".mise.local.toml", "[tools]\nterraform = [{ version = \"1.9.8\" }]"),
        (".config/mise/config.toml", "tools.\"ubi:hashicorp/terraform[exe=x]\" = \"v1.9.8\""),
        ("mise.ci.toml", "tools.\"vfox:mise-plugins/vfox-terraform\" = \"1.9.8\""),
        (".tool-versions", "aqua:hashicorp/terraform 1.9.8\r\nterraform-docs 0.1.0"),
        (".tfswitchrc", "1.9.8\n"),
        ("aqua.yaml", "packages:\n- name: cli/cli@v2\n- name: hashicorp/terraform@v1.9.8\n"),
        (".aqua/aqua.yml", "packages:\n- name: hashicorp/terraform\n  version: v1.9.8\n"),
    ] {
        let sample = Sample::roots(&["a"]).env("MISE_ENV", "ci");
        sample.write(file, text);
        let engine = sample.instance("a").engine;
        assert_eq!((&*engine.program, &*engine.chosen_by), ("terraform", file));
        assert_eq!(engine.pinned_version.as_deref(), Some("1.9.8"), "{file}");
        let engine = sample.env("TFENV_TERRAFORM_VERSION", "1.10.0").instance("a").engine;
        assert_eq!(engine.pinned_version.as_deref(), Some("1.10.0"));
    }
}

#[test]
fn a_version_file_above_the_top_counts_within_the_repository() {
    let files =
        [("infra/terrace.toml", ""), ("infra/a/main.tf", ""), (".terraform-version", "1.9.8")];
    let sample = Sample::new(&files).cd("infra");
    assert_eq!(sample.instance("a").engine.chosen_by, "../.terraform-version");
    sample.write("infra/.git/HEAD", "");
    assert_eq!(sample.instance("a").engine.chosen_by, "default");
}
