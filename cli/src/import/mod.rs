//! `clinit import`.

pub mod system_traces;
pub mod trace;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, bail, ensure};
use clinit_analysis::Estimate;
use clinit_capture::{SystemTrace, Trace};
use clinit_report::text::count;
use clinit_runtime::Format;

use crate::{
    console,
    output::Output,
    program::{ProfileFlags, ProgramFlags, warn},
};

const MISSING_NAMED: usize = 3;

/// Make a scenario: estimate it from bytecode, or read it from a Perfetto, ART or JFR trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// APKs, bundles, AARs, jars, dex or class files, or folders; or a trace; or a folder of Perfetto traces
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where startup begins: a class, or CLASS#METHOD; may be repeated [default: what the manifest names,
    /// and the profile's startup classes]
    #[arg(long = "entry", value_name = "CLASS")]
    entries: Vec<String>,
    /// The scenario to write, .json or .toml; for several traces, a folder
    #[arg(short, long, value_name = "SCENARIO")]
    output: PathBuf,
    /// The value of SDK_INT for an estimate [default: the traced device's, or the app's target]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000), help_heading = "Android")]
    api_level: Option<u32>,
    /// The process of a Perfetto trace, by name or id [default: that of the launched app]
    #[arg(long, value_name = "NAME", help_heading = "Android")]
    process: Option<String>,
    /// Of a Macrobenchmark folder, the traces of the benchmark that has this in its name
    #[arg(long, value_name = "NAME", help_heading = "Android")]
    benchmark: Option<String>,
    #[command(flatten)]
    program: ProgramFlags,
    #[command(flatten)]
    profile: ProfileFlags,
}

const EXAMPLES: &str = "\
Examples:
  # Estimate what an app initializes at startup, and look at it
  clinit import app-release.apk --mapping mapping.txt -o app.json
  clinit run app.json
  # The same for a JVM program
  clinit import app.jar --classpath 'lib/*' --entry shop.Main -o app.json
  # Read the iterations of a Macrobenchmark as a series
  clinit import traces --classpath app.apk --mapping mapping.txt -o before
  # Read a method trace from a device
  clinit import start.trace --classpath app.apk -o app.json
  # Read a flight recording of JDK 25
  clinit import start.jfr -o app.json";

impl Args {
    fn open_output(&self) -> Result<(Output, Format)> {
        let format = Format::of(&self.output).map_err(|mistake| mistake.in_file(&self.output))?;
        let read = [self.inputs.clone(), self.program.files(), self.profile.profiles.clone()].concat();
        Ok((
            Output::for_scenario(&self.output, &read.iter().map(PathBuf::as_path).collect::<Vec<_>>())?,
            format,
        ))
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let system_traces = |input: &PathBuf| match system_traces::in_folder(input) {
        _ if SystemTrace::is_one(input) => Ok(vec![input.clone()]),
        // With a file as the output, the folder is one of code.
        none if none.is_empty() && Format::of(&args.output).is_err() => system_traces::below(input),
        files => Ok(files),
    };
    let found = args.inputs.iter().map(system_traces).collect::<Result<Vec<_>>>()?;
    if found.iter().all(|files| !files.is_empty()) {
        system_traces::import(found.concat(), args.inputs.len() > 1 || args.inputs[0].is_dir(), args)?;
        return Ok(ExitCode::SUCCESS);
    }
    let trace =
        args.inputs.iter().zip(&found).find(|(input, files)| !files.is_empty() || Trace::is_one(input));
    if let Some((path, _)) = trace.filter(|_| args.inputs.len() > 1) {
        bail!("{} is a trace, which is imported alone; give its app with --classpath", path.display());
    }
    ensure!(
        args.process.is_none() && args.benchmark.is_none(),
        "--process and --benchmark are for Perfetto traces, and no input is one"
    );
    if let Some((path, _)) = trace {
        return trace::import(path, args).map(|()| ExitCode::SUCCESS);
    }
    let (output, format) = args.open_output()?;
    let program = args.program.read(&args.inputs).or_else(|error| {
        let has_traces = system_traces::below(&args.inputs[0]).is_ok_and(|traces| !traces.is_empty());
        ensure!(
            !has_traces,
            "{} has traces, which make a series, so the output is a folder",
            args.inputs[0].display()
        );
        Err(error)
    })?;
    let usage = args.profile.usage(&program)?;
    let estimate = Estimate::at_api_level(&program, &args.entries, usage.as_ref(), args.api_level);
    warn(&program.warnings());
    let estimate = estimate?;
    output.write(|out| estimate.scenario.write(format, out))?;
    summarize(&estimate, args);
    Ok(ExitCode::SUCCESS)
}

fn summarize(estimate: &Estimate, args: &Args) {
    let missing = &estimate.missing_classes;
    let start = match &estimate.entries[..] {
        [] => "the profile".into(),
        [first, _, _, ..] => format!("{first} and {} more", estimate.entries.len() - 1),
        entries => entries.join(" and "),
    };
    let level = estimate.api_level.map(|level| format!(" at API level {level}")).unwrap_or_default();
    console::note(format_args!(
        "estimated {} with {}{level}, starting from {start}; see `clinit run {}`",
        count(estimate.classes, "class"),
        count(estimate.initializers, "initializer"),
        console::shell_word(&args.output)
    ));
    if estimate.profile_lacks_entries {
        let way_out =
            if args.profile.profiles.is_empty() { ", and --no-own-profile leaves them out" } else { "" };
        console::warning(format_args!(
            "the profile names none of the app's own entries, so it seems to hold only its libraries' rules; their classes are \
             added although they may not start{way_out}"
        ));
    }
    for entry in &estimate.idle_entries {
        console::warning(format_args!(
            "{entry} has no `main` and no Android lifecycle method, so it is only initialized; to run a method, write --entry '{entry}#METHOD'"
        ));
    }
    if !missing.is_empty() {
        // Every app lacks the platform's classes, so the others say more.
        let (platform, others): (Vec<_>, Vec<_>) =
            missing.iter().map(String::as_str).partition(|name| clinit_analysis::has_platform_name(name));
        let examples: Vec<_> = others.iter().chain(&platform).take(MISSING_NAMED).copied().collect();
        console::note(format_args!(
            "not followed: {} that the program lacks, {} of them the platform's, such as {}",
            count(missing.len(), "class"),
            platform.len(),
            examples.join(", ")
        ));
    }
    estimate.not_followed.iter().for_each(|phrase| console::note(format_args!("not followed: {phrase}")));
    if estimate.reflective_calls > 0 {
        console::note(format_args!("not followed: {}", count(estimate.reflective_calls, "reflective call")));
    }
}
