//! The names and sizes of workloads.

use std::fmt;
use std::str::FromStr;

/// What runs when no workload is named.
pub(super) const STANDARD: [&str; 9] = [
    "aws-plan:10",
    "aws-plan:30",
    "aws-apply:30",
    "aws-tags:30",
    "slow-apply:20",
    "plan:200",
    "change:200",
    "plan:2000",
    "list:2000",
];

/// Each name, and its usual size.
const CATALOGUE: [Workload; 7] = [
    Workload { name: "aws-plan", content: Content::Aws, work: Work::Plan, roots: 30 },
    Workload { name: "aws-apply", content: Content::Aws, work: Work::FirstApply, roots: 30 },
    Workload { name: "aws-tags", content: Content::AwsOwnTags, work: Work::Plan, roots: 30 },
    Workload { name: "slow-apply", content: Content::Slow, work: Work::FirstApply, roots: 20 },
    Workload { name: "plan", content: Content::BuiltIn, work: Work::Plan, roots: 200 },
    Workload { name: "change", content: Content::BuiltIn, work: Work::Change, roots: 200 },
    Workload { name: "list", content: Content::BuiltIn, work: Work::List, roots: 2000 },
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Workload {
    name: &'static str,
    pub(super) content: Content,
    pub(super) work: Work,
    pub(super) roots: usize,
}

/// What each root holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    /// Ten `terraform_data`, with local state.
    BuiltIn,
    /// Three AWS resources, with state in S3. All provider blocks are the same.
    Aws,
    /// The same, but no two provider blocks have the same `default_tags`.
    AwsOwnTags,
    /// Two `time_sleep` that take 15 seconds each to create, with local state. No root reads another.
    Slow,
}

impl Content {
    pub(super) fn is_on_aws(self) -> bool {
        matches!(self, Content::Aws | Content::AwsOwnTags)
    }
}

/// What is timed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Work {
    /// A plan with nothing to do.
    Plan,
    /// An apply from empty states.
    FirstApply,
    /// An apply after an edit of one root near the top, which its direct readers follow.
    Change,
    /// A list of the roots in order.
    List,
}

impl FromStr for Workload {
    type Err = String;

    fn from_str(text: &str) -> Result<Workload, String> {
        let (name, size) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let known = CATALOGUE.into_iter().find(|workload| workload.name == name);
        let mut workload = known.ok_or_else(|| {
            format!("the workloads are {}", CATALOGUE.map(|it| it.name).join(", "))
        })?;
        if let Some(size) = size {
            let roots = size.parse().ok().filter(|&roots| roots >= 2);
            workload.roots = roots.ok_or("the size is a number of roots, at least 2")?;
        }
        Ok(workload)
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.roots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workload_is_a_name_and_perhaps_a_size() {
        for text in STANDARD {
            assert_eq!(text.parse::<Workload>().unwrap().to_string(), text);
        }
        assert_eq!("change".parse::<Workload>().unwrap().roots, 200);
        for text in ["", "nope", "plan:", "plan:1", "plan:many"] {
            assert!(text.parse::<Workload>().is_err(), "{text}");
        }
    }
}
