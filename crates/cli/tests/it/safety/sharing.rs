//! States that others use too: other runs, and the stock engine.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once};

use terrace_testkit::{Answer, Engine, HttpBackend, Moto, Postgres};

use super::rig::{QUICK, Rig, Running, STRANGERS, ids, wait_until};
use crate::harness::{Site, assert_mentions, column, root, source};

fn is_apply_lock(request: &terrace_testkit::HttpRequest) -> Option<String> {
    let record: serde_json::Value = serde_json::from_slice(&request.body).ok()?;
    let applies = request.method == "LOCK" && record["Operation"] == "OperationTypeApply";
    applies.then(|| record["ID"].to_string())
}

#[test]
fn of_two_overlapping_runs_only_one_applies_each_root_and_neither_hangs() {
    let server = HttpBackend::start();
    // The two checkouts meet the same states in opposite orders.
    let one = Rig::new(Engine::Tofu, |root| server.backend(root) + QUICK);
    let other =
        Rig::new(Engine::Tofu, |root| server.backend(if root == "a" { "b" } else { "a" }) + QUICK);
    let arrived = Mutex::new(BTreeSet::new());
    server.on_request(move |request| {
        if let Some(run) = is_apply_lock(request) {
            arrived.lock().unwrap().insert(run);
            wait_until("both plans", || arrived.lock().unwrap().len() >= 4);
        }
        Answer::Serve
    });
    let runs = [&one, &other].map(|rig| rig.start("apply --auto-approve --lock-timeout=1h"));
    let ended = runs.map(Running::finish);
    let refusals = ended.iter().map(|ran| ran.stderr.matches("Saved plan is stale").count());
    assert!(refusals.sum::<usize>() >= 1, "{}\n{}", ended[0], ended[1]);
    assert!(ended.iter().all(|ran| (ran.code == 1) == ran.stderr.contains("Saved plan is stale")));
    assert_eq!(one.made().len() + other.made().len(), 2);
    one.assert_nothing_lost(&server);
    other.assert_nothing_lost(&server);
}

#[test]
fn a_root_that_waits_for_its_lock_keeps_no_other_waiting() {
    let server = Arc::new(HttpBackend::start());
    let rig = Rig::new(Engine::Tofu, |root| server.backend(root) + QUICK);
    let (weak, taken) = (Arc::downgrade(&server), Once::new());
    server.on_request(move |request| {
        if is_apply_lock(request).is_some() && request.name == "a" {
            let lock = serde_json::json!({ "ID": "1", "Who": "another" });
            taken.call_once(|| weak.upgrade().unwrap().set_lock("a", Some(lock)));
        }
        Answer::Serve
    });
    let mut apply = rig.start("apply --auto-approve --lock-timeout=1h --jobs 2");
    apply.wait_until("the state of b", || {
        ids(&server, "b").len() == 1 && server.locks().get("a").is_some_and(|it| it["ID"] == "1")
    });
    assert_eq!(server.state("a"), None);
    server.set_lock("a", None);
    apply.finish().success();
    assert_eq!((rig.made().len(), server.locks()), (2, [].into()));
}

#[test]
fn a_plan_says_that_it_waits_for_a_lock() {
    let server = HttpBackend::start();
    let rig = Rig::new(Engine::Tofu, |root| server.backend(root) + QUICK);
    server.set_lock("b", Some(serde_json::json!({ "ID": "1", "Who": "another" })));
    let mut plan = rig.start("plan --lock-timeout=1h");
    plan.wait_for("waiting for the state of b, which is locked by another");
    server.set_lock("b", None);
    plan.finish().success();
}

#[test]
fn a_run_that_waited_for_a_killed_one_does_not_apply_again() {
    let server = Arc::new(HttpBackend::start());
    let rig = Rig::on(Engine::Tofu, &server);
    // The second run has planned in a checkout of its own, and its engines wait to apply.
    let other = Rig::on(Engine::Tofu, &server);
    other.release();
    other.site.write_script(
        "late",
        "#!/bin/sh\nif [ $1 = apply ]; then\n  : > $MARKS/planned\n  \
         while [ -d $MARKS -a ! -e $MARKS/go ]; do sleep 0.1; done\nfi\nexec tofu \"$@\"\n",
    );
    let late = other.site.path().join("late");
    let flags = format!("--lock-timeout=1h --engine {}", late.display());
    let mut second = other.start(&format!("apply --auto-approve {flags}"));
    second.wait_until("its plan", || other.mark("planned").exists());
    let first = rig.apply_until_slow();
    std::fs::write(other.mark("go"), "").unwrap();
    first.kill();
    assert_mentions(&second.finish().exits(1).stderr, &["Saved plan is stale"]);
    rig.site.expect(0, "recover --auto-approve");
    assert_eq!((rig.made().len(), other.made().len()), (2, 0));
    rig.assert_nothing_lost(&server);
}

