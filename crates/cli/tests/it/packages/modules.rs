//! Remote modules: downloaded once, and the same in every step.

use super::{Supply, applied, calling, calling_git, commit, library, on_both};
use crate::harness::{ENCRYPTION, assert_mentions, column, published, reader, source};
use serde_json::json;
use std::fs;
use terrace_testkit::Engine;

#[test]
fn a_module_may_lie_in_the_download_of_another_call() {
    let library = published(&[("main.tf", ""), ("thing/main.tf", &source("inside"))]);
    let package =
        format!("module \"__all__\" {{ source = \"git::file://{}\" }}\n", library.path().display());
    let root = package.clone() + &calling("source = \"./.terraform/modules/__all__/thing\"");
    on_both(|supply| {
        let site = supply.checkout(&[("a/main.tf", &root), ("b/main.tf", &reader("a"))]);
        assert_eq!(applied(&site, "b"), "inside");
        assert_eq!(column(&site.json(0, "plan"), "status"), "a=no-changes b=no-changes");
        site.expect(0, "validate a");
        // Terraform's own first `init` takes the two calls in any order, and fails in one.
        site.write("a/main.tf", &package);
        site.stock_init(supply.engine, "a");
        site.write("a/main.tf", &root);
        site.assert_stock_plan_empty(supply.engine, "a");
    });
}

#[test]
fn a_roots_own_init_uses_the_modules_that_were_analysed() {
    on_both(|supply| {
        let (inner, outer) = (library(), library());
        outer.write("top/main.tf", calling("source = \"./../below/\""));
        outer.write("below/main.tf", calling_git(&inner, "v1.0.0"));
        commit(&outer, "2.0.0");
        let source = format!("source = \"git::file://{}//top?ref=v2.0.0\"", outer.path().display());
        let (root, local) = (calling("source = \"../modules/./local\""), calling(&source));
        let files = [("a/main.tf", root.as_str()), ("modules/local/main.tf", &local)];
        supply.checkout(&files).expect(0, "plan");

        // Nothing can be downloaded any more, and another checkout needs nothing.
        drop((inner, outer));
        let site = supply.checkout(&files);
        assert_eq!(supply.uses(&site, "apply --auto-approve").1, 0);
        assert_eq!(site.output("a", "value"), "1.0.0");
        assert!(!site.path().join("a/.terraform").exists());
    });
}

#[test]
fn a_module_that_writes_beside_its_files_does_so_in_its_own_copy() {
    on_both(|supply| {
        let module = r#"
            resource "terraform_data" "it" {
              provisioner "local-exec" { command = "echo made >${path.module}/made" }
            }
            output "value" { value = path.module }"#;
        let library = published(&[("main.tf", module)]);
        let site = supply.checkout(&[("a/main.tf", &calling_git(&library, "v1.0.0"))]);
        assert_eq!(supply.uses(&site, "apply --auto-approve").1, 1);
        assert_eq!(site.output("a", "value"), ".terraform/modules/m");
        assert!(supply.stored("modules").iter().all(|package| !package.join("made").exists()));
        site.assert_stock_plans_empty(&["a"]);
    });
}

#[test]
fn an_unpinned_module_stays_until_it_is_upgraded() {
    on_both(|supply| {
        let library = library();
        let mut site = supply.checkout(&[("a/main.tf", &calling_git(&library, "main"))]);
        site.expect(0, "plan");
        commit(&library, "2.0.0");
        assert_eq!(supply.uses(&site, "apply --auto-approve").1, 0);
        assert_eq!(site.output("a", "value"), "1.0.0");
        site.expect(0, "lock --upgrade");
        assert_eq!(applied(&site, "a"), "2.0.0");

        // A branch cannot be asked for what it once was.
        commit(&library, "3.0.0");
        for package in supply.stored("modules") {
            fs::write(package.join("main.tf"), "junk").unwrap();
        }
        assert_mentions(&site.expect(0, "plan").stderr, &["has changed at its source"]);
        assert_eq!(applied(&site, "a"), "3.0.0");

        commit(&library, "4.0.0");
        site.env.insert("TF_CLI_ARGS_init".into(), "-upgrade".into());
        assert_eq!(applied(&site, "a"), "4.0.0");

        // The branch moves between the analysis and the root's own `init`.
        let git = format!("git -C {}", library.path().display());
        supply.files.write("before-init", format!("{git} reset -q --hard v2.0.0"));
        assert_mentions(
            &site.json(1, "plan --alone").to_string(),
            &["changed at its source while"],
        );
    });
}

