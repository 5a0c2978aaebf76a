//! `clinit example`.

use std::{ffi::OsStr, process::ExitCode};

use anyhow::Result;
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clinit_runtime::{Mistake, did_you_mean};

use crate::output::Output;

/// Print a bundled scenario, or list them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Which one to print [default: list them all]
    #[arg(value_parser = AnyName, hide_possible_values = true)]
    name: Option<String>,
}

const EXAMPLES: &str = "\
Examples:
  # See what there is, and run one
  clinit example
  clinit example app-startup | clinit run -
  # Start a scenario of your own from one
  clinit example contention > mine.toml";

struct Bundled {
    name: &'static str,
    extension: &'static str,
    shows: &'static str,
    text: &'static str,
}

macro_rules! bundle {
    ($($name:literal . $extension:ident: $shows:literal,)*) => {
        &[$(Bundled {
            name: $name,
            extension: stringify!($extension),
            shows: $shows,
            text: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"), "/", env!("CLINIT_SCENARIOS"), "/", $name, ".", stringify!($extension)
            )),
        }),*]
    };
}

const BUNDLED: &[Bundled] = bundle! {
    "app-startup".toml: "An app's way to its first frame, on three threads",
    "deep-hierarchy".toml: "Inclusive time counts a superclass again for each subclass",
    "nested-triggers".toml: "Exclusive time counts a triggered class again",
    "interface-diamond".toml: "Which superinterfaces run, and in what order",
    "recursive-request".toml: "A subclass that finishes inside its superclass",
    "contention".toml: "Threads that wait for one class",
    "shared-cores".toml: "Background work on too few cores",
    "failure".toml: "How a failure spreads, and what ART's counters miss",
    "deadlock".toml: "A cycle entered from both ends",
    "rare-deadlock".toml: "A deadlock that depends on timing",
    "lock-order".toml: "A deadlock between a class and a monitor",
    "recorded-java-version".json: "A real recording, in JSON: the boot of a JVM",
};

/// Offers the names to completions, and leaves a wrong one to [`run`], which can say more about it.
#[derive(Clone)]
struct AnyName;

impl TypedValueParser for AnyName {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(BUNDLED.iter().map(|example| PossibleValue::new(example.name))))
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    match &args.name {
        Some(name) => {
            let text = find(name)?.text;
            Output::Stdout.write(|out| out.write_all(text.as_bytes()))?;
        }
        None => Output::Stdout.write(|out| {
            let width = BUNDLED.iter().map(|example| example.name.len()).max().unwrap_or_default();
            BUNDLED.iter().try_for_each(|Bundled { name, shows, .. }| writeln!(out, "{name:width$}  {shows}"))
        })?,
    }
    Ok(ExitCode::SUCCESS)
}

/// By its name, or that of its file.
fn find(name: &str) -> Result<&'static Bundled, Mistake> {
    let is_named = |example: &&Bundled| {
        name == example.name || name == format!("{}.{}", example.name, example.extension)
    };
    BUNDLED.iter().find(is_named).ok_or_else(|| {
        let nearest = did_you_mean(name, BUNDLED.iter().map(|example| example.name));
        Mistake::new(format!("unknown example `{name}`"))
            .with_help(nearest.unwrap_or_else(|| "`clinit example` lists them".into()))
    })
}
