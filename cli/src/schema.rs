//! `clinit schema`.

use std::process::ExitCode;

use anyhow::Result;

use crate::output::Output;

/// Print the JSON Schema of scenarios, for an editor
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

const EXAMPLES: &str = r#"Examples:
  # Save it beside your scenarios
  clinit schema > scenario.schema.json

Then name it in each scenario:
  TOML, as the first line   #:schema ./scenario.schema.json
  JSON, as a top-level key  "$schema": "./scenario.schema.json""#;

pub fn run() -> Result<ExitCode> {
    Output::Stdout.write(|out| out.write_all(include_bytes!("../scenario.schema.json")))?;
    Ok(ExitCode::SUCCESS)
}
