//! Installs tools, runs tests and benchmarks, and records fixtures.

mod conda;
mod process;
mod tools;

use clap::Parser;

/// Development tasks of terrace. Each installs what it needs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the engines, providers and servers that tests need
    Tools,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Tools => tools::install_for_tests(),
    }
}
