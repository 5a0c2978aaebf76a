//! `clinit diff`.

mod recorded;
mod sides;

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, ensure};
use clinit_analysis::{
    diff::{Diff, Gate, Judge, Threshold, Verdict},
    profile::Profile,
};
use clinit_capture::Pattern;
use clinit_report::{DiffReport, HaltReport, HtmlReport, RunReport};
use clinit_runtime::masked_line;

use self::sides::{Halt, Outcome, Sides};
use crate::{
    args::{self, Format},
    console,
    input::{self, RunFlags},
    output::{Output, OutputFlags},
    status, stuck,
};

/// Compare two startups, and fail on a regression
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario, a folder of recordings, or - for standard input; with --record, a shell command
    base: PathBuf,
    /// The same, after the change
    head: PathBuf,
    /// Fail when a judged time is worse by more than this, with 95% confidence: 5%, 2ms, or 5%,2ms for more
    /// than both [default: 5%,2ms, and 0 between written scenarios]
    #[arg(long, value_name = "LIMIT", value_parser = threshold)]
    fail_over: Option<Threshold>,
    /// Judge startup, summed self time, or both [default: startup for recordings, both for other scenarios]
    #[arg(long, value_name = "TIME", value_parser = args::one_of(Judge::ALL, Judge::as_str))]
    judge: Option<Judge>,
    /// Fail when a class is initialized in every head run and in no base run
    #[arg(long)]
    fail_on_new: bool,
    /// Exit with 3 when the noise leaves it open
    #[arg(long)]
    strict: bool,
    /// Take BASE and HEAD as shell commands, and record them in turns after a warm-up of each
    #[arg(long, help_heading = "Recording")]
    record: bool,
    /// How many runs of each command [default: from 6 to 64, until there is a verdict]
    #[arg(long, value_name = "N", requires = "record", help_heading = "Recording", value_parser = args::count)]
    runs: Option<NonZeroU32>,
    /// Without --runs, begin no further runs after this long [default: 300s]
    #[arg(long, value_name = "TIME", value_parser = args::time_limit, requires = "record", conflicts_with = "runs", help_heading = "Recording")]
    budget: Option<Duration>,
    /// End startup at the first line of output that matches, then stop the program
    #[arg(long, value_name = "REGEX", requires = "record", help_heading = "Recording")]
    until_output: Option<Pattern>,
    /// Stop a run that takes longer than this, and say which initializers were open [default: 300s]
    #[arg(long, value_name = "TIME", value_parser = args::time_limit, requires = "record", help_heading = "Recording")]
    time_limit: Option<Duration>,
    /// The exit status of a good run, or several, such as 0,3 [default: 0]
    #[arg(long, value_name = "N", value_delimiter = ',', requires = "record", help_heading = "Recording")]
    expect_status: Vec<u8>,
    /// How to watch the JVMs of both sides
    #[arg(long, value_enum, default_value = "auto", requires = "record", help_heading = "Recording")]
    backend: crate::record::BackendName,
    /// Show the commands with the values of their options and their arguments, which may be secrets
    #[arg(long, requires = "record", help_heading = "Recording")]
    keep_values: bool,
    #[command(flatten)]
    how: RunFlags,
    /// How many classes to list in a table or in Markdown [default: 15]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<Format>,
}

const DEFAULT_BUDGET: Duration = Duration::from_secs(300);

const EXAMPLES: &str = "\
Examples:
  # Compare two folders that `clinit record --runs` filled
  clinit diff before after --fail-over 5ms --fail-on-new
  # Record two builds in turns, and write a comment for a pull request
  clinit diff --record 'java -jar old.jar' 'java -jar new.jar' -o comment.md

Exit status:
  1  a regression, or a run deadlocks
  2  bad input or usage, or a run fails or reaches its time limit
  3  with --strict, the noise leaves it open";

impl Args {
    fn gate(&self) -> Gate {
        let mut gate = Gate::default();
        (gate.fail_over, gate.fail_on_new, gate.judge) = (self.fail_over, self.fail_on_new, self.judge);
        gate.is_sequential = self.budget().is_some();
        gate
    }

    /// That of a sequential comparison.
    fn budget(&self) -> Option<Duration> {
        (self.record && self.runs.is_none()).then(|| self.budget.unwrap_or(DEFAULT_BUDGET))
    }

    /// The two sides, as they may be shown.
    fn names(&self) -> [String; 2] {
        let names = [&self.base, &self.head].map(|side| side.to_string_lossy());
        names.map(|name| if self.record && !self.keep_values { masked_line(&name) } else { name.into() })
    }
}

