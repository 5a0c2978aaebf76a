use std::io::{self, Write};

use clinit_analysis::hazards::{Finding, Hazard, Proof, Reach, Strand};
use clinit_bytecode::Site;
use itertools::Itertools;

use super::{HazardReport, wording};
use crate::{
    grid::{ALARM, BOLD, DIM},
    text::{count, printable},
};

const CLASSES_NAMED: usize = 4;
const UNREACHED_NAMED: usize = 5;
const CALLS_AT_EACH_END: usize = 6;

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
        let [new, possible] = [findings, &self.hazards.possible]
            .map(|all| Vec::from_iter(all.iter().filter(|finding| self.is_new(finding))));
        new.iter().try_for_each(|finding| write_finding(out, finding, wording::title(finding.hazard)))?;
        if !possible.is_empty() {
            writeln!(
                out,
                "\n{BOLD}Possible,{BOLD:#} each under its conditions; --strict fails on these too:"
            )?;
        }
        for finding in &possible {
            write_finding(
                out,
                finding,
                &format!("Possible {}", wording::title(finding.hazard).to_lowercase()),
            )?;
        }
        self.write_unreached(out)?;
        self.write_summary(out, &new, possible.len())?;
        let gaps = self.gaps();
        if !gaps.is_empty() {
            writeln!(out, "\n{BOLD}Not followed,{BOLD:#} so there may be more:")?;
        }
        gaps.iter().try_for_each(|gap| writeln!(out, "  {}", printable(gap)))
    }

    fn write_unreached(&self, out: &mut dyn Write) -> io::Result<()> {
        let unreached = &self.hazards.unreached;
        if unreached.is_empty() {
            return Ok(());
        }
        let why = if self.hazards.coverage.is_app {
            "since nothing in the app enters them"
        } else {
            "except through enum bodies and other classes with no name in the source"
        };
        writeln!(out, "\n{BOLD}Not reached,{BOLD:#} {why}:")?;
        for finding in unreached.iter().take(UNREACHED_NAMED) {
            writeln!(out, "  {}", printable(&finding.id))?;
        }
        if unreached.len() > UNREACHED_NAMED {
            let more = unreached.len() - UNREACHED_NAMED;
            writeln!(out, "  {DIM}and {more} more, which --format json lists{DIM:#}")?;
        }
        Ok(())
    }

    fn write_summary(&self, out: &mut dyn Write, new: &[&Finding], possible: usize) -> io::Result<()> {
        let coverage = &self.hazards.coverage;
        let adjective = if self.baseline.is_some() { "new " } else { "" };
        let counted = |number, kind: &str| count(number, &format!("{adjective}{kind}"));
        let early_reads = new.iter().filter(|finding| finding.hazard == Hazard::EarlyRead).count();
        let deadlocks = counted(new.len() - early_reads, "deadlock");
        write!(out, "\n{BOLD}{deadlocks} and {}{BOLD:#}", counted(early_reads, "early read"))?;
        if new.iter().any(|finding| finding.proof != Proof::NotTried) {
            write!(out, ", {} proved", new.iter().filter(|finding| finding.proof == Proof::Proved).count())?;
        }
        let doubts = [
            (possible, counted(possible, "possible hazard")),
            (coverage.undecided.len(), count(coverage.undecided.len(), "undecided cycle")),
            (self.damaged.len(), count(self.damaged.len(), "damaged part") + " that could not be checked"),
        ];
        let doubts = doubts.iter().filter(|(number, _)| *number > 0).map(|(_, text)| text).join(" and ");
        if !doubts.is_empty() {
            write!(out, ", {BOLD}{} {doubts}{BOLD:#}", if new.is_empty() { "but" } else { "and" })?;
        }
        if self.baseline.is_some() {
            let all = self.hazards.findings.len() + self.hazards.possible.len();
            write!(out, "; {} more in the baseline", all - new.len() - possible)?;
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
        Ok(())
    }
}

fn write_finding(out: &mut dyn Write, finding: &Finding, title: &str) -> io::Result<()> {
    let reach = if finding.reach == Reach::Reflection { ", only by reflection" } else { "" };
    writeln!(out, "\n{ALARM}{title}{ALARM:#}{reach} [{BOLD}{}{BOLD:#}]", printable(&finding.id))?;
    writeln!(out, "  {}", wording::explanation(finding))?;
    for (condition, sites) in wording::conditions(finding) {
        writeln!(out, "  {BOLD}Only if{BOLD:#} {}", printable(&condition))?;
        sites.into_iter().try_for_each(|site| write_site(out, site))?;
    }
    for (number, strand) in (1..).zip(&finding.threads) {
        let thread =
            if finding.threads.len() == 1 { "Entered by".into() } else { format!("Thread {number}:") };
        writeln!(out, "  {BOLD}{thread} {}{BOLD:#}", printable(wording::entry(strand)))?;
        write_strand(out, strand)?;
    }
    let is_shown =
        |named: &&_| finding.threads.iter().flat_map(|strand| &strand.holds).any(|hop| hop.class == **named);
    let others: Vec<_> = finding.classes.iter().filter(|named| !is_shown(named)).collect();
    if !others.is_empty() && finding.hazard == Hazard::Cycle {
        let names: Vec<_> = others.iter().take(CLASSES_NAMED).map(|&named| wording::class(named)).collect();
        let more = if others.len() > names.len() {
            format!(" and {} more", others.len() - names.len())
        } else {
            String::new()
        };
        writeln!(out, "  {DIM}Also in the cycle: {}{more}{DIM:#}", printable(&names.join(", ")))?;
    }
    if let Some(fix) = &finding.fix {
        writeln!(out, "  {BOLD}Fix:{BOLD:#} {}", printable(&wording::fix(fix)))?;
    }
    writeln!(out, "  {BOLD}Remedy:{BOLD:#} {}", printable(&wording::remedy(finding)))?;
    if finding.proof == Proof::Proved {
        let remedy =
            if finding.remedy_proof == Proof::Proved { " The remedy prevented it there." } else { "" };
        writeln!(out, "  {BOLD}Proved{BOLD:#} on a JVM.{remedy}")?;
    } else if let Proof::Unproved(reason) = &finding.proof {
        writeln!(out, "  {BOLD}Unproved:{BOLD:#} {}", printable(reason))?;
    }
    Ok(())
}

fn write_strand(out: &mut dyn Write, strand: &Strand) -> io::Result<()> {
    let mut step = |text: String, calls: &[Site]| {
        writeln!(out, "    {}", printable(&text))?;
        write_calls(out, calls)
    };
    strand.holds.iter().try_for_each(|held| step(wording::hop(held), &held.calls))?;
    step(wording::end(strand), &strand.calls)
}

/// Innermost first, as in a stack trace. Of a long one, the two ends are what a reader edits.
fn write_calls(out: &mut dyn Write, calls: &[Site]) -> io::Result<()> {
    let left_out = calls.len().saturating_sub(2 * CALLS_AT_EACH_END);
    if left_out < 2 {
        return calls.iter().rev().try_for_each(|site| write_site(out, site));
    }
    write_calls(out, &calls[CALLS_AT_EACH_END + left_out..])?;
    writeln!(out, "      {DIM}… {left_out} more, which --format json lists{DIM:#}")?;
    write_calls(out, &calls[..CALLS_AT_EACH_END])
}

fn write_site(out: &mut dyn Write, site: &Site) -> io::Result<()> {
    writeln!(out, "      {DIM}at {}{DIM:#}", printable(&site.to_string()))
}
