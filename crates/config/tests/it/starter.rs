//! The starting `terrace.toml`.

use terrace_config::starter;

use crate::sample::{Sample, assert_says, backend};

const SIZE: &str = "variable \"size\" {}\n";

#[test]
fn files_for_each_environment_become_instances() {
    let sample = Sample::new(&[
        ("config/common.tfvars", "owner = \"hunter2\""),
        ("spaces/main.tf", &backend("local", "")),
    ]);
    sample.write("spaces/terraform.tfstate.d/blue/terraform.tfstate", "");
    sample.write("spaces/terraform.tfstate", "");
    for root in ["stacks/a", "stacks/{b} \"x\""] {
        sample
            .write(&format!("{root}/main.tf"), backend("s3", "") + SIZE + "variable \"owner\" {}");
        for stage in ["dev", "prod"] {
            sample.write(
                &format!("{root}/backend-{stage}.hcl"),
                format!("bucket = \"{stage}\"\nkey = {root:?}"),
            );
            sample.write(&format!("{root}/env/{stage}.tfvars"), "size = 1");
        }
    }
    let starter = starter(&sample.load());
    assert_eq!(starter.unresolved, [""; 0]);
    insta::assert_snapshot!(starter.text, @r#"
    # Settings for terrace. Paths are relative to this file, and later tables win.
    version = 1

    [[defaults]]
    match = ["spaces"]
    instances = ["default", "blue"]
    workspace = "{instance}"

    [[defaults]]
    match = ["stacks/**"]
    instances = ["dev", "prod"]
    backend_config = ["{root}/backend-{instance}.hcl"]
    var_files = ["config/common.tfvars", "{root}/env/{instance}.tfvars"]
    "#);
    assert_eq!(sample.settings(&starter.text).ids().len(), 6);
}

#[test]
fn odd_paths_survive() {
    let sample = Sample::new(&[
        ("{a}*/x/main.tf", SIZE),
        ("{a}*/only.tfvars", "size = 1"),
        ("b/main.tf", ""),
    ]);
    let starter = starter(&sample.load());
    assert_eq!(starter.unresolved, [""; 0]);
    assert_eq!(sample.settings(&starter.text).instance("{a}*/x").inputs["size"].hcl, "1");
}

#[test]
fn a_choice_is_left_to_the_user() {
    let sample = Sample::new(&[
        ("a/main.tf", &(backend("s3", "") + SIZE)),
        ("a/dev.tfvars", "size = 1"),
        ("a/prod.tfvars", "size = 2"),
        ("stray/main.tf", ""),
    ]);
    let starter = starter(&sample.load());
    assert_says(
        starter.unresolved.join("\n"),
        &["`size`", "`bucket` is not set", "stray is skipped"],
    );
    assert!(sample.settings(&starter.text).instance("a").inputs.is_empty());
}

#[test]
fn no_sample_is_adopted() {
    let root = backend("s3", "") + SIZE + "variable \"owner\" {}";
    for (name, text) in [
        ("terraform.example.tfvars", "size = 1"),
        ("Sample.tfvars", "size = 1"),
        ("env/values-template.tfvars.json", "{\"size\": 1}"),
        ("values.tfvars", "size = \"REPLACE_ME\""),
        ("values.tfvars", "size = [\"<size>\"]"),
        ("beats-the-real-one.tfvars", "size = 1\nowner = \"other\""),
        ("backend.example.hcl", "bucket = \"b\"\nkey = \"k\""),
        ("backend.hcl", "bucket = \"your-bucket\"\nkey = \"k\""),
    ] {
        let sample = Sample::new(&[("a/main.tf", &root), ("a/terraform.tfvars", "owner = \"us\"")]);
        sample.write(&format!("a/{name}"), text);
        let starter = starter(&sample.load());
        assert_says(starter.text, &["Nothing was found"]);
        assert_says(starter.unresolved.join("\n"), &["`size`", "`bucket` is not set"]);
    }

    let sample = Sample::new(&[("a/main.tf", &backend("s3", "key = \"k\""))]);
    for name in ["dev", "example", "prod"] {
        sample.write(&format!("a/{name}.tfbackend"), format!("bucket = \"{name}\""));
    }
    let text = starter(&sample.load()).text;
    assert_eq!(sample.settings(&text).ids(), ["a@dev", "a@prod"]);
}
