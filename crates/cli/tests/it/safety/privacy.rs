//! Who can read what a run puts on disk.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use terrace_testkit::Engine;

use super::rig::{QUICK, Rig, SLOW, files_under};
use crate::harness::{ENCRYPTION, assert_mentions, column};

fn is_private(path: &Path) -> bool {
    path.metadata().unwrap().permissions().mode() & 0o077 == 0
}

#[test]
fn plans_and_records_are_private_and_gone_after_a_kill() {
    let rig = Rig::with_backend(Engine::Tofu, |_| String::new());
    let (top, temporary) = (rig.site.path(), Path::new(&rig.site.env["TMPDIR"]));
    rig.site.expect(0, "plan --out saved.json");
    rig.apply_until_slow().kill();
    rig.assert_no_process_stays();

    let plans = || files_under(temporary).into_iter().filter(|file| file.ends_with("plan"));
    // The engine's own files rely on their directory.
    assert_eq!(Vec::from_iter(plans().map(|plan| is_private(plan.parent().unwrap()))), [true]);
    let mut records = files_under(&top.join(".terrace/runs"));
    records.retain(|file| !file.ends_with("alive"));
    assert!(!records.is_empty() && records.iter().all(|file| is_private(file)));
    assert!(is_private(&top.join(".terrace")) && is_private(&top.join("saved.json")));

    rig.site.expect(0, "recover --auto-approve");
    assert_eq!(files_under(&top.join(".terrace/runs")), Vec::<PathBuf>::new());
    assert_eq!(plans().count(), 0);
}

/// The canary is in the state and the plan, but not in this text. The provider brings a lock file.
const SECRET: &str = r#"
resource "random_id" "secret" {
  byte_length = 4
  keepers     = { text = upper("canary") }
}
"#;
const PASSPHRASE: &str = "a-passphrase-for-this-test";

#[test]
fn an_encrypted_root_leaves_no_plain_text_even_when_terrace_is_killed() {
    let rig = Rig::new(Engine::Tofu, |_| [ENCRYPTION, SECRET, QUICK, SLOW].concat());
    rig.site.remove("a");
    let (top, flag) = (rig.site.path(), format!("--var passphrase={PASSPHRASE}"));
    let assert_no_plain_text = || {
        // The directory above also holds the home and temporary directories.
        let mut files = files_under(top.parent().unwrap());
        files.retain(|file| {
            !file.starts_with(Path::new(&rig.site.env["HOME"]).join(".cache/terrace"))
        });
        for file in files {
            let text =
                String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()).into_owned();
            let mut secrets =
                ["CANARY".to_owned(), PASSPHRASE.to_owned()].into_iter().chain(rig.made());
            let plan = text.starts_with("PK\x03\x04");
            assert!(!plan && !secrets.any(|secret| text.contains(&secret)), "{}", file.display());
        }
    };

    let mut apply = rig.start(&format!("apply --auto-approve {flag}"));
    apply.wait_until("the slow step", || rig.mark("started").exists());
    let own = format!("-pid-{}-", apply.pid().as_raw_pid());
    let in_memory = || {
        let entries = std::fs::read_dir("/dev/shm").unwrap().flatten();
        entries.filter(|it| it.file_name().to_string_lossy().contains(&own)).map(|it| it.path())
    };
    assert!(in_memory().all(|dir| is_private(&dir)));
    assert!(in_memory().any(|dir| dir.join("plan").exists()));
    assert!(top.join("b/.terraform.lock.hcl").exists());
    assert_no_plain_text();

    apply.kill();
    let recovered = rig.site.json(0, &format!("recover --auto-approve {flag}"));
    assert_eq!(column(&recovered, "state"), "b=complete");
    rig.assert_no_process_stays();
    assert_eq!(in_memory().count(), 0);
    assert!(!top.join("b/.terraform.lock.hcl").exists());
    assert_mentions(&rig.site.read("b/terraform.tfstate"), &["encrypted_data"]);

    rig.release();
    rig.site.expect(0, &format!("apply --auto-approve {flag}"));
    assert_eq!(rig.made().len(), 1);
    assert_no_plain_text();
}
