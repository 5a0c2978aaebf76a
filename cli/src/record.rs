//! `clinit record`.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::ValueEnum;
use clinit_capture::{Backend, Conclusion, EventLog, Options, Recorded, events, record};
use clinit_report::text::{count, time};
use clinit_runtime::{Format, simulate};

use crate::{console, output::Output};

/// Record the class initialization of an unmodified Java program as a scenario
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A .json or .toml file, or a folder. Further JVMs get FILE-2, FILE-3... [default: PROGRAM.clinit.json]
    #[arg(short, long, value_name = "FILE|DIR")]
    output: Option<PathBuf>,
    /// How to watch the JVM
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    /// Also save the agent's raw events beside each scenario, for a bug report
    #[arg(long)]
    keep_events: bool,
    /// A program that is a JVM or starts some, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

const EXAMPLES: &str = "\
Examples:
  clinit record -o javac.json -- javac Hello.java   then: clinit run javac.json
  clinit record -- mvn -o validate                  through a wrapper script, into mvn.clinit.json
  clinit record -o app.toml -- java -jar app.jar    a server: Ctrl-C stops it and saves

Exit status: the program's own, 128 + the signal if it was killed, 125 if nothing could be recorded.";

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    /// The best one that fits
    Auto,
    /// Wrap HotSpot's own functions: Linux on x86-64, JDK 17 to 25
    Native,
}

const NOTHING_RECORDED: u8 = 125;

const NO_JVM: &str = "the command started no JVM that loaded the agent
the agent travels in JAVA_TOOL_OPTIONS, which a script may clear and a container or a running daemon never sees";

pub fn run(args: &Args) -> Result<ExitCode> {
    let path = args.first_path();
    let format = Format::of(&path)?;
    Output::new(Some(&path), &[])?;
    let mut options = Options::default();
    options.backend = match args.backend {
        BackendName::Auto => Backend::Auto,
        BackendName::Native => Backend::Native,
    };

    let capture = match record(&args.command, &options, console::note) {
        Ok(capture) => capture,
        Err(error) => {
            console::error(error);
            return Ok(NOTHING_RECORDED.into());
        }
    };
    match capture.logs.len() {
        0 => console::error(NO_JVM),
        1 => {}
        jvms => console::note(format_args!("the command started {jvms} JVMs, and each gets its own file")),
    }
    let mut saved = 0;
    for log in &capture.logs {
        match save(log, &numbered(&path, saved + 1), format, args.keep_events) {
            Ok(()) => saved += 1,
            Err(error) => console::error(format_args!("{error:#}")),
        }
    }
    Ok(if saved == 0 { NOTHING_RECORDED } else { capture.status }.into())
}

impl Args {
    fn first_path(&self) -> PathBuf {
        // Not plain `PROGRAM.json`, which could be the program's own configuration.
        let program = self.command.first().and_then(|program| Path::new(program).file_stem());
        let mut default = program.unwrap_or("recording".as_ref()).to_owned();
        default.push(".clinit.json");
        match &self.output {
            Some(folder) if folder.is_dir() => folder.join(default),
            Some(file) => file.clone(),
            None => default.into(),
        }
    }
}

fn numbered(first: &Path, number: usize) -> PathBuf {
    if number == 1 {
        return first.into();
    }
    let mut name = first.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}."));
    name.push(first.extension().unwrap_or_default());
    first.with_file_name(name)
}

fn save(log: &EventLog, path: &Path, format: Format, keep_events: bool) -> Result<()> {
    if keep_events {
        let path = path.with_extension(events::file::EXTENSION);
        Output::new(Some(&path), &[])?.write(|out| out.write_all(log.as_bytes()))?;
    }
    let recorded = log.to_scenario()?;
    Output::new(Some(path), &[])?.write(|out| recorded.scenario.write(format, out))?;
    summarize(&recorded, path)
}

fn summarize(recorded: &Recorded, path: &Path) -> Result<()> {
    let run = simulate(&recorded.scenario, &Default::default()).context("the recording does not replay")?;
    console::note(format_args!(
        "recorded {} in {}: {} initialized, with {} of self time in a run of {}",
        recorded.main,
        path.display(),
        count(run.classes.len(), "class"),
        time(run.total.self_ns),
        time(run.wall_ns),
    ));
    match recorded.conclusion {
        Conclusion::Killed => console::warning("the JVM was killed or crashed, and the recording ends there"),
        Conclusion::OutOfSpace => {
            console::warning("the events ran out of space, and the recording ends early")
        }
        _ => {}
    }
    if !run.deadlock.is_empty() {
        console::warning("the program was deadlocked; `clinit run` shows who waited for whom");
    } else if run.total.unfinished > 0 {
        console::warning(format_args!(
            "{} had not finished",
            count(run.total.unfinished as usize, "initializer")
        ));
    }
    Ok(())
}
