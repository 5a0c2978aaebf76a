//! `clinit run`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use clinit_analysis::{CriticalPath, WhatIf, prediction_options};
use clinit_report::{Column, GroupBy, HtmlReport, RunReport};
use clinit_runtime::{Engine, Jitter, Schedule, repeat, replay};

use crate::{
    advised::Advised,
    args, console,
    input::{self, Input, RunFlags},
    output::OutputFlags,
    program::ProgramFlags,
    status, stuck,
    what_if::WhatIfFlags,
};

/// Run a scenario, and report where startup went and inclusive, exclusive and self time
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = input::HELP)]
    scenario: PathBuf,

    /// What makes time pass
    #[arg(long, value_enum, default_value = "virtual")]
    engine: EngineName,
    #[command(flatten)]
    how: RunFlags,
    /// Move one thread at a time, in the order that `clinit check --write-schedule` saved
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cores", "runs", "jitter", "seed", "preinit", "lazy", "background", "scale", "cache"])]
    schedule: Option<PathBuf>,

    /// Also run it N times, for percentiles of startup, inclusive, exclusive and self time, and the share of runs that deadlock
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000), help_heading = "Repeats")]
    runs: Option<u32>,
    /// In each of those runs, vary each step's time by up to this much, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = args::percentage, requires = "runs", help_heading = "Repeats")]
    jitter: Option<f64>,
    /// The seed of the jitter, and of the draws from ranges such as `work 1ms..3ms`
    #[arg(long, value_name = "S", default_value_t = 0, requires = "runs", help_heading = "Repeats")]
    seed: u64,

    /// The order of the classes [default: self; start for whole JSON and CSV reports]
    #[arg(long, value_name = "COLUMN", value_parser = args::one_of(Column::ALL, Column::as_str), help_heading = "Output")]
    sort: Option<Column>,
    /// How many classes to list [default: 10 in a table, all otherwise]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    /// List the sums of groups of classes, in place of the classes
    #[arg(long, value_name = "KEY", value_parser = args::one_of(GroupBy::ALL, GroupBy::as_str), help_heading = "Output")]
    group_by: Option<GroupBy>,
    /// Warn of initializers with more self time than this
    #[arg(long, value_name = "TIME", default_value = "10ms", value_parser = args::time, help_heading = "Output")]
    slow: u64,
    #[command(flatten)]
    output: OutputFlags<Format>,

    #[command(flatten)]
    what_if: WhatIfFlags,
    #[command(flatten)]
    program: ProgramFlags,
}

const EXAMPLES: &str = "\
Examples:
  # Try it on a bundled scenario
  clinit example app-startup | clinit run -
  # Where a recorded startup went, by package
  clinit run javac.json --group-by package --top 20
  # What two changes would save
  clinit run app.json --lazy Config --background '*.Fonts'
  # On a smaller device
  clinit run app.toml --cores 2 --until first-frame
  # How often it deadlocks
  clinit run app.toml --runs 1000 --jitter 20%
  # A timeline and a flame graph, for a browser
  clinit run javac.json -o report.html
  # Every number, for a script
  clinit run javac.json --format json

