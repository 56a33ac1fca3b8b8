//! Providers: downloaded once, kept by hash, and pinned.

use super::{LOCK, NULL, Supply, constrained, on_both, used};
use crate::harness::{assert_mentions, column, reader, source};
use std::fs;
use std::path::Path;
use terrace_testkit::{Choudoufu, Engine};

#[test]
fn many_roots_download_a_provider_once_and_a_lock_file_finds_it_from_any_checkout() {
    on_both(|supply| {
        let site = supply.checkout(&[]);
        (0..4).for_each(|root| site.write(format!("r{root}/main.tf"), NULL));
        assert_eq!(supply.uses(&site, "plan --alone -j 4"), used("1.0.0", 1));
        assert_eq!(supply.uses(&site, "plan"), used("1.0.0", 0));
        assert!(!site.path().join("r0").join(LOCK).exists());

        site.stock_init(supply.engine, "r0");
        let lock = site.read(format!("r0/{LOCK}"));
        let other = supply.checkout(&[("a/main.tf", NULL), (&format!("a/{LOCK}"), &lock)]);
        assert_eq!(supply.uses(&other, "apply --auto-approve"), used("1.0.0", 0));
        assert_eq!(other.read(format!("a/{LOCK}")), lock);
        assert!(!other.path().join(".terrace/resolved.json").exists());
    });
}

#[test]
fn estates_take_their_providers_from_the_cache() {
    let supply = Supply::new(Engine::Tofu);
    let mut site = supply.checkout(&[("a/main.tf", NULL), ("b/main.tf", NULL)]);
    site.env.remove("TERRACE_ENGINE");
    for name in ["a", "b"] {
        site.write(format!("{name}/estate.chdf.hcl"), format!("estate = \"{name}\""));
    }
    let _engine = Choudoufu::install(&mut site);
    site.apply();
    supply.files.remove("mirror");
    for line in ["plan --detailed-exitcode", "plan --alone --detailed-exitcode", "output a"] {
        site.expect(0, line);
    }
}

#[test]
fn a_kept_init_is_used_again_and_replaced_when_it_is_stale() {
    let supply = Supply::new(Engine::Tofu);
    let site = supply.checkout(&[("a/main.tf", NULL), ("b/main.tf", &source("one"))]);
    site.expect(0, "apply --auto-approve --alone");
    site.remove(".terrace");
    // With no changes, the group's is the only `init`.
    let inits = || {
        supply.take("said");
        site.expect(0, "plan --detailed-exitcode");
        supply.take("said").matches("successfully initialized").count()
    };
    assert_eq!((inits(), inits()), (1, 0));
    supply.files.remove("cache/providers");
    assert_eq!((inits(), inits()), (1, 0));

    supply.release("1.1.0");
    site.write("a/main.tf", constrained(">= 1.1"));
    supply.started();
    assert_eq!((inits(), inits()), (1, 0));
    assert_eq!(supply.started(), "1.1.0");
    site.write("b/more.tf", "provider \"null\" {}\n");
    assert_eq!(inits(), 1);
}

#[test]
fn inits_with_a_warm_cache_run_side_by_side() {
    let supply = Supply::new(Engine::Tofu);
    let site = supply.checkout(&[("a/main.tf", NULL), ("b/main.tf", NULL)]);
    site.expect(0, "plan a");
    // Each `init` goes on only once the other has started. One that waits in vain leaves a mark.
    let (met, alone) = (supply.path("met"), supply.path("alone"));
    let meet = format!(
        "echo >>{met}; timeout 120 sh -c 'until [ $(wc -l <{met}) -ge 2 ]; do sleep 0.05; done' || touch {alone}"
    );
    supply.files.write("before-init", meet);
    assert_eq!(supply.uses(&site, "plan --alone -j 2"), used("1.0.0", 0));
    assert!(!Path::new(&alone).exists());
}

