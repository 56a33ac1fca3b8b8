//! Offers between two repositories, with a real engine.

mod example;
#[path = "../../../benches/registry/load.rs"]
mod load;
mod runs;
#[path = "../../../benches/registry/served.rs"]
mod served;
mod verbs;

use terrace_testkit::{Engine, Repo};

use crate::harness::Site;

const NETWORK: &str = r#"[project]
name = "acme/network-prod"
ingress_allow = ["10.20.0.0/14"]
[roots.core]
path = "core"
[roots.core.provides.net]
interface = "vpc-with-db"
outputs = ["vpc_id", "subnet_ids", "db_password"]
connections = "clients"
[offers.platform]
root = "core"
endpoints = ["net"]
"#;

const CORE: &str = r#"
variable "clients" {
  type = map(object({ ingress = list(string), requests = map(string) }))
}
resource "terraform_data" "rule" {
  for_each = var.clients
  input    = each.value
}
output "vpc_id" { value = "vpc-$${1}" }
output "subnet_ids" { value = ["a", "b"] }
output "db_password" {
  value     = "offered-canary-1"
  sensitive = true
}
output "root_password" {
  value     = "unoffered-canary"
  sensitive = true
}
"#;

const SHOP: &str = r#"[project]
name = "acme/shop-prod"
[spaces]
private = ["10.21.0.0/16"]
[saas.platform]
url = "acme/network-prod.platform"
[roots.api]
path = "api"
instances = ["eu", "us"]
workspace = "{instance}"
[roots.api.requires.net]
from = "platform:net"
interface = "vpc-with-db"
inputs = { vpc_id = "vpc_id", subnets = "subnet_ids", db_password = "db_password" }
requests = { database = "shop" }
space = "private"
"#;

const API: &str = r#"
variable "vpc_id" { type = string }
variable "subnets" { type = list(string) }
variable "db_password" { sensitive = true }
resource "terraform_data" "app" {
  triggers_replace = [var.vpc_id, var.subnets, var.db_password]
}
"#;

const URL: &str = "acme/network-prod.platform";
const KEY: &str = "5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f";

/// The two repositories, and a third directory for the registry.
struct Pair {
    network: Site,
    shop: Site,
    home: Site,
}

impl Pair {
    fn new(engine: Engine, registry: Option<&str>) -> Self {
        let mut pair = Self {
            network: Site::new(engine, &[("terrace.toml", NETWORK), ("core/main.tf", CORE)]),
            shop: Site::new(engine, &[("terrace.toml", SHOP), ("api/main.tf", API)]),
            home: Site::of(engine, Repo::new()),
        };
        let file = pair.home.path().join("registry.db").display().to_string();
        for site in [&mut pair.network, &mut pair.shop, &mut pair.home] {
            set(site, "TERRACE_REGISTRY", registry.unwrap_or(&file));
            set(site, "TERRACE_REGISTRY_KEY", KEY);
        }
        pair
    }

    /// On SQLite, with the offer published and the shop's two instances applied.
    fn joined() -> Self {
        let pair = Self::new(Engine::Tofu, None);
        pair.network.apply();
        pair.shop.apply();
        pair
    }
}

fn set(site: &mut Site, name: &str, value: &str) {
    site.env.insert(name.to_owned(), value.to_owned());
}

#[track_caller]
fn edit(site: &Site, file: &str, from: &str, to: &str) {
    let text = site.read(file);
    assert!(text.contains(from), "no {from:?} in {file}");
    site.write(file, text.replace(from, to));
}

/// Standard output with each run of spaces made one, so that tests need not know column widths.
#[track_caller]
fn says(site: &Site, line: &str) -> String {
    site.expect(0, line)
        .stdout
        .split(' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn nothing_acknowledged_is_lost_when_the_server_is_killed() {
    let report =
        load::run(&Repo::new(), "registry.db", load::Size { clients: 4, offers: 3, rounds: 6 });
    assert_eq!((report.relations, report.acknowledged, report.caught_up), (12, 90, 12), "{report}");
}
