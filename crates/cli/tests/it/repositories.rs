//! Selection, instances, remote modules, and the ways to see and to leave.

use std::collections::BTreeSet;

use terrace_testkit::{Engine, HttpBackend};

use crate::harness::{Site, assert_mentions, column, published, reader, source, storing};

fn files(site: &Site, dir: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(site.path().join(dir)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_root_that_is_not_selected_is_read_and_never_locked_or_changed() {
    let server = HttpBackend::start();
    let read = format!(
        "data \"terraform_remote_state\" \"a\" {{\n  backend = \"http\"\n  config = {{ address = \"{}\" }}\n}}\n",
        server.address("a")
    );
    let b = server.backend("b") + &read + &storing("data.terraform_remote_state.a.outputs.value");
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &(server.backend("a") + &source("one"))), ("b/main.tf", &b)],
    );
    assert_eq!(column(&site.json(0, "apply a --auto-approve"), "status"), "a=applied");
    site.write("a/main.tf", server.backend("a") + &source("two"));

    let before = server.requests().len();
    site.terrace_in("b", "apply --auto-approve").success();
    assert!(
        server.requests()[before..]
            .iter()
            .all(|request| request.name != "a" || request.method == "GET")
    );
    assert_eq!(site.expect(0, "output b value").stdout, "\"one\"\n");
}

#[test]
fn roots_are_selected_by_name_glob_and_graph() {
    let site = Site::chain(Engine::Tofu);
    let picked = |line: &str| column(&site.json(0, &format!("list {line}")), "path");
    assert_eq!(picked("b --include-dependents"), "b=b c=c");
    assert_eq!(picked("b --include-dependencies"), "a=a b=b");
    assert_eq!(picked("'*' --exclude b"), "a=a c=c");
}

#[test]
fn a_directory_with_no_backend_is_a_root_if_it_reads_one() {
    let place = "bucket = \"states\"\n key = \"a\"\n";
    let a = format!("terraform {{\n backend \"s3\" {{\n {place} }}\n}}\n");
    let b = format!(
        "data \"terraform_remote_state\" \"a\" {{\n backend = \"s3\"\n config = {{\n {place} }}\n}}\n"
    );
    let module = b.clone() + "variable \"name\" {}\n";
    let site = Site::new(
        Engine::Tofu,
        &[
            ("a/main.tf", &a),
            ("b/main.tf", &b),
            ("module/main.tf", &module),
            ("stray/main.tf", &source("one")),
        ],
    );
    assert_eq!(column(&site.json(0, "list"), "backend"), "a=s3 b=local");
}

#[test]
fn a_version_file_picks_the_engine_and_another_version_is_warned_of() {
    let files = [
        ("a/main.tf", &source("one")[..]),
        ("b/main.tf", &reader("a")),
        ("a/.terraform-version", "1.5.7\n"),
        ("b/.opentofu-version", "1.11\n"),
    ];
    let mut site = Site::new(Engine::Tofu, &files);
    site.env.remove("TERRACE_ENGINE");
    assert_eq!(column(&site.json(0, "list"), "engine"), "a=terraform b=tofu");
    let said = site.expect(0, "plan").stderr;
    assert_mentions(&said, &["a is pinned to version 1.5.7, but its engine is terraform"]);
    assert_eq!(said.matches("pinned").count(), 1);
}

#[test]
fn the_graph_is_explained_and_drawn() {
    let site = Site::chain(Engine::Tofu);
    site.write(
        "terrace.toml",
        "[roots.c]\nalone = true\n\n[roots.d]\npath = 'say \"d\"'\nafter = [\"a\"]\n",
    );
    site.write("say \"d\"/main.tf", source("apart"));
    let shown = ["list", "list --why", "graph", "graph --format dot", "graph --format mermaid"];
    insta::assert_snapshot!(
        shown.map(|line| format!("$ terrace {line}\n{}", site.expect(0, line).stdout)).join("\n")
    );
}

#[test]
fn a_plan_reads_as_a_table_and_a_block_per_changed_root() {
    let site = Site::chain(Engine::Tofu);
    site.write("d/main.tf", source("apart"));
    site.apply();
    site.write("a/main.tf", source("two"));
    let ran = site.expect(0, "apply --auto-approve");
    let filters = vec![("[0-9a-f]{64}", "[digest]"), ("[0-9a-f-]{36}", "[id]")];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(ran.stdout) });
    assert_mentions(&ran.stderr, &["Applying c\n", "c: terraform_data.it: changed\n"]);
}

