//! From text that is known in part to the paths that it may name.

use super::spelling::UNKNOWN;
use crate::module::path_arguments::Meaning;

/// Stands for what a glob matches, which unlike unknown text has no `..` in it.
const MATCHED: char = '\u{1}';
const MAX_PATH: usize = 4096;

/// Paths as the engine takes them, from the root's directory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PathPattern {
    /// A file, or a directory with all that is in it.
    Whole(String),
    /// Text that nothing is seen to open. It counts unless it names a directory by a bare word, or
    /// one that the root lies in: such text is usually only the start of other paths.
    Mentioned(String),
    /// Whatever has this start, and has this end in its own name or that of a directory above.
    Partial { start: String, end: String },
    /// The same, where the start could be anything.
    Anywhere { end: String },
}

pub(super) fn of_spelling(spelling: &str, meaning: Meaning) -> Vec<PathPattern> {
    let mut patterns = Vec::from_iter(of_word(spelling, meaning));
    // A provider may take a glob.
    if meaning != Meaning::Other || spelling.contains("../") {
        patterns.extend(of_word(&of_glob(spelling), meaning));
    }
    // A command or a document has paths among its words.
    let words = spelling.split(|c: char| c.is_whitespace() || "\"'`=,;:@()<>|&".contains(c));
    for word in words.filter(|word| word.contains("./") && *word != spelling) {
        patterns.extend(of_word(&of_glob(word), Meaning::Other));
    }
    patterns
}

fn of_word(word: &str, meaning: Meaning) -> Option<PathPattern> {
    let word = word.strip_prefix("file://").unwrap_or(word);
    if word.is_empty() || word.len() > MAX_PATH {
        return None;
    }
    let Some((start, rest)) = word.split_once([UNKNOWN, MATCHED]) else {
        let whole =
            if meaning == Meaning::Other { PathPattern::Mentioned } else { PathPattern::Whole };
        return Some(whole(word.to_owned()));
    };
    let end = match word.rsplit([UNKNOWN, MATCHED, '/']).next().unwrap_or_default() {
        "." | ".." => String::new(),
        end => end.to_owned(),
    };
    // Unknown text at the start of a name may be `../` any number of times.
    let may_climb = rest.contains("..") || word.split('/').any(|name| name.starts_with(UNKNOWN));
    let is_glob = !word.contains(UNKNOWN);
    let is_path = match meaning {
        Meaning::Path if may_climb => return Some(PathPattern::Anywhere { end }),
        Meaning::Path => true,
        Meaning::PerhapsPath => start.contains('/') || (is_glob && !end.is_empty()),
        Meaning::Other => start.contains("../"),
    };
    is_path.then(|| PathPattern::Partial { start: start.to_owned(), end })
}

/// The text with one mark in place of all from its first wildcard to its last.
pub(super) fn of_glob(glob: &str) -> String {
    let Some(first) = glob.find(['*', '?', '[', '{', '\\']) else { return glob.to_owned() };
    let last = glob.rfind(['*', '?', '[', ']', '{', '}', '\\']).unwrap_or(first);
    let (start, wild, end) = (&glob[..first], &glob[first..=last], &glob[last + 1..]);
    if wild.contains("..") || wild.contains(UNKNOWN) {
        format!("{UNKNOWN}{end}")
    } else {
        format!("{start}{MATCHED}{end}")
    }
}
