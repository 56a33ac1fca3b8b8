//! The verbs and the tables of `terrace.toml`. Few of these need an engine.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use terrace_testkit::Engine;

use super::*;
use crate::harness::assert_mentions;

#[test]
fn the_verbs_edit_the_file_and_keep_its_layout() {
    let Pair { network, shop, home } = Pair::new(Engine::Tofu, None);
    let bare = format!("\u{feff}# ours\n{}", NETWORK.split("[offers").next().unwrap())
        .replace('\n', "\r\n");
    network.write("terrace.toml", &bare);
    assert_mentions(
        &network.expect(1, "offers offer core:nope").stderr,
        &["[roots.core.provides.nope]"],
    );
    network.expect(0, "offers offer core:net platform");
    assert_eq!(
        network.read("terrace.toml"),
        bare.clone() + "\r\n[offers.platform]\r\nroot = \"core\"\r\nendpoints = [\"net\"]\r\n"
    );
    assert_mentions(&says(&home, "offers find acme/ --interface vpc-with-db"), &[URL]);

    edit(&shop, "terrace.toml", "[saas.platform]\nurl = \"acme/network-prod.platform\"\n", "");
    edit(&shop, "terrace.toml", "from = \"platform:net\"\n", "");
    let unrelated = shop.read("terrace.toml");
    shop.expect(1, "offers consume network-prod.absent");
    shop.expect(1, "offers relate api:net network-prod.platform:absent");
    assert_eq!(shop.read("terrace.toml"), unrelated);
    shop.expect(0, "offers consume network-prod.platform");
    shop.expect(0, "offers relate api platform --via 10.22.0.0/24,10.22.1.0/24");
    assert_mentions(
        &shop.read("terrace.toml"),
        &["[saas.platform]", "from = \"platform\"", "via = [\"10.22.0.0/24\", "],
    );
    assert_mentions(&says(&network, "offers list"), &["joining 10.22.0.0/24, 10.22.1.0/24"]);

    assert_mentions(
        &shop.expect(1, "offers remove-relation 1 --max-wait 1h").stderr,
        &["--max-wait needs --force"],
    );
    assert_eq!(says(&shop, "offers remove-relation 1"), "Removed relation 1.\n");
    assert!(!shop.read("terrace.toml").contains("from ="));
    shop.expect(0, "offers relate api:net network-prod.platform:net");
    network.write("terrace.toml", &bare);
    assert_mentions(&says(&network, "offers status"), &["undeclared"]);
    network.expect(1, "offers remove-offer network-prod.platform");
    network.expect(0, "offers remove-offer network-prod.platform --force");
    shop.expect(0, "offers sync");
    assert_mentions(&says(&shop, "offers status"), &["terminated"]);
    assert_eq!(says(&shop, "offers remove-saas platform"), "Removed platform.\n");
}

#[test]
fn removing_a_relation_spares_a_from_that_names_its_successor() {
    let Pair { network, shop, home: _home } = Pair::new(Engine::Tofu, None);
    network.expect(0, "offers publish core");
    shop.expect(0, "offers relate api:net platform:net");
    edit(&shop, "terrace.toml", "platform:net", "platform:next");
    shop.expect(0, "offers remove-relation 1");
    assert_mentions(&shop.read("terrace.toml"), &["from = \"platform:next\""]);
}

#[test]
fn a_server_under_nohup_outlives_its_terminal() {
    let home = Pair::new(Engine::Tofu, None).home;
    let mut command = home.command("nohup", ".");
    command.args([crate::harness::TERRACE, "serve", "--listen", "127.0.0.1:0"]);
    let server = served::Served::spawn(&home, command);
    let pid = rustix::process::Pid::from_child(&server.child);
    rustix::process::kill_process(pid, rustix::process::Signal::HUP).unwrap();

    let mut client = Site::of(Engine::Tofu, Repo::new());
    set(&mut client, "TERRACE_REGISTRY_TOKEN", &home.expect(0, "registry token admin").stdout);
    client.expect(0, &format!("registry whoami --registry {}", server.url));
}