#[test]
fn instances_share_code_but_not_state() {
    let settings = "[[defaults]]\ninstances = [\"staging\", \"prod\"]\nworkspace = \"{instance}\"\nvars = { stage = \"{instance}\" }\n";
    let a =
        "variable \"stage\" {}\n".to_owned() + &storing("\"${var.stage}/${terraform.workspace}\"");
    let b = reader("a").replace(
        "../a/terraform.tfstate",
        "../a/terraform.tfstate.d/${terraform.workspace}/terraform.tfstate",
    );
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &a), ("b/main.tf", &b), ("terrace.toml", settings)],
    );
    assert_eq!(
        column(&site.json(0, "apply --instance staging --auto-approve"), "status"),
        "a@staging=applied b@staging=applied"
    );
    let rest = site.json(0, "apply --auto-approve --alone");
    assert_eq!(
        column(&rest, "status"),
        "a@prod=applied a@staging=no-changes b@prod=applied b@staging=no-changes"
    );
    assert_eq!(site.expect(0, "output b@prod value --raw").stdout, "prod/prod");
    site.expect(0, "plan --detailed-exitcode");

    assert_eq!(site.expect(0, "exec a@prod -- output -raw value").stdout, "prod/prod");
    let script = site.expect(0, "exec a@staging --print -- plan -detailed-exitcode").stdout;
    assert_mentions(&script, &["TF_WORKSPACE=staging tofu plan", "stage=staging"]);
    site.run("sh", ".", &["-c", &script]).success();
}

#[test]
fn running_alone_leaves_a_root_as_it_was() {
    let site = Site::new(Engine::Tofu, &[("a/main.tf", "resource \"null_resource\" \"it\" {}\n")]);
    site.expect(0, "plan --alone");
    assert_eq!(site.expect(2, "exec a -- plan -detailed-exitcode").stderr, "");
    assert_eq!(files(&site, "a"), ["main.tf".to_owned()].into());
    assert!(files(&site, ".terrace/runs").is_empty());
    assert_eq!(site.read(".terrace/.gitignore"), "*\n");
}

#[test]
fn an_engine_flag_that_names_an_address_runs_the_root_alone() {
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &(source("one") + "resource \"terraform_data\" \"other\" {}\n"))],
    );
    let plan = site.json(0, "plan a -- -target=terraform_data.other");
    assert_eq!(plan["counts"]["add"], 1);
    assert_mentions(&column(&plan, "alone_because"), &["-target"]);
}

