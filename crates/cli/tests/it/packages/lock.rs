//! `terrace lock`.

use super::{LOCK, NULL, Supply, calling_git, commit, constrained, library, on_both, used};
use crate::harness::{assert_mentions, source};
use serde_json::json;
use terrace_testkit::Engine;

#[test]
fn lock_downloads_each_provider_and_module_once_and_writes_what_the_engine_would() {
    on_both(|supply| {
        let library = library();
        let site = supply.checkout(&[]);
        let roots = [
            ("a", "< 2"),
            ("b", "< 2"),
            ("c", "!= 9, <9, <=9.0, ~>1.0, ~> 1, >=1, > 0.10, >0.9"),
            ("d", "< 2"),
            ("old", "< 1.1"),
        ];
        for (root, constraint) in roots {
            let text = constrained(constraint) + &calling_git(&library, "main");
            site.write(format!("{root}/main.tf"), text);
        }
        let as_stock_writes = |root: &str| {
            let stock = supply.checkout(&[("main.tf", &site.read(format!("{root}/main.tf")))]);
            stock.stock_init(supply.engine, ".");
            assert_eq!(site.read(format!("{root}/{LOCK}")), stock.read(LOCK), "{root}");
        };
        assert_eq!(supply.uses(&site, "lock a b d -j 4").1, 2);
        as_stock_writes("d");
        site.expect(0, "lock");

        supply.release("1.1.0");
        commit(&library, "2.0.0");
        assert_eq!(supply.uses(&site, "lock --upgrade -j 4").1, 2);
        ["a", "c", "old"].into_iter().for_each(as_stock_writes);
        assert_mentions(&site.read(format!("d/{LOCK}")), &["1.1.0"]);
        assert_eq!(supply.uses(&site, "apply d --auto-approve"), used("1.1.0", 0));
        assert_eq!(site.output("d", "value"), "2.0.0");

        // Once the first root has its answer, the others do not wait for each other.

        let met = supply.path("met");
        let meet = format!(
            "echo >>{met}; for _ in $(seq 600); do\n\
             [ $(wc -l <{met}) = 2 ] || exit 0; sleep 0.1; done; echo >>{met}.alone"
        );
        supply.files.write("before-init", meet);
        assert_eq!(supply.uses(&site, "lock a b d --upgrade -j 3").1, 1);
        assert_eq!(supply.take("met.alone"), "");
    });
}

#[test]
fn lock_writes_through_a_link_and_needs_no_backend() {
    on_both(|supply| {
        let backend = "terraform {\n  backend \"http\" { address = \"http://127.0.0.1:9/\" }\n}\n";
        let site = supply.checkout(&[("a/main.tf", NULL), ("a/backend.tf", backend)]);
        site.write("b/main.tf", source("one"));
        site.write("shared.hcl", "");
        for root in ["a", "b"] {
            std::os::unix::fs::symlink("../shared.hcl", site.path().join(root).join(LOCK)).unwrap();
        }
        site.expect(0, "lock");
        assert_mentions(&site.read("shared.hcl"), &[supply.address(), "1.0.0", "h1:"]);
        for root in ["a", "b"] {
            assert!(site.path().join(root).join(LOCK).is_symlink());
            assert!(!site.path().join(root).join(".terraform").exists());
        }
    });
}

#[test]
fn lock_records_the_checksums_of_other_platforms() {
    // Terraform would insist on a signature.
    let supply = Supply::new(Engine::Tofu);
    let url = supply.serve_registry("registry.opentofu.org");
    let (www, mut platforms) = (supply.files.path().join("www"), Vec::new());
    for (os, arch) in [("darwin", "arm64"), ("windows", "amd64")] {
        let archive = supply.build(&www, "1.0.0", &format!("{os}_{arch}"), os);
        let (name, hash) =
            (archive.file_name().unwrap().to_str().unwrap(), supply.sha256(&archive));
        supply.files.write(format!("www/{os}.sums"), format!("{hash}  {name}\n"));
        let download = json!({
            "protocols": ["5.0"], "os": os, "arch": arch, "filename": name, "shasum": hash,
            "download_url": format!("{url}/{}/{name}", supply.address()),
            "shasums_url": format!("{url}/{os}.sums"),
            "shasums_signature_url": format!("{url}/{os}.sums"),
            "signing_keys": {"gpg_public_keys": []},
        });
        let path = format!("www/p/hashicorp/null/1.0.0/download/{os}/{arch}");
        supply.files.write(path, download.to_string());
        platforms.push(json!({"os": os, "arch": arch}));
    }
    let versions =
        json!({"versions": [{"version": "1.0.0", "protocols": ["5.0"], "platforms": platforms}]});
    supply.files.write("www/p/hashicorp/null/versions", versions.to_string());

    let site = supply.checkout(&[("a/main.tf", NULL)]);
    site.expect(0, "lock --platform darwin_arm64 --platform windows_amd64");
    let lock = site.read(format!("a/{LOCK}"));
    assert_eq!(lock.matches("h1:").count(), 3, "{lock}");
    site.expect(1, "lock --platform plan9_mips");
    assert_eq!(site.read(format!("a/{LOCK}")), lock);
}
