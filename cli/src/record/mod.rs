//! `clinit record`.

mod folder;
mod jvms;
mod progress;
mod repeated;
mod series;

use std::{
    ffi::OsString,
    num::NonZeroU32,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result};
use clap::{ValueEnum, ValueHint};
use clinit_capture::{Backend, Conclusion, Milestone, Options, Pattern, Recorded};
use clinit_report::text::{count, time};
use clinit_runtime::{Format, simulate};

pub use self::{
    progress::Echo,
    series::{Cause, Series, Stop},
};
use crate::{args, console, interrupt, output::Output, stuck};

/// Record the class initialization of an unmodified Java program as a scenario
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A .json or .toml file, or a folder. Further JVMs get NAME.jvm-2.json and so on [default: PROGRAM.clinit.json]
    #[arg(short, long, value_name = "FILE|DIR")]
    output: Option<PathBuf>,
    /// After a warm-up, record this many runs into a folder, in place of its earlier series [default folder:
    /// PROGRAM.clinit]
    #[arg(long, value_name = "N", value_parser = args::count)]
    runs: Option<NonZeroU32>,
    /// End startup at the first line of output that matches, then stop the program
    #[arg(long, value_name = "REGEX")]
    until_output: Option<Pattern>,
    /// Stop a run that takes longer than this, such as 60s, and say which initializers were open
    #[arg(long, value_name = "TIME", value_parser = args::time_limit)]
    time_limit: Option<Duration>,
    /// The exit status of a good run of a series, or several, such as 0,3 [default: 0]
    #[arg(long, value_name = "N", value_delimiter = ',', requires = "runs")]
    expect_status: Vec<u8>,
    /// How to watch the JVM
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    /// Also save the agent's raw events beside each scenario, for a bug report
    #[arg(long)]
    keep_events: bool,
    /// A program that is a JVM or starts some, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

const EXAMPLES: &str = "\
Examples:
  # Record a program, and see where its startup went
  clinit record -o javac.json -- javac Hello.java
  clinit run javac.json
  # Through a wrapper script, into mvn.clinit.json
  clinit record -- mvn -o validate
  # A server: Ctrl-C stops it and saves
  clinit record -o app.json -- java -jar app.jar
  # Ten starts of a server, each up to a line of its log
  clinit record --runs 10 -o before --until-output Started -- java -jar app.jar

Exit status:
  The program's own, or 128 + the signal that killed it
  0    --until-output stopped it
  2    bad usage
  124  --time-limit stopped it
  125  nothing could be recorded";

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    /// The best one that fits
    Auto,
    /// Wrap HotSpot's own functions: Linux on x86-64, JDK 17 to 25
    Native,
    /// Rewrite each initializer as it loads: JDK 8 to 25. It sees less, and costs more
    Portable,
}

const OUT_OF_TIME: u8 = 124;
const NOTHING_RECORDED: u8 = 125;

pub fn run(args: &Args) -> Result<ExitCode> {
    match (args.runs, &args.output) {
        (Some(runs), Some(folder)) => repeated::run(args, runs.get(), folder),
        (Some(runs), None) => repeated::run(args, runs.get(), &args.default_name(".clinit")),
        (None, Some(folder)) if folder.is_dir() => {
            once(args, &folder.join(args.default_name(".clinit.json")))
        }
        (None, Some(file)) => once(args, file),
        (None, None) => once(args, &args.default_name(".clinit.json")),
    }
}

impl Args {
    /// Not plain `PROGRAM.json`, which could be the program's own configuration.
    fn default_name(&self, suffix: &str) -> PathBuf {
        let program = self.command.first().and_then(|program| Path::new(program).file_stem());
        let mut name = program.unwrap_or("recording".as_ref()).to_owned();
        name.push(suffix);
        name.into()
    }

    fn options(&self) -> Options<'static> {
        let mut options = Options::default();
        options.until_output.clone_from(&self.until_output);
        options.time_limit = self.time_limit;
        options.backend = match self.backend {
            BackendName::Auto => Backend::Auto,
            BackendName::Native => Backend::Native,
            BackendName::Portable => Backend::Portable,
        };
        options
    }
}

