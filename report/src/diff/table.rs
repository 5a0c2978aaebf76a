//! A comparison for a terminal.

use std::io::{self, Write};

use clinit_analysis::diff::Verdict;

use super::{DiffReport, METRIC_HEADINGS, class_note};
use crate::{
    grid::{ALARM, BOLD, DIM, write_grid},
    text::{printable, shortened, thousands},
};

impl DiffReport<'_> {
    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let ([base, head], [base_runs, head_runs]) =
            (self.names.map(|name| shortened(name, 60)), self.runs());
        writeln!(out, "{DIM}base: {base} ({base_runs}), head: {head} ({head_runs}){DIM:#}")?;
        let ((verdict, reason), unit) = (self.headline(), self.unit().name);
        let style = if self.diff.verdict == Verdict::Regressed { ALARM } else { BOLD };
        writeln!(out, "{style}{verdict}:{style:#} {reason}\n")?;
        let corner = format!("<{unit}");
        write_grid(out, &[&[corner.as_str()], &METRIC_HEADINGS[..]].concat(), self.metric_rows())?;

        if self.diff.classes.is_empty() {
            return writeln!(
                out,
                "\nNo class changed{}.",
                if self.diff.is_exact { "" } else { " beyond the noise" }
            );
        }
        let ((changed, kinds), listed) = (self.class_counts(), self.listed());
        writeln!(out, "\n{BOLD}{changed}:{BOLD:#} {kinds} ({unit} of own work and load cost)")?;
        let rows = listed.iter().map(|class| {
            let note = class_note(class, |text| printable(text).into()).map(|note| format!("\n  {note}"));
            [self.class_cells(class), vec![format!("{}{}", printable(&class.name), note.unwrap_or_default())]]
                .concat()
        });
        write_grid(out, &["change", "base", "head", "<how", "<class"], rows)?;
        match self.diff.classes.len() - listed.len() {
            0 => Ok(()),
            more => writeln!(out, "  {DIM}and {} more; --top lists them{DIM:#}", thousands(more)),
        }
    }
}
