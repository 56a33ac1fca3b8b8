//! Side-by-side timings of terrace, Terragrunt and the stock engine on one root.

mod generate;
mod measure;
mod stage;
mod table;
mod workload;

use std::path::PathBuf;

use anyhow::{Context, Result};
use terrace_testkit::tools;

use crate::cargo;
use crate::tools::install;
use stage::{Contender, Stage};
use table::Row;
use workload::{Content, Workload};

/// What to measure.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// NAME or NAME:ROOTS, where NAME is aws-plan, aws-apply, aws-tags, slow-apply, plan, change or list
    #[arg(default_values = workload::STANDARD)]
    workloads: Vec<Workload>,
    /// Timed runs of each contender
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Who takes part
    #[arg(long, value_delimiter = ',', default_value = "terrace,terragrunt,one-root")]
    contenders: Vec<Contender>,
    /// Leave Terragrunt out of workloads with more roots than this
    #[arg(long, value_name = "ROOTS", default_value_t = 500)]
    terragrunt_up_to: usize,
    /// Terragrunt's --parallelism [default: no limit for slow-apply, else the number of cores]
    #[arg(long, value_name = "N")]
    parallelism: Option<usize>,
    /// Measure this program, and not a release build of this checkout
    #[arg(long, value_name = "PATH")]
    terrace: Option<PathBuf>,
    /// Keep the generated repositories, and each contender's last output
    #[arg(long)]
    keep: bool,
}

/// Prints a Markdown table, a workload at a time.
pub(crate) fn bench(options: &Options) -> Result<()> {
    install(&[tools::TOFU, tools::TERRAFORM, tools::PROVIDERS, tools::MOTO, tools::TERRAGRUNT])?;
    let terrace = match &options.terrace {
        Some(path) => path.canonicalize().with_context(|| format!("no {}", path.display()))?,
        None => cargo::build_terrace("release")?,
    };
    let cores = std::thread::available_parallelism()?.get();
    let limit = options.parallelism.map_or_else(
        || format!("{cores} (no limit for slow-apply)"),
        |parallelism| parallelism.to_string(),
    );
    println!(
        "{cores} cores; {}; {} with parallelism {limit}; timed runs of each: {}\n\n{}",
        tools::TOFU.conda.join(" "),
        tools::TERRAGRUNT.conda.join(" "),
        options.runs,
        table::HEADER
    );
    for &workload in &options.workloads {
        // Roots that only wait are quickest all at once, and the others with one for each core.
        let best = if workload.content == Content::Slow { None } else { Some(cores) };
        let parallelism = options.parallelism.or(best);
        let stage = Stage::set(workload, &terrace, parallelism, options.keep)
            .with_context(|| format!("cannot set up {workload}"))?;
        print!("{}", table::format(workload, &compete(&stage, workload, options)?));
    }
    Ok(())
}

/// The contenders take turns, so that a change in the machine's load falls on all of them.
fn compete(stage: &Stage, workload: Workload, options: &Options) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for &contender in &options.contenders {
        let too_large =
            contender == Contender::Terragrunt && workload.roots > options.terragrunt_up_to;
        if !too_large && stage.warm_up(contender)? {
            rows.push(Row { contender, runs: Vec::new() });
        }
    }
    let mut turn = 0;
    for _ in 0..options.runs {
        for row in &mut rows {
            turn += 1;
            let run = stage.run(row.contender, turn)?;
            eprintln!("{workload}, {}: {:.2} s", row.contender, run.seconds);
            row.runs.push(run);
        }
    }
    Ok(rows)
}
