use terrace_engine::Engines;
use terrace_testkit::{Azurite, Engine};

use crate::through_engine::opener;
use crate::*;

fn on_azurite(server: &Azurite, repo: &Repo, key: &str) -> Spec {
    let mut spec = spec(repo, "azurerm", server.config(key));
    spec.env.extend(server.variables());
    spec
}

#[test]
fn reading_opens_no_other_workspace_and_leaves_no_lock() {
    for engine in Engine::BOTH {
        let (server, repo) = (Azurite::start(), Repo::new());
        let mut expected = Vec::new();
        // The engine treats a new workspace differently once there is another named one.
        for (workspace, blob) in [("a", "netenv:a"), ("b", "netenv:b"), ("default", "net")] {
            let spec = Spec { workspace: workspace.into(), ..on_azurite(&server, &repo, "net") };
            assert_eq!(read_every_way(&mut *opener(engine, &spec, None)()), None);
            expected.push(blob);
            expected.sort();
            assert_eq!(server.blobs(), expected);
            assert!(server.locks().is_empty());
        }
    }
}

#[test]
fn the_engines_agree() {
    let server = Azurite::start();
    for engine in Engine::BOTH {
        let mut repo = Repo::new();
        let spec = on_azurite(&server, &repo, engine.name());
        let mut client = opener(engine, &spec, None)();
        stock::agrees(&mut repo, engine, &spec, &mut *client);
        assert!(server.locks().is_empty());

        let mut holder = stock::hold(&repo, engine);
        holder.kill().and_then(|()| holder.wait()).unwrap();
        assert_eq!(server.locks(), [engine.name()]);
        assert_eq!(output(client.get().unwrap()), "stock", "a lock does not stop readers");
        let Err(Error::Locked(Some(record))) = lock(&mut *client) else { panic!("not locked") };
        client.locker().unwrap().force_unlock(&record.id).unwrap();
        assert!(server.locks().is_empty());

        // A state that was emptied is still a state.
        repo.stock(engine, ".", &["destroy", "-auto-approve", "-var=o=x"]).success();
        let emptied = opener(engine, &spec, None)().get().unwrap().unwrap();
        assert!(State::parse(&emptied).unwrap().is_empty());
    }
}

#[test]
fn a_state_of_another_lineage_is_refused_before_anything_changes() {
    let (server, repo) = (Azurite::start(), Repo::new());
    let spec = on_azurite(&server, &repo, "net");
    let mut client = opener(Engine::Tofu, &spec, None)();
    let id = lock(&mut *client).unwrap();
    client.put(&state(1, "first")).unwrap();
    let before = client.get().unwrap();

    let mut unrelated = State::parse(&state(9, "unrelated")).unwrap();
    unrelated.set_lineage("another");
    client.force_push();
    assert!(matches!(client.put(&unrelated.to_bytes()), Err(Error::Refused(_))));
    assert_eq!(client.get().unwrap(), before);
    unlock(&mut *client, &id);
}

#[test]
fn a_run_that_writes_while_the_lease_changes_hands_is_not_overwritten() {
    let server = Azurite::start();
    for engine in Engine::BOTH {
        let mut repo = Repo::new();
        let spec = on_azurite(&server, &repo, engine.name());
        stock::prepare(&mut repo, engine, &spec);
        // Just before each push, the wrapper lets a stock apply have the lock.
        let (root, stock) = (repo.path(), engine.path());
        let apply = format!("{stock:?} -chdir={root:?} apply -auto-approve -var=o=theirs-$$");
        let script = format!(
            "#!/bin/sh\n[ \"$2\" = push ] && {apply} </dev/null >/dev/null\nexec {stock:?} \"$@\"\n"
        );
        repo.write_script("engine", &script);
        let wrapper = Engines::default().find("./engine", &spec.dir, &spec.env).unwrap();
        let mut client = Backends::new().open_through_engine(&spec, &wrapper, root, None).unwrap();

        // First with no state, then with one.
        for _ in 0..2 {
            let id = lock(&mut *client).unwrap();
            let mut ours = State::parse(&state(50, "ours")).unwrap();
            if let Some(stored) = client.get().unwrap() {
                ours.set_lineage(State::parse(&stored).unwrap().lineage());
            }
            let written = client.put(&ours.to_bytes());
            assert!(matches!(written, Err(Error::Conflict(_))), "{engine}: {written:?}");
            assert!(output(client.get().unwrap()).as_str().unwrap().starts_with("theirs"));
            unlock(&mut *client, &id);
        }
    }
}
