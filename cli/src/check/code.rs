//! `clinit check` on compiled code.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clinit_analysis::hazards::{Finding, Hazards, Reach};
use clinit_report::HazardReport;
use clinit_report::text::listed;

use super::{Format, baseline, counted, prove::ProofFlags, sources::Repository};
use crate::{
    console,
    output::{Output, OutputFlags},
    program::{ProgramFlags, warn},
    status,
};

#[derive(clap::Args)]
#[group(id = "code")]
pub struct CodeFlags {
    /// Who can enter a cycle [default: public]
    #[arg(long, value_enum)]
    reach: Option<ReachName>,
    /// Fail on possible hazards too, which need a condition such as a system property
    #[arg(long)]
    strict: bool,
    /// Fail only on findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept today's findings and possible hazards, by listing them in this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// Where SARIF looks for source files; may be repeated [default: the repository of the working directory]
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,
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
        let has_settings = self.reach.is_some() || self.strict || !self.source_root.is_empty();
        !has_settings && !has_baseline && self.program.files().is_empty() && !self.proof.is_wanted()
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
    let repository = Repository::new(&flags.source_root, inputs)?;

    let program = flags.program.read(inputs)?;
    let reach = if flags.reach == Some(ReachName::Any) { Reach::Reflection } else { Reach::Public };
    let mut hazards = Hazards::find(&program, reach);
    let damaged = program.damaged_inputs();
    warn(&program.warnings());
    flags.proof.apply(&mut hazards, &program, inputs, &flags.program)?;

    let mut report = HazardReport::new(inputs, &hazards);
    report.baseline = accepted.as_ref().map(|baseline| &baseline.accepted[..]);
    report.damaged = &damaged;
    match format {
        Format::Table => output.write_styled(|out| report.write_table(out))?,
        Format::Json => output.write(|out| report.write_json(out))?,
        Format::Sarif => output.write(|out| report.write_sarif_for(&repository, out))?,
    }
    let acceptable: Vec<_> = hazards.findings.iter().chain(&hazards.possible).collect();
    let mut failing = [&hazards.findings[..], if flags.strict { &hazards.possible } else { &[] }];
    if let Some(file) = &new_baseline {
        baseline::write(file, &acceptable)?;
        let counts = counted([hazards.findings.len(), hazards.possible.len()], "");
        console::note(format_args!("the baseline accepts {counts}"));
        failing = [&[], &[]];
    } else if let Some(baseline) = &accepted {
        acceptable.iter().filter_map(|finding| baseline.growth(finding)).for_each(console::warning);
    }
    Ok(exit_status(&report, failing, &output))
}

/// `failing` has the findings and the possible hazards that fail the check unless a baseline lists them.
fn exit_status(report: &HazardReport<'_>, failing: [&[Finding]; 2], output: &Output) -> ExitCode {
    let new = failing.map(|all| Vec::from_iter(all.iter().filter(|finding| report.is_new(finding))));
    let undecided = &report.hazards.coverage.undecided;
    if new.iter().any(|list| !list.is_empty()) {
        let counts =
            counted(new.each_ref().map(Vec::len), if report.baseline.is_some() { "new " } else { "" });
        let ids = listed(new.iter().flatten().map(|finding| finding.id.clone()));
        status::finding(output, format_args!("{counts}: {ids}"))
    } else if !report.damaged.is_empty() {
        let places = listed(report.damaged.iter().map(|damage| damage.place.clone()));
        status::undecided(output, format_args!("damaged code could not be checked: {places}"))
    } else if !undecided.is_empty() {
        let cycles = listed(undecided.iter().cloned());
        status::undecided(output, format_args!("a cycle is too large to decide: {cycles}"))
    } else {
        ExitCode::SUCCESS
    }
}
