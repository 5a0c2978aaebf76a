//! `clinit advise`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clinit_analysis::{Advice, CriticalPath, Dependencies, prediction_options};
use clinit_report::{AdviceReport, text::count};
use clinit_runtime::{Engine, Run};

use crate::{
    args::TableOrJson,
    console,
    input::{self, Input, RunFlags},
    output::OutputFlags,
    program::{ProgramFlags, warn},
    status,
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
    let (output, format) = args.output.open(&[&args.scenario])?;
    let mut input = Input::load(&args.scenario, &args.how.options())?;
    input.scenario = input.typical()?.into_owned();
    let options = prediction_options(&input.scenario, &args.how.options());
    let run = input.run(Engine::Virtual, &options)?;
    let code = dependencies(&args.program, &input, &run)?;
    let advice = match input.blame(Advice::of(&input.scenario, &run, &options, code.as_ref())) {
        Err(error) if !run.deadlock.is_empty() => return Ok(status::deadlock(&error)),
        advice => advice?,
    };

    let path = CriticalPath::of(&run);
    let of_run = input.report(&run, &path, args.top);
    let report = AdviceReport::new(of_run, &advice).with_code(code.as_ref());
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    of_run.unexplained_sleep().iter().for_each(console::warning);
    Ok(status::finding_if(input.folder_deadlocks()))
}

/// What `--classpath` says of the run's classes.
fn dependencies(flags: &ProgramFlags, input: &Input, run: &Run) -> Result<Option<Dependencies>> {
    let class_path = flags.classpath();
    if class_path.is_empty() {
        return Ok(None);
    }
    let program = flags.read(&class_path)?;
    let code = Dependencies::of(&input.scenario, run, &program);
    warn(&program.warnings());
    let (known, unknown) = (code.known_classes(run), code.unknown_classes());
    ensure!(
        known > 0 || unknown == 0,
        "--classpath has none of the scenario's classes; give the one that it ran with"
    );
    if unknown > 0 {
        console::warning(format_args!(
            "--classpath lacks {} of the scenario's {}; the ranges assume that those use no other",
            unknown,
            count(known + unknown, "class")
        ));
    }
    Ok(Some(code))
}
