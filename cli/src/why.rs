//! `clinit why`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clinit_analysis::{CriticalPath, Why};
use clinit_report::WhyReport;
use clinit_runtime::Engine;

use crate::{
    args::TableOrJson,
    console,
    input::{self, Input, RunFlags},
    output::OutputFlags,
    status, stuck,
};

/// Show who asked for a class, where its initializer spent its time, and who waited for it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The class's name, or a suffix that only it has
    class: String,
    #[arg(help = input::HELP)]
    scenario: PathBuf,
    #[command(flatten)]
    how: RunFlags,
    /// How many lines, triggered classes and waits to list in a table [default: 10]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<TableOrJson>,
}

const EXAMPLES: &str = "\
Examples:
  # Try it on a bundled scenario
  clinit example app-startup | clinit why Mapper -
  # Who first needs a class of the compiler
  clinit record -o javac.json -- javac Hello.java
  clinit why BaseFileManager javac.json
  # The lines of an initializer, and which of its fields startup reads
  clinit record --deep --runs 5 -o deep -- java -jar app.jar
  clinit why Config deep

Exit status:
  1  a run deadlocks
  2  bad input or usage";

pub fn run(args: &Args) -> Result<ExitCode> {
    let scenario = args.how.locate(&args.scenario)?;
    let (output, format) = args.output.open(&[&args.scenario, &scenario])?;
    let options = args.how.options();
    let input = Input::load(&scenario, &options)?;
    let run = input.run(Engine::Virtual, &options)?;
    if !run.deadlock.is_empty() {
        console::warning("the run deadlocks; `clinit run` shows who waits for whom");
    }
    let (why, path) = (input.blame(Why::of(&input.scenario, &run, &args.class))?, CriticalPath::of(&run));

    let mut of_run = input.report(&run, &path, args.top);
    args.how.unmatched_own_code(&input.scenario).for_each(console::warning);
    of_run.own_code = &args.how.own;
    let report = WhyReport::new(of_run, &why);
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    Ok(match stuck::deadlock(&input.scenario, &run) {
        Some(waits) => status::finding(&output, format_args!("the run deadlocks: {waits}")),
        None => status::finding_if(input.folder_deadlocks()),
    })
}
