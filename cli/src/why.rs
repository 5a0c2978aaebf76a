//! `clinit why`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clinit_analysis::{CriticalPath, Why};
use clinit_report::{RunReport, WhyReport};
use clinit_runtime::Engine;

use crate::{
    args::TableOrJson,
    console,
    input::{Input, RunFlags},
    output::OutputFlags,
    status,
};

/// Show who triggered a class, what it triggered, and who waited for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clinit why ObjectMapper app.json")]
pub struct Args {
    /// Its name, or a suffix that only it has
    class: String,
    /// A .toml or .json scenario, or a folder of recordings
    scenario: PathBuf,
    #[command(flatten)]
    how: RunFlags,
    /// How many triggered classes and waits to list in a table [default: 10]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<TableOrJson>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (output, format) = args.output.open(&[&args.scenario])?;
    let options = args.how.options();
    let input = Input::load(&args.scenario, &options)?;
    let run = input.run(Engine::Virtual, &options)?;
    if !run.deadlock.is_empty() {
        console::warning("the run deadlocks; `clinit run` shows who waits for whom");
    }
    let (why, path) = (input.blame(Why::of(&input.scenario, &run, &args.class))?, CriticalPath::of(&run));

    let mut of_run = RunReport::new(&input.scenario, &run);
    (of_run.critical_path, of_run.recordings, of_run.view.top) =
        (Some(&path), input.recordings.as_ref(), args.top);
    let report = WhyReport::new(of_run, &why);
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    Ok(status::finding_if(!run.deadlock.is_empty() || input.folder_deadlocks()))
}
