//! `clinit import`.

mod trace;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clinit_analysis::Estimate;
use clinit_capture::Trace;
use clinit_report::text::count;
use clinit_runtime::Format;

use crate::{
    console,
    output::Output,
    program::{ProfileFlags, ProgramFlags, warn},
};

const MISSING_NAMED: usize = 3;

/// Make a scenario: estimate it from bytecode, or read it from an ART or JFR trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// APKs, bundles, AARs, jars, dex or class files, or folders; or one .trace or .jfr file
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where startup begins: a class, or CLASS#METHOD; may be repeated [default: what the manifest names,
    /// and the profile's startup classes]
    #[arg(long = "entry", value_name = "CLASS")]
    entries: Vec<String>,
    /// The scenario to write, .json or .toml
    #[arg(short, long, value_name = "SCENARIO")]
    output: PathBuf,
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
  # Read a method trace from a device
  clinit import start.trace --classpath app.apk -o app.json
  # Read a flight recording of JDK 25
  clinit import start.jfr -o app.json";

pub fn run(args: &Args) -> Result<ExitCode> {
    let format = Format::of(&args.output).map_err(|mistake| mistake.in_file(&args.output))?;
    let read = [args.inputs.clone(), args.program.files(), args.profile.profiles.clone()].concat();
    let output = Output::for_scenario(&args.output, &read.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    if let Some(path) = args.inputs.iter().find(|input| Trace::is_one(input)) {
        ensure!(
            args.inputs.len() == 1,
            "{} is a trace, which is imported alone; give its app with --classpath",
            path.display()
        );
        ensure!(
            args.entries.is_empty() && args.profile.profiles.is_empty(),
            "--entry and --profile are for an estimate; a trace says what ran"
        );
        let (scenario, summary) = trace::import(path, &args.program)?;
        output.write(|out| scenario.write(format, out))?;
        console::note(format_args!("{summary}; see `clinit run {}`", console::shell_word(&args.output)));
        return Ok(ExitCode::SUCCESS);
    }
    let program = args.program.read(&args.inputs)?;
    let usage = args.profile.usage(&program)?;
    let estimate = Estimate::of(&program, &args.entries, usage.as_ref());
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
    console::note(format_args!(
        "estimated {} with {}, starting from {start}; see `clinit run {}`",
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
    if estimate.reflective_calls > 0 {
        console::note(format_args!("not followed: {}", count(estimate.reflective_calls, "reflective call")));
    }
}
