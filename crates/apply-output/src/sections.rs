//! The parts of the text that `plan` and `show` print.

/// How the stock engine's own text can begin.
const STARTS: [&str; 5] =
    ["No changes.", "Changes to Outputs:", "Note: Objects have changed", "Plan: ", "Warning: "];
const OPENINGS: [&str; 3] =
    [" used the selected providers to ", " will perform the following ", " planned the following "];
const PROGRESS: [&str; 10] = [
    ": Refreshing state...",
    ": Reading...",
    ": Read complete after ",
    ": Still ",
    ": Preparing import...",
    ": Opening...",
    ": Open complete after ",
    ": Closing...",
    ": Close complete after ",
    "Acquiring state lock.",
];

/// The lines that `plan` printed before the plan itself, without those of its progress.
pub fn above_the_plan(printed: &str) -> impl Iterator<Item = &str> {
    let says = |line: &str, parts: &[&str]| {
        !line.starts_with(' ') && parts.iter().any(|it| line.contains(it))
    };
    let starts =
        move |line: &str| STARTS.iter().any(|it| line.starts_with(it)) || says(line, &OPENINGS);
    printed.lines().take_while(move |line| !starts(line)).filter(move |line| !says(line, &PROGRESS))
}

/// The text of a plan up to its changes to outputs.
pub fn before_the_outputs(shown: &str) -> &str {
    shown.split("\nChanges to Outputs:\n").next().unwrap_or_default()
}
