//! What offers do to plans, approvals and applies.

use terrace_testkit::Engine;

use super::*;
use crate::harness::{assert_mentions, column, source};

#[test]
fn a_project_with_no_offers_never_touches_a_registry() {
    let mut site = Site::new(
        Engine::Tofu,
        &[
            ("terrace.toml", "[project]\nname = \"acme/x\"\n[roots.a]"),
            ("a/main.tf", &source("one")),
        ],
    );
    set(&mut site, "TERRACE_REGISTRY", "unused/registry.db");
    site.apply();
    assert_eq!(site.expect(0, "inputs a").stdout, "{}\n");
    assert!(!site.path().join("unused").exists());
}

#[test]
fn the_default_registry_is_a_file_of_the_user_but_not_in_ci() {
    let mut site = Pair::new(Engine::Tofu, None).home;
    let data = site.path().join("data");
    site.env.remove("TERRACE_REGISTRY");
    set(&mut site, "XDG_DATA_HOME", data.to_str().unwrap());
    assert_mentions(&says(&site, "registry whoami"), &["admin superuser"]);
    assert!(data.join("terrace/registry.db").exists());
    set(&mut site, "CI", "true");
    assert_mentions(&site.expect(1, "registry whoami").stderr, &["TERRACE_REGISTRY"]);
}

#[test]
fn a_rotation_changes_the_digest_and_makes_a_saved_plan_stale() {
    let Pair { network, shop, home: _home } = Pair::new(Engine::Tofu, None);
    network.apply();
    // A file that the engine loads by itself must not win over the relation.
    shop.write("api/z.auto.tfvars", "vpc_id = \"from-a-file\"");
    let first = shop.json(0, "plan api@eu --out first.json");
    assert_eq!(
        network.json(0, "offers")["connections"],
        serde_json::json!([]),
        "a plan relates nothing"
    );
    assert!(!shop.read("first.json").contains("canary"));

    edit(&network, "core/main.tf", "offered-canary-1", "offered-canary-2");
    network.apply();
    assert_mentions(&shop.expect(3, "apply first.json").stdout, &["stale"]);
    let second = shop.json(0, "plan api@eu --out second.json --alone");
    assert_ne!(first["digest"], second["digest"]);
    shop.expect(0, "apply second.json --alone");
    shop.expect(0, "apply second.json");
    assert_mentions(
        &shop.read("api/terraform.tfstate.d/eu/terraform.tfstate"),
        &["vpc-${1}", "offered-canary-2"],
    );
    shop.expect(0, "exec api@eu -- plan -detailed-exitcode");
}

#[test]
fn a_consumer_who_joins_after_the_plan_is_not_broken() {
    let Pair { network, shop, home: _home } = Pair::new(Engine::Tofu, None);
    edit(&network, "terrace.toml", "connections = \"clients\"", "");
    network.write("core/terraform.tfvars", "clients = {}");
    network.apply();
    edit(&network, "core/main.tf", "\"vpc-$${1}\"", "1");
    assert_mentions(
        &says(&network, "plan --out plan.json"),
        &["vpc_id type changed not bound by anyone"],
    );
    shop.expect(0, "offers relate api:net platform");
    network.expect(0, "plan --out breaking.json");
    for format in ["text", "markdown", "html"] {
        assert_mentions(
            &says(&network, &format!("show breaking.json --format {format}")),
            &["BREAKS acme/shop-prod api/eu"],
        );
    }
    assert_mentions(
        &network.expect(1, "apply plan.json").stderr,
        &["type changed, BREAKS acme/shop-prod"],
    );
    assert_eq!(network.output("core", "vpc_id"), "vpc-${1}");
    assert_mentions(&network.expect(1, "destroy core --auto-approve").stderr, &["removed, BREAKS"]);

    // This type is unknown in the plan, so the break shows only after the apply.
    edit(
        &network,
        "core/main.tf",
        "value = 1 }",
        "value = terraform_data.id.output }\nresource \"terraform_data\" \"id\" { input = 1 }",
    );
    let withheld = network.expect(1, "apply --auto-approve");
    assert_mentions(&withheld.stdout, &["may affect"]);
    assert_mentions(
        &withheld.stderr,
        &["applied, but not published", "terrace offers publish core"],
    );
    assert_eq!(shop.expect(0, "inputs api@eu").json()["vpc_id"], "vpc-${1}");
    network.expect(1, "offers publish core");
    network.expect(0, "offers publish core --allow-breaking");
    assert_eq!(shop.expect(0, "inputs api@eu").json()["vpc_id"], 1);
}

