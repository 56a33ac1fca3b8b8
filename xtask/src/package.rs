//! The packages of the crates, and a release archive that is built from them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::Args;
use terrace_testkit::workspace;

use crate::cargo::{self, Package};
use crate::process::{output, run};
use crate::{codegen, installs};

#[derive(Args)]
pub(crate) struct Options {
    /// The Cargo profile to build in
    #[arg(long, default_value = "release")]
    profile: String,
    /// Package changes that are not committed
    #[arg(long)]
    allow_dirty: bool,
    /// Then install from the archive and from Git as the README says, and run the demo with each
    #[arg(long)]
    try_out: bool,
}

/// Leaves the `.crate` files, the archive and its checksum in `package` of the target directory.
pub(crate) fn package(options: &Options) -> Result<()> {
    let metadata = cargo::metadata()?;
    let published: Vec<_> = metadata.packages.iter().filter(|it| it.is_published()).collect();
    let out = metadata.target_directory.join("package");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }

    // Cargo's own check builds each package by itself, and the dependencies anew for each set of
    // features. Building them together takes one build, which also gives the program.
    let mut pack = cargo::command("package");
    pack.args(["--locked", "--no-verify", "--quiet"]);
    pack.args(options.allow_dirty.then_some("--allow-dirty"));
    run(pack.args(published.iter().flat_map(|package| ["--package", &package.name])))?;

    let mut build = cargo::command("build");
    build.arg("--manifest-path").arg(unpack(&published, &out)?);
    build.arg("--target-dir").arg(&metadata.target_directory);
    build.args(["--workspace", "--bin", "terrace", "--profile", &options.profile]);
    let terrace = cargo::executable(&mut build)?;

    let version = &published.first().context("no crate is published")?.version;
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let archive = archive(&terrace, &format!("terrace-{version}-{}", host.trim()), &out)?;
    println!("Packaged and built {} crates, and made {}", published.len(), archive.display());
    if options.try_out {
        installs::try_out(&archive, &out, &metadata.target_directory, &options.profile)?;
    }
    Ok(())
}

/// Makes a workspace of what the packages hold and nothing else, and returns its manifest.
fn unpack(packages: &[&Package], out: &Path) -> Result<PathBuf> {
    let dir = out.join("unpacked");
    fs::create_dir(&dir)?;
    let mut manifest = "[workspace]\nmembers = [\"terrace-*\"]\nresolver = \"3\"\n\n".to_owned();
    manifest += "[patch.crates-io]\n";
    for Package { name, version, .. } in packages {
        // The files' times are fixed in a package, and Cargo would take old builds for fresh.
        let mut tar = Command::new("tar");
        tar.args(["--extract", "--touch", "--file"]);
        run(tar.arg(out.join(format!("{name}-{version}.crate"))).current_dir(&dir))?;
        manifest += &format!("{name} = {{ path = \"{name}-{version}\" }}\n");
    }
    let own: toml::Table = fs::read_to_string(workspace().join("Cargo.toml"))?.parse()?;
    let profiles: toml::Table = own.into_iter().filter(|(key, _)| key == "profile").collect();
    fs::write(dir.join("Cargo.toml"), format!("{manifest}\n{profiles}"))?;
    fs::copy(workspace().join("Cargo.lock"), dir.join("Cargo.lock"))?;
    Ok(dir.join("Cargo.toml"))
}

/// The archive is laid out like `/usr/local`, where `man` and the shells look.
fn archive(terrace: &Path, name: &str, out: &Path) -> Result<PathBuf> {
    let scratch = tempfile::tempdir()?;
    let (made, top) = (scratch.path().join("generated"), scratch.path().join(name));
    codegen::generate(terrace, &made)?;
    let mut places = vec![
        (terrace.to_owned(), "bin/terrace".to_owned()),
        (made.join("completions/terrace.bash"), "share/bash-completion/completions/terrace".into()),
        (made.join("completions/_terrace"), "share/zsh/site-functions/_terrace".into()),
        (
            made.join("completions/terrace.fish"),
            "share/fish/vendor_completions.d/terrace.fish".into(),
        ),
    ];
    for file in ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        places.push((workspace().join(file), format!("share/doc/terrace/{file}")));
    }
    for entry in fs::read_dir(made.join("man"))? {
        let page = entry?;
        places.push((page.path(), format!("share/man/man1/{}", page.file_name().display())));
    }
    for (from, to) in places {
        let to = top.join(to);
        to.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(&from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    }
    // The README links to the manual.
    let manual = top.join("share/doc/terrace/docs");
    terrace_testkit::copy_tree(&workspace().join("docs"), &manual)?;
    ["man", "completions"].into_iter().try_for_each(|dir| fs::remove_dir_all(manual.join(dir)))?;

    let file = format!("{name}.tar.gz");
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--numeric-owner"]);
    tar.args(["--mode=u=rwX,go=rX", "--file"]).arg(out.join(&file));
    run(tar.arg(name).current_dir(scratch.path()))?;
    let checksum = output(Command::new("sha256sum").arg(&file).current_dir(out))?;
    fs::write(out.join(format!("{file}.sha256")), checksum)?;
    Ok(out.join(file))
}
