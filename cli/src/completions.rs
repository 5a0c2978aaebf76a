//! `clinit completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;

use crate::output::Output;

/// Print the script with which a shell completes commands, flags and their values
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

const EXAMPLES: &str = "\
Examples:
  # Save it where the shell looks, then start a new shell
  clinit completions bash > ~/.local/share/bash-completion/completions/clinit
  clinit completions fish > ~/.config/fish/completions/clinit.fish
  # For zsh, that is any folder in $fpath
  clinit completions zsh > ~/.zfunc/_clinit";

pub fn run(args: &Args, command: Command) -> Result<ExitCode> {
    let mut command = command.mut_subcommands(|subcommand| subcommand.mut_args(with_hint));
    // Into memory, since `generate` panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "clinit", &mut script);
    Output::Stdout.write(|out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}

/// A value's name says what it is. Without a hint, shells offer files for a number or a class too.
fn with_hint(arg: Arg) -> Arg {
    let hint = match (
        arg.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()),
        arg.get_value_hint(),
    ) {
        (Some("DIR"), _) => ValueHint::DirPath,
        // Folders are offered too. With `AnyPath`, bash would split a name at its spaces.
        (Some("PATH"), _) | (_, ValueHint::AnyPath) => ValueHint::FilePath,
        (Some(_), ValueHint::Unknown) if arg.get_action().takes_values() => ValueHint::Other,
        _ => return arg,
    };
    arg.value_hint(hint)
}
