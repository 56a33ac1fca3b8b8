use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::time::UNIX_EPOCH;

use terrace_testkit::Engine;

use crate::*;

fn entries(repo: &Repo) -> Vec<String> {
    let names = fs::read_dir(repo.path()).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn it_conforms() {
    conforms(&spec(&Repo::new(), "local", json!({"path": "a b/é.tfstate"})), Locks::EndWithClient);
}

#[test]
fn the_engines_agree() {
    for engine in Engine::BOTH {
        for workspace in ["default", "blue"] {
            let mut repo = Repo::new();
            let spec = spec(&repo, "local", json!({"path": ".own", "workspace_dir": "spaces"}));
            let spec = Spec { workspace: workspace.into(), ..spec };
            stock::agrees(&mut repo, engine, &spec, &mut *open(&spec));
        }
    }
}

#[test]
fn reading_and_locking_a_missing_state_leave_nothing() {
    let repo = Repo::new();
    let mut client = open(&Spec { workspace: "blue".into(), ..spec(&repo, "local", json!({})) });
    assert_eq!(client.get(), Ok(None));
    assert!(entries(&repo).is_empty());
    let id = lock(&mut *client).unwrap();
    unlock(&mut *client, &id);
    assert!(entries(&repo).is_empty());
}

#[test]
fn a_read_without_the_lock_needs_no_right_to_write() {
    let repo = Repo::new();
    repo.write("terraform.tfstate", state(1, "a"));
    // Permissions do not bind root, but any entry that came and went would change the time.
    let dir = fs::File::open(repo.path()).unwrap();
    dir.set_modified(UNIX_EPOCH).unwrap();
    fs::set_permissions(repo.path().join("terraform.tfstate"), Permissions::from_mode(0o444))
        .unwrap();
    dir.set_permissions(Permissions::from_mode(0o555)).unwrap();

    let spec = spec(&repo, "local", json!({}));
    assert_eq!(output(open(&spec).get().unwrap()), "a");
    assert_eq!(open(&Spec { workspace: "blue".into(), ..spec }).get(), Ok(None));
    assert_eq!(dir.metadata().unwrap().modified().unwrap(), UNIX_EPOCH);
    dir.set_permissions(Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn what_a_killed_engine_leaves_neither_locks_nor_stays() {
    let mut repo = Repo::new();
    let spec = spec(&repo, "local", json!({}));
    stock::prepare(&mut repo, Engine::Tofu, &spec);
    let mut holder = stock::hold(&repo, Engine::Tofu);
    let Err(Error::Locked(Some(record))) = lock(&mut *open(&spec)) else { panic!("not locked") };
    assert_eq!(record.operation, "OperationTypePlan");
    holder.kill().and_then(|()| holder.wait()).unwrap();
    open(&spec).locker().unwrap().force_unlock(&record.id).unwrap();
    assert_eq!(entries(&repo), [".terraform", "main.tf"]);
}

#[test]
fn a_write_goes_through_links_and_keeps_one_private_backup() {
    let repo = Repo::new();
    repo.write("real", state(1, "before"));
    symlink("real", repo.path().join("terraform.tfstate")).unwrap();
    let mut client = open(&spec(&repo, "local", json!({})));
    client.put(&state(2, "a longer value")).and_then(|()| client.put(&state(3, "x"))).unwrap();
    assert_eq!(repo.read("real").into_bytes(), state(3, "x"));
    assert_eq!(repo.read("terraform.tfstate.backup").into_bytes(), state(1, "before"));

    open(&spec(&repo, "local", json!({"path": "new"}))).put(&state(1, "x")).unwrap();
    for name in ["terraform.tfstate.backup", "new"] {
        assert_eq!(fs::metadata(repo.path().join(name)).unwrap().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_file_swapped_in_under_the_lock_is_not_overwritten_unseen() {
    let repo = Repo::new();
    repo.write("terraform.tfstate", state(1, "old"));
    let mut client = open(&spec(&repo, "local", json!({})));
    lock(&mut *client).and_then(|_| client.get()).unwrap();
    repo.remove("terraform.tfstate");
    repo.write("terraform.tfstate", state(2, "theirs"));
    assert!(matches!(client.put(&state(2, "ours")), Err(Error::Conflict(_))));
}

#[test]
fn what_cannot_be_read_is_not_an_empty_state() {
    let repo = Repo::with(&[("dir/file", "")]);
    assert!(matches!(
        open(&spec(&repo, "local", json!({"path": "dir"}))).get(),
        Err(Error::Settings(_))
    ));

    let huge = fs::File::create(repo.path().join("terraform.tfstate")).unwrap();
    huge.set_len(terrace_statefile::MAX_BYTES as u64 + 1).unwrap();
    let too_large = Err(terrace_statefile::Error::TooLarge.into());
    assert_eq!(open(&spec(&repo, "local", json!({}))).get(), too_large);
}

#[test]
fn missing_states_in_one_missing_directory_are_locked_side_by_side() {
    let repo = Repo::new();
    let start = std::sync::Barrier::new(3);
    // Each removes the directories that it made as it unlocks, while another may be making them.
    let failures = |name: usize| {
        let failure = |round| {
            let path = format!("{round}/a/b/c/d/{name}/state");
            let mut client = open(&spec(&repo, "local", json!({ "path": path })));
            start.wait();
            (0..3).find_map(|_| lock(&mut *client).map(|id| unlock(&mut *client, &id)).err())
        };
        Vec::from_iter((0..3_000).filter_map(failure))
    };
    std::thread::scope(|scope| {
        for thread in [0, 1, 2].map(|name| scope.spawn(move || failures(name))) {
            assert_eq!(thread.join().unwrap(), []);
        }
    });
}
