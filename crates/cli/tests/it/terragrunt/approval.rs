//! What an approval of a unit binds, and what it keeps to itself.

use terrace_testkit::Engine;

use super::{dependency, pair, site, stored, unit};
use crate::harness::{Site, assert_mentions};

fn generate(path: &str, contents: &str) -> String {
    format!(
        "generate \"{path}\" {{\npath = \"{path}\"\nif_exists = \"overwrite\"\n\
         contents = <<END\n{contents}\nEND\n}}\n"
    )
}

fn set(site: &mut Site, name: &str, value: &str) {
    site.env.insert(name.to_owned(), value.to_owned());
}

#[test]
fn what_goes_into_an_unknown_input_or_file_is_bound_and_nothing_else() {
    let mut site = pair(Engine::Tofu);
    let more = dependency("a", "")
        + "\nlocals {\nzone = get_env(\"ZONE\")\njob = get_env(\"JOB\")\n}\n"
        + &generate("g.tf", "# ${dependency.a.outputs.value} ${get_env(\"TARGET\")}");
    let value = "templatefile(\"v.txt\", { id = dependency.a.outputs.id, zone = local.zone })";
    site.write("b/terragrunt.hcl", unit(value, &more));
    site.write("b/v.txt", "${zone}");
    for name in ["ZONE", "TARGET", "JOB"] {
        set(&mut site, name, "approved");
    }
    site.expect(0, "plan --out plan.json");

    site.write("b/v.txt", "edited");
    site.expect(3, "apply plan.json");
    site.write("b/v.txt", "${zone}");
    for name in ["ZONE", "TARGET"] {
        set(&mut site, name, "other");
        site.expect(3, "apply plan.json");
        set(&mut site, name, "approved");
    }
    set(&mut site, "JOB", "other");
    site.expect(0, "apply plan.json");
    assert_eq!(stored(&site, "b"), "approved");
}

#[test]
fn a_dependency_that_the_environment_chooses_is_bound() {
    let more = "dependency \"up\" { config_path = \"../${get_env(\"UP\")}\" }\n\
                dependencies { paths = [\"../a\", \"../b\"] }";
    let (upstream, app) = (unit("\"one\"", ""), unit("dependency.up.outputs.id", more));
    let mut site = site(Engine::Tofu, &[("a", upstream.clone()), ("b", upstream), ("app", app)]);
    set(&mut site, "UP", "a");
    site.expect(0, "plan --out plan.json");

    set(&mut site, "UP", "b");
    let refused = site.expect(3, "apply plan.json");
    assert_mentions(&refused.stdout, &["the origin of the dependency at app/terragrunt.hcl:4"]);
    set(&mut site, "UP", "a");
    site.expect(0, "apply plan.json");
    assert_eq!(stored(&site, "app"), site.output("states/a", "id"));

    // The same holds if the dependency is outside the run.
    site.expect(0, "plan app --replace app:terraform_data.it --out plan.json");
    set(&mut site, "UP", "b");
    assert_mentions(&site.expect(3, "apply plan.json").stdout, &["the origin of the dependency"]);
}

#[test]
fn a_read_in_the_working_directory_of_a_unit_is_the_same_in_every_checkout() {
    let read = "data \"terraform_remote_state\" \"beside\" {\nbackend = \"local\"\n\
                config = { path = \"beside.json\" }\n}";
    let state = r#"{"version":4,"serial":1,"lineage":"l","outputs":{},"resources":[]}"#;
    let [planned, applied] = [(); 2].map(|()| {
        let site = pair(Engine::Tofu);
        site.write("a/read.tf", read);
        site.write("a/beside.json", state);
        site
    });
    planned.expect(0, "plan --out plan.json");
    applied.write("plan.json", planned.read("plan.json"));
    applied.expect(0, "apply plan.json");
    assert_eq!(stored(&applied, "b"), "ONE");
}

#[test]
fn a_generated_file_is_sealed_without_its_credentials() {
    let file = generate("p.tf", "# ${get_env(\"TOKEN\")} ${get_env(\"REGION\")}");
    let mut site = site(Engine::Tofu, &[("a", unit("\"one\"", &file))]);
    let settings = "[project]\nterragrunt = true\n[roots.a]\ncredentials = [\"TOKEN\"]\n";
    site.write("terrace.toml", settings);
    set(&mut site, "TOKEN", "first-token");
    set(&mut site, "REGION", "north");
    site.expect(0, "plan --out plan.json");
    assert!(!site.read("plan.json").contains("a/p.tf"));

    set(&mut site, "REGION", "south");
    site.expect(3, "apply plan.json");
    set(&mut site, "REGION", "north");
    set(&mut site, "TOKEN", "second-token");
    site.expect(0, "apply plan.json");
}

#[test]
fn a_hooks_script_is_bound_and_its_failure_quotes_no_command_of_run_cmd() {
    let hook = r#"locals { token = run_cmd("cat", "token") }
    terraform {
      source = "../module"
      before_hook "check" {
        commands = ["apply"]
        execute  = ["sh", "${get_terragrunt_dir()}/../check.sh", get_env("API_TOKEN", "x9Kq2LmZ7pW4")]
      }
    }"#;
    let site = site(Engine::Tofu, &[("a", unit("\"one\"", hook))]);
    site.write("a/token", "correct-horse");
    site.write("check.sh", "true");
    site.expect(0, "plan --out plan.json");
    site.write("check.sh", "echo not today; false");
    site.expect(3, "apply plan.json");

    let said = site.expect(1, "apply --auto-approve").stderr;
    assert_mentions(&said, &["Hook \"check\"", "not today"]);
    assert!(!said.contains("correct-horse") && !said.contains("x9Kq2LmZ7pW4"), "{said}");
}

#[test]
fn what_a_generated_file_makes_of_a_secret_is_hidden() {
    let secret = "${upper(dependency.a.outputs.password)}";
    let declared = format!(
        "resource \"terraform_data\" \"g\" {{ input = \"{secret}\" }}\nlocals {{ p = \"{secret}-\" }}"
    );
    let plain =
        "resource \"terraform_data\" \"h\" { input = \"${dependency.a.outputs.value}-seen\" }";
    let more = dependency("a", "") + "\n" + &generate("g.tf", &declared) + &generate("h.tf", plain);
    let mut site = pair(Engine::Tofu);
    set(&mut site, "TF_VAR_password", "supersecret123");
    site.write("b/terragrunt.hcl", unit("\"own\"", &more));
    site.write("b/uses.tf", "resource \"terraform_data\" \"u\" { input = lower(local.p) }");
    site.write(
        "a/secret.tf",
        "variable \"password\" { sensitive = true }\n\
         output \"password\" {\nvalue = var.password\nsensitive = true\n}",
    );
    // First as a preview, and then from the stored outputs.
    for _ in 0..2 {
        let shown = site.expect(0, "plan --out plan.json").stdout;
        assert_mentions(&shown, &["terraform_data.g", "one-seen", "\"own\""]);
        let all = shown + &site.read("plan.json");
        assert!(!all.to_lowercase().contains("supersecret123"), "{all}");
        site.expect(0, "apply a --auto-approve");
    }
}
