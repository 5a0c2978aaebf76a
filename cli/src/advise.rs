//! `clinit advise`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clinit_analysis::CriticalPath;
use clinit_runtime::Engine;

use crate::{
    advised::Advised,
    args::TableOrJson,
    console,
    input::{self, Input, RunFlags},
    output::OutputFlags,
    program::ProgramFlags,
    status, stuck,
};

/// Try changes by simulation, and rank them by the startup time that they save
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = input::HELP)]
    scenario: PathBuf,
    #[command(flatten)]
    how: RunFlags,
    #[command(flatten)]
    program: ProgramFlags,
    /// How many classes to list in a table [default: 10]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<TableOrJson>,
}

const EXAMPLES: &str = "\
Examples:
  # Try it on a bundled scenario
  clinit example app-startup | clinit advise -
  # A deep series shows which fields startup never reads
  clinit record --deep --runs 5 -o before -- java -jar app.jar
  clinit advise before

Exit status:
  1  a run deadlocks
  2  bad input or usage";

pub fn run(args: &Args) -> Result<ExitCode> {
    let scenario = args.how.locate(&args.scenario)?;
    let (output, format) = args.output.open(&[&args.scenario, &scenario])?;
    let input = Input::load(&scenario, &args.how.options())?;
    let run = input.run(Engine::Virtual, &args.how.options())?;
    let advised = Advised::of(&input, &args.how, &args.program, console::warning)?;
    let path = CriticalPath::of(&run);
    let mut recorded = input.report(&run, &path, args.top);
    recorded.own_code = &args.how.own;
    let report = advised.report(recorded);
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    args.how.unmatched_own_code(&input.scenario).for_each(console::warning);
    recorded.unexplained_sleep().iter().chain(&recorded.busy_machine()).for_each(console::warning);
    Ok(match stuck::deadlock(&advised.scenario, &advised.run) {
        Some(waits) => status::deadlock(&output, format_args!("the run deadlocks: {waits}")),
        None => status::finding_if(input.folder_deadlocks()),
    })
}
