//! `clinit check`.

mod baseline;
mod code;
mod prove;
mod scenario;
mod sources;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, bail, ensure};
use clinit_report::text::count;

use crate::{args::TableOrJson, output::OutputFlags};

/// Find initializers that can deadlock, or read a static field before it is set
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Jars, APKs, bundles, AARs, jmods, class or dex files, or folders; or one scenario, with - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    code: code::CodeFlags,
    #[command(flatten)]
    output: OutputFlags<Format>,
    #[command(flatten)]
    scenario: scenario::ScenarioFlags,
}

const EXAMPLES: &str = "\
Examples:
  # Find deadlocks, and show each on a JVM
  clinit check app.jar --classpath 'lib/*' --prove
  # Accept today's findings once; from then on, fail only on new ones
  clinit check app.jar --write-baseline clinit-baseline.json
  clinit check app.jar --baseline clinit-baseline.json -o clinit.sarif
  # Fail on hazards that need a condition too, such as a system property
  clinit check app.jar --strict
  # Try every schedule of a scenario, and replay the one that hangs
  clinit example rare-deadlock > rare.toml
  clinit check rare.toml --write-schedule hang.json
  clinit run rare.toml --schedule hang.json

Exit status:
  1  a finding that no baseline lists; with --strict, a possible hazard too
  2  bad input or usage
  3  nothing was found, but an input is damaged or a search ran out of budget";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    /// For code scanning (.sarif)
    Sarif,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let Some(path) = args.inputs.iter().find(|input| scenario::is_scenario(input)) else {
        ensure!(
            args.scenario.is_empty(),
            "--budget and --write-schedule are for a scenario, not for compiled code"
        );
        return code::run(&args.inputs, &args.code, &args.output);
    };
    ensure!(args.inputs.len() == 1, "{} is a scenario, which is checked alone", path.display());
    ensure!(
        args.code.is_empty(),
        "a scenario takes only --budget and --write-schedule; the other flags are for compiled code"
    );
    let (output, format) = args.output.open(&[path])?;
    let format = match format {
        Format::Table => TableOrJson::Table,
        Format::Json => TableOrJson::Json,
        Format::Sarif => bail!("SARIF is for compiled code; a scenario's report is a table or JSON"),
    };
    scenario::run(path, &args.scenario, &output, format)
}

/// Such as `2 new findings and 1 new possible hazard`.
fn counted([findings, possible]: [usize; 2], adjective: &str) -> String {
    let both = [(findings, "finding"), (possible, "possible hazard")]
        .map(|(number, kind)| count(number, &format!("{adjective}{kind}")));
    match (findings, possible) {
        (_, 0) => both[0].clone(),
        (0, _) => both[1].clone(),
        _ => both.join(" and "),
    }
}
