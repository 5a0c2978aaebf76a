use std::io::{self, Write};

use clinit_analysis::hazards::{Finding, Hazard, Proof, Reach, Strand};
use clinit_bytecode::Site;

use super::{HazardReport, class, end, entry, explanation, gaps, hop, remedy};
use crate::{
    grid::{ALARM, BOLD, DIM},
    text::{count, printable},
};

const CLASSES_NAMED: usize = 4;

impl HazardReport<'_> {
    /// Writes the report as styled text. Findings that the baseline lists are only counted.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let (findings, coverage) = (&self.hazards.findings, &self.hazards.coverage);
        let inputs = match self.inputs {
            [only] => only.file_name().unwrap_or(only.as_os_str()).to_string_lossy().into(),
            all => count(all.len(), "input"),
        };
        let (classes, initializers) =
            (count(coverage.classes, "class"), count(coverage.initializers, "initializer"));
        writeln!(out, "{DIM}{}: {classes} with {initializers}{DIM:#}", printable(&inputs))?;
        let new: Vec<_> = findings.iter().filter(|finding| self.is_new(finding)).collect();
        new.iter().try_for_each(|finding| write_finding(out, finding))?;

        let early_reads = new.iter().filter(|finding| finding.hazard == Hazard::EarlyRead).count();
        let adjective = if self.baseline.is_some() { "new " } else { "" };
        let [deadlocks, early_reads] = [(new.len() - early_reads, "deadlock"), (early_reads, "early read")]
            .map(|(number, kind)| count(number, &format!("{adjective}{kind}")));
        write!(out, "\n{BOLD}{deadlocks} and {early_reads}{BOLD:#}")?;
        if new.iter().any(|finding| finding.proof != Proof::NotTried) {
            write!(out, ", {} proved", new.iter().filter(|finding| finding.proof == Proof::Proved).count())?;
        }
        if self.baseline.is_some() {
            write!(out, "; {} more in the baseline", findings.len() - new.len())?;
        }
        writeln!(out)?;
        for id in self.gone() {
            writeln!(out, "  {} is in the baseline, and no longer found", printable(id))?;
        }
        if !coverage.closed_cycles.is_empty() {
            let cycles = count(coverage.closed_cycles.len(), "more cycle");
            writeln!(
                out,
                "  {DIM}No two public ways were found into {cycles}; --reach any shows those too.{DIM:#}"
            )?;
        }
        let gaps = gaps(coverage);
        if !gaps.is_empty() {
            writeln!(out, "\n{BOLD}Not followed,{BOLD:#} so there may be more:")?;
        }
        gaps.iter().try_for_each(|gap| writeln!(out, "  {}", printable(gap)))
    }
}

fn write_finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let reach = if finding.reach == Reach::Reflection { ", only by reflection" } else { "" };
    let kind = if finding.hazard == Hazard::EarlyRead { "Early read" } else { "Deadlock" };
    writeln!(out, "\n{ALARM}{kind}{ALARM:#}{reach} [{BOLD}{}{BOLD:#}]", printable(&finding.id))?;
    writeln!(out, "  {}", explanation(finding.hazard))?;
    for (number, strand) in (1..).zip(&finding.threads) {
        let thread =
            if finding.threads.len() == 1 { "Entered by".into() } else { format!("Thread {number}:") };
        writeln!(out, "  {BOLD}{thread} {}{BOLD:#}", printable(entry(strand)))?;
        write_strand(out, strand)?;
    }
    let is_shown =
        |named: &&_| finding.threads.iter().flat_map(|strand| &strand.holds).any(|hop| hop.class == **named);
    let others: Vec<_> = finding.classes.iter().filter(|named| !is_shown(named)).collect();
    if !others.is_empty() && finding.hazard == Hazard::Cycle {
        let names: Vec<_> = others.iter().take(CLASSES_NAMED).map(|&named| class(named)).collect();
        let more = if others.len() > names.len() {
            format!(" and {} more", others.len() - names.len())
        } else {
            String::new()
        };
        writeln!(out, "  {DIM}Also in the cycle: {}{more}{DIM:#}", printable(&names.join(", ")))?;
    }
    writeln!(out, "  {BOLD}Remedy:{BOLD:#} {}", printable(&remedy(finding)))?;
    match &finding.proof {
        Proof::Proved => writeln!(out, "  {BOLD}Proved{BOLD:#} on a JVM."),
        Proof::Unproved(reason) => writeln!(out, "  {BOLD}Unproved:{BOLD:#} {}", printable(reason)),
        _ => Ok(()),
    }
}

fn write_strand(out: &mut dyn Write, strand: &Strand) -> io::Result<()> {
    let mut step = |text: String, calls: &[Site]| {
        writeln!(out, "    {}", printable(&text))?;
        // Innermost first, as in a stack trace.
        calls
            .iter()
            .rev()
            .try_for_each(|site| writeln!(out, "      {DIM}at {}{DIM:#}", printable(&site.to_string())))
    };
    strand.holds.iter().try_for_each(|held| step(hop(held), &held.calls))?;
    step(end(strand), &strand.calls)
}
