//! `inspect` for a terminal.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use clinit_bytecode::summary::{FileSummary, Initializer};

use super::{InspectReport, details::write_details};
use crate::{
    grid::{BOLD, DIM, write_grid},
    text::{count, percent, printable, shortened, thousands, time},
};

/// So many inputs, or packages of missing classes, fit on a line.
const NAMES_IN_A_LINE: usize = 3;
pub(super) const LONGEST_NAME: usize = 90;

pub(super) fn number(value: u64) -> String {
    thousands(value as usize)
}

pub(super) fn counted(value: u64, singular: &str) -> String {
    count(value as usize, singular)
}

pub(super) fn share(part: u64, whole: u64) -> String {
    percent(part.into(), whole.into())
}

pub(super) fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..999_950 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.2} MB", bytes as f64 / 1e6),
    }
}

/// A line of a block of figures: what is counted, how many, and a remark.
pub(super) fn write_figure(out: &mut dyn Write, label: &str, value: u64, remark: &str) -> io::Result<()> {
    writeln!(out, "{}", format!("  {label:<15}{:>11}  {remark}", number(value)).trim_end())
}

impl InspectReport<'_> {
    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_title(out)?;
        self.write_totals(out)?;
        self.write_files(out)?;
        self.write_initializers(out, "initializer", self.summary.initializers.iter().collect())?;
        self.summary.profile.iter().try_for_each(|profile| self.write_profile(out, profile))?;
        self.details.iter().try_for_each(|details| write_details(out, details))
    }

    fn write_title(&self, out: &mut dyn Write) -> io::Result<()> {
        let shown = self.inputs.iter().take(NAMES_IN_A_LINE);
        let mut names: Vec<_> = shown.map(|path| printable(&path.to_string_lossy()).into_owned()).collect();
        let hidden = self.inputs.len() - names.len();
        names.extend((hidden > 0).then(|| format!("and {} more", thousands(hidden))));
        let only_dex = self.summary.files.iter().all(|file| file.name.ends_with(".dex"));
        let files = count(self.summary.files.len(), if only_dex { "dex file" } else { "file" });
        let each = self.ns_per_instruction().map(|ns| format!(", {ns:.1} ns for each instruction"));
        let taken = format!("read in {}{}", time(self.time.as_nanos()), each.unwrap_or_default());
        writeln!(out, "{BOLD}{}{BOLD:#}: {files}, {DIM}{taken}{DIM:#}", names.join(", "))
    }

    fn write_totals(&self, out: &mut dyn Write) -> io::Result<()> {
        let (summary, total) = (self.summary, self.summary.total);
        write_figure(out, "classes", total.classes, "")?;
        let (classes, code) = (
            share(total.initializers, total.classes),
            share(total.initializer_instructions, total.instructions),
        );
        let remark =
            (total.initializers > 0).then(|| format!("in {classes} of classes, with {code} of instructions"));
        write_figure(out, "initializers", total.initializers, &remark.unwrap_or_default())?;
        let kinds = [total.regular_methods, total.abstract_methods, total.native_methods].map(number);
        let remark = format!("{} regular, {} abstract, {} native", kinds[0], kinds[1], kinds[2]);
        write_figure(out, "methods", total.methods(), &remark)?;
        let units = summary.dex.map(|dex| format!(" in {}", counted(dex.code_units, "code unit")));
        write_figure(
            out,
            "instructions",
            total.instructions,
            &(size(total.code_bytes) + &units.unwrap_or_default()),
        )?;
        if let Some(dex) = summary.dex {
            let others = [(dex.fields, "field id"), (dex.types, "type id"), (dex.strings, "string id")];
            let [fields, types, strings] = others.map(|(ids, name)| counted(ids, name));
            write_figure(out, "method ids", dex.methods, &format!("with {fields}, {types} and {strings}"))?;
        }
        if let Some((deepest, mean)) = summary.depth.deepest.as_ref().zip(summary.depth.mean()) {
            let remark =
                format!("superclasses, for {}; the mean is {mean:.1}", shortened(deepest, LONGEST_NAME));
            write_figure(out, "greatest depth", summary.depth.classes.len() as u64 - 1, &remark)?;
        }
        if summary.duplicates > 0 {
            write_figure(
                out,
                "duplicates",
                summary.duplicates,
                "hidden by an earlier definition, and not counted",
            )?;
        }
        let mut packages: Vec<_> = (summary.missing.packages.iter().take(NAMES_IN_A_LINE))
            .map(|(name, classes)| match name.as_str() {
                "" => format!("{} in no package", number(*classes)),
                _ => format!("{} in {}", number(*classes), shortened(name, LONGEST_NAME / 3)),
            })
            .collect();
        packages.extend((summary.missing.packages.len() > NAMES_IN_A_LINE).then(|| "…".into()));
        write_figure(out, "missing classes", summary.missing.classes, &packages.join(", "))
    }

    /// Starts a list that is cut at `top`. There is none if nothing would be in it.
    pub(super) fn write_heading(
        &self,
        out: &mut dyn Write,
        rows: usize,
        noun: &str,
        order: &str,
    ) -> io::Result<bool> {
        match rows.min(self.top()) {
            0 => return Ok(false),
            shown if shown == rows => writeln!(out, "\n{BOLD}{}{BOLD:#} by {order}", count(rows, noun))?,
            shown => {
                writeln!(out, "\n{BOLD}Top {} of {}{BOLD:#} by {order}", thousands(shown), count(rows, noun))?
            }
        }
        Ok(true)
    }

    fn write_files(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut files: Vec<_> = self.summary.files.iter().collect();
        if files.len() < 2 || !self.write_heading(out, files.len(), "file", "instructions")? {
            return Ok(());
        }
        files.sort_by_key(|file| Reverse(file.counts.instructions));
        let row = |FileSummary { name, counts, .. }: &FileSummary| {
            let figures = [counts.instructions, counts.classes, counts.initializers, counts.methods()];
            figures.map(number).into_iter().chain([shortened(name, LONGEST_NAME)]).collect()
        };
        let headings = ["instructions", "classes", "initializers", "methods", "<file"];
        write_grid(out, &headings, files.into_iter().take(self.top()).map(row))
    }

    pub(super) fn write_initializers(
        &self,
        out: &mut dyn Write,
        noun: &str,
        all: Vec<&Initializer>,
    ) -> io::Result<()> {
        if !self.write_heading(out, all.len(), noun, "instructions, without callees")? {
            return Ok(());
        }
        let sum = all.iter().map(|initializer| initializer.instructions).sum();
        let row = |Initializer { class, instructions, .. }: &Initializer| {
            vec![number(*instructions), share(*instructions, sum), shortened(class, LONGEST_NAME)]
        };
        write_grid(out, &["instructions", "share", "<class"], all.into_iter().take(self.top()).map(row))
    }
}