#[test]
fn a_lock_file_from_another_platform_costs_one_download_and_a_wrong_one_is_refused() {
    on_both(|supply| {
        let lock = |hash: &str| {
            let address = supply.address();
            format!(
                "provider \"{address}\" {{\n  version = \"1.0.0\"\n  hashes = [\"zh:{hash}\"]\n}}\n"
            )
        };
        let right = lock(&supply.sha256(&supply.release("1.0.0")));
        let site = supply.checkout(&[("a/main.tf", NULL), (&format!("a/{LOCK}"), &right)]);
        assert_eq!(supply.uses(&site, "plan --alone"), used("1.0.0", 1));
        assert_eq!(supply.uses(&site, "plan --alone"), used("1.0.0", 0));
        assert_eq!(site.read(format!("a/{LOCK}")), right);

        site.write(format!("a/{LOCK}"), lock(&"0".repeat(64)));
        assert_mentions(&site.json(1, "plan").to_string(), &["checksums"]);
        assert_eq!(supply.started(), "");
    });
}

#[test]
fn a_damaged_or_deleted_provider_is_downloaded_again() {
    let supply = Supply::new(Engine::Tofu);
    let site = supply.checkout(&[("a/main.tf", NULL)]);
    site.expect(0, "plan");
    let package = supply.stored(&format!("providers/{}", supply.platform)).remove(0);
    for file in ["terraform-provider-null", "terraform-provider-null-extra"] {
        fs::write(package.join(file), "junk").unwrap();
        assert_eq!(supply.uses(&site, "plan"), used("1.0.0", 1));
    }
    supply.release("1.1.0");
    supply.files.remove("cache");
    assert_eq!(supply.uses(&site, "plan"), used("1.0.0", 1));
}

#[test]
fn a_recorded_hash_does_not_refuse_the_only_build_that_is_left() {
    on_both(|supply| {
        let site = supply.checkout(&[("a/main.tf", NULL)]);
        site.expect(0, "plan");
        supply.build(Path::new(&supply.path("mirror")), "1.0.0", &supply.platform, "rebuilt");
        assert_eq!(supply.uses(&site, "plan"), used("1.0.0", 0));
        supply.files.remove("cache");
        assert_eq!(supply.uses(&site, "plan").0, "rebuilt");
        assert_eq!(supply.uses(&site, "plan"), used("rebuilt", 0));
    });
}

#[test]
fn another_build_of_the_same_version_is_never_taken_from_the_cache() {
    on_both(|supply| {
        let mut site = supply.checkout(&[("a/main.tf", NULL), ("b/main.tf", NULL)]);
        // Only without a CLI configuration does the engine look in these two directories.
        site.env.remove("TF_CLI_CONFIG_FILE");
        let home = Path::new(&site.env["HOME"]).join(".terraform.d/plugins");
        supply.build(&home, "1.0.0", &supply.platform, "public");
        let vendored = site.path().join("b/terraform.d/plugins");
        supply.build(&vendored, "1.0.0", &supply.platform, "vendored");
        assert_eq!(supply.uses(&site, "plan a").0, "public");
        assert_eq!(supply.uses(&site, "plan b").0, "vendored");
        assert_eq!(supply.uses(&site, "plan a"), used("public", 0));

        let other = supply.checkout(&[("a/main.tf", NULL)]);
        assert_eq!(supply.uses(&other, "plan"), used("1.0.0", 1));
    });
}

#[test]
fn the_users_own_cache_is_filled_once_and_used() {
    on_both(|supply| {
        for name in ["variable", "setting"] {
            let mut site = supply.checkout(&[("a/main.tf", NULL), ("b/main.tf", NULL)]);
            let cache = supply.path(name);
            fs::create_dir(&cache).unwrap();
            if name == "variable" {
                site.env.insert("TF_PLUGIN_CACHE_DIR".into(), cache.clone());
            } else {
                let setting = format!("plugin_cache_dir = \"{cache}\"\n");
                supply.files.write("cli.tfrc", supply.files.read("cli.tfrc") + &setting);
            }
            assert_eq!(supply.uses(&site, "plan --alone -j 2"), used("1.0.0", 1), "{name}");
            assert_eq!(supply.uses(&site, "plan --alone -j 2"), used("1.0.0", 0), "{name}");
            assert!(Path::new(&cache).join(supply.address()).join("1.0.0").is_dir());
            assert!(!Path::new(&supply.path("cache/providers")).exists());
        }
    });
}