#[test]
fn a_git_module_is_fetched_once_and_its_reads_order_the_roots() {
    let library = published(&[("reader/main.tf", &reader("a"))]);
    let call = format!(
        "module \"it\" {{\n  source = \"git::file://{}//reader?ref=v1.0.0\"\n}}\noutput \"value\" {{\n  value = module.it.value\n}}\n",
        library.path().display()
    );
    let site = Site::new(
        Engine::Tofu,
        &[("a/main.tf", &source("one")), ("b/main.tf", &call), ("c/main.tf", &call)],
    );
    let ran = site.expect(0, "plan --json");
    assert_eq!(ran.stderr.matches("Fetching").count(), 1);
    assert_eq!(column(&ran.json(), "depends_on"), r#"a=[] b=["a"] c=["a"]"#);
    assert_eq!(column(&ran.json(), "alone_because"), "a=null b=null c=null");
    assert!(!site.expect(0, "apply --auto-approve").stderr.contains("Fetching"));
    assert_eq!(site.output("c", "value"), "one");
    site.assert_stock_plans_empty(&["b", "c"]);

    site.write("c/main.tf", call.replace("v1.0.0", "v9.9.9"));
    assert_eq!(column(&site.json(1, "plan"), "status"), "a=no-changes b=no-changes c=error");
}

#[test]
fn verify_compares_with_the_stock_engine_and_changes_nothing() {
    let site = Site::chain(Engine::Tofu);
    site.apply();
    site.write("b/main.tf", reader("a").replace("outputs.value", "outputs.id"));
    let state = site.read("b/terraform.tfstate");
    assert_eq!(column(&site.json(0, "verify"), "status"), "a=same b=same c=skipped");
    assert_eq!(site.read("b/terraform.tfstate"), state);

    // No two plans of this agree, so it shows that a difference is reported.
    site.write("d/main.tf", "data \"external\" \"it\" {\n  program = [\"sh\", \"-c\", \"printf '{\\\"pid\\\":\\\"%s\\\"}' $$\"]\n}\n".to_owned() + &storing("data.external.it.result.pid"));
    assert_mentions(
        &site.expect(1, "verify d").stdout,
        &["d: different", "terraform_data.it: input"],
    );
}

#[test]
fn init_writes_a_file_that_loads_and_overwrites_none() {
    let site = Site::chain(Engine::Tofu);
    site.write("b/variables.tf", "variable \"size\" {}\n");
    assert_mentions(&site.expect(0, "init").stderr, &["size"]);
    assert_eq!(column(&site.json(0, "list"), "path"), "a=a b=b c=c");
    assert_mentions(&site.expect(1, "init").stderr, &["exists already"]);
}

#[test]
fn many_roots_take_one_plan_which_is_read_only_if_it_is_needed() {
    let site = Site::chain(Engine::Tofu);
    (0..9).for_each(|leaf| site.write(format!("leaf{leaf}/main.tf"), reader("c")));
    assert_eq!(site.expect(0, "apply --auto-approve").stderr.matches("Applying").count(), 12);
    let quiet = site.expect(0, "plan --json --timings -j 2");
    assert_mentions(&quiet.stderr, &["Planning (1)"]);
    assert!(!quiet.stderr.contains("Reading the plan"));
    assert_eq!(site.json(0, "plan --out plan.json")["digest"], quiet.json()["digest"]);

    site.write("a/main.tf", source("two"));
    assert_eq!(site.json(0, "plan")["counts"]["change"], 12);
}

#[test]
fn equal_provider_settings_are_shared_and_different_ones_are_split_to_fit_memory() {
    let site = Site::new(Engine::Tofu, &[]);
    let groups = |tag: &dyn Fn(usize) -> usize| {
        for root in 0..20 {
            let provider = format!(
                "provider \"aws\" {{\n  region = \"us-east-1\"\n  default_tags {{\n    tags = {{ team = {} }}\n  }}\n}}\n",
                tag(root)
            );
            site.write(
                format!("r{root}/main.tf"),
                provider + "resource \"aws_sqs_queue\" \"it\" {}\n",
            );
        }
        let listed = site.json(0, "list --memory 1250");
        listed["roots"]
            .as_array()
            .unwrap()
            .iter()
            .map(|root| root["group"].as_u64())
            .collect::<BTreeSet<_>>()
            .len()
    };
    // That much memory holds an engine and five configurations.
    assert_eq!((groups(&|_| 0), groups(&|root| root)), (1, 4));
}

#[test]
fn two_runs_fill_one_cold_provider_cache_at_once() {
    let sites = [(), ()].map(|()| Site::new(Engine::Tofu, &[]));
    for (site, root) in sites.iter().flat_map(|site| (0..2).map(move |root| (site, root))) {
        site.write(format!("r{root}/main.tf"), "resource \"null_resource\" \"it\" {}\n");
    }
    // Only a packed provider is unpacked into the cache; any other is linked.
    let mirror = tempfile::tempdir().unwrap();
    let unpacked = terrace_testkit::tools::PROVIDERS
        .installed()
        .join("plugins/registry.opentofu.org/hashicorp/null");
    let only =
        |dir: &std::path::Path| std::fs::read_dir(dir).unwrap().next().unwrap().unwrap().path();
    let (version, packed) =
        (only(&unpacked), mirror.path().join("registry.opentofu.org/hashicorp/null"));
    let platform = only(&version);
    let name = |path: &std::path::Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    std::fs::create_dir_all(&packed).unwrap();
    let archive =
        packed.join(format!("terraform-provider-null_{}_{}.zip", name(&version), name(&platform)));
    let python = terrace_testkit::tools::MOTO.bin().join("python");
    sites[0]
        .run(
            python,
            ".",
            &["-m", "zipfile", "-c", archive.to_str().unwrap(), only(&platform).to_str().unwrap()],
        )
        .success();
    let config = mirror.path().join("tofu.rc");
    std::fs::write(
        &config,
        format!(
            "provider_installation {{\n  filesystem_mirror {{\n    path = {:?}\n  }}\n}}\n",
            mirror.path()
        ),
    )
    .unwrap();

    for _ in 0..20 {
        let cache = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for site in &sites {
                let mut command = site.command(crate::harness::TERRACE, ".");
                command
                    .arg("plan")
                    .env("TF_CLI_CONFIG_FILE", &config)
                    .env("TF_PLUGIN_CACHE_DIR", cache.path());
                scope.spawn(move || terrace_testkit::Ran::of(&mut command).success());
            }
        });
        assert!(cache.path().join("registry.opentofu.org/hashicorp/null").exists());
    }
}
