//! Questions about an address of any kind: a resource, a module, `module.a.var.v` and so on.

use crate::scanner::Scanner;

/// The name of the first module step of `address`, or `None` for an address in the root module.
///
/// Nothing is demanded of what follows the step.
pub fn owner(address: &str) -> Option<&str> {
    first_step(address).map(|(name, _)| name)
}

/// `address` without its first module step, and with every other byte as it was.
///
/// A bare `module.a` gives the empty string, and an address in the root module gives `None`.
pub fn strip_owner(address: &str) -> Option<&str> {
    first_step(address).map(|(_, rest)| rest.strip_prefix('.').unwrap_or(rest))
}

fn first_step(address: &str) -> Option<(&str, &str)> {
    let mut scanner = Scanner::new(address.strip_prefix("module.")?);
    let name = scanner.name().ok()?;
    scanner.key().ok()?;
    Some((name, scanner.rest()))
}

/// Cuts `line` into the address that it starts with and the rest.
///
/// An address is two or more names joined by dots, each with an optional key.
///
/// ```
/// let line = r#"x.y["a: b"]: Creating..."#;
/// assert_eq!(terrace_address::scan(line), Some((r#"x.y["a: b"]"#, ": Creating...")));
/// assert_eq!(terrace_address::scan("Plan: 1 to add"), None);
/// ```
pub fn scan(line: &str) -> Option<(&str, &str)> {
    let mut scanner = Scanner::new(line);
    let mut end = None;
    let mut steps = 0;
    while (steps == 0 || scanner.eat(".")) && scanner.name().is_ok() {
        scanner.key().ok()?;
        steps += 1;
        end = Some(scanner);
    }
    if steps < 2 {
        return None;
    }
    end.map(|end| (end.consumed(), end.rest()))
}

/// `address` without its keys, which is the address of the block that declares it.
///
/// It need not be valid, so a glob or an address with a masked key will do.
///
/// ```
/// assert_eq!(terrace_address::without_keys(r#"module.a["]"].*.b[0]"#), "module.a.*.b");
/// ```
pub fn without_keys(address: &str) -> String {
    split_keys(address).map(|(names, _)| names).collect()
}

/// Cuts an address into runs of names, each with the key in brackets that follows it.
pub fn split_keys(address: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = address;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (names, keyed) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
        let (mut quoted, mut escaped) = (false, false);
        let end = keyed.find(|c| {
            quoted ^= c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            c == ']' && !quoted
        });
        let (literal, after) = keyed.split_at(end.map_or(keyed.len(), |end| end + 1));
        rest = after;
        Some((names, literal))
    })
}
