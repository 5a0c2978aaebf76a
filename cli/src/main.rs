//! The `clinit` command: arguments in, exit status out.

mod advise;
mod args;
mod check;
mod console;
mod diff;
mod import;
mod input;
mod inspect;
mod output;
mod program;
mod record;
mod run;
mod status;
mod what_if;
mod why;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What class initialization costs at startup on the JVM and Android.
#[derive(Parser)]
#[command(version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  clinit record -o javac.json -- javac Hello.java
  clinit run javac.json

Exit status: 0 when all is well, 1 on a finding such as a deadlock, 2 on bad input or usage.
`record` passes on the status of the recorded program.";

#[derive(Subcommand)]
enum Command {
    Record(record::Args),
    Run(run::Args),
    Why(why::Args),
    Advise(advise::Args),
    Diff(diff::Args),
    Import(import::Args),
    Check(check::Args),
    Inspect(inspect::Args),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Record(args) => record::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Advise(args) => advise::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Inspect(args) => inspect::run(&args),
    };
    result.unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        status::BAD_INPUT.into()
    })
}
