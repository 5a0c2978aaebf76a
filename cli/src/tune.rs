//! `clinit tune`.

use std::{ffi::OsString, process::ExitCode, time::Duration};

use anyhow::{Result, anyhow};
use clap::ValueHint;
use clinit_analysis::tuning::Trial;
use clinit_capture::Pattern;
use clinit_report::TuningReport;
use clinit_runtime::Scenario;
use clinit_trial::{Observer, Settings, tune};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    args::{self, Format},
    console, interrupt,
    jvm_choice::{self, Candidate, JvmChoice},
    output::OutputFlags,
    record::BackendName,
};

/// Find what makes a Java program start sooner, by making each change for real and measuring it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Compute this static field, or this whole initializer, at its first read; may be repeated
    #[arg(long, value_name = "CLASS[.FIELD]", help_heading = ONLY)]
    lazy: Vec<String>,
    /// Have main start a thread that initializes this class; may be repeated
    #[arg(long, value_name = "CLASS", help_heading = ONLY)]
    background: Vec<String>,
    /// A class-data archive or the AOT cache, an unpacked jar, and the quick compiler alone
    #[arg(long, help_heading = ONLY)]
    cache: bool,
    /// Take at most this long, such as 90s [default: 100 times one run, from 165s to 300s]
    #[arg(long, value_name = "TIME", value_parser = args::time_limit)]
    budget: Option<Duration>,
    /// End startup at the first line of output that matches, then stop the program
    #[arg(long, value_name = "REGEX")]
    until_output: Option<Pattern>,
    /// The exit status of a good run, or several, such as 0,3 [default: 0]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    expect_status: Vec<u8>,
    #[arg(long, value_name = "N|NAME", help = jvm_choice::HELP)]
    jvm: Option<JvmChoice>,
    #[arg(long, value_name = "PACKAGE|JAR", help = crate::input::OWN_HELP)]
    own: Vec<String>,
    /// How to watch the JVM
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    output: OutputFlags<Format>,
    /// A program that is a JVM or starts some, with its arguments. It is run many times
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

const ONLY: &str = "Try just these [default: all that simulation expects to help]";
const EXAMPLES: &str = "\
Examples:
  # Try all that looks promising
  clinit tune -- java -jar app.jar
  # A server, up to a line of its log, as a page
  clinit tune --until-output Started -o tuning.html -- java -jar app.jar
  # One field and the cache, in a minute
  clinit tune --lazy Export.MAPPER --cache --budget 60s -- java -jar app.jar

Exit status:
  0    the report is written, whether or not anything helps
  2    bad usage, or the unchanged command fails
  130  Ctrl-C; the report has what was found by then";

struct Terminal<'a> {
    /// Hidden unless standard error is a terminal. No timer redraws it, so it takes no time from a run.
    bar: ProgressBar,
    choice: Option<&'a JvmChoice>,
}

impl Observer for Terminal<'_> {
    fn progress(&self, doing: &str, elapsed: Duration, allowance: Duration) {
        let doing = clinit_report::text::printable(doing);
        // A log gets a line for each stage, and none for its further rounds.
        let stage = |text: &str| text.split(", round").next().unwrap_or_default().to_owned();
        if self.bar.is_hidden() && stage(&self.bar.message()) != stage(&doing) {
            console::note(format_args!("{} s: {}", elapsed.as_secs(), stage(&doing)));
        }
        self.bar.update(|state| {
            state.set_len(allowance.as_secs());
            state.set_pos(elapsed.as_secs());
        });
        self.bar.set_message(doing.into_owned());
    }

    fn concluded(&self, trial: &Trial) {
        self.bar.suspend(|| console::note(TuningReport::summary(trial)));
    }

    fn choose(&self, jvms: &[&Scenario]) -> Result<usize, String> {
        let all: Vec<_> =
            jvms.iter().zip(1..).map(|(scenario, position)| Candidate::new(scenario, position)).collect();
        jvm_choice::choose(&all, self.choice).map_err(|error| error.to_string())
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let files: Vec<_> = args.command.iter().map(Into::into).collect();
    let (output, format) = args.output.open_beside(&files)?;
    let settings = Settings {
        command: args.command.clone(),
        until_output: args.until_output.clone(),
        budget: args.budget,
        lazy: args.lazy.clone(),
        background: args.background.clone(),
        cache: args.cache,
        own_code: args.own.clone(),
        expected_statuses: args.expect_status.clone(),
        backend: args.backend.into(),
    };
    console::note(format_args!(
        "this runs the command many times, for up to {} s, so it must be safe to repeat; Ctrl-C stops and reports what is known",
        settings.budget().as_secs_f64()
    ));
    let style = ProgressStyle::with_template("{bar:24} {pos} s of at most {len}: {wide_msg}")
        .expect("the template is valid");
    let terminal = Terminal {
        bar: ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear),
        choice: args.jvm.as_ref(),
    };
    let outcome = tune(interrupt::recorder()?, &settings, &terminal);
    drop(terminal);
    let (tuning, signal) =
        outcome.map_err(|reason| anyhow!(reason)).inspect_err(|_| output.note_unwritten("report"))?;
    let report = TuningReport(&tuning);
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Markdown => output.write(|out| report.write_markdown(out))?,
        Format::Html => output.write(|out| report.write_html(out))?,
    }
    Ok(signal.map_or(ExitCode::SUCCESS, |signal| (128 + signal as u8).into()))
}