fn threshold(text: &str) -> Result<Threshold, String> {
    // Each needs its unit, or `0,5ms` with a decimal comma would pass for two limits.
    let both = |share: &str, time: &str| match (args::percentage(share), args::time(time)) {
        (Ok(part), Ok(ns)) if share.contains('%') && time.contains('s') => {
            Ok(Threshold::ShareWithFloor(part, ns))
        }
        _ => Err(String::new()),
    };
    match text.split_once(',') {
        Some((first, second)) => both(first, second).or_else(|_| both(second, first)),
        None => {
            args::percentage(text).map(Threshold::Share).or_else(|_| args::time(text).map(Threshold::Time))
        }
    }
    .map_err(|_| "write a percentage or a time, such as `5%` or `2ms`, or both: `5%,2ms`".into())
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (output, format, outcome);
    if args.record {
        let commands = [&args.base, &args.head]
            .map(|command| shlex::split(&command.to_string_lossy()).unwrap_or_default());
        let words: Vec<_> = commands.concat().into_iter().map(PathBuf::from).collect();
        (output, format) = args.output.open_beside(&words)?;
        outcome = recorded::in_turns(args, Sides::new(matches!(format, Format::Html)));
    } else {
        let is_read_twice = input::is_stdin(&args.base) && input::is_stdin(&args.head);
        ensure!(!is_read_twice, "standard input holds one scenario; give a file for the other side");
        let [base, head] = [args.how.locate(&args.base)?, args.how.locate(&args.head)?];
        (output, format) = args.output.open(&[&args.base, &args.head, &base, &head].map(Path::new))?;
        outcome = Sides::new(matches!(format, Format::Html)).load([&base, &head], &args.how)?;
    }
    let names = args.names();
    match outcome {
        Outcome::Runs(sides) => compare(args, &sides, [&names[0], &names[1]], &output, format),
        Outcome::Halt(halt) => report_halt(&halt, [&names[0], &names[1]], &output, format),
        Outcome::Failure(status) => {
            output.note_unwritten("report");
            Ok(status.into())
        }
    }
}

fn compare(
    args: &Args,
    sides: &Sides,
    names: [&str; 2],
    output: &Output,
    format: Format,
) -> Result<ExitCode> {
    let diff = sides.compare(args.gate())?;
    if !args.record && args.how.jvm.is_none() {
        require_the_same_jvm(&diff)?;
    }
    if diff.backends.len() > 1 {
        console::warning(format_args!(
            "the runs come from different back ends ({}), which see different classes at different costs; record both sides alike, with the same --backend",
            diff.backends.join(" and ")
        ));
    }
    let mut report = DiffReport::new(&diff, names);
    (report.top, report.budget) = (args.top, args.budget());
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Markdown => output.write(|out| report.write_markdown(out))?,
        Format::Html => {
            let [mut before, mut after] = sides.medians();
            let profiles = [before, after].map(|side| {
                let mut profile = Profile::default();
                profile.add(side.scenario, &args.how.options());
                profile
            });
            (before.profile, after.profile) = (Some(&profiles[0]), Some(&profiles[1]));
            (before.own_code, after.own_code) = (&args.how.own, &args.how.own);
            let mut page = HtmlReport::new(after);
            (page.before, page.diff) = (Some(before), Some(report));
            output.write(|out| page.write_html(out))?;
        }
    }
    Ok(match diff.verdict {
        Verdict::Inconclusive if args.strict => status::undecided(output, report.summary()),
        Verdict::Regressed => status::finding(output, report.summary()),
        _ => ExitCode::SUCCESS,
    })
}

/// Each side was recorded by itself, and of two JVMs that take about as long either may have been the longest.
fn require_the_same_jvm(diff: &Diff) -> Result<()> {
    let [Some(base), Some(head)] = &diff.jvms else { return Ok(()) };
    let Some(((one, count), (other, other_count))) = base.of_several.zip(head.of_several) else {
        return Ok(());
    };
    ensure!(
        one == other || count != other_count || base.main == head.main,
        "the base is a recording of JVM {one} ({}) and the head of JVM {other} ({}); pick one with --jvm {one} or --jvm {other}",
        base.main,
        head.main
    );
    Ok(())
}

fn report_halt(halt: &Halt, names: [&str; 2], output: &Output, format: Format) -> Result<ExitCode> {
    let report = HaltReport::new(names, halt.is_head, RunReport::new(&halt.scenario, &halt.run));
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Markdown => output.write(|out| report.write_markdown(out))?,
        Format::Html => {
            let mut page = HtmlReport::new(report.run);
            page.halt = Some(report);
            output.write(|out| page.write_html(out))?;
        }
    }
    let side = if halt.is_head { "head" } else { "base" };
    Ok(match stuck::deadlock(&halt.scenario, &halt.run) {
        Some(waits) => status::deadlock(output, format_args!("in the {side}, the run deadlocks: {waits}")),
        None => status::BAD_INPUT.into(),
    })
}