#[test]
fn an_unpinned_provider_stays_until_it_is_upgraded() {
    on_both(|supply| {
        let (a, b) = (source("one") + NULL, reader("a") + NULL);
        let mut site = supply.checkout(&[("a/main.tf", &a), ("b/main.tf", &b)]);
        site.expect(0, "plan");
        supply.release("1.1.0");
        site.write("c/main.tf", reader("a") + NULL);
        assert_eq!(supply.uses(&site, "apply --auto-approve"), used("1.0.0", 0));
        site.write("d/main.tf", constrained(">= 0.5"));
        assert_eq!(column(&site.json(0, "list"), "group"), "a=1 b=1 c=1 d=1");

        // A pin counts only while it fits, and an edit that it still fits does not move it.
        site.write("d/main.tf", constrained(">= 1.1"));
        assert_eq!(supply.uses(&site, "plan d"), used("1.1.0", 1));
        site.write("a/main.tf", source("one") + &constrained("< 2"));
        assert_eq!(supply.uses(&site, "plan a"), used("1.0.0", 0));

        supply.release("1.2.0");
        assert_mentions(&site.expect(0, "lock a").stdout, &["a: written", "null 1.0.0"]);
        assert_mentions(&site.read(format!("a/{LOCK}")), &["automatically", "\"< 2.0.0\"", "h1:"]);
        assert_mentions(&site.expect(0, "lock a").stdout, &["a: unchanged"]);
        assert_mentions(&site.expect(0, "lock a --upgrade").stdout, &["1.0.0 -> 1.2.0"]);
        assert_eq!(supply.uses(&site, "plan a"), used("1.2.0", 0));
        assert_eq!(supply.uses(&site, "plan b").0, "1.0.0");

        site.env.insert("TF_CLI_ARGS_init".into(), "-upgrade".into());
        assert_eq!(supply.uses(&site, "plan b").0, "1.2.0");
    });
}

#[test]
fn a_provider_stays_as_the_roots_own_data_directory_has_it() {
    on_both(|supply| {
        let site = supply.checkout(&[("a/main.tf", NULL), ("b/main.tf", NULL)]);
        site.stock_init(supply.engine, "a");
        site.remove(format!("a/{LOCK}"));
        supply.release("1.1.0");
        assert_eq!(supply.uses(&site, "plan a").0, "1.0.0");
        assert_eq!(supply.uses(&site, "plan b").0, "1.1.0");

        site.expect(0, "lock a --upgrade");
        supply.files.remove("cache");
        supply.started();
        site.stock(supply.engine, "a", &["plan"]).success();
        assert_eq!(supply.started(), "1.1.0");
    });
}

#[test]
fn a_pinned_version_that_is_gone_says_how_to_go_on() {
    on_both(|supply| {
        let site = supply.checkout(&[("a/main.tf", NULL)]);
        site.expect(0, "plan");
        supply.files.remove("mirror");
        supply.release("1.1.0");
        assert_eq!(supply.uses(&site, "plan"), used("1.0.0", 0));
        supply.files.remove("cache");
        assert_mentions(&site.json(1, "plan").to_string(), &["terrace lock --upgrade"]);
        site.expect(1, "lock");
        assert!(!site.path().join("a").join(LOCK).exists());
        site.expect(0, "lock --upgrade");
        assert_eq!(supply.uses(&site, "plan").0, "1.1.0");
    });
}