Exit status:
  1  a run deadlocks
  2  bad input or usage";

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// Exact and deterministic
    Virtual,
    /// Real threads that spin, sleep and block
    Threads,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
    /// One page that works offline (.html)
    #[value(alias = "htm")]
    Html,
    /// A trace for the Perfetto UI (.pftrace)
    #[value(aliases = ["pftrace", "perfetto-trace", "pb"])]
    Perfetto,
    /// Stacks weighted by self time, for flame graphs (.folded)
    #[value(alias = "collapsed")]
    Folded,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let located = args.how.locate(&args.scenario)?;
    let (output, format) = args.output.open(
        &[&args.scenario, &located]
            .into_iter()
            .chain(&args.schedule)
            .chain(args.program.files().iter().filter(|file| file.is_file()))
            .map(PathBuf::as_path)
            .collect::<Vec<_>>(),
    )?;
    if matches!(format, Format::Perfetto) && output.is_terminal() {
        bail!("a Perfetto trace is binary; write it to a file with `-o startup.pftrace`");
    }
    let jitter = Jitter::new(args.jitter.unwrap_or(0.0), args.seed).context("--jitter is at most 100%")?;
    let engine = match args.engine {
        EngineName::Virtual => Engine::Virtual,
        EngineName::Threads => Engine::Threads,
    };
    if args.schedule.is_some() {
        ensure!(
            engine == Engine::Virtual,
            "on real threads the system picks the order; drop --engine or --schedule"
        );
        ensure!(
            !args.scenario.is_dir(),
            "a schedule fits one scenario; name the file that `clinit check` gave"
        );
    }
    let mut options = args.how.options();
    let saving = |scenario: &_, run: &_| args.what_if.saving(scenario, run, &options);
    let input = Input::load_with_savings(&located, &options, saving)?;
    if !args.what_if.is_empty() {
        options = prediction_options(&input.scenario, &options);
    }
    let run = match &args.schedule {
        Some(file) => {
            let schedule = Schedule::load(file)?;
            schedule.turns(&input.scenario).map_err(|mistake| mistake.in_file(file))?;
            input.blame(replay(&input.scenario, &schedule, &options))?
        }
        None => input.run(engine, &options)?,
    };
    let mut warnings = Vec::new();
    let changes = input.blame(args.what_if.changes(&input.scenario, &run, &mut warnings))?;
    let what_if =
        (!changes.is_empty()).then(|| WhatIf::of(&input.scenario, &run, &changes, engine, &options));
    let what_if = input.blame(what_if.transpose())?;
    let mut report = match &what_if {
        Some(what_if) => RunReport::of_what_if(what_if, &changes, &run),
        None => RunReport::new(&input.scenario, &run),
    };
    if what_if.is_some() && !run.deadlock.is_empty() {
        warnings.push("the run deadlocks before the change".into());
    }

    let repeats = args.runs.map(|runs| repeat(report.scenario, engine, &options, runs as usize, jitter));
    let (repeats, path) = (input.blame(repeats.transpose())?, CriticalPath::of(report.run));
    (report.engine, report.scheduled, report.repeats) = (engine, args.schedule.is_some(), repeats.as_ref());
    (report.recordings, report.critical_path) = (input.recordings.as_ref(), Some(&path));
    warnings.extend(args.how.unmatched_own_code(&input.scenario));
    (report.own_code, report.profile) = (&args.how.own, Some(&input.profile));
    let view = &mut report.view;
    (view.sort, view.top, view.group_by, view.slow_ns) = (args.sort, args.top, args.group_by, args.slow);
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Csv => output.write(|out| report.write_csv(out))?,
        Format::Perfetto => output.write(|out| report.write_perfetto(out))?,
        Format::Folded => output.write(|out| report.write_folded(out))?,
        Format::Html => {
            let mut before = RunReport::new(&input.scenario, &run);
            (before.own_code, before.profile) = (report.own_code, report.profile);
            // A what-if is advice being tried, and a schedule is there for its deadlock.
            let is_as_written = what_if.is_none() && args.schedule.is_none();
            let advised = (is_as_written && run.deadlock.is_empty())
                .then(|| Advised::of(&input, &args.how, &args.program, |warning| warnings.push(warning)));
            let advised = advised.transpose()?.filter(|advised| advised.run.deadlock.is_empty());
            let mut page = HtmlReport::new(report);
            (page.before, page.warnings) = (what_if.is_some().then_some(before), &warnings);
            page.advice = advised.as_ref().map(|advised| advised.report(before));
            output.write(|out| page.write_html(out))?;
        }
    }

    if !args.program.classpath().is_empty() && (!matches!(format, Format::Html) || what_if.is_some()) {
        warnings.push(
            "--classpath has no effect: only the HTML page of an unchanged run gives advice; see `clinit advise`"
                .into(),
        );
    }
    warnings.iter().for_each(console::warning);
    report.warnings().iter().for_each(console::warning);

    Ok(match (stuck::deadlock(report.scenario, report.run), report.repeats) {
        (Some(waits), _) => status::finding(&output, format_args!("the run deadlocks: {waits}")),
        (_, Some(repeats)) if repeats.deadlocks > 0 => {
            status::finding(&output, format_args!("a deadlock ends {} of the runs", repeats.deadlocks))
        }
        _ => status::finding_if(input.folder_deadlocks()),
    })
}
