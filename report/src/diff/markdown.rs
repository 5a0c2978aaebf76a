//! A comparison as a pull-request comment.

use std::io::{self, Write};

use super::{DiffReport, METRIC_HEADINGS, class_note};
use crate::{
    document::write_markdown_table as write_table,
    text::{markdown_text, thousands},
};

impl DiffReport<'_> {
    /// Writes the report as GitHub-flavoured Markdown.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let ([base, head], [base_runs, head_runs]) = (self.names.map(markdown_text), self.runs());
        let ((verdict, reason), unit) = (self.headline(), self.unit().name);
        writeln!(out, "### Class initialization\n\n**{verdict}:** {reason}.\n")?;
        let corner = format!("<{unit}");
        write_table(out, &[&[corner.as_str()], &METRIC_HEADINGS[..]].concat(), self.metric_rows())?;
        if !self.diff.classes.is_empty() {
            let ((changed, kinds), listed) = (self.class_counts(), self.listed());
            writeln!(out, "\n**{changed}:** {kinds} ({unit} of own work and load cost).\n")?;
            let rows = listed.iter().map(|class| {
                let note = class_note(class, markdown_text).unwrap_or_default();
                [self.class_cells(class), vec![markdown_text(&class.name), note]].concat()
            });
            write_table(out, &["change", "base", "head", "<how", "<class", "<note"], rows)?;
            if listed.len() < self.diff.classes.len() {
                writeln!(out, "\nAnd {} more.", thousands(self.diff.classes.len() - listed.len()))?;
            }
        }
        self.notes(&markdown_text).iter().try_for_each(|note| writeln!(out, "\n{note}"))?;
        writeln!(out, "\nBase: {base} ({base_runs}). Head: {head} ({head_runs}).")
    }
}
