//! The environments that the names of files, directories and instances mention.

pub(super) use crate::environment_words::PRODUCTION;

/// An environment that some text mentions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Environment {
    /// Its place in the order.
    pub(super) rank: usize,
    /// The word as it is written, without a number after it.
    pub(super) word: String,
}

/// The environment that a whole name stands for, such as `prod`, `Dev2` or `pre-prod`.
pub(super) fn named_by(name: &str) -> Option<Environment> {
    let word = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let plain = word.replace(['-', '_'], "").to_lowercase();
    let rank = crate::environment_words::rank(&plain)?;
    Some(Environment { rank, word: word.trim_end_matches(['-', '_']).to_owned() })
}

/// The environment that a text such as `weu-prod01` mentions, if it mentions only one.
pub(super) fn mentioned_in(text: &str) -> Option<Environment> {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let (mut found, mut rest) = (Vec::new(), &words[..]);
    while let [first, others @ ..] = rest {
        // `non-prod` is one word, and does not mention `prod`.
        let second = others.first().filter(|it| it.starts_with(char::is_alphabetic));
        let joined = second.and_then(|second| named_by(&format!("{first}-{second}")));
        rest = &others[usize::from(joined.is_some())..];
        found.extend(joined.or_else(|| named_by(first)));
    }
    let first = found.first()?;
    found.iter().all(|other| other.rank == first.rank).then(|| first.clone())
}

/// The place of an instance's name in the order. `live` counts only here, since a directory of
/// that name often holds every environment.
pub(super) fn rank_of_instance(name: &str) -> Option<usize> {
    if name == "live" { Some(PRODUCTION) } else { mentioned_in(name).map(|it| it.rank) }
}

/// The environment of the directory that a root lies in, as in `envs/prod/app`.
pub(super) fn of_path(path: &str) -> Option<Environment> {
    let found: Vec<_> = path.split('/').filter_map(named_by).collect();
    // `stage/prod` is a directory of stages.
    let mut found = found.iter().filter(|it| found.len() == 1 || it.word != "stage");
    let first = found.next()?;
    found.all(|other| other.rank == first.rank).then(|| first.clone())
}

/// Whether a file of this label holds what all environments share, and so names none.
pub(super) fn is_shared(label: &str) -> bool {
    const WORDS: &str = "all base common default defaults global globals main override overrides \
        secret secrets shared terraform values variables versions";
    label.is_empty() || WORDS.split(' ').any(|word| word == label)
}
