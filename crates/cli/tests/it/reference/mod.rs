//! The schemas and completions, held against what terrace really prints and reads.

mod documents;
mod settings;

use std::fs;

use boon::{Compiler, Schemas};
use serde_json::Value;
use terrace_testkit::{Engine, Repo};

use crate::harness::{Site, TERRACE};

/// What `terrace reference` writes.
struct Reference(Repo);

impl Reference {
    fn new() -> Self {
        let repo = Repo::new();
        repo.run(TERRACE, ".", &["reference", "."]).success();
        Self(repo)
    }

    /// Gives a document's faults under the schema of this name.
    fn validator(&self, name: &str) -> impl Fn(&Value) -> Result<(), String> + use<> {
        let schema = serde_json::from_str(&self.0.read(format!("schemas/{name}.json"))).unwrap();
        let (mut schemas, mut compiler) = (Schemas::new(), Compiler::new());
        compiler.add_resource("urn:schema", schema).unwrap();
        let index = compiler.compile("urn:schema", &mut schemas).unwrap();
        move |document| schemas.validate(document, index).map_err(|error| format!("{error:#}"))
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let site = Site::new(Engine::Tofu, &[]);
    site.write("script", site.expect(0, "completions bash").stdout);
    for (line, expected) in [
        ("des", "destroy"),
        ("plan --detail", "--detailed-exitcode"),
        ("offers show --regi", "--registry"),
        ("graph --format mer", "mermaid"),
    ] {
        let script = format!(
            "source ./script; COMP_WORDS=(terrace {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _terrace terrace \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[*]}}\""
        );
        assert_eq!(site.run("bash", ".", &["-c", &script]).success().stdout.trim(), expected);
    }
}

#[test]
fn nothing_of_the_environment_reaches_the_reference() {
    let mut repo = Repo::new();
    repo.env.insert("TERRACE_ENGINE".into(), "canary-engine".into());
    repo.run(TERRACE, ".", &["reference", "."]).success();
    assert!(repo.read("man/terrace.1").contains("TERRACE_ENGINE"));
    assert!(repo.read("cli.md").contains("TERRACE_ENGINE"));
    let pages = fs::read_dir(repo.path().join("man")).unwrap().map(|entry| entry.unwrap().path());
    for file in pages.chain(["cli.md".into()]) {
        assert!(!repo.read(&file).contains("canary"), "{}", file.display());
    }
}
