//! The results, as Markdown.

use super::measure::Measurement;
use super::stage::Contender;
use super::workload::Workload;

pub(super) const HEADER: &str = "\
| Workload | Run by | Median s | Range s | Against terrace | Peak MB | Heap MB |
|---|---|--:|--:|--:|--:|--:|";

/// One contender's timed runs: at least one.
pub(super) struct Row {
    pub(super) contender: Contender,
    pub(super) runs: Vec<Measurement>,
}

impl Row {
    fn seconds(&self) -> Vec<f64> {
        sorted(self.runs.iter().map(|run| run.seconds))
    }
}

pub(super) fn format(workload: Workload, rows: &[Row]) -> String {
    let terrace = rows.iter().find(|row| row.contender == Contender::Terrace);
    let terrace = terrace.map(|row| median(&row.seconds()));
    let line = |row: &Row| {
        let seconds = row.seconds();
        let trees = || row.runs.iter().filter_map(|run| run.tree.as_ref());
        let peak = trees().map(|tree| tree.peak_megabytes).reduce(f64::max);
        let heap = trees().map(|tree| tree.heap_megabytes).reduce(f64::max);
        let cells = [
            Some(workload.to_string()),
            Some(row.contender.to_string()),
            Some(format!("{:.2}", median(&seconds))),
            Some(format!("{:.2} to {:.2}", seconds[0], seconds[seconds.len() - 1])),
            terrace.map(|terrace| format!("{:.2}x", median(&seconds) / terrace)),
            peak.map(|peak| format!("{peak:.0}")),
            heap.map(|heap| format!("{heap:.0}")),
        ];
        format!("| {} |\n", cells.map(Option::unwrap_or_default).join(" | "))
    };
    rows.iter().map(line).collect()
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

fn median(sorted: &[f64]) -> f64 {
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::super::measure::Tree;
    use super::*;

    #[test]
    fn times_are_medians_and_memory_is_the_highest() {
        let run = |seconds| Measurement {
            seconds,
            tree: Some(Tree { peak_megabytes: seconds * 10.0, heap_megabytes: seconds }),
        };
        let rows = [
            Row { contender: Contender::Terrace, runs: [9.0, 1.0, 2.0].map(run).into() },
            Row { contender: Contender::Terragrunt, runs: [8.0, 6.0].map(run).into() },
        ];
        assert_eq!(
            format("plan:5".parse().unwrap(), &rows),
            "| plan:5 | terrace | 2.00 | 1.00 to 9.00 | 1.00x | 90 | 9 |\n\
             | plan:5 | terragrunt | 7.00 | 6.00 to 8.00 | 3.50x | 80 | 8 |\n"
        );
    }
}
