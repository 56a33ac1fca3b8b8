//! What the look of a text says about whether it is a secret.

/// The length from which a run of letters and digits is rather a hash than an id.
pub(super) const HASH: usize = 20;
/// The length from which a piece of an encoded secret gives something away.
pub(super) const PIECE_OF_HASH: usize = 6;
const SHORTEST_RANDOM: usize = 12;
const LONGEST_NAME: usize = 64;

/// Whether an argument, a variable or a key is named like a credential.
///
/// A plan has no schemas, so where nothing is marked the name is all there is to go by.
pub fn names_a_credential(name: &str) -> bool {
    const ENDINGS: [&str; 16] = [
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "secret",
        "token",
        "credentials",
        "access_key",
        "api_key",
        "app_key",
        "client_key",
        "customer_key",
        "encryption_key",
        "private_key",
        "secret_key",
        "conn_str",
    ];
    let name = name.to_ascii_lowercase();
    // A write-only argument is in no plan's values, so nothing else would mark it.
    name.ends_with("_wo")
        || matches!(name.as_str(), "pw" | "pass")
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether `text` reads like a name that people gave, such as `orders`, `eu-west-1` or `db2.local`.
pub(super) fn is_name(text: &str) -> bool {
    let is_word = |run: &str| {
        let letters = run.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut humps = letters.split(char::is_uppercase).enumerate();
        let is_hump = |(index, hump): (usize, &str)| {
            hump.chars().all(char::is_lowercase)
                && (hump.len() >= 2 || index == 0 && hump.is_empty())
        };
        let is_plain =
            humps.all(is_hump) || letters.len() <= 5 && letters.chars().all(char::is_uppercase);
        run.len() <= 3 || letters.is_empty() || is_plain && run.len() - letters.len() <= 2
    };
    text.len() <= LONGEST_NAME
        && text.chars().all(|c| c.is_alphanumeric() || "-_./:@ ".contains(c))
        && runs(text).all(is_word)
}

/// Whether `text` holds something like a generated password. An id in hexadecimal is none.
pub(super) fn looks_random(text: &str) -> bool {
    let classes = [char::is_ascii_lowercase, char::is_ascii_uppercase, char::is_ascii_digit];
    let has_all = |run: &str| classes.iter().all(|class| run.chars().any(|c| class(&c)));
    runs(text).any(|run| run.len() >= SHORTEST_RANDOM && has_all(run))
}

/// The runs of at least `length` bytes that could be a hash or an encoding of anything.
pub(super) fn opaque_runs(text: &str, length: usize) -> impl Iterator<Item = &str> {
    let base64 = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
    let base64 =
        base64.filter(move |run| run.len() >= length && looks_random(&run.replace(['+', '/'], "")));
    let others = runs(text).filter(move |run| run.len() >= length);
    base64.chain(others).filter(|run| !is_name(run))
}

/// The runs of letters and digits.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty())
}

/// The letters and digits of `text` in lower case, which most edits of a string leave alone.
pub(super) fn essence(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
