//! A comparison for a terminal.

use std::io::{self, Write};

use clinit_analysis::diff::Verdict;

use super::{DiffReport, METRIC_HEADINGS, class_note};
use crate::{
    grid::{ALARM, BOLD, DIM, write_grid},
    text::{printable, shortened, thousands},
};

/// About the most characters that are shown of a side's name.
const NAME_WIDTH: usize = 60;
/// How many of them are kept on each side of where the names differ.
const CONTEXT: usize = 15;

/// Both names, with long ones cut where they are alike.
pub(super) fn contrasted(names: [&str; 2]) -> [String; 2] {
    let [base, head] = names.map(|name| printable(name).chars().collect::<Vec<_>>());
    let prefix = base.iter().zip(&head).take_while(|(a, b)| a == b).count();
    let ends = base[prefix..].iter().rev().zip(head[prefix..].iter().rev());
    let suffix = ends.take_while(|(a, b)| a == b).count();
    [base, head].map(|name| {
        let start = prefix.saturating_sub(CONTEXT).min(name.len().saturating_sub(NAME_WIDTH));
        let end = (name.len() - suffix + CONTEXT).max(start + NAME_WIDTH).min(name.len());
        let [before, after] = [start > 0, end < name.len()].map(|is_cut| if is_cut { "…" } else { "" });
        format!("{before}{}{after}", shortened(&String::from_iter(&name[start..end]), NAME_WIDTH))
    })
}

impl DiffReport<'_> {
    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let ([base, head], [base_runs, head_runs]) = (contrasted(self.names), self.runs());
        writeln!(out, "{DIM}base: {base} ({base_runs}), head: {head} ({head_runs}){DIM:#}")?;
        let ((verdict, reason), unit) = (self.headline(), self.unit().name);
        let style = if self.diff.verdict == Verdict::Regressed { ALARM } else { BOLD };
        writeln!(out, "{style}{verdict}:{style:#} {reason}\n")?;
        let corner = format!("<{unit}");
        write_grid(out, &[&[corner.as_str()], &METRIC_HEADINGS[..]].concat(), self.metric_rows())?;
        self.write_classes(out)?;
        let notes = self.notes(&|text| printable(text).into());
        notes.first().iter().try_for_each(|_| writeln!(out))?;
        notes.iter().try_for_each(|note| writeln!(out, "{note}"))
    }

    fn write_classes(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.diff.classes.is_empty() {
            return writeln!(out, "\n{}.", self.no_class_changed());
        }
        let unit = self.unit().name;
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
