//! `clinit record`.

mod files;
mod folder;
mod hang;
mod jvms;
mod progress;
mod repeated;
mod runner;
mod single;

use std::{
    ffi::OsString,
    num::NonZeroU32,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use clap::{ValueEnum, ValueHint};
use clinit_capture::{Backend, Depth, Options, Pattern};

pub use self::{
    folder::SeriesFolder,
    progress::Echo,
    runner::{Cause, Runner, Stop, Subject},
};
use crate::{
    args,
    jvm_choice::{self, JvmChoice},
};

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
    #[arg(long, value_name = "N|NAME", help = jvm_choice::HELP)]
    jvm: Option<JvmChoice>,
    /// Also sample the stacks, for the lines of initializers; with --runs, also see which static fields startup reads
    #[arg(long)]
    deep: bool,
    /// How to watch the JVM
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    /// Also save the agent's raw events beside each scenario, for a bug report
    #[arg(long)]
    keep_events: bool,
    /// Store the values in the command, and the messages of exceptions. Both may hold secrets
    #[arg(long)]
    keep_values: bool,
    /// A program that is a JVM or starts some, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

const EXAMPLES: &str = "\
Examples:
  # Record a program, and see where its startup went
  clinit record -o javac.json -- javac Hello.java
  clinit run javac.json
  # Down to the lines of initializers, for `clinit why`
  clinit record --deep --runs 5 -o deep -- java -jar app.jar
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
  125  the program could not be recorded";

#[derive(Clone, Copy, ValueEnum)]
pub enum BackendName {
    /// The best one that fits
    Auto,
    /// Wrap HotSpot's own functions: Linux on x86-64, JDK 17 to 25
    Native,
    /// Rewrite each initializer as it loads: JDK 8 to 25. It sees less, and costs more
    Portable,
}

impl From<BackendName> for Backend {
    fn from(name: BackendName) -> Self {
        match name {
            BackendName::Auto => Self::Auto,
            BackendName::Native => Self::Native,
            BackendName::Portable => Self::Portable,
        }
    }
}

const OUT_OF_TIME: u8 = 124;
const NOTHING_RECORDED: u8 = 125;

pub fn run(args: &Args) -> Result<ExitCode> {
    match (args.runs, &args.output) {
        (Some(runs), Some(folder)) => repeated::run(args, runs.get(), folder),
        (Some(runs), None) => repeated::run(args, runs.get(), &args.default_name(".clinit")),
        (None, Some(folder)) if folder.is_dir() => {
            single::run(args, &folder.join(args.default_name(".clinit.json")))
        }
        (None, Some(file)) => single::run(args, file),
        (None, None) => single::run(args, &args.default_name(".clinit.json")),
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
        (options.time_limit, options.keep_values) = (self.time_limit, self.keep_values);
        options.dumps_threads = true;
        options.depth = if self.deep { Depth::Samples } else { Depth::Ordinary };
        options.backend = self.backend.into();
        options
    }
}
