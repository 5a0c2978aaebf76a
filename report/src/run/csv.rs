//! The classes or groups of a run as CSV, with the JSON report's keys as columns.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use foldhash::HashMap;
use serde::Serialize;

use super::{ClassJson, RunReport, repeats::SpreadColumns, sums::Group};
use crate::text::spreadsheet_text;

impl<'a> RunReport<'a> {
    /// Writes a row for each class, or each group. Text that a spreadsheet would run gets a leading `'`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.view.group_by {
            Some(by) => {
                let (groups, _) = self.top_groups(by, self.order());
                let rows = groups.iter().map(|row| (row.name, Group::new(row, spreadsheet_text)));
                self.write_named_rows(out, rows, Group::absent)
            }
            None => {
                let name = |claim| self.scenario.class_name(self.run[claim].class);
                let claims = self.top_classes(self.order()).into_iter();
                let rows = claims.map(|claim| (name(claim), self.class(claim, spreadsheet_text)));
                self.write_named_rows(out, rows, ClassJson::absent)
            }
        }
    }

    /// `absent` makes the row of one that only a repeated run has.
    fn write_named_rows<Row: Serialize + Default>(
        &self,
        out: &mut dyn Write,
        rows: impl Iterator<Item = (&'a str, Row)>,
        absent: fn(Cow<'a, str>) -> Row,
    ) -> io::Result<()> {
        let origin = || Provenance { origin: self.scenario.info().origin.as_str() };
        let Some(repeats) = self.repeats else {
            return match self.launch().filter(|_| self.view.group_by.is_none()) {
                Some(_) => write_rows(out, rows.map(|(name, row)| (row, origin(), self.launched_json(name)))),
                None => write_rows(out, rows.map(|(_, row)| (row, origin()))),
            };
        };
        let in_order = self.spreads(repeats, self.view.group_by);
        let mut left: HashMap<_, _> = in_order.iter().copied().collect();
        let rows: Vec<_> = rows.map(|(name, row)| (row, left.remove(name))).collect();
        let others = in_order.into_iter().filter(|(name, _)| left.contains_key(name));
        let others = others.map(|(name, spreads)| (absent(spreadsheet_text(name)), Some(spreads)));
        let rows = rows.into_iter().chain(others).take(self.order().1);
        write_rows(out, rows.map(|(row, spreads)| (row, origin(), SpreadColumns(spreads))))
    }
}

/// A column on every row, since CSV has nowhere else to say that its times are estimates.
#[derive(Default, Serialize)]
struct Provenance {
    origin: &'static str,
}

fn write_rows<Row: Serialize + Default>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = Row>,
) -> io::Result<()> {
    // The header comes from a blank row, so that it is there when there are no rows.
    let mut blank = csv::Writer::from_writer(Vec::new());
    blank.serialize(Row::default())?;
    blank.flush()?;
    out.write_all(blank.get_ref().split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default())?;

    let mut writer = csv::WriterBuilder::new().has_headers(false).buffer_capacity(1 << 16).from_writer(out);
    for row in rows {
        // Unwrapped, so that the caller can tell a closed pipe.
        writer.serialize(row).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
    }
    writer.flush()
}