fn once(args: &Args, path: &Path) -> Result<ExitCode> {
    Format::of(path)?;
    Output::new(Some(path), &[])?;
    anyhow::ensure!(
        !path.with_file_name(folder::LIST).exists(),
        "{} would mix with the series of runs in its folder\nadd --runs to replace the series, or choose another place",
        path.display()
    );
    let recorded = interrupt::recorder().and_then(|mut recorder| {
        Ok((recorder.record(&args.command, &args.options(), console::note)?, recorder.interruption()))
    });
    let Ok((capture, signal)) = recorded.inspect_err(|error| console::error(error)) else {
        return Ok(NOTHING_RECORDED.into());
    };
    if signal.is_some() && capture.logs.is_empty() {
        console::error("the command was interrupted before it started a JVM");
        return Ok(NOTHING_RECORDED.into());
    }
    let (mut status, matched) = (capture.status, capture.matched);
    let expired = args.time_limit.filter(|_| capture.timed_out);
    expired.inspect(|&limit| console::error(jvms::out_of_time(limit)));
    let (jvms, missing) = jvms::of(capture);
    missing.iter().for_each(|missing| console::error(&missing.reason));
    if jvms.len() > 1 {
        console::note(format_args!("the command started {} JVMs, and each gets its own file", jvms.len()));
    }
    let report =
        |result: Result<()>| result.inspect_err(|error| console::error(format_args!("{error:#}"))).is_ok();
    if args.keep_events {
        let logs =
            jvms.iter().map(|jvm| &jvm.log).chain(missing.iter().filter_map(|missing| missing.log.as_ref()));
        logs.zip(1..).for_each(|(log, number)| _ = report(jvms::save_events(log, &numbered(path, number))));
    }
    let mut saved = 0;
    for (jvm, path) in jvms.iter().zip((1..).map(|number| numbered(path, number))) {
        saved += usize::from(report(jvm.save(&path).and_then(|()| summarize(&jvm.recorded, &path))));
    }

    match (&args.until_output, jvms.first().map(|main| main.recorded.milestone)) {
        _ if expired.is_some() => status = OUT_OF_TIME,
        (Some(pattern), _) if !matched => {
            let reason;
            (reason, status) = jvms::unmatched(pattern, status);
            console::error(reason);
        }
        (Some(_), Some(None)) => {
            console::error(jvms::NO_MILESTONE);
            status = NOTHING_RECORDED;
        }
        (Some(_), Some(Some(milestone))) => {
            if milestone == Milestone::TimeOnly {
                console::warning(jvms::TIME_ONLY);
            }
            status = 0;
        }
        _ => {}
    }
    Ok(if saved == 0 { NOTHING_RECORDED } else { status }.into())
}

fn numbered(first: &Path, number: usize) -> PathBuf {
    if number == 1 {
        return first.into();
    }
    let mut name = first.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".jvm-{number}."));
    name.push(first.extension().unwrap_or_default());
    first.with_file_name(name)
}

fn summarize(recorded: &Recorded, path: &Path) -> Result<()> {
    let run = simulate(&recorded.scenario, &Default::default()).context("the recording does not replay")?;
    let recording = recorded.scenario.info().recording.as_ref();
    console::note(format_args!(
        "recorded {} in {}: {} initialized, with {} of self time in a run of {}{} ({} back end)",
        recorded.main,
        path.display(),
        count(run.classes.len(), "class"),
        time(run.total.self_ns),
        time(run.wall_ns),
        recorded
            .milestone
            .and(run.startup_ns())
            .map(|ns| format!(", ready at {}", time(ns)))
            .unwrap_or_default(),
        recording.and_then(|recording| recording.backend.as_deref()).unwrap_or("unknown"),
    ));
    match recorded.conclusion {
        Conclusion::Killed if recorded.milestone.is_none() => {
            console::warning("the JVM was killed or crashed, and the recording ends there")
        }
        Conclusion::OutOfSpace => {
            console::warning("the events ran out of space, and the recording ends early")
        }
        _ => {}
    }
    if let Some(waits) = stuck::deadlock(&recorded.scenario, &run) {
        console::warning(format_args!("the program was deadlocked: {waits}; `clinit run` shows more"));
    } else if recorded.milestone.is_none() {
        stuck::unfinished(&recorded.scenario, &run).into_iter().for_each(console::warning);
    }
    Ok(())
}
