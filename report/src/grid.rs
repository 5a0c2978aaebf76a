//! Columns of text for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const ALARM: Style = AnsiColor::Red.on_default().bold();

/// Writes indented columns under a dim header. A heading that starts with `<` is of a left-aligned column.
/// Cells must already be [`printable`](crate::text::printable).
pub(crate) fn write_grid(
    out: &mut dyn Write,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_header(headings.iter().map(|h| h.trim_start_matches('<')))
        .add_rows(rows);
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((2, 0));
        column.set_cell_alignment(if heading.starts_with('<') {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    let styles = std::iter::once(DIM).chain(std::iter::repeat(Style::new()));
    table
        .lines()
        .zip(styles)
        .try_for_each(|(line, style)| writeln!(out, "{style}{}{style:#}", line.trim_end()))
}
