//! `clinit advise`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clinit_analysis::{Advice, CriticalPath, prediction_options};
use clinit_report::AdviceReport;
use clinit_runtime::Engine;

use crate::{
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
  # Several runs even out the noise, and the program's code narrows the ranges
  clinit record --runs 10 -o before -- java -jar app.jar
  clinit advise before --classpath app.jar

Exit status:
  1  a run deadlocks
  2  bad input or usage";

pub fn run(args: &Args) -> Result<ExitCode> {
    let scenario = args.how.locate(&args.scenario)?;
    let (output, format) = args.output.open(&[&args.scenario, &scenario])?;
    let mut input = Input::load(&scenario, &args.how.options())?;
    // Before the times are changed, since the waits for a core belong to the recorded ones.
    let recorded = input.run(Engine::Virtual, &args.how.options())?;
    let busy = input
        .report(&recorded, &CriticalPath::of(&recorded), None)
        .busy_machine()
        .map(|warning| warning.to_string());
    input.scenario = input.typical()?.into_owned();
    let options = prediction_options(&input.scenario, &args.how.options());
    let run = input.run(Engine::Virtual, &options)?;
    let code = args.program.dependencies(&input.scenario, &run, console::warning)?;
    let deadlock = stuck::deadlock(&input.scenario, &run);
    let advice = match deadlock {
        Some(_) => Advice::default(),
        None => input.blame(Advice::of(&input.scenario, &run, &options, code.as_ref()))?,
    };

    let path = CriticalPath::of(&run);
    let of_run = input.report(&run, &path, args.top);
    let report = AdviceReport::new(of_run, &advice).with_code(code.as_ref());
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    of_run.unexplained_sleep().iter().for_each(console::warning);
    busy.iter().for_each(console::warning);
    Ok(match deadlock {
        Some(waits) => status::deadlock(&output, format_args!("the run deadlocks: {waits}")),
        None => status::finding_if(input.folder_deadlocks()),
    })
}
