//! `clinit check` on compiled code.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clinit_analysis::hazards::{Hazards, Reach};
use clinit_report::{HazardReport, text::count};

use super::{Format, baseline, prove::ProofFlags};
use crate::{
    console,
    output::{Output, OutputFlags},
    program::{ProgramFlags, warn},
    status,
    stuck::listed,
};

#[derive(clap::Args)]
#[group(id = "code")]
pub struct CodeFlags {
    /// Who can enter a cycle [default: public]
    #[arg(long, value_enum)]
    reach: Option<ReachName>,
    /// Fail only on findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept today's findings, by listing them in this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramFlags,
    #[command(flatten)]
    proof: ProofFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ReachName {
    /// Code outside the package, through public and protected members
    Public,
    /// Also reflection, and compilers that initialize classes ahead of time
    Any,
}

impl CodeFlags {
    pub fn is_empty(&self) -> bool {
        let has_baseline = self.baseline.is_some() || self.write_baseline.is_some();
        self.reach.is_none() && !has_baseline && self.program.files().is_empty() && !self.proof.is_wanted()
    }
}

pub fn run(inputs: &[PathBuf], flags: &CodeFlags, output: &OutputFlags<Format>) -> Result<ExitCode> {
    let code = [inputs, &flags.program.files()].concat();
    let baselines = flags.baseline.iter().chain(&flags.write_baseline).cloned();
    let (output, format) = output.open_beside(&code.iter().cloned().chain(baselines).collect::<Vec<_>>())?;
    let code: Vec<_> = code.iter().map(PathBuf::as_path).collect();
    let new_baseline =
        flags.write_baseline.as_deref().map(|path| Output::new(Some(path), &code)).transpose()?;
    ensure!(
        new_baseline.as_ref().is_none_or(|baseline| !baseline.is_same_file(&output)),
        "-o and --write-baseline name the same file"
    );
    let accepted = flags.baseline.as_deref().map(baseline::read).transpose()?;

    let program = flags.program.read(inputs)?;
    let reach = if flags.reach == Some(ReachName::Any) { Reach::Reflection } else { Reach::Public };
    let mut hazards = Hazards::find(&program, reach);
    warn(&program.warnings());
    flags.proof.apply(&mut hazards.findings, &program, inputs, &flags.program)?;

    let mut report = HazardReport::new(inputs, &hazards);
    report.baseline = accepted.as_ref().map(|baseline| &baseline.accepted[..]);
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Sarif => output.write(|out| report.write_sarif(out))?,
    }
    if let Some(file) = &new_baseline {
        baseline::write(file, &hazards.findings)?;
        console::note(format_args!("the baseline accepts {}", count(hazards.findings.len(), "finding")));
    }
    let judged = if new_baseline.is_some() { &[][..] } else { &hazards.findings };
    if let Some(baseline) = &accepted {
        judged.iter().filter_map(|finding| baseline.growth(finding)).for_each(console::warning);
    }
    let new: Vec<_> =
        judged.iter().filter(|finding| report.is_new(finding)).map(|new| new.id.clone()).collect();
    Ok(if !new.is_empty() {
        let findings = count(new.len(), if accepted.is_some() { "new finding" } else { "finding" });
        status::finding(&output, format_args!("{findings}: {}", listed(new)))
    } else if !hazards.coverage.undecided.is_empty() {
        let cycles = listed(hazards.coverage.undecided.iter().cloned());
        status::undecided(&output, format_args!("a cycle is too large to decide: {cycles}"))
    } else {
        ExitCode::SUCCESS
    })
}