#[test]
fn a_state_that_changes_after_the_plan_stops_the_apply_before_any_change() {
    let server = Arc::new(HttpBackend::start());
    let rig = Rig::new(Engine::Tofu, |root| server.backend(root) + QUICK);
    rig.site.expect(0, "plan --out saved.json");
    let (weak, unlocks) = (Arc::downgrade(&server), AtomicUsize::new(0));
    server.on_request(move |request| {
        // The second lock of `b` is that of its engine's plan.
        if (&*request.method, &*request.name) == ("UNLOCK", "b")
            && unlocks.fetch_add(1, Ordering::SeqCst) == 1
        {
            weak.upgrade().unwrap().set_state("b", STRANGERS);
        }
        Answer::Serve
    });
    assert_mentions(
        &rig.site.expect(1, "apply --auto-approve").stderr,
        &["the state of b changed"],
    );
    // The same change, between a saved plan and its apply.
    assert_mentions(&rig.site.expect(3, "apply saved.json").stderr, &["stopped before b"]);
    assert_eq!((rig.made(), server.state("a"), server.locks()), (vec![], None, [].into()));
    assert_eq!(ids(&server, "b"), ["stranger"]);
}

#[test]
fn taking_turns_with_the_stock_engine_keeps_lineages_and_leaves_quiet_roots_unwritten() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", &source("0")), ("b/main.tf", &source("b"))]);
    site.apply();
    let (first, quiet) = (site.state("a"), site.read("b/terraform.tfstate"));
    for turn in 1..=4 {
        let serial = site.state("a")["serial"].as_u64();
        site.write("a/main.tf", source(&turn.to_string()));
        if turn % 2 == 1 {
            site.stock_apply(site.engine, "a")
        } else {
            drop(site.apply())
        }
        assert_eq!(site.state("a")["lineage"], first["lineage"]);
        assert!(site.state("a")["serial"].as_u64() > serial);
    }
    let last = site.read("a/terraform.tfstate");
    assert_eq!(column(&site.apply(), "status"), "a=no-changes b=no-changes");
    assert_eq!([site.read("a/terraform.tfstate"), site.read("b/terraform.tfstate")], [last, quiet]);
    site.assert_stock_plans_empty(&["a", "b"]);
}

/// An apply that is killed and recovered, and each side's lock against the other.
fn share_a_backend(rig: Rig) {
    let (site, engine) = (&rig.site, rig.site.engine);
    let listed = site.json(0, "list");
    assert_eq!(column(&listed, "alone_because"), "a=null b=null");
    assert_eq!(root(&listed, "a")["group"], root(&listed, "b")["group"]);
    site.stock_init(engine, "b");

    let apply = rig.apply_until_slow();
    let refused = site.stock(engine, "b", &["plan", "-no-color"]).exits(1);
    assert_mentions(&refused.stderr, &["Error acquiring the state lock"]);
    apply.kill();
    let recovered = site.json(0, "recover --auto-approve");
    assert_eq!(column(&recovered, "state"), "b=complete");
    rig.assert_no_process_stays();

    std::fs::remove_file(rig.mark("started")).unwrap();
    let mut stock = Running::of(site.command(engine.path(), "b").args(["apply", "-auto-approve"]));
    stock.wait_until("the slow step", || rig.mark("started").exists());
    assert_mentions(&site.expect(1, "apply b --auto-approve").stderr, &["the state is locked"]);
    rig.release();
    stock.finish().success();

    for root in ["a/more.tf", "b/more.tf"] {
        site.write(root, "resource \"terraform_data\" \"more\" {}\n");
    }
    assert_eq!(column(&site.apply(), "status"), "a=applied b=applied");
    assert_eq!(rig.made().len(), 2);
    site.assert_stock_plans_empty(&["a", "b"]);
}

fn backend(kind: &str, options: &str) -> String {
    format!("terraform {{\n  backend \"{kind}\" {{\n{options}\n  }}\n}}\n")
}

fn on_postgres(server: &Postgres) -> Rig {
    let options = |root: &str| format!("conn_str = \"{}\"\nschema_name = \"{root}\"", server.url());
    Rig::with_backend(Engine::Tofu, |root| backend("pg", &options(root)))
}

#[test]
fn on_local_files() {
    share_a_backend(Rig::with_backend(Engine::Tofu, |_| String::new()));
}

#[test]
fn on_http() {
    let server = HttpBackend::start();
    share_a_backend(Rig::on(Engine::Terraform, &server));
}

#[test]
fn on_s3_with_a_lock_file_and_a_lock_table() {
    let moto = Moto::start();
    moto.create_bucket("states");
    moto.create_lock_table("locks");
    let mut rig = Rig::with_backend(Engine::Tofu, |root| {
        let lock = if root == "a" { "dynamodb_table = \"locks\"" } else { "use_lockfile = true" };
        backend(
            "s3",
            &format!("bucket = \"states\"\nkey = \"{root}\"\nuse_path_style = true\n{lock}"),
        )
    });
    rig.site.env.extend(moto.variables());
    share_a_backend(rig);
}

#[test]
fn on_pg() {
    let server = Postgres::start();
    share_a_backend(on_postgres(&server));
}

#[test]
fn through_the_engine() {
    let server = Postgres::start();
    let mut rig = on_postgres(&server);
    // The native client leaves this setting to the engine.
    rig.site.env.insert("PG_TABLE_NAME".to_owned(), "elsewhere".to_owned());
    share_a_backend(rig);
    assert_eq!(server.query("SELECT name FROM a.elsewhere").trim(), "default");
}
