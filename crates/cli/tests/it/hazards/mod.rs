//! The ways in which a root called as a module could differ from the root by itself.
//!
//! Each test gives the same files to the stock engine, root by root, and to terrace, and compares
//! what they leave. `verify` compares each root's copy with the root, since a copy that differs
//! gives a wrong preview or misses a change.

mod config;
mod order;
mod paths;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use serde_json::{Value, json};
use terrace_testkit::{Engine, Ran, Repo};

use crate::harness::{Site, column, root};

/// Two copies of a repository: terrace runs in the one that this dereferences to.
struct Twins {
    ours: Site,
    stock: Site,
    /// The roots, in the order of the stock run.
    order: Vec<String>,
    /// Holds a wrapper of the engine that notes where it plans and applies.
    spy: Repo,
}

/// How terrace went about a day.
struct Day {
    plan: Value,
}

impl Day {
    #[track_caller]
    fn assert_nothing_deferred(&self) {
        assert!(!column(&self.plan, "status").contains("deferred"), "{:#}", self.plan);
    }
}

/// Runs a test with each engine.
fn on_both(order: &str, test: impl Fn(&mut Twins)) {
    Engine::BOTH.into_iter().for_each(|engine| test(&mut Twins::new(engine, order)));
}

impl Twins {
    /// `order` has the roots, parted by commas.
    fn new(engine: Engine, order: &str) -> Self {
        let (mut ours, spy) = (Site::new(engine, &[]), Repo::new());
        let (log, real) = (spy.path().join("calls"), engine.path());
        let script = format!(
            "#!/bin/sh\necho \"$1 $(pwd -P)\" >>'{}'\nexec '{}' \"$@\"\n",
            log.display(),
            real.display()
        );
        spy.write_script(engine.name(), &script);
        ours.env
            .insert("TERRACE_ENGINE".into(), spy.path().join(engine.name()).display().to_string());
        Self {
            ours,
            stock: Site::new(engine, &[]),
            order: order.split(", ").map(String::from).collect(),
            spy,
        }
    }

    fn set_env(&mut self, name: &str, value: &str) {
        self.ours.env.insert(name.into(), value.into());
        self.stock.env.insert(name.into(), value.into());
    }

    fn each(&self, change: impl Fn(&Site)) {
        [&self.ours, &self.stock].into_iter().for_each(change);
    }

    fn lay(&self, files: &[(&str, &str)]) {
        self.each(|site| files.iter().for_each(|(path, text)| site.write(path, text)));
    }

    /// Applies the files with the stock engine in both copies, for terrace to take over.
    fn stock_day(&self, files: &[(&str, &str)]) {
        self.lay(files);
        self.each(|site| {
            self.order.iter().for_each(|root| drop(stock(site, root, &["apply", "-auto-approve"])))
        });
    }

    /// Applies the files both ways, and requires the same result with every root composed.
    #[track_caller]
    fn day(&self, files: &[(&str, &str)]) -> Day {
        self.day_with_alone(&[], files)
    }

    /// The same, with exactly these roots run alone.
    #[track_caller]
    fn day_with_alone(&self, alone: &[&str], files: &[(&str, &str)]) -> Day {
        self.lay(files);
        let engine = self.engine;
        self.expect(0, "verify");
        self.spy.write("calls", "");
        let plan = self.json(0, "plan");
        let applied = self.apply();
        let calls = self.spy.read("calls");
        let ran_alone = |id: &&str| !root(&plan, id)["alone_because"].is_null();
        let roots = self.order.iter().map(String::as_str);
        assert_eq!(
            roots.filter(ran_alone).collect::<Vec<_>>(),
            alone,
            "{engine:?} ran alone: {plan:#}"
        );

        let dirs: Vec<_> =
            self.order.iter().map(|id| self.path().join(id).canonicalize().unwrap()).collect();
        let applies: Vec<_> =
            calls.lines().filter_map(|call| call.strip_prefix("apply ")).collect();
        assert!(applies.iter().all(|dir| dirs.contains(&dir.into())), "{applies:?}");

        for id in &self.order {
            let ran = stock(&self.stock, id, &["apply", "-auto-approve", "-json"]);
            let events =
                ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let summary = events.rev().find(|event| event["type"] == "change_summary").unwrap();
            let (ours, theirs) = (&root(&applied, id)["counts"], &summary["changes"]);
            assert_eq!(
                ["add", "change", "destroy", "import"].map(|count| &ours[count]),
                ["add", "change", "remove", "import"].map(|count| &theirs[count]),
                "{engine:?}: the counts of {id}"
            );
            stock(&self.ours, id, &["plan", "-detailed-exitcode", "-no-color"]);
            assert_eq!(
                held(&self.ours, id),
                held(&self.stock, id),
                "{engine:?}: the state of {id}"
            );
        }
        Day { plan }
    }

    /// Requires a file to be the same in both copies, and returns it.
    #[track_caller]
    fn same_file(&self, path: &str) -> String {
        assert_eq!(self.ours.read(path), self.stock.read(path), "{path}");
        self.ours.read(path)
    }
}

impl Deref for Twins {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.ours
    }
}

/// Runs the stock engine, which must succeed. Most roots here need no `init`, which saves a process.
#[track_caller]
fn stock(site: &Site, root: &str, args: &[&str]) -> Ran {
    let ran = site.stock(site.engine, root, args);
    if ran.code != 1 {
        return ran.success();
    }
    site.stock_init(site.engine, root);
    site.stock(site.engine, root, args).success()
}

/// What a root's state says, without what differs between any two runs.
fn held(site: &Site, root: &str) -> Value {
    let file = std::fs::read_to_string(site.path().join(root).join("terraform.tfstate")).ok();
    let plain = file.filter(|text| text.contains("\"resources\""));
    let text = plain.unwrap_or_else(|| stock(site, root, &["state", "pull"]).stdout);
    let state: Value =
        serde_json::from_str(&text.replace(site.path().to_str().unwrap(), "<top>")).unwrap();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut objects = BTreeMap::new();
    for resource in
        list(&state["resources"]).iter().filter(|resource| resource["mode"] == "managed")
    {
        for mut object in list(&resource["instances"]) {
            let address = json!([
                resource["module"],
                resource["type"],
                resource["name"],
                object["index_key"]
            ]);
            object["attributes"]["id"].take();
            objects.insert(address.to_string(), json!([resource["provider"], object]));
        }
    }
    let checks: BTreeSet<_> = list(&state["check_results"]).iter().map(Value::to_string).collect();
    let mut outputs = state["outputs"].as_object().cloned().unwrap_or_default();
    // The shared roots export the random id of their resource.
    outputs.retain(|name, _| name != "id");
    json!({ "outputs": outputs, "objects": objects, "checks": checks })
}

/// `text` with each `@name` spelled out as the outputs of a read of that sibling root, whose block
/// is added.
fn reading(name: &str, text: &str) -> String {
    let outputs = format!("data.terraform_remote_state.{name}.outputs");
    crate::harness::read(name) + &text.replace(&format!("@{name}"), &outputs)
}

/// A resource that runs a shell command when it is created, and has further lines.
fn running(name: &str, command: &str, more: &str) -> String {
    format!(
        "resource \"terraform_data\" \"{name}\" {{\n{more}\nprovisioner \"local-exec\" {{ command = \"{command}\" }}\n}}\n"
    )
}
