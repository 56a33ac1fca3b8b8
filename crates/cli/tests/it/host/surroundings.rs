//! Where the host is left out, and what happens when it cannot serve.

use std::fs;

use terrace_testkit::{Engine, tools};

use super::{TIME, calls, home, watched};
use crate::harness::{Site, assert_mentions};

/// One root, whose `init` no longer installs anything.
fn warm(engine: Engine) -> Site {
    let site = watched(engine, &[("a/main.tf", TIME)]);
    site.expect(0, "plan");
    assert_eq!(calls(&site), "stock init, hosted plan, hosted show");
    site.expect(0, "plan");
    assert_eq!(calls(&site), "hosted init, hosted plan, hosted show");
    site
}

#[test]
fn an_engine_that_the_host_cannot_serve_goes_on_without_it() {
    let elsewhere =
        r#"TF_REATTACH_PROVIDERS=$(echo "$TF_REATTACH_PROVIDERS" | sed s/terrace-host-/gone-/)"#;
    for engine in Engine::BOTH {
        for (first, why) in [("umask 0073", "umask of its own"), (elsewhere, "cannot reach")] {
            let site = warm(engine);
            site.write(home(&site).join("first"), first);
            let ran = site.expect(0, "apply --auto-approve");
            assert_mentions(&ran.stderr, &[why, "runs its own providers"]);
            let expected =
                "hosted init, hosted plan, stock init, stock plan, stock show, stock apply";
            assert_eq!(calls(&site), expected);
        }
    }
}

#[test]
fn an_object_that_is_stored_after_the_state_was_read_is_still_planned() {
    let site = warm(Engine::Tofu);
    site.write(home(&site).join("other/main.tf"), "resource \"time_static\" \"late\" {}\n");
    site.stock_apply(Engine::Tofu, "../home/other");
    site.write(home(&site).join("first"), "[ $1 != plan ] || cp ~/other/terraform.tfstate .");
    let ran = site.expect(0, "plan");
    assert_mentions(&ran.stdout, &["time_static.late"]);
    assert_mentions(&ran.stderr, &["left out the type time_static"]);
}

#[test]
fn an_override_is_obeyed_even_if_only_a_wrapper_names_it() {
    for engine in Engine::BOTH {
        let site = warm(engine);
        let only = |dir| fs::read_dir(dir).unwrap().next().unwrap().unwrap().path();
        let plugins = tools::PROVIDERS.installed().join("plugins");
        let real = only(only(only(plugins.join("registry.opentofu.org/hashicorp/time"))));
        let (build, used) = (home(&site).join("build"), home(&site).join("used"));
        let script = format!("#!/bin/sh\ntouch {used:?}\nexec {real:?}\n");
        site.write_script(build.join("terraform-provider-time"), &script);
        let settings = format!(
            "provider_installation {{\n  dev_overrides {{ \"hashicorp/time\" = {build:?} }}\n  \
             filesystem_mirror {{ path = {plugins:?} }}\n}}\n"
        );
        site.write(home(&site).join("dev.tfrc"), settings);
        site.write(home(&site).join("first"), "export TF_CLI_CONFIG_FILE=~/dev.tfrc");
        site.expect(0, "plan");
        assert!(used.exists() && calls(&site).ends_with("stock plan, stock show"));
    }
}

#[test]
fn a_provisioner_finds_its_providers_installed_and_no_way_to_the_host() {
    let site = warm(Engine::Tofu);
    let root = r#"
resource "terraform_data" "it" {
  provisioner "local-exec" { command = "env >seen; ls .terraform/providers/*/*/time" }
}
"#;
    site.write("a/more.tf", root);
    site.apply();
    assert_eq!(calls(&site), "stock init, hosted plan, hosted show, stock apply");
    assert!(!site.read("a/seen").contains("TF_REATTACH"));
}

#[test]
fn the_stock_side_of_verify_and_a_run_that_logs_have_no_host() {
    let mut site = watched(Engine::Tofu, &[("a/main.tf", TIME), ("b/main.tf", TIME)]);
    site.expect(0, "verify -j 1");
    let verified = calls(&site);
    assert!(verified.contains("hosted plan") && verified.matches("stock plan").count() == 2);

    site.env.insert("TF_LOG".into(), "trace".into());
    assert_mentions(&site.expect(0, "plan a").stderr, &["provider.terraform-provider-time"]);
    assert!(!calls(&site).contains("hosted"));
}