#[test]
fn a_refused_network_stops_the_apply_and_a_failed_apply_stays_in_scope() {
    let Pair { network, shop, home: _home } = Pair::new(Engine::Tofu, None);
    network.apply();
    edit(&shop, "terrace.toml", "10.21.0.0/16", "10.99.0.0/16");
    assert_mentions(
        &shop.expect(1, "apply api@eu --auto-approve").stderr,
        &["does not admit 10.99.0.0/16"],
    );
    assert!(!shop.path().join("api/terraform.tfstate.d/eu/terraform.tfstate").exists());

    edit(&shop, "terrace.toml", "10.99.0.0/16", "10.21.0.0/16");
    let failing = "provisioner \"local-exec\" { command = \"test -n \\\"$TERRACE_REGISTRY_KEY\\\"\" }\n  triggers_replace";
    edit(&shop, "api/main.tf", "triggers_replace", failing);
    shop.expect(1, "apply api@eu --auto-approve");
    assert_mentions(&says(&network, "offers"), &["joining 10.21.0.0/16 api/eu (pending)"]);
}

#[test]
fn offering_one_more_output_needs_approval_although_the_engine_has_no_work() {
    let Pair { network, home: _home, .. } = Pair::new(Engine::Tofu, None);
    network.apply();
    network.expect(0, "apply");
    edit(&network, "terrace.toml", "outputs = [", "outputs = [\"root_password\", ");
    assert_mentions(&network.expect(3, "apply").stdout, &["+ root_password"]);
    assert!(!says(&network, &format!("offers show {URL}")).contains("root_password"));
    assert_eq!(column(&network.apply(), "status"), "core=no-changes");
    assert_mentions(
        &says(&network, &format!("offers show {URL}")),
        &["root_password string secret", "subnet_ids tuple([string, string])"],
    );
}

#[test]
fn a_suspended_consumer_can_still_leave() {
    let Pair { network, shop, home: _home } = Pair::joined();
    network.expect(0, "offers suspend 1 --message audit");
    assert_mentions(&shop.expect(1, "plan").stderr, &["suspended: audit"]);
    assert_mentions(&shop.expect(1, "offers resume 1").stderr, &["only an admin of the offer"]);
    network.apply();

    assert_mentions(&says(&shop, "offers remove-saas platform"), &["Removing platform"]);
    assert_mentions(&shop.expect(1, "destroy api --auto-approve").stderr, &["db_password"]);
    shop.expect(0, "destroy api --auto-approve --var db_password=unknown");
    assert_eq!(shop.json(0, "offers status")["saas"], serde_json::json!([]));
    assert_mentions(
        &network.expect(1, &format!("offers remove-offer {URL}")).stderr,
        &["waiting for core/default"],
    );
    network.apply();
    network.expect(0, &format!("offers remove-offer {URL}"));
    assert!(!network.read("terrace.toml").contains("[offers"));
}

#[test]
fn another_registry_is_not_taken_for_having_no_consumers() {
    let Pair { mut network, home, .. } = Pair::new(Engine::Tofu, None);
    let team = network.env["TERRACE_REGISTRY"].clone();
    let other = home.path().join("other.db").display().to_string();
    // The other registry has seen an early state, and the team's has seen a consumer's rule made.
    set(&mut network, "TERRACE_REGISTRY", &other);
    network.apply();
    set(&mut network, "TERRACE_REGISTRY", &team);
    assert_mentions(&network.expect(1, "plan").stderr, &["not the registry", "registry.json"]);
    network.remove(".terrace");
    network.apply();
    let mut shop = Pair::new(Engine::Tofu, Some(&team)).shop;
    set(&mut shop, "TERRACE_INSTANCE", "eu");
    shop.apply();
    network.apply();
    let with_the_rule = network.state("core");

    network.remove(".terrace");
    for registry in [other, home.path().join("new.db").display().to_string()] {
        set(&mut network, "TERRACE_REGISTRY", &registry);
        for line in [
            "apply --auto-approve",
            "destroy core --auto-approve",
            "inputs core",
            "exec core -- apply",
        ] {
            assert_mentions(&network.expect(1, line).stderr, &["may not know its consumers"]);
        }
    }
    assert_eq!(network.state("core"), with_the_rule);
    network.expect(0, "offers publish core");
    network.expect(2, "plan --detailed-exitcode");
}
