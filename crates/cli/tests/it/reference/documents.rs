//! Each command's real output fits its schema.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;
use terrace_testkit::Engine;

use super::Reference;
use crate::harness::{Site, TERRACE, reader, source};

impl Reference {
    /// The document fits, and no longer does once it loses any one of its fields.
    #[track_caller]
    fn check(&self, schema: &str, document: &Value) {
        let validate = self.validator(schema);
        validate(document).unwrap_or_else(|faults| panic!("{schema}: {faults}\n{document:#}"));
        for field in document.as_object().unwrap().keys() {
            let mut less = document.clone();
            less.as_object_mut().unwrap().remove(field);
            assert!(validate(&less).is_err(), "{schema} does not know {field}");
        }
    }

    #[track_caller]
    fn check_commands(&self, site: &Site, commands: &[(&str, i32, &str)]) {
        for (schema, code, line) in commands {
            self.check(schema, &site.expect(*code, &format!("{line} --json")).json());
        }
    }
}

#[test]
fn the_documents_of_runs_fit_their_schemas() {
    let secret = "output \"secret\" {\n  value = 1\n  sensitive = true\n}\n";
    let files = [("a/main.tf", &*(source("one") + secret)), ("b/main.tf", &reader("a"))];
    let (site, reference) = (Site::new(Engine::Tofu, &files), Reference::new());
    reference.check_commands(
        &site,
        &[
            ("list", 0, "list"),
            ("failure", 1, "plan nowhere"),
            ("failure", 1, "plan --no-such-flag"),
            ("plan", 0, "plan --out saved.json"),
            ("plan", 0, "show saved.json"),
            ("apply", 0, "apply saved.json --events events --report-file report"),
            ("output", 0, "output"),
            ("state-list", 0, "state list"),
            ("verify", 0, "verify a"),
            ("recover", 0, "recover"),
        ],
    );
    reference.check("matrix", &site.expect(0, "list --matrix").json());
    reference.check("report", &site.read("report").parse().unwrap());
    site.read("events").lines().for_each(|line| reference.check("event", &line.parse().unwrap()));

    site.write("a/main.tf", source("two"));
    site.write("c/main.tf", "output \"broken\" {\n  value = var.undeclared\n}\n");
    reference.check_commands(
        &site,
        &[
            ("plan", 1, "plan"),
            ("apply", 3, "apply saved.json"),
            ("apply", 0, "destroy b --auto-approve"),
        ],
    );
}

#[test]
fn the_documents_of_offers_fit_their_schemas() {
    let offering = "[project]\nname = \"acme/net\"\n\
                    [roots.core.provides.net]\ninterface = \"vpc\"\noutputs = [\"value\"]\n\
                    [offers.platform]\nroot = \"core\"\nendpoints = [\"net\"]\n";
    let consuming = "[project]\nname = \"acme/shop\"\n[saas.platform]\nurl = \"acme/net.platform\"\n\
                     [roots.api.requires.net]\nfrom = \"platform\"\ninterface = \"vpc\"\n\
                     inputs = { vpc = \"value\" }\n";
    let mut site = Site::new(
        Engine::Tofu,
        &[
            ("net/terrace.toml", offering),
            ("net/core/main.tf", &source("one")),
            ("shop/terrace.toml", consuming),
            ("shop/api/main.tf", "variable \"vpc\" {}\noutput \"vpc\" {\n  value = var.vpc\n}\n"),
        ],
    );
    let registry = site.path().join("registry.db").display().to_string();
    site.env.insert("TERRACE_REGISTRY".to_owned(), registry);
    let reference = Reference::new();
    reference.check_commands(
        &site,
        &[
            ("apply", 0, "-C net apply --auto-approve"),
            ("apply", 0, "-C shop apply --auto-approve"),
            ("plan", 0, "-C shop plan"),
            ("offers-list", 0, "-C net offers list"),
            ("offers-status", 0, "-C net offers status"),
            ("offers-status", 0, "-C shop offers status"),
            ("offers-find", 0, "offers find"),
            ("offers-show", 0, "offers show acme/net.platform"),
            ("offers-publish", 0, "-C net offers publish core"),
            ("done", 0, "registry add-user ana"),
            ("registry-token", 0, "registry token ana"),
            ("registry-users", 0, "registry users"),
            ("registry-whoami", 0, "registry whoami"),
        ],
    );
    site.write("net/core/main.tf", source("two"));
    reference.check_commands(&site, &[("plan", 0, "-C net plan")]);

    let mut watch = site.command(TERRACE, ".");
    watch.args(["offers", "watch", "acme/net.platform", "--json"]).stdout(Stdio::piped());
    let mut child = watch.spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    child.kill().and_then(|()| child.wait()).unwrap();
    reference.check("offers-watch", &first.unwrap().unwrap().parse().unwrap());
}
