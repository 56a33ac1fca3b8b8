//! An attached engine checks no version and no checksum, so terrace must.

use std::fs;
use std::io::Write;

use terrace_testkit::{Engine, copy_tree, tools};

use super::{TIME, calls, home, watched};
use crate::harness::{Site, assert_mentions, column, root};

const LOCK: &str = ".terraform.lock.hcl";

/// Three applied roots with lock files, and every cache filled.
fn warm(engine: Engine) -> Site {
    let site = watched(engine, &[("a/main.tf", TIME), ("b/main.tf", TIME), ("c/main.tf", TIME)]);
    site.expect(0, "lock");
    site.apply();
    site.expect(0, "plan");
    calls(&site);
    site.expect(0, "plan");
    assert_eq!(calls(&site), "hosted plan");
    site
}

/// Checks that `name` alone is refused, in a group and by itself, as the stock engine refuses it.
#[track_caller]
fn assert_refused(site: &Site, name: &str, why: &str) {
    let stock = site.stock(site.engine, name, &["init", "-no-color"]).exits(1);
    assert_mentions(&stock.stderr.replace('\n', " "), &[why]);
    for line in ["plan".to_owned(), format!("plan {name}")] {
        let plan = site.json(1, &line);
        assert_mentions(&root(&plan, name).to_string().replace("\\n", " "), &[why]);
        assert_eq!(column(&plan, "status").matches("error").count(), 1);
    }
}

#[test]
fn a_wrong_checksum_and_an_impossible_version_are_refused_when_all_is_cached() {
    for engine in Engine::BOTH {
        let site = warm(engine);
        let lock = site.read(format!("a/{LOCK}"));
        let hash = &lock[lock.find("h1:").unwrap() + 3..][..8];
        for name in ["a", "b"] {
            site.write(format!("{name}/{LOCK}"), lock.replace(hash, "AAAAAAAA"));
            assert_refused(&site, name, "checksums");
            site.write(format!("{name}/{LOCK}"), &lock);
        }

        let version =
            "terraform {\n  required_providers {\n    time = { version = \"9.9.9\" }\n  }\n}\n";
        site.write("b/version.tf", version);
        assert_refused(&site, "b", "does not match configured version constraint");
        site.remove(format!("b/{LOCK}"));
        assert_refused(&site, "b", "no available releases match");
    }
}

#[test]
fn a_package_that_has_changed_is_refused() {
    let mut site = warm(Engine::Tofu);
    let (address, mirror) = ("registry.opentofu.org/hashicorp/time", home(&site).join("mirror"));
    copy_tree(&tools::PROVIDERS.installed().join("plugins").join(address), &mirror.join(address))
        .unwrap();
    let settings =
        format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n");
    let file = home(&site).join("cli.tfrc");
    site.write(&file, settings);
    site.env.insert("TF_CLI_CONFIG_FILE".into(), file.display().to_string());
    site.expect(0, "plan a");
    assert_mentions(&calls(&site), &["stock init, hosted plan"]);

    let only = |dir| fs::read_dir(dir).unwrap().next().unwrap().unwrap().path();
    let program = only(only(only(mirror.join(address))));
    fs::File::options().append(true).open(program).unwrap().write_all(b"more").unwrap();
    assert_mentions(&site.json(1, "plan a").to_string(), &["checksums"]);
    assert_eq!(calls(&site).matches("hosted").count(), 0);
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let site = warm(Engine::Tofu);
    let digest = site.json(0, "plan")["digest"].clone();
    for dir in ["checked", "schemas"] {
        for file in fs::read_dir(home(&site).join(".cache/terrace").join(dir)).unwrap() {
            fs::write(file.unwrap().path(), "junk").unwrap();
        }
    }
    calls(&site);
    for expected in ["stock init, hosted plan", "hosted plan"] {
        assert_eq!(site.json(0, "plan")["digest"], digest);
        assert_eq!(calls(&site).replace(", hosted show", ""), expected);
    }
}