#[test]
fn a_module_stays_as_the_roots_own_data_directory_has_it() {
    on_both(|supply| {
        let library = library();
        let site = supply.checkout(&[("a/main.tf", &calling_git(&library, "main"))]);
        site.stock_apply(supply.engine, "a");
        commit(&library, "2.0.0");
        assert_eq!(supply.uses(&site, "plan --detailed-exitcode").1, 0);

        site.expect(0, "lock --upgrade");
        assert_eq!(applied(&site, "a"), "2.0.0");
        site.assert_stock_plans_empty(&["a"]);

        // The engine would not keep a module whose source has been edited.
        site.write("a/main.tf", calling_git(&library, "v1.0.0"));
        assert_eq!(applied(&site, "a"), "1.0.0");
    });
}

#[test]
fn a_registry_module_keeps_its_version_while_that_fits() {
    on_both(|supply| {
        let library = library();
        supply.serve_registry("modules.example.invalid");
        let publish = |versions: &[&str]| {
            let list: Vec<_> = versions.iter().map(|version| json!({"version": version})).collect();
            let list = json!({"modules": [{"versions": list}]}).to_string();
            supply.files.write("www/m/acme/thing/null/versions", list);
            for version in versions {
                let source = format!("git::file://{}?ref=v{version}", library.path().display());
                supply.files.write(format!("www/m/acme/thing/null/{version}/download"), source);
            }
        };
        let call = |version: &str| {
            calling(&format!(
                "source = \"modules.example.invalid/acme/thing/null\"\nversion = \"{version}\""
            ))
        };
        publish(&["1.0.0"]);
        let site = supply.checkout(&[("a/main.tf", &call("~> 1.0"))]);
        assert_eq!(supply.uses(&site, "plan").1, 1);

        commit(&library, "1.1.0");
        publish(&["1.0.0", "1.1.0"]);
        supply.files.remove("cache");
        site.write("a/main.tf", call(">= 0.9"));
        assert_eq!(applied(&site, "a"), "1.0.0");
        site.write("a/main.tf", call(">= 1.1"));
        assert_eq!(applied(&site, "a"), "1.1.0");
    });
}

#[test]
fn a_downloaded_module_takes_the_version_of_its_own_call_from_an_argument() {
    on_both(|supply| {
        let inner = library();
        commit(&inner, "1.1.0");
        supply.serve_registry("modules.example.invalid");
        let list = json!({"modules": [{"versions": [{"version": "1.0.0"}, {"version": "1.1.0"}]}]});
        supply.files.write("www/m/acme/thing/null/versions", list.to_string());
        for version in ["1.0.0", "1.1.0"] {
            let source = format!("git::file://{}?ref=v{version}", inner.path().display());
            supply.files.write(format!("www/m/acme/thing/null/{version}/download"), source);
        }
        let mark = if supply.engine == Engine::Terraform { "const = true" } else { "" };
        for default in ["", "default = \"9.9.9\""] {
            let outer = format!("variable \"v\" {{\n{mark}\n{default}\n}}\n")
                + &calling("source = \"modules.example.invalid/acme/thing/null\"\nversion = var.v");
            let outer = published(&[("main.tf", &outer)]);
            let call = calling_git(&outer, "v1.0.0").replace("source", "v = \"1.0.0\"\nsource");
            let site = supply.checkout(&[("a/main.tf", &call), ("b/main.tf", &call)]);
            assert_eq!(applied(&site, "a"), "1.0.0");
            site.expect(0, "plan --detailed-exitcode");
        }
    });
}

#[test]
fn a_module_at_an_absolute_path_is_never_pinned() {
    on_both(|supply| {
        let library = library();
        let call = calling(&format!("source = \"{}\"", library.path().display()));
        let site = supply.checkout(&[("a/main.tf", &call)]);
        assert_eq!(applied(&site, "a"), "1.0.0");
        commit(&library, "2.0.0");
        assert_eq!(applied(&site, "a"), "2.0.0");
    });
}

#[test]
fn exec_and_the_read_of_an_unselected_state_use_the_pinned_module() {
    let (supply, library) = (Supply::new(Engine::Tofu), library());
    let site = supply.checkout(&[("a/main.tf", &(calling_git(&library, "main") + ENCRYPTION))]);
    site.apply();
    commit(&library, "2.0.0");
    assert_eq!(supply.uses(&site, "exec a -- plan -detailed-exitcode").1, 0);
    assert_eq!(supply.uses(&site, "output a").1, 0);
}

#[test]
fn an_error_in_a_downloaded_module_names_its_source() {
    on_both(|supply| {
        let library = published(&[("main.tf", "output \"value\" { value = tonumber(\"x\") }\n")]);
        let site = supply.checkout(&[("a/main.tf", &calling_git(&library, "v1.0.0"))]);
        let file = format!("git::file://{}?ref=v1.0.0/main.tf", library.path().display());
        assert_eq!(site.json(1, "plan")["roots"][0]["diagnostics"][0]["file"], file);
    });
}
