//! `clinit advise`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clinit_analysis::{CriticalPath, advise, prediction_options};
use clinit_report::AdviceReport;
use clinit_runtime::Engine;

use crate::{
    args::TableOrJson,
    console,
    input::{Input, RunFlags},
    output::OutputFlags,
    status,
};

/// Try changes by simulation, and rank them by the startup time that they save
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  clinit record --runs 10 -o before -- java -jar app.jar\n  clinit advise before"
)]
pub struct Args {
    /// A .toml or .json scenario, or a folder of recordings
    scenario: PathBuf,
    #[command(flatten)]
    how: RunFlags,
    /// How many classes to list in a table [default: 10]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<TableOrJson>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (output, format) = args.output.open(&[&args.scenario])?;
    let input = Input::load(&args.scenario, &args.how.options())?;
    let options = prediction_options(&input.scenario, &args.how.options());
    let run = input.run(Engine::Virtual, &options)?;
    let advice = match input.blame(advise(&input.scenario, &run, &options)) {
        Err(error) if !run.deadlock.is_empty() => return Ok(status::deadlock(&error)),
        advice => advice?,
    };

    let path = CriticalPath::of(&run);
    let of_run = input.report(&run, &path, args.top);
    let report = AdviceReport::new(of_run, &advice);
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    of_run.unexplained_sleep().iter().for_each(console::warning);
    Ok(status::finding_if(input.folder_deadlocks()))
}
