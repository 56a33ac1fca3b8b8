//! A repository to run terrace in, and short ways to write roots.

use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde_json::Value;
use terrace_testkit::{Engine, Ran, Repo};

pub(crate) const TERRACE: &str = env!("CARGO_BIN_EXE_terrace");

/// A repository, with the engine that terrace and the stock runs use in it.
pub(crate) struct Site {
    pub(crate) repo: Repo,
    pub(crate) engine: Engine,
}

impl Site {
    pub(crate) fn new(engine: Engine, files: &[(&str, &str)]) -> Self {
        Self::of(engine, Repo::with(files))
    }

    pub(crate) fn of(engine: Engine, mut repo: Repo) -> Self {
        repo.env.insert("TERRACE_ENGINE".to_owned(), engine.name().to_owned());
        Self { repo, engine }
    }

    /// `a`, `b` and `c`, each storing and passing on the value of the one before.
    pub(crate) fn chain(engine: Engine) -> Self {
        let (a, b, c) = (source("one"), reader("a"), reader("b"));
        Self::new(engine, &[("a/main.tf", &a), ("b/main.tf", &b), ("c/main.tf", &c)])
    }

    pub(crate) fn put_on_path(&mut self, dir: &Path) {
        let path = format!("{}:{}", dir.display(), self.env["PATH"]);
        self.env.insert("PATH".to_owned(), path);
    }

    /// Runs terrace at the top, with arguments split as a shell would.
    pub(crate) fn terrace(&self, line: &str) -> Ran {
        self.terrace_in(".", line)
    }

    pub(crate) fn terrace_in(&self, dir: &str, line: &str) -> Ran {
        let args = shell_words::split(line).unwrap();
        self.repo.run(TERRACE, dir, &args.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Runs terrace, and checks its exit status.
    #[track_caller]
    pub(crate) fn expect(&self, code: i32, line: &str) -> Ran {
        let ran = self.terrace(line);
        assert_eq!(ran.code, code, "terrace {line}\n{}\n{}", ran.stdout, ran.stderr);
        ran
    }

    /// The document of a command that exits with `code`.
    #[track_caller]
    pub(crate) fn json(&self, code: i32, line: &str) -> Value {
        self.expect(code, &format!("--json {line}")).json()
    }

    #[track_caller]
    pub(crate) fn apply(&self) -> Value {
        self.json(0, "apply --auto-approve")
    }

    /// Applies with the digest of a plan's document.
    #[track_caller]
    pub(crate) fn approve(&self, code: i32, plan: &Value) -> Value {
        self.json(code, &format!("apply --approve {}", plan["digest"].as_str().unwrap()))
    }

    /// A root's local state.
    pub(crate) fn state(&self, root: &str) -> Value {
        serde_json::from_str(&self.read(format!("{root}/terraform.tfstate"))).unwrap()
    }

    pub(crate) fn has_state(&self, root: &str) -> bool {
        self.path().join(root).join("terraform.tfstate").exists()
    }

    /// A stored output of a root with local state.
    pub(crate) fn output(&self, root: &str, name: &str) -> Value {
        self.state(root)["outputs"][name]["value"].clone()
    }

    #[track_caller]
    pub(crate) fn assert_stock_plans_empty(&self, roots: &[&str]) {
        roots.iter().for_each(|root| self.assert_stock_plan_empty(self.engine, root));
    }
}

impl Deref for Site {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

impl DerefMut for Site {
    fn deref_mut(&mut self) -> &mut Repo {
        &mut self.repo
    }
}

/// A Git repository of modules, with the tag `v1.0.0`.
pub(crate) fn published(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::with(files);
    let script = "git init -q; git add .; \
                  git -c user.name=t -c user.email=t@example.invalid commit -qm one; git tag v1.0.0";
    repo.run("sh", ".", &["-ec", script]).success();
    repo
}

/// Has OpenTofu encrypt a root's state with `var.passphrase`.
pub(crate) const ENCRYPTION: &str = r#"
variable "passphrase" {
  sensitive = true
  default   = "a test, not a secret"
}
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
  }
}
"#;

/// A root with one resource, and the outputs `value` and `id`.
pub(crate) fn source(value: &str) -> String {
    storing(&format!("\"{value}\""))
}

/// The same, storing the `value` of a sibling root.
pub(crate) fn reader(of: &str) -> String {
    read(of) + &storing(&format!("data.terraform_remote_state.{of}.outputs.value"))
}

/// The same, storing any expression.
pub(crate) fn storing(expression: &str) -> String {
    format!(
        "resource \"terraform_data\" \"it\" {{\n  input = {expression}\n}}\n\
         output \"value\" {{\n  value = terraform_data.it.input\n}}\n\
         output \"id\" {{\n  value = terraform_data.it.id\n}}\n"
    )
}

/// A read of a sibling root's local state, named after that root.
pub(crate) fn read(of: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{of}\" {{\n  backend = \"local\"\n  \
         config = {{ path = \"../{of}/terraform.tfstate\" }}\n}}\n"
    )
}

/// One field of every root in a document, as `id=value`, sorted and joined by spaces.
pub(crate) fn column(document: &Value, field: &str) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let roots = document["roots"].as_array().unwrap().iter();
    let mut cells: Vec<_> =
        roots.map(|root| format!("{}={}", text(&root["id"]), text(&root[field]))).collect();
    cells.sort();
    cells.join(" ")
}

/// One root's entry in a document.
#[track_caller]
pub(crate) fn root<'a>(document: &'a Value, id: &str) -> &'a Value {
    document["roots"].as_array().unwrap().iter().find(|root| root["id"] == id).unwrap()
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
