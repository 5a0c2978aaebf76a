//! `clinit diff`.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clinit_analysis::diff::{Diff, Gate, RunCosts, Threshold, Verdict};
use clinit_capture::{Options, Pattern};
use clinit_report::{DiffReport, HtmlReport, RunReport};
use clinit_runtime::{Engine, Mistake, Run, Scenario, simulate};

use crate::{
    args, console,
    input::{self, Input, RunFlags},
    output::OutputFlags,
    record::{Cause, Echo, Series, Stop},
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
    /// Fail when startup or summed self time is worse by more than this, with 95% confidence: 5%, 2ms, or
    /// 5%,2ms for more than both [default: 5%,2ms for recordings, 0 for written scenarios]
    #[arg(long, value_name = "LIMIT", value_parser = threshold)]
    fail_over: Option<Threshold>,
    /// Fail when a class is initialized in every head run and in no base run
    #[arg(long)]
    fail_on_new: bool,
    /// Exit with 3 when the noise leaves it open
    #[arg(long)]
    strict: bool,
    /// Take BASE and HEAD as shell commands, and record them in turns after a warm-up of each
    #[arg(long, help_heading = "Recording")]
    record: bool,
    /// How many runs of each command [default: 10]
    #[arg(long, value_name = "N", requires = "record", help_heading = "Recording", value_parser = args::count)]
    runs: Option<NonZeroU32>,
    /// End startup at the first line of output that matches, then stop the program
    #[arg(long, value_name = "REGEX", requires = "record", help_heading = "Recording")]
    until_output: Option<Pattern>,
    /// Stop a run that takes longer than this, and say which initializers were open [default: 300s]
    #[arg(long, value_name = "TIME", value_parser = args::time_limit, requires = "record", help_heading = "Recording")]
    time_limit: Option<Duration>,
    /// The exit status of a good run, or several, such as 0,3 [default: 0]
    #[arg(long, value_name = "N", value_delimiter = ',', requires = "record", help_heading = "Recording")]
    expect_status: Vec<u8>,
    #[command(flatten)]
    how: RunFlags,
    /// How many classes to list in a table or in Markdown [default: 15]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<Format>,
}

const DEFAULT_RUNS: u32 = 10;
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);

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

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    #[value(alias = "md")]
    Markdown,
    /// One page with the median run of each side
    #[value(alias = "htm")]
    Html,
}

/// The runs of the base or of the head.
#[derive(Default)]
struct Side {
    costs: Vec<RunCosts>,
    /// The runs themselves, if one is to be shown.
    whole: Option<Vec<(Scenario, Run)>>,
}

impl Side {
    fn add(&mut self, scenario: Scenario, run: Run, costs: RunCosts) {
        self.costs.push(costs);
        if let Some(whole) = &mut self.whole {
            whole.push((scenario, run));
        }
    }

    fn median(&self) -> RunReport<'_> {
        let mut runs: Vec<_> = self.whole.iter().flatten().collect();
        runs.sort_by_key(|(_, run)| run.startup_ns());
        let (scenario, run) = runs[(runs.len() - 1) / 2];
        RunReport::new(scenario, run)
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
    let is_read_twice = !args.record && input::is_stdin(&args.base) && input::is_stdin(&args.head);
    ensure!(!is_read_twice, "standard input holds one scenario; give a file for the other side");
    let files = match args.record {
        true => Default::default(),
        false => [input::files(&args.base)?, input::files(&args.head)?],
    };
    let (output, format) =
        args.output.open(&[&*args.base, &*args.head][..if args.record { 0 } else { 2 }])?;
    let mut sides =
        [(); 2].map(|()| Side { whole: matches!(format, Format::Html).then(Vec::new), ..Side::default() });
    if args.record
        && let Err(stop) = record_in_turns(args, &mut sides)
    {
        console::error(&stop.reason);
        output.note_unwritten();
        return Ok(ExitCode::from(match stop.cause {
            Cause::Failure => status::BAD_INPUT,
            Cause::Deadlock => status::FINDING,
            Cause::Interruption => stop.status,
        }));
    }
    for (files, side) in files.iter().zip(&mut sides) {
        for file in files {
            let input = Input::from_file(file).map_err(|error| with_hint_to_record(error, file))?;
            let run = input.run(Engine::Virtual, &args.how.options())?;
            match input.blame(RunCosts::of(&input.scenario, &run)) {
                Err(error) if !run.deadlock.is_empty() => {
                    let status = status::deadlock(&error);
                    output.note_unwritten();
                    return Ok(status);
                }
                costs => side.add(input.scenario, run, costs?),
            }
        }
    }
    let mut gate = Gate::default();
    (gate.fail_over, gate.fail_on_new) = (args.fail_over, args.fail_on_new);
    let diff = Diff::between(&sides[0].costs, &sides[1].costs, gate)?;

