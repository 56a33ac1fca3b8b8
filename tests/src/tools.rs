//! The pinned tools, and where they are installed.

use std::env;
use std::path::{self, PathBuf};

/// The variable that moves the tool cache.
pub const CACHE_VARIABLE: &str = "TERRACE_TOOL_CACHE";

/// The file in the directory of [`PROVIDERS`] that points an engine at the provider mirror.
pub const CLI_CONFIG: &str = "mirror.tfrc";

/// Packages that are installed together in one directory of the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tool {
    /// The name of the directory.
    pub name: &'static str,
    /// Packages of conda-forge.
    pub conda: &'static [&'static str],
    /// Packages of PyPI, installed by the Python among the conda packages.
    pub pip: &'static [&'static str],
}

/// OpenTofu.
pub const TOFU: Tool = Tool { name: "tofu", conda: &["opentofu=1.11.5"], pip: &[] };

/// Terraform.
pub const TERRAFORM: Tool = Tool { name: "terraform", conda: &["terraform=1.15.5"], pip: &[] };

/// The providers that tests may use.
pub const PROVIDERS: Tool = Tool {
    name: "providers",
    conda: &[
        "terraform-provider-archive=2.8.0",
        "terraform-provider-aws=6.46.0",
        "terraform-provider-external=2.4.0",
        "terraform-provider-local=2.9.0",
        "terraform-provider-null=3.3.0",
        "terraform-provider-random=3.9.0",
        "terraform-provider-time=0.14.0",
        "terraform-provider-tls=4.3.0",
    ],
    pip: &[],
};

/// moto, a server with the API of AWS.
pub const MOTO: Tool =
    Tool { name: "moto", conda: &["python=3.12", "pip"], pip: &["moto[server]==5.2.7"] };

/// The PostgreSQL server.
pub const POSTGRES: Tool = Tool { name: "postgres", conda: &["postgresql=18.6"], pip: &[] };

/// Terragrunt, which benchmarks compare against.
pub const TERRAGRUNT: Tool = Tool { name: "terragrunt", conda: &["terragrunt=1.0.6"], pip: &[] };

/// The linter for shell scripts.
pub const SHELLCHECK: Tool = Tool { name: "shellcheck", conda: &["shellcheck=0.11.0"], pip: &[] };

/// The linters and type checkers for Python and JavaScript.
pub const SCRIPT_CHECKERS: Tool = Tool {
    name: "script-checkers",
    conda: &["ruff=0.16.9", "mypy=2.3.0", "biome=2.4.10", "typescript=5.9.3"],
    pip: &[],
};

/// The linter for workflows of GitHub Actions.
pub const ACTIONLINT: Tool = Tool { name: "actionlint", conda: &["actionlint=1.7.12"], pip: &[] };

/// A policy tool that reads the engines' plans.
pub const CONFTEST: Tool = Tool { name: "conftest", conda: &["conftest=0.68.0"], pip: &[] };

/// The JSON processor that the example workflows use.
pub const JQ: Tool = Tool { name: "jq", conda: &["jq=1.8"], pip: &[] };

/// All that tests need, but for [`chromium`].
pub const FOR_TESTS: [Tool; 9] =
    [TOFU, TERRAFORM, PROVIDERS, MOTO, POSTGRES, SHELLCHECK, ACTIONLINT, CONFTEST, JQ];

/// The system's browser, since conda-forge has no Chromium: `TERRACE_CHROMIUM`, or one on `PATH`.
pub fn chromium() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut places = env::split_paths(&path).flat_map(|dir| names.map(|name| dir.join(name)));
    env::var_os("TERRACE_CHROMIUM").map(PathBuf::from).or_else(|| places.find(|it| it.is_file()))
}

impl Tool {
    /// Where the tool belongs, whether or not it is there.
    pub fn dir(self) -> PathBuf {
        cache().join(self.name)
    }

    /// The file that an installer writes last, and its content. Other content means other pins.
    pub fn receipt(self) -> (PathBuf, String) {
        (self.dir().join("terrace-receipt"), [self.conda, self.pip].concat().join("\n"))
    }

    /// Whether these very pins are completely installed.
    pub fn is_installed(self) -> bool {
        let (path, expected) = self.receipt();
        std::fs::read_to_string(path).is_ok_and(|found| found == expected)
    }

    /// The tool's directory. Panics if it is not installed.
    pub fn installed(self) -> PathBuf {
        let dir = self.dir();
        assert!(self.is_installed(), "{} is not installed: run `cargo xtask tools`", dir.display());
        dir
    }

    /// The directory of the tool's programs. Panics if it is not installed.
    pub fn bin(self) -> PathBuf {
        self.installed().join("bin")
    }
}

/// The tool cache: [`CACHE_VARIABLE`], else `terrace/tools` in the user's cache directory.
pub fn cache() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(dir) = variable(CACHE_VARIABLE) {
        // Each test runs in its own crate's directory, so that is no base for a relative path.
        return crate::workspace().join(dir);
    }
    let base = variable("XDG_CACHE_HOME")
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .unwrap_or_else(|| crate::workspace().join("target"));
    path::absolute(base).expect("the current directory exists").join("terrace/tools")
}
