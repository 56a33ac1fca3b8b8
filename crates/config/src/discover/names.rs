//! What the names of directories say about the configuration in them.

use std::path::Path;

/// Directories that by custom hold no roots.
const NOT_FOR_ROOTS: [&str; 5] = ["modules", "examples", "test", "tests", "fixtures"];
/// Names that suggest the same. Live roots have them too, so they decide nothing by themselves.
const SUGGESTIVE: [&str; 5] = ["module", "example", "sample", "fixture", "testdata"];
/// Words that suggest it at either end of a longer name, as in `tf-modules`.
const SUGGESTIVE_WORDS: [&str; 6] =
    ["modules", "examples", "samples", "fixtures", "tests", "demos"];
const EXAMPLE_WORDS: [&str; 7] =
    ["example", "examples", "sample", "samples", "fixture", "fixtures", "testdata"];
const ENVIRONMENTS: [&str; 14] = [
    "dev",
    "develop",
    "development",
    "qa",
    "uat",
    "acc",
    "acceptance",
    "stage",
    "staging",
    "stg",
    "preprod",
    "prod",
    "prd",
    "production",
];
const OF_ENVIRONMENTS: [&str; 6] =
    ["env", "envs", "environment", "environments", "stages", "accounts"];

/// The name of a directory, without regard to case or to marks such as the `_` of `_modules`.
pub(crate) struct Name(Vec<String>);

impl Name {
    pub(crate) fn of(dir: &Path) -> Self {
        let name = dir.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.map(String::from).collect())
    }

    pub(super) fn is_not_for_roots(&self) -> bool {
        self.is_one_of(&NOT_FOR_ROOTS)
    }

    pub(crate) fn suggests_no_root(&self) -> bool {
        let mut ends = self.0.first().into_iter().chain(self.0.last());
        self.is_one_of(&SUGGESTIVE) || ends.any(|word| SUGGESTIVE_WORDS.contains(&word.as_str()))
    }

    pub(crate) fn suggests_an_example(&self) -> bool {
        self.has_one_of(&EXAMPLE_WORDS)
    }

    /// `test` names an environment as often as it names a directory of tests.
    pub(super) fn is_test(&self) -> bool {
        self.is_one_of(&["test"])
    }

    pub(super) fn is_an_environment(&self) -> bool {
        self.has_one_of(&ENVIRONMENTS)
    }

    pub(super) fn holds_environments(&self) -> bool {
        self.is_one_of(&OF_ENVIRONMENTS)
    }

    fn is_one_of(&self, names: &[&str]) -> bool {
        self.0.len() == 1 && self.has_one_of(names)
    }

    fn has_one_of(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }
}

/// A directory and those above it whose names count. The current one and those above it do not.
pub(crate) fn parts<'a>(dir: &'a Path, cwd: &'a Path) -> impl Iterator<Item = &'a Path> {
    dir.ancestors().take_while(move |above| !cwd.starts_with(above))
}

/// The reason that names a part of a path.
pub(crate) fn lies_in(part: &Path) -> String {
    let name = part.file_name().unwrap_or_default().to_string_lossy();
    format!("it lies in a directory named `{name}`")
}
