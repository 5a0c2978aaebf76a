//! The `clinit` command: arguments in, exit status out.

mod advise;
mod advised;
mod args;
mod check;
#[cfg(test)]
mod command_lines;
mod completions;
mod console;
mod diff;
mod example;
mod explain;
mod import;
mod input;
mod inspect;
mod interrupt;
mod jvm_choice;
mod man;
mod output;
mod program;
mod record;
mod run;
mod schema;
mod side_files;
mod status;
mod stuck;
mod tune;
mod what_if;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What class initialization costs at startup on the JVM and Android.
#[derive(Parser)]
#[command(name = "clinit", version, max_term_width = 110, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  # See a report of a bundled scenario
  clinit example app-startup | clinit run -
  # Find out what makes your own program start sooner
  clinit tune -- java -jar app.jar
  # Record it, unmodified, and look for yourself
  clinit record -o app.json -- java -jar app.jar
  clinit run app.json
  clinit advise app.json

Exit status:
  0  all is well
  1  a finding: a deadlock, a regression or a hazard
  2  bad input or usage
  3  undecided: a search ran out of budget, or noise left a verdict open
  `record` passes on the recorded program's.";

#[derive(Subcommand)]
enum Command {
    Tune(tune::Args),
    Record(record::Args),
    Run(run::Args),
    Why(why::Args),
    Advise(advise::Args),
    Diff(diff::Args),
    Import(import::Args),
    Check(check::Args),
    Explain(explain::Args),
    Inspect(inspect::Args),
    Example(example::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    Man(man::Args),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Tune(args) => tune::run(&args),
        Command::Record(args) => record::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Advise(args) => advise::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Example(args) => example::run(&args),
        Command::Schema(_) => schema::run(),
        Command::Completions(args) => completions::run(&args, Cli::command()),
        Command::Man(_) => man::run(Cli::command()),
    };
    result.unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        status::BAD_INPUT.into()
    })
}
