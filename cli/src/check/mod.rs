//! `clinit check`.

mod baseline;
mod code;
mod prove;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;

use crate::output::OutputFlags;

/// Find initializers that can deadlock, or read a static field before it is set
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  clinit check javapoet.jar
  clinit check app.jar --classpath 'lib/*' --prove
  clinit check app.jar --write-baseline clinit-baseline.json
  clinit check app.jar --baseline clinit-baseline.json -o clinit.sarif
  clinit check scenario.toml

Exit status: 1 on a finding that no baseline lists, 3 if a search ran out of budget and found none.")]
pub struct Args {
    /// Jars, APKs, bundles, AARs, jmods, class or dex files, or folders; or one scenario
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    code: code::CodeFlags,
    #[command(flatten)]
    output: OutputFlags<Format>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    /// For code scanning (.sarif)
    Sarif,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    code::run(&args.inputs, &args.code, &args.output)
}
