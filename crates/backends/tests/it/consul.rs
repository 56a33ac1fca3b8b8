use terrace_testkit::{Consul, Engine};

use crate::through_engine::opener;
use crate::*;

fn in_workspace(server: &Consul, repo: &Repo, workspace: &str) -> Spec {
    Spec { workspace: workspace.into(), ..spec(repo, "consul", server.config("net")) }
}

#[test]
fn reading_leaves_nothing_and_finds_what_the_engine_stored() {
    for engine in Engine::BOTH {
        for (workspace, key) in [("default", "net"), ("blue", "net-env:blue")] {
            let (server, mut repo) = (Consul::start(), Repo::new());
            let spec = in_workspace(&server, &repo, workspace);
            let mut client = opener(engine, &spec, None)();
            assert_eq!(read_every_way(&mut *client), None);
            assert!(server.keys().is_empty());

            stock::prepare(&mut repo, engine, &spec);
            assert_eq!(client.get(), Ok(None), "{engine} has only opened {key}");
            repo.stock(engine, ".", &["apply", "-auto-approve", "-var=o=stock"]).success();
            assert_eq!(output(read_every_way(&mut *client)), "stock");
            assert_eq!(server.keys(), [key]);
        }
    }
}

#[test]
fn the_engines_agree_on_a_named_workspace() {
    for engine in Engine::BOTH {
        let (server, mut repo) = (Consul::start(), Repo::new());
        let spec = in_workspace(&server, &repo, "blue");
        stock::agrees(&mut repo, engine, &spec, &mut *opener(engine, &spec, None)());
        assert_eq!(server.keys(), ["net-env:blue"]);
    }
}
