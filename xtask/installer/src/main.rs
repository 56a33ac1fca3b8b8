//! Creates a conda environment: `terrace-installer CHANNEL PREFIX PACKAGE...`.

use std::env;

use anyhow::{Context, Result, bail};
use rattler::install::Installer;
use rattler_conda_types::{Channel, ChannelConfig, MatchSpec, ParseStrictness, Subdir};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo};
use rattler_virtual_packages::{VirtualPackage, VirtualPackageOverrides};

#[tokio::main]
async fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [channel, prefix, packages @ ..] = &args[..] else {
        bail!("usage: terrace-installer CHANNEL PREFIX PACKAGE...");
    };
    let config = ChannelConfig::default_with_root_dir(env::current_dir()?);
    let specs = packages
        .iter()
        .map(|package| MatchSpec::from_str(package, ParseStrictness::Lenient))
        .collect::<Result<Vec<_>, _>>()?;

    let channels = [Channel::from_str(channel, &config)?];
    let platform = Subdir::current().context("conda has no packages for this platform")?;
    let index = Gateway::new()
        .query(channels, [platform, Subdir::NoArch], specs.clone())
        .recursive(true)
        .await
        .with_context(|| format!("cannot read the index of {channel}"))?;

    let system = VirtualPackage::detect(&VirtualPackageOverrides::from_env(), None)?;
    let virtual_packages = system.into_iter().map(Into::into).collect();
    let task = SolverTask { specs, virtual_packages, ..SolverTask::from_iter(&index) };
    let solution = resolvo::Solver.solve(task)?;

    Installer::new().install(prefix, solution.records).await?;
    Ok(())
}
