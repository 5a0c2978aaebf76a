//! `clinit explain`.

use std::{io, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clinit_bytecode::{Mapping, Program};
use clinit_dump::{Dump, Hang, Verdict};
use clinit_report::HangReport;

use crate::{
    args::TableOrJson,
    input::is_stdin,
    output::OutputFlags,
    program::{ProgramFlags, warn},
    status,
};

/// Explain a hang from a thread dump: who holds each initializer, who waits for it, and the cycle
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The output of jstack or jcmd, a log that holds one, or an Android ANR trace; - for standard input
    #[arg(value_name = "DUMP")]
    dump: PathBuf,
    #[command(flatten)]
    program: ProgramFlags,
    #[command(flatten)]
    output: OutputFlags<TableOrJson>,
}

const EXAMPLES: &str = "\
Examples:
  # A program that hangs now
  jcmd 4242 Thread.print -l | clinit explain -
  # A dump that does not name the awaited classes, such as JDK 8's
  clinit explain threads.txt --classpath app.jar
  # An ANR of a minified app
  clinit explain traces.txt --mapping mapping.txt

Exit status:
  0  the dump shows no cycle
  1  a deadlock
  2  bad input or usage
  3  undecided: a cycle fits the dump, or a part of the dump is missing";

pub fn run(args: &Args) -> Result<ExitCode> {
    let (output, format) =
        args.output.open_beside(&[vec![args.dump.clone()], args.program.files()].concat())?;
    let dumps = match is_stdin(&args.dump) {
        true => Dump::read(io::stdin().lock()).context("standard input")?,
        false => Dump::load(&args.dump).with_context(|| args.dump.display().to_string())?,
    };
    let class_path = args.program.classpath();
    let program = (!class_path.is_empty()).then(|| args.program.read(&class_path)).transpose()?;
    let lone_mapping =
        args.program.mapping.as_deref().filter(|_| program.is_none()).map(Mapping::load).transpose()?;
    let mapping = program.as_ref().and_then(Program::mapping).or(lone_mapping.as_ref());
    let explain = |dump: Dump| {
        let hang = Hang::of(&dump, program.as_ref(), mapping);
        (dump, hang)
    };
    let explained: Vec<_> = dumps.into_iter().map(explain).collect();
    program.iter().for_each(|program| warn(&program.warnings()));

    let report = HangReport::new(&explained).expect("a file without a dump is an error");
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    Ok(match report.verdict() {
        Verdict::Deadlock => status::finding(&output, report.headline()),
        Verdict::Undecided => status::undecided(&output, report.headline()),
        Verdict::NoCycle => ExitCode::SUCCESS,
    })
}
