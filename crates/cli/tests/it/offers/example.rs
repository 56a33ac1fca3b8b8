//! The example of the manual, from the first apply to a breaking change.

use serde_json::json;
use terrace_testkit::{Engine, Postgres};

use super::served::Served;
use super::*;
use crate::harness::assert_mentions;

fn walk_through(Pair { network, shop, .. }: &Pair) {
    assert_mentions(
        &says(network, "apply core --auto-approve"),
        &["offer platform:net", "+ vpc_id added"],
    );
    assert_mentions(
        &shop.expect(1, "plan").stderr,
        &["there is no offer acme/network-prod.platform, or"],
    );
    network.expect(0, &format!("offers grant shop-ci consume {URL}"));

    // The consumer has no way to the producer's state: for now, there is none.
    let state = network.read("core/terraform.tfstate");
    network.remove("core/terraform.tfstate");
    let applied = shop.expect(0, "apply api --auto-approve");
    network.write("core/terraform.tfstate", state);
    assert_mentions(&applied.stdout, &["relate api:net to platform:net"]);
    assert!(!(applied.stdout + &applied.stderr).contains("canary"));
    let state = shop.read("api/terraform.tfstate.d/us/terraform.tfstate");
    assert_mentions(&state, &["vpc-${1}", "offered-canary-1"]);

    assert_mentions(
        &says(network, "offers"),
        &[
            "platform core:net waiting 1",
            "acme/shop-prod.api:net shop-ci joined 10.21.0.0/16 api/eu, api/us",
        ],
    );
    network.expect(0, "apply core --auto-approve");
    let rule = &network.state("core")["resources"][0]["instances"][0];
    assert_eq!(rule["index_key"], "acme/shop-prod.api:net");
    assert_eq!(
        rule["attributes"]["input"]["value"],
        json!({ "ingress": ["10.21.0.0/16"], "requests": { "database": "shop" } })
    );

    network.expect(0, "plan --detailed-exitcode");

    // With the exported inputs, the stock engine has nothing to do in either repository.
    assert_eq!(
        shop.expect(0, "inputs api@eu").json(),
        json!({ "subnets": ["a", "b"], "vpc_id": "vpc-${1}" })
    );
    for (site, dir, id, workspace) in
        [(network, "core", "core", "default"), (shop, "api", "api@eu", "eu")]
    {
        site.write("in.tfvars.json", site.expect(0, &format!("inputs {id} --reveal")).stdout);
        site.stock_init(site.engine, dir);
        site.stock(site.engine, dir, &["workspace", "select", workspace]).success();
        site.stock(
            site.engine,
            dir,
            &["plan", "-detailed-exitcode", "-var-file=../in.tfvars.json"],
        )
        .success();
    }

    edit(network, "core/main.tf", "offered-canary-1", "offered-canary-2");
    edit(network, "core/main.tf", "output \"subnet_ids\"", "output \"subnets\"");
    let lines = [
        "~ db_password new secret revision affects acme/shop-prod api/eu, api/us\n",
        "- subnet_ids removed BREAKS acme/shop-prod api/eu, api/us (var.subnets)\n",
    ];
    assert_mentions(&says(network, "plan core"), &lines);
    let before = network.state("core");
    assert_mentions(
        &network.expect(1, "apply core --auto-approve").stderr,
        &["BREAKS", "--allow-breaking"],
    );
    assert_eq!(network.state("core"), before);
    network.expect(0, "apply core --auto-approve --allow-breaking");
    assert_mentions(
        &says(shop, "offers status"),
        &["api/eu waiting", "api/us (behind, rotation pending)"],
    );
    assert_mentions(
        &shop.expect(1, "plan").stderr,
        &["no value for subnet_ids, which feeds var.subnets"],
    );
}

fn check_stored(stored: &str) {
    assert_mentions(stored, &["vpc-${1}"]);
    assert!(!stored.contains("canary") && !stored.contains("root_password"));
}

#[test]
fn the_example_runs_on_sqlite() {
    let mut pair = Pair::new(Engine::Terraform, None);
    pair.home.expect(0, "registry add-user shop-ci");
    set(&mut pair.shop, "TERRACE_REGISTRY_USER", "shop-ci");
    walk_through(&pair);
    let files = std::fs::read_dir(pair.home.path())
        .unwrap()
        .flat_map(|file| std::fs::read(file.unwrap().path()));
    check_stored(&String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()));
}

#[test]
fn the_example_runs_through_a_server_on_postgres() {
    let postgres = Postgres::start();
    let mut pair = Pair::new(Engine::Tofu, Some(&postgres.url()));
    let mut server = Served::start(&pair.home, &["--listen", "127.0.0.1:0"]);
    for (site, user) in [(&mut pair.network, "network-ci"), (&mut pair.shop, "shop-ci")] {
        pair.home.expect(0, &format!("registry add-user {user}"));
        set(
            site,
            "TERRACE_REGISTRY_TOKEN",
            &pair.home.expect(0, &format!("registry token {user}")).stdout,
        );
        set(site, "TERRACE_REGISTRY", &server.url);
        site.env.remove("TERRACE_REGISTRY_KEY");
    }
    walk_through(&pair);
    pair.home.expect(0, "registry check");
    let tables = terrace_crossmodel::store::TABLES
        .iter()
        .map(|table| format!("SELECT body FROM terrace_registry.{}", table.name));
    check_stored(&postgres.query(&tables.collect::<Vec<_>>().join(" UNION ALL ")));

    rustix::process::kill_process(
        rustix::process::Pid::from_child(&server.child),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert!(server.child.wait().unwrap().success());
    let log = pair.home.read("serve.log");
    assert_mentions(&log, &["network-ci publish 200", "shop-ci exchange 200", "Stopping"]);
    assert!(!log.contains("canary") && !log.contains("terrace_") && !log.contains(KEY));
    assert_mentions(&pair.shop.expect(1, "plan").stderr, &["cannot reach the registry"]);
}
