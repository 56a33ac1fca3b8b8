//! `completions` and `reference`: what is made from the definitions of flags and documents.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::{Arg, Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_markdown::MarkdownOptions;

use crate::args::{Cli, Global};
use crate::{Exit, console, setup};

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(Args)]
pub(crate) struct Reference {
    /// Where to write them
    dir: PathBuf,
}

pub(super) fn completions(args: &Completions) -> anyhow::Result<Exit> {
    console::raw(&script(args.shell));
    Ok(Exit::Done)
}

pub(super) fn write(global: &Global, args: &Reference) -> anyhow::Result<Exit> {
    write_all(&setup::cwd(global)?.join(&args.dir))
        .map_err(|error| anyhow!("cannot write to {}: {error}", args.dir.display()))?;
    Ok(Exit::Done)
}

fn write_all(dir: &Path) -> io::Result<()> {
    let [completions, man, schemas] = ["completions", "man", "schemas"].map(|name| dir.join(name));
    [&completions, &man, &schemas].into_iter().try_for_each(fs::create_dir_all)?;

    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        let name = clap_complete::Generator::file_name(&shell, "terrace");
        fs::write(completions.join(name), script(shell))?;
    }
    clap_mangen::generate_to(for_man_pages(), man)?;
    fs::write(dir.join("cli.md"), markdown())?;

    let settings = (terrace_config::SETTINGS_FILE, terrace_config::settings_schema());
    for (name, schema) in terrace_report::json::schemas().into_iter().chain([settings]) {
        fs::write(schemas.join(format!("{name}.json")), format!("{schema:#}\n"))?;
    }
    Ok(())
}

fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    // The generators would offer hidden commands, and repeat the whole tree under each `help`.
    let all = Cli::command();
    let mut command = Command::new("terrace")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
        .disable_help_subcommand(true);
    clap_complete::generate(shell, &mut command, "terrace", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// The flags of every command stand once, on the first page.
fn for_man_pages() -> Command {
    fn refer(command: Command) -> Command {
        let own = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
        let pointer = format!("{own}The options for every command are in terrace(1).");
        command.after_help(pointer).mut_subcommands(refer)
    }
    Cli::command().mut_args(|arg| arg.global(false)).mut_subcommands(refer)
}

fn markdown() -> String {
    fn name_variable(arg: Arg) -> Arg {
        let Some((name, help)) = arg.get_env().zip(arg.get_help()) else { return arg };
        let help = format!("{help} (also `{}`)", name.display());
        arg.help(help)
    }
    fn name_variables(command: Command) -> Command {
        command.mut_args(name_variable).mut_subcommands(name_variables)
    }
    let options = MarkdownOptions::new().title("Command reference".to_owned()).show_footer(false);
    let page =
        clap_markdown::help_markdown_command_custom(&name_variables(Cli::command()), &options);
    // The library writes a space even where a flag's value needs its `=`.
    let page = joined_flags(&Cli::command())
        .iter()
        .fold(page, |page, flag| page.replace(&format!("`--{flag} <"), &format!("`--{flag}=<")));
    format!("<!-- Written by `cargo xtask codegen`. -->\n\n{}\n", page.trim_end())
}

fn joined_flags(command: &Command) -> Vec<String> {
    let own = command.get_arguments().filter(|arg| arg.is_require_equals_set());
    let own = own.filter_map(Arg::get_long).map(str::to_owned);
    own.chain(command.get_subcommands().flat_map(joined_flags)).collect()
}
