//! The words that people use for environments, and the order in which changes pass through them.

/// Each environment's rank and spellings. A lower rank gets a change first.
const ENVIRONMENTS: &[(usize, &[&str])] = &[
    (0, &["sandbox", "sbox", "sbx"]),
    (1, &["dev", "devel", "develop", "development"]),
    (2, &["nonprd", "nonprod", "nonproduction"]),
    (3, &["test", "testing", "tst"]),
    (4, &["integration"]),
    (4, &["sit"]),
    (5, &["qa"]),
    (6, &["loadtest", "perf", "performance"]),
    (7, &["acc", "acceptance"]),
    (7, &["uat"]),
    (8, &["demo"]),
    (9, &["stag", "stage", "staging", "stg"]),
    (10, &["preprd", "preprod", "preproduction"]),
    (PRODUCTION, &["prd", "prod", "production"]),
];

/// The rank of production, which is the highest.
pub(crate) const PRODUCTION: usize = 11;

/// A number that all spellings of one environment share. `word` is in lower case.
pub(crate) fn identity(word: &str) -> Option<usize> {
    ENVIRONMENTS.iter().position(|(_, spellings)| spellings.contains(&word))
}

/// An environment's place in the order. Two may have the same, as `acc` and `uat` do.
pub(crate) fn rank(word: &str) -> Option<usize> {
    // A directory of this name more often holds a tool than a stage.
    if word == "loadtest" {
        return None;
    }
    Some(ENVIRONMENTS[identity(word)?].0)
}
