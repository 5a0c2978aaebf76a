//! `clinit inspect`.

use std::{path::PathBuf, process::ExitCode, time::Instant};

use anyhow::{Context, Result, bail, ensure};
use clinit_bytecode::{Detail, DexDetails, Profile, summary::Summary};
use clinit_report::{InspectReport, ProfileReport};

use crate::{
    args::TableOrJson,
    output::{Output, OutputFlags},
    program::{ProfileFlags, ProgramFlags, warn},
};

/// Count the classes, initializers and code of an app, and what its startup profile covers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// APKs, app bundles, AARs, dex files, jars, jmods, class files or folders; or only profiles, to count their rules
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    profiles: ProfileFlags,
    #[command(flatten)]
    program: ProgramFlags,
    /// Add statistics on how the dex files spend their bytes
    #[arg(long, value_name = "GROUPS", value_delimiter = ',', help_heading = "Output")]
    detail: Vec<DetailGroup>,
    /// How many rows to list in each table [default: 10]
    #[arg(long, value_name = "N", help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputFlags<TableOrJson>,
}

const EXAMPLES: &str = "\
Examples:
  # What an app holds, under its original names
  clinit inspect app-release.apk --mapping mapping.txt
  # What a profile covers
  clinit inspect app-debug.apk --profile baseline-prof.txt
  # How its dex files spend their bytes
  clinit inspect app-release.apk --detail ids,invokes
  # Every count of a jar, for a script
  clinit inspect app.jar --classpath 'lib/*' --format json";

#[derive(Clone, Copy, clap::ValueEnum)]
enum DetailGroup {
    /// The tables of ids, unique names, and the ids that a class uses
    Ids,
    /// Field accesses by register, receiver and index
    Fields,
    /// Calls by kind
    Invokes,
    /// Calls by their arguments, and their results
    Code,
    /// Debug info by opcode, and how far it would shrink
    Debug,
}

impl From<DetailGroup> for Detail {
    fn from(group: DetailGroup) -> Self {
        match group {
            DetailGroup::Ids => Self::Ids,
            DetailGroup::Fields => Self::Fields,
            DetailGroup::Invokes => Self::Invokes,
            DetailGroup::Code => Self::Code,
            DetailGroup::Debug => Self::Debug,
        }
    }
}

const NO_DEX: &str =
    "--detail describes dex files, and the inputs have none; give an APK, app bundle or dex file";

pub fn run(args: &Args) -> Result<ExitCode> {
    let read = [&args.inputs[..], &args.profiles.profiles, &args.program.files()].concat();
    let (output, format) = args.output.open_beside(&read)?;
    let start = Instant::now();
    let program = match args.program.read(&args.inputs) {
        Ok(program) => program,
        Err(error) => match args.inputs.iter().partition::<Vec<_>, _>(|input| Profile::is_one(input)) {
            (profiles, _) if profiles.is_empty() => return Err(error),
            (_, others) if others.is_empty() => return count_rules(args, &output, format),
            (profiles, _) => {
                bail!("{0} is a profile; to apply it to the code, write --profile {0}", profiles[0].display())
            }
        },
    };
    let summary = Summary::of(&program, args.profiles.usage(&program)?.as_ref());
    let mut report = InspectReport::new(&args.inputs, &summary, start.elapsed());
    warn(&program.warnings());
    // After the clock has stopped, so that the time for each instruction means the same with and without them.
    let groups: Vec<_> = args.detail.iter().map(|&group| group.into()).collect();
    let details =
        (!groups.is_empty()).then(|| DexDetails::of(&program, &groups).context(NO_DEX)).transpose()?;
    (report.top, report.details) = (args.top, details.as_ref());
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn count_rules(args: &Args, output: &Output, format: TableOrJson) -> Result<ExitCode> {
    ensure!(args.detail.is_empty(), NO_DEX);
    let paths = args.inputs.iter().chain(&args.profiles.profiles);
    let profiles = paths.map(|path| Profile::load(path)).collect::<Result<Vec<_>, _>>()?;
    let report = ProfileReport::new(&profiles);
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    Ok(ExitCode::SUCCESS)
}
