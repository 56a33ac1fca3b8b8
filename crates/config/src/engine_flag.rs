//! The arguments of an engine's command, as the engine reads them from `TF_CLI_ARGS*`.

use std::fmt;

use crate::Env;

/// The variable whose arguments every command gets.
pub(crate) const GENERAL: &str = "TF_CLI_ARGS";

/// The flags whose value may be the next word.
const TAKE_A_VALUE: &str = "backend-config backup backup-out deprecation exclude exclude-file \
    from-module generate-config-out id invoke json-into lock-timeout lockfile out parallelism \
    plugin-dir replace state state-out target target-file test-directory var var-file";

/// One argument of an engine's command, with its value. `Debug` leaves that out.
///
/// ```
/// use terrace_config::{EngineFlag, Env};
///
/// let env = Env::from([("TF_CLI_ARGS_state_mv".into(), "-lock-timeout 5m -lock=0".into())]);
/// let flags = EngineFlag::of_command(&env, "state mv")?;
/// assert_eq!((&*flags[0].name, flags[0].value.as_deref()), ("lock-timeout", Some("5m")));
/// assert_eq!(flags[1].as_bool(), Some(false));
/// # Ok::<(), terrace_config::UnreadableFlags>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineFlag {
    /// The name without dashes. It is empty for an argument that is no flag.
    pub name: String,
    /// What follows `=`, or the next word if the flag takes one.
    pub value: Option<String>,
    /// The one or two words that spell it.
    pub words: Vec<String>,
    /// The variable that holds it. It is empty for one from a command line.
    pub variable: String,
}

/// A `TF_CLI_ARGS*` that the engine would refuse, or read only in part.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{variable} does not parse; {advice}")]
pub struct UnreadableFlags {
    /// The variable.
    pub variable: String,
    /// What to do about it.
    pub advice: String,
}

impl EngineFlag {
    /// The variables that a command such as `state mv` reads. The engine puts the command's own
    /// arguments in front of the general ones, so the general ones win.
    pub fn variables(command: &str) -> [String; 2] {
        [format!("{GENERAL}_{}", command.replace([' ', '-'], "_")), GENERAL.to_owned()]
    }

    /// The arguments that an environment gives a command, in the engine's order.
    pub fn of_command(env: &Env, command: &str) -> Result<Vec<Self>, UnreadableFlags> {
        let mut flags = Vec::new();
        for variable in Self::variables(command) {
            flags.extend(Self::of_variable(&variable, env.get(&variable).map_or("", |it| it))?);
        }
        Ok(flags)
    }

    /// The arguments in the text of one variable.
    pub fn of_variable(variable: &str, text: &str) -> Result<Vec<Self>, UnreadableFlags> {
        let variable = variable.to_owned();
        match split(text) {
            Ok(words) => {
                let placed = |flag| Self { variable: variable.clone(), ..flag };
                Ok(Self::of_words(&words).into_iter().map(placed).collect())
            }
            Err(advice) => Err(UnreadableFlags { variable, advice }),
        }
    }

    /// The arguments that some words spell.
    pub fn of_words(words: &[String]) -> Vec<Self> {
        let (mut rest, mut flags) = (words.iter(), Vec::new());
        while let Some(word) = rest.next() {
            let flag = word.strip_prefix('-').map_or("", |flag| flag.trim_start_matches('-'));
            let (name, mut value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => (flag, None),
            };
            let mut words = vec![word.clone()];
            if value.is_none() && is_among(name, TAKE_A_VALUE) {
                value = rest.next().cloned();
                words.extend(value.clone());
            }
            flags.push(Self { name: name.to_owned(), value, words, variable: String::new() });
        }
        flags
    }

    /// The text of a variable that holds these arguments.
    pub fn join(flags: &[Self]) -> String {
        shell_words::join(flags.iter().flat_map(|flag| &flag.words))
    }

    /// Whether the last flag of this name is there and not switched off.
    pub fn is_set(flags: &[Self], name: &str) -> bool {
        let last = flags.iter().rfind(|flag| flag.name == name);
        last.is_some_and(|flag| flag.as_bool() != Some(false))
    }

    /// Whether its name is one of some, which are separated by white space.
    pub fn is_among(&self, names: &str) -> bool {
        is_among(&self.name, names)
    }

    /// Its value as a switch, in any spelling that the engine takes.
    pub fn as_bool(&self) -> Option<bool> {
        match self.value.as_deref() {
            None | Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Some(true),
            Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Some(false),
            Some(_) => None,
        }
    }
}

impl fmt::Debug for EngineFlag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EngineFlag").field("name", &self.name).finish_non_exhaustive()
    }
}

fn is_among(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|other| other == name)
}

/// Splits a text as the engines do. Unlike a shell they know no comments, and inside double quotes
/// a backslash escapes every character.
fn split(text: &str) -> Result<Vec<String>, String> {
    let unclosed = || "close its quotes, and end it with no backslash".to_owned();
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut chars, mut quote) = (text.chars(), None);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => {
                word.get_or_insert_default().push(chars.next().ok_or_else(unclosed)?);
            }
            (None, '"' | '\'') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            // An engine fails at a bracket, and drops all that follows one of the others.
            (None, ';' | '&' | '|' | '<' | '>' | '(' | ')' | '`') => {
                return Err(format!("put the argument with {c} in quotes"));
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    if quote.is_none() { Ok(words) } else { Err(unclosed()) }
}