#[test]
fn users_roles_and_projects_are_managed() {
    let Pair { network, mut shop, home } = Pair::new(Engine::Tofu, None);
    network.expect(0, "offers publish core");
    assert_mentions(
        &network.expect(1, &format!("offers grant ci consume {URL}")).stderr,
        &["registry add-user ci"],
    );
    home.expect(0, "registry add-user ci --level login");
    network.expect(0, &format!("offers grant ci consume {URL}"));
    shop.expect(0, "registry role ci write");
    set(&mut shop, "TERRACE_REGISTRY_USER", "ci");
    shop.expect(0, "offers relate api platform");
    assert_mentions(
        &network.expect(0, &format!("offers revoke ci consume {URL}")).stderr,
        &["relation 1", "suspended"],
    );
    network.expect(1, "offers resume 1");
    network.expect(0, &format!("offers grant ci consume {URL}"));
    network.expect(0, "offers resume 1");

    let id = home.json(0, "registry token ci --days 1")["id"].as_str().unwrap().to_owned();
    assert_mentions(&says(&home, "registry users"), &[&format!("ci login {id}")]);
    home.expect(0, &format!("registry revoke-token {id}"));
    shop.expect(1, "registry remove-project acme/shop-prod --force");
    home.expect(1, "registry remove-project acme/shop-prod");
    home.expect(0, "registry remove-project acme/shop-prod --force");
    home.expect(0, "registry remove-user ci");

    edit(&network, "terrace.toml", "network-prod", "backbone");
    network.expect(0, "registry rename-project acme/network-prod");
    network.expect(0, "registry remove-root core");
    assert_eq!(says(&network, "offers"), "This project makes no offer.\n");
    home.expect(0, "registry reencrypt");
    home.expect(0, "registry check");
}

#[test]
fn a_watch_prints_the_present_and_then_each_change() {
    let Pair { network, home, .. } = Pair::new(Engine::Tofu, None);
    let watch = |site: &Site, args: &[&str]| {
        let mut command = site.command(crate::harness::TERRACE, ".");
        let mut child = command
            .args(["offers", "watch", "--json"])
            .args(args)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        (
            served::Served { child, url: String::new() },
            lines.map(|line| serde_json::from_str::<serde_json::Value>(&line.unwrap()).unwrap()),
        )
    };
    let (_watching, mut events) = watch(&home, &[URL]);
    assert!(events.next().unwrap()["offer"].is_null());
    network.expect(0, "offers publish core");
    assert_eq!(events.next().unwrap()["offer"]["url"], URL);

    let (mut watching, mut events) = watch(&network, &[]);
    assert_eq!(events.next().unwrap()["project"]["name"], "acme/network-prod");
    home.expect(0, "registry remove-project acme/network-prod");
    assert!(events.last().unwrap()["project"].is_null());
    assert!(watching.child.wait().unwrap().success());
}

#[test]
fn mistakes_in_the_tables_are_named() {
    let Pair { network, shop, home } = Pair::new(Engine::Tofu, None);
    shop.expect(0, "list");
    assert!(!home.path().join("registry.db").exists(), "listing needs no values");
    for (site, good, from, to, message) in [
        (&network, NETWORK, "name = \"acme/network-prod\"", "", "needs a name"),
        (&network, NETWORK, "10.20.0.0/14", "10.21.0.0/14", "write 10.20.0.0/14"),
        (&network, NETWORK, "outputs =", "output =", "terrace.toml:8"),
        (&network, NETWORK, "[\"net\"]", "[\"dns\"]", "[roots.core.provides.dns]"),
        (&network, NETWORK, "roots.core", "roots.Core", "plain name"),
        (&shop, SHOP, "\"platform:net\"", "\"other\"", "no [saas.other]"),
        (&shop, SHOP, "space = \"private\"", "space = \"public\"", "[spaces] lacks"),
        (&shop, SHOP, "network-prod.platform", "network-prod", "owner/project.offer"),
        (&shop, SHOP, "network-prod.platform", "shop-prod.platform", "this project's own"),
        (&shop, SHOP, "path = \"api\"", "vars = { vpc_id = \"x\" }", "two sources"),
    ] {
        site.write("terrace.toml", good.replace(from, to));
        assert_mentions(&site.expect(1, "list").stderr, &[message]);
    }
}
