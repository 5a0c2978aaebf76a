//! `clinit diff`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::ValueEnum;
use clinit_analysis::{Diff, Gate, Profile, Threshold, Verdict};
use clinit_report::DiffReport;
use clinit_runtime::Engine;

use crate::{
    args,
    input::{self, Input, RunFlags},
    output::OutputFlags,
    status,
};

/// Compare two startups, and fail on a regression
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario or a folder of recordings; with --record, a shell command
    base: PathBuf,
    /// The same, after the change
    head: PathBuf,
    /// Fail when startup or summed self time is worse by more than this, such as 5% or 2ms, with 95% confidence
    /// [default: 5% for recordings, 0 for written scenarios]
    #[arg(long, value_name = "LIMIT", value_parser = threshold)]
    fail_over: Option<Threshold>,
    /// Fail when a class is initialized in every head run and in no base run
    #[arg(long)]
    fail_on_new: bool,
    /// Exit with 3 when the noise leaves it open
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    how: RunFlags,
    /// How many classes to list in a table or in Markdown [default: 15]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<Format>,
}

const EXAMPLES: &str = "\
Examples:
  clinit diff before after --fail-over 5ms --fail-on-new
  clinit diff --record 'java -jar old.jar' 'java -jar new.jar' --runs 20 -o comment.md";

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    #[value(alias = "md")]
    Markdown,
}

fn threshold(text: &str) -> Result<Threshold, String> {
    args::percentage(text)
        .map(Threshold::Share)
        .or_else(|_| args::time(text).map(Threshold::Time))
        .map_err(|_| "write a percentage or a time, such as `5%` or `2ms`".into())
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let sides = [input::files(&args.base)?, input::files(&args.head)?];
    let (output, format) = args.output.open(&sides.concat())?;
    let (options, mut profiles) = (args.how.options(), [Vec::new(), Vec::new()]);
    for (files, profiles) in sides.iter().zip(&mut profiles) {
        for file in files {
            let input = Input::from_file(file)?;
            let run = input.run(Engine::Virtual, &options)?;
            match input.blame(Profile::of(&input.scenario, &run)) {
                Err(error) if !run.deadlock.is_empty() => return Ok(status::deadlock(&error)),
                profile => profiles.push(profile?),
            }
        }
    }
    let mut gate = Gate::default();
    (gate.fail_over, gate.fail_on_new) = (args.fail_over, args.fail_on_new);
    let diff = Diff::between(&profiles[0], &profiles[1], gate)?;

    let names = [&args.base, &args.head].map(|side| side.to_string_lossy());
    let mut report = DiffReport::new(&diff, [&names[0], &names[1]]);
    report.top = args.top;
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Markdown => output.write(|out| report.write_markdown(out))?,
    }
    Ok(match diff.verdict {
        Verdict::Inconclusive if args.strict => status::UNDECIDED.into(),
        verdict => status::finding_if(verdict == Verdict::Regressed),
    })
}
