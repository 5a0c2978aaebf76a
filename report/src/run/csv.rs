//! The classes or groups of a run as CSV, with the JSON report's keys as columns.

use std::io::{self, Write};

use serde::Serialize;

use super::{RunReport, sums::Group};
use crate::text::spreadsheet_text;

impl RunReport<'_> {
    /// Writes a row for each class, or each group. Text that a spreadsheet would run gets a leading `'`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let origin = self.scenario.info().origin.as_str();
        match self.view.group_by {
            Some(by) => {
                let (groups, _) = self.top_groups(by, self.order());
                write_rows(out, origin, groups.iter().map(|row| Group::new(row, spreadsheet_text)))
            }
            None => {
                let claims = self.top_classes(self.order());
                write_rows(out, origin, claims.into_iter().map(|claim| self.class(claim, spreadsheet_text)))
            }
        }
    }
}

/// A column on every row, since CSV has nowhere else to say that its times are estimates.
#[derive(Default, Serialize)]
struct Provenance {
    origin: &'static str,
}

fn write_rows<Row: Serialize + Default>(
    out: &mut dyn Write,
    origin: &'static str,
    rows: impl Iterator<Item = Row>,
) -> io::Result<()> {
    // The header comes from a blank row, so that it is there when there are no rows.
    let mut blank = csv::Writer::from_writer(Vec::new());
    blank.serialize((Row::default(), Provenance::default()))?;
    blank.flush()?;
    out.write_all(blank.get_ref().split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default())?;

    let mut writer = csv::WriterBuilder::new().has_headers(false).buffer_capacity(1 << 16).from_writer(out);
    for row in rows {
        // Unwrapped, so that the caller can tell a closed pipe.
        writer.serialize((row, Provenance { origin })).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
    }
    writer.flush()
}
