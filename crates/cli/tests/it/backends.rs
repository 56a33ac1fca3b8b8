//! Roots on backends that terrace can read only through the engine.

use serde_json::{Value, json};
use terrace_testkit::{Azurite, Consul, Engine, Env};

use crate::harness::{Site, column, source, storing};

const ROOTS: [&str; 3] = ["a", "b", "c"];

enum Server {
    Azurite(Azurite),
    Consul(Consul),
}

impl Server {
    fn azurite() -> Server {
        Server::Azurite(Azurite::start())
    }

    fn consul() -> Server {
        Server::Consul(Consul::start())
    }

    /// The kind and the options of a root's backend.
    fn backend(&self, root: &str) -> (&str, Value) {
        match self {
            Server::Azurite(server) => ("azurerm", server.config(root)),
            Server::Consul(server) => ("consul", server.config(root)),
        }
    }

    fn variables(&self) -> Env {
        match self {
            Server::Azurite(server) => server.variables(),
            Server::Consul(_) => Env::new(),
        }
    }

    /// The name of everything that is stored, and a further entry for each lock.
    fn contents(&self) -> Vec<String> {
        match self {
            Server::Azurite(server) => {
                let locks = server.locks().into_iter().map(|blob| format!("a lock on {blob}"));
                server.blobs().into_iter().chain(locks).collect()
            }
            Server::Consul(server) => server.keys(),
        }
    }
}

/// `a`, `b` and `c` on `server`, each storing and passing on the value of the one before.
fn chain(engine: Engine, server: &Server, workspace: &str) -> Site {
    let mut site = Site::new(engine, &[("a/main.tf", &source("one"))]);
    site.env.extend(server.variables());
    site.env.insert("TF_WORKSPACE".into(), workspace.into());
    for root in ROOTS {
        let (kind, config) = server.backend(root);
        let block = json!({"terraform": {"backend": {kind: config}}});
        site.write(format!("{root}/backend.tf.json"), block.to_string());
    }
    for (root, upstream) in [("b", "a"), ("c", "b")] {
        let (kind, config) = server.backend(upstream);
        let read = format!(
            "data \"terraform_remote_state\" \"up\" {{\n  backend = \"{kind}\"\n  \
             workspace = \"{workspace}\"\n  config = {config}\n}}\n"
        );
        let store = storing("data.terraform_remote_state.up.outputs.value");
        site.write(format!("{root}/main.tf"), read + &store);
    }
    site
}

/// What a server holds after stock runs of the chain.
fn left_by_stock_runs(engine: Engine, server: &Server, workspace: &str) -> Vec<String> {
    let site = chain(engine, server, workspace);
    ROOTS.iter().for_each(|root| site.stock_apply(engine, root));
    server.contents()
}

/// Plans with nothing to do, and gives the directory of each plan that the engine saved.
fn directories_of_an_empty_plan(site: &mut Site) -> Vec<String> {
    let (log, stock) = (site.path().join(".plans"), site.engine.path());
    let note = format!("case \"$*\" in *plan*-out*) pwd -P >>{log:?} ;; esac");
    let wrapper = format!(".bin/{}", site.engine);
    site.write_script(wrapper, &format!("#!/bin/sh\n{note}\nexec {stock:?} \"$@\"\n"));
    site.put_on_path(&site.path().join(".bin"));

    let plan = site.json(0, "plan --detailed-exitcode");
    assert_eq!(column(&plan, "status"), "a=no-changes b=no-changes c=no-changes");
    assert_eq!(column(&plan, "alone_because"), "a=null b=null c=null");
    site.read(".plans").lines().map(str::to_owned).collect()
}

fn is_grouped_previewed_and_applied(engine: Engine, start: fn() -> Server, workspace: &str) {
    let left_by_stock = left_by_stock_runs(engine, &start(), workspace);
    assert_eq!(left_by_stock.len(), ROOTS.len(), "{left_by_stock:?}");
    let server = start();
    let mut site = chain(engine, &server, workspace);

    let list = site.json(0, "list");
    assert_eq!(column(&list, "group"), "a=1 b=1 c=1");
    assert_eq!(column(&list, "alone_because"), "a=null b=null c=null");

    for value in ["the-first-value", "the-second-value"] {
        site.write("a/main.tf", source(value));
        let plan = site.json(0, "plan --out saved.plan");
        assert_eq!(column(&plan, "status"), "a=changes b=preview c=preview");
        let preview = site.json(0, "show saved.plan --root c");
        assert_eq!(preview["resource_changes"][0]["change"]["after"]["input"], value);
        let contents = server.contents();
        assert!(contents.iter().all(|name| left_by_stock.contains(name)), "{contents:?}");

        site.expect(0, "apply saved.plan");
        site.assert_stock_plans_empty(&ROOTS);
        assert_eq!(site.stock(engine, "c", &["output", "-raw", "value"]).success().stdout, value);
    }

    let planned_in = directories_of_an_empty_plan(&mut site);
    let is_root = |dir: &String| ROOTS.iter().any(|root| site.path().join(root) == *dir);
    assert!(planned_in.len() == 1 && !is_root(&planned_in[0]), "not composed: {planned_in:?}");
    assert_eq!(server.contents(), left_by_stock);
}

#[test]
fn roots_on_azurite_are_grouped_previewed_and_applied_by_tofu() {
    is_grouped_previewed_and_applied(Engine::Tofu, Server::azurite, "default");
}

#[test]
fn roots_on_azurite_are_grouped_previewed_and_applied_by_terraform() {
    is_grouped_previewed_and_applied(Engine::Terraform, Server::azurite, "default");
}

#[test]
fn a_named_workspace_on_azurite_leaves_the_default_one_alone() {
    is_grouped_previewed_and_applied(Engine::Tofu, Server::azurite, "blue");
}

#[test]
fn roots_on_consul_are_grouped_previewed_and_applied() {
    for engine in Engine::BOTH {
        is_grouped_previewed_and_applied(engine, Server::consul, "default");
    }
}

#[test]
fn roots_in_a_named_workspace_on_consul_are_grouped_previewed_and_applied() {
    for engine in Engine::BOTH {
        is_grouped_previewed_and_applied(engine, Server::consul, "blue");
    }
}

#[test]
fn a_state_is_pulled_and_an_object_moved_on_both() {
    for server in [Server::azurite(), Server::consul()] {
        let site = chain(Engine::Tofu, &server, "blue");
        site.write("a/moving.tf", "resource \"terraform_data\" \"moving\" {}\n");
        ROOTS.iter().for_each(|root| site.stock_apply(site.engine, root));
        let before = server.contents();
        assert_eq!(site.expect(0, "state pull a").json()["outputs"]["value"]["value"], "one");

        site.write("b/moving.tf", site.read("a/moving.tf"));
        site.remove("a/moving.tf");
        site.expect(0, "state mv a terraform_data.moving b --auto-approve");
        site.assert_stock_plans_empty(&ROOTS);
        assert_eq!(server.contents(), before);
    }
}