    if diff.backends.len() > 1 {
        console::warning(format_args!(
            "the runs come from different back ends ({}), which see different classes at different costs; record both sides with the same",
            diff.backends.join(" and ")
        ));
    }
    let names = [&args.base, &args.head].map(|side| side.to_string_lossy());
    let mut report = DiffReport::new(&diff, [&names[0], &names[1]]);
    report.top = args.top;
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Markdown => output.write(|out| report.write_markdown(out))?,
        Format::Html => {
            let mut page = HtmlReport::new(sides[1].median());
            (page.before, page.diff) = (Some(sides[0].median()), Some(report));
            output.write(|out| page.write_html(out))?;
        }
    }
    Ok(match diff.verdict {
        Verdict::Inconclusive if args.strict => status::undecided(&output, report.summary()),
        Verdict::Regressed => status::finding(&output, report.summary()),
        _ => ExitCode::SUCCESS,
    })
}

/// A side that is not named like a scenario may be a jar to run, or a command.
fn with_hint_to_record(mut error: anyhow::Error, side: &Path) -> anyhow::Error {
    let hint = match side.extension() {
        _ if input::is_stdin(side) || clinit_runtime::Format::of(side).is_ok() => return error,
        Some(extension) if extension == "jar" && side.is_file() => {
            "to compare two jars, run them: clinit diff --record 'java -jar old.jar' 'java -jar new.jar'"
        }
        _ if input::is_importable(side) => return error,
        _ => "give a .toml or .json scenario or a folder of them; to compare two commands, add --record",
    };
    if let Some(mistake) = error.downcast_mut::<Mistake>() {
        mistake.help = Some(hint.into());
    }
    error
}

/// Each side goes first in every other round, so that neither drift nor order favours one.
fn record_in_turns(args: &Args, sides: &mut [Side; 2]) -> Result<(), Stop> {
    let runs = args.runs.map_or(DEFAULT_RUNS, NonZeroU32::get);
    let mut options = Options::default();
    options.until_output.clone_from(&args.until_output);
    options.time_limit = Some(args.time_limit.unwrap_or(DEFAULT_TIME_LIMIT));
    let mut series = Series::new(options, &args.expect_status, 2 * (u64::from(runs) + 1), Echo::OnFailure)
        .map_err(Stop::unrecorded)?;
    for round in 0..=runs {
        for side in if round % 2 == 0 { [0, 1] } else { [1, 0] } {
            let command = [&args.base, &args.head][side];
            let label = match round {
                0 => format!("the warm-up of `{}`", command.display()),
                _ => format!("run {round} of `{}`", command.display()),
            };
            let jvms = series.run(&label, &["sh".into(), "-c".into(), command.into()])?;
            let main = &jvms[0].recorded;
            if jvms.len() > 1 {
                let (command, all, main) = (command.display(), jvms.len(), &main.main);
                series.warn_once(format_args!("`{command}` starts {all} JVMs, and only {main} is compared"));
            }
            // The warm-up is replayed too, so that a wrong --until shows at once.
            let unusable = |mistake| Stop::unrecorded(format_args!("{label}: {mistake}"));
            let run = simulate(&main.scenario, &args.how.options()).map_err(unusable)?;
            if let Some(waits) = stuck::deadlock(&main.scenario, &run) {
                let reason = format!("{label} deadlocked: {waits}");
                return Err(Stop { reason, status: status::FINDING, cause: Cause::Deadlock });
            }
            let costs = RunCosts::of(&main.scenario, &run).map_err(unusable)?;
            if round > 0 {
                sides[side].add(main.scenario.clone(), run, costs);
            }
        }
    }
    Ok(())
}
