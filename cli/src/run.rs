//! `clinit run`.

use std::{num::NonZeroU32, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::ValueEnum;
use clinit_report::{Column, GroupBy, RunReport};
use clinit_runtime::{Engine, Jitter, Options, Scenario, repeat};

use crate::{FINDING, args, console, output::Output};

/// Run a scenario, and report inclusive, exclusive and self time
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A .toml or .json scenario
    scenario: PathBuf,

    /// What makes time pass
    #[arg(long, value_enum, default_value = "virtual")]
    engine: EngineName,
    /// Share this many cores between the working threads [default: the scenario's, or no limit]
    #[arg(long, value_name = "N")]
    cores: Option<NonZeroU32>,
    /// The mark at which startup is over [default: the scenario's, or the main thread's end]
    #[arg(long, value_name = "MARK")]
    until: Option<String>,

    /// Also run it N times, for percentiles of startup time and the share of runs that deadlock
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000), help_heading = "Repeats")]
    runs: Option<u32>,
    /// In each of those runs, vary each step's time by up to this much, such as 10%
    #[arg(long, value_name = "P", value_parser = args::percentage, requires = "runs", help_heading = "Repeats")]
    jitter: Option<f64>,
    /// The seed of the jitter
    #[arg(long, value_name = "S", default_value_t = 0, requires = "runs", help_heading = "Repeats")]
    seed: u64,

    /// The order of the classes [default: self; start for whole JSON and CSV reports]
    #[arg(long, value_name = "COLUMN", value_parser = args::one_of(Column::ALL, Column::as_str), help_heading = "Output")]
    sort: Option<Column>,
    /// How many classes to list [default: 10 in a table, all otherwise]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    /// List sums over classes
    #[arg(long, value_name = "KEY", value_parser = args::one_of(GroupBy::ALL, GroupBy::as_str), help_heading = "Output")]
    group_by: Option<GroupBy>,
    /// Warn of each initializer with more self time than this
    #[arg(long, value_name = "TIME", default_value = "10ms", value_parser = args::time, help_heading = "Output")]
    slow: u64,
    /// [default: by the output file's extension, or table]
    #[arg(long, value_enum, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  clinit run javac.json                               where the startup went
  clinit run javac.json --group-by package --top 20   the same, by package
  clinit run app.toml --cores 2 --until first-frame   on a smaller device
  clinit run app.toml --runs 1000 --jitter 20%        how often it deadlocks
  clinit run javac.json -o report.json                every number, for a script";

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// Exact and deterministic
    Virtual,
    /// Real threads that spin, sleep and block
    Threads,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let output = Output::new(args.output.as_deref(), &[&args.scenario])?;
    let by_extension = || Format::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    let format = args.format.or_else(by_extension).unwrap_or(Format::Table);
    let jitter = Jitter::new(args.jitter.unwrap_or(0.0), args.seed).context("--jitter is at most 100%")?;
    let engine = match args.engine {
        EngineName::Virtual => Engine::Virtual,
        EngineName::Threads => Engine::Threads,
    };
    let mut options = Options::default();
    (options.cores, options.until) = (args.cores, args.until.clone());

    let scenario = Scenario::load(&args.scenario)?;
    let in_file = |mistake: clinit_runtime::Mistake| mistake.in_file(&args.scenario);
    let run = engine.run(&scenario, &options).map_err(in_file)?;
    let repeats = args.runs.map(|runs| repeat(&scenario, engine, &options, runs as usize, jitter));
    let repeats = repeats.transpose().map_err(in_file)?;

    let mut report = RunReport::new(&scenario, &run);
    (report.engine, report.repeats) = (engine, repeats.as_ref());
    let view = &mut report.view;
    (view.sort, view.top, view.group_by, view.slow_ns) = (args.sort, args.top, args.group_by, args.slow);
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Csv => output.write(|out| report.write_csv(out))?,
    }
    report.warnings().iter().for_each(console::warning);

    let deadlocked = !run.deadlock.is_empty() || repeats.is_some_and(|repeats| repeats.deadlocks > 0);
    Ok(if deadlocked { FINDING.into() } else { ExitCode::SUCCESS })
}
